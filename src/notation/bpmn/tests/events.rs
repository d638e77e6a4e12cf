use super::sketch::{assert_runs, assert_violates, model, warnings};

#[test]
fn timers_and_conditions_fire_freely_and_are_assumed() {
    assert_runs("start.timer:T catch.conditional:C T>C>A", "TCA");
    let assumptions: Vec<_> =
        model("catch.timer:T s>T").rules().iter().filter_map(|rule| rule.assumption.clone()).collect();
    assert_eq!(assumptions, ["the timer \"T\" expires"]);
}

#[test]
fn a_boundary_event_interrupts_or_fires_once_beside_its_activity() {
    assert_runs("on.timer:T,host=A s>A>B T>C", "AB TC");
    assert_runs("on.timer:T,host=A,cancelActivity=false s>A T>C", "A TAC TCA");
    assert_runs("sub:b{ s2>A>B } on.timer:T,host=b s>b>C", "ABC AT T");
}

#[test]
fn terminate_ends_its_own_scope() {
    assert_runs("end.terminate:T s>p>A>T p>B", "ABT AT BAT");
    assert_runs("sub:b{ end.terminate:T s2>p>T p>A } s>b>C", "ATC TC");
}

#[test]
fn an_error_goes_to_the_nearest_catcher_of_its_code() {
    let outer = |catchers: &str| {
        format!("sub:a{{ sub:b{{ end.error:T,ref=one s3>T }} {catchers} s2>b>A }} on.error:O,host=a s>a>B")
    };
    assert_runs(&outer(""), "TO");
    assert_runs(&outer("on.error:I,host=b,ref=one"), "O TIB TO");
    assert_runs("sub:b{ end.error:T,ref=one s2>T } on.error:I,host=b,ref=one on.error:J,host=b s>b", "J TI");
}

#[test]
fn an_error_cancels_the_rest_of_its_subprocess_at_once() {
    assert_runs("sub:b{ end.error:T s2>p>T p>A } on.error:C,host=b s>b>B", "ATC TC");
}

#[test]
fn an_uncaught_error_ends_the_process_with_a_warning() {
    let sketch = "sub:b{ end.error:T s2>T } s>p>b>B p>A";
    assert_runs(sketch, "AT T");
    assert_eq!(warnings(sketch), "Nothing catches the end event \"T\", so it ends the process.");
}

#[test]
fn an_error_that_nothing_throws_comes_freely() {
    assert_runs("on.error:C,host=A s>A", "A C");
    assert_runs("handler:h{ start.error:C end.error:T C>T } s>A", "A CT");
}

#[test]
fn an_escalation_need_not_interrupt_and_may_be_lost() {
    let sketch = |catcher: &str| format!("sub:b{{ throw.escalation:T s2>T>A }} {catcher} s>b");
    assert_runs(&sketch("on.escalation:C,host=b"), "TC");
    assert_runs(&sketch("on.escalation:C,host=b,cancelActivity=false"), "TAC TCA");
    assert_runs(&sketch(""), "TA");
}

#[test]
fn an_event_subprocess_runs_while_its_scope_does() {
    assert_runs("handler:h{ start.timer:T T>C } s>A>B", "AB ATC TC");
    assert_runs("handler:h{ start.timer:T,isInterrupting=false T>C } s>A", "A TAC TCA");
    assert_runs("sub:b{ end.error:T s2>T handler:h{ start.error:C C>A } } s>b>B", "TCAB");
}

#[test]
fn a_signal_reaches_every_waiting_catcher_or_is_lost() {
    assert_runs("throw.signal:T,ref=go catch.signal:A,ref=go catch.signal:B,ref=go s>p>T p>A p>B", "TAB TBA");
    assert_runs("throw.signal:T,ref=go catch.signal:A,ref=go s>T>A", "T!");
    assert_runs("throw.signal:T,ref=go catch.signal:A,ref=other s>T>A", "TA");
}

#[test]
fn a_signal_starts_processes_and_interrupts_activities() {
    assert_runs("process:a{ end.signal:T,ref=go s>T } process:b{ start.signal:S,ref=go S>A }", "TSA");
    assert_runs("sub:b{ end.signal:T,ref=go s2>T } on.signal:C,host=b,ref=go s>b>A", "TC");
}

#[test]
fn a_catcher_that_only_its_own_handler_signals_fires_freely() {
    assert_runs("catch.signal:A,ref=go end.signal:T,ref=go s>A>T", "AT");
}

#[test]
fn vendors_signal_expressions_name_signals() {
    let create_sketch = |thrown: &str, caught: &str| {
        let define = |value| format!("<signalEventDefinition·xmlns:v='urn:v'·v:signalExpression='{value}'/>");
        format!("throw:t{{ {} }} catch:w{{ {} }} s>t>w>A", define(thrown), define(caught))
    };
    assert_runs(&create_sketch("ready", "approved"), "A");
    assert_runs(&create_sketch("${ready}", "ready"), "A");
    assert_runs(&create_sketch("${ready}", "#{·ready·}"), "!");
    assert_runs(&create_sketch("ready", "${\"ready\"}"), "!");
}

#[test]
fn a_parallel_multiple_event_waits_for_its_modelled_trigger() {
    let event = "catch:w,parallelMultiple=true{ <timerEventDefinition/><messageEventDefinition/> }";
    assert_runs(&format!("process:a{{ s>A }} process:b{{ {event} s2>w>B }} A~w"), "AB");
}

#[test]
fn links_join_by_name() {
    assert_runs("throw.link:t,ref=one catch.link:c,ref=one catch.link:d,ref=two s>A>t c>B d>C", "AB");
    assert!(warnings("throw.link:T,ref=one s>T").contains("\"T\" has no link of its name"));
}

#[test]
fn an_end_event_reached_twice_is_improper_but_two_end_events_are_not() {
    assert_violates("s>p>A>e p>B>e", "proper-completion");
    assert_violates("s>p>A>e p>B>e2", "");
}
