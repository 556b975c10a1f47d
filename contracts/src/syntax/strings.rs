//! The values of string expressions.

use std::ops::Range;

use super::node::Node;
use super::vocabulary::{Form, Role};
use crate::sql::Masked;
use crate::text::{line_end, line_start};

impl<'t> Node<'t> {
    /// The value of a string or symbol that has nothing computed in it.
    pub fn string(self) -> Option<&'t str> {
        let text = self.literal();
        (text.is(Form::Text) && text.first().is_none()).then(|| text.word())
    }

    /// The body of a heredoc that opens here, or else the node itself.
    pub fn literal(self) -> Self {
        let closes = |body: &Self| body.kind() == "heredoc_body" && body.range().start >= self.range().end;
        let mut around = self.ancestry().take_while(|_| self.kind() == "heredoc_beginning");
        around.find_map(|outer| outer.descendants().find(closes)).unwrap_or(self)
    }

    /// What is between the quotes of a [`Form::Text`].
    pub fn content(self) -> Range<usize> {
        let (text, Range { start, end }) = (self.text(), self.range());
        let (open, close) = if self.kind().contains("doc") && text.contains('\n') {
            let open = line_end(text, 0);
            (open, text.len() - line_start(text, text.trim_end().len()).max(open))
        } else if let Some(open) = opening(text) {
            let fence = &text[..open];
            let quotes = fence.trim_start_matches(|c: char| !"\"'`".contains(c)).len().max(1);
            (open, quotes + fence.matches('#').count())
        } else {
            (usize::from(text.starts_with(':')), 0)
        };
        let start = (start + open).min(end);
        let whole = self.file().text;
        whole.ceil_char_boundary(start)..whole.ceil_char_boundary(end.saturating_sub(close).max(start))
    }

    /// Whether this joins strings, as `+` does.
    pub fn is_concatenation(self) -> bool {
        self.is(Form::Binary) && (self.operator() == self.language().concatenation || self.operator().is_empty())
    }

    /// The whole expression that joins this string to others.
    pub fn concatenation(self) -> Self {
        self.ancestry().skip(1).take_while(|parent| parent.is_concatenation()).last().unwrap_or(self)
    }

    /// The value of a string, a concatenation or a list of strings, with `?` for each byte that is computed.
    pub fn masked(self) -> Masked {
        let whole = self.literal();
        let mut masked = Masked::over(whole.range());
        let mut pending = vec![whole];
        while let Some(node) = pending.pop() {
            match node.form() {
                Form::Text => {
                    masked.keep(self.file().text, node.content());
                    node.children().for_each(|hole| masked.hole(hole.range()));
                }
                Form::List if node == whole => pending.extend(node.children()),
                _ if node.is_concatenation() => pending.extend(node.children()),
                _ => masked.hole(node.range()),
            }
        }
        masked
    }

    /// The strings of a list, or the string itself.
    pub fn strings(self) -> impl Iterator<Item = &'t str> {
        let items = self.children().filter(move |item| self.is(Form::List) && item.role() != Role::Type);
        std::iter::once(self).chain(items).filter_map(Self::string)
    }
}

/// The length of an opening quote with its prefix, such as `r#"`, `f"""` or `%q(`.
fn opening(text: &str) -> Option<usize> {
    if let Some(rest) = text.strip_prefix('%') {
        return Some(2 + usize::from(rest.starts_with(|c: char| c.is_ascii_alphabetic())));
    }
    let quote = text.find(['"', '\'', '`']).filter(|&at| at <= 4)?;
    let run = text[quote..].bytes().take_while(|&byte| byte == text.as_bytes()[quote]).count();
    Some(quote + if run >= 3 && text.len() >= quote + 6 { 3 } else { 1 })
}
