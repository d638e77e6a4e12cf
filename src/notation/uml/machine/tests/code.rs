//! The syntax of guards and labels, and effects that cannot be evaluated.

use super::{assert_outcomes, diagram, saved};
use crate::notation::testing::{check_defaults, model};

#[test]
fn operators_bind_as_in_c_and_ocl() {
    for (guard, expected) in [
        ("false == 2 > 7", "in B"),
        ("1 < 2 <> 4 < 3", "in B"),
        ("3 != 1 < 2", "in B"),
        ("not 3 == 4", "in B"),
        ("!3 == 4", "in C"),
        ("true or false and false", "in B"),
        ("false and true implies false", "in B"),
        ("true xor true or true", "in C"),
        ("1 + 1 == 2 ? 0 : 1", "in C"),
        ("max(2, 5) - min(2, 5) == abs(-3)", "in B"),
        ("0 < 9 < 5", "in B, or in C"),
    ] {
        assert_outcomes(&format!("[*] --> A | A --> B : e [{guard}] | A --> C : e [else]"), &[("e", expected)]);
    }
}

#[test]
fn an_unreadable_effect_sets_the_variables_that_it_mentions_to_any_value() {
    for range in [": 0..5", ": 0..9999", ""] {
        for effect in ["n = hash(n)", "scramble(n)", "n <<= 1", "m = n++", "while (n < 4) n += 2"] {
            let lines = format!(
                "M : var n {range} = 2 | [*] --> A | A --> B : e / {effect} | A --> Wrong : f [n != 2] \
                 | B --> C : [n == 2] | C --> Wrong : [n != 2]"
            );
            assert_outcomes(&lines, &[("f", "in A"), ("e", "in B, or in C")]);
        }
    }
    assert_outcomes("M : var n = 2 | [*] --> A | A --> B : e / print(n) | B --> C : [n == 2]", &[("e", "in C")]);
}

#[test]
fn a_wide_variable_is_exact_again_after_an_exact_assignment() {
    let lines = "M : var n = 0 | [*] --> A | A --> B : e / n = read(); n++ | B --> C : f / n = 7; n++ \
        | B --> Odd : g [n % 2 == 1] | B --> Even : g [else] | C --> Odd : g [n % 2 == 1] | C --> Even : g [else]";
    assert_outcomes(lines, &[("e g", "in Even, or in Odd"), ("e f g", "in Even")]);
    assert!(model(&diagram(lines)).names().iter().all(|(name, _)| name != "n"));
}

#[test]
fn a_machine_can_write_the_variable_of_another() {
    let lines = "state P { | [*] --> P1 : / Q.n = 3 | } \
        | state Q { | Q : var n : 0..3 = 0 | [*] --> Q1 | Q1 --> Q2 : when (n == 3) | }";
    assert_outcomes(lines, &[("", "in P1+Q2")]);
}

#[test]
fn a_do_activity_runs_beside_other_steps_and_can_be_aborted() {
    let lines = "M : var n : 0..2 = 0 | [*] --> A | A : do / n = 1; n = 2 | A --> Done : [n == 2] \
        | A --> Aborted : when (n < 2) | Aborted --> Early : [n == 0] | Aborted --> Halfway : [n == 1]";
    assert_outcomes(lines, &[("", "in Done, or in Early, or in Halfway")]);
}

#[test]
fn ccs_labels_send_and_receive() {
    let create_system = |client: &str| {
        format!(
            "@startuml\nstate Client {{\n[*] --> Ready\n{client}\n}}\n\
             state Server {{\n[*] --> Idle\nIdle --> [*] : ?ask(n) !reply\n}}\n@enduml"
        )
    };
    assert_eq!(check_defaults(&create_system("Ready --> Sent : !ask(1)\nSent --> [*] : ?reply")), "holds");
    assert_eq!(check_defaults(&create_system("Ready --> Sent : Server!ask\nSent --> [*] : ? reply")), "holds");
    let deadlocking = create_system("Ready --> Got : ?reply\nGot --> [*] : !ask");
    assert_eq!(check_defaults(&deadlocking), "violated: deadlock-free");
    let negation = model("@startuml\nA : var on : bool = true\n[*] --> A\nA --> B : !on\nA --> C : ?go\n@enduml");
    assert!(negation.rules().iter().flat_map(|rule| &rule.exchanges).all(|exchange| exchange.name == "go"));
}

#[test]
fn a_hidden_arrow_is_no_transition() {
    assert_outcomes("[*] --> A | A -[hidden]-> B | B <-[#red,hidden]- A | A --> B : e", &[("", "in A"), ("e", "in B")]);
    let machines = "state P { | [*] --> P1 | } | state Q { | [*] --> Q1 : / P.n = 1 | } | P -right[hidden]-> Q";
    assert_outcomes(machines, &[("", "in P1+Q1")]);
}

#[test]
fn constructs_without_a_model_make_the_result_incomplete() {
    for (lines, expected) in [
        ("[*] --> A | A --> [*] : e / while (more) send x", "whose sends cannot be read"),
        ("state f <<fork>> | [*] --> f | f --> A | f --> B | A --> B | B --> [*]", "separate regions"),
    ] {
        let result = check_defaults(&diagram(lines));
        assert!(result.starts_with("incomplete") && result.contains(expected), "{result}");
    }
}

#[test]
fn an_effect_activity_follows_its_control_flows() {
    let create_machine = |edges: &[(&str, &str, &str)]| {
        let sends =
            ["x", "y", "z"].map(|id| format!(r#"<node xmi:type="uml:SendSignalAction" xmi:id="{id}" name="{id}"/>"#));
        let edges = edges.iter().map(|(source, target, guard)| {
            format!(
                r#"<edge xmi:type="uml:ControlFlow" source="{source}" target="{target}"><guard body="{guard}"/></edge>"#
            )
        });
        let content =
            format!(r#"<node xmi:type="uml:DecisionNode" xmi:id="d"/>{}{}"#, sends.concat(), String::from_iter(edges));
        saved("initial:i A @").replace(
            r#"<subvertex xmi:type="uml:State" xmi:id="@" name="@"/>"#,
            &format!(
                r#"<transition source="i" target="A"><effect xmi:type="uml:Activity">{content}</effect></transition>"#
            ),
        )
    };
    let branching = create_machine(&[("z", "d", ""), ("d", "y", "else"), ("d", "x", "ready")]);
    assert_outcomes(&branching, &[("", "z x in A, or z y in A")]);
    let looping = create_machine(&[("z", "x", ""), ("x", "d", ""), ("d", "x", "again"), ("d", "y", "else")]);
    assert!(check_defaults(&looping).starts_with("incomplete"));
}
