//! Converts packed states from one layout to another. The conversion is a table, which the host and a shader execute.

use std::collections::{BTreeMap, BTreeSet};

use multiversion::multiversion;

use super::Layout;
use super::layout::{Encoding, Field};
use crate::model::VarId;

/// Values that a layout cannot represent.
pub type OutOfRangeValues = BTreeSet<(VarId, i32)>;

/// The number of states that are converted together, one field at a time. They stay in the first-level cache.
const BATCH_SIZE: usize = 256;

/// The `member_code` of a term that reads a number.
const NO_MEMBER: u32 = u32::MAX;

/// One summand of a target field. With `code = source[word] >> shift & mask`, it is `weight` times either
/// `code == member_code` or, for [`NO_MEMBER`], `(code + offset) & wrap_mask`. All arithmetic wraps at 32 bits.
#[derive(Clone, Copy, Debug)]
struct SourceTerm {
    word: u32,
    shift: u32,
    mask: u32,
    member_code: u32,
    offset: u32,
    wrap_mask: u32,
    weight: u32,
}

/// With `code = (constant + sum of terms) & wrap_mask`, sets the bits `code * multiplier << shift` of `target[word]`.
/// A code above `max_code` is out of range.
#[derive(Clone, Debug)]
struct TargetField {
    word: u32,
    shift: u32,
    constant: u32,
    wrap_mask: u32,
    max_code: u32,
    multiplier: u32,
    terms: Vec<SourceTerm>,
}

/// Bits that keep their meaning, and only change their position.
#[derive(Clone, Copy)]
struct BitMove {
    source_word: u32,
    source_shift: u32,
    width: u32,
}

/// The conversion between two layouts of one system.
pub struct StateTranscoder {
    source_word_count: usize,
    target_word_count: usize,
    /// Sorted by word.
    fields: Vec<TargetField>,
}

impl StateTranscoder {
    /// The conversion of reachable states from `source` to `target`.
    pub fn new(source: &Layout, target: &Layout) -> Self {
        // A group's field moves as a whole only if all its members keep their codes.
        let mut group_sources = BTreeMap::new();
        for (variable, encoding) in target.encodings() {
            let Encoding::Member(field, code) = *encoding else { continue };
            let origin = match *source.encoding(variable) {
                Encoding::Member(origin, source_code)
                    if source_code == code && origin.domain.max_code == field.domain.max_code =>
                {
                    Some((origin.word, origin.shift))
                }
                _ => None,
            };
            let known_origin = group_sources.entry((field.word, field.shift)).or_insert(origin);
            *known_origin = origin.filter(|_| *known_origin == origin);
        }

        let mut moves = BTreeMap::new();
        let mut fields = Vec::new();
        for (variable, encoding) in target.encodings() {
            let (Encoding::Plain(field) | Encoding::Member(field, _)) = *encoding else { continue };
            let origin = source.field(variable);
            let keeps_codes = match (source.encoding(variable), encoding) {
                (Encoding::Plain(_), Encoding::Plain(_)) => {
                    origin.domain.base == field.domain.base
                        && origin.domain.max_code <= field.domain.max_code
                        && origin.domain.wraps_in == field.domain.wraps_in
                }
                (_, Encoding::Member(..)) => group_sources[&(field.word, field.shift)].is_some(),
                _ => false,
            };
            if !keeps_codes {
                fields.push(convert_variable(source, source.encoding(variable), encoding, field));
            } else if origin.domain.width() > 0 {
                let bit_move =
                    BitMove { source_word: origin.word, source_shift: origin.shift, width: origin.domain.width() };
                moves.insert((field.word, field.shift), bit_move);
            }
        }
        fields.extend(merge_moves(moves));
        fields.sort_by_key(|field| field.word);
        Self { source_word_count: source.word_count(), target_word_count: target.word_count(), fields }
    }

    /// `states` in the target layout, or `None` if it cannot represent one of them.
    pub fn transcode(&self, states: &[u64]) -> Option<Vec<u64>> {
        transcode_states(self, states)
    }

    /// The number of words in a converted state.
    pub fn target_word_count(&self) -> usize {
        self.target_word_count
    }

    /// The table for `shaders/export.wgsl`: the number of fields, then each field followed by its terms.
    pub fn to_shader_table(&self) -> Vec<u32> {
        let mut table = vec![self.fields.len() as u32];
        for TargetField { word, shift, constant, wrap_mask, max_code, multiplier, terms } in &self.fields {
            table.extend([*word, *shift, *constant, *wrap_mask, *max_code, *multiplier, terms.len() as u32]);
            for &SourceTerm { word, shift, mask, member_code, offset, wrap_mask, weight } in terms {
                table.extend([word, shift, mask, member_code, offset, wrap_mask, weight]);
            }
        }
        table
    }
}

