//! Turns a kernel into the functions and tables that `shaders/successors.wgsl` expects.
//!
//! A small kernel becomes inline code. A large one becomes rows that a fixed shader interprets, since the time that a
//! driver needs to compile grows faster than the code. No text from the model reaches a shader: only numbers do.

mod bytecode;
mod inline;
mod tabular;

use std::fmt::Write;

use minijinja::{Value, context};

use crate::encode::{Kernel, Patch, Routine};
use bytecode::Assembler;
use inline::InlineEmitter;

/// The most steps that become inline code.
const MAX_INLINE_STEPS: usize = 1024;
/// The most tests and operations in the steps, or in the conditions, that become inline code.
const MAX_INLINE_OPERATIONS: usize = 12_000;

/// A kernel as shaders see it.
pub struct KernelCode {
    /// What the templates know as `kernel`.
    pub template_values: Value,
    pub rows: Vec<[u32; 4]>,
    pub tables: Vec<u32>,
    pub has_tabular_steps: bool,
    pub has_tabular_conditions: bool,
    /// The number of steps in the large groups of steps that share a guard.
    pub grouped_step_count: usize,
    /// The mean number of loop iterations that applying a step takes.
    pub iterations_per_step: usize,
}

/// The number of 32-bit words in a set of `member_count` possible members.
pub fn count_mask_words(member_count: usize) -> usize {
    member_count.div_ceil(32)
}

/// The number of words in a set of steps, which includes idling.
pub fn count_step_words(kernel: &Kernel) -> usize {
    count_mask_words(kernel.steps.len() + 1)
}

/// `members` as a bit set of `word_count` words.
pub fn pack_bits(members: impl IntoIterator<Item = bool>, word_count: usize) -> Vec<u32> {
    let mut words = vec![0; word_count];
    members
        .into_iter()
        .enumerate()
        .for_each(|(index, is_member)| words[index / 32] |= u32::from(is_member) << (index % 32));
    words
}

/// The buffers and the constants of a kernel, while they are written.
struct CodeBuilder {
    code: String,
    rows: Vec<[u32; 4]>,
    tables: Vec<u32>,
    /// Where each of the model's constant tables starts in `tables`.
    table_starts: Vec<u32>,
}

impl CodeBuilder {
    fn declare_constant(&mut self, name: &str, value: usize) {
        _ = writeln!(self.code, "const {name} = {value}u;");
    }

    /// Appends `rows`, and declares the constant `name` as the index of the first.
    fn add_rows(&mut self, name: &str, rows: impl IntoIterator<Item = [u32; 4]>) {
        self.declare_constant(name, self.rows.len());
        self.rows.extend(rows);
    }

    /// Appends `words` to the tables, and declares the constant `name` as the index of the first.
    fn add_table(&mut self, name: &str, words: impl IntoIterator<Item = u32>) {
        self.declare_constant(name, self.tables.len());
        self.tables.extend(words);
    }
}

