//! Compiles shaders, and caches the pipelines of each device.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use wgpu::{BindGroup, BindGroupLayout, BindGroupLayoutEntry, BindingResource, BufferBindingType, ComputePipeline};

use super::config::GpuConfig;
use super::device::{Buffer, Device};
use super::emit::KernelCode;
use super::shaders::{Stage, TableLayout, View, render_shader};
use crate::engine::context::{Phase, lock};
use crate::engine::{SearchContext, Stop};

/// The most pipelines that stay compiled.
const CACHE_CAPACITY: usize = 48;
/// Shader compilers recurse deeply on large shaders.
const DRIVER_STACK_BYTES: usize = 256 << 20;
/// How long a wait for the compiler lasts before the time limit and the interrupt flag are checked.
const COMPILER_POLL_TIMEOUT: Duration = Duration::from_millis(20);

const READ_ONLY: BufferBindingType = BufferBindingType::Storage { read_only: true };
const READ_WRITE: BufferBindingType = BufferBindingType::Storage { read_only: false };

/// The pipelines of all devices, the most recently used last.
static CACHE: Mutex<Vec<Arc<Pipeline>>> = Mutex::new(Vec::new());
static DRIVER_THREAD_COUNT: AtomicUsize = AtomicUsize::new(0);

/// A compiled shader.
pub struct Pipeline {
    pub raw: ComputePipeline,
    pub views: Vec<View>,
    device: Arc<Device>,
    source: String,
    group_layouts: [BindGroupLayout; 2],
    uses_arrays: bool,
    /// Whether some call's counters include its compilation.
    is_counted: AtomicBool,
}

/// All that a pipeline is compiled from.
pub struct PipelineRequest {
    device: Arc<Device>,
    stage: Stage,
    source: String,
    views: Vec<View>,
    uses_arrays: bool,
}

impl PipelineRequest {
    pub fn new(
        device: &Arc<Device>,
        config: &GpuConfig,
        stage: Stage,
        layout: &TableLayout,
        kernel: Option<&KernelCode>,
    ) -> Result<Self, Stop> {
        Ok(Self {
            device: Arc::clone(device),
            stage,
            source: render_shader(stage, layout, kernel, config)?,
            views: layout.list_views(config),
            uses_arrays: layout.uses_arrays,
        })
    }

    /// The pipeline, unless a limit of `context` ends the wait. A driver's compiler cannot be interrupted and can
    /// take minutes, so it runs on a thread of its own.
    pub fn compile_interruptibly(self, context: &SearchContext) -> Result<Arc<Pipeline>, Stop> {
        let stage = self.stage;
        let pipeline = context.measure_phase(Phase::Compile, || {
            if let Some(pipeline) = self.find_in_cache() {
                return Ok(pipeline);
            }
            let (sender, receiver) = mpsc::channel();
            let thread = spawn_driver_thread(move || _ = sender.send(self.compile()));
            thread.map_err(|error| Stop::OutOfMemory(format!("the shader compiler's thread cannot start: {error}")))?;
            loop {
                match receiver.recv_timeout(COMPILER_POLL_TIMEOUT) {
                    Ok(result) => return result,
                    Err(mpsc::RecvTimeoutError::Timeout) => context.check_limits()?,
                    Err(mpsc::RecvTimeoutError::Disconnected) => {
                        return Err(Stop::Device("its shader compiler failed".into()));
                    }
                }
            }
        })?;
        if !pipeline.is_counted.swap(true, Relaxed) {
            tracing::debug!(?stage, source_bytes = pipeline.source.len(), "compiled a pipeline");
            context.add_counters(|counters| match stage.has_kernel() {
                true => counters.pipelines += 1,
                false => counters.utility_pipelines += 1,
            });
        }
        Ok(pipeline)
    }

    fn find_in_cache(&self) -> Option<Arc<Pipeline>> {
        let mut cache = lock(&CACHE);
        let is_equal =
            |cached: &Arc<Pipeline>| Arc::ptr_eq(&cached.device, &self.device) && cached.source == self.source;
        let index = cache.iter().position(is_equal)?;
        cache[index..].rotate_left(1);
        cache.last().cloned()
    }

