//! Writes code that is balanced and indented, and remembers which parts of it come from the template.

use std::ops::Range;

use super::host::{Host, Token};

/// Deeper blocks are closed as soon as they open.
const DEEPEST: usize = 64;
/// A search for an end that is not there reads all the rest, so only so many are made.
const MOST_FAILURES: usize = 16;
/// Words that go on with the block around them, at its own indentation.
pub(super) const SEQUELS: [&str; 6] = ["else", "elsif", "elseif", "when", "rescue", "ensure"];
/// PHP's blocks that open with a colon.
const COLON_BLOCKS: [(&str, &str); 5] = [
    ("if", "endif;"),
    ("foreach", "endforeach;"),
    ("for", "endfor;"),
    ("while", "endwhile;"),
    ("switch", "endswitch;"),
];

pub(super) struct Span {
    pub template: Range<usize>,
    pub code: usize,
}

struct Block<'a> {
    /// The tag that opened it, or else the word before its bracket.
    name: &'a str,
    closer: &'static str,
    is_tag: bool,
}

/// A part that is a slice of the template is placed. Any other text is not.
pub(super) struct Writer<'a> {
    pub text: &'a str,
    pub host: Host,
    /// Names the grammar of the code.
    pub extension: &'static str,
    code: String,
    spans: Vec<Span>,
    blocks: Vec<Block<'a>>,
    failures: usize,
    temporaries: usize,
}

impl<'a> Writer<'a> {
    pub fn new(text: &'a str, host: Host) -> Self {
        let extension = match host {
            Host::Script => "ts",
            Host::Ruby => "rb",
            Host::Php => "php",
        };
        Self {
            text,
            host,
            extension,
            code: String::new(),
            spans: Vec::new(),
            blocks: Vec::new(),
            failures: 0,
            temporaries: 0,
        }
    }

    pub fn finish(mut self) -> (String, Vec<Span>) {
        self.close_to(0);
        self.spans.sort_by_key(|span| span.template.start);
        (self.code, self.spans)
    }

    /// Splits at the `closer` of something that has just opened, past any strings and brackets.
    pub fn enclosed(&mut self, rest: &'a str, closer: &str) -> Option<(&'a str, &'a str)> {
        let end = (self.failures < MOST_FAILURES).then(|| self.host.find(rest, closer, true)).flatten();
        self.failures += usize::from(end.is_none());
        end.map(|end| (&rest[..end], &rest[end + closer.len()..]))
    }

