use super::instances::write_marker;
use super::sketch::{assert_cut_off, assert_rule, assert_runs, assert_violates};
use crate::analysis::Verdict;

/// `X` compensates `A`.
const UNDO_A: &str = "on.compensate:a,host=A task:X,isForCompensation=true association:i,sourceRef=a,targetRef=X";
/// `Y` compensates `B`.
const UNDO_B: &str = "on.compensate:b,host=B task:Y association:j,sourceRef=b,targetRef=Y";

#[test]
fn compensation_undoes_what_is_done_latest_first() {
    let handlers = format!("{UNDO_A} {UNDO_B}");
    assert_runs(&format!("{handlers} throw.compensate:t s>A>x>B>t>C x>t"), "ABYXC AXC");
    assert_runs(&format!("{handlers} end.compensate:t,ref=A s>A>B>t"), "ABX");
    assert_runs(&format!("sub:n{{ {handlers} A>B }} throw.compensate:t throw.compensate:u s>n>t>u>C"), "ABYXC");
    assert_violates(&format!("{handlers} s>A>B>e"), "");
}

#[test]
fn parallel_activities_are_compensated_in_any_order() {
    assert_runs(&format!("{UNDO_A} {UNDO_B} throw.compensate:t s>p>A>p2>t p>B>p2"), "ABXY ABYX BAXY BAYX");
}

#[test]
fn each_completion_is_compensated_once() {
    let in_loop = format!("{UNDO_A} throw.compensate:t s>x>A>x2>t>e x2>x");
    assert_runs(&in_loop, "AAAXXX AAXX AX");
    assert_violates(&in_loop, "");
    assert_runs(&format!("task:A{{ {} }} {UNDO_A} throw.compensate:t s>A>t", write_marker("2", true)), "AAXX");
    assert_runs(&format!("sub:n{{ {} {UNDO_A} A }} throw.compensate:t s>n>t", write_marker("3", false)), "AAAXXX");
}

#[test]
fn compensation_belongs_to_one_run_of_its_scope() {
    let inside = format!("{UNDO_A} throw.compensate:t s2>x>A>e2 x>t>e3");
    assert_rule(&format!("sub:n{{ {} {inside} }} s>n", write_marker("2", false)), "never X", Verdict::Holds);
    assert_runs(&format!("sub:n{{ {} {inside} }} s>n", write_marker("2", true)), "- A AA");
    assert_runs(&format!("sub:n{{ {} {UNDO_A} throw.compensate:t A>t }} s>n", write_marker("2", false)), "AAXX AXAX");
    let interrupted = format!("sub:n{{ {UNDO_A} end.error:r A>r }} on.error:c,host=n throw.compensate:t s>n c>t");
    assert_runs(&interrupted, "A");
}

#[test]
fn an_order_that_the_flows_do_not_give_is_cut_off() {
    let sketch = format!("sub:n{{ {} {UNDO_A} {UNDO_B} A>B }} throw.compensate:t s>n>t", write_marker("2", true));
    assert_cut_off(&sketch, "Y precedes X", "\"A\" has completed after an activity that follows it");
    assert_violates(&sketch, "");
}

#[test]
fn a_handler_with_a_boundary_event_is_cut_off() {
    let sketch = format!("{UNDO_A} on.timer:T,host=X throw.compensate:t s>A>t");
    assert_cut_off(&sketch, "never T", "\"X\" is a compensation handler with boundary events");
}

#[test]
fn a_throw_need_not_wait_for_the_compensation() {
    assert_runs(
        &format!("{UNDO_A} throw:t{{ <compensateEventDefinition·waitForCompletion='false'/> }} s>A>t>C"),
        "ACX AXC",
    );
}

#[test]
fn an_event_subprocess_compensates_the_scope_around_it() {
    assert_runs(&format!("{UNDO_A} end.error:r handler:h{{ start.error:c end.compensate:t c>t }} s>A>r"), "AX");
}

#[test]
fn a_compensation_event_subprocess_stands_for_its_subprocess() {
    assert_runs("sub:b{ s2>A handler:h{ start.compensate:c c>X } } throw.compensate:t s>b>B>t>C", "ABXC");
    let handler = "handler:h{ start.compensate:c throw.compensate:u c>D>u }";
    assert_runs(&format!("sub:n{{ {UNDO_A} s2>A {handler} }} throw.compensate:t s>n>t>C"), "ADXC");
}

#[test]
fn cancelling_a_transaction_compensates_its_own_run_and_then_leaves_by_its_boundary() {
    let transaction = format!("transaction:t{{ {UNDO_A} end.cancel:k s2>A>x>k x>e2 }} on.cancel:C,host=t");
    assert_runs(&format!("{transaction} s>t>B"), "AB AXC");
    assert_runs(&format!("{transaction} s>x2>t>x2"), "AAAAXC AAAXC AAXC AXC");
}
