//! The LTL method: each element is followed and preceded by its neighbours, looking through the control nodes.

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;

use super::alphabet::{Pair, Side};
use super::control_flow::{Arc, ControlFlow};
use super::parts::{Part, list_parts};
use super::result::{Check, Comparison, Fault, Kind, Level};
use crate::analysis::{Answer, CheckOptions, Outcome, Verdict, routing};
use crate::engine::{SearchContext, Stop};
use crate::model::outline::Routing;
use crate::property::{Atom, Formula, Property, Question, spelled};
use crate::wording::{list, quoted, sentence};

/// The most vertices that are looked through for one element, and the most changes between forks and decisions.
const HORIZON: (usize, usize) = (2_000, 16);

/// Which neighbours must occur.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Demand {
    Letter(usize),
    /// With no parts, nothing is demanded.
    All(Vec<Demand>),
    Any(Vec<Demand>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Constraint {
    Occurs(usize),
    /// After the letter, or after the start.
    Followed(Option<usize>, Demand),
    Preceded(usize, Demand),
}

pub(super) fn compare(pair: &Pair, context: &SearchContext) -> Comparison {
    let constraints = constraints(pair);
    let above = decide(pair, &pair.high, &constraints, context);
    let kept = constraints.into_iter().zip(above.answers).filter(|(_, answer)| answer.verdict != Verdict::Violated);
    let (constraints, answers_above): (Vec<_>, Vec<_>) = kept.unzip();
    let below = decide(pair, &pair.low, &constraints, context);
    let check = |((constraint, above), below): ((&Constraint, Answer), Answer)| {
        let is_undecided = above.verdict != Verdict::Holds && below.verdict == Verdict::Violated;
        let verdict = if is_undecided { Verdict::Incomplete } else { below.verdict };
        let run = below.trace.map(|run| (Level::Low, run)).or(above.trace.map(|run| (Level::High, run)));
        Check {
            formula: Some(constraint.formula(pair, &pair.low).to_string()),
            fault: (verdict == Verdict::Violated).then(|| Fault { run, ..constraint.fault(pair) }),
            ..Check::bare(constraint.sentence(pair), verdict)
        }
    };
    let mut checks: Vec<_> = constraints.iter().zip(answers_above).zip(below.answers).map(check).collect();
    let parts_stop = check_parts(pair, &constraints, context, &mut checks);
    let stop = below.stop.or(above.stop).or(parts_stop);
    Comparison { checks, statistics: below.statistics, stop, warnings: below.warnings, reworked: Vec::new() }
}

/// Adds a check that each mapped part can occur, where `constraints` demand that of its element.
fn check_parts(
    pair: &Pair,
    constraints: &[Constraint],
    context: &SearchContext,
    checks: &mut Vec<Check>,
) -> Option<Stop> {
    let mut parts = list_parts(pair);
    parts.retain(|part| constraints.contains(&Constraint::Occurs(part.letter)));
    if parts.is_empty() {
        return None;
    }
    let create_atom = |part: &Part| Formula::Atom(Atom::Event(Vec::from_iter(part.get_rules())), spelled(part.name));
    let create_property = |part: &Part| Property {
        name: Formula::SomePath(Formula::Eventually(create_atom(part).into()).into()).to_string(),
        question: Question::Reach(create_atom(part)),
    };
    let properties: Vec<_> = parts.iter().map(create_property).collect();
    let outcome = routing::decide(pair.low.model, &properties, CheckOptions::default(), context);
    checks.extend(parts.iter().zip(outcome.answers).map(|(part, answer)| Check {
        formula: Some(answer.name),
        fault: (answer.verdict == Verdict::Violated).then(|| part.create_fault(pair)),
        ..Check::bare(sentence(format!("{} can occur", quoted(part.name))), answer.verdict)
    }));
    outcome.stop
}

/// Each temporal constraint has a product of its own, since one product of all would be exponential in their number.
fn decide(pair: &Pair, side: &Side, constraints: &[Constraint], context: &SearchContext) -> Outcome {
    let property = |constraint: &Constraint| {
        let formula = constraint.formula(pair, side);
        let name = formula.to_string();
        let question = match constraint {
            Constraint::Occurs(letter) => Question::Reach(atom(pair, side, *letter)),
            _ => Question::Ltl(formula),
        };
        Property { name, question }
    };
    routing::decide(side.model, &Vec::from_iter(constraints.iter().map(property)), CheckOptions::default(), context)
}

fn constraints(pair: &Pair) -> Vec<Constraint> {
    let flow = ControlFlow::new(&pair.high, |_| true);
    let mut all: indexmap::IndexSet<_> = (0..pair.alphabet.letters.len()).map(Constraint::Occurs).collect();
    let look = |vertex, direction| {
        let own = Lookout { flow: &flow, direction, path: Vec::new(), effort: HORIZON.0 }.beyond(vertex);
        let messages = flow.graph.edges_directed(vertex, direction).filter(|edge| *edge.weight() == Arc::Message);
        let partners = messages.filter_map(|edge| flow.graph[far_end(&edge, direction)].letter).map(Demand::Letter);
        match Demand::joined(true, partners.chain([own])) {
            Demand::All(parts) => parts,
            Demand::Any(parts) if parts.is_empty() => Vec::new(),
            one => vec![one],
        }
    };
    all.extend(look(flow.start, Outgoing).into_iter().map(|demand| Constraint::Followed(None, demand)));
    for (vertex, letter) in flow.letters() {
        all.extend(look(vertex, Incoming).into_iter().map(|demand| Constraint::Preceded(letter, demand)));
        all.extend(look(vertex, Outgoing).into_iter().map(|demand| Constraint::Followed(Some(letter), demand)));
    }
    all.into_iter().collect()
}

fn far_end(edge: &impl EdgeRef<NodeId = NodeIndex>, direction: Direction) -> NodeIndex {
    if direction == Outgoing { edge.target() } else { edge.source() }
}

/// Looks through the control nodes on one side of an element.
struct Lookout<'a> {
    flow: &'a ControlFlow,
    direction: Direction,
    path: Vec<NodeIndex>,
    effort: usize,
}

