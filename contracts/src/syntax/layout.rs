//! The blocks of a file, told by indentation, so that one can be parsed without the others.

use std::ops::Range;

use memchr::memchr_iter;

use super::languages::Language;
use crate::text::{identifiers, is_word_byte, line_end, listed, past, past_string};

/// A block of more lines is cut into the blocks inside it.
const LONGEST_BLOCK: usize = 300;
/// A file of no more bytes is one block.
const LONGEST_WHOLE: usize = 3000;
const DEEPEST_CUT: usize = 4;
/// Words that go on with the block before them.
const SEQUELS: &str = "end else elif elsif except finally catch rescue ensure when where extends implements throws";

pub(super) struct Layout {
    pub lines: Vec<Line>,
    /// Each before the blocks inside it. The first is the whole file.
    pub blocks: Vec<Block>,
}

pub(super) struct Line {
    pub start: usize,
    /// `None` if it is blank, or starts in a comment or a string.
    pub indent: Option<usize>,
}

/// All ranges are of lines.
pub(super) struct Block {
    pub lines: Range<usize>,
    pub parent: Option<usize>,
    /// What the blocks inside it cover. Empty if it is not cut.
    pub inner: Range<usize>,
}

impl Layout {
    pub fn of(language: &Language, text: &str) -> Self {
        let mut quiet = quiet_spans(language, text).into_iter().peekable();
        let line = |start: usize| {
            let indent = text[start..].bytes().take_while(|byte| b" \t\r".contains(byte)).count();
            while quiet.next_if(|span| span.end <= start + indent).is_some() {}
            let is_quiet = quiet.peek().is_some_and(|span| span.start <= start + indent);
            let is_blank = text.as_bytes().get(start + indent).is_none_or(|&byte| byte == b'\n');
            Line { start, indent: (!is_quiet && !is_blank).then_some(indent) }
        };
        let starts = memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let lines: Vec<_> = std::iter::once(0).chain(starts).map(line).collect();
        let all = 0..lines.len();
        let mut layout = Self { lines, blocks: vec![Block { lines: all.clone(), parent: None, inner: 0..0 }] };
        if text.len() > LONGEST_WHOLE {
            layout.cut(text, 0, all, 0);
        }
        layout
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.start <= offset) - 1
    }

    /// The smallest block that holds a line.
    pub fn block_at(&self, line: usize) -> usize {
        let last = self.blocks.partition_point(|block| block.lines.start <= line) - 1;
        let mut around = std::iter::successors(Some(last), |&at| self.blocks[at].parent);
        around.find(|&at| self.blocks[at].lines.contains(&line)).unwrap_or(0)
    }

    /// What a line holds after its indentation, and all that follows. `None` if that is not code.
    pub fn code<'a>(&self, text: &'a str, line: usize) -> Option<&'a str> {
        Some(&text[self.lines[line].start + self.lines[line].indent?..])
    }

    fn cut(&mut self, text: &str, parent: usize, inner: Range<usize>, depth: usize) {
        let Some(least) = inner.clone().filter_map(|line| self.lines[line].indent).min() else { return };
        let (mut starts, mut is_decorated) = (Vec::new(), false);
        for line in inner.clone().filter(|&line| self.lines[line].indent == Some(least)) {
            let code = self.code(text, line).unwrap_or_default();
            let is_decorator = code.starts_with("#[") || code.starts_with(['@', '[']) && !is_statement(code);
            let opens =
                is_word_byte(code.as_bytes()[0]) && !identifiers(code).next().is_some_and(|word| listed(SEQUELS, word));
            // An item of a long literal may open with anything.
            let is_item =
                code.starts_with(['{', '(', '"', '\'']) && text[..self.lines[line].start].trim_end().ends_with(',');
            if is_decorator || opens || is_item || code.starts_with(['$', '@']) {
                starts.extend((!is_decorated).then_some(if starts.is_empty() { inner.start } else { line }));
                is_decorated = is_decorator;
            }
        }
        if starts.is_empty() {
            return;
        }
        self.blocks[parent].inner = inner.clone();
        for (&start, end) in starts.iter().zip(starts.iter().skip(1).copied().chain([inner.end])) {
            self.blocks.push(Block { lines: start..end, parent: Some(parent), inner: 0..0 });
            if let Some(inner) = self.inside(start..end, least).filter(|_| depth < DEEPEST_CUT) {
                self.cut(text, self.blocks.len() - 1, inner, depth + 1);
            }
        }
    }

    /// The longest run of deeper lines in a long block.
    fn inside(&self, block: Range<usize>, indent: usize) -> Option<Range<usize>> {
        let own = block.clone().filter(|&line| self.lines[line].indent == Some(indent));
        let runs = own.clone().zip(own.skip(1).chain([block.end])).map(|(opener, closer)| opener + 1..closer);
        runs.max_by_key(Range::len).filter(|run| run.len() > LONGEST_BLOCK)
    }
}

