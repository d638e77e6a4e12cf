//! Multi-session blocks. Their sessions are alike, so a state holds only how many are in each state of the contract.
//!
//! A count saturates one above the token bound. Formulas are cut off there. For the built-in claims a saturated count
//! may stay saturated when a session leaves, which keeps every run of any number of sessions.

use super::net::{Net, Party};
use super::step::Step;
use crate::model::{Expr, Statement, VarId};

/// One session's change of state, as the counters that it leaves and enters.
#[derive(Clone, Copy)]
pub(super) struct SessionMove {
    source_counter: Option<VarId>,
    target_counter: Option<VarId>,
    saturated_count: i32,
}

impl SessionMove {
    pub fn list_statements(self) -> impl Iterator<Item = Statement> {
        let increment = move |counter: VarId| counter.set(counter.get() + counter.get().below(self.saturated_count));
        let decrement = self.source_counter.map(|counter| counter.increase(-1));
        decrement.into_iter().chain(self.target_counter.map(increment))
    }
}

impl Net<'_> {
    /// The number of sessions of `party` in `state`. State 0, before the start and after the end, has no counter.
    pub fn get_session_counter(&self, party: Party, state: usize) -> Option<VarId> {
        self.session_counters.get(&party)?.get(state.checked_sub(1)?).copied()
    }

    /// The condition that `party`, or one of its sessions, is in `state`. A new session can always start.
    pub fn is_in_state(&self, party: Party, state: usize) -> Expr {
        if !self.session_counters.contains_key(&party) {
            return self.parties[&party].1.get().equals(state as i32);
        }
        self.get_session_counter(party, state).map_or(true.into(), |counter| counter.get().above(0))
    }
}

impl Step {
    /// The cases in which `party`, or one of its sessions, moves from the state `source` to `target`.
    pub(super) fn move_party(mut self, net: &Net, party: Party, source: usize, target: usize) -> Vec<Self> {
        if !net.session_counters.contains_key(&party) {
            self.values.insert(net.parties[&party].1, target as i32);
            return vec![self];
        } else if source == target {
            return vec![self];
        }
        let session_move = SessionMove {
            source_counter: net.get_session_counter(party, source),
            target_counter: net.get_session_counter(party, target),
            saturated_count: net.saturated_count,
        };
        let staying_saturated = session_move.source_counter.map(|counter| {
            let mut step = self.clone();
            let state_name = &net.parties[&party].0.states[source];
            step.guard.push(counter.get().equals(net.saturated_count));
            step.assumptions.push(format!("more than {} sessions are in \"{state_name}\"", net.saturated_count));
            step.session_moves.push(SessionMove { source_counter: None, ..session_move });
            step
        });
        self.session_moves.push(session_move);
        [self].into_iter().chain(staying_saturated).collect()
    }

    /// The cases in which tokens reach a multi-session `party` and none of the `fitting_states` takes them: the session
    /// that they select breaks its contract, or there is no session and they are discarded.
    pub(super) fn miss_session(mut self, net: &Net, party: Party, fitting_states: &[usize]) -> Vec<Self> {
        if fitting_states.contains(&0) {
            return Vec::new();
        }
        let states = 1..net.parties[&party].0.states.len();
        let break_contract = |state: usize| {
            let mut step = self.clone();
            step.guard.push(net.is_in_state(party, state));
            step.breach(net, party, "", state)
        };
        let mut cases: Vec<_> =
            states.clone().filter(|state| !fitting_states.contains(state)).map(break_contract).collect();
        self.guard.extend(states.map(|state| !net.is_in_state(party, state)));
        self.exchanges.entry(party).or_default().is_closed = true;
        cases.push(self);
        cases
    }
}
