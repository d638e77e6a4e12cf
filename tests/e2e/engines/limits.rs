//! Every limit ends a search with its cause and the counts so far, and never with a verdict that it has not earned.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use statewave::analysis::{CheckOptions, Outcome, Verdict, check, explore};
use statewave::engine::{EngineChoice, Options, Progress, Stop, Stress};
use statewave::model::{ModelBuilder, Rule};
use statewave::property::Property;

use super::{has_adapter, on, philosophers};

fn engines() -> impl Iterator<Item = Options> {
    [EngineChoice::Cpu]
        .into_iter()
        .chain(has_adapter().then_some(EngineChoice::Gpu))
        .map(|engine| on(engine, Stress::default()))
}

/// Checks a model whose deadlock is far beyond any limit here.
fn explore_until_stopped(options: &Options) -> Outcome {
    let model = philosophers(20);
    let properties: Vec<_> = model.claims().iter().map(Property::from).collect();
    let outcome = check(&model, &properties, CheckOptions { no_reduction: true, ..CheckOptions::default() }, options);
    assert_eq!((outcome.verdict(), outcome.statistics.complete), (Verdict::Incomplete, false));
    outcome
}

#[test]
fn the_state_limit_is_exact() {
    for options in engines() {
        let outcome = explore_until_stopped(&Options { max_states: Some(5000), ..options.clone() });
        assert_eq!(outcome.stop, Some(Stop::MaxStates(5000)));
        assert!((5001..50_000).contains(&outcome.statistics.states));
        let limited = |most| {
            explore(&philosophers(5), &Options { max_states: Some(most), ..options.clone() }).statistics.complete
        };
        assert_eq!((limited(572), limited(573)), (false, true));
    }
}

#[test]
fn the_memory_budget_is_kept() {
    for options in engines() {
        let outcome = explore_until_stopped(&Options { memory: Some(1 << 20), ..options });
        assert_eq!(outcome.stop, Some(Stop::MemoryBudget(1 << 20)));
        assert!(outcome.statistics.states > 10_000 && outcome.statistics.peak_bytes <= 1 << 20);
    }
    #[cfg(target_os = "linux")]
    for (command, seat_count, thread_count) in [("explore", 100, "64"), ("check", 16, "64"), ("check", 30, "1")] {
        const BUDGET: u64 = 16 << 20;
        // Thread stacks, compilers and the code that a one-state search never runs.
        const TOLERANCE: u64 = 12 << 20;
        let mut arguments = vec![command, "--engine", "cpu", "--threads", thread_count];
        arguments.extend((command == "check").then_some("--no-reduction"));
        let measure = |limit: [&str; 2]| measure_peak_resident_bytes(&[&arguments[..], &limit].concat(), seat_count);
        let extra_bytes = measure(["--memory", "16MiB"]).saturating_sub(measure(["--max-states", "1"]));
        assert!((BUDGET / 2..BUDGET + TOLERANCE).contains(&extra_bytes), "{arguments:?}: {extra_bytes} bytes");
    }
}

/// Runs the binary on `seat_count` philosophers until a limit in `arguments` ends the search.
#[cfg(target_os = "linux")]
fn measure_peak_resident_bytes(arguments: &[&str], seat_count: usize) -> u64 {
    use std::process::{Command, Stdio};

    let directory = tempfile::tempdir().unwrap();
    let model_path = directory.path().join("philosophers.dve");
    std::fs::write(&model_path, crate::command::philosophers(seat_count)).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_statewave"));
    let mut child =
        command.args(arguments).arg(&model_path).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    // The `ru_maxrss` of a child includes the memory of this process at the fork, so its high-water mark is polled.
    let mut peak_bytes = 0;
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
        peak_bytes = kibibytes.map_or(peak_bytes, |kibibytes| kibibytes.parse::<u64>().unwrap() << 10);
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(child.wait().unwrap().code(), Some(3), "{arguments:?}");
    peak_bytes
}

#[test]
fn retained_levels_cost_neither_a_verdict_nor_a_second_search() {
    let model = philosophers(10);
    let properties: Vec<_> = model.claims().iter().map(Property::from).collect();
    let options = Options { threads: NonZeroUsize::new(1), ..on(EngineChoice::Cpu, Stress::default()) };
    let check_within = |memory: Option<u64>| {
        let check_options = CheckOptions { no_reduction: true, ..CheckOptions::default() };
        check(&model, &properties, check_options, &Options { memory, ..options.clone() })
    };
    let explored = explore(&model, &options).statistics;
    let unlimited = check_within(None);
    assert!(unlimited.statistics.peak_bytes > explored.peak_bytes * 9 / 8);
    let limited = check_within(Some(explored.peak_bytes * 9 / 8));
    for outcome in [unlimited, limited] {
        assert_eq!((outcome.verdict(), outcome.statistics.states), (Verdict::Violated, explored.states));
        assert_eq!(outcome.statistics.counters.discarded_states, explored.counters.discarded_states);
    }
}

#[test]
fn time_runs_out() {
    for options in engines() {
        assert_eq!(
            explore_until_stopped(&Options { timeout: Some(Duration::from_millis(50)), ..options }).stop,
            Some(Stop::Timeout)
        );
    }
}

#[test]
fn an_interrupt_keeps_the_counts_so_far() {
    for options in engines() {
        let interrupt = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&interrupt);
        let listener = Arc::new(move |progress: Progress| flag.store(progress.states > 1000, Ordering::Relaxed));
        let outcome = explore_until_stopped(&Options { interrupt, progress: Some(listener), ..options });
        assert_eq!(outcome.stop, Some(Stop::Interrupted));
        assert!(outcome.statistics.states > 1000);
    }
}

#[test]
fn a_lost_or_full_device_ends_the_search() {
    if has_adapter() {
        let lost =
            explore_until_stopped(&on(EngineChoice::Gpu, Stress { lose_device_after: Some(4), ..Stress::default() }));
        assert!(matches!(lost.stop, Some(Stop::Device(_))) && lost.statistics.states > 1, "{lost:?}");
        let full =
            explore_until_stopped(&on(EngineChoice::Gpu, Stress { device_bytes: Some(2 << 20), ..Stress::default() }));
        assert!(matches!(full.stop, Some(Stop::OutOfMemory(_))) && full.statistics.states > 1, "{full:?}");
    }
}

#[test]
fn an_infinite_net_names_the_growing_place() {
    let mut builder = ModelBuilder::new("pump");
    let (switch, heap) = (builder.variable("switch", 0..=i32::MAX, 1), builder.variable("heap", 0..=i32::MAX, 0));
    builder.rule(Rule::new("pump").when(switch.get().at_least(1)).then([heap.increase(1)]));
    builder.monotone();
    let outcome = explore(&builder.build().unwrap(), &Options::default());
    assert!(matches!(outcome.stop, Some(Stop::Unbounded { element, .. }) if element == "heap"));
}
