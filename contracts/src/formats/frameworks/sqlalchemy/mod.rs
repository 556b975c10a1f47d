//! SQLAlchemy, the libraries built on it, and Alembic.

pub(super) mod alembic;
mod columns;
pub(super) mod models;
