//! Where a piece of a URL goes: to the calls around it, and through variables to others.

use crate::api::routes::values::occurrences;
use crate::names::words;
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

/// How many nodes can lie between a string and the call that is given it.
const DEEPEST: usize = 10;
const MOST_READS: usize = 24;
/// How far past its declaration a variable is followed.
const REACH_BYTES: usize = 32 * 1024;
const QUERY_OPTIONS: &str = "params query searchParams query_string queryParams";
/// A word of the name of something that keeps a URL for a request.
const KEEPER_WORDS: &str = "api endpoint endpoints";

/// The expressions around a node, up to its statement.
fn expressions(node: Node) -> impl Iterator<Item = Node> {
    // A function of one expression is as good as that expression.
    let is_inside = |outer: &Node| match outer.form() {
        Form::Function => outer.child(Role::Body).is_some_and(|body| !body.is(Form::Block)),
        form => !matches!(form, Form::Block | Form::Shape | Form::Tag),
    };
    node.ancestry().skip(1).take(DEEPEST).take_while(is_inside)
}

/// The calls that may be given the value of a node.
pub(super) fn calls_given(node: Node) -> Vec<Node> {
    let (mut calls, mut reads, mut next) = (Vec::new(), vec![node], 0);
    while let Some(&read) = reads.get(next) {
        next += 1;
        calls.extend(expressions(read).filter(|outer| matches!(outer.form(), Form::Call | Form::New)));
        let declared = expressions(read).find(|outer| matches!(outer.form(), Form::Let | Form::Assign | Form::Field));
        let is_sent = |declared: &Node| {
            declared.child(Role::Value).is_some_and(|value| super::Request::of(value, None).is_some())
        };
        let Some((declared, name)) =
            declared.filter(|it| !is_sent(it)).and_then(|it| Some((it, it.child(Role::Name)?)))
        else {
            continue;
        };
        let (file, start) = (node.file(), declared.range().end);
        let scope =
            declared.ancestry().find(|outer| outer.is(Form::Function)).map_or(file.text.len(), |it| it.range().end);
        // An entry of a table of URLs is read by its key.
        let entry = expressions(read).find(|outer| outer.is(Form::Pair) && declared.contains(*outer));
        let entry = entry.filter(|_| declared.child(Role::Value).is_some_and(|value| !value.is(Form::Call)));
        let word = entry.and_then(Node::name).unwrap_or(if name.is(Form::Name) { name.text() } else { name.word() });
        let later = occurrences(file, word, start..scope.min(start + REACH_BYTES).max(start));
        let room = MOST_READS.saturating_sub(reads.len());
        reads.extend(later.take(room).filter_map(|range| file.node_at(&range)).filter(|it| *it != name));
    }
    calls
}

/// Whether this is the `page` of `{ params: { page } }`.
pub(super) fn is_query_key(node: Node) -> bool {
    let entry = if node.is(Form::Shorthand) { Some(node) } else { node.parent().filter(|_| node.role() == Role::Name) };
    let option =
        entry.filter(|it| matches!(it.form(), Form::Pair | Form::Shorthand)).and_then(|it| it.parent()?.parent());
    option.filter(|it| it.is(Form::Pair)).and_then(Node::name).is_some_and(|name| listed(QUERY_OPTIONS, name))
}

/// The whole URL that a string is part of, if it is stored or returned as one of an API.
pub(super) fn kept_url(text: Node) -> Option<Node> {
    let url = text.concatenation();
    let holder = url.parent()?;
    let is_kept =
        matches!(holder.form(), Form::Let | Form::Assign | Form::Field | Form::Pair | Form::Return | Form::Function);
    let is_declared = expressions(url).any(|outer| matches!(outer.form(), Form::Call | Form::Decorator));
    let is_link = holder.name().is_some_and(|name| listed("href to path redirect destination source", name));
    let names = holder.ancestry().take(DEEPEST).filter_map(Node::name).filter(|name| name.len() < 64);
    let is_for_api = || text.text().contains("/api/") || names.flat_map(words).any(|word| listed(KEEPER_WORDS, &word));
    (is_kept && !is_declared && !is_link && !text.text().contains("/:") && is_for_api()).then_some(url)
}
