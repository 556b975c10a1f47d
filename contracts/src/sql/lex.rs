//! A lexer for any dialect that never fails and keeps byte offsets, which sqlparser's does not.

use crate::names::qualified;
use crate::text::{identifiers, is_word_byte, line_end, listed, past, past_string};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// An identifier in quotes, backticks or brackets.
    Quoted,
    /// A string or a number.
    Literal,
    /// A dollar-quoted body.
    Body,
    /// A parameter, or a place that a template fills in.
    Hole,
    Comment,
    Symbol,
    /// The rest of the text, after a quote or comment that is never closed.
    Unclosed,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub start: usize,
    pub text: &'a str,
}

impl<'a> Token<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is one of these keywords or symbols.
    pub fn is(&self, any_of: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Symbol) && listed(any_of, self.text)
    }

    pub fn name(&self) -> Option<&'a str> {
        match self.kind {
            Kind::Word => Some(self.text),
            Kind::Quoted => Some(self.text[1..self.text.len() - 1].trim()).filter(|name| !name.is_empty()),
            _ => None,
        }
    }

    /// The value of a string in single or dollar quotes.
    pub fn string(&self) -> Option<String> {
        match self.kind {
            Kind::Literal => Some(self.text.split_once('\'')?.1.strip_suffix('\'')?.replace("''", "'")),
            Kind::Body => Some(self.inner().1.to_owned()),
            _ => None,
        }
    }

    /// The length of a body's tag, and what is between the tags.
    fn inner(&self) -> (usize, &'a str) {
        let tag = past(self.text, 1, "$").unwrap_or(0);
        (tag, &self.text[tag..self.text.len() - tag])
    }

    /// The tokens inside a dollar-quoted body, at their offsets in the whole text.
    pub fn body(&self) -> Vec<Token<'a>> {
        let (tag, inner) = self.inner();
        lex(inner).into_iter().map(|token| Token { start: token.start + self.start + tag, ..token }).collect()
    }
}

pub(crate) fn lex(text: &str) -> Vec<Token<'_>> {
    let is_whole = |tokens: &[Token]| tokens.last().is_none_or(|last| last.kind != Kind::Unclosed);
    let standard = lex_with(text, false);
    // MySQL escapes a quote with a backslash; elsewhere a string may end in one.
    let looks_like_mysql = || standard.iter().any(|token| token.kind == Kind::Quoted && token.text.starts_with('`'));
    if text.contains("\\'") && (!is_whole(&standard) || looks_like_mysql()) {
        return Some(lex_with(text, true)).filter(|tokens| is_whole(tokens)).unwrap_or(standard);
    }
    standard
}

fn lex_with(text: &str, backslash_escapes: bool) -> Vec<Token<'_>> {
    let (mut tokens, mut start) = (Vec::<Token>::new(), 0);
    // A MySQL script may end its statements with `$$`, which then quotes nothing.
    let mut has_delimiter = false;
    while let Some(byte) = text.as_bytes().get(start) {
        if byte.is_ascii_whitespace() {
            start += 1;
        } else if text[start..].starts_with('\u{feff}') {
            start += '\u{feff}'.len_utf8();
        } else if text[start..].starts_with("$$")
            && (has_delimiter || tokens.last().is_some_and(|last| last.is("delimiter")))
        {
            tokens.push(Token { kind: Kind::Symbol, start, text: ";" });
            (has_delimiter, start) = (true, start + 2);
        } else {
            let (kind, end) = token_at(text, start, backslash_escapes).unwrap_or((Kind::Unclosed, text.len()));
            tokens.push(Token { kind, start, text: &text[start..end] });
            start = end;
        }
    }
    tokens
}

