//! Counts that are known from combinatorics, and what becomes of properties and traces.

use std::sync::LazyLock;

use super::sketch::System;
use crate::analysis::{self, CheckOptions, Outcome, Verdict, explore};
use crate::engine::{self, EngineChoice, Options, Stop, Stress};
use crate::input::Source;
use crate::model::{Fairness, Model, Symmetry, Trace};
use crate::property::{self, Logic, Property};

/// The CPU, also with a layout that must widen, and the GPU if there is one.
pub fn engines() -> Vec<Options> {
    static HAS_GPU: LazyLock<bool> = LazyLock::new(|| !engine::adapters().is_empty());
    let narrow = Options { stress: Stress { narrow_layout: true, ..Stress::default() }, ..Options::default() };
    let on = |engine| Options { engine, ..Options::default() };
    [narrow, on(EngineChoice::Cpu)].into_iter().chain(HAS_GPU.then(|| on(EngineChoice::Gpu))).collect()
}

/// `model`, made to find canonical forms by search.
pub fn searching(model: &Model) -> Model {
    let mut builder = model.extend();
    model.symmetry().into_iter().for_each(|it| builder.symmetry(Symmetry { program: None, ..it.clone() }));
    builder.build().unwrap()
}

fn objects(count: usize, words: impl Fn(usize) -> String) -> String {
    (0..count).map(|it| format!("a{it}:A {} ", words(it))).collect()
}

fn ring(count: usize) -> String {
    objects(count, |it| format!("a{it}-next-a{}", (it + 1) % count))
}

fn states(model: &Model, options: &Options) -> u64 {
    let outcome = explore(model, options);
    assert!(outcome.statistics.complete, "{:?}", outcome.stop);
    outcome.statistics.states
}

const SWITCH: &str = "on a:A a.n=0 a.n:=1";
const JOIN: &str = "join a:A b:A not{ a-knows-b } +a-knows-b +b-knows-a";

#[test]
fn both_engines_count_necklaces_multisets_and_graphs() {
    let pairs = objects(3, |it| format!("b{it}:B a{it}-core-b{it}"));
    for (graph, rules, expected) in [
        (ring(6), SWITCH, 14),
        (objects(7, |_| String::new()), "up a:A a.n=x if:x<2 a.n:=x+1", 36),
        (objects(4, |_| String::new()), JOIN, 11),
        (pairs, "on a:Thing a.n=0 a.n:=1", 20),
    ] {
        let model = System::new(&graph, rules).symmetric().model();
        assert!(model.symmetry().unwrap().program.is_some());
        engines().iter().for_each(|options| assert_eq!(states(&model, options), expected, "{rules}"));
        assert_eq!(states(&searching(&model), &engines()[0]), expected, "{rules}");
    }
}

#[test]
fn large_groups_are_searched_on_the_cpu_and_refused_on_a_gpu() {
    let grow = "grow a:A +b:A +b-next-a";
    let permute = "swap a:A b:A c:A d:A !injective -a-next-c -b-next-d +a-next-d +b-next-c";
    let rings = objects(7, |it| format!("a{it}-next-a{it}"));
    // The graphs on six vertices, the rooted trees of up to seven, and the partitions of seven.
    for (graph, rules, expected) in
        [(objects(6, |_| String::new()), JOIN, 156), ("a:A".into(), grow, 85), (rings, permute, 15)]
    {
        let model = System::new(&graph, rules).bounded(&[("A", 7)]).symmetric().model();
        assert_eq!(explore(&model, &Options::default()).statistics.states, expected, "{rules}");
        let on_gpu = explore(&model, &Options { engine: EngineChoice::Gpu, ..Options::default() });
        assert!(matches!(on_gpu.stop, Some(Stop::Unavailable(cause)) if cause.contains("--engine cpu")));
    }
}

#[test]
fn fixed_attributes_tell_objects_apart() {
    let model = System::new(&objects(3, |it| format!("a{it}.m={it}")), SWITCH).symmetric().model();
    assert!(model.symmetry().is_none());
    assert_eq!(states(&model, &Options::default()), 8);
}

fn decide(model: &Model, questions: &[(Logic, &str)], fairness: Fairness) -> Outcome {
    let parse = |&(logic, text): &(Logic, &str)| property::parse(logic, &Source::new("test", text), model).unwrap();
    let options = CheckOptions { fairness: Some(fairness), ..CheckOptions::default() };
    let outcome = analysis::check(model, &Vec::from_iter(questions.iter().map(parse)), options, &Options::default());
    for trace in outcome.answers.iter().filter_map(|answer| answer.trace.as_ref()) {
        assert_eq!(Trace::replay(model, trace.steps().into(), trace.loop_start()).as_ref(), Ok(trace));
    }
    outcome
}

#[test]
fn a_loop_of_orbits_is_repeated_until_the_objects_are_back() {
    let system = System::new(
        &format!("{} a2.n=1", ring(5)),
        "pass a:A b:A a-next-b a.n=1 a.n:=0 b.n:=1; bad_two a:A b:A a.n=1 b.n=1",
    );
    let outcome = decide(&system.symmetric().model(), &[(Logic::Ltl, "F bad_two")], Fairness::None);
    let trace = outcome.answers[0].trace.as_ref().unwrap();
    assert_eq!((outcome.verdict(), trace.steps().len() - trace.loop_start().unwrap()), (Verdict::Violated, 5));
    assert!(outcome.warnings.is_empty() && outcome.statistics.states < 5, "{outcome:?}");
}

#[test]
fn properties_that_tell_objects_apart_keep_their_verdicts() {
    let system = System::new(&ring(3), "on a:A a.n=0 a.n:=1; off a:A a.n=1 a.n:=0; bad_all not{ a:A a.n=0 }");
    let questions = [
        (Logic::Reach, "A0.n == 1 && A1.n == 0 && A2.n == 0"),
        (Logic::Reach, "A0.n + A1.n + A2.n == 2"),
        (Logic::Reach, "A0.n == 0 && A1.n == 1 && A2.n == 0"),
        (Logic::Ctl, "AG (A1.n == 1 -> EX A1.n == 0)"),
        (Logic::Ctl, "AG EF bad_all"),
        (Logic::Ltl, "G F A2.n == 1"),
        (Logic::Ltl, "G F off"),
    ];
    for (fairness, exceptions) in [(Fairness::None, 4), (Fairness::Weak, 6)] {
        let [plain, reduced] =
            [system.clone(), system.clone().symmetric()].map(|it| decide(&it.model(), &questions, fairness));
        let verdicts =
            |outcome: &Outcome| Vec::from_iter(outcome.answers.iter().map(|it| (it.name.clone(), it.verdict)));
        assert_eq!(verdicts(&plain), verdicts(&reduced));
        assert_eq!(reduced.warnings.iter().filter(|it| it.contains("without symmetry")).count(), exceptions);
    }
}

#[test]
fn findings_name_the_objects_of_the_real_run() {
    for first in 0..4 {
        let rules = "pass a:A b:A a-next-b a.n=1 a.n:=2 b.n:=1; bad_passed a:A a.n=2";
        let model = System::new(&format!("{} a{first}.n=1", ring(4)), rules).symmetric().model();
        let property = Property::from(&model.claims()[1]);
        let outcome = analysis::check(&model, &[property], CheckOptions::default(), &Options::default());
        assert_eq!(outcome.answers[0].finding.elements, [format!("A{first}")]);
    }
}
