//! Finds a repair by trying likely changes to the low-level diagram, until one removes the fault.

mod plan;
mod proposals;
mod sheet;

use fixedbitset::FixedBitSet;

use self::plan::Proposal;
use self::proposals::{Gap, Misfit, Symptoms};
use super::Trial;
use super::culprits::Conflict;
use super::language::Runs;
use super::lens::Lens;
use super::neighbours::Neighbours;
use super::space::Effort;
use crate::analysis::containment::alphabet::Pair;
use crate::analysis::containment::automaton::Limits;
use crate::analysis::containment::names::NameMap;
use crate::analysis::containment::result::{Change, Kind, Level};
use crate::engine::{EngineChoice, Options, SearchContext, Statistics, Stop};
use crate::model::Model;
use crate::wording::quoted;

/// The transitions of all the changed models that are tried for one comparison.
const EFFORT: u64 = 2_000_000;
/// What trying one costs besides, in that unit, and what each of its rules does.
const OVERHEAD: u64 = 500;
const RULE_COST: u64 = 10;
/// A changed model may have this many times the states of the original, and at least this many.
const GROWTH: (u64, u64) = (8, 20_000);
/// Past this many states, the search of a changed model is reduced, unless its rules cost more than its states do.
const REDUCE_PAST: u64 = 1_000;
/// A name that is this much like a missing one is tried in its place.
const WORTH_RENAMING: f64 = 0.6;
/// The most other subjects of a conflict that are tried as the misplaced one, and the most gaps that are bridged.
const MOST_LEADS: usize = 3;
/// The most other culprits that are looked at one by one, to see whether a repair has put them right too.
const MOST_RETRIED: usize = 64;

/// A change that has been tried, and works.
pub(super) struct Repair {
    pub sentence: String,
    pub changes: Vec<Change>,
    /// The ids of the gateways and flows that it changes.
    pub touched: Vec<String>,
    /// The culprits that it puts right.
    pub cured: Vec<usize>,
}

/// The low-level model with the repairs so far.
#[derive(Clone)]
struct Draft {
    model: Model,
    map: NameMap,
}

pub(super) struct Workshop<'a> {
    trial: &'a Trial<'a>,
    conflicts: &'a [Conflict],
    draft: Draft,
    /// The culprits that no repair was found for. They stay hidden.
    incurable: Vec<usize>,
    /// Changed models are small and many, so they are searched where that starts at once.
    context: SearchContext,
    effort: u64,
}

impl<'a> Workshop<'a> {
    pub fn new(trial: &'a Trial<'a>, conflicts: &'a [Conflict], options: &Options) -> Self {
        let max_states = Some((trial.low.statistics.states * GROWTH.0).max(GROWTH.1));
        let options = Options { engine: EngineChoice::Auto, max_states, progress: None, ..options.clone() };
        let is_known = trial.high.cut_short.is_none() && trial.low.cut_short.is_none();
        Self {
            draft: Draft { model: trial.pair.low.model.clone(), map: trial.pair.map.clone() },
            incurable: Vec::new(),
            context: SearchContext::new(&options),
            effort: if is_known { EFFORT } else { 0 },
            trial,
            conflicts,
        }
    }

    pub fn give_up_on(&mut self, subjects: impl Iterator<Item = usize>) {
        self.incurable.extend(subjects);
    }

