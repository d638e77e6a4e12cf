//! An exact state-space explorer and model checker for GPUs and all CPU cores.
//!
//! Get a [`model::Model`] from [`notation::read`] or from a [`model::ModelBuilder`], and pass it to
//! [`analysis::explore`] or [`analysis::check`]. Here two workers take two locks in opposite orders:
//!
//! ```
//! use statewave::analysis::{CheckOptions, Verdict, check, explore};
//! use statewave::engine::Options;
//! use statewave::model::{Claim, ModelBuilder, Rule};
//! use statewave::property::Property;
//!
//! let mut builder = ModelBuilder::new("two locks");
//! let locks = ["A", "B"].map(|name| (name, builder.variable(name, 0..=1, 0)));
//! for (worker, order) in [("left", [0, 1]), ("right", [1, 0])] {
//!     let held = builder.variable(worker, 0..=2, 0);
//!     for (count, (name, lock)) in (0..).zip(order.map(|at| locks[at])) {
//!         let take = Rule::new(format!("{worker} takes {name}"));
//!         let take = take.when(held.get().equals(count)).when(lock.get().equals(0));
//!         builder.rule(take.then([lock.set(1), held.increase(1)]));
//!     }
//!     let release = Rule::new(format!("{worker} releases both")).when(held.get().equals(2));
//!     builder.rule(release.then([locks[0].1.set(0), locks[1].1.set(0), held.set(0)]));
//! }
//! let model = builder.build()?;
//! assert_eq!(explore(&model, &Options::default()).statistics.states, 6);
//!
//! let property = Property::from(&Claim::deadlock_free(true));
//! let outcome = check(&model, &[property], CheckOptions::default(), &Options::default());
//! assert_eq!(outcome.verdict(), Verdict::Violated);
//! let trace = outcome.answers[0].trace.as_ref().expect("a violation has a trace");
//! let steps: Vec<_> = trace.steps().iter().map(|&step| model.label(step)).collect();
//! assert_eq!(steps, ["right takes B", "left takes A"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod analysis;
mod bench;
#[doc(hidden)]
pub mod cli;
mod diagram;
mod encode;
pub mod engine;
pub mod input;
pub mod lts;
mod markup;
pub mod model;
mod names;
pub mod notation;
pub mod property;
pub mod report;
mod wording;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
