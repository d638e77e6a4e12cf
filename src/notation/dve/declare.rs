//! Gives every variable, channel and process its place in the state, and its name for properties.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::Token;
use super::scope::{ChannelScope, ProcessScope, Storage, Symbols};
use super::syntax::{Channel, Declaration, Process, System, Term, Transition};
use crate::input::{InputError, Source};
use crate::model::{BuildError, MAX_VARIABLES, Meaning, ModelBuilder};

/// The most elements in one array or buffer.
const MAX_LENGTH: i32 = u16::MAX as i32;

/// A variable's process, if it is local, and its name.
type Key<'s> = (Option<&'s str>, &'s str);

pub fn declare<'s>(
    source: &'s Source,
    system: &System<'s>,
    builder: &mut ModelBuilder,
) -> Result<Symbols<'s>, InputError> {
    let symbols = Symbols {
        source,
        globals: FxHashMap::default(),
        channels: FxHashMap::default(),
        processes: FxHashMap::default(),
    };
    let mut declarer = Declarer { symbols, builder, assigned: assigned(system), elements: 0 };
    system.variables.iter().try_for_each(|declaration| declarer.variable(None, declaration))?;
    system.channels.iter().try_for_each(|channel| declarer.channel(channel))?;
    system.processes.iter().try_for_each(|process| declarer.process(process, system.is_property(process)))?;
    Ok(declarer.symbols)
}

fn assigned<'s>(system: &System<'s>) -> FxHashSet<Key<'s>> {
    let mut assigned = FxHashSet::default();
    for process in &system.processes {
        let locals: FxHashSet<_> = process.variables.iter().map(|local| local.name.text).collect();
        let names = process.transitions.iter().flat_map(Transition::targets).map(|target| target.name.text);
        assigned.extend(names.map(|name| (locals.contains(name).then_some(process.name.text), name)));
    }
    assigned
}

struct Declarer<'s, 'b> {
    symbols: Symbols<'s>,
    builder: &'b mut ModelBuilder,
    assigned: FxHashSet<Key<'s>>,
    /// The elements of all arrays and buffers so far.
    elements: usize,
}

impl<'s> Declarer<'s, '_> {
    fn variable(&mut self, process: Option<&'s str>, declaration: &Declaration<'s>) -> Result<(), InputError> {
        let name = declaration.name;
        let full_name = process.map_or_else(|| name.text.to_owned(), |process| format!("{process}->{}", name.text));
        let (storage, meaning) = self.storage(process, declaration, &full_name)?;
        self.builder.name(full_name, meaning.clone());
        let variables = match process.and_then(|process| Some(process).zip(self.symbols.processes.get_mut(process))) {
            None => &mut self.symbols.globals,
            Some((process, scope)) => {
                if !scope.states.contains_key(name.text) {
                    self.builder.name(format!("{process}.{}", name.text), meaning);
                }
                &mut scope.locals
            }
        };
        insert_once(self.symbols.source, variables, name, storage)
    }

    fn storage(
        &mut self,
        process: Option<&'s str>,
        declaration: &Declaration<'s>,
        full_name: &str,
    ) -> Result<(Storage, Meaning), InputError> {
        let &Declaration { name, kind, constant, .. } = declaration;
        let length = declaration.length.as_ref().map(|length| self.length(process, length, 1, 1)).transpose()?;
        let mut values = vec![0; length.map_or(1, usize::from)];
        for (value, term) in values.iter_mut().zip(&declaration.initial) {
            *value = kind.wrap_constant(self.symbols.scope(process).constant(term)?);
        }
        let varies = !constant && self.assigned.contains(&(process, name.text));
        Ok(match (varies, length) {
            (false, None) => (Storage::Constant(values[0]), Meaning::Value(values[0].into())),
            (false, Some(_)) => {
                let table = self.builder.table(full_name, values.clone());
                (Storage::Table(table, values), Meaning::Table(table))
            }
            (true, None) => {
                let variable = self.builder.variable(full_name, kind.range(), values[0]);
                (Storage::Scalar(variable, kind), Meaning::Value(variable.get()))
            }
            (true, Some(_)) => {
                let array = self.builder.array(full_name, kind.range(), &values);
                (Storage::Array(array, kind), Meaning::Array(array))
            }
        })
    }

    /// The length of `copies` arrays, which is refused before anything of that size is allocated.
    fn length(&mut self, process: Option<&str>, term: &Term<'_>, least: i32, copies: usize) -> Result<u16, InputError> {
        let error = |cause: String| self.symbols.source.error_at(term.offset, cause);
        let length = self.symbols.scope(process).constant(term)?;
        if !(least..=MAX_LENGTH).contains(&length) {
            return Err(error(format!("the length {length} is not between {least} and {MAX_LENGTH}")));
        }
        self.elements += length as usize * copies;
        if self.elements > MAX_VARIABLES {
            return Err(error(BuildError::TooManyVariables.to_string()));
        }
        Ok(length as u16)
    }

    fn channel(&mut self, Channel { name, fields, capacity }: &Channel<'s>) -> Result<(), InputError> {
        let capacity = capacity.as_ref().map_or(Ok(0), |capacity| self.length(None, capacity, 0, fields.len()))?;
        if capacity > 0 && fields.is_empty() {
            let remedy = format!("declare it as `channel {{byte}} {}[{capacity}]`", name.text);
            return Err(self.symbols.error(*name, "a buffered channel needs a type").remedy(remedy));
        }
        let buffers = fields.iter().enumerate().filter(|_| capacity > 0).map(|(field, kind)| {
            let suffix = if fields.len() > 1 { format!(".{field}") } else { String::new() };
            self.builder.queue(&format!("{}{suffix}", name.text), kind.range(), capacity)
        });
        let scope = ChannelScope { fields: fields.clone(), buffers: buffers.collect() };
        insert_once(self.symbols.source, &mut self.symbols.channels, *name, scope)
    }

    fn process(&mut self, process: &Process<'s>, is_property: bool) -> Result<(), InputError> {
        let (source, name) = (self.symbols.source, process.name);
        let mut states = FxHashMap::default();
        process
            .states
            .iter()
            .zip(0..)
            .try_for_each(|(&state, number)| insert_once(source, &mut states, state, number))?;
        // An unknown initial state is refused below, once the process can be looked up.
        let initial = states.get(process.initial.text).copied().unwrap_or(0);
        let state_names = process.states.iter().map(|state| state.text.to_owned());
        let control = (!is_property).then(|| self.builder.enumeration(name.text, state_names.collect(), initial));
        let scope = ProcessScope { control, states, locals: FxHashMap::default() };
        insert_once(source, &mut self.symbols.processes, name, scope)?;
        for &state in process.acceptance_sets.iter().flatten().chain([&process.initial]) {
            self.symbols.state(name, state)?;
        }
        for &state in process.states.iter().filter(|_| !is_property) {
            let meaning = Meaning::Value(self.symbols.in_state(name, state)?);
            self.builder.name(format!("{}.{}", name.text, state.text), meaning);
        }
        process.variables.iter().try_for_each(|declaration| self.variable(Some(name.text), declaration))
    }
}

fn insert_once<'s, T>(
    source: &Source,
    table: &mut FxHashMap<&'s str, T>,
    name: Token<'s>,
    value: T,
) -> Result<(), InputError> {
    match table.insert(name.text, value) {
        None => Ok(()),
        Some(_) => Err(source.error_at(name.offset, format!("`{}` is declared twice", name.text))),
    }
}
