// Executes the tests and the programs of a kernel that is too large to compile. `gpu/emit/bytecode.rs` writes the rows.

var<private> registers: array<i32, REGISTER_COUNT>;

struct ProgramResult {
    passes: bool,
    has_fault_or_overflow: bool,
    measure: i32,
}

// Runs the program that starts at the row `start` on `state`, and writes the words that it computes to `successor`.
fn run_program(start: u32) -> ProgramResult {
    var result = ProgramResult(true, false, 0);
    var row = start;
    while row != NONE {
        let instruction = rows[row];
        let first = registers[instruction.y & 0xffffu];
        let second = registers[instruction.y >> 16u];
        let third = registers[instruction.z];
        let immediate = instruction.w;
        let shift = bitcast<u32>(second) & 31u;
        var value = 0;
        row++;
        switch instruction.x & 0xffu {
            case OP_CONSTANT { value = bitcast<i32>(immediate); }
            case OP_WORD { value = bitcast<i32>(state[immediate]); }
            case OP_EXTRACT { value = bitcast<i32>((bitcast<u32>(first) >> shift) & immediate); }
            case OP_INSERT {
                let code = bitcast<u32>(third) & immediate;
                value = bitcast<i32>((bitcast<u32>(first) & ~(immediate << shift)) | (code << shift));
            }
            case OP_SELECT { value = select(third, second, first != 0); }
            case OP_LOOKUP { value = bitcast<i32>(tables[immediate + bitcast<u32>(first)]); }
            case OP_ADD { value = first + second; }
            case OP_SUBTRACT { value = first - second; }
            case OP_MULTIPLY { value = first * second; }
            case OP_DIVIDE { value = first / second; }
            // Vulkan leaves the remainder of a negative number undefined.
            case OP_REMAINDER { value = first - first / second * second; }
            case OP_AND { value = first & second; }
            case OP_OR { value = first | second; }
            case OP_XOR { value = first ^ second; }
            case OP_SHIFT_LEFT { value = bitcast<i32>(bitcast<u32>(first) << shift); }
            case OP_SHIFT_RIGHT { value = first >> shift; }
            case OP_EQUAL { value = i32(first == second); }
            case OP_NOT_EQUAL { value = i32(first != second); }
            case OP_LESS { value = i32(first < second); }
            case OP_LESS_OR_EQUAL { value = i32(first <= second); }
            case OP_STORE_WORD { successor[immediate] = bitcast<u32>(first); }
            default {
                result = ProgramResult(first != 0, second != 0, third);
                row = NONE;
            }
        }
        registers[instruction.x >> 8u] = value;
    }
    return result;
}

// Evaluates a condition: the tests in the rows from `condition.x` up to `condition.y`, then the program `condition.z`.
fn run_condition(condition: vec4<u32>) -> ProgramResult {
    var passes = true;
    for (var row = condition.x; passes && row < condition.y; row++) {
        let test = rows[row];
        passes = ((state[test.x] & test.y) - test.z <= (test.w & ~OCCUPIED)) != (test.w >= OCCUPIED);
    }
    var result = run_program(select(NONE, condition.z, passes));
    result.passes &= passes;
    return result;
}

// Applies an effect to `successor`: the program `effect.z`, then the patches in the rows from `effect.x` up to
// `effect.y`. Returns a value other than zero for a fault or an overflow.
fn run_effect(effect: vec4<u32>) -> u32 {
    var failures = u32(run_program(effect.z).has_fault_or_overflow);
    for (var row = effect.x; row < effect.y; row++) {
        let change = rows[row];
        let before = successor[change.w];
        let after = (before & change.x) + change.y;
        successor[change.w] = after;
        failures |= before & ~after & change.z;
    }
    return failures;
}