impl Lookout<'_> {
    fn neighbours(&self, vertex: NodeIndex) -> Vec<NodeIndex> {
        let edges = self.flow.graph.edges_directed(vertex, self.direction).filter(|it| *it.weight() == Arc::Sequence);
        edges.map(|edge| far_end(&edge, self.direction)).collect()
    }

    fn takes_all(&self, vertex: NodeIndex) -> bool {
        let this = self.flow.graph[vertex];
        Routing::Parallel == if self.direction == Outgoing { this.splits } else { this.joins }
    }

    /// What must occur beyond `vertex`. Control nodes of one kind are gone through together.
    fn beyond(&mut self, vertex: NodeIndex) -> Demand {
        let (all, mut open) = (self.takes_all(vertex), self.neighbours(vertex));
        if self.path.len() > HORIZON.1 || open.is_empty() {
            return Demand::All(Vec::new());
        }
        self.path.push(vertex);
        let (mut parts, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(next) = open.pop() {
            let further = self.neighbours(next);
            self.effort = self.effort.saturating_sub(1 + further.len());
            match self.flow.graph[next].letter {
                Some(letter) => parts.push(Demand::Letter(letter)),
                None if !seen.insert(next) || self.path.contains(&next) => {}
                None if further.is_empty() || self.effort == 0 => parts.push(Demand::All(Vec::new())),
                None if further.len() == 1 || self.takes_all(next) == all => open.extend(further),
                None => parts.push(self.beyond(next)),
            }
        }
        self.path.pop();
        Demand::joined(all, parts)
    }
}

impl Demand {
    /// `all` of `parts`, or any, in its simplest form.
    fn joined(all: bool, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut kept = Vec::new();
        for part in parts {
            match (part, all) {
                (Self::All(inner), true) | (Self::Any(inner), false) => kept.extend(inner),
                (Self::All(inner), false) if inner.is_empty() => return Self::All(inner),
                (Self::Any(inner), true) if inner.is_empty() => {}
                (part, _) => kept.push(part),
            }
        }
        kept.sort_unstable();
        kept.dedup();
        match <[_; 1]>::try_from(kept) {
            Ok([only]) => only,
            Err(kept) if all => Self::All(kept),
            Err(kept) => Self::Any(kept),
        }
    }

