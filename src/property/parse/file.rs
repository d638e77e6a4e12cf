//! Property files: one property a line.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::entry::Entry;
use super::names::Names;
use super::operators::Binding;
use super::parser::Parser;
use super::scanner::{Scanner, starts_comment};
use super::{Logic, MAX_FILE_SIZE, MAX_PROPERTIES, abridged};
use crate::input::{InputError, Source};
use crate::property::{Formula, Property, Question, ocl};
use crate::wording::single_spaced;

#[derive(Clone, Copy)]
enum Kind {
    Formula(Logic),
    Bound,
}

const KINDS: &[(&str, Kind)] = &[
    ("invariant,invarspec", Kind::Formula(Logic::Invariant)),
    ("reach,reachable", Kind::Formula(Logic::Reach)),
    ("ltl,ltlspec", Kind::Formula(Logic::Ltl)),
    ("ctl,ctlspec,spec", Kind::Formula(Logic::Ctl)),
    ("bound", Kind::Bound),
];

/// Reads every line, up to one past the limit on their number. An invalid line does not affect the others.
pub fn read(source: &Source, names: &Names<'_>) -> Result<Vec<Entry>, InputError> {
    let mut parsed_entries = Vec::new();
    let mut used_names = FxHashSet::default();
    let mut total_size = 0;
    let is_graph = ocl::suits(names.model);
    for range in entries(&source.text, is_graph) {
        let scanner = Scanner::new(source, range.clone());
        if scanner.rest().is_empty() || parsed_entries.len() > MAX_PROPERTIES {
            continue;
        }
        let plain = || read_line(Parser::new(scanner, names));
        let result = if is_graph { read_ocl(source, scanner.position()..range.end, names, plain) } else { plain() };
        let result = result.and_then(|property| {
            if used_names.insert(property.name.clone()) {
                return Ok(property);
            }
            let cause = format!("an earlier property is also named \"{}\"", abridged(&property.name));
            Err(scanner.error_at(scanner.position(), cause).remedy("give each its own name"))
        });
        total_size += result.as_ref().map_or(0, |property| question_size(&property.question));
        if total_size > MAX_FILE_SIZE {
            let cause = format!("the formulas have more than {MAX_FILE_SIZE} operators and atoms once written out");
            return Err(scanner.error_at(scanner.position(), cause).remedy("put them into several files"));
        }
        parsed_entries.push(Entry::new(result, names, || {
            abridged(&leading_name(&mut { scanner }).ok().flatten().unwrap_or_else(|| single_spaced(scanner.rest())))
        }));
    }
    Ok(parsed_entries)
}

fn question_size(question: &Question) -> usize {
    fn size(formula: &Formula) -> usize {
        1 + formula.operands().into_iter().map(size).sum::<usize>()
    }
    match question {
        Question::Invariant(formula) | Question::Reach(formula) | Question::Ltl(formula) | Question::Ctl(formula) => {
            size(formula)
        }
        Question::Ocl(constraint) => constraint.expansion().map_or(1, size),
        _ => 1,
    }
}

/// The range of each line. With `continues`, it takes in the lines after it that are indented further.
fn entries(text: &str, continues: bool) -> Vec<Range<usize>> {
    let (mut entries, mut start, mut margin) = (Vec::<Range<usize>>::new(), 0, usize::MAX);
    for line in text.split(['\n', '\r']) {
        let (content, end) = (line.trim_start(), start + line.len());
        let indent = line.len() - content.len();
        match entries.last_mut() {
            Some(last) if continues && indent > margin => last.end = end,
            _ if content.is_empty() || starts_comment(content) => {}
            _ => {
                entries.push(start..end);
                margin = indent;
            }
        }
        start = end + 1;
    }
    entries
}

