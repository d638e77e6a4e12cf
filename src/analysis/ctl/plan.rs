//! A CTL formula in terms of three existential operators, and which of its parts stay readable for the explanation.

use std::collections::VecDeque;
use std::ops;

use crate::analysis::events::Events;
use crate::engine::{CycleBits, Stop};
use crate::model::{Expr, Interpreter};
use crate::property::Formula;

/// The most nodes of one formula that keep a bit of the marks, besides the root.
const MAX_PINS: u8 = 8;
/// The same under fairness, where the witness of a weak until needs up to three.
const MAX_FAIR_PINS: u8 = 12;
/// A formula with more temporal operators than this takes all bits of the marks, to evaluate its operands in parallel.
const MAX_SERIAL_OPERATORS: usize = 8;

/// A node of a [`Plan`], or its negation.
#[derive(Clone, Copy)]
pub struct Operand {
    pub node: usize,
    pub negated: bool,
}

impl ops::Not for Operand {
    type Output = Self;

    fn not(self) -> Self {
        Self { negated: !self.negated, ..self }
    }
}

/// `E[hold U goal]` and its variants.
#[derive(Clone, Copy)]
pub struct Until {
    pub hold: Operand,
    pub goal: Operand,
    /// Whether a maximal path on which `hold` stays true will do too.
    pub is_weak: bool,
    /// Whether `hold` must still be true at the goal.
    pub is_inclusive: bool,
}

/// What a node computes.
#[derive(Clone)]
pub enum Operator {
    Condition(Expr),
    All(Vec<Operand>),
    /// `EX`.
    Next(Operand),
    Until(Until),
}

/// A set of states.
pub struct Node<'f> {
    pub operator: Operator,
    /// The user's sub-formula that it stands for, and that formula's truth where the node is true.
    pub source: Option<(&'f Formula, bool)>,
    /// The bit of a mark that holds it in the end, counted from the formula's first.
    pub pin: Option<u8>,
    /// For a weak until under fairness, the bit that holds the states that its cycle elimination has left.
    pub cycle_pin: Option<u8>,
    /// Whether no temporal operator is above it, so that it is read only in the initial state.
    pub is_outermost: bool,
    /// The bits that computing it takes (Sethi and Ullman, 1970).
    pub register_count: u8,
}

/// One formula, ready to be evaluated.
pub struct Plan<'f> {
    /// Each node comes after its operands.
    pub nodes: Vec<Node<'f>>,
    pub root: Operand,
    /// The bits of a mark that it takes in all.
    pub width: u8,
    /// The last of those, which neither its registers nor its pins take.
    pub spare_bits: ops::Range<u8>,
    /// If its truth depends on fairness, where it looks for cycles. Its window is then the whole mark.
    pub cycle_bits: Option<CycleBits>,
}

/// How the unknown successors of a state that is cut off are approximated.
#[derive(Clone, Copy)]
pub struct Approximation<'a> {
    /// True in those states.
    pub cutoff: &'a Expr,
    /// Whether the formula counts as true where it may be.
    pub is_upper_bound: bool,
}

impl<'f> Plan<'f> {
    /// The plan for `formula`. With `has_fairness`, only fair paths count.
    pub fn new(
        formula: &'f Formula,
        events: &Events,
        approximation: Approximation<'_>,
        has_fairness: bool,
    ) -> Result<Self, Stop> {
        let mut plan = Self {
            nodes: Vec::new(),
            root: Operand { node: 0, negated: false },
            width: 0,
            spare_bits: 0..0,
            cycle_bits: None,
        };
        plan.root = plan.lower_formula(formula, events, approximation)?;
        plan.flag_outermost();
        // Every finite path has a fair continuation, so fairness changes only the operators about infinite ones.
        let is_fair = has_fairness
            && plan.nodes.iter().any(|node| matches!(node.operator, Operator::Until(until) if until.is_weak));
        plan.assign_pins(is_fair);
        if is_fair {
            // The extraction of a cycle takes three more bits and a payload. A wider plan fits no window.
            plan.cycle_bits = Some(CycleBits { alive_index: plan.width });
            plan.width = (plan.width + 4).max(32);
        } else if plan.nodes.iter().filter(|node| node.operator.is_temporal()).count() > MAX_SERIAL_OPERATORS {
            plan.spare_bits = plan.width..plan.width.max(32);
            plan.width = plan.spare_bits.end;
        }
        Ok(plan)
    }

