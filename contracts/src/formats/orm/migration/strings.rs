//! Which strings of a migration are SQL that it runs.

use crate::sql::{Kind, lex};
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

const OPENINGS: &str = "create alter drop rename comment insert update delete select with do begin set pragma if";
/// A string given to one of these, or kept under one of these names, describes a statement or looks for one.
const DESCRIBERS: &str = "errorf error wrap wrapf withmessage new log logf info infof warn warnf warning debug debugf \
    print printf println eprintln puts echo fatal fatalf panic expect context exception runtimeexception description \
    name title label message contains includes startswith starts_with hasprefix replace replaceall indexof";

/// Each with its offset. A string inside another is at best a part of a statement.
pub(super) fn among(nodes: &[Node]) -> Vec<(usize, String)> {
    let mut end = 0;
    let is_outermost = |node: &&Node| {
        let is_new = node.range().start >= end && is_whole_string(**node);
        end = if is_new { node.range().end } else { end };
        is_new
    };
    nodes.iter().filter(is_outermost).filter_map(|node| Some((node.range().start, sql(*node)?))).collect()
}

fn is_whole_string(node: Node) -> bool {
    let mut starts = std::iter::successors(Some(node), |part| part.first().filter(|_| part.is_concatenation()));
    (node.is(Form::Text) || node.is_concatenation())
        && !node.parent().is_some_and(Node::is_concatenation)
        && starts.any(|start| start.is(Form::Text))
}

fn sql(node: Node) -> Option<String> {
    let parent = node.parent()?;
    let purpose = match parent.form() {
        Form::Arguments => parent.parent().and_then(Node::called),
        _ if node.role() == Role::Value => parent.name(),
        _ => None,
    };
    // A string that stands alone as a statement is documentation, unless it is a Ruby heredoc or a block's value.
    let is_documentation = parent.is(Form::Block) && !node.language().returns_last;
    if is_documentation || purpose.is_some_and(|name| listed(DESCRIBERS, name)) {
        return None;
    }
    let masked = node.masked();
    let tokens = lex(masked.text());
    let mut code = tokens.iter().filter(|token| token.kind != Kind::Comment);
    let first = code.next().filter(|first| first.is(OPENINGS))?;
    let is_sentence = first.text.ends_with(char::is_lowercase) && first.text.starts_with(char::is_uppercase);
    let has_code = code.clone().any(|token| token.is("( ;") || token.kind == Kind::Quoted);
    (code.count() > 1 && (has_code || !is_sentence)).then(|| masked.text().to_owned())
}