fn token_at(text: &str, at: usize, backslash_escapes: bool) -> Option<(Kind, usize)> {
    let bytes = text.as_bytes();
    let word_end = |from: usize| from + bytes[from..].iter().take_while(|&&byte| is_word_byte(byte)).count();
    let previous = at.checked_sub(1).map_or(b'\n', |before| bytes[before]);
    let next = bytes.get(at + 1).copied().unwrap_or(b' ');
    Some(match (bytes[at], next) {
        (b'-', b'-') => (Kind::Comment, line_end(text, at)),
        (b'#', b' ' | b'#') | (b'\\', b'a'..=b'z') if previous == b'\n' => (Kind::Comment, line_end(text, at)),
        (b'/', b'*') => (Kind::Comment, past(text, at + 2, "*/")?),
        (b'\'', _) if backslash_escapes => (Kind::Literal, past_string(text, at + 1, "'", true)?),
        (b'E' | b'e', b'\'') => (Kind::Literal, past_string(text, at + 2, "'", true)?),
        (b'\'', _) => {
            let mut end = past(text, at + 1, "'")?;
            while bytes.get(end) == Some(&b'\'') {
                end = past(text, end + 1, "'")?;
            }
            (Kind::Literal, end)
        }
        (b'"', _) => (Kind::Quoted, past(text, at + 1, "\"")?),
        (b'`', _) => (Kind::Quoted, past(text, at + 1, "`")?),
        (b'[', b'A'..=b'Z' | b'a'..=b'z') if !is_word_byte(previous) && bytes.get(word_end(at + 1)) == Some(&b']') => {
            (Kind::Quoted, word_end(at + 1) + 1)
        }
        (b'$', _) if !next.is_ascii_digit() && bytes.get(word_end(at + 1)) == Some(&b'$') => {
            let tag = &text[at..=word_end(at + 1)];
            (Kind::Body, past(text, at + tag.len(), tag)?)
        }
        // pg-promise's named parameters.
        (b'$', b'(' | b'<' | b'[' | b'/') if bytes.get(word_end(at + 2)).is_some_and(|end| b")>]/".contains(end)) => {
            (Kind::Hole, word_end(at + 2) + 1)
        }
        (b':', b':') => (Kind::Symbol, at + 2),
        (b'$' | b'#', b'{') | (b'{', _) | (b'%', b'(') => {
            let closer = if bytes[at] == b'%' { b')' } else { b'}' };
            let length = bytes[at..].iter().take(200).position(|&byte| byte == closer);
            length.map_or((Kind::Symbol, at + 1), |length| (Kind::Hole, word_end(at + length + 1)))
        }
        (b'$' | b':' | b'@' | b'%', _) if is_word_byte(next) => (Kind::Hole, word_end(at + 1)),
        (b'?', _) => (Kind::Hole, word_end(at + bytes[at..].iter().take_while(|&&byte| byte == b'?').count())),
        (b'0'..=b'9', _) => (Kind::Literal, word_end(at)),
        // In `users_${year}` the word is only part of a name.
        (byte, _) if is_word_byte(byte) && bytes[word_end(at) - 1] == b'_' => {
            let is_cut = matches!(bytes.get(word_end(at)), Some(b'?' | b'{' | b'%'));
            (if is_cut { Kind::Hole } else { Kind::Word }, word_end(at))
        }
        (byte, _) if is_word_byte(byte) && bytes[word_end(at)..].starts_with(b"??") => (Kind::Hole, word_end(at)),
        (byte, _) if is_word_byte(byte) => (Kind::Word, word_end(at)),
        _ => (Kind::Symbol, at + 1),
    })
}

/// The possibly qualified table name that `tokens` start with, and how many tokens it takes.
pub(crate) fn table_name(tokens: &[Token]) -> Option<(String, usize)> {
    let (mut schema, mut table, mut taken) = (None, tokens.first()?.name()?, 1);
    while let [dot, part, ..] = &tokens[taken..]
        && dot.is(".")
    {
        (schema, table, taken) = (Some(table), part.name()?, taken + 2);
    }
    Some((qualified(schema, table), taken))
}

/// `-- +goose Down`, `-- migrate:down`, `-- +migrate Down`, `-- !Downs`, `-- //@UNDO` and tern's divider.
pub(crate) fn is_down_marker(comment: &str) -> bool {
    is_marker(comment, "down downs undo") || comment.contains("create above / drop below")
}

pub(crate) fn is_up_marker(comment: &str) -> bool {
    is_marker(comment, "up ups")
}

fn is_marker(comment: &str, directions: &str) -> bool {
    let words: Vec<_> = identifiers(comment).take(4).collect();
    match words[..] {
        [tool, direction] | [tool, direction, _] if listed("goose migrate", tool) => listed(directions, direction),
        [direction] | [direction, "Migration" | "migration"] => listed(directions, direction),
        _ => false,
    }
}
