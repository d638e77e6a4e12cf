//! From a schedule to variables and rules.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::narrator::{Awaited, Cause, InteractionNarrator};
use super::schedule::{Order, schedule};
use super::slots::{Branch, Decision, Event, Filter, Repeat, Schedule, Slot};
use super::{End, Interaction, Item, Occurrence, Operator, Sort, stem};
use crate::model::{
    Abstraction, Claim, ClaimKind, Cutoff, Exchange, Expr, Fairness, Meaning, Model, ModelBuilder, Phase, Rule, RuleId,
    Statement, Subject, VarId,
};

/// An interaction as a model.
pub struct Lowered {
    /// Its runs.
    pub model: Model,
    /// The occurrence that each rule is, if it is no decision.
    pub occurrences: Vec<Option<Occurrence>>,
    /// Each `ignore` and `consider`, with the condition under which it is in force.
    pub filters: Vec<(Operator, Expr)>,
    /// For each cutoff of the model, whether the minimum number of iterations of its loop fits below it.
    pub minimum_fits_cutoff: Vec<bool>,
}

struct Lowering<'a> {
    interaction: &'a Interaction,
    slots: &'a [Slot],
    variables: Vec<VarId>,
    /// The slots of each occurrence, one for each round that can be under way.
    places: FxHashMap<Occurrence, Vec<usize>>,
    /// The slots of each lane's calls with those of their replies.
    calls: BTreeMap<usize, Vec<(usize, usize)>>,
    /// For each send, the latest receipt drawn above it on its lane.
    last_receipt: FxHashMap<usize, usize>,
    regions: Vec<usize>,
    /// For each of [`Schedule::overflows`], the variable that is set once it has happened.
    overflow_flags: Vec<VarId>,
}

/// A rule, with any further guard that it has in the abstraction.
type GuardedRule = (Rule, Option<Expr>);

