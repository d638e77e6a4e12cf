//! From lines to a graph, a block of text at a time.

use std::io::Read;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::label;
use crate::input::InputError;
use crate::lts::{Graph, Labels, Lts, MAX_STATES, MAX_TRANSITIONS, SILENT, SILENT_NAME};

/// The bytes that are read at once. No line may be longer.
const BLOCK: usize = 1 << 20;
/// State numbers may leave this many unused, beyond the two that each transition can name.
const MOST_UNUSED: usize = 1 << 24;
const HEADER_FORM: &str = "write des (INITIAL STATE, TRANSITIONS, STATES)";
const TRANSITION_FORM: &str = "write (FROM, \"LABEL\", TO)";

#[derive(Clone, Copy)]
struct Header {
    initial: u64,
    transitions: u64,
    states: u64,
    line: u32,
}

#[derive(Default)]
struct Parser<'a> {
    origin: &'a str,
    line: u32,
    header: Option<Header>,
    /// The label of each spelling met so far.
    spellings: FxHashMap<Box<[u8]>, u32>,
    /// The names of the labels after the silent one.
    names: IndexSet<String, FxBuildHasher>,
    sources: Vec<u32>,
    labels: Labels,
    targets: Vec<u32>,
}

/// Parses the file `origin`. After each block it calls `reserve_memory` with the bytes that the system needs so far.
pub fn parse<Error: From<InputError>>(
    origin: &str,
    mut reader: impl Read,
    mut reserve_memory: impl FnMut(usize) -> Result<(), Error>,
) -> Result<Lts, Error> {
    let (mut parser, mut text) = (Parser { origin, ..Parser::default() }, Vec::with_capacity(2 * BLOCK));
    loop {
        let read = reader.by_ref().take(BLOCK as u64).read_to_end(&mut text);
        let is_last = read.map_err(|error| InputError::new(origin, format!("cannot be read: {error}")))? < BLOCK;
        text.extend(is_last.then_some(b'\n'));
        let mut start = 0;
        // A carriage return at the very end may be half of a line break.
        let whole = text.trim_suffix(b"\r");
        for end in memchr::memchr2_iter(b'\n', b'\r', whole).filter(|&end| !text[end..].starts_with(b"\r\n")) {
            parser.line = parser.line.saturating_add(1);
            parser.take(text[start..end].trim_ascii())?;
            start = end + 1;
        }
        text.drain(..start);
        reserve_memory(parser.count_edge_bytes())?;
        if is_last {
            let state_count = parser.validate_counts()?;
            // Sorting the edges by source copies their targets and labels.
            let copy_bytes =
                if parser.sources.is_sorted() { 0 } else { parser.count_edge_bytes() - size_of_val(&*parser.sources) };
            reserve_memory(parser.count_edge_bytes() + copy_bytes + state_count * size_of::<u32>())?;
            let lts = parser.into_system(state_count);
            return reserve_memory(lts.graph.bytes()).map(|()| lts);
        }
        if text.len() > BLOCK {
            parser.line += 1;
            return Err(parser
                .error("has a line of more than 1 MiB")
                .remedy("put each transition on its own line")
                .into());
        }
    }
}

fn number(text: &[u8]) -> Option<u64> {
    let digits = Some(text.trim_ascii()).filter(|digits| !digits.is_empty())?;
    digits.iter().try_fold(0u64, |value, digit| {
        digit.is_ascii_digit().then(|| value.saturating_mul(10).saturating_add((digit - b'0').into()))
    })
}

/// The three parts of `(first, second, third)`. Only the second may hold commas.
fn triple(text: &[u8]) -> Option<(u64, &[u8], u64)> {
    let inner = text.strip_circumfix(b"(", b")")?;
    let (first, last) = (inner.iter().position(|&it| it == b',')?, inner.iter().rposition(|&it| it == b',')?);
    Some((number(&inner[..first])?, inner.get(first + 1..last)?.trim_ascii(), number(&inner[last + 1..])?))
}

