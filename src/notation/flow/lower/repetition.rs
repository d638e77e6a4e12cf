//! Loop and multi-instance activities.
//!
//! A count with no maximum is chosen lazily: when the last round that is due begins, one more may become due.

use super::activity::{ENTERS, Stay, WaysIn};
use super::moves::{Move, each, has, lacks, product};
use super::{Actions, Phase};
use crate::model::{Cutoff, Expr};
use crate::notation::flow::places::Rounds;
use crate::notation::flow::{FlowError, Repetition};

/// A range of counts that is wider than this is treated as having no maximum.
const MAX_COUNT_CHOICES: u32 = 1024;

/// The numbers of rounds that can be due when an activity is entered.
#[derive(Clone, Copy)]
struct DueRounds {
    minimum: u32,
    maximum: Option<u32>,
}

impl DueRounds {
    /// The initial values of [`Rounds::pending`].
    fn list_counts(self) -> impl Iterator<Item = i32> {
        (self.minimum..=self.maximum.unwrap_or(self.minimum.max(1))).map(|count| count as i32)
    }

    /// What is due once the first round has begun.
    fn skip_first(self) -> Self {
        Self { minimum: self.minimum.saturating_sub(1), maximum: self.maximum.map(|count| count.saturating_sub(1)) }
    }
}