/// Lowers `interaction`. A state with more than `lead` iterations of a long loop under way is cut off.
pub fn lower_in_order(
    interaction: &Interaction,
    order: &Order,
    lead: u16,
    warnings: &mut Vec<String>,
) -> Result<Lowered, String> {
    let schedule = schedule(interaction, order, lead)?;
    if interaction.messages.is_empty() {
        return Err("the interaction has no message".into());
    }
    warnings.extend_from_slice(&schedule.warnings);
    let mut builder = ModelBuilder::new(&interaction.name);
    let lowering = Lowering::new(interaction, &schedule, &mut builder);
    let (mut occurrences, mut awaited, mut groups) = (Vec::new(), Vec::new(), FxHashMap::default());
    let mut rules_of = FxHashMap::<Occurrence, Vec<RuleId>>::default();
    let mut claim_guards = Vec::new();
    for (at, slot) in schedule.slots.iter().enumerate() {
        let (rules, occurrence) = match slot {
            Slot::Event(event) => {
                let (rule, waiting) = lowering.event(at, event);
                awaited.push(waiting);
                (vec![(rule, None)], Some(event.occurrence))
            }
            Slot::Decision(decision) => (lowering.decision(at, decision), None),
            Slot::Rounds(_) | Slot::Critical(..) => continue,
        };
        for (mut rule, claim_guard) in rules {
            let fresh = groups.len() as u32;
            rule.fairness_group = Some(*groups.entry((rule.element.clone(), rule.label.clone())).or_insert(fresh));
            let element = rule.element.clone();
            let id = builder.rule(lowering.within_regions(at, rule));
            claim_guards.extend(claim_guard.map(|guard| (id, guard)));
            match occurrence {
                Some(occurrence) => rules_of.entry(occurrence).or_default().push(id),
                None => builder.name(element, Meaning::Event(vec![id])),
            }
            occurrences.push(occurrence);
        }
    }
    let subjects = name_messages(interaction, &rules_of, &mut builder);
    builder.outline(super::outline::of(interaction, &rules_of));
    builder.final_when(lowering.clear(0..schedule.slots.len()));
    builder.claim(Claim::deadlock_free(true));
    for (name, kind) in
        [("option-to-complete", ClaimKind::CanAlwaysFinish), ("no-dead-messages", ClaimKind::EachCanOccur(subjects))]
    {
        builder.claim(Claim { name: name.into(), by_default: false, kind });
    }
    builder.default_fairness(Fairness::Strong);
    builder.narrator(InteractionNarrator { interaction: interaction.clone(), awaited });
    let in_force = |filter: &Filter| {
        (
            filter.operator.clone(),
            lowering.clear(filter.after.iter().copied()).and(!lowering.clear(filter.slots.clone())),
        )
    };
    let filters = schedule.filters.iter().map(in_force).collect();
    let mut claim_cutoffs = Vec::new();
    for (overflow, flag) in schedule.overflows.iter().zip(&lowering.overflow_flags) {
        let cutoff = Cutoff {
            condition: flag.get().equals(1),
            cause: overflow.cause.clone(),
            element: overflow.element.clone(),
        };
        claim_cutoffs.extend((!overflow.is_irrelevant_to_deadlocks).then(|| cutoff.clone()));
        builder.cutoff(cutoff);
    }
    let mut unresolved = Vec::new();
    collect_unresolved_references(&interaction.body, &mut unresolved);
    warnings.extend(unresolved.iter().map(|(_, name)| {
        format!("The file has no diagram \"{name}\", so the reference to it is assumed to complete.")
    }));
    if let Some(&(element, name)) = unresolved.first() {
        // Its lifelines and events are unknown, so the runs that have any are cut off together, at the start.
        let flag = builder.variable(format!("events of the reference {element}"), 0..=1, 0);
        let is_start = Expr::all(schedule.starts.iter().map(|&slot| lowering.due(slot)));
        let rule = Rule { element: element.into(), ..Rule::new(format!("ref -> {name}")) };
        claim_guards.push((builder.rule(rule.when(is_start).then([flag.set(1)])), false.into()));
        occurrences.push(None);
        let cause = format!("the events of the reference to \"{name}\" are unknown: the file has no such diagram");
        builder.cutoff(Cutoff { condition: flag.get().equals(1), cause, element: element.into() });
    }
    let mut model = builder.build().map_err(|error| error.to_string())?;
    if !claim_guards.is_empty() {
        let mut preserved_claims = vec!["deadlock-free", "option-to-complete"];
        preserved_claims.extend(unresolved.is_empty().then_some(Abstraction::LIFELINE_RUNS));
        model = model.with_claim_abstraction(&preserved_claims, claim_cutoffs, claim_guards);
    }
    let minimum_fits_cutoff = schedule.overflows.iter().map(|overflow| overflow.fits_minimum);
    let minimum_fits_cutoff = minimum_fits_cutoff.chain((!unresolved.is_empty()).then_some(false)).collect();
    Ok(Lowered { model, occurrences, filters, minimum_fits_cutoff })
}

/// Adds the id and the target name of each `ref` in `items` whose target is not in the file.
fn collect_unresolved_references<'a>(items: &'a [Item], references: &mut Vec<(&'a str, &'a str)>) {
    for item in items {
        let Item::Fragment(fragment) = item else { continue };
        match &fragment.operator {
            Operator::Ref(name) if fragment.operands.is_empty() => references.push((&fragment.id, name)),
            Operator::Neg => {}
            _ => fragment.operands.iter().for_each(|operand| collect_unresolved_references(&operand.items, references)),
        }
    }
}

/// For the first slot of each copy of a loop's body, that of the first copy.
fn find_loop_starts(slots: &[Slot]) -> FxHashMap<usize, usize> {
    let mut starts = FxHashMap::default();
    for slot in slots {
        if let Slot::Decision(Decision { repeats: Some(repeat), .. }) = slot {
            starts.extend(repeat.rounds.iter().map(|round| (round.start, repeat.rounds[0].start)));
        }
    }
    starts
}

