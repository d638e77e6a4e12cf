//! A small kernel as WGSL functions.

use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{CodeBuilder, WordTest, count_step_words, encode_patch, has_computed_effect, list_routines, merge_tests};
use crate::encode::{Kernel, Op, Patch, Routine, Value, prune};
use crate::model::BinaryOp;

pub(super) struct InlineEmitter<'a> {
    pub builder: &'a mut CodeBuilder,
}

impl InlineEmitter<'_> {
    /// Adds what `shaders/inline_steps.wgsl` needs.
    pub fn add_steps(&mut self, kernel: &Kernel) {
        let mut code = emit_bit_set("steps", &kernel.steps, |routine, bit| self.emit_guard(routine, bit));
        code += &emit_persistent_set_selection(kernel);
        code += &self.emit_canonicalization(kernel.canonical.as_ref());

        // Steps with the same computed part share a case, and those with none need no case at all.
        let mut case_indices = FxHashMap::default();
        let mut rows = Vec::new();
        code += "fn compute_effect(case_index: u32) -> u32 {\nvar failures = 0u;\nswitch case_index {\n";
        for routine in kernel.steps.iter().chain([&kernel.idle]) {
            let next_index = case_indices.len() as u32 + 1;
            let case_index = routine.as_ref().filter(|routine| has_computed_effect(routine)).map_or(0, |routine| {
                *case_indices.entry(self.emit_effect(routine)).or_insert_with_key(|effect| {
                    _ = writeln!(code, "case {next_index}u {{\n{effect}}}");
                    next_index
                })
            });
            let first_row = rows.len();
            rows.resize(first_row + kernel.word_count(), encode_patch(Patch::default()));
            for &patch in routine.iter().flat_map(|routine| &routine.patches) {
                rows[first_row + patch.word as usize] = encode_patch(patch);
            }
            rows[first_row][3] = case_index;
        }
        self.builder.code += &(code + "default {}\n}\nreturn failures;\n}\n");
        self.builder.add_rows("STEP_ROWS", rows);
    }

    /// Adds the functions that `shaders/tabular_conditions.wgsl` defines for large kernels.
    pub fn add_conditions(&mut self, kernel: &Kernel) {
        let mut code = emit_bit_set("edges", &kernel.automaton_edges, |routine, bit| self.emit_condition(routine, bit));
        for (name, routine) in [("is_final", &kernel.is_final), ("is_cut_off", &kernel.cutoff)] {
            let body = routine.as_ref().map(|routine| self.emit_condition(routine, 1)).unwrap_or_default();
            _ = writeln!(code, "fn {name}() -> bool {{\nvar bits = 0u;\n{body}return bits != 0u;\n}}");
        }

        code += "fn evaluate_probes(word: u32, candidates: u32) -> u32 {\nvar bits = 0u;\n";
        for (word, routines) in kernel.probes.chunks(32).enumerate() {
            _ = writeln!(code, "if word == {word}u {{");
            for (index, routine) in list_routines(routines).filter(|(_, routine)| routine.measure.is_none()) {
                let bit = 1u32 << index;
                _ = writeln!(code, "if (candidates & {bit}u) != 0u {{\n{}}}", self.emit_condition(routine, bit));
            }
            code += "}\n";
        }
        code += "return bits;\n}\n";

        code += "fn evaluate_measure(index: u32) -> Measure {\nvar measure = Measure();\n";
        let measures =
            list_routines(&kernel.probes).filter_map(|(probe, routine)| Some((probe, routine, routine.measure?)));
        for (index, (probe, routine, measure)) in measures.enumerate() {
            let (statements, [value, failure]) = self.emit_values(routine, [measure, routine.fault_or_overflow]);
            _ = writeln!(code, "if index == {index}u {{\n{statements}has_fault_or_overflow |= {failure} != 0;");
            _ = writeln!(code, "measure = Measure({probe}u, select({value}, i32({}), {failure} != 0));\n}}", i32::MIN);
        }
        self.builder.code += &(code + "return measure;\n}\n");
    }

    /// Statements that set `bit` in `bits` where the step `routine` is enabled or its guard has a fault.
    fn emit_guard(&self, routine: &Routine, bit: u32) -> String {
        let tests = emit_tests(routine);
        if !routine.computes_guard() {
            return format!("bits |= select(0u, {bit}u, {tests});\n");
        }
        let (statements, [passes]) = self.emit_values(routine, [routine.passes]);
        format!("if {tests} {{\n{statements}bits |= select(0u, {bit}u, {passes} != 0);\n}}\n")
    }

    /// Statements that set `bit` in `bits` where `routine` passes, or else record its fault.
    fn emit_condition(&self, routine: &Routine, bit: u32) -> String {
        let (statements, [passes, failure]) = self.emit_values(routine, [routine.passes, routine.fault_or_overflow]);
        let record_fault = format!("has_fault_or_overflow |= ({passes} & {failure}) != 0;\n");
        let set_bit = format!("bits |= select(0u, {bit}u, {passes} > {failure});\n");
        format!("if {} {{\n{statements}{record_fault}{set_bit}}}\n", emit_tests(routine))
    }

    /// A function that puts `successor` into its canonical form, and returns a value other than zero for an overflow.
    fn emit_canonicalization(&self, routine: Option<&Routine>) -> String {
        let mut body = String::new();
        if let Some(routine) = routine {
            // The routine reads `state`, which here shadows the state that is being expanded.
            body = format!("let state = successor;\n{}", self.emit_effect(routine));
            for &patch in &routine.patches {
                let [kept_bits, addend, overflow_mask, word] = encode_patch(patch);
                let patched = format!("((successor[{word}] & {kept_bits}u) + {addend}u)");
                _ = writeln!(body, "failures |= successor[{word}] & ~{patched} & {overflow_mask}u;");
                _ = writeln!(body, "successor[{word}] = {patched};");
            }
        }
        format!("fn canonicalize_successor() -> u32 {{\nvar failures = 0u;\n{body}return failures;\n}}\n")
    }

    fn emit_effect(&self, routine: &Routine) -> String {
        let mut failure = routine.fault_or_overflow;
        let mut words = routine.words.clone();
        let mut roots: Vec<_> = words.iter_mut().map(|(_, value)| value).chain([&mut failure]).collect();
        let mut code = self.emit_program(&prune(&routine.program, &mut roots));
        for (word, value) in words {
            _ = writeln!(code, "successor[{word}] = {};", get_name(value));
        }
        code + &format!("failures = u32({});\n", get_name(failure))
    }

    /// The statements that compute `values`, and their names.
    fn emit_values<const N: usize>(&self, routine: &Routine, mut values: [Value; N]) -> (String, [String; N]) {
        let statements = self.emit_program(&prune(&routine.program, &mut values.each_mut()));
        (statements, values.map(get_name))
    }

    fn emit_program(&self, program: &[Op]) -> String {
        program
            .iter()
            .enumerate()
            .map(|(index, &op)| format!("let v{index} = {};\n", self.emit_operation(op)))
            .collect()
    }

    /// Integers are `i32` and words are `u32`.
    fn emit_operation(&self, op: Op) -> String {
        match op {
            Op::Const(value) => format!("i32({value})"),
            Op::Word(index) => format!("state[{index}]"),
            Op::Extract { word, shift, mask } => {
                format!("i32(({} >> u32({})) & {mask}u)", get_name(word), get_name(shift))
            }
            Op::Insert { word, shift, mask, code } => {
                let [word, shift, code] = [word, shift, code].map(get_name);
                format!("({word} & ~({mask}u << u32({shift}))) | ((bitcast<u32>({code}) & {mask}u) << u32({shift}))")
            }
            Op::Binary(op, left, right) => emit_binary(op, &get_name(left), &get_name(right)),
            Op::Select(condition, if_true, if_false) => {
                format!("select({}, {}, {} != 0)", get_name(if_false), get_name(if_true), get_name(condition))
            }
            Op::Lookup(table, index) => {
                format!("bitcast<i32>(tables[{} + {}])", self.builder.table_starts[table.0 as usize], get_name(index))
            }
        }
    }
}

