//! The elements of BPMN's own namespace, under any prefix.

use rustc_hash::FxHashMap;

use crate::wording::single_spaced;

const NAMESPACE: &str = "http://www.omg.org/spec/BPMN/20100524/MODEL";

/// The namespaces of the engines that descend from Activiti.
const ENGINE_NAMESPACES: [&str; 6] = [
    "http://activiti.org/bpmn",
    "http://camunda.org/schema/1.0/bpmn",
    "http://cibseven.org/schema/1.0/bpmn",
    "http://flowable.org/bpmn",
    "http://operaton.org/schema/1.0/bpmn",
    "http://www.camunda.com/fox",
];

/// An element of the BPMN model. Vendors' extension elements are never seen.
#[derive(Clone, Copy)]
pub(super) struct Element<'a>(roxmltree::Node<'a, 'a>);

impl<'a> Element<'a> {
    pub fn root(document: &'a roxmltree::Document<'a>) -> Self {
        Self(document.root_element())
    }

    pub fn tag(self) -> &'a str {
        self.0.tag_name().name()
    }

    /// The byte at which it starts in the file.
    pub fn offset(self) -> usize {
        self.0.range().start
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let namespace = self.0.tag_name().namespace();
        let is_bpmn = move |own: Option<&str>| own == namespace || own == Some(NAMESPACE);
        self.0.children().filter(move |child| child.is_element() && is_bpmn(child.tag_name().namespace())).map(Self)
    }

    pub fn all(self, tag: &'static str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.tag() == tag)
    }

    pub fn child(self, tag: &'static str) -> Option<Self> {
        self.all(tag).next()
    }

    /// The attribute, if it is there and not blank.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let own = self.0.attributes().find(|attribute| attribute.namespace().is_none() && attribute.name() == name);
        own.map(|attribute| attribute.value().trim()).filter(|value| !value.is_empty())
    }

    /// The attribute `name` of any vendor's namespace, if it is there and not blank.
    pub fn get_vendor_attribute(self, name: &str) -> Option<&'a str> {
        let found = self.0.attributes().find(|attribute| attribute.namespace().is_some() && attribute.name() == name);
        found.map(|attribute| attribute.value().trim()).filter(|value| !value.is_empty())
    }

    /// Whether it has one of [`ENGINE_NAMESPACES`] in scope.
    pub fn declares_engine(self) -> bool {
        self.0.namespaces().any(|namespace| ENGINE_NAMESPACES.contains(&namespace.uri()))
    }

    pub fn flag(self, name: &str) -> Option<bool> {
        self.attribute(name).map(|value| value == "1" || value.eq_ignore_ascii_case("true"))
    }

    pub fn is(self, flag: &str) -> bool {
        self.flag(flag) == Some(true)
    }

    pub fn id(self) -> &'a str {
        self.attribute("id").unwrap_or_default()
    }

    pub fn name(self) -> String {
        single_spaced(self.attribute("name").unwrap_or_default())
    }

    /// Its text, where that is a reference.
    pub fn raw_text(self) -> Option<&'a str> {
        self.0.text().map(str::trim)
    }

    /// Its own text, on one line.
    pub fn text(self) -> String {
        single_spaced(
            &self.0.children().filter(roxmltree::Node::is_text).filter_map(|text| text.text()).collect::<String>(),
        )
    }
}

/// Things by the id of their element. A reference may be a qualified name.
pub(super) struct ById<'a, Item>(FxHashMap<&'a str, Item>);

impl<Item> Default for ById<'_, Item> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<'a, Item: Copy> ById<'a, Item> {
    /// Keeps the first item of each id, and says whether this was it.
    pub fn add(&mut self, id: &'a str, item: Item) -> bool {
        let is_new = !self.0.contains_key(id);
        if is_new && !id.is_empty() {
            self.0.insert(id, item);
        }
        is_new
    }

    pub fn get(&self, reference: &str) -> Option<Item> {
        self.0.get(reference).or_else(|| self.0.get(local_name(reference))).copied()
    }

    /// What the attribute of `element` refers to.
    pub fn follow(&self, element: Element, attribute: &str) -> Option<Item> {
        self.get(element.attribute(attribute)?)
    }
}

/// A reference without its prefix.
pub(super) fn local_name(reference: &str) -> &str {
    reference.split_once(':').map_or(reference, |(_, local)| local)
}
