//! Graph transformation: Henshin rules over an Ecore metamodel, applied to an XMI instance.
//!
//! Every match that can ever occur becomes one flat rule, over variables for the facts that rules change.

mod ecore;
mod encoding;
mod flatten;
mod graph;
mod instance;
mod matcher;
mod metamodel;
mod narrator;
mod rewrite;
mod rules;
mod symmetry;
#[cfg(test)]
mod tests;
mod value;
mod world;
mod writes;
mod xmi;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use encoding::Encoding;
pub use graph::{Graph, Link, Object};
pub(crate) use metamodel::advice;
pub use metamodel::{
    Attribute, AttributeId, Class, ClassId, DataType, Enumeration, EnumerationId, Literal, Metamodel, Reference,
    ReferenceId,
};
pub use value::{ObjectId, Real, Term, Value};

use super::{Document, ReadOptions};
use crate::input::{InputError, Source};
use ecore::Packages;
use rules::Module;
use world::World;
use xmi::Xmi;

/// The notation's name.
pub const NAME: &str = "Henshin";
pub(super) const ROOTS: &[&str] = &["Module", "TransformationSystem"];

const ASYMMETRIC: &str = "--symmetry changes nothing: what no rule changes, such as an id, tells all objects apart.";
/// How many objects of a class rules can add, where no bound is given.
const SPARE_OBJECTS: usize = 4;
/// The most objects of a class that rules can add.
const MAX_SPARE_OBJECTS: usize = 1024;

/// What a module leaves to the user.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The file with the first graph. By default, the `.xmi` file that is named like the module.
    pub instance: Option<PathBuf>,
    /// The rules and units that may be applied. With none, all that are activated and that no unit calls.
    pub rules: Vec<String>,
    /// The most objects of some classes. A class's bound also stands for its subclasses, each by itself.
    pub bounds: Vec<(String, usize)>,
    /// Whether checks take isomorphic graphs for one state.
    pub symmetry: bool,
}

/// Reads a module, the metamodels that it imports, and the instance.
pub fn read(source: &Source, xml: &roxmltree::Document<'_>, options: &ReadOptions) -> Result<Document, InputError> {
    let (file, options) = (Xmi::new(source, xml), &options.graphs);
    let sources = ecore::open(&file)?;
    let documents = sources.iter().map(Source::xml).collect::<Result<Vec<_>, _>>()?;
    let files: Vec<_> = sources.iter().zip(&documents).map(|(source, xml)| Xmi::new(source, xml)).collect();
    let packages = Packages::read(&files)?;
    let module = Module::read(&file, &packages, &options.rules)?;
    let instance = instance::read(&open_instance(source, options)?, &packages)?;
    let bounds = bounds(&packages.metamodel, &instance.classes, &module, options)?;
    let world =
        World::new(packages.metamodel, instance.classes, &instance.graph, &bounds, module.assigned_attributes());
    let model = flatten::flatten(source, world, module, options.symmetry)?;
    let warnings = Vec::from_iter((options.symmetry && model.symmetry().is_none()).then(|| ASYMMETRIC.into()));
    Ok(Document::from_model(NAME, model, warnings))
}

fn open_instance(module: &Source, options: &Options) -> Result<Source, InputError> {
    let namesake = Some(Path::new(&module.name).with_extension("xmi")).filter(|path| path.is_file());
    Source::open(options.instance.clone().or(namesake).ok_or_else(|| {
        InputError::new(&module.name, "has rules but no graph to start from")
            .remedy("name one with --instance FILE.xmi")
    })?)
}

/// The most objects of each class that `module` creates. `classes` are those of the instance's objects.
fn bounds(
    metamodel: &Metamodel,
    classes: &[ClassId],
    module: &Module,
    options: &Options,
) -> Result<BTreeMap<ClassId, usize>, InputError> {
    let refusal = |cause: String| InputError::new("--bound", cause);
    let known = |(name, most): &(String, usize)| {
        let unknown = || refusal(format!("the class \"{name}\" is unknown")).remedy(metamodel.class_advice(name));
        Ok((metamodel.class_named(name).ok_or_else(unknown)?, *most))
    };
    let given = options.bounds.iter().map(known).collect::<Result<Vec<_>, InputError>>()?;
    let (created, mut bounds) = (module.created_classes(), BTreeMap::new());
    for class in (0..metamodel.classes.len()).map(ClassId) {
        let (name, present) = (&metamodel[class].name, classes.iter().filter(|&&other| other == class).count());
        let inherited = given.iter().filter(|&&(ancestor, _)| metamodel.is_kind_of(class, ancestor));
        let nearest = inherited.max_by_key(|&&(ancestor, _)| metamodel[ancestor].ancestors.len());
        let most = nearest.map_or(present + SPARE_OBJECTS, |&(_, most)| most);
        if most < present {
            let cause = format!("the instance already has {present} objects of the class \"{name}\"");
            return Err(refusal(cause).remedy(format!("allow at least {present}")));
        }
        if created.contains(&class) && most > present + MAX_SPARE_OBJECTS {
            let cause = format!("rules can add at most {MAX_SPARE_OBJECTS} objects of the class \"{name}\"");
            return Err(refusal(cause).remedy("lower the bound"));
        }
        bounds.extend(created.contains(&class).then_some((class, most)));
    }
    Ok(bounds)
}
