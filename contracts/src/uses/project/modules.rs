//! From a module's name to its files. Aliases and source roots are not read from settings: paths are matched by their ends.

use datum_core::{ContractId, ContractKind};

use super::library::{Library, Module};
use super::module_path;
use crate::names::fold;
use crate::syntax::{File, Language};
use crate::text::{extension, file_name, folder, is_within, listed};
use crate::uses::frameworks::{WORKSPACE_RANGES, package_of};

const MOST_CANDIDATES: usize = 3;
/// Folders that a package's name leaves out.
const SOURCE_ROOTS: &str = "src lib dist";

impl<'t> Library<'t> {
    pub fn module(&self, from: &'t File<'t>, name: &str) -> Module<'t> {
        let key = (from.path, name.to_owned());
        if let Some(known) = self.modules.borrow().get(&key) {
            return known.clone();
        }
        let found: Module = match from.language.module_manifest {
            Some(manifest) => self.package(from, manifest, name).unwrap_or_default().into(),
            None => self.files(from, name).into(),
        };
        self.modules.borrow_mut().insert(key, found.clone());
        found
    }

    /// The files in which a name that is not imported may be declared.
    pub fn surroundings(&self, from: &'t File<'t>, name: &str) -> Vec<&'t str> {
        let paths = self.sources.paths();
        if from.language.module_manifest.is_some() {
            return siblings(from, paths.in_folder(folder(from.path)));
        }
        // Classes are loaded by their file's name, and so are a framework's hooks.
        let is_loaded = name.starts_with(char::is_uppercase) && from.language.autoloads || name.starts_with("use");
        let mut named = nearest(from, paths.named(name).filter(|_| is_loaded).map(|path| (0, path)));
        if named.is_empty() && is_loaded && from.language.shares_folder {
            named = siblings(from, paths.in_folder(folder(from.path)));
        } else if named.is_empty() && is_loaded && from.language.name == "typescript" {
            let roots = std::iter::successors(Some(folder(from.path)), |&at| (at != ".").then(|| folder(at)));
            named = roots.flat_map(|root| paths.in_folder(&joined(root, "composables"))).collect();
        }
        named
    }

    /// Whether a manifest takes this module from a registry.
    pub fn is_dependency(&self, module: &str) -> bool {
        let declared = |name: &str| self.surface.contracts.get(&ContractId::new(ContractKind::Dep, name));
        let head = module.split([':', '.']).next().unwrap_or(module);
        let Some(package) = declared(package_of(module)).or_else(|| declared(head)) else { return false };
        let is_local = |range: &String| listed(WORKSPACE_RANGES, range.split([':', ' ']).next().unwrap_or(""));
        !package.members.iter().filter_map(|member| member.value.as_ref()).any(is_local)
    }

    /// A folder, named from the root of the nearest manifest.
    fn package(&self, from: &File, manifest: &str, name: &str) -> Option<Vec<&'t str>> {
        let roots = std::iter::successors(Some(folder(from.path)), |&at| (at != ".").then(|| folder(at)));
        let mut manifests =
            roots.filter_map(|root| Some((root, self.sources.text(&joined(root, manifest))?))).peekable();
        // Without one, the project's own name is a host, an owner and a repository.
        let guessed = name.splitn(4, '/').nth(3).filter(|_| manifests.peek().is_none()).map(str::to_owned);
        let declared = manifests.find_map(|(root, text)| {
            let own = text.lines().find_map(|line| line.trim_start_matches('\u{feff}').strip_prefix("module "))?.trim();
            Some(joined(root, name.strip_prefix(own).filter(|_| is_within(name, own))?))
        });
        let mut files = siblings(from, self.sources.paths().in_folder(&declared.or(guessed)?));
        files.retain(|path| !path.contains("_test."));
        Some(files)
    }

    fn files(&self, from: &File, name: &str) -> Vec<&'t str> {
        let (paths, name) = (self.sources.paths(), name.strip_suffix("/index").unwrap_or(name));
        if let Some(target) = relative(from, name) {
            let target = if Language::of(&target).is_some() { module_path(&target) } else { &target };
            let named = paths.named(file_name(target)).filter(|path| module_path(path) == target);
            return nearest(from, named.map(|path| (0, path)));
        }
        if self.is_dependency(name) {
            return Vec::new();
        }
        let name = name.strip_suffix(".js").unwrap_or(name);
        let parts: Vec<_> = name.split(from.language.module_separator).map(fold).collect();
        // The first part may be an alias, a scope, or the name of a crate or of a root namespace.
        let is_aliased = name.starts_with(['@', '~', '#', '$']) || from.language.renames_root;
        let is_scoped = name.starts_with('@') && !parts[0].is_empty() && parts.len() > 2;
        let least = (parts.len() - usize::from(is_aliased) - usize::from(is_scoped))
            .max(usize::from(!parts.concat().is_empty()));
        // A class of the same name in the project says nothing of whose namespace it is.
        let least = if from.language.autoloads { least.max(2) } else { least };
        let matched = |path: &str| {
            let mut own = module_path(path).rsplit('/').map(fold).peekable();
            let mut is_next = |part: &&String| {
                while own.next_if(|own| own != *part && listed(SOURCE_ROOTS, own)).is_some() {}
                own.next().as_ref() == Some(*part)
            };
            parts.iter().rev().take_while(&mut is_next).count()
        };
        // A package's entry is often `src/index`, and a crate's is `src/lib`.
        let entries = paths.named("src").filter(|_| parts.len() <= 2);
        let candidates = parts.last().into_iter().flat_map(|last| paths.named(last)).chain(entries);
        nearest(from, candidates.map(|path| (matched(path), path)).filter(|(count, _)| *count >= least))
    }
}

