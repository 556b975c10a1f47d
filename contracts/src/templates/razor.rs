//! Razor, as a C# class with one method. Its strings and comments are near enough to a script's.

use super::host::Token;
use super::markup::VOID_ELEMENTS;
use super::writer::{Writer, first_word, until};
use crate::text::{is_word_char, listed};

/// Directives that take the rest of their line, and hold nothing to resolve.
const DIRECTIVES: &str = "page addTagHelper removeTagHelper namespace inherits implements layout attribute typeparam \
    rendermode preservewhitespace section using";

#[derive(Clone, Copy)]
enum Mode {
    /// Ends when as many elements have closed as opened.
    Markup { elements: usize },
    /// Ends with its last brace, which is left out if the block is no scope.
    Code { braces: usize, is_scope: bool },
}

struct Page<'a> {
    modes: Vec<Mode>,
    /// Declarations, each with the pattern of its line.
    members: Vec<(&'static str, &'a str)>,
}

pub(super) fn translate(writer: &mut Writer) {
    writer.extension = "cs";
    for head in ["class Page {", "async void Render() {"] {
        writer.put(head);
        writer.open(head);
    }
    let (mut page, mut rest) = (Page { modes: Vec::new(), members: Vec::new() }, writer.text);
    while !rest.is_empty() {
        rest = match page.modes.pop() {
            Some(Mode::Code { braces, is_scope }) => page.code(writer, rest, braces, is_scope),
            Some(Mode::Markup { elements }) => page.markup(writer, rest, Some(elements)),
            None => page.markup(writer, rest, None),
        };
    }
    writer.close_to(1);
    page.members.into_iter().for_each(|(pattern, code)| writer.line(pattern, &[code]));
}

impl<'a> Page<'a> {
    fn markup(&mut self, writer: &mut Writer<'a>, rest: &'a str, elements: Option<usize>) -> &'a str {
        let Some(at) = rest.find(['@', '<', '/']) else { return "" };
        let (mark, after) = (rest.as_bytes()[at], &rest[at + 1..]);
        let opens = mark == b'<' && after.starts_with(char::is_alphabetic);
        let is_void = opens && after.starts_with(char::is_lowercase) && listed(VOID_ELEMENTS, first_word(after).0);
        let is_void = is_void && !after.split(['<', '\n']).next().is_some_and(|tag| tag.contains("/>"));
        let closes = mark == b'<' && after.starts_with('/') || mark == b'/' && after.starts_with('>');
        match elements.map(|count| (count + usize::from(opens && !is_void)).saturating_sub(usize::from(closes))) {
            // Attributes may be left, and the end of the tag.
            Some(0) if mark != b'@' => return until(after, ">").1,
            Some(elements) => self.modes.push(Mode::Markup { elements }),
            None => {}
        }
        if mark == b'@' && !rest[..at].ends_with(is_word_char) { self.transition(writer, after) } else { after }
    }

    fn code(&mut self, writer: &mut Writer<'a>, rest: &'a str, mut braces: usize, is_scope: bool) -> &'a str {
        let (mut at, mut is_between) = (0, true);
        while at < rest.len() {
            let (token, end) = writer.host.token(rest, at);
            let (part, after) = (&rest[at..end], &rest[end..]);
            match part {
                "<" | "@" if is_between || after.starts_with('*') && part == "@" => {
                    writer.statements(&rest[..at]);
                    self.modes.push(Mode::Code { braces, is_scope });
                    if part == "@" {
                        return self.transition(writer, after);
                    }
                    self.modes.push(Mode::Markup { elements: 0 });
                    return &rest[at..];
                }
                "{" => braces += 1,
                "}" if braces <= 1 && !listed("else catch finally", first_word(after.trim_start()).0) => {
                    writer.statements(&rest[..if is_scope { end } else { at }]);
                    return after;
                }
                "}" => braces = braces.saturating_sub(1),
                _ => {}
            }
            if token != Token::Noise && !part.trim().is_empty() {
                is_between = matches!(part, "{" | "}" | ";" | ":");
            }
            at = end;
        }
        writer.statements(rest);
        ""
    }

    /// Takes what follows an `@`.
    fn transition(&mut self, writer: &mut Writer<'a>, rest: &'a str) -> &'a str {
        let (word, after) = first_word(rest);
        match (word, rest.as_bytes().first()) {
            ("", Some(b'*')) => until(&rest[1..], "*@").1,
            ("", Some(b'@')) => &rest[1..],
            ("", Some(b':')) => until(rest, "\n").1,
            ("", Some(b'{')) => {
                self.modes.push(Mode::Code { braces: 1, is_scope: false });
                &rest[1..]
            }
            ("if" | "foreach" | "for" | "while" | "switch" | "using" | "lock" | "try", _)
                if after.trim_start().starts_with(['(', '{']) =>
            {
                self.modes.push(Mode::Code { braces: 0, is_scope: true });
                rest
            }
            ("code" | "functions", _) if after.trim_start().starts_with('{') => {
                let (members, after) = writer.enclosed(&after.trim_start()[1..], "}").unwrap_or(("", after));
                self.members.push(("%", members));
                after
            }
            ("model" | "inject", _) if after.starts_with(' ') => {
                let (declaration, after) = until(after, "\n");
                self.members
                    .push((if word == "model" { "% Model;" } else { "%;" }, declaration.trim().trim_end_matches(';')));
                after
            }
            _ if after.starts_with(' ') && listed(DIRECTIVES, word) && word.starts_with(char::is_lowercase) => {
                until(after, "\n").1
            }
            // An attribute such as `@onclick="..."` or `@bind-Value="..."`, or a rule of a style sheet.
            _ if word == "media" || word == "bind" || after.starts_with("=\"") => {
                let (name, value) = until(&rest[..rest.floor_char_boundary(64)], "=\"");
                if value.is_empty() || name.contains(' ') || value.starts_with('@') {
                    return after;
                }
                let (value, after) = until(&rest[name.len() + 2..], "\"");
                writer.line("Write(%);", &[value]);
                after
            }
            _ => expression(writer, rest),
        }
    }
}

/// A name with the members and brackets attached to it.
fn expression<'a>(writer: &mut Writer<'a>, start: &'a str) -> &'a str {
    let mut rest = first_word(start.strip_prefix("await ").unwrap_or(start)).1;
    loop {
        let link = rest.trim_start_matches(['?', '!']);
        let next = match link.as_bytes().first() {
            Some(b'.') => Some(first_word(&link[1..])).filter(|(name, _)| !name.is_empty()),
            Some(b'(') => writer.enclosed(&link[1..], ")"),
            Some(b'[') => writer.enclosed(&link[1..], "]"),
            _ => None,
        };
        let Some((_, after)) = next else { break };
        rest = after;
    }
    writer.line("Write(%);", &[&start[..start.len() - rest.len()]]);
    rest
}
