//! Source to uses.
//!
//! The [`Finder`] looks for changed names. The tracer says what each hit is, as a [`site::Site`], following imports
//! where it must. The resolver follows the site's trail to an owner, and a judge gives the verdict.

mod examine;
mod finder;
mod fixtures;
mod frameworks;
mod graphql;
mod hits;
mod judge;
mod nouns;
mod packages;
mod plain;
mod project;
mod resolve;
mod routes;
mod site;
mod spot;
mod sql_sites;
mod trace;

pub use finder::Finder;
pub use plain::{has_grammar, lacks_grammar};
pub use project::{Paths, Sources};
use serde::{Deserialize, Serialize};

/// A place in source that holds a changed name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Use {
    /// An index into [`Finder::changes`].
    pub change: usize,
    pub line: u32,
    /// The name as it is written there.
    pub name: String,
    pub verdict: Verdict,
    /// The steps from the word to the verdict.
    pub evidence: Vec<String>,
}

/// In order of falling weight.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It uses a name that the change retired.
    Stale,
    /// It holds a retired name, whose owner could not be settled.
    Unclear,
    /// It uses something that was added, retyped or bumped.
    Touches,
    /// The same word, for something else.
    Innocent,
}
