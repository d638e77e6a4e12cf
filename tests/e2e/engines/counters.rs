//! The work counters show that no search repeats its work, and that states stay on the device.

use statewave::analysis::{CheckOptions, Verdict, check, explore};
use statewave::engine::{EngineChoice, Stress};
use statewave::model::{Claim, Model, ModelBuilder, Rule};
use statewave::property::Property;

use super::{has_adapter, on, philosophers};

const DISCRETE: Stress = Stress { discrete_profile: true, ..super::agreement::NO_STRESS };

/// A counter that runs up to 100, but only once 14 switches are all on, which random walks seldom see.
fn create_late_counter() -> Model {
    let mut builder = ModelBuilder::new("late counter");
    let switches = Vec::from_fn(14, |_| builder.variable("switch", 0..=1, 0));
    let counter = builder.variable("counter", 0..=i32::MAX, 0);
    let mut count = Rule::new("count").when(counter.get().below(100)).then([counter.increase(1)]);
    for switch in switches {
        builder.rule(Rule::new("on").when(switch.get().equals(0)).then([switch.set(1)]));
        count = count.when(switch.get().equals(1));
    }
    builder.rule(count);
    builder.build().unwrap()
}

#[test]
fn widening_a_field_discards_no_state() {
    for engine in [EngineChoice::Cpu].into_iter().chain(has_adapter().then_some(EngineChoice::Gpu)) {
        let statistics =
            explore(&create_late_counter(), &on(engine, Stress { narrow_layout: true, ..DISCRETE })).statistics;
        assert_eq!((statistics.states, statistics.transitions), ((1 << 14) + 100, 14 * (1 << 13) + 100));
        assert_eq!(statistics.counters.discarded_states, 0);
        assert!(statistics.counters.migrated_states >= 1 << 14, "{:?}", statistics.counters);
    }
}

#[test]
fn a_trace_from_the_gpu_transfers_less_than_a_byte_for_each_state() {
    if has_adapter() {
        let property = Property::from(&Claim::deadlock_free(true));
        let check_options = CheckOptions { no_reduction: true, ..CheckOptions::default() };
        let outcome = check(&philosophers(10), &[property], check_options, &on(EngineChoice::Gpu, DISCRETE));
        assert_eq!(outcome.verdict(), Verdict::Violated);
        assert_eq!(outcome.answers[0].trace.as_ref().unwrap().steps().len(), 20);
        let counters = outcome.statistics.counters;
        assert!(counters.transferred_bytes < outcome.statistics.states, "{counters:?}");
        assert!(
            counters.pipelines <= 1 && counters.discarded_states == 0 && counters.rehashed_keys == 0,
            "{counters:?}"
        );
        assert!((outcome.statistics.states - 1..outcome.statistics.transitions).contains(&counters.lookups));
    }
}

/// Each of 256 `done` states follows the accepted cycle, but is nearer to the initial state than that cycle is.
#[test]
fn states_that_follow_an_accepted_cycle_cost_no_sweeps_of_their_own() {
    const MODEL: &str = "int value; byte bit_count;
        process P { state choose, first, second, repeat, done; init choose; trans
            choose -> choose { guard bit_count < 8; effect value = 2 * value, bit_count = bit_count + 1; },
            choose -> choose { guard bit_count < 8; effect value = 2 * value + 1, bit_count = bit_count + 1; },
            choose -> done { guard bit_count == 8; }, choose -> first { guard bit_count == 8; },
            first -> second {}, second -> repeat {}, repeat -> repeat {}, repeat -> done {};
        } system async;";
    for engine in ["cpu"].into_iter().chain(has_adapter().then_some("gpu")) {
        let arguments = ["check", "-", "--json", "--engine", engine, "--ltl", "F G not P.repeat"];
        let result = crate::command::piped(&arguments, MODEL).exits(1).json();
        assert_eq!(result["properties"][0]["trace"]["loop_start"], 11);
        assert!(result["counters"]["submissions"].as_u64().unwrap() < 2000, "{}", result["counters"]);
    }
}