/// A message occurs when it is received, or, if it is lost, when it is sent.
fn name_messages(
    interaction: &Interaction,
    rules_of: &FxHashMap<Occurrence, Vec<RuleId>>,
    builder: &mut ModelBuilder,
) -> Vec<Subject> {
    let mut subjects = Vec::new();
    for (at, message) in interaction.messages.iter().enumerate() {
        let [sent, received] = [End::Send, End::Receive].map(|end| rules_of.get(&Occurrence { message: at, end }));
        let Some(occurs) = received.or(sent) else { continue };
        let mut names = vec![message.name.as_str(), stem(&message.name), &message.id];
        names.dedup();
        for name in names.into_iter().filter(|name| !name.is_empty()) {
            builder.name(name, Meaning::Event(occurs.clone()));
            builder.name(format!("{name}.sent"), Meaning::Event(sent.unwrap_or(occurs).clone()));
            builder.name(format!("{name}.received"), Meaning::Event(received.cloned().unwrap_or_default()));
        }
        subjects.push(Subject { name: message.mention(), element: message.id.clone(), rules: occurs.clone() });
    }
    subjects
}

impl<'a> Lowering<'a> {
    fn new(interaction: &'a Interaction, schedule: &'a Schedule, builder: &mut ModelBuilder) -> Self {
        let mut lowering = Self {
            interaction,
            slots: &schedule.slots,
            variables: Vec::new(),
            places: FxHashMap::default(),
            calls: BTreeMap::new(),
            last_receipt: FxHashMap::default(),
            regions: Vec::new(),
            overflow_flags: Vec::new(),
        };
        let mut receipts = FxHashMap::default();
        let loop_starts = find_loop_starts(&schedule.slots);
        let mut receipts_before_loop = FxHashMap::default();
        for (at, slot) in schedule.slots.iter().enumerate() {
            // Each copy of a loop's body sees the receipts from before the loop, and not those of other copies.
            if let Some(&first_slot) = loop_starts.get(&at) {
                receipts = receipts_before_loop.entry(first_slot).or_insert_with(|| receipts.clone()).clone();
            }
            let (name, most) = match slot {
                Slot::Event(event) => {
                    lowering.places.entry(event.occurrence).or_default().push(at);
                    lowering.calls.entry(event.lane).or_default().extend(event.answers.map(|call| (call, at)));
                    match event.occurrence.end {
                        End::Send => lowering.last_receipt.extend(receipts.get(&event.lane).map(|&last| (at, last))),
                        End::Receive => receipts.extend([(event.lane, at)]),
                    }
                    (format!("due: {}", lowering.label(event.occurrence)), 1)
                }
                Slot::Decision(decision) => (format!("due: {} {}", decision.keyword, decision.element), 1),
                Slot::Rounds(most) => ("rounds of a loop".into(), *most as i32),
                Slot::Critical(..) => {
                    lowering.regions.push(at);
                    ("in a critical region".into(), 1)
                }
            };
            lowering.variables.push(builder.variable(name, 0..=most, 0));
        }
        for overflow in &schedule.overflows {
            lowering.overflow_flags.push(builder.variable(
                format!("overflow of the loop {}", overflow.element),
                0..=1,
                0,
            ));
        }
        schedule.starts.iter().for_each(|&slot| builder.start_at(lowering.variables[slot], 1));
        lowering
    }

    fn clear(&self, slots: impl IntoIterator<Item = usize>) -> Expr {
        Expr::all(slots.into_iter().map(|slot| self.variables[slot].get().equals(0)))
    }

    fn due(&self, slot: usize) -> Expr {
        self.variables[slot].get().equals(1)
    }

    fn label(&self, occurrence: Occurrence) -> String {
        let message = &self.interaction.messages[occurrence.message];
        let (verb, link, other) = match occurrence.end {
            End::Send => ("sends", "to", message.receiver),
            End::Receive => ("receives", "from", message.sender),
        };
        let what = if message.name.is_empty() { message.mention() } else { message.name.clone() };
        match self.interaction.name_of(other) {
            "" => format!("{verb} {what}"),
            other => format!("{verb} {what} {link} {other}"),
        }
    }

