//! A large kernel as the rows that `shaders/tabular_steps.wgsl` and `shaders/tabular_conditions.wgsl` read.

use std::collections::BTreeMap;

use super::bytecode::Assembler;
use super::{CodeBuilder, count_mask_words, has_computed_effect, list_routines, pack_bits};
use crate::encode::{Kernel, Routine, Test};
use crate::engine::gpu::control::NONE;

/// The widest field that indexes steps.
const MAX_INDEXED_WIDTH: u32 = 20;
/// The most codes of a field under which one group of steps is listed.
const MAX_CODES_PER_GROUP: u32 = 16;
/// The size from which a group counts towards [`KernelCode::grouped_step_count`](super::KernelCode).
const LARGE_GROUP_SIZE: u32 = 8;

/// A row that passes as a condition and changes nothing as an effect.
const EMPTY_ROW: [u32; 4] = [0, 0, NONE, 0];

/// Consecutive steps with one guard and one persistent set.
struct StepGroup<'a> {
    routine: &'a Routine,
    first_step: u32,
    end_step: u32,
    persistent_set: u32,
    guard: [u32; 4],
}

/// Adds the steps of `kernel`. Returns the number of steps in large groups.
pub(super) fn add_steps(kernel: &Kernel, assembler: &mut Assembler, builder: &mut CodeBuilder) -> usize {
    let mut assemble_effect = |routine: &Option<Routine>| {
        routine.as_ref().map_or(EMPTY_ROW, |routine| assembler.assemble_effect(routine, builder))
    };
    let effects: Vec<_> = kernel.steps.iter().chain([&kernel.idle]).map(&mut assemble_effect).collect();
    let canonicalization = assemble_effect(&kernel.canonical);
    builder.add_rows("STEP_ROWS", effects);
    builder.add_rows("CANONICALIZATION_ROW", [canonicalization]);
    builder.code += "fn canonicalize_successor() -> u32 {\n";
    builder.code += match kernel.canonical {
        // The routine reads `state`.
        Some(_) => {
            "let expanded_state = state;\nstate = successor;\nlet failures = run_effect(rows[CANONICALIZATION_ROW]);\n\
             state = expanded_state;\nreturn failures;\n}\n"
        }
        None => "return 0u;\n}\n",
    };

    let groups = group_steps(kernel, assembler, builder);
    // For each field, by its word, shift and width, the rows of the groups that each of its codes may enable.
    let mut index = BTreeMap::<[u32; 3], BTreeMap<u32, Vec<u32>>>::new();
    for group in &groups {
        let (field, codes) = match choose_index_test(group.routine, &kernel.initial) {
            Some(test) => ([test.word, test.shift, test.width], test.low..=test.high),
            None => ([0; 3], 0..=0),
        };
        let buckets = index.entry(field).or_default();
        codes.for_each(|code| buckets.entry(code).or_default().push(builder.rows.len() as u32));
        builder.rows.extend([[group.first_step, group.end_step, group.persistent_set, 0], group.guard]);
    }
    let mut field_rows = Vec::new();
    for ([word, shift, width], buckets) in index {
        let bounds_start = builder.tables.len();
        builder.tables.resize(bounds_start + (1 << width) + 1, 0);
        for code in 0..=1u32 << width {
            builder.tables[bounds_start + code as usize] = builder.tables.len() as u32;
            builder.tables.extend(buckets.get(&code).into_iter().flatten());
        }
        field_rows.push([word, shift, (1 << width) - 1, bounds_start as u32]);
    }
    builder.declare_constant("INDEXED_FIELD_COUNT", field_rows.len());
    builder.add_rows("INDEXED_FIELD_ROWS", field_rows);
    let sizes = groups.iter().map(|group| group.end_step - group.first_step);
    sizes.filter(|&size| size >= LARGE_GROUP_SIZE).sum::<u32>() as usize
}

