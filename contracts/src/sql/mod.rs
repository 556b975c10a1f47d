//! SQL as text, whole or in fragments: its tokens, and the tables that each name in it can belong to.

mod embedded;
mod lex;
mod query;

pub(crate) use embedded::{Likeness, Masked};
pub(crate) use lex::{Kind, Token, is_down_marker, is_up_marker, lex, table_name};
pub(crate) use query::{ColumnRef, Query, Reference, Source};
