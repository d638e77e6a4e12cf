//! The Cranelift emitter: branch-free loops for each routine, over the lanes that pass its tests.

use std::sync::Arc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use crate::encode::{Op, Routine, prune};
use crate::model::BinaryOp;

/// Runs a routine on the `count` lanes listed at `lanes`, which must pass its tests; `count` is at least 1.
///
/// For each that passes with no fault or overflow, it appends the output state to `outputs` and the lane to
/// `output_lanes`, each of which must have capacity for `count`. It returns how many it appended, plus
/// [`FAULT_OR_OVERFLOW`] if a lane had either.
pub type CompiledCode = unsafe extern "C" fn(
    states: *const u64,
    lanes: *const u8,
    count: usize,
    outputs: *mut u64,
    output_lanes: *mut u8,
) -> u64;

/// See [`CompiledCode`].
pub const FAULT_OR_OVERFLOW: u64 = 1 << 32;

/// An effect with fewer operations than this costs less than a second loop over the lanes.
const MIN_FILTERED_OPERATIONS: usize = 10;

/// Owns compiled code, which lives until this is dropped.
pub struct Compiler {
    module: Option<JITModule>,
    context: cranelift_codegen::Context,
    builder_context: FunctionBuilderContext,
}

impl Compiler {
    /// `None` on a processor that Cranelift has no 64-bit back end for.
    pub fn new() -> Option<Self> {
        cranelift_native::builder().ok().filter(|_| usize::BITS == 64)?;
        let flags = [("opt_level", "speed"), ("enable_verifier", if cfg!(test) { "true" } else { "false" })];
        let module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).ok()?);
        Some(Self {
            context: module.make_context(),
            module: Some(module),
            builder_context: FunctionBuilderContext::new(),
        })
    }

    /// The code for `routine` on states of `word_count` words, or `None` where the system allows no new code.
    /// It points into `tables`. Without `writes_state`, it leaves `outputs` alone.
    pub fn compile(
        &mut self,
        routine: &Routine,
        word_count: usize,
        tables: &[Arc<[i32]>],
        writes_state: bool,
    ) -> Option<CompiledCode> {
        let module = self.module.as_mut()?;
        module.clear_context(&mut self.context);
        let signature = &mut self.context.func.signature;
        signature.params.extend([AbiParam::new(I64); 5]);
        signature.returns.push(AbiParam::new(I64));
        let id = module.declare_anonymous_function(signature).ok()?;
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
        emit_loop(&mut builder, routine, word_count, tables, writes_state);
        builder.seal_all_blocks();
        builder.finalize(module.target_config());
        module.define_function(id, &mut self.context).ok()?;
        module.finalize_definitions().ok()?;
        // SAFETY: the function was declared with five 64-bit parameters, a 64-bit result and the platform's C
        // calling convention, which is `CompiledCode`.
        Some(unsafe { std::mem::transmute::<*const u8, CompiledCode>(module.get_finalized_function(id)) })
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: callers keep code only beside the compiler that made it, and call none once that is dropped.
            unsafe { module.free_memory() };
        }
    }
}

