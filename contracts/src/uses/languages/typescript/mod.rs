//! TypeScript and JavaScript, with or without JSX.

mod bindings;
mod destinations;
mod file;
mod strings;
mod types;
mod values;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use std::ops::Range;
use std::sync::LazyLock;

use bindings::Declarations;
use file::File;
use tree_sitter::Language;

use super::plain;
use super::syntax::Node;
use crate::text::{identifiers, listed};
use crate::uses::site::{Access, Link, Member, Site, Trail};

static TYPESCRIPT: LazyLock<Language> = LazyLock::new(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into());
static TSX: LazyLock<Language> = LazyLock::new(|| tree_sitter_typescript::LANGUAGE_TSX.into());

/// How deep a trail may recurse, and how many nodes the trails of one hit may look at.
const MOST_DEPTH: usize = 64;
const MOST_WORK: usize = 4000;
/// Once a file has cost this much, its remaining hits are read without a grammar.
const MOST_WORK_IN_FILE: usize = 100 * MOST_WORK;
const MOST_SIBLINGS: usize = 64;

pub(super) fn typescript_sites(text: &str, hits: &[Range<usize>]) -> Vec<Site> {
    sites(&File::new(&TYPESCRIPT, text), hits)
}

/// This grammar also reads JavaScript, whose files may hold JSX whatever their extension.
pub(super) fn tsx_sites(text: &str, hits: &[Range<usize>]) -> Vec<Site> {
    sites(&File::new(&TSX, text), hits)
}

fn sites(file: &File, hits: &[Range<usize>]) -> Vec<Site> {
    let mut sites = Vec::with_capacity(hits.len());
    let (mut without_grammar, mut spent) = (None, 0);
    let tracer = Tracer { file, depth: Cell::new(0), work: Cell::new(0), declarations: RefCell::default() };
    while let rest @ [hit, ..] = &hits[sites.len()..] {
        let tree = (spent < MOST_WORK_IN_FILE).then(|| file.tree_at(hit.start)).flatten();
        let Some(node) = tree.and_then(|tree| tree.node_at(hit)) else {
            let guesses = without_grammar.get_or_insert_with(|| plain::c_sites(file.text, hits));
            sites.push(guesses[sites.len()].clone());
            continue;
        };
        match node.parent().filter(|_| matches!(node.kind(), "string_fragment" | "escape_sequence")) {
            Some(string) => sites.extend(tracer.string_sites(string, rest)),
            None if matches!(node.kind(), "string" | "template_string") => {
                sites.extend(tracer.string_sites(node, rest))
            }
            None => sites.push(tracer.site(node, hit).unwrap_or(Site::Inert("it is no property, key or string"))),
        }
        let work = tracer.work.take();
        if let Some(Site::Member(member)) = sites.last_mut() {
            member.is_guess |= work >= MOST_WORK;
        }
        spent += work;
    }
    sites
}

/// Builds the trails of each hit, within a budget.
struct Tracer<'t, 'a> {
    file: &'t File<'a>,
    depth: Cell<usize>,
    work: Cell<usize>,
    /// By the span of a tree, and a name.
    declarations: RefCell<HashMap<(Range<usize>, &'t str), Declarations<'t>>>,
}

/// What is known of a value or a type.
#[derive(Clone, Default)]
struct Traced<'t> {
    trail: Trail,
    /// The literal, object type or class body that lists its members.
    shape: Option<Node<'t>>,
    /// The query that returned it, which may give columns other names.
    query: Option<Node<'t>>,
}

impl Traced<'_> {
    fn from_link(link: Link) -> Self {
        Self { trail: vec![link], ..Self::default() }
    }

    fn then(mut self, link: Link) -> Self {
        self.trail.push(link);
        self
    }
}

