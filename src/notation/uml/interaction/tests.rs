//! Each construct, with the runs that UML 2.5.1, section 17, gives it. `!m` is the sending of `m`, and `?m` its receipt.

use std::collections::BTreeSet;

use crate::analysis::Verdict;
use crate::model::{Evidence, Interpreter, Model, Phase, Trace};
use crate::notation::testing::{assert_refused, check_defaults, check_ltl, document, model};

fn diagram(lines: &str) -> String {
    format!("@startuml\n{}\n@enduml\n", lines.replace("; ", "\n"))
}

/// The runs that end, with at most `most` occurrences. One that ends short of completion has `stuck` last.
fn runs_within(model: &Model, most: usize) -> BTreeSet<String> {
    let (mut interpreter, mut runs, mut seen) = (Interpreter::new(model), BTreeSet::new(), BTreeSet::new());
    let mut pending = vec![(model.initial_state(), Vec::<String>::new())];
    while let Some((state, mut run)) = pending.pop() {
        if run.len() > most || !seen.insert((state.clone(), run.clone())) {
            continue;
        }
        if model.cutoffs().iter().any(|cutoff| interpreter.holds(&cutoff.condition, &state).unwrap()) {
            continue;
        }
        let successors = interpreter.successors(&state).unwrap();
        if successors.is_empty() {
            run.extend((!interpreter.holds(model.is_final(), &state).unwrap()).then(|| "stuck".into()));
            runs.insert(run.join(" "));
        }
        for (step, next) in successors {
            let events = model.rule(step.rule).exchanges.iter();
            let events = events.map(|it| format!("{}{}", if it.phase == Phase::Sent { '!' } else { '?' }, it.name));
            pending.push((next, run.iter().cloned().chain(events).collect()));
        }
    }
    runs
}

fn runs(lines: &str) -> BTreeSet<String> {
    runs_within(&model(&diagram(lines)), 12)
}

#[track_caller]
fn assert_runs<const N: usize>(lines: &str, expected: [&str; N]) {
    assert_eq!(runs(lines), expected.map(String::from).into());
}

#[test]
fn occurrences_are_ordered_along_lifelines_and_by_messages() {
    assert_runs("A ->> B : a; A ->> B : b", ["!a ?a !b ?b", "!a !b ?a ?b"]);
    assert_runs("A ->> B : a; B ->> C : b", ["!a ?a !b ?b"]);
    assert_eq!(runs("A ->> B : a; C ->> D : b").len(), 6);
    assert_runs("A ->>(10) B : a; A ->> B : b", ["!a !b ?b ?a"]);
    assert_runs("[-> A : found; A ->x B : lost", ["!found ?found !lost ?lost"]);
}

#[test]
fn a_caller_waits_for_its_reply_and_still_serves_callbacks() {
    assert_runs("A -> B : a; A -> B : b", ["!a ?a !b ?b", "!a !b ?a ?b"]);
    assert_runs("A -> B ++ : a; return r", ["!a ?a !r ?r"]);
    assert_runs(
        "A -> B : a; B -> A : b; A -> C : c; C --> A : s; B --> A : r",
        [
            "!a ?a !b ?b !c ?c !s ?s !r ?r",
            "!a ?a !b !r ?b !c ?c !s ?s ?r",
            "!a ?a !b ?b !r !c ?c !s ?s ?r",
            "!a ?a !b ?b !c !r ?c !s ?s ?r",
            "!a ?a !b ?b !c ?c !r !s ?s ?r",
            "!a ?a !b ?b !c ?c !s !r ?s ?r",
        ],
    );
    assert_runs(
        "par; A -> B : a; B --> A : r; else; A -> C : b; C --> A : s; end",
        ["!a ?a !r ?r !b ?b !s ?s", "!b ?b !s ?s !a ?a !r ?r"],
    );
}

#[test]
fn a_send_between_a_call_and_its_reply_is_explained() {
    let lines = "A -> B : order; A -> C : log; B --> A : done";
    assert_runs(lines, ["!order ?order !done stuck"]);
    let model = model(&diagram(lines));
    let (mut state, mut steps) = (model.initial_state(), Vec::new());
    while let Some((step, next)) = Interpreter::new(&model).successors(&state).unwrap().pop() {
        steps.push(step);
        state = next;
    }
    let trace = Trace::replay(&model, steps, None).unwrap();
    let finding = model.narrator().unwrap().explain("deadlock-free", Evidence::Run(&trace)).unwrap();
    assert!(finding.sentences[1].starts_with("A is to send \"log\" while it waits for the reply to \"order\"."));
}

