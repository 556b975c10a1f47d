//! The strings, comments and brackets of the languages that templates embed.

use crate::text::{is_word_byte, line_end, past, past_string};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Host {
    Script,
    Ruby,
    Php,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token {
    Word,
    Text,
    /// A comment, or a string that does not end.
    Noise,
    Other,
}

impl Host {
    /// The token that starts at `at`, and where it ends.
    pub fn token(self, code: &str, at: usize) -> (Token, usize) {
        let (bytes, rest) = (code.as_bytes(), &code[at..]);
        let before = at.checked_sub(1).map_or(b' ', |before| bytes[before]);
        let text = |end: Option<usize>| end.map_or((Token::Noise, code.len()), |end| (Token::Text, end));
        match (bytes[at], self) {
            (b'\\', Self::Script | Self::Ruby) => (Token::Text, code.ceil_char_boundary(at + 2)),
            // An apostrophe in prose.
            (b'\'', _) if is_word_byte(before) => (Token::Other, at + 1),
            (b'\'' | b'"', Self::Script) => {
                past_string(code, at + 1, &rest[..1], false).map_or((Token::Noise, at + 1), |end| (Token::Text, end))
            }
            (b'`', Self::Script) => text(past_interpolated(bytes, at, b'$')),
            (b'"', Self::Ruby) => text(past_interpolated(bytes, at, b'#')),
            (b'\'' | b'"', _) => text(past_string(code, at + 1, &rest[..1], true)),
            (b'<', Self::Php) if rest.starts_with("<<<") => text(past_heredoc(code, at)),
            (b'/', Self::Script | Self::Php) if rest.starts_with("/*") => {
                (Token::Noise, past(code, at + 2, "*/").unwrap_or(code.len()))
            }
            (b'/', Self::Script | Self::Php) if rest.starts_with("//") && before != b':' => self.comment(code, at),
            (b'#', Self::Ruby | Self::Php) if !rest[1..].starts_with(['[', '{']) => self.comment(code, at),
            (byte, _) if is_word_byte(byte) => {
                (Token::Word, at + rest.bytes().take_while(|&it| is_word_byte(it)).count())
            }
            _ => (Token::Other, at + 1),
        }
    }

    fn comment(self, code: &str, at: usize) -> (Token, usize) {
        let ends = |&end: &usize| code.as_bytes()[end] == b'\n' || code.as_bytes()[end..].starts_with(b"?>");
        let end =
            if self == Self::Php { (at..code.len()).find(ends).unwrap_or(code.len()) } else { line_end(code, at) };
        (Token::Noise, end)
    }

    /// The first `mark` outside strings, comments and, if `nests`, brackets.
    pub fn find(self, code: &str, mark: &str, nests: bool) -> Option<usize> {
        let (mut at, mut depth) = (0, 0_usize);
        while let Some(&byte) = code.as_bytes().get(at) {
            match byte {
                _ if depth == 0 && byte == mark.as_bytes()[0] && code[at..].starts_with(mark) => return Some(at),
                b'(' | b'[' | b'{' if nests => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            at = self.token(code, at).1;
        }
        None
    }

    /// What is before and after the first `mark` outside brackets. Without one, all is before.
    pub fn split<'a>(self, code: &'a str, mark: &str) -> (&'a str, &'a str) {
        self.find(code, mark, true).map_or((code.trim(), ""), |at| (code[..at].trim(), code[at + mark.len()..].trim()))
    }
}

/// Past a string in which `sigil` and a brace open code, whose quotes do not end the string.
fn past_interpolated(bytes: &[u8], start: usize, sigil: u8) -> Option<usize> {
    let (mut at, mut depth) = (start + 1, 0_usize);
    loop {
        match *bytes.get(at)? {
            b'\\' => at += 1,
            b'{' if depth > 0 || bytes[at - 1] == sigil => depth += 1,
            b'}' => depth = depth.saturating_sub(1),
            byte if byte == bytes[start] && depth == 0 => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
}

fn past_heredoc(code: &str, at: usize) -> Option<usize> {
    let start = line_end(code, at);
    let label = code[at + 3..start].trim().trim_matches(['\'', '"']);
    let mut ends =
        code[start..].match_indices('\n').map(|(end, _)| code[start + end + 1..].trim_start_matches([' ', '\t']));
    ends.find_map(|line| line.strip_prefix(label)).map(|rest| code.len() - rest.len())
}
