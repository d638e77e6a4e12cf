//! `--junit` and `--sarif`.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::command::{piped, run, text};

const ORDER: &str = "models/order.bpmn";

/// Each test of a JUnit file as `name: type of its failure or error`, after checking that the totals add up.
pub fn tests(xml: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap();
    for group in document.descendants().filter(|node| node.tag_name().name().starts_with("testsuite")) {
        for (total, tag) in [("tests", "testcase"), ("failures", "failure"), ("errors", "error")] {
            let count = group.descendants().filter(|node| node.has_tag_name(tag)).count();
            assert_eq!(group.attribute(total).unwrap(), count.to_string());
        }
    }
    let line = |case: roxmltree::Node| {
        let kind = case.first_element_child().and_then(|child| child.attribute("type"));
        format!("{}: {}", case.attribute("name").unwrap(), kind.unwrap_or("passed"))
    };
    document.descendants().filter(|node| node.has_tag_name("testcase")).map(line).collect()
}

/// The file and the text of the line that a SARIF `location` points at.
fn line_at(location: &Value) -> (String, String) {
    let place = &location["physicalLocation"];
    let file = place["artifactLocation"]["uri"].as_str().unwrap();
    let number = place["region"]["startLine"].as_u64().unwrap() as usize;
    (file.into(), fs::read_to_string(file).unwrap().lines().nth(number - 1).unwrap().into())
}

fn sarif(arguments: &[&str], code: i32) -> Value {
    run(&[arguments, &["--sarif", "-"]].concat()).exits(code).json()["runs"][0].take()
}

#[test]
fn each_property_is_a_test_and_what_is_not_decided_is_an_error() {
    let files = ["models/pnml/two-locks.pnml", "missing.pnml", "models/pnml/readers-writer.pnml"];
    let xml = run(&[&["check", "--junit", "-"], &files[..]].concat()).exits(2).stdout;
    assert_eq!(tests(&xml), ["deadlock free: violated", "input: refused", "deadlock free: passed"]);
    assert!(xml.contains("takes scanner"), "the trace is missing: {xml}");
    let xml = run(&["check", files[2], "--max-states", "1", "--junit", "-"]).exits(3).stdout;
    assert_eq!(tests(&xml), ["deadlock free: incomplete"]);
    assert!(xml.contains("--max-states"));
}

#[test]
fn a_refusal_replaces_the_files_of_an_earlier_run() {
    let folder = TempDir::new().unwrap();
    let junit = folder.path().join("junit.xml");
    for arguments in
        [&["check", "missing"][..], &["check", ORDER, "--properties", "missing"], &["contain", ORDER, "missing"]]
    {
        fs::write(&junit, "stale").unwrap();
        let result = sarif(&[arguments, &["--junit", text(&junit)]].concat(), 2);
        assert_eq!(tests(&fs::read_to_string(&junit).unwrap()), ["input: refused"]);
        assert_eq!(result["invocations"][0]["executionSuccessful"], false);
        assert_eq!(result["results"][0]["ruleId"], "statewave/refused");
    }
    let refused = piped(&["check", "-", "--sarif", "-"], "byte x;\nprocess P {\n  oops").exits(2).json();
    let region = &refused["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"];
    assert_eq!(*region, json!({"startLine": 3, "startColumn": 3}));
}

#[test]
fn a_result_points_at_the_faulty_element_in_every_notation() {
    for (file, rule, line) in [
        (ORDER, "option-to-complete", r#"<parallelGateway id="join""#),
        ("models/pnml/two-locks.pnml", "deadlock-free", r#"<place id="copy_waiting""#),
        ("models/dve/lost-update.dve", "deadlock-free", "waiting -> counting"),
        ("models/uml/handshake.puml", "deadlock-free", "--> Listening"),
        ("models/hotel-wakeup/solution-1.uml", "contracts-kept", r#"xmi:id="aborted""#),
    ] {
        let output = sarif(&["check", &format!("./{file}")], 1);
        let result = &output["results"][0];
        assert_eq!([&result["ruleId"], &output["tool"]["driver"]["rules"][0]["id"]], [rule; 2]);
        let found = line_at(&result["locations"][0]);
        assert!(found.0 == file && found.1.contains(line), "{found:?}");
        let first_step = &result["codeFlows"][0]["threadFlows"][0]["locations"][0]["location"];
        assert!(first_step["physicalLocation"]["region"]["startLine"].as_u64() > Some(1), "{first_step}");
    }
}

#[test]
fn what_holds_is_no_alert_and_what_is_open_is_one() {
    let model = "models/pnml/readers-writer.pnml";
    assert_eq!(sarif(&["check", model], 0)["results"], json!([]));
    assert_eq!(sarif(&["check", ORDER], 1)["invocations"][0]["executionSuccessful"], true);
    let stopped = sarif(&["check", model, "--max-states", "1"], 3);
    assert_eq!(stopped["results"][0]["ruleId"], "statewave/incomplete");
    assert_eq!(stopped["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn a_file_outside_the_working_folder_has_an_escaped_address() {
    let folder = TempDir::new().unwrap();
    let model = folder.path().join("a b#ü.bpmn");
    fs::copy(ORDER, &model).unwrap();
    let result = sarif(&["check", text(&model)], 1);
    let uri = result["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap();
    assert!(uri.starts_with("file:///") && uri.ends_with("/a%20b%23%C3%BC.bpmn"), "{uri}");
}

#[test]
fn a_fault_of_containment_points_into_the_detailed_diagram() {
    let folder = TempDir::new().unwrap();
    let junit = folder.path().join("junit.xml");
    let [high, low] = ["models/containment/atm.puml", "models/containment/atm-faulty.puml"];
    let output = sarif(&["contain", high, low, "--junit", text(&junit)], 1);
    assert_eq!(output["results"][0]["ruleId"], "containment/precedence");
    let (file, line) = line_at(&output["results"][0]["locations"][0]);
    assert!(file == low && line.contains("TryAgain"), "{file}: {line}");
    assert_eq!(tests(&fs::read_to_string(&junit).unwrap()), ["precedence: TryAgain and DisplayInvalidPIN: violated"]);
    let stopped = run(&["contain", high, low, "--timeout", "0", "--junit", "-"]).exits(3).stdout;
    assert!(tests(&stopped).iter().any(|test| test.ends_with(": incomplete")), "{stopped}");
}

#[test]
fn a_comparison_is_one_test_that_points_at_where_the_second_model_departs() {
    let [high, faulty] = ["models/containment/loan.bpmn", "models/containment/loan-faulty.bpmn"];
    let junit =
        |arguments: &[&str], code| tests(&run(&[&["compare", "--junit", "-"], arguments].concat()).exits(code).stdout);
    assert_eq!(junit(&[high, high, "--equivalence", "trace", "--preorder"], 0), ["trace-refinement: passed"]);
    assert_eq!(junit(&[high, faulty], 1), ["branching-equivalence: violated"]);
    assert_eq!(junit(&[high, high, "--max-states", "1"], 3), ["branching-equivalence: incomplete"]);
    assert_eq!(junit(&[high, "missing.aut"], 2), ["input: refused"]);
    let results = sarif(&["compare", high, faulty], 1)["results"].take();
    let (file, line) = line_at(&results[0]["locations"][0]);
    assert!(file == faulty && line.contains(" id="), "{file}: {line}");
}