    /// Repairs the first of the `open` culprits, and any others that the same change puts right.
    pub fn mend(&mut self, open: &[usize]) -> Result<Option<Repair>, Stop> {
        let (trial, draft) = (self.trial, self.draft.clone());
        let (Some(pair), lens) = (self.pair(&draft), self.lens(open, &open[..1])?) else { return Ok(None) };
        let letter = trial.letters_of(open[0]).next().unwrap_or_default();
        if let Some(repair) = self.rename(&pair, letter, open, &lens)? {
            return Ok(Some(repair));
        }
        let Some(editor) = &pair.low.outline.editor else { return Ok(None) };
        let around = Neighbours::new(&trial.high.words[trial.pair.alphabet.letters[letter].view], letter as u32);
        let adjoining: Vec<_> = around.all().map(|other| trial.subject(other)).filter(|it| open.contains(it)).collect();
        let mut best: Option<(Draft, Proposal, Vec<usize>)> = None;
        for proposal in proposals::all(pair.low.outline, &self.symptoms(&pair, open, &lens)) {
            // Once something helps, only a change to the structure can do better, by putting neighbours right too.
            if self.effort == 0 || (best.is_some() && proposal.is_local) {
                continue;
            }
            let Some(model) = editor.edited(&proposal.edits) else { continue };
            let changed = Draft { model, map: draft.map.clone() };
            let cured = self.cured_by(&changed, open, &lens)?;
            if cured.len() > best.as_ref().map_or(0, |(.., known)| known.len()) {
                let is_enough = adjoining.iter().all(|subject| cured.contains(subject));
                best = Some((changed, proposal, cured));
                if is_enough {
                    break;
                }
            }
        }
        let Some((changed, proposal, cured)) = best else { return Ok(None) };
        self.draft = changed;
        let (changes, touched) = (proposal.changes(pair.low.outline), proposal.touched(pair.low.outline));
        Ok(Some(Repair { sentence: proposal.sentence, changes, touched, cured }))
    }

    fn rename(&mut self, pair: &Pair, letter: usize, open: &[usize], lens: &Lens) -> Result<Option<Repair>, Stop> {
        let is_absent = self.trial.letters_of(open[0]).all(|it| pair.low.elements(it).len() == 0);
        let near = pair.near_miss(letter).filter(|&(_, likeness)| is_absent && likeness >= WORTH_RENAMING);
        let Some((near, _)) = near.filter(|_| self.effort > 0) else { return Ok(None) };
        let (name, mut changed) = (pair.alphabet.name(letter), self.draft.clone());
        changed.map.pair(name, &near.name);
        let cured = self.cured_by(&changed, open, lens)?;
        if cured.is_empty() {
            return Ok(None);
        }
        self.draft = changed;
        Ok(Some(Repair {
            sentence: format!("Rename {} to {}, or pair the two with --map.", quoted(&near.name), quoted(name)),
            changes: vec![Change::Rename { id: near.id.clone(), name: name.into() }],
            touched: vec![near.id.clone()],
            cured,
        }))
    }

