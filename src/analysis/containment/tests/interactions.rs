//! Sequence diagrams, and the architectural patterns on them.

use super::{compare_texts, findings, read};
use crate::analysis::Verdict;
use crate::analysis::containment::{Layering, Method, Terms, contain};
use crate::engine::Options;

fn diagram(lines: &str) -> String {
    format!("@startuml\n{}\n@enduml", lines.replace("; ", "\n"))
}

#[track_caller]
fn assert_findings(high: &str, cases: &[(&str, &str)]) {
    for &(low, expected) in cases {
        assert_eq!(findings(&compare_texts(&diagram(high), &diagram(low), Method::Runs, "")), expected, "{low}");
    }
}

#[test]
fn interactions_are_compared_lifeline_by_lifeline() {
    let cases = [
        ("C ->> D : n; A ->> B : m(x); A ->> B : o", ""),
        ("A ->> B : m; B ->> C : wait; C ->> D : n; A ->> B : o", ""),
        ("A ->> B : o; A ->> B : m; C ->> D : n", "precedence: o and m"),
        ("A ->> B : m; A ->> D : o; C ->> D : n", "missing: o"),
        ("A ->> B : m; opt; A ->> B : o; end; C ->> D : n", "response: o"),
    ];
    assert_findings("A ->> B : m; A ->> B : o; C ->> D : n", &cases);
}

#[test]
fn fragments_keep_their_runs_by_every_method() {
    let high = "loop; A -> B : m; B --> A : r; end; par; A ->> B : n; else; A ->> C : o; end";
    let detailed = high.replace("B --> A", "B -> D : look; D --> B : seen; B --> A");
    for method in [Method::Runs, Method::Ltl, Method::Graph] {
        assert_eq!(findings(&compare_texts(&diagram(high), &diagram(&detailed), method, "")), "", "{method:?}");
    }
    let (once, in_series) = (high.replace("loop", "opt"), high.replace("par; ", "group; ").replace("else; ", ""));
    assert_findings(high, &[(&once, "loop: m and r"), (&in_series, "concurrency: n and o")]);
    assert_eq!(findings(&compare_texts(&diagram(high), &diagram(&once), Method::Graph, "")), "loop: m and r");
}

#[test]
fn a_lifeline_is_known_by_its_name_its_class_or_the_map() {
    assert_findings("A ->> Bank : m", &[("participant \"main : Bank\" as b; A ->> b : m", "")]);
    let (high, low) = (diagram("A ->> Bank : m"), diagram("A ->> Vault : m"));
    assert_eq!(findings(&compare_texts(&high, &low, Method::Runs, "")), "missing: m");
    assert_eq!(findings(&compare_texts(&high, &low, Method::Runs, "Bank = Vault")), "");
}

#[test]
fn many_independent_lifelines_are_searched_one_by_one() {
    let talk = |pair: usize| format!("A{pair} ->> B{pair} : m; B{pair} ->> A{pair} : n");
    let high = Vec::from_iter((0..10).map(talk)).join("; ");
    let found =
        compare_texts(&diagram(&high), &diagram(&high.replace("B3 ->> A3 : n", "B3 ->> A3 : x")), Method::Runs, "");
    assert_eq!((findings(&found).as_str(), found.statistics.states < 1_000), ("missing: n", true));
}

#[test]
fn parts_stand_for_their_whole_and_actors_keep_to_the_views() {
    let rest = "actor U; participant C <<Controller>>; participant M <<Model>>";
    let talk = |view: &str| format!("U ->> {view} : click; {view} ->> C : event; C ->> M : change");
    let parts = "participant P <<ViewPart>>; participant Q <<ViewPart>>";
    let whole = format!("{rest}; participant V <<View>>; {}", talk("V"));
    let cases = [
        (&*format!("{rest}; {parts}; alt; {}; else; {}; end", talk("P"), talk("Q")), ""),
        (&format!("{whole}; U ->> M : peek"), "model-view-controller: peek"),
        (&whole.replace("<<Model>>", "<<View>>"), "model-view-controller: M"),
    ];
    assert_findings(&whole, &cases);
}

#[test]
fn layers_are_strict_unless_the_high_level_model_skips_one() {
    let strict = "participant T <<Layer 3>>; participant M <<Layer 2>>; participant B <<Layer 1>>; \
                  T -> M : ask; M -> B : fetch; B --> M : row; M --> T : answer";
    let skipping = format!("{strict}; T -> B : peek");
    let cases = [
        (&*format!("{strict}; M ->> T : progress"), ""),
        (&skipping, "strict layers: peek"),
        (&format!("{strict}; B ->> T : alarm"), "strict layers: alarm"),
        (&strict.replace("<<Layer 2>>", "<<Layer 2>> <<Layer 3>>"), "strict layers: M"),
    ];
    assert_findings(strict, &cases);
    assert_findings(&skipping, &[(&format!("{skipping}; T -> B : poke"), "")]);
    let terms = Terms { layering: Some(Layering::Relaxed), ..Terms::default() };
    let relaxed = contain(&read(&diagram(strict))[0], &read(&diagram(&skipping))[0], &terms, &Options::default());
    assert_eq!(Vec::from_iter(relaxed.checks.iter().map(|check| &check.name)), ["containment", "relaxed layers"]);
}

#[test]
fn pipes_join_neighbouring_filters_from_source_to_sink() {
    let chain = "participant S <<DataSource>>; participant F <<Filter>>; participant G <<Filter>>; participant K <<DataSink>>; \
                 S ->> F : <<Pipe>> raw; F ->> G : <<Pipe>> parsed; G ->> K : «Pipe» done";
    let with = |more: &str| format!("{chain}; {more}");
    let cases = [
        (&*with("participant H <<Filter>>; G ->> H : <<Pipe>> copy; G ->> Log : note"), ""),
        (&with("F ->> K : <<Pipe>> shortcut"), "pipe and filter: shortcut"),
        (&with("F ->> G : hint"), "pipe and filter: hint"),
        (&with("F ->> S : <<Pipe>> back"), "pipe and filter: back"),
        (&with("K ->> G : <<Pipe>> more"), "pipe and filter: more"),
        (&with("G ->> Log : <<Pipe>> leak"), "pipe and filter: leak"),
    ];
    assert_findings(chain, &cases);
}

#[test]
fn an_unlimited_lead_does_not_affect_a_comparison_by_lifeline() {
    let create_diagram = |body: &str| format!("@startuml\nloop\n{body}\nend\nA ->> C : done\n@enduml");
    let high = create_diagram("A ->> B : item");
    let compare_with = |body: &str| compare_texts(&high, &create_diagram(body), Method::Runs, "").verdict();
    assert_eq!(compare_with("A ->> B : item\nB ->> D : log"), Verdict::Holds);
    assert_eq!(compare_with("A ->> B : item\nA ->> B : item"), Verdict::Violated);
}
