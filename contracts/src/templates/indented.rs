//! Haml and Slim, whose blocks end where their indentation does, as Ruby.

use super::writer::{SEQUELS, Writer, first_word};
use crate::text::{is_word_char, line_end};

pub(super) fn haml(writer: &mut Writer) {
    translate(writer, |line| line.starts_with(['%', '.', '#']) && !line.starts_with("#{"));
}

pub(super) fn slim(writer: &mut Writer) {
    translate(writer, |line| line.starts_with(|first: char| first.is_ascii_lowercase() || ".#".contains(first)));
}

fn translate(writer: &mut Writer, is_element: fn(&str) -> bool) {
    // For each open block: the indentation of its line, and the depth before it.
    let mut open: Vec<(usize, usize)> = Vec::new();
    // The indentation of a comment or a filter, and whether the text inside it is shown.
    let mut quoted: Option<(usize, bool)> = None;
    let mut rest = writer.text.trim_start_matches('\u{feff}');
    while !rest.trim_start().is_empty() {
        let start = rest.trim_start();
        let indent = rest[..rest.len() - start.len()].bytes().rev().take_while(|&byte| byte != b'\n').count();
        let (line, after) = start.split_at(line_end(start, 0));
        rest = after;
        quoted = quoted.filter(|&(outer, _)| indent > outer);
        if let Some((_, is_shown)) = quoted {
            interpolations(writer, if is_shown { line } else { "" });
            continue;
        }
        let is_comment = line.starts_with("-#") || line.starts_with('/');
        let goes_on = line.strip_prefix('-').is_some_and(|code| SEQUELS.contains(&first_word(code.trim_start()).0));
        while let Some((_, depth)) =
            open.pop_if(|(outer, _)| *outer > indent || *outer == indent && !goes_on && !is_comment)
        {
            writer.close_to(depth);
        }
        if is_comment
            || line.starts_with([':', '|', '\''])
            || line.trim_end().strip_suffix(':').is_some_and(|it| it.chars().all(is_word_char))
        {
            quoted = Some((indent, !is_comment));
            interpolations(writer, if is_comment { "" } else { line });
            continue;
        }
        let content = if is_element(line) { past_element(writer, start) } else { start };
        let depth = writer.depth();
        let is_code = ["=", "~", "!=", "&="].iter().any(|mark| content.starts_with(mark)) || line.starts_with('-');
        // In Haml, this is text with interpolation. In Slim it is code, which has that only in strings.
        let is_text = content.starts_with("==") && line.split('"').next().is_some_and(|it| it.contains("#{"));
        let is_code = is_code && !is_text;
        let (content, after) = content.split_at(if is_code { statement_end(content) } else { line_end(content, 0) });
        if is_code {
            writer.statements(content[1..].trim_start_matches(['=', '<', '>']));
        } else {
            interpolations(writer, content);
        }
        rest = after;
        open.extend((writer.depth() > depth).then_some((indent, depth)));
    }
}

/// A line of code goes on after a comma or a backslash.
fn statement_end(code: &str) -> usize {
    let mut end = line_end(code, 0);
    while end < code.len() && code[..end].trim_end_matches([' ', '\r']).ends_with([',', '\\']) {
        end = line_end(code, end + 1);
    }
    end
}

/// Writes the values of an element's attributes, and gives its content.
fn past_element<'a>(writer: &mut Writer<'a>, start: &'a str) -> &'a str {
    let is_name = |it: char| is_word_char(it) || "%.#-:".contains(it);
    let mut rest = start.trim_start_matches(is_name);
    loop {
        let named =
            rest.strip_prefix(' ').map(|it| it.trim_start_matches(is_name)).filter(|it| it.len() + 1 < rest.len());
        let (pattern, found) = match (rest.as_bytes().first(), named.and_then(|it| it.strip_prefix('='))) {
            (Some(b'{'), _) => ("attributes(%)", writer.enclosed(&rest[1..], "}")),
            (Some(b'['), _) => ("[%]", writer.enclosed(&rest[1..], "]")),
            (Some(b'('), _) => ("", writer.enclosed(&rest[1..], ")")),
            (_, Some(value)) if !start.starts_with('%') => ("%", Some(value.split_at(value_end(writer, value)))),
            _ => ("", None),
        };
        let Some((code, after)) = found else { break };
        if pattern.is_empty() || code.starts_with(['"', '\'']) && pattern == "%" {
            interpolations(writer, code);
        } else {
            writer.line(pattern, &[code]);
        }
        rest = after;
    }
    rest.trim_start_matches(['<', '>', ' '])
}

fn value_end(writer: &Writer, value: &str) -> usize {
    const LONGEST_VALUE: usize = 512;
    let value = &value[..value.floor_char_boundary(LONGEST_VALUE)];
    let line = &value[..line_end(value, 0)];
    writer.host.find(line, " ", true).unwrap_or(line.len())
}

fn interpolations<'a>(writer: &mut Writer<'a>, mut text: &'a str) {
    while let Some((code, after)) = text.split_once("#{").and_then(|(_, rest)| writer.enclosed(rest, "}")) {
        writer.line("%", &[code]);
        text = after;
    }
}
