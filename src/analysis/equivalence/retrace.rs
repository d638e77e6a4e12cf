//! A given transition system, generated again by an engine.

use crate::engine::{SearchContext, StateGraph, Statistics, Stop};
use crate::lts::{Graph, Labels};
use crate::model::{BinaryOp, Expr, ModelBuilder, Rule};

/// The edges of `graph` that the chosen engine finds from `initial`. `statistics` gets the counts in any case.
///
/// The engine's step k takes a state's edge k, whatever its label, so that many labels cost nothing.
pub fn retrace(
    graph: &Graph,
    initial: u32,
    context: &SearchContext,
    statistics: &mut Statistics,
) -> Result<Graph, Stop> {
    let too_large =
        |cause: String| Stop::Unavailable(format!("is too large for a search, as {cause}; use --engine cpu"));
    let end = i32::try_from(graph.transitions()).map_err(|_| too_large("it has over 2^31 transitions".into()))?;
    let _memory = context.reserve_memory(3 * graph.bytes())?;
    let positions = || (0..graph.states() as u32).map(|state| graph.positions(state));
    let mut builder = ModelBuilder::new("system");
    let state = builder.variable("state", 0..=graph.states() as i32 - 1, initial as i32);
    let firsts = builder.table("firsts", positions().map(|edges| edges.start as i32).collect());
    let degrees = builder.table("degrees", positions().map(|edges| edges.len() as i32).collect());
    // No table may be empty.
    let targets = builder.table("targets", (0..end).map(|at| graph.edge(at as usize).1 as i32).chain([0]).collect());
    let ranks = vec![String::new(); positions().map(|edges| edges.len()).fold(1, usize::max)];
    let target = targets.get(Expr::binary(BinaryOp::Add, firsts.get(state.get()), Expr::choice(0)));
    let rule = Rule { choices: vec![ranks], ..Rule::new("follow") };
    builder.rule(rule.when(degrees.get(state.get()).above(Expr::choice(0))).then([state.set(target)]));
    let model = builder.build().map_err(|error| too_large(error.to_string()))?;

    let found = StateGraph::new(&model, context, statistics)?;
    let numbers: Vec<_> = (0..found.graph.states() as u32).map(|number| found.state(number)[0] as u32).collect();
    let (mut sources, mut labels, mut targets) = (Vec::new(), Labels::default(), Vec::new());
    for (number, &source) in (0..).zip(&numbers) {
        for (rank, target) in found.graph.edges(number) {
            sources.push(source);
            labels.push(graph.edge(graph.positions(source).start + rank as usize).0);
            targets.push(numbers[target as usize]);
        }
    }
    Ok(Graph::from_columns(graph.states(), sources, labels, targets))
}
