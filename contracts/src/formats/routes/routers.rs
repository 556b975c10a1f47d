//! Follows an expression back to the router that it stands for, through variables and groups.

use std::collections::HashMap;
use std::ops::Range;

use super::path_of;
use crate::api::Route;
use crate::api::routes::paths::{join, method};
use crate::api::routes::values::{binding, value_of};
use crate::api::routes::{Mount, Router};
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

const MOST_STEPS: usize = 512;
const LONGEST_PREFIX: usize = 1024;
/// Besides names that end in `Router`.
const MAKERS: &str = "express Fastify Hono OpenAPIHono Elysia Koa polka FastAPI Flask Quart Sanic Blueprint APIBlueprint \
    NewServeMux NewMux";
/// Types and packages whose `new` makes a router.
const MAKING_OWNERS: &str = "Router OpenApiRouter ApiRouter gin echo fiber httprouter";
/// Makers of a whole application, where it is called `app`.
const APPLICATIONS: &str = "express Fastify FastAPI Flask Quart";
/// Calls that give a router for the paths under their first argument.
const GROUPS: &str = "group route pathprefix basepath register";
/// Calls that give their receiver back.
const SETTINGS: &str = "all use with subrouter nest merge layer route_layer with_state fallback fallback_service \
    nest_service route_service clone withTypeProvider";

#[derive(Clone)]
pub(super) struct Place<'t> {
    router: Router,
    /// The prefixes of the groups between the router and here.
    path: String,
    /// The call that makes the router, or the name under which it arrives.
    pub origin: Node<'t>,
}

impl Place<'_> {
    pub fn route(&self, method: &str, path: &str, handler: Option<String>) -> Route {
        let (path, router) = (join(&self.path, path), Some(self.router.clone()));
        Route { method: method.to_owned(), path, handler, router, ..Route::default() }
    }

    pub fn mount(&self, prefix: &str, mount: Mount) -> Route {
        Route { mount: Some(mount), ..self.route("", prefix, None) }
    }

    pub fn is_made_here(&self) -> bool {
        makes_router(self.origin)
    }

    pub fn is_group(&self) -> bool {
        self.path.len() > 1
    }
}

#[derive(Default)]
pub(super) struct Routers<'t> {
    known: HashMap<Range<usize>, Place<'t>>,
}

impl<'t> Routers<'t> {
    /// That of the receiver of a call.
    pub fn under(&mut self, call: Node<'t>) -> Option<Place<'t>> {
        Some(self.place(call.callee()?.0?))
    }

    pub fn place(&mut self, mut node: Node<'t>) -> Place<'t> {
        let mut way = Vec::new();
        let mut place = loop {
            if let Some(place) = self.known.get(&node.range()) {
                break place.clone();
            }
            match step(node).filter(|_| way.len() < MOST_STEPS) {
                Some((inner, prefix)) => way.push((std::mem::replace(&mut node, inner), prefix)),
                None => break origin(node),
            }
        };
        for (node, prefix) in way.into_iter().rev() {
            if let Some(prefix) = prefix.filter(|_| place.path.len() < LONGEST_PREFIX) {
                place.path = join(&place.path, &path_of(prefix));
            }
            self.known.insert(node.range(), place.clone());
        }
        place
    }

    /// What it means to mount this expression.
    pub fn mounted(&mut self, node: Node<'t>) -> Option<Mount> {
        let place = self.place(node);
        if place.is_made_here() { Some(Mount::Local(place.router.at)) } else { named(place.origin) }
    }
}

/// The router of the function or variable that this names or calls, which may be in another file.
pub(super) fn named(node: Node) -> Option<Mount> {
    let found = |module, name: &str| Some(Mount::Named { module, name: name.to_owned(), replaces_prefix: false });
    let links = std::iter::successors(Some(node), |link| link.child(Role::Callee).or(link.child(Role::Object)));
    let mut names = Vec::new();
    for link in links.take(8) {
        if let Some(module) = required(link) {
            return found(Some(module.to_owned()), names.first().copied().unwrap_or_default());
        }
        names.extend(matches!(link.form(), Form::Name | Form::Member).then(|| link.word()));
    }
    let (&first, after) = names.split_last()?;
    let import = node.file().imports().iter().find(|import| import.local.as_deref() == Some(first));
    let mut path: Vec<_> = match import {
        Some(import) => std::iter::once(import.module.as_str()).chain(import.name.as_deref()).collect(),
        None if node.language().name == "rust" => vec![first],
        None => {
            let declared = node.namesakes(first).find_map(|it| it.ancestry().take(3).find(|outer| outer.is(Form::Let)));
            return found(declared.and_then(|it| required(it.child(Role::Value)?)).map(str::to_owned), names[0]);
        }
    };
    path.extend(after.iter().rev());
    if node.language().name == "typescript" {
        return found(Some(path[0].to_owned()), path.last()?);
    }
    let name = path.pop()?;
    let module = path
        .into_iter()
        .map(str::to_owned)
        .reduce(|module, part| if module.ends_with('.') { module + &part } else { format!("{module}.{part}") });
    found(module, name)
}

fn required<'t>(call: Node<'t>) -> Option<&'t str> {
    call.called().filter(|name| listed("require import", name)).and_then(|_| call.arguments().next()?.string())
}

