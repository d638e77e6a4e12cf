//! A naive checker on the interpreter, for differential tests. It is written for clarity and not for speed.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::model::{Expr, Fairness, Interpreter, Model, RuleId, State, Step, VarId};
use crate::property::{Atom, Formula, translate};

/// A state with the rule that led to it.
type Point = (State, Option<RuleId>);
type Nodes = BTreeSet<usize>;
type Group = (u32, Option<Step>);

/// From, step, colours, to.
type Edge = (usize, Option<Step>, u64, usize);

pub struct Naive<'m> {
    model: &'m Model,
    fairness: Fairness,
}

/// The nodes that `start` leads to, which is node 0, and the edges between them.
fn explore_graph<N: Ord + Clone>(
    start: N,
    successors: impl Fn(&N) -> Vec<(Option<Step>, u64, N)>,
) -> (Vec<N>, Vec<Edge>) {
    let mut nodes = vec![start.clone()];
    let mut indices = BTreeMap::from([(start, 0)]);
    let mut edges = Vec::new();
    for from in 0.. {
        let Some(node) = nodes.get(from) else { break };
        for (step, colours, next) in successors(node) {
            let to = *indices.entry(next.clone()).or_insert(nodes.len());
            nodes.extend((to == nodes.len()).then_some(next));
            edges.push((from, step, colours, to));
        }
    }
    (nodes, edges)
}

impl<'m> Naive<'m> {
    pub fn new(model: &'m Model, fairness: Fairness) -> Self {
        Self { model, fairness }
    }

    fn is_true(&self, atom: &Atom, (state, last): &Point) -> bool {
        match atom {
            Atom::State(condition) => Interpreter::new(self.model).holds(condition, state).unwrap(),
            Atom::Event(rules) => last.is_some_and(|last| rules.contains(&last)),
        }
    }

    fn list_successors(&self, point: &Point) -> Vec<(Option<Step>, u64, Point)> {
        let successors = Interpreter::new(self.model).successors(&point.0).unwrap();
        successors.into_iter().map(|(step, next)| (Some(step), 0, (next, Some(step.rule)))).collect()
    }

    fn get_group(&self, step: Option<Step>) -> Option<Group> {
        let rule = self.model.rule(step?.rule);
        Some((rule.fairness_group?, step.filter(|_| rule.combinations() > 1)))
    }

    /// The nodes of `within` on a fair cycle that stays there and passes all `colours`.
    fn find_fair_cycle_nodes(&self, edges: &[Edge], within: &Nodes, colours: u64) -> Nodes {
        let inside = |nodes: &Nodes, edge: &Edge| nodes.contains(&edge.0) && nodes.contains(&edge.3);
        let arcs = edges.iter().filter(|edge| inside(within, edge)).map(|edge| (edge.0, edge.3));
        let mut found = Nodes::new();
        for members in kosaraju_scc(&DiGraphMap::<_, ()>::from_edges(arcs)) {
            let members = Nodes::from_iter(members);
            let inner: Vec<_> = edges.iter().filter(|edge| inside(&members, edge)).collect();
            if inner.is_empty() || inner.iter().fold(0, |seen, edge| seen | edge.2) != colours {
                continue;
            }
            let fired: BTreeSet<_> = inner.iter().filter_map(|edge| self.get_group(edge.1)).collect();
            let mut starved = BTreeMap::<_, Nodes>::new();
            for edge in edges.iter().filter(|edge| members.contains(&edge.0)) {
                if let Some(group) = self.get_group(edge.1).filter(|group| !fired.contains(group)) {
                    starved.entry(group).or_default().insert(edge.0);
                }
            }
            found.extend(match (self.fairness, starved.values().next()) {
                (Fairness::Weak, _) if starved.values().any(|nodes| *nodes == members) => Nodes::new(),
                (Fairness::Strong, Some(nodes)) => self.find_fair_cycle_nodes(edges, &(&members - nodes), colours),
                _ => members,
            });
        }
        found
    }

