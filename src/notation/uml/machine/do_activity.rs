//! `do` activities, which run beside the machine's other steps and are aborted when their state is left.

use super::code::{Action, Guard, Term};
use super::routes::Routes;
use super::{Machine, Reach, Transition, Trigger};
use crate::model::BinaryOp;

/// Makes each action of a `do` activity that sends or assigns an internal transition of its state. A counter keeps
/// those transitions in order.
pub(super) fn expand_do_activities(machines: &mut [Machine]) {
    if machines.iter().flat_map(|machine| &machine.vertices).all(|vertex| vertex.activity.is_empty()) {
        return;
    }
    let originals = machines.to_vec();
    let routes = Routes::new(&originals);
    for (machine_index, machine) in machines.iter_mut().enumerate() {
        for state in 0..machine.vertices.len() {
            let has_effect = |outermost: &Action| {
                let mut has_effect = false;
                outermost.visit(&mut |action| {
                    has_effect |= matches!(action, Action::Assign(..) | Action::Unsupported(_))
                        || !routes.of(action, machine_index).is_empty();
                });
                has_effect
            };
            let activity = std::mem::take(&mut machine.vertices[state].activity);
            let (steps, others): (Vec<_>, Vec<_>) = activity.into_iter().partition(has_effect);
            let (declarations, unreadable): (Vec<_>, Vec<_>) =
                others.into_iter().partition(|action| matches!(action, Action::Declare(_)));
            machine.vertices[state].entry.extend(declarations);
            mark_volatile(machine, steps.iter().chain(&unreadable));
            add_steps(machine, state, steps);
        }
    }
}

/// An activity may write at any time, so a variable that it writes in an unknown way is an input.
fn mark_volatile<'a>(machine: &mut Machine, actions: impl Iterator<Item = &'a Action>) {
    for outermost in actions {
        outermost.visit(&mut |action| match action {
            Action::Assign(name, term) if term.literal().is_none() => machine.volatile_names.extend([name.clone()]),
            _ => {
                let names = action.list_possible_writes().into_iter().map(String::from);
                machine.externally_written_names.extend(names);
            }
        });
    }
}

fn add_steps(machine: &mut Machine, state: usize, steps: Vec<Action>) {
    if steps.is_empty() {
        return;
    }
    let counter = format!("progress of do activity {}", state + 1);
    let step_count = steps.len() as i32;
    let is_at = |index| Term::Binary(BinaryOp::Equal, Term::Name(counter.clone()).into(), Term::Number(index).into());
    for (action, index) in steps.into_iter().zip(0..) {
        machine.transitions.push(Transition {
            source: state,
            target: state,
            reach: Reach::Internal,
            triggers: vec![Trigger::Activity],
            guard: Guard::When(is_at(index), String::new()),
            effect: vec![action, Action::Assign(counter.clone(), Term::Number(index + 1))],
            ..Transition::default()
        });
    }
    machine.vertices[state].activity_is_done = Some(is_at(step_count));
    machine.vertices[state].exit.push(Action::Assign(counter.clone(), Term::Number(0)));
    machine.declare_counter(counter, step_count);
}
