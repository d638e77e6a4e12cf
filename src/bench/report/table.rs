//! One row for each measurement, and the sentences that sum them up.

use std::time::Duration;

use indicatif::HumanCount;

use crate::bench::measurement::grouped;
use crate::bench::{Measurement, Results};
use crate::report::words::{count, duration, magnitude, printable};

/// The titles of the figures, with their widths in text.
pub(super) const COLUMNS: [(&str, usize); 10] = [
    ("states", 14),
    ("set-up", 8),
    ("compile", 8),
    ("search", 8),
    ("spread", 7),
    ("states/s", 9),
    ("transitions/s", 14),
    ("bytes/state", 12),
    ("of ceiling", 11),
    ("check", 8),
];

/// The figures under [`COLUMNS`]. The spread is the slowest run less the quickest, as a part of the median.
pub(super) fn figures(measurement: &Measurement) -> [String; 10] {
    let record = measurement.record();
    let time = |seconds| duration(Duration::from_secs_f64(seconds));
    let spread = 100.0 * (record.seconds_max - record.seconds_min) / record.seconds.max(1e-9);
    [
        HumanCount(record.states).to_string(),
        time(record.setup_seconds),
        time(record.compile_seconds),
        time(record.search_seconds),
        if record.runs > 1 { format!("{spread:.0}%") } else { "-".into() },
        magnitude(record.states_per_second),
        magnitude(record.transitions_per_second),
        format!("{:.1}", record.bytes_per_state),
        record.share_of_ceiling.map_or("-".into(), |share| format!("{:.0}%", 100.0 * share)),
        record.check_seconds.map_or("-".into(), time),
    ]
}

/// The titles of the columns, for models whose names are up to `width` long.
pub fn heading(width: usize) -> String {
    row("model", width, COLUMNS.map(|(title, _)| title.into()), "engine")
}

/// One measurement under [`heading`].
pub fn line(measurement: &Measurement, width: usize) -> String {
    let stop = measurement.stop.as_ref().map_or_default(|stop| format!("; stopped: {stop}"));
    row(&measurement.subject.name, width, figures(measurement), &(measurement.engine() + &stop))
}

fn row(model: &str, width: usize, figures: [String; 10], engine: &str) -> String {
    let figures: String =
        figures.iter().zip(COLUMNS).map(|(figure, (_, width))| format!(" {figure:>width$}")).collect();
    printable(&format!("{model:<width$}{figures}  {engine}")) + "\n"
}

/// Whether the counts agree, how threads scale, and whether a software adapter took part.
pub fn conclusion(results: &Results) -> Vec<String> {
    let mut sentences: Vec<_> = results.mismatches().iter().map(|mismatch| format!("MISMATCH in {mismatch}")).collect();
    if sentences.is_empty() {
        sentences.push(match results.confirmed() {
            0 => "No counts were compared, as no model was finished twice.".into(),
            confirmed => format!("The counts agree on {}.", count(confirmed as u64, "model")),
        });
    }
    for (model, points) in results.thread_scaling() {
        let gains: Vec<_> =
            points[1..].iter().map(|(threads, gain)| format!("{gain:.2} with {threads} threads")).collect();
        let base = count(points[0].0 as u64, "thread");
        sentences.push(format!("On {model}, the speed-up over {base} is {}.", gains.join(", ")));
    }
    let rates =
        results.measurements.iter().filter_map(|measured| Some((measured.engine(), measured.random_access_rate?)));
    for (engine, rates) in grouped(rates) {
        sentences.push(format!("The ceiling of {engine} is {} random memory accesses a second.", magnitude(rates[0])));
    }
    if results.measurements.iter().any(|measurement| measurement.median().software_adapter) {
        sentences.push("A software adapter runs the shaders on the CPU. Its figures say nothing about a GPU.".into());
    }
    sentences
}
