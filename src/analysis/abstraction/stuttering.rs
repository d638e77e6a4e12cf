//! A syntactic test for LTL formulas that inserting or deleting silent steps cannot change.
//!
//! A step is silent if it makes no event of the formula true.

use crate::property::{Atom, Formula};

/// The truth value that a formula has after a silent step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SilentValue {
    Constant(bool),
    /// Its value after the next step that is not silent.
    Following,
    /// Its value after the last step that was not silent.
    Preceding,
    /// A Boolean combination of both.
    Mixed,
}

/// Whether `formula` has one truth value on all runs that differ only in silent steps. `false` may be conservative.
pub(super) fn ignores_silent_steps(formula: &Formula) -> bool {
    classify(formula).is_some()
}

/// `None` if the value of `formula` may depend on the number of silent steps.
fn classify(formula: &Formula) -> Option<SilentValue> {
    use SilentValue::{Constant, Following, Preceding};
    // `left U right` skips silent steps if they satisfy `left` and not `right`. Its dual has `polarity` false.
    let skip = |left, right, polarity: bool, direction| {
        let is_skipped = left == Constant(polarity) && (right == Constant(!polarity) || right == direction);
        (is_skipped || (left == direction && right == direction)).then_some(direction)
    };
    match formula {
        Formula::Atom(Atom::Event(_), _) => Some(Constant(false)),
        Formula::Atom(Atom::State(value), _) => value.as_const().map(|value| Constant(value != 0)),
        Formula::Not(inner) => Some(match classify(inner)? {
            Constant(truth) => Constant(!truth),
            other => other,
        }),
        Formula::And(operands) => classify_junction(operands, true),
        Formula::Or(operands) => classify_junction(operands, false),
        Formula::Next(inner) => classify(inner).filter(|&value| value == Following),
        Formula::Eventually(inner) => skip(Constant(true), classify(inner)?, true, Following),
        Formula::Always(inner) => skip(Constant(false), classify(inner)?, false, Following),
        Formula::Until(left, right) | Formula::WeakUntil(left, right) => {
            skip(classify(left)?, classify(right)?, true, Following)
        }
        Formula::Release(left, right) => skip(classify(left)?, classify(right)?, false, Following),
        Formula::Once(inner) => skip(Constant(true), classify(inner)?, true, Preceding),
        Formula::Historically(inner) => skip(Constant(false), classify(inner)?, false, Preceding),
        Formula::Since(left, right) => skip(classify(left)?, classify(right)?, true, Preceding),
        Formula::Yesterday(_) | Formula::AllPaths(_) | Formula::SomePath(_) => None,
    }
}

/// Classifies a conjunction if `neutral` is true, and a disjunction otherwise.
fn classify_junction(operands: &[Formula], neutral: bool) -> Option<SilentValue> {
    let (identity, absorbing) = (SilentValue::Constant(neutral), SilentValue::Constant(!neutral));
    operands.iter().try_fold(identity, |combined, operand| {
        Some(match classify(operand)? {
            value if value == absorbing || combined == absorbing => absorbing,
            value if value == identity => combined,
            value if combined == identity || combined == value => value,
            _ => SilentValue::Mixed,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::ignores_silent_steps;
    use crate::input::Source;
    use crate::model::{Meaning, ModelBuilder, Rule};
    use crate::property::{Logic, Question, parse};

    #[test]
    fn patterns_ignore_silent_steps_and_formulas_that_count_steps_do_not() {
        let mut builder = ModelBuilder::new("events");
        for name in ["a", "b"] {
            let rule = builder.rule(Rule::new(name));
            builder.name(name, Meaning::Event(vec![rule]));
        }
        let model = builder.build().unwrap();
        let classify_text = |text: &str| match parse(Logic::Ltl, &Source::new("rule", text), &model).unwrap().question {
            Question::Ltl(formula) => ignores_silent_steps(&formula),
            other => panic!("{text} is {other:?}"),
        };
        for text in
            ["a leads to b", "a precedes b", "a excludes b", "a at most 2 times", "!b U a", "F(a && X F a)", "G F a"]
        {
            assert!(classify_text(text), "{text}");
        }
        for text in ["G(a -> X b)", "a U b", "G(a -> (a U b))", "G(b -> Y a)", "F G a", "G(a -> F[1:2] b)", "F !a"] {
            assert!(!classify_text(text), "{text}");
        }
    }
}
