use super::sketch::{model, read, runs_of, verdicts_of, warnings, xml};
use crate::model::Model;
use crate::notation::Network;
use crate::notation::bpmn::generate;
use crate::notation::testing::{assert_refused, search};

fn only(text: &str) -> Model {
    let mut document = read(text, Network::Bag);
    assert_eq!((document.models.len(), document.warnings), (1, Vec::new()));
    document.models.remove(0)
}

#[test]
fn prefixes_extensions_line_breaks_and_lanes() {
    let model = only(
        r#"<b:definitions xmlns:b="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:v="urn:vendor">
        <b:process id="p"><v:task id="ghost"/>
          <b:laneSet><b:lane name="Office"><b:flowNodeRef>t</b:flowNodeRef><b:childLaneSet>
            <b:lane name="Clerk"><b:flowNodeRef> t </b:flowNodeRef></b:lane></b:childLaneSet></b:lane></b:laneSet>
          <b:task v:name="other" id="t" name=" Check&#10;order "><b:outgoing>stale</b:outgoing></b:task>
        </b:process></b:definitions>"#,
    );
    let rules: Vec<_> = model.rules().iter().map(|rule| [&rule.label, &rule.actor, &rule.element]).collect();
    assert_eq!(rules, [["Check order", "Clerk", "t"]]);
}

#[test]
fn the_root_may_lack_the_namespace() {
    let process = "<b:process id='p'><b:task id='t' name='A'/><task id='foreign' name='B'/></b:process>";
    let text = format!("<definitions xmlns:b='http://www.omg.org/spec/BPMN/20100524/MODEL'>{process}</definitions>");
    assert_eq!(runs_of(&only(&text)), "A");
}

#[test]
fn equal_names_are_one_event() {
    assert_eq!(runs_of(&model("task:a,name=A task:b,name=A s>a>B>b")), "ABA");
}

#[test]
fn a_flow_to_nowhere_is_dropped_with_a_warning() {
    let sketch = "s>A sequenceFlow:f,sourceRef=A,targetRef=gone";
    assert_eq!(runs_of(&model(sketch)), "A");
    assert_eq!(warnings(sketch), "The task \"A\" has a sequence flow that leads nowhere, f.");
}

#[test]
fn unrelated_processes_are_separate_behaviours() {
    let names = |sketch| -> Vec<_> {
        read(&xml(sketch), Network::Bag).models.iter().map(|model| model.name().to_owned()).collect()
    };
    assert_eq!(names("process:One{ A } process:Two{ B }"), ["One", "Two"]);
    assert_eq!(
        names("participant:a,processRef=One participant:b,processRef=Two process:One{ A } process:Two{ B }"),
        ["all"]
    );
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let deep: String = (0..70).map(|level| format!("sub:n{level}{{ ")).chain(["A".into(), " }".repeat(70)]).collect();
    let wide: String = (0..17).map(|branch| format!(" o>a{branch}")).collect();
    let call = |level: usize, id: &str| format!("callActivity:{id}{level},calledElement=q{}", level + 1);
    let doubling: String =
        (0..30).map(|level| format!("process:q{level}{{ {} {} }} ", call(level, "a"), call(level, "b"))).collect();
    assert_refused([
        (xml("process:empty"), "holds no behaviour"),
        (xml(&deep), "more than 64 levels deep"),
        (xml(&wide), "more than 16 branches"),
        (xml(&doubling), "too large"),
    ]);
}

#[test]
fn the_examples_have_the_faults_that_their_names_promise() {
    assert_eq!(verdicts_of(&only(include_str!("../../../../models/order.bpmn"))), "option-to-complete");
    assert_eq!(verdicts_of(&only(include_str!("../../../../models/bpmn/order-fixed.bpmn"))), "");
    assert_eq!(
        verdicts_of(&only(include_str!("../../../../models/bpmn/double-payment.bpmn"))),
        "safe proper-completion"
    );
    assert_eq!(verdicts_of(&only(include_str!("../../../../models/bpmn/endless-review.bpmn"))), "option-to-complete");
    let booking = include_str!("../../../../models/bpmn/booking.bpmn");
    assert_eq!(verdicts_of(&only(booking)), "");
    assert!(verdicts_of(&read(booking, Network::FifoPair).models[0]).contains("option-to-complete"));
}

#[test]
fn the_families_are_sound() {
    assert_eq!(search(&only(&generate::parallel(5))).0, 32 + 4);
    for text in [generate::parallel(3), generate::supply_chain(2), generate::choreography(3)] {
        assert_eq!(verdicts_of(&only(&text)), "");
    }
}

#[test]
fn rules_grow_linearly_with_a_chain_of_inclusive_blocks() {
    let size = |blocks: usize| {
        let chain: String =
            (0..blocks).map(|at| format!(" c{at}>oa{at}>a{at}>ob{at}>c{} oa{at}>b{at}>ob{at}", at + 1)).collect();
        let mut size = 0;
        model(&chain).rules().iter().for_each(|rule| rule.visit_expressions(&mut |_| size += 1));
        size
    };
    assert_eq!(size(300) - size(200), size(200) - size(100));
}
