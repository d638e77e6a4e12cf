use super::sketch::{assert_cut_off, assert_rule, assert_runs, assert_violates, model};
use crate::analysis::Verdict::{Holds, Violated};
use crate::analysis::{self, CheckOptions};
use crate::engine::Options;
use crate::property::Property;

/// A multi-instance marker. An empty `cardinality` stands for a collection.
pub fn write_marker(cardinality: &str, is_sequential: bool) -> String {
    let inside = format!("<loopCardinality>{cardinality}</loopCardinality>");
    format!(
        "<multiInstanceLoopCharacteristics·isSequential='{is_sequential}'>{inside}</multiInstanceLoopCharacteristics>"
    )
}

#[test]
fn instances_run_side_by_side_or_in_turn() {
    let create_sketch = |is_sequential| format!("sub:b{{ {} s2>A>B>e2 }} s>b>C", write_marker("2", is_sequential));
    assert_runs(&create_sketch(false), "AABBC ABABC");
    assert_runs(&create_sketch(true), "ABABC");
    assert_rule(&create_sketch(false), "G(A -> X(!A W B))", Violated);
}

#[test]
fn the_number_of_instances_is_literal_or_any() {
    let create_sketch = |cardinality| format!("task:A{{ {} }} s>A>B", write_marker(cardinality, false));
    assert_runs(&create_sketch("3"), "AAAB");
    assert_runs(&create_sketch("0"), "B");
    assert_runs(&create_sketch("orders"), "AAAAAB AAAAB AAAB AAB AB B");
    assert_rule(&create_sketch(""), "A at most 7 times", Violated);
    assert_rule(&create_sketch(""), "F B and G(B -> G !A)", Holds);
}

#[test]
fn a_completion_condition_may_drop_the_instances_after_the_first() {
    let marker = write_marker("3", false).replace("</multi", "<completionCondition>ok</completionCondition></multi");
    assert_runs(&format!("task:A{{ {marker} }} s>A>B"), "AAAB AAB AB");
}

#[test]
fn independent_instances_are_not_enumerated_together() {
    for cardinality in ["8", "40", ""] {
        let marker = write_marker(cardinality, false);
        let model = model(&format!("sub:U{{ {marker} s2>p>A>e2 p>B>e3 }} on.timer:T,host=U s>U>e T>e4"));
        let outcome =
            analysis::check(&model, &Property::defaults(&model), CheckOptions::default(), &Options::default());
        assert_eq!((outcome.verdict(), outcome.reduced), (Holds, true), "{:?}", outcome.stop);
        assert!(outcome.statistics.states < 1_000, "{} states", outcome.statistics.states);
    }
}

#[test]
fn a_fault_in_an_instance_is_found_for_any_number() {
    let marker = write_marker("", false);
    assert_violates(&format!("sub:U{{ {marker} s2>x>A>p>e2 x>B>p }} s>U>e"), "option-to-complete");
    // A later instance could throw the error that frees a stuck one, but there need be no later one.
    let rescue = format!("sub:U{{ {marker} end.error:r s2>x>A>p>e2 x>B>p x>r }} on.error:c,host=U s>U>e c>e3");
    assert_violates(&rescue, "option-to-complete");
}

#[test]
fn a_rule_about_a_parallel_collection_is_decided_unless_it_looks_inside() {
    let sketch = format!("sub:U{{ {} s2>A>B>e2 }} s>U>C", write_marker("", false));
    assert_rule(&sketch, "U leads to C", Holds);
    assert_rule(&sketch, "U precedes C", Violated);
    assert_rule(&sketch, "A at most 3 times", Violated);
    assert_cut_off(&sketch, "A leads to B", "\"U\" is started while 4 of its runs");
}

#[test]
fn instances_that_share_a_signal_are_enumerated_together() {
    // The second instance to reach the throw wakes the first, which one instance at a time would miss.
    let inside = "throw.signal:t,ref=go catch.signal:w,ref=go s2>t>w>A";
    assert_violates(&format!("sub:U{{ {} {inside} }} s>U", write_marker("2", false)), "option-to-complete");
}

#[test]
fn a_pool_with_many_instances_runs_each_of_them() {
    let create_sketch = |bounds: &str, process: &str| {
        let pool = format!("<participant·id='q'·processRef='a'><participantMultiplicity·{bounds}/></participant>");
        format!("collaboration:k{{ {pool} }} process:a{{ {process} }}")
    };
    assert_runs(&create_sketch("maximum='2'", "s>A>B"), "AABB AB ABAB");
    assert_runs(&create_sketch("maximum='1'", "s>A>B"), "AB");
    assert_runs(&create_sketch("minimum='2'·maximum='2'", "end.error:B s>A>B"), "AABB ABAB");
    assert_violates(&create_sketch("", "end.error:B s>A>x>B x>e"), "");
    assert_rule(&create_sketch("", "s>A>e"), "A at most 3 times", Violated);
}
