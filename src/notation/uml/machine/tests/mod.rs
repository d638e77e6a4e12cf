//! Each construct, with the runs that UML 2.5.1, section 14.2.3, gives it. What a machine sends to the environment
//! shows the order of its exits, effects and entries.

mod code;
mod concurrency;

use std::collections::BTreeSet;

use crate::model::{ClaimKind, Interpreter, Meaning, Model, Phase, State};
use crate::notation::testing::{assert_refused, document, model, search};

/// `|` separates lines, and `!x` sends `x`.
fn diagram(lines: &str) -> String {
    format!("@startuml M\n{}\n@enduml\n", lines.replace(" | ", "\n").replace(" !=", " <>").replace(" !", " send "))
}

/// The names of the innermost active states.
fn configuration(model: &Model, state: &State) -> String {
    let ids = model.narrator().unwrap().tokens(state).into_iter().map(|(id, _)| id);
    let names: BTreeSet<_> =
        ids.map(|id| id.rsplit('.').next().unwrap().split(' ').next().unwrap().to_owned()).collect();
    Vec::from_iter(names).join("+")
}

/// How `model` can come to rest after the environment has offered `events`, each once all is quiet: what it sent
/// to the environment, and then its states.
fn outcomes(model: &Model, events: &str) -> BTreeSet<String> {
    let (events, mut interpreter) = (Vec::from_iter(events.split_whitespace()), Interpreter::new(model));
    let (mut pending, mut found) = (vec![(model.initial_state(), 0, String::new())], BTreeSet::new());
    while let Some((state, offered, log)) = pending.pop() {
        let successors = match interpreter.successors(&state) {
            Ok(successors) => successors,
            Err(fault) => return [fault.to_string()].into(),
        };
        let offer = |step: crate::model::Step| {
            let first = model.rule(step.rule).exchanges.first();
            first.filter(|it| it.sender.is_empty() && it.phase == Phase::Sent).map(|it| it.name.as_str())
        };
        let is_quiet = successors.iter().all(|(step, _)| offer(*step).is_some());
        let wanted = events.get(offered).copied().filter(|_| is_quiet);
        let taken: Vec<_> = successors.into_iter().filter(|(step, _)| offer(*step) == wanted).collect();
        match (taken.is_empty(), wanted) {
            (true, None) => found.extend([format!("{log}in {}", configuration(model, &state))]),
            (true, Some(_)) => pending.push((state, offered + 1, log.clone())),
            _ => {}
        }
        for (step, next) in taken {
            let outward =
                model.rule(step.rule).exchanges.iter().filter(|it| it.receiver.is_empty() && it.phase == Phase::Sent);
            let log = outward.fold(log.clone(), |log, sent| format!("{log}{} ", sent.name));
            pending.push((next, offered + usize::from(wanted.is_some()), log));
        }
    }
    found
}

#[track_caller]
fn assert_outcomes(lines: &str, cases: &[(&str, &str)]) {
    let model = model(&if lines.starts_with('<') { lines.into() } else { diagram(lines) });
    for (events, expected) in cases {
        assert_eq!(Vec::from_iter(outcomes(&model, events)).join(", or "), *expected, "after {events:?}");
    }
}

const NESTED: &str = "[*] --> A | state A { | [*] --> A1 : / !init | A1 --> A2 : x | A2 --> [*] : end | } \
    | A : entry / !inA | A : exit / !outA | A1 : entry / !inA1 | A1 : exit / !outA1 | state B { | state B1 | } \
    | B : entry / !inB | B1 : entry / !inB1";

#[test]
fn exits_run_outwards_then_the_effect_then_entries_inwards() {
    assert_outcomes(
        &format!("{NESTED} | A --> B1 : go / !effect | A --> A : again | A : poke / !poked"),
        &[
            ("", "inA init inA1 in A1"),
            ("go", "inA init inA1 outA1 outA effect inB inB1 in B1"),
            ("x go", "inA init inA1 outA1 outA effect inB inB1 in B1"),
            ("x again", "inA init inA1 outA1 outA inA init inA1 in A1"),
            ("poke", "inA init inA1 poked in A1"),
        ],
    );
}

