//! Joins routes to the prefixes that their routers are mounted under, in any file.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Route, Stated, paths};
use crate::text::{extension, folder, listed};

/// Bounds the work on routers that are mounted in a ring, or many times over.
const MOST_STEPS: usize = 32;
/// Files that stand for their folder.
const INDEX_FILES: &str = "index __init__ mod";

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Router {
    /// Where its file makes or receives it.
    pub at: usize,
    /// The variable and the function that hold it.
    pub names: Vec<String>,
    /// The prefix that it is made with.
    pub prefix: String,
    /// It is the application itself.
    pub is_root: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Mount {
    /// The router at this offset of the same file.
    Local(usize),
    /// A variable or function of a module, or else of the same folder.
    Named { module: Option<String>, name: String, replaces_prefix: bool },
    /// All routers of this name in the folder and below.
    Below(&'static str),
}

/// A file's index, and [`Router::at`].
type Key = (usize, usize);

struct Mounts<'a> {
    files: &'a [(&'a str, &'a [Route])],
    /// For each file, the routers that it does not mount itself.
    offered: Vec<BTreeMap<usize, &'a Router>>,
    /// For each name that a module's path can end in, the files and their whole paths.
    modules: HashMap<&'a str, Vec<(usize, Vec<&'a str>)>>,
    parents: HashMap<Key, Vec<(usize, &'a Route)>>,
}

pub(super) fn join(files: &[(&str, &[Route])]) -> Vec<Stated> {
    let (mounts, mut stated) = (Mounts::of(files), Vec::new());
    for (file, (source, routes)) in files.iter().enumerate() {
        for route in routes.iter().filter(|route| route.mount.is_none()) {
            let placed = |(path, is_rooted)| Stated::new(source, Route { path, ..route.clone() }, is_rooted);
            stated.extend(mounts.paths(file, route).into_iter().map(placed));
        }
    }
    stated
}

impl<'a> Mounts<'a> {
    fn of(files: &'a [(&'a str, &'a [Route])]) -> Self {
        let mut mounts = Self { files, offered: Vec::new(), modules: HashMap::new(), parents: HashMap::new() };
        for (file, (path, routes)) in files.iter().enumerate() {
            let local = |route: &Route| if let Some(Mount::Local(at)) = route.mount { Some(at) } else { None };
            let mounted: HashSet<_> = routes.iter().filter_map(local).collect();
            let routers = routes.iter().filter_map(|route| route.router.as_ref());
            mounts.offered.push(routers.filter(|it| !mounted.contains(&it.at)).map(|it| (it.at, it)).collect());
            let module = module_of(path);
            mounts.modules.entry(module.last().copied().unwrap_or_default()).or_default().push((file, module));
        }
        for (file, (_, routes)) in files.iter().enumerate() {
            for route in *routes {
                let own = route.router.as_ref().map(|router| (file, router.at));
                for key in mounts.targets(file, route).into_iter().filter(|&key| Some(key) != own) {
                    mounts.parents.entry(key).or_default().push((file, route));
                }
            }
        }
        mounts
    }

    fn targets(&self, file: usize, route: &Route) -> Vec<Key> {
        let here = folder(self.files[file].0);
        let others =
            |is_near: &dyn Fn(&str) -> bool| (0..self.files.len()).filter(|&at| is_near(self.files[at].0)).collect();
        match &route.mount {
            None => Vec::new(),
            Some(Mount::Local(at)) => vec![(file, *at)],
            Some(Mount::Below(name)) => self.named(others(&|path| crate::text::is_within(path, here)), name),
            Some(Mount::Named { module: None, name, .. }) => {
                let own = self.named(vec![file], name);
                if own.is_empty() { only(self.named(self.files_of(file, "."), name)) } else { own }
            }
            Some(Mount::Named { module: Some(module), name, .. }) => {
                let files = self.files_of(file, module);
                let named = self.named(files.clone(), name);
                let all = files.iter().flat_map(|&file| self.offered[file].keys().map(move |&at| (file, at)));
                only(if named.is_empty() { all.take(2).collect() } else { named })
            }
        }
    }

    fn named(&self, files: Vec<usize>, name: &str) -> Vec<Key> {
        let routers = files.into_iter().flat_map(|file| self.offered[file].values().map(move |it| (file, it)));
        routers.filter(|(_, it)| it.names.iter().any(|own| own == name)).map(|(file, it)| (file, it.at)).collect()
    }

    /// The files that an import leads to.
    fn files_of(&self, importer: usize, module: &str) -> Vec<usize> {
        let path = self.files[importer].0;
        let here: Vec<_> = parts(folder(path)).collect();
        let mut wanted: Vec<_> = parts(module).filter(|part| !listed("@ ~ # crate super self", part)).collect();
        wanted.pop_if(|last| listed("js ts mjs cjs", last));
        wanted.pop_if(|last| listed(INDEX_FILES, last));
        let is_relative = module.starts_with('.');
        if is_relative {
            let dots = module.len() - module.trim_start_matches('.').len();
            let ups = if module.contains('/') { module.matches("..").count() } else { dots - 1 };
            wanted.splice(0..0, here[..here.len().saturating_sub(ups)].iter().copied());
        }
        // A Go import starts with the name of its project, which no folder need have.
        let is_package = extension(path) == "go" && !is_relative;
        let fits = |own: &[&str]| if is_relative { own == wanted } else { own.ends_with(&wanted) || is_package };
        let candidates =
            self.modules.get(wanted.last().unwrap_or(&"")).into_iter().flatten().filter(|(_, own)| fits(own));
        let nearness =
            |own: &[&str]| (own.iter().zip(&here).take_while(|(a, b)| a == b).count(), usize::MAX - own.len());
        let nearest = candidates.clone().map(|(_, own)| own).max_by_key(|own| nearness(own));
        candidates.filter(|(_, own)| Some(own) == nearest).map(|(file, _)| *file).collect()
    }

    /// Each whole path of a route, and whether it starts at the root.
    fn paths(&self, file: usize, route: &'a Route) -> Vec<(String, bool)> {
        let (mut found, mut pending) = (Vec::new(), vec![(file, route, route.path.clone())]);
        let mut steps = 0..MOST_STEPS;
        while let Some((file, route, path)) = pending.pop() {
            let Some(router) = &route.router else { return vec![(path, !route.base.is_empty())] };
            let own = paths::join(&router.prefix, &path);
            let Some(parents) = self.parents.get(&(file, router.at)) else {
                found.push((own, router.is_root));
                continue;
            };
            for (&(file, parent), _) in parents.iter().zip(&mut steps) {
                let replaces = matches!(parent.mount, Some(Mount::Named { replaces_prefix: true, .. }));
                pending.push((file, parent, paths::join(&parent.path, if replaces { &path } else { &own })));
            }
        }
        if found.is_empty() { vec![(route.path.clone(), false)] } else { found }
    }
}

fn only(keys: Vec<Key>) -> Vec<Key> {
    if keys.len() == 1 { keys } else { Vec::new() }
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '.', ':']).filter(|part| !part.is_empty())
}

fn module_of(path: &str) -> Vec<&str> {
    let mut module: Vec<_> = parts(if extension(path) == "go" { folder(path) } else { path }).collect();
    module.pop_if(|last| *last == extension(path));
    module.pop_if(|last| listed(INDEX_FILES, last));
    module
}
