//! Static termination arguments over a model's steps. They spare the engine sweeps and never change a verdict.

mod certificate;
mod effects;
mod guards;
mod postcondition;
mod ranking;
mod simplex;
#[cfg(test)]
mod tests;
mod transience;

pub(super) use certificate::ProgressCertificate;
pub(super) use transience::Transience;
