//! One rule or condition as word operations.

use super::{Op, Value};

/// A conjunct that compares one field with constants. Engines evaluate many of these at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Test {
    /// The field's word.
    pub word: u32,
    /// The position of its lowest bit.
    pub shift: u32,
    /// Its number of bits.
    pub width: u32,
    /// The lowest code that passes.
    pub low: u32,
    /// The highest code that passes.
    pub high: u32,
    /// Whether the other codes pass instead.
    pub negated: bool,
}

impl Test {
    /// The field's word, and its bits there.
    pub fn get_word_and_mask(&self) -> (usize, u64) {
        (self.word as usize, ((1 << self.width) - 1) << self.shift)
    }

    /// Whether the packed `state` passes.
    #[inline(always)]
    pub fn passes(&self, state: &[u64]) -> bool {
        let code = (state[self.word as usize] >> self.shift) as u32 & ((1 << self.width) - 1);
        (self.low..=self.high).contains(&code) != self.negated
    }
}

/// All constant changes to one word: it becomes `(word & !clear) + add`, wrapping.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Patch {
    /// Which word.
    pub word: u32,
    /// The fields that are set to a constant.
    pub clear: u64,
    /// Those constants, and the amounts added to other fields.
    pub add: u64,
    /// The top bits of the fields that may overflow. One that goes from 1 to 0 has overflowed.
    pub overflow_mask: u64,
}

/// One step, probe or other condition.
#[derive(Clone, Debug)]
pub struct Routine {
    /// The simple conjuncts.
    pub tests: Vec<Test>,
    /// The operations behind the values below. They are safe to run on any state that passes the tests, and only there.
    pub program: Vec<Op>,
    /// 1 where the other conjuncts are true or fault, else 0. What follows counts only where it is 1.
    pub passes: Value,
    /// 1 where there is a fault or a value does not fit its field. The interpreter then tells which.
    pub fault_or_overflow: Value,
    /// The words that get a computed value.
    pub words: Vec<(u32, Value)>,
    /// The constant part of the effect, applied after the computed one.
    pub patches: Vec<Patch>,
    /// The value of a [`Probe::Maximum`](super::Probe::Maximum).
    pub measure: Option<Value>,
}

impl Routine {
    /// Whether a state that passes the tests may still be rejected.
    pub fn computes_guard(&self) -> bool {
        self.program[self.passes.index()] != Op::Const(1)
    }

    /// Whether the program can report a fault or an overflow.
    pub fn can_fault_or_overflow(&self) -> bool {
        self.program[self.fault_or_overflow.index()] != Op::Const(0)
    }
}
