//! The comments that say why a statement is there.

use crate::sql::{Token, is_up_marker};
use crate::text::{identifiers, listed, sentence};

/// Comments that a tool wrote or reads start with one of these words.
const DIRECTIVES: &str = "goose migrate statement atlas liquibase changeset rollback squawk sqlfluff noqa warnings \
    altertable createtable droptable createindex dropindex renameindex createenum alterenum dropenum addforeignkey \
    dropforeignkey renameforeignkey redefinetables renametable renamecolumn createschema createextension";
const TOOL_COMMENTS: &[&str] = &[
    "Your SQL goes here",
    "Custom SQL migration file",
    "SQLite does not support",
    "Unfortunately in current drizzle-kit",
    "This migration adds more than one value",
    "With PostgreSQL versions 11 and earlier",
    "in a single migration. This can be worked around",
    "multiple migrations, each migration adding only one",
    "the enum.",
];

/// What the author wrote in these comments, without directives and statements that are commented out.
pub(super) fn prose(comments: &[Token]) -> Option<String> {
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
