//! Labels that affect behaviour are either read or refused by name.

use super::{arc, mover, net, place};
use crate::notation::testing::{assert_refused, model, search};

/// `a` and `b`, with the given labels, compete for one token and move it to `after_a` or `after_b`.
fn build_conflict(labels_of_a: &str, labels_of_b: &str) -> String {
    let branch = |id: &str, labels: &str| {
        let target = format!("after_{id}");
        format!(r#"{}<transition id="{id}">{labels}</transition>"#, place(&target, 0))
            + &arc("p", id, "")
            + &arc(id, &target, "")
    };
    net(&[place("p", 1), branch("a", labels_of_a), branch("b", labels_of_b)].concat())
}

/// Whether `a` and `b` can fire in the net of [`build_conflict`].
fn find_winners(labels_of_a: &str, labels_of_b: &str) -> [bool; 2] {
    let dead_states = search(&model(&build_conflict(labels_of_a, labels_of_b))).2;
    [1, 2].map(|place| dead_states.iter().any(|state| state[place] == 1))
}

fn format_stochastic_data(distribution: &str, priority: i32) -> String {
    format!(
        r#"<toolspecific tool="StochasticPetriNet"><property key="distributionType">{distribution}</property>
           <property key="priority">{priority}</property><property key="weight">0.5</property></toolspecific>"#
    )
}

fn format_pipe_labels(is_timed: bool, priority: i32) -> String {
    format!(
        "<rate><value>1.0</value></rate><timed><value>{is_timed}</value></timed><priority><value>{priority}</value></priority>"
    )
}

#[test]
fn a_higher_priority_wins_and_an_immediate_transition_precedes_a_timed_one() {
    let immediate = |priority| format_stochastic_data("IMMEDIATE", priority);
    let exponential = |priority| format_stochastic_data("EXPONENTIAL", priority);
    assert_eq!(find_winners(&immediate(1), &immediate(10)), [false, true]);
    assert_eq!(find_winners(&immediate(2), &immediate(2)), [true, true]);
    assert_eq!(find_winners(&immediate(0), &exponential(5)), [true, false]);
    assert_eq!(find_winners(&exponential(0), &exponential(0)), [true, true]);
    assert_eq!(find_winners(&format_pipe_labels(false, 3), &format_pipe_labels(false, 1)), [true, false]);
    assert_eq!(find_winners(&format_pipe_labels(true, 1), &format_pipe_labels(false, 1)), [false, true]);
    assert!(!model(&build_conflict(&immediate(1), &immediate(2))).is_monotone());
}

#[test]
fn a_higher_priority_blocks_only_while_it_is_enabled() {
    let [low, high] = [1, 2].map(|priority| format_stochastic_data("IMMEDIATE", priority));
    let text = build_conflict(&low, &high).replace("</page>", &(arc("after_b", "b", "") + "</page>"));
    assert_eq!(search(&model(&text)).2, [vec![0, 1, 0]]);
}

#[test]
fn layout_defaults_and_unused_variables_are_accepted() {
    let labels = r#"<graphics><position x="1" y="2"/></graphics><description>Pay</description><guard>true</guard>
                    <writeVariable>n</writeVariable><toolspecific tool="x" priority="0"><shade>red</shade></toolspecific>"#;
    assert_eq!(find_winners(labels, ""), [true, true]);
    model(&mover(r#"<transition id="u" guard="" urgent="false" angle="90"/><place id="s" invariant="&lt; inf"/>"#));
}

#[test]
fn a_transition_that_is_marked_invisible_is_silent() {
    let stochastic =
        r#"<toolspecific tool="StochasticPetriNet"><property key="invisible">true</property></toolspecific>"#;
    let text = build_conflict(stochastic, "").replace(r#"id="b""#, r#"id="b" invisible="true""#);
    assert!(model(&text).rules().iter().all(|rule| rule.actions == Some(Vec::new())));
}

#[test]
fn a_label_that_may_affect_behaviour_is_refused_by_name() {
    let with_place = |labels: &str| mover(&format!(r#"<place id="s">{labels}</place>"#));
    let with_final = |entries: &str| mover(&format!("<finalmarkings><marking>{entries}</marking></finalmarkings>"));
    let with_labels = |labels: &str| build_conflict(labels, "");
    assert_refused([
        (mover(r#"<transition id="u" guard="n &gt; 1"/>"#), r#"the transition "u" has the unsupported label `guard`"#),
        (mover(r#"<transition id="u" urgent="true"/>"#), "label `urgent`"),
        (mover(r#"<place id="s" invariant="&lt;= 3"/>"#), "label `invariant`"),
        (mover("<priorities/>"), r#"the page "top" has the unsupported label `priorities`"#),
        (mover(&arc("p", "t", "<multiplicity>2</multiplicity>")), "label `multiplicity`"),
        (
            mover(r#"<referencePlace id="s" ref="p"><initialMarking>1</initialMarking></referencePlace>"#),
            "`initialMarking`",
        ),
        (mover("").replace("</pnml>", r#"<shared-place name="p"/></pnml>"#), "label `shared-place`"),
        (with_labels("<guard><text>false</text></guard>"), "label `guard`"),
        (with_labels("<guard><less><a/><b/></less></guard>"), "label `guard`"),
        (with_labels("<delay><interval><cn>2</cn><cn>3</cn></interval></delay>"), "label `delay`"),
        (with_labels(r#"<toolspecific tool="x"><Priority>2</Priority></toolspecific>"#), "label `Priority`"),
        (with_labels(r#"<toolspecific tool="x"><property key="guard">n</property></toolspecific>"#), "label `guard`"),
        (with_labels(&format_stochastic_data("DETERMINISTIC", 0)), r#"delay distribution "DETERMINISTIC""#),
        (with_labels(&format_pipe_labels(true, 1).replace("1.0", "#(p)")), r##"the rate "#(p)""##),
        (with_labels("<rate>0</rate>"), r#"the rate "0""#),
        (with_place("<marking><value>1</value></marking>"), "label `marking`"),
        (with_place("<initialMarking><token>2</token></initialMarking>"), "`initialMarking` in an unknown form"),
        (with_place(r#"<initialMarking tokens="2"/>"#), "`initialMarking` in an unknown form"),
        (with_place("<initialMarking><text>0</text><value>2</value></initialMarking>"), "in an unknown form"),
        (with_place("<capacity><text><n>2</n></text></capacity>"), "`capacity` in an unknown form"),
        (with_place("<initialMarking>0</initialMarking><initialMarking>1</initialMarking>"), "more than one"),
        (with_final(r#"<token idref="q"/>"#), "label `token`"),
        (with_final(r#"<place idref="q">1</place><place idref="q">2</place>"#), "occurs twice"),
    ]);
}
