//! `statewave contain`, on the examples in `models/containment`.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::command::{piped, run, text};

const CASES: [&str; 5] = ["loan.bpmn", "billing.bpmn", "travel.bpmn", "atm.puml", "itinerary.puml"];
const LOAN: &str = "models/containment/loan.bpmn";
const FAULTY_LOAN: &str = "models/containment/loan-faulty.bpmn";

/// The high-level, the faulty and the repaired file of `case`.
fn files(case: &str) -> [String; 3] {
    ["", "-faulty", "-repaired"]
        .map(|suffix| format!("models/containment/{}", case.replace('.', &format!("{suffix}."))))
}

/// Each finding as the `expect:` lines write it, in alphabetical order.
fn findings(result: &Value) -> Vec<String> {
    let finding = |property: &Value| {
        let elements = property["elements"].as_array()?.iter().filter_map(Value::as_str);
        assert!(property["cause"].is_string() && property["suggestion"].is_string());
        Some(format!("{}={}", property["kind"].as_str()?, Vec::from_iter(elements).join(",")))
    };
    let mut findings: Vec<_> = result["properties"].as_array().unwrap().iter().filter_map(finding).collect();
    findings.sort();
    findings
}

#[test]
fn each_case_of_the_thesis_blames_what_its_header_says_and_holds_once_repaired() {
    for [high, faulty, repaired] in CASES.map(files) {
        let content = fs::read_to_string(&faulty).unwrap();
        let mut expected: Vec<_> =
            content.lines().find_map(|line| line.split_once("expect: ")).unwrap().1.split(' ').collect();
        expected.sort_unstable();
        assert_eq!(findings(&run(&["contain", &high, &faulty, "--json"]).exits(1).json()), expected);
        run(&["contain", &high, &faulty, "--method", "graph"]).exits(1);
        for method in ["runs", "graph"] {
            run(&["contain", &high, &repaired, "--method", method]).exits(0);
        }
    }
}

#[test]
fn both_engines_give_the_same_findings_and_runs() {
    let [high, faulty, _] = files("atm.puml");
    let on = |engine| run(&["contain", &high, &faulty, "--json", "--engine", engine]).exits(1).json();
    let cpu = on("cpu");
    assert!(cpu["properties"][0]["trace"]["steps"].as_array().unwrap().len() > 10);
    if crate::adapter::has_adapter() {
        let gpu = on("gpu");
        assert_eq!((&gpu["engine"], &gpu["properties"]), (&"gpu".into(), &cpu["properties"]));
    }
}

#[test]
fn the_ltl_method_prints_each_constraint_as_a_sentence_and_a_formula() {
    let [high, faulty, _] = files("billing.bpmn");
    let printed = run(&["contain", &high, &faulty, "--method", "ltl"]).exits(1).stdout;
    assert!(printed.contains("violated  \"SendInvoice\" is followed by \"ConfirmRenewal\".\n            G (SendInvoice -> F ConfirmRenewal)"), "{printed}");
    assert!(printed.contains("holds     \"ClearPayment\" is followed by \"RenewDomain\"."), "{printed}");
}

#[test]
fn one_file_may_hold_a_choreography_and_its_collaboration() {
    let [choreography, collaboration, _] = files("travel.bpmn").map(|file| fs::read_to_string(file).unwrap());
    let pools = collaboration[collaboration.find("<collaboration").unwrap()..].replace("Message\"", "Flow\"");
    let both = choreography.replace("</definitions>", &pools.replace("participant id=\"", "participant id=\"pool"));
    let result = piped(&["contain", "-", "--json"], &both).exits(1).json();
    assert_eq!(findings(&result).len(), 2);
    assert_eq!(result["properties"][2]["name"], "realizable");
}

#[test]
fn the_report_marks_and_annotates_both_diagrams_and_keeps_names_as_text() {
    let folder = TempDir::new().unwrap();
    let [high, low, page] = ["high.bpmn", "low.bpmn", "page.html"].map(|name| folder.path().join(name));
    for (from, to) in [(LOAN, &high), (FAULTY_LOAN, &low)] {
        let content = fs::read_to_string(from).unwrap();
        fs::write(to, content.replace("name=\"CreateLoanFile", "name=\"&lt;script>CreateLoanFile")).unwrap();
    }
    run(&["contain", text(&high), text(&low), "--report", text(&page)]).exits(1);
    let page = fs::read_to_string(page).unwrap();
    let count = |part: &str| page.matches(part).count();
    assert_eq!(count(r#"class="shape fault" data-element="CreateLoanFile""#), 2);
    assert_eq!((count(r#"class="note""#), count("<use href="), count("Tested repair"), count("<script")), (4, 4, 2, 0));
}

#[test]
fn what_cannot_be_compared_is_refused_with_the_cause() {
    for (arguments, fragment) in [
        (&["contain", LOAN][..], "name the detailed diagram too"),
        (&["contain", LOAN, "models/dve/peterson.dve"], "containment is for BPMN diagrams"),
        (&["contain", "-", "-"], "only one file"),
        (&["contain", LOAN, FAULTY_LOAN, "--map", LOAN], "loan.bpmn:1:1"),
        (&["contain", LOAN, FAULTY_LOAN, "--select-low", "Other"], "has no behaviour named"),
        (&["contain", LOAN, FAULTY_LOAN, "--report", LOAN], "would be overwritten"),
    ] {
        let refusal = run(arguments).exits(2).stderr;
        assert!(refusal.contains(fragment), "{refusal}");
    }
    let stopped = run(&["contain", LOAN, FAULTY_LOAN, "--max-states", "10", "--json"]).exits(3);
    assert!(stopped.stderr.contains("--max-states") && stopped.json()["verdict"] == "incomplete");
}

#[test]
fn reworked_elements_are_named_in_each_output_and_no_rework_rejects_them() {
    let directory = TempDir::new().unwrap();
    let high_path = directory.path().join("high.puml");
    let report_path = directory.path().join("report.html");
    fs::write(&high_path, "@startuml\nstart\n:Sign;\n:Post;\nstop\n@enduml").unwrap();
    let low = "@startuml\nstart\n:Sign;\nrepeat\n:Post;\nrepeat while (returned)\nstop\n@enduml";
    let run_contain = |options: &[&str]| piped(&[&["contain", text(&high_path), "-"], options].concat(), low);

    assert!(run_contain(&["--report", text(&report_path)]).exits(0).stdout.contains("can repeat \"Post\""));
    assert!(fs::read_to_string(&report_path).unwrap().contains("can repeat &quot;Post&quot;"));
    assert_eq!(run_contain(&["--json"]).exits(0).json()["reworked"][0]["name"], "Post");
    assert_eq!(findings(&run_contain(&["--no-rework", "--json"]).exits(1).json()), ["exclusion=Post"]);
    run_contain(&["--no-rework", "--method", "graph"]).exits(2);
}