    /// The slots of `occurrence` that belong with `event`: that of its own round, or else all.
    fn places_beside(&self, occurrence: Occurrence, event: &Event) -> Vec<usize> {
        let all = self.places.get(&occurrence).map_or(&[][..], Vec::as_slice);
        let is_beside = |slot: &&usize| matches!(&self.slots[**slot], Slot::Event(other) if other.round == event.round);
        all.iter().find(is_beside).map_or_else(|| all.to_vec(), |&slot| vec![slot])
    }

    /// What the event in slot `at` waits for beyond its lane's order, each with the condition for going on.
    fn causes(&self, at: usize, event: &Event) -> Vec<(Cause, Expr)> {
        let Occurrence { message, end } = event.occurrence;
        let send = (end == End::Receive).then_some(Occurrence { message, end: End::Send });
        let ordered = self.interaction.orderings.iter().filter(|(_, later)| *later == event.occurrence);
        let earlier = send.into_iter().chain(ordered.map(|(earlier, _)| *earlier));
        let mut causes: Vec<_> = earlier
            .map(|earlier| (Cause::Occurrence(earlier), self.clear(self.places_beside(earlier, event))))
            .collect();
        if end == End::Send && self.interaction.messages[message].sort != Sort::Reply {
            for &(call, reply) in &self.calls[&event.lane] {
                let Slot::Event(calling) = &self.slots[call] else { continue };
                let blocks = if (call..reply).contains(&at) {
                    // What a caller sends after it has received something is part of a callback.
                    at != call && self.last_receipt.get(&at).is_none_or(|&receipt| receipt < call)
                } else {
                    event.par.is_some() && event.par == calling.par
                };
                // A multicast call is sent to all its receivers before the caller waits.
                let is_same_multicast = calling.occurrence.message < message
                    && (calling.occurrence.message + 1..=message)
                        .all(|copy| self.interaction.multicast_copies.contains(&copy));
                if blocks && !is_same_multicast {
                    causes.push((Cause::Reply(calling.occurrence.message), self.due(call).or(self.clear([reply]))));
                }
            }
        }
        causes
    }

    fn event(&self, at: usize, event: &Event) -> (Rule, Awaited) {
        let Occurrence { message, end } = event.occurrence;
        let message = &self.interaction.messages[message];
        let [sender, receiver] = [message.sender, message.receiver].map(|end| self.interaction.name_of(end).to_owned());
        let sent = Exchange { name: message.name.clone(), sender, receiver, phase: Phase::Sent };
        let exchanges = match end {
            _ if message.sender.is_none() || message.receiver.is_none() => vec![sent.clone(), sent.at(Phase::Received)],
            End::Send => vec![sent],
            End::Receive => vec![sent.at(Phase::Received)],
        };
        let rule = Rule {
            element: message.id.clone(),
            actor: self.interaction.name_of(self.interaction.lifeline_of(event.occurrence)).into(),
            exchanges,
            ..Rule::new(self.label(event.occurrence))
        };
        let is_next = self.due(at).and(self.clear(event.after.iter().copied()));
        let causes = self.causes(at, event);
        let rule = rule.when(is_next.clone().and(Expr::all(causes.iter().map(|(_, condition)| condition.clone()))));
        (rule.then([self.variables[at].set(0)]), Awaited { occurrence: event.occurrence, is_next, causes })
    }

    fn decision(&self, at: usize, decision: &Decision) -> Vec<GuardedRule> {
        let is_certain = decision.branches.iter().any(|branch| branch.guard == "true") && decision.repeats.is_none();
        let is_possible = |branch: &Branch| match branch.guard.as_str() {
            "false" => false,
            "else" => !is_certain,
            _ => !(is_certain && branch.label == "skipped"),
        };
        let possible = decision.branches.iter().enumerate().filter(|(_, branch)| is_possible(branch));
        possible.flat_map(|(number, branch)| self.branch(at, decision, number, branch)).collect()
    }

