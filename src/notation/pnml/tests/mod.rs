mod labels;
mod soundness;

use crate::analysis::explore;
use crate::engine::{Options, Stop};
use crate::input::Source;
use crate::model::{Evidence, Interpreter, Meaning, Trace};
use crate::notation::testing::{assert_refused, document, model, search, values_at_end};

fn net(body: &str) -> String {
    format!(r#"<pnml><net id="n"><page id="top">{body}</page></net></pnml>"#)
}

fn place(id: &str, tokens: i32) -> String {
    format!(r#"<place id="{id}"><initialMarking><text> {tokens} </text></initialMarking></place>"#)
}

fn arc(source: &str, target: &str, labels: &str) -> String {
    format!(r#"<arc id="{source}-{target}" source="{source}" target="{target}">{labels}</arc>"#)
}

fn weight(weight: i64) -> String {
    format!("<inscription><text>{weight}</text></inscription>")
}

/// `t` moves the five tokens of `p` to `q`, one by one. `r` holds two.
fn mover(more: &str) -> String {
    let places = [place("p", 5), place("q", 0), place("r", 2)].concat();
    net(&[&places, r#"<transition id="t"/>"#, &arc("p", "t", ""), &arc("t", "q", ""), more].concat())
}

fn end(text: &str) -> [i32; 3] {
    values_at_end(text, ["p", "q", "r"])
}

#[test]
fn weights_and_repeated_arcs_add_up() {
    let text = mover(&[arc("p", "t", ""), arc("t", "q", &weight(3))].concat());
    assert_eq!(end(&text), [1, 8, 2]);
    assert!(model(&text).is_monotone());
}

#[test]
fn a_loop_needs_its_tokens_and_leaves_them() {
    let looped = |tokens| mover(&[arc("r", "t", &weight(tokens)), arc("t", "r", &weight(tokens))].concat());
    assert_eq!([end(&looped(2)), end(&looped(3))], [[0, 5, 2], [5, 0, 2]]);
}

#[test]
fn inhibitor_arcs_are_read_in_each_spelling() {
    for kind in [
        r#"<type value="inhibitor"/>"#,
        "<arctype><text>inhibitor</text></arctype>",
        r#"<toolspecific tool="x"><arcType>INHIBITOR</arcType></toolspecific>"#,
    ] {
        let text = mover(&arc("q", "t", &(weight(2) + kind)));
        assert_eq!(end(&text), [3, 2, 2]);
        assert!(!model(&text).is_monotone());
    }
    assert_eq!(end(&mover(r#"<arc source="q" target="t" type="inhibitor" weight="4"/>"#)), [1, 4, 2]);
}

#[test]
fn read_arcs_test_and_reset_arcs_empty() {
    assert_eq!(end(&mover(&arc("p", "t", &(weight(3) + r#"<type value="test"/>"#)))), [2, 3, 2]);
    let reset = arc("r", "t", r#"<type value="reset"/>"#);
    assert_eq!([end(&mover(&reset)), end(&mover(&(reset + &arc("t", "r", ""))))], [[0, 5, 0], [0, 5, 1]]);
}

#[test]
fn a_capacity_blocks_and_values_can_name_the_default_colour() {
    let small = r#"<place id="s"><initialMarking><value>Default,1</value></initialMarking>
                   <capacity><value>3</value></capacity></place>"#;
    assert_eq!(end(&mover(&[small, &arc("t", "s", "")].concat())), [3, 2, 2]);
}

#[test]
fn growth_is_recognised_beside_reset_and_inhibitor_arcs() {
    let find_growing_place = |special_arc: String| {
        let transitions = r#"<transition id="fill"/><transition id="other"/>"#;
        let text =
            net(&[&place("gate", 0), &place("pile", 0), transitions, &arc("fill", "pile", ""), &special_arc].concat());
        match explore(&model(&text), &Options { max_states: Some(6_000), ..Options::default() }).stop {
            Some(Stop::Unbounded { element, .. }) => Some(element),
            None => None,
            Some(stop) => panic!("{stop}"),
        }
    };
    let [reset, inhibitor] = ["reset", "inhibitor"].map(|kind| format!(r#"<type value="{kind}"/>"#));
    for special_arc in [arc("pile", "other", &reset), arc("pile", "other", &inhibitor), arc("gate", "fill", &inhibitor)]
    {
        assert_eq!(find_growing_place(special_arc).as_deref(), Some("pile"));
    }
    assert_eq!(find_growing_place(arc("pile", "fill", &(weight(5_000) + &inhibitor))), None);
}

#[test]
fn references_reach_across_pages() {
    let references = r#"<referencePlace id="r2" ref="r1"/><referencePlace id="r1" ref="r"/>
                        <referenceTransition id="t1" ref="t"/>"#;
    let text = mover(&format!(r#"<page id="a"><page id="b">{references}{}</page></page>"#, arc("r2", "t1", "")));
    assert_eq!(end(&text), [3, 2, 0]);
}

#[test]
fn units_order_the_places() {
    let units =
        r#"<toolspecific tool="nupn"><structure><unit id="u"><places>r p</places></unit></structure></toolspecific>"#;
    let model = model(&mover(units));
    assert_eq!(model.variables().iter().map(|place| place.name.as_str()).collect::<Vec<_>>(), ["r", "p", "q"]);
}

#[test]
fn a_final_marking_is_final() {
    let marking = r#"<finalmarkings><marking><place idref="q"><text>5</text></place>
                     <place idref="r"><text>2</text></place></marking></finalmarkings></net>"#;
    let model = model(&mover("").replace("</net>", marking));
    let is_final = |state: &[i32]| Interpreter::new(&model).holds(model.is_final(), state).unwrap();
    assert_eq!([is_final(&search(&model).2[0]), is_final(&model.initial_state())], [true, false]);
}

#[test]
fn transitions_of_one_name_are_one_event_and_ids_outrank_names() {
    let named = |id, name| format!(r#"<transition id="{id}"><name><text>{name}</text></name></transition>"#);
    let model = model(&mover(&[named("u", "pay\n  now"), named("v", "pay now"), named("w", "p")].concat()));
    let meanings = |name: &str| -> Vec<_> { model.names().iter().filter(|(known, _)| known == name).collect() };
    assert!(matches!(meanings("pay now")[..], [(_, Meaning::Event(rules))] if rules.len() == 2));
    assert!(matches!(meanings("p")[..], [(_, Meaning::Value(_))]));
}

#[test]
fn an_unsafe_marking_names_its_places() {
    let model = model(&mover(""));
    let start = Trace::replay(&model, Vec::new(), None).unwrap();
    let finding = model.narrator().unwrap().explain("safe", Evidence::Run(&start)).unwrap();
    assert_eq!(finding.sentences, [r#"The net can hold 5 tokens in "p" and 2 tokens in "r"."#]);
    assert_eq!(finding.elements, ["p", "r"]);
}

#[test]
fn each_net_is_a_model_and_one_that_cannot_be_checked_is_skipped() {
    let others = format!(r#"<net id="m">{}</net><net id="c" type="x/symmetricnet"/></pnml>"#, place("p", 1));
    let document = document(&mover("").replace("</pnml>", &others));
    assert_eq!(document.models.iter().map(|model| model.name()).collect::<Vec<_>>(), ["n", "m"]);
    let skipped: Vec<_> = document.skipped.iter().map(|net| [&net.name, &net.error.cause]).collect();
    assert_eq!(skipped, [["c", r#"the net "c" is a coloured net"#]]);
}

#[test]
fn the_declared_encoding_is_honoured() {
    let text = net(&place("Büro", 1));
    let declared = format!(r#"<?xml version="1.0" encoding="ISO-8859-1"?>{text}"#);
    let latin: Vec<_> = declared.chars().map(|letter| letter as u8).collect();
    let wide: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [latin, wide] {
        assert_eq!(values_at_end(&Source::read("test", bytes.as_slice()).unwrap().text, ["Büro"]), [1]);
    }
}

#[test]
fn what_cannot_be_modelled_is_refused_by_name() {
    assert_refused([
        (mover(&arc("p", "nowhere", "")), r#"the arc "p-nowhere" refers to "nowhere""#),
        (mover(&arc("p", "q", "")), "does not join a place and a transition"),
        (mover(&arc("p", "t", &weight(-1))), "not a whole number"),
        (mover(&arc("p", "t", &weight(i32::MAX.into()))), "a weight of 2^31 or more"),
        (mover(&arc("p", "t", r#"<type value="transport"/>"#)), r#"unsupported type "transport""#),
        (mover(&arc("p", "t", "<hlinscription/>")), "is a coloured net"),
        (mover(&place("p", 0)), "has the id of another element"),
        (mover(r#"<transportArc id="x"/>"#), r#"the transportArc "x" is not supported"#),
        (mover(r#"<transition id="u" priority="2"/>"#), "has a priority"),
        (mover(&(arc("x", "t", "") + r#"<referencePlace id="x" ref="x"/>"#)), "a circle of references"),
        (net(""), "has no places and no transitions"),
        ("<pnml/>".into(), "holds no net"),
        ("<pnml><net>".into(), "is not well-formed XML"),
        ("<svg/>".into(), "the root element <svg>"),
        (" \n".into(), "is empty"),
    ]);
}
