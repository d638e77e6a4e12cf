//! Havoc: an effect that cannot be evaluated sets its variables to any value, which they keep until the next write.
//!
//! A variable with a small range takes each of its values. A wider one takes one representative of each class of values
//! that the literals in its conditions separate, and a flag records that it is inexact. While the flag is set, every
//! other use of the variable is unknown. So no run is lost, and the variable is exact again after an exact assignment.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::Machine;
use super::code::{Action, Declaration, Storage, Term};
use super::routes::Routes;
use super::uses::{Key, Uses, resolve};

/// The largest range whose values are enumerated.
const MAX_ENUMERATED_VALUES: usize = 128;
/// The largest product of the enumerated ranges of one machine, which bounds the rules of one step.
const MAX_VALUE_COMBINATIONS: usize = 4096;

/// Makes each action that cannot be read assign an unknown value to the variables that it mentions.
pub(super) fn expand_unreadable_actions(machines: &mut [Machine], warnings: &mut Vec<String>) {
    let originals = machines.to_vec();
    let routes = Routes::new(&originals);
    let candidates = Uses::of(&originals, &routes).list_candidates(&mut |_, _| {});
    for (machine_index, machine) in machines.iter_mut().enumerate() {
        let find_variable = |name: &str| {
            let mut prefixes = [name, name.split('.').next().unwrap_or(name)].into_iter();
            prefixes.find(|prefix| candidates.contains(&resolve(&routes, machine_index, prefix))).map(String::from)
        };
        let external_names = std::mem::take(&mut machine.externally_written_names);
        let inputs: Vec<_> = external_names.iter().filter_map(|name| find_variable(name)).collect();
        let unknown_at_start = inputs.iter().chain(&machine.unknown_initial_names).cloned().map(assign_unknown);
        machine.start_actions.splice(..0, unknown_at_start);
        machine.volatile_names.extend(inputs);
        machine.rewrite_actions(|action| {
            let (Action::Opaque(text) | Action::Call { text, .. }) = &action else { return vec![action] };
            if !routes.of(&action, machine_index).is_empty() {
                return vec![action];
            }
            let names: BTreeSet<_> = action.list_possible_writes().into_iter().filter_map(find_variable).collect();
            warnings.extend(names.iter().map(|name| {
                format!("The action \"{text}\" is not understood, so it may set \"{name}\" to any value.")
            }));
            names.into_iter().map(assign_unknown).collect()
        });
    }
}

fn assign_unknown(name: String) -> Action {
    Action::Assign(name, Term::Unknown)
}

/// `machines` with havoc in place of unknown values, or `None` if no variable needs it.
pub(super) fn expand_unknown_assignments(machines: &[Machine]) -> Option<Vec<Machine>> {
    let routes = Routes::new(machines);
    let uses = Uses::of(machines, &routes);
    let mut plan = HavocPlan::new(machines, &routes, &uses);
    if plan.enumerated.is_empty() && plan.abstracted.is_empty() {
        return None;
    }
    let mut rewritten = machines.to_vec();
    for (machine_index, machine) in rewritten.iter_mut().enumerate() {
        machine.rewrite_conditions(|condition| plan.rewrite_condition(machine_index, condition));
    }
    for &key @ (machine_index, name) in &plan.abstracted {
        let machine = &mut rewritten[machine_index];
        let declared = uses.declared.get(&key);
        machine.rewrite_actions(|action| match action {
            Action::Declare(declaration) if declaration.name == name => Vec::new(),
            other => vec![other],
        });
        machine.variables.push(Declaration {
            name: name.into(),
            range: declared.and_then(|declaration| declaration.range.clone()),
            initial: Some(declared.map_or(0, |declaration| declaration.get_initial_value())),
            storage: Storage::Abstract,
        });
        machine.declare_counter(get_flag_name(name), 1);
        if declared.is_none() && uses.list_assignments(key).all(|(writer, term)| plan.is_unknown(writer, term)) {
            machine.start_actions.insert(0, assign_unknown(name.into()));
        }
    }
    for (machine_index, machine) in rewritten.iter_mut().enumerate() {
        machine.rewrite_actions(|action| plan.rewrite_action(machine_index, action));
    }
    Some(rewritten)
}

