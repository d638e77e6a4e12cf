//! The formula files of the Model Checking Contest.

use roxmltree::Node;

use super::entry::Entry;
use super::names::{Names, spelled};
use super::term::too_deep;
use super::{Logic, MAX_FORMULA_SIZE, MAX_NESTING, MAX_PROPERTIES, abridged};
use crate::input::{InputError, Source};
use crate::model::{Expr, Meaning};
use crate::property::{Atom, Formula, Property, Question};

/// Reads every `<property>`, up to one past the limit on their number.
pub fn read(source: &Source, names: &Names<'_>) -> Result<Vec<Entry>, InputError> {
    let document = source.xml()?;
    let (reader, root) = (Reader { source, names }, document.root_element());
    if tag(root) != "property-set" {
        let error = reader.error(root, format!("this is a <{}> document, not a <property-set>", abridged(tag(root))));
        return Err(error.remedy("give a Model Checking Contest formula file, or one property a line"));
    }
    let read_entry = |node| {
        // A misspelt `<property>` is an invalid entry, so that it is not dropped.
        let result =
            if tag(node) == "property" { reader.property(node) } else { Err(reader.unknown(node, "property")) };
        Entry::new(result, names, || reader.child(node, "id").map_or_else(|_| format!("<{}>", tag(node)), text))
    };
    Ok(elements(root).take(MAX_PROPERTIES + 1).map(read_entry).collect())
}

fn tag<'d>(node: Node<'d, '_>) -> &'d str {
    node.tag_name().name()
}

fn elements<'d, 'i>(node: Node<'d, 'i>) -> impl Iterator<Item = Node<'d, 'i>> {
    node.children().filter(Node::is_element)
}

fn text(node: Node<'_, '_>) -> String {
    let parts: String = node.children().filter(Node::is_text).filter_map(|part| part.text()).collect();
    parts.trim().to_owned()
}

struct Reader<'r> {
    source: &'r Source,
    names: &'r Names<'r>,
}