impl Parser<'_> {
    #[cold]
    fn error(&self, cause: impl Into<String>) -> InputError {
        InputError { position: Some((self.line, 1)), ..InputError::new(self.origin, cause) }
    }

    fn take(&mut self, line: &[u8]) -> Result<(), InputError> {
        if line.is_empty() {
            return Ok(());
        }
        let Some(header) = self.header else { return self.take_header(line) };
        let (from, spelling, to) =
            triple(line).ok_or_else(|| self.error("has a line that is no transition").remedy(TRANSITION_FORM))?;
        self.require_state(from.max(to), header)?;
        if self.targets.len() as u64 == header.transitions {
            let cause = format!("has more transitions than the {} that its header states", header.transitions);
            return Err(self.error(cause).remedy("correct the header's second number"));
        }
        let label = self.spellings.get(spelling).copied().map_or_else(|| self.learn(spelling), Ok)?;
        self.sources.push(from as u32);
        self.labels.push(label);
        self.targets.push(to as u32);
        Ok(())
    }

    fn take_header(&mut self, line: &[u8]) -> Result<(), InputError> {
        let rest = line.split_at_checked(3).filter(|(keyword, _)| keyword.eq_ignore_ascii_case(b"des"));
        let header = rest.and_then(|(_, rest)| triple(rest.trim_ascii())).and_then(|(initial, transitions, states)| {
            Some(Header { initial, transitions: number(transitions)?, states, line: self.line })
        });
        let header = header.ok_or_else(|| self.error("does not start with a header").remedy(HEADER_FORM))?;
        if header.states > MAX_STATES as u64 || header.transitions > MAX_TRANSITIONS as u64 {
            return Err(self.error(format!("has more than {MAX_STATES} states or {MAX_TRANSITIONS} transitions")));
        }
        self.header = Some(header);
        self.require_state(header.initial, header)
    }

    #[inline(always)]
    fn require_state(&self, state: u64, Header { states, .. }: Header) -> Result<(), InputError> {
        if state < states {
            return Ok(());
        }
        let error = self.error(format!("names the state {state}, but its header's number of states is {states}"));
        Err(error.remedy("number the states from 0, or correct the header's third number"))
    }

    #[cold]
    fn learn(&mut self, spelling: &[u8]) -> Result<u32, InputError> {
        let text = str::from_utf8(spelling);
        let text = text.map_err(|_| self.error("has a label that is not UTF-8").remedy("save the file as UTF-8"))?;
        let name = label::name(text).map_err(|cause| self.error(cause).remedy(TRANSITION_FORM))?;
        let label = name.map_or(SILENT, |name| self.names.insert_full(name).0 as u32 + 1);
        self.spellings.insert(spelling.into(), label);
        Ok(label)
    }

    fn count_edge_bytes(&self) -> usize {
        size_of_val(&*self.sources) + self.labels.bytes() + size_of_val(&*self.targets)
    }

    /// Checks the whole file against its header, and returns the number of states up to the highest that it uses.
    fn validate_counts(&mut self) -> Result<usize, InputError> {
        let header = self.header.ok_or_else(|| InputError::new(self.origin, "is empty"))?;
        let (transitions, initial) = (self.targets.len(), header.initial as u32);
        self.line = header.line;
        if transitions as u64 != header.transitions {
            let cause = format!("has {transitions} of the {} transitions that its header states", header.transitions);
            return Err(self.error(cause).remedy("if the file is not cut short, correct the header's second number"));
        }
        let highest = self.sources.iter().chain(&self.targets).fold(initial, |highest, &state| highest.max(state));
        if highest as usize > 2 * transitions + MOST_UNUSED {
            let cause = format!("leaves more than {MOST_UNUSED} state numbers below {highest} unused");
            return Err(self.error(cause).remedy("number the states from 0 with no gaps"));
        }
        Ok(highest as usize + 1)
    }

    fn into_system(self, state_count: usize) -> Lts {
        let initial = self.header.map_or(0, |header| header.initial as u32);
        let graph = Graph::from_columns(state_count, self.sources, self.labels, self.targets);
        Lts { graph, initial, names: [SILENT_NAME.to_owned()].into_iter().chain(self.names).collect() }
    }
}
