//! A kernel prepared for the CPU. Each routine is compiled when that first pays off, by the thread that needs it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use super::compile::{CompiledCode, Compiler};
use super::lanes::Lanes;
use crate::encode::{Kernel, Routine, Test};
use crate::engine::context::Phase;
use crate::engine::{EngineChoice, SearchContext};

/// Interpreting a routine on about this many states costs as much as compiling it.
const COMPILE_THRESHOLD: usize = 1024;
/// The number of routines that `--engine cpu` compiles on first use. The others become hot only once the levels are
/// wide, when several threads can compile.
const EAGER_ROUTINE_COUNT: usize = 32;
/// The most threads that compile at a time, which bounds the compilers' memory.
const MAX_COMPILER_COUNT: usize = 8;

/// A routine with what the CPU keeps about it.
pub struct CpuRoutine {
    pub routine: Routine,
    /// Its index among the kernel's steps, automaton edges or probes.
    pub index: u32,
    /// Whether the tests alone decide where it passes, with no fault or overflow.
    pub is_decided_by_tests: bool,
    /// Whether the routine may reject a state that passes its tests.
    pub computes_guard: bool,
    /// The index of its persistent set, or the number of those sets.
    pub priority: u32,
    /// Indices in [`CpuKernel::tests`].
    pub tests: Box<[u32]>,
    writes_state: bool,
    interpreted_count: AtomicUsize,
    /// Whether a thread has started to compile it.
    is_claimed: AtomicBool,
    code: OnceLock<Option<CompiledCode>>,
}

impl CpuRoutine {
    /// Those of `lanes` that pass the routine's tests, given the result of each test.
    #[inline(always)]
    pub fn filter_lanes(&self, mut lanes: Lanes, test_results: &[Lanes]) -> Lanes {
        for &test in &self.tests {
            lanes = lanes & test_results[test as usize];
        }
        lanes
    }
}

/// What all threads share to expand states. Routines that can never pass are left out.
pub struct CpuKernel<'s> {
    pub kernel: Arc<Kernel>,
    /// The distinct tests of all routines, sorted by word.
    pub tests: Vec<Test>,
    /// In the order of their priorities.
    pub steps: Vec<CpuRoutine>,
    pub idle: Option<CpuRoutine>,
    pub automaton_edges: Vec<CpuRoutine>,
    pub probes: Vec<Option<CpuRoutine>>,
    pub is_final: Option<CpuRoutine>,
    pub cutoff: Option<CpuRoutine>,
    pub canonical: Option<CpuRoutine>,
    pub context: &'s SearchContext,
    /// How many more routines are compiled on first use.
    eager_count: AtomicUsize,
    /// They own the compiled code.
    compilers: [LazyLock<Option<Box<Mutex<Compiler>>>>; MAX_COMPILER_COUNT],
}

impl<'s> CpuKernel<'s> {
    pub fn new(kernel: Arc<Kernel>, context: &'s SearchContext) -> Self {
        let lists = [&kernel.steps, &kernel.automaton_edges, &kernel.probes].into_iter().flatten();
        let routines = lists.chain([&kernel.is_final, &kernel.cutoff]).flatten();
        let mut tests: Vec<Test> = routines.flat_map(|routine| routine.tests.iter().copied()).collect();
        tests.sort_unstable();
        tests.dedup();
        let prepare = |index: usize, routine: &Option<Routine>, writes_state: bool| {
            routine.clone().map(|routine| CpuRoutine {
                index: index as u32,
                is_decided_by_tests: !routine.computes_guard() && !routine.can_fault_or_overflow(),
                tests: routine.tests.iter().map(|test| tests.partition_point(|other| other < test) as u32).collect(),
                computes_guard: routine.computes_guard(),
                priority: kernel.persistent_sets.len() as u32,
                routine,
                writes_state,
                interpreted_count: 0.into(),
                is_claimed: false.into(),
                code: OnceLock::new(),
            })
        };
        let prepare_all = |routines: &[Option<Routine>], writes_state| -> Vec<_> {
            routines.iter().enumerate().map(|(index, routine)| prepare(index, routine, writes_state)).collect()
        };
        let mut other_steps = prepare_all(&kernel.steps, true);
        let mut steps = Vec::new();
        for (priority, set) in (0..).zip(&kernel.persistent_sets) {
            steps.extend(set.iter().filter_map(|&step| Some(CpuRoutine { priority, ..other_steps[step].take()? })));
        }
        steps.extend(other_steps.into_iter().flatten());
        let eager_count = if context.options.engine == EngineChoice::Cpu { EAGER_ROUTINE_COUNT } else { 0 };
        Self {
            steps,
            idle: prepare(kernel.steps.len(), &kernel.idle, true),
            automaton_edges: prepare_all(&kernel.automaton_edges, false).into_iter().flatten().collect(),
            probes: prepare_all(&kernel.probes, false),
            is_final: prepare(0, &kernel.is_final, false),
            cutoff: prepare(0, &kernel.cutoff, false),
            canonical: prepare(0, &kernel.canonical, true),
            tests,
            kernel,
            context,
            eager_count: eager_count.into(),
            compilers: [const { LazyLock::new(|| Compiler::new().map(Mutex::new).map(Box::new)) }; _],
        }
    }

    /// The compiled form of `routine`, which is about to run on `state_count` states. It is valid while `self` lives.
    #[inline(always)]
    pub fn get_code(&self, routine: &CpuRoutine, state_count: usize) -> Option<CompiledCode> {
        routine.code.get().copied().unwrap_or_else(|| self.compile_if_hot(routine, state_count))
    }

    /// Never waits: while another thread compiles `routine`, or all compilers are busy, the caller interprets it.
    #[cold]
    fn compile_if_hot(&self, routine: &CpuRoutine, state_count: usize) -> Option<CompiledCode> {
        let is_hot = routine.interpreted_count.fetch_add(state_count, Relaxed) + state_count >= COMPILE_THRESHOLD;
        let is_eager = || self.eager_count.try_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_ok();
        if routine.is_claimed.load(Relaxed) || !(is_hot || is_eager()) {
            return None;
        }
        let mut compilers = self.compilers.iter().map_while(|compiler| compiler.as_ref()).enumerate();
        let (compiler_index, mut compiler) =
            compilers.find_map(|(index, mutex)| Some((index, mutex.try_lock().ok()?)))?;
        if routine.is_claimed.swap(true, Relaxed) {
            return None;
        }
        let kernel = &self.kernel;
        let mut compile =
            || compiler.compile(&routine.routine, kernel.word_count(), &kernel.tables, routine.writes_state);
        // The time of concurrent compilers overlaps, so only the first one's is measured.
        let code = if compiler_index == 0 { self.context.measure_phase(Phase::Compile, compile) } else { compile() };
        *routine.code.get_or_init(|| code)
    }
}