impl KernelCode {
    /// The code for `kernel`. With `is_tabular`, nothing is inlined, however small the kernel is.
    pub fn new(kernel: &Kernel, is_tabular: bool) -> Self {
        let mut builder =
            CodeBuilder { code: String::new(), rows: Vec::new(), tables: Vec::new(), table_starts: Vec::new() };
        for table in &kernel.tables {
            builder.table_starts.push(builder.tables.len() as u32);
            builder.tables.extend(table.iter().map(|&entry| entry as u32));
        }
        let step_words = count_step_words(kernel);
        if let Some(sleep_sets) = &kernel.sleep_sets {
            let get_word = |step, index: usize| match index / 2 < sleep_sets.row_word_count() {
                true => (sleep_sets.get_word(step, index / 2) >> (index % 2 * 32)) as u32,
                false => 0,
            };
            let words =
                (0..kernel.steps.len()).flat_map(|step| (0..step_words).map(move |index| get_word(step, index)));
            builder.add_table("SLEEP_SETS", words);
        }
        let get_edge_patch = |edge: &Option<Routine>| edge.as_ref()?.patches.first().copied();
        let edge_rows =
            kernel.automaton_edges.iter().map(|edge| encode_patch(get_edge_patch(edge).unwrap_or_default()));
        builder.add_rows("EDGE_PATCH_ROWS", edge_rows);

        let conditions = [&kernel.probes, &kernel.automaton_edges].into_iter().flatten();
        let conditions = conditions.chain([&kernel.is_final, &kernel.cutoff]);
        let has_tabular_conditions = is_tabular || count_operations(conditions) > MAX_INLINE_OPERATIONS;
        let has_tabular_steps = is_tabular
            || kernel.steps.len() > MAX_INLINE_STEPS
            || count_operations(kernel.steps.iter().chain([&kernel.canonical])) > MAX_INLINE_OPERATIONS;
        let mut assembler = Assembler::default();
        let mut grouped_step_count = 0;
        let mut iterations_per_step = 0;
        if has_tabular_steps {
            grouped_step_count = tabular::add_steps(kernel, &mut assembler, &mut builder);
            iterations_per_step = tabular::estimate_iterations_per_step(kernel);
        } else {
            InlineEmitter { builder: &mut builder }.add_steps(kernel);
        }
        if has_tabular_conditions {
            tabular::add_conditions(kernel, &mut assembler, &mut builder);
        } else {
            InlineEmitter { builder: &mut builder }.add_conditions(kernel);
        }
        assembler.declare_constants(&mut builder);
        let template_values = context! {
            generated_code => builder.code,
            has_tabular_steps,
            has_tabular_conditions,
            step_count => kernel.steps.len(),
            step_words,
            edge_words => count_mask_words(kernel.automaton_edges.len()).max(1),
            probe_words => count_mask_words(kernel.probes.len()),
            measure_count => list_routines(&kernel.probes).filter(|(_, probe)| probe.measure.is_some()).count(),
            automaton_word => kernel.automaton_edges.iter().find_map(get_edge_patch).map_or(0, |patch| patch.word),
            is_product => kernel.is_product(),
            has_sleep_sets => kernel.sleep_sets.is_some(),
            has_persistent_sets => !kernel.persistent_sets.is_empty(),
            has_final => kernel.is_final.is_some(),
            has_cutoff => kernel.cutoff.is_some(),
        };
        let CodeBuilder { rows, tables, .. } = builder;
        Self {
            template_values,
            rows,
            tables,
            has_tabular_steps,
            has_tabular_conditions,
            grouped_step_count,
            iterations_per_step,
        }
    }
}

fn count_operations<'a>(routines: impl Iterator<Item = &'a Option<Routine>>) -> usize {
    routines.flatten().map(|routine| routine.tests.len() + routine.program.len()).sum()
}

/// The routines that can pass, with their indices.
fn list_routines(routines: &[Option<Routine>]) -> impl Iterator<Item = (usize, &Routine)> {
    routines.iter().enumerate().filter_map(|(index, routine)| Some((index, routine.as_ref()?)))
}

/// The bits to keep, the addend, the bits that signal an overflow, and the word.
fn encode_patch(patch: Patch) -> [u32; 4] {
    [!patch.clear as u32, patch.add as u32, patch.overflow_mask as u32, patch.word]
}

/// A test of a word: it passes if `(word & mask) - low <= span` differs from `is_negated`, with wrapping subtraction.
#[derive(Clone, Copy)]
struct WordTest {
    word: u32,
    mask: u32,
    low: u32,
    span: u32,
    is_negated: bool,
}

/// The tests of `routine`, with all equalities in one word merged into one test.
fn merge_tests(routine: &Routine) -> Vec<WordTest> {
    let mut merged = Vec::<WordTest>::new();
    for test in &routine.tests {
        let next = WordTest {
            word: test.word,
            mask: ((1 << test.width) - 1) << test.shift,
            low: test.low << test.shift,
            span: (test.high - test.low) << test.shift,
            is_negated: test.negated,
        };
        let is_equality = |test: &WordTest| test.span == 0 && !test.is_negated;
        let can_merge = |known: &&mut WordTest| {
            known.word == next.word && known.mask & next.mask == 0 && is_equality(known) && is_equality(&next)
        };
        match merged.iter_mut().rev().find(can_merge) {
            Some(known) => {
                known.mask |= next.mask;
                known.low |= next.low;
            }
            None => merged.push(next),
        }
    }
    merged
}

/// Whether the effect of `routine` needs more than its patches.
fn has_computed_effect(routine: &Routine) -> bool {
    routine.can_fault_or_overflow() || !routine.words.is_empty()
}
