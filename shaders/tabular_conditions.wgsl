// The kernel's conditions, driven by rows. `gpu/emit/inline.rs` generates the same functions for small kernels.

fn evaluate_condition(row: u32) -> bool {
    let result = run_condition(rows[row]);
    has_fault_or_overflow |= result.passes & result.has_fault_or_overflow;
    return result.passes & !result.has_fault_or_overflow;
}

// The bits of `candidates` whose conditions hold. The first is at the row `start`.
fn evaluate_conditions(start: u32, candidates: u32) -> u32 {
    var bits = 0u;
    for (var remaining = candidates; remaining != 0u; remaining &= remaining - 1u) {
        let bit = firstTrailingBit(remaining);
        bits |= u32(evaluate_condition(start + bit)) << bit;
    }
    return bits;
}

fn evaluate_probes(word: u32, candidates: u32) -> u32 {
    return evaluate_conditions(PROBE_ROWS + 32u * word, candidates & tables[CONDITION_PROBE_MASKS + word]);
}

fn evaluate_measure(index: u32) -> Measure {
    let row = rows[MEASURE_ROWS + index];
    let result = run_program(row.z);
    has_fault_or_overflow |= result.has_fault_or_overflow;
    return Measure(row.w, select(result.measure, bitcast<i32>(OCCUPIED), result.has_fault_or_overflow));
}

fn find_enabled_edges() {
    for (var word = 0u; word < EDGE_WORDS; word++) {
        enabled_edges[word] = evaluate_conditions(EDGE_ROWS + 32u * word, tables[EDGE_MASKS + word]);
    }
}

fn is_final() -> bool {
    return {{ "evaluate_condition(FINAL_ROW)" if kernel.has_final else "false" }};
}

fn is_cut_off() -> bool {
    return {{ "evaluate_condition(CUTOFF_ROW)" if kernel.has_cutoff else "false" }};
}
