//! `statewave bench --tune`.

use std::num::NonZeroUsize;

use anyhow::{Result, bail, ensure};

use super::console;
use super::exit::Exit;
use crate::bench::{Subject, Tuner, TuningTrial};
use crate::engine::{EngineChoice, Options, Stop};
use crate::report::words::{magnitude, printable};

/// Sweeps the GPU parameters on `subjects`, and prints each trial and the best.
pub fn run(subjects: Vec<Subject>, options: Options, run_count: NonZeroUsize, is_json: bool) -> Result<Exit> {
    ensure!(
        options.engine != EngineChoice::Cpu,
        "--tune sweeps the parameters of the GPU engine, so omit --engine cpu"
    );
    let mut print_trial = |trial: &TuningTrial| {
        let line = format!("{:>8} states/s  {}\n", magnitude(trial.states_per_second), trial.gpu_tuning);
        // Beside JSON, the trials are progress. If standard output fails, printing the conclusion says so.
        if is_json { console::progress(&line) } else { _ = console::print(&line) }
    };
    let results = Tuner::new(options, run_count, &mut print_trial).tune(subjects);
    if let Some(Stop::Unavailable(cause)) = &results.stop {
        bail!("{cause}");
    }
    if is_json {
        let mut json = serde_json::to_value(&results)?;
        json["stop"] = results.stop.as_ref().map(ToString::to_string).into();
        console::print_json(&json)?;
    } else if let Some(best) = &results.best {
        let kind = if results.software_adapter { ", a software adapter" } else { "" };
        let summary = printable(&format!("Best for {} on {}{kind}:", results.models.join(" and "), results.device));
        console::print(&format!("\n{summary}\n  --gpu-tuning {}\n", best.gpu_tuning))?;
    }
    Ok(results.stop.map_or(Exit::Success, |stop| {
        console::stopped(&stop.to_string());
        Exit::Incomplete
    }))
}
