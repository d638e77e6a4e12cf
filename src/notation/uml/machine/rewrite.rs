//! In-place rewriting of a machine's actions and conditions.

use super::code::{Action, Declaration, Guard, Storage, Term};
use super::inlet::Limit;
use super::{Kind, Machine, Trigger};

fn rewrite_list(actions: &mut Vec<Action>, rewrite: &mut impl FnMut(Action) -> Vec<Action>) {
    for mut action in std::mem::take(actions) {
        match &mut action {
            Action::If(_, _, then, otherwise) => {
                rewrite_list(then, rewrite);
                rewrite_list(otherwise, rewrite);
            }
            Action::Among(_, _, cases, otherwise) => {
                cases.iter_mut().for_each(|(_, case)| rewrite_list(case, rewrite));
                rewrite_list(otherwise, rewrite);
            }
            _ => {}
        }
        actions.extend(rewrite(action));
    }
}

impl Machine {
    /// Replaces each action, at any depth and innermost first, by the result of `rewrite`.
    pub fn rewrite_actions(&mut self, mut rewrite: impl FnMut(Action) -> Vec<Action>) {
        let of_states = self.vertices.iter_mut().flat_map(|state| [&mut state.entry, &mut state.exit]);
        let of_transitions = self.transitions.iter_mut().map(|transition| &mut transition.effect);
        of_states
            .chain(of_transitions)
            .chain([&mut self.start_actions])
            .for_each(|actions| rewrite_list(actions, &mut rewrite));
    }

    /// Replaces the condition of each guard, change event and `if` by the result of `rewrite`.
    pub(super) fn rewrite_conditions(&mut self, mut rewrite: impl FnMut(&Term) -> Term) {
        for transition in &mut self.transitions {
            if let Guard::When(term, _) = &mut transition.guard {
                *term = rewrite(term);
            }
            for trigger in &mut transition.triggers {
                if let Trigger::Change(term, _) = trigger {
                    *term = rewrite(term);
                }
            }
        }
        self.rewrite_actions(|mut action| {
            if let Action::If(term, ..) = &mut action {
                *term = rewrite(term);
            }
            vec![action]
        });
    }

    /// Makes `actions` the first of the initial transition of the first outermost region.
    pub fn prepend_start_actions(&mut self, actions: &[Action]) {
        let get_start_region = |source: usize| {
            let vertex = &self.vertices[source];
            (vertex.kind == Kind::Initial && self.regions[vertex.region].is_none()).then_some(vertex.region)
        };
        let first_region = self.transitions.iter().filter_map(|transition| get_start_region(transition.source)).min();
        for transition in &mut self.transitions {
            if first_region.is_some() && get_start_region(transition.source) == first_region {
                transition.effect.splice(..0, actions.iter().cloned());
            }
        }
    }

    /// Declares a state variable that ranges from 0 to `maximum` and starts at 0.
    pub(super) fn declare_counter(&mut self, name: String, maximum: i32) {
        let range = Some(0..=maximum);
        self.variables.push(Declaration { name, range, initial: Some(0), storage: Storage::Variable });
    }

    /// Replaces each [`Action::Unsupported`] by setting a variable that cuts the search off.
    pub(super) fn declare_cutoffs(&mut self) {
        let get_variable_name = |index: usize| format!("unsupported construct {}", index + 1);
        let mut causes = indexmap::IndexSet::new();
        self.rewrite_actions(|action| match action {
            Action::Unsupported(cause) => {
                vec![Action::Assign(get_variable_name(causes.insert_full(cause).0), Term::Number(1))]
            }
            other => vec![other],
        });
        for (index, cause) in causes.into_iter().enumerate() {
            self.declare_counter(get_variable_name(index), 1);
            self.limits.push(Limit { variable: get_variable_name(index), most: 0, cause, is_backlog: false });
        }
    }
}