#[test]
fn a_signal_carries_its_arguments_through_the_queue() {
    let system = |arguments: &str, taking: &str| {
        format!(
            "state Client {{ | Client : var n : 0..9 = 4 | [*] --> C : / send add(n, 1); n++; send add({arguments}); send go | }} \
            | state Server {{ | [*] --> Busy | Busy : add / defer | Busy --> Free : go | Free : {taking} | }}"
        )
    };
    let taking = "add(a, b) [a + b > 5] / !large | Free : add(x, y) [x + y <= 5] / !small";
    assert_outcomes(&system("n, 1", taking), &[("", "small large in C+Free")]);
    assert_outcomes(&system("0, n", taking), &[("", "small small in C+Free")]);
    // An argument that is missing can be anything.
    let either = "in C+Free, or large in C+Free, or large large in C+Free";
    assert_outcomes(&system("n", "add(a, b) [b > 5] / !large"), &[("", either)]);
}

#[test]
fn an_observer_misses_what_is_hidden() {
    let seen = |lines: &str| BTreeSet::from_iter(model(&diagram(lines)).actions().concat());
    let lines = "[*] --> A | A --> B : e / !x | B --> A : f / !y | state B { | [*] --> B1 | B1 --> B1 : g / !z | }";
    assert_eq!(seen(lines), ["e", "f", "g", "x", "y", "z"].map(String::from).into());
    assert_eq!(seen(&lines.replace(": e", ": <<hidden>> e")), ["f", "g", "y", "z"].map(String::from).into());
    assert_eq!(seen(&lines.replace("B {", "B <<hidden>> {")), ["e", "f", "x", "y"].map(String::from).into());
}

