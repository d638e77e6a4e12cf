//! An open device and its buffers. Every failure of it is returned as a [`Stop`], never as a panic.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::Duration;

use wgpu::{BufferUsages, CommandEncoder, DeviceType, ErrorFilter, MapMode, PollError, PollType};

use super::adapter::{ADAPTERS, AdapterSummary};
use super::features::{DeviceFeatures, OPTIONAL_FEATURES};
use crate::engine::context::lock;
use crate::engine::memory::{Budget, Lease};
use crate::engine::{SearchContext, Stop};

/// Devices stay open, by adapter index, since opening one can take longer than a search.
static OPEN_DEVICES: Mutex<BTreeMap<usize, Arc<Device>>> = Mutex::new(BTreeMap::new());

/// How long a wait for the device lasts before the time limit and the interrupt flag are checked.
const POLL_TIMEOUT: Duration = Duration::from_millis(500);
/// The memory that stays free for wgpu's own staging buffers. It treats a failure to allocate one as a lost device.
const DRIVER_RESERVE_BYTES: u64 = 256 << 20;

pub struct Device {
    pub raw: wgpu::Device,
    pub summary: AdapterSummary,
    pub features: DeviceFeatures,
    queue: wgpu::Queue,
    has_own_memory: bool,
    /// The first error that the device reported.
    failure: Arc<OnceLock<Stop>>,
    submission_count: AtomicU32,
    /// For tests, the number of submissions after which the device is destroyed.
    submission_limit: Option<u32>,
}

/// A buffer that counts against a memory budget. Dropping it frees it, even if a bind group still refers to it.
pub struct Buffer {
    pub raw: wgpu::Buffer,
    _lease: Lease,
}

impl Buffer {
    pub fn word_count(&self) -> u64 {
        self.raw.size() / 4
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.raw.destroy();
    }
}

fn convert_error(error: wgpu::Error) -> Stop {
    match error {
        wgpu::Error::OutOfMemory { .. } => create_out_of_memory_error(),
        _ => Stop::Device(error.to_string().split_whitespace().collect::<Vec<_>>().join(" ")),
    }
}

fn create_out_of_memory_error() -> Stop {
    Stop::OutOfMemory("the device's memory is full".into())
}

impl Device {
    /// The device of the adapter with `index`. One with a `submission_limit` is not shared.
    pub fn open(index: usize, submission_limit: Option<u32>) -> Result<Arc<Self>, Stop> {
        if submission_limit.is_some() {
            return Self::request(index, submission_limit);
        }
        let mut open_devices = lock(&OPEN_DEVICES);
        if let Some(device) = open_devices.get(&index).filter(|device| device.check_health().is_ok()) {
            return Ok(Arc::clone(device));
        }
        let device = Self::request(index, None)?;
        open_devices.insert(index, Arc::clone(&device));
        Ok(device)
    }

    fn request(index: usize, submission_limit: Option<u32>) -> Result<Arc<Self>, Stop> {
        let (adapter, summary) = &ADAPTERS[index];
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & OPTIONAL_FEATURES,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (raw, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| Stop::Device(error.to_string()))?;
        let failure = Arc::new(OnceLock::new());
        let error_target = Arc::clone(&failure);
        raw.on_uncaptured_error(Arc::new(move |error| _ = error_target.set(convert_error(error))));
        let loss_target = Arc::clone(&failure);
        raw.set_device_lost_callback(move |reason, detail| {
            _ = loss_target.set(Stop::Device(format!("it was lost ({})", format!("{reason:?} {detail}").trim())));
        });
        Ok(Arc::new(Self {
            summary: summary.clone(),
            features: DeviceFeatures::new(adapter.features(), &adapter.limits()),
            has_own_memory: adapter.get_info().device_type == DeviceType::DiscreteGpu,
            submission_count: 0.into(),
            raw,
            queue,
            failure,
            submission_limit,
        }))
    }

