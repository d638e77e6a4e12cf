//! Every shader translates in every configuration that a back end can select, and its structs match the host's.

use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ShaderStages, SubgroupOperationSet, ValidationFlags, Validator};

use crate::encode::{Kernel, Layout, Probe, System, ValueRanges, WordSize};
use crate::engine::gpu::config::GpuConfig;
use crate::engine::gpu::control;
use crate::engine::gpu::emit::KernelCode;
use crate::engine::gpu::features::DeviceFeatures;
use crate::engine::gpu::geometry::Packing;
use crate::engine::gpu::shaders::{Stage, TableLayout, render_shader};
use crate::engine::gpu::visited::VisitedSetKind;
use crate::engine::{GpuTuning, Stress};
use crate::model::{Automaton, AutomatonEdge, ModelBuilder, Rule};

/// A kernel with every kind of routine, whose states have at least `array_length * 10` bits.
fn create_kernel(array_length: usize, is_product: bool) -> Kernel {
    let mut builder = ModelBuilder::new("*/ hostile {{ name }}");
    let index = builder.variable("}", 0..=9, 0);
    let flag = builder.variable("hostile", 0..=1, 0);
    let array = builder.array("\"", -500..=500, &[-500, 500].repeat(array_length)[..array_length]);
    let table = builder.table("t", vec![i32::MIN, 4]);
    let guard = table.get(index).below(array.get(index));
    builder.rule(Rule::new("// }").when(guard).then([array.set(index, array.get(1) % index)]));
    builder.rule(Rule::new("count").when(index.get().below(3)).then([index.increase(1)]));
    builder.rule(Rule::new("set").then([flag.set(1)]));
    let model = builder.build().unwrap();
    let edges = vec![AutomatonEdge { from: 0, to: 1, guard: index.get().above(0), colours: 1 }];
    let probes = vec![Probe::Condition(index.get().equals(2)), Probe::Maximum(array.get(index) << index)];
    let system = match is_product {
        true => System::product(&model, Automaton { states: 2, colours: 1, edges }, Vec::new()).unwrap(),
        false => System::new(model, probes),
    };
    let layout = Layout::new(&system, &ValueRanges::from_assignments(&system), WordSize::Bits32, true);
    Kernel::new(&system, layout).unwrap()
}

fn create_config(features: DeviceFeatures, is_discrete: bool) -> GpuConfig {
    GpuConfig {
        features,
        tuning: if is_discrete { GpuTuning::HARDWARE } else { GpuTuning::SOFTWARE },
        is_discrete,
        has_loop_limit: !is_discrete,
        max_shard_bytes: 1 << 30,
        max_bindings: 16,
        stress: Stress::default(),
    }
}

fn parse_shader(stage: Stage, layout: TableLayout, code: Option<&KernelCode>, config: &GpuConfig) -> naga::Module {
    let text = render_shader(stage, &layout, code, config).unwrap();
    assert!(!text.contains("hostile"));
    naga::front::wgsl::parse_str(&text).unwrap_or_else(|error| panic!("{stage:?}: {}", error.emit_to_string(&text)))
}

/// Calls `translate` on every shader of a device with `features`, after validating it against `capabilities`.
fn translate_all(
    features: DeviceFeatures,
    is_discrete: bool,
    capabilities: Capabilities,
    translate: impl Fn(&naga::Module, &ModuleInfo),
) {
    let config = create_config(features, is_discrete);
    let mut shaders = Vec::from(
        [Stage::Plan, Stage::CountKeys, Stage::WidenMarks].map(|stage| (stage, TableLayout::default(), None)),
    );
    // Keys of one, two and three words, and a tree.
    let variants = [(2, Packing::Bitmap), (4, Packing::Plain), (7, Packing::Quotient), (14, Packing::Quotient)];
    for (index, (array_length, packing)) in variants.into_iter().enumerate() {
        let kernel = create_kernel(array_length, index % 2 == 1);
        let mut layout = VisitedSetKind::new(&kernel, true, &config).get_initial_layout(&config);
        assert_eq!(
            (layout.format.key_words, layout.node_bindings > 0),
            [(1, false), (2, false), (3, false), (2, true)][index]
        );
        layout.packing = layout.packing.and(Some(packing));
        let create_code = || Some(KernelCode::new(&kernel, index >= 2));
        shaders.extend([
            (Stage::Explore { records_fired: true }, layout, create_code()),
            (Stage::Sweep, TableLayout { has_marks: true, ..layout }, create_code()),
            (Stage::BackwardSearch, TableLayout { has_marks: true, ..layout }, create_code()),
            (Stage::Export, TableLayout { has_marks: index % 2 == 1, ..layout }, None),
            (Stage::Rehash, TableLayout { table_bindings: usize::from(layout.node_bindings == 0), ..layout }, None),
        ]);
        shaders.extend((index == 0).then_some((Stage::RandomAccess, layout, None)));
    }
    for (stage, layout, code) in shaders {
        let module = parse_shader(stage, layout, code.as_ref(), &config);
        let mut validator = Validator::new(ValidationFlags::all(), capabilities);
        validator.subgroup_stages(ShaderStages::COMPUTE).subgroup_operations(SubgroupOperationSet::all());
        let info = validator.validate(&module).unwrap_or_else(|error| panic!("{stage:?}, {layout:?}: {error:?}"));
        translate(&module, &info);
    }
}

