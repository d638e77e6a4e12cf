//! Synthetic states that exercise the routines of a kernel, with a digest of what the CPU computes from each.
//!
//! Shader compilers have bugs: LLVM 15 under Mesa 22.3 loses an overflow check in some large kernels. So each
//! pipeline must reproduce these digests before it is used. `shaders/successors.wgsl` computes them on the device.

use super::cpu::{CpuKernel, Expander};
use crate::encode::{Kernel, Routine};

const MAX_STATES_PER_ROUTINE: usize = 12;
/// Large kernels get fewer states for each routine, down to one.
const MAX_STATE_WORDS: usize = 1 << 15;
/// A kernel with more routines is driven from tables, so a sample of them tests the same shader code.
const MAX_ROUTINES: usize = 1536;
/// No more states are added once their successors have this many words in total.
const MAX_SUCCESSOR_WORDS: usize = 1 << 21;
/// The number of states that are expanded together.
const BATCH_SIZE: usize = 32;

// The seeds of the terms of a digest.
pub(super) const DIGEST_PROBES: u32 = 2;
pub(super) const DIGEST_SUCCESSOR: u32 = 3;
pub(super) const DIGEST_DEADLOCK: u32 = 4;

pub(super) struct ShaderSelfTest {
    /// Packed states, which need not be reachable.
    pub states: Vec<u64>,
    /// For each state, its digest, or `None` if it has a fault or an overflow.
    pub digests: Vec<Option<u32>>,
}

impl ShaderSelfTest {
    pub fn new(cpu_kernel: &CpuKernel) -> Self {
        let word_count = cpu_kernel.kernel.word_count();
        let mut states = generate_states(&cpu_kernel.kernel);
        let mut expander = Expander::new(cpu_kernel);
        let mut digests = Vec::new();
        let mut successor_count = 0;
        for batch in states.chunks(BATCH_SIZE * word_count) {
            if successor_count * word_count > MAX_SUCCESSOR_WORDS {
                break;
            }
            digests.extend(compute_digests(cpu_kernel, &mut expander, batch, &mut successor_count));
        }
        states.truncate(digests.len() * word_count);
        Self { states, digests }
    }
}

/// The initial state, then states that pass the tests of each routine. Every routine gets one before any gets two.
fn generate_states(kernel: &Kernel) -> Vec<u64> {
    let mut random = fastrand::Rng::with_seed(1);
    let lists = [&kernel.steps, &kernel.automaton_edges, &kernel.probes].into_iter().flatten();
    let mut routines: Vec<&Routine> = lists.chain([&kernel.is_final, &kernel.cutoff]).flatten().collect();
    if routines.len() > MAX_ROUTINES {
        routines.dedup_by_key(|routine| &routine.tests);
    }
    random.shuffle(&mut routines);
    routines.truncate(MAX_ROUTINES);
    let round_count = (MAX_STATE_WORDS / kernel.word_count() / routines.len().max(1)).clamp(1, MAX_STATES_PER_ROUTINE);
    let mut states = kernel.initial.clone();
    for (round, routine) in (0..round_count).flat_map(|round| routines.iter().map(move |routine| (round, routine))) {
        // States near the initial one enable few steps, so that a fault in one does not hide the others.
        let mut state = kernel.layout.randomize_fields(&kernel.initial, [4, 32, 128][round % 3], &mut random);
        let edge = random.choice(&kernel.automaton_edges).into_iter().flatten();
        for test in edge.chain([*routine]).flat_map(|routine| &routine.tests).filter(|test| !test.negated) {
            let word = &mut state[test.word as usize];
            *word &= !(((1 << test.width) - 1) << test.shift);
            *word |= u64::from(random.u32(test.low..=test.high)) << test.shift;
        }
        states.extend(state);
    }
    states
}

/// One term of a digest. A digest is a sum, so that the order of the successors does not matter.
fn hash_words(seed: u32, words: impl IntoIterator<Item = u32>) -> u32 {
    words.into_iter().fold(seed, |hash, word| {
        let product = (hash ^ word).wrapping_mul(0x9E37_79B1);
        product ^ product >> 15
    })
}

/// The digests of `states`. Adds their successors to `successor_count`.
fn compute_digests(
    cpu_kernel: &CpuKernel,
    expander: &mut Expander,
    states: &[u64],
    successor_count: &mut usize,
) -> Vec<Option<u32>> {
    let word_count = cpu_kernel.kernel.word_count();
    let mut batch = expander.load(cpu_kernel, states);
    let mut digests = vec![0u32; states.len() / word_count];
    let mut add_term = |lane: usize, term: u32| digests[lane] = digests[lane].wrapping_add(term);
    for (word, probes) in cpu_kernel.probes.chunks(32).enumerate() {
        let mut bits = vec![0; states.len() / word_count];
        for probe in probes.iter().flatten() {
            let lanes = batch.evaluate_condition(Some(probe), batch.all_lanes);
            lanes
                .iter()
                .filter(|_| probe.routine.measure.is_none())
                .for_each(|lane| bits[lane] |= 1 << (probe.index % 32));
        }
        bits.into_iter()
            .enumerate()
            .for_each(|(lane, bits)| add_term(lane, hash_words(DIGEST_PROBES, [word as u32, bits])));
    }
    let lanes = batch.all_lanes & !batch.find_cutoff_lanes();
    let stuck = batch.expand(lanes, &mut |successors| {
        *successor_count += successors.lanes.len();
        for (state, &lane) in successors.states.chunks(word_count).zip(successors.lanes) {
            add_term(lane.into(), hash_words(DIGEST_SUCCESSOR, state.iter().map(|&word| word as u32)));
        }
    });
    batch.find_deadlocks(stuck).iter().for_each(|lane| add_term(lane, DIGEST_DEADLOCK));
    let mut digests: Vec<_> = digests.into_iter().map(Some).collect();
    batch.fault_or_overflow_lanes.iter().for_each(|lane| digests[lane] = None);
    digests
}
