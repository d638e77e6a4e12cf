//! Broken contracts and growing queues, in words.

use std::collections::BTreeMap;

use crate::model::{Evidence, Expr, Finding, Interpreter, Model, Narrator, VarId};
use crate::notation::flow::sentence;

pub(super) const CONTRACTS_KEPT: &str = "contracts-kept";
pub(super) const OWN_CONTRACT_KEPT: &str = "own-contract-kept";
pub(super) const CALLED_CONTRACTS_KEPT: &str = "called-contracts-kept";
pub(super) const QUEUES_BOUNDED: &str = "queues-bounded";
pub(super) const WELL_FORMED: &str = "well-formed";

/// The most breaches that a finding explains.
const EXPLAINED: usize = 3;

/// A way in which a step breaks a contract.
#[derive(Clone)]
pub(super) struct Breach {
    /// True in the states from which that step can be taken.
    pub condition: Expr,
    /// The contract is that of the block which is being checked.
    pub is_own: bool,
    /// What happens, as a clause.
    pub fault: String,
    /// The block's name, the variable that holds its state, and the names of its states.
    pub contract: Option<(String, VarId, Vec<String>)>,
    pub elements: Vec<String>,
}

impl Breach {
    pub fn of_timer(condition: Expr, fault: String, timer: &str) -> Self {
        Self { condition, is_own: false, fault, contract: None, elements: vec![timer.into()] }
    }

    /// The breach as part of the step with this guard and cause.
    pub fn within(self, guard: Expr, cause: &str) -> Self {
        let fault = format!("the next step can be \"{cause}\", in which {}", self.fault);
        Self { condition: guard.and(self.condition), fault, ..self }
    }

    pub fn concerns(&self, claim: &str) -> bool {
        claim == CONTRACTS_KEPT || claim == if self.is_own { OWN_CONTRACT_KEPT } else { CALLED_CONTRACTS_KEPT }
    }

    fn words(&self, state: &[i32]) -> String {
        let Some((block, variable, states)) = &self.contract else { return sentence(&self.fault) };
        let whose = if self.is_own { "its own external state machine" } else { "its external state machine" };
        let now = &states[state[variable.index()] as usize];
        format!("{} \"{block}\" is in the state \"{now}\", where {whose} does not allow that.", sentence(&self.fault))
    }
}

pub(super) struct Findings {
    /// The model without its narrator, in which conditions are evaluated.
    pub model: Model,
    pub breaches: Vec<Breach>,
    /// How each queue is mentioned, the id of its edge, and its variable.
    pub queues: Vec<(String, String, VarId)>,
    pub bound: i32,
    /// The violations of `well-formed`: the id of each element, and a sentence.
    pub defects: Vec<(String, String)>,
    /// The id of each element that holds tokens, its variable, and whether that counts them.
    pub holders: Vec<(String, VarId, bool)>,
}

impl Narrator for Findings {
    fn explain(&self, claim: &str, evidence: Evidence<'_>) -> Option<Finding> {
        if claim == WELL_FORMED {
            let (elements, sentences) = self.defects.iter().cloned().unzip();
            return Some(Finding { sentences, elements });
        }
        let Evidence::Run(trace) = evidence else { return None };
        let (state, interpreter, mut finding) = (trace.last_state(), Interpreter::new(&self.model), Finding::default());
        if claim == QUEUES_BOUNDED {
            let (queue, edge, _) = self.queues.iter().find(|(.., queue)| state[queue.index()] > self.bound)?;
            finding.sentences.push(sentence(format!("more than {} tokens gather in {queue}", self.bound)));
            finding
                .sentences
                .push("Let the sender wait for an answer or, if that many are right, raise --token-bound.".into());
            finding.elements.push(edge.clone());
        }
        let applies =
            |breach: &&Breach| breach.concerns(claim) && interpreter.holds(&breach.condition, state) == Ok(true);
        for breach in self.breaches.iter().filter(applies) {
            let words = breach.words(state);
            if finding.sentences.len() < EXPLAINED && !finding.sentences.contains(&words) {
                finding.sentences.push(words);
                finding.elements.extend_from_slice(&breach.elements);
            }
        }
        finding.elements.dedup();
        Some(finding).filter(|finding| !finding.sentences.is_empty())
    }

    fn tokens(&self, state: &[i32]) -> Vec<(String, u32)> {
        let mut tokens: BTreeMap<&str, u32> = BTreeMap::new();
        for (id, variable, counts) in self.holders.iter().filter(|(_, variable, _)| state[variable.index()] > 0) {
            *tokens.entry(id).or_default() += if *counts { state[variable.index()] as u32 } else { 1 };
        }
        tokens.into_iter().map(|(id, count)| (id.into(), count)).collect()
    }
}
