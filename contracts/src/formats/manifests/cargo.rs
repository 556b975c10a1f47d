//! Cargo manifests. A crate goes by its key, which is what code calls it.

use std::collections::BTreeSet;

use super::{Manifest, content, parse_toml, select, toml_range};
use crate::formats::{Content, ReadError};
use crate::snapshot::dependencies::INHERITED;

const TABLES: [&str; 7] = [
    "workspace.dependencies",
    "dependencies",
    "dev-dependencies",
    "build-dependencies",
    "target.*.dependencies",
    "target.*.dev-dependencies",
    "target.*.build-dependencies",
];

pub(super) fn read(_path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    let root = parse_toml(text)?;
    let tables = TABLES.iter().flat_map(|path| select(&root, path)).filter_map(toml::Value::as_table);
    let (mut ranges, mut seen) = (Vec::new(), BTreeSet::new());
    for (name, entry) in tables.flatten() {
        let is_first = seen.insert(name);
        let range = match entry.get("package").and_then(toml::Value::as_str) {
            _ if entry.get("workspace").is_some() && !is_first => continue,
            _ if entry.get("workspace").is_some() => INHERITED.to_owned(),
            Some(package) if package != name => format!("{package} {}", toml_range(entry)),
            _ => toml_range(entry).to_owned(),
        };
        ranges.push((name.clone(), range));
    }
    content(Manifest { ranges, ..Manifest::default() })
}
