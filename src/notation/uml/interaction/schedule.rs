//! What an interaction has to do, and what each thing waits for.
//!
//! Each occurrence and each decision has a slot, which is set while it is due. A decision makes the slots of its
//! branch due, and an occurrence waits until nothing before it on its lifeline is. So lifelines agree on every choice
//! without meeting, and a finished fragment leaves no mark on the state. A loop has slots for a few rounds at once.

use std::collections::{BTreeMap, BTreeSet};

use super::lead::{count_concurrent_iterations, has_mutual_exclusion, may_lead_affect_deadlocks};
use super::slots::{Branch, Decision, Event, Filter, LeadLimit, Overflow, Repeat, Schedule, Slot, Slots};
use super::{End, Fragment, Interaction, Item, MAX_DEPTH, Occurrence, Operand, Operator, Sort, occurrences};

/// The most slots of one interaction.
const MAX_SLOTS: usize = 50_000;
/// The most slots that are waited for, summed over all that wait.
const MAX_WAITS: usize = 2_000_000;
/// A loop with a maximum has slots for all its iterations, up to this many copies of its body in all.
const MAX_UNROLLED_COPIES: u32 = 32;
/// The same for a body with fragments, each iteration of which keeps its own decisions.
const MAX_UNROLLED_COPIES_WITH_FRAGMENTS: u32 = 8;
/// No loop is unrolled once the schedule would have more slots than this.
const MAX_UNROLLED_SLOTS: usize = 2_000;

/// For each lane, the slots that are all clear exactly when nothing so far is due on it.
type Frontier = BTreeMap<usize, Slots>;

/// Which occurrences keep the order in which they are drawn: those that share a lane.
pub enum Order<'a> {
    /// Each lifeline is a lane, and callers wait for replies.
    Lifelines,
    /// The function gives the lane. An occurrence with none is left out.
    Lanes(&'a dyn Fn(Occurrence) -> Option<usize>),
}

/// What has been drawn above a point.
#[derive(Clone, Default)]
struct Past {
    frontier: Frontier,
    /// The sends of synchronous messages that have no reply yet.
    calls: Vec<usize>,
}

/// What encloses a point.
#[derive(Clone, Default)]
struct Context<'a> {
    /// What everything here waits for.
    gate: Slots,
    filters: Vec<&'a Operator>,
    depth: usize,
    copies: u32,
    round: usize,
    par: Option<usize>,
    /// Whether an enclosing `par` has mutual exclusion.
    is_in_exclusive_par: bool,
}

/// The loop that a `break` would end.
struct Exit {
    lanes: BTreeSet<usize>,
    breaks: Vec<usize>,
}

struct Scheduler<'a> {
    interaction: &'a Interaction,
    order: &'a Order<'a>,
    lead: u32,
    schedule: Schedule,
    rounds: usize,
    waits: usize,
}

type Starts = Result<Vec<usize>, String>;

/// The schedule with slots for `lead` iterations of each loop that needs them and is too long to unroll.
pub fn schedule(interaction: &Interaction, order: &Order, lead: u16) -> Result<Schedule, String> {
    let mut scheduler =
        Scheduler { interaction, order, lead: lead.into(), schedule: Schedule::default(), rounds: 0, waits: 0 };
    let context = Context { copies: 1, ..Context::default() };
    scheduler.schedule.starts = scheduler.block(&interaction.body, &mut Past::default(), &context, None)?;
    Ok(scheduler.schedule)
}

impl Past {
    fn on(&self, lane: usize) -> impl Iterator<Item = usize> {
        self.frontier.get(&lane).into_iter().flatten().copied()
    }

    /// Adds what may have happened in an operand.
    fn absorb(&mut self, other: Self) {
        other.frontier.into_iter().for_each(|(lane, slots)| self.frontier.entry(lane).or_default().extend(slots));
        let still_open = BTreeSet::from_iter(other.calls);
        self.calls.retain(|call| still_open.contains(call));
    }
}

impl<'a> Scheduler<'a> {
    fn lane(&self, occurrence: Occurrence, context: &Context) -> Option<usize> {
        let name = &self.interaction.messages[occurrence.message].name;
        let lane = match self.order {
            Order::Lifelines => self.interaction.lifeline_of(occurrence),
            Order::Lanes(lane) => lane(occurrence),
        };
        lane.filter(|_| !context.filters.iter().any(|filter| filter.hides(name)))
    }

    fn lanes(&self, items: &[Item], context: &Context) -> BTreeSet<usize> {
        occurrences(items).into_iter().filter_map(|occurrence| self.lane(occurrence, context)).collect()
    }

    fn covered(&self, fragment: &Fragment, context: &Context) -> BTreeSet<usize> {
        fragment.operands.iter().flat_map(|operand| self.lanes(&operand.items, context)).collect()
    }