fn emit_loop(
    builder: &mut FunctionBuilder,
    routine: &Routine,
    word_count: usize,
    tables: &[Arc<[i32]>],
    writes_state: bool,
) {
    let entry = builder.create_block();
    let loop_body = builder.create_block();
    let loop_exit = builder.create_block();
    let memory = MemFlagsData::trusted();
    let stride = word_count as i64 * 8;
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let [states, lanes, count, outputs, output_lanes] = std::array::from_fn(|index| builder.block_params(entry)[index]);
    let [lanes, count] = match extract_guard(routine) {
        Some(guard) => {
            [output_lanes, emit_guard_loop(builder, &guard, [states, lanes, count, output_lanes], stride, tables)]
        }
        None => [lanes, count],
    };
    let end = builder.ins().iadd(lanes, count);
    let zero = builder.ins().iconst(I64, 0);
    builder.ins().jump(loop_body, &[lanes.into(), zero.into(), zero.into()]);

    let [cursor, output_count, any_fault] = std::array::from_fn(|_| builder.append_block_param(loop_body, I64));
    builder.switch_to_block(loop_body);
    let lane = builder.ins().uload8(I64, memory, cursor, 0);
    let mut get_address = |base, index| {
        let offset = builder.ins().imul_imm_s(index, stride);
        builder.ins().iadd(base, offset)
    };
    let state = get_address(states, lane);
    let output = get_address(outputs, output_count);
    let values = emit_program(builder, &routine.program, state, tables);
    let mut fault = builder.ins().uextend(I64, values[routine.fault_or_overflow.index()]);
    if let Some(measure) = routine.measure {
        let measure = builder.ins().uextend(I64, values[measure.index()]);
        builder.ins().store(memory, measure, output, 0);
    }
    for index in 0..if writes_state { word_count as u32 } else { 0 } {
        let computed = routine.words.iter().find(|(word, _)| *word == index).map(|(_, value)| values[value.index()]);
        let before = computed.unwrap_or_else(|| builder.ins().load(I64, memory, state, index as i32 * 8));
        let mut after = before;
        if let Some(patch) = routine.patches.iter().find(|patch| patch.word == index) {
            let kept = builder.ins().band_imm_s(before, !patch.clear as i64);
            after = builder.ins().iadd_imm_s(kept, patch.add as i64);
            if patch.overflow_mask != 0 {
                let cleared_bits = builder.ins().band_not(before, after);
                let overflowed = builder.ins().band_imm_s(cleared_bits, patch.overflow_mask as i64);
                fault = builder.ins().bor(fault, overflowed);
            }
        }
        builder.ins().store(memory, after, output, index as i32 * 8);
    }
    let lane_address = builder.ins().iadd(output_lanes, output_count);
    builder.ins().istore8(memory, lane, lane_address, 0);
    let has_fault = builder.ins().icmp_imm_s(IntCC::NotEqual, fault, 0);
    let has_fault = builder.ins().uextend(I64, has_fault);
    let passes = builder.ins().uextend(I64, values[routine.passes.index()]);
    let appended = builder.ins().band_not(passes, has_fault);
    let has_fault = builder.ins().band(passes, has_fault);
    let output_count = builder.ins().iadd(output_count, appended);
    let any_fault = builder.ins().bor(any_fault, has_fault);
    let cursor = builder.ins().iadd_imm_s(cursor, 1);
    let has_more_lanes = builder.ins().icmp(IntCC::NotEqual, cursor, end);
    builder.ins().brif(
        has_more_lanes,
        loop_body,
        &[cursor.into(), output_count.into(), any_fault.into()],
        loop_exit,
        &[],
    );

    builder.switch_to_block(loop_exit);
    let flag = builder.ins().imul_imm_s(any_fault, FAULT_OR_OVERFLOW as i64);
    let result = builder.ins().bor(output_count, flag);
    builder.ins().return_(&[result]);
}

/// The operations behind [`Routine::passes`], and that value among them.
type Guard = (Vec<Op>, crate::encode::Value);

/// The guard of `routine`, if it is cheap enough beside the effect that filtering the lanes first saves time.
fn extract_guard(routine: &Routine) -> Option<Guard> {
    let mut passes = routine.passes;
    let program = prune(&routine.program, &mut [&mut passes]);
    let count_operations = |program: &[Op]| program.iter().filter(|op| !matches!(op, Op::Const(_))).count();
    let effect_cost = count_operations(&routine.program) - count_operations(&program);
    let is_worthwhile =
        routine.computes_guard() && effect_cost >= MIN_FILTERED_OPERATIONS.max(count_operations(&program) / 2);
    is_worthwhile.then_some((program, passes))
}

