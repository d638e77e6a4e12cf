//! Reads a model in any notation, with the files that it refers to, and runs what is accepted for a few steps.

#![no_main]

use std::path::Path;
use std::sync::Arc;
use std::{env, fs, process};

use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzz_target};
use statewave::input::Source;
use statewave::model::{Interpreter, Model};
use statewave::notation::{self, Document, ReadOptions};
use statewave::property::Property;
use statewave::report::{Checked, FileResult, html};
use statewave_fuzz::{bundle, cross, mutate, search};

const STEPS: usize = 8;
const STATES: u64 = 40;
/// Searching and drawing cost far more than reading, so only one length of input in this many gets them.
const THOROUGH: usize = 64;

fuzz_target!(|input: &[u8]| {
    let folder = env::temp_dir().join(format!("statewave-fuzz-{}", process::id()));
    fs::create_dir_all(&folder).unwrap();
    read(input, &folder);
    fs::remove_dir_all(&folder).unwrap();
});
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| { mutate(data, size, max_size, seed) });
fuzz_crossover!(|own: &[u8], donor: &[u8], out: &mut [u8], seed: u32| { cross(own, donor, out, seed) });

fn read(input: &[u8], folder: &Path) {
    let (files, mut options) = (bundle::files(input), ReadOptions::default());
    for (name, content) in &files[1..] {
        fs::write(folder.join(name), &input[content.clone()]).unwrap();
    }
    options.graphs.instance = files.iter().find(|(name, _)| name.ends_with(".xmi")).map(|(name, _)| folder.join(name));
    options.graphs.symmetry = input.len().is_multiple_of(3);
    let Ok(source) = Source::read(folder.join("model").display().to_string(), &input[files[0].1.clone()]) else {
        return;
    };
    notation::is_model(&source);
    let Ok(document) = notation::read(&source, &options) else { return };
    document.models.iter().for_each(run);
    if input.len().is_multiple_of(THOROUGH) {
        report(Arc::new(source), document);
    }
}

fn run(model: &Model) {
    let (mut interpreter, mut state) = (Interpreter::new(model), model.initial_state());
    for turn in 0..STEPS {
        let mut successors = interpreter.successors(&state).unwrap_or_default();
        let Some(at) = turn.checked_rem(successors.len()) else { return };
        let (step, next) = successors.swap_remove(at);
        model.label(step);
        state = next;
    }
}

/// A diagram's layout has readers of its own, which only a report reaches.
fn report(source: Arc<Source>, Document { notation, models, warnings, .. }: Document) {
    let checked = |model: Model| {
        let properties: Vec<_> = model.claims().iter().filter(|claim| claim.by_default).map(Property::from).collect();
        let outcome = search::briefly(&model, &properties, STATES);
        Checked { source: Arc::clone(&source), notation, model, outcome }
    };
    let behaviours = models.into_iter().take(2).map(checked).collect();
    _ = html::page(&[Ok(FileResult { name: source.name.clone(), warnings, behaviours, unchecked: Vec::new() })]);
}
