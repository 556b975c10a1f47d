//! How much of a script is understood, for measuring the reader against real migrations.

use super::cursor::{Cursor, parts};
use super::script::{Source, visit_all};
use super::statement::{alteration, steps};
use crate::sql::Token;
use crate::text::sentence;

/// Statements that cannot change a table, a column or an enum.
const INERT_STATEMENTS: &str = "select insert update delete replace merge with values truncate copy set reset pragma \
    begin start commit end rollback savepoint release grant revoke comment analyze vacuum reindex refresh cluster lock \
    unlock use show explain notify delimiter go declare deallocate optimize return";
/// Things that can be created, altered or dropped with no effect on them either.
const INERT_OBJECTS: &str = "index trigger function procedure aggregate operator cast sequence extension policy rule \
    role user publication statistics collation domain event text default database";
const OBJECT_ADJECTIVES: &str = "or replace unique fulltext spatial constraint clustered nonclustered temp temporary";
/// Clauses of `ALTER TABLE` that leave its name and its columns alone.
const INERT_CLAUSES: &str = "enable disable force no owner validate replica cluster attach detach reset engine \
    algorithm lock convert default character charset collate comment auto_increment row_format materialize update delete";

/// The SQL statements of a file that run on the way up.
#[derive(Debug, Default)]
pub struct Coverage {
    /// How many were turned into steps, or are known to change no table, column or enum.
    pub understood: usize,
    /// The text of the others.
    pub unknown: Vec<String>,
}

impl Coverage {
    pub(super) fn add(&mut self, text: &str, source: Source) {
        let fault = visit_all(text, source, &mut |code, _| {
            if is_understood(code) {
                self.understood += 1;
            } else {
                self.unknown.push(sentence(&code.iter().map(|token| token.text).collect::<Vec<_>>().join(" ")));
            }
            Ok(())
        });
        self.unknown.extend(fault.map(|(at, _)| sentence(&text[at..])));
    }
}

fn is_understood(code: &[Token]) -> bool {
    let mut cursor = Cursor(code);
    if !cursor.eat("create alter drop") {
        return cursor.is_at(INERT_STATEMENTS) || has_steps(code);
    }
    if code[0].is("alter") && cursor.eat("table") {
        cursor.skip("if exists only");
        let Some(table) = cursor.table() else { return false };
        let is_setting = |part: &[Token]| part[0].is("set") && !part.iter().any(|token| token.is("schema"));
        let is_known =
            |part: &[Token]| part[0].is(INERT_CLAUSES) || is_setting(part) || alteration(&table, part).is_some();
        return !cursor.0.is_empty() && parts(cursor.0).all(is_known);
    }
    cursor.skip(OBJECT_ADJECTIVES);
    let is_new_namespace = code[0].is("create") && cursor.is_at("schema");
    let sets_owner = code[0].is("alter") && code.iter().any(|token| token.is("owner"));
    cursor.is_at(INERT_OBJECTS) || is_new_namespace || sets_owner || has_steps(code)
}

fn has_steps(code: &[Token]) -> bool {
    steps(code).is_ok_and(|steps| !steps.is_empty())
}