/// Copies the lanes that pass `guard` to `output_lanes`. The emitted code returns zero if there are none, and
/// otherwise continues in the current block. The result is their number.
fn emit_guard_loop(
    builder: &mut FunctionBuilder,
    (program, passes): &Guard,
    [states, lanes, count, output_lanes]: [Value; 4],
    stride: i64,
    tables: &[Arc<[i32]>],
) -> Value {
    let [loop_body, loop_exit, none_passed, some_passed] = std::array::from_fn(|_| builder.create_block());
    let memory = MemFlagsData::trusted();
    let end = builder.ins().iadd(lanes, count);
    let zero = builder.ins().iconst(I64, 0);
    builder.ins().jump(loop_body, &[lanes.into(), zero.into()]);

    let [cursor, passed_count] = std::array::from_fn(|_| builder.append_block_param(loop_body, I64));
    builder.switch_to_block(loop_body);
    let lane = builder.ins().uload8(I64, memory, cursor, 0);
    let offset = builder.ins().imul_imm_s(lane, stride);
    let state = builder.ins().iadd(states, offset);
    let values = emit_program(builder, program, state, tables);
    let lane_address = builder.ins().iadd(output_lanes, passed_count);
    builder.ins().istore8(memory, lane, lane_address, 0);
    let increment = builder.ins().uextend(I64, values[passes.index()]);
    let passed_count = builder.ins().iadd(passed_count, increment);
    let cursor = builder.ins().iadd_imm_s(cursor, 1);
    let has_more_lanes = builder.ins().icmp(IntCC::NotEqual, cursor, end);
    builder.ins().brif(has_more_lanes, loop_body, &[cursor.into(), passed_count.into()], loop_exit, &[]);

    builder.switch_to_block(loop_exit);
    builder.ins().brif(passed_count, some_passed, &[], none_passed, &[]);
    builder.switch_to_block(none_passed);
    builder.ins().return_(&[zero]);
    builder.switch_to_block(some_passed);
    passed_count
}

fn emit_program(builder: &mut FunctionBuilder, program: &[Op], state: Value, tables: &[Arc<[i32]>]) -> Vec<Value> {
    let mut values: Vec<Value> = Vec::with_capacity(program.len());
    for &op in program {
        let get_operand = |value: crate::encode::Value| values[value.index()];
        let value = match op {
            Op::Const(value) => builder.ins().iconst(I32, i64::from(value as u32)),
            Op::Word(index) => builder.ins().load(I64, MemFlagsData::trusted(), state, index as i32 * 8),
            Op::Extract { word, shift, mask } => {
                let shifted = builder.ins().ushr(get_operand(word), get_operand(shift));
                let low = builder.ins().ireduce(I32, shifted);
                builder.ins().band_imm_u(low, i64::from(mask))
            }
            Op::Insert { word, shift, mask, code } => {
                let mask = builder.ins().iconst(I64, i64::from(mask));
                let code = builder.ins().uextend(I64, get_operand(code));
                let code = builder.ins().band(code, mask);
                let mask = builder.ins().ishl(mask, get_operand(shift));
                let code = builder.ins().ishl(code, get_operand(shift));
                let cleared = builder.ins().band_not(get_operand(word), mask);
                builder.ins().bor(cleared, code)
            }
            Op::Binary(op, left, right) => emit_binary(builder, op, get_operand(left), get_operand(right)),
            Op::Select(test, then, otherwise) => {
                builder.ins().select(get_operand(test), get_operand(then), get_operand(otherwise))
            }
            Op::Lookup(table, index) => {
                let index = builder.ins().uextend(I64, get_operand(index));
                let offset = builder.ins().imul_imm_s(index, 4);
                let entry =
                    builder.ins().iadd_imm_s(offset, tables[table.0 as usize].as_ptr().expose_provenance() as i64);
                builder.ins().load(I32, MemFlagsData::trusted(), entry, 0)
            }
        };
        values.push(value);
    }
    values
}

fn emit_binary(builder: &mut FunctionBuilder, op: BinaryOp, left: Value, right: Value) -> Value {
    let comparison = match op {
        BinaryOp::Add => return builder.ins().iadd(left, right),
        BinaryOp::Subtract => return builder.ins().isub(left, right),
        BinaryOp::Multiply => return builder.ins().imul(left, right),
        BinaryOp::Divide => return builder.ins().sdiv(left, right),
        BinaryOp::Remainder => return builder.ins().srem(left, right),
        BinaryOp::BitAnd => return builder.ins().band(left, right),
        BinaryOp::BitOr => return builder.ins().bor(left, right),
        BinaryOp::BitXor => return builder.ins().bxor(left, right),
        BinaryOp::ShiftLeft => return builder.ins().ishl(left, right),
        BinaryOp::ShiftRight => return builder.ins().sshr(left, right),
        BinaryOp::Equal => IntCC::Equal,
        BinaryOp::NotEqual => IntCC::NotEqual,
        BinaryOp::Less => IntCC::SignedLessThan,
        BinaryOp::LessOrEqual => IntCC::SignedLessThanOrEqual,
    };
    let result = builder.ins().icmp(comparison, left, right);
    builder.ins().uextend(I32, result)
}
