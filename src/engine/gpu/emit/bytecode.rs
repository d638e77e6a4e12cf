//! Assembles programs and tests into the rows that `shaders/interpreter.wgsl` executes.
//!
//! An instruction is `[opcode | destination << 8, first | second << 16, third, immediate]`. Register 0 takes the
//! results that nothing reads.

use rustc_hash::FxHashMap;

use super::{CodeBuilder, WordTest, encode_patch, has_computed_effect, merge_tests};
use crate::encode::{Op, Routine, Value, prune};
use crate::engine::gpu::control::{NONE, OCCUPIED};
use crate::model::BinaryOp;

macro_rules! opcodes {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy)]
        enum Opcode { $($variant,)* }

        const OPCODE_NAMES: &[&str] = &[$($name,)*];
    };
}

opcodes! {
    Constant = "OP_CONSTANT",
    Word = "OP_WORD",
    Extract = "OP_EXTRACT",
    Insert = "OP_INSERT",
    Select = "OP_SELECT",
    Lookup = "OP_LOOKUP",
    Add = "OP_ADD",
    Subtract = "OP_SUBTRACT",
    Multiply = "OP_MULTIPLY",
    Divide = "OP_DIVIDE",
    Remainder = "OP_REMAINDER",
    And = "OP_AND",
    Or = "OP_OR",
    Xor = "OP_XOR",
    ShiftLeft = "OP_SHIFT_LEFT",
    ShiftRight = "OP_SHIFT_RIGHT",
    Equal = "OP_EQUAL",
    NotEqual = "OP_NOT_EQUAL",
    Less = "OP_LESS",
    LessOrEqual = "OP_LESS_OR_EQUAL",
    StoreWord = "OP_STORE_WORD",
    Return = "OP_RETURN",
}

/// The values that a program returns. The interpreter's caller ignores those that are `None`.
#[derive(Clone, Copy, Default)]
struct Outputs {
    passes: Option<Value>,
    fault_or_overflow: Option<Value>,
    measure: Option<Value>,
}

/// Writes rows, and shares equal sequences of them.
#[derive(Default)]
pub(super) struct Assembler {
    known_rows: FxHashMap<Vec<[u32; 4]>, u32>,
    highest_register: u32,
}

impl Assembler {
    /// The row that `run_condition` takes for the guard of a step. It passes also where the guard has a fault.
    pub fn assemble_guard(&mut self, routine: &Routine, builder: &mut CodeBuilder) -> [u32; 4] {
        let outputs = Outputs { passes: Some(routine.passes), ..Outputs::default() };
        self.assemble_test_row(routine, routine.computes_guard().then_some(outputs), builder)
    }

    /// The row that `run_condition` takes for a condition or a measure.
    pub fn assemble_condition(&mut self, routine: &Routine, builder: &mut CodeBuilder) -> [u32; 4] {
        let has_program = routine.computes_guard() || routine.can_fault_or_overflow() || routine.measure.is_some();
        let outputs = Outputs {
            passes: Some(routine.passes),
            fault_or_overflow: Some(routine.fault_or_overflow),
            measure: routine.measure,
        };
        self.assemble_test_row(routine, has_program.then_some(outputs), builder)
    }

    /// The row that `run_effect` takes.
    pub fn assemble_effect(&mut self, routine: &Routine, builder: &mut CodeBuilder) -> [u32; 4] {
        let start = self.intern_rows(routine.patches.iter().copied().map(encode_patch).collect(), builder);
        let outputs = Outputs { fault_or_overflow: Some(routine.fault_or_overflow), ..Outputs::default() };
        let program = match has_computed_effect(routine) {
            true => self.assemble_program(&routine.program, outputs, routine.words.clone(), builder),
            false => NONE,
        };
        [start, start + routine.patches.len() as u32, program, 0]
    }

    pub fn declare_constants(&self, builder: &mut CodeBuilder) {
        builder.declare_constant("REGISTER_COUNT", self.highest_register as usize + 1);
        OPCODE_NAMES.iter().enumerate().for_each(|(opcode, name)| builder.declare_constant(name, opcode));
    }

    fn assemble_test_row(
        &mut self,
        routine: &Routine,
        outputs: Option<Outputs>,
        builder: &mut CodeBuilder,
    ) -> [u32; 4] {
        let encode_test = |WordTest { word, mask, low, span, is_negated }| {
            [word, mask, low, span | if is_negated { OCCUPIED } else { 0 }]
        };
        let tests: Vec<_> = merge_tests(routine).into_iter().map(encode_test).collect();
        let test_count = tests.len() as u32;
        let start = self.intern_rows(tests, builder);
        let program =
            outputs.map_or(NONE, |outputs| self.assemble_program(&routine.program, outputs, Vec::new(), builder));
        [start, start + test_count, program, 0]
    }

