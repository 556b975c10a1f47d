//! A tree-sitter tree, flattened. Its own nodes find their parent by a search from the root.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};

use tree_sitter::{Language, ParseOptions, Parser, Point};

/// The parser reports progress once in a hundred operations, and sound code needs a few for each byte.
/// Recovery from errors can need far more.
const BYTES_PER_REPORT: usize = 16;
const SPARE_REPORTS: usize = 200;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

/// The named nodes of part of a text, each before its descendants.
pub(super) struct Tree<'a> {
    text: &'a str,
    entries: Vec<Entry>,
    pub span: Range<usize>,
    pub has_error: bool,
    identifiers: OnceCell<HashMap<String, Vec<usize>>>,
}

struct Entry {
    kind: &'static str,
    field: &'static str,
    range: Range<usize>,
    parent: Option<usize>,
    /// The index after its last descendant.
    after: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Node<'t> {
    tree: &'t Tree<'t>,
    at: usize,
}

impl<'a> Tree<'a> {
    /// `None` if the parser has to work too hard.
    pub fn parse(language: &'static Language, text: &'a str, part: Range<usize>) -> Option<Self> {
        let source = &text.as_bytes()[part.clone()];
        let mut reports = 0..source.len() / BYTES_PER_REPORT + SPARE_REPORTS;
        let mut progress = |_: &_| reports.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
        let parsed = PARSER.with_borrow_mut(|parser| {
            parser.set_language(language).ok()?;
            let options = ParseOptions::new().progress_callback(&mut progress);
            parser.parse_with_options(&mut |at, _: Point| source.get(at..).unwrap_or_default(), None, Some(options))
        })?;

        let (mut entries, mut open) = (Vec::<Entry>::new(), Vec::new());
        let mut cursor = parsed.walk();
        loop {
            let node = cursor.node();
            if node.is_named() {
                let field = cursor.field_id().and_then(|id| language.field_name_for_id(id.get()));
                entries.push(Entry {
                    kind: language.node_kind_for_id(node.kind_id()).unwrap_or_default(),
                    field: field.unwrap_or_default(),
                    range: part.start + node.start_byte()..part.start + node.end_byte(),
                    parent: open.last().copied(),
                    after: entries.len() + 1,
                });
                if cursor.goto_first_child() {
                    open.push(entries.len() - 1);
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(finished) = open.pop().filter(|_| cursor.goto_parent()) else {
                    let has_error = parsed.root_node().has_error();
                    return Some(Self { text, entries, span: part, has_error, identifiers: OnceCell::new() });
                };
                entries[finished].after = entries.len();
            }
        }
    }

    /// The smallest node around a range.
    pub fn node_at(&self, range: &Range<usize>) -> Option<Node<'_>> {
        let at = self.entries.partition_point(|entry| entry.range.start <= range.start).checked_sub(1)?;
        Node { tree: self, at }.ancestry().find(|node| range.end <= node.range().end)
    }

    /// The identifiers with this text, of any kind, in order.
    pub fn identifiers(&self, name: &str) -> impl Iterator<Item = Node<'_>> + use<'_, 'a> {
        let index = self.identifiers.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            for (at, entry) in self.entries.iter().enumerate() {
                if entry.after == at + 1 && entry.kind.contains("identifier") {
                    index.entry(Node { tree: self, at }.text().to_owned()).or_default().push(at);
                }
            }
            index
        });
        index.get(name).into_iter().flatten().map(|&at| Node { tree: self, at })
    }
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry {
        &self.tree.entries[self.at]
    }

    pub fn tree(self) -> &'t Tree<'t> {
        self.tree
    }

    pub fn kind(self) -> &'static str {
        self.entry().kind
    }

    /// The field of its parent that it fills, or an empty string.
    pub fn role(self) -> &'static str {
        self.entry().field
    }

    pub fn range(self) -> Range<usize> {
        self.entry().range.clone()
    }

    pub fn text(self) -> &'t str {
        self.tree.text.get(self.range()).unwrap_or_default()
    }

    pub fn parent(self) -> Option<Self> {
        self.entry().parent.map(|at| Self { at, ..self })
    }

    /// Itself, then its ancestors.
    pub fn ancestry(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// Without comments.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let inside = move |at: usize| (at < self.entry().after).then_some(Self { at, ..self });
        std::iter::successors(inside(self.at + 1), move |child| inside(child.entry().after))
            .filter(|child| child.kind() != "comment")
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn child(self, role: &str) -> Option<Self> {
        self.children().find(|child| child.role() == role)
    }

    /// Its place among its parent's children.
    pub fn index(self) -> usize {
        self.parent().and_then(|parent| parent.children().position(|child| child == self)).unwrap_or(0)
    }

    pub fn contains(self, other: Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && (self.at..self.entry().after).contains(&other.at)
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.at == other.at
    }
}
