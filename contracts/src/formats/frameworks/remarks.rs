//! What authors write beside a declaration or a statement, in languages whose comments start with `#`.

use crate::formats::marks_deprecation;
use crate::schema::{Action, Statement, Step};
use crate::syntax::Node;
use crate::text::{line_end, line_start, listed, sentence};

/// Comments that a tool wrote or reads start with one of these words.
const DIRECTIVES: &str = "### rubocop: standard: noqa noqa: pylint: type: fmt: ruff: frozen_string_literal:";
const DESCRIBING_OPTIONS: [&str; 6] = ["comment", "db_comment", "help_text", "doc", "description", "verbose_name"];
const MOST_LINES: usize = 8;

/// The comment lines above a node that starts its line, and the comment that ends its last line.
fn remark(node: Node) -> Option<String> {
    let (text, range) = (node.file().text, node.range());
    let (before, indent) = text[..range.start].split_at(line_start(text, range.start));
    let above =
        before.lines().rev().map(str::trim).take_while(|line| line.starts_with('#') && indent.trim().is_empty());
    let mut lines: Vec<_> = above.take(MOST_LINES).collect();
    lines.reverse();
    let after = text[range.end..line_end(text, range.end)].trim_start_matches([',', ' ', '\t']);
    lines.extend(after.starts_with('#').then_some(after));
    let is_prose = |line: &&str| {
        let first = line.split_whitespace().next().unwrap_or_default();
        !listed(DIRECTIVES, first.split_inclusive(':').next().unwrap_or_default())
    };
    let prose: Vec<_> = lines.iter().map(|line| line[1..].trim()).filter(is_prose).collect();
    Some(sentence(&prose.join(" "))).filter(|remark| !remark.is_empty())
}

/// Whether the comments on `declaration` or the options of `call` say so.
pub(super) fn is_deprecated(declaration: Node, call: Option<Node>) -> bool {
    let mut descriptions = DESCRIBING_OPTIONS.iter().filter_map(|option| call?.option(option));
    // A translation, `_("...")`, holds the text.
    descriptions.any(|text| marks_deprecation(text.arguments().next().unwrap_or(text).word()))
        || remark(declaration).is_some_and(|remark| marks_deprecation(&remark))
}

/// What the code at `node` does to one table, with the author's comment on it.
pub(super) fn statements(node: Node, table: &str, actions: Vec<Action>) -> Vec<Statement> {
    let reason = remark(node);
    let state = |action| Statement { step: Step { table: table.to_owned(), action }, reason: reason.clone() };
    actions.into_iter().map(state).collect()
}
