use super::generate::philosophers;
use crate::analysis::{CheckOptions, Verdict, check};
use crate::engine::Options;
use crate::input::Source;
use crate::model::{ClaimKind, Evidence, Trace};
use crate::notation::testing::{assert_refused, model, search, values_at_end};
use crate::notation::{ReadOptions, read};
use crate::property::Property;

/// A process that goes once from `a` to `b`.
fn once(name: &str, transition: &str) -> String {
    format!("process {name} {{ state a, b; init a; trans a -> b {{ {transition} }}; }}\n")
}

fn system(declarations: &str, transitions: &[&str]) -> String {
    let processes: String = ["P", "Q", "R"].iter().zip(transitions).map(|(name, body)| once(name, body)).collect();
    format!("{declarations}\n{processes}system async;")
}

fn counts(text: &str) -> (usize, usize, usize) {
    let (states, transitions, stuck) = search(&model(text));
    (states, transitions, stuck.len())
}

#[test]
fn philosophers_have_their_known_counts() {
    assert_eq!(counts(&philosophers(5)), (573, 2365, 1));
}

#[test]
fn operators_bind_as_in_divine_whether_folded_or_not() {
    for (expression, value) in [
        ("1 + two * 3 - 4 - 1", 2),
        ("-7 / two + -7 % two", -4),
        ("1 << two + 1 >> 1", 4),
        ("6 & 3 | 8 ^ two", 8),
        ("4 | two & 3", 2),
        ("two ^ 3 & 1", 1),
        ("two or false and false", 0),
        ("two || 0 && 0 || 0", 0),
        ("false and false or two", 1),
        ("two or (false and false)", 1),
        ("two and 1 | 4 == 4", 1),
        ("false imply false imply two == 3", 0),
        ("~two", -3),
        ("two > 1 == two >= 2 != two < 1", 1),
        ("not two == 5", 0),
        ("two or 1 / (two - 2)", 1),
        ("false && 1 / (two - 2)", 0),
        ("two == 3 imply false", 1),
        ("!(true imply two <= 1)", 1),
    ] {
        let folded = system("int x; const byte two = 2;", &[&format!("effect x = {expression};")]);
        let computed = system("int x; byte two;", &[&format!("effect two = 2, x = {expression};")]);
        assert_eq!([folded, computed].map(|text| values_at_end(&text, ["x"])), [[value]; 2], "{expression}");
    }
}

#[test]
fn acceptance_types_decide_which_runs_violate_the_property() {
    // The property process ends in a loop between `buchi` and `odd`.
    let check_acceptance = |acceptance: &str| {
        let model = model(&format!(
            "process P {{ state s; init s; trans s -> s {{}}; }} \
             process Q {{ state first, buchi, odd; init first; {acceptance} \
             trans first -> buchi {{}}, buchi -> odd {{}}, odd -> buchi {{}}; }} system async property Q;"
        ));
        check(&model, &Property::defaults(&model), CheckOptions::default(), &Options::default()).verdict()
    };
    for (acceptance, expected) in [
        ("", Verdict::Holds),
        ("accept buchi first;", Verdict::Holds),
        ("accept buchi first, odd;", Verdict::Violated),
        ("accept buchi;", Verdict::Violated),
        ("accept buchi, first;", Verdict::Violated),
        ("accept odd; accept first;", Verdict::Violated),
        ("accept genbuchi (buchi), (first, odd);", Verdict::Violated),
        ("accept genbuchi (odd), (first);", Verdict::Holds),
        ("accept genbuchi (odd), ();", Verdict::Holds),
    ] {
        assert_eq!(check_acceptance(acceptance), expected, "{acceptance}");
    }
    let with_acceptance = |acceptance: &str| format!("process P {{ state s; init s; {acceptance} }} system async;");
    assert_refused([
        (with_acceptance("accept rabin (s; s);"), "`accept rabin` is not supported"),
        (with_acceptance("accept genbuchi (s), (s); accept s;"), "only one `accept`"),
        (with_acceptance(&format!("accept genbuchi {}(s);", "(s), ".repeat(64))), "has 65 sets"),
    ]);
}

#[test]
fn bytes_and_ints_wrap() {
    let effect = "effect up = up + 2, down = down - 1, high = high + 1, low = low - 2;";
    let text = system("byte up = 255, down, start = 300; int high = 32767, low = -32768;", &[effect]);
    assert_eq!(values_at_end(&text, ["up", "down", "start", "high", "low"]), [1, 255, 44, -32768, 32766]);
}

#[test]
fn arrays_take_any_number_of_initial_values_and_stand_for_their_first_element() {
    let declarations = "const byte N = 2; byte long[N] = {1, 2, 3}, short[N + 1] = {4}, x, y;";
    let text = system(declarations, &["effect short = short + 1, x = short[0] + short[2], y = long[x - 4];"]);
    assert_eq!(values_at_end(&text, ["x", "y"]), [5, 2]);
    assert_eq!(model(&text).tables().len(), 1, "nothing assigns `long`");
}

#[test]
fn locals_shadow_globals_and_can_be_read_from_outside() {
    let local = "process P { byte x; state a, b, c; init a; trans a -> b { effect x = 7; }, -> c { guard x; }; }";
    let text = format!("byte x = 1, y; {local} {} system async;", once("Q", "guard P.b; effect y = P->x + x;"));
    assert_eq!(values_at_end(&text, ["x", "y", "P->x", "P.x", "Q.b"]), [1, 8, 7, 7, 1]);
}

