use super::sketch::{assert_runs, assert_violates, read, runs_of, verdicts_of, warnings, xml};
use crate::notation::Network::{self, Bag, FifoGlobal, FifoInbox, FifoPair, Rendezvous};

/// The networks under which the sketch can get stuck.
fn stuck_under(sketch: &str) -> Vec<Network> {
    let is_stuck = |&network: &Network| runs_of(&read(&xml(sketch), network).models[0]).contains('!');
    [Bag, FifoPair, FifoInbox, FifoGlobal, Rendezvous].into_iter().filter(is_stuck).collect()
}

#[test]
fn an_activity_waits_for_any_one_of_its_messages() {
    assert_runs("process:a{ s>x>A x>B } process:b{ s2>C } A~C B~C", "AC BC");
    assert_runs("process:a{ s>A } process:b{ s2>B>C } A~B A~C", "ABC");
}

#[test]
fn a_task_sends_first_and_a_receive_task_or_subprocess_receives_first() {
    assert_runs("process:a{ s>A } process:b{ receiveTask:B s2>B } A~B B~A", "BA");
    assert_runs("process:a{ s>A } process:b{ sub:B{ C } s2>B } A~B B~A", "CBA");
    assert_runs("process:a{ receiveTask:A s>A } process:b{ receiveTask:B s2>B } A~B B~A", "!");
}

#[test]
fn a_boundary_event_can_end_the_wait_for_a_message() {
    assert_runs("process:a{ s>x>A x>e } process:b{ receiveTask:B on.timer:T,host=B s2>B } A~B", "AB AT T TA");
}

#[test]
fn a_message_starts_one_instance_at_a_time() {
    assert_runs("process:a{ s>a1>a2 } process:b{ start.message:m m>A>B } a1~m a2~m", "ABAB");
    assert_violates("process:a{ s>a1>a2 } process:b{ start.message:m m>o>A>o2>e o>B>o2 } a1~m a2~m", "");
    assert_runs("process:a{ s>x>A x>e } process:b{ receiveTask:B,instantiate=true B>C } A~B", "- ABC");
    let gateway = "eventBasedGateway:g,instantiate=true catch.message:M catch.message:N g>M g>N";
    assert_runs(&format!("process:a{{ s>x>A x>B x>e }} process:b{{ {gateway} }} A~M B~N"), "- AM BN");
}

#[test]
fn a_loop_that_receives_repeats_only_on_a_message() {
    assert_runs("process:a{ s>a1>a2 } process:b{ task:A{ <standardLoopCharacteristics/> } s2>A } a1~A a2~A", "A AA");
}

#[test]
fn each_message_fires_a_non_interrupting_event_again() {
    let sender = "process:a{ s>a1>a2 } a1~M a2~M";
    assert_runs(&format!("{sender} process:b{{ on.message:M,host=A,cancelActivity=false s2>A }}"), "A MA MMA");
    let handler = "handler:h{ start.message:M,isInterrupting=false M>e2 }";
    assert_runs(&format!("{sender} process:b{{ {handler} s2>A }}"), "A MA MMA");
    assert_violates(&format!("{sender} process:b{{ {handler} s2>A }}"), "");
}

#[test]
fn the_environment_accepts_everything_and_sends_at_any_time() {
    assert_runs("participant:Box process:a{ start.message:M M>A>B } Box~M A~Box Box~B", "MAB");
    let border = "participant:Other,processRef=b process:a{ s>A } process:b{ s2>e2 } Other~A";
    assert_runs(border, "A");
    assert!(warnings(border).contains("border of \"Other\""));
}

#[test]
fn only_a_message_that_is_owed_is_stranded() {
    assert_violates("process:a{ s>A } process:b{ s2>x>B x>e } A~B", "no-stranded-messages");
    assert_violates("process:a{ s>A } process:b{ catch.message:M catch.timer:T s2>g>M g>T } A~M", "");
    assert_violates("process:a{ s>A } process:b{ on.message:M,host=B s2>B } A~M", "");
}

#[test]
fn each_network_orders_more_than_the_one_before() {
    let crossed = "process:a{ s>a1>a2 } process:b{ s2>b2>b1 } a1~b1 a2~b2";
    assert_eq!(stuck_under(crossed), [FifoPair, FifoInbox, FifoGlobal, Rendezvous]);
    let two_senders = "process:a{ s>a1 } process:b{ s2>b1 } process:c{ s3>c1>c2 } a1~c1 b1~c2";
    assert_eq!(stuck_under(two_senders), [FifoInbox, FifoGlobal]);
    let waits_for_a_signal = "process:b{ catch.signal:w,ref=go s2>p>w>b1 p>b0 } b0~a0";
    let two_receivers = "process:a{ s>a0>a1>a2 } process:c{ end.signal:t,ref=go s3>c1>t } a1~b1 a2~c1";
    assert_eq!(stuck_under(&format!("{waits_for_a_signal} {two_receivers}")), [FifoGlobal, Rendezvous]);
    assert_eq!(stuck_under("process:a{ s>a1>a2 } process:b{ s2>b1>b2 } a1~b2 b1~a2"), [Rendezvous]);
}

#[test]
fn a_rendezvous_is_one_step_for_all_its_parties() {
    let sketch = "process:a{ s>A>D } process:b{ s2>B?>b1 B?>b2 } process:c{ s3>C } A~B A~C";
    assert_eq!(runs_of(&read(&xml(sketch), Rendezvous).models[0]), "ABCD");
}

#[test]
fn a_flood_of_messages_is_cut_off_and_named() {
    let model = read(&xml("process:a{ s>x>A>x2>x x2>e } process:b{ start.message:M M>e2 } A~M"), Bag).models.remove(0);
    assert!(verdicts_of(&model).contains("option-to-complete?"));
    assert!(model.cutoffs().iter().any(|cutoff| cutoff.element == "A-M" && cutoff.cause.contains("--token-bound")));
}

fn choreography(inside: &str) -> String {
    let flows = "messageFlow:R,sourceRef=two,targetRef=one messageFlow:Q,sourceRef=one,targetRef=two";
    format!("choreography:c{{ participant:one participant:two {flows} {inside} }}")
}

fn task(id: &str, messages: &[&str]) -> String {
    let flows: String = messages.iter().map(|flow| format!("<messageFlowRef>{flow}</messageFlowRef>")).collect();
    let bands = "<participantRef>two</participantRef><participantRef>one</participantRef>";
    format!(
        "choreographyTask:{id},initiatingParticipantRef=one{{ {bands} {} }}",
        if flows.is_empty() { "<documentation/>" } else { &flows }
    )
}

#[test]
fn a_choreography_task_is_its_initiators_message_and_then_the_reply() {
    let text = xml(&choreography(&format!("{} s>t>e", task("t", &["R", "Q"]))));
    for (network, steps) in [(Bag, 6), (FifoGlobal, 6), (Rendezvous, 4)] {
        let model = read(&text, network).models.remove(0);
        assert_eq!((runs_of(&model).as_str(), model.rules().len()), ("QR", steps));
    }
}

#[test]
fn choreographies_nest_call_and_repeat() {
    let nested = format!(
        "subChoreography:b{{ {} s2>A>e2 }} {} s>b>B",
        task("A", &[]),
        task("B,loopType=MultiInstanceSequential", &[])
    );
    assert_runs(&choreography(&nested), "A AB ABB ABBB ABBBB ABBBBB");
    let caller = "choreography:outer{ callChoreography:k,calledChoreographyRef=c callChoreography:l,calledChoreographyRef=c k>l }";
    assert_runs(&format!("{caller} {}", choreography(&task("A", &[]))), "AA");
}
