//! The preprocessor: comments, includes, definitions, procedures and conditions.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::condition;
use super::line::{Budget, Line, lines, sections};
use super::macros::{Macro, Macros, signature};
use super::text::{any_keyword, is_word, keyword};
use crate::input::{InputError, Source};

/// How deep includes and procedures may nest.
const MAX_DEPTH: usize = 32;

/// One `!if`.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    /// No branch has been taken yet.
    Waiting,
    Over,
}

struct Preprocessor<'a> {
    macros: Macros,
    /// The files that are being included, and those that may not be again.
    included: FxHashSet<PathBuf>,
    output: Vec<Line>,
    budget: &'a mut Budget,
    warnings: &'a mut Vec<String>,
}

/// The lines that the body of a diagram stands for.
pub(super) fn run(body: &[Line], budget: &mut Budget, warnings: &mut Vec<String>) -> Result<Vec<Line>, InputError> {
    let included = body.first().and_then(|line| Path::new(&*line.file).canonicalize().ok()).into_iter().collect();
    let mut preprocessor = Preprocessor { macros: Macros::default(), included, output: Vec::new(), budget, warnings };
    preprocessor.process(&uncommented(body), 0)?;
    Ok(preprocessor.output)
}

/// Drops comments, and joins a line that ends in a backslash to the next.
fn uncommented(lines: &[Line]) -> Vec<Line> {
    let mut kept: Vec<Line> = Vec::new();
    let (mut in_comment, mut continues) = (false, false);
    for line in lines.iter() {
        let (mut text, mut rest) = (String::new(), line.text.as_str());
        while !rest.is_empty() && (in_comment || !text.is_empty() || !rest.trim_start().starts_with('\'')) {
            let split = rest.split_once(if in_comment { "'/" } else { "/'" });
            // After other text, only a comment that closes on the same line is one.
            let split = split.filter(|(before, after)| in_comment || before.trim().is_empty() || after.contains("'/"));
            let (before, after) = split.unwrap_or((rest, ""));
            text.push_str(if in_comment { "" } else { before });
            in_comment ^= split.is_some();
            rest = after;
        }
        let text = text.trim();
        let joined = text.strip_suffix('\\').filter(|start| !start.ends_with(['\\', '-']));
        match kept.last_mut().filter(|_| continues) {
            Some(last) => last.text.push_str(joined.unwrap_or(text)),
            None if text.is_empty() => {}
            None => kept.push(Line { text: joined.unwrap_or(text).to_owned(), ..line.clone() }),
        }
        continues = joined.is_some();
    }
    kept
}

