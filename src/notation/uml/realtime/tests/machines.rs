//! Hierarchy, pseudostates and triggers, as UML-RT reads them.

use super::{ALONE, assert_approximated, assert_runs, file};
use crate::model::Interpreter;
use crate::notation::testing::{assert_refused, model, search};

/// `S` holds `X` and `Y`, and the digits tell which of the three is entered.
const NESTED: &str = "* -> A
    S.* -> S.X
    S.X -> S.Y : p.e
    entry S / !digit(0);
    entry S.X / !digit(1);
    entry S.Y / !digit(2);
    exit S / !d;";

#[test]
fn a_transition_to_the_border_of_a_composite_state_restores_its_history() {
    let lines = format!("{ALONE}\n{NESTED}\nA -> S : p.f\nS -> A : p.g");
    assert_runs(
        &lines,
        &[("p.f", "digit(0) digit(1)"), ("p.f p.e p.g p.f", "digit(0) digit(1) digit(2) d digit(0) digit(2)")],
    );
    let again = format!("{ALONE}\n{NESTED}\nA -> S : p.f\nS.Y -> S : p.g");
    assert_runs(&again, &[("p.f p.e p.g", "digit(0) digit(1) digit(2) d digit(0) digit(2)")]);
    let drawn =
        format!("{ALONE}\n{NESTED}\ndeepHistory S.h\nentryPoint S.in\nA -> S.in : p.f\nS.in -> S.h\nS -> A : p.g");
    assert_runs(&drawn, &[("p.f p.e p.g p.f", "digit(0) digit(1) digit(2) d digit(0) digit(2)")]);
}

#[test]
fn entry_and_exit_points_run_their_segments_in_order() {
    let points = format!("{ALONE}\n{NESTED}\nentryPoint S.in\nexitPoint S.out\nA -> S.in : p.f / !a;");
    let through = format!("{points}\nS.in -> S.Y / !b;\nS.Y -> S.out : p.e / !c;\nS.out -> A / !a;");
    assert_runs(&through, &[("p.f p.e", "a digit(0) b digit(2) c d a")]);
    assert_runs(&format!("{points}\nS.in -> S.out / !b;\nS.out -> A / !c;"), &[("p.f", "a digit(0) b d c")]);
    // With a trigger, a transition from an exit point leaves the state from anywhere inside.
    assert_runs(
        &format!("{points}\nS.out -> A : p.g / !c;"),
        &[("p.f p.e p.g p.f", "a digit(0) digit(1) digit(2) d c a digit(0) digit(2)")],
    );
}

#[test]
fn a_choice_sees_the_parameters_and_falls_back_on_its_unguarded_branch() {
    let choice = format!("{ALONE}\nchoice c\n* -> A\nA -> c : p.flag\nc -> A [return on;] / !a;");
    assert_runs(&format!("{choice}\nc -> A / !b;"), &[("p.flag(true) p.flag(false)", "a b")]);
    assert_runs(
        &choice,
        &[("p.flag(true)", "a"), ("p.flag(false)", "no guard after \"c\" is true, and none is `else`")],
    );
    let open = format!("{ALONE}\n* -> A\nA => A : p.number / if (n > 3) !a; else !b;");
    assert_approximated(&open, &[("p.number", "a | b")], "The parameter \"n\" of \"C\"");
}

#[test]
fn inner_states_and_named_messages_come_first() {
    let lines =
        format!("{ALONE}\n* -> S\nS.* -> S.X\nS.X => S.X : p.e / !a;\nS => S : p.e p.f / !b;\nS => S : p.* / !c;");
    assert_runs(&lines, &[("p.e p.f p.g", "a b c")]);
    let looped = format!("{ALONE}\n* -> A\nentry A / !a;\nexit A / !b;\nA -> A : p.e\nA => A : p.f / !c;");
    assert_runs(&looped, &[("p.e p.f", "a b a c")]);
}

