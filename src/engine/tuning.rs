//! The parameters of the GPU engine whose best values depend on the hardware.

use std::fmt;
use std::str::FromStr;

/// Parameters that change the GPU engine's speed, and no result. `statewave bench --tune` sweeps them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuTuning {
    /// The invocations in a workgroup: 32, 64, 128 or 256.
    pub workgroup_size: u32,
    /// The new states for each invocation that a workgroup gathers before it queues them, from 0 to 8.
    pub gather_factor: u32,
    /// Whether an insertion loads a slot before it tries a compare-exchange.
    pub load_first: bool,
    /// The percentage of occupied slots at which a hash table grows, from 20 to 75.
    pub load_factor: u32,
}

impl GpuTuning {
    /// The default for a hardware GPU.
    pub const HARDWARE: Self = Self { workgroup_size: 64, gather_factor: 2, load_first: true, load_factor: 65 };
    /// The default for a software adapter, which has too few threads to gain from gathering.
    pub const SOFTWARE: Self = Self { gather_factor: 0, ..Self::HARDWARE };

    /// An error that names the first parameter outside its range.
    pub(super) fn validate(self) -> Result<Self, String> {
        let Self { workgroup_size, gather_factor, load_factor, .. } = self;
        if ![32, 64, 128, 256].contains(&workgroup_size) {
            Err(format!("workgroup_size is {workgroup_size}, but must be 32, 64, 128 or 256"))
        } else if gather_factor > 8 {
            Err(format!("gather_factor is {gather_factor}, but must be from 0 to 8"))
        } else if !(20..=75).contains(&load_factor) {
            Err(format!("load_factor is {load_factor}, but must be from 20 to 75"))
        } else {
            Ok(self)
        }
    }
}

impl fmt::Display for GpuTuning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { workgroup_size, gather_factor, load_first, load_factor } = self;
        write!(formatter, "workgroup_size={workgroup_size},gather_factor={gather_factor},")?;
        write!(formatter, "load_first={load_first},load_factor={load_factor}")
    }
}

/// Reads what `Display` writes. Omitted parameters are those of [`GpuTuning::HARDWARE`].
impl FromStr for GpuTuning {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut tuning = Self::HARDWARE;
        for setting in text.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
            let invalid = || format!("{setting:?} is no setting of the form in {:?}", Self::HARDWARE.to_string());
            let (name, value) = setting.split_once('=').ok_or_else(invalid)?;
            let value = value.trim();
            match name.trim() {
                "workgroup_size" => tuning.workgroup_size = value.parse().map_err(|_| invalid())?,
                "gather_factor" => tuning.gather_factor = value.parse().map_err(|_| invalid())?,
                "load_first" => tuning.load_first = value.parse().map_err(|_| invalid())?,
                "load_factor" => tuning.load_factor = value.parse().map_err(|_| invalid())?,
                _ => return Err(invalid()),
            }
        }
        tuning.validate()
    }
}