/// The path, without an extension, of a module that is named from the importing file.
fn relative(from: &File, name: &str) -> Option<String> {
    let separator = from.language.module_separator;
    let head = name.split(separator).next()?;
    let (start, rest) = match (separator, head) {
        ("/", "." | "..") => (folder(from.path), name.to_owned()),
        (".", "") => {
            let rest = name.trim_start_matches('.');
            (folder(from.path), "../".repeat(name.len() - rest.len() - 1) + &rest.replace('.', "/"))
        }
        ("::", "self" | "super") => (module_path(from.path), name.replace("super", "..").replace("self", ".")),
        ("::", "crate") => (&from.path[..from.path.rfind("src/")? + 3], name.replacen("crate", ".", 1)),
        _ => return None,
    };
    Some(joined(start, &rest.replace("::", "/")))
}

fn joined(start: &str, rest: &str) -> String {
    let mut parts = Vec::new();
    for part in start.split('/').chain(rest.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

fn siblings<'t>(from: &File, mut paths: Vec<&'t str>) -> Vec<&'t str> {
    paths.retain(|path| extension(path) == extension(from.path) && *path != from.path);
    paths
}

/// Those in the importer's language that match best, and of them the nearest. Tests come last.
fn nearest<'t>(from: &File, candidates: impl Iterator<Item = (usize, &'t str)>) -> Vec<&'t str> {
    let is_kin = |path: &str| Language::of(path).is_some_and(|language| language.name == from.language.name);
    let mut ranked: Vec<_> = candidates.filter(|(_, path)| is_kin(path) && *path != from.path).collect();
    ranked.sort_by_cached_key(|&(matched, path)| {
        let shared = path.split('/').zip(from.path.split('/')).take_while(|(one, other)| one == other).count();
        let is_test = path.split('/').any(|part| listed("test tests spec __mocks__ factories", part));
        (std::cmp::Reverse(matched), is_test, std::cmp::Reverse(shared), path.len())
    });
    ranked.into_iter().map(|(_, path)| path).take(MOST_CANDIDATES).collect()
}