#[test]
fn all_lifelines_take_the_same_operand() {
    assert_runs("alt x; A ->> B : a; else y; B ->> A : b; end", ["!a ?a", "!b ?b"]);
    assert_runs("opt x; A ->> B : a; end", ["", "!a ?a"]);
    assert_runs("alt x; A ->> B : a; end", ["", "!a ?a"]);
    assert_runs("alt false; A ->> B : a; else; A ->> B : b; end", ["!b ?b"]);
    // A skipped operand orders nothing: B need not wait for A.
    assert!(runs("A ->> D : a; opt; A ->> B : b; end; C ->> B : c").contains("!c ?c !a ?a"));
}

#[test]
fn loops_count_their_rounds_and_sequence_them_weakly() {
    assert_runs("loop 2 times; A ->> B : a; end", ["!a ?a !a ?a", "!a !a ?a ?a"]);
    assert_runs("loop 1..2; A -> B : a; B --> A : r; end", ["!a ?a !r ?r", "!a ?a !r ?r !a ?a !r ?r"]);
    assert_eq!(runs("loop (2, *); A -> B : a; B --> A : r; end").len(), 2);
    // The Catalan numbers up to four rounds.
    assert_eq!(runs_within(&model(&diagram("loop; A ->> B : a; end")), 8).len(), 1 + 1 + 2 + 5 + 14);
    let choices = runs("loop 2; alt; A ->> B : a; else; A ->> B : b; end; end");
    assert!(choices.len() == 8 && choices.contains("!a !b ?a ?b") && !choices.contains("!a !b ?b ?a"));
    assert_eq!(runs("loop 2; loop 2; A ->> B : a; end; end").len(), 14);
}

#[test]
fn a_counted_loop_has_all_its_runs() {
    // The Catalan number for six iterations.
    assert_eq!(runs("loop 6; A ->> B : a; end").len(), 132);
    assert_eq!(runs("loop 3; loop 2; A ->> B : a; end; end").len(), 132);
    assert!(runs("loop 5; opt; A ->> B : a; end; end").contains("!a !a !a !a !a ?a ?a ?a ?a ?a"));
    assert_eq!(check_ltl(&diagram("loop 9; A ->> B : a; end; A ->> C : z"), "a precedes z"), Verdict::Violated);
}

#[test]
fn an_unlimited_lead_decides_deadlocks_and_leaves_formulas_incomplete() {
    for bounds in ["", "500"] {
        let lines = format!("loop {bounds}; A ->> B : a; end; A ->> C : z");
        assert_eq!(check_defaults(&diagram(&lines)), "holds");
        assert_eq!(check_ltl(&diagram(&lines), "a.sent leads to a"), Verdict::Incomplete);
        let deadlocking = diagram(&format!("{lines}; C -> B : call; C ->> A : log; B --> C : reply"));
        assert_eq!(check_defaults(&deadlocking), "violated: deadlock-free");
    }
    assert_eq!(check_ltl(&diagram("loop 1..*; A ->> B : a; end; A ->> C : z"), "a precedes z"), Verdict::Violated);
    let answered = diagram("loop; alt; A -> B : a; B --> A : r; else; A -> B : b; B --> A : s; end; end");
    assert_eq!(check_ltl(&answered, "a leads to r"), Verdict::Holds);
    let exclusive = diagram("par; loop; critical; A ->> A : a; end; A ->> B : b; end; else; B ->> A : c; end");
    assert!(check_defaults(&exclusive).starts_with("incomplete: in the loop at line 3"));
}

#[test]
fn each_iteration_waits_for_the_reply_to_a_call_before_the_loop() {
    let lines = "A -> B : call; loop 1..20; A ->> C : log; B --> A : reply; end";
    assert_eq!(check_defaults(&diagram(lines)), "violated: deadlock-free");
    assert_eq!(check_defaults(&diagram("A -> B : call; loop; B --> A : data; A ->> C : log; end")), "holds");
}

