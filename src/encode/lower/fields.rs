//! Reading and writing variables in their packed words.

use std::collections::BTreeMap;

use super::Lowering;
use crate::encode::field_range::FieldRange;
use crate::encode::interval::Interval;
use crate::encode::invariants::Derived;
use crate::encode::layout::{Encoding, Field};
use crate::encode::{Op, Patch, Value};
use crate::model::BinaryOp::*;
use crate::model::{Array, VarId};

/// The value of a field before and after a rule.
struct Change {
    field: Field,
    before: Value,
    after: Value,
}

impl Lowering<'_> {
    pub(super) fn read(&mut self, variable: VarId) -> Value {
        if let Some(&value) = self.pending.get(&variable) {
            return value;
        }
        match self.layout.encoding(variable) {
            Encoding::Plain(field) if self.is_rewritten(variable) => {
                let word = self.get_word(field.word);
                let shift = self.code.constant(field.shift as i32);
                self.decode(word, shift, field.domain)
            }
            Encoding::Plain(field) => self.read_source(*field),
            Encoding::Member(field, code) => {
                let group = self.read_source(*field);
                self.code.binary_const(Equal, group, *code)
            }
            Encoding::Derived(Derived { constant, terms }) => {
                terms.iter().fold(self.code.constant(*constant), |sum, &(weight, term)| {
                    let term = self.read_source(self.layout.field(term));
                    let weighted = self.code.binary_const(Multiply, term, weight);
                    self.code.binary(Add, sum, weighted)
                })
            }
        }
    }

    fn read_source(&mut self, field: Field) -> Value {
        let word = self.code.push(Op::Word(field.word), Interval::ANY);
        let shift = self.code.constant(field.shift as i32);
        let value = self.decode(word, shift, field.domain);
        if self.code.as_const(value).is_none() {
            self.sources.insert(value, field);
        }
        value
    }

    pub(super) fn read_element(&mut self, array: Array, index: Value) -> Value {
        self.store_elements(array);
        let (segments, offset) = self.locate_element(array, index);
        let mut word = None;
        let mut start = None;
        for (field, is_selected) in segments {
            let segment_word = self.get_word(field.word);
            let segment_start = self.code.constant(field.shift as i32);
            word = Some(self.code.select(is_selected, segment_word, word.unwrap_or(segment_word)));
            start = Some(self.code.select(is_selected, segment_start, start.unwrap_or(segment_start)));
        }
        // `locate_element` gives at least one segment.
        let shift = self.code.binary(Add, offset, start.unwrap_or(offset));
        self.decode(word.unwrap_or(offset), shift, self.layout.field(array.first).domain)
    }

    pub(super) fn write_element(&mut self, array: Array, index: Value, value: Value, path: Value) {
        self.store_elements(array);
        self.record_rewritten(array);
        let domain = self.layout.field(array.first).domain;
        let code = self.encode(value, domain, path);
        let (segments, offset) = self.locate_element(array, index);
        for (field, is_selected) in segments {
            let shift = self.code.binary_const(Add, offset, field.shift as i32);
            let is_selected = self.code.and(is_selected, path);
            self.insert(field, shift, code, is_selected);
        }
    }

    /// Puts all assigned values into their words. Constant changes are returned as patches instead.
    pub(super) fn store_pending(&mut self) -> Vec<Patch> {
        let mut patches = BTreeMap::<u32, Patch>::new();
        for Change { field, before, after } in self.take_changes() {
            match self.as_patch(field, before, after) {
                Some(Patch { clear: 0, add: 0, .. }) => {}
                Some(Patch { word, clear, add, overflow_mask }) => {
                    let patch = patches.entry(word).or_insert(Patch { word, ..Patch::default() });
                    (patch.clear, patch.overflow_mask) = (patch.clear | clear, patch.overflow_mask | overflow_mask);
                    patch.add = patch.add.wrapping_add(add);
                }
                None => self.store(field, after),
            }
        }
        patches.into_values().collect()
    }

    /// Takes the pending assignments as changes of fields.
    fn take_changes(&mut self) -> Vec<Change> {
        let mut changes = Vec::new();
        let mut groups = BTreeMap::<(u32, u32), (Field, Vec<(i32, Value)>)>::new();
        for (variable, after) in std::mem::take(&mut self.pending) {
            match *self.layout.encoding(variable) {
                Encoding::Plain(field) => changes.push(Change { field, before: self.read(variable), after }),
                Encoding::Member(field, code) => {
                    groups.entry((field.word, field.shift)).or_insert((field, Vec::new())).1.push((code, after))
                }
                Encoding::Derived(_) => {}
            }
        }
        for (field, members) in groups.into_values() {
            let before = self.read_source(field);
            let none = self.code.constant(0);
            let cleared = members.iter().fold(before, |group, &(code, _)| {
                let is_member_set = self.code.binary_const(Equal, before, code);
                self.code.select(is_member_set, none, group)
            });
            let after = members.iter().fold(cleared, |group, &(code, is_set)| {
                let code = self.code.constant(code);
                self.code.select(is_set, code, group)
            });
            changes.push(Change { field, before, after });
        }
        changes
    }

    fn as_patch(&mut self, Field { word, shift, domain }: Field, before: Value, value: Value) -> Option<Patch> {
        let empty_patch = Patch { word, ..Patch::default() };
        if let Some(constant) = self.code.as_const(value) {
            let code = u64::from(domain.code(constant)?);
            return Some(Patch { clear: u64::from(domain.mask()) << shift, add: code << shift, ..empty_patch });
        }
        if value == before {
            return Some(empty_patch);
        }
        let (base, offset_before) = self.code.as_offset(before).unwrap_or((before, 0));
        let (other_base, offset_after) = self.code.as_offset(value).unwrap_or((value, 0));
        let amount = i64::from(offset_after) - i64::from(offset_before);
        let codes = self.code.bounds(before).shifted(amount - i64::from(domain.base));
        if base != other_base || domain.wraps_in.is_some() || codes.low < 0 {
            return None;
        }
        let patch = Patch { add: (amount << shift) as u64, ..empty_patch };
        if codes.high <= domain.max_code.into() {
            return Some(patch);
        }
        // Adding at most half of a full field overflows exactly when its top bit is cleared.
        let top_bit = u64::from(domain.mask()).div_ceil(2);
        (domain.max_code == domain.mask() && amount as u64 <= top_bit)
            .then_some(Patch { overflow_mask: top_bit << shift, ..patch })
    }

    fn is_rewritten(&self, variable: VarId) -> bool {
        self.rewritten.iter().any(|array| (array.first.0..array.first.0 + array.length).contains(&variable.0))
    }

    fn record_rewritten(&mut self, array: Array) {
        if !self.rewritten.contains(&array) {
            self.rewritten.push(array);
        }
    }

    fn get_word(&mut self, word: u32) -> Value {
        self.words.get(&word).copied().unwrap_or_else(|| self.code.push(Op::Word(word), Interval::ANY))
    }

    /// The first field of each segment of elements that `index` may be in, with 1 where it is; and its offset there.
    fn locate_element(&mut self, array: Array, index: Value) -> (Vec<(Field, Value)>, Value) {
        let stride = self.layout.stride(array) as i32;
        let segment = self.code.binary_const(Divide, index, stride);
        let index_in_segment = self.code.binary_const(Remainder, index, stride);
        let Interval { low, high } = self.code.bounds(segment);
        let get_first_element = |segment_index: i64| VarId(array.first.0 + segment_index as u32 * stride as u32);
        let segments = (low..=high).map(|index| {
            (self.layout.field(get_first_element(index)), self.code.binary_const(Equal, segment, index as i32))
        });
        let segments = segments.collect();
        (
            segments,
            self.code.binary_const(Multiply, index_in_segment, self.layout.field(array.first).domain.width() as i32),
        )
    }

    fn store_elements(&mut self, array: Array) {
        let elements = array.first..VarId(array.first.0 + array.length);
        for (variable, value) in self.pending.extract_if(elements, |_, _| true).collect::<Vec<_>>() {
            self.record_rewritten(array);
            self.store(self.layout.field(variable), value);
        }
    }

    fn store(&mut self, field: Field, value: Value) {
        let always = self.code.constant(1);
        let shift = self.code.constant(field.shift as i32);
        let code = self.encode(value, field.domain, always);
        self.insert(field, shift, code, always);
    }

    fn insert(&mut self, field: Field, shift: Value, code: Value, path: Value) {
        if field.domain.max_code > 0 {
            let word = self.get_word(field.word);
            let changed = self.code.push(Op::Insert { word, shift, mask: field.domain.mask(), code }, Interval::ANY);
            let merged = self.code.select(path, changed, word);
            self.words.insert(field.word, merged);
        }
    }

    fn decode(&mut self, word: Value, shift: Value, domain: FieldRange) -> Value {
        // After an overflow a changed word may hold any code, and what reads it must still be safe.
        let max_code = if matches!(self.code.op(word), Op::Word(_)) { domain.max_code } else { domain.mask() };
        let code = self.code.push(Op::Extract { word, shift, mask: domain.mask() }, Interval::new(0, max_code));
        let Some(range) = domain.wraps_in else { return self.code.binary_const(Add, code, domain.base) };
        let unwrapped = self.code.binary_const(Add, code, domain.base.wrapping_sub(range.low as i32));
        let wrapped = self.code.binary_const(BitAnd, unwrapped, (range.count() - 1) as i32);
        self.code.binary_const(Add, wrapped, range.low as i32)
    }

    fn encode(&mut self, value: Value, domain: FieldRange, path: Value) -> Value {
        let mut code = self.code.binary_const(Subtract, value, domain.base);
        if let Some(range) = domain.wraps_in {
            code = self.code.binary_const(BitAnd, code, (range.count() - 1) as i32);
        }
        let outside = self.code.outside(code, Interval::new(0, domain.max_code));
        self.report_fault(outside, path);
        code
    }
}
