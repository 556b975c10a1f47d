//! The options that name a team's database and its signing keys. Neither is ever printed.

use std::path::{Path, PathBuf};
use std::{env, fs};

use datum_server::{Operator, StartError, TeamError};

use crate::account::runtime;
use crate::error::CliError;

const KEYS_VARIABLE: &str = "DATUM_SIGNING_KEYS";

#[derive(clap::Args)]
pub struct Database {
    /// postgres://USER:PASSWORD@HOST/NAME, or sqlite:PATH
    #[arg(
        long = "database-url",
        value_name = "URL",
        env = "DATUM_DATABASE_URL",
        hide_env_values = true,
        global = true
    )]
    pub url: Option<String>,
    /// A file of secrets that sign tokens, one to a line and the newest first. DATUM_SIGNING_KEYS can hold them
    /// instead. With neither, keys are kept in the database
    #[arg(long, value_name = "FILE", env = "DATUM_SIGNING_KEYS_FILE", hide_env_values = true, global = true)]
    signing_keys_file: Option<PathBuf>,
}

impl Database {
    pub fn signing_keys(&self) -> Result<Vec<String>, CliError> {
        let from_variable = secrets(&env::var_os(KEYS_VARIABLE).unwrap_or_default().to_string_lossy());
        let Some(file) = &self.signing_keys_file else { return Ok(from_variable) };
        if !from_variable.is_empty() {
            return Err(CliError::hinted(format!("both {KEYS_VARIABLE} and a file give signing keys"), "use one"));
        }
        // The path is not repeated, in case a key was put in its place.
        let text = fs::read_to_string(file)
            .map_err(|cause| CliError::new(format!("cannot read the file of signing keys: {cause}")))?;
        match secrets(&text) {
            none if none.is_empty() => {
                Err(CliError::hinted("the file of signing keys is empty", "`openssl rand -hex 32` makes a key"))
            }
            keys => Ok(keys),
        }
    }

    /// Opening a SQLite file makes it, which would hide a mistyped path.
    pub fn check_exists(&self) -> Result<(), CliError> {
        match self.url.as_deref().and_then(|url| url.strip_prefix("sqlite:")) {
            Some(path) if !Path::new(path.strip_prefix("//").unwrap_or(path)).exists() => {
                Err(CliError::new(format!("there is no database at {path}")))
            }
            _ => Ok(()),
        }
    }

    /// Opens the database for `work`, and closes it after.
    pub fn operate<T>(&self, work: impl AsyncFnOnce(&Operator) -> Result<T, CliError>) -> Result<T, CliError> {
        let unnamed = || CliError::hinted("no database is named", "add --database-url URL, or set DATUM_DATABASE_URL");
        let (url, keys) = (self.url.as_deref().ok_or_else(unnamed)?, self.signing_keys()?);
        runtime()?.block_on(async {
            let operator = Operator::open(url, &keys).await?;
            let outcome = work(&operator).await;
            operator.close().await;
            outcome
        })
    }
}

fn secrets(text: &str) -> Vec<String> {
    let words = text.split(|c: char| c.is_whitespace() || matches!(c, ',' | '\u{feff}'));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

impl From<StartError> for CliError {
    fn from(error: StartError) -> Self {
        match error {
            StartError::Database(_) => Self::hinted(error, "check --database-url, or DATUM_DATABASE_URL"),
            _ => Self::new(error),
        }
    }
}

impl From<TeamError> for CliError {
    fn from(error: TeamError) -> Self {
        Self::new(error)
    }
}
