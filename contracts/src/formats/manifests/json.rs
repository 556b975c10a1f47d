//! The manifests of npm and Composer.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::{Manifest, content};
use crate::formats::{Content, ReadError};

pub(super) fn npm(_path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    let sections = ["peerDependencies", "optionalDependencies", "devDependencies", "dependencies"];
    read(text, &sections, |package| (package != "//").then(|| package.to_owned()))
}

/// PHP itself and its extensions have no vendor, and are no packages.
pub(super) fn composer(_path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    read(text, &["require-dev", "require"], |package| package.contains('/').then(|| package.to_lowercase()))
}

/// A package in several sections takes its range from the last.
fn read(text: &str, sections: &[&str], name: fn(&str) -> Option<String>) -> Result<Vec<Content>, ReadError> {
    let manifest: Map<String, Value> = serde_json::from_str(text).map_err(|error| ReadError {
        line: u32::try_from(error.line()).unwrap_or(u32::MAX).max(1),
        cause: error.to_string().split(" at line ").next().unwrap_or_default().to_owned(),
    })?;
    let entries = sections.iter().filter_map(|section| manifest.get(*section)?.as_object()).flatten();
    let ranges: BTreeMap<_, _> =
        entries.filter_map(|(package, range)| Some((name(package)?, range.as_str()?.to_owned()))).collect();
    content(Manifest { ranges: ranges.into_iter().collect(), ..Manifest::default() })
}