    fn add(&mut self, slot: Slot, waits: usize) -> Result<usize, String> {
        self.schedule.slots.push(slot);
        self.waits += waits;
        if self.schedule.slots.len() > MAX_SLOTS || self.waits > MAX_WAITS {
            return Err("the interaction has too many messages and fragments to check".into());
        }
        Ok(self.schedule.slots.len() - 1)
    }

    fn block(&mut self, items: &'a [Item], past: &mut Past, outer: &Context<'a>, exit: Option<&mut Exit>) -> Starts {
        if outer.depth > 2 * MAX_DEPTH {
            return Err(format!("the interaction has more than {MAX_DEPTH} breaks that follow each other"));
        }
        let context = &Context { depth: outer.depth + 1, ..outer.clone() };
        let mut starts = Vec::new();
        for (at, item) in items.iter().enumerate() {
            match item {
                Item::Occurrence(occurrence) => starts.extend(self.event(*occurrence, past, context)?),
                Item::Fragment(fragment) if fragment.operator == Operator::Break => {
                    starts.extend(self.breaking(fragment, &items[at + 1..], past, context, exit)?);
                    break;
                }
                Item::Fragment(fragment) => starts.extend(self.fragment(fragment, past, context)?),
            }
        }
        Ok(starts)
    }

    fn event(&mut self, occurrence: Occurrence, past: &mut Past, context: &Context) -> Result<Option<usize>, String> {
        let Some(lane) = self.lane(occurrence, context) else { return Ok(None) };
        let message = &self.interaction.messages[occurrence.message];
        let is_answered = |&call: &usize| match &self.schedule.slots[call] {
            Slot::Event(call) => {
                let call = &self.interaction.messages[call.occurrence.message];
                (call.sender, call.receiver) == (message.receiver, message.sender)
            }
            _ => false,
        };
        let is_reply = (message.sort, occurrence.end) == (Sort::Reply, End::Receive);
        let answers = past.calls.iter().rposition(|call| is_reply && is_answered(call)).map(|at| past.calls.remove(at));
        let after: Slots = past.on(lane).chain(context.gate.iter().copied()).collect();
        let waits = after.len();
        let event = Event { occurrence, lane, after, round: context.round, par: context.par, answers };
        let slot = self.add(Slot::Event(event), waits)?;
        past.frontier.insert(lane, [slot].into());
        if (message.sort, occurrence.end) == (Sort::Synchronous, End::Send) && matches!(self.order, Order::Lifelines) {
            past.calls.push(slot);
        }
        Ok(Some(slot))
    }

    fn fragment(&mut self, fragment: &'a Fragment, past: &mut Past, context: &Context<'a>) -> Starts {
        let (lanes, first) = (self.covered(fragment, context), self.schedule.slots.len());
        let mut inner = context.clone();
        match &fragment.operator {
            Operator::Ignore(_) | Operator::Consider(_) => {
                inner.filters.push(&fragment.operator);
                let after = past.on(0).chain(context.gate.iter().copied()).collect();
                let starts = self.series(&fragment.operands, past, &inner, None)?;
                let slots = first..self.schedule.slots.len();
                self.schedule.filters.push(Filter { operator: fragment.operator.clone(), after, slots });
                Ok(starts)
            }
            _ if lanes.is_empty() => Ok(Vec::new()),
            Operator::Neg => {
                let warning = format!("The neg fragment {} shows what must not happen, and is left out.", fragment.id);
                self.schedule.warnings.push(warning);
                Ok(Vec::new())
            }
            Operator::Alt | Operator::Opt => self.choice(fragment, &lanes, past, context),
            Operator::Loop { least, most } => self.repetition(fragment, (*least, *most), lanes, past, context),
            Operator::Par => {
                inner.par.get_or_insert(first);
                inner.is_in_exclusive_par |= has_mutual_exclusion(self.interaction, fragment);
                let (before, mut starts) = (past.clone(), Vec::new());
                for operand in &fragment.operands {
                    let mut own = before.clone();
                    starts.extend(self.block(&operand.items, &mut own, &inner, None)?);
                    past.absorb(own);
                }
                Ok(starts)
            }
            Operator::Strict => {
                let mut starts = Vec::new();
                for operand in &fragment.operands {
                    starts.extend(self.block(&operand.items, past, &inner, None)?);
                    inner.gate.extend(past.frontier.values().flatten().filter(|&&slot| slot >= first));
                }
                Ok(starts)
            }
            Operator::Critical => {
                // What comes before it on its lanes could not happen once it has begun.
                inner.gate.extend(lanes.iter().flat_map(|&lane| past.on(lane)));
                let starts = self.series(&fragment.operands, past, &inner, None)?;
                self.add(Slot::Critical(first..self.schedule.slots.len(), lanes), first)?;
                Ok(starts)
            }
            Operator::Seq | Operator::Assert | Operator::Ref(_) | Operator::Break => {
                self.series(&fragment.operands, past, context, None)
            }
        }
    }

