//! A file as top-level declarations, each parsed only when something asks for it.
//!
//! An edit to one function then costs the parse of that function and of the declarations it names.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::Language;

use crate::text::{identifiers, line_end, past, past_string};
use crate::uses::languages::syntax::Tree;

const OPENERS: &[&str] =
    &["export ", "import ", "const ", "let ", "var ", "function ", "async ", "class ", "interface ", "type ", "@"];
/// Anything longer is generated or minified, and is read without a grammar.
const LONGEST_PART: usize = 512 * 1024;
const LONGEST_LINE: usize = 16 * 1024;

pub(super) struct File<'a> {
    pub text: &'a str,
    language: &'static Language,
    parts: Vec<Part<'a>>,
    whole: Part<'a>,
    /// The parts in whose heads a word occurs.
    heads: OnceCell<HashMap<String, Vec<usize>>>,
}

struct Part<'a> {
    range: Range<usize>,
    tree: OnceCell<Option<Tree<'a>>>,
}

impl<'a> File<'a> {
    pub fn new(language: &'static Language, text: &'a str) -> Self {
        let starts = declaration_starts(text).unwrap_or_else(|| vec![0]);
        let ends = starts.iter().skip(1).copied().chain([text.len()]);
        let part = |range| Part { range, tree: OnceCell::new() };
        let parts = starts.iter().zip(ends).map(|(&start, end)| part(start..end)).collect();
        Self { text, language, parts, whole: part(0..text.len()), heads: OnceCell::new() }
    }

    /// The tree that holds this offset. An error in a part may come from a wrong cut, so the whole is tried then.
    pub fn tree_at(&self, offset: usize) -> Option<&Tree<'a>> {
        let part = self.parse(&self.parts[self.parts.partition_point(|part| part.range.start <= offset) - 1])?;
        let whole = || self.parse(&self.whole).filter(|whole| !whole.has_error);
        Some(if part.has_error && self.parts.len() > 1 { whole().unwrap_or(part) } else { part })
    }

    /// The trees that may declare `name` at the top level.
    pub fn trees_declaring(&self, name: &str) -> impl Iterator<Item = &Tree<'a>> {
        let heads = self.heads.get_or_init(|| {
            let mut heads: HashMap<_, Vec<_>> = HashMap::new();
            for (at, part) in self.parts.iter().enumerate() {
                let words = identifiers(head(&self.text[part.range.clone()]));
                words.for_each(|word| heads.entry(word.to_owned()).or_default().push(at));
            }
            heads
        });
        heads.get(name).into_iter().flatten().filter_map(|&at| self.parse(&self.parts[at]))
    }

    fn parse<'s>(&self, part: &'s Part<'a>) -> Option<&'s Tree<'a>> {
        let parse = || {
            let text = &self.text[part.range.clone()];
            let is_readable = text.len() <= LONGEST_PART && text.lines().all(|line| line.len() <= LONGEST_LINE);
            Tree::parse(self.language, self.text, is_readable.then(|| part.range.clone())?)
        };
        part.tree.get_or_init(parse).as_ref()
    }
}

/// The text in which a declaration's names are.
fn head(declaration: &str) -> &str {
    let is_named_first = OPENERS.iter().any(|opener| *opener != "@" && declaration.starts_with(opener));
    &declaration[..declaration.find(['=', '(']).filter(|_| is_named_first).unwrap_or(declaration.len())]
}

/// The lines that open a declaration in the first column, outside comments and templates.
/// `None` if those do not close, as when a regular expression holds a backtick.
fn declaration_starts(text: &str) -> Option<Vec<usize>> {
    let (bytes, mut starts, mut at) = (text.as_bytes(), vec![0], 0);
    // For each open template: how many braces of a substitution are open in it.
    let mut templates: Vec<usize> = Vec::new();
    let mut is_decorated = text.starts_with('@');
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match (byte, bytes.get(at), templates.last_mut()) {
            (b'\\', ..) => at += 1,
            (b'`', _, Some(0)) => drop(templates.pop()),
            (b'$', Some(b'{'), Some(braces @ 0)) => (*braces, at) = (1, at + 1),
            (_, _, Some(0)) => {}
            (b'`', ..) => templates.push(0),
            (b'{', _, Some(braces)) => *braces += 1,
            (b'}', _, Some(braces)) => *braces -= 1,
            (b'/', Some(b'/'), _) => at = line_end(text, at),
            (b'/', Some(b'*'), _) => at = past(text, at + 1, "*/")?,
            (b'"', ..) => at = past_string(text, at, "\"", false).unwrap_or(at),
            (b'\'', ..) => at = past_string(text, at, "'", false).unwrap_or(at),
            (b'\n', _, None) if OPENERS.iter().any(|opener| text[at..].starts_with(opener)) => {
                starts.extend((!is_decorated).then_some(at));
                is_decorated = bytes[at] == b'@';
            }
            _ => {}
        }
    }
    templates.is_empty().then_some(starts)
}