fn makes_router(call: Node) -> bool {
    call.callee().is_some_and(|(owner, name)| {
        let name = name.word();
        let is_own = name.starts_with(char::is_uppercase) && (call.language().name != "go" || name == "NewRouter");
        listed(MAKERS, name)
            || name.ends_with("Router") && is_own
            || listed("new default", name) && owner.is_some_and(|owner| listed(MAKING_OWNERS, owner.word()))
    })
}

/// The expression that a router comes from, and the prefix that it gains on the way.
fn step(node: Node) -> Option<(Node, Option<Node>)> {
    match node.form() {
        Form::Call if !makes_router(node) => {
            let (receiver, name) = node.callee()?;
            let (name, language) = (name.word(), node.language().name);
            // With a handler or a router after its path, `route` declares something, except in Go.
            let declares = name == "route" && node.arguments().nth(1).is_some();
            if listed(GROUPS, name) && !declares {
                let first = node.arguments().next().filter(|first| !first.is(Form::Function));
                return Some((receiver?, node.option("prefix").or(first.filter(|_| name != "register"))));
            }
            let is_kept = declares || listed(SETTINGS, name) || method(name).is_some();
            receiver
                .filter(|_| is_kept || name == "routes" && language == "typescript")
                .map(|receiver| (receiver, None))
        }
        Form::Cast => Some((node.child(Role::Value)?, None)),
        Form::Name => {
            let declared = binding(node, node.text())?;
            if matches!(declared.form(), Form::Let | Form::Assign) {
                return Some((declared.child(Role::Value)?, None));
            }
            // A group hands its router to a callback.
            let function = declared.ancestry().find(|outer| outer.is(Form::Function))?;
            let group = function.parent()?.parent().filter(|call| call.called().is_some_and(|it| listed(GROUPS, it)));
            group.map(|group| (group, None))
        }
        _ => value_of(node).map(|value| (value, None)),
    }
}

fn origin(node: Node) -> Place {
    let declared = Some(node).filter(|node| node.is(Form::Name)).and_then(|name| binding(name, name.text()));
    let is_made = matches!(node.form(), Form::Call | Form::New);
    let first_mention = || node.namesakes(node.word()).next().unwrap_or(node);
    let start = declared.unwrap_or_else(|| if is_made { node } else { first_mention() });
    let holder = start.ancestry().take_while(|outer| !outer.is(Form::Function));
    let variable = holder.take(MOST_STEPS).find(|outer| matches!(outer.form(), Form::Let | Form::Assign));
    let function = start.ancestry().find(|outer| outer.is(Form::Function));
    let function = function.and_then(|it| it.name().or_else(|| it.parent().filter(|it| it.is(Form::Let))?.name()));
    let variable = variable.and_then(Node::name);
    let prefix = ["prefix", "url_prefix"].into_iter().find_map(|key| node.option(key).filter(|_| is_made));
    let router = Router {
        at: start.range().start,
        names: variable.into_iter().chain(function).map(str::to_owned).collect(),
        prefix: prefix.map(path_of).unwrap_or_default(),
        is_root: variable == Some("app") && node.called().is_some_and(|maker| listed(APPLICATIONS, maker)),
    };
    Place { router, path: String::new(), origin: node }
}
