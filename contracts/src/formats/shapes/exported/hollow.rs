//! Source without the bodies of its functions, which are most of its bytes and none of its contract.

use crate::syntax::File;
use crate::text::{identifiers, listed};

/// A block that one of these opens holds declarations.
const DECLARERS: &str = "class record struct enum interface impl trait mod namespace module";
/// After one of these, a brace opens a type or a literal.
const LEADS: [char; 8] = ['(', ':', ',', '<', '|', '&', '=', '['];
const LONGEST_HEADING: usize = 64;

struct Line<'a> {
    text: &'a str,
    /// `None` if it holds no code of its own.
    indent: Option<usize>,
}

/// Goes by indentation alone, so the result may not parse.
pub(super) fn hollowed(file: &File) -> String {
    let mut offset = 0;
    let line = |text| {
        let (start, code) = (offset, str::trim_start(text));
        offset += text.len();
        Line { text, indent: file.is_code_line(start).then_some(text.len() - code.len()) }
    };
    let lines: Vec<_> = file.text.split_inclusive('\n').map(line).collect();
    let is_python = file.language.name == "python";
    let (mut kept, mut at) = (String::with_capacity(file.text.len()), 0);
    while let Some(line) = lines.get(at) {
        let end = if is_python { suite_end(&lines, at) } else { block_end(&lines, at) };
        match end {
            Some(_) if is_python => kept.extend([line.text.trim_end(), " ...\n"]),
            _ => kept += line.text,
        }
        at = end.unwrap_or(at + 1);
    }
    kept
}

/// The line that closes the function's body that opens on this one.
fn block_end(lines: &[Line], at: usize) -> Option<usize> {
    // The grammar cannot read every macro's arguments.
    if lines[at].indent == Some(0) && lines[at].text.trim_end().ends_with("!(") {
        return Some(next_outer(lines, at));
    }
    let line = lines[at].text.trim().strip_suffix('{')?.trim_end();
    let heading = heading(lines, at)?;
    let declares = |line: &str| identifiers(line).any(|word| listed(DECLARERS, word));
    let has_parameters = line.contains(')') || line.is_empty() && heading.contains('(');
    let is_function = heading.starts_with("func ") || !declares(heading) && !declares(line);
    if !has_parameters || !is_function || line.ends_with(LEADS) {
        return None;
    }
    let end = next_outer(lines, at);
    lines.get(end)?.text.trim_start().starts_with('}').then_some(end)
}

/// The line after the body of the Python function whose signature ends on this one.
fn suite_end(lines: &[Line], at: usize) -> Option<usize> {
    lines[at].text.trim_end().strip_suffix(':').filter(|line| !line.contains('#'))?;
    let function = heading(lines, at)?.trim_start_matches("async ").strip_prefix("def ")?;
    // A constructor says which attributes there are.
    (!function.starts_with("__init__")).then(|| next_outer(lines, at))
}

/// The first line of the statement that this line is part of.
fn heading<'a>(lines: &[Line<'a>], at: usize) -> Option<&'a str> {
    let indent = lines[at].indent?;
    let earlier = lines[..=at].iter().rev().take(LONGEST_HEADING).filter(|line| line.indent == Some(indent));
    earlier.map(|line| line.text.trim()).find(|code| !code.starts_with([')', '}', '{', ']', '>']) && *code != "where")
}

fn next_outer(lines: &[Line], at: usize) -> usize {
    let is_outer = |line: &Line| line.indent.is_some() && line.indent <= lines[at].indent;
    lines[at + 1..].iter().position(is_outer).map_or(lines.len(), |inner| at + 1 + inner)
}
