//! Builds the model together with its abstraction, in which independent runs take turns.
//!
//! `docs/bpmn.md` has the argument that this preserves the built-in properties.

use super::Game;
use super::network::Wiring;
use crate::model::{Abstraction, BuildError, Cutoff, Expr, Model, ModelBuilder, RuleId, Statement};
use crate::notation::flow::narrator::SOUNDNESS_CLAIMS;
use crate::notation::flow::places::Site;
use crate::notation::flow::{AdHocCompletion, Ordering};

/// The rules in which a node of an independent part takes part, or all rules if the fair runs differ in more.
pub(super) fn find_hidden_rules(game: &Game, wiring: &Wiring) -> Vec<RuleId> {
    let has_other_fair_runs = game.independent.has_chained_runs
        || game.independent.handlers.iter().any(|&site| can_delay_scope_for_ever(game, site));
    let is_hidden = |site| has_other_fair_runs || game.independent.hidden_sites.contains(site);
    let hidden = wiring.deeds.iter().filter(|(_, deeds)| deeds.iter().any(|deed| is_hidden(&deed.site)));
    hidden.map(|&(rule, _)| rule).collect()
}

/// Whether overlapping runs of the spawner at `site` can keep its subprocess from ever ending, in a fair run.
/// A boundary event stops firing with its activity, and an event subprocess once its scope is completing.
fn can_delay_scope_for_ever(game: &Game, site @ (run, node): Site) -> bool {
    let run = game.places.run(run);
    let ends_anytime =
        matches!(game.graph[run.scope].ordering, Ordering::AdHoc { completion: AdHocCompletion::Anytime, .. });
    let fires_at_will = game.graph.is_spawner(node) && game.graph.host(node).is_none();
    fires_at_will && run.owner.is_some() && !ends_anytime && !game.list_run_tokens(site).is_empty()
}

/// The model of `builder` with `exact_cutoffs`. Its abstraction has `patches` in their place, if there are any.
pub(super) fn build_model(
    mut builder: ModelBuilder,
    patches: Vec<(RuleId, Vec<Expr>, Vec<Statement>)>,
    hidden_rules: Vec<RuleId>,
    exact_cutoffs: Vec<Cutoff>,
) -> Result<Model, BuildError> {
    if !patches.is_empty() {
        let shared = builder.build()?;
        let mut abstract_builder = shared.extend();
        for (rule, guard, effect) in patches {
            let rule = &mut abstract_builder.rules_mut()[rule.index()];
            rule.guard.extend(guard);
            rule.effect.extend(effect);
        }
        let preserved_claims = SOUNDNESS_CLAIMS.map(String::from).into();
        builder = shared.extend();
        builder.set_abstraction(Abstraction {
            model: abstract_builder.build()?,
            preserved_claims,
            preserves_events: true,
            hidden_rules,
        });
    }
    exact_cutoffs.into_iter().for_each(|cutoff| builder.cutoff(cutoff));
    builder.build()
}