impl Reader<'_> {
    fn property(&self, node: Node<'_, '_>) -> Result<Property, InputError> {
        let name = text(self.child(node, "id")?);
        let [top] = self.operands(self.child(node, "formula")?)?;
        if top.descendants().filter(Node::is_element).count() > MAX_FORMULA_SIZE {
            return Err(self.error(top, format!("the formula has more than {MAX_FORMULA_SIZE} elements")));
        }
        if tag(top) == "place-bound" {
            return Ok(Property { name, question: Question::Bound(self.number(top, 0)?.0) });
        }
        // The logics differ at a deadlock, and `A X p` belongs to both. Only the contest's naming tells them apart.
        let says_ctl = name.contains("CTL");
        let (logic, formula) = match self.formula(top, 0)? {
            Formula::AllPaths(path) => match *path {
                Formula::Always(condition) if condition.is_propositional() => (Logic::Invariant, *condition),
                path if !says_ctl && !path.contains(&Formula::is_quantifier) => (Logic::Ltl, path),
                path => (Logic::Ctl, Formula::AllPaths(path.into())),
            },
            Formula::SomePath(path) => match *path {
                Formula::Eventually(condition) if condition.is_propositional() => (Logic::Reach, *condition),
                path => (Logic::Ctl, Formula::SomePath(path.into())),
            },
            formula => (Logic::Ctl, formula),
        };
        let question = logic.pose(formula).map_err(|(cause, remedy)| self.error(top, cause).remedy(remedy))?;
        Ok(Property { name, question })
    }

    fn formula(&self, node: Node<'_, '_>, depth: usize) -> Result<Formula, InputError> {
        if depth == MAX_NESTING {
            return Err(self.error(node, too_deep()));
        }
        let inside = |node| self.formula(self.operands::<1>(node)?[0], depth + 1).map(Box::new);
        let each = || elements(node).map(|operand| self.formula(operand, depth + 1)).collect::<Result<Vec<_>, _>>();
        let unary = match tag(node) {
            "all-paths" => Formula::AllPaths,
            "exists-path" => Formula::SomePath,
            "globally" => Formula::Always,
            "finally" => Formula::Eventually,
            "next" => Formula::Next,
            "negation" => Formula::Not,
            "conjunction" => return each().map(Formula::And),
            "disjunction" => return each().map(Formula::Or),
            "until" => {
                return Ok(Formula::Until(inside(self.child(node, "before")?)?, inside(self.child(node, "reach")?)?));
            }
            _ => return self.atom(node, depth),
        };
        inside(node).map(unary)
    }

    fn atom(&self, node: Node<'_, '_>, depth: usize) -> Result<Formula, InputError> {
        let (condition, text) = match tag(node) {
            "true" | "false" => return Ok(Formula::constant(tag(node) == "true")),
            "deadlock" => (self.names.deadlock(), "deadlock".to_owned()),
            "is-fireable" => {
                let (conditions, names) = self.named(node, "transition", |meaning| match meaning {
                    Meaning::Event(rules) => Some(self.names.enabled(rules)),
                    _ => None,
                })?;
                (Expr::any(conditions), format!("enabled({})", names.join(", ")))
            }
            "integer-le" => {
                let [left, right] = self.operands(node)?;
                let (left, right) = (self.number(left, depth + 1)?, self.number(right, depth + 1)?);
                (left.0.at_most(right.0), format!("{} <= {}", left.1, right.1))
            }
            _ => return Err(self.unknown(node, "condition")),
        };
        Ok(Formula::Atom(Atom::State(condition), text))
    }

    fn number(&self, node: Node<'_, '_>, depth: usize) -> Result<(Expr, String), InputError> {
        match tag(node) {
            _ if depth >= MAX_NESTING => Err(self.error(node, too_deep())),
            "integer-constant" => {
                let text = text(node);
                let refusal = |_| self.error(node, format!("\"{}\" is not a 32-bit integer", abridged(&text)));
                Ok((text.parse::<i32>().map_err(refusal)?.into(), text))
            }
            "tokens-count" | "place-bound" => {
                let (places, names) = self.named(node, "place", |meaning| match meaning {
                    Meaning::Value(tokens) => Some(tokens.clone()),
                    _ => None,
                })?;
                Ok((Expr::sum(places), names.join(" + ")))
            }
            "integer-sum" => {
                let terms = elements(node).map(|term| self.number(term, depth + 1));
                let (terms, texts): (Vec<_>, Vec<_>) = terms.collect::<Result<_, _>>()?;
                Ok((Expr::sum(terms), texts.join(" + ")))
            }
            "integer-difference" => {
                let [left, right] = self.operands(node)?;
                let (left, right) = (self.number(left, depth + 1)?, self.number(right, depth + 1)?);
                Ok((left.0 - right.0, format!("{} - ({})", left.1, right.1)))
            }
            _ => Err(self.unknown(node, "number")),
        }
    }

    /// What `value` makes of each place or transition that `node` lists, and their names.
    fn named(
        &self,
        node: Node<'_, '_>,
        kind: &str,
        value: impl Fn(&Meaning) -> Option<Expr>,
    ) -> Result<(Vec<Expr>, Vec<String>), InputError> {
        self.child(node, kind)?;
        let read = |item| {
            let name = text(item);
            let meaning = self.names.resolve(&name, |cause| self.error(item, cause))?;
            let value = value(meaning).ok_or_else(|| self.error(item, format!("\"{name}\" is not a {kind}")))?;
            Ok((value, spelled(&name)))
        };
        elements(node).map(read).collect()
    }

    fn child<'d, 'i>(&self, node: Node<'d, 'i>, name: &str) -> Result<Node<'d, 'i>, InputError> {
        let found = elements(node).find(|child| tag(*child) == name);
        found.ok_or_else(|| self.error(node, format!("<{}> has no <{name}>", tag(node))))
    }

    fn operands<'d, 'i, const COUNT: usize>(&self, node: Node<'d, 'i>) -> Result<[Node<'d, 'i>; COUNT], InputError> {
        elements(node).collect::<Vec<_>>().try_into().map_err(|found: Vec<_>| {
            self.error(node, format!("<{}> has {} elements in it, and needs {COUNT}", tag(node), found.len()))
        })
    }

    fn unknown(&self, node: Node<'_, '_>, wanted: &str) -> InputError {
        self.error(node, format!("<{}> is not a {wanted} that statewave knows", abridged(tag(node))))
    }

    fn error(&self, node: Node<'_, '_>, cause: impl Into<String>) -> InputError {
        self.source.error_at(node.range().start, cause)
    }
}
