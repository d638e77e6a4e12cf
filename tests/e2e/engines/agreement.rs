//! The interpreter, the CPU and the GPU give the same counts and the same traces.

use statewave::analysis::{CheckOptions, NO_RUNTIME_ERRORS, Verdict, check, explore};
use statewave::engine::{EngineChoice, Options, Stop, Stress};
use statewave::model::{ClaimKind, Expr, Model, ModelBuilder, Rule};
use statewave::property::{Atom, Formula, Property, Question};

use super::oracle::Oracle;
use super::{has_adapter, on, philosophers, random};

pub const NO_STRESS: Stress = Stress {
    small_capacities: false,
    short_local_searches: false,
    narrow_layout: false,
    spurious_failures: false,
    lose_device_after: None,
    device_bytes: None,
    migrate_at: None,
    partition_count: None,
    tabular_kernel: false,
    discrete_profile: false,
};
pub const SMALL_CAPACITIES: Stress = Stress { small_capacities: true, spurious_failures: true, ..NO_STRESS };
const NARROW_LAYOUT: Stress = Stress { narrow_layout: true, ..SMALL_CAPACITIES };

/// Returns the width of a state.
fn assert_counts(model: &Model, oracle: &Oracle, options: &Options) -> u32 {
    let (outcome, context) =
        (explore(model, options), format!("{} on {:?} with {:?}", model.name(), options.engine, options.stress));
    if let Some(faulty) = &oracle.faulty {
        assert!(matches!(outcome.stop, Some(Stop::Fault(_))), "{context}: {:?}", outcome.stop);
        assert_eq!((outcome.answers[0].name.as_str(), outcome.verdict()), (NO_RUNTIME_ERRORS, Verdict::Violated));
        assert_eq!(
            Some(outcome.answers[0].trace.as_ref().unwrap().steps()),
            oracle.trace(|it| it == faulty).as_deref(),
            "{context}"
        );
        return outcome.statistics.state_bits;
    }
    let found = &outcome.statistics;
    assert_eq!(
        (found.complete, outcome.stop.is_none()),
        (oracle.is_complete(), oracle.is_complete()),
        "{context}: {:?}",
        outcome.stop
    );
    assert_eq!(found.levels, oracle.levels.iter().map(|level| level.len() as u64).collect::<Vec<_>>(), "{context}");
    assert_eq!(found.states as usize, oracle.states().count(), "{context}");
    assert_eq!(found.transitions as usize, oracle.edges.values().map(Vec::len).sum::<usize>(), "{context}");
    assert_eq!(
        found.deadlocks as usize,
        oracle.states().filter(|state| oracle.is_deadlock(state)).count(),
        "{context}"
    );
    found.state_bits
}

fn assert_answers(model: &Model, oracle: &Oracle, condition: &Expr, measure: &Expr, options: &Options) {
    let questions = [
        Question::Builtin(ClaimKind::DeadlockFree),
        Question::Invariant(!Formula::Atom(Atom::State(condition.clone()), "it".into())),
        Question::Bound(measure.clone()),
        Question::Builtin(ClaimKind::CanAlwaysFinish),
    ];
    let properties = questions.map(|question| Property { name: String::new(), question });
    let outcome = check(model, &properties, CheckOptions { no_reduction: true, ..CheckOptions::default() }, options);
    let context = format!("{} on {:?} with {:?}: {:?}", model.name(), options.engine, options.stress, outcome.stop);
    let unless_cut = |verdict| if oracle.is_complete() { verdict } else { Verdict::Incomplete };
    let (deadlock, hopeful) = (oracle.trace(|state| oracle.is_deadlock(state)), oracle.hopeful());
    let doomed = deadlock.clone().or_else(|| oracle.trace(|state| !hopeful.contains(state)));
    for (at, expected) in [(0, deadlock), (1, oracle.trace(|state| oracle.value(condition, state) != 0)), (3, doomed)] {
        let answer = &outcome.answers[at];
        assert_eq!(
            answer.verdict,
            if expected.is_some() { Verdict::Violated } else { unless_cut(Verdict::Holds) },
            "{at} {context}"
        );
        if let Some((expected, trace)) = expected.as_ref().map(|steps| (steps, answer.trace.as_ref().unwrap())) {
            let shown = if trace.loop_start().is_some() { &trace.steps()[..expected.len()] } else { trace.steps() };
            assert_eq!(shown, expected, "{at} {context}");
        }
    }
    let highest = oracle.states().map(|state| oracle.value(measure, state)).max().unwrap();
    assert_eq!(outcome.answers[2].verdict, unless_cut(Verdict::Value(highest)), "{context}");
}

