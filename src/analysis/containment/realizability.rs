//! Whether a choreography's participants, each knowing only its own messages, keep to it when they run together.
//!
//! Each participant follows the choreography's projection on its messages (Fu, Bultan and Su, *Conversation Protocols*,
//! 2004). A monitor follows the choreography itself, one receipt at a time.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::alphabet::{Alphabet, Pair};
use super::automaton::{Automaton, Limits};
use super::names::NameMap;
use super::result::{Check, Fault, Kind};
use super::runs;
use crate::analysis::{Answer, Outcome, Verdict};
use crate::encode::{Probe, System};
use crate::engine::{Goal, History, Options, Pause, Search, SearchContext, SearchRequirements, Statistics, Stop};
use crate::model::outline::{Element, Network, REALIZABLE};
use crate::model::{ClaimKind, Cutoff, Expr, Finding, Model, ModelBuilder, Queue, Rule, Statement, VarId};
use crate::property::{Property, Question};
use crate::wording::{list, quoted, sentence};

/// How far the search goes on, in the hope of a violation, once messages pile up past the bound.
const ENDLESS: u64 = 100_000;
/// A queue holds at most this many times the bound, however many messages share it.
const MAX_QUEUE_FACTOR: usize = 8;
/// The state of an automaton that has no edge for a letter.
const REFUSED: i32 = -1;

/// The answer as a remark on a comparison. An undecided one adds a warning.
pub(super) fn advice(model: &Model, options: &Options, context: &SearchContext, warnings: &mut Vec<String>) -> Check {
    let (verdict, fault) = match fault(model, Limits { context, bytes: options.memory }, &mut Statistics::default()) {
        Ok(None) => (Verdict::Holds, None),
        Ok(fault) => (Verdict::Violated, fault),
        Err(stop) => {
            warnings.push(format!("Whether the choreography is realizable is not known, because {stop}."));
            (Verdict::Incomplete, None)
        }
    };
    Check { fault, is_advice: true, ..Check::bare(REALIZABLE, verdict) }
}

/// Answers those of `properties` that ask whether `model` is realizable.
pub(in crate::analysis) fn decide(
    model: &Model,
    properties: &[Property],
    context: &SearchContext,
    outcome: &mut Outcome,
) {
    for (at, property) in properties.iter().enumerate() {
        if matches!(property.question, Question::Builtin(ClaimKind::Realizable)) {
            answer(model, context, at, outcome);
        }
    }
}

fn answer(model: &Model, context: &SearchContext, at: usize, outcome: &mut Outcome) {
    let counted = outcome.statistics.states;
    let mut statistics = Statistics::default();
    let Answer { verdict, finding, .. } = &mut outcome.answers[at];
    match fault(model, Limits { context, bytes: None }, &mut statistics) {
        Ok(None) => *verdict = Verdict::Holds,
        Ok(Some(Fault { cause, suggestion, high_ids, .. })) => {
            (*verdict, *finding) =
                (Verdict::Violated, Finding { sentences: vec![cause, suggestion], elements: high_ids });
        }
        Err(stop) => _ = outcome.stop.get_or_insert(stop),
    }
    crate::analysis::temporal::merge_statistics(&mut outcome.statistics, statistics);
    outcome.statistics.complete &= outcome.stop.is_none();
    outcome.reduced &= outcome.statistics.states == counted;
}

fn fault(model: &Model, limits: Limits, statistics: &mut Statistics) -> Result<Option<Fault>, Stop> {
    let outline = model.outline().ok_or_else(|| Stop::Unavailable("only a choreography can be realizable".into()))?;
    let (alphabet, map) = (Alphabet::of_messages(outline), NameMap::default());
    let pair = Pair::new(&alphabet, (model, outline), (model, outline), &map);
    let Some(words) = runs::words(&pair, limits)?.pop() else { return Ok(None) };
    let messages: Vec<_> = alphabet.letters.iter().map(|letter| &outline.elements[letter.elements[0]]).collect();
    let (system, deeds) = compose(&pair, &messages, &words, limits)?;
    let mut search = Search::new(
        system,
        SearchRequirements { history: History::WhileSmall, ..SearchRequirements::default() },
        limits.context,
    )?;
    loop {
        let pause =
            Pause { states: if search.truncation_cause().is_some() { ENDLESS } else { u64::MAX }, ..Pause::NEVER };
        let advanced = search.advance(pause);
        *statistics = search.statistics();
        let probe_results = search.probe_results();
        if let Some(goal) =
            probe_results.probes[0].map(|_| Goal::Probe(0)).or(probe_results.deadlock.map(|_| Goal::Deadlock))
        {
            let path = search.find_path(goal)?;
            let run: Vec<_> = search.get_steps(&path).iter().map(|step| deeds[step.rule.index()]).collect();
            return Ok(Some(explain(&pair, &messages, &words, &run)));
        }
        advanced?;
        if search.is_finished() || search.states() >= pause.states {
            return search.truncation_cause().map_or(Ok(None), |stop| Err(stop.clone()));
        }
    }
}

