use super::sketch::{assert_cut_off, assert_rule, assert_runs, assert_violates, model, verdicts_of};
use crate::analysis::Verdict::{Holds, Violated};
use crate::analysis::{CheckOptions, check};
use crate::engine::Options;
use crate::property::Property;

const MESSAGE_ON_A: &str = "on.message:M,host=A,cancelActivity=false";

/// The non-interrupting timer `T` on `A`.
fn write_timer(tag: &str, value: &str) -> String {
    format!("on:T,host=A,cancelActivity=false{{ <timerEventDefinition><{tag}>{value}</{tag}></timerEventDefinition> }}")
}

#[test]
fn a_timer_fires_as_often_as_it_states() {
    let create_sketch = |tag, value| format!("{} s>A>e T>B>e2", write_timer(tag, value));
    assert_rule(&create_sketch("timeDuration", "P2D"), "B at most once", Holds);
    assert_rule(&create_sketch("timeDate", "2030-01-01"), "B at most once", Holds);
    assert_rule(&create_sketch("timeCycle", "R6/PT1H"), "B at most 5 times", Violated);
    assert_rule(&create_sketch("timeCycle", "R6/PT1H"), "B at most 6 times", Holds);
    assert_rule(&create_sketch("timeCycle", "=\"R2/PT1H\""), "B at most 2 times", Holds);
    for cycle in ["R/PT1H", "0·0·*·*·*·?", "${period}"] {
        assert_rule(&create_sketch("timeCycle", cycle), "B at most 6 times", Violated);
        assert_violates(&create_sketch("timeCycle", cycle), "");
    }
}

#[test]
fn a_timer_without_a_date_duration_or_cycle_fires_any_number_of_times() {
    let on_boundary = "on:T,host=A,cancelActivity=false{ <timerEventDefinition/> } s>A>e T>B>e2";
    let in_handler = "handler:h{ start:T,isInterrupting=false{ <timerEventDefinition/> } T>B>e2 } s>A>e";
    for sketch in [on_boundary, in_handler] {
        assert_rule(sketch, "B at most 2 times", Violated);
        assert_violates(sketch, "");
    }
}

#[test]
fn runs_that_escalate_to_independent_handlers_are_independent() {
    let collection = "sub:U{ <multiInstanceLoopCharacteristics/> end.escalation:t s2>A>x>t x>e2 } s>U>e";
    let reminder = format!("sub:U{{ {MESSAGE_ON_A} end.escalation:t s2>A>e2 M>t }} s>U>e");
    for thrower in [collection, &reminder] {
        let on_boundary = format!("{thrower} on.escalation:N,host=U,cancelActivity=false");
        assert_violates(&format!("{on_boundary} N>B>e3"), "");
        assert_violates(&format!("{on_boundary} N>x2>B>p>e3 x2>C>p"), "option-to-complete");
        assert_rule(&format!("{on_boundary} N>B>e3"), "B at most once", Violated);
        assert_violates(&format!("{thrower} handler:h{{ start.escalation:N,isInterrupting=false N>B>e3 }}"), "");
    }
    // The handler runs share an end event with the main flow, so they are not independent.
    let shared_end = format!("{reminder} on.escalation:N,host=U,cancelActivity=false N>e");
    assert_eq!(verdicts_of(&model(&shared_end)), "option-to-complete? proper-completion");
}

#[test]
fn messages_conditions_and_signals_from_outside_fire_any_number_of_times() {
    for kind in ["message", "conditional", "signal"] {
        let on_boundary = format!("on.{kind}:M,host=A,cancelActivity=false s>A>e M>B>e2");
        let in_handler = format!("handler:h{{ start.{kind}:M,isInterrupting=false M>B>e2 }} s>A>e");
        for sketch in [on_boundary, in_handler] {
            assert_rule(&sketch, "B at most 5 times", Violated);
            assert_violates(&sketch, "");
        }
    }
}

#[test]
fn a_reminder_in_a_rework_loop_is_sound() {
    assert_violates(&format!("{} s>x>A>x2>e x2>x T>B>e2", write_timer("timeDuration", "P2D")), "");
    let escalating = "sub:A{ throw.escalation:t s2>x>t>x2>e3 x2>x } on.escalation:M,host=A,cancelActivity=false";
    assert_violates(&format!("{escalating} s>A>e M>B>e2"), "");
}