/// Tries `count` models of each ballast, taking turns among `settings`. Returns the widest state and the most states.
pub fn assert_agreement(ballasts: &[usize], count: usize, settings: &[Options]) -> (u32, usize) {
    let (mut widest, mut largest, mut turns) = (0, 0, settings.iter().cycle());
    for &ballast in ballasts {
        let models = (ballast as u64 * 1000..).map(|seed| random::model(seed, ballast, false));
        let sizeable =
            |model: &Model| Oracle::new(model, 2500).is_some_and(|it| it.states().count() > 40 && it.faulty.is_none());
        for (model, mut generator) in models.filter(|(model, _)| sizeable(model)).take(count) {
            let (oracle, options) = (Oracle::new(&model, usize::MAX).unwrap(), turns.next().unwrap());
            widest = widest.max(assert_counts(&model, &oracle, options));
            largest = largest.max(oracle.states().count());
            let condition = Expr::all([generator.condition(1), generator.condition(0), generator.condition(0)]);
            assert_answers(&model, &oracle, &condition, &generator.value(2), options);
        }
    }
    (widest, largest)
}

fn assert_faults_and_nets(count: u64, settings: &[Options]) {
    let mut faults = 0;
    for (seed, options) in (0..count).zip(settings.iter().cycle()) {
        for model in [random::model(seed, seed as usize % 3, true).0, random::net(seed)] {
            if let Some(oracle) = Oracle::new(&model, 2500) {
                assert_counts(&model, &oracle, options);
                faults += u64::from(oracle.faulty.is_some());
            }
        }
    }
    assert!(faults >= count / 4, "only {faults} models had a fault");
}

fn cpu_settings() -> Vec<Options> {
    let threads = |count, options| Options { threads: std::num::NonZeroUsize::new(count), ..options };
    let (cpu, auto) = (EngineChoice::Cpu, EngineChoice::Auto);
    vec![
        on(cpu, NO_STRESS),
        threads(4, on(cpu, SMALL_CAPACITIES)),
        threads(3, on(cpu, NARROW_LAYOUT)),
        threads(64, on(cpu, NARROW_LAYOUT)),
        on(auto, NO_STRESS),
        threads(1, on(auto, NARROW_LAYOUT)),
        on(cpu, Stress { partition_count: std::num::NonZeroUsize::new(3), ..NARROW_LAYOUT }),
        on(cpu, Stress { partition_count: std::num::NonZeroUsize::new(5), ..NO_STRESS }),
    ]
}

#[test]
fn random_models_agree_on_the_cpu() {
    let (widest, largest) = assert_agreement(&[0, 1, 2, 5], 15, &cpu_settings());
    assert!(widest > 100 && largest > 500, "{widest} bits, {largest} states");
    assert!(assert_agreement(&[80], 2, &cpu_settings()).0 > 2000);
    assert_faults_and_nets(300, &cpu_settings());
}

#[test]
fn thin_levels_of_models_with_many_rules_agree() {
    for (seed, options) in (0..).zip(&cpu_settings()[2..]) {
        let (model, last) = random::maze(seed);
        let oracle = Oracle::new(&model, usize::MAX).unwrap();
        assert!(oracle.levels.len() > 15);
        assert_counts(&model, &oracle, options);
        assert_answers(&model, &oracle, &last.get().equals(70), &last.get(), options);
    }
}

