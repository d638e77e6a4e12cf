use super::*;
use crate::model::{Expr, Interpreter, Meaning, ModelBuilder, Rule};

/// Starts with x = 6, y = 3, `a-b` = 7, `P->n` = 2, list = [4, 5], light = green, and every other value 0.
fn model() -> Model {
    let mut builder = ModelBuilder::new("names");
    let values = [("x", 6), ("y", 3), ("a-b", 7), ("P->n", 2), ("P.idle", 0), ("F", 0), ("Twin", 0), ("twin", 0)];
    for (name, initial) in values.into_iter().chain(["a", "b", "c", "same", "same"].map(|name| (name, 0))) {
        let variable = builder.variable(name, 0..=9, initial);
        builder.name(name, Meaning::Value(variable.get()));
    }
    let list = builder.array("list", 0..=9, &[4, 5]);
    builder.name("list", Meaning::Array(list));
    let light = builder.enumeration("light", vec!["red".into(), "green".into()], 1);
    builder.name("light", Meaning::Value(light.get()));
    let choices = vec![vec!["first".into(), "second".into()]];
    let pay = Rule { choices, ..Rule::new("pay") }.when(list.get(Expr::choice(0)).equals(5));
    for (name, rule) in [("Pay", pay), ("Ship\norder", Rule::new("ship").when(light.get().equals(0)))] {
        let rule = builder.rule(rule);
        builder.name(name, Meaning::Event(vec![rule]));
    }
    builder.build().unwrap()
}

fn formula(logic: Logic, text: &str) -> Formula {
    match parse(logic, &Source::new("test", text), &model()).unwrap_or_else(|error| panic!("{text}: {error}")).question
    {
        Question::Invariant(formula) | Question::Reach(formula) | Question::Ltl(formula) | Question::Ctl(formula) => {
            formula
        }
        other => panic!("{other:?}"),
    }
}

fn file(text: &str) -> Result<Vec<String>, String> {
    let show = |property: &Property| match &property.question {
        Question::Invariant(formula) => format!("{} = invariant {formula}", property.name),
        Question::Reach(formula) => format!("{} = reach {formula}", property.name),
        Question::Ltl(formula) => format!("{} = ltl {formula}", property.name),
        Question::Ctl(formula) => format!("{} = ctl {formula}", property.name),
        _ => format!("{} = bound", property.name),
    };
    let properties = parse_file(&Source::new("file", text), &model()).map_err(|error| error.to_string())?;
    Ok(properties.iter().map(show).collect())
}

#[test]
fn conditions_have_their_values() {
    let model = model();
    for text in [
        "x - y - 1 == 2",
        "x-y = 3 & -x + y * 2 == 0",
        "a-b == 7 and P->n == 2 and !P.idle and not p@IDLE",
        "a->b",
        "list[y - 2] == 5 && x mod 4 ≥ 2",
        "(x & y) == 2 && !(x & 1) && (x | y) == 7",
        "!(x & (1 << 3)) && !(x & 4 + 4) && (x & 1 << 2)",
        "(x > 1) + (y > 1) + (a || b) == 2",
        "light == green && light != \"red\"",
        "F == 0 && F + 1 == 1 && !F",
        "enabled(Pay) && !enabled(“ship  Order”) && !deadlock && !final",
        "TRUE xor false",
        "x == 6 <-> y == 3 // as at the start",
    ] {
        let condition = formula(Logic::Invariant, text).as_condition().unwrap();
        assert_eq!(Interpreter::new(&model).holds(&condition, &model.initial_state()), Ok(true), "{text}");
    }
}

#[test]
fn spellings_print_as_one_form_that_parses_back() {
    let ltl = [
        ("[](a -> <>b)", "G (a -> F b)"),
        ("always (a implies eventually b)", "G (a -> F b)"),
        ("□(a → ◇b)", "G (a -> F b)"),
        ("a leads to b", "G (a -> F b)"),
        ("GFa & XXb", "G F a && X X b"),
        ("F F", "F F"),
        ("G x > 1 | b", "G (x > 1) || b"),
        ("a U b U c", "a U (b U c)"),
        ("a & b V c", "a && (b R c)"),
        ("a -> b -> c", "a -> (b -> c)"),
        ("H (a S Y b) W Z c", "H (a S Y b) W !Y !c"),
        ("X[2] a /\\ F[1:2] b", "X X a && X (b || X b)"),
        ("'Pay' precedes \"Ship order\"", "G (\"Ship order\" -> O 'Pay')"),
        ("never a and never b", "G !a && G !b"),
        ("Pay at most once", "G (Pay -> X G !Pay)"),
        ("a occurs at least 1 time", "!G !(a && !Y a)"),
    ];
    let ctl = [
        ("AG (a -> EF b)", "AG (a -> EF b)"),
        ("A [ a & b U c ]", "A[(a && b) U c]"),
        ("AGEFa", "AG EF a"),
        ("E(a W A X b)", "E[a W AX b]"),
        ("possibly a", "EF a"),
    ];
    for (logic, cases) in [(Logic::Ltl, &ltl[..]), (Logic::Ctl, &ctl[..])] {
        for (text, printed) in cases {
            assert_eq!(formula(logic, text).to_string(), *printed);
            assert_eq!(formula(logic, printed).to_string(), *printed);
        }
    }
}