#[test]
fn a_rendezvous_passes_the_value_then_runs_the_receiver_then_the_sender() {
    let text = system("channel c; int x;", &["sync c!x + 3; effect x = x * 10;", "sync c?x; effect x = x + 1;"]);
    assert_eq!(values_at_end(&text, ["x"]), [40]);
}

#[test]
fn a_typed_message_is_wrapped_and_read_before_it_is_stored() {
    let text = system("channel {byte, int} c[0]; int x = 1, y = 258;", &["sync c!{y, x};", "sync c?{x, y};"]);
    assert_eq!(values_at_end(&text, ["x", "y"]), [2, 1]);
}

#[test]
fn a_send_meets_each_receiver_but_its_own_process() {
    assert_eq!(counts(&system("channel c;", &["sync c!;", "sync c?;", "sync c?;"])), (3, 2, 2));
    assert_eq!(counts(&system("channel c;", &["sync c!; }, a -> b { sync c?;"])), (1, 0, 1));
}

#[test]
fn a_buffer_keeps_order_and_blocks_when_full() {
    let sender = "process P { byte n; state a; init a; trans a -> a { sync c!{n, -n}; effect n = n + 1; }; }";
    let receiver = "process Q { state a, b, z; init a; trans a -> b { sync c?{x, y}; }, b -> z { sync c?{x, y}; }; }";
    let text = format!("channel {{byte, int}} c[2]; int x, y; {sender} {receiver} system async;");
    assert_eq!(values_at_end(&text, ["x", "y", "P->n"]), [1, -1, 4]);
}

#[test]
fn a_committed_process_goes_first() {
    let hurried = "process P { state a, b, c; init a; commit b; trans a -> b {}, b -> c {}; }";
    assert_eq!(counts(&format!("{hurried} {} system async;", once("Q", ""))), (6, 6, 1));
}

#[test]
fn a_property_process_is_an_automaton_and_no_part_of_the_state() {
    let property = "process bad { state late, first; init first; accept late; \
                    trans first -> late { guard P.b; }, late -> late {}; }";
    let model = model(&format!("{} {property} system async property bad;", once("P", "")));
    assert_eq!((model.variables().len(), model.rules().len()), (1, 1));
    let defaults: Vec<_> = model.claims().iter().filter(|claim| claim.by_default).collect();
    let [claim] = defaults.as_slice() else { panic!("{defaults:?}") };
    let ClaimKind::NoAcceptedRun(automaton) = &claim.kind else { panic!("{claim:?}") };
    let edges: Vec<_> = automaton.edges.iter().map(|edge| (edge.from, edge.to, edge.colours)).collect();
    assert_eq!((claim.name.as_str(), edges), ("bad", vec![(0, 1, 0), (1, 1, 1)]));
}

#[test]
fn a_failed_assertion_is_quoted() {
    let model = model("process P { byte x; state a; init a; assert a: x < 9, a: x  > 0; } system async;");
    let start = Trace::replay(&model, Vec::new(), None).unwrap();
    let finding = model.narrator().unwrap().explain("assertions", Evidence::Run(&start)).unwrap();
    assert_eq!(finding.sentences, ["P is in the state a, and its assertion `x  > 0` is false."]);
}

#[test]
fn long_chains_are_read_and_deep_nesting_is_refused() {
    let guarded = |guard: String| system("byte x;", &[&format!("guard {guard}; effect x = 1;")]);
    for operator in [" + ", " && ", " || "] {
        assert_eq!(counts(&guarded(vec!["!x"; 20_000].join(operator))), (2, 1, 1));
    }
    assert_eq!(counts(&guarded(format!("{}!x{}", "(".repeat(120), ")".repeat(120)))), (2, 1, 1));
    assert_refused(["(", "!", "x[", "x - "].map(|opening| (guarded(opening.repeat(20_000) + "x"), "nests more than")));
}

#[test]
fn mistakes_are_named_with_their_place() {
    assert_refused([
        (system("", &["guard y;"]), "test:2:54: there is no variable `y`"),
        (system("byte x", &[""]), "test:2:1: expected `,` or `;`, but found `process`"),
        (system("byte x, x;", &[""]), "`x` is declared twice"),
        (system("byte x[0];", &[""]), "the length 0 is not between 1 and 65535"),
        (system("byte x = 9999999999;", &[""]), "a decimal number below 2^31"),
        (system("byte x = 1 / 0;", &[""]), "no constant value"),
        (system("const byte x = 1;", &["effect x = 2;"]), "the constant `x` is assigned"),
        (system("byte x;", &["guard x[1];"]), "`x` is not an array"),
        (system("", &["guard P.z;"]), "the process `P` has no state `z`"),
        (system("", &["sync c!;"]), "there is no channel `c`"),
        (system("channel c;", &["sync c?y;"]), "there is no variable `y`"),
        (system("channel c; byte x;", &["sync c!;", "sync c?x;"]), "sends 0 of the 1 values"),
        (system("channel {byte} c[1];", &["sync c!;"]), "is 1, not 0"),
        (system("channel c[1];", &[""]), "a buffered channel needs a type"),
        (system("", &["/* unfinished"]), "this comment is never closed"),
        (once("P", ""), "but the file ends"),
        (once("P", "") + "system sync;", "`system sync` is not supported"),
        (once("P", "") + "system async property Q;", "there is no process `Q`"),
    ]);
}

#[test]
fn no_cut_of_a_file_is_taken_for_a_model() {
    let text =
        system("channel {byte} c[1]; /* é */ byte x[2] = {1, 2};", &["guard x[0] > 0; sync c!1; effect x[1] = 0;"]);
    for (end, _) in text.char_indices() {
        assert!(read(&Source::new("cut.dve", &text[..end]), &ReadOptions::default()).is_err());
    }
}
