//! Bundler's Gemfile.

use super::{ANY, Manifest, content};
use crate::formats::{Content, ReadError};
use crate::syntax::{File, Language};
use crate::text::listed;

/// Calls that bring in gems from another file.
const INCLUDES: &str = "gemspec eval_gemfile instance_eval eval";

pub(super) fn read(path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    ReadError::unless_filled(text)?;
    let Some(file) = Language::with_extension("rb").map(|ruby| File::new(ruby, path, text)) else {
        return Ok(Vec::new());
    };
    let root =
        file.root().map_err(|at| ReadError::at(text, text.floor_char_boundary(at), "the code does not parse"))?;
    let mut manifest = Manifest::default();
    for node in root.descendants() {
        manifest.is_partial |= node.kind() == "identifier" && listed(INCLUDES, node.text());
        if node.called() != Some("gem") {
            continue;
        }
        let Some(name) = node.arguments().next().and_then(|name| name.string()) else {
            manifest.is_partial = true;
            continue;
        };
        let versions: Vec<_> = node.arguments().skip(1).flat_map(|version| version.strings()).collect();
        let pin = ["tag", "ref", "branch"].into_iter().find_map(|key| node.option(key)?.string());
        let range = if versions.is_empty() { pin.unwrap_or(ANY).to_owned() } else { versions.join(", ") };
        manifest.ranges.push((name.to_owned(), range));
    }
    content(manifest)
}
