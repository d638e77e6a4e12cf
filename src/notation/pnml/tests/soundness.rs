//! Classical soundness of workflow nets and of nets with a final marking.

use std::collections::BTreeSet;

use super::{arc, net, place};
use crate::analysis::{CheckOptions, Outcome, Verdict, check};
use crate::engine::Options;
use crate::input::Source;
use crate::notation::testing::model;
use crate::property::{self, Logic, Property};

/// A net with one transition for each `inputs>outputs` in `transitions`. A place is one letter, and `i` has one token.
fn build_net(transitions: &str, extra_elements: &str) -> String {
    let places = BTreeSet::from_iter(transitions.chars().filter(char::is_ascii_alphabetic));
    let mut body: String = places.iter().map(|&id| place(&id.to_string(), (id == 'i').into())).collect();
    for (index, transition) in transitions.split(' ').enumerate() {
        let id = format!("t{index}");
        let (inputs, outputs) = transition.split_once('>').unwrap();
        body += &format!(r#"<transition id="{id}"/>"#);
        body.extend(inputs.chars().map(|input| arc(&input.to_string(), &id, "")));
        body.extend(outputs.chars().map(|output| arc(&id, &output.to_string(), "")));
    }
    net(&(body + extra_elements))
}

/// The element with one final marking for each of `markings`, which has one token in each of its letters.
fn format_final_markings(markings: &[&str]) -> String {
    let format_marking = |marking: &&str| {
        let entries: String =
            marking.chars().map(|id| format!(r#"<place idref="{id}"><text>1</text></place>"#)).collect();
        format!("<marking>{entries}</marking>")
    };
    format!("<finalmarkings>{}</finalmarkings>", markings.iter().map(format_marking).collect::<String>())
}

fn check_defaults(text: &str) -> Outcome {
    let model = model(text);
    check(&model, &Property::defaults(&model), CheckOptions::default(), &Options::default())
}

fn list_violations(text: &str) -> Vec<String> {
    let answers = check_defaults(text).answers;
    assert!(answers.iter().all(|answer| answer.verdict != Verdict::Incomplete));
    answers.into_iter().filter(|answer| answer.verdict == Verdict::Violated).map(|answer| answer.name).collect()
}

#[test]
fn a_workflow_net_is_checked_for_classical_soundness() {
    for (transitions, expected) in [
        ("i>ab a>c c>a b>d cd>o", &[][..]),
        ("i>a i>b ab>o", &["option-to-complete", "quasi-live"]),
        ("i>ab a>o b>o", &["option-to-complete", "proper-completion"]),
        ("i>a a>o a>b b>c c>b ab>o", &["option-to-complete", "quasi-live"]),
        ("i>a i>b a>o b>o ab>o", &["quasi-live"]),
    ] {
        assert_eq!(list_violations(&build_net(transitions, "")), expected, "{transitions}");
    }
}

#[test]
fn other_nets_are_checked_for_deadlocks() {
    let list_defaults = |text: &str| Vec::from_iter(Property::defaults(&model(text)).into_iter().map(|it| it.name));
    assert_eq!(list_defaults(&build_net("i>o", "")), ["option-to-complete", "proper-completion", "quasi-live"]);
    for transitions in ["i>a a>i", "i>o i>p", "i>o j>o", "i>o i>a a>a", "i>o i>", "a>i i>o"] {
        assert_eq!(list_defaults(&build_net(transitions, "")), ["deadlock-free"], "{transitions}");
    }
}

#[test]
fn stated_final_markings_decide_completion() {
    for (transitions, markings, expected) in [
        ("i>a i>b", &["a", "b"][..], &[][..]),
        ("i>a i>b", &["a"], &["option-to-complete"]),
        ("i>a i>ab", &["a", "ab"], &[]),
        ("i>ab b>", &["a"], &["proper-completion"]),
        ("i>a a>i", &["i"], &[]),
        ("i>a a>", &[""], &[]),
        ("i>a a>i", &[""], &["option-to-complete"]),
        ("i>a a>o", &[""], &[]),
    ] {
        let text = build_net(transitions, &format_final_markings(markings));
        assert_eq!(list_violations(&text), expected, "{transitions} {markings:?}");
    }
}

#[test]
fn a_final_marking_can_be_a_label_of_its_places() {
    let mark_final = |text: String, id: &str| {
        let tag = format!(r#"<place id="{id}">"#);
        text.replace(&tag, &format!("{tag}<finalMarking><text>1</text></finalMarking>"))
    };
    let partial = mark_final(build_net("i>ab", ""), "a");
    assert_eq!(list_violations(&partial), ["option-to-complete", "proper-completion"]);
    assert_eq!(list_violations(&mark_final(partial, "b")), [""; 0]);
}

#[test]
fn only_a_stated_final_marking_is_no_deadlock() {
    for (extra_elements, expected) in
        [(String::new(), Verdict::Violated), (format_final_markings(&["o"]), Verdict::Holds)]
    {
        let model = model(&build_net("i>a a>o", &extra_elements));
        let formula = property::parse(Logic::Invariant, &Source::new("test", "!deadlock"), &model).unwrap();
        let properties = [Property::from(&model.claims()[0]), formula];
        let outcome = check(&model, &properties, CheckOptions::default(), &Options::default());
        assert_eq!(outcome.answers[0].name, "deadlock-free");
        assert_eq!(Vec::from_iter(outcome.answers.iter().map(|answer| answer.verdict)), [expected; 2]);
    }
}

#[test]
fn findings_name_the_marking_and_the_surplus_tokens() {
    let answers = check_defaults(&build_net("i>ab a>o b>o", "")).answers;
    let expected = r#"The net can no longer reach its final marking once it holds 2 tokens in "o"."#;
    assert_eq!(answers[0].finding.sentences, [expected]);
    let surplus = &answers[1].finding;
    assert!(surplus.elements == ["a"] || surplus.elements == ["b"], "{surplus:?}");
}
