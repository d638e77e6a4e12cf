//! The store on a real adapter: what goes in comes out, and a pipeline that computes wrongly is refused.

use std::sync::Arc;

use crate::encode::{Kernel, Layout, System, ValueRanges, WordSize};
use crate::engine::backend::Backend;
use crate::engine::cpu::CpuKernel;
use crate::engine::gpu::GpuBackend;
use crate::engine::gpu::program::KernelProgram;
use crate::engine::gpu::state_store::GpuStore;
use crate::engine::position::SearchPosition;
use crate::engine::self_test::ShaderSelfTest;
use crate::engine::{Options, SearchContext, SearchRequirements, Stop, Stress, has_adapter};
use crate::model::{ModelBuilder, Rule};

/// A kernel whose states are full words of 31 bits, then one of `last_word_bits` bits.
fn create_kernel<'s>(word_count: usize, last_word_bits: u32, context: &'s SearchContext) -> Arc<CpuKernel<'s>> {
    let mut builder = ModelBuilder::new("words");
    let maxima =
        (1..=word_count).map(|word| if word < word_count { i32::MAX } else { i32::MAX >> (31 - last_word_bits) });
    for maximum in maxima {
        let word = builder.variable("word", 0..=maximum, 0);
        // The middle values keep the field from wrapping around the ends of the range.
        for value in [maximum / 2, maximum / 2 + 1, maximum] {
            builder.rule(Rule::new("set").then([word.set(value)]));
        }
    }
    let system = System::new(builder.build().unwrap(), Vec::new());
    let layout = Layout::new(&system, &ValueRanges::from_assignments(&system), WordSize::Bits32, false);
    Arc::new(CpuKernel::new(Arc::new(Kernel::new(&system, layout).unwrap()), context))
}

#[test]
fn a_pipeline_that_disagrees_with_the_cpu_is_refused() {
    if !has_adapter() {
        return;
    }
    let options = Options::default();
    let context = SearchContext::new(&options);
    let backend = GpuBackend::open(&options).unwrap();
    let cpu_kernel = create_kernel(1, 4, &context);
    let refusal = Stop::Device("its shader compiler mistranslates this model".into());
    for (error, expected) in [(0, None), (1, Some(refusal))] {
        let mut self_test = ShaderSelfTest::new(&cpu_kernel);
        self_test.digests[3] = self_test.digests[3].map(|digest| digest ^ error);
        let mut store =
            GpuStore::new(backend.device.clone(), backend.config, &cpu_kernel, SearchRequirements::default()).unwrap();
        store.program = KernelProgram::new(cpu_kernel.kernel.clone(), self_test, &store.dispatcher).unwrap();
        assert_eq!(store.get_explore_pipeline().err(), expected);
    }
}

#[test]
fn every_table_format_returns_its_states_after_growing() {
    if !has_adapter() {
        return;
    }
    // A bitmap, quotient slots of one and two words, plain slots, and a tree whose indices fill both words of a root.
    for (word_count, last_word_bits, state_count) in
        [(1, 14, 3000), (2, 4, 3000), (3, 4, 3000), (2, 31, 3000), (5, 31, 30_000)]
    {
        let stress = Stress {
            small_capacities: word_count < 5,
            spurious_failures: true,
            discrete_profile: true,
            ..Stress::default()
        };
        let options = Options { stress, ..Options::default() };
        let context = SearchContext::new(&options);
        let cpu_kernel = create_kernel(word_count, last_word_bits, &context);
        let mut store =
            GpuBackend::open(&options).unwrap().create_store(&cpu_kernel, SearchRequirements::default()).unwrap();
        store.restore_position(SearchPosition { depth: 0, state_count: 0 }).unwrap();

        let mut random = fastrand::Rng::with_seed(1);
        let mut create_word = |word| random.u64(..1 << if word < word_count { 31 } else { last_word_bits });
        let mut states: Vec<Vec<_>> =
            (0..state_count).map(|_| (1..=word_count).map(&mut create_word).collect()).collect();
        let stored_count = store.insert_visited(&states.concat()).unwrap();
        states.sort_unstable();
        states.dedup();
        let mut exported = Vec::new();
        let mut collect = |words: &[u64]| {
            exported.extend(words.chunks(word_count).map(<[u64]>::to_vec));
            Ok(())
        };
        store.export_visited(&mut collect).unwrap();
        exported.sort_unstable();
        assert!(stored_count == states.len() as u64 && exported == states, "{word_count} words, {last_word_bits} bits");
    }
}