impl Preprocessor<'_> {
    fn process(&mut self, lines: &[Line], depth: usize) -> Result<(), InputError> {
        let mut branches = Vec::new();
        let mut lines = lines.iter();
        while let Some(line) = lines.next() {
            self.budget.spend(line.text.len(), line)?;
            if depth > MAX_DEPTH {
                return Err(line.error(format!("includes and procedures nest more than {MAX_DEPTH} deep")));
            }
            let is_active = branches.last().is_none_or(|&branch| branch == Branch::Taken);
            match line.text.strip_prefix('!') {
                Some(directive) if self.branch(directive, line, &mut branches)? => {}
                _ if !is_active => {}
                Some(directive) => self.directive(directive, line, &mut lines, depth)?,
                None => self.emit(line, depth)?,
            }
        }
        Ok(())
    }

    fn emit(&mut self, line: &Line, depth: usize) -> Result<(), InputError> {
        if let Some(body) = self.macros.call(line, self.budget)? {
            return self.process(&body, depth + 1);
        }
        let text = self.macros.expand(&line.text, line, self.budget)?.trim().to_owned();
        self.output.extend((!text.is_empty()).then(|| Line { text, ..line.clone() }));
        Ok(())
    }

    /// Follows a directive of the `!if` family, and says whether it was one.
    fn branch(&mut self, directive: &str, line: &Line, branches: &mut Vec<Branch>) -> Result<bool, InputError> {
        let unopened = || line.error(format!("`{}` has no `!if`", line.text));
        if any_keyword(directive, &["if", "ifdef", "ifndef"]).is_some() {
            let is_active = branches.last().is_none_or(|&branch| branch == Branch::Taken);
            branches.push(if is_active { self.test(directive, line)? } else { Branch::Over });
        } else if any_keyword(directive, &["else if", "else"]).is_some() {
            let branch = branches.last_mut().ok_or_else(unopened)?;
            *branch = if *branch == Branch::Waiting { self.test(directive, line)? } else { Branch::Over };
        } else if keyword(directive, "end if").is_some() {
            branches.pop().ok_or_else(unopened)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn test(&mut self, directive: &str, line: &Line) -> Result<Branch, InputError> {
        let holds = if let Some(name) = keyword(directive, "ifdef") {
            self.macros.has(name)
        } else if let Some(name) = keyword(directive, "ifndef") {
            !self.macros.has(name)
        } else if let Some(text) = any_keyword(directive, &["if", "else if"]) {
            let value = condition::evaluate(text, &self.macros);
            condition::is_true(&value.ok_or_else(|| beyond(line))?)
        } else {
            true
        };
        Ok(if holds { Branch::Taken } else { Branch::Waiting })
    }

    fn directive(
        &mut self,
        directive: &str,
        line: &Line,
        following: &mut std::slice::Iter<Line>,
        depth: usize,
    ) -> Result<(), InputError> {
        let directive = any_keyword(directive, &["unquoted", "final", "global", "local"]).unwrap_or(directive);
        if let Some(path) = any_keyword(directive, &["include", "include_once", "includeurl", "includesub"]) {
            self.include(path, line, depth, keyword(directive, "includesub").is_some())?;
        } else if let Some(path) = keyword(directive, "include_many") {
            self.include(path, line, depth, true)?;
        } else if let Some(definition) = keyword(directive, "define") {
            let (name, parameters, body) = signature(definition);
            self.macros.define(name, Macro::Inline { parameters, body: body.to_owned() });
        } else if let Some(definition) = any_keyword(directive, &["definelong", "procedure", "function"]) {
            let (name, parameters, rest) = signature(definition);
            let is_end = |next: &&Line| {
                any_keyword(&next.text, &["!end definelong", "!end procedure", "!end function"]).is_some()
            };
            let body: Rc<[Line]> = match rest {
                "" => following.take_while(|next| !is_end(next)).cloned().collect(),
                _ => [Line { text: rest.to_owned(), ..line.clone() }].into(),
            };
            let returned = body.first().and_then(|first| keyword(&first.text, "!return"));
            let definition = match returned {
                Some(value) => Macro::Inline { parameters, body: condition::concatenation(value) },
                None => Macro::Lines { parameters: parameters.unwrap_or_default(), body },
            };
            self.macros.define(name, definition);
        } else if let Some(name) = keyword(directive, "undef") {
            self.macros.remove(name);
        } else if let Some((name, is_default, value)) = assignment(directive) {
            if !(is_default && self.macros.has(name)) {
                let body = condition::evaluate(value, &self.macros).unwrap_or_else(|| value.to_owned());
                self.budget.spend(body.len(), line)?;
                self.macros.define(name, Macro::Inline { parameters: None, body });
            }
        } else if any_keyword(directive, &["while", "foreach"]).is_some() {
            return Err(beyond(line));
        }
        Ok(())
    }

    fn include(&mut self, target: &str, line: &Line, depth: usize, may_repeat: bool) -> Result<(), InputError> {
        let target = self.macros.expand(target, line, self.budget)?;
        let (location, part) = target.trim_matches('"').split_once('!').unwrap_or((target.trim_matches('"'), "0"));
        let is_remote = location.contains("://") || location.starts_with(['<', '/', '\\']);
        let folder = Path::new(&*line.file).parent().unwrap_or(Path::new(""));
        let path = (!is_remote).then(|| folder.join(location.replace('\\', "/"))).filter(|path| path.is_file());
        let Some(path) = path.and_then(|path| path.canonicalize().ok()) else {
            let reason = if is_remote { "only files beside the diagram are read" } else { "there is no such file" };
            if !is_styling(location) {
                let error = line.error(format!("{target} cannot be included, because {reason}"));
                return Err(error.remedy("copy the file there, or expand the diagram with `plantuml -preproc` first"));
            }
            self.warnings.push(format!("Line {}: {target} is not included, because {reason}.", line.number));
            return Ok(());
        };
        if self.included.insert(path.clone()) {
            let source = Source::open(&path)?;
            self.budget.spend(source.text.len(), line)?;
            self.process(&uncommented(part_of(&lines(&source)?, part)), depth + 1)?;
            if may_repeat || part != "0" {
                self.included.remove(&path);
            }
        }
        Ok(())
    }
}

/// Whether the included `location` is PlantUML's standard library or is named like a file of styles.
fn is_styling(location: &str) -> bool {
    let location = location.to_lowercase();
    let words = ["skin", "style", "theme", "color", "colour", "font", "icon", "sprite", ".css", "stdlib"];
    location.starts_with('<') || words.iter().any(|word| location.contains(word))
}

fn beyond(line: &Line) -> InputError {
    line.error(format!("`{}` is more than the preprocessor evaluates", line.text))
        .remedy("expand the file with `plantuml -preproc` first")
}

/// The `!startsub` section or the diagram that `part` names or numbers. A file with neither counts whole.
fn part_of<'a>(lines: &'a [Line], part: &str) -> &'a [Line] {
    if let Some(start) = lines.iter().position(|line| keyword(&line.text, "!startsub") == Some(part)) {
        let mut sections = lines[start..].split(|line| keyword(&line.text, "!endsub").is_some());
        return sections.next().unwrap_or_default();
    }
    let is_wanted =
        |number: usize, opening: &Line| part.parse() == Ok(number) || opening.text.contains(&format!("id={part})"));
    let found = sections(lines).enumerate().find(|(number, (opening, _))| is_wanted(*number, opening));
    found.map_or(lines, |(_, (_, body))| body)
}

/// The name and the value of `$name = value`, and whether it is written `?=`.
fn assignment(directive: &str) -> Option<(&str, bool, &str)> {
    let (left, value) = directive.split_once('=')?;
    let name = left.trim_end_matches('?').trim();
    name.chars().all(|letter| is_word(letter) || letter == '$').then(|| (name, left.ends_with('?'), value.trim()))
}
