//! From an identifier to its declaration, and from there to the value it receives.

use std::rc::Rc;

use super::values::callee;
use super::{MOST_DEPTH, Traced, Tracer, is_assigned, key_text};
use crate::text::listed;
use crate::uses::frameworks::{
    CALLBACK_GROUPS, CALLBACK_OPTIONS, COMPONENT_TYPES, GLOBALS, ITERATORS, Method, TRANSACTIONS,
};
use crate::uses::languages::syntax::{Node, Tree};
use crate::uses::site::Link;

/// Stands for a module in the trail of a global.
const RUNTIME: &str = "the runtime";

/// Each declaration of one name, with the node throughout which it is in scope.
pub(super) type Declarations<'t> = Rc<[(Node<'t>, Node<'t>)]>;

impl<'t> Tracer<'t, '_> {
    /// The identifier that declares this one.
    pub(super) fn binding(&self, name: Node<'t>) -> Option<Node<'t>> {
        let is_type = name.kind() == "type_identifier";
        let fits = |(declared, _): &(Node, Node)| {
            let is_both =
                |parent: Node| matches!(parent.kind(), "class_declaration" | "import_specifier" | "import_clause");
            (declared.kind() == "type_identifier") == is_type || declared.parent().is_some_and(is_both)
        };
        let nearby = self.declarations(name.tree(), name.text());
        self.spend(nearby.len() / 8);
        let visible = nearby.iter().copied().filter(|(_, scope)| scope.contains(name)).filter(fits);
        let elsewhere = || {
            self.file.trees_declaring(name.text()).take(MOST_DEPTH).take_while(|_| self.spend(1)).find_map(|tree| {
                self.declarations(tree, name.text())
                    .iter()
                    .copied()
                    .filter(fits)
                    .find(|(_, scope)| scope.parent().is_none())
            })
        };
        visible.min_by_key(|(_, scope)| scope.range().len()).or_else(elsewhere).map(|(declared, _)| declared)
    }

    fn declarations(&self, tree: &'t Tree<'t>, name: &'t str) -> Declarations<'t> {
        let find = || tree.identifiers(name).filter_map(|node| Some((node, scope_of(node)?))).collect();
        self.declarations.borrow_mut().entry((tree.span.clone(), name)).or_insert_with(find).clone()
    }

    /// The later mentions of a declared variable.
    pub(super) fn references(&self, binding: Node<'t>) -> Vec<Node<'t>> {
        let Some(scope) = scope_of(binding) else { return Vec::new() };
        let same_name = binding.tree().identifiers(binding.text());
        let candidates = same_name.filter(|&node| node != binding && scope.contains(node));
        let is_variable = |node: &Node| matches!(node.kind(), "identifier" | "shorthand_property_identifier");
        candidates.filter(is_variable).take(8).filter(|&node| self.binding(node) == Some(binding)).collect()
    }

    pub(super) fn variable(&self, name: Node<'t>) -> Traced<'t> {
        let Some(binding) = self.binding(name) else {
            let is_global = GLOBALS.split_ascii_whitespace().any(|global| global == name.text());
            let link = if is_global { Link::Module(RUNTIME.to_owned()) } else { Link::Name(name.text().to_owned()) };
            return Traced::from_link(link);
        };
        let name = imported_name(binding).unwrap_or(binding.text());
        self.received(binding).then(Link::Name(name.to_owned()))
    }

    /// The value that a declared name or a pattern is given.
    pub(super) fn received(&self, pattern: Node<'t>) -> Traced<'t> {
        self.deeper(|| {
            let parent = pattern.parent()?;
            Some(match parent.kind() {
                "object_pattern" if pattern.kind() == "rest_pattern" => self.received(parent),
                "object_pattern" => {
                    let key = pattern.children().find(|key| matches!(key.role(), "key" | "left")).unwrap_or(pattern);
                    self.field(self.received(parent), key_text(key))
                }
                "array_pattern" => {
                    let list = self.received(parent);
                    match list.shape.filter(|shape| shape.kind() == "array") {
                        Some(items) => self.value(items.children().nth(pattern.index())?),
                        None => Some(list).filter(|_| pattern.index() == 0)?,
                    }
                }
                "pair_pattern" | "object_assignment_pattern" | "assignment_pattern" | "rest_pattern" => {
                    self.received(parent)
                }
                "variable_declarator" => self.annotated(parent).or_else(|| {
                    let initial = parent.child("value").filter(|value| !matches!(value.kind(), "null" | "undefined"));
                    let assigned = || self.references(pattern).into_iter().find(|&name| is_assigned(name));
                    Some(self.value(initial.or_else(|| assigned()?.parent()?.child("right"))?))
                })?,
                "assignment_expression" | "for_in_statement" => self.value(parent.child("right")?).element(self),
                "required_parameter" | "optional_parameter" => {
                    self.annotated(parent).or_else(|| self.passed_to(parent.parent()?.parent()?, parent.index()))?
                }
                "arrow_function" => self.passed_to(parent, 0)?,
                "class_declaration" => self.class(parent),
                "enum_declaration" => Traced::from_link(Link::Declares),
                _ => Traced::from_link(Link::Module(module_of(pattern)?.to_owned())),
            })
        })
    }

    fn passed_to(&self, function: Node<'t>, index: usize) -> Option<Traced<'t>> {
        self.passed_in_place(function, index).or_else(|| self.handed_over(function))
    }

    /// A function that is handed to an import, alone or in its options, gets its parameters from there.
    fn handed_over(&self, function: Node<'t>) -> Option<Traced<'t>> {
        let trails = self.destinations(function, false);
        let is_import = |link: &&Link| matches!(link, Link::Module(module) if module != RUNTIME);
        let is_group = |link: &Link| matches!(link, Link::Key(key) if listed(CALLBACK_GROUPS, key));
        match trails.iter().filter_map(|trail| trail.first()).find(is_import) {
            Some(module) => Some(Traced::from_link(module.clone()).then(Link::Handed)),
            None => trails.iter().flatten().any(is_group).then(|| Traced::from_link(Link::Handed)),
        }
    }

    /// What a function's parameter is given, where the function's own place says so.
    fn passed_in_place(&self, function: Node<'t>, index: usize) -> Option<Traced<'t>> {
        let parent = function.parent()?;
        match parent.kind() {
            "variable_declarator" if index == 0 => {
                let component = parent.child("type")?.first()?;
                let name = component.child("name")?.text().rsplit('.').next()?;
                let props = component.child("type_arguments").filter(|_| listed(COMPONENT_TYPES, name))?.first()?;
                Some(self.of_type(props))
            }
            "arguments" => {
                let call = parent.parent()?;
                let (receiver, method) = callee(call)?;
                let is_element = match method {
                    "reduce" => index == 1,
                    "sort" | "toSorted" => index < 2,
                    _ => index == 0 && listed(ITERATORS, method),
                };
                if is_element {
                    Some(self.value(receiver?).element(self))
                } else {
                    let is_builder = Method::named(method).is_some() || listed(TRANSACTIONS, method);
                    (index == 0 && is_builder).then(|| Traced { trail: self.whole_query(call), ..Traced::default() })
                }
            }
            // Drizzle's `where: (users, { eq }) => ...` is given the table.
            "pair" if index == 0 && listed(CALLBACK_OPTIONS, key_text(parent.child("key")?)) => {
                let trail = self.literal_destinations(parent.parent()?).into_iter().next()?;
                Some(Traced { trail, ..Traced::default() })
            }
            _ => None,
        }
    }
}

impl<'t> Traced<'t> {
    /// A list and its elements are traced alike, except that a literal list shows its first.
    pub(super) fn element(self, tracer: &Tracer<'t, '_>) -> Self {
        match self.shape.filter(|shape| shape.kind() == "array").and_then(Node::first) {
            Some(first) => tracer.value(first),
            None => self,
        }
    }
}

/// The node throughout which `name` is in scope, if this is its declaration.
fn scope_of(name: Node<'_>) -> Option<Node<'_>> {
    for node in name.ancestry().take(MOST_DEPTH) {
        let parent = node.parent()?;
        match (parent.kind(), node.role()) {
            ("object_pattern" | "array_pattern" | "rest_pattern", _)
            | ("pair_pattern", "value")
            | ("assignment_pattern" | "object_assignment_pattern", "left") => {}
            ("required_parameter" | "optional_parameter", "pattern") => return parent.parent()?.parent(),
            ("arrow_function" | "catch_clause", "parameter") | ("for_in_statement", "left") => return Some(parent),
            ("import_specifier", "name") if parent.child("alias").is_some() => return None,
            ("import_specifier" | "import_clause" | "namespace_import", _)
            | (
                "variable_declarator"
                | "function_declaration"
                | "class_declaration"
                | "interface_declaration"
                | "type_alias_declaration"
                | "enum_declaration",
                "name",
            ) => {
                let is_block = |node: &Node| matches!(node.kind(), "statement_block" | "for_statement" | "switch_body");
                return parent.ancestry().take(MOST_DEPTH).find(|node| is_block(node) || node.parent().is_none());
            }
            _ => return None,
        }
    }
    None
}

/// The module of the import statement that `name` is in.
pub(super) fn module_of(name: Node<'_>) -> Option<&str> {
    name.ancestry().take(5).find(|node| node.kind() == "import_statement")?.child("source").map(key_text)
}

/// `User` for the `Person` of `import { User as Person }`.
pub(super) fn imported_name(binding: Node<'_>) -> Option<&str> {
    binding.parent().filter(|parent| parent.kind() == "import_specifier")?.child("name").map(Node::text)
}