/// A function that fills `enabled_NAME` by the statements that `emit_member` gives for each routine and its bit.
fn emit_bit_set(name: &str, routines: &[Option<Routine>], emit_member: impl Fn(&Routine, u32) -> String) -> String {
    let mut code = format!("fn find_enabled_{name}() {{\n");
    for (word, routines) in routines.chunks(32).enumerate() {
        let statements: String =
            list_routines(routines).map(|(index, routine)| emit_member(routine, 1 << index)).collect();
        _ = writeln!(code, "{{\nvar bits = 0u;\n{statements}enabled_{name}[{word}] = bits;\n}}");
    }
    code + "}\n"
}

/// A function that keeps only the enabled steps of the first persistent set that has any.
fn emit_persistent_set_selection(kernel: &Kernel) -> String {
    let mut code = "fn restrict_to_persistent_set() {\nvar chosen = NONE;\n".to_owned();
    let mut kept_bits = vec![String::new(); count_step_words(kernel)];
    for (index, steps) in kernel.persistent_sets.iter().enumerate().rev() {
        let mut masks = BTreeMap::<usize, u32>::new();
        steps.iter().for_each(|step| *masks.entry(step / 32).or_default() |= 1 << (step % 32));
        for (word, mask) in masks {
            _ = writeln!(code, "chosen = select(chosen, {index}u, (enabled_steps[{word}] & {mask}u) != 0u);");
            _ = write!(kept_bits[word], " | select(0u, {mask}u, chosen == {index}u)");
        }
    }
    for (word, kept_bits) in kept_bits.into_iter().enumerate() {
        _ = writeln!(code, "enabled_steps[{word}] &= select(0u, NONE, chosen == NONE){kept_bits};");
    }
    code + "}\n"
}