    pub fn check_health(&self) -> Result<(), Stop> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// The budget that this device's buffers count against.
    pub fn get_budget<'s>(&self, context: &'s SearchContext) -> &'s Arc<Budget> {
        let is_separate = self.has_own_memory || context.options.stress.device_bytes.is_some();
        if is_separate { &context.device_budget } else { &context.budget }
    }

    /// A zeroed buffer of at least `word_count` words.
    pub fn create_buffer(&self, word_count: u64, usage: BufferUsages, context: &SearchContext) -> Result<Buffer, Stop> {
        let size = word_count.max(4).next_multiple_of(2) * 4;
        self.check_budget(size, usage, context)?;
        let raw = self.allocate(size, usage)?;
        Ok(Buffer { raw, _lease: self.get_budget(context).lease(size)? })
    }

    /// A zeroed buffer for shaders, which can be copied to and from.
    pub fn create_storage(&self, word_count: u64, context: &SearchContext) -> Result<Buffer, Stop> {
        self.create_buffer(word_count, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST, context)
    }

    /// A buffer through which the host reads.
    pub fn create_staging(&self, word_count: u64, context: &SearchContext) -> Result<Buffer, Stop> {
        self.create_buffer(word_count, BufferUsages::MAP_READ | BufferUsages::COPY_DST, context)
    }

    /// An error unless `bytes` more could be allocated. wgpu does not report the driver's budget, so only an attempt
    /// tells.
    pub fn check_free_memory(&self, bytes: u64, context: &SearchContext) -> Result<(), Stop> {
        self.check_budget(bytes, BufferUsages::STORAGE, context)?;
        self.check_driver_budget(bytes + DRIVER_RESERVE_BYTES)
    }

    /// An error unless the driver can allocate `bytes` more. A software adapter is limited by the host's budget alone.
    fn check_driver_budget(&self, bytes: u64) -> Result<(), Stop> {
        let piece_bytes = bytes.min(self.summary.binding_bytes).min(1 << 30) & !3;
        let piece_count = if self.summary.software { 0 } else { bytes.div_ceil(piece_bytes) };
        let mut pieces = Vec::new();
        let result = (0..piece_count)
            .try_for_each(|_| self.allocate(piece_bytes, BufferUsages::STORAGE).map(|piece| pieces.push(piece)));
        pieces.iter().for_each(wgpu::Buffer::destroy);
        result
    }

    fn check_budget(&self, size: u64, usage: BufferUsages, context: &SearchContext) -> Result<(), Stop> {
        let budget = self.get_budget(context);
        let exceeds_test_limit = context.options.stress.device_bytes.is_some_and(|limit| budget.used() + size > limit);
        if exceeds_test_limit && !usage.contains(BufferUsages::MAP_READ) {
            return Err(create_out_of_memory_error());
        }
        if budget.has_remaining(size) { Ok(()) } else { Err(Stop::MemoryBudget(budget.limit())) }
    }

    fn allocate(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer, Stop> {
        if size > self.summary.binding_bytes {
            return Err(Stop::OutOfMemory(format!("{size} bytes do not fit one of the device's bindings")));
        }
        let scope = self.raw.push_error_scope(ErrorFilter::OutOfMemory);
        let raw =
            self.raw.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        pollster::block_on(scope.pop()).map_or_else(|| self.check_health(), |error| Err(convert_error(error)))?;
        Ok(raw)
    }

    /// Writes `bytes` to `buffer` from the word `offset` on, before the next submission.
    pub fn write_bytes(&self, buffer: &Buffer, offset: usize, bytes: &[u8], context: &SearchContext) {
        context.add_counters(|counters| counters.transferred_bytes += bytes.len() as u64);
        self.queue.write_buffer(&buffer.raw, offset as u64 * 4, bytes);
    }

    /// A storage buffer that holds `words`.
    pub fn upload_words(&self, words: &[u32], context: &SearchContext) -> Result<Buffer, Stop> {
        let buffer = self.create_storage(words.len() as u64, context)?;
        self.write_bytes(&buffer, 0, bytemuck::cast_slice(words), context);
        Ok(buffer)
    }

    /// A storage buffer that holds the packed `states`, uncompressed.
    pub fn upload_states(&self, states: &[u64], context: &SearchContext) -> Result<Buffer, Stop> {
        self.upload_words(&states.iter().map(|&word| word as u32).collect::<Vec<_>>(), context)
    }

    pub fn create_encoder(&self) -> CommandEncoder {
        self.raw.create_command_encoder(&Default::default())
    }

    /// Submits `encoder`, waits for it, and reads the words `range` of `source` through `staging`.
    pub fn submit_and_read(
        &self,
        mut encoder: CommandEncoder,
        source: &Buffer,
        range: Range<u64>,
        staging: &Buffer,
        context: &SearchContext,
    ) -> Result<Vec<u32>, Stop> {
        if self.submission_limit == Some(self.submission_count.fetch_add(1, Relaxed)) {
            self.raw.destroy();
        }
        let size = (range.end - range.start) * 4;
        context.add_counters(|counters| {
            counters.submissions += 1;
            counters.transferred_bytes += size;
        });
        encoder.copy_buffer_to_buffer(&source.raw, range.start * 4, &staging.raw, 0, size);
        let submission_index = self.queue.submit([encoder.finish()]);
        let (sender, receiver) = mpsc::channel();
        staging.raw.map_async(MapMode::Read, ..size, move |result| _ = sender.send(result));
        let create_read_error = || Stop::Device("a submission's result could not be read".into());
        loop {
            let wait = PollType::Wait { submission_index: submission_index.clone(), timeout: Some(POLL_TIMEOUT) };
            // wgpu treats a device that is lost during a wait as fatal, and panics.
            let result = catch_unwind(AssertUnwindSafe(|| self.raw.poll(wait)));
            self.check_health()?;
            match result.map_err(|_| create_read_error())? {
                // The staging buffer must be usable for a trace afterwards.
                Err(PollError::Timeout) => context.check_limits().inspect_err(|_| staging.raw.unmap())?,
                result => break result.ok().and_then(|_| receiver.recv().ok()?.ok()).ok_or_else(create_read_error)?,
            }
        }
        let view = staging.raw.get_mapped_range(..size).map_err(|_| create_read_error())?;
        let words = bytemuck::cast_slice(&view).to_vec();
        drop(view);
        staging.raw.unmap();
        Ok(words)
    }

    /// The first `word_count` words of `source`.
    pub fn download_words(&self, source: &Buffer, word_count: u64, context: &SearchContext) -> Result<Vec<u32>, Stop> {
        let staging = self.create_staging(word_count, context)?;
        self.submit_and_read(self.create_encoder(), source, 0..word_count, &staging, context)
    }
}
