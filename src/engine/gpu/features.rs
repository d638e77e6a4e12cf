//! The optional features of a device that shaders can use.

use wgpu::Features;

use super::control::MAX_SHARDS;

const WIDE_ATOMICS: Features = Features::SHADER_INT64.union(Features::SHADER_INT64_ATOMIC_ALL_OPS);
const BINDING_ARRAYS: Features = Features::BUFFER_BINDING_ARRAY
    .union(Features::STORAGE_RESOURCE_BINDING_ARRAY)
    .union(Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING)
    .union(Features::PARTIALLY_BOUND_BINDING_ARRAY);
/// All optional features that a shader can use.
pub const OPTIONAL_FEATURES: Features = Features::SUBGROUP.union(WIDE_ATOMICS).union(BINDING_ARRAYS);

/// The most arrays of bindings in one shader: the table in two cell sizes, the nodes and the marks.
const MAX_ARRAY_COUNT: u32 = 4;

/// The optional features that shaders use. The default, with none, is the portable path.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceFeatures {
    pub subgroups: bool,
    /// 64-bit compare-exchange, which Metal lacks.
    pub wide_atomics: bool,
    /// Arrays of bindings, which DirectX 12 lacks.
    pub binding_arrays: bool,
}

impl DeviceFeatures {
    pub fn new(features: Features, limits: &wgpu::Limits) -> Self {
        let has_long_arrays = limits.max_binding_array_elements_per_shader_stage >= MAX_ARRAY_COUNT * MAX_SHARDS;
        Self {
            subgroups: features.contains(Features::SUBGROUP),
            wide_atomics: features.contains(WIDE_ATOMICS),
            binding_arrays: features.contains(BINDING_ARRAYS) && has_long_arrays,
        }
    }
}
