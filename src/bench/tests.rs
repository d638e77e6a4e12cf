use std::num::NonZeroUsize;
use std::time::Duration;

use super::*;
use crate::engine::{Statistics, Timings};
use crate::model::ModelBuilder;

fn cpu(threads: usize) -> Contender {
    Contender::Cpu(NonZeroUsize::new(threads).unwrap())
}

fn run(states: u64, seconds: u64) -> Statistics {
    let timings = Timings { search: Duration::from_secs(seconds), ..Timings::default() };
    Statistics {
        complete: true,
        states,
        transitions: 2 * states,
        levels: vec![1, states - 1],
        timings,
        ..Statistics::default()
    }
}

fn measured(name: &str, contender: Contender, runs: Vec<Statistics>) -> Measurement {
    let model = ModelBuilder::new("empty").build().unwrap();
    Measurement {
        subject: Subject { name: name.into(), group: name.into(), model, known: None },
        contender,
        runs,
        stop: None,
        check_time: None,
        random_access_rate: None,
    }
}

#[test]
fn differing_counts_are_a_mismatch_but_an_unfinished_run_is_not() {
    let unfinished = Statistics { complete: false, ..run(7, 1) };
    let mut measurements =
        vec![measured("m", cpu(1), vec![run(10, 1)]), measured("m", Contender::Gpu("0".into()), vec![unfinished])];
    assert!(Results { measurements: measurements.clone() }.mismatches().is_empty());
    measurements.push(measured("m", cpu(2), vec![run(10, 1), run(9, 1)]));
    let expected = "m: cpu, 2 threads found 9 states, 18 transitions and 0 deadlocks, \
                    but cpu, 1 thread found 10 states, 20 transitions and 0 deadlocks.";
    assert_eq!(Results { measurements }.mismatches(), [expected]);
}

#[test]
fn known_counts_outrank_the_engines() {
    let mut measurement = measured("m", cpu(1), vec![run(10, 1)]);
    measurement.subject.known = Some(Counts { states: 11, transitions: 20, deadlocks: 0 });
    assert_eq!(Results { measurements: vec![measurement] }.mismatches().len(), 1);
}

#[test]
fn figures_come_from_the_median_run() {
    let record = measured("m", cpu(1), vec![run(100, 1), run(100, 2), run(100, 9)]).record();
    assert_eq!([record.seconds_min, record.seconds, record.seconds_max], [1.0, 2.0, 9.0]);
    assert_eq!([record.states_per_second, record.transitions_per_second], [50.0, 100.0]);
}

#[test]
fn the_share_of_the_ceiling_counts_lookups_in_the_search_time() {
    let mut statistics = run(100, 2);
    statistics.counters.lookups = 300;
    let measurement = Measurement { random_access_rate: Some(600.0), ..measured("m", cpu(1), vec![statistics]) };
    assert_eq!(measurement.record().share_of_ceiling, Some(0.25));
    assert!(report::line(&measurement, 0).contains(" 25% "));
}

#[test]
fn threads_scale_against_the_fewest() {
    assert_eq!(cpu(6).with_fewer_threads(), [cpu(1), cpu(2), cpu(4)]);
    let measurements = vec![measured("m", cpu(4), vec![run(12, 2)]), measured("m", cpu(1), vec![run(12, 6)])];
    assert_eq!(Results { measurements }.thread_scaling(), [("m".to_owned(), vec![(1, 1.0), (4, 3.0)])]);
}

#[test]
fn the_next_size_is_expected_to_grow_as_the_last_did() {
    let expected = tour::next_seconds(&run(400, 10), Some(200));
    assert!((40.0..80.0).contains(&expected), "{expected}");
}

#[test]
fn names_stay_text_and_software_adapters_are_labelled() {
    let emulated = Statistics { software_adapter: true, ..run(10, 1) };
    let results = Results { measurements: vec![measured("=1+<script>", Contender::Gpu("0".into()), vec![emulated])] };
    let page = report::html(&results).unwrap();
    assert!(page.contains("=1+&lt;script&gt;") && !page.contains("<script") && page.contains("software adapter 0"));
    assert!(String::from_utf8(report::csv(&results).unwrap()).unwrap().contains("\n'=1+<script>,gpu,,true,"));
    assert!(report::line(&results.measurements[0], 0).contains("software adapter 0"));
}
