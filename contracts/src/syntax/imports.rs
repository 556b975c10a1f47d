//! What a file takes from other modules.

use std::ops::Range;

use super::languages::Language;
use super::layout::Layout;
use crate::text::{is_word_byte, line_end};

const LONGEST_STATEMENT: usize = 64 * 1024;
const DEEPEST_TREE: usize = 8;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Import {
    /// As the language writes it: `./db`, `app.models`, `crate::schema`.
    pub module: String,
    /// What is taken from it. `None` for the module as a whole.
    pub name: Option<String>,
    /// What this file calls that. `None` if all of the module's names come in, or none.
    pub local: Option<String>,
    /// The statement.
    pub range: Range<usize>,
    /// Where the block that it is in ends.
    pub until: usize,
}

impl Import {
    pub(super) fn all(module: &str) -> Self {
        Self { module: module.to_owned(), ..Self::default() }
    }

    pub(super) fn whole(module: &str, local: &str) -> Self {
        Self { local: Some(local.to_owned()), ..Self::all(module) }
    }

    /// From `name`, `name as local` or `*`.
    pub(super) fn item(module: &str, item: &str) -> Option<Self> {
        let mut words = item.split_whitespace();
        let name = words.next()?;
        let local = words.next_back().unwrap_or(name);
        Some(if name == "*" {
            Self::all(module)
        } else {
            Self { name: Some(name.to_owned()), ..Self::whole(module, local) }
        })
    }

    /// From `a::b::C as D` or `a::{b::{self, C}, d::*}`, with any separator.
    pub(super) fn tree(prefix: &str, tree: &str, separator: &str) -> Vec<Self> {
        let (mut imports, mut open) = (Vec::new(), vec![prefix.to_owned()]);
        for piece in tree.split_inclusive(['{', '}', ',']) {
            let Some(around) = open.last().filter(|_| open.len() <= DEEPEST_TREE) else { break };
            let path = format!("{around}{}", piece.trim_end_matches(['{', '}', ',']).trim());
            if piece.ends_with('{') {
                open.push(path);
                continue;
            }
            if path.len() > around.len() {
                let path = path.trim_start_matches(separator).replace(&format!("{separator}self"), "");
                imports.extend(match path.rsplit_once(separator) {
                    Some((module, item)) => Self::item(module, item),
                    None => Self::item("", &path).and_then(|it| Some(Self::whole(&it.name?, &it.local?))),
                });
            }
            if piece.ends_with('}') {
                open.pop();
            }
        }
        imports
    }
}

pub(super) fn imports_of(language: &Language, text: &str, layout: &Layout) -> Vec<Import> {
    let (mut imports, mut resume) = (Vec::new(), 0);
    for (at, line) in layout.lines.iter().enumerate().filter(|(_, line)| line.indent.is_some()) {
        let code = layout.code(text, at).unwrap_or_default().trim_start_matches('\u{feff}');
        // A block on one line may open with one too.
        let inline = language.import_words.contains(&"use").then(|| code[..line_end(code, 0)].find("{ use ")).flatten();
        let code = &code[inline.map_or(0, |at| at + 2)..];
        let opens =
            |word: &&str| code.strip_prefix(*word).is_some_and(|rest| !rest.bytes().next().is_some_and(is_word_byte));
        if line.start < resume || !language.import_words.iter().any(opens) {
            continue;
        }
        let start = text.len() - code.len();
        let (statement, length) = statement(language, code);
        let is_outside = |later: &&super::layout::Line| later.indent.is_some_and(|indent| Some(indent) < line.indent);
        let block_end = layout.lines[at..].iter().take_while(|_| line.indent > Some(0)).find(is_outside);
        let until =
            if inline.is_some() { line_end(text, start) } else { block_end.map_or(text.len(), |line| line.start) };
        let range = start..start + length;
        resume = range.end;
        imports.extend((language.imports)(&statement).into_iter().map(|it| Import {
            range: range.clone(),
            until,
            ..it
        }));
    }
    imports
}

/// The statement that `code` starts with, without comments and on one line, and its length in the text.
fn statement(language: &Language, code: &str) -> (String, usize) {
    let (mut statement, mut at, mut depth) = (String::new(), 0, 0_isize);
    loop {
        let end = line_end(code, at);
        let line = &code[at..end];
        let is_comment = |start: &usize| *start == 0 || line[..*start].ends_with([' ', '\t', ';', ',']);
        let comment = language.comments.iter().flat_map(|mark| line.match_indices(mark).map(|(start, _)| start));
        let line = &line[..comment.filter(is_comment).min().unwrap_or(line.len())];
        let (line, is_ended) =
            line.split_once(';').filter(|_| !statement.ends_with("( ")).map_or((line, false), |(line, _)| (line, true));
        depth += line
            .bytes()
            .map(|byte| isize::from(b"({".contains(&byte)) - isize::from(b")}".contains(&byte)))
            .sum::<isize>();
        statement.push_str(line.trim().trim_end_matches('\\'));
        if is_ended
            || depth <= 0 && !line.trim_end().ends_with(['\\', ','])
            || end == code.len()
            || end > LONGEST_STATEMENT
        {
            return (statement, at + line.len());
        }
        statement.push(' ');
        at = end + 1;
    }
}