/// `name: kind expression`, where the name and the kind may be left out, and the expression is cOCL or else `plain`.
fn read_ocl(
    source: &Source,
    entry: Range<usize>,
    names: &Names<'_>,
    plain: impl FnOnce() -> Result<Property, InputError>,
) -> Result<Property, InputError> {
    let (text, mut scanner) = (&source.text[entry.clone()], Scanner::new(source, entry.clone()));
    // A colon is also OCL's, in `let x : T`, `context C inv:`, `E::literal`, declarations and strings.
    let has_name = text.split_once(':').is_some_and(|(name, rest)| {
        let is_declaration = name.split_whitespace().rev().nth(1) == Some("let") || name.starts_with("context ");
        name.starts_with('"') || !(rest.starts_with(':') || is_declaration || name.contains(['(', '{', '\'', '=']))
    });
    let name = if has_name { leading_name(&mut scanner)? } else { None };
    let (start, mut ahead) = (scanner.position(), scanner);
    let is_word = scanner.rest()[scanner.word().len()..].starts_with(char::is_whitespace);
    let (logic, body) = match ahead.eat_any(KINDS).filter(|_| is_word) {
        Some(Kind::Formula(logic)) => (logic, ahead.position()),
        Some(Kind::Bound) => return plain(),
        None => (Logic::Ctl, start),
    };
    let property = ocl::parse_or(logic, (source, body..entry.end), names.model, plain)?;
    Ok(match property.question {
        Question::Ocl(_) => {
            let name =
                name.unwrap_or_else(|| single_spaced(&format!("{} {}", &source.text[start..body], property.name)));
            Property { name, ..property }
        }
        _ => property,
    })
}

fn read_line(mut parser: Parser<'_>) -> Result<Property, InputError> {
    let start = parser.scanner.position();
    let mut name = leading_name(&mut parser.scanner)?;
    let kind = kind(&mut parser);
    let mut is_braced = false;
    if kind.is_some() && name.is_none() {
        // NuSMV's `LTLSPEC NAME n := formula`, and SPIN's `ltl n { formula }`.
        let mut ahead = parser.scanner;
        let opening = if ahead.eat("name") { ":=" } else { "{" };
        let word = ahead.word();
        ahead.advance(word.len());
        if !word.is_empty() && ahead.eat(opening) {
            (name, parser.scanner, is_braced) = (Some(word.to_owned()), ahead, opening == "{");
        }
    }
    let question = match kind {
        Some(Kind::Bound) => Question::Bound(parser.number(Binding::Nothing)?.0),
        Some(Kind::Formula(logic)) => parser.question(Some(logic))?,
        None => parser.question(None)?,
    };
    if is_braced {
        parser.scanner.expect("}")?;
    }
    let name = name.unwrap_or_else(|| single_spaced(parser.scanner.since(start)));
    parser.finish()?;
    Ok(Property { name, question })
}

/// Takes the word that says what kind of property follows, unless it starts a name of the model's.
fn kind(parser: &mut Parser<'_>) -> Option<Kind> {
    let mut ahead = parser.scanner;
    let kind = ahead.eat_any(KINDS)?;
    let word = parser.scanner.word();
    let is_operand = |name: &str| name.len() > word.len() || Parser::new(ahead, parser.names).infix_ahead().is_some();
    if parser.names.longest_at(parser.scanner.rest()).is_some_and(is_operand) {
        return None;
    }
    parser.scanner = ahead;
    Some(kind)
}

/// Takes `name:`, if the line has a colon outside quotes, brackets and comments.
fn leading_name(scanner: &mut Scanner<'_>) -> Result<Option<String>, InputError> {
    let line = scanner.rest();
    let (mut is_quoted, mut is_bracketed) = (false, false);
    for (offset, letter) in line.char_indices() {
        let rest = &line[offset..];
        match letter {
            '"' | '“' | '”' | '„' | '«' | '»' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '[' | ']' => is_bracketed = letter == '[',
            '#' if rest[1..].starts_with(|next: char| next.is_ascii_digit()) => {}
            _ if starts_comment(rest) || rest.starts_with("/*") || rest.starts_with(":=") => break,
            ':' if !is_bracketed => {
                let mut ahead = *scanner;
                let quoted = ahead.quoted()?.filter(|_| ahead.rest().starts_with(':'));
                let name = single_spaced(quoted.as_deref().unwrap_or(&line[..offset]));
                scanner.advance(offset + 1);
                return Ok(Some(name).filter(|name| !name.is_empty()));
            }
            _ => {}
        }
    }
    Ok(None)
}