    /// Whether the steps `cycle`, taken again and again from `states`, are fair.
    pub fn is_fair(&self, states: &[State], cycle: &[Step]) -> bool {
        let mut edges = Vec::new();
        for (index, &step) in cycle.iter().enumerate() {
            edges.push((index, Some(step), 0, (index + 1) % cycle.len()));
            edges.extend(
                self.list_successors(&(states[index].clone(), None)).iter().map(|next| (index, next.0, 0, usize::MAX)),
            );
        }
        self.find_fair_cycle_nodes(&edges, &(0..cycle.len()).collect(), 0).len() == cycle.len()
    }

    pub fn check_ltl(&self, formula: &Formula) -> bool {
        let (points, _) =
            explore_graph((self.model.initial_state(), None), |point| self.list_successors_with_idling(point));
        // The automaton reads a variable that holds the number of the point.
        let mut builder = self.model.extend();
        let point_index = builder.variable("point", 0..=points.len() as i32, 0);
        let indexed_model = builder.build().unwrap();
        let condition = |part: &Formula| {
            let indices = part.is_propositional().then(|| self.find_satisfying_nodes(part, &points, &[]))?;
            Some(Expr::any(indices.into_iter().map(|index| point_index.get().equals(index as i32))))
        };
        let automaton = translate(&!formula.clone(), &condition).unwrap();
        let (nodes, edges) = explore_graph((points[0].clone(), 0), |(point, state)| {
            let values = [&point.0[..], &[points.iter().position(|known| known == point).unwrap() as i32]].concat();
            let is_enabled = |guard| Interpreter::new(&indexed_model).holds(guard, &values).unwrap();
            let automaton_edges = automaton.edges.iter().filter(|edge| edge.from == *state && is_enabled(&edge.guard));
            let steps = || self.list_successors_with_idling(point).into_iter();
            automaton_edges
                .flat_map(|edge| steps().map(|(step, _, next)| (step, edge.colours, (next, edge.to))))
                .collect()
        });
        self.find_fair_cycle_nodes(&edges, &(0..nodes.len()).collect(), automaton.all_colours()).is_empty()
    }

    fn list_successors_with_idling(&self, point: &Point) -> Vec<(Option<Step>, u64, Point)> {
        let successors = self.list_successors(point);
        if successors.is_empty() { vec![(None, 0, (point.0.clone(), None))] } else { successors }
    }

    /// All reachable states.
    pub fn list_states(&self) -> Vec<State> {
        let (points, _) = explore_graph((self.model.initial_state(), None), |point| self.list_successors(point));
        points.into_iter().map(|(state, _)| state).collect()
    }

    pub fn check_ctl(&self, formula: &Formula) -> bool {
        let (points, edges) = explore_graph((self.model.initial_state(), None), |point| self.list_successors(point));
        self.find_satisfying_nodes(formula, &points, &edges).contains(&0)
    }

    /// A propositional formula that is true in the same reachable states as the CTL `formula`, whose only event, if it
    /// has one, is `event`.
    pub fn enumerate_ctl(&self, formula: &Formula, event: &Formula) -> Formula {
        let (points, edges) = explore_graph((self.model.initial_state(), None), |point| self.list_successors(point));
        let satisfying = self.find_satisfying_nodes(formula, &points, &edges);
        let after_event = self.find_satisfying_nodes(event, &points, &edges);
        let build_case = |has_occurred: bool| {
            let nodes = satisfying.iter().filter(|node| after_event.contains(node) == has_occurred);
            let states: BTreeSet<_> = nodes.map(|&node| &points[node].0).collect();
            let is_state =
                |state: &State| Expr::all((0..).zip(state).map(|(index, &value)| VarId(index).get().equals(value)));
            let condition = Formula::Atom(Atom::State(Expr::any(states.into_iter().map(is_state))), "expected".into());
            Formula::And(vec![if has_occurred { event.clone() } else { !event.clone() }, condition])
        };
        Formula::Or(vec![build_case(false), build_case(true)])
    }

