//! The values that each variable is expected to take. They are an estimate: the kernel reports any value beyond them.

use super::interval::Interval;
use super::layout::Encoding;
use super::{Layout, System};
use crate::model::{Node, Statement, Target, VarId};

/// The most values of a variable that gets a field for all of them in a quotient.
const MAX_SHORT_RANGE: i64 = 256;

/// The values seen in one variable.
#[derive(Clone, Copy, Debug)]
pub(super) struct ValueRange {
    /// The declared range.
    pub range: Interval,
    hull: Interval,
    /// The hull after rotating the range by half, in which a byte's 255 lies next to its 0.
    rotated_hull: Interval,
    /// Whether some rule assigns a computed value, so that more values may still occur.
    pub is_computed: bool,
    /// Whether some rule computes it from its own value, so that random walks are likely to miss its extreme values.
    pub is_counter: bool,
    /// How often a value fell outside the variable's field.
    pub overflow_count: u32,
}

impl ValueRange {
    fn new(range: Interval, initial: i32) -> Self {
        let hull = Interval::point(initial);
        let rotated_hull = Interval::point(rotate_value(range, initial.into()));
        Self { range, hull, rotated_hull, is_computed: false, is_counter: false, overflow_count: 0 }
    }

    fn include(&mut self, value: i32) -> bool {
        let old_hulls = (self.hull, self.rotated_hull);
        self.hull = self.hull.hull(Interval::point(value));
        self.rotated_hull = self.rotated_hull.hull(Interval::point(rotate_value(self.range, value.into())));
        old_hulls != (self.hull, self.rotated_hull)
    }

    /// Whether only 0 and 1 have been seen.
    pub fn is_flag(&self) -> bool {
        self.hull.within(Interval::BOOLEAN)
    }

    /// Whether spare bits are likely to be of use. A flag is seldom a counter.
    pub fn may_grow(&self) -> bool {
        self.is_computed && (self.get_shortest_cover().1 > 2 || self.overflow_count > 0)
    }

    /// The union for two variables with the same declared range.
    pub fn merge(self, other: Self) -> Self {
        Self {
            hull: self.hull.hull(other.hull),
            rotated_hull: self.rotated_hull.hull(other.rotated_hull),
            is_computed: self.is_computed || other.is_computed,
            overflow_count: self.overflow_count.max(other.overflow_count),
            ..self
        }
    }

    /// The first value of the shortest interval that covers the values seen, and its length.
    /// It may wrap around from the range's end to its start.
    pub fn get_shortest_cover(&self) -> (i64, i64) {
        let get_code_count = |interval: Interval| (interval.count() as u64).next_power_of_two();
        if (self.range.count() as u64).is_power_of_two()
            && get_code_count(self.rotated_hull) < get_code_count(self.hull)
        {
            (rotate_value(self.range, self.rotated_hull.low), self.rotated_hull.count())
        } else {
            (self.hull.low, self.hull.count())
        }
    }
}

fn rotate_value(range: Interval, value: i64) -> i64 {
    range.low + ((value - range.low) ^ (range.count() / 2))
}

/// The value range of every variable of a system.
#[derive(Clone, Debug)]
pub struct ValueRanges(pub(super) Vec<ValueRange>);

impl ValueRanges {
    /// The initial values alone.
    pub fn from_initial_values(system: &System) -> Self {
        let variables = system.model().variables().iter();
        let mut value_ranges =
            Self(variables.map(|variable| ValueRange::new((&variable.range).into(), variable.initial)).collect());
        if let Some(observer) = system.observer() {
            (0..observer.automaton.states as i32).for_each(|state| _ = value_ranges.include(observer.variable, state));
        }
        value_ranges
    }

    /// The initial values and the constants that rules assign.
    pub fn from_assignments(system: &System) -> Self {
        let mut value_ranges = Self::from_initial_values(system);
        let mut record_assignment = |variable: VarId, constant: Option<i32>| match constant {
            Some(value) => _ = value_ranges.include(variable, value),
            None => value_ranges.0[variable.index()].is_computed = true,
        };
        for rule in system.rules() {
            rule.visit_statements(&mut |statement| match statement {
                Statement::Assign(Target::Var(variable), value) => record_assignment(*variable, value.as_const()),
                // Such an array's elements share one value range, so the first can stand for all.
                Statement::Assign(Target::Element(array, _), value) => record_assignment(array.first, value.as_const()),
                _ => {}
            });
        }
        for rule in system.rules() {
            rule.visit_statements(&mut |statement| {
                if let Statement::Assign(Target::Var(variable), value) = statement {
                    let range = &mut value_ranges.0[variable.index()];
                    value.visit(&mut |operand| range.is_counter |= *operand.node() == Node::Var(*variable));
                }
            });
        }
        if let Some(symmetry) = system.model().canonicaliser().and(system.model().symmetry()) {
            // A renaming can bring any value of a short range to a variable that it moves.
            for &variable in symmetry.generators.iter().flat_map(|generator| generator.keys()) {
                let range = &system.model().variable(variable).range;
                if Interval::from(range).count() <= MAX_SHORT_RANGE {
                    range.clone().for_each(|value| _ = value_ranges.include(variable, value));
                }
            }
        }
        value_ranges
    }

    /// Expects `value` in `variable`, unless it is out of range. Returns whether that extends the range.
    pub fn include(&mut self, variable: VarId, value: i32) -> bool {
        let value_range = &mut self.0[variable.index()];
        Interval::point(value).within(value_range.range) && value_range.include(value)
    }

    /// Records that a layout could not represent a value of `variable`. Repeated overflows add spare bits.
    pub fn record_overflow(&mut self, variable: VarId) {
        self.0[variable.index()].overflow_count += 1;
    }

    /// Expects the values of `state`.
    pub fn include_state(&mut self, state: &[i32]) {
        (0..).map(VarId).zip(state).for_each(|(variable, &value)| _ = self.include(variable, value));
    }

    /// Expects every value that a field of `layout` can hold.
    pub fn include_layout(&mut self, layout: &Layout) {
        for (variable, encoding) in layout.encodings() {
            let values = match encoding {
                Encoding::Plain(field) => {
                    // Besides the ends of the field, the points at which either hull wraps around.
                    let Interval { low, high } = self.0[variable.index()].range;
                    let middle = low + (high - low + 1) / 2;
                    let wrap_points = [low, middle - 1, middle, high].map(|value| value as i32);
                    let ends = [0, field.domain.max_code].map(|code| field.domain.value(code));
                    wrap_points.into_iter().filter(|&value| field.domain.code(value).is_some()).chain(ends).collect()
                }
                Encoding::Member(..) => vec![0, 1],
                Encoding::Derived(_) => Vec::new(),
            };
            values.into_iter().for_each(|value| _ = self.include(variable, value));
        }
    }

    /// Makes the next layout a superset of `layout` with spare bits for every counter, so that it is unlikely to
    /// overflow in turn.
    pub fn reserve_headroom(&mut self, layout: &Layout) {
        for range in self.0.iter_mut().filter(|range| range.may_grow()) {
            range.overflow_count = if range.overflow_count == 0 { 2 } else { range.overflow_count + 4 };
        }
        self.include_layout(layout);
    }
}
