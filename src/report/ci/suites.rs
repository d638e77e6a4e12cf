//! The results of `check`, `contain` and `compare` in the form that both formats share.

use std::borrow::Cow;
use std::time::Duration;

use super::{Case, File, Mention, Run, Status, Suite};
use crate::analysis::containment::{Check, Level};
use crate::analysis::{Answer, Verdict};
use crate::engine::Stop;
use crate::input::InputError;
use crate::report::containment::{Compared, Containment, offer};
use crate::report::{Checked, FileResult, UncheckedPart, equivalence, words};
use crate::wording::sentence;

impl<'a> Suite<'a> {
    /// One suite for each behaviour that was checked, for each unchecked part, and for each file that was refused.
    pub fn of_check(results: &'a [Result<FileResult, InputError>]) -> Vec<Self> {
        let of_file = |result: &'a FileResult| {
            let suite = |(number, checked): (usize, &'a Checked)| {
                let of_reader = result.warnings.iter().filter(|_| number == 0);
                Self {
                    title: result.title(checked),
                    file: &result.name,
                    time: checked.outcome.statistics.timings.total(),
                    warnings: of_reader.chain(&checked.outcome.warnings).map(Cow::from).collect(),
                    cases: checked.outcome.answers.iter().map(|answer| answered(checked, answer)).collect(),
                }
            };
            let unchecked = result.unchecked.iter().map(|part| Self::single(&result.name, Case::from_unchecked(part)));
            result.behaviours.iter().enumerate().map(suite).chain(unchecked).collect()
        };
        let suites =
            |result: &'a Result<_, _>| result.as_ref().map_or_else(|error| vec![Self::refused(error)], of_file);
        results.iter().flat_map(suites).collect()
    }

    /// One suite for each pair of behaviours.
    pub fn of_containment(result: &'a Containment) -> Vec<Self> {
        let suite = |(number, pair): (usize, &'a Compared)| {
            let (comparison, [high, low]) = (&pair.comparison, result.names(pair));
            let mut cases: Vec<_> = comparison.checks.iter().map(|check| compared(result, pair, check)).collect();
            // The verdict needs a case also where nothing came to be checked.
            if comparison.checks.iter().all(|check| check.is_advice) {
                cases.push(Case::bare("containment", comparison.verdict(), comparison.stop.as_ref()));
            }
            let of_readers = result.warnings.iter().filter(|_| number == 0);
            Self {
                title: format!("{low} contains {high}"),
                file: &result.low.source.name,
                time: comparison.statistics.timings.total(),
                warnings: of_readers.chain(&comparison.warnings).map(Cow::from).collect(),
                cases,
            }
        };
        result.pairs.iter().enumerate().map(suite).collect()
    }

    /// One suite with one case. A difference is blamed on the last step of each run, that of the second file first.
    pub fn of_comparison(result: &'a equivalence::Compared) -> Self {
        let (comparison, [first, second]) = (&result.comparison, &result.operands);
        let mut case = Case::bare(&result.relation_name(), comparison.verdict, comparison.stop.as_ref());
        if let Some(difference) = &comparison.difference {
            case.sentences = result.explanation(difference);
            let last = |(operand, run): (&'a equivalence::Operand, &'a _)| {
                let (source, notation) = operand.file.as_ref()?;
                Some(Mention { file: File { source, notation }, id: equivalence::last_element(run)? })
            };
            case.blamed = result.operands.iter().zip(&difference.runs).rev().filter_map(last).collect();
        }
        Self {
            title: format!("{} and {}", first.title, second.title),
            time: comparison.statistics[0].timings.total(),
            warnings: result.warnings().into_iter().map(Cow::from).collect(),
            ..Self::single(second.file.as_ref().map_or(&second.title, |(source, _)| &source.name), case)
        }
    }

    /// Input that could not be used.
    pub fn refused(error: &'a InputError) -> Self {
        let case = Case { status: Status::Refused(error), ..Case::bare("input", Verdict::Incomplete, None) };
        Self::single(&error.origin, case)
    }

    fn single(file: &'a str, case: Case<'a>) -> Self {
        Self { title: file.into(), file, time: Duration::ZERO, warnings: Vec::new(), cases: vec![case] }
    }
}

impl<'a> Case<'a> {
    fn from_unchecked(part: &'a UncheckedPart) -> Self {
        Self {
            status: if part.is_refused() { Status::Refused(&part.error) } else { Status::Unchecked(&part.error) },
            sentences: vec![format!("{}.", part.error)],
            ..Self::bare(&part.format_title(), Verdict::Incomplete, None)
        }
    }

    fn bare(name: &str, verdict: Verdict, stop: Option<&Stop>) -> Self {
        let (status, sentence) = match verdict {
            Verdict::Holds => (Status::Passed, None),
            Verdict::Value(value) => (Status::Passed, Some(format!("Its value is {value}."))),
            Verdict::Violated => (Status::Violated, None),
            Verdict::Incomplete => (Status::Undecided, stop.map(|stop| sentence(stop.to_string()))),
        };
        let sentences = Vec::from_iter(sentence);
        Self { name: name.into(), rule: name.into(), status, sentences, blamed: Vec::new(), run: None }
    }
}

fn answered<'a>(checked: &'a Checked, answer: &'a Answer) -> Case<'a> {
    let file = File { source: &checked.source, notation: checked.notation };
    let bare = Case::bare(&words::property(answer), answer.verdict, checked.outcome.stop.as_ref());
    Case {
        rule: answer.name.clone(),
        sentences: [&answer.finding.sentences[..], &bare.sentences].concat(),
        blamed: file.mentions(checked.blamed(answer)).collect(),
        run: answer.trace.as_ref().map(|trace| Run { file, model: &checked.model, trace }),
        ..bare
    }
}

fn compared<'a>(result: &'a Containment, pair: &'a Compared, check: &'a Check) -> Case<'a> {
    let [high, low] = [&result.high, &result.low].map(|side| File { source: &side.source, notation: side.notation });
    let mut case = Case::bare(&check.name, check.verdict, pair.comparison.stop.as_ref());
    if check.is_advice && case.status != Status::Passed {
        case.status = Status::Advice;
    }
    let Some(fault) = &check.fault else { return case };
    let run = |(level, trace): &'a (Level, _)| Run {
        file: if *level == Level::High { high } else { low },
        model: pair.model(*level),
        trace,
    };
    Case {
        rule: format!("containment/{}", fault.kind.name()),
        sentences: vec![fault.cause.clone(), format!("{}: {}", offer(fault), fault.suggestion)],
        blamed: low.mentions(&fault.low_ids).chain(high.mentions(&fault.high_ids)).collect(),
        run: fault.run.as_ref().map(run),
        ..case
    }
}
