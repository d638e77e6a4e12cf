//! Matches states against many bit patterns at once, with one table lookup for each byte of a state.

use crate::encode::StatePatterns;

/// The most bytes of a state that get a table. A few selective bytes reject nearly all states.
const MAX_TABLE_COUNT: usize = 64;

/// For one byte of a state and each of its values, the classes of patterns that allow it.
struct ByteTable {
    word: usize,
    shift: u32,
    classes: [u64; 256],
}

/// The pattern with index `i` is in class `i % 64`.
pub struct PatternIndex<'a> {
    patterns: &'a StatePatterns,
    tables: Vec<ByteTable>,
}

impl<'a> PatternIndex<'a> {
    /// An index for matching about `state_count` states, with as many tables as pay for themselves.
    pub fn new(patterns: &'a StatePatterns, word_count: usize, state_count: usize) -> Self {
        // Bytes above a word's fields are zero in every state, and the patterns say so.
        let get_used_bits =
            |word: usize| patterns.iter().fold(1, |bits, pattern| bits | !pattern[word][0] | pattern[word][1]);
        let bytes = (0..word_count)
            .flat_map(|word| (0..get_used_bits(word).bit_width()).step_by(8).map(move |shift| (word, shift)));
        let create_table = |(word, shift): (usize, u32)| {
            let mut classes = [0; 256];
            for (pattern_index, pattern) in patterns.iter().enumerate() {
                let [mask, value] = pattern[word].map(|bits| (bits >> shift) as u8);
                for (byte, classes) in (0..=u8::MAX).zip(&mut classes) {
                    *classes |= u64::from(byte & mask == value) << (pattern_index % 64);
                }
            }
            ByteTable { word, shift, classes }
        };
        let table_count = if state_count < 2048 { 0 } else { MAX_TABLE_COUNT.min(state_count / 256) };
        Self { patterns, tables: bytes.take(table_count).map(create_table).collect() }
    }

    /// Appends those of the packed `states` that match a pattern to `matches`.
    pub fn select_matches(&self, states: &[u64], word_count: usize, matches: &mut Vec<u64>) {
        for state in states.chunks_exact(word_count) {
            let intersect = |classes: u64, tables: &[ByteTable]| {
                let look_up = |table: &ByteTable| table.classes[usize::from((state[table.word] >> table.shift) as u8)];
                Some(tables.iter().fold(classes, |classes, table| classes & look_up(table)))
                    .filter(|&classes| classes != 0)
            };
            if self.tables.chunks(4).try_fold(u64::MAX, intersect).is_some() && self.patterns.matches(state) {
                matches.extend_from_slice(state);
            }
        }
    }
}
