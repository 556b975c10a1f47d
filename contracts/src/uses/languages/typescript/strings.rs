//! Strings and templates: module names, quoted keys, and SQL.

use std::ops::Range;

use super::values::callee;
use super::{MOST_DEPTH, MOST_WORK, Traced, Tracer, gives_alias, key_text};
use crate::sql::{Likeness, Masked, Query};
use crate::text::listed;
use crate::uses::frameworks::{ALIAS_READERS, PROSE_TAKERS};
use crate::uses::languages::sql::string_sites;
use crate::uses::languages::syntax::Node;
use crate::uses::site::{Access, Link, Member, Site};

impl<'t> Tracer<'t, '_> {
    /// The sites of the first of `hits`, which is in `string`, and of those that follow it there.
    pub(super) fn string_sites(&self, string: Node<'t>, hits: &[Range<usize>]) -> Vec<Site> {
        if let Some(site) = self.special_site(string, &hits[0]) {
            return vec![site];
        }
        let is_joined = |node: &Node<'t>| node.kind() == "binary_expression" && self.operator(*node) == Some("+");
        let whole = string.ancestry().skip(1).take(MOST_WORK).take_while(is_joined).last().unwrap_or(string);
        let whole = self.joined_list(whole).unwrap_or(whole);
        let masked = self.mask(whole);
        // A hit in a substitution is code, and ends the run.
        let is_text = |hit: &&Range<usize>| {
            let offset = hit.start - masked.span.start;
            masked.text().as_bytes().get(offset).is_some_and(|&byte| byte != b'?')
        };
        let hits = &hits[..1 + hits[1..].iter().take_while(is_text).count()];
        let call = whole.parent().filter(|parent| parent.kind() == "arguments").and_then(Node::parent);
        if call.and_then(callee).is_some_and(|(_, function)| listed(PROSE_TAKERS, function)) {
            return vec![Site::Inert("it is in a message for people"); hits.len()];
        }
        let is_statement = masked.likeness() == Likeness::Statement;
        let trails = if is_statement { Vec::new() } else { self.destinations(whole, true) };
        let mut sites = string_sites(&masked, hits, &trails);
        if let Some(chain) = alias_reading_chain(whole).filter(|_| !is_statement) {
            let selected = self.value(chain);
            for (site, hit) in sites.iter_mut().zip(hits) {
                let name = &self.file.text[hit.clone()];
                let is_alias = selected.query.into_iter().chain([chain]).any(|query| gives_alias(query, name))
                    || selected
                        .shape
                        .is_some_and(|shape| shape.kind() == "object" && self.property(shape, name).is_some());
                if is_alias && !self.file.text[..hit.start].ends_with('.') {
                    *site = Site::Inert("it is an alias that the query selects");
                }
            }
        }
        sites
    }

    fn special_site(&self, string: Node<'t>, hit: &Range<usize>) -> Option<Site> {
        let (parent, text) = (string.parent()?, key_text(string));
        let loader = parent.parent().filter(|_| parent.kind() == "arguments").and_then(callee);
        if string.role() == "source" || matches!(loader, Some((None, "require" | "import"))) {
            let is_package = hit.start == string.range().start + 1;
            return Some(if is_package {
                Site::Module(text.to_owned())
            } else {
                Site::Inert("it is part of an import path")
            });
        }
        match parent.kind() {
            "jsx_attribute" => Some(Site::Inert("it is markup")),
            _ if text.len() != hit.len() => None,
            "literal_type" => {
                let owner = self.keyed_type(parent)?;
                Some(Site::Member(Member::new(Access::Read, vec![self.owner(owner, text)])))
            }
            _ => self.property_site(string),
        }
    }

    /// The list of `["SELECT id", "FROM users"].join(" ")`.
    fn joined_list(&self, item: Node<'t>) -> Option<Node<'t>> {
        let list = item.parent().filter(|list| list.kind() == "array" && list.role() == "object")?;
        list.parent()?.child("property").filter(|method| method.text() == "join").map(|_| list)
    }

    fn mask(&self, expression: Node<'t>) -> Masked {
        let mut masked = Masked::over(expression.range());
        let mut pending = vec![expression];
        while let Some(node) = pending.pop() {
            let range = node.range();
            match node.kind() {
                "string" | "template_string" if range.len() >= 2 => {
                    let end = self.file.text.floor_char_boundary(range.end - 1);
                    masked.keep(self.file.text, range.start + 1..end.max(range.start + 1));
                    let substitutions = node.children().filter(|part| part.kind() == "template_substitution");
                    substitutions.for_each(|substitution| masked.hole(substitution.range()));
                }
                "array" if node == expression => pending.extend(node.children()),
                "binary_expression" if self.operator(node) == Some("+") => pending.extend(node.children()),
                _ => masked.hole(range),
            }
        }
        masked
    }

    /// The rows that a string returns, if it is a SQL statement.
    pub(super) fn statement_rows(&self, string: Node<'t>) -> Option<Traced<'t>> {
        let masked = self.spend(string.range().len() / 8).then(|| self.mask(string))?;
        let sources = (masked.likeness() == Likeness::Statement).then(|| Query::new(masked.text()).result())?;
        Some(Traced { query: Some(string), ..Traced::from_link(Link::Rows(sources)) })
    }
}

/// The whole chain of calls, if this string is given to one that can name an alias, as `orderBy` can.
fn alias_reading_chain<'t>(string: Node<'t>) -> Option<Node<'t>> {
    let is_literal = |node: &Node| matches!(node.kind(), "array" | "object" | "pair");
    let arguments = string.ancestry().skip(1).take(MOST_DEPTH).find(|node| !is_literal(node))?;
    let call = arguments.parent().filter(|_| arguments.kind() == "arguments")?;
    callee(call).filter(|(_, method)| listed(ALIAS_READERS, method))?;
    let next = |call: &Node<'t>| {
        call.parent().filter(|_| call.role() == "object")?.parent().filter(|next| callee(*next).is_some())
    };
    std::iter::successors(Some(call), next).take(MOST_DEPTH).last()
}
