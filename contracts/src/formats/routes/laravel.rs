//! Laravel's files of routes.

use super::{calls, content, has_any, path_of};
use crate::api::Route;
use crate::api::routes::{ANY, Router, paths};
use crate::formats::Content;
use crate::syntax::{Form, Node};

/// The actions of a resource. An API's has no forms.
const ACTIONS: [(&str, &str, &str); 8] = [
    ("index", "GET", ""),
    ("store", "POST", ""),
    ("show", "GET", "{id}"),
    ("update", "PUT", "{id}"),
    ("update", "PATCH", "{id}"),
    ("destroy", "DELETE", "{id}"),
    ("create", "GET", "create"),
    ("edit", "GET", "{id}/edit"),
];
const API_ACTIONS: usize = 6;
const DEEPEST: usize = 128;

pub(super) fn fits(path: &str, text: &str) -> bool {
    has_any(path, text, &["Route::"])
}

pub(super) fn read(root: Node) -> Vec<Content> {
    let is_facade = |call: &Node| call.chain().take(16).last().is_some_and(|start| start.word() == "Route");
    let calls = calls(root).into_iter().filter(|(call, _)| is_facade(call));
    content(calls.filter_map(|(call, name)| declared(call, name)).flatten().collect())
}

fn declared(call: Node, name: &str) -> Option<Vec<Route>> {
    let mut arguments = call.arguments();
    let methods: Vec<_> = match name {
        "match" => arguments.next()?.strings().filter_map(paths::method).collect(),
        "any" | "redirect" => vec![ANY.to_owned()],
        "view" | "inertia" | "resource" | "apiResource" => vec!["GET".to_owned()],
        _ => vec![paths::method(name)?],
    };
    let (own, handler) = (path_of(arguments.next()?), arguments.next().filter(|it| !it.is(Form::Function)));
    let handler = handler.map(|it| it.text().split_whitespace().collect::<String>());
    let prefix = prefix_at(call);
    let route = |method: &str, path: &str, handler| {
        let (path, router) = (paths::join(&prefix, path), Some(Router::default()));
        Route { method: method.to_owned(), path, handler, router, ..Route::default() }
    };
    if !name.ends_with("esource") {
        return Some(methods.iter().map(|method| route(method, &own, handler.clone())).collect());
    }
    let listed = |key: &str| {
        let later =
            call.ancestry().take_while(|outer| outer.is(Form::Call)).take(8).find(|it| it.called() == Some(key));
        let lists: Vec<_> = later.map(|it| it.arguments().collect()).or_else(|| Some(vec![call.option(key)?]))?;
        Some(lists.into_iter().flat_map(Node::strings).collect::<Vec<_>>())
    };
    let (only, except, base) = (listed("only"), listed("except").unwrap_or_default(), own.replace('.', "/{parent}/"));
    let actions = ACTIONS.iter().take(if name == "resource" { ACTIONS.len() } else { API_ACTIONS });
    let actions = actions.filter(|(it, ..)| only.as_ref().is_none_or(|only| only.contains(it)) && !except.contains(it));
    let handler = |action| handler.as_ref().map(|controller| format!("{controller}@{action}"));
    Some(actions.map(|(action, method, path)| route(method, &paths::join(&base, path), handler(action))).collect())
}

/// What a call's own chain and the groups around it put before its path.
fn prefix_at(call: Node) -> String {
    let groups =
        call.ancestry().take(DEEPEST).filter(|outer| outer.is(Form::Function)).filter_map(|it| it.parent()?.parent());
    let links = std::iter::once(call).chain(groups).flat_map(|group| group.chain().take(16));
    let prefixes = links.filter_map(|link| match link.called()? {
        "prefix" => link.arguments().next(),
        "group" => link.option("prefix"),
        _ => None,
    });
    prefixes.fold(String::new(), |inner, prefix| paths::join(&path_of(prefix), &inner))
}