    /// The length of a shortest path along which the propositional `hold` stays true, to a state that has no successor
    /// or lies on a fair cycle of such states.
    pub fn find_stem_length(&self, hold: &Formula) -> Option<usize> {
        let (points, edges) = explore_graph((self.model.initial_state(), None), |point| self.list_successors(point));
        let within = self.find_satisfying_nodes(hold, &points, &edges);
        let cycle_nodes = self.find_fair_cycle_nodes(&edges, &within, 0);
        // A cycle of states is entered a step before the cycle of points, which also remember the rule.
        let is_target = |node: &usize| {
            cycle_nodes.iter().any(|&other| points[other].0 == points[*node].0)
                || edges.iter().all(|edge| edge.0 != *node)
        };
        let get_next = |nodes: &Nodes| {
            Some(&edges.iter().filter(|edge| nodes.contains(&edge.0)).map(|edge| edge.3).collect() & &within)
        };
        let levels = std::iter::successors(Some(&Nodes::from([0]) & &within), get_next);
        levels.take(points.len()).position(|nodes| nodes.iter().any(is_target))
    }

    fn find_satisfying_nodes(&self, formula: &Formula, points: &[Point], edges: &[Edge]) -> Nodes {
        let all: Nodes = (0..points.len()).collect();
        let evaluate_operands = |formula: &Formula| -> Vec<_> {
            formula.operands().into_iter().map(|operand| self.find_satisfying_nodes(operand, points, edges)).collect()
        };
        let not = |nodes: &Nodes| &all - nodes;
        let next = |nodes: &Nodes| edges.iter().filter(|edge| nodes.contains(&edge.3)).map(|edge| edge.0).collect();
        let until = |hold: &Nodes, goal: &Nodes| {
            let grow = |nodes: &Nodes| Some(nodes | &(hold & &next(nodes))).filter(|grown| grown != nodes);
            std::iter::successors(Some(goal.clone()), grow).last().unwrap()
        };
        let always = |hold: &Nodes| until(hold, &(&(hold - &next(&all)) | &self.find_fair_cycle_nodes(edges, hold, 0)));
        match formula {
            Formula::Atom(atom, _) => all.iter().copied().filter(|&index| self.is_true(atom, &points[index])).collect(),
            Formula::Not(_) => not(&evaluate_operands(formula)[0]),
            Formula::And(_) => evaluate_operands(formula).iter().fold(all.clone(), |left, right| &left & right),
            Formula::Or(_) => evaluate_operands(formula).into_iter().flatten().collect(),
            Formula::SomePath(path) => match (&**path, &evaluate_operands(path)[..]) {
                (Formula::Next(_), [p]) => next(p),
                (Formula::Eventually(_), [p]) => until(&all, p),
                (_, [p]) => always(p),
                (Formula::Until(..), [p, q]) => until(p, q),
                (Formula::WeakUntil(..), [p, q]) => &until(p, q) | &always(p),
                (_, [p, q]) => &until(q, &(p & q)) | &always(q),
                _ => unreachable!(),
            },
            Formula::AllPaths(path) => {
                not(&match (&**path, &evaluate_operands(path).iter().map(not).collect::<Vec<_>>()[..]) {
                    (Formula::Next(_), [not_p]) => next(not_p),
                    (Formula::Eventually(_), [not_p]) => always(not_p),
                    (_, [not_p]) => until(&all, not_p),
                    (Formula::Until(..), [not_p, not_q]) => &until(not_q, &(not_p & not_q)) | &always(not_q),
                    (Formula::WeakUntil(..), [not_p, not_q]) => until(not_q, &(not_p & not_q)),
                    (_, [not_p, not_q]) => until(not_p, not_q),
                    _ => unreachable!(),
                })
            }
            _ => unreachable!("{formula} is not CTL"),
        }
    }
}
