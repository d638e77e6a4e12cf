//! The grammar of declarations, processes and transitions.

use super::cursor::{Cursor, Parsed};
use super::lexer::Token;
use super::syntax::{Assertion, Channel, Declaration, Exchange, Process, System, Transition, Type};
use super::terms::{access, term};
use crate::input::Source;

/// The most values in one message.
const MAX_FIELDS: usize = 256;
/// The most acceptance sets of a generalised Büchi automaton, whose edges have one bit for each.
const MAX_ACCEPTANCE_SETS: usize = u64::BITS as usize;

pub fn parse(source: &Source) -> Parsed<System<'_>> {
    let cursor = &mut Cursor::new(source)?;
    let mut system = System::default();
    while !cursor.eat("system") {
        match cursor.peek().text {
            "const" | "byte" | "int" => system.variables.extend(declarations(cursor)?),
            "channel" => system.channels.extend(channels(cursor)?),
            "process" => system.processes.push(process(cursor)?),
            _ => return Err(cursor.expected("a declaration, a process or `system async;`")),
        }
    }
    if cursor.peek().text == "sync" {
        return Err(cursor.error("`system sync` is not supported").remedy("use `system async` and channels"));
    }
    cursor.expect("async")?;
    if cursor.eat("property") {
        system.property = Some(cursor.name()?);
    }
    cursor.expect(";")?;
    if cursor.peek().text.is_empty() { Ok(system) } else { Err(cursor.expected("nothing after the `system` line")) }
}

fn kind(cursor: &mut Cursor<'_>) -> Parsed<Type> {
    if cursor.eat("byte") {
        Ok(Type::Byte)
    } else if cursor.eat("int") {
        Ok(Type::Int)
    } else {
        Err(cursor.expected("`byte` or `int`"))
    }
}

fn declarations<'s>(cursor: &mut Cursor<'s>) -> Parsed<Vec<Declaration<'s>>> {
    let constant = cursor.eat("const");
    let kind = kind(cursor)?;
    cursor.list(";", |cursor| {
        let name = cursor.name()?;
        let length = cursor.enclosed(("[", "]"), term)?;
        let initial = if cursor.eat("=") { one_or_braced(cursor, term)? } else { Vec::new() };
        Ok(Declaration { name, kind, constant, length, initial })
    })
}

fn one_or_braced<'s, T>(cursor: &mut Cursor<'s>, item: fn(&mut Cursor<'s>) -> Parsed<T>) -> Parsed<Vec<T>> {
    if cursor.eat("{") { cursor.list("}", item) } else { Ok(vec![item(cursor)?]) }
}

fn channels<'s>(cursor: &mut Cursor<'s>) -> Parsed<Vec<Channel<'s>>> {
    cursor.expect("channel")?;
    let fields = if cursor.eat("{") { values(cursor, |cursor| cursor.list("}", kind))? } else { Vec::new() };
    cursor.list(";", |cursor| {
        Ok(Channel { name: cursor.name()?, fields: fields.clone(), capacity: cursor.enclosed(("[", "]"), term)? })
    })
}

fn process<'s>(cursor: &mut Cursor<'s>) -> Parsed<Process<'s>> {
    cursor.expect("process")?;
    let name = cursor.name()?;
    cursor.expect("{")?;
    let mut variables = Vec::new();
    while matches!(cursor.peek().text, "const" | "byte" | "int") {
        variables.extend(declarations(cursor)?);
    }
    cursor.expect("state")?;
    let states = cursor.list(";", Cursor::name)?;
    let mut initial = None;
    let mut acceptance_sets = None;
    let mut committed = Vec::new();
    let mut assertions = Vec::new();
    loop {
        if initial.is_none() && cursor.peek().text == "init" {
            initial = cursor.enclosed(("init", ";"), Cursor::name)?;
        } else if cursor.peek().text == "accept" {
            acceptance_sets = Some(parse_acceptance(cursor, acceptance_sets)?);
        } else if cursor.eat("commit") {
            committed.extend(cursor.list(";", Cursor::name)?);
        } else if cursor.eat("assert") {
            assertions.extend(cursor.list(";", assertion)?);
        } else {
            break;
        }
    }
    let initial = initial.ok_or_else(|| cursor.expected("`init`"))?;
    let mut from = None;
    let transitions =
        if cursor.eat("trans") { cursor.list(";", |cursor| transition(cursor, &mut from))? } else { Vec::new() };
    cursor.expect("}")?;
    // Without `accept`, the one Büchi set is empty.
    let acceptance_sets = acceptance_sets.unwrap_or_else(|| vec![Vec::new()]);
    Ok(Process { name, variables, states, initial, acceptance_sets, committed, assertions, transitions })
}

