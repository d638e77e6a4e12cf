//! Whether two systems are related, and if not, why.

use super::alphabet::Alphabet;
use super::difference::{Arena, Difference, Kind};
use super::game::Game;
use super::quotient::{Input, Quotient};
use super::subject::Observed;
use super::walker::Walker;
use super::words::{Parting, Race};
use super::{Equivalence, Relation, Subject};
use crate::analysis::Verdict;
use crate::engine::{SearchContext, Statistics, Stop};

/// For a bisimulation, the search for a word that explains a difference may look at this many states and edges, and
/// at [`WORD_PASSES`] times those of the quotient. It can be exponential, and the game always has an answer.
const WORD_WORK: usize = 1 << 22;
const WORD_PASSES: usize = 8;

/// All that comparing two systems found.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// Whether they are related.
    pub verdict: Verdict,
    /// Why not. It is missing only if a limit cut the explanation short.
    pub difference: Option<Difference>,
    /// The counts of each side. The timings of the whole call are with the first.
    pub statistics: [Statistics; 2],
    /// What cut the work short.
    pub stop: Option<Stop>,
    /// The actions that were hidden on request.
    pub hidden: Vec<String>,
    /// Sentences for the user.
    pub warnings: Vec<String>,
}

impl Default for Comparison {
    fn default() -> Self {
        let (statistics, hidden, warnings) = Default::default();
        Self { verdict: Verdict::Incomplete, difference: None, statistics, stop: None, hidden, warnings }
    }
}

impl Comparison {
    /// Sets the verdict as soon as it is known, and then the difference.
    pub(super) fn decide(
        &mut self,
        [first, second]: [Subject; 2],
        relation: Relation,
        alphabet: &Alphabet,
        context: &SearchContext,
    ) -> Result<(), Stop> {
        let mut observe = |subject, side: usize| {
            let observed = Observed::new(subject, &alphabet.shown[side], context, &mut self.statistics[side])?;
            observed.survey(&mut self.statistics[side]);
            Ok(observed)
        };
        let (mut both, second): (Observed, Observed) = (observe(first, 0)?, observe(second, 1)?);
        let offsets = [(0, 0), (both.graph.states() as u32, both.graph.transitions())];
        let initials = [both.initial, second.initial + offsets[1].0];
        both.memory.resize_for_graph(&both.graph, both.origin.steps.bytes() + second.graph.bytes())?;
        both.graph.append(&second.graph);
        drop((second.graph, second.memory));
        both.memory.resize_for_graph(&both.graph, both.origin.steps.bytes() + second.origin.steps.bytes())?;

        let equivalence = relation.equivalence();
        let mark = equivalence.divergence_label(alphabet);
        let starts = |quotient: &Quotient| initials.map(|state| quotient.class_of[state as usize]);
        let are_one = |quotient: &Quotient| starts(quotient)[0] == starts(quotient)[1];
        let mut quotient = equivalence.first_quotient(Input::kept(&both.graph), &initials, mark, context)?;
        if equivalence == Equivalence::Weak && !are_one(&quotient) {
            quotient = quotient.weakened(&initials, context)?;
        }
        if are_one(&quotient) {
            self.verdict = Verdict::Holds;
            return Ok(());
        }
        let (graph, starts, skips_silent) = (&quotient.graph, starts(&quotient), equivalence.skips_silent());
        let mut race = Race::new(Walker::new(graph, skips_silent), starts, mark, context);
        let (kind, parting) = if equivalence.is_linear() {
            let Some(parting) = race.lone_word(relation, usize::MAX)? else {
                self.verdict = Verdict::Holds;
                return Ok(());
            };
            self.verdict = Verdict::Violated;
            (Kind::Trace, parting)
        } else {
            self.verdict = Verdict::Violated;
            let most_work = WORD_WORK + WORD_PASSES * (graph.states() + graph.transitions());
            let is_branching = matches!(equivalence, Equivalence::Branching | Equivalence::DivergenceBranching);
            let mut game = Game { walker: Walker::new(graph, skips_silent), is_branching, mark, context };
            let plain = plain_parting(race, relation, most_work)?;
            plain.map_or_else(|| game.play(starts).map(|play| (Kind::Choice, play)), Ok)?
        };
        let (origins, class_of) = ([&both.origin, &second.origin], &quotient.class_of[..]);
        let arena = Arena {
            graph: &both.graph,
            quotient: graph,
            initials,
            offsets,
            origins,
            class_of,
            alphabet,
            skips_silent,
            context,
        };
        self.difference = Some(arena.difference(kind, &parting)?);
        Ok(())
    }
}

/// A difference that one word shows, whichever way the other side follows it.
fn plain_parting(mut race: Race, relation: Relation, most_work: usize) -> Result<Option<(Kind, Parting)>, Stop> {
    match race.lone_word(relation, most_work)? {
        Some(parting) => Ok(Some((Kind::Trace, parting))),
        None => Ok(race.lone_refusal(2 * most_work)?.map(|parting| (Kind::Refusal, parting))),
    }
}
