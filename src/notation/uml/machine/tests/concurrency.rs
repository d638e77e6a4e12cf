//! The order of orthogonal regions, synchronous calls, and transitions that cannot be taken as drawn.

use super::{assert_outcomes, diagram, saved};
use crate::notation::testing::{check_defaults, model, search};

/// The lines of a machine whose state `P` has the regions `first` and `second`. The event `check` shows `n`.
fn create_regions(first: &str, second: &str) -> String {
    format!(
        "M : var n : 0..9 = 1 | [*] --> P | state P {{ | [*] --> A | {first} | -- | [*] --> X | {second} | }} \
         | P --> c : check | state c <<choice>> | c --> Three : [n == 3] | c --> Four : [n == 4] | c --> Other : [else]"
    )
}

#[test]
fn orthogonal_regions_fire_exit_and_enter_in_any_order() {
    for (first, second) in [
        ("A --> B : e / n = n + 1", "X --> Y : e / n = n * 2"),
        ("A : exit / n = n + 1", "X : exit / n = n * 2"),
        ("A : entry / n = n + 1", "X : entry / n = n * 2"),
        ("A --> B : e / if (in(Y)) { n = 3 } else { n = 4 }", "X --> Y : e"),
    ] {
        assert_outcomes(&create_regions(first, second), &[("e check", "in Four, or in Three")]);
    }
    let senders = create_regions("A --> B : e / !a", "X --> Y : e / !b");
    assert_outcomes(&senders, &[("e", "a b in B+Y, or b a in B+Y")]);
}

#[test]
fn regions_that_commute_add_no_transition() {
    for effect in ["n++", "m{} = 1"] {
        let create_region = |index: usize| {
            let effect = effect.replace("{}", &index.to_string());
            format!("[*] --> A{index} : / var m{index} : 0..1 = 0 | A{index} --> B{index} : e / {effect}")
        };
        let regions = Vec::from_iter((0..5).map(create_region)).join(" | -- | ");
        let (state_count, transition_count, _) = search(&model(&diagram(&format!("M : var n : 0..9 = 0 | {regions}"))));
        assert_eq!((state_count, transition_count), (2, 1));
    }
}

#[test]
fn an_unknown_initial_value_precedes_all_regions() {
    let text = saved(
        r#"initial:i i>A A </region><ownedAttribute name="n"><type href="types.uml#Integer"/>
        <defaultValue xmi:type="uml:OpaqueExpression"><body>read()</body></defaultValue></ownedAttribute><region>
        initial:j X Y <transition source="j" target="X"><effect xmi:type="uml:OpaqueBehavior" name="n=1"/></transition>
        <transition source="X" target="Y"><guard><specification xmi:type="uml:OpaqueExpression" body="n==1"/></guard></transition>"#,
    );
    assert_outcomes(&text, &[("", "in A+Y")]);
}

#[test]
fn a_synchronous_call_is_cut_off_where_waiting_matters() {
    let create_call =
        |operation: &str| format!(r#"<node xmi:type="uml:CallOperationAction" operation="s-{operation}"/>"#);
    let check_calls = |client_nodes: &str, server_nodes: &str| {
        check_defaults(&saved(&format!(
            r#"initial:i i>A A B <transition source="A" target="B"><effect xmi:type="uml:Activity">{client_nodes}</effect>
            </transition> B>B:f:internal B>Z <subvertex xmi:type="uml:FinalState" xmi:id="Z"/> </region></packagedElement>
            <packagedElement xmi:type="uml:StateMachine" xmi:id="server" name="Server"><region>
            initial:j j>X X <subvertex xmi:type="uml:FinalState" xmi:id="Y"/>
            <transition source="X" target="Y"><trigger event="on-e"/><effect xmi:type="uml:Activity">{server_nodes}</effect></transition>"#
        )))
    };
    let call = create_call("e");
    assert_eq!(check_calls(&call, ""), "holds");
    for result in [check_calls(&call, &create_call("f")), check_calls(&call.repeat(2), "")] {
        assert!(result.starts_with("incomplete") && result.contains("synchronous call"), "{result}");
    }
    let asynchronous = call.replace("/>", r#" isSynchronous="false"/>"#);
    assert_eq!(check_calls(&asynchronous.repeat(2), ""), "holds");
}

#[test]
fn a_malformed_transition_cuts_the_search_off() {
    for (transition, expected) in [("A>gone:e:external", "has no target"), ("A>i:e:external", "leads to an initial")] {
        let body =
            format!(r#"initial:i i>A A A>Z:f:external <subvertex xmi:type="uml:FinalState" xmi:id="Z"/> {transition}"#);
        let result = check_defaults(&saved(&body));
        assert!(result.starts_with("incomplete") && result.contains(expected), "{result}");
    }
}
