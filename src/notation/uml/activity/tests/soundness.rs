use super::sketch::{assert_violates, xmi};
use crate::analysis::Verdict;
use crate::notation::bpmn::tests::sketch::check_rule;
use crate::notation::testing::model;

#[test]
fn an_accept_action_with_no_incoming_edge_accepts_any_number_of_events() {
    for sketch in ["AcceptEventAction:E E>A>z", "AcceptEventAction:E i>B>x E>A>z"] {
        assert_eq!(check_rule(&model(&xmi(sketch)), "A at most 3 times").0, Verdict::Violated, "{sketch}");
        assert_violates(sketch, "");
    }
    assert_violates("AcceptEventAction:E i>B>m>x E>x", "");
}

#[test]
fn an_edge_that_lacks_an_end_or_leaves_a_final_node_is_malformed() {
    assert_violates("i>A>x <edge·xmi:type='uml:ControlFlow'·xmi:id='loose'·source='A'/>", "well-formed");
    assert_violates("i>A>z>B", "well-formed");
}
