use super::sketch::{assert_cut_off, assert_rule, assert_runs, assert_violates, get_finding, warnings};
use crate::analysis::Verdict;

const LOOP: &str = "<standardLoopCharacteristics/>";

#[test]
fn every_type_of_task_is_one_step() {
    let tasks = "userTask:A manualTask:B serviceTask:C scriptTask:D businessRuleTask:E sendTask:f receiveTask:G";
    assert_runs(&format!("{tasks} s>A>B>C>D>E>f>G"), "ABCDEG");
}

#[test]
fn a_loop_runs_at_least_once_unless_it_tests_first() {
    assert_runs(&format!("task:A{{ {LOOP} }} s>A>B"), "AAAAAB AAAAB AAAB AAB AB");
    assert_runs("task:A{ <standardLoopCharacteristics·testBefore='true'·loopMaximum='2'/> } s>A>B", "AAB AB B");
    assert_runs("sub:b{ <standardLoopCharacteristics·loopMaximum='2'/> s2>A>B>e2 } s>b>C", "ABABC ABC");
}

#[test]
fn each_round_of_a_subprocess_has_its_own_end_events() {
    assert_violates(&format!("sub:B{{ {LOOP} s2>o>A>o2>e2 o>C>o2 }} s>B>e"), "");
}

#[test]
fn a_loop_maximum_of_zero_allows_only_the_round_before_the_test() {
    let never = "task:A{ <standardLoopCharacteristics·testBefore='true'·loopMaximum='0'/> } s>A>B";
    assert_runs(never, "B");
    assert_violates(never, "no-dead-activities");
    assert_runs("task:A{ <standardLoopCharacteristics·loopMaximum='0'/> } s>A>B", "AB");
}

#[test]
fn quantities_count_the_tokens_that_an_activity_takes_and_gives() {
    assert_runs("task:C,startQuantity=2 s>p>A>C p>B>C", "ABC BAC");
    assert_runs("task:A,completionQuantity=3 s>A>B", "ABBB");
    assert_runs("task:A,completionQuantity=4 task:B,startQuantity=2 s>A>B", "ABB");
    assert_violates("task:A,completionQuantity=2 s>A>e", "safe proper-completion");
    assert_eq!(
        get_finding("task:A,startQuantity=2 s>A>e", "option-to-complete"),
        "The process gets stuck at the task \"A\". It needs 2 tokens to start, and gets only 1."
    );
}

#[test]
fn a_subprocess_ends_with_its_last_token() {
    assert_runs("sub:b{ s2>p>A>e2 p>B>e3 } s>b>C", "ABC BAC");
    assert_runs("sub:b{ A B } s>b>C", "ABC BAC");
    assert_runs("sub:b{ s2>x>A>p x>B>p } s>b>C", "A! B!");
}

#[test]
fn each_entry_into_a_subprocess_is_a_run_of_its_own() {
    // With shared flows, A from one entry and B from the other would pass the join.
    assert_runs("sub:b{ s2>x2>A>p2>C x2>B>p2 } s>p>b p>x>b", "AA! AB! BA! BB!");
    assert_violates("sub:B{ s2>A>e2 } s>p>B p>C>B", "");
}

#[test]
fn a_called_process_nests_and_does_not_run_alone() {
    let calls = "callActivity:c,calledElement=tns:inner callActivity:d,calledElement=inner s>c>B>d";
    assert_runs(&format!("process:main{{ {calls} }} process:inner{{ s2>A>e2 }}"), "ABA");
}

#[test]
fn a_call_ignores_start_events_with_triggers_if_there_is_one_without() {
    let caller = "process:main{ callActivity:c,calledElement=inner s>c }";
    let both = format!("{caller} process:inner{{ start.timer:T s2>A T>B }}");
    assert_runs(&both, "A");
    assert_violates(&both, "no-dead-activities");
    assert_violates(&format!("{caller} process:inner{{ start.timer:T s2>A T>A }}"), "");
    assert!(warnings(&both).contains("\"T\" has a trigger, so no call starts its process there"));
    assert_runs(&format!("{caller} process:inner{{ start.timer:T T>B }}"), "TB");
    let sender = "process:main{ callActivity:c,calledElement=inner s>c>C }";
    assert_runs(&format!("{sender} process:inner{{ start.message:m s2>A m>B }} C~m"), "ACB");
}

#[test]
fn a_call_does_not_wait_for_the_modelled_signal_of_a_start_event() {
    let caller = "process:main{ callActivity:c,calledElement=inner throw.signal:T,ref=go s>c>T }";
    let sketch = format!("{caller} process:inner{{ start.signal:S,ref=go S>p>A p>B }}");
    assert_violates(&sketch, "");
    assert_runs(&format!("{caller} process:inner{{ start.signal:S,ref=go S>A }}"), "ATSA");
}

#[test]
fn an_unknown_call_is_a_task_and_a_recursive_one_is_cut_off() {
    assert_runs("callActivity:A,calledElement=elsewhere s>A", "A");
    assert!(warnings("callActivity:A,calledElement=elsewhere s>A").contains("\"A\" calls elsewhere, which is not in"));
    assert_cut_off("callActivity:B,calledElement=main s>A>x>B x>e", "A at most once", "\"B\" leads back to itself");
}

#[test]
fn an_ad_hoc_subprocess_starts_its_activities_at_will() {
    assert_runs("adHocSubProcess:h{ A>B } s>h>C", "AABBC ABABC ABC C");
    assert_violates("adHocSubProcess:H,ordering=Sequential{ A>B D } s>H>e", "");
    let with_condition = "adHocSubProcess:h{ A>B <completionCondition>done</completionCondition> } s>h>C";
    assert_rule(with_condition, "A leads to B", Verdict::Violated);
}
