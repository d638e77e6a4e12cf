//! The properties that a DVE file states, and the words for their violations.

use rustc_hash::FxHashMap;

use super::scope::Symbols;
use super::syntax::{Process, System};
use crate::input::InputError;
use crate::model::{
    Automaton, AutomatonEdge, Claim, ClaimKind, Evidence, Expr, Finding, Interpreter, Model, ModelBuilder, Narrator,
    VarId,
};
use crate::notation::wording::listing;

const ASSERTIONS: &str = "assertions";

/// Adds the claims. `declarations` is the model with its variables and no rules.
pub fn add_claims(
    system: &System<'_>,
    symbols: &Symbols<'_>,
    declarations: Model,
    builder: &mut ModelBuilder,
) -> Result<(), InputError> {
    if let Some(name) = system.property {
        symbols.process(name)?;
    }
    if let Some(process) = system.processes.iter().find(|process| system.is_property(process)) {
        let kind = ClaimKind::NoAcceptedRun(automaton(symbols, process)?);
        builder.claim(Claim { name: process.name.text.into(), by_default: true, kind });
    }
    builder.claim(Claim::deadlock_free(system.property.is_none()));
    let mut failures = Vec::new();
    for process in system.actors() {
        for assertion in &process.assertions {
            let holds = symbols.scope(Some(process.name.text)).value(&assertion.condition)?;
            let (name, state, text) = (process.name.text, assertion.state.text, assertion.text);
            let sentence = format!("{name} is in the state {state}, and its assertion `{text}` is false.");
            failures.push((symbols.in_state(process.name, assertion.state)?.and(!holds), sentence));
        }
    }
    if !failures.is_empty() {
        let kind = ClaimKind::Never(Expr::any(failures.iter().map(|(condition, _)| condition.clone())));
        builder.claim(Claim { name: ASSERTIONS.into(), by_default: true, kind });
    }
    let controls = system.actors().map(|process| symbols.control(process.name)).collect::<Result<_, _>>()?;
    builder.narrator(ProcessNarrator { declarations, controls, failures });
    Ok(())
}

fn automaton(symbols: &Symbols<'_>, process: &Process<'_>) -> Result<Automaton, InputError> {
    let acting = process.transitions.iter().find(|edge| edge.sync.is_some() || !edge.effects.is_empty());
    let asserting = process.assertions.first().map(|assertion| assertion.state);
    if let Some(token) = acting.map(|edge| edge.from).or(asserting).or(process.committed.first().copied()) {
        return Err(symbols.error(token, "a property process can have no `sync`, `effect`, `commit` or `assert`"));
    }
    // Automata start in state 0, so the numbers are rotated.
    let (states, initial) = (process.states.len() as i32, symbols.state(process.name, process.initial)?);
    let number = |state| symbols.state(process.name, state).map(|number| (number - initial).rem_euclid(states) as u32);
    let mut colours_by_state = FxHashMap::<_, u64>::default();
    for (colour, set) in process.acceptance_sets.iter().enumerate() {
        set.iter().for_each(|state| *colours_by_state.entry(state.text).or_default() |= 1 << colour);
    }
    let edges = process.transitions.iter().map(|edge| {
        Ok(AutomatonEdge {
            from: number(edge.from)?,
            to: number(edge.to)?,
            guard: symbols.scope(Some(process.name.text)).guard(edge.guard.as_ref())?,
            colours: colours_by_state.get(edge.from.text).copied().unwrap_or(0),
        })
    });
    Ok(Automaton {
        states: states as u32,
        colours: process.acceptance_sets.len() as u32,
        edges: edges.collect::<Result<_, InputError>>()?,
    })
}

struct ProcessNarrator {
    declarations: Model,
    controls: Vec<VarId>,
    /// When each assertion fails, and the sentence that says so.
    failures: Vec<(Expr, String)>,
}

impl Narrator for ProcessNarrator {
    fn explain(&self, claim: &str, evidence: Evidence<'_>) -> Option<Finding> {
        let Evidence::Run(trace) = evidence else { return None };
        let state = trace.last_state();
        if claim == ASSERTIONS {
            let interpreter = Interpreter::new(&self.declarations);
            let failed = self.failures.iter().filter(|(condition, _)| interpreter.holds(condition, state) == Ok(true));
            return Some(Finding {
                sentences: failed.map(|(_, sentence)| sentence.clone()).collect(),
                elements: vec![],
            });
        }
        let positions = self.controls.iter().map(|&control| {
            let variable = self.declarations.variable(control);
            format!("{} in {}", variable.name, variable.show(state[control.index()]))
        });
        (claim == Claim::deadlock_free(true).name)
            .then(|| Finding::says(format!("No process can move, with {}.", listing(positions))))
    }
}