/// Parses `accept s, t;`, `accept buchi s, t;` or `accept genbuchi (s), (t, u);`. A Büchi list extends `earlier_sets`.
fn parse_acceptance<'s>(
    cursor: &mut Cursor<'s>,
    earlier_sets: Option<Vec<Vec<Token<'s>>>>,
) -> Parsed<Vec<Vec<Token<'s>>>> {
    let keyword = cursor.advance();
    // The name of an acceptance type can also be the name of a state.
    let has_type = !matches!(cursor.peek_second(), "," | ";");
    let sets = match cursor.peek().text {
        "genbuchi" if has_type => {
            cursor.advance();
            cursor.list(";", |cursor| {
                cursor.expect("(")?;
                if cursor.eat(")") { Ok(Vec::new()) } else { cursor.list(")", Cursor::name) }
            })?
        }
        kind @ ("muller" | "rabin" | "streett") if has_type => {
            return Err(cursor.error(format!("`accept {kind}` is not supported")).remedy("use `buchi` or `genbuchi`"));
        }
        kind => {
            if kind == "buchi" && has_type {
                cursor.advance();
            }
            vec![cursor.list(";", Cursor::name)?]
        }
    };
    let refuse = |cause: String| Err(cursor.source.error_at(keyword.offset, cause));
    match earlier_sets {
        None if sets.len() <= MAX_ACCEPTANCE_SETS => Ok(sets),
        None => refuse(format!("`accept` has {} sets, and the limit is {MAX_ACCEPTANCE_SETS}", sets.len())),
        Some(mut earlier_sets) if earlier_sets.len() == 1 && sets.len() == 1 => {
            earlier_sets[0].extend(&sets[0]);
            Ok(earlier_sets)
        }
        Some(_) => refuse("a process with several acceptance sets can have only one `accept`".into()),
    }
}

fn assertion<'s>(cursor: &mut Cursor<'s>) -> Parsed<Assertion<'s>> {
    let state = cursor.name()?;
    cursor.expect(":")?;
    let start = cursor.peek().offset;
    Ok(Assertion { state, condition: term(cursor)?, text: cursor.text_since(start) })
}

/// A transition that names no source state has that of the one before it, `last_from`.
fn transition<'s>(cursor: &mut Cursor<'s>, last_from: &mut Option<Token<'s>>) -> Parsed<Transition<'s>> {
    let offset = cursor.peek().offset;
    let from = match *last_from {
        Some(from) if cursor.peek().text == "->" => from,
        _ => cursor.name()?,
    };
    *last_from = Some(from);
    cursor.expect("->")?;
    let to = cursor.name()?;
    cursor.expect("{")?;
    let guard = cursor.enclosed(("guard", ";"), term)?;
    let sync = cursor.enclosed(("sync", ";"), |cursor| Ok((cursor.name()?, exchange(cursor)?)))?;
    let assignment = |cursor: &mut Cursor<'s>| {
        let target = access(cursor)?;
        cursor.expect("=")?;
        Ok((target, term(cursor)?))
    };
    let effects = if cursor.eat("effect") { cursor.list(";", assignment)? } else { Vec::new() };
    if !cursor.eat("}") {
        return Err(cursor.expected("`}`").remedy("a transition has `guard`, `sync` and `effect`, in this order"));
    }
    Ok(Transition { offset, from, to, guard, sync, effects })
}

fn exchange<'s>(cursor: &mut Cursor<'s>) -> Parsed<Exchange<'s>> {
    if cursor.eat("!") {
        message(cursor, term).map(Exchange::Send)
    } else if cursor.eat("?") {
        message(cursor, access).map(Exchange::Receive)
    } else {
        Err(cursor.expected("`!` or `?`"))
    }
}

fn message<'s, T>(cursor: &mut Cursor<'s>, field: fn(&mut Cursor<'s>) -> Parsed<T>) -> Parsed<Vec<T>> {
    if cursor.peek().text == ";" { Ok(Vec::new()) } else { values(cursor, |cursor| one_or_braced(cursor, field)) }
}

/// The values of one message.
fn values<'s, T>(cursor: &mut Cursor<'s>, list: impl FnOnce(&mut Cursor<'s>) -> Parsed<Vec<T>>) -> Parsed<Vec<T>> {
    let (start, values) = (cursor.peek().offset, list(cursor)?);
    if values.len() > MAX_FIELDS {
        let error = cursor.source.error_at(start, format!("a message has at most {MAX_FIELDS} values"));
        return Err(error.remedy("send several"));
    }
    Ok(values)
}
