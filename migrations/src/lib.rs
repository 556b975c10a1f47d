//! The SQL that creates and upgrades the log, embedded so that the binary needs no files beside it.

/// One database's migrations, oldest first. Add to the end; never edit one that was released.
#[derive(Debug, Clone, Copy)]
pub struct Schema(&'static [&'static str]);

pub const SQLITE: Schema = Schema(&[include_str!("../sqlite/0001_log.sql")]);
pub const POSTGRES: Schema = Schema(&[include_str!("../postgres/0001_log.sql")]);

#[derive(Debug, thiserror::Error)]
#[error("the log has schema version {found}, but this build knows only up to {known}: upgrade datum")]
pub struct NewerSchema {
    pub found: usize,
    pub known: usize,
}

impl Schema {
    /// The version of a database that has had every migration.
    pub fn version(self) -> usize {
        self.0.len()
    }

    /// What a database at version `applied` still has to run.
    pub fn pending(self, applied: usize) -> Result<&'static [&'static str], NewerSchema> {
        self.0.get(applied..).ok_or(NewerSchema { found: applied, known: self.version() })
    }
}
