//! What the actions of an entry, an exit or an effect do to a way through a step.

use super::code::{Action, Term};
use super::firing::Firing;
use super::path::{Path, substitute};
use super::routes::Address;
use super::variables::Truth;

/// The most operations in what a step knows about one variable.
const MAX_VALUE_SIZE: usize = 1000;

impl Firing<'_> {
    /// Every way through `actions`.
    pub(super) fn perform(&self, path: Path, actions: &[Action], is_hiding: bool) -> Vec<Path> {
        let start = vec![Path { is_hiding, ..path }];
        actions.iter().fold(start, |paths, action| self.each(paths, |path| self.act(path, action)))
    }

    fn act(&self, mut path: Path, action: &Action) -> Vec<Path> {
        let (variables, own) = (&self.system.variables, self.chart.position);
        match action {
            _ if !self.matters(std::slice::from_ref(action)) => {}
            Action::Assign(name, term) => {
                if let Some((variable, value)) = variables.own(own, name).zip(variables.value(own, term)) {
                    self.record_reads(&value);
                    self.record_write(variable);
                    path.set(variable, value);
                    let mut size = 0;
                    path.values[&variable].visit(&mut |_| size += 1);
                    self.afford(if size > MAX_VALUE_SIZE { usize::MAX } else { 0 });
                }
            }
            Action::If(term, text, then, otherwise) => {
                let truth = variables.truth(own, term);
                let mut paths = self.follow(&path, &truth, text.clone(), then);
                paths.extend(self.follow(&path, &truth.negated(), format!("not ({text})"), otherwise));
                return paths;
            }
            Action::Among(term, text, cases, otherwise) => return self.among(&path, term, text, cases, otherwise),
            Action::Service(service) => self.serve(&mut path, service),
            _ => self.send(&mut path, action),
        }
        vec![path]
    }

    /// The ways through `actions` where `truth`, which is written `text`, can be true.
    fn follow(&self, path: &Path, truth: &Truth, text: String, actions: &[Action]) -> Vec<Path> {
        self.record_reads(&truth.may);
        let Some(mut path) = path.assuming(&truth.may) else { return Vec::new() };
        path.assumptions.extend(truth.is_free().then_some(text));
        let is_hiding = path.is_hiding;
        self.perform(path, actions, is_hiding)
    }

    fn among(
        &self,
        path: &Path,
        term: &Term,
        text: &str,
        cases: &[(i32, Vec<Action>)],
        otherwise: &[Action],
    ) -> Vec<Path> {
        let known = self.system.variables.value(self.chart.position, term);
        let (mut paths, mut rest) = (Vec::new(), known.as_ref().map(|_| path.clone()));
        for (value, actions) in cases {
            let truth = known.clone().map_or_else(Truth::unknown, |known| Truth::exactly(known.equals(*value)));
            paths.extend(self.follow(path, &truth, format!("{text} is {value}"), actions));
            rest = rest.and_then(|rest| rest.assuming(&!truth.must));
        }
        paths.extend(self.each(rest, |rest| self.perform(rest, otherwise, path.is_hiding)));
        paths
    }

    fn send(&self, path: &mut Path, action: &Action) {
        let (system, own) = (self.system, self.chart.position);
        for (signal, address) in system.routes.of(action, own) {
            self.record_send();
            let Address::Machine(receiver) = address else {
                self.emit(path, signal, Some(signal));
                continue;
            };
            // A parameter is kept only if every argument for it can be evaluated.
            let value = |(position, _)| system.variables.value(own, action.arguments().get(position)?);
            let arguments: Vec<_> = system.cargo(receiver, signal).filter_map(value).collect();
            for argument in &arguments {
                self.record_reads(argument);
                path.sent_arguments.push(substitute(argument, &path.values));
            }
            let mailbox = system.mailboxes[receiver].as_ref();
            path.effect.extend(mailbox.map(|mailbox| mailbox.put(mailbox.code(signal, Some(own)), arguments)));
            path.exchanges.push(system.sending(signal, Some(own), receiver));
        }
    }

    /// Whether `actions` change anything that the model has.
    pub(super) fn matters(&self, actions: &[Action]) -> bool {
        let own = self.chart.position;
        actions.iter().any(|action| match action {
            Action::Assign(name, _) => self.system.variables.own(own, name).is_some(),
            Action::If(..) | Action::Among(..) => action.branches().into_iter().any(|branch| self.matters(branch)),
            Action::Service(_) => true,
            _ => !self.system.routes.of(action, own).is_empty(),
        })
    }
}
