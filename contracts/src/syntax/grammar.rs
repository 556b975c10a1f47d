//! A language's table of nodes, indexed by the numbers that its grammar uses.

use super::languages::Language;
use super::vocabulary::{Form, ROLES, Role};
use crate::text::listed;

pub(super) struct Grammar {
    pub parser: tree_sitter::Language,
    /// By kind.
    rules: Vec<Rule>,
    /// By field.
    roles: Vec<Role>,
}

#[derive(Clone)]
pub(super) struct Rule {
    pub form: Form,
    /// It is left out when it has one child, which takes its place.
    pub is_thin: bool,
    roles: Vec<(Selector, Role)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Selector {
    Field(u16),
    Kind(&'static str),
    Position(usize),
    Last,
}

/// A named child, as its parent's rule sees it.
pub(super) struct Child {
    pub field: u16,
    pub kind: &'static str,
    pub position: usize,
    pub is_last: bool,
}

static OTHER: Rule = Rule { form: Form::Other, is_thin: false, roles: Vec::new() };

impl Grammar {
    /// Panics on a table that names what the grammar lacks. A test builds every language.
    pub fn of(language: &Language) -> Self {
        let parser = (language.grammar)();
        let kinds = || (0..u16::MAX).take(parser.node_kind_count()).filter(|&id| parser.node_kind_is_named(id));
        let kinds: Vec<_> = kinds().filter_map(|id| Some((parser.node_kind_for_id(id)?, usize::from(id)))).collect();
        let ids = |name: &'static str| {
            let ids: Vec<_> = kinds.iter().filter(|(kind, _)| *kind == name).map(|(_, id)| *id).collect();
            assert!(!ids.is_empty(), "{} has no node {name}", language.name);
            ids
        };
        let mut rules = vec![OTHER.clone(); parser.node_kind_count()];
        for &(form, row) in language.nodes {
            let (names, roles) = row.split_once(':').unwrap_or((row, ""));
            let roles: Vec<_> = roles.split_whitespace().map(|role| override_of(&parser, role)).collect();
            for id in names.split_whitespace().flat_map(ids) {
                rules[id] = Rule { form, is_thin: false, roles: roles.clone() };
            }
        }
        for id in language.thin.split_whitespace().flat_map(ids) {
            rules[id].is_thin = true;
        }
        let usual = |id| {
            let field = parser.field_name_for_id(id).unwrap_or("-");
            ROLES.iter().find(|(.., fields)| listed(fields, field)).map_or(Role::None, |(role, ..)| *role)
        };
        let roles = (0..u16::MAX).take(parser.field_count() + 1).map(usual).collect();
        Self { parser, rules, roles }
    }

    pub fn rule(&self, kind: u16) -> &Rule {
        self.rules.get(usize::from(kind)).unwrap_or(&OTHER)
    }

    pub fn role(&self, parent: &Rule, child: &Child) -> Role {
        let selects = |(selector, _): &&(Selector, Role)| match *selector {
            Selector::Field(field) => field == child.field,
            Selector::Kind(kind) => kind == child.kind,
            Selector::Position(position) => position == child.position,
            Selector::Last => child.is_last && child.position > 0,
        };
        parent.roles.iter().find(selects).map_or(self.roles[usize::from(child.field)], |(_, role)| *role)
    }
}

/// From `field=Role`, `@kind=Role`, `0=Role`, or `$=Role` for the last of several.
fn override_of(parser: &tree_sitter::Language, text: &'static str) -> (Selector, Role) {
    let (selector, role) = text.split_once('=').expect("a role is written SELECTOR=ROLE");
    let role = ROLES.iter().find(|(_, name, _)| *name == role).map(|(role, ..)| *role);
    let selector = match (selector.parse(), selector.strip_prefix('@')) {
        (Ok(position), _) => Selector::Position(position),
        (_, Some(kind)) => Selector::Kind(kind),
        _ if selector == "$" => Selector::Last,
        _ => Selector::Field(parser.field_id_for_name(selector).unwrap_or_else(|| panic!("no field {text}")).get()),
    };
    (selector, role.unwrap_or(Role::None))
}
