//! Rejects the labels that the reader would ignore although they could affect behaviour.

use roxmltree::Node;

use super::labels::{content, error};
use crate::input::{InputError, Source};

/// Labels of any element that only identify, document or lay it out. They are compared ignoring case.
const PRESENTATION_LABELS: &[&str] = &[
    "angle",
    "annotation",
    "arcpath",
    "color",
    "colour",
    "comment",
    "description",
    "dimension",
    "displayName",
    "documentation",
    "fill",
    "font",
    "graphics",
    "height",
    "id",
    "label",
    "labels",
    "line",
    "markingOffsetX",
    "markingOffsetY",
    "name",
    "nameOffsetX",
    "nameOffsetY",
    "note",
    "offset",
    "orientation",
    "position",
    "positionX",
    "positionY",
    "uuid",
    "version",
    "width",
    "x",
    "y",
];

/// The labels whose value the reader uses. Each may occur once in an element.
const VALUE_LABELS: &[&str] = &[
    "arcType",
    "arctype",
    "capacity",
    "finalMarking",
    "initialMarking",
    "inscription",
    "invisible",
    "priority",
    "rate",
    "timed",
    "type",
    "weight",
];

/// What the name of a label starts with if it affects behaviour, for data of tools whose format is not known.
const BEHAVIOUR_PREFIXES: &[&str] = &[
    "capacity",
    "condition",
    "deadline",
    "delay",
    "doublearc",
    "finalmarking",
    "guard",
    "inhibit",
    "initialmarking",
    "inscription",
    "interval",
    "invariant",
    "multiplicity",
    "precondition",
    "prio",
    "reset",
    "timed",
    "urgent",
];

/// Tools whose data either does not affect behaviour or is read elsewhere.
const KNOWN_TOOLS: &[&str] = &["nupn", "WoPeD", super::priority::STOCHASTIC_TOOL];

/// The labels of the element `tag` that the reader uses, or that cannot affect behaviour. These are case-sensitive.
fn get_known_labels(tag: &str) -> &'static [&'static str] {
    match tag {
        "pnml" => &["net", "constant", "declaration", "feature", "k-bound"],
        // Variables and parameters have an effect only through guards and expressions, which are refused.
        "net" | "page" => &[
            "page",
            "place",
            "transition",
            "arc",
            "referencePlace",
            "referenceTransition",
            "finalmarkings",
            "finalMarkings",
            "type",
            "active",
            "declaration",
            "definition",
            "stategroup",
            "token",
            "tokenclass",
            "variables",
        ],
        "place" => &["initialMarking", "finalMarking", "capacity"],
        "transition" => {
            &["priority", "timed", "rate", "invisible", "infiniteServer", "readVariable", "writeVariable", "player"]
        }
        "arc" => &["source", "target", "inscription", "weight", "type", "arctype", "arcType"],
        "referencePlace" | "referenceTransition" => &["ref"],
        "finalmarkings" | "finalMarkings" => &["marking"],
        "marking" => &["place"],
        _ => &[],
    }
}

/// Whether the label `name` with `value` constrains nothing. Editors write such defaults for every element.
fn is_neutral(name: &str, value: &str) -> bool {
    let value = value.split_whitespace().collect::<String>().to_lowercase();
    match name.to_lowercase().as_str() {
        "guard" | "condition" | "precondition" => matches!(value.as_str(), "" | "true" | "(true)"),
        "invariant" => matches!(value.as_str(), "" | "<inf"),
        "urgent" | "tagged" => matches!(value.as_str(), "" | "false"),
        _ => false,
    }
}

