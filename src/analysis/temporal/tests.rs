use std::ops::Range;

use fastrand::Rng;

use super::naive::Naive;
use super::random::{generate_counter_model, generate_token_game};
use crate::analysis::{Answer, CheckOptions, NO_RUNTIME_ERRORS, Outcome, Verdict, check};
use crate::encode::System;
use crate::engine::{
    EngineChoice, Options, Pause, Search, SearchContext, SearchRequirements, Stop, Stress, has_adapter,
};
use crate::input::Source;
use crate::model::{Cutoff, Expr, Fairness, Model, ModelBuilder, Rule};
use crate::notation::{self, ReadOptions};
use crate::property::{Atom, Formula, Property, Question, parse_file, random};

type Generator = fn(&mut Rng) -> (Model, Vec<Formula>);

const FAIRNESSES: [Fairness; 3] = [Fairness::None, Fairness::Weak, Fairness::Strong];

/// Half of them ask for progress, which is where fairness shows.
fn generate_properties(rng: &mut Rng, atoms: &[Formula]) -> Vec<Property> {
    let property = |number: u32| {
        let (is_ltl, is_progress) = (number < 4, number.is_multiple_of(2));
        let quantified = |path: Formula| if is_ltl { path } else { Formula::AllPaths(path.into()) };
        let depth = if is_progress { 1 } else { 3 };
        let mut formula = if is_ltl { random::ltl(rng, atoms, depth) } else { random::ctl(rng, atoms, depth) };
        if is_progress {
            formula = quantified(Formula::Always(quantified(Formula::Eventually(formula.into())).into()));
        }
        let name = formula.to_string();
        Property { name, question: if is_ltl { Question::Ltl(formula) } else { Question::Ctl(formula) } }
    };
    (0..14).map(property).collect()
}

fn check_properties(model: &Model, properties: &[Property], fairness: Fairness, options: &Options) -> Outcome {
    check(model, properties, CheckOptions { fairness: Some(fairness), ..CheckOptions::default() }, options)
}

fn get_expected_verdict(naive: &Naive, property: &Property) -> Verdict {
    match &property.question {
        Question::Ltl(formula) if naive.check_ltl(formula) => Verdict::Holds,
        Question::Ctl(formula) if naive.check_ctl(formula) => Verdict::Holds,
        _ => Verdict::Violated,
    }
}

/// Whether the loop of the answer's trace is fair, if there is one.
fn has_fair_loop(naive: &Naive, answer: &Answer) -> bool {
    let Some((trace, start)) = answer.trace.as_ref().and_then(|trace| Some((trace, trace.loop_start()?))) else {
        return true;
    };
    naive.is_fair(&Vec::from_iter(trace.states().skip(start)), &trace.steps()[start..])
}

fn as_ctl_property(formula: Formula) -> Property {
    Property { name: formula.to_string(), question: Question::Ctl(formula) }
}

/// Returns the verdicts under each fairness. Traces and findings must also equal those of the default engine.
fn compare_with_naive_checker(generate_model: Generator, seeds: Range<u64>, engine: EngineChoice) -> [Vec<Verdict>; 3] {
    let mut verdicts = [Vec::new(), Vec::new(), Vec::new()];
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let (model, atoms) = generate_model(&mut rng);
        let properties = generate_properties(&mut rng, &atoms);
        let stress = Stress { small_capacities: seed % 2 == 0, narrow_layout: seed % 4 == 0, ..Stress::default() };
        for (fairness, verdicts) in FAIRNESSES.into_iter().zip(&mut verdicts) {
            let naive = Naive::new(&model, fairness);
            let outcome =
                check_properties(&model, &properties, fairness, &Options { engine, stress, ..Options::default() });
            let reference = check_properties(&model, &properties, fairness, &Options::default());
            assert_eq!(outcome.stop, None, "seed {seed}, {fairness:?}");
            for ((property, answer), reference_answer) in
                properties.iter().zip(&outcome.answers).zip(&reference.answers)
            {
                let case = format!("seed {seed}, {fairness:?}: {}", property.name);
                assert_eq!(answer.verdict, get_expected_verdict(&naive, property), "{case}");
                assert_eq!(
                    (&answer.trace, &answer.finding),
                    (&reference_answer.trace, &reference_answer.finding),
                    "{case}"
                );
                assert!(answer.verdict == Verdict::Holds || !answer.finding.sentences.is_empty(), "{case}");
                assert!(has_fair_loop(&naive, answer), "{case}");
                verdicts.push(answer.verdict);
            }
        }
    }
    verdicts
}

#[test]
fn the_cpu_agrees_with_the_naive_checker() {
    let [none, weak, strong] = compare_with_naive_checker(generate_counter_model, 0..40, EngineChoice::Cpu);
    assert!(none != weak && weak != strong, "the cases do not tell the fairnesses apart");
}