    fn pair<'d>(&self, draft: &'d Draft) -> Option<Pair<'d>>
    where
        'a: 'd,
    {
        let Pair { alphabet, high, allows_rework, .. } = self.trial.pair;
        let pair = Pair::new(alphabet, (high.model, high.outline), (&draft.model, draft.model.outline()?), &draft.map);
        Some(Pair { allows_rework: *allows_rework, ..pair })
    }

    /// The comparison that shows, of the `open` culprits, only those in `shown`.
    fn lens(&self, open: &[usize], shown: &[usize]) -> Result<Lens<'a>, Stop> {
        let hidden = open.iter().filter(|subject| !shown.contains(subject)).chain(&self.incurable);
        self.trial.lens(&hidden.copied().collect())
    }

    /// The `open` culprits that `draft` puts right: none, unless it does so for the first and does no harm.
    fn cured_by(&mut self, draft: &Draft, open: &[usize], lens: &Lens) -> Result<Vec<usize>, Stop> {
        let trial = self.trial;
        trial.limits.context.check_limits()?;
        let Some(pair) = self.pair(draft) else { return Ok(Vec::new()) };
        let cost_of_rules = RULE_COST * draft.model.rules().len() as u64;
        let effort = Effort {
            limits: Limits { context: &self.context, ..trial.limits },
            reduce_past: REDUCE_PAST.max(cost_of_rules),
            give_up_past: u64::MAX,
            accepts_partial: false,
        };
        let mut statistics = Statistics::default();
        let runs = Runs::new(&pair, Some(trial.high), effort, &mut statistics);
        self.effort = self.effort.saturating_sub(OVERHEAD + statistics.transitions + cost_of_rules);
        let is_harmless = |runs: &Runs| {
            let gets_stuck = runs.statistics.deadlocks > 0 && trial.low.statistics.deadlocks == 0;
            !gets_stuck && trial.low.letters().is_subset(&runs.letters())
        };
        let Some(runs) = runs.ok().filter(is_harmless) else { return Ok(Vec::new()) };
        let agrees = |lens: &Lens| lens.differences(&pair, &runs).map(|found| found.is_empty());
        if !agrees(lens)? {
            return Ok(Vec::new());
        } else if open.len() == 1 || agrees(&self.lens(open, open)?)? {
            return Ok(open.to_vec());
        }
        // What the change has brought within reach may be too much to look at one by one.
        let performed = runs.letters();
        let is_revived = |&subject: &usize| {
            trial.letters_of(subject).all(|letter| trial.missing.contains(letter) && performed.contains(letter))
        };
        let mut cured: Vec<_> = [open[0]].into_iter().chain(open[1..].iter().copied().filter(is_revived)).collect();
        if cured.len() > MOST_RETRIED && agrees(&self.lens(open, &cured)?)? {
            return Ok(cured);
        }
        cured.truncate(1);
        let is_there = |subject: &&usize| trial.letters_of(**subject).all(|letter| pair.low.elements(letter).len() > 0);
        for &other in open[1..].iter().take(MOST_RETRIED).filter(is_there) {
            cured.push(other);
            if !agrees(&self.lens(open, &cured)?)? {
                cured.pop();
            }
        }
        Ok(cured)
    }

    /// What the conflicts tell of the first `open` culprit, in terms of the low-level diagram's nodes.
    fn symptoms(&self, pair: &Pair, open: &[usize], lens: &Lens) -> Symptoms {
        let trial = self.trial;
        let nodes = |letter: usize| pair.low.elements(letter).map(|element| element.node).collect::<Vec<_>>();
        let nodes_of = |subject: usize| trial.letters_of(subject).flat_map(nodes).collect::<Vec<_>>();
        let places = |letters: &mut dyn Iterator<Item = Option<u32>>| -> Vec<Option<usize>> {
            let of = |letter: Option<u32>| {
                letter.map_or(vec![None], |it| nodes(it as usize).into_iter().map(Some).collect())
            };
            letters.flat_map(of).collect()
        };
        let (own, others): (Vec<_>, Vec<_>) = self.conflicts.iter().partition(|it| it.subjects.contains(&open[0]));
        let partners = own.iter().flat_map(|conflict| &conflict.subjects).filter(|subject| !open.contains(subject));
        let suspects: indexmap::IndexSet<_> = open[..1].iter().chain(partners).copied().collect();
        let misfit = |&subject: &usize| {
            let letter = trial.letters_of(subject).next().unwrap_or_default();
            let around = Neighbours::new(lens.high(pair.alphabet.letters[letter].view), letter as u32);
            Misfit {
                name: pair.alphabet.subjects[subject].clone(),
                nodes: nodes_of(subject),
                before: places(&mut around.before.iter().copied()),
                after: places(&mut around.after.iter().copied()),
                is_parallel: !around.parallel.is_empty(),
            }
        };
        let gap = |Conflict { difference, .. }: &Conflict| Gap {
            from: places(&mut [difference.common.last().copied()].into_iter()),
            to: match difference.level() {
                Level::High => places(&mut [difference.next].into_iter()),
                Level::Low if difference.instead.is_empty() => vec![None],
                Level::Low => places(&mut difference.instead.iter().copied().map(Some)),
            },
            is_lost: difference.level() == Level::High && difference.kind != Kind::Concurrency,
        };
        let related = others.into_iter().filter(|it| it.subjects.iter().any(|subject| open.contains(subject)));
        let gaps: indexmap::IndexSet<_> = own.iter().copied().chain(related).map(gap).collect();
        let shown = (0..pair.alphabet.letters.len()).filter(|&letter| !lens.hidden.contains(letter));
        Symptoms {
            misfits: suspects.iter().take(1 + MOST_LEADS).map(misfit).collect(),
            others: open[1..].iter().flat_map(|&subject| nodes_of(subject)).collect(),
            gaps: gaps.into_iter().take(MOST_LEADS).collect(),
            does_too_much: own.iter().any(|conflict| conflict.difference.level() == Level::Low),
            gets_stuck: trial.low.statistics.deadlocks > 0 && trial.high.statistics.deadlocks == 0,
            landmarks: shown.flat_map(nodes).collect::<FixedBitSet>(),
        }
    }
}
