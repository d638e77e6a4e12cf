//! `auto` moves a search to the GPU and back, and loses neither states nor work.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use statewave::analysis::{CheckOptions, check, explore};
use statewave::engine::{EngineChoice, EngineKind, Options, Progress, Stress};
use statewave::model::{Claim, ClaimKind, Model, ModelBuilder, Rule};
use statewave::property::{Property, Question};

use super::agreement::{NO_STRESS, SMALL_CAPACITIES, assert_agreement, grid, switches};
use super::{has_adapter, on, philosophers};

/// Asserts that `model` ends on `engine` with the CPU's counts, and that the search never starts again.
fn assert_search_continues(model: &Model, stress: Stress, engine: EngineKind) {
    let (most, went_back) = (AtomicU64::new(0), Arc::new(AtomicBool::new(false)));
    let flag = Arc::clone(&went_back);
    let listener = move |now: Progress| _ = flag.fetch_or(most.swap(now.states, Relaxed) > now.states, Relaxed);
    let options = Options { progress: Some(Arc::new(listener)), ..on(EngineChoice::Auto, stress) };
    let [found, expected] =
        [options, on(EngineChoice::Cpu, NO_STRESS)].map(|options| explore(model, &options).statistics);
    assert_eq!((found.complete, found.engine, went_back.load(Relaxed)), (true, engine, false), "{stress:?}");
    assert_eq!(
        (found.levels, found.transitions, found.deadlocks),
        (expected.levels, expected.transitions, expected.deadlocks)
    );
}

#[test]
fn a_wide_frontier_goes_to_the_device() {
    if has_adapter() {
        assert_search_continues(&philosophers(9), Stress { migrate_at: Some(30_000), ..NO_STRESS }, EngineKind::Gpu);
        let settings = [SMALL_CAPACITIES, NO_STRESS].map(|stress| Stress { migrate_at: Some(20), ..stress });
        assert_agreement(&[1, 5], 1, &settings.map(|stress| on(EngineChoice::Auto, stress)));
    }
}

#[test]
fn every_kind_of_table_comes_back_from_a_full_device() {
    // A bitmap, folded slots, plain slots, and a tree.
    let cases = [
        (grid(200, 1, 0), 125_000),
        (switches(14, 32), 215_000),
        (grid(200, 3, 1), 395_000),
        (grid(200, 1 << 20, 4), 395_000),
    ];
    for (model, bytes) in cases.into_iter().filter(|_| has_adapter()) {
        let stress = Stress { migrate_at: Some(1000), device_bytes: Some(bytes), ..SMALL_CAPACITIES };
        assert_search_continues(&model, stress, EngineKind::Cpu);
    }
}

#[test]
fn marks_and_traces_survive_both_moves() {
    if has_adapter() {
        let (model, there_and_back) =
            (philosophers(9), Stress { migrate_at: Some(1000), device_bytes: Some(1_700_000), ..NO_STRESS });
        let finishes = Property { name: String::new(), question: Question::Builtin(ClaimKind::CanAlwaysFinish) };
        let properties = [Property::from(&Claim::deadlock_free(true)), finishes];
        let [moved, plain] =
            [on(EngineChoice::Auto, there_and_back), on(EngineChoice::Cpu, NO_STRESS)].map(|options| {
                let unreduced = CheckOptions { no_reduction: true, ..CheckOptions::default() };
                let outcome = check(&model, &properties, unreduced, &options);
                let traces: Vec<_> =
                    outcome.answers.iter().map(|it| it.trace.as_ref().unwrap().steps().to_vec()).collect();
                (outcome.statistics.engine, outcome.statistics.states, traces)
            });
        assert_eq!(moved, plain);
    }
}

#[test]
fn a_trace_is_found_on_the_cpu_when_the_device_has_dropped_its_levels() {
    if has_adapter() {
        // The levels of these 40,000 states take 320 kB, and the visited set is a small bitmap.
        let mut builder = ModelBuilder::new("two counters");
        for name in ["x", "y"] {
            let counter = builder.variable(name, 0..=199, 0);
            builder.rule(Rule::new(name).when(counter.get().below(199)).then([counter.increase(1)]));
        }
        let model = builder.build().unwrap();
        let properties = [Property::from(&Claim::deadlock_free(true))];
        let unreduced = CheckOptions { no_reduction: true, ..CheckOptions::default() };
        let small_device = on(EngineChoice::Gpu, Stress { device_bytes: Some(300_000), ..SMALL_CAPACITIES });
        let [on_device, on_host] = [small_device, on(EngineChoice::Cpu, NO_STRESS)]
            .map(|options| check(&model, &properties, unreduced, &options));
        assert!(on_device.statistics.counters.discarded_states > 0, "{:?}", on_device.stop);
        assert!(on_host.answers[0].trace.is_some() && on_device.answers[0].trace == on_host.answers[0].trace);
    }
}

#[test]
fn values_that_only_spare_bits_held_are_carried_over() {
    if has_adapter() {
        // Random walks do not get far up a counter that most steps reset.
        let mut builder = ModelBuilder::new("slippery");
        let height = builder.variable("height", 0..=1000, 0);
        let wide = [(); 2].map(|()| builder.variable("wide", 0..=1 << 14, 0));
        builder.rule(Rule::new("climb").when(height.get().below(100)).then([height.increase(1)]));
        for variable in [wide; 8].concat() {
            builder.rule(Rule::new("slip").then([height.set(0), variable.set((1 << 13) - 1)]));
        }
        let stress = Stress { migrate_at: Some(380), ..NO_STRESS };
        let found = explore(&builder.build().unwrap(), &on(EngineChoice::Auto, stress)).statistics;
        assert_eq!((found.complete, found.states, found.engine), (true, 404, EngineKind::Gpu));
    }
}

#[test]
fn the_search_starts_again_on_the_cpu_when_the_device_is_lost() {
    if has_adapter() {
        let stress = Stress { migrate_at: Some(1000), lose_device_after: Some(6), ..NO_STRESS };
        let found = explore(&philosophers(9), &on(EngineChoice::Auto, stress)).statistics;
        assert_eq!((found.complete, found.states, found.transitions), (true, 92_205, 685_089));
        assert_eq!(found.engine, EngineKind::Cpu);
    }
}