#[test]
fn the_gpu_agrees_with_the_naive_checker() {
    if !has_adapter() {
        return;
    }
    compare_with_naive_checker(generate_counter_model, 0..2, EngineChoice::Gpu);
    compare_with_naive_checker(generate_token_game, 0..1, EngineChoice::Gpu);
}

#[test]
fn token_games_agree_with_the_naive_checker() {
    let [none, weak, strong] = compare_with_naive_checker(generate_token_game, 0..24, EngineChoice::Auto);
    assert!(none != weak && weak != strong, "the cases do not tell the fairnesses apart");
}

/// Checks `AG (formula <-> its truth table)`, so that a wrong mark on any state changes a verdict.
fn compare_every_state(seeds: Range<u64>, engine: EngineChoice) {
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let (model, atoms) =
            if seed % 4 == 3 { generate_counter_model(&mut rng) } else { generate_token_game(&mut rng) };
        let fairness = FAIRNESSES[seed as usize % 3];
        let naive = Naive::new(&model, fairness);
        let mut generate_operand = || Box::new(random::ctl(&mut rng, &atoms, 0));
        let paths = [
            Formula::Eventually(generate_operand()),
            Formula::Eventually(atoms[3].clone().into()),
            Formula::Until((!*generate_operand()).into(), generate_operand()),
            Formula::Always((!*generate_operand()).into()),
        ];
        let build_property = |path: Formula| {
            let formula = Formula::SomePath(path.into());
            let expected = naive.enumerate_ctl(&formula, &atoms[3]);
            let implications = [vec![!formula.clone(), expected.clone()], vec![formula, !expected]].map(Formula::Or);
            as_ctl_property(Formula::AllPaths(Formula::Always(Formula::And(implications.into()).into()).into()))
        };
        let properties = paths.map(build_property);
        // Small capacities also make a search of any size use the inverse kernel.
        let stress = Stress { small_capacities: seed % 5 != 4, narrow_layout: seed % 7 == 6, ..Stress::default() };
        let outcome =
            check_properties(&model, &properties, fairness, &Options { engine, stress, ..Options::default() });
        for answer in &outcome.answers {
            assert_eq!(answer.verdict, Verdict::Holds, "seed {seed}, {:?}: {}", outcome.stop, answer.name);
        }
    }
}

#[test]
fn fixpoints_are_exact_in_every_state() {
    compare_every_state(0..60, EngineChoice::Auto);
}

#[test]
fn fixpoints_are_exact_in_every_state_on_the_gpu() {
    if has_adapter() {
        compare_every_state(0..6, EngineChoice::Gpu);
    }
}

#[test]
fn token_games_have_an_inverse_kernel() {
    let stress = Stress { small_capacities: true, ..Stress::default() };
    let context = SearchContext::new(&Options { stress, ..Options::default() });
    for seed in 0..20 {
        let system = System::new(generate_token_game(&mut Rng::with_seed(seed)).0, Vec::new());
        let mut search = Search::new(system, SearchRequirements::default(), &context).unwrap();
        assert!(!search.can_search_backward(), "seed {seed}: the search is unfinished");
        while !search.is_finished() {
            search.advance(Pause::NEVER).unwrap();
        }
        assert!(search.can_search_backward(), "seed {seed}");
    }
}

#[test]
fn the_stem_of_a_fair_lasso_is_shortest() {
    let mut lasso_count = 0;
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let (model, atoms) =
            if seed % 2 == 0 { generate_counter_model(&mut rng) } else { generate_token_game(&mut rng) };
        let fairness = FAIRNESSES[1 + seed as usize / 2 % 2];
        let hold = !atoms[rng.usize(..3)].clone();
        let property = as_ctl_property(Formula::SomePath(Formula::Always(hold.clone().into()).into()));
        if model.rules().iter().any(|rule| rule.fairness_group.is_some()) {
            let answer = check_properties(&model, &[property], fairness, &Options::default()).answers.remove(0);
            let stem_length = answer.trace.as_ref().and_then(|trace| trace.loop_start());
            assert_eq!(stem_length, Naive::new(&model, fairness).find_stem_length(&hold), "seed {seed}");
            lasso_count += usize::from(get_trace_shape(&answer).is_some_and(|(length, start)| start < Some(length)));
        }
    }
    assert!(lasso_count >= 20, "{lasso_count} lassos");
}

