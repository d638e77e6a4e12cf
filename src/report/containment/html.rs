//! A comparison as one page that works offline: both diagrams side by side, and a close-up of each fault.

use minijinja::{Value, context};

use super::{Compared, Containment, run_title};
use crate::analysis::containment::{Check, Fault};
use crate::diagram::Diagram;
use crate::input::InputError;
use crate::notation::drawing;
use crate::report::svg::{self, Note};
use crate::report::{page, words};

/// The most faults that get a note and close-ups. All are marked and listed.
const MOST_PICTURED: usize = 24;

/// One diagram, with what each fault marks in it.
struct Pane<'a> {
    key: &'static str,
    title: &'static str,
    file: &'a str,
    diagram: &'a Diagram,
    ids: fn(&Fault) -> &Vec<String>,
    remark: fn(&Fault) -> &String,
}

/// The report on `result`.
pub fn page(result: &Containment) -> Result<String, InputError> {
    let [high, low] = [&result.high, &result.low].map(|file| drawing::draw(&file.source, file.notation));
    let (high, low) = (&high?, &low?);
    let panes = [
        Pane {
            key: "high",
            title: "High-level model",
            file: &result.high.source.name,
            diagram: high,
            ids: |fault| &fault.high_ids,
            remark: |fault| &fault.cause,
        },
        Pane {
            key: "low",
            title: "Low-level model",
            file: &result.low.source.name,
            diagram: low,
            ids: |fault| &fault.low_ids,
            remark: |fault| &fault.suggestion,
        },
    ];
    let checks = || result.pairs.iter().flat_map(|pair| pair.comparison.checks.iter().map(move |check| (pair, check)));
    let faults: Vec<_> = checks().filter_map(|(pair, check)| Some((pair, check, check.fault.as_ref()?))).collect();
    let all: Vec<_> = faults.iter().map(|&(.., fault)| fault).collect();
    let stops = result
        .pairs
        .iter()
        .filter_map(|pair| Some(format!("The search is incomplete: {}.", pair.comparison.stop.as_ref()?)));
    let warnings = result.all_warnings().chain(&high.warnings).chain(&low.warnings).cloned();
    let headline =
        |pair| context! { text => result.headline(pair), verdict => words::verdict(pair.comparison.verdict()) };
    let context = context! {
        headlines => Value::from_iter(result.pairs.iter().map(headline)),
        notices => Value::from_iter(stops.chain(result.pairs.iter().filter_map(Compared::describe_rework)).chain(warnings)),
        panes => Value::from_iter(panes.iter().map(|pane| pane.whole(&all))),
        faults => Value::from_iter(faults.iter().enumerate().map(|(at, &found)| finding(found, &panes, at))),
        others => Value::from_iter(checks().filter(|(_, check)| check.fault.is_none()).map(|(_, check)| claim(check))),
    };
    let style = [include_str!("../html/page.css"), include_str!("page.css"), &svg::style()].concat();
    let title = format!("{} in {}", panes[0].file, panes[1].file);
    page::render(&title, style, String::new(), include_str!("page.html"), context)
}

impl Pane<'_> {
    fn whole(&self, faults: &[&Fault]) -> Value {
        let marked = self.diagram.with_hosts(faults.iter().flat_map(|fault| (self.ids)(fault)));
        let notes = faults.iter().zip(1..=MOST_PICTURED).map(|(fault, number)| Note {
            text: format!("{number}. {}", (self.remark)(fault)),
            elements: self.diagram.with_hosts((self.ids)(fault)),
        });
        let notes: Vec<_> = notes.collect();
        let pages = self.diagram.pages.iter().enumerate();
        let pictures = pages.map(|(at, page)| svg::annotated(page, &format!("{}-{at}", self.key), &marked, &notes));
        context! { title => self.title, file => self.file, pictures => Value::from_iter(pictures.map(Value::from_safe_string)) }
    }

    /// The last page that shows the fault is the one that is most deeply nested.
    fn close_up(&self, fault: &Fault) -> Value {
        let (elements, mut pages) =
            (self.diagram.with_hosts((self.ids)(fault)), self.diagram.pages.iter().enumerate().rev());
        let picture = pages.find_map(|(at, page)| svg::close_up(page, &format!("{}-{at}", self.key), &elements));
        context! { title => self.title, picture => picture.map(Value::from_safe_string) }
    }
}

fn claim(check: &Check) -> Value {
    context! {
        name => check.name.as_str(),
        verdict => words::verdict(check.verdict),
        formula => check.formula.as_deref(),
        is_advice => check.is_advice,
    }
}

fn finding((pair, check, fault): (&Compared, &Check, &Fault), panes: &[Pane], position: usize) -> Value {
    let run = fault.run.as_ref().map(|(level, run)| {
        let model = pair.model(*level);
        let steps = run.steps().iter().enumerate().map(|(at, &step)| {
            let rule = model.rule(step.rule);
            context! {
                actor => rule.actor.as_str(),
                label => model.label(step),
                assumption => rule.assumption.as_deref(),
                starts_loop => run.loop_start() == Some(at),
            }
        });
        context! { title => run_title(*level), steps => Value::from_iter(steps) }
    });
    let pictured = panes.iter().filter(|_| position < MOST_PICTURED);
    context! {
        claim => claim(check),
        cause => fault.cause.as_str(),
        suggestion => fault.suggestion.as_str(),
        is_tested => !fault.changes.is_empty(),
        close_ups => Value::from_iter(pictured.map(|pane| pane.close_up(fault))),
        run => run,
    }
}
