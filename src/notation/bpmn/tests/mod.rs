//! Each construct with its runs or verdicts, model-labelled from BPMN 2.0.2, chapter 13.

mod activities;
mod compensation;
mod defects;
mod differential;
mod events;
mod files;
mod findings;
mod gateways;
mod handler_runs;
mod instances;
mod messages;
mod random;
pub(crate) mod sketch;
