//! What a type annotation says about a value.

use super::bindings::{imported_name, module_of};
use super::{MOST_SIBLINGS, Traced, Tracer, key_text};
use crate::text::listed;
use crate::uses::frameworks::{KEYED_TYPES, WRAPPER_TYPES};
use crate::uses::languages::syntax::Node;
use crate::uses::site::Link;

impl<'t> Tracer<'t, '_> {
    /// The declared type of a variable, parameter or property, unless it says nothing, as `any` does.
    pub(super) fn annotated(&self, declaration: Node<'t>) -> Option<Traced<'t>> {
        Some(self.of_type(declaration.child("type")?)).filter(Traced::is_known)
    }

    pub(super) fn of_type(&self, node: Node<'t>) -> Traced<'t> {
        self.deeper(|| {
            Some(match node.kind() {
                "type_annotation" | "array_type" | "parenthesized_type" | "readonly_type" => {
                    self.of_type(node.first()?)
                }
                "type_identifier" => self.named_type(node),
                "nested_type_identifier" => {
                    let mut namespace = self.value(node.child("module")?);
                    namespace.trail.retain(|link| matches!(link, Link::Module(_)));
                    Traced { shape: None, ..namespace }.then(Link::Type(node.child("name")?.text().to_owned()))
                }
                "generic_type" => {
                    let (name, arguments) = (node.child("name")?, node.child("type_arguments")?);
                    self.of_type(match name.child("name").unwrap_or(name).text() {
                        wrapper if listed(WRAPPER_TYPES, wrapper) => arguments.first()?,
                        keyed if listed(KEYED_TYPES, keyed) => arguments.children().last()?,
                        _ => name,
                    })
                }
                "object_type" => Traced { shape: Some(node), ..Traced::default() },
                "type_query" => self.value(node.first()?),
                "literal_type" => {
                    let name = node.first().filter(|literal| literal.kind() == "string")?;
                    Traced::from_link(Link::Type(key_text(name).to_owned()))
                }
                "lookup_type" => {
                    let (owner, key) = (self.of_type(node.first()?), node.children().nth(1)?);
                    if key.kind() == "literal_type" { self.field(owner, key_text(key)) } else { owner }
                }
                "union_type" | "intersection_type" => {
                    let mut parts = node.children().map(|part| self.of_type(part)).filter(Traced::is_known);
                    match (parts.next()?, parts.next()) {
                        (only, None) => only,
                        // Either side of a union may own the member.
                        _ if node.kind() == "union_type" => Traced::from_link(Link::Declares),
                        (left, Some(right)) => {
                            let trail = if left.trail.is_empty() { right.trail } else { left.trail };
                            Traced { trail, shape: right.shape.or(left.shape), query: None }
                        }
                    }
                }
                _ => return None,
            })
        })
    }

    fn named_type(&self, name: Node<'t>) -> Traced<'t> {
        let by_name = |name: &str| Link::Type(name.to_owned());
        let Some((binding, declaration)) = self.binding(name).and_then(|found| Some((found, found.parent()?))) else {
            // A lone capital is a type parameter.
            return if name.text().len() > 1 { Traced::from_link(by_name(name.text())) } else { Traced::default() };
        };
        match declaration.kind() {
            "type_alias_declaration" => {
                let meaning = declaration.child("value").map(|value| self.of_type(value)).unwrap_or_default();
                if meaning.trail.is_empty() { meaning.then(by_name(name.text())) } else { meaning }
            }
            "interface_declaration" => {
                let clause =
                    declaration.children().take(MOST_SIBLINGS).find(|part| part.kind() == "extends_type_clause");
                let base =
                    clause.and_then(Node::first).map(|base| self.of_type(base)).filter(|base| base.shape.is_none());
                let base = base.unwrap_or_else(|| Traced::from_link(by_name(name.text())));
                Traced { shape: declaration.child("body"), ..base }
            }
            "class_declaration" => self.class(declaration),
            _ => {
                let module = module_of(binding).map(|module| Link::Module(module.to_owned()));
                let trail =
                    module.into_iter().chain([by_name(imported_name(binding).unwrap_or(name.text()))]).collect();
                Traced { trail, ..Traced::default() }
            }
        }
    }

    pub(super) fn class(&self, class: Node<'t>) -> Traced<'t> {
        let name = class.child("name").map_or("", Node::text);
        Traced { shape: class.child("body"), ..Traced::from_link(Link::Type(name.to_owned())) }
    }

    /// The type whose key a string names: `User["email"]`, `Pick<User, "id" | "email">`.
    pub(super) fn keyed_type(&self, literal: Node<'t>) -> Option<Traced<'t>> {
        let key =
            literal.ancestry().take(MOST_SIBLINGS).find(|key| key.parent().is_none_or(|p| p.kind() != "union_type"))?;
        let parent = key.parent().filter(|_| key.index() == 1)?;
        let owner = self.of_type(parent.first()?);
        match (parent.kind(), parent.parent()?.child("name").map(Node::text)) {
            ("lookup_type", _) | ("type_arguments", Some("Pick")) => Some(owner),
            ("type_arguments", Some(generic)) if generic != "Omit" && owner.is_known() => {
                Some(owner.then(Link::Spread))
            }
            _ => None,
        }
    }
}
