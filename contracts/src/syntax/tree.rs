//! A tree-sitter tree, flattened and put in common terms. Its own nodes find their parent by a search from the root.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};

use tree_sitter::{ParseOptions, Parser, Point};

use super::grammar::{Child, Grammar, Rule};
use super::vocabulary::{Form, Role};

/// The parser reports progress once in a hundred operations, and sound code needs a few for each byte.
/// Recovery from errors can need far more.
const BYTES_PER_REPORT: usize = 16;
const SPARE_REPORTS: usize = 200;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

/// The named nodes of some lines of a text, each before its descendants.
pub(super) struct Tree {
    pub entries: Vec<Entry>,
    /// The offset of the first thing that does not parse.
    pub error: Option<usize>,
    pub names: OnceCell<HashMap<String, Vec<usize>>>,
}

pub(super) struct Entry {
    pub kind: &'static str,
    pub form: Form,
    pub role: Role,
    pub range: Range<usize>,
    pub parent: Option<usize>,
    /// The index after its last descendant.
    pub after: usize,
}

/// A node whose children are being read.
struct Open<'g> {
    rule: &'g Rule,
    /// Its entry, or that of its nearest ancestor with one.
    entry: usize,
    /// It has no entry, and its child takes this role.
    passes_on: Option<Role>,
    children: usize,
    seen: usize,
}

impl Tree {
    /// No node reaches past `end`. `None` if the parser has to work too hard.
    pub fn parse(grammar: &'static Grammar, source: &[u8], end: usize, parts: &[tree_sitter::Range]) -> Option<Self> {
        let length: usize = parts.iter().map(|part| part.end_byte - part.start_byte).sum();
        let mut reports = 0..length / BYTES_PER_REPORT + SPARE_REPORTS;
        let mut progress = |_: &_| reports.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
        let parsed = PARSER.with_borrow_mut(|parser| {
            parser.set_language(&grammar.parser).ok()?;
            parser.set_included_ranges(parts).ok()?;
            let options = ParseOptions::new().progress_callback(&mut progress);
            parser.parse_with_options(&mut |at, _: Point| source.get(at..).unwrap_or_default(), None, Some(options))
        })?;
        let mut entries = flatten(grammar, &parsed);
        // The top level is in scope throughout the file, whichever lines were parsed.
        (entries[0].form, entries[0].range) = (Form::Block, 0..end);
        entries.iter_mut().for_each(|entry| entry.range = entry.range.start.min(end)..entry.range.end.min(end));
        settle(&mut entries);
        Some(Self { entries, error: first_error(parsed.root_node()), names: OnceCell::new() })
    }
}

fn flatten(grammar: &'static Grammar, parsed: &tree_sitter::Tree) -> Vec<Entry> {
    let (mut entries, mut open) = (Vec::<Entry>::new(), Vec::<Open>::new());
    let mut cursor = parsed.walk();
    loop {
        let node = cursor.node();
        if node.is_named() {
            let (rule, kind) = (grammar.rule(node.kind_id()), grammar.parser.node_kind_for_id(node.kind_id()));
            let kind = kind.unwrap_or_default();
            let role = open.last_mut().filter(|_| !node.is_extra()).map_or(Role::None, |parent| {
                parent.seen += 1;
                let (field, position) = (cursor.field_id().map_or(0, |id| id.get()), parent.seen - 1);
                let child = Child { field, kind, position, is_last: parent.seen == parent.children };
                parent.passes_on.unwrap_or_else(|| grammar.role(parent.rule, &child))
            });
            let (parent, children) = (open.last().map(|parent| parent.entry), node.named_child_count());
            let is_in_text = parent.is_some_and(|parent| entries[parent].form == Form::Text);
            let is_left_out = rule.is_thin && children == 1 || is_in_text && rule.form == Form::Other;
            if !is_left_out {
                let after = entries.len() + 1;
                entries.push(Entry { kind, form: rule.form, role, range: node.byte_range(), parent, after });
            }
            let is_leaf =
                matches!(rule.form, Form::Name | Form::Shorthand | Form::Comment | Form::Directive | Form::Markup);
            if children > 0 && !is_leaf && cursor.goto_first_child() {
                let entry = parent.filter(|_| is_left_out).unwrap_or(entries.len() - 1);
                open.push(Open { rule, entry, passes_on: is_left_out.then_some(role), children, seen: 0 });
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            let Some(finished) = open.pop().filter(|_| cursor.goto_parent()) else { return entries };
            entries[finished.entry].after = entries.len();
        }
    }
}

/// Gives their form to nodes whose kind alone does not.
fn settle(entries: &mut [Entry]) {
    for at in 1..entries.len() {
        let around = entries[at].parent.map_or(Form::Other, |parent| entries[parent].form);
        let children = std::iter::successors(Some(at + 1), |&child| entries.get(child).map(|entry| entry.after));
        let mut roles = children.take_while(|&child| child < entries[at].after).map(|child| entries[child].role);
        entries[at].form = match entries[at].form {
            // Ruby's `user.email`.
            Form::Call if roles.all(|role| matches!(role, Role::Object | Role::Name | Role::None)) => Form::Member,
            // C#'s `new User { Email = x }`.
            Form::Assign if around == Form::Map => Form::Pair,
            form => form,
        };
    }
}

fn first_error(root: tree_sitter::Node) -> Option<usize> {
    let faulty = |node: &tree_sitter::Node<'_>| node.has_error();
    let mut node = Some(root).filter(faulty)?;
    while let Some(child) = node.children(&mut node.walk()).find(faulty) {
        node = child;
    }
    Some(node.start_byte())
}