/// Ruby's `@user = ...` starts as a decorator does.
fn is_statement(code: &str) -> bool {
    code[1..].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').starts_with(" =")
}

/// Comments, and the parts of strings after their first byte.
fn quiet_spans(language: &Language, text: &str) -> Vec<Range<usize>> {
    let mut starts = [false; 256];
    let marks = language.comments.iter().chain(language.quotes).map(|mark| mark.as_bytes()[0]);
    marks.chain([b'<']).for_each(|byte| starts[usize::from(byte)] = true);
    let (bytes, mut spans, mut at) = (text.as_bytes(), Vec::new(), 0);
    // Nothing that fails to close once is searched for again.
    let mut unclosed = Vec::new();
    while let Some(skipped) = bytes[at..].iter().position(|&byte| starts[usize::from(byte)]) {
        at += skipped;
        let rest = &text[at..];
        let found = |marks: &[&'static str]| marks.iter().copied().find(|mark| rest.starts_with(mark));
        let (mark, end) = match (found(language.comments), found(language.quotes)) {
            (Some("/*"), _) if !unclosed.contains(&"/*") => ("/*", past(text, at + 2, "*/")),
            (Some(mark), _) if mark != "/*" && !rest.starts_with("#[") => (mark, Some(line_end(text, at))),
            (_, Some(quote)) if !unclosed.contains(&quote) => (quote, string_end(language, text, at, quote)),
            _ if rest.starts_with("<<") && !unclosed.contains(&"<<") => ("<<", heredoc_end(text, at)),
            _ => ("", Some(at + 1)),
        };
        unclosed.extend(end.is_none().then_some(mark));
        let end = end.unwrap_or(at + 1);
        spans.extend((end > at + 1).then(|| at + usize::from(!language.comments.contains(&mark))..end));
        at = end;
    }
    spans
}

fn string_end(language: &Language, text: &str, at: usize, quote: &str) -> Option<usize> {
    let start = at + quote.len();
    match quote {
        "`" if language.has_templates => template_end(text.as_bytes(), start),
        "`" | "@\"" => past(text, start, &quote[quote.len() - 1..]),
        "r#\"" => past(text, start, "\"#"),
        // An apostrophe may be a lifetime or part of a word, and then does not close on its line.
        "'" => past_string(text, start, quote, false).or(Some(start)),
        "\"" if !language.has_long_strings => past_string(text, start, quote, false).or(Some(start)),
        _ => past_string(text, start, quote, true),
    }
}

fn template_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    // For each open template: how many braces of a substitution are open in it.
    let mut templates = vec![0_usize];
    while let Some(braces) = templates.last_mut() {
        at += 1;
        match (bytes.get(at - 1)?, *braces) {
            (b'\\', _) => at += 1,
            (b'`', 0) => drop(templates.pop()),
            (b'`', _) => templates.push(0),
            (b'$', 0) if bytes.get(at) == Some(&b'{') => (*braces, at) = (1, at + 1),
            (b'{', 1..) => *braces += 1,
            (b'}', 1..) => *braces -= 1,
            _ => {}
        }
    }
    Some(at)
}

/// Just past the operator, if no heredoc opens there.
fn heredoc_end(text: &str, at: usize) -> Option<usize> {
    let tag = text[at + 2..].trim_start_matches(['<', '~', '-', '\'', '"']);
    let tag = &tag[..tag.bytes().take_while(|byte| byte.is_ascii_uppercase() || *byte == b'_').count()];
    if tag.len() < 2 {
        return Some(at + 1);
    }
    let start = line_end(text, at);
    let mut ends = text[start..].match_indices(tag).map(|(end, _)| start + end);
    ends.find(|&end| text[..end].trim_end_matches([' ', '\t']).ends_with('\n')).map(|end| end + tag.len())
}