    /// The truth of `operand` in `state`, if the state and its mark tell.
    pub fn evaluate(
        &self,
        operand: Operand,
        interpreter: &Interpreter,
        state: &[i32],
        mark: Option<u32>,
    ) -> Option<bool> {
        let node = &self.nodes[operand.node];
        let truth = match (&node.operator, node.pin.zip(mark)) {
            (_, Some((pin, mark))) => Some(mark >> pin & 1 == 1),
            (Operator::Condition(condition), _) => interpreter.holds(condition, state).ok(),
            (Operator::All(operands), _) => {
                let truths: Vec<_> =
                    operands.iter().map(|&operand| self.evaluate(operand, interpreter, state, mark)).collect();
                if truths.contains(&Some(false)) { Some(false) } else { (!truths.contains(&None)).then_some(true) }
            }
            _ => None,
        };
        truth.map(|truth| truth != operand.negated)
    }

    /// Whether `operand` is true in every state by its form.
    pub fn is_always_true(&self, operand: Operand) -> bool {
        let Operator::Condition(condition) = &self.nodes[operand.node].operator else { return false };
        condition.as_const().is_some_and(|value| (value != 0) != operand.negated)
    }

    /// `operand` as a condition on the state, if it is one.
    pub fn as_condition(&self, operand: Operand) -> Option<Expr> {
        let Operator::Condition(condition) = &self.nodes[operand.node].operator else { return None };
        Some(if operand.negated { !condition.clone() } else { condition.clone() })
    }

    /// Whether `until` is `EF goal`.
    pub fn is_eventually(&self, until: Until) -> bool {
        !until.is_weak && self.is_always_true(until.hold)
    }

    /// Whether the witness of `until` may be an infinite path that must be fair.
    pub fn requires_fair_path(&self, until: Until) -> bool {
        until.is_weak && self.cycle_bits.is_some()
    }

    /// The condition `p` of each `EF p` inside another temporal operator.
    pub fn iter_nested_goals(&self) -> impl Iterator<Item = Expr> {
        self.nodes.iter().filter(|node| !node.is_outermost).filter_map(|node| match node.operator {
            Operator::Until(until) if self.is_eventually(until) => self.as_condition(until.goal),
            _ => None,
        })
    }

    /// Its conditions on the state.
    pub fn iter_conditions(&self) -> impl Iterator<Item = &Expr> {
        self.nodes
            .iter()
            .filter_map(|node| if let Operator::Condition(condition) = &node.operator { Some(condition) } else { None })
    }

