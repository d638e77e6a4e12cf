//! From culprits to findings: one for each root cause, with its words, its repair and its run.

use fixedbitset::FixedBitSet;

use super::Trial;
use super::culprits::{Conflict, Culprits};
use super::difference::Difference;
use super::neighbours::Neighbours;
use super::repair::{Repair, Workshop};
use crate::analysis::containment::alphabet::MOST_NEAR_MISSES;
use crate::analysis::containment::result::{Fault, Kind, Level};
use crate::engine::{Options, Stop};
use crate::wording::{list, quoted, sentence};

/// The most findings that get a run and a tested repair each.
const MOST_EXPLAINED: usize = 40;

impl Trial<'_> {
    /// At least one fault. Some letter must be missing, or else `first` is a difference.
    pub(super) fn faults(
        &self,
        first: Option<Difference>,
        options: &Options,
        warnings: &mut Vec<String>,
    ) -> Vec<Fault> {
        let mut faults = Vec::new();
        match self.root_causes(options, &mut faults) {
            Ok(true) => {}
            Ok(false) => warnings.push("The models differ in more ways than are listed.".into()),
            Err(stop) => warnings.push(format!("The search for root causes ended early, because {stop}.")),
        }
        if faults.is_empty() {
            faults.extend(self.missing.ones().map(|letter| self.bare_missing(letter, false)));
        }
        if let Some(difference) = first.filter(|_| faults.is_empty()) {
            let letters = difference.next.into_iter().chain(difference.instead.iter().copied());
            let subjects: Vec<_> = letters.take(1).map(|letter| self.subject(letter)).collect();
            let conflict = Conflict { subjects: subjects.clone(), difference, hidden: FixedBitSet::new() };
            faults.push(self.misplaced(&subjects, &conflict, &Neighbours::default()));
        }
        faults
    }

    /// Adds the faults, and says whether they are all.
    fn root_causes(&self, options: &Options, faults: &mut Vec<Fault>) -> Result<bool, Stop> {
        let absent: FixedBitSet = self.missing.ones().map(|letter| self.subject(letter as u32)).collect();
        let Culprits { subjects, conflicts, explain_all } = self.culprits(&absent)?;
        let mut open: Vec<_> = absent.ones().chain(subjects).collect();
        let (all, mut workshop) = (open.clone(), Workshop::new(self, &conflicts, options));
        while !open.is_empty() && faults.len() < MOST_EXPLAINED {
            let repair = if explain_all { workshop.mend(&open)? } else { None };
            let group = match &repair {
                Some(repair) => repair.cured.clone(),
                None if absent.contains(open[0]) => vec![open[0]],
                None => self.block(&open),
            };
            workshop.give_up_on(group.iter().copied().filter(|_| repair.is_none()));
            open.retain(|subject| !group.contains(subject));
            let fault = self.fault(&group, &all, &conflicts)?;
            faults.push(if let Some(repair) = repair { self.repaired(fault, repair) } else { fault });
        }
        for &subject in &open {
            let letter = self.letters_of(subject).find(|&letter| self.missing.contains(letter));
            faults.extend(letter.map(|letter| self.bare_missing(letter, faults.len() < MOST_NEAR_MISSES)));
        }
        Ok(explain_all && open.iter().all(|&subject| absent.contains(subject)))
    }

    fn bare_missing(&self, letter: usize, looks_for_slip: bool) -> Fault {
        self.pair.missing(letter, "where the high-level model has it", looks_for_slip)
    }

    /// The first of the `open` culprits, and those of them that adjoin it in the high-level model.
    fn block(&self, open: &[usize]) -> Vec<usize> {
        let (mut block, mut next) = (vec![open[0]], 0);
        while let Some(&subject) = block.get(next) {
            for letter in self.letters_of(subject) {
                let words = &self.high.words[self.pair.alphabet.letters[letter].view];
                let around = Neighbours::new(words, letter as u32);
                for other in around.before.iter().chain(&around.after).flatten().map(|&other| self.subject(other)) {
                    block.extend((open.contains(&other) && !block.contains(&other)).then_some(other));
                }
            }
            next += 1;
        }
        block.sort_unstable();
        block
    }

    /// The fault of the subjects in `group`, seen with the rest of `all` culprits hidden.
    fn fault(&self, group: &[usize], all: &[usize], conflicts: &[Conflict]) -> Result<Fault, Stop> {
        let alphabet = self.pair.alphabet;
        let letters = || group.iter().flat_map(|&subject| self.letters_of(subject));
        if let Some(letter) = letters().find(|&letter| self.missing.contains(letter)) {
            let view = alphabet.letters[letter].view;
            let position = Neighbours::new(&self.high.words[view], letter as u32).position(alphabet);
            let others = (0..alphabet.letters.len()).filter(|&other| other != letter).collect();
            let run = self.high.showing(self.pair.high.model, (view, &others), &[letter as u32], false)?;
            return Ok(Fault { run: Some((Level::High, run)), ..self.pair.missing(letter, &position, true) });
        }
        let lens = self.lens(&all.iter().copied().filter(|subject| !group.contains(subject)).collect())?;
        let conflict = match lens.differences(self.pair, self.low)?.into_iter().next() {
            Some(difference) => self.narrowed(difference, lens.hidden.clone())?,
            None => conflicts.iter().find(|it| it.subjects.contains(&group[0])).cloned().ok_or_else(unfounded)?,
        };
        let view = conflict.difference.view;
        let first = letters().find(|&letter| alphabet.letters[letter].view == view);
        let around = first.map(|letter| Neighbours::new(lens.high(view), letter as u32)).unwrap_or_default();
        let mut fault = self.misplaced(group, &conflict, &around);
        // Where two only clash with each other, either may be the one that is out of place.
        if let (&[culprit], &[one, other]) = (group, conflict.subjects.as_slice()) {
            let partner = if culprit == one { other } else { one };
            let instead = all.iter().copied().filter(|&subject| subject != culprit).chain([partner]);
            if self.lens(&instead.collect())?.differences(self.pair, self.low)?.is_empty() {
                self.also_blame(&mut fault, partner);
            }
        }
        Ok(fault)
    }

    fn also_blame(&self, fault: &mut Fault, subject: usize) {
        let more = self.pair.blame(fault.kind, &Vec::from_iter(self.letters_of(subject)));
        if !fault.elements.contains(&more.elements[0]) {
            fault.elements.extend(more.elements);
            fault.high_ids.extend(more.high_ids);
            fault.low_ids.extend(more.low_ids);
        }
    }

    fn repaired(&self, mut fault: Fault, repair: Repair) -> Fault {
        repair.cured.iter().for_each(|&subject| self.also_blame(&mut fault, subject));
        let touched: Vec<_> = repair.touched.into_iter().filter(|id| !fault.low_ids.contains(id)).collect();
        fault.low_ids.extend(touched);
        Fault { suggestion: repair.sentence, changes: repair.changes, ..fault }
    }

    fn misplaced(&self, group: &[usize], conflict: &Conflict, around: &Neighbours) -> Fault {
        let (alphabet, difference, level) = (self.pair.alphabet, &conflict.difference, conflict.difference.level());
        let letters: Vec<_> = group.iter().flat_map(|&subject| self.letters_of(subject)).collect();
        let runs = if level == Level::Low { self.low } else { self.high };
        let (model, seen) = (self.pair.side(level).model, (difference.view, &conflict.hidden));
        let run = runs.showing(model, seen, &difference.word(), difference.next.is_none());
        let on = match alphabet.views[difference.view].lifeline.as_str() {
            "" => String::new(),
            lifeline => format!("on the lifeline {}, ", quoted(lifeline)),
        };
        Fault {
            cause: sentence(on + &self.cause(conflict)),
            suggestion: sentence(self.advice(group, conflict, around)),
            run: run.ok().map(|run| (level, run)),
            ..self.pair.blame(difference.kind, &letters)
        }
    }

    fn mentions(&self, letters: impl IntoIterator<Item = u32>, conjunction: &str) -> String {
        list(letters.into_iter().map(|letter| self.pair.alphabet.mention(letter as usize)), conjunction)
    }

    fn cause(&self, Conflict { subjects, difference, .. }: &Conflict) -> String {
        let Difference { common, next, instead, .. } = difference;
        let involved = self.pair.alphabet.views[difference.view].letters.iter().map(|&letter| letter as u32);
        let others = involved.filter(|&letter| subjects.contains(&self.subject(letter)) && Some(letter) != *next);
        let (done, mut due): (Vec<_>, Vec<_>) = others.partition(|letter| common.contains(letter));
        if due.is_empty() {
            due.clone_from(instead);
        }
        let (next, due) = (self.mentions(*next, ""), self.mentions(due, "or"));
        let then = common.last().map_or("at the start".into(), |&last| format!("after {}", self.mentions([last], "")));
        match difference.kind {
            Kind::Response => format!("the low-level model can end {then}, while {due} is still due"),
            Kind::Precedence => format!("{then}, {next} can occur before {due}, which the high-level model has first"),
            Kind::Exclusion if difference.next.is_some_and(|letter| common.contains(&letter)) => {
                format!("{next} can occur again {then}, which the high-level model rules out")
            }
            Kind::Exclusion if done.is_empty() => {
                format!("{next} can occur {then}, which the high-level model rules out")
            }
            Kind::Exclusion => {
                format!("{next} can occur after {}, which the high-level model rules out", self.mentions(done, "and"))
            }
            Kind::Loop => format!("{then}, the high-level model can repeat {next}, and the low-level model cannot"),
            Kind::Concurrency => {
                let rival = self.mentions(difference.rival, "");
                format!("{next} and {rival} are parallel in the high-level model, but here {rival} comes first")
            }
            _ => {
                let lost = if next.is_empty() { "end".into() } else { format!("go on to {next}") };
                let only = self.mentions(instead.iter().copied(), "or");
                let only = if only.is_empty() { "cannot".into() } else { format!("can only go on to {only}") };
                format!("{then}, the high-level model can {lost}, but the low-level model {only}")
            }
        }
    }

    /// What to do, where no change to the diagram has been found to help.
    fn advice(&self, group: &[usize], conflict: &Conflict, around: &Neighbours) -> String {
        let (alphabet, difference) = (self.pair.alphabet, &conflict.difference);
        let name = |letter: u32| quoted(alphabet.name(letter as usize));
        let blamed = list(group.iter().map(|&subject| quoted(&alphabet.subjects[subject])), "and");
        let then = difference.common.last().map_or("at the start".into(), |&last| format!("after {}", name(last)));
        let position = around.position(alphabet);
        match (difference.kind, difference.next, difference.rival) {
            (Kind::Response, ..) => format!("let no run end {then} without {blamed}"),
            (Kind::Concurrency, Some(next), Some(rival)) => format!("make {} parallel to {}", name(rival), name(next)),
            (Kind::Loop, Some(next), _) => format!("add a loop that leads back to {} {then}", name(next)),
            (Kind::Choice, Some(next), _) => format!("add a branch that leads to {} {then}", name(next)),
            (Kind::Choice, None, _) => format!("add a branch that ends {then}"),
            (Kind::Exclusion, Some(next), _) if difference.common.contains(&next) => {
                format!("let {} not occur again {then}", name(next))
            }
            (Kind::Exclusion, ..) => format!("move {blamed} into the branch that the high-level model has, {position}"),
            _ if self.is_skipped(group, conflict) => format!("let no run skip {blamed} {position}"),
            (_, Some(next), _) => {
                format!("move {blamed} {}", self.describe_violated_order(group, next, conflict, around))
            }
            _ => format!("move {blamed} {position}"),
        }
    }

    /// Where `group` belongs, as an order that the run of `conflict` violates by performing `next` too early.
    /// An order that this run satisfies would describe the position that `group` already has.
    fn describe_violated_order(&self, group: &[usize], next: u32, conflict: &Conflict, around: &Neighbours) -> String {
        let Difference { common, instead, .. } = &conflict.difference;
        let get_name = |letter: u32| quoted(self.pair.alphabet.name(letter as usize));
        if !group.contains(&self.subject(next)) {
            return format!("before {}", get_name(next));
        }
        let is_outside_group = |letter: &u32| !group.contains(&self.subject(*letter));
        let predecessors = around.before.iter().flatten().copied().filter(|letter| !common.contains(letter));
        let mut due: Vec<_> = predecessors.filter(is_outside_group).collect();
        if due.is_empty() {
            due.extend(instead.iter().copied().filter(is_outside_group));
        }
        if due.is_empty() {
            return format!("so that {} follows {}", get_name(next), list(instead.iter().copied().map(get_name), "or"));
        }
        let parallel = self.high.words[conflict.difference.view].parallel_to(due[0]);
        let conjunction = if due.iter().any(|&letter| parallel.contains(letter as usize)) { "and" } else { "or" };
        format!("after {}", list(due.into_iter().map(get_name).collect::<indexmap::IndexSet<_>>(), conjunction))
    }

    /// Whether, after the conflict's run, the low-level model can end with nothing of `group` done.
    fn is_skipped(&self, group: &[usize], Conflict { difference, hidden, .. }: &Conflict) -> bool {
        let words = &self.low.words[difference.view];
        let is_blamed = |letter: u32| group.contains(&self.subject(letter));
        let end = difference.word().into_iter().try_fold(words.start, |state, letter| words.after(state, letter));
        let can_end = words.leading_to(|state| words.outlook(state).ends, |edge| !is_blamed(edge.letter));
        let state = end.filter(|_| words.letters().is_disjoint(hidden)).unwrap_or(words.start);
        !difference.word().into_iter().any(is_blamed) && can_end[state as usize]
    }
}

fn unfounded() -> Stop {
    Stop::Internal("a culprit has no conflict".into())
}
