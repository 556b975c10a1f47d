//! SQL migrations and schema files: which statements run.

use super::reason::prose;
use super::statement::steps;
use crate::formats::{Content, ReadError};
use crate::migration::{Migration, is_down};
use crate::schema::Statement;
use crate::sql::{Kind, Token, is_down_marker, is_up_marker, lex};
use crate::text::count_breaks;

/// Where a half-typed statement is, and what it lacks.
type Fault = (usize, &'static str);
/// Is given each statement without its comments, and the author's reason for it.
type Visit<'v> = &'v mut dyn FnMut(&[Token], Option<&String>) -> Result<(), &'static str>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    File,
    /// A string of another language, parts of which may be computed.
    Embedded,
    /// A string that a statement executes.
    Executed,
}

pub(super) fn read(path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    if is_down(path) {
        return Ok(Vec::new());
    }
    if Migration::at(path).is_none() {
        ReadError::unless_filled(text)?;
    }
    match statements(text, Source::File) {
        (_, Some((at, cause))) => Err(ReadError::at(text, at, cause)),
        (statements, None) => Ok(vec![Content::Script(statements)]),
    }
}

pub(super) fn statements(text: &str, source: Source) -> (Vec<Statement>, Option<Fault>) {
    let mut statements = Vec::new();
    let fault = visit_all(text, source, &mut |code, reason| {
        statements.extend(steps(code)?.into_iter().map(|step| Statement { step, reason: reason.cloned() }));
        Ok(())
    });
    (statements, fault)
}

/// Goes on after a fault, and returns the first.
pub(super) fn visit_all(text: &str, source: Source, visit: Visit) -> Option<Fault> {
    let text = &without_copied_rows(text);
    let mut tokens = upward(lex(text));
    let is_computed = |name: &&mut Token| name.kind == Kind::Quoted && name.text.contains(['?', '%', '{', '$']);
    if source != Source::File {
        tokens.iter_mut().filter(is_computed).for_each(|name| name.kind = Kind::Hole);
    }
    let mut script = Script { text, source, visit, heading: None, fault: None };
    script.run(&tokens, false);
    script.fault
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

struct Script<'a> {
    text: &'a str,
    source: Source,
    visit: Visit<'a>,
    /// The comment that opens the file, which speaks for statements that have none.
    heading: Option<String>,
    fault: Option<Fault>,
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
            if let Some(fault) = unclosed(&code) {
                self.fault.get_or_insert(fault);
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
        let is_guarded = in_block || code.first().is_some_and(|first| first.is("if else elseif begin"));
        let opens = |token: &Token| token.is("alter create drop execute") || in_block && token.is("comment");
        let is_start = |at: &usize| opens(&code[*at]) && (*at == 0 || code[at - 1].is("begin then else loop )"));
        let start = if is_guarded { (0..code.len()).find(is_start) } else { Some(0) };
        let Some(code) = start.map(|start| &code[start..]).filter(|code| !code.is_empty()) else { return };
        let reason = reason.or_else(|| self.heading.clone());
        let strings = if self.source == Source::Executed { Vec::new() } else { executed(code) };
        for sql in &strings {
            visit_all(sql, Source::Executed, &mut |code, _| (self.visit)(code, reason.as_ref()));
        }
        if strings.is_empty()
            && let Err(cause) = (self.visit)(code, reason.as_ref())
        {
            self.fault.get_or_insert((code[0].start, cause));
        }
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
            let starts_another = token.is("go") && self.source == Source::File
                || token.is("create alter drop") && next.is_some_and(|n| n.is("table"));
            if at > lead && !is_routine && starts_another && self.starts_line(token) {
                return at;
            }
        }
        tokens.len()
    }

    /// A string is indented as the code around it is.
    fn starts_line(&self, token: &Token) -> bool {
        let before = &self.text[..token.start];
        if self.source == Source::File { before } else { before.trim_end_matches([' ', '\t']) }.ends_with('\n')
    }
}

fn unclosed(code: &[Token]) -> Option<Fault> {
    if let Some(token) = code.last().filter(|token| token.kind == Kind::Unclosed) {
        return Some((token.start, "a quote or comment is not closed"));
    }
    let count = |symbol| code.iter().filter(|token| token.is(symbol)).count();
    (code.iter().take(4).any(|token| token.is("table")) && count("(") != count(")"))
        .then(|| (code[0].start, "the parentheses of this statement do not match"))
}

/// The definitions in the strings of `EXECUTE '...'`, or of MySQL's `SET @sql = '...'` before its `PREPARE`.
fn executed(code: &[Token]) -> Vec<String> {
    let is_variable = code[0].is("set") && code.get(1).is_some_and(|name| name.text.starts_with('@'));
    if !is_variable && !code[0].is("execute exec prepare") {
        return Vec::new();
    }
    let definition = |(at, token): (usize, &Token)| {
        let sql = token.string().filter(|sql| lex(sql).first().is_some_and(|it| it.is("alter create drop rename")))?;
        let is_joined = code.get(at + 1).is_some_and(|next| next.is("| +"))
            || at >= 2 && code[at - 2].is("concat") && code[at - 1].is("(");
        Some(if is_joined { sql + "??" } else { sql })
    };
    code.iter().enumerate().filter_map(definition).collect()
}