/// What a rule of the composition does with a letter.
#[derive(Clone, Copy)]
struct Deed {
    letter: usize,
    sends: bool,
    receives: bool,
}

/// An automaton's state, as a variable.
struct Follower<'a> {
    words: &'a Automaton,
    state: VarId,
}

impl<'a> Follower<'a> {
    fn new(name: &str, words: &'a Automaton, builder: &mut ModelBuilder) -> Self {
        Self { words, state: builder.variable(name, REFUSED..=words.states() as i32 - 1, words.start as i32) }
    }

    /// What `value` is in the current state. It is `REFUSED` after a refusal.
    fn lookup(&self, builder: &mut ModelBuilder, value: impl Fn(u32) -> i32) -> Expr {
        let values = [REFUSED].into_iter().chain((0..self.words.states() as u32).map(value));
        builder.table("an automaton's edges", values.collect()).get(self.state.get() + 1)
    }

    fn after(&self, letter: usize, builder: &mut ModelBuilder) -> Expr {
        self.lookup(builder, |state| self.words.after(state, letter as u32).map_or(REFUSED, |next| next as i32))
    }

    /// `rule`, taken only where this follower can do `letter`.
    fn joins(&self, rule: Rule, letter: usize, builder: &mut ModelBuilder) -> Rule {
        let next = self.after(letter, builder);
        rule.when(next.clone().differs(REFUSED)).then([self.state.set(next)])
    }
}

/// The projections with their channels and the monitor. Its one probe is true once the monitor has refused a receipt.
fn compose(pair: &Pair, messages: &[&Element], words: &Automaton, limits: Limits) -> Result<(System, Vec<Deed>), Stop> {
    let (outline, mut builder, mut projections) = (pair.high.outline, ModelBuilder::new(REALIZABLE), IndexMap::new());
    limits.check(3 * messages.len() * words.states() * size_of::<i32>())?;
    for party in messages.iter().flat_map(|message| [message.sender.as_str(), &message.receiver]) {
        if !projections.contains_key(party) {
            let foreign =
                (0..messages.len()).filter(|&it| messages[it].sender != party && messages[it].receiver != party);
            projections.insert(party, words.words(&foreign.collect(), limits)?);
        }
    }
    let parties: FxHashMap<_, _> =
        projections.iter().map(|(&name, words)| (name, Follower::new(name, words, &mut builder))).collect();
    let monitor = Follower::new("the choreography", words, &mut builder);
    let mut post = Post {
        network: outline.network,
        bound: outline.message_bound,
        messages,
        queues: FxHashMap::default(),
        loads: Vec::new(),
    };
    let mut deeds = Vec::new();
    for (letter, message) in messages.iter().enumerate() {
        let (sender, receiver) = (&parties[message.sender.as_str()], &parties[message.receiver.as_str()]);
        let watch = monitor.state.set(monitor.after(letter, &mut builder));
        let receipt = receiver.joins(Rule::new(&message.name), letter, &mut builder).then([watch]);
        let rules = if message.sender == message.receiver {
            vec![(receipt, true, true)]
        } else if outline.network == Network::Rendezvous {
            vec![(sender.joins(receipt, letter, &mut builder), true, true)]
        } else {
            let (put, is_next, take) = post.channel(letter, &mut builder);
            let sending = sender.joins(Rule::new(&message.name), letter, &mut builder).then(put);
            vec![(receipt.when(is_next).then(take), false, true), (sending, true, false)]
        };
        for (rule, sends, receives) in rules {
            builder.rule(rule);
            deeds.push(Deed { letter, sends, receives });
        }
    }
    let may_end = monitor.lookup(&mut builder, |state| words.outlook(state).ends.into());
    builder.final_when(Expr::all(post.loads.iter().map(|load| load.get().equals(0)).chain([may_end])));
    let model = builder.build().map_err(|error| Stop::OutOfMemory(error.to_string()))?;
    Ok((System::new(model, vec![Probe::Condition(monitor.state.get().equals(REFUSED))]), deeds))
}

