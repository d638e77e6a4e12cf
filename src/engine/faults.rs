//! An engine reports only that a level has a fault, an overflow or a cutoff. The interpreter identifies it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use super::context::lock;
use super::search::FaultSite;
use super::selector::MinimumStateSelector;
use super::{Search, Stop};
use crate::model::{Interpreter, State, VarId};

/// The number of states with a fault or an overflow that are interpreted before a layout is widened.
const SAMPLE_SIZE: usize = 64;

impl Search<'_> {
    /// Why the level that was finished last has a state that is cut off.
    pub(super) fn identify_cutoff(&mut self) -> Result<Stop, Stop> {
        let selector = MinimumStateSelector::new(&self.cpu_kernel);
        let store = self.store.as_mut().ok_or_else(Stop::missing_store)?;
        store.read_cutoff_candidates(&mut |states| {
            selector.inspect_batches(states, |batch, states| selector.add_lanes(batch.find_cutoff_lanes(), states))
        })?;
        let model = self.system.model();
        let interpreter = Interpreter::new(model);
        let state = selector.take_minimum().map(|(_, state)| self.cpu_kernel.kernel.layout.unpack(&state));
        let cutoff = state.and_then(|state| {
            model.cutoffs().iter().find(|cutoff| interpreter.holds(&cutoff.condition, &state) == Ok(true))
        });
        let cutoff = cutoff.ok_or_else(|| Stop::Internal("the interpreter finds no cut-off state".into()))?;
        Ok(Stop::Unbounded { cause: cutoff.cause.clone(), element: cutoff.element.clone() })
    }

    /// Widens the layout and migrates the search to it, or else ends the search at a fault.
    pub(super) fn resolve_fault_or_overflow(&mut self) -> Result<(), Stop> {
        let states = self.sample_fault_candidates()?;
        let overflowed_variables = self.include_overflows(&states);
        if overflowed_variables.is_empty() {
            // How much of the frontier is counted depends on the engine.
            self.counters.reset_expansion_counts(self.counters.before_frontier);
            let site = states.first().and_then(|state| self.find_fault(state));
            let site =
                site.ok_or_else(|| Stop::Internal("the kernel has a fault that the interpreter lacks".into()))?;
            return Err(Stop::Fault(self.fault.insert(site).fault.to_string()));
        }
        let get_name = |variable: &VarId| self.system.model().variable(*variable).name.as_str();
        tracing::debug!(
            variables = ?overflowed_variables.iter().map(get_name).collect::<Vec<_>>(),
            states = self.counters.states,
            "widening the layout, because a successor overflows it"
        );
        overflowed_variables.into_iter().for_each(|variable| self.value_ranges.record_overflow(variable));
        self.sample_from(&states);
        if self.backend.has_slow_compiler() {
            self.value_ranges.reserve_headroom(&self.cpu_kernel.kernel.layout);
        }
        self.migrate_or_restart(Arc::clone(&self.backend))
    }

    /// Some of the frontier's states that have a fault or an overflow, the least of all first.
    fn sample_fault_candidates(&mut self) -> Result<Vec<State>, Stop> {
        let layout = &self.cpu_kernel.kernel.layout;
        let retired = &self.probe_results.retired;
        let selector = MinimumStateSelector::new(&self.cpu_kernel);
        let sample = Mutex::new(Vec::new());
        self.store.as_mut().ok_or_else(Stop::missing_store)?.read_fault_candidates(&mut |states| {
            selector.inspect_batches(states, |batch, states| {
                for unit in batch.cpu_kernel.probes.iter().flatten().filter(|unit| !retired[unit.index as usize]) {
                    batch.evaluate_condition(Some(unit), batch.all_lanes);
                }
                let lanes = batch.all_lanes & !batch.find_cutoff_lanes();
                let stuck = batch.expand(lanes, &mut |_| {});
                batch.find_deadlocks(stuck);
                selector.add_lanes(batch.fault_or_overflow_lanes, states);
                let mut sample = lock(&sample);
                let lanes = batch.fault_or_overflow_lanes.iter().take(SAMPLE_SIZE - sample.len());
                sample.extend(lanes.map(|lane| layout.unpack(&states[lane * layout.word_count()..])));
            })
        })?;
        let minimum = selector.take_minimum().map(|(_, state)| layout.unpack(&state));
        Ok(minimum.into_iter().chain(lock(&sample).drain(..)).collect())
    }

    /// Adds the values that steps from `states` write and the layout lacks to the ranges. Returns their variables.
    fn include_overflows(&mut self, states: &[State]) -> BTreeSet<VarId> {
        let layout = &self.cpu_kernel.kernel.layout;
        let model = self.system.model();
        let mut interpreter = Interpreter::new(model);
        let mut variables = BTreeSet::new();
        for state in states {
            let rules = self.system.steps().iter().map(|step| (model.rule(step.rule), step.combination));
            for (rule, combination) in rules.chain(self.system.observer().map(|observer| (&observer.idle, 0))) {
                // A fault is reported once every value fits.
                let _ = interpreter.fire_rule(state, rule, combination);
                for &(variable, value) in interpreter.written() {
                    if !layout.fits(variable, value) {
                        self.value_ranges.include(variable, value);
                        variables.insert(variable);
                    }
                }
            }
        }
        variables
    }

    /// The first fault of a step or an evaluated condition in the frontier's `state`.
    fn find_fault(&self, state: &State) -> Option<FaultSite> {
        let system = &self.system;
        let mut interpreter = Interpreter::new(system.model());
        let in_step = system.steps().iter().find_map(|&step| Some((Some(step), interpreter.fire(state, step).err()?)));
        let probes = system.probes.iter().zip(&self.probe_results.retired);
        let retired: Vec<_> = probes.filter(|(_, is_retired)| **is_retired).map(|(probe, _)| probe.expr()).collect();
        let mut conditions = system.conditions().filter(|condition| !retired.contains(condition));
        let (step, fault) = match in_step {
            Some(found) => found,
            None => (None, conditions.find_map(|condition| interpreter.evaluate(condition, state).err())?),
        };
        Some(FaultSite { state: state.clone(), depth: self.counters.depth(), step, fault })
    }
}
