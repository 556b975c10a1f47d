//! Names that are written with their namespace, in languages whose classes are otherwise found by their files' names.

use super::declarations::Found;
use super::{Traced, Tracer};
use crate::names::fold;
use crate::syntax::{File, Node, Role};
use crate::text::identifiers;
use crate::uses::site::Link;

impl<'t> Tracer<'t> {
    /// `Billing::Customer` is the project's class only if its file or its declaration has that namespace too.
    pub(super) fn qualified(&self, path: Node<'t>) -> Option<Traced<'t>> {
        let is_path = matches!(path.kind(), "qualified_name" | "scope_resolution" | "scoped_type_identifier");
        let name = path.child(Role::Name).filter(|_| is_path && path.language().autoloads)?;
        let namespace = path.child(Role::Object).filter(|_| name.word().contains(char::is_lowercase))?;
        let last = fold(identifiers(namespace.text()).next_back()?);
        let is_within = |class: &Node| {
            let mut around =
                class.ancestry().filter_map(|outer| outer.child(Role::Name)).map(Node::text).chain([class.file().path]);
            around.any(|text| identifiers(text).any(|part| fold(part) == last))
        };
        let named = Link::Name(name.word().to_owned());
        if let Some(Found::Declared(class)) = self.find(name)
            && is_within(&class)
        {
            return Some(self.received(class).then(named));
        }
        // Something inside one of the project's own classes.
        if matches!(self.find(namespace), Some(Found::Declared(_))) {
            return None;
        }
        let module = namespace.text().trim_start_matches(['\\', ':']);
        let link = Link::Module { name: module.to_owned(), is_dependency: is_foreign(path.file(), module) };
        Some(Traced::from_link(link).then(named))
    }
}

/// Whether a namespace has another root than the one that the file declares for itself.
pub(super) fn is_foreign(file: &File, namespace: &str) -> bool {
    let mut lines = file.text.lines().take(40).map(|line| line.trim_start_matches("<?php").trim());
    let own = lines.find_map(|line| line.strip_prefix("package ").or_else(|| line.strip_prefix("namespace ")));
    // Java's roots are a domain in reverse, and C# finds a namespace from any that is around it.
    let depth = match file.language.name {
        "java" => 2,
        "php" => 1,
        _ => return false,
    };
    own.is_some_and(|own| {
        !identifiers(own).take(depth).eq(identifiers(namespace).take(depth)) && !namespace.starts_with("App\\")
    })
}
