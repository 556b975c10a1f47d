//! Django.

mod fields;
pub(super) mod migrations;
pub(super) mod models;