#[test]
fn a_state_that_nothing_leaves_is_an_end() {
    let is_proper = |lines: &str| {
        let model = model(&file(&format!("{ALONE}\n* -> A\nA -> B : p.e\n{lines}")));
        Vec::from_iter(
            search(&model).2.iter().map(|end| Interpreter::new(&model).holds(model.is_final(), end).unwrap()),
        )
    };
    assert_eq!(is_proper(""), [true]);
    assert_eq!(is_proper("B -> A : p.e [return false;]"), [false]);
    assert_eq!(is_proper("B -> A : p.e / exit(0);"), [true]);
}

#[test]
fn loose_drawings_are_named() {
    assert_approximated(&format!("{ALONE}\n* -> A\nA -> B / !a;"), &[("", "a")], "has no trigger");
    assert_approximated(&format!("{ALONE}\n* -> A\nA -> B : p.a / !b;"), &[("p.a", "")], "which its port does not get");
    assert_approximated(&format!("{ALONE}\n* -> A / p.e().send();"), &[("", "")], "`p.e().send()`");
    assert_refused([(file(&format!("{ALONE}\nfork f\n* -> f\nf -> A")), "orthogonal regions")]);
}

const BASE: &str = "* -> A
    A -> B : p.e p.f [return true;] / !a;
    B -> A : p.g / !b;
    entry B / !c;
    capsule D:C";

#[test]
fn a_capsule_inherits_redefines_and_excludes() {
    let derived = |lines: &str| format!("{ALONE}\n{BASE}\n{lines}");
    let body = |tag: &str, code: &str| format!(r#"<{tag} xmi:type="uml:OpaqueBehavior"><body>{code}</body></{tag}>"#);
    let transition =
        |inner: &str| format!(r#"region <transition xmi:id="new" redefinedTransition="C.t1">{inner}</transition>"#);
    let state = |inner: &str| {
        format!(r#"region <subvertex xmi:type="uml:State" xmi:id="new" redefinedState="C.B">{inner}</subvertex>"#)
    };
    let excluded = r#"apply <rt:RTRedefinedElement base_RedefinableElement="new"/>"#;
    let kept = r#"apply <rt:RTRedefinedElement base_RedefinableElement="new" rootFragment="C.t1"/>"#;
    let untriggered =
        r#"<ownedRule constrainedElement="C.t1.e"><specification xmi:type="uml:LiteralBoolean"/></ownedRule>"#;
    for (lines, seen) in [
        (String::new(), "a c b a c"),
        (format!("{}\n{kept}", transition(&body("effect", "p.d().send();"))), "d c b d c"),
        (transition(&body("guard", "return false;")), ""),
        (transition(untriggered), "a c"),
        (transition(r#"<trigger port="C.p" event="P.g"/>"#), "a c b a c"),
        (format!("{}\n{excluded}", transition("")), ""),
        (state(&body("entry", "p.d().send();")), "a d b a d"),
        (format!("{}\n{excluded}", state("")), ""),
    ] {
        assert_runs(&derived(&lines), &[("p.e p.g p.f", seen)]);
    }
    assert_runs(&derived(&transition(r#"<trigger port="C.p" event="P.g"/>"#)), &[("p.g", "a c")]);
    assert_refused([
        (file("capsule C:D\ncapsule D:C"), "inherits in a circle"),
        (file("capsule C:Gone"), "not at hand"),
    ]);
}

#[test]
fn what_is_hidden_is_not_seen() {
    let hide = |id: &str| {
        format!("{ALONE}\n{NESTED}\nA -> S : p.f / !a;\nS -> A : p.g / !b;\napply <rt:hidden base_Element=\"{id}\"/>")
    };
    let seen =
        |id: &str| model(&file(&hide(id))).actions().concat().into_iter().collect::<std::collections::BTreeSet<_>>();
    let names = |id: &str| Vec::from_iter(seen(id)).join(" ");
    assert_eq!(names("nothing"), "a b d digit(0) digit(1) digit(2) e f g");
    assert_eq!(names("C.t3"), "b d digit(0) digit(1) digit(2) e g");
    assert_eq!(names("C.S.Y"), "a b d digit(0) digit(1) e f g");
    assert_eq!(names("C.S"), "a b f g");
    assert_eq!(names("P.digit.op"), "a b d e f g");
    assert_eq!(names("C.p"), "");
}
