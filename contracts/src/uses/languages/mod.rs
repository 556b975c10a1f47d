//! Source to sites. A language is one module and one row of [`LANGUAGES`].

mod plain;
mod sql;
mod syntax;
mod typescript;

use std::ops::Range;

use super::site::Site;
use crate::migration::SQL_EXTENSIONS;
use crate::text::{extension, listed};

#[derive(Clone, Copy)]
pub(super) struct Language {
    extensions: &'static str,
    /// One site for each hit. The hits are in order of their starts.
    sites: fn(text: &str, hits: &[Range<usize>]) -> Vec<Site>,
}

const LANGUAGES: &[Language] = &[
    Language { extensions: SQL_EXTENSIONS, sites: sql::sites },
    Language { extensions: "ts mts cts", sites: typescript::typescript_sites },
    Language { extensions: "tsx js jsx mjs cjs", sites: typescript::tsx_sites },
    Language { extensions: "py ipynb rb rake ex exs pl sh bash", sites: plain::hash_comment_sites },
    Language { extensions: "go rs java kt scala cs swift dart c cc cpp h php vue svelte astro", sites: plain::c_sites },
];

const NOT_SOURCE: Language = Language {
    extensions: "",
    sites: |_, hits| vec![Site::Inert("this kind of file is not read as code"); hits.len()],
};

impl Language {
    pub fn of(path: &str) -> Self {
        LANGUAGES.iter().copied().find(|language| listed(language.extensions, extension(path))).unwrap_or(NOT_SOURCE)
    }

    pub fn sites(self, text: &str, hits: &[Range<usize>]) -> Vec<Site> {
        (self.sites)(text, hits)
    }
}