#[test]
fn a_hidden_arrow_is_no_message() {
    for arrow in ["A -[hidden]> B", "A -[#red,HIDDEN]-> B : text", "B <-[hidden]- A", "A -[hidden]>] : x"] {
        assert_runs(&format!("{arrow}; A ->> B : a [hidden]; B -->> A : b"), ["!a [hidden] ?a [hidden] !b ?b"]);
    }
}

#[test]
fn a_multicast_is_one_message_to_each_receiver() {
    let model = model(&diagram("A ->> B & \"C D\" & E : a"));
    let exchanges = model.rules().iter().flat_map(|rule| &rule.exchanges);
    let receipts = exchanges.filter(|exchange| exchange.phase == Phase::Received);
    assert_eq!(Vec::from_iter(receipts.map(|exchange| exchange.receiver.as_str())), ["B", "C D", "E"]);
    assert_eq!(check_defaults(&diagram("A -> B & C : ask; B --> A : yes; C --> A : no")), "holds");
}

#[test]
fn a_send_to_a_gate_precedes_the_receipt_behind_it() {
    let body = r#"@A:sa <fragment xmi:type="uml:InteractionUse" xmi:id="use" refersTo="j">
        <actualGate xmi:type="uml:Gate" xmi:id="ra" name="g"/></fragment>"#;
    let text = xmi(body, &[("a", "asynchCall")]).replace(
        r#"<message xmi:id="u""#,
        r#"<formalGate xmi:type="uml:Gate" xmi:id="f" name="g"/><message sendEvent="f""#,
    );
    assert_eq!(Vec::from_iter(runs_within(&model(&text), 9)), ["!a ?a !u ?u"]);
}

#[test]
fn a_break_replaces_the_rest_of_its_fragment() {
    assert_runs("A ->> B : a; break; B ->> A : b; end; B ->> A : c", ["!a ?a !b ?b", "!a ?a !c ?c"]);
    assert_runs(
        "loop 2; break; [-> A : b; end; [-> A : a; end; [-> A : z",
        ["!b ?b !z ?z", "!a ?a !b ?b !z ?z", "!a ?a !a ?a !z ?z"],
    );
}

#[test]
fn par_interleaves_and_critical_does_not() {
    assert_eq!(runs("par; A ->> B : a; else; A ->> B : b; end").len(), 6);
    assert_runs(
        "par; critical; A ->> B : a; end; else; A ->> B : b; end",
        ["!a ?a !b ?b", "!b !a ?a ?b", "!b ?b !a ?a"],
    );
    assert_eq!(runs("par; critical; A ->> B : a; end; else; C ->> D : b; end").len(), 6);
}

#[test]
fn strict_orders_all_lifelines_and_seq_only_each() {
    assert_runs("group strict; A ->> B : a; else; C ->> D : b; end", ["!a ?a !b ?b"]);
    assert_eq!(runs("group seq; A ->> B : a; else; C ->> D : b; end").len(), 6);
    assert_eq!(runs("group strict rules apply; A ->> B : a; C ->> D : b; end").len(), 6);
}

#[test]
fn filters_and_neg_take_messages_out_of_the_runs() {
    assert_runs("group ignore {b}; A ->> B : a; A ->> B : b; end", ["!a ?a"]);
    assert_runs("group consider {b}; A ->> B : a; A ->> B : b(1); end", ["!b(1) ?b(1)"]);
    assert_runs("group neg; A ->> B : a; end; group assert; A ->> B : b; end", ["!b ?b"]);
}

#[test]
fn a_reference_is_filled_in_from_the_same_file() {
    let text =
        diagram("A ->> B : a; ref over A, B : Log in; ref over A : Elsewhere") + &diagram("title Log in; B ->> A : b");
    let document = document(&text);
    assert_eq!(runs_within(&document.models[0], 9), ["!a ?a !b ?b".to_owned()].into());
    assert!(matches!(&document.warnings[..], [warning] if warning.contains("Elsewhere")));
}

#[test]
fn a_reference_outside_the_file_leaves_formulas_undecided() {
    for reference in ["ref over A, B : Elsewhere", "opt; ref over A, B : Elsewhere; end"] {
        let text = diagram(&format!("A -> B : a; {reference}; B --> A : b"));
        assert_eq!(check_defaults(&text), "holds");
        assert_eq!(check_ltl(&text, "a at most once"), Verdict::Incomplete);
        assert_eq!(check_ltl(&text, "G !a"), Verdict::Violated);
    }
}