fn get_flag_name(variable_name: &str) -> String {
    format!("{variable_name} is inexact")
}

/// How each variable with an unknown assignment is represented.
struct HavocPlan<'a> {
    routes: &'a Routes<'a>,
    ranges: BTreeMap<Key<'a>, RangeInclusive<i32>>,
    /// The variables that take each value of their range.
    enumerated: BTreeSet<Key<'a>>,
    /// The variables that take a representative of each class.
    abstracted: BTreeSet<Key<'a>>,
    /// The variables whose values are always exact, `enumerated` included.
    exact: BTreeSet<Key<'a>>,
    /// The literals that conditions compare each abstracted variable with.
    literals: BTreeMap<Key<'a>, BTreeSet<i32>>,
}

impl<'a> HavocPlan<'a> {
    fn new(machines: &'a [Machine], routes: &'a Routes<'a>, uses: &Uses<'a>) -> Self {
        let candidates = uses.list_candidates(&mut |_, _| {});
        let ranges: BTreeMap<_, _> =
            uses.declared.iter().filter_map(|(&key, declaration)| Some((key, declaration.range.clone()?))).collect();
        let is_eligible = |key @ &(machine_index, name): &Key| {
            matches!(uses.storage(key), Storage::Variable | Storage::Attribute)
                && !machines[machine_index].volatile_names.contains(name)
        };
        let count_values = |key: &Key| ranges.get(key).map_or(usize::MAX, |range| range.size_hint().0);
        let mut unknown = uses.remove_unknown(&mut candidates.clone(), &BTreeSet::new(), routes);
        unknown.retain(|key| is_eligible(key) && (uses.is_tested(key) || uses.storage(key) == Storage::Variable));
        unknown.sort_by_key(count_values);

        let mut combination_counts = vec![1; machines.len()];
        let mut enumerated = BTreeSet::new();
        for key in unknown.into_iter().filter(|key| (1..=MAX_ENUMERATED_VALUES).contains(&count_values(key))) {
            if combination_counts[key.0] * count_values(&key) <= MAX_VALUE_COMBINATIONS {
                combination_counts[key.0] *= count_values(&key);
                enumerated.insert(key);
            }
        }
        let mut exact = candidates;
        let inexact = uses.remove_unknown(&mut exact, &enumerated, routes);
        let abstracted = inexact.into_iter().filter(|key| is_eligible(key) && uses.is_tested(key)).collect();
        Self { routes, ranges, enumerated, abstracted, exact, literals: BTreeMap::new() }
    }

