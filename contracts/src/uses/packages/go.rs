//! Go modules. An import belongs to the module that is its longest prefix.

use super::{Ecosystem, Refers, Registry, Spot, as_written, before, imports_at, surely};

pub(super) const GO: Ecosystem = Ecosystem {
    registry: Registry::Go,
    language: "go",
    separator: "/",
    modules: |package| surely(package),
    spellings: as_written,
    imported,
    built_in: "",
    hoists: false,
    shares_modules: true,
};

fn imported(spot: &Spot) -> Vec<(String, Refers)> {
    let path = spot.text[spot.range.start..].split(['"', '`']).next().unwrap_or_default();
    let next = path.get(spot.range.len()..).and_then(|rest| rest.split('/').nth(1)).unwrap_or_default();
    // From the second on, each major version is a module of its own.
    let is_other_major = next.strip_prefix('v').and_then(|major| major.parse::<u16>().ok()) > Some(1);
    let is_import = before(spot).ends_with(['"', '`']) && imports_at(spot).any(|import| import.module == path);
    if is_import && !is_other_major { surely(path) } else { Vec::new() }
}