#[test]
fn each_run_is_judged_apart_until_it_joins_another_flow() {
    assert_violates(&format!("{MESSAGE_ON_A} s>A>e M>o>B>o2>e2 o>C>o2"), "");
    assert_violates(&format!("{MESSAGE_ON_A} s>A>e M>p>B>x>e2 p>C>x"), "safe proper-completion");
    assert_violates(&format!("{MESSAGE_ON_A} s>A>e M>x>B>p>e2 x>C>p"), "option-to-complete");
    assert_violates(&format!("{MESSAGE_ON_A} end.terminate:t s>A>t M>B>t"), "");
    assert!(
        verdicts_of(&model(&format!("{MESSAGE_ON_A} s>A>x>B>e M>x"))).starts_with("safe option-to-complete? proper")
    );
}

#[test]
fn runs_never_pair_their_tokens_at_a_join() {
    let timer = write_timer("timeCycle", "R2/PT1H");
    assert_rule(&format!("{timer} s>A T>p>B>p2>D p>C>p2"), "D at most 2 times", Holds);
    assert_cut_off(&format!("{timer} s>A T>x>B>p>D x>C>p"), "never D", "\"T\" starts a run while an earlier one");
}

#[test]
fn a_rule_is_proved_only_if_it_cannot_see_the_runs() {
    let sketch = format!("{MESSAGE_ON_A} s>A>C>e M>B>e2");
    assert_rule(&sketch, "C at most once", Holds);
    assert_rule(&sketch, "A leads to C", Holds);
    assert_rule(&sketch, "A precedes C", Holds);
    assert_cut_off(&sketch, "M leads to B", "\"M\"");
    // One run adds two steps between A and C, so only several runs violate this.
    assert_rule(&sketch, "G(A -> F[1:4] C)", Violated);
}

#[test]
fn runs_that_send_modelled_messages_are_cut_off() {
    let sketch = format!("process:a{{ {MESSAGE_ON_A} s>A>e M>B>e2 }} process:b{{ start.message:N N>e3 }} B~N");
    assert_cut_off(&sketch, "A at most once", "\"M\" fires any number of times");
}

#[test]
fn a_completing_scope_starts_no_further_event_subprocess() {
    let sketch = "sub:b{ s2>A handler:h{ start.message:M,isInterrupting=false M>B } } s>b>C";
    assert_rule(sketch, "F C", Holds);
    assert_runs(
        "handler:h{ start:M,isInterrupting=false{ <timerEventDefinition><timeCycle>R2/P1D</timeCycle></timerEventDefinition> } M>e } s>A",
        "A MA MMA",
    );
}

#[test]
fn each_signal_starts_an_instance_for_each_matching_start_event() {
    let twice = "process:a{ throw.signal:t,ref=go throw.signal:u,ref=go s>t>u }";
    assert_runs(&format!("{twice} process:b{{ start.signal:m,ref=go m>A>B }}"), "ABAB");
    let once = "process:a{ throw.signal:t,ref=go s>t }";
    assert_runs(&format!("{once} process:b{{ start.signal:m,ref=go start.signal:n,ref=go m>A>B n>C }}"), "ABC CAB");
    assert_violates(&format!("{twice} process:b{{ start.signal:m,ref=go m>o>A>o2>e o>B>o2 }}"), "");
}

#[test]
fn a_collection_is_decided_without_reduction_when_the_state_limit_ends_its_search() {
    let model = model("sub:U{ <multiInstanceLoopCharacteristics/> s2>A>B>e2 } s>U>e");
    let properties = Vec::from_iter(model.claims().iter().filter(|claim| claim.by_default).map(Property::from));
    let check_options = CheckOptions { no_reduction: true, ..CheckOptions::default() };
    let outcome = check(&model, &properties, check_options, &Options { max_states: Some(50), ..Options::default() });
    assert_eq!((outcome.verdict(), outcome.stop), (Holds, None));
}
