//! A source file, of which only the blocks that something asks for are parsed.
//!
//! An edit to one function then costs the parse of that function and of the declarations it names.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::ops::Range;

use tree_sitter::Point;

use super::imports::{Import, imports_of};
use super::languages::Language;
use super::layout::Layout;
use super::node::Node;
use super::tree::Tree;

/// Anything longer is generated or minified, and is not parsed.
const LONGEST_PART: usize = 512 * 1024;
const LONGEST_LINE: usize = 16 * 1024;
/// An error in a block may come from a wrong cut, so the largest block around it up to this size is tried.
const LONGEST_RETRY: usize = 32 * 1024;

pub(crate) struct File<'a> {
    pub path: &'a str,
    pub text: &'a str,
    pub language: &'static Language,
    parts: OnceCell<Parts>,
    /// What the grammar is shown, where that differs from the text. Offsets are the same in both.
    prepared: OnceCell<Option<Vec<u8>>>,
    imports: OnceCell<Vec<Import>>,
    parsed_bytes: Cell<usize>,
}

struct Parts {
    layout: Layout,
    /// For each block: its tree as a whole, and without the blocks inside it.
    trees: Vec<[OnceCell<Option<Tree>>; 2]>,
}

impl<'a> File<'a> {
    pub fn new(language: &'static Language, path: &'a str, text: &'a str) -> Self {
        let (parts, prepared, imports) = Default::default();
        Self { path, text, language, parts, prepared, imports, parsed_bytes: Cell::new(0) }
    }

    /// `None` if there is no grammar for this kind of file.
    pub fn open(path: &'a str, text: &'a str) -> Option<Self> {
        Some(Self::new(Language::of(path)?, path, text))
    }

    /// The whole file, or the offset of the first thing in it that does not parse.
    pub fn root(&'a self) -> Result<Node<'a>, usize> {
        let tree = self.tree(0, false).ok_or(0_usize)?;
        tree.error.map_or(Ok(Node::root(self, tree)), Err)
    }

    /// The smallest node around a range. Its ancestors are all there, but perhaps not their other children.
    pub fn node_at(&'a self, range: &Range<usize>) -> Option<Node<'a>> {
        let layout = &self.parts().layout;
        let block = layout.block_at(layout.line_at(range.start));
        let tree = self.tree(block, !layout.blocks[block].inner.is_empty())?;
        let around = std::iter::successors(Some(block), |&at| layout.blocks[at].parent);
        let retries = around
            .take_while(|&at| tree.error.is_some() && self.bytes(&layout.blocks[at].lines).len() <= LONGEST_RETRY);
        let sound = retries.last().and_then(|at| self.tree(at, false)).filter(|tree| tree.error.is_none());
        Node::root(self, sound.unwrap_or(tree)).around(range)
    }

    /// The bytes of the smallest block around an offset.
    pub fn block_at(&self, offset: usize) -> Range<usize> {
        let layout = &self.parts().layout;
        self.bytes(&layout.blocks[layout.block_at(layout.line_at(offset))].lines)
    }

    /// Whether the line of this offset starts in code, rather than in a comment or a string.
    pub fn is_code_line(&self, offset: usize) -> bool {
        let layout = &self.parts().layout;
        layout.lines[layout.line_at(offset)].indent.is_some()
    }

    /// Whether the line of this offset is one of those that open its block or a block around it.
    pub fn is_outer_line(&self, offset: usize) -> bool {
        let layout = &self.parts().layout;
        let line = layout.line_at(offset);
        let mut lines = layout.blocks[layout.block_at(line)].lines.clone();
        let opening = lines.find_map(|line| layout.lines[line].indent);
        layout.blocks.len() == 1 || layout.lines[line].indent.is_some_and(|indent| Some(indent) <= opening)
    }

    /// Read from the text, without a parse.
    pub fn imports(&self) -> &[Import] {
        self.imports.get_or_init(|| imports_of(self.language, self.text, &self.parts().layout))
    }

    pub fn parsed_bytes(&self) -> usize {
        self.parsed_bytes.get()
    }

    fn parts(&self) -> &Parts {
        self.parts.get_or_init(|| {
            let layout = Layout::of(self.language, self.text);
            Parts { trees: layout.blocks.iter().map(|_| Default::default()).collect(), layout }
        })
    }

    fn bytes(&self, lines: &Range<usize>) -> Range<usize> {
        let start = |line: usize| self.parts().layout.lines.get(line).map_or(self.text.len(), |line| line.start);
        start(lines.start)..start(lines.end)
    }

    /// A block between the opening and closing lines of the blocks around it.
    fn tree(&self, block: usize, is_hollow: bool) -> Option<&Tree> {
        let Parts { layout, trees } = self.parts();
        let parse = || {
            let around = std::iter::successors(Some(block), |&at| layout.blocks[at].parent);
            let frames = around.skip(usize::from(!is_hollow)).map(|at| &layout.blocks[at]);
            let frames = frames.flat_map(|it| [it.lines.start..it.inner.start, it.inner.end..it.lines.end]);
            let own = (!is_hollow).then(|| layout.blocks[block].lines.clone());
            let mut runs: Vec<_> = frames.chain(own).filter(|lines| !lines.is_empty()).collect();
            runs.sort_by_key(|lines| lines.start);
            self.parse(&runs)
        };
        trees[block][usize::from(is_hollow)].get_or_init(parse).as_ref()
    }

    fn parse(&self, runs: &[Range<usize>]) -> Option<Tree> {
        let part = |lines: &Range<usize>| {
            let Range { start: start_byte, end: end_byte } = self.bytes(lines);
            let (start_point, end_point) = (Point::new(lines.start, 0), Point::new(lines.end, 0));
            tree_sitter::Range { start_byte, end_byte, start_point, end_point }
        };
        let length: usize = runs.iter().map(|lines| self.bytes(lines).len()).sum();
        let is_wide = runs.iter().cloned().flatten().any(|line| self.bytes(&(line..line + 1)).len() > LONGEST_LINE);
        if length > LONGEST_PART || is_wide {
            return None;
        }
        self.parsed_bytes.set(self.parsed_bytes.get() + length);
        let prepared = self.prepared.get_or_init(|| match (self.language.prepare)(self.text) {
            // Go's grammar wants a last declaration ended too.
            bytes if !bytes.ends_with(b"\n") => Some([&bytes[..], b"\n"].concat()),
            Cow::Owned(bytes) => Some(bytes),
            Cow::Borrowed(_) => None,
        });
        let source = prepared.as_deref().unwrap_or(self.text.as_bytes());
        let mut parts: Vec<_> = runs.iter().map(part).collect();
        parts
            .last_mut()
            .filter(|last| last.end_byte == self.text.len())
            .into_iter()
            .for_each(|last| last.end_byte = source.len());
        Tree::parse(self.language.compiled(), source, self.text.len(), &parts)
    }
}