impl<'t> Tracer<'t, '_> {
    fn spend(&self, work: usize) -> bool {
        self.work.set(self.work.get() + work);
        self.work.get() < MOST_WORK
    }

    /// Runs one level of a recursion, or gives up with nothing known.
    fn deeper<T: Default>(&self, step: impl FnOnce() -> Option<T>) -> T {
        if self.depth.get() == MOST_DEPTH || !self.spend(8) {
            return T::default();
        }
        self.depth.set(self.depth.get() + 1);
        let result = step();
        self.depth.set(self.depth.get() - 1);
        result.unwrap_or_default()
    }

    fn site(&self, node: Node<'t>, hit: &Range<usize>) -> Option<Site> {
        let parent = node.parent()?;
        Some(match (node.kind(), parent.kind()) {
            ("comment", _) => Site::Inert("it is in a comment"),
            ("jsx_text", _) | (_, "jsx_attribute") => Site::Inert("it is markup"),
            _ if node.range() != *hit => return None,
            (_, "import_specifier") if node.role() == "name" => Site::Imported(bindings::module_of(node)?.to_owned()),
            ("identifier", _) => Site::Inert("it is a variable or a function"),
            ("type_identifier", _) => Site::Inert("it is the name of a type"),
            _ => self.property_site(node)?,
        })
    }

    /// `name` is an identifier, or a string in its place.
    fn property_site(&self, name: Node<'t>) -> Option<Site> {
        let parent = name.parent()?;
        Some(match (parent.kind(), name.role()) {
            ("member_expression", "property") if parent.role() == "function" => Site::Inert("it is a method"),
            ("member_expression", "property") | ("subscript_expression", "index") => self.read_site(name, parent)?,
            ("pair", "key") => self.key_site(name, parent)?,
            ("object", _) => self.key_site(name, name)?,
            ("object_pattern" | "object_assignment_pattern" | "pair_pattern", "" | "left" | "key") => {
                let pattern = name.ancestry().find(|node| node.kind() == "object_pattern")?;
                let owner = self.received(pattern);
                let is_untraced = matches!(owner.trail.last(), None | Some(Link::Handed));
                if is_untraced && owner.shape.is_none() && pattern.role() == "pattern" {
                    return Some(Site::Inert("it is a parameter"));
                }
                Site::Member(Member::new(Access::Read, vec![self.owner(owner, key_text(name))]))
            }
            ("property_signature" | "public_field_definition", "name") => {
                let declaration = parent.parent()?.parent()?.child("name");
                let trail = declaration.map(|name| Link::Type(name.text().to_owned())).into_iter();
                Site::Member(Member::new(Access::Declaration, vec![trail.chain([Link::Declares]).collect()]))
            }
            _ => return None,
        })
    }

    fn read_site(&self, name: Node<'t>, access: Node<'t>) -> Option<Site> {
        let object = access.child("object")?;
        let mut member = Member::new(Access::Read, vec![self.owner(self.value(object), key_text(name))]);
        // `where.email = x` fills a literal that goes somewhere.
        if is_assigned(access) && object.kind() == "identifier" {
            member.trails.extend(self.binding(object).into_iter().flat_map(|binding| self.flows(binding)));
        }
        let next = access.parent().filter(|next| next.kind() == "member_expression");
        member.beside.extend(next.and_then(|next| next.child("property")).map(|method| method.text().to_owned()));
        member.assigned_to = recipient(access).map(str::to_owned);
        Some(Site::Member(member))
    }

    fn key_site(&self, key: Node<'t>, entry: Node<'t>) -> Option<Site> {
        let literal = entry.parent()?;
        let mut member = Member::new(Access::Key, self.literal_destinations(literal));
        for sibling in literal.children().filter(|sibling| *sibling != entry).take(MOST_SIBLINGS) {
            match sibling.first().filter(|_| sibling.kind() == "spread_element") {
                Some(copied) => member.trails.push(self.value(copied).then(Link::Spread).trail),
                None => member.siblings.extend(property_name(sibling).map(str::to_owned)),
            }
        }
        let value = entry.child("value").filter(|_| entry != key).map_or("", Node::text);
        member.beside = identifiers(value).take(MOST_SIBLINGS).map(str::to_owned).collect();
        Some(Site::Member(member))
    }

    /// The trail to the owner of `member`, which is read from `from`.
    fn owner(&self, from: Traced<'t>, member: &str) -> Trail {
        let is_alias = from.query.is_some_and(|query| gives_alias(query, member));
        match from.shape.filter(|&shape| self.property(shape, member).is_some()) {
            _ if is_alias => vec![Link::Declares],
            Some(shape) if shape.kind() == "object" => vec![Link::Declares],
            Some(_) => from.then(Link::Declares).trail,
            None => from.trail,
        }
    }

    /// The entry of a shape that declares `name`.
    fn property(&self, shape: Node<'t>, name: &str) -> Option<Node<'t>> {
        let parameters =
            |entry: Node<'t>| entry.child("parameters").filter(|_| property_name(entry) == Some("constructor"));
        let entries = shape.children().take_while(|_| self.spend(1));
        let mut entries =
            entries.flat_map(|entry| parameters(entry).into_iter().flat_map(Node::children).chain([entry]));
        entries.find(|&entry| property_name(entry) == Some(name))
    }
}

fn property_name(entry: Node<'_>) -> Option<&str> {
    match entry.kind() {
        "shorthand_property_identifier" => Some(entry.text()),
        _ => entry.children().find(|child| matches!(child.role(), "key" | "name" | "pattern")).map(key_text),
    }
}

fn gives_alias(query: Node<'_>, alias: &str) -> bool {
    let words = identifiers(query.text()).take(MOST_WORK);
    words.clone().zip(words.skip(1)).any(|(keyword, name)| listed("as", keyword) && name == alias)
}

/// The key, property or variable whose value is made from this expression.
fn recipient(expression: Node<'_>) -> Option<&str> {
    let is_part = |node: &Node| {
        node.kind().ends_with("_expression") && node.kind() != "assignment_expression"
            || matches!(node.kind(), "arguments" | "template_string" | "template_substitution")
    };
    let whole = expression.ancestry().take(MOST_DEPTH).take_while(is_part).last()?;
    let target = whole.parent().filter(|_| matches!(whole.role(), "value" | "right"))?.first()?;
    Some(key_text(target.child("property").unwrap_or(target)))
}

fn is_assigned(target: Node<'_>) -> bool {
    target.role() == "left" && target.parent().is_some_and(|parent| parent.kind() == "assignment_expression")
}

/// Without quotes.
fn key_text(key: Node<'_>) -> &str {
    key.text().trim_matches(['"', '\'', '`'])
}