    fn series(
        &mut self,
        all: &'a [Operand],
        past: &mut Past,
        context: &Context<'a>,
        mut exit: Option<&mut Exit>,
    ) -> Starts {
        let mut starts = Vec::new();
        for operand in all {
            starts.extend(self.block(&operand.items, past, context, exit.as_deref_mut())?);
        }
        Ok(starts)
    }

    /// A branch with `items`. A lane whose first occurrence there awaits a send there has no reason to choose it.
    fn branch(&self, label: &str, items: &[Item], lanes: &BTreeSet<usize>, past: &Past, context: &Context) -> Branch {
        let (mut met, mut sent, mut followers) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for item in items {
            match item {
                Item::Fragment(fragment) if fragment.operator == Operator::Break => break,
                Item::Fragment(fragment) => met.extend(self.covered(fragment, context)),
                Item::Occurrence(occurrence) => {
                    let Some(lane) = self.lane(*occurrence, context) else { continue };
                    let is_awaited = !sent.insert(occurrence.message) && occurrence.end == End::Receive;
                    followers.extend((met.insert(lane) && is_awaited).then_some(lane));
                }
            }
        }
        // Lanes other than lifelines hold only receipts that may lag, so the first lane alone decides.
        let leads = |lane: &&usize| matches!(self.order, Order::Lifelines) || **lane == 0;
        let waits = |&lane| past.on(lane).chain(context.gate.iter().copied()).collect();
        Branch {
            label: label.into(),
            ready: lanes.difference(&followers).filter(leads).map(waits).collect(),
            ..Branch::default()
        }
    }

    fn decide(&mut self, fragment: &Fragment, branches: Vec<Branch>, repeats: Option<Repeat>) -> Result<usize, String> {
        let waits = branches.iter().flat_map(|branch| &branch.ready).map(Slots::len).sum();
        let (element, keyword) = (fragment.id.clone(), fragment.operator.keyword());
        self.add(Slot::Decision(Decision { element, keyword, branches, repeats }), waits)
    }

    fn choice(
        &mut self,
        fragment: &'a Fragment,
        lanes: &BTreeSet<usize>,
        past: &mut Past,
        context: &Context<'a>,
    ) -> Starts {
        let (before, mut branches) = (past.clone(), Vec::new());
        for (operand, number) in fragment.operands.iter().zip(1..) {
            let label = match (operand.guard.as_str(), &fragment.operator) {
                ("", Operator::Opt) => "taken".into(),
                ("", _) => format!("operand {number}"),
                (guard, _) => guard.to_owned(),
            };
            let branch = self.branch(&label, &operand.items, lanes, &before, context);
            let mut own = before.clone();
            let starts = self.block(&operand.items, &mut own, context, None)?;
            past.absorb(own);
            branches.push(Branch { starts, guard: operand.guard.clone(), ..branch });
        }
        let is_guarded = |operand: &Operand| !matches!(operand.guard.as_str(), "" | "else" | "true");
        let may_skip = matches!(&fragment.operands[..], [only] if is_guarded(only))
            || fragment.operands.iter().all(|operand| operand.guard == "false");
        if fragment.operator == Operator::Opt || may_skip {
            branches.push(self.branch("skipped", &[], lanes, &before, context));
        }
        let decision = self.decide(fragment, branches, None)?;
        Ok(hold(decision, lanes, past))
    }

    fn breaking(
        &mut self,
        fragment: &'a Fragment,
        rest: &'a [Item],
        past: &mut Past,
        context: &Context<'a>,
        mut exit: Option<&mut Exit>,
    ) -> Starts {
        let mut lanes = &self.covered(fragment, context) | &self.lanes(rest, context);
        lanes.extend(exit.iter().flat_map(|exit| &exit.lanes));
        if lanes.is_empty() {
            return Ok(Vec::new());
        }
        let (guard, items) = fragment.operands.first().map_or(("", &[][..]), |first| (&first.guard, &first.items));
        let mut taken = self.branch(if guard.is_empty() { "taken" } else { guard }, items, &lanes, past, context);
        let mut passed = self.branch("skipped", rest, &lanes, past, context);
        let (mut broken, mut unbroken) = (past.clone(), past.clone());
        (taken.starts, taken.guard) = (self.series(&fragment.operands, &mut broken, context, None)?, guard.into());
        passed.starts = self.block(rest, &mut unbroken, context, exit.as_deref_mut())?;
        past.absorb(broken);
        past.absorb(unbroken);
        let decision = self.decide(fragment, vec![taken, passed], None)?;
        exit.into_iter().for_each(|exit| exit.breaks.push(decision));
        Ok(hold(decision, &lanes, past))
    }