    /// Returns the program's first row. It stores `words` last, so it reads only the unchanged state.
    fn assemble_program(
        &mut self,
        program: &[Op],
        mut outputs: Outputs,
        mut words: Vec<(u32, Value)>,
        builder: &mut CodeBuilder,
    ) -> u32 {
        let results = [&mut outputs.passes, &mut outputs.fault_or_overflow, &mut outputs.measure];
        let mut roots: Vec<_> = results.into_iter().flatten().chain(words.iter_mut().map(|(_, value)| value)).collect();
        let program = prune(program, &mut roots);
        let registers = allocate_registers(&program, roots.into_iter().map(|root| *root));
        self.highest_register = registers.iter().copied().fold(self.highest_register, u32::max);

        let encode = |opcode: Opcode, destination: u32, operands: [Option<Value>; 3], immediate: u32| {
            let [first, second, third] = operands.map(|operand| operand.map_or(0, |value| registers[value.index()]));
            [opcode as u32 | destination << 8, first | second << 16, third, immediate]
        };
        let mut rows = Vec::new();
        for (&op, &destination) in program.iter().zip(&registers) {
            let (opcode, operands, immediate) = match op {
                Op::Const(value) => (Opcode::Constant, [None; 3], value as u32),
                Op::Word(index) => (Opcode::Word, [None; 3], index),
                Op::Extract { word, shift, mask } => (Opcode::Extract, [Some(word), Some(shift), None], mask),
                Op::Insert { word, shift, mask, code } => (Opcode::Insert, [word, shift, code].map(Some), mask),
                Op::Binary(op, left, right) => (get_opcode(op), [Some(left), Some(right), None], 0),
                Op::Select(condition, if_true, if_false) => {
                    (Opcode::Select, [condition, if_true, if_false].map(Some), 0)
                }
                Op::Lookup(table, index) => {
                    (Opcode::Lookup, [Some(index), None, None], builder.table_starts[table.0 as usize])
                }
            };
            rows.push(encode(opcode, destination, operands, immediate));
        }
        rows.extend(
            words.into_iter().map(|(word, value)| encode(Opcode::StoreWord, 0, [Some(value), None, None], word)),
        );
        rows.push(encode(Opcode::Return, 0, [outputs.passes, outputs.fault_or_overflow, outputs.measure], 0));
        self.intern_rows(rows, builder)
    }

    /// The index of the first of `rows`, which are appended unless they already exist.
    fn intern_rows(&mut self, rows: Vec<[u32; 4]>, builder: &mut CodeBuilder) -> u32 {
        *self.known_rows.entry(rows).or_insert_with_key(|rows| {
            builder.rows.extend(rows);
            (builder.rows.len() - rows.len()) as u32
        })
    }
}

/// A register, from 1 up, for each operation of `program`. It is reused after its last read; those of `roots` never.
fn allocate_registers(program: &[Op], roots: impl Iterator<Item = Value>) -> Vec<u32> {
    let mut last_reads = vec![0; program.len()];
    for (index, op) in program.iter().enumerate() {
        op.map(|operand| {
            last_reads[operand.index()] = index;
            operand
        });
    }
    roots.for_each(|root| last_reads[root.index()] = usize::MAX);
    let mut registers = Vec::with_capacity(program.len());
    let mut free_registers = Vec::new();
    let mut register_count = 0;
    for (index, op) in program.iter().enumerate() {
        op.map(|operand| {
            if last_reads[operand.index()] == index {
                // An operation can read one value twice.
                last_reads[operand.index()] = usize::MAX;
                free_registers.push(registers[operand.index()]);
            }
            operand
        });
        registers.push(free_registers.pop().unwrap_or_else(|| {
            register_count += 1;
            register_count
        }));
    }
    registers
}

fn get_opcode(op: BinaryOp) -> Opcode {
    match op {
        BinaryOp::Add => Opcode::Add,
        BinaryOp::Subtract => Opcode::Subtract,
        BinaryOp::Multiply => Opcode::Multiply,
        BinaryOp::Divide => Opcode::Divide,
        BinaryOp::Remainder => Opcode::Remainder,
        BinaryOp::BitAnd => Opcode::And,
        BinaryOp::BitOr => Opcode::Or,
        BinaryOp::BitXor => Opcode::Xor,
        BinaryOp::ShiftLeft => Opcode::ShiftLeft,
        BinaryOp::ShiftRight => Opcode::ShiftRight,
        BinaryOp::Equal => Opcode::Equal,
        BinaryOp::NotEqual => Opcode::NotEqual,
        BinaryOp::Less => Opcode::Less,
        BinaryOp::LessOrEqual => Opcode::LessOrEqual,
    }
}