    fn find_abstracted(&self, machine_index: usize, name: &str) -> Option<Key<'a>> {
        let key = resolve(self.routes, machine_index, name);
        self.abstracted.range((key.0, "")..(key.0 + 1, "")).find(|candidate| candidate.1 == key.1).copied()
    }

    /// Whether `term` cannot be evaluated in any state.
    fn is_unknown(&self, machine_index: usize, term: &Term) -> bool {
        term.parts().into_iter().any(|part| match part {
            Term::Name(name) => {
                let key = resolve(self.routes, machine_index, name);
                !self.exact.contains(&key) && !self.abstracted.contains(&key)
            }
            _ => matches!(part, Term::Unknown | Term::In(_)),
        })
    }

    /// The condition that `term` reads an inexact value, if it reads an abstracted variable.
    fn get_inexact_condition(&self, machine_index: usize, term: &Term) -> Option<Term> {
        let names: BTreeSet<_> =
            term.names().filter(|name| self.find_abstracted(machine_index, name).is_some()).collect();
        let flags = names.into_iter().map(|name| Term::Name(get_flag_name(name)));
        flags.reduce(|left, right| Term::Or(left.into(), right.into()))
    }

    /// Records the literals of `condition`, and makes its other uses of an inexact value unknown.
    fn rewrite_condition(&mut self, machine_index: usize, condition: &Term) -> Term {
        let mut rewrite = |operand: &Term| Box::new(self.rewrite_condition(machine_index, operand));
        let comparison = match condition {
            Term::Not(operand) => return Term::Not(rewrite(operand)),
            Term::And(left, right) => return Term::And(rewrite(left), rewrite(right)),
            Term::Or(left, right) => return Term::Or(rewrite(left), rewrite(right)),
            Term::If(test, then, otherwise) => return Term::If(rewrite(test), rewrite(then), rewrite(otherwise)),
            Term::Name(name) => Some((name, 0)),
            Term::Binary(operator, left, right) if operator.is_comparison() => match (&**left, &**right) {
                (Term::Name(name), Term::Number(literal)) | (Term::Number(literal), Term::Name(name)) => {
                    Some((name, *literal))
                }
                _ => None,
            },
            _ => None,
        };
        if let Some((name, literal)) = comparison {
            if let Some(key) = self.find_abstracted(machine_index, name) {
                self.literals.entry(key).or_default().insert(literal);
            }
            return condition.clone();
        }
        match self.get_inexact_condition(machine_index, condition) {
            Some(is_inexact) => Term::If(is_inexact.into(), Term::Unknown.into(), condition.clone().into()),
            None => condition.clone(),
        }
    }

    fn rewrite_action(&self, machine_index: usize, mut action: Action) -> Vec<Action> {
        let terms = match &mut action {
            Action::Assign(name, term) => {
                if let Some(actions) = self.rewrite_assignment(machine_index, name, term) {
                    return actions;
                }
                std::slice::from_mut(term)
            }
            Action::Among(term, ..) => std::slice::from_mut(term),
            Action::Send { arguments, .. } | Action::Post { arguments, .. } => arguments,
            _ => &mut [],
        };
        for term in terms.iter_mut().filter(|term| self.get_inexact_condition(machine_index, term).is_some()) {
            *term = Term::Unknown;
        }
        vec![action]
    }

    /// The actions for `name = term`, if that variable is enumerated or abstracted.
    fn rewrite_assignment(&self, machine_index: usize, name: &str, term: &Term) -> Option<Vec<Action>> {
        let key = resolve(self.routes, machine_index, name);
        let is_abstracted = self.abstracted.contains(&key);
        if !is_abstracted && !self.enumerated.contains(&key) {
            return None;
        }
        let set_flag = |value| is_abstracted.then(|| Action::Assign(get_flag_name(name), Term::Number(value)));
        let is_boolean = term.is_boolean();
        let values = if is_boolean { vec![0, 1] } else { self.list_values(key) };
        let assign = |value| Action::Assign(name.into(), Term::Number(value));
        let cases = values.iter().map(|&value| (value, vec![assign(value)])).collect();
        let choice = match values[..] {
            [only] => assign(only),
            _ => Action::Among(Term::Unknown, name.into(), cases, Vec::new()),
        };
        let havoc: Vec<_> = [choice].into_iter().chain(set_flag((!is_boolean).into())).collect();
        if self.is_unknown(machine_index, term) {
            return Some(havoc);
        }
        let exact = [Action::Assign(name.into(), term.clone())].into_iter().chain(set_flag(0)).collect();
        Some(match self.get_inexact_condition(machine_index, term) {
            Some(is_inexact) => vec![Action::If(is_inexact, String::new(), havoc, exact)],
            None => exact,
        })
    }

    /// The values that havoc gives the variable `key`.
    fn list_values(&self, key: Key) -> Vec<i32> {
        let range = self.ranges.get(&key).cloned().unwrap_or(-i32::MAX / 2..=i32::MAX / 2);
        if self.enumerated.contains(&key) || range.is_empty() {
            return range.collect();
        }
        let literals = Vec::from_iter(self.literals.get(&key).into_iter().flatten().copied());
        let lowest = literals.first().map_or(0, |literal| literal.saturating_sub(1));
        let values = literals.into_iter().flat_map(|literal| [literal, literal.saturating_add(1)]).chain([lowest]);
        let values: BTreeSet<_> = values.map(|value| value.clamp(*range.start(), *range.end())).collect();
        values.into_iter().collect()
    }
}
