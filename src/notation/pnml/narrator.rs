//! Findings in terms of places, transitions and tokens.

use super::net::{Marking, Place};
use crate::model::{Claim, Evidence, Finding, Narrator};
use crate::notation::wording::listing;

pub const SAFE: &str = "safe";
pub const OPTION_TO_COMPLETE: &str = "option-to-complete";
pub const PROPER_COMPLETION: &str = "proper-completion";

pub struct NetNarrator {
    /// In the order of the model's variables.
    pub places: Vec<Place>,
    pub final_markings: Vec<Marking>,
}

impl NetNarrator {
    fn holding(&self, state: &[i32], least: i32) -> impl Iterator<Item = (&Place, i32)> {
        self.places.iter().zip(state.iter().copied()).filter(move |&(_, tokens)| tokens >= least)
    }

    /// `opening`, followed by the places that hold at least `least` tokens, which take the blame.
    fn marking(&self, opening: &str, state: &[i32], least: i32) -> Finding {
        let phrase = |(place, tokens): (&Place, i32)| {
            format!("{tokens} token{} in \"{}\"", if tokens == 1 { "" } else { "s" }, place.name)
        };
        Finding {
            sentences: vec![format!("{opening} {}.", listing(self.holding(state, least).map(phrase)))],
            elements: self.holding(state, least).map(|(place, _)| place.id.clone()).collect(),
        }
    }

    /// Names the tokens in `state` beyond those of the first final marking that it covers.
    fn explain_surplus_tokens(&self, state: &[i32]) -> Option<Finding> {
        let is_covered = |marking: &&Marking| {
            !marking.is_empty() && marking.iter().all(|(&index, &tokens)| state.get(index) >= Some(&tokens))
        };
        let mut surplus = state.to_vec();
        self.final_markings.iter().find(is_covered)?.iter().for_each(|(&index, tokens)| surplus[index] -= tokens);
        Some(self.marking("The net has the tokens of its final marking, and also", &surplus, 1))
    }
}

impl Narrator for NetNarrator {
    fn explain(&self, claim: &str, evidence: Evidence<'_>) -> Option<Finding> {
        Some(match evidence {
            Evidence::Run(trace) if claim == SAFE => self.marking("The net can hold", trace.last_state(), 2),
            Evidence::Run(trace) if claim == Claim::deadlock_free(true).name => {
                self.marking("No transition can fire once the net holds", trace.last_state(), 1)
            }
            Evidence::Run(trace) if claim == OPTION_TO_COMPLETE => {
                self.marking("The net can no longer reach its final marking once it holds", trace.last_state(), 1)
            }
            Evidence::Run(trace) if claim == PROPER_COMPLETION => self.explain_surplus_tokens(trace.last_state())?,
            Evidence::Run(_) => return None,
            Evidence::NeverOccur(subjects) => Finding {
                sentences: vec![format!("{} can never fire.", listing(subjects.iter().map(|dead| dead.name.clone())))],
                elements: subjects.iter().map(|dead| dead.element.clone()).collect(),
            },
            Evidence::NoLongerPossible(subject, trace) => {
                let opening = format!("{} can never fire again once the net holds", subject.name);
                Finding { elements: vec![subject.element.clone()], ..self.marking(&opening, trace.last_state(), 1) }
            }
        })
    }

    fn tokens(&self, state: &[i32]) -> Vec<(String, u32)> {
        self.holding(state, 1).map(|(place, tokens)| (place.id.clone(), tokens as u32)).collect()
    }
}