#[test]
fn random_models_agree_on_the_gpu() {
    if has_adapter() {
        let settings = [on(EngineChoice::Gpu, SMALL_CAPACITIES), on(EngineChoice::Gpu, NO_STRESS)];
        assert_agreement(&[0, 2], 3, &settings);
        assert_faults_and_nets(6, &settings);
    }
}

#[test]
fn random_models_agree_under_the_discrete_profile() {
    if has_adapter() {
        let settings = [SMALL_CAPACITIES, NO_STRESS]
            .map(|stress| on(EngineChoice::Gpu, Stress { discrete_profile: true, ..stress }));
        assert_agreement(&[0, 1, 3], 2, &settings);
        assert_faults_and_nets(4, &settings);
    }
}

#[test]
fn random_models_agree_with_a_tabular_kernel() {
    if has_adapter() {
        let settings = [SMALL_CAPACITIES, NO_STRESS].map(|stress| Stress {
            tabular_kernel: true,
            discrete_profile: true,
            ..stress
        });
        let settings = settings.map(|stress| on(EngineChoice::Gpu, stress));
        assert_agreement(&[0, 3], 2, &settings);
        assert_faults_and_nets(6, &settings);
    }
}

#[test]
fn random_models_agree_while_the_gpu_widens_or_is_partitioned() {
    if has_adapter() {
        let narrow = Stress { discrete_profile: true, ..NARROW_LAYOUT };
        let partitioned = Stress { partition_count: std::num::NonZeroUsize::new(2), ..narrow };
        assert_agreement(&[0, 3], 1, &[narrow, partitioned].map(|stress| on(EngineChoice::Gpu, stress)));
    }
}

#[test]
fn very_wide_states_agree_on_the_gpu() {
    if has_adapter() {
        assert!(assert_agreement(&[80], 1, &[on(EngineChoice::Gpu, SMALL_CAPACITIES)]).0 > 2000);
    }
}

#[test]
fn invariants_narrow_the_state() {
    let mut builder = ModelBuilder::new("ring and tanks");
    let ring: Vec<_> = (0..16).map(|at| builder.variable("seat", 0..=i32::MAX, (at == 0).into())).collect();
    let tanks = [100_000, 0].map(|litres| builder.variable("tank", 0..=i32::MAX, litres));
    let moves = (0..16).map(|at| (ring[at], ring[(at + 1) % 16], 1)).chain([(tanks[0], tanks[1], 50_000)]);
    for (from, to, amount) in moves {
        builder.rule(
            Rule::new("move").when(from.get().at_least(amount)).then([from.increase(-amount), to.increase(amount)]),
        );
    }
    let model = builder.build().unwrap();
    // Four bits for the ring, 17 for one tank, and three to spare.
    assert_eq!(assert_counts(&model, &Oracle::new(&model, 48).unwrap(), &on(EngineChoice::Cpu, NO_STRESS)), 24);
}

#[test]
fn the_narrowest_states_agree() {
    for bits in 0..=1 {
        let mut builder = ModelBuilder::new("switch");
        let switch = builder.variable("on", 0..=bits, 0);
        builder.rule(Rule::new("flip").then([switch.set(Expr::from(bits) - switch)]));
        let model = builder.build().unwrap();
        for engine in [EngineChoice::Cpu].into_iter().chain(has_adapter().then_some(EngineChoice::Gpu)) {
            assert_eq!(assert_counts(&model, &Oracle::new(&model, 2).unwrap(), &on(engine, NO_STRESS)), bits as u32);
        }
    }
}

#[test]
fn philosophers_have_their_known_counts() {
    for engine in [EngineChoice::Cpu].into_iter().chain(has_adapter().then_some(EngineChoice::Gpu)) {
        for (seats, stress, counts) in [(5, SMALL_CAPACITIES, (573, 2365, 1)), (9, NO_STRESS, (92_205, 685_089, 1))] {
            let found = explore(&philosophers(seats), &on(engine, stress)).statistics;
            assert_eq!((found.states, found.transitions, found.deadlocks), counts);
            assert!(found.complete);
        }
    }
}

