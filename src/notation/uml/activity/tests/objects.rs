use super::sketch::{assert_runs, assert_violates, xmi};
use crate::notation::testing::check_defaults;

#[test]
fn an_action_needs_each_pin_and_a_pin_any_edge() {
    assert_runs("A.o>C.p B.o>C.q", "ABC BAC");
    assert_runs("A.o>C.p B.o>C.p", "ABCC ACBC BACC BCAC");
    assert_runs("A.o>B.p A.q>C.p", "ABC ACB");
}

#[test]
fn the_edges_of_an_object_node_compete_for_its_token() {
    assert_runs("A.o>B.p A.o>C.p", "AB AC");
    assert_runs("i>A>b>B b>C", "AB AC");
    // The token goes only where it can be accepted.
    assert_runs("i>A>b>B b>C B>C", "AB!");
}

#[test]
fn an_optional_pin_is_not_waited_for() {
    let action = "OpaqueAction:C{ InputPin:p{ <lowerValue·xmi:type='uml:LiteralInteger'/> } }";
    assert_runs(&format!("{action} i>A>C B>p"), "ABC ACB BAC");
}

#[test]
fn a_buffer_gives_each_token_once_and_a_data_store_copies_it() {
    assert_runs("i>A>B>C A>b b>B b>C", "AB!");
    assert_runs("i>A>B>C A>s s>B s>C", "ABC");
    assert_runs("i>f>A>s>B f>B", "AB");
    assert_runs("i>A>s>B", "AB");
}

#[test]
fn a_token_that_is_left_in_a_buffer_is_no_deadlock() {
    assert_violates("i>f>b f>A>B>b b>A", "");
    assert_runs("i>f>b f>A>B>b b>A f>C>D>b b>C", "ABCD CDAB");
}

#[test]
fn a_decision_waits_for_its_input_flow() {
    assert_runs("DecisionNode:d,decisionInputFlow=B-d A>d B>d d>C d>D", "ABC ABD BAC BAD");
}

#[test]
fn parameters_start_and_end_flows() {
    assert_runs("ActivityParameterNode:in ActivityParameterNode:out in>A.p A.o>out", "A");
    assert_violates("ActivityParameterNode:in ActivityParameterNode:out in>f>A>out f>B>out", "");
}

#[test]
fn a_weight_is_the_number_of_tokens_that_an_action_needs() {
    let check_weight = |content: &str, weight: &str| {
        let edge = "<edge·xmi:type='uml:ControlFlow'·xmi:id='e'·source='A'·target='B'>";
        check_defaults(&xmi(&format!("{content} B {edge} <weight·value='{weight}'/> </edge>")))
    };
    assert_eq!(check_weight("A", "1"), "holds");
    assert_eq!(check_weight("A", "2"), "violated: option-to-complete no-dead-activities");
    let expected = "incomplete: the action \"B\" has the weight * on its edge \"e\", which is not modelled";
    assert_eq!(check_weight("A", "*"), expected);
    assert!(check_weight("A C>B", "2").starts_with("incomplete"));
}

#[test]
fn a_join_specification_is_followed_or_makes_the_result_incomplete() {
    let create_join = |specification: &str| format!("JoinNode:j{{ <joinSpec·value='{specification}'/> }} A>j B>j>C");
    assert_runs(&create_join("a·and·b"), "ABC BAC");
    assert_runs(&create_join("a·or·b"), "ABCC ACBC BACC BCAC");
    assert!(check_defaults(&xmi(&create_join("a·xor·b"))).contains("has the join specification"));
}
