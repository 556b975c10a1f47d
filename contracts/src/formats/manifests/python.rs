//! `pyproject.toml` and pip's requirements files.

use super::{ANY, Manifest, content, parse_toml, select, toml_range};
use crate::formats::{Content, ReadError};
use crate::snapshot::dependencies::is_in_requirements_folder;
use crate::text::file_name;

/// Lists of requirements as pip writes them.
const LISTS: [&str; 6] = [
    "project.dependencies",
    "project.optional-dependencies.*",
    "dependency-groups.*",
    "tool.uv.dev-dependencies",
    "tool.pdm.dev-dependencies.*",
    "tool.hatch.envs.*.dependencies",
];
const POETRY_TABLES: [&str; 3] =
    ["tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group.*.dependencies"];

pub(super) fn project(_path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    let root = parse_toml(text)?;
    let strings = |path| {
        select(&root, path).into_iter().filter_map(toml::Value::as_array).flatten().filter_map(toml::Value::as_str)
    };
    let mut ranges: Vec<_> = LISTS.into_iter().flat_map(strings).filter_map(requirement).collect();
    let tables = POETRY_TABLES.iter().flat_map(|path| select(&root, path)).filter_map(toml::Value::as_table);
    for (name, entry) in tables.flatten().filter(|(name, _)| *name != "python") {
        let choices = entry.as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
        ranges.extend(choices.iter().map(|choice| (normalised(name), toml_range(choice).replace(' ', ""))));
    }
    let is_dynamic = strings("project.dynamic").any(|field| field == "dependencies");
    let is_partial = is_dynamic && select(&root, POETRY_TABLES[0]).is_empty();
    content(Manifest { ranges, is_partial, ..Manifest::default() })
}

/// An empty one is taken for absent: an editor empties a file before it saves.
pub(super) fn is_requirements(path: &str, text: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let is_named = name.contains("requirements") || is_in_requirements_folder(path);
    is_named && !name.contains("constraints") && !text.trim().is_empty()
}

pub(super) fn requirements(_path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    let (mut manifest, text) = (Manifest::default(), text.replace("\\\n", " "));
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let (code, comment) = line.split_once(" #").unwrap_or((line, ""));
        let code = code.trim().trim_start_matches("--editable ").trim_start_matches("-e ");
        let code = code.split_once("#egg=").map_or(code, |(_, egg)| egg.split('&').next().unwrap_or(egg));
        let mut notes = comment.to_owned();
        notes.extend(std::iter::from_fn(|| {
            lines.next_if(|next| next.starts_with(' ') && next.trim_start().starts_with('#'))
        }));
        // pip-compile and uv say what needs each package: a file or a project, or else only other packages.
        let is_indirect = notes.contains(" via") && !notes.contains(" -r ") && !notes.contains('(');
        let is_location = code.split([' ', '@', ';']).next().is_some_and(|first| first.contains(['/', '$']));
        match requirement(code) {
            Some((package, _)) if is_indirect => manifest.indirect.push(package),
            Some(range) => manifest.ranges.push(range),
            None if code == "." || code.starts_with(".[") => manifest.is_partial = true,
            None if code.is_empty() || code.starts_with(['#', '-', '.']) || is_location => {}
            // Prose about requirements.
            None => return Ok(Vec::new()),
        }
    }
    content(manifest)
}

/// From `Name[extra] >= 1.2 ; marker` or `name @ url`.
fn requirement(line: &str) -> Option<(String, String)> {
    let line = line.split(';').next()?.split(" --").next()?.split("\t#").next()?.trim();
    let (name, rest) =
        line.split_at(line.find(|it: char| !it.is_ascii_alphanumeric() && !"-_.".contains(it)).unwrap_or(line.len()));
    let rest = rest.trim_start();
    let rest = if rest.starts_with('[') { rest.split_once(']')?.1 } else { rest };
    let range = rest.replace([' ', '\t', '(', ')'], "");
    let range = match range.chars().next() {
        None => ANY,
        Some('@') => &range[1..],
        Some('<' | '>' | '=' | '!' | '~') => &range,
        Some(_) => return None,
    };
    name.starts_with(|first: char| first.is_ascii_alphanumeric()).then(|| (normalised(name), range.to_owned()))
}

/// As PEP 503 has it.
fn normalised(name: &str) -> String {
    name.to_lowercase().split(['-', '_', '.']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-")
}