    /// The pipeline. Call this only on a thread from [`spawn_driver_thread`].
    pub fn compile(self) -> Result<Arc<Pipeline>, Stop> {
        if let Some(pipeline) = self.find_in_cache() {
            return Ok(pipeline);
        }
        let device = &self.device.raw;
        let group_layouts = self.list_layout_entries().map(|entries| {
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        });
        let checks = match cfg!(debug_assertions) {
            true => wgpu::ShaderRuntimeChecks::checked(),
            false => wgpu::ShaderRuntimeChecks::unchecked(),
        };
        let source = wgpu::ShaderSource::Wgsl(self.source.as_str().into());
        // SAFETY: every loop in these shaders ends. Slots are below the table's slot count, node indices below its
        // capacity, queue positions below the soft limit plus the overshoot that the queue has space for, and the
        // lowering confines every index and divisor of the model. Tests run the shaders with the checks on.
        let module = unsafe {
            device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label: None, source }, checks)
        };
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &group_layouts.each_ref().map(Some)[..if self.views.is_empty() { 1 } else { 2 }],
            immediate_size: 0,
        });
        let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module: &module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        self.device.check_health()?;
        let Self { device, source, views, uses_arrays, .. } = self;
        let pipeline =
            Arc::new(Pipeline { raw, views, device, source, group_layouts, uses_arrays, is_counted: false.into() });
        let mut cache = lock(&CACHE);
        if cache.len() == CACHE_CAPACITY {
            cache.remove(0);
        }
        cache.push(Arc::clone(&pipeline));
        Ok(pipeline)
    }

    /// The entries of the first bind group, and those of the second, which has the views.
    fn list_layout_entries(&self) -> [Vec<BindGroupLayoutEntry>; 2] {
        let create_entry = |binding: usize, ty, count| BindGroupLayoutEntry {
            binding: binding as u32,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count,
        };
        let fixed_types: &[_] = match self.stage {
            Stage::Plan => &[BufferBindingType::Uniform, READ_WRITE, READ_WRITE],
            _ => &[BufferBindingType::Uniform, READ_WRITE, READ_ONLY, READ_ONLY, READ_ONLY, READ_WRITE],
        };
        let mut view_entries = Vec::new();
        for view in &self.views {
            if self.uses_arrays {
                view_entries.push(create_entry(
                    view.first_binding,
                    READ_WRITE,
                    NonZeroU32::new(view.binding_count as u32),
                ));
            } else {
                let bindings = view.first_binding..view.first_binding + view.binding_count;
                view_entries.extend(bindings.map(|binding| create_entry(binding, READ_WRITE, None)));
            }
        }
        [fixed_types.iter().enumerate().map(|(binding, &ty)| create_entry(binding, ty, None)).collect(), view_entries]
    }
}

impl Pipeline {
    /// The first bind group.
    pub fn bind_buffers(&self, buffers: &[&Buffer]) -> BindGroup {
        self.create_bind_group(0, buffers.iter().map(|buffer| buffer.raw.as_entire_binding()))
    }

    /// The second bind group, with `shards` for each view. `placeholder` fills the bindings that lack a shard.
    pub fn bind_views(&self, shards: &[&[&Buffer]], placeholder: &Buffer) -> BindGroup {
        let mut bindings = Vec::new();
        for (view, shards) in self.views.iter().zip(shards) {
            let count = if self.uses_arrays { shards.len().max(1) } else { view.binding_count };
            let buffers = shards.iter().copied().chain(std::iter::repeat(placeholder)).take(count);
            bindings.push(buffers.map(|buffer| buffer.raw.as_entire_buffer_binding()).collect::<Vec<_>>());
        }
        match self.uses_arrays {
            true => self.create_bind_group(1, bindings.iter().map(|array| BindingResource::BufferArray(array))),
            false => self.create_bind_group(1, bindings.into_iter().flatten().map(BindingResource::Buffer)),
        }
    }

    fn create_bind_group<'b>(&self, index: usize, resources: impl Iterator<Item = BindingResource<'b>>) -> BindGroup {
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        let descriptor =
            wgpu::BindGroupDescriptor { label: None, layout: &self.group_layouts[index], entries: &entries };
        self.device.raw.create_bind_group(&descriptor)
    }
}

/// Runs `work`, which calls into a GPU driver, on a thread of its own.
pub fn spawn_driver_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> std::io::Result<JoinHandle<T>> {
    struct RunningThread;
    impl Drop for RunningThread {
        fn drop(&mut self) {
            DRIVER_THREAD_COUNT.fetch_sub(1, Relaxed);
        }
    }
    DRIVER_THREAD_COUNT.fetch_add(1, Relaxed);
    let running_thread = RunningThread;
    std::thread::Builder::new().stack_size(DRIVER_STACK_BYTES).spawn(move || {
        let _running_thread = running_thread;
        work()
    })
}

/// Whether a finished call has left a thread inside a GPU driver. Exit handlers can then crash the process, since
/// they unload the driver.
pub fn is_driver_thread_running() -> bool {
    DRIVER_THREAD_COUNT.load(Relaxed) > 0
}
