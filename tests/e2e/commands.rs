//! What `explore`, `check`, `generate` and `devices` print, and how they exit.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::command::{philosophers, piped, run, text};

const LOCKS: &str = "models/pnml/two-locks.pnml";
const READERS: &str = "models/pnml/readers-writer.pnml";

/// The first net runs for ever in one state, and the second stops after one step.
const TWO_NETS: &str = r#"<pnml>
  <net id="spin"><transition id="t"/></net>
  <net id="halt">
    <place id="p" initialMarking="1"/><transition id="t" name="go&#x9B;31m"/><arc source="p" target="t"/>
  </net>
</pnml>"#;

#[test]
fn a_generated_model_is_explored_from_standard_input() {
    let result = piped(&["explore", "-", "--json"], &philosophers(5)).exits(0).json();
    let found =
        ["complete", "states", "transitions", "deadlocks", "stop", "verdict"].map(|field| result[field].clone());
    assert_eq!(json!(found), json!([true, 573, 2365, 1, null, null]));
}

#[test]
fn a_limit_is_exit_3_with_its_cause() {
    for (limit, value) in [("--max-states", "1e3"), ("--timeout", "0"), ("--memory", "1kB")] {
        let stopped = piped(&["explore", "-", "--json", limit, value], &philosophers(12)).exits(3);
        assert!(stopped.stderr.contains(limit), "{}", stopped.stderr);
        assert_eq!(stopped.json()["complete"], false);
        assert!(stopped.json()["stop"].as_str().unwrap().contains(limit));
    }
}

#[test]
fn a_violation_reads_as_a_cause_and_a_numbered_run() {
    let output = run(&["check", LOCKS, "--builtin", "deadlock-free,safe,quasi-live", "--no-reduction"]).exits(1).stdout;
    let (headline, rest) = output.split_once('\n').unwrap();
    assert!(headline.starts_with("models/pnml/two-locks.pnml: 1 of 3 properties violated (6 states"), "{headline}");
    let expected = r#"
  violated  deadlock free
    No transition can fire once the net holds 1 token in "copy_waiting" and 1 token in "fax_waiting".

      1  Copy takes scanner
      2  Fax takes printer

  holds     safe, quasi live
"#;
    let swapped = expected
        .replace("1  Copy takes scanner", "1  Fax takes printer")
        .replace("2  Fax takes printer", "2  Copy takes scanner");
    assert!(rest == expected || rest == swapped, "{rest}");
}

#[test]
fn a_long_trace_shows_changes_and_loses_its_middle_in_text_only() {
    let counter =
        "byte n; process P { state s; init s; trans s -> s { guard n < 200; effect n = n + 1; }; } system async;";
    let output = piped(&["check", "-"], counter).exits(1).stdout;
    assert!(output.contains("200  P  s -> s  n = 200") && output.contains("120 steps left out"), "{output}");
    let result = piped(&["check", "-", "--json"], counter).json();
    let steps = result["properties"][0]["trace"]["steps"].as_array().unwrap();
    assert_eq!((steps.len(), &steps[0]), (200, &json!({"label": "s -> s", "element": "P#1", "actor": "P"})));
}

#[test]
fn formulas_decide_the_exit_code() {
    run(&["check", READERS, "--invariant", "writing == 0 or reading == 0", "--reach", "reading == 3"]).exits(0);
    run(&["check", READERS, "--reach", "reading == 4"]).exits(1);
    let lasso = run(&["check", READERS, "--ltl", "F writing == 1"]).exits(1).stdout;
    assert!(lasso.contains("From here the steps repeat for ever"), "{lasso}");
}

#[test]
fn behaviours_are_merged_by_their_worst_verdict_or_selected() {
    let result = piped(&["check", "-", "--json"], TWO_NETS).exits(1).json();
    assert_eq!(result["properties"].as_array().unwrap().len(), 1);
    let verdicts =
        [&result["properties"][0], &result["behaviours"][0], &result["behaviours"][1]].map(|part| &part["verdict"]);
    assert_eq!(verdicts, ["violated", "holds", "violated"]);
    assert_eq!(piped(&["explore", "-", "--json"], TWO_NETS).json()["states"], 3);
    piped(&["check", "-", "--select", "spin"], TWO_NETS).exits(0);
    assert!(piped(&["check", "-", "--select", "x"], TWO_NETS).exits(2).stderr.contains(r#"one of "spin", "halt""#));
}

#[test]
fn names_cannot_steer_the_terminal() {
    let output = piped(&["check", "-"], TWO_NETS).stdout;
    assert!(output.contains("go\u{fffd}31m") && !output.contains(['\u{9b}', '\u{1b}']), "{output}");
}

#[test]
fn a_folder_gets_one_summary_and_a_broken_model_hides_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = ["check", text(folder.path())];
    assert!(run(&arguments).exits(2).stderr.contains("no model in it"));
    fs::write(folder.path().join("notes.txt"), "int main() {}").unwrap();
    fs::write(folder.path().join("rules.dmn"), r#"<definitions xmlns="https://www.omg.org/spec/DMN/"/>"#).unwrap();
    fs::copy(READERS, folder.path().join("good.xml")).unwrap();
    assert!(run(&arguments).exits(0).stdout.contains("1 file: 1 passed"));
    fs::copy(LOCKS, folder.path().join("stuck.pnml")).unwrap();
    run(&arguments).exits(1);
    fs::write(folder.path().join("cut.xml"), "<pnml><net>").unwrap();
    assert!(run(&arguments).exits(2).stdout.contains("3 files: 1 passed, 1 violated, 1 refused"));
    let result = run(&["check", text(folder.path()), "--json"]).exits(2).json();
    assert!(result["files"][0]["error"].as_str().unwrap().contains("not well-formed"));
    assert_eq!([&result["files"][1]["verdict"], &result["verdict"]], ["holds", "violated"]);
}

#[test]
fn bad_usage_is_exit_2_with_the_cause_and_no_result() {
    for (arguments, cause) in [
        (["explore", "missing.dve"].as_slice(), "missing.dve: cannot be opened"),
        (&["explore", "Cargo.toml"], "is in no notation"),
        (&["explore", LOCKS, "--timeout", "soon"], "expected a time"),
        (&["explore", LOCKS, "--engine", "gpu", "--device", "no such card"], LOCKS),
        (&["check", LOCKS, "--builtin", "sound"], "choose from deadlock-free, safe, quasi-live, live"),
        (&["check", LOCKS, "--invariant", "printr < 2"], "printr"),
        (&["generate", "philosophers", "1"], "choose one from 2 to"),
    ] {
        let refused = run(arguments).exits(2);
        assert!(refused.stderr.contains(cause) && refused.stdout.is_empty(), "{}", refused.stderr);
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_statewave"));
    command.args(["generate", "philosophers", "5000"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn auto_never_picks_a_software_adapter() {
    let devices = run(&["devices", "--json"]).exits(0).json();
    assert_eq!(devices["auto"] == 0, devices["adapters"][0]["software"] == false);
}
