//! The other files of a checkout, for following imports.

mod library;
mod modules;

use std::collections::HashMap;
use std::sync::LazyLock;

pub(super) use library::{Library, Module, Shelves};

use crate::names::fold;
use crate::syntax::Language;
use crate::text::{file_name, folder, listed};

/// Files that stand for their folder.
const INDEX_FILES: &str = "index mod lib __init__";

/// Gives the resolver the files that a write's imports lead to. `()` has none.
pub trait Sources: Sync {
    fn paths(&self) -> &Paths;
    fn text(&self, path: &str) -> Option<String>;
}

impl Sources for () {
    fn paths(&self) -> &Paths {
        static NONE: LazyLock<Paths> = LazyLock::new(Paths::default);
        &NONE
    }

    fn text(&self, _path: &str) -> Option<String> {
        None
    }
}

/// The source files of a checkout, by what an import may call them.
#[derive(Debug, Default)]
pub struct Paths {
    /// Sorted.
    paths: Vec<Box<str>>,
    /// By the folded last part of the module's name.
    by_name: HashMap<Box<str>, Vec<u32>>,
}

impl Paths {
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let mut paths: Vec<Box<str>> =
            paths.into_iter().filter(|path| Language::of(path).is_some()).map(Into::into).collect();
        paths.sort_unstable();
        let mut by_name: HashMap<Box<str>, Vec<u32>> = HashMap::new();
        for (at, path) in (0..).zip(&paths) {
            by_name.entry(fold(file_name(module_path(path))).into()).or_default().push(at);
        }
        Self { paths, by_name }
    }

    /// The files of the modules whose names end in this, in any case convention.
    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = &str> {
        self.by_name.get(&*fold(name)).into_iter().flatten().map(|&at| &*self.paths[at as usize])
    }

    /// The files whose paths start this way.
    fn starting_with(&self, start: &str) -> impl Iterator<Item = &str> {
        let first = self.paths.partition_point(|path| **path < *start);
        let count = self.paths[first..].partition_point(|path| path.starts_with(start));
        self.paths[first..first + count].iter().map(|path| &**path)
    }

    fn in_folder(&self, home: &str) -> Vec<&str> {
        let start = if home == "." { String::new() } else { format!("{home}/") };
        self.starting_with(&start).filter(|path| !path[start.len()..].contains('/')).collect()
    }
}

/// `src/db` for both `src/db.ts` and `src/db/index.ts`.
fn module_path(path: &str) -> &str {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem).trim_end_matches(".d");
    let is_index = listed(INDEX_FILES, file_name(stem)) && (file_name(stem) != "lib" || path.ends_with(".rs"));
    if is_index { folder(stem) } else { stem }
}
