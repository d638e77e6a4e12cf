//! Transition systems in the Aldebaran format of CADP and mCRL2: a header, then one transition a line.

mod label;
mod lower;
mod parser;
#[cfg(test)]
mod tests;

use std::io::{self, Read, Write};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
pub(crate) use lower::lower;

use super::{Document, ReadOptions};
use crate::input::{InputError, Source};
use crate::lts::Lts;

/// The notation's name.
pub(super) const NAME: &str = "AUT";

/// Whether `text` starts with a header.
pub(crate) fn recognise(text: &str) -> bool {
    let (keyword, rest) = text.trim_start().split_at_checked(3).unwrap_or_default();
    keyword.eq_ignore_ascii_case("des") && rest.trim_start().starts_with('(')
}

/// Reads a system as a model with one variable, `state`.
pub(super) fn read(source: &Source, _options: &ReadOptions) -> Result<Document, InputError> {
    let name = Path::new(&source.name).file_stem().unwrap_or_default().to_string_lossy();
    let model = lower(&name, &parser::parse::<InputError>(&source.name, source.text.as_bytes(), |_| Ok(()))?);
    let model = model.map_err(|error| InputError::new(&source.name, error.to_string()))?;
    Ok(Document::from_model(NAME, model, Vec::new()))
}

/// Reads a system of any size without holding its text. Messages call it `name`.
pub fn read_system(name: &str, reader: impl Read) -> Result<Lts, InputError> {
    read_system_within_budget(name, reader, |_| Ok(()))
}

/// Like [`read_system`]. It passes the bytes that it holds to `reserve_memory` as they change, and stops if that fails.
pub(crate) fn read_system_within_budget<Error: From<InputError>>(
    name: &str,
    reader: impl Read,
    reserve_memory: impl FnMut(usize) -> Result<(), Error>,
) -> Result<Lts, Error> {
    parser::parse(name, DecodeReaderBytesBuilder::new().strip_bom(true).build(reader), reserve_memory)
}

/// Writes `lts`, so that reading it gives the same system.
pub fn write(lts: &Lts, output: &mut dyn Write) -> io::Result<()> {
    let spellings: Vec<_> = (0..).zip(&lts.names).map(|(label, name)| label::spell(label, name)).collect();
    writeln!(output, "des ({}, {}, {})", lts.initial, lts.graph.transitions(), lts.graph.states())?;
    for state in 0..lts.graph.states() as u32 {
        for (label, target) in lts.graph.edges(state) {
            writeln!(output, "({state}, {}, {target})", spellings[label as usize])?;
        }
    }
    Ok(())
}
