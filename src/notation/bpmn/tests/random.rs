//! Random walks in random diagrams, against the shortcuts that the lowering takes from the drawing.

use std::collections::BTreeSet;

use super::sketch::{model, read, xml};
use crate::model::{ClaimKind, Interpreter, Meaning, Model, State, Step};
use crate::notation::Network;

type Flow = (&'static str, &'static str);

/// Flows that each leave a node which `starts` or an earlier flow leads to.
fn flows(random: &mut fastrand::Rng, starts: &[&'static str], ids: &[&'static str]) -> BTreeSet<Flow> {
    let mut reached = starts.to_vec();
    let mut next = || {
        let flow = (reached[random.usize(..reached.len())], ids[random.usize(..ids.len())]);
        reached.push(flow.1);
        flow
    };
    (0..14).map(|_| next()).collect()
}

fn sketch(flows: &BTreeSet<Flow>) -> String {
    flows.iter().map(|(from, to)| format!(" {from}>{to}")).collect()
}

/// Calls `visit` with the steps so far, the state, and the steps that it enables.
fn walk(model: &Model, random: &mut fastrand::Rng, mut visit: impl FnMut(&[Step], &State, &[(Step, State)])) {
    let (mut interpreter, mut run, mut state) = (Interpreter::new(model), Vec::new(), model.initial_state());
    for _ in 0..150 {
        let successors = interpreter.successors(&state).unwrap();
        visit(&run, &state, &successors);
        let is_cut = model.cutoffs().iter().any(|cutoff| interpreter.holds(&cutoff.condition, &state).unwrap());
        match random.choice(successors).filter(|_| !is_cut) {
            Some((step, next)) => (run, state) = ([run, vec![step]].concat(), next),
            None => (run, state) = (Vec::new(), model.initial_state()),
        }
    }
}

/// A flow that is taken to be safe has the range 0 to 1, so a wrong guess there is a fault of the model.
#[test]
fn no_step_faults_and_no_second_end_is_missed() {
    let ids = ["A", "B", "C", "x", "x2", "p", "p2", "o", "o2", "g", "e", "e", "T", "U", "V", "W", "K", "n"];
    let fixed = "on.timer:t,host=A,cancelActivity=false on.signal:u,host=n,ref=go throw.signal:T,ref=go \
        catch.signal:U,ref=go end.terminate:V catch.timer:W sub:n{ throw.escalation:z s2>z>D } \
        on.escalation:v,host=n,cancelActivity=false task:K{ <standardLoopCharacteristics/> }";
    let mut second_ends = 0;
    for (seed, network) in (0..90).zip([Network::Bag, Network::FifoGlobal, Network::Rendezvous].into_iter().cycle()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let drawn = sketch(&flows(&mut random, &["s", "t", "u", "v"], &ids));
        let text =
            xml(&format!("process:a{{ {fixed} s>x3>A x3>e {drawn} }} process:b{{ start.message:m m>R }} A~m R~K"));
        let model = read(&text, network).models.remove(0);
        let claim = model.claims().iter().find(|claim| claim.name == "proper-completion").unwrap();
        let ClaimKind::Never(improper) = &claim.kind else { panic!("{claim:?}") };
        walk(&model, &mut random, |run, state, _| {
            let ends = |step: &&Step| model.rule(step.rule).element == "e";
            if run.last().filter(ends).is_some() && run.iter().filter(ends).count() == 2 {
                assert!(Interpreter::new(&model).holds(improper, state).unwrap(), "{drawn}");
                second_ends += 1;
            }
        });
    }
    assert!(second_ends > 20);
}

/// The flows into `join` that a token on `flow` can reach without passing `join`.
fn prospects(flows: &BTreeSet<Flow>, flow: Flow, join: &str) -> BTreeSet<Flow> {
    let (mut seen, mut open) = (BTreeSet::new(), vec![flow]);
    while let Some(flow) = open.pop() {
        if seen.insert(flow) && flow.1 != join {
            open.extend(flows.iter().filter(|next| next.0 == flow.1));
        }
    }
    seen.into_iter().filter(|flow| flow.1 == join).collect()
}

#[test]
fn an_inclusive_join_is_enabled_exactly_as_the_standard_words_it() {
    let mut waits = 0;
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let flows = flows(&mut random, &["s"], &["o", "o", "o2", "p", "x", "x2", "A", "B", "C", "D", "E", "F"]);
        let model = model(&sketch(&flows));
        let holds_token = |flow: &&Flow, state: &State| {
            let meaning = model.names().iter().find(|(name, _)| *name == format!("{}-{}", flow.0, flow.1));
            matches!(meaning, Some((_, Meaning::Value(tokens))) if Interpreter::new(&model).holds(tokens, state).unwrap())
        };
        walk(&model, &mut random, |_, state, successors| {
            let filled: BTreeSet<Flow> = flows.iter().filter(|flow| holds_token(flow, state)).copied().collect();
            let has_arrived = filled.iter().any(|flow| flow.1 == "o");
            let mut reach = filled.iter().map(|&flow| prospects(&flows, flow, "o"));
            let must_wait = reach.any(|reach| !reach.is_empty() && reach.is_disjoint(&filled));
            let is_enabled = successors.iter().any(|(step, _)| model.rule(step.rule).element == "o");
            assert_eq!(is_enabled, has_arrived && !must_wait, "{} with tokens on {filled:?}", sketch(&flows));
            waits += usize::from(has_arrived && must_wait);
        });
    }
    assert!(waits > 100);
}