#[test]
fn arrows_are_read_in_every_spelling() {
    for arrow in
        ["A->B:m", "B <- A : m", "A -[#red]> B #blue : <b>m</b>", "A ->o B ++ : m", "\"A\" -\\ B : m", "& A o--> B: m"]
    {
        let exchange = model(&diagram(&format!("participant A; {arrow}"))).rules()[0].exchanges[0].clone();
        assert_eq!([exchange.sender, exchange.receiver, exchange.name], ["A", "B", "m"], "{arrow}");
    }
}

fn xmi(body: &str, messages: &[(&str, &str)]) -> String {
    let messages = messages.iter().map(|(name, sort)| {
        format!(r#"<message xmi:id="{name}" name="{name}" messageSort="{sort}" sendEvent="s{name}" receiveEvent="r{name}"/>"#)
    });
    let occurrence = |word: &str| match word.strip_prefix('@').and_then(|word| word.split_once(':')) {
        Some((on, id)) => {
            format!(r#"<fragment xmi:type="uml:MessageOccurrenceSpecification" xmi:id="{id}" covered="{on}"/>"#)
        }
        None => word.to_owned(),
    };
    format!(
        r#"<uml:Model xmlns:uml="http://www.eclipse.org/uml2/5.0.0/UML" xmlns:xmi="http://www.omg.org/spec/XMI/20131001">
        <packagedElement xmi:type="uml:Interaction" xmi:id="i" name="Main"><lifeline xmi:id="A" name="A"/>
        <lifeline xmi:id="B" name="B"/>{}{}</packagedElement>
        <packagedElement xmi:type="uml:Interaction" xmi:id="j" name="Used"><lifeline xmi:id="b2" name="B"/>
        {}<message xmi:id="u" name="u" receiveEvent="ru"/></packagedElement></uml:Model>"#,
        body.split_whitespace().map(occurrence).collect::<Vec<_>>().join(" "),
        messages.collect::<String>(),
        occurrence("@b2:ru"),
    )
}

#[test]
fn xmi_and_plantuml_give_the_same_runs() {
    let saved = xmi(
        r#"<fragment xmi:type="uml:CombinedFragment" xmi:id="l" interactionOperator="loop"><operand>
        <guard><minint xmi:type="uml:LiteralInteger" value="1"/><maxint xmi:type="uml:LiteralInteger" value="2"/></guard>
        @A:sa @B:ra <fragment xmi:type="uml:CombinedFragment" xmi:id="c" interactionOperator="alt">
        <operand> @B:sr @A:rr </operand><operand> @B:sn @A:rn </operand></fragment></operand></fragment>
        <fragment xmi:type="uml:InteractionUse" xmi:id="use" refersTo="j"/>"#,
        &[("a", "synchCall"), ("r", "reply"), ("n", "asynchSignal")],
    );
    let typed = runs("loop 1..2; A -> B : a; alt; B --> A : r; else; B ->> A : n; end; end; [-> B : u");
    assert_eq!((runs_within(&model(&saved), 12), typed.len()), (typed, 12));
}

#[test]
fn xmi_can_order_occurrences_freely() {
    let messages = [("a", "asynchCall"), ("b", "asynchCall")];
    let runs = |body| Vec::from_iter(runs_within(&model(&xmi(body, &messages)), 9));
    assert_eq!(runs("@A:rb @A:sa @B:ra @B:sb"), ["stuck"]);
    assert_eq!(runs(r#"@A:sa @B:ra @A:sb @B:rb <generalOrdering before="ra" after="sb"/>"#), ["!a ?a !b ?b"]);
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    assert_refused([
        (diagram("A -> B : a; alt; A -> B : b"), "`alt` is never closed"),
        (diagram("A -> B : a; end"), "`end` is in no fragment"),
        (diagram("participant A; A says hello"), "no line of a sequence diagram"),
        (diagram("title T; A -> B : a; opt; ref over A : T; end"), "recursive reference"),
        (diagram("participant A"), "has no message"),
        (diagram("loop 3..2; A -> B : a; end"), "allow no number of rounds"),
        (diagram(&("opt; ".repeat(500) + "A -> B : a")), "nest more than 100 deep"),
        (diagram(&"break; A -> B : a; end; ".repeat(500)), "breaks that follow each other"),
    ]);
}

/// Runs as lists of a lifeline and what happens on it.
type Runs = BTreeSet<Vec<(char, String)>>;

/// Every merge of a run of `first` with one of `second`, in which nothing overtakes what `holds_back` says it waits for.
fn merges(first: &Runs, second: &Runs, holds_back: fn(char, char) -> bool) -> Runs {
    let pairs = first.iter().flat_map(|one| second.iter().map(move |other| (Vec::new(), &one[..], &other[..])));
    let (mut pending, mut merged) = (Vec::from_iter(pairs), Runs::new());
    while let Some((run, one, other)) = pending.pop() {
        let free = other.split_first().filter(|(next, _)| !one.iter().any(|earlier| holds_back(earlier.0, next.0)));
        pending.extend(
            one.split_first().map(|(next, rest)| ([&run[..], std::slice::from_ref(next)].concat(), rest, other)),
        );
        pending.extend(free.map(|(next, rest)| ([&run[..], std::slice::from_ref(next)].concat(), one, rest)));
        merged.extend((one.is_empty() && other.is_empty()).then_some(run));
    }
    merged
}

/// A random interaction with at most `size` messages in a run, and its runs by the specification's set equations.
fn random(random_source: &mut fastrand::Rng, size: usize) -> (String, Runs) {
    let weakly = |one: &Runs, other: &Runs| merges(one, other, |earlier, later| earlier == later);
    if size == 1 {
        let ([from, to], name) = ([(); 2].map(|()| random_source.char('A'..='C')), random_source.u16(..));
        return (
            format!("{from} ->> {to} : m{name}"),
            [vec![(from, format!("!m{name}")), (to, format!("?m{name}"))]].into(),
        );
    }
    let ((left, one), (right, other)) = (random(random_source, size / 2), random(random_source, size - size / 2));
    match random_source.u8(..7) {
        0 => (format!("alt; {left}; else; {right}; end"), &one | &other),
        1 => (format!("par; {left}; else; {right}; end"), merges(&one, &other, |_, _| false)),
        2 => (format!("group strict; {left}; else; {right}; end"), merges(&one, &other, |_, _| true)),
        3 => (format!("opt; {left}; end; {right}"), &weakly(&one, &other) | &other),
        4 => (format!("loop 1..2; {left}; end"), &weakly(&one, &one) | &one),
        5 => (format!("opt; {left}; break; {right}; end; end"), &(&weakly(&one, &other) | &one) | &[Vec::new()].into()),
        _ => (format!("{left}; {right}"), weakly(&one, &other)),
    }
}

#[test]
fn random_interactions_have_the_runs_that_the_set_equations_give() {
    let mut random_source = fastrand::Rng::with_seed(17);
    for size in (0..150).map(|round| 3 + round % 2) {
        let (lines, expected) = random(&mut random_source, size);
        let words = |run: Vec<(char, String)>| run.into_iter().map(|(_, word)| word).collect::<Vec<_>>().join(" ");
        assert_eq!(runs(&lines), expected.into_iter().map(words).collect(), "{lines}");
    }
}

#[test]
fn a_limited_lead_finds_the_same_deadlocks_as_an_unrolled_loop() {
    let mut random_source = fastrand::Rng::with_seed(29);
    let mut verdict_counts = [0; 2];
    for _ in 0..60 {
        let create_line = |_| {
            let messages = ["A -> B", "B --> A", "B --> A", "A ->> C", "B ->> C", "C -> B", "B --> C"];
            format!("{} : m", random_source.choice(messages).unwrap())
        };
        let [before, first, second, third] = std::array::from_fn(create_line);
        let model = model(&diagram(&format!("{before}; loop 5; {first}; {second}; {third}; end")));
        let Some(abstraction) = model.abstraction() else { continue };
        let has_deadlock = |model: &Model| {
            let options = crate::engine::Options::default();
            crate::analysis::explore(model, &options).statistics.deadlocks > 0
        };
        assert_eq!(has_deadlock(&abstraction.model), has_deadlock(&model), "{before}; {first}; {second}; {third}");
        verdict_counts[usize::from(has_deadlock(&model))] += 1;
    }
    assert!(verdict_counts.iter().all(|&count| count > 0), "{verdict_counts:?}");
}
