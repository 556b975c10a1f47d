//! npm manifests.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::formats::{Content, ReadError};
use crate::text::sentence;

/// A package in several sections takes its range from the last.
const SECTIONS: [&str; 4] = ["peerDependencies", "optionalDependencies", "devDependencies", "dependencies"];

pub(super) fn read(_path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    let manifest: Map<String, Value> = serde_json::from_str(text).map_err(|error| ReadError {
        line: u32::try_from(error.line()).unwrap_or(u32::MAX).max(1),
        cause: error.to_string().split(" at line ").next().unwrap_or_default().to_owned(),
    })?;
    let entries = SECTIONS.iter().filter_map(|section| manifest.get(*section)?.as_object()).flatten();
    let ranges: BTreeMap<_, _> = entries
        .filter(|(package, _)| !package.trim().is_empty() && *package != "//")
        .filter_map(|(package, range)| Some((package.clone(), without_credentials(range.as_str()?))))
        .collect();
    Ok(vec![Content::Dependencies(ranges.into_iter().collect())])
}

/// A range can be a URL with a token in it, and ranges are sent to the bus.
fn without_credentials(range: &str) -> String {
    let Some((scheme, rest)) = range.split_once("://") else { return sentence(range) };
    let host_end = rest.find('/').unwrap_or(rest.len());
    let rest = rest[..host_end].rfind('@').map_or(rest, |at| &rest[at + 1..]);
    sentence(&format!("{scheme}://{}", rest.split('?').next().unwrap_or(rest)))
}