#[test]
fn lassos_are_fair_where_local_searches_give_up() {
    let options = Options { stress: Stress { short_local_searches: true, ..Stress::default() }, ..Options::default() };
    for seed in 300..340 {
        let mut rng = Rng::with_seed(seed);
        let (model, atoms) =
            if seed % 2 == 0 { generate_counter_model(&mut rng) } else { generate_token_game(&mut rng) };
        let properties = generate_properties(&mut rng, &atoms);
        let fairness = FAIRNESSES[1 + seed as usize / 2 % 2];
        let naive = Naive::new(&model, fairness);
        let outcome = check_properties(&model, &properties, fairness, &options);
        let reference = check_properties(&model, &properties, fairness, &Options::default());
        assert_eq!((&outcome.stop, &outcome.warnings), (&None, &reference.warnings), "seed {seed}");
        for (answer, reference_answer) in outcome.answers.iter().zip(&reference.answers) {
            assert_eq!(answer.verdict, reference_answer.verdict, "seed {seed}: {}", answer.name);
            assert!(has_fair_loop(&naive, answer), "seed {seed}: {}", answer.name);
        }
    }
}

/// `middle` is nearer than both cycles and survives every elimination, since it lies between them.
#[test]
fn a_lasso_skips_a_nearer_state_that_only_joins_two_cycles() {
    let model = "process P { state start, detour, early, middle, exit, late, done; init start;
        trans start -> middle {}, start -> detour {}, detour -> early {}, early -> early {}, early -> middle {},
        middle -> exit {}, exit -> late {}, late -> late {}; } system async;";
    for answer in check_dve(model, "F P.done\nAF P.done", Fairness::Weak).answers {
        assert_eq!(
            (answer.verdict, get_trace_shape(&answer)),
            (Verdict::Violated, Some((3, Some(2)))),
            "{}",
            answer.name
        );
    }
}

/// Deepest-first passes alone would mark one state each, and take the square of the number of states.
#[test]
fn a_path_against_the_order_of_levels_takes_few_passes() {
    let mut builder = ModelBuilder::new("ladder");
    let height = builder.variable("height", 0..=3000, 0);
    // The multiplication keeps the steps from being inverted.
    builder.rule(Rule::new("up").when(height.get().below(3000)).then([height.set(height.get() * 1 + 1)]));
    builder.rule(Rule::new("down").when(height.get().above(0)).then([height.increase(-1)]));
    let model = builder.build().unwrap();
    let bottom = Formula::Atom(Atom::State(height.get().equals(0)), "bottom".into());
    let can_return = Formula::SomePath(Formula::Eventually(bottom.into()).into());
    let property = as_ctl_property(Formula::AllPaths(Formula::Always(can_return.into()).into()));
    let outcome = check_properties(&model, &[property], Fairness::None, &Options::default());
    assert_eq!(outcome.verdict(), Verdict::Holds);
    assert!(outcome.statistics.counters.lookups < 10 * 3000, "{} lookups", outcome.statistics.counters.lookups);
}

/// Each conjunct is made true at the start, so that an error in any one of them changes a verdict.
#[test]
fn wide_conjunctions_agree_with_the_naive_checker() {
    for seed in 200..240 {
        let mut rng = Rng::with_seed(seed);
        let (model, atoms) = generate_counter_model(&mut rng);
        let naive = Naive::new(&model, Fairness::None);
        let true_part = |index: u32| {
            let part = random::ctl(&mut rng, &atoms, 1 + index % 4);
            if naive.check_ctl(&part) { part } else { !part }
        };
        let mut parts: Vec<_> = (0..24).map(true_part).collect();
        let conjunction = Formula::And(parts.clone());
        let nested = random::ctl(&mut rng, &[conjunction.clone(), atoms[0].clone()], 2);
        let negated_index = rng.usize(..parts.len());
        parts[negated_index] = !parts[negated_index].clone();
        let properties = [conjunction, Formula::And(parts), nested]
            .map(|formula| Property { name: formula.to_string(), question: Question::Ctl(formula) });
        let engine = if seed == 200 && has_adapter() { EngineChoice::Gpu } else { EngineChoice::Cpu };
        let outcome = check_properties(&model, &properties, Fairness::None, &Options { engine, ..Options::default() });
        let verdicts: Vec<_> = outcome.answers.iter().map(|answer| answer.verdict).collect();
        assert_eq!(
            verdicts,
            [Verdict::Holds, Verdict::Violated, get_expected_verdict(&naive, &properties[2])],
            "seed {seed}"
        );
    }
}