    fn branch(&self, at: usize, decision: &Decision, number: usize, branch: &Branch) -> Vec<GuardedRule> {
        let mut rule = Rule::new(format!("{} -> {}", decision.keyword, branch.label)).when(self.due(at));
        rule.element.clone_from(&decision.element);
        let is_counted = decision.repeats.as_ref().is_some_and(|repeat| repeat.most == Some(repeat.least));
        rule.assumption =
            Some(branch.guard.clone()).filter(|it| !is_counted && !matches!(it.as_str(), "" | "else" | "true"));
        rule = rule.when(Expr::any(branch.ready.iter().map(|slots| self.clear(slots.iter().copied()))));
        let set = |slot: usize, value: i32| self.variables[slot].set(value);
        let mut claim_guard = None;
        let mut overflow_rule = None;
        match &decision.repeats {
            None => rule.effect.push(set(at, 0)),
            Some(repeat) => {
                let counter = self.variables[repeat.counter];
                rule = rule.when(self.clear(repeat.breaks.iter().copied()));
                if number == 0 {
                    rule.guard.extend(repeat.most.map(|most| counter.get().below(most as i32)));
                    if let Some(limit) = &repeat.lead_limit {
                        let are_free = || repeat.rounds.iter().map(|round| self.clear(round.clone()));
                        let busy_count = || Expr::sum(are_free().map(|is_free| !is_free));
                        claim_guard = limit.deadlock_lead.map(|lead| busy_count().below(lead as i32));
                        overflow_rule = limit.overflow_index.map(|index| {
                            let overflowing = rule.clone().when(!Expr::any(are_free()));
                            (overflowing.then([self.overflow_flags[index].set(1)]), claim_guard.clone())
                        });
                        rule = rule.when(Expr::any(are_free()));
                    } else {
                        rule = rule.when(self.clear(repeat.rounds[0].clone()));
                    }
                    rule.effect.extend(self.free_newest_round(repeat));
                    let top = repeat.most.unwrap_or(repeat.least) as i32;
                    rule.effect.extend((top > 0).then(|| counter.set(counter.get() + counter.get().below(top))));
                } else {
                    rule = rule.when(counter.get().at_least(repeat.least as i32)).then([set(at, 0), counter.set(0)]);
                }
            }
        }
        rule = rule.then(branch.starts.iter().map(|&slot| set(slot, 1)));
        rule = rule.then(branch.ends.iter().map(|&slot| set(slot, 0)));
        [(rule, claim_guard)].into_iter().chain(overflow_rule).collect()
    }

    /// Moves iterations to older slots until the newest ones are free. Under a lead limit only those move that are
    /// newer than all free slots, since a later iteration can finish before an earlier one.
    fn free_newest_round(&self, repeat: &Repeat) -> Vec<Statement> {
        let mut statements = Vec::new();
        for (index, [older, newer]) in repeat.rounds.array_windows().enumerate() {
            let moves = older.clone().zip(newer.clone()).map(|(to, from)| self.variables[to].set(self.variables[from]));
            if repeat.lead_limit.is_some() {
                let are_busy = repeat.rounds[index + 1..].iter().map(|round| !self.clear(round.clone()));
                statements.push(Statement::when(Expr::all(are_busy), moves));
            } else {
                statements.extend(moves);
            }
        }
        statements.extend(repeat.rounds.last().cloned().into_iter().flatten().map(|slot| self.variables[slot].set(0)));
        statements
    }

    /// Makes the rule of slot `at` open and close the critical regions around it, and keep out of the others.
    fn within_regions(&self, at: usize, mut rule: Rule) -> Rule {
        let lane = if let Slot::Event(event) = &self.slots[at] { Some(event.lane) } else { None };
        for &region in &self.regions {
            let (Slot::Critical(slots, lanes), open) = (&self.slots[region], self.variables[region]) else { continue };
            if slots.contains(&at) {
                let has_begun = if lane.is_some() { true.into() } else { open.get() };
                rule.effect.push(open.set(has_begun.and(!self.clear(slots.clone()))));
            } else if lane.is_some_and(|lane| lanes.contains(&lane)) {
                rule.guard.push(open.get().equals(0));
            }
        }
        rule
    }
}