    pub fn put(&mut self, part: &str) {
        if part.is_empty() {
            return;
        }
        if self.is_at_line_start() {
            let goes_on = SEQUELS.contains(&part) && self.blocks.last().is_some_and(|it| it.closer.starts_with("end"));
            self.code.extend(std::iter::repeat_n("  ", self.blocks.len() - usize::from(goes_on)));
        }
        let (start, code) = (part.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr()), self.code.len());
        match self.spans.last_mut() {
            _ if start >= self.text.len() => {}
            Some(last) if last.template.end == start && last.code + last.template.len() == code => {
                last.template.end += part.len();
            }
            _ => self.spans.push(Span { template: start..start + part.len(), code }),
        }
        self.code.push_str(part);
    }

    fn is_at_line_start(&self) -> bool {
        self.code.is_empty() || self.code.ends_with('\n')
    }

    pub fn end_line(&mut self) {
        if !self.is_at_line_start() {
            self.code.push('\n');
        }
    }

    /// Writes `pattern` as a line, with one of `parts` for each `%`. Brackets that a part leaves open are closed.
    pub fn line(&mut self, pattern: &'static str, parts: &[&'a str]) {
        for (at, piece) in pattern.split('%').enumerate() {
            self.put(piece);
            let depth = self.blocks.len();
            self.source_above(parts.get(at).map_or("", |part| part.trim()), depth);
            self.close_to(depth);
        }
        self.end_line();
    }

    /// Starts the block whose brace ended the last line.
    pub fn open(&mut self, name: &'a str) {
        self.end_line();
        self.push(Block { name, closer: "}", is_tag: true });
    }

    /// Starts a block that is only a scope. A bare brace would read as part of the statement before it.
    pub fn open_scope(&mut self, name: &'a str) {
        self.put("if (true) {");
        self.open(name);
    }

    fn push(&mut self, block: Block<'a>) {
        if self.blocks.len() < DEEPEST { self.blocks.push(block) } else { self.put(block.closer) }
    }

    /// Ends the nearest block of this name, if there is one, and those that were left open in it.
    pub fn close(&mut self, name: &str) {
        if let Some(depth) = self.blocks.iter().rposition(|block| block.is_tag && block.name == name) {
            self.close_to(depth);
        }
    }

    /// A name for a value that the template does not name.
    pub fn temporary(&mut self) -> String {
        self.temporaries += 1;
        format!("outer{}", self.temporaries)
    }

    pub fn depth(&self) -> usize {
        self.blocks.len()
    }

    /// The names of the open blocks, from the outermost in.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.blocks.iter().map(|block| block.name)
    }

    pub fn close_to(&mut self, depth: usize) {
        while let Some(block) = (self.blocks.len() > depth).then(|| self.blocks.pop()).flatten() {
            let has_own_line = block.is_tag || block.closer.starts_with("end");
            if has_own_line {
                self.end_line();
            }
            self.put(block.closer);
            if has_own_line {
                self.end_line();
            }
        }
    }

    /// Statements of the host language, which may open a block that later ones close.
    pub fn statements(&mut self, code: &'a str) {
        let floor = self.blocks.iter().rposition(|block| block.is_tag).map_or(0, |at| at + 1);
        self.source_above(code.trim(), floor);
        self.close_to(self.blocks.iter().rposition(|block| !matches!(block.closer, ")" | "]")).map_or(0, |at| at + 1));
        // A brace may end a value, and then PHP wants a semicolon. In a script, `else` may follow in the next tag.
        let ends: &[char] = if self.host == Host::Php { &['{', ':', ';'] } else { &['{', ':', ';', '}'] };
        let is_ended = self.code.is_empty() || self.code.trim_end().ends_with(ends);
        if self.host != Host::Ruby && !is_ended {
            self.put(";");
        }
        self.end_line();
    }

    /// Copies code without its comments, and without closers of anything but the blocks above `floor`.
    fn source_above(&mut self, code: &'a str, floor: usize) {
        let (mut at, mut previous, mut has_loop_head) = (0, "\n", false);
        while at < code.len() {
            let (token, end) = self.host.token(code, at);
            let (part, rest) = (&code[at..end], &code[end..]);
            at = end;
            let is_keyword =
                token == Token::Word && !matches!(previous, "." | "@" | "$") && !rest.starts_with([':', '?']);
            let is_keyword = is_keyword && !code[..end - part.len()].ends_with(':');
            let is_ruby = is_keyword && self.host == Host::Ruby;
            let starts_value =
                matches!(previous, "\n" | ";" | "=" | "(" | "," | "|" | "&" | "{" | "then" | "else" | "do");
            let closer = match part {
                _ if token == Token::Noise => continue,
                " " | "\t" | "\r" if self.is_at_line_start() => continue,
                "(" => ")",
                "[" => "]",
                "{" => "}",
                "do" if is_ruby && !has_loop_head => "end",
                "case" | "begin" | "def" if is_ruby => "end",
                "if" | "unless" | "while" | "until" | "for" if is_ruby && starts_value => {
                    has_loop_head = !matches!(part, "if" | "unless");
                    "end"
                }
                _ => "",
            };
            let ends_colon_block = || COLON_BLOCKS.iter().any(|(_, closer)| closer.strip_suffix(';') == Some(part));
            if part == "\n" {
                has_loop_head = false;
                self.end_line();
            } else if matches!(part, ")" | "]" | "}")
                || is_ruby && part == "end"
                || is_keyword && self.host == Host::Php && ends_colon_block()
            {
                self.closer(part, rest, floor);
            } else {
                self.put(part);
            }
            if !closer.is_empty() {
                self.push(Block { name: previous, closer, is_tag: false });
            }
            previous = if matches!(part, " " | "\t" | "\r") { previous } else { part };
        }
    }

    fn closer(&mut self, part: &str, rest: &str, floor: usize) {
        let closes = |block: &Block| block.closer.trim_end_matches(';') == part;
        let Some(depth) = self.blocks.iter().rposition(closes).filter(|&depth| depth >= floor) else { return };
        self.close_to(depth + 1);
        let head = self.blocks.pop().filter(|_| self.host == Host::Php && rest.trim_start().starts_with(':'));
        self.put(part);
        if let Some(&(name, closer)) = head.and_then(|head| COLON_BLOCKS.iter().find(|(name, _)| *name == head.name)) {
            self.push(Block { name, closer, is_tag: false });
        }
    }

    /// Puts whole scripts before all that is written, at the top level.
    pub fn prepend(&mut self, scripts: &[&str]) {
        self.close_to(0);
        let (code, spans) = (std::mem::take(&mut self.code), std::mem::take(&mut self.spans));
        for script in scripts {
            let first = script.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
            let margin = &first[..first.len() - first.trim_start().len()];
            script.split_inclusive('\n').for_each(|line| self.put(line.strip_prefix(margin).unwrap_or(line)));
            self.end_line();
            // A script need not end its last statement, and the next line may start with a bracket.
            self.code.push_str(";\n");
        }
        let shift = self.code.len();
        self.spans.extend(spans.into_iter().map(|span| Span { code: span.code + shift, ..span }));
        self.code.push_str(&code);
    }
}

/// The inside of a tag that has just opened, and what follows it. One that is left open ends with its line.
pub(super) fn tag<'a>(rest: &'a str, opener: &str, closer: &str) -> (&'a str, &'a str) {
    let (bytes, firsts) = (rest.as_bytes(), (opener.as_bytes()[0], closer.as_bytes()[0]));
    let is_mark = |&at: &usize| [opener, closer].iter().any(|mark| bytes[at..].starts_with(mark.as_bytes()));
    let end = memchr::memchr2_iter(firsts.0, firsts.1, bytes).find(is_mark).unwrap_or(rest.len());
    match rest[end..].strip_prefix(closer) {
        Some(after) => (&rest[..end], after),
        None => rest.split_at(rest[..end].find(['\n', '<', '{']).unwrap_or(end)),
    }
}

/// What is before and after the first `mark`. Without one, all is before.
pub(super) fn until<'a>(rest: &'a str, mark: &str) -> (&'a str, &'a str) {
    rest.split_once(mark).unwrap_or((rest, ""))
}

/// The word that a text starts with, and the rest.
pub(super) fn first_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|&byte| crate::text::is_word_byte(byte)).count())
}