    fn letters(&self) -> Vec<usize> {
        match self {
            Self::Letter(letter) => vec![*letter],
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::letters).collect(),
        }
    }

    fn formula(&self, of_letter: &impl Fn(usize) -> Formula) -> Formula {
        match self {
            Self::Letter(letter) => of_letter(*letter),
            Self::All(parts) => Formula::And(parts.iter().map(|part| part.formula(of_letter)).collect()),
            Self::Any(parts) => Formula::Or(parts.iter().map(|part| part.formula(of_letter)).collect()),
        }
    }

    fn words(&self, pair: &Pair, is_inner: bool) -> String {
        let (parts, conjunction) = match self {
            Self::Letter(letter) => return pair.alphabet.mention(*letter),
            Self::All(parts) => (parts, "and"),
            Self::Any(parts) => (parts, "or"),
        };
        let words = list(parts.iter().map(|part| part.words(pair, true)), conjunction);
        if is_inner { format!("({words})") } else { words }
    }
}

fn atom(pair: &Pair, side: &Side, letter: usize) -> Formula {
    Formula::Atom(Atom::Event(side.rules(letter).into_iter().collect()), spelled(&pair.alphabet.label(letter)))
}

impl Constraint {
    fn formula(&self, pair: &Pair, side: &Side) -> Formula {
        type Operator = fn(Box<Formula>) -> Formula;
        let (trigger, demand, some_time, step): (_, _, Operator, Operator) = match self {
            Self::Occurs(letter) => {
                return Formula::SomePath(Formula::Eventually(atom(pair, side, *letter).into()).into());
            }
            Self::Followed(trigger, demand) => (*trigger, demand, Formula::Eventually, Formula::Next),
            Self::Preceded(trigger, demand) => (Some(*trigger), demand, Formula::Once, Formula::Yesterday),
        };
        // An element that is its own neighbour must occur at another time than now.
        let demanded = demand.formula(&|letter| {
            let occurs = some_time(atom(pair, side, letter).into());
            if Some(letter) == trigger { step(occurs.into()) } else { occurs }
        });
        match trigger {
            Some(trigger) => Formula::Always(atom(pair, side, trigger).implies(demanded).into()),
            None => demanded,
        }
    }

    fn sentence(&self, pair: &Pair) -> String {
        let mention = |letter: &usize| pair.alphabet.mention(*letter);
        sentence(match self {
            Self::Occurs(letter) => format!("{} can occur", mention(letter)),
            Self::Followed(None, demand) => format!("every run has {}", demand.words(pair, false)),
            Self::Followed(Some(letter), demand) => {
                format!("{} is followed by {}", mention(letter), demand.words(pair, false))
            }
            Self::Preceded(letter, demand) => {
                format!("{} is preceded by {}", mention(letter), demand.words(pair, false))
            }
        })
    }

    fn fault(&self, pair: &Pair) -> Fault {
        let (kind, trigger, demand) = match self {
            Self::Occurs(letter) => return pair.missing(*letter, "where the high-level model has it", true),
            Self::Followed(trigger, demand) => (Kind::Response, *trigger, demand),
            Self::Preceded(trigger, demand) => (Kind::Precedence, Some(*trigger), demand),
        };
        let (from, due) =
            (trigger.map_or("the start".into(), |it| pair.alphabet.mention(it)), demand.words(pair, false));
        let (cause, suggestion) = match kind {
            Kind::Response => {
                (format!("a run goes on from {from} without {due}"), format!("put {due} after {from} on every path"))
            }
            _ => (format!("a run comes to {from} without {due}"), format!("put {due} before {from} on every path")),
        };
        let letters: Vec<_> = trigger.into_iter().chain(demand.letters()).collect();
        Fault { cause: sentence(cause), suggestion: sentence(suggestion), ..pair.blame(kind, &letters) }
    }
}
