//! Seeded random models for differential tests.

use fastrand::Rng;

use crate::model::{Expr, Model, ModelBuilder, Rule, RuleId, Statement, VarId};
use crate::property::{Atom, Formula};

/// A bounded token game with up to a few hundred states, and atoms about it. It has the constructs that diagrams and
/// nets are lowered to: choices, loops, messages, tests for zero, resets, saturating counters and inclusive joins.
pub fn generate_token_game(rng: &mut Rng) -> (Model, Vec<Formula>) {
    let mut builder = ModelBuilder::new("token game");
    let has_token = |place: VarId| place.get().above(0);
    let mut processes = Vec::new();
    for process in 0..rng.usize(1..=3) {
        let add_place = |index| builder.variable(format!("p{process}_{index}"), 0..=1, i32::from(index == 0));
        processes.push((0..rng.usize(2..=5)).map(add_place).collect::<Vec<_>>());
    }
    let messages = ["m0", "m1"].map(|name| builder.variable(name, 0..=2, rng.i32(0..=1)));
    let places = processes.concat();
    let mut rule_count = 0;
    for process in &processes {
        for (index, &source) in process.iter().enumerate() {
            for alternative in 0..rng.usize(1..=2) {
                // The first alternative mostly moves on, and the token leaves after the last place.
                let target = if alternative == 0 && rng.u8(..8) > 0 { index + 1 } else { rng.usize(..=process.len()) };
                let mut rule = Rule::new(format!("t{rule_count}")).when(has_token(source)).then([source.increase(-1)]);
                rule.effect.extend(process.get(target).map(|place| place.increase(1)));
                let message = messages[rng.usize(..2)];
                let decrement = |place: VarId| Statement::when(has_token(place), [place.increase(-1)]);
                rule = match rng.u8(..20) {
                    0 | 1 => rule.when(has_token(message)).then([message.increase(-1)]),
                    2 | 3 => rule.when(message.get().below(2)).then([message.increase(1)]),
                    4 | 5 => rule.then([Statement::when(message.get().below(2), [message.increase(1)])]),
                    6 => rule.then([message.set(rng.i32(0..=1))]),
                    7 | 8 => rule.when(places[rng.usize(..places.len())].get().equals(0)),
                    9 => rule.when(Expr::any(messages.map(has_token))).then(messages.map(decrement)),
                    10 => Rule { choices: vec![vec![String::new(); 2]], ..rule }.then([message.set(Expr::choice(0))]),
                    _ => rule,
                };
                rule.fairness_group =
                    (rng.u8(..10) > 0).then(|| rule_count - u32::from(alternative == 1 && rng.u8(..4) == 0));
                builder.rule(rule);
                rule_count += 1;
            }
        }
    }
    let is_final = Expr::all(places.iter().map(|place| place.get().equals(0)));
    builder.final_when(is_final.clone());
    let atoms = [
        (Atom::State(has_token(places[rng.usize(..places.len())])), "place"),
        (Atom::State(has_token(messages[0])), "message"),
        (Atom::State(is_final), "final"),
        (Atom::Event(vec![RuleId(rng.u32(..rule_count))]), "event"),
    ];
    (builder.build().unwrap(), atoms.map(|(atom, text)| Formula::Atom(atom, text.into())).into())
}

/// A model of up to 27 states, and atoms about it. One in five has more fairness groups than fit a mark.
pub fn generate_counter_model(rng: &mut Rng) -> (Model, Vec<Formula>) {
    let mut builder = ModelBuilder::new("random");
    let variables = ["x", "y", "z"].map(|name| builder.variable(name, 0..=2, 0));
    let generate_test = |rng: &mut Rng| {
        let variable = variables[rng.usize(..3)].get();
        let value = rng.i32(0..3);
        if rng.bool() { variable.equals(value) } else { variable.differs(value) }
    };
    let rule_count = rng.u32(3..8);
    for number in 0..rule_count {
        let mut rule =
            Rule::new(format!("rule {number}")).when(Expr::all((0..rng.u8(1..3)).map(|_| generate_test(rng))));
        rule.fairness_group = (rng.u8(..6) > 0).then(|| rng.u32(..rule_count));
        let mut value = (variables[rng.usize(..3)].get() + rng.i32(1..3)) % 3;
        if rng.u8(..5) == 0 {
            rule.choices = vec![vec![String::new(); if rng.u8(..5) == 0 { 35 } else { 2 }]];
            value = (value + Expr::choice(0)) % 3;
        }
        builder.rule(rule.then([variables[rng.usize(..3)].set(value)]));
    }
    let mut atoms = Vec::from_fn(3, |_| Atom::State(generate_test(rng)));
    atoms.push(Atom::Event(vec![RuleId(rng.u32(..rule_count))]));
    let atoms = atoms.into_iter().zip(["a", "b", "c", "event"]).map(|(atom, text)| Formula::Atom(atom, text.into()));
    (builder.build().unwrap(), atoms.collect())
}