#[test]
fn the_activity_of_an_entry_or_an_effect_is_no_behaviour_of_its_own() {
    let activity = |tag: &str| {
        format!(r#"<{tag} xmi:type="uml:Activity"><node xmi:type="uml:SendSignalAction" name="{tag}"/></{tag}>"#)
    };
    let [entry, effect] = ["entry", "effect"].map(activity);
    let text = format!(
        r#"<uml:StateMachine xmlns:uml="uml" xmlns:xmi="xmi" name="M"><region>
        <subvertex xmi:type="uml:Pseudostate" xmi:id="i"/><subvertex xmi:type="uml:State" xmi:id="A">{entry}</subvertex>
        <transition source="i" target="A">{effect}</transition></region></uml:StateMachine>"#
    );
    assert_eq!(Vec::from_iter(document(&text).models.iter().map(Model::name)), ["M"]);
    assert_outcomes(&text, &[("", "effect entry in A")]);
}

#[test]
fn inner_transitions_come_first_and_a_composite_completes_in_its_final_state() {
    assert_outcomes(
        &format!("{NESTED} | A --> C : x | A --> D"),
        &[
            ("x", "inA init inA1 outA1 in A2"),
            ("x x", "inA init inA1 outA1 outA in C"),
            ("x end", "inA init inA1 outA1 outA in D"),
        ],
    );
    assert_outcomes("[*] --> A | A --> B : e | A --> C : e", &[("e", "in B, or in C")]);
    assert_outcomes(
        "[*] --> A | state A { | [*] --> A1 | A1 --> A2 : e [lucky] | } | A --> B : e",
        &[("e", "in A2, or in B")],
    );
}

#[test]
fn orthogonal_regions_take_an_event_in_one_step() {
    let lines = "[*] --> P | state P { | [*] --> A | A --> B : e | B --> [*] : f | -- | [*] --> X | X --> Y : e \
        | Y --> [*] : g | } | P --> Done | P --> Out : f | B --> Left : h | Y --> Y : h / !stayed";
    assert_outcomes(
        lines,
        &[
            ("e", "in B+Y"),
            ("f", "in Out"),
            ("e f", "in Y+final"),
            ("e f g", "in Done"),
            ("e h", "in Left, or stayed in B+Y"),
        ],
    );
    assert_eq!(search(&model(&diagram("[*] --> A | A --> B : e | -- | [*] --> X | X --> Y : e"))).0, 2);
}

#[test]
fn guards_of_orthogonal_transitions_read_the_state_before_the_step() {
    let lines =
        "[*] --> A : / n = 0 | A --> B : e / n = 1 | -- | [*] --> X | X --> Y : e [n == 0] | X --> Z : f [in(B)]";
    assert_outcomes(lines, &[("e", "in B+Y"), ("f", "in A+X")]);
}

#[test]
fn history_restores_one_level_or_all() {
    let lines = "[*] --> Off | state On { | [*] --> A | A --> B : next | state B { | [*] --> B1 | B1 --> B2 : next | } \
        | B --> [*] : end | [H] --> C | } | On --> Off : off | Off --> On : on | Off --> On[H] : shallow | Off --> On[H*] : deep";
    assert_outcomes(
        lines,
        &[
            ("shallow", "in C"),
            ("deep", "in A"),
            ("on next next off shallow", "in B1"),
            ("on next next off deep", "in B2"),
            ("on next next off on", "in A"),
            ("on next end off shallow", "in C"),
        ],
    );
    // A, B1, B2, C and the final state, each active or remembered, where a final state is remembered as nothing.
    assert_eq!(search(&model(&diagram(lines))).0, 10);
}

#[test]
fn a_junction_decides_before_the_effect_and_a_choice_after() {
    let lines = |kind| {
        format!(
            "state p <<{kind}>> | [*] --> A : / n = 0 | A --> p : e / n++ | p --> Old : [n == 0] | p --> New : [else]"
        )
    };
    assert_outcomes(&lines("junction"), &[("e", "in Old")]);
    assert_outcomes(&lines("choice"), &[("e", "in New")]);
    let closed = |kind| format!("state p <<{kind}>> | M : var n = 0 | [*] --> A | A --> p : e | p --> B : [n > 0]");
    assert_outcomes(&closed("junction"), &[("e", "in A")]);
    assert_outcomes(&closed("choice"), &[("e", "no guard after \"p\" is true, and none is `else`")]);
    let counting = "state p <<choice>> | [*] --> p : / n = 0 | p --> p : [n < 3] / n++; !tick | p --> B : [else]";
    assert_outcomes(counting, &[("", "tick tick tick in B")]);
}

#[test]
fn forks_and_joins_work_with_and_without_regions() {
    let bars = "state f <<fork>> | state j <<join>> | [*] --> f";
    let rest = "f --> A | f --> X | A --> B : a | B --> j | X --> j : x | j --> Done";
    let regions = "state P { | state A | state B | -- | state X | }";
    for lines in [format!("{bars} | {regions} | {rest}"), format!("{bars} | {rest}")] {
        assert_outcomes(&lines, &[("", "in A+X"), ("a", "in B+X"), ("a x", "in Done"), ("x a", "in Done")]);
    }
}

#[test]
fn connection_points_lie_between_the_outer_and_the_inner_effect() {
    let lines = "[*] --> A | state S { | state i <<entryPoint>> | state o <<exitPoint>> | [*] --> S1 | i --> S2 : / !inner \
        | S2 --> o : f / !before | } | S : entry / !in | S : exit / !out | A --> i : e / !outer | o --> B : / !after";
    assert_outcomes(lines, &[("e", "outer in inner in S2"), ("e f", "outer in inner before out after in B")]);
}

#[test]
fn a_completion_is_offered_once_and_before_all_events() {
    assert_outcomes("[*] --> A | A --> B | A --> C : e", &[("e", "in B")]);
    assert_outcomes(
        "[*] --> A : / n = 0 | A --> B : [n == 1] | A : e / n = 1 | A --> A : f",
        &[("e", "in A"), ("e f", "in B")],
    );
    let busy = model(&diagram("[*] --> A | A : do / work | A --> B | A --> C : e"));
    assert_eq!(search(&busy).0, 3);
}

#[test]
fn deferred_events_wait_in_order() {
    let lines = "[*] --> A | A : x, y / defer | A --> B : go | B --> C : x / !first | B --> D : y | C --> E : y";
    assert_outcomes(lines, &[("x y go", "first in E"), ("y x go", "in D"), ("x x go", "first in C")]);
    let nested = "[*] --> P | state P { | [*] --> A | A : defer e | A --> B : go | } | P --> Out : e";
    assert_outcomes(nested, &[("e", "in A"), ("e go", "in Out")]);
}

#[test]
fn queues_are_first_in_first_out_and_discard_what_nothing_takes() {
    let receiver = "state R { | [*] --> A | A --> B : x | A --> C : y | B --> D : y | }";
    for (effect, end) in [("!x; !y", "in D+final"), ("R.y(); ^R.x", "in C+final"), ("send z to R; x", "in B+final")] {
        assert_outcomes(&format!("state S {{ | [*] --> [*] : / {effect} | state T | }} | {receiver}"), &[("", end)]);
    }
    assert_outcomes("[*] --> A | A --> B : e / !f; !out | B --> C : f", &[("f e", "out in C")]);
}

#[test]
fn a_full_queue_is_a_violation_and_a_cutoff() {
    let sends = |count| {
        let lines = format!(
            "state S {{ | [*] --> T : /{} | }} | state R {{ | [*] --> A | A : x / log | }}",
            " !x;".repeat(count)
        );
        let model = model(&diagram(&lines));
        let (_, next) = Interpreter::new(&model).successors(&model.initial_state()).unwrap().remove(0);
        let claim = model.claims().iter().find(|claim| claim.name == "queues-bounded" && claim.by_default).unwrap();
        let ClaimKind::Never(full) = &claim.kind else { panic!("{claim:?}") };
        [full, &model.cutoffs()[0].condition].map(|condition| Interpreter::new(&model).holds(condition, &next).unwrap())
    };
    assert_eq!([sends(4), sends(5), sends(9)], [[false; 2], [true; 2], [true; 2]]);
}

#[test]
fn only_final_and_terminate_states_are_proper_ends() {
    for (end, is_final) in [("[*]", true), ("t", true), ("B", false)] {
        let model = model(&diagram(&format!("state t <<terminate>> | [*] --> A | A --> {end} : e")));
        let stuck = search(&model).2;
        assert_eq!((stuck.len(), Interpreter::new(&model).holds(model.is_final(), &stuck[0])), (1, Ok(is_final)));
    }
}

#[test]
fn variables_are_bounded_and_what_the_diagram_does_not_set_is_free() {
    let lines = "M : var n : 0..1 = 0 | [*] --> A | A : e / if (n == 0) { !zero } else !one; n += 1";
    assert_outcomes(&lines.replace("A : e /", "A --> B : e /"), &[("e", "zero in B")]);
    assert_outcomes(&lines.replace(" 0..1 = 0", " 0..1 = 1"), &[("e", "M.n would become 2, outside its range 0 to 1")]);
    let input = document(&diagram("[*] --> A : / t = 0 | A --> B : e [t > 50] | A --> C : e [else]"));
    assert_eq!(outcomes(&input.models[0], "e").len(), 2);
    assert!(matches!(&input.warnings[..], [warning] if warning.contains("taken as an input")));
    assert_outcomes("M : var n = 0 | [*] --> A | A --> B : e [n > 0 && ready()]", &[("e", "in A")]);
}

#[test]
fn machines_that_do_not_communicate_are_separate_behaviours() {
    let text = ["A\n[*] --> S : / ping", "B\n[*] --> S\nS --> T : ping", "C\n[*] --> S"]
        .map(|it| format!("@startuml {it}\n@enduml\n"));
    let models = document(&text.concat()).models;
    assert_eq!(models.iter().map(Model::name).collect::<Vec<_>>(), ["A and B", "C"]);
    let means = |name: &str| models[0].names().iter().find(|(known, _)| known == name).map(|(_, meaning)| meaning);
    assert!(
        matches!([means("B.T"), means("ping.sent")], [Some(Meaning::Value(_)), Some(Meaning::Event(rules))] if rules.len() == 1)
    );
}

/// Machines in XMI, from words: `(A` opens the state A and `)` closes it, `kind:p` is a pseudostate, and
/// `A>B:e:kind` is a transition.
fn saved(body: &str) -> String {
    let element = |word: &str| match word.split(['>', ':']).collect::<Vec<_>>()[..] {
        _ if word.starts_with('<') || word.contains('=') => word.to_owned(),
        [")"] => "</region></subvertex>".into(),
        [state] if state.starts_with('(') => format!(
            r#"<subvertex xmi:type="uml:State" xmi:id="{0}" name="{0}"><entry xmi:type="uml:OpaqueBehavior"><body>send in{0}</body></entry><region>"#,
            &state[1..]
        ),
        [state] => format!(r#"<subvertex xmi:type="uml:State" xmi:id="{state}" name="{state}"/>"#),
        [kind, id] if !word.contains('>') => {
            format!(r#"<subvertex xmi:type="uml:Pseudostate" xmi:id="{id}" kind="{kind}"/>"#)
        }
        [source, target] => format!(r#"<transition xmi:id="{word}" source="{source}" target="{target}"/>"#),
        [source, target, event, kind] => format!(
            r#"<transition xmi:id="{word}" source="{source}" target="{target}" kind="{kind}"><trigger event="on-{event}"/></transition>"#
        ),
        _ => panic!("{word}"),
    };
    let signals = ["e", "f", "g"].map(|name| {
        format!(r#"<packagedElement xmi:type="uml:Signal" xmi:id="s-{name}" name="{name}"/><packagedElement xmi:type="uml:SignalEvent" xmi:id="on-{name}" signal="s-{name}"/>"#)
    });
    format!(
        r#"<uml:Model xmlns:uml="http://www.eclipse.org/uml2/5.0.0/UML" xmlns:xmi="http://www.omg.org/spec/XMI/20131001">
        <packagedElement xmi:type="uml:StateMachine" xmi:id="m" name="M"><region>{}</region></packagedElement>{}</uml:Model>"#,
        body.split_whitespace().map(element).collect::<Vec<_>>().join(" "),
        signals.concat()
    )
}

#[test]
fn a_local_transition_stays_in_its_state() {
    assert_outcomes(
        &saved("initial:i i>A (A initial:j j>A1 A1 A2 ) A>A2:e:local A>A2:f:external A2>A:g:local"),
        &[("e", "inA in A2"), ("f", "inA inA in A2"), ("e g", "inA in A1")],
    );
}

#[test]
fn each_use_of_a_submachine_has_its_own_states() {
    let text = saved(
        r#"initial:i i>U <subvertex xmi:type="uml:State" xmi:id="U" submachine="sub"><connection xmi:id="c" exit="out"/></subvertex>
        <subvertex xmi:type="uml:State" xmi:id="V" submachine="sub"/> c>V </region></packagedElement>
        <packagedElement xmi:type="uml:StateMachine" xmi:id="sub"><connectionPoint xmi:id="out" kind="exitPoint"/><region>
        initial:j j>X (X ) X>out:e:external"#,
    );
    assert_eq!(document(&text).models.len(), 1);
    assert_outcomes(&text, &[("", "inX in X"), ("e", "inX inX in X")]);
}

#[test]
fn what_cannot_be_checked_is_refused_with_its_cause() {
    let regions = (0..30).map(|at| format!("[*] --> A{at} | A{at} --> B{at} : e | B{at} --> A{at} : e"));
    assert_refused([
        (diagram("[*] --> A | state A {"), "`state A {` is never closed"),
        (diagram("[*] --> A | A goes on"), "no line of a state diagram"),
        (diagram("[*] --> [*]"), "has no state"),
        (diagram("M : var n : 0..3 = 7 | [*] --> A"), "M.n starts outside its range"),
        (diagram(&(0..500).map(|at| format!("state S{at} {{\n")).collect::<String>()), "nest more than 64 deep"),
        (diagram(&regions.collect::<Vec<_>>().join(" | -- | ")), "too many ways through a single step"),
        (saved(r#"<subvertex xmi:type="uml:State" xmi:id="U" submachine="m"/>"#), "a submachine of itself"),
    ]);
}

#[test]
fn vertices_that_a_tool_saves_beside_the_machine_are_taken_in() {
    let text = saved(r#"i>A A>B:e:external </region></packagedElement><packagedElement><region> initial:i A B"#);
    assert_outcomes(&text, &[("", "in A"), ("e", "in B")]);
}

#[test]
fn guards_stay_short_in_a_long_machine() {
    let lines = (0..1000).map(|at| format!("S{at} --> T{at} : e{at} | T{at} --> S{}", at + 1));
    let model = model(&diagram(&format!("[*] --> S0 | {}", lines.collect::<Vec<_>>().join(" | "))));
    assert_eq!((model.rules().len(), model.rules().iter().map(|rule| rule.guard.len()).max()), (2000, Some(1)));
}

#[test]
fn a_message_is_discarded_only_if_all_guards_can_be_false() {
    let system = |second: &str| {
        format!(
            "state S {{ | [*] --> T : / !e | }} | state R {{ | [*] --> A | A --> B : e [ok] | A --> C : {second} | }}"
        )
    };
    for second in ["e [else]", "e [!ok]", "f, e [not ok]"] {
        assert_outcomes(&system(second), &[("", "in B+T, or in C+T")]);
    }
    assert_outcomes(&system("e [fine]"), &[("", "in A+T, or in B+T, or in C+T")]);
    let open = model(&diagram(&system("e [fine]")));
    assert!(open.rules().iter().any(|rule| rule.assumption.as_deref() == Some("no guard for e is true")));
}