/// Fails if `element` has an attribute or a child that is not known, or a value label of an unknown form.
pub fn validate_labels(source: &Source, element: Node<'_, '_>) -> Result<(), InputError> {
    let known_labels = get_known_labels(element.tag_name().name());
    let is_known = |name: &str| {
        known_labels.contains(&name) || PRESENTATION_LABELS.iter().any(|label| label.eq_ignore_ascii_case(name))
    };
    // An attribute in a namespace, such as `xsi:schemaLocation`, describes the XML and not the net.
    for attribute in element.attributes().filter(|attribute| attribute.namespace().is_none()) {
        if !is_known(attribute.name()) && !is_neutral(attribute.name(), attribute.value()) {
            return Err(create_label_error(source, element, attribute.name()));
        }
    }
    let mut value_labels = Vec::new();
    for child in element.children().filter(Node::is_element) {
        let name = child.tag_name().name();
        if name == "toolspecific" {
            validate_tool_data(source, element, child)?;
        } else if !is_known(name) {
            if !(has_plain_value(child) && is_neutral(name, &content(child))) {
                return Err(create_label_error(source, element, name));
            }
        } else if VALUE_LABELS.contains(&name) {
            if value_labels.contains(&name) || element.attribute(name).is_some_and(|value| value != content(child)) {
                return Err(error(source, element, format!("has more than one `{name}`")).remedy("keep one"));
            } else if !has_plain_value(child) {
                let remedy = format!("write it as <{name}><text>VALUE</text></{name}>");
                return Err(error(source, element, format!("has `{name}` in an unknown form")).remedy(remedy));
            }
            value_labels.push(name);
        }
    }
    Ok(())
}

/// Whether [`content`] reads all that `label` says: it has at most one value, and otherwise only layout and tool data.
pub fn has_plain_value(label: Node<'_, '_>) -> bool {
    let is_value = |name: &str| matches!(name, "text" | "value");
    let is_layout = |name: &str| name == "toolspecific" || PRESENTATION_LABELS.contains(&name);
    let mut value_count = usize::from(label.children().any(|node| node.is_text() && !is_blank(node)));
    for attribute in label.attributes().filter(|attribute| attribute.namespace().is_none()) {
        match attribute.name() {
            "value" => value_count += 1,
            name if name == "idref" || is_layout(name) => {}
            _ => return false,
        }
    }
    for child in label.children().filter(Node::is_element) {
        match child.tag_name().name() {
            name if is_value(name) && child.first_element_child().is_none() => value_count += 1,
            name if is_layout(name) => {}
            _ => return false,
        }
    }
    value_count <= 1
}

fn is_blank(text_node: Node<'_, '_>) -> bool {
    text_node.text().is_none_or(|text| text.trim().is_empty())
}

/// Fails if the `toolspecific` element `data` of `owner` sets something whose name suggests an effect on behaviour.
fn validate_tool_data(source: &Source, owner: Node<'_, '_>, data: Node<'_, '_>) -> Result<(), InputError> {
    if data.attribute("tool").is_some_and(|tool| KNOWN_TOOLS.contains(&tool)) {
        return Ok(());
    }
    for node in data.descendants().filter(Node::is_element) {
        // `<property key="guard">` is a label named by its key.
        let name = node.attribute("key").or(node.attribute("name")).filter(|_| node.tag_name().name() == "property");
        let name = name.unwrap_or(node.tag_name().name());
        let attributes = node.attributes().map(|attribute| (attribute.name(), Some(attribute.value().to_owned())));
        // An element with no value, such as `<inhibitor/>`, is a flag that is set.
        let value = Some(content(node)).filter(|value| has_plain_value(node) && !value.is_empty());
        for (name, value) in attributes.chain([(name, value)]) {
            let lowercase = name.to_lowercase();
            let is_unset = value.is_some_and(|value| match lowercase.as_str() {
                "guard" | "condition" | "precondition" | "invariant" => is_neutral(name, &value),
                _ => matches!(value.as_str(), "" | "0" | "false"),
            });
            if !is_unset && BEHAVIOUR_PREFIXES.iter().any(|prefix| lowercase.starts_with(prefix)) {
                return Err(create_label_error(source, owner, name));
            }
        }
    }
    Ok(())
}

fn create_label_error(source: &Source, element: Node<'_, '_>, name: &str) -> InputError {
    error(source, element, format!("has the unsupported label `{name:.40}`, which may affect behaviour"))
        .remedy("remove it, or express it by places and arcs")
}
