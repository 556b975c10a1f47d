//! Reads real git repositories.

mod changes;
mod identity;
mod moves;
mod repo;
mod settings;