#[test]
fn refusals_name_the_cause() {
    let doubling = format!("{}a{}", "(a <-> ".repeat(30), ")".repeat(30));
    for (logic, text, message) in [
        (Logic::Ltl, "F \"Ship oder\"", "1:3: the model has nothing named \"Ship oder\"; did you mean \"Ship order\"?"),
        (Logic::Ltl, "F P.idel", "did you mean P.idle?"),
        (Logic::Ltl, "F TWIN", "could be \"Twin\" or \"twin\""),
        (Logic::Ltl, "F same", "several things in the model are named"),
        (Logic::Ltl, "G (a", "expected `)`, found the end"),
        (Logic::Ltl, "G a)", "never opened"),
        (Logic::Ltl, "F \"Pay", "never closed"),
        (Logic::Ltl, "", "expected a name"),
        (Logic::Ltl, "AG a", "no path quantifiers"),
        (Logic::Ltl, "never a and b", "unclear how much `never` applies to"),
        (Logic::Ltl, "Pay at most 2000000000 times", "to count so far"),
        (Logic::Ltl, "F[0:2000000000] a", "levels deep"),
        (Logic::Ctl, "AG F a", "`F a` has no path quantifier"),
        (Logic::Ctl, "AG O a", "looks at the past"),
        (Logic::Invariant, "G a", "cannot have a temporal operator"),
        (Logic::Invariant, "Pay + 1", "no number"),
        (Logic::Invariant, "list[2]", "index 2 is outside list"),
        (Logic::Invariant, "list", "is an array"),
        (Logic::Invariant, "y && x & 1", "need parentheses"),
        (Logic::Invariant, "x & 1 == 1", "need parentheses"),
        (Logic::Ltl, "G x & 1", "need parentheses"),
        (Logic::Invariant, "1 < x < 3", "cannot be chained"),
        (Logic::Invariant, "x < 99999999999", "does not fit 32 bits"),
        (Logic::Invariant, &"(".repeat(100_000), "levels deep"),
        (Logic::Invariant, &"!".repeat(100_000), "levels deep"),
        (Logic::Invariant, &"x * ".repeat(100_000), "levels deep"),
        (Logic::Invariant, &doubling, "once written out"),
    ] {
        let error = parse(logic, &Source::new("test", text), &model()).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn long_flat_formulas_are_not_nesting() {
    assert_eq!(formula(Logic::Invariant, &vec!["x + y + 1 > 0"; 1000].join(" & ")).operands().len(), 1000);
    assert!(formula(Logic::Reach, &vec!["x"; 1000].join(" + ")).is_propositional());
}

#[test]
fn a_file_has_one_property_a_line() {
    let text = "# notes: none\r\n\r\nreq #1: Pay leads to \"Ship order\" # why: because\r\n\"a: b\": invariant x > 1\n\
                can: EF a;\nmost: bound x + y\nreach b\nltl spin { [] a }\nLTLSPEC NAME n := F[0:1] a -- comment";
    let expected = [
        "req #1 = ltl G (Pay -> F \"Ship order\")",
        "a: b = invariant x > 1",
        "can = ctl EF a",
        "most = bound",
        "reach b = reach b",
        "spin = ltl G a",
        "n = ltl a || X a",
    ];
    assert_eq!(file(text).unwrap(), expected);
    assert!(file("p: F a\np: F b").unwrap_err().starts_with("file:2:1: an earlier property is also named"));
    assert!(file("p: a").unwrap_err().contains("put `invariant` or `reach` before it"));
    assert!(file("# nothing").unwrap_err().contains("has no property"));
}

#[test]
fn contest_formulas_get_their_logic() {
    let fireable = "<is-fireable><transition> Pay </transition></is-fireable>";
    let few = "<integer-le><tokens-count><place>x</place><place>a-b</place></tokens-count>\
               <integer-constant>3</integer-constant></integer-le>";
    let set = |formulas: &[(&str, String)]| {
        let property =
            |(id, formula): &(_, _)| format!("<property><id>{id}</id><formula>{formula}</formula></property>");
        let properties: String = formulas.iter().map(property).collect();
        file(&format!("<property-set xmlns='http://mcc.lip6.fr/'>{properties}</property-set>"))
    };
    let formulas = [
        ("r", format!("<exists-path><finally>{few}</finally></exists-path>")),
        ("i", format!("<all-paths><globally>{fireable}</globally></all-paths>")),
        ("LTL-0", format!("<all-paths><next>{fireable}</next></all-paths>")),
        ("CTL-0", format!("<all-paths><next>{fireable}</next></all-paths>")),
        ("b", "<place-bound><place>x</place></place-bound>".into()),
    ];
    let expected = [
        "r = reach x + \"a-b\" <= 3",
        "i = invariant enabled(Pay)",
        "LTL-0 = ltl X enabled(Pay)",
        "CTL-0 = ctl AX enabled(Pay)",
        "b = bound",
    ];
    assert_eq!(set(&formulas).unwrap(), expected);
    assert!(set(&[("b", "<place-bound><place>Pay</place></place-bound>".into())]).unwrap_err().contains("not a place"));
    let deep = format!("{}<true/>{}", "<negation>".repeat(201), "</negation>".repeat(201));
    assert!(set(&[("d", deep)]).unwrap_err().contains("levels deep"));
}
