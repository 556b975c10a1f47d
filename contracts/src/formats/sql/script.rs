//! SQL migrations and schema files: which statements run, and the comments that say why.

use super::statement::steps;
use crate::formats::{Content, ReadError};
use crate::migration::{Migration, is_down};
use crate::schema::Statement;
use crate::sql::{Kind, Token, is_down_marker, is_up_marker, lex};
use crate::text::{count_breaks, identifiers, listed, sentence};

/// Comments that a tool wrote or reads start with one of these words.
const DIRECTIVES: &str = "goose migrate statement atlas liquibase changeset rollback squawk sqlfluff noqa warnings \
    altertable createtable droptable createindex dropindex renameindex createenum alterenum dropenum addforeignkey \
    dropforeignkey renameforeignkey redefinetables renametable renamecolumn createschema createextension";
const TOOL_COMMENTS: [&str; 2] = ["Your SQL goes here", "Custom SQL migration file"];

pub(super) fn read(path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    if is_down(path) {
        return Ok(Vec::new());
    }
    if Migration::at(path).is_none() {
        ReadError::unless_filled(text)?;
    }
    let mut script = Script { text, ..Script::default() };
    script.run(&upward(lex(without_copied_rows(text).as_ref())), false);
    match script.error {
        Some((at, cause)) => Err(ReadError::at(text, at, cause)),
        None => Ok(vec![Content::Script(script.statements)]),
    }
}

pub(super) fn embedded(text: &str) -> Vec<Statement> {
    let mut tokens = upward(lex(text));
    for name in tokens.iter_mut().filter(|token| token.kind == Kind::Quoted && token.text.contains(['?', '%', '{'])) {
        name.kind = Kind::Hole;
    }
    let mut script = Script { text, ..Script::default() };
    script.run(&tokens, false);
    script.statements
}

/// Blanks the rows after `COPY ... FROM stdin;`, which are not SQL.
fn without_copied_rows(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.contains("FROM stdin;") {
        return text.into();
    }
    let mut in_rows = false;
    let blank = |line: &str| {
        let is_row = in_rows;
        in_rows = if in_rows { line.trim_end() != "\\." } else { line.trim_end().ends_with("FROM stdin;") };
        if is_row { format!("{}\n", " ".repeat(line.len() - 1)) } else { line.to_owned() }
    };
    text.split_inclusive('\n').map(blank).collect::<String>().into()
}

fn upward(mut tokens: Vec<Token>) -> Vec<Token> {
    let mut is_up = true;
    tokens.retain(|token| {
        if token.kind == Kind::Comment {
            is_up = is_up_marker(token.text) || is_up && !is_down_marker(token.text);
        }
        is_up
    });
    tokens
}

#[derive(Default)]
struct Script<'a> {
    text: &'a str,
    statements: Vec<Statement>,
    /// The comment that opens the file, which speaks for statements that have none.
    heading: Option<String>,
    /// Where the first half-typed statement is, and what it lacks.
    error: Option<(usize, &'static str)>,
}

impl Script<'_> {
    fn run(&mut self, tokens: &[Token], in_block: bool) {
        let (mut rest, mut is_first) = (tokens, !in_block);
        while !rest.is_empty() {
            let (statement, after) = rest.split_at(self.statement_length(rest));
            rest = after;
            let (comments, code): (Vec<Token>, Vec<Token>) =
                statement.iter().filter(|token| !token.is(";")).partition(|token| token.kind == Kind::Comment);
            let lead = statement.iter().take_while(|token| token.kind == Kind::Comment).count();
            let is_creation = code.first().is_some_and(|first| first.is("create"));
            let reason = prose(&comments[..if is_creation { lead } else { comments.len() }]);
            if std::mem::take(&mut is_first) {
                self.heading = prose(&comments[..lead]);
            }
            if let Some(error) = unclosed(&code) {
                self.error.get_or_insert(error);
                continue;
            }
            match code.iter().find(|token| token.kind == Kind::Body) {
                Some(body) if !in_block && code[0].is("do") => {
                    let outer = self.heading.clone();
                    self.heading = reason.or(outer.clone());
                    self.run(&body.body(), true);
                    self.heading = outer;
                }
                _ => self.add(&code, in_block, reason),
            }
        }
    }

    fn add(&mut self, code: &[Token], in_block: bool, reason: Option<String>) {
        // In a block, a statement follows the `BEGIN` or `IF ... THEN` that guards it.
        let start = if in_block { code.iter().position(|token| token.is("alter create drop")) } else { Some(0) };
        let Some(code) = start.map(|start| &code[start..]).filter(|code| !code.is_empty()) else { return };
        let steps = steps(code).unwrap_or_else(|cause| {
            self.error.get_or_insert((code[0].start, cause));
            Vec::new()
        });
        let reason = reason.or_else(|| self.heading.clone());
        self.statements.extend(steps.into_iter().map(|step| Statement { step, reason: reason.clone() }));
    }

    /// Up to the semicolon and a comment on its line, or to the next definition if the semicolon is left out.
    fn statement_length(&self, tokens: &[Token]) -> usize {
        let lead = tokens.iter().take_while(|token| token.kind == Kind::Comment).count();
        let is_routine = tokens[lead..].iter().take(8).any(|token| token.is("function procedure trigger event grant"));
        let on_same_line = |at: usize| count_breaks(&self.text[tokens[at - 1].end()..tokens[at].start]) == 0;
        for (at, token) in tokens.iter().enumerate().skip(lead) {
            let next = tokens.get(at + 1);
            if token.is(";") {
                return at
                    + 1
                    + usize::from(next.is_some_and(|next| next.kind == Kind::Comment) && on_same_line(at + 1));
            }
            let starts_another = token.is("go") || token.is("create alter drop") && next.is_some_and(|n| n.is("table"));
            if at > lead && !is_routine && starts_another && self.text[..token.start].ends_with('\n') {
                return at;
            }
        }
        tokens.len()
    }
}

fn unclosed(code: &[Token]) -> Option<(usize, &'static str)> {
    if let Some(token) = code.last().filter(|token| token.kind == Kind::Unclosed) {
        return Some((token.start, "a quote or comment is not closed"));
    }
    let count = |symbol| code.iter().filter(|token| token.is(symbol)).count();
    (code.iter().take(4).any(|token| token.is("table")) && count("(") != count(")"))
        .then(|| (code[0].start, "the parentheses of this statement do not match"))
}

/// What the author wrote in these comments, without directives and statements that are commented out.
fn prose(comments: &[Token]) -> Option<String> {
    let is_prose = |comment: &&str| {
        identifiers(comment).next().is_some_and(|first| {
            let is_directive = listed(DIRECTIVES, first) && (comment.contains([':', '+']) || !comment.contains(' '));
            let is_code = comment.ends_with(';') && listed("alter create drop update insert delete select", first);
            !is_directive && !is_code && !comment.starts_with(['>', '!', '\\'])
        }) && !is_up_marker(comment)
            && !TOOL_COMMENTS.iter().any(|text| comment.starts_with(text))
    };
    let bare = comments.iter().map(|token| token.text.trim_matches(['-', '/', '*', '#', '=', ' ', '\t', '\r', '\n']));
    Some(sentence(&bare.filter(is_prose).collect::<Vec<_>>().join(" "))).filter(|reason| !reason.is_empty())
}
