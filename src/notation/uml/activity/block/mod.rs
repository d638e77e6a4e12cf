//! Building blocks, after Kraemer, Slåtten and Herrmann, "Engineering Support for UML Activities by Automated
//! Model-Checking". A step carries tokens to their next resting places, a flow across partitions is a queue, and a
//! called block is replaced by its external state machine.

mod exchange;
mod findings;
mod net;
mod sessions;
mod step;
mod steps;

use std::collections::BTreeMap;

use super::chart::{Chart, Kind};
use crate::model::{Claim, ClaimKind, Cutoff, Expr, Fairness, Meaning, Model, ModelBuilder, Rule, RuleId, Statement};
use crate::notation::ReadOptions;
use findings::{CALLED_CONTRACTS_KEPT, CONTRACTS_KEPT, Findings, OWN_CONTRACT_KEPT, QUEUES_BOUNDED, WELL_FORMED};
use net::{Net, Party};

/// The model of the block or system at `root`, one level deep.
pub(super) fn lower(
    charts: &[Chart],
    root: usize,
    options: &ReadOptions,
    warnings: &mut Vec<String>,
) -> Result<Model, String> {
    let chart = &charts[root];
    let contracts = [root].into_iter().chain(chart.callees()).filter_map(|index| charts[index].contract.as_ref());
    if let Some(defect) = contracts.into_iter().find_map(|contract| contract.defect.clone()) {
        return Err(defect);
    }
    let mut builder = ModelBuilder::new(&chart.name);
    let mut claim_cutoffs = Vec::new();
    let mut unsupported_flags = BTreeMap::new();
    let net = Net::new(charts, root, options.token_bound, &mut builder, warnings);
    let mut events: BTreeMap<String, Vec<RuleId>> =
        (0..chart.nodes.len()).flat_map(|node| net.names(node)).map(|name| (name, Vec::new())).collect();
    let mut breaches = Vec::new();
    // Getting stuck after a breach is only a consequence of it.
    let is_broken = builder.variable("a contract is broken", 0..=1, 0);
    for (step, group) in steps::all(&net)?.into_iter().zip(0..) {
        let origin = &chart.nodes[step.origin];
        let is_seen = |&&node: &&usize| {
            let (name, kind) = (&chart.nodes[node].name, &chart.nodes[node].kind);
            let is_port =
                matches!(kind, Kind::InputParameter | Kind::OutputParameter | Kind::InputPin { .. } | Kind::OutputPin);
            !name.is_empty() && (is_port || kind.is_action())
        };
        let rule = Rule {
            actions: Some(step.passed.iter().filter(is_seen).map(|&node| net.title(node)).collect()),
            element: chart.nodes[chart.host(step.origin)].id.clone(),
            actor: origin.partition.clone(),
            assumption: (!step.assumptions.is_empty()).then(|| step.assumptions.join(" and ")),
            fairness_group: Some(group),
            ..Rule::new(step.label())
        };
        let guard = Expr::all(step.guard.iter().cloned());
        let breaks = Expr::any(step.breaches.iter().map(|breach| breach.condition.clone()));
        let note = (!step.breaches.is_empty()).then(|| Statement::when(breaks, [is_broken.set(1)]));
        let cut_off = step.unsupported.clone().map(|(element, cause)| {
            let flag = *unsupported_flags.entry((element.clone(), cause.clone())).or_insert_with(|| {
                let flag = builder.variable(format!("cutoff at {element}"), 0..=1, 0);
                claim_cutoffs.push(Cutoff { condition: flag.get().equals(1), cause, element });
                flag
            });
            flag.set(1)
        });
        let rule = builder.rule(rule.when(guard.clone()).then(note).then(step.effect()).then(cut_off));
        for name in step.passed.iter().flat_map(|&node| net.names(node)) {
            events.entry(name).or_default().push(rule);
        }
        breaches.extend(step.breaches.into_iter().map(|breach| breach.within(guard.clone(), &step.cause)));
    }
    for (name, mut rules) in events {
        rules.dedup();
        builder.name(name, Meaning::Event(rules));
    }
    for (&party, &(contract, _)) in &net.parties {
        let block = if let Party::Called(node) = party { &chart.nodes[node].name } else { &chart.name };
        for (state, number) in contract.states.iter().zip(0..) {
            let condition = match net.session_counters.get(&party) {
                Some(counters) if number == 0 => Expr::all(counters.iter().map(|counter| counter.get().equals(0))),
                _ => net.is_in_state(party, number),
            };
            builder.name(format!("{block} is {state}"), Meaning::Value(condition));
        }
    }
    for (&party, counters) in &net.session_counters {
        let Party::Called(node) = party else { continue };
        builder.cutoff(Cutoff {
            condition: Expr::any(counters.iter().map(|counter| counter.get().equals(net.saturated_count))),
            cause: format!(
                "more than {} sessions of \"{}\" are in one state; raise the limit with --token-bound",
                options.token_bound,
                net.title(node)
            ),
            element: chart.nodes[node].id.clone(),
        });
    }

    let bound = i32::from(options.token_bound);
    let queues: Vec<_> = net
        .queues
        .iter()
        .map(|(&edge, &queue)| (net.mention_queue(edge), chart.edges[edge].id.clone(), queue))
        .collect();
    for (mention, element, queue) in &queues {
        let cause = format!("more than {bound} tokens gather in {mention}; raise the limit with --token-bound");
        claim_cutoffs.push(Cutoff { condition: queue.get().above(bound), cause, element: element.clone() });
        builder.name(element, Meaning::Value(queue.get()));
    }
    claim_cutoffs.iter().for_each(|cutoff| builder.cutoff(cutoff.clone()));
    for (name, by_default) in [(CONTRACTS_KEPT, true), (OWN_CONTRACT_KEPT, false), (CALLED_CONTRACTS_KEPT, false)] {
        let broken = breaches.iter().filter(|breach| breach.concerns(name)).map(|breach| breach.condition.clone());
        builder.claim(Claim { name: name.into(), by_default, kind: ClaimKind::Never(Expr::any(broken)) });
    }
    let overflows = Expr::any(queues.iter().map(|(.., queue)| queue.get().above(bound)));
    builder.claim(Claim { name: QUEUES_BOUNDED.into(), by_default: true, kind: ClaimKind::Never(overflows) });
    builder.claim(Claim::deadlock_free(true));
    let defects = chart.list_defects();
    let is_malformed = !defects.is_empty();
    builder.claim(Claim { name: WELL_FORMED.into(), by_default: true, kind: ClaimKind::Never(is_malformed.into()) });
    builder.final_when(net.is_at_rest().or(is_broken.get().equals(1)));
    builder.default_fairness(Fairness::Strong);
    let bare = builder.build().map_err(|error| error.to_string())?;
    let mut builder = bare.extend();
    builder.narrator(Findings { model: bare, breaches, queues, bound, defects, holders: net.holders() });
    let model = builder.build().map_err(|error| error.to_string())?;
    if net.session_counters.is_empty() {
        return Ok(model);
    }
    let claim_names =
        [CONTRACTS_KEPT, OWN_CONTRACT_KEPT, CALLED_CONTRACTS_KEPT, QUEUES_BOUNDED, WELL_FORMED, "deadlock-free"];
    Ok(model.with_claim_abstraction(&claim_names, claim_cutoffs, Vec::new()))
}
