use fastrand::Rng;

use super::{ProgressCertificate, Transience};
use crate::analysis::fairness::FairnessGroups;
use crate::analysis::temporal::naive::Naive;
use crate::analysis::temporal::random::generate_token_game;
use crate::analysis::{CheckOptions, Verdict, check};
use crate::encode::System;
use crate::engine::{Options, Stress};
use crate::input::Source;
use crate::model::{ClaimKind, Expr, Fairness, Interpreter, Model, ModelBuilder, Rule};
use crate::notation::{self, ReadOptions, bpmn};
use crate::property::{Atom, Formula, Property, Question};

fn build_livelock_condition(model: &Model) -> Expr {
    let certificate = ProgressCertificate::new(&System::new(model.clone(), Vec::new())).unwrap();
    certificate.build_livelock_condition(model.is_final()).unwrap()
}

fn is_reachable(model: &Model, condition: &Expr) -> bool {
    let interpreter = Interpreter::new(model);
    Naive::new(model, Fairness::None).list_states().iter().any(|state| interpreter.holds(condition, state).unwrap())
}

fn read_bpmn(text: String) -> Model {
    notation::read(&Source::new("test.bpmn", &text), &ReadOptions::default()).unwrap().models.remove(0)
}

#[test]
fn loops_with_a_free_exit_need_no_probe() {
    for text in [bpmn::generate::choreography(3), bpmn::generate::parallel(3)] {
        assert_eq!(build_livelock_condition(&read_bpmn(text)).as_const(), Some(0));
    }
}

#[test]
fn a_loop_that_waits_for_a_message_is_certified_by_its_probe() {
    let model = read_bpmn(bpmn::generate::supply_chain(2));
    let condition = build_livelock_condition(&model);
    assert_eq!(condition.as_const(), None);
    assert!(!is_reachable(&model, &condition));
}

#[test]
fn option_to_complete_agrees_with_the_naive_checker() {
    // The number of deadlock-free models that are certified, that hold without a certificate, and that have a livelock.
    let mut case_counts = [0; 3];
    for seed in 0..300 {
        let (model, _) = generate_token_game(&mut Rng::with_seed(seed));
        let is_final = Formula::Atom(Atom::State(model.is_final().clone()), "final".into());
        let can_finish = Formula::SomePath(Formula::Eventually(is_final.into()).into());
        let holds =
            Naive::new(&model, Fairness::None).check_ctl(&Formula::AllPaths(Formula::Always(can_finish.into()).into()));
        let property = Property { name: "completes".into(), question: Question::Builtin(ClaimKind::CanAlwaysFinish) };
        let options = CheckOptions { no_reduction: true, ..CheckOptions::default() };
        let stress = Stress { small_capacities: seed % 2 == 0, ..Stress::default() };
        let outcome = check(&model, &[property], options, &Options { stress, ..Options::default() });
        assert_eq!(outcome.answers[0].verdict, if holds { Verdict::Holds } else { Verdict::Violated }, "seed {seed}");
        if !is_reachable(&model, &model.has_no_step().and(!model.is_final().clone())) {
            let is_certified = !is_reachable(&model, &build_livelock_condition(&model));
            assert!(holds || !is_certified, "seed {seed}");
            case_counts[usize::from(!is_certified) + usize::from(!holds)] += 1;
        }
    }
    assert!(case_counts.iter().all(|&count| count >= 3), "{case_counts:?}");
}

#[test]
fn a_persistent_set_without_a_decreasing_step_is_not_certified() {
    let mut builder = ModelBuilder::new("starved");
    let token = builder.variable("token", 0..=1, 1);
    builder.rule(Rule::new("spin").when(token.get().above(0)));
    builder.rule(Rule::new("finish").when(token.get().above(0)).then([token.increase(-1)]));
    builder.final_when(token.get().equals(0));
    let model = builder.build().unwrap();
    assert_eq!(build_livelock_condition(&model).as_const(), Some(0));
    let mut system = System::new(model.clone(), Vec::new());
    system.set_persistent_sets(vec![vec![0]]);
    let condition = ProgressCertificate::new(&system).unwrap().build_livelock_condition(model.is_final()).unwrap();
    assert!(is_reachable(&model, &condition));
}

/// The labels of the steps that a fair cycle of `model` may enable.
fn list_recurrent_labels(model: &Model, fairness: Fairness, invariant: &Expr) -> Vec<String> {
    let transience = Transience::new(model, &FairnessGroups::new(model, fairness), invariant, 100_000);
    let steps = model.steps().zip(transience.is_never_enabled).filter(|&(_, is_never_enabled)| !is_never_enabled);
    steps.map(|(step, _)| model.label(step)).collect()
}

#[test]
fn strong_fairness_excludes_every_loop_with_a_free_exit() {
    let model = read_bpmn(bpmn::generate::choreography(3));
    assert_eq!(list_recurrent_labels(&model, Fairness::Strong, &true.into()), [""; 0]);
    let labels = list_recurrent_labels(&model, Fairness::Weak, &true.into());
    assert!(
        labels.iter().any(|label| label.ends_with("-> yes")) && !labels.iter().any(|label| label.contains("Confirm"))
    );
}

#[test]
fn a_loop_whose_exit_needs_a_message_is_not_excluded() {
    let labels = list_recurrent_labels(&read_bpmn(bpmn::generate::supply_chain(2)), Fairness::Strong, &true.into());
    assert!(labels.iter().any(|label| label.contains("is late")), "{labels:?}");
    assert!(!labels.iter().any(|label| label.starts_with("Retry") || label.starts_with("Goods")), "{labels:?}");
}

#[test]
fn a_step_that_breaks_the_invariant_opens_its_loop() {
    let mut builder = ModelBuilder::new("ring");
    let places = [1, 0, 0].map(|tokens| builder.variable("place", 0..=1, tokens));
    for (group, (source, target)) in (0..).zip([(0, 1), (1, 2), (2, 0)]) {
        let rule = Rule { fairness_group: Some(group), ..Rule::new("move") };
        builder.rule(
            rule.when(places[source].get().above(0)).then([places[source].increase(-1), places[target].increase(1)]),
        );
    }
    let model = builder.build().unwrap();
    assert_eq!(list_recurrent_labels(&model, Fairness::Strong, &true.into()).len(), 3);
    assert_eq!(list_recurrent_labels(&model, Fairness::Strong, &places[2].get().equals(0)).len(), 0);
}