/// The channels between the participants.
struct Post<'a> {
    network: Network,
    bound: u16,
    messages: &'a [&'a Element],
    queues: FxHashMap<(&'a str, &'a str), Queue>,
    /// The variables that count messages in flight.
    loads: Vec<VarId>,
}

impl<'a> Post<'a> {
    /// The ends that the messages of one queue share, if there are queues.
    fn route(&self, message: &'a Element) -> Option<(&'a str, &'a str)> {
        match self.network {
            Network::Bag | Network::Rendezvous => None,
            Network::FifoPair => Some((&message.sender, &message.receiver)),
            Network::FifoInbox => Some(("", &message.receiver)),
            Network::FifoGlobal => Some(("", "")),
        }
    }

    fn limit(&mut self, load: VarId, most: i32, message: &Element, builder: &mut ModelBuilder) {
        let cause = format!("more than {most} messages gather for {}", quoted(&message.receiver));
        builder.cutoff(Cutoff { condition: load.get().above(most), cause, element: message.id.clone() });
        self.loads.push(load);
    }

    /// How to send `letter`, when it can be received, and how to receive it.
    fn channel(&mut self, letter: usize, builder: &mut ModelBuilder) -> (Vec<Statement>, Expr, Vec<Statement>) {
        let (message, entry) = (self.messages[letter], letter as i32 + 1);
        let Some(route) = self.route(message) else {
            let copies = builder.variable(&message.name, 0..=i32::from(self.bound) + 1, 0);
            self.limit(copies, self.bound.into(), message, builder);
            return (vec![copies.increase(1)], copies.get().above(0), vec![copies.increase(-1)]);
        };
        if !self.queues.contains_key(&route) {
            let users = self.messages.iter().filter(|other| self.route(other) == Some(route)).count();
            let most = (users.min(MAX_QUEUE_FACTOR) * usize::from(self.bound)).min(u8::MAX.into()) as u16;
            let queue = builder.queue("a queue", 0..=self.messages.len() as i32, most + 1);
            self.limit(queue.length, most.into(), message, builder);
            self.queues.insert(route, queue);
        }
        let queue = self.queues[&route];
        (queue.push(entry), queue.front().equals(entry), queue.pop())
    }
}

/// The fault that `run` shows. It ends with a receipt that the choreography does not allow, or else it is stuck.
fn explain(pair: &Pair, messages: &[&Element], words: &Automaton, run: &[Deed]) -> Fault {
    let name = |letter: usize| quoted(pair.alphabet.name(letter));
    let (mut state, mut refused, mut in_flight) = (words.start, None, Vec::new());
    for deed in run {
        in_flight.extend(deed.sends.then_some(deed.letter));
        if deed.receives {
            in_flight.iter().position(|&sent| sent == deed.letter).map(|at| in_flight.remove(at));
            words.after(state, deed.letter as u32).map_or_else(|| refused = Some(deed.letter), |next| state = next);
        }
    }
    let due: Vec<_> = words.edges(state).iter().map(|edge| edge.letter as usize).collect();
    let expected = list(due.iter().map(|&letter| name(letter)), "or");
    let instead = if due.is_empty() { "is over".into() } else { format!("expects {expected}") };
    let (cause, blamed) = match (refused, in_flight.first()) {
        (Some(letter), _) => {
            let Element { sender, receiver, .. } = messages[letter];
            (
                format!(
                    "{} can get {} from {} while the choreography {instead}",
                    quoted(receiver),
                    name(letter),
                    quoted(sender)
                ),
                letter,
            )
        }
        (None, Some(&letter)) => {
            (format!("{} can send {} when nobody will take it", quoted(&messages[letter].sender), name(letter)), letter)
        }
        (None, None) => (
            format!("the participants can get stuck while the choreography {instead}"),
            due.first().copied().unwrap_or(0),
        ),
    };
    let told = |deed: &Deed| {
        let Element { sender, receiver, .. } = messages[deed.letter];
        let (actor, verb) = if deed.sends { (sender, "sends") } else { (receiver, "gets") };
        format!("{actor} {verb} {}", name(deed.letter))
    };
    let (shown, earlier) = (run.len().saturating_sub(6), if run.len() > 6 { "ends with" } else { "is" });
    let story = if run.is_empty() {
        String::new()
    } else {
        format!(" A shortest such run {earlier}: {}.", list(run[shown..].iter().map(told), "and"))
    };
    Fault {
        cause: sentence(cause) + &story,
        suggestion: format!(
            "Add a message that tells {} when to send {}.",
            quoted(&messages[blamed].sender),
            name(blamed)
        ),
        low_ids: Vec::new(),
        ..pair.blame(Kind::Realizability, &[blamed])
    }
}
