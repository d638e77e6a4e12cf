//! UML-RT as Papyrus-RT saves it. Each instance of a capsule becomes a state machine of one system.

mod assembly;
mod capsule;
mod chart;
mod cpp;
mod dialect;
mod inheritance;
mod instance;
mod library;
mod protocol;
#[cfg(test)]
mod tests;
mod translate;
mod types;

use super::machine::code::Action;
use super::machine::service::Service;
use super::machine::{Machine, lower};
use super::xmi::{Element, Xmi};
use crate::input::InputError;
use crate::model::Model;
use crate::notation::ReadOptions;
use crate::notation::behaviours::Behaviours;
use assembly::Assembly;
use chart::Chart;
use library::Library;

impl<'x> Library<'x> {
    fn lower(
        &self,
        assembly: &Assembly,
        options: &ReadOptions,
        warnings: &mut Vec<String>,
    ) -> Result<Model, InputError> {
        let (top, mut statements) = (assembly.instances[0].capsule, 0);
        let running = (0..assembly.instances.len()).filter(|&at| assembly.instances[at].machine.is_some());
        let mut on_creation = Vec::new();
        let bound = options.token_bound;
        let machine =
            |at| instance::machine(assembly, at, &self.names, bound, &mut statements, &mut on_creation, warnings);
        let mut machines: Vec<_> = running.map(machine).collect::<Result<_, _>>()?;
        for machine in machines.iter_mut().filter(|_| !on_creation.is_empty()) {
            machine.rewrite_actions(|action| {
                let is_created = |&&(peer, _): &&(usize, Action)| action == Action::Service(Service::Create(peer));
                let notifications = on_creation.iter().filter(is_created).map(|(_, post)| post.clone());
                [action.clone()].into_iter().chain(notifications).collect()
            });
        }
        lower(&top.name, machines, options, warnings).map_err(|cause| top.element.error(cause))
    }

    /// Adds those of `tops` that have a state machine in them, and says whether there is one.
    fn add(&self, tops: Vec<Element<'x>>, options: &ReadOptions, found: &mut Behaviours) -> bool {
        let mut is_found = false;
        for top in tops {
            let mut remarks = Vec::new();
            let assembly = Assembly::new(top, self, &mut remarks);
            if !assembly.as_ref().is_ok_and(|it| it.instances.iter().all(|instance| instance.machine.is_none())) {
                found.warnings.append(&mut remarks);
                found.lower(&top.label(), |warnings| self.lower(&assembly?, options, warnings));
                is_found = true;
            }
        }
        is_found
    }
}

/// The name of the capsule from which Papyrus-RT would generate a program.
fn top_name(xmi: &Xmi) -> &str {
    let entry = xmi.elements().find(|element| element.tag() == "details" && element.value("key") == Some("top_name"));
    entry.and_then(|entry| entry.value("value")).unwrap_or("Top")
}

/// Adds the selected capsule, or else the top one, or else those that are part of no other.
pub fn read(xmi: &Xmi, options: &ReadOptions, found: &mut Behaviours) {
    let Some(library) = Library::of(xmi) else { return };
    let own = || library.elements.iter().copied().filter(|element| element.is_local());
    // If the selection names no capsule, all of them are read, so that the refusal can list them.
    let choices = match &options.selected {
        Some(name) => [Vec::from_iter(library.named(name)), Vec::new(), own().collect()],
        None => [
            Vec::from_iter(library.named(top_name(xmi)).filter(|top| top.is_local())),
            library.outermost(),
            own().collect(),
        ],
    };
    choices.into_iter().any(|tops| library.add(tops, options, found));
}

/// The state machine of each capsule, for a picture. What cannot be read has had its refusal already.
pub fn charts(xmi: &Xmi) -> Vec<Machine> {
    let Some(library) = Library::of(xmi) else { return Vec::new() };
    let capsules = library.elements.iter().flat_map(|&element| library.capsule(element));
    capsules.flat_map(|capsule| Chart::read(capsule, &mut Vec::new())).map(|chart| chart.machine).collect()
}