fn get_name(value: Value) -> String {
    format!("v{}", value.index())
}

fn emit_binary(op: BinaryOp, left: &str, right: &str) -> String {
    let symbol = match op {
        BinaryOp::ShiftLeft => return format!("bitcast<i32>(bitcast<u32>({left}) << u32({right}))"),
        BinaryOp::ShiftRight => return format!("{left} >> u32({right})"),
        // Vulkan leaves the remainder of a negative number undefined.
        BinaryOp::Remainder => return format!("{left} - {left} / {right} * {right}"),
        BinaryOp::Add => "+",
        BinaryOp::Subtract => "-",
        BinaryOp::Multiply => "*",
        BinaryOp::Divide => "/",
        BinaryOp::BitAnd => "&",
        BinaryOp::BitOr => "|",
        BinaryOp::BitXor => "^",
        BinaryOp::Equal => "==",
        BinaryOp::NotEqual => "!=",
        BinaryOp::Less => "<",
        BinaryOp::LessOrEqual => "<=",
    };
    format!("i32({left} {symbol} {right})")
}

/// The conjunction of the tests of `routine`.
fn emit_tests(routine: &Routine) -> String {
    let emit_test = |WordTest { word, mask, low, span, is_negated }| match (span, is_negated) {
        (0, false) => format!("((state[{word}] & {mask}u) == {low}u)"),
        (_, false) => format!("((state[{word}] & {mask}u) - {low}u <= {span}u)"),
        (_, true) => format!("((state[{word}] & {mask}u) - {low}u > {span}u)"),
    };
    join_conjuncts(&merge_tests(routine).into_iter().map(emit_test).collect::<Vec<_>>())
}

/// A conjunction that nests only logarithmically, since shader compilers recurse.
fn join_conjuncts(conjuncts: &[String]) -> String {
    match conjuncts {
        [] => "true".into(),
        [only] => only.clone(),
        _ => {
            let (left, right) = conjuncts.split_at(conjuncts.len() / 2);
            format!("({} & {})", join_conjuncts(left), join_conjuncts(right))
        }
    }
}