    fn repetition(
        &mut self,
        fragment: &'a Fragment,
        (least, most): (u32, Option<u32>),
        lanes: BTreeSet<usize>,
        past: &mut Past,
        context: &Context<'a>,
    ) -> Starts {
        if most.is_some_and(|most| most < least) || least.max(most.unwrap_or(0)) > i32::MAX as u32 {
            return Err(format!("the bounds of the loop {} allow no number of rounds", fragment.id));
        }
        let first = &fragment.operands[0];
        let (count, lead_limit) = self.plan_iterations(fragment, (least, most), &lanes, context);
        let calls = past.calls.clone();
        let mut exit = Exit { lanes, breaks: Vec::new() };
        let (mut rounds, mut starts, mut breaks) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..count {
            self.rounds += 1;
            let inner = Context { copies: context.copies.saturating_mul(count), round: self.rounds, ..context.clone() };
            let (start, mut own) = (self.schedule.slots.len(), past.clone());
            // Any copy may hold the iteration that answers a call from before the loop.
            own.calls.clone_from(&calls);
            starts = self.series(&fragment.operands, &mut own, &inner, Some(&mut exit))?;
            past.absorb(own);
            rounds.push(start..self.schedule.slots.len());
            breaks = std::mem::take(&mut exit.breaks);
        }
        let again = self.branch("next round", &first.items, &exit.lanes, past, context);
        let branches = vec![
            Branch { starts, guard: first.guard.clone(), ..again },
            self.branch("end", &[], &exit.lanes, past, context),
        ];
        let counter = self.add(Slot::Rounds(most.unwrap_or(least)), 0)?;
        let decision = self.decide(
            fragment,
            branches,
            Some(Repeat { rounds, counter, least, most, breaks: breaks.clone(), lead_limit }),
        )?;
        for slot in breaks {
            if let Slot::Decision(breaking) = &mut self.schedule.slots[slot] {
                breaking.branches[0].ends = vec![decision, counter];
            }
        }
        Ok(hold(decision, &exit.lanes, past))
    }

    /// How many iterations of a loop get slots, and the limit on its lead if its messages set none.
    fn plan_iterations(
        &mut self,
        fragment: &Fragment,
        (least, most): (u32, Option<u32>),
        lanes: &BTreeSet<usize>,
        context: &Context,
    ) -> (u32, Option<LeadLimit>) {
        let body = &fragment.operands[0];
        let concurrent = count_concurrent_iterations(&body.items, lanes, |occurrence| self.lane(occurrence, context));
        let needed = concurrent.min(most.unwrap_or(u32::MAX)).max(1);
        // Each iteration under way keeps its own decisions, which multiplies states, so fewer of those get slots.
        let is_plain = body.items.iter().all(|item| matches!(item, Item::Occurrence(_)));
        let lead = if is_plain || needed <= self.lead { self.lead } else { self.lead.div_ceil(2) };
        let lead = lead.min(2 * self.lead / context.copies).max(1);
        if needed <= lead {
            return (needed, None);
        }
        let is_relevant =
            may_lead_affect_deadlocks(self.interaction, fragment, context.is_in_exclusive_par, least > lead);
        let deadlock_lead = (!is_relevant).then_some(lead);
        let max_copies = if is_plain { MAX_UNROLLED_COPIES } else { MAX_UNROLLED_COPIES_WITH_FRAGMENTS };
        if needed.saturating_mul(context.copies) <= max_copies
            && self.schedule.slots.len() + needed as usize * occurrences(&body.items).len() <= MAX_UNROLLED_SLOTS
        {
            return (needed, Some(LeadLimit { deadlock_lead, overflow_index: None }));
        }
        let name = if body.guard.is_empty() { format!("at {}", fragment.id) } else { format!("\"{}\"", body.guard) };
        self.schedule.overflows.push(Overflow {
            element: fragment.id.clone(),
            cause: format!(
                "in the loop {name}, the iterations under way at once can exceed {lead}; raise the limit with --token-bound"
            ),
            fits_minimum: least <= lead,
            is_irrelevant_to_deadlocks: !is_relevant,
        });
        (lead, Some(LeadLimit { deadlock_lead, overflow_index: Some(self.schedule.overflows.len() - 1) }))
    }
}

/// Makes all that follows on `lanes` wait for `decision`.
fn hold(decision: usize, lanes: &BTreeSet<usize>, past: &mut Past) -> Vec<usize> {
    lanes.iter().for_each(|&lane| past.frontier.entry(lane).or_default().extend([decision]));
    vec![decision]
}
