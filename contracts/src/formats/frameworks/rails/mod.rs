//! Active Record.

pub(super) mod migrations;
pub(super) mod models;
mod operations;
