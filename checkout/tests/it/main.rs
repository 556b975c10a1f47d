//! Reads real git repositories.

mod changes;
mod identity;
mod repo;
mod settings;
