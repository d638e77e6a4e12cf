//! Matching of names, mapped parts, rework and the wording of suggestions.

use super::{compare_texts, findings, read};
use crate::analysis::Verdict;
use crate::analysis::containment::{Method, NameMap, Terms, contain};
use crate::engine::Options;
use crate::input::Source;

/// A PlantUML activity. In `commands`, `|` separates lines, and a line that starts in upper case is an action.
fn create_activity(commands: &str) -> String {
    let format_line =
        |line: &str| if line.starts_with(char::is_uppercase) { format!(":{line};\n") } else { format!("{line}\n") };
    format!("@startuml\nstart\n{}stop\n@enduml", String::from_iter(commands.split('|').map(format_line)))
}

fn get_findings(high: &str, low: &str, method: Method, map: &str) -> String {
    findings(&compare_texts(&create_activity(high), &create_activity(low), method, map))
}

#[test]
fn different_names_in_one_model_stay_different() {
    for (first, second) in [("Add 1.5", "Add 15"), ("Test a >= b", "Test a <= b"), ("Log in", "Login"), ("Go", "GO")] {
        let high = format!("{first}|{second}");
        assert_eq!(get_findings(&high, &high, Method::Runs, ""), "");
        assert!(get_findings(&high, &format!("{second}|{first}"), Method::Runs, "").starts_with("precedence"));
    }
}

#[test]
fn equal_names_match_first_and_ambiguous_names_do_not_match() {
    assert_eq!(get_findings("Open|Log in", "Login|Open|Log in", Method::Runs, ""), "");
    assert_eq!(get_findings("Log in|Login", "Log in|LOGIN", Method::Runs, ""), "");
    assert_eq!(get_findings("Log in", "Login|LOG_IN", Method::Runs, ""), "missing: Log in");
    assert_eq!(get_findings("Test a > b", "Test a < b", Method::Runs, ""), "missing: Test a > b");
}

#[test]
fn lifelines_with_different_names_stay_different() {
    let create_diagram = |receiver: &str| format!("@startuml\nA ->> \"C++\" : x\nA ->> \"{receiver}\" : y\n@enduml");
    let comparison = compare_texts(&create_diagram("C"), &create_diagram("C++"), Method::Runs, "");
    assert_eq!(findings(&comparison), "missing: y");
}

#[test]
fn an_ambiguous_name_in_a_map_is_refused() {
    let high = read(&create_activity("Enter"));
    let low = read(&create_activity("Log in|Login"));
    assert!(NameMap::read(&Source::new("map", "Enter = Login"), &high, &low).is_ok());
    let error = NameMap::read(&Source::new("map", "Enter = login"), &high, &low).unwrap_err();
    assert!(error.to_string().contains("is ambiguous in the low-level model"), "{error}");
}

#[test]
fn each_mapped_part_must_be_able_to_occur() {
    let map = "Bill = Print, Post";
    for (method, expected) in [
        (Method::Runs, "missing: Bill and Post"),
        (Method::Graph, "missing: Bill and Post"),
        (Method::Ltl, "\"Post\" can occur."),
    ] {
        assert_eq!(get_findings("Sell|Bill", "Sell|Print|stop|Post", method, map), expected);
        assert_eq!(get_findings("Sell|Bill", "Sell|Print|Post", method, map), "");
    }
}

#[test]
fn rework_is_named_or_forbidden() {
    let high = read(&create_activity("Draft|Review|Send"));
    let low = read(&create_activity("repeat|Draft|Review|repeat while (again)|Send"));
    let accepted = contain(&high[0], &low[0], &Terms::default(), &Options::default());
    assert_eq!(accepted.verdict(), Verdict::Holds);
    assert_eq!(Vec::from_iter(accepted.reworked.iter().map(|element| &element.name)), ["Draft"]);
    assert_eq!(contain(&low[0], &low[0], &Terms::default(), &Options::default()).reworked, []);

    let forbidden =
        contain(&high[0], &low[0], &Terms { forbids_rework: true, ..Terms::default() }, &Options::default());
    assert_eq!((forbidden.verdict(), forbidden.reworked.len()), (Verdict::Violated, 0));
    assert!(findings(&forbidden).starts_with("exclusion"));
}

#[test]
fn a_suggested_move_names_an_order_that_is_violated() {
    let high = "ask|alt|yes|else|no|end|book|confirm";
    let create_diagram = |lines: &str| {
        let format_line = |line: &str| match line {
            "alt" | "else" | "end" => format!("{line}\n"),
            message => format!("A ->] : {message}\n"),
        };
        format!("@startuml\nparticipant A\n{}@enduml", String::from_iter(lines.split('|').map(format_line)))
    };
    for (low, expected) in [
        ("book|ask|alt|yes|else|no|end|confirm", r#"Move "book" after "yes" or "no"."#),
        ("alt|yes|else|no|end|book|confirm|ask", r#"Move "ask" before "yes"."#),
    ] {
        let comparison = compare_texts(&create_diagram(high), &create_diagram(low), Method::Runs, "");
        assert_eq!(Vec::from_iter(comparison.faults().map(|fault| &fault.suggestion)), [expected]);
    }
}