#[test]
fn verdicts_under_a_cutoff_are_right_or_incomplete() {
    let (mut decided_count, mut incomplete_count) = (0, 0);
    for seed in 100..160 {
        let mut rng = Rng::with_seed(seed);
        let (model, atoms) = generate_counter_model(&mut rng);
        let (properties, fairness) = (generate_properties(&mut rng, &atoms), FAIRNESSES[seed as usize % 3]);
        let (mut builder, condition) = (model.extend(), Expr::all(atoms[..2].iter().filter_map(Formula::as_condition)));
        builder.cutoff(Cutoff { condition, cause: "too many".into(), element: String::new() });
        let outcome = check_properties(&builder.build().unwrap(), &properties, fairness, &Options::default());
        for (property, answer) in properties.iter().zip(&outcome.answers) {
            if answer.verdict == Verdict::Incomplete {
                assert!(matches!(outcome.stop, Some(Stop::Unbounded { .. })), "seed {seed}: {:?}", outcome.stop);
                incomplete_count += 1;
            } else {
                let expected = get_expected_verdict(&Naive::new(&model, fairness), property);
                assert_eq!(answer.verdict, expected, "seed {seed}: {}", property.name);
                decided_count += usize::from(outcome.stop.is_some());
            }
        }
    }
    assert!(decided_count > 40 && incomplete_count > 40, "{decided_count} decided, {incomplete_count} open");
}

fn check_dve(model: &str, properties: &str, fairness: Fairness) -> Outcome {
    let model = notation::read(&Source::new("test.dve", model), &ReadOptions::default()).unwrap().models.remove(0);
    check_properties(
        &model,
        &parse_file(&Source::new("properties", properties), &model).unwrap(),
        fairness,
        &Options::default(),
    )
}

fn get_trace_shape(answer: &Answer) -> Option<(usize, Option<usize>)> {
    answer.trace.as_ref().map(|trace| (trace.steps().len(), trace.loop_start()))
}

const SHOP: &str = "
    process Shop { state idle, asked, served, lost; init idle; trans idle -> asked {}, asked -> served {}; }
    process Clock { state tick; init tick; trans tick -> tick {}; }
    system async;";

#[test]
fn findings_say_where_a_formula_goes_wrong() {
    let properties = "Shop.asked leads to Shop.served\nShop.served precedes Shop.asked\n\
                      AG (Shop.asked -> AF Shop.served)\nAG EF Shop.idle";
    let answers = check_dve(SHOP, properties, Fairness::None).answers;
    let waits = ["At step 1, Shop.asked is true.", "From step 1 on, Shop.served is never true."];
    assert_eq!(answers[0].finding.sentences[..2], waits);
    assert!(answers[0].finding.sentences[2].contains("--fairness weak"));
    assert_eq!(answers[1].finding.sentences, [waits[0], "Up to step 1, Shop.served has never been true."]);
    assert_eq!(answers[2].finding.sentences, [waits[0], "At step 1, AF Shop.served is false.", waits[1]]);
    let lost = ["At step 1, EF Shop.idle is false.", "From step 1 on, Shop.idle cannot become true."];
    assert_eq!(answers[3].finding.sentences, lost);
    let (lasso, prefix) = (Some((2, Some(1))), Some((1, None)));
    assert_eq!(answers.iter().map(get_trace_shape).collect::<Vec<_>>(), [lasso, prefix, lasso, prefix]);
}

#[test]
fn a_trigger_that_never_occurs_gets_a_warning() {
    let outcome =
        check_dve(SHOP, "a: Shop.lost leads to Shop.idle\nb: Shop.asked leads to Shop.served", Fairness::Weak);
    assert_eq!(outcome.verdict(), Verdict::Holds);
    assert_eq!(outcome.warnings, ["The property `a` holds only because Shop.lost is never true."]);
}

#[test]
fn a_shallow_cycle_is_found_among_billions_of_states() {
    let model = "int x, y; process P { state a, b; init a;
        trans a -> a { effect x = x + 1; }, a -> a { effect y = y + 1; }, a -> b { guard x == 2; }, b -> b {}; }
        system async;";
    let outcome = check_dve(model, "G F P.a", Fairness::Strong);
    assert_eq!((outcome.verdict(), get_trace_shape(&outcome.answers[0])), (Verdict::Violated, Some((4, Some(3)))));
    assert!(outcome.statistics.states < 10_000);
}

#[test]
fn an_automaton_past_the_limit_is_refused_before_any_search() {
    let outcome = check_dve(SHOP, "invariant true\nfar: F (Shop.asked && X[30] Shop.served)", Fairness::None);
    assert!(
        matches!(&outcome.stop, Some(Stop::Unavailable(cause)) if cause.starts_with("far: the formula's automaton"))
    );
    assert_eq!(outcome.statistics.states, 0);
}

#[test]
fn a_condition_that_faults_is_reported() {
    let model =
        "byte i, a[2]; process P { state s; init s; trans s -> s { guard i < 2; effect i = i + 1, a[0] = 0; }; }
        system async;";
    for property in ["AG EF a[i] == 0", "G F a[i] == 0"] {
        let answers = check_dve(model, property, Fairness::None).answers;
        assert_eq!(answers[0].verdict, Verdict::Incomplete, "{property}");
        assert_eq!((&*answers[1].name, get_trace_shape(&answers[1])), (NO_RUNTIME_ERRORS, Some((2, None))));
    }
}