/// Counters that step through `0..size` together with `shadows` wide copies: `size` squared states in any width.
pub fn grid(size: i32, scale: i32, shadows: usize) -> Model {
    let mut builder = ModelBuilder::new("grid");
    for axis in ["x", "y"] {
        let position = builder.variable(axis, 0..=size - 1, 0);
        let copies = (0..shadows)
            .map(|_| builder.variable("shadow", 0..=size * scale, 0).set(position.get() * scale))
            .collect::<Vec<_>>();
        builder.rule(Rule::new(axis).then([position.set((position.get() + 1) % size)]).then(copies));
    }
    builder.build().unwrap()
}

/// `count` switches that turn on `bits` lamps between them. Lamps get no spare bits.
pub fn switches(count: usize, bits: usize) -> Model {
    let mut builder = ModelBuilder::new("switches");
    let lamps = Vec::from_fn(bits, |_| builder.variable("lamp", 0..=1, 0));
    for switch in 0..count {
        let lit = lamps[switch..].iter().step_by(count).map(|lamp| lamp.set(1));
        builder.rule(Rule::new("on").when(lamps[switch].get().equals(0)).then(lit));
    }
    builder.build().unwrap()
}

#[test]
fn a_short_last_word_folds_into_the_slot() {
    // The first folds into one word, and the second into a pair for 64-bit atomics.
    for (count, bits, stress) in [(13, 32, SMALL_CAPACITIES), (17, 64, NO_STRESS)].into_iter().filter(|_| has_adapter())
    {
        let found = explore(&switches(count, bits), &on(EngineChoice::Gpu, stress)).statistics;
        assert_eq!((found.complete, found.states, found.state_bits), (true, 1 << count, bits as u32));
    }
}

#[test]
fn a_state_that_just_fits_a_word_is_cut_in_two_on_the_way() {
    let mut builder = ModelBuilder::new("strides");
    for _ in 0..3 {
        let distance = builder.variable("distance", 0..=i32::MAX, 0);
        builder.rule(Rule::new("stride").then([distance.set((distance.get() + (1 << 16)) % (12 << 16))]));
    }
    let model = builder.build().unwrap();
    let oracle = Oracle::new(&model, 2500).unwrap();
    let [whole, halved] =
        [NO_STRESS, SMALL_CAPACITIES].map(|stress| assert_counts(&model, &oracle, &on(EngineChoice::Cpu, stress)));
    // Only two words have bits to spare.
    assert!(whole <= 63 && halved > 63, "{whole} and {halved} bits");
}

#[test]
fn every_kind_of_compression_keeps_every_state() {
    // A bitmap, slots of two and of three words, and a tree.
    for (scale, shadows) in [(1, 0), (3, 1), (1 << 20, 1), (1 << 20, 4)] {
        for engine in [EngineChoice::Cpu].into_iter().chain(has_adapter().then_some(EngineChoice::Gpu)) {
            let found = explore(&grid(200, scale, shadows), &on(engine, SMALL_CAPACITIES)).statistics;
            assert_eq!((found.complete, found.states, found.transitions, found.depth()), (true, 40_000, 80_000, 398));
        }
    }
}

#[test]
fn a_state_with_thousands_of_successors_is_expanded_on_the_gpu() {
    if has_adapter() {
        const FLAG_COUNT: usize = 13;
        let mut builder = ModelBuilder::new("wide choice");
        let started = builder.variable("started", 0..=1, 0);
        let mut choose = Rule::new("choose").when(started.get().equals(0)).then([started.set(1)]);
        for choice in 0..FLAG_COUNT {
            let flag = builder.variable("flag", 0..=1, 0);
            choose.choices.push(vec!["no".into(), "yes".into()]);
            choose = choose.then([flag.set(Expr::choice(choice))]);
        }
        builder.rule(choose);
        let outcome = explore(&builder.build().unwrap(), &on(EngineChoice::Gpu, NO_STRESS));
        assert_eq!((outcome.stop, outcome.statistics.levels), (None, vec![1, 1 << FLAG_COUNT]));
        assert_eq!(outcome.statistics.deadlocks, 1 << FLAG_COUNT);
    }
}
