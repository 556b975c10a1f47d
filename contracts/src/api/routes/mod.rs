//! HTTP routes, whichever format states them.

mod compare;
mod mounts;
pub(crate) mod paths;
pub(crate) mod values;

use std::collections::{BTreeMap, HashMap};

use datum_core::{Change, Contract, ContractId, ContractKind, Member, Name};
pub(crate) use mounts::{Mount, Router};

/// The members of a route's contract whose targets are the types of its bodies.
pub(crate) const REQUEST: &str = "(request)";
pub(crate) const RESPONSE: &str = "(response)";
pub(crate) const ANY: &str = "ANY";

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Route {
    /// In capitals, or `ANY`.
    pub method: String,
    /// With parameters written `{name}`, `{*name}` for the rest of a path, and [`values::HOLE`] for what is computed.
    pub path: String,
    /// What a specification puts before all its paths, such as `/api/v1`.
    pub base: String,
    /// The operation's id, or the name of the handler.
    pub handler: Option<String>,
    /// The names of the shapes of its bodies.
    pub request: Option<String>,
    pub response: Option<String>,
    pub query: Vec<String>,
    pub is_deprecated: bool,
    /// What code declares it on. `None` in a specification.
    pub router: Option<Router>,
    /// This is no route, but puts those of another router under `path`.
    pub mount: Option<Mount>,
    /// The function that builds its URL, such as `story_path`.
    pub helper: Option<String>,
}

/// `api.GET /carts/{id}` is one, and `api.Cart` is not.
pub fn is_route(contract: &ContractId) -> bool {
    contract.kind == ContractKind::Api && contract.name.contains(" /")
}

/// One file's statement of a route, with its prefixes joined.
#[derive(Debug)]
struct Stated {
    source: String,
    route: Route,
    /// Its base and path without the names of parameters. Empty if the path is computed.
    outline: String,
    /// Nothing that we cannot see comes before it.
    is_rooted: bool,
    /// Shared by all statements of the route. Its aliases are its whole path, if that is known, and its helper.
    name: Name,
}

impl Stated {
    fn new(source: &str, mut route: Route, is_rooted: bool) -> Self {
        let after_hole =
            route.path.rsplit_once(values::HOLE).map(|(_, rest)| rest.find('/').map_or("", |at| &rest[at..]));
        let is_computed = after_hole.is_some_and(|known| paths::segments(known).next().is_none());
        let is_rooted = is_rooted && after_hole.is_none();
        route.path = paths::join("", after_hole.unwrap_or(&route.path));
        let whole = paths::join(&route.base, &route.path);
        let outline = if is_computed { String::new() } else { paths::outline(&whole) };
        let aliases = is_rooted.then_some(whole).into_iter().chain(route.helper.clone()).collect();
        let name = Name { name: format!("{} {}", route.method, route.path), aliases };
        Self { source: source.to_owned(), route, outline, is_rooted, name }
    }

    fn is_specified(&self) -> bool {
        self.route.router.is_none()
    }

    /// `GET /{id}` under an unknown prefix could be any route, and is no contract.
    fn is_known(&self) -> bool {
        !self.outline.is_empty()
            && (self.is_rooted || self.is_specified() || paths::telling_word(&self.outline).is_some())
    }

    /// Whether `longer` may be this route, with a prefix that is not known here.
    fn may_end(&self, longer: &Self) -> bool {
        !self.is_rooted && (self.outline == "/" || longer.outline.ends_with(&self.outline))
    }

    fn id(&self) -> ContractId {
        ContractId::new(ContractKind::Api, &self.name.name)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Routes {
    /// Specifications first, and each file in its own order.
    stated: Vec<Stated>,
}

impl Routes {
    pub fn assemble(files: &[(&str, &[Route])]) -> Self {
        let mut stated = mounts::join(files);
        stated.sort_by_key(|it| !it.is_specified());
        // For each method and outline, the first to state it.
        let mut firsts: HashMap<(&str, &str), usize> = HashMap::new();
        // For each ending of a specified route, that route, unless several end so.
        let mut endings: HashMap<(&str, &str), Option<usize>> = HashMap::new();
        let mut namers = Vec::new();
        for (at, it) in stated.iter().enumerate() {
            let key = (it.route.method.as_str(), it.outline.as_str());
            let specified = endings.get(&key).copied().flatten().filter(|_| !it.is_rooted && !it.is_specified());
            let first = *firsts.entry(key).or_insert(specified.unwrap_or(at));
            if it.is_specified() && first == at {
                for (start, _) in it.outline.match_indices('/').take(paths::MOST_SEGMENTS) {
                    endings.entry((key.0, &it.outline[start..])).and_modify(|only| *only = None).or_insert(Some(at));
                }
            }
            namers.push(first);
        }
        for (at, first) in namers.into_iter().enumerate().filter(|(at, first)| at != first) {
            let helper = stated[at].route.helper.clone().filter(|helper| !stated[first].name.aliases.contains(helper));
            stated[at].name = stated[first].name.clone();
            stated[at].name.aliases.extend(helper);
        }
        Self { stated }
    }

    pub fn contracts(&self) -> impl Iterator<Item = (ContractId, Contract)> {
        let mut contracts = BTreeMap::new();
        for it in self.stated.iter().filter(|it| it.is_known()) {
            contracts.entry(it.id()).or_insert_with(|| {
                let member = |name: &str, target| Member { name: Name::plain(name), target, ..Member::default() };
                let bodies = [(REQUEST, &it.route.request), (RESPONSE, &it.route.response)].into_iter();
                let bodies = bodies.filter_map(|(name, shape)| {
                    Some(member(name, Some(ContractId::new(ContractKind::Api, shape.as_ref()?))))
                });
                let members = bodies.chain(it.route.query.iter().map(|name| member(name, None))).collect();
                Contract { name: it.name.clone(), value: None, members, source: it.source.clone() }
            });
        }
        contracts.into_iter()
    }

    pub fn changes_since(&self, base: &Self) -> Vec<Change> {
        compare::changes(&base.stated, &self.stated)
    }
}
