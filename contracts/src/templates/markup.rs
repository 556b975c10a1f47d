//! Walks the elements of a component or a page, and leaves their expressions to a [`Syntax`].

use super::writer::{Writer, until};
use crate::text::listed;

pub(super) const VOID_ELEMENTS: &str = "area base br col embed hr img input link meta source track wbr";
/// How many elements that were left open an end tag may close.
const MOST_UNCLOSED: usize = 32;

pub(super) struct Attribute<'a> {
    pub name: &'a str,
    /// Without its quotes, but with its braces.
    pub value: &'a str,
}

pub(super) struct Syntax {
    /// Braces in and between tags hold code.
    pub has_braces: bool,
    /// Takes text that starts with `{`, `}` or `@`, and gives what follows the part that it has read.
    pub text: for<'a> fn(&mut Writer<'a>, &'a str) -> &'a str,
    /// The blocks that this opens are closed with the element.
    pub element: for<'a> fn(&mut Writer<'a>, &[Attribute<'a>]),
}

/// Writes `scripts` and those of the markup, then its expressions.
pub(super) fn walk<'a>(writer: &mut Writer<'a>, mut rest: &'a str, mut scripts: Vec<&'a str>, syntax: &Syntax) {
    // For each open element: its name, and the depth to go back to if it opened a block.
    let (mut open, mut attributes) = (Vec::<(&str, Option<usize>)>::new(), Vec::new());
    while let Some(at) = rest.bytes().position(|byte| matches!(byte, b'<' | b'{' | b'}' | b'@')) {
        let after = &rest[at + 1..];
        rest = if rest.as_bytes()[at] != b'<' {
            (syntax.text)(writer, &rest[at..])
        } else if after.starts_with("!--") {
            until(after, "-->").1
        } else if let Some((name, after)) = after.strip_prefix('/').map(name_of) {
            if let Some(back) = open.iter().rev().take(MOST_UNCLOSED).position(|(opened, _)| *opened == name) {
                let depth = open.drain(open.len() - back - 1..).find_map(|(_, depth)| depth);
                depth.into_iter().for_each(|depth| writer.close_to(depth));
            }
            after
        } else if after.starts_with(|first: char| first.is_ascii_alphabetic()) {
            let (name, after) = name_of(after);
            let (is_closed, after) = read_attributes(writer, after, syntax.has_braces, &mut attributes);
            let value = |name| attributes.iter().find(|it| it.name == name).map_or("", |it| it.value);
            let is_block = open.is_empty() && matches!(name, "i18n" | "docs");
            if !is_closed && (matches!(name, "script" | "style") || is_block) {
                let (content, after) = until(after, &format!("</{name}"));
                if name == "script" && matches!(value("type"), "" | "module" | "text/javascript") {
                    writer.extension = if value("lang").ends_with("sx") { "tsx" } else { writer.extension };
                    scripts.extend(Some(content).filter(|content| !content.trim().is_empty()));
                }
                after
            } else {
                let depth = writer.depth();
                (syntax.element)(writer, &attributes);
                if is_closed || name.starts_with(char::is_lowercase) && name != "div" && listed(VOID_ELEMENTS, name) {
                    writer.close_to(depth);
                } else {
                    open.push((name, (writer.depth() > depth).then_some(depth)));
                }
                after
            }
        } else {
            after
        };
    }
    writer.prepend(&scripts);
}

fn name_of(rest: &str) -> (&str, &str) {
    let is_end = |byte: u8| byte.is_ascii_whitespace() || matches!(byte, b'>' | b'<' | b'/' | b'=');
    rest.split_at(rest.bytes().position(is_end).unwrap_or(rest.len()))
}

/// Gives whether the tag closes itself, and what follows it.
fn read_attributes<'a>(
    writer: &mut Writer<'a>,
    mut rest: &'a str,
    has_braces: bool,
    attributes: &mut Vec<Attribute<'a>>,
) -> (bool, &'a str) {
    attributes.clear();
    loop {
        rest = rest.trim_start();
        let (name, after) = match rest.as_bytes().first() {
            None | Some(b'<') => return (false, rest),
            Some(b'>') => return (false, &rest[1..]),
            Some(b'/') if rest.starts_with("/>") => return (true, &rest[2..]),
            Some(b'/' | b'=') => {
                rest = &rest[1..];
                continue;
            }
            Some(b'{') if has_braces => ("", rest),
            _ => name_of(rest),
        };
        let start = if name.is_empty() { Some(after) } else { after.trim_start().strip_prefix('=') };
        let (value, after) = start.map_or(("", after), |start| read_value(writer, start.trim_start(), has_braces));
        attributes.push(Attribute { name, value });
        rest = after;
    }
}

fn read_value<'a>(writer: &mut Writer<'a>, start: &'a str, has_braces: bool) -> (&'a str, &'a str) {
    let quote = start.chars().next().filter(|first| matches!(first, '"' | '\''));
    let start = &start[usize::from(quote.is_some())..];
    let ends = |it: char| quote.map_or(it.is_whitespace() || it == '>', |quote| it == quote);
    let mut rest = start;
    loop {
        rest = &rest[rest.find(|it| ends(it) || has_braces && it == '{').unwrap_or(rest.len())..];
        let Some(inside) = rest.strip_prefix('{') else { break };
        rest = writer.enclosed(inside, "}").map_or(inside, |(_, after)| after);
        if quote.is_none() {
            break;
        }
    }
    (&start[..start.len() - rest.len()], quote.and_then(|quote| rest.strip_prefix(quote)).unwrap_or(rest))
}
