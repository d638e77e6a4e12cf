//! Findings in the diagram's own words.

mod blame;
mod dead;
mod defects;
mod lineage;
mod stuck;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::places::{Place, Places, Role, Site};
use super::wording::sentence;
use super::{Graph, MessageId, NodeId, ScopeId};
use crate::model::{Evidence, Expr, Finding, Narrator, Queue, RuleId, Trace};
use crate::notation::Network;

pub(super) const SAFE: &str = "safe";
pub(super) const OPTION_TO_COMPLETE: &str = "option-to-complete";
pub(super) const PROPER_COMPLETION: &str = "proper-completion";
pub(super) const NO_DEAD_ACTIVITIES: &str = "no-dead-activities";
pub(super) const NO_STRANDED_MESSAGES: &str = "no-stranded-messages";
pub(super) const WELL_FORMED: &str = "well-formed";
pub(super) const NO_UNCAUGHT_ERRORS: &str = "no-uncaught-errors";
/// The claims that do not depend on how many independent runs are under way at once.
pub(super) const SOUNDNESS_CLAIMS: [&str; 7] = [
    SAFE,
    OPTION_TO_COMPLETE,
    PROPER_COMPLETION,
    NO_DEAD_ACTIVITIES,
    NO_STRANDED_MESSAGES,
    WELL_FORMED,
    NO_UNCAUGHT_ERRORS,
];

/// The most nodes, needs of one node, or messages that a finding explains.
const EXPLAINED: usize = 3;
/// The most that it looks at to choose those.
const EXAMINED: usize = 24;

/// A node's part in a rule.
#[derive(Clone, Copy, Debug)]
pub(super) struct Deed {
    pub site: Site,
    /// The node starts, so it is not dead.
    pub starts: bool,
    /// The node has just occurred, for properties.
    pub occurs: bool,
    /// The node is entered with no instances, where it could have had some.
    pub is_empty: bool,
    pub received: Option<MessageId>,
}

/// The narrator of one behaviour.
pub(super) struct Storyteller {
    pub graph: Arc<Graph>,
    pub places: Places,
    /// By rule index.
    pub deeds: Vec<(RuleId, Vec<Deed>)>,
    pub queues: FxHashMap<MessageId, Queue>,
    pub network: Network,
    /// The throwers of uncaught errors, each with the condition that it can throw.
    pub uncaught_errors: Vec<(Site, Expr)>,
}

/// A finding in the making.
#[derive(Default)]
struct Story(Finding);

impl Story {
    fn say(&mut self, clause: impl AsRef<str>) {
        self.0.sentences.push(sentence(clause));
    }

    fn blame(&mut self, id: &str) {
        if !id.is_empty() && !self.0.elements.iter().any(|known| known == id) {
            self.0.elements.push(id.into());
        }
    }
}

impl Narrator for Storyteller {
    fn explain(&self, claim: &str, evidence: Evidence<'_>) -> Option<Finding> {
        let mut story = Story::default();
        match (claim, evidence) {
            (SAFE, Evidence::Run(trace)) => self.two_tokens(trace, &mut story),
            (PROPER_COMPLETION, Evidence::Run(trace)) => self.ended_twice(trace, &mut story),
            (NO_STRANDED_MESSAGES, Evidence::Run(trace)) => self.stranded(trace, &mut story),
            (OPTION_TO_COMPLETE | "deadlock-free", Evidence::Run(trace)) => self.unfinished(trace, &mut story),
            (NO_DEAD_ACTIVITIES, Evidence::NeverOccur(subjects)) => self.dead(subjects, &mut story),
            (WELL_FORMED, _) => self.explain_defects(&mut story),
            (NO_UNCAUGHT_ERRORS, Evidence::Run(trace)) => self.explain_uncaught_error(trace, &mut story),
            _ => {}
        }
        Some(story.0).filter(|finding| !finding.sentences.is_empty())
    }

    fn tokens(&self, state: &[i32]) -> Vec<(String, u32)> {
        let graph = &*self.graph;
        let mut tokens: BTreeMap<&str, u32> = BTreeMap::new();
        for place in self.occupied(state) {
            let id = match place.role {
                Role::Flow(flow) if graph[flow].id.is_empty() => &graph[graph[flow].target].id,
                Role::Flow(flow) => &graph[flow].id,
                Role::At(node) | Role::Kept(node) | Role::Running(node) | Role::Queued(node) => &graph[node].id,
                Role::Message(message) => &graph[message].id,
                Role::Ready | Role::Progress | Role::Ended(_) => continue,
                Role::Done(_) | Role::Reordered | Role::Overlap(_) => continue,
            };
            *tokens.entry(id).or_default() += state[place.variable.index()] as u32;
        }
        tokens.into_iter().filter(|(id, _)| !id.is_empty()).map(|(id, count)| (id.into(), count)).collect()
    }
}

impl Storyteller {
    fn occupied<'a>(&'a self, state: &'a [i32]) -> impl Iterator<Item = &'a Place> {
        self.places.all.iter().filter(|place| state[place.variable.index()] > 0)
    }

    fn deeds_at(&self, trace: &Trace, position: usize) -> &[Deed] {
        self.deeds.get(trace.steps()[position].rule.index()).map_or(&[], |(_, deeds)| deeds)
    }

    /// The places that the step at `position` changes, and by how much.
    fn changes<'a>(&'a self, trace: &'a Trace, position: usize) -> impl Iterator<Item = (&'a Place, i32)> {
        let changes = trace.changes(position).iter();
        changes.filter_map(|it| Some((self.places.all.get(it.variable.index())?, it.after - it.before)))
    }

    fn processes(&self) -> Vec<ScopeId> {
        self.places.runs.iter().filter(|run| run.owner.is_none()).map(|run| run.scope).collect()
    }

    /// How often the node starts in `trace`.
    fn count_starts(&self, trace: &Trace, node: NodeId) -> usize {
        let deeds = (0..trace.steps().len()).flat_map(|position| self.deeds_at(trace, position));
        deeds.filter(|deed| deed.starts && deed.site.1 == node).count()
    }
}