/// Works on columns of one word of a batch, so that every loop is vectorized.
#[multiversion(targets("x86_64+avx2"))]
fn transcode_states(transcoder: &StateTranscoder, states: &[u64]) -> Option<Vec<u64>> {
    let StateTranscoder { source_word_count, target_word_count, ref fields } = *transcoder;
    let mut targets = vec![0; states.len() / source_word_count * target_word_count];
    let mut source_columns = vec![[0; BATCH_SIZE]; source_word_count];
    let batches = states.chunks(BATCH_SIZE * source_word_count);
    for (sources, targets) in batches.zip(targets.chunks_mut(BATCH_SIZE * target_word_count)) {
        let state_count = sources.len() / source_word_count;
        for (word, column) in source_columns.iter_mut().enumerate() {
            column
                .iter_mut()
                .zip(sources.chunks_exact(source_word_count))
                .for_each(|(cell, state)| *cell = state[word]);
        }
        for word_fields in fields.chunk_by(|left, right| left.word == right.word) {
            let mut target_column = [0u64; BATCH_SIZE];
            for field in word_fields {
                let mut sums = [field.constant; BATCH_SIZE];
                for term in &field.terms {
                    for (sum, word) in sums.iter_mut().zip(&source_columns[term.word as usize][..state_count]) {
                        let code = (word >> term.shift) as u32 & term.mask;
                        let value = match term.member_code {
                            NO_MEMBER => code.wrapping_add(term.offset) & term.wrap_mask,
                            member_code => u32::from(code == member_code),
                        };
                        *sum = sum.wrapping_add(value.wrapping_mul(term.weight));
                    }
                }
                let mut highest_code = 0;
                for (word, sum) in target_column.iter_mut().zip(&sums[..state_count]) {
                    let code = sum & field.wrap_mask;
                    highest_code = highest_code.max(code);
                    *word |= u64::from(code.wrapping_mul(field.multiplier)) << field.shift;
                }
                if highest_code > field.max_code {
                    return None;
                }
            }
            for (state, word) in targets.chunks_exact_mut(target_word_count).zip(target_column) {
                state[word_fields[0].word as usize] = word;
            }
        }
    }
    Some(targets)
}

/// The field that computes one variable, encoded as `source_encoding` in `source`, in its new `encoding`.
fn convert_variable(source: &Layout, source_encoding: &Encoding, encoding: &Encoding, field: Field) -> TargetField {
    let get_wrap_mask = |field: Field| field.domain.wraps_in.map_or(u32::MAX, |range| (range.count() - 1) as u32);
    let (mut constant, summands) = match source_encoding {
        Encoding::Plain(origin) => (0, vec![(1, *origin, None)]),
        Encoding::Member(origin, code) => (0, vec![(1, *origin, Some(*code as u32))]),
        Encoding::Derived(derived) => {
            let summands = derived.terms.iter().map(|&(weight, variable)| (weight, source.field(variable), None));
            (derived.constant, summands.collect())
        }
    };
    let mut terms = Vec::new();
    for (weight, origin, member_code) in summands {
        let lowest = origin.domain.wraps_in.map_or(origin.domain.base, |range| range.low as i32);
        if member_code.is_none() {
            constant = constant.wrapping_add(weight.wrapping_mul(lowest));
        }
        terms.push(SourceTerm {
            word: origin.word,
            shift: origin.shift,
            mask: origin.domain.mask(),
            member_code: member_code.unwrap_or(NO_MEMBER),
            offset: origin.domain.base.wrapping_sub(lowest) as u32,
            wrap_mask: get_wrap_mask(origin),
            weight: weight as u32,
        });
    }
    let (base, max_code, multiplier) = match *encoding {
        Encoding::Member(_, code) => (0, 1, code as u32),
        _ => (field.domain.base, field.domain.max_code, 1),
    };
    let constant = constant.wrapping_sub(base) as u32;
    let wrap_mask = get_wrap_mask(field);
    TargetField { word: field.word, shift: field.shift, constant, wrap_mask, max_code, multiplier, terms }
}

/// One field for each run of `moves` that is contiguous in both layouts. The keys are target words and shifts.
fn merge_moves(moves: BTreeMap<(u32, u32), BitMove>) -> impl Iterator<Item = TargetField> {
    let mut runs: Vec<((u32, u32), BitMove)> = Vec::new();
    for (target, next) in moves {
        match runs.last_mut() {
            Some(((word, shift), run))
                if (*word, *shift + run.width) == target
                    && (run.source_word, run.source_shift + run.width) == (next.source_word, next.source_shift)
                    && run.width + next.width <= u32::BITS =>
            {
                run.width += next.width;
            }
            _ => runs.push((target, next)),
        }
    }
    runs.into_iter().map(|((word, shift), run)| {
        let term = SourceTerm {
            word: run.source_word,
            shift: run.source_shift,
            mask: u32::MAX >> (u32::BITS - run.width),
            member_code: NO_MEMBER,
            offset: 0,
            wrap_mask: u32::MAX,
            weight: 1,
        };
        TargetField {
            word,
            shift,
            constant: 0,
            wrap_mask: u32::MAX,
            max_code: u32::MAX,
            multiplier: 1,
            terms: vec![term],
        }
    })
}

impl Layout {
    /// The values in `states`, which are packed by `source`, that this layout cannot represent.
    pub fn find_out_of_range_values(&self, source: &Self, states: &[u64]) -> OutOfRangeValues {
        let mut out_of_range = OutOfRangeValues::new();
        for state in states.chunks_exact(source.word_count()) {
            for ((variable, encoding), value) in self.encodings().zip(source.values(state)) {
                let is_member = matches!(encoding, Encoding::Member(..));
                if !self.fits(variable, value) || (is_member && !(0..=1).contains(&value)) {
                    out_of_range.insert((variable, value));
                }
            }
        }
        out_of_range
    }
}