impl Stay<'_> {
    fn get_due_rounds(&self) -> DueRounds {
        match self.activity.repetition {
            Repetition::Instances { minimum, maximum, .. } => {
                DueRounds { minimum, maximum: maximum.filter(|&it| it.saturating_sub(minimum) <= MAX_COUNT_CHOICES) }
            }
            Repetition::Loop { test_before: true, .. } => DueRounds { minimum: 0, maximum: Some(0) },
            Repetition::Loop { .. } | Repetition::Once => DueRounds { minimum: 1, maximum: Some(1) },
        }
    }

    /// The conjuncts which say that no round is under way.
    fn list_idle_conditions(&self, rounds: Rounds) -> Vec<Expr> {
        self.activation.working.iter().map(|&(working, _)| working).chain([rounds.awaiting]).map(lacks).collect()
    }

    fn add_triggers(&self, ways: Vec<Move>) -> WaysIn {
        WaysIn { triggered: product(&self.stimuli(), &ways), plain: ways }
    }

    pub(super) fn repeatedly(&self, rounds: Rounds, ways_in: WaysIn, actions: &mut Actions) -> Result<(), FlowError> {
        let (site, active) = (self.site, self.activation.active);
        let idle = self.list_idle_conditions(rounds);
        let between = Move::when([has(active), lacks(rounds.pending)].into_iter().chain(idle.clone()));
        let count = Move::doing(rounds.begun.map(|begun| begun.increase(1)));
        let remaining = self.enter(rounds, ways_in, &count, actions)?;
        if remaining.maximum != Some(0) {
            self.begin_next_round(rounds, remaining, &count, actions)?;
        }
        if let Repetition::Loop { maximum, .. } = self.activity.repetition {
            let allowed = rounds.begun.zip(maximum).map(|(begun, maximum)| begun.get().below(maximum as i32));
            let again = self.add_triggers(vec![between.clone().and(&Move::when(allowed)).and(&count)]);
            let on_trigger = self.begins_by_receiving() || !self.game.graph[site.1].triggers.is_empty();
            self.begin_round(rounds, again, on_trigger, Phase::aside("again"), actions)?;
        }
        self.end_round(rounds, actions)?;
        if let (Repetition::Instances { enough: Some(condition), .. }, Some(has_completed)) =
            (&self.activity.repetition, rounds.has_completed)
        {
            let has_others = has(rounds.pending).or(!Expr::all(idle));
            let stop = Move::when([has(has_completed), has_others])
                .and(&Move::assuming(format!("the condition \"{condition}\" holds")))
                .then(self.game.abort(&self.activation.span));
            actions.add(site, Phase::aside("ends early"), product(&[stop], self.exits))?;
        }
        actions.add(site, Phase::aside("ends"), self.leave(vec![between]))
    }

    /// Adds the steps into the activity, and returns the rounds that are due after them.
    fn enter(
        &self,
        rounds: Rounds,
        ways_in: WaysIn,
        count: &Move,
        actions: &mut Actions,
    ) -> Result<DueRounds, FlowError> {
        let (graph, node) = (self.game.graph, self.site.1);
        let due = self.get_due_rounds();
        let set_pending = |count: i32| Move::doing([rounds.pending.set(count)]);
        if graph.enters_on_trigger(node) || (due.minimum > 0 && !self.waits_inside()) {
            let firsts = each(due.skip_first().list_counts().map(set_pending).collect(), count);
            let ways_in =
                WaysIn { plain: product(&ways_in.plain, &firsts), triggered: product(&ways_in.triggered, &firsts) };
            self.begin_round(rounds, ways_in, self.begins_by_receiving(), ENTERS, actions)?;
            return Ok(due.skip_first());
        }
        let has_no_rounds = matches!(
            self.activity.repetition,
            Repetition::Loop { maximum: Some(0), .. } | Repetition::Instances { maximum: Some(0), .. }
        );
        for count in due.list_counts() {
            let is_empty = count == 0 && due.maximum != Some(0);
            let assumption = is_empty.then(|| Move::assuming(format!("{} has no instances", graph.mention(node))));
            let entries = each(ways_in.plain.clone(), &set_pending(count).and(&assumption.unwrap_or_default()));
            actions.add(self.site, Phase { starts: !has_no_rounds, is_empty, ..ENTERS }, entries)?;
        }
        Ok(due)
    }

    fn begin_next_round(
        &self,
        rounds: Rounds,
        due: DueRounds,
        count: &Move,
        actions: &mut Actions,
    ) -> Result<(), FlowError> {
        let mut ways = vec![Move::take(rounds.pending)];
        if due.maximum.is_none() {
            ways.push(Move::when([rounds.pending.get().equals(1)]));
        }
        let idle = self.list_idle_conditions(rounds);
        let order = match self.activity.repetition {
            Repetition::Instances { sequential: false, .. } => {
                let is_independent = self.game.independent.multi_instances.contains(&self.site);
                if let Some(cutoff) = self.limit_instances(rounds) {
                    actions.add_cutoff(is_independent, cutoff);
                }
                Move::restrict_abstraction(idle.into_iter().filter(|_| is_independent))
            }
            _ => Move::when(idle),
        };
        let next = self.add_triggers(each(ways, &order.and(count)));
        self.begin_round(rounds, next, self.begins_by_receiving(), Phase::aside("next"), actions)
    }

    /// The cutoff for more parallel instances than the model can hold, if there can be that many.
    fn limit_instances(&self, rounds: Rounds) -> Option<Cutoff> {
        let (game, node) = (self.game, self.site.1);
        let working: Vec<_> = self.activation.working.iter().map(|&(working, _)| working).collect();
        let maximum = self.get_due_rounds().maximum;
        if self.activity.body.is_some() {
            let can_overflow = maximum.is_none_or(|maximum| maximum as usize > working.len());
            return can_overflow.then(|| game.create_run_cutoff(node, &working, has(rounds.pending)));
        }
        let bound = game.options.token_bound;
        (maximum.is_none() && !game.graph.has_atomic_rounds(node, self.activity)).then(|| Cutoff {
            condition: (working[0].get() + rounds.awaiting).above(i32::from(bound)),
            cause: format!(
                "more than {bound} instances of {} are under way; raise the limit with --token-bound",
                game.graph.introduce(node)
            ),
            element: game.graph[node].id.clone(),
        })
    }

    fn begin_round(
        &self,
        rounds: Rounds,
        ways_in: WaysIn,
        on_trigger: bool,
        phase: Phase,
        actions: &mut Actions,
    ) -> Result<(), FlowError> {
        if self.game.graph.has_atomic_rounds(self.site.1, self.activity) {
            let phase = Phase { occurs: true, remark: if phase.starts { "" } else { phase.remark }, ..phase };
            let round = self.send().and(&self.game.record_completion(self.site, None)).and(&mark_completed(rounds));
            return actions.add(self.site, phase, each(ways_in.triggered, &round));
        }
        if !on_trigger {
            let send = self.send().then([rounds.awaiting.increase(1)]);
            return actions.add(self.site, phase, each(ways_in.plain, &send));
        }
        // The first round of an activation always finds the first body free.
        let bodies = &self.activation.working[..if phase.starts { 1 } else { self.activation.working.len() }];
        for (number, &(working, body)) in bodies.iter().enumerate() {
            let earlier = bodies[..number].iter().map(|&(earlier, _)| has(earlier));
            let first_free = Move::when(body.map(|_| lacks(working)).into_iter().chain(earlier));
            let begin = first_free.then([working.increase(1)]).and(&self.launch(body));
            actions.add(self.site, phase, each(ways_in.triggered.clone(), &begin))?;
        }
        Ok(())
    }

    fn end_round(&self, rounds: Rounds, actions: &mut Actions) -> Result<(), FlowError> {
        if self.game.graph.has_atomic_rounds(self.site.1, self.activity) {
            return Ok(());
        }
        let mut ends = Vec::new();
        if !self.begins_by_receiving() {
            let end = Move::take(rounds.awaiting).and(&self.game.record_completion(self.site, None));
            ends = each(self.stimuli(), &end);
        }
        for &(working, body) in &self.activation.working {
            let release = body.into_iter().flat_map(|body| self.game.release(&self.game.places.run(body).span));
            ends.push(self.complete(working, body).then([working.increase(-1)]).then(release));
        }
        let phase = Phase { occurs: true, ..Phase::aside("done once") };
        actions.add(self.site, phase, each(ends, &mark_completed(rounds)))
    }
}

fn mark_completed(rounds: Rounds) -> Move {
    Move::doing(rounds.has_completed.map(|flag| flag.set(1)))
}
