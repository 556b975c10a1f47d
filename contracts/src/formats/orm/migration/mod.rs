//! Migrations written in a programming language: calls of a schema builder and SQL in strings, in one order.

mod blueprint;
mod interface;
mod knex;
mod kysely;
mod laravel;
mod strings;
mod upward;

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::formats::Content;
use crate::formats::sql::embedded_statements;
use crate::migration::is_down;
use crate::names::words;
use crate::schema::{Action, Statement, Step};
use crate::syntax::{File, Form, Node};
use crate::text::{file_name, folder, listed};

/// Reads one call, or says that it is not one of this builder's.
type Builder = fn(call: Node) -> Option<Vec<Step>>;

const BUILDERS: &[(&str, Builder)] = &[
    ("typescript", interface::steps),
    ("typescript", knex::steps),
    ("typescript", kysely::steps),
    ("php", laravel::steps),
];
/// Bounds the work on a file whose calls share one long definition.
const MOST_COLUMNS: usize = 100_000;
const MIGRATION_WORDS: &str = "migration migrations migrate migrator";
const TEST_WORDS: &str = "test tests spec specs testdata fixtures __tests__";
/// A migration shows one of these wherever it is kept.
const MIGRATION_MARKS: &[&str] = &["exports.up", "implements MigrationInterface", "extends Migration"];
/// These frameworks' own readers take the SQL of a migration in order with its other operations.
const READ_ELSEWHERE: &[&str] = &["django.db", "from alembic", "import alembic", "ActiveRecord::Migration"];
const DEFINITION_MARKS: &str = "create table,alter table,drop table,rename table,virtual table,create type,alter type,\
    drop type,create view,replace view,drop view,materialized view,comment on column,.schema,schema::,schema->,\
    queryinterface,queryrunner,pgm.,createtable,altertable";

pub(super) fn fits(path: &str, text: &str) -> bool {
    static DEFINITIONS: LazyLock<Option<AhoCorasick>> =
        LazyLock::new(|| AhoCorasick::builder().ascii_case_insensitive(true).build(DEFINITION_MARKS.split(',')).ok());
    let name = words(file_name(path));
    let folders = || folder(path).split('/');
    let has_any = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
    let is_named = folders().flat_map(words).chain(name.clone()).any(|word| listed(MIGRATION_WORDS, &word));
    // `0042_add_test_runs.js` is no test, but `test_migrations.py` and `migrations_test.go` are.
    let is_numbered = name.first().is_some_and(|first| first.starts_with(|digit: char| digit.is_ascii_digit()));
    let ends = name.first().into_iter().chain(name.iter().nth_back(1));
    let is_test = folders().any(|part| listed(TEST_WORDS, part))
        || !is_numbered && ends.into_iter().any(|word| listed(TEST_WORDS, word))
        || ["_test.go", ".test.", ".spec."].iter().any(|mark| file_name(path).contains(mark));
    (is_named || has_any(MIGRATION_MARKS))
        && !is_test
        && !is_down(path)
        && !has_any(READ_ELSEWHERE)
        && DEFINITIONS.as_ref().is_some_and(|marks| marks.is_match(text))
}

pub(super) fn read(root: Node) -> Vec<Content> {
    let builders: Vec<_> = BUILDERS.iter().filter(|(language, _)| *language == root.language().name).collect();
    let nodes = upward::nodes(root);
    let mut found: Vec<_> =
        strings::among(&nodes).into_iter().map(|(at, sql)| (at, embedded_statements(&sql))).collect();
    let mut columns = 0;
    for call in nodes.into_iter().filter(|node| node.is(Form::Call)) {
        if let Some((_, name)) = call.callee().filter(|_| columns < MOST_COLUMNS)
            && let Some(steps) = builders.iter().find_map(|(_, steps)| steps(call))
        {
            columns += steps.iter().map(width).sum::<usize>();
            found.push((name.range().start, steps.into_iter().map(|step| Statement { step, reason: None }).collect()));
        }
    }
    // The last call of a chain is its outermost node.
    found.sort_by_key(|(start, _)| *start);
    let statements: Vec<_> = found.into_iter().flat_map(|(_, statements)| statements).collect();
    if statements.is_empty() { Vec::new() } else { vec![Content::Script(statements)] }
}

fn width(step: &Step) -> usize {
    if let Action::CreateTable { columns, .. } = &step.action { columns.len() } else { 1 }
}

/// The SQL that a file runs on the way up, if it is a migration that parses.
pub(in crate::formats) fn sql_strings(path: &str, text: &str) -> Vec<String> {
    let file = File::open(path, text).filter(|_| fits(path, text));
    let root = file.as_ref().and_then(|file| file.root().ok());
    root.into_iter().flat_map(|root| strings::among(&upward::nodes(root))).map(|(_, sql)| sql).collect()
}