    fn lower_formula(
        &mut self,
        formula: &'f Formula,
        events: &Events,
        approximation: Approximation<'_>,
    ) -> Result<Operand, Stop> {
        let dual = Approximation { is_upper_bound: !approximation.is_upper_bound, ..approximation };
        let mut lower_operands = |formula: &'f Formula| -> Result<Vec<_>, _> {
            formula.operands().into_iter().map(|operand| self.lower_formula(operand, events, approximation)).collect()
        };
        let operand = match (events.condition(formula), formula) {
            (Some(condition), _) => self.add_node(Operator::Condition(condition)),
            (_, Formula::Not(inner)) => return self.lower_formula(inner, events, dual).map(|inner| !inner),
            (_, Formula::And(_)) => lower_operands(formula).map(|operands| self.add_node(Operator::All(operands)))?,
            (_, Formula::Or(_)) => lower_operands(formula).map(|operands| self.add_disjunction(operands))?,
            (_, Formula::SomePath(path)) => {
                lower_operands(path).and_then(|operands| self.lower_path(path, &operands, false, approximation))?
            }
            (_, Formula::AllPaths(path)) => {
                !lower_operands(path).and_then(|operands| self.lower_path(path, &operands, true, dual))?
            }
            _ => return Err(build_not_ctl_error(formula)),
        };
        self.nodes[operand.node].source.get_or_insert((formula, !operand.negated));
        Ok(operand)
    }

    /// `E path`, or `E !path` if `negated`.
    fn lower_path(
        &mut self,
        path: &Formula,
        operands: &[Operand],
        negated: bool,
        approximation: Approximation<'_>,
    ) -> Result<Operand, Stop> {
        let operands: Vec<_> = operands.iter().map(|&operand| if negated { !operand } else { operand }).collect();
        let has_cutoff = approximation.cutoff.as_const() != Some(0);
        let (mut hold, mut goal, is_weak, is_inclusive) = match (path, negated, &operands[..]) {
            (Formula::Next(_), _, &[inner]) => {
                let next = self.add_node(Operator::Next(inner));
                return Ok(if has_cutoff && approximation.is_upper_bound {
                    self.add_or_cutoff(next, approximation)
                } else {
                    next
                });
            }
            (Formula::Eventually(_), false, &[goal]) | (Formula::Always(_), true, &[goal]) => {
                (self.add_node(Operator::Condition(true.into())), goal, false, false)
            }
            (Formula::Eventually(_) | Formula::Always(_), _, &[hold]) => {
                (hold, self.add_node(Operator::Condition(false.into())), true, false)
            }
            (Formula::Until(..), false, &[hold, goal]) | (Formula::Release(..), true, &[hold, goal]) => {
                (hold, goal, false, false)
            }
            (Formula::Until(..) | Formula::Release(..), _, &[goal, hold]) => (hold, goal, true, true),
            (Formula::WeakUntil(..), false, &[hold, goal]) => (hold, goal, true, false),
            (Formula::WeakUntil(..), true, &[goal, hold]) => (hold, goal, false, true),
            _ => return Err(build_not_ctl_error(path)),
        };
        // To the sweeps a state that is cut off is the end of a path, which suits a weak until and not a strong one.
        match (has_cutoff, approximation.is_upper_bound, is_weak) {
            (true, true, false) => goal = self.add_or_cutoff(goal, approximation),
            (true, false, true) => hold = !self.add_or_cutoff(!hold, approximation),
            _ => {}
        }
        Ok(self.add_node(Operator::Until(Until { hold, goal, is_weak, is_inclusive })))
    }

    fn add_or_cutoff(&mut self, operand: Operand, approximation: Approximation<'_>) -> Operand {
        let cut_off = self.add_node(Operator::Condition(approximation.cutoff.clone()));
        self.add_disjunction(vec![operand, cut_off])
    }

    fn add_disjunction(&mut self, operands: Vec<Operand>) -> Operand {
        !self.add_node(Operator::All(operands.into_iter().map(|operand| !operand).collect()))
    }

    fn add_node(&mut self, operator: Operator) -> Operand {
        let mut operand_counts: Vec<_> =
            operator.list_operands().iter().map(|operand| self.nodes[operand.node].register_count).collect();
        operand_counts.sort_unstable();
        let register_count = match operand_counts[..] {
            [] => 1,
            [only] => only.max(2),
            [.., second, largest] => largest.max(second + 1),
        };
        self.nodes.push(Node {
            operator,
            source: None,
            pin: None,
            cycle_pin: None,
            is_outermost: false,
            register_count,
        });
        Operand { node: self.nodes.len() - 1, negated: false }
    }

    fn flag_outermost(&mut self) {
        let mut stack = vec![self.root];
        while let Some(operand) = stack.pop() {
            let node = &mut self.nodes[operand.node];
            node.is_outermost = true;
            if let Operator::All(operands) = &node.operator {
                stack.extend(operands);
            }
        }
    }

    fn allocate_bit(&mut self) -> u8 {
        self.width += 1;
        self.width - 1
    }

    /// Pins the outermost temporal nodes, and the goals of the outermost searches, so that paths can lead to them.
    fn assign_pins(&mut self, is_fair: bool) {
        self.width = self.nodes[self.root.node].register_count;
        self.nodes[self.root.node].pin = Some(0);
        let limit = self.width + if is_fair { MAX_FAIR_PINS } else { MAX_PINS };
        let mut queue = VecDeque::from([(self.root.node, false)]);
        while let Some((index, is_goal)) = queue.pop_front().filter(|_| self.width < limit) {
            let operator = self.nodes[index].operator.clone();
            if (operator.is_temporal() || is_goal) && self.nodes[index].pin.is_none() {
                self.nodes[index].pin = Some(self.allocate_bit());
            }
            if let Operator::Until(Until { goal, is_weak: true, .. }) = operator
                && is_fair
            {
                self.nodes[index].cycle_pin = Some(self.allocate_bit());
                self.nodes[goal.node].pin = (!self.is_always_true(!goal)).then(|| self.allocate_bit());
            }
            let goal = match operator {
                Operator::Until(until) if self.nodes[index].is_outermost && self.is_always_true(until.hold) => {
                    Some(until.goal.node)
                }
                Operator::Until(Until { goal, .. }) | Operator::Next(goal) if index == self.root.node => {
                    Some(goal.node).filter(|&goal| matches!(self.nodes[goal].operator, Operator::All(_)))
                }
                _ => None,
            };
            let operands = operator.list_operands().into_iter();
            queue.extend(operands.map(|operand| (operand.node, Some(operand.node) == goal)));
        }
    }
}

impl Operator {
    fn is_temporal(&self) -> bool {
        matches!(self, Self::Next(_) | Self::Until(_))
    }

    fn list_operands(&self) -> Vec<Operand> {
        match self {
            Self::Condition(_) => Vec::new(),
            Self::All(operands) => operands.clone(),
            Self::Next(inner) => vec![*inner],
            Self::Until(until) => vec![until.goal, until.hold],
        }
    }
}

fn build_not_ctl_error(formula: &Formula) -> Stop {
    Stop::Unavailable(format!("{} is not CTL", crate::property::abridged(&formula.to_string())))
}
