use super::sketch::{assert_violates, get_finding, read, runs_of, verdicts_of, xml};
use crate::notation::Network;

#[test]
fn each_kind_of_malformed_diagram_is_named() {
    for (sketch, expected) in [
        ("s>A sequenceFlow:f,sourceRef=A,targetRef=gone", "The task \"A\" has a sequence flow that leads nowhere, f."),
        ("s>A sequenceFlow:f,targetRef=A", "that comes from nowhere"),
        ("s>A sequenceFlow:f", "The sequence flow f connects nothing."),
        ("sub:b{ s2>A } s>b A>B", "crosses the border"),
        ("end:E s>E>A", "The end event \"E\" has a sequence flow that leaves it"),
        ("start:S S>A>x>S x>e", "The start event \"S\" has a sequence flow that leads into it"),
        ("throw.link:T,ref=one s>T", "\"T\" has no link of its name to go to"),
        ("catch.link:C,ref=one s>A C>e", "\"C\" has no link of its name to come from"),
        ("s>A A~gone", "The message flow A-gone lacks an end."),
        ("process:b{ s2>x>e } process:a{ s>A } A~x", "cannot wait for a message"),
        ("on.timer:T,host=gone s>A", "The boundary event \"T\" is attached to no activity."),
        ("start.error:S S>A", "\"S\" has a trigger of the type error, which cannot start a process."),
        ("sub:b{ start.timer:S S>A } s>b", "which cannot start an ordinary subprocess."),
        ("handler:h{ start:S S>B } s>A", "\"S\" has no trigger, which an event subprocess needs."),
        ("handler:H{ B } s>A", "The event subprocess \"H\" has no start event."),
        ("on.cancel:C,host=A s>A", "is not attached to a transaction"),
        ("transaction:A on.cancel:C,host=A,cancelActivity=false s>A", "a cancellation, so it must interrupt"),
        ("adHocSubProcess:h{ start:S S>A } s>h", "\"S\" is in an ad hoc subprocess"),
        ("on.error:C,host=A,cancelActivity=false s>A", "so it must interrupt"),
    ] {
        let finding = get_finding(sketch, "well-formed");
        assert!(finding.contains(expected), "{sketch}: {finding}");
    }
}

#[test]
fn a_defect_concerns_only_its_own_behaviour() {
    let models = read(&xml("process:a{ s>A sequenceFlow:f,sourceRef=A } process:b{ s2>B }"), Network::Bag).models;
    assert_eq!(models.iter().map(verdicts_of).collect::<Vec<_>>(), ["well-formed", ""]);
}

#[test]
fn only_an_engine_allows_a_boundary_event_on_an_event_subprocess() {
    let plain = xml("handler:h{ start.message:M M>B } on.timer:T,host=h s>A T>e");
    let for_engine = plain.replace("<definitions ", "<definitions xmlns:c='http://camunda.org/schema/1.0/bpmn' ");
    let [plain, for_engine] = [plain, for_engine].map(|text| read(&text, Network::Bag).models.remove(0));
    assert_eq!((verdicts_of(&plain).as_str(), verdicts_of(&for_engine).as_str()), ("well-formed", ""));
    assert!(runs_of(&for_engine).split(' ').any(|run| run == "MT"));
}

#[test]
fn an_error_must_not_leave_a_subprocess_or_a_call_uncaught() {
    let create_sketch = |code| format!("sub:U{{ end.error:T,ref=LATE s2>x>T x>e2 }} on.error:C,host=U,ref={code} s>U");
    assert_violates(&create_sketch("LATE"), "");
    assert_eq!(
        get_finding(&create_sketch("LAET"), "no-uncaught-errors"),
        "The end event \"T\" now throws the error LATE, and nothing catches it. \
         It leaves the subprocess \"U\" and ends the process. The error event \"C\" catches only LAET."
    );
    let call = "process:a{ callActivity:c,calledElement=b s>c } process:b{ end.error:T s2>T }";
    assert_violates(call, "no-uncaught-errors");
}

#[test]
fn a_process_may_end_with_an_error_of_its_own() {
    assert_violates("end.error:T s>A>T", "");
    assert_violates("handler:h{ start.timer:S end.error:T S>T } s>A", "");
    assert_violates("sub:b{ end.error:T s2>x>p>T x>p } s>b", "option-to-complete");
}
