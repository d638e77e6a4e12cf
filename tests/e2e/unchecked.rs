//! A behaviour, a property or a model file that is not checked never gives exit 0, and the rest is still checked.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::ci::tests as list_junit_tests;
use crate::command::{Run, piped, run, text};

const READERS: &str = "models/pnml/readers-writer.pnml";

/// The net on line 3 has an arc to an undeclared place.
const VALID_AND_INVALID_NET: &str = r#"<pnml>
<net id="valid"><transition id="t"/></net>
<net id="invalid"><transition id="t"/><arc id="a" source="t" target="missing"/></net>
</pnml>"#;

/// Only `first` has `spare`, only `second` has `extra`, and `shared` has two tokens in `second`.
const TWO_NETS: &str = r#"<pnml>
<net id="first"><place id="shared" initialMarking="1"/><place id="spare"/></net>
<net id="second"><place id="shared" initialMarking="2"/><place id="extra"/></net>
</pnml>"#;

/// Checks `TWO_NETS` against a property file with the text `properties`.
fn check_two_nets(properties: &str, options: &[&str]) -> Run {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("rules.properties");
    fs::write(&path, properties).unwrap();
    piped(&[&["check", "-", "--properties", text(&path)], options].concat(), TWO_NETS)
}

/// The values of `fields` in each element of the array `entries`.
fn select_fields(entries: &Value, fields: [&str; 2]) -> Value {
    entries.as_array().unwrap().iter().map(|entry| json!(fields.map(|field| &entry[field]))).collect()
}

#[test]
fn a_skipped_behaviour_is_incomplete_in_every_format() {
    let check = |options: &[&str]| piped(&[&["check", "-"], options].concat(), VALID_AND_INVALID_NET).exits(3);
    let output = check(&[]).stdout;
    assert!(output.contains("1 property holds") && output.contains(r#"incomplete  behaviour "invalid""#), "{output}");
    let result = check(&["--json"]).json();
    assert_eq!(json!([result["verdict"], result["complete"]]), json!(["incomplete", false]));
    assert_eq!(select_fields(&result["unchecked"], ["behaviour", "property"]), json!([["invalid", null]]));
    let junit = check(&["--junit", "-"]).stdout;
    assert_eq!(list_junit_tests(&junit), ["deadlock free: passed", r#"behaviour "invalid": incomplete"#]);
    let sarif = check(&["--sarif", "-"]).json()["runs"][0].take();
    assert_eq!(sarif["invocations"][0]["executionSuccessful"], false);
    assert_eq!(sarif["results"][0]["ruleId"], "statewave/incomplete");
    assert_eq!(sarif["results"][0]["locations"][0]["physicalLocation"]["region"]["startLine"], 3);
    assert!(check(&["--report", "-"]).stdout.contains("Not checked:"));
}

#[test]
fn no_command_ignores_a_skipped_behaviour_unless_another_is_selected() {
    for (command, exit_code) in [
        (&["check", "-"][..], 3),
        (&["explore", "-"], 3),
        (&["minimize", "-"], 2),
        (&["export", "-", "--format", "aut"], 2),
    ] {
        piped(command, VALID_AND_INVALID_NET).exits(exit_code);
        piped(&[command, &["--select", "valid"]].concat(), VALID_AND_INVALID_NET).exits(0);
        let refused = piped(&[command, &["--select", "invalid"]].concat(), VALID_AND_INVALID_NET).exits(2);
        assert!(refused.stderr.contains(r#"refers to "missing""#), "{}", refused.stderr);
    }
}

#[test]
fn a_class_diagram_beside_a_behaviour_is_not_an_unchecked_part() {
    piped(&["check", "-"], "@startuml\nclass Invoice\n@enduml\n@startuml\nstart\n:Work;\nstop\n@enduml").exits(0);
}

#[test]
fn a_line_that_is_invalid_for_one_behaviour_does_not_drop_the_others() {
    let result =
        check_two_nets("sum: invariant shared + spare < 9\nsingle: invariant shared < 2", &["--json"]).exits(1).json();
    let verdicts = select_fields(&result["properties"], ["name", "verdict"]);
    assert_eq!(verdicts, json!([["sum", "incomplete"], ["single", "violated"]]));
    assert_eq!(select_fields(&result["unchecked"], ["behaviour", "property"]), json!([["second", "sum"]]));
    check_two_nets("sum: invariant spare + shared < 9\nsmall: invariant shared < 3", &[]).exits(3);
}

#[test]
fn each_behaviour_needs_a_property_but_not_those_of_another_behaviour() {
    check_two_nets("invariant spare == 0\ninvariant extra == 0", &[]).exits(0);
    let result = check_two_nets("invariant spare == 0", &["--json"]).exits(3).json();
    assert_eq!(select_fields(&result["unchecked"], ["behaviour", "property"]), json!([["second", null]]));
    check_two_nets("invariant spare == 0", &["--select", "first"]).exits(0);
}

#[test]
fn a_line_that_is_invalid_for_every_behaviour_is_refused_and_the_others_are_checked() {
    let properties = "typo: invariant shard < 2\nsmall: invariant shared < 3";
    let refused = check_two_nets(properties, &["--junit", "-"]).exits(2);
    assert!(refused.stderr.contains("did you mean shared?"), "{}", refused.stderr);
    assert_eq!(list_junit_tests(&refused.stdout), ["small: passed", "small: passed", r#"property "typo": refused"#]);
    let result = check_two_nets(properties, &["--json"]).exits(2).json();
    let verdicts = select_fields(&result["properties"], ["name", "verdict"]);
    assert_eq!(verdicts, json!([["small", "holds"], ["typo", "incomplete"]]));
}

#[test]
fn an_empty_or_unsupported_model_in_a_directory_is_refused() {
    for (name, content) in
        [("empty.puml", ""), ("empty.xmi", ""), ("headless.puml", "start\n:Work;\nstop"), ("machine.scxml", "<scxml/>")]
    {
        let directory = TempDir::new().unwrap();
        fs::copy(READERS, directory.path().join("valid.pnml")).unwrap();
        fs::write(directory.path().join(name), content).unwrap();
        let junit = run(&["check", text(directory.path()), "--junit", "-"]).exits(2).stdout;
        assert_eq!(list_junit_tests(&junit), ["input: refused", "deadlock free: passed"], "{name}");
    }
}

#[cfg(unix)]
#[test]
fn a_dangling_link_to_a_model_is_refused() {
    let directory = TempDir::new().unwrap();
    fs::copy(READERS, directory.path().join("valid.pnml")).unwrap();
    std::os::unix::fs::symlink("missing", directory.path().join("link.bpmn")).unwrap();
    assert!(run(&["check", text(directory.path())]).exits(2).stdout.contains("2 files: 1 passed, 1 refused"));
}

#[test]
fn files_without_behaviour_and_included_fragments_are_ignored() {
    let directory = TempDir::new().unwrap();
    let [main, steps, classes] = ["main.puml", "steps.puml", "classes.puml"].map(|name| directory.path().join(name));
    fs::write(&main, "@startuml\nstart\n!include steps.puml\nstop\n@enduml").unwrap();
    fs::write(steps, ":Work;").unwrap();
    fs::write(&classes, "@startuml\nclass Invoice\n@enduml").unwrap();
    assert!(run(&["check", text(directory.path())]).exits(0).stdout.contains("1 file: 1 passed"));
    run(&["check", text(&main), text(&classes)]).exits(0);
    run(&["check", text(&classes)]).exits(2);
}
