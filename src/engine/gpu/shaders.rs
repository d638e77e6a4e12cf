//! Fills in the hand-written shader templates.

use std::sync::LazyLock;

use minijinja::{Environment, UndefinedBehavior, context};

use super::config::GpuConfig;
use super::control::{MAX_SHARDS, generate_declarations};
use super::emit::KernelCode;
use super::geometry::Packing;
use crate::engine::Stop;

macro_rules! templates {
    ($($name:literal,)*) => { &[$(($name, include_str!(concat!("../../../shaders/", $name)))),*] };
}

const TEMPLATES: &[(&str, &str)] = templates![
    "backward_search.wgsl",
    "batch.wgsl",
    "control.wgsl",
    "count_keys.wgsl",
    "explore.wgsl",
    "export.wgsl",
    "hashing.wgsl",
    "inline_steps.wgsl",
    "interpreter.wgsl",
    "marks.wgsl",
    "masks.wgsl",
    "nodes.wgsl",
    "plan.wgsl",
    "queue.wgsl",
    "random_access.wgsl",
    "rehash.wgsl",
    "ring.wgsl",
    "shards.wgsl",
    "states.wgsl",
    "successors.wgsl",
    "sweep.wgsl",
    "table.wgsl",
    "tabular_conditions.wgsl",
    "tabular_steps.wgsl",
    "widen_marks.wgsl",
];

static ENVIRONMENT: LazyLock<Result<Environment, Stop>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    TEMPLATES.iter().try_for_each(|&(name, text)| environment.add_template(name, text)).map_err(convert_error)?;
    Ok(environment)
});

/// A template with an entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Plan,
    Explore { records_fired: bool },
    Sweep,
    BackwardSearch,
    Export,
    Rehash,
    CountKeys,
    WidenMarks,
    RandomAccess,
}

impl Stage {
    fn get_template_name(self) -> &'static str {
        match self {
            Self::Plan => "plan.wgsl",
            Self::Explore { .. } => "explore.wgsl",
            Self::Sweep => "sweep.wgsl",
            Self::BackwardSearch => "backward_search.wgsl",
            Self::Export => "export.wgsl",
            Self::Rehash => "rehash.wgsl",
            Self::CountKeys => "count_keys.wgsl",
            Self::WidenMarks => "widen_marks.wgsl",
            Self::RandomAccess => "random_access.wgsl",
        }
    }

    /// Whether it contains a model's kernel.
    pub fn has_kernel(self) -> bool {
        matches!(self, Self::Explore { .. } | Self::Sweep | Self::BackwardSearch)
    }
}

/// The sizes of a state and its compressed forms, in words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StateFormat {
    pub state_words: usize,
    pub key_words: usize,
    pub entry_words: usize,
}

/// All that a shader is specialised to about the tables that it binds. The default binds none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TableLayout {
    pub format: StateFormat,
    /// `None` if the shader reads it from its parameters.
    pub packing: Option<Packing>,
    /// Whether each table is one array of bindings.
    pub uses_arrays: bool,
    pub table_bindings: usize,
    pub node_bindings: usize,
    pub has_marks: bool,
}

/// The sharded arrays that a shader can bind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewKind {
    Table,
    /// The visited set in 64-bit cells, for slots of two words.
    WideTable,
    Nodes,
    Marks,
}

/// The bindings of one sharded array in the second bind group. `shaders/shards.wgsl` declares them.
#[derive(Clone, Copy, Debug)]
pub struct View {
    pub kind: ViewKind,
    name: &'static str,
    cell: &'static str,
    pub first_binding: usize,
    pub binding_count: usize,
}

impl TableLayout {
    pub fn list_views(&self, config: &GpuConfig) -> Vec<View> {
        let key_words = self.format.key_words;
        let has_two_word_slots = self.packing.map(|packing| packing.get_slot_words(key_words) == 2);
        // A shader for any packing needs both views, which separate bindings are too few for.
        let has_wide_view =
            config.features.wide_atomics && has_two_word_slots.unwrap_or(self.uses_arrays && key_words > 1);
        let has_narrow_view = !has_wide_view || self.packing.is_none();
        let candidates = [
            (ViewKind::Table, "table", "u32", has_narrow_view, self.table_bindings),
            (ViewKind::WideTable, "wide_table", "u64", has_wide_view, self.table_bindings),
            (ViewKind::Nodes, "nodes", "u32", true, self.node_bindings),
            (ViewKind::Marks, "marks", "u32", self.has_marks, self.table_bindings),
        ];
        let mut views = Vec::new();
        let mut first_binding = 0;
        for (kind, name, cell, is_bound, count) in candidates {
            if is_bound && count > 0 {
                let binding_count = if self.uses_arrays { MAX_SHARDS as usize } else { count };
                views.push(View { kind, name, cell, first_binding, binding_count });
                first_binding += if self.uses_arrays { 1 } else { count };
            }
        }
        views
    }
}

/// The WGSL of `stage`. `kernel` is required where [`Stage::has_kernel`].
pub fn render_shader(
    stage: Stage,
    layout: &TableLayout,
    kernel: Option<&KernelCode>,
    config: &GpuConfig,
) -> Result<String, Stop> {
    let views = layout.list_views(config);
    let [table, wide_table, nodes, marks] = [ViewKind::Table, ViewKind::WideTable, ViewKind::Nodes, ViewKind::Marks]
        .map(|kind| views.iter().find(|view| view.kind == kind))
        .map(|view| view.map(|&View { name, cell, first_binding, binding_count, .. }| context! { name, cell, first_binding, binding_count }));
    let StateFormat { state_words, key_words, entry_words } = layout.format;
    let values = context! {
        shared_declarations => generate_declarations(),
        workgroup_size => config.tuning.workgroup_size,
        uses_subgroups => config.features.subgroups,
        has_loop_limit => config.has_loop_limit,
        spurious_failures => config.stress.spurious_failures,
        // No other invocation has a key that is being rehashed, so its slot is likely to be empty.
        loads_first => config.tuning.load_first && stage != Stage::Rehash,
        gather_capacity => config.get_gather_capacity(entry_words.max(1)),
        records_fired => stage == Stage::Explore { records_fired: true },
        uses_arrays => layout.uses_arrays,
        packing => layout.packing.map(Packing::get_code),
        views => context! { table, wide_table, nodes, marks },
        kernel => kernel.map(|kernel| kernel.template_values.clone()),
        state_words,
        key_words,
        entry_words,
    };
    let environment = ENVIRONMENT.as_ref().map_err(Stop::clone)?;
    environment
        .get_template(stage.get_template_name())
        .and_then(|template| template.render(values))
        .map_err(convert_error)
}

fn convert_error(error: minijinja::Error) -> Stop {
    Stop::Internal(format!("{error:#}"))
}
