use super::{lower, read_system, recognise, write};
use crate::analysis::{CheckOptions, Verdict, check, explore};
use crate::engine::Options;
use crate::lts::{Graph, Lts};
use crate::property::Property;

fn written(lts: &Lts) -> String {
    let mut text = Vec::new();
    write(lts, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn rewritten(bytes: impl AsRef<[u8]>) -> String {
    read_system("test", bytes.as_ref()).map_or_else(|error| error.to_string(), |lts| written(&lts))
}

#[test]
fn a_file_reads_alike_however_it_is_saved() {
    let clean = "des (1, 4, 3)\n(0, i, 1)\n(1, \"get(é, 2)\", 2)\n(1, i, 0)\n(2, \"b\", 2)\n";
    let untidy = "\n DES(1 ,4, 3)  \n\n(2,b,2)\n( 1 ,get(é, 2), 2 )\n\t(0,\"i\",1)\n(1,tau,0)";
    assert!(recognise(untidy) && !recognise("design (") && !recognise("é"));
    let utf16: Vec<_> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(rewritten(utf16), clean);
    for text in [clean, untidy, &clean.replace('\n', "\r\n"), &clean.replace('\n', "\r"), &format!("\u{feff}{clean}")] {
        assert_eq!(rewritten(text), clean, "{text:?}");
    }
}

#[test]
fn any_name_survives_writing() {
    let names = ["tau", "tau", "i", "\\i", "", "a\", 0)\n(0, \"b", "C:\\new\\", "\\u{41}", "\u{9b}\u{202e}\t", " x "];
    let mut graph = Graph::default();
    graph.push_state((0..names.len() as u32).map(|label| (label, 0)));
    let text = written(&Lts { graph, initial: 0, names: names.map(String::from).into() });
    assert_eq!(text.lines().count(), names.len() + 1);
    assert!(text.is_ascii());
    assert_eq!(read_system("test", text.as_bytes()).unwrap().names, names);
}

#[test]
fn a_refusal_names_the_line_and_the_cause() {
    for (text, expected) in [
        ("des (0, 1)", "test:1:1: does not start with a header"),
        ("des (2, 0, 2)", "test:1:1: names the state 2"),
        ("des (0, 1, 2)\r\n\r\n(0, a, 2)", "test:3:1: names the state 2"),
        ("des (0, 1, 2)\n(0, a, 99999999999999999999999)", "test:2:1: names the state"),
        ("des (0, 2, 2)\n(0, a, 1)", "test:1:1: has 1 of the 2 transitions"),
        ("des (0, 0, 2)\n(0, a, 1)", "test:2:1: has more transitions than the 0"),
        ("des (0, 1, 2)\n(0, 1)", "test:2:1: has a line that is no transition"),
        ("des (0, 1, 2)\n(0, a, -1)", "test:2:1: has a line that is no transition"),
        ("des (0, 1, 2)\n(0, \"a, 1)", "test:2:1: has a label with no closing quote"),
        ("des (0, 1, 2)\n(0, , 1)", "test:2:1: has no label"),
        ("des (0, 1, 9000000000)", "test:1:1: has more than 2147483647 states"),
        ("des (0, 1, 2000000000)\n(0, a, 1999999999)", "test:1:1: leaves more than 16777216 state numbers"),
        (&format!("des (0, 1, 2)\n(0, {}, 1)", "a".repeat(3 << 20)), "test:2:1: has a line of more than 1 MiB"),
    ] {
        assert!(rewritten(text).starts_with(expected), "{}", rewritten(text));
    }
}

/// More labels than a byte or two hold, over more than one block of text.
#[test]
fn many_labels_keep_their_names() {
    let lines = (0..70_000).map(|state| format!("({state}, \"label {state}\", {})\n", state + 1));
    let text = format!("des (0, 70000, 70001)\n{}", String::from_iter(lines));
    assert!(rewritten(text.replace('\n', "\r\n")) == text);
}

#[test]
fn the_model_has_the_reachable_states_and_transitions() {
    let text = "des (1, 7, 6)\n(1,a,2)\n(1,a,2)\n(1,a,4)\n(4,a,1)\n(2,i,5)\n(0,a,3)\n(4,b,4)";
    let model = lower("test", &read_system("test", text.as_bytes()).unwrap()).unwrap();
    let counts = explore(&model, &Options::default()).statistics;
    assert_eq!((counts.states, counts.transitions, counts.deadlocks), (4, 6, 1));
}

/// The label that is written for the label `text` of a file.
fn rewrite_label(text: &str) -> String {
    let file = rewritten(format!("des (0, 1, 1)\n(0, {text}, 0)"));
    file.strip_circumfix("des (0, 1, 1)\n(0, ", ", 0)\n").expect(&file).into()
}

#[test]
fn a_multi_action_is_a_multiset() {
    for (text, expected) in [
        (r#""put(1, 2) | get""#, r#""get|put(1, 2)""#),
        ("b|a|b", r#""a|b|b""#),
        (r#""z(p || q)|a([x |> y])""#, r#""a([x |> y])|z(p || q)""#),
        (r#""tau|a""#, r#""a""#),
        (r#""tau|tau""#, "i"),
        (r#""z || a""#, r#""z || a""#),
        (r#""OUT !z|a""#, r#""OUT !z|a""#),
        (r#""z\u{7c}a""#, r#""z\u{7c}a""#),
    ] {
        assert_eq!(rewrite_label(text), expected);
    }
}

#[test]
fn a_quote_is_read_in_each_form_and_never_written_inside_a_label() {
    for text in [r#""say !"hi"""#, r#""say !\"hi\"""#, r#"say !"hi""#, r#""say !\u{22}hi\u{22}""#] {
        assert_eq!(rewrite_label(text), r#""say !\u{22}hi\u{22}""#);
    }
}

#[test]
fn a_run_that_ends_with_terminate_is_no_deadlock() {
    let find_deadlock = |edges: &[&str]| {
        let text = format!("des (0, {}, 3)\n{}", edges.len(), edges.join("\n"));
        let model = lower("test", &read_system("test", text.as_bytes()).unwrap()).unwrap();
        let outcome = check(&model, &Property::defaults(&model), CheckOptions::default(), &Options::default());
        assert_ne!(outcome.verdict(), Verdict::Incomplete);
        let trace = outcome.answers[0].trace.as_ref()?;
        Some(trace.steps().iter().map(|&step| model.label(step)).collect::<Vec<_>>().join(" "))
    };
    assert_eq!(find_deadlock(&["(0, a, 1)", "(1, Terminate, 2)"]), None);
    assert_eq!(find_deadlock(&["(0, Terminate, 2)", "(0, a, 1)", "(1, b, 2)"]).unwrap(), "a b");
    assert_eq!(find_deadlock(&["(0, Terminate, 1)", "(1, a, 2)"]).unwrap(), "Terminate a");
}
