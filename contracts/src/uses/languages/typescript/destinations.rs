//! Where a literal or a string goes, which says whose keys or columns it holds.

use super::values::callee;
use super::{MOST_DEPTH, Traced, Tracer, is_assigned, key_text, property_name};
use crate::text::listed;
use crate::uses::frameworks::{IDENTITIES, MAPPERS, MODEL_OPTIONS};
use crate::uses::languages::syntax::Node;
use crate::uses::site::{Link, Operand, Trail};

impl<'t> Tracer<'t, '_> {
    pub(super) fn literal_destinations(&self, literal: Node<'t>) -> Vec<Trail> {
        // Sequelize's `{ model: Invite, where: ... }` is about that model, wherever it goes.
        let mut entries = MODEL_OPTIONS.split(' ').filter_map(|option| self.property(literal, option));
        let model = entries.find_map(|entry| entry.child("value"));
        let is_included = || literal.ancestry().skip(1).take(2).any(|at| property_name(at) == Some("include"));
        match model.filter(|_| is_included()) {
            Some(model) => {
                let name = key_text(model.child("property").unwrap_or(model)).to_owned();
                let open = Link::Call { method: "getRepository".to_owned(), first: Some(Operand::Identifier(name)) };
                vec![vec![open, Link::Argument { method: "findAll".to_owned(), index: 0, is_text: false }]]
            }
            None => self.destinations(literal, false),
        }
    }

    pub(super) fn destinations(&self, node: Node<'t>, is_text: bool) -> Vec<Trail> {
        self.deeper(|| {
            let parent = node.parent()?;
            Some(match (parent.kind(), node.role()) {
                ("pair", "value") => self.under_key(parent.parent()?, parent.child("key")?),
                ("pair", "key") => {
                    let trails = self.literal_destinations(parent.parent()?).into_iter();
                    trails.map(|trail| [trail, vec![Link::KeyText]].concat()).collect()
                }
                ("object", _) if node.kind() == "shorthand_property_identifier" => self.under_key(parent, node),
                ("object", _) => self.literal_destinations(parent),
                // In `["contact_email", "email"]` within a list, the second is an alias or a direction.
                ("array", _) if is_text && node.index() > 0 && parent.parent()?.kind() == "array" => return None,
                ("array" | "parenthesized_expression" | "spread_element" | "await_expression", _)
                | ("ternary_expression", "consequence" | "alternative") => self.destinations(parent, is_text),
                ("binary_expression", _) if self.operator(parent).is_some() => self.destinations(parent, is_text),
                ("as_expression" | "satisfies_expression", _) => {
                    match parent.children().nth(1).map(|kind| self.of_type(kind)).filter(|kind| kind.is_known()) {
                        Some(kind) => vec![self.typed_literal(kind)],
                        None => self.destinations(parent, is_text),
                    }
                }
                ("arguments", _) => self.argument_destinations(parent.parent()?, node.index(), is_text)?,
                ("variable_declarator" | "public_field_definition", "value") => {
                    let name = parent.child("name").filter(|name| name.first().is_none())?;
                    let own = match self.annotated(parent) {
                        Some(kind) => self.typed_literal(kind),
                        None if node.kind() == "object" && self.is_read_from(name) => vec![Link::Declares],
                        None => vec![Link::Name(name.text().to_owned())],
                    };
                    [own].into_iter().chain(self.flows_as(name, is_text)).collect()
                }
                ("assignment_expression", "right") => vec![self.value(parent.child("left")?).trail],
                ("return_statement", _) | ("arrow_function", "body") => self.return_destinations(parent, is_text)?,
                ("jsx_expression", _) => {
                    let attribute = parent.parent().filter(|attribute| attribute.kind() == "jsx_attribute")?;
                    vec![vec![Link::Key(attribute.first()?.text().to_owned())]]
                }
                _ => return None,
            })
        })
    }

    /// Where the variable declared here is passed on to.
    pub(super) fn flows(&self, binding: Node<'t>) -> Vec<Trail> {
        self.flows_as(binding, false)
    }

    fn flows_as(&self, binding: Node<'t>, is_text: bool) -> Vec<Trail> {
        self.references(binding).into_iter().flat_map(|reference| self.destinations(reference, is_text)).collect()
    }

    /// A literal whose properties are read back here is a shape of its own, whatever it is called.
    fn is_read_from(&self, binding: Node<'t>) -> bool {
        let is_read = |name: Node| name.role() == "object" && name.parent().is_some_and(|access| !is_assigned(access));
        self.references(binding).into_iter().any(is_read)
    }

    /// A type that this file spells out has keys of its own.
    fn typed_literal(&self, kind: Traced<'t>) -> Trail {
        let is_spelled_out = kind.shape.is_some();
        kind.trail.into_iter().chain(is_spelled_out.then_some(Link::Declares)).collect()
    }

    fn under_key(&self, literal: Node<'t>, key: Node<'t>) -> Vec<Trail> {
        let mut trails = self.literal_destinations(literal);
        if trails.is_empty() {
            trails.push(Vec::new());
        }
        // A computed key is an operator, such as `[Op.or]`.
        let key =
            if key.kind() == "computed_property_name" && key.text().contains("Op.") { "OR" } else { key_text(key) };
        trails.iter_mut().for_each(|trail| trail.push(Link::Key(key.to_owned())));
        trails
    }

    fn argument_destinations(&self, call: Node<'t>, index: usize, is_text: bool) -> Option<Vec<Trail>> {
        if call.kind() == "new_expression" {
            return Some(vec![self.constructed(call).filter(|made| made.shape.is_none())?.trail]);
        }
        let parameter = || self.local_function(call)?.child("parameters")?.children().nth(index);
        if let Some(declared) = parameter().and_then(|parameter| self.annotated(parameter)) {
            return Some(vec![self.typed_literal(declared)]);
        }
        let (receiver, method) = callee(call)?;
        if receiver.is_none() && listed(IDENTITIES, method) {
            return Some(vec![self.typed_literal(self.of_type(call.child("type_arguments")?.first()?))]);
        }
        let mut trail = self.whole_query(call);
        trail.push(Link::Argument { method: method.to_owned(), index, is_text });
        Some(vec![trail])
    }

    fn return_destinations(&self, exit: Node<'t>, is_text: bool) -> Option<Vec<Trail>> {
        let is_function = |node: &Node| node.child("parameters").or_else(|| node.child("parameter")).is_some();
        let function =
            exit.ancestry().take(MOST_DEPTH).filter(|node| node.kind() != "statement_block").find(is_function)?;
        if let Some(declared) = function.child("return_type") {
            return Some(vec![self.typed_literal(self.of_type(declared))]);
        }
        let call = function.parent()?.parent()?;
        listed(MAPPERS, callee(call)?.1).then(|| self.destinations(call, is_text))
    }
}
