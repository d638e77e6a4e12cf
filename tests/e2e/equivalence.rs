//! `compare`, `minimize` and the export of state graphs.

use serde_json::json;

use crate::adapter::has_adapter;
use crate::command::{philosophers, piped, run, text};

const BILLING: &str = "models/containment/billing.bpmn";
const FAULTY: &str = "models/containment/billing-faulty.bpmn";
const REPAIRED: &str = "models/containment/billing-repaired.bpmn";
const EARLY: &str = "models/aut/early-choice.aut";
const LATE: &str = "models/aut/late-choice.aut";

#[test]
fn a_refinement_is_equivalent_once_its_additions_are_hidden() {
    run(&["compare", BILLING, REPAIRED, "--hide-unmentioned"]).exits(0);
    run(&["compare", BILLING, REPAIRED]).exits(1);
    run(&["compare", BILLING, REPAIRED, "--hide-unmentioned", "--equivalence", "strong"]).exits(1);
    let slip = run(&["compare", BILLING, REPAIRED, "--hide", "CheckQuoat"]).exits(2);
    assert!(slip.stderr.contains("did you mean \"CheckQuota\"?"), "{}", slip.stderr);
}

#[test]
fn a_difference_is_told_in_text_json_and_a_page() {
    let found = run(&["compare", BILLING, FAULTY, "--hide-unmentioned", "--json", "--report", "-"]).exits(1);
    let property = &serde_json::from_str::<serde_json::Value>(&found.stderr).unwrap()["properties"][0];
    assert_eq!(property["shared"], json!(["ReceiveExpiryNotification"]));
    assert_eq!((&property["able"], &property["action"]), (&json!("first"), &json!("ComputerPayment")));
    assert_eq!(found.stdout.matches("class=\"note\"").count(), 2);

    let told = run(&["compare", LATE, EARLY]).exits(1).stdout;
    let sentence =
        format!("After \"coin\", {LATE} can always do \"coffee\", but {EARLY} can reach a state where it cannot.");
    assert!(told.contains(&sentence), "{told}");
    run(&["compare", LATE, EARLY, "--equivalence", "trace"]).exits(0);
}

#[test]
fn a_tooltip_lists_the_first_values_and_counts_the_rest() {
    let model = "byte x[40]; process P { state a, b; init a; trans a -> b { effect x[39] = 7; }; } system async;";
    let dot = piped(&["export", "-", "--format", "dot"], model).exits(0).stdout;
    assert!(dot.contains(" = 0, and 9 more\"") && dot.contains("x[39] = 7"), "{dot}");
}

#[test]
fn names_stay_text_in_the_page_and_in_dot() {
    let system = "des (0, 1, 2)\n(0, \"<script>\\\"]; \\\\N &lt;\u{202e}\", 1)";
    let page = piped(&["compare", "-", LATE, "--report", "-"], system).exits(1).stdout;
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script>"));
    let dot = piped(&["export", "-", "--format", "dot"], system).exits(0).stdout;
    assert!(dot.contains("0 -> 1 [label=\"<script>\\\"]; \\\\N &amp;lt;\u{fffd}\"];"), "{dot}");
}

#[test]
fn a_preorder_asks_for_one_direction() {
    let tea = "des (0, 2, 2)\n(0, coin, 1)\n(1, tea, 0)";
    piped(&["compare", LATE, "-", "--equivalence", "weak-trace", "--preorder"], tea).exits(0);
    piped(&["compare", LATE, "-", "--equivalence", "weak-trace", "--preorder=extends"], tea).exits(1);
    piped(&["compare", LATE, "-", "--equivalence", "weak", "--preorder"], tea).exits(2);
}

#[test]
fn every_engine_exports_the_same_graph_with_the_counts_of_explore() {
    let model = philosophers(7);
    let counts = piped(&["explore", "-", "--json"], &model).exits(0).json();
    let export =
        |options: &[&str]| piped(&[&["export", "-", "--format", "aut"], options].concat(), &model).exits(0).stdout;
    let graph = export(&["--threads", "1"]);
    assert!(graph.starts_with(&format!("des (0, {}, {})\n", counts["transitions"], counts["states"])));
    assert!(graph == export(&["--threads", "3", "--engine", "cpu"]));
    if has_adapter() {
        assert!(graph == export(&["--engine", "gpu"]));
        let found = run(&["minimize", EARLY, "--equivalence", "trace", "--engine", "gpu", "--json"]).exits(0).json();
        assert_eq!((&found["states"], &found["engine"]), (&json!(2), &json!("gpu")));
        let explained = |engine| run(&["compare", LATE, EARLY, "--engine", engine, "--json"]).exits(1).json();
        assert_eq!(explained("gpu")["properties"], explained("cpu")["properties"]);
    }
}

#[test]
fn a_written_quotient_is_equivalent_to_its_model() {
    let folder = tempfile::tempdir().unwrap();
    let (path, model) = (folder.path().join("small.aut"), "models/uml/handshake.puml");
    let found = run(&["minimize", model, "--json", "-o", text(&path)]).exits(0).json();
    run(&["compare", model, text(&path)]).exits(0);
    assert_eq!(run(&["explore", text(&path), "--json"]).exits(0).json()["states"], found["states"]);
}

#[test]
fn a_model_that_is_cut_off_gets_no_verdict_and_no_file() {
    let endless = "@startuml\n[*] --> A\nA --> A : go / send go; send go\nA --> A : kick / send go\n@enduml";
    let found = piped(&["compare", LATE, "-", "--json"], endless).exits(3);
    assert_eq!(found.json()["verdict"], "incomplete");
    assert!(found.stderr.contains("standard input: the queue"), "{}", found.stderr);
    assert!(piped(&["minimize", "-", "--json"], endless).exits(3).json()["states"].is_null());
    assert_eq!(piped(&["export", "-", "--format", "aut"], endless).exits(3).stdout, "");
}

#[test]
fn hiding_removes_an_action_from_each_multi_action() {
    let system = "des (0, 3, 4)\n(0, \"put(1)|log\", 1)\n(1, \"put(1)|put(2)\", 2)\n(2, \"log|get\", 3)";
    let list_transitions = |pattern| piped(&["minimize", "-", "--hide", pattern, "-o", "-"], system).exits(0).stdout;
    assert_eq!(list_transitions("put"), "des (0, 2, 3)\n(0, \"log\", 1)\n(1, \"get|log\", 2)\n");
    assert_eq!(list_transitions("p*,log"), "des (0, 1, 2)\n(0, \"get\", 1)\n");
    assert!(list_transitions("log|get").starts_with("des (0, 2, 3)\n(0, \"log|put(1)\", 1)"));
    let logged = "des (0, 3, 2)\n(0, \"log|coin\", 1)\n(1, \"tea\", 0)\n(1, \"coffee|log\", 0)";
    piped(&["compare", LATE, "-", "--hide-unmentioned"], logged).exits(0);
    piped(&["compare", LATE, "-"], logged).exits(1);
}

#[test]
fn reading_a_transition_system_stops_at_the_memory_budget() {
    // The malformed last line is in the third block of text, which is read only if the budget allows it.
    let system = format!("des (0, 400000, 1)\n{}malformed", "(0,a,0)\n".repeat(300_000));
    piped(&["minimize", "-", "--memory", "16MiB"], &system).exits(2);
    for command in [&["minimize", "-"][..], &["compare", LATE, "-"]] {
        let result = piped(&[command, &["--memory", "1MiB", "--json"]].concat(), &system).exits(3).json();
        assert!(result["stop"].as_str().unwrap().contains("memory budget"), "{result}");
    }
}