/// The mean number of loop iterations that the shader needs to find and apply one step of a group.
pub(super) fn estimate_iterations_per_step(kernel: &Kernel) -> usize {
    // A loop that has nothing to do still counts as one iteration.
    const OVERHEAD: usize = 10;
    let count_rows = |routine: &Routine| {
        routine.patches.len()
            + if has_computed_effect(routine) { routine.program.len() + routine.words.len() } else { 0 }
    };
    let step_rows: usize = kernel.steps.iter().flatten().map(count_rows).sum();
    OVERHEAD + step_rows / kernel.steps.len().max(1) + kernel.canonical.as_ref().map_or(0, count_rows)
}

fn group_steps<'a>(kernel: &'a Kernel, assembler: &mut Assembler, builder: &mut CodeBuilder) -> Vec<StepGroup<'a>> {
    // The steps outside all persistent sets form the last.
    let mut persistent_sets = vec![kernel.persistent_sets.len() as u32; kernel.steps.len()];
    for (index, steps) in (0..).zip(&kernel.persistent_sets) {
        steps.iter().for_each(|&step| persistent_sets[step] = index);
    }
    let mut groups = Vec::<StepGroup>::new();
    for (step, routine) in list_routines(&kernel.steps) {
        let guard = assembler.assemble_guard(routine, builder);
        let persistent_set = persistent_sets[step];
        let step = step as u32;
        match groups.last_mut() {
            Some(group) if (group.end_step, group.persistent_set, group.guard) == (step, persistent_set, guard) => {
                group.end_step += 1;
            }
            _ => groups.push(StepGroup { routine, first_step: step, end_step: step + 1, persistent_set, guard }),
        }
    }
    groups
}

/// The test of `routine` that is expected to fail most often, among those that can index it.
fn choose_index_test<'a>(routine: &'a Routine, initial_state: &[u64]) -> Option<&'a Test> {
    let can_index = |test: &&Test| {
        !test.negated
            && test.width <= MAX_INDEXED_WIDTH
            && test.high - test.low < MAX_CODES_PER_GROUP
            && test.high < 1 << test.width
    };
    let get_pass_share = |test: &Test| (test.high - test.low + 1) << (MAX_INDEXED_WIDTH - test.width);
    routine.tests.iter().filter(can_index).min_by_key(|test| (get_pass_share(test), test.passes(initial_state)))
}

/// Adds the probes, the automaton's edges, and the conditions for final and cut-off states.
pub(super) fn add_conditions(kernel: &Kernel, assembler: &mut Assembler, builder: &mut CodeBuilder) {
    let lists = [
        ("PROBE_ROWS", &kernel.probes[..]),
        ("EDGE_ROWS", &kernel.automaton_edges),
        ("FINAL_ROW", std::slice::from_ref(&kernel.is_final)),
        ("CUTOFF_ROW", std::slice::from_ref(&kernel.cutoff)),
    ];
    for (name, routines) in lists {
        let assemble = |routine: &Option<Routine>| {
            routine.as_ref().map_or(EMPTY_ROW, |routine| assembler.assemble_condition(routine, builder))
        };
        let rows: Vec<_> = routines.iter().map(assemble).collect();
        builder.add_rows(name, rows);
    }
    let assemble_measure = |(probe, routine): (usize, &Routine)| {
        let [.., program, _] = assembler.assemble_condition(routine, builder);
        [0, 0, program, probe as u32]
    };
    let measures = list_routines(&kernel.probes).filter(|(_, routine)| routine.measure.is_some());
    let rows: Vec<_> = measures.map(assemble_measure).collect();
    builder.add_rows("MEASURE_ROWS", rows);

    for (name, routines) in [("CONDITION_PROBE_MASKS", &kernel.probes), ("EDGE_MASKS", &kernel.automaton_edges)] {
        let can_pass = routines.iter().map(|routine| routine.as_ref().is_some_and(|routine| routine.measure.is_none()));
        builder.add_table(name, pack_bits(can_pass, count_mask_words(routines.len()).max(1)));
    }
}
