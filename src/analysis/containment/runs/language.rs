//! A model's runs over the letters.

use fixedbitset::FixedBitSet;

use super::space::{Effort, Spaces};
use crate::analysis::containment::alphabet::Pair;
use crate::analysis::containment::automaton::{Automaton, Limits, NO_STEP, Numbering, SILENT};
use crate::analysis::containment::result::Level;
use crate::analysis::evidence::replay;
use crate::engine::{Statistics, Stop};
use crate::model::{Model, Trace};

/// One model's runs, view by view.
pub(super) struct Runs {
    /// The state graph, with each view's letters on its edges.
    graphs: Vec<Automaton>,
    /// The least deterministic automaton of each.
    pub words: Vec<Automaton>,
    /// The indices of the rules that show a letter in some run.
    pub fired_rules: FixedBitSet,
    pub statistics: Statistics,
    /// Why some runs are unknown.
    pub cut_short: Option<Stop>,
}

impl Runs {
    /// The high-level model's runs or, given those, the low-level model's. `statistics` gets the counts in any case.
    pub fn new(pair: &Pair, high: Option<&Self>, effort: Effort, statistics: &mut Statistics) -> Result<Self, Stop> {
        let side = pair.side(if high.is_some() { Level::Low } else { Level::High });
        let mut spaces = Spaces::new(side.model, effort, statistics)?;
        let (mut graphs, mut words) = (Vec::new(), Vec::new());
        let steps: Vec<_> = side.model.steps().collect();
        let mut fired_rules = FixedBitSet::with_capacity(side.model.rules().len());
        for (number, view) in pair.alphabet.views.iter().enumerate() {
            let mut letters = vec![Vec::new(); side.model.rules().len()];
            for (letter, element) in
                side.parts().into_iter().filter(|&(it, _)| pair.alphabet.letters[it].view == number)
            {
                element.rules.iter().for_each(|rule| letters[rule.index()].push(letter as u32));
            }
            let mut graph = spaces.graph(&letters)?;
            let visible_edges = graph.all_edges().filter(|(_, edge)| edge.letter != SILENT && edge.step != NO_STEP);
            fired_rules.extend(visible_edges.map(|(_, edge)| steps[edge.step as usize].rule.index()));
            let spread: Vec<_> = view.letters.iter().filter(|&&it| pair.is_spread(it)).map(|&it| it as u32).collect();
            if let Some(high) = high.filter(|_| !spread.is_empty()) {
                graph = gathered(&graph, &spread, &high.words[number], effort.limits)?;
            }
            mark_ends(&mut graph);
            words.push(graph.words(&FixedBitSet::new(), effort.limits)?);
            graphs.push(graph);
        }
        let cut_short = spaces.cut_short;
        Ok(Self { graphs, words, fired_rules, cut_short, statistics: statistics.clone() })
    }

    /// The letters that occur.
    pub fn letters(&self) -> FixedBitSet {
        self.words.iter().flat_map(|words| words.letters().into_ones()).collect()
    }

    /// A shortest run of `model` that shows `word` in `view` when `hidden` is, and then `ends` or need not.
    pub fn showing(
        &self,
        model: &Model,
        (view, hidden): (usize, &FixedBitSet),
        word: &[u32],
        ends: bool,
    ) -> Result<Trace, Stop> {
        let graph = &self.graphs[view];
        let (mut reached, mut ways) = (Numbering::from_iter([(graph.start, 0)]), vec![(0, NO_STEP)]);
        let mut at = 0;
        loop {
            let lost = || Stop::Internal("no run shows a difference".into());
            let &(state, shown) = reached.get_index(at).ok_or_else(lost)?;
            if shown == word.len() && (!ends || graph.outlook(state).ends) {
                break;
            }
            for edge in graph.edges(state) {
                let is_silent = edge.letter == SILENT || hidden.contains(edge.letter as usize);
                let fits = is_silent || word.get(shown) == Some(&edge.letter);
                if fits && reached.insert((edge.to, shown + usize::from(!is_silent))) {
                    ways.push((at, edge.step));
                }
            }
            at += 1;
        }
        let all: Vec<_> = model.steps().collect();
        let back = std::iter::successors(Some(at), |&at| (at > 0).then(|| ways[at].0));
        let mut steps: Vec<_> = back.filter_map(|at| all.get(ways[at].1 as usize).copied()).collect();
        steps.reverse();
        replay(model, steps, None)
    }
}

/// A run ends where no letter can occur any more.
fn mark_ends(graph: &mut Automaton) {
    let goes_on = |state| graph.outlook(state).is_unknown || graph.edges(state).iter().any(|it| it.letter != SILENT);
    for state in graph.leading_to(goes_on, |_| true).zeroes() {
        graph.outlooks[state].ends = true;
    }
}

/// `graph`, with each stretch of a `spread` letter's parts counted once, at its first part. A stretch lasts until a
/// letter occurs that is not parallel to it in `high`.
fn gathered(graph: &Automaton, spread: &[u32], high: &Automaton, limits: Limits) -> Result<Automaton, Stop> {
    let parallel: Vec<_> = spread.iter().map(|&letter| high.parallel_to(letter)).collect();
    let follows_itself = |&letter: &u32| high.entered_by(letter).into_iter().any(|it| high.after(it, letter).is_some());
    let may_restart: Vec<_> = spread.iter().map(follows_itself).collect();
    let expand = |(state, under_way): &(u32, Vec<usize>), found: &mut Vec<_>| {
        for edge in graph.edges(*state) {
            let part = spread.iter().position(|&letter| letter == edge.letter);
            let goes_on = part.filter(|part| under_way.contains(part));
            if edge.letter == SILENT || goes_on.is_some() {
                found.push((SILENT, edge.step, (edge.to, under_way.clone())));
            }
            if edge.letter != SILENT && goes_on.is_none_or(|part| may_restart[part]) {
                let lasting = under_way.iter().copied().filter(|&it| parallel[it].contains(edge.letter as usize));
                let mut lasting: Vec<_> = lasting.chain(part).collect();
                lasting.sort_unstable();
                found.push((edge.letter, edge.step, (edge.to, lasting)));
            }
        }
        graph.outlook(*state)
    };
    Automaton::unfold((graph.start, Vec::new()), limits, |(_, parts)| size_of_val(parts.as_slice()), expand)
}