#[test]
fn every_shader_translates_for_vulkan() {
    let all_features = DeviceFeatures { subgroups: true, wide_atomics: true, binding_arrays: true };
    for (features, capabilities) in
        [(DeviceFeatures::default(), Capabilities::empty()), (all_features, spv::supported_capabilities())]
    {
        for is_discrete in [false, true] {
            translate_all(features, is_discrete, capabilities, |module, info| {
                assert!(!spv::write_vec(module, info, &spv::Options::default(), None).unwrap().is_empty());
            });
        }
    }
}

#[test]
fn every_shader_translates_for_metal() {
    for (subgroups, binding_arrays) in [(false, false), (true, false), (false, true), (true, true)] {
        let features = DeviceFeatures { subgroups, wide_atomics: false, binding_arrays };
        let options =
            msl::Options { lang_version: if binding_arrays { (3, 0) } else { (2, 1) }, ..msl::Options::default() };
        translate_all(features, true, msl::supported_capabilities(), |module, info| {
            assert!(msl::write_string(module, info, &options, &Default::default()).unwrap().0.contains("kernel void"));
        });
    }
}

#[test]
fn every_shader_translates_for_directx() {
    use hlsl::ShaderModel::{V5_1, V6_0, V6_6};
    // FXC compiles shader model 5.1.
    for (shader_model, subgroups, wide_atomics) in [(V5_1, false, false), (V6_0, true, false), (V6_6, true, true)] {
        let features = DeviceFeatures { subgroups, wide_atomics, binding_arrays: false };
        let options = hlsl::Options { shader_model, ..Default::default() };
        translate_all(features, true, hlsl::supported_capabilities(), |module, info| {
            let mut text = String::new();
            hlsl::Writer::new(&mut text, &options, &Default::default()).write(module, info, None).unwrap();
            assert!(text.contains("numthreads"));
        });
    }
}

#[test]
fn host_and_shader_agree_on_the_control_block() {
    let module =
        parse_shader(Stage::Plan, TableLayout::default(), None, &create_config(DeviceFeatures::default(), true));
    let get_struct = |name: &str| {
        let (_, found) = module.types.iter().find(|(_, declared)| declared.name.as_deref() == Some(name)).unwrap();
        let naga::TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is no struct") };
        (members, *span as usize)
    };
    let offsets: Vec<_> = get_struct("Control").0.iter().map(|member| member.offset as usize / 4).collect();
    let expected =
        [control::JOBS_OFFSET, control::PROGRESS_OFFSET, control::LEVEL_ENDS_OFFSET, control::RESULTS_OFFSET];
    assert_eq!(offsets[offsets.len() - 4..], expected);
    assert_eq!(get_struct("Progress").1, size_of::<control::Progress>());
    assert_eq!(get_struct("Params").1, control::Params::default().to_bytes().len());
}

#[test]
fn a_kernel_with_thousands_of_steps_has_a_small_shader() {
    let measure_shader = |rule_count: i32| {
        let mut builder = ModelBuilder::new("ladder");
        let height = builder.variable("height", 0..=50_000, 0);
        for step in 0..rule_count {
            builder.rule(Rule::new("climb").when(height.get().equals(step)).then([height.set(step + 1)]));
        }
        let system = System::new(builder.build().unwrap(), Vec::new());
        let layout = Layout::new(&system, &ValueRanges::from_assignments(&system), WordSize::Bits32, false);
        let kernel = Kernel::new(&system, layout).unwrap();
        let config = create_config(DeviceFeatures::default(), true);
        let layout = VisitedSetKind::new(&kernel, false, &config).get_initial_layout(&config);
        let stage = Stage::Explore { records_fired: true };
        render_shader(stage, &layout, Some(&KernelCode::new(&kernel, false)), &config).unwrap().len()
    };
    assert!(measure_shader(20_000) < measure_shader(1000));
}
