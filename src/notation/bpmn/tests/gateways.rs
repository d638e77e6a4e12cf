use super::sketch::{assert_cut_off, assert_runs, assert_violates, model, warnings};
use crate::notation::testing::search;

#[test]
fn exclusive_and_parallel_gateways() {
    assert_runs("s>x>A>x2>C>e x>B>x2", "AC BC");
    assert_runs("s>p>A>p2>C>e p>B>p2", "ABC BAC");
    assert_runs("s>x>A>p>C>e x>B>p", "A! B!");
    assert_violates("s>p>A>x>C>e p>B>x", "safe proper-completion");
}

#[test]
fn flows_without_gateways_merge_and_fork() {
    assert_runs("s>A>B A>C", "ABC ACB");
    assert_runs("s>x>A>C x>B>C", "AC BC");
}

#[test]
fn conditional_flows_out_of_an_activity_split_inclusively() {
    assert_runs("s>A?>B A?>C", "AB ABC AC ACB");
    assert_runs("s>A?>B A>C", "ABC AC ACB");
    assert_runs("task:A,default=A-C s>A?>B A>C", "AB AC");
}

#[test]
fn an_inclusive_join_waits_for_the_branches_taken() {
    assert_runs("s>o>A>o2>C o>B>o2", "ABC AC BAC BC");
    assert_runs("inclusiveGateway:o,default=o-D s>o>A>o2>C o>B>o2 o>D>o2", "ABC AC BAC BC DC");
}

#[test]
fn an_inclusive_join_stops_waiting_for_a_token_that_turns_away() {
    assert_runs("s>p>A>o>C p>x>B>o x>e", "ABC AC BAC");
}

#[test]
fn an_inclusive_join_ignores_a_token_that_can_also_reach_a_filled_flow() {
    // Whichever of A and B is first, C need not wait for the other.
    assert_runs("s>p>A>x>o>C p>B>x x>d>o", "ABC ABCC ACBC BAC BACC BCAC");
}

#[test]
fn an_inclusive_join_looks_through_links_and_boundary_events() {
    assert_runs("throw.link:t,ref=l catch.link:c,ref=l s>p>A>o>C p>B>t c>o", "ABC BAC");
    assert_runs("on.timer:T,host=A s>p>B>o>C p>A>e T>o", "ABC BAC BTC TBC");
    assert_runs("on.timer:T,host=A,cancelActivity=false s>A>o>C T>o", "AC TAC");
}

#[test]
fn an_inclusive_block_in_a_loop_is_sound() {
    assert_violates("s>x>o>A>o2>x2>e o>B>o2 x2>x", "");
}

#[test]
fn an_event_based_gateway_takes_the_first_event() {
    assert_runs("catch.timer:T catch.message:M s>g>T>A g>M>B", "MB TA");
}

#[test]
fn beside_a_condition_a_flow_with_none_is_always_taken() {
    assert_runs("s>o>A o?>B", "A AB BA");
    assert_runs("inclusiveGateway:o,default=o-D s>o>A o?>B o>D", "A AB BA");
}

#[test]
fn a_complex_gateway_splits_inclusively_and_is_cut_off_where_it_joins() {
    assert_runs("complexGateway:c s>c>A c>B", "A AB B BA");
    assert_cut_off("complexGateway:c s>p>A>c>C p>B>c", "B precedes C", "complex gateway before \"C\" joins flows");
}

#[test]
fn a_node_with_many_flows_in_and_out_has_linear_rules() {
    let branches: String = (0..100).map(|number| format!(" x>a{number}>x2 x2>b{number}>e")).collect();
    let model = model(&format!("s>x{branches}"));
    assert!(model.rules().len() < 700);
    assert_eq!(search(&model).2.len(), 1);
}

#[test]
fn start_events_are_alternatives_and_without_them_everything_starts() {
    assert_runs("s>A s2>B", "A B");
    assert_runs("A>C B", "ABC ACB BAC");
    assert_violates("s>A B", "no-dead-activities");
    assert_eq!(warnings("s>A B"), "The task \"B\" has no incoming flow, so it never starts.");
}
