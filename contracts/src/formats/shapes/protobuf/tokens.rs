//! The tokens of a `.proto` file, with their comments.

use crate::formats::ReadError;
use crate::text::{is_word_byte, line_end, past, past_string};

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Token<'a> {
    /// A name with its dots, a number, a string with its quotes, or one mark. Empty at the end of the file.
    pub text: &'a str,
    pub at: usize,
    /// The comments between it and the line of the token before.
    pub above: &'a str,
    /// The comment after it on its line.
    pub beside: &'a str,
}

impl<'a> Token<'a> {
    pub fn unquoted(&self) -> &'a str {
        self.text.trim_matches(['"', '\''])
    }

    pub fn is_word(&self) -> bool {
        self.text.bytes().next().is_some_and(is_part_of_word)
    }
}

fn is_part_of_word(byte: u8) -> bool {
    is_word_byte(byte) || byte == b'.' || byte == b'-'
}

pub(super) fn tokens(text: &str) -> Result<Vec<Token<'_>>, ReadError> {
    let (mut tokens, mut at, mut comments) = (Vec::<Token>::new(), 0, None);
    let mut is_new_line = true;
    while let Some(&byte) = text.as_bytes().get(at) {
        let (start, rest) = (at, &text[at..]);
        let is_comment = rest.starts_with("//") || rest.starts_with("/*");
        let end = match byte {
            _ if rest.starts_with("//") => Some(line_end(text, at)),
            _ if is_comment => past(text, at + 2, "*/"),
            b'"' | b'\'' => past_string(text, at + 1, &rest[..1], false),
            _ => Some(at + rest.bytes().take_while(|&byte| is_part_of_word(byte)).count().max(1)),
        };
        at = end.ok_or_else(|| ReadError::at(text, start, "a string or a comment is not closed"))?;
        match tokens.last_mut() {
            _ if byte.is_ascii_whitespace() => is_new_line |= byte == b'\n',
            Some(last) if is_comment && !is_new_line => last.beside = &text[start..at],
            _ if is_comment => comments = comments.or(Some(start)),
            _ => {
                let above = comments.take().map_or("", |from| &text[from..start]);
                tokens.push(Token { text: &text[start..at], at: start, above, beside: "" });
                is_new_line = false;
            }
        }
    }
    Ok(tokens)
}

/// What the comments on a statement say.
pub(super) fn comment(statement: &[Token]) -> Option<String> {
    let written = [statement.first()?.above, statement.last()?.beside];
    let lines = written.iter().flat_map(|it| it.lines()).map(|line| line.trim_matches(['/', '*', ' ', '\t']));
    Some(lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")).filter(|comment| !comment.is_empty())
}
