//! The states in which a counter has outgrown its bound.

use super::Game;
use super::moves::has;
use crate::model::{Cutoff, ModelBuilder};
use crate::notation::flow::places::{Place, Role};
use crate::notation::flow::{Activity, Kind, NodeId, Repetition};

/// A count that the diagram states raises the token bound, up to this value.
pub(super) const MAX_STATED_BOUND: u32 = 64;

pub(super) fn declare(game: &Game, builder: &mut ModelBuilder) {
    let get_stated_count = |&(_, node): &(_, NodeId)| match &game.graph[node].kind {
        Kind::Activity(Activity {
            repetition: Repetition::Loop { maximum, .. } | Repetition::Instances { maximum, .. },
            ..
        }) => *maximum,
        _ => None,
    };
    let most_rounds = game.places.sites.keys().filter_map(get_stated_count).max();
    let cutoffs = game.places.all.iter().filter_map(|place| create_cutoff(game, place, most_rounds));
    cutoffs.for_each(|cutoff| builder.cutoff(cutoff));
}

/// The cutoff for `place`, if it can grow. `most_rounds` is the highest count of rounds that the diagram states.
fn create_cutoff(game: &Game, place: &Place, most_rounds: Option<u32>) -> Option<Cutoff> {
    let graph = game.graph;
    let is_crowded = |node: NodeId| game.shape.crowded.contains(&node);
    let get_timer_limit = |node: NodeId| graph[game.shape.handler_regions.get_spawner(node)?].get_timer_limit();
    let (description, element, stated_count) = match place.role {
        Role::Flow(flow) if is_crowded(graph[flow].source) => {
            let id = if graph[flow].id.is_empty() { &graph[graph[flow].target].id } else { &graph[flow].id };
            (format!("tokens gather on {}", graph.mention_flow(flow)), id, get_timer_limit(graph[flow].source))
        }
        Role::At(node) | Role::Kept(node) if is_crowded(node) || game.places.handler_starts.contains(&node) => {
            let stated_count = get_timer_limit(node).max(Some(graph[node].start_quantity.into()));
            (format!("tokens gather at {}", graph.introduce(node)), &graph[node].id, stated_count)
        }
        Role::Queued(node) => (format!("signals wait for {}", graph.introduce(node)), &graph[node].id, None),
        Role::Done(node) => {
            (format!("completions of {} await compensation", graph.introduce(node)), &graph[node].id, most_rounds)
        }
        Role::Message(message) => {
            (format!("copies of {} are in flight", graph.mention_message(message)), &graph[message].id, None)
        }
        Role::Overlap(node) => {
            let cause = format!(
                "{} starts a run while an earlier one is under way, and their tokens would meet at a join",
                graph.introduce(node)
            );
            return Some(Cutoff { condition: has(place.variable), cause, element: graph[node].id.clone() });
        }
        _ => return None,
    };
    let bound = i32::from(game.options.token_bound).max(stated_count.unwrap_or(0).min(MAX_STATED_BOUND) as i32);
    let cause = format!("more than {bound} {description}; raise the limit with --token-bound");
    Some(Cutoff { condition: place.variable.get().above(bound), cause, element: element.clone() })
}
