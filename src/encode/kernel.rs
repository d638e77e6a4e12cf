//! A system as word operations: the one form that both engines compile.

use std::sync::Arc;

use super::lower::Lowering;
use super::{Layout, Probe, Routine, SleepSets, System};
use crate::model::{Canonicaliser, Expr, StateFunction};

/// A canonicaliser that works on unpacked states.
#[derive(Clone)]
pub struct CanonicalSearch(pub Arc<StateFunction>);

impl std::fmt::Debug for CanonicalSearch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("CanonicalSearch")
    }
}

/// A system lowered for one layout. A routine is `None` where it can never pass.
#[derive(Debug)]
pub struct Kernel {
    /// The packed form of states.
    pub layout: Layout,
    /// The packed initial state.
    pub initial: Vec<u64>,
    /// The model's steps.
    pub steps: Vec<Option<Routine>>,
    /// See [`System::set_persistent_sets`].
    pub persistent_sets: Vec<Vec<usize>>,
    /// The steps that a search need only count.
    pub sleep_sets: Option<SleepSets>,
    /// In a product, the step taken where no other is enabled.
    pub idle: Option<Routine>,
    /// In a product, the automaton's edges. Their effect is one patch at most.
    pub automaton_edges: Vec<Option<Routine>>,
    /// The system's probes.
    pub probes: Vec<Option<Routine>>,
    /// Passes in final states.
    pub is_final: Option<Routine>,
    /// Passes in the states that are not expanded.
    pub cutoff: Option<Routine>,
    /// In a quotient, what turns each successor into its canonical form. It has no tests.
    pub canonical: Option<Routine>,
    /// Replaces `canonical` where no routine can compute it. Only the CPU runs it.
    pub canonical_search: Option<CanonicalSearch>,
    /// The model's constant tables.
    pub tables: Vec<Arc<[i32]>>,
}

impl Kernel {
    /// Lowers `system`. `None` if its initial state does not fit `layout`.
    pub fn new(system: &System, layout: Layout) -> Option<Self> {
        let model = system.model();
        let create_lowering = || Lowering::new(model, &layout);
        let lower_condition = |expr: &Expr| create_lowering().lower_rule(expr.conjuncts(), &[]);
        let lower_step = |step: &crate::model::Step| {
            let rule = model.rule(step.rule);
            let options = (0..rule.choices.len()).map(|choice| rule.option(step.combination, choice) as i32);
            create_lowering().with_options(options.collect()).lower_rule(&rule.guard, &rule.effect)
        };
        let lower_probe = |probe: &Probe| match probe {
            Probe::Condition(expr) => lower_condition(expr),
            Probe::Maximum(expr) => create_lowering().lower_measure(expr),
        };
        let automaton_edges = system.observer().into_iter().flat_map(|observer| {
            observer.automaton.edges.iter().map(|edge| {
                let guard = observer.variable.get().equals(edge.from as i32).and(edge.guard.clone());
                create_lowering().lower_rule(guard.conjuncts(), &[observer.variable.set(edge.to as i32)])
            })
        });
        let steps: Vec<_> = system.steps().iter().map(lower_step).collect();
        let cutoff = lower_condition(&system.cutoff());
        let (canonical, canonical_search) = match model.canonicaliser() {
            Some(Canonicaliser::Program(program)) => (create_lowering().lower_rule(&[], program), None),
            Some(Canonicaliser::Search(search)) => (None, Some(CanonicalSearch(Arc::clone(search)))),
            None => (None, None),
        };
        Some(Self {
            canonical,
            canonical_search,
            sleep_sets: SleepSets::new(system, &steps, cutoff.is_some()),
            persistent_sets: system.persistent_sets().to_vec(),
            initial: layout.pack(&model.initial_state())?,
            steps,
            idle: system.observer().and_then(|observer| create_lowering().lower_rule(&[], &observer.idle.effect)),
            automaton_edges: automaton_edges.collect(),
            probes: system.probes.iter().map(lower_probe).collect(),
            is_final: lower_condition(model.is_final()),
            cutoff,
            tables: model.tables().iter().map(|table| Arc::clone(&table.entries)).collect(),
            layout,
        })
    }

    /// The number of words in a packed state.
    pub fn word_count(&self) -> usize {
        self.layout.word_count()
    }

    /// Whether an automaton is synchronized with the model.
    pub fn is_product(&self) -> bool {
        self.idle.is_some()
    }
}
