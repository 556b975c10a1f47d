//! SQL inside the strings of another language.

use std::ops::Range;

use super::lex::{Kind, Token, lex};
use super::query::RESERVED;

/// How a statement opens, and a word that must come later.
const OPENINGS: &[(&str, &str)] = &[
    ("select", "from"),
    ("insert replace merge", "into"),
    ("update", "set"),
    ("delete", "from"),
    ("with", "select insert update delete"),
    ("create alter drop lock", "table index view policy trigger function"),
    ("truncate explain begin do", "table select insert update delete cascade"),
];
const CLAUSES: &str = "where and or join order group having set select from on returning as is desc asc";
const ENGLISH: &str = "the an your you our their this that these please cannot could should must was were has \
    failed";

/// How much a string looks like SQL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Likeness {
    Statement,
    /// Part of one, such as `AND u.email = ?`.
    Fragment,
    Text,
}

/// The value of a string expression, with every byte where it is in the source.
pub(crate) struct Masked {
    pub span: Range<usize>,
    bytes: Vec<u8>,
}

impl Masked {
    /// Starts blank, which is right for quotes and operators.
    pub fn over(span: Range<usize>) -> Self {
        Self { bytes: vec![b' '; span.len()], span }
    }

    pub fn keep(&mut self, source: &str, content: Range<usize>) {
        let kept = &mut self.bytes[content.start - self.span.start..content.end - self.span.start];
        kept.copy_from_slice(&source.as_bytes()[content]);
        for at in 1..kept.len() {
            if kept[at - 1] == b'\\' {
                kept[at - 1] = b' ';
                kept[at] = match kept[at] {
                    b'n' => b'\n',
                    b't' | b'r' | b'\\' => b' ',
                    other => other,
                };
            }
        }
    }

    /// Marks a part that is computed.
    pub fn hole(&mut self, range: Range<usize>) {
        self.bytes[range.start - self.span.start..range.end - self.span.start].fill(b'?');
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.bytes).unwrap_or_default()
    }

    /// Whether it could be a condition or a list of columns: it has an operator, and no run of bare words.
    pub fn is_expression(&self) -> bool {
        let tokens = lex(self.text());
        let is_bare = |token: &Token| token.kind == Kind::Word && !token.is(RESERVED);
        let has_operator = tokens
            .iter()
            .any(|token| token.is("= < > <= >= <> != , desc asc in like ilike") || token.kind == Kind::Quoted);
        has_operator
            && !self.text().contains(['/', '&', '{'])
            && !has_english(&tokens)
            && !tokens.windows(2).any(|run| run.iter().all(is_bare))
    }

    pub fn likeness(&self) -> Likeness {
        let mut tokens = lex(self.text());
        tokens.retain(|token| token.kind != Kind::Comment);
        let words = &tokens[tokens.iter().take_while(|token| token.is("(")).count()..];
        let Some((first, rest)) = words.split_first() else { return Likeness::Text };
        let opens = |(opener, later): &(&str, &str)| first.is(opener) && rest.iter().any(|token| token.is(later));
        let is_shouted = |token: &Token| token.text.bytes().all(|byte| byte.is_ascii_uppercase());
        let is_opened = OPENINGS.iter().any(opens);
        if is_shouted(first) && (is_opened || first.is("truncate")) || is_opened && !reads_as_prose(words) {
            Likeness::Statement
        } else if words.iter().any(|token| token.is(CLAUSES) && is_shouted(token)) && !has_english(words) {
            Likeness::Fragment
        } else {
            Likeness::Text
        }
    }
}

fn has_english(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| token.is(ENGLISH)) || tokens.last().is_some_and(|last| last.is(". !"))
}

/// "Select email from users" is a label. In lower case it is SQL, unless it runs on as a sentence does.
fn reads_as_prose(tokens: &[Token]) -> bool {
    let is_bare = |token: &Token| token.kind == Kind::Word && !token.is(RESERVED);
    let has_operator = tokens.iter().any(|token| token.is("= * ; (") || token.kind == Kind::Quoted);
    let is_capitalised = tokens[0].text.starts_with(|first: char| first.is_ascii_uppercase());
    let runs_on = tokens.windows(3).any(|run| run.iter().all(is_bare));
    let lacks_assignment = tokens[0].is("update") && !tokens.iter().any(|t| t.is("=") || t.kind == Kind::Hole);
    let has_cause = tokens.iter().any(|token| token.is(":"));
    has_english(tokens) || has_cause || lacks_assignment || !has_operator && (is_capitalised || runs_on)
}
