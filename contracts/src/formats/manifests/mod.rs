//! Lists of dependencies.

mod cargo;
mod gemfile;
mod go_mod;
mod json;
mod python;

use datum_core::ContractKind;
use toml::Table;

use super::{Content, Family, Format, ReadError, Reader, always};
use crate::snapshot::dependencies::{INDIRECT, UNREAD};
use crate::text::sentence;

pub(super) const FAMILY: Family = Family {
    kind: ContractKind::Dep,
    watch: &[
        "**/{package.json,composer.json,Cargo.toml,pyproject.toml,go.mod,Gemfile}",
        "**/*requirements*.{txt,in}",
        "**/requirements/*.{txt,in}",
    ],
    formats: &[
        Format { files: "package.json", fits: always, reader: Reader::Text(json::npm) },
        Format { files: "composer.json", fits: always, reader: Reader::Text(json::composer) },
        Format { files: "Cargo.toml", fits: always, reader: Reader::Text(cargo::read) },
        Format { files: "pyproject.toml", fits: always, reader: Reader::Text(python::project) },
        Format { files: "txt in", fits: python::is_requirements, reader: Reader::Text(python::requirements) },
        Format { files: "go.mod", fits: always, reader: Reader::Text(go_mod::read) },
        Format { files: "Gemfile", fits: always, reader: Reader::Text(gemfile::read) },
    ],
};

/// The range of a package of which any version will do.
const ANY: &str = "*";

#[derive(Default)]
struct Manifest {
    /// Packages with their version ranges. One may be there several times.
    ranges: Vec<(String, String)>,
    /// Packages that are listed only because others need them.
    indirect: Vec<String>,
    /// It takes more packages from a file that is not read, to which any of its own may move.
    is_partial: bool,
}

fn content(mut manifest: Manifest) -> Result<Vec<Content>, ReadError> {
    manifest.ranges.retain(|(package, _)| !package.trim().is_empty());
    manifest.ranges.iter_mut().for_each(|(_, range)| *range = without_credentials(range));
    manifest.ranges.extend(manifest.indirect.into_iter().map(|package| (package, INDIRECT.to_owned())));
    manifest.ranges.extend(manifest.is_partial.then(|| (UNREAD.to_owned(), ANY.to_owned())));
    Ok(vec![Content::Dependencies(manifest.ranges)])
}

/// A range can be a URL with a token in it, and ranges are sent to the bus.
fn without_credentials(range: &str) -> String {
    let Some((scheme, rest)) = range.split_once("://") else { return sentence(range) };
    let host_end = rest.find('/').unwrap_or(rest.len());
    let rest = rest[..host_end].rfind('@').map_or(rest, |at| &rest[at + 1..]);
    sentence(&format!("{scheme}://{}", rest.split('?').next().unwrap_or(rest)))
}

fn parse_toml(text: &str) -> Result<toml::Value, ReadError> {
    ReadError::unless_filled(text)?;
    text.parse::<Table>().map(toml::Value::Table).map_err(|error| {
        ReadError::at(text, text.floor_char_boundary(error.span().map_or(0, |span| span.start)), error.message())
    })
}

/// The values at a dotted path, in which `*` stands for every key.
fn select<'a>(root: &'a toml::Value, path: &'a str) -> Vec<&'a toml::Value> {
    path.split('.').fold(vec![root], |found, step| {
        let entries = found.into_iter().filter_map(toml::Value::as_table).flatten();
        entries.filter(|(key, _)| step == "*" || *key == step).map(|(_, value)| value).collect()
    })
}

/// From `"1.2"` or `{ version = "1.2" }`, or else from where the package is taken.
fn toml_range(entry: &toml::Value) -> &str {
    let mut options = ["version", "tag", "rev", "branch", "git", "url"].into_iter();
    entry.as_str().or_else(|| options.find_map(|key| entry.get(key)?.as_str())).unwrap_or(ANY)
}
