//! Go's routers: net/http, chi, gin, echo, gorilla/mux and fiber.

use super::routers::{Place, Routers, named};
use super::{calls, content, handler_name, has_any, path_of};
use crate::api::Route;
use crate::api::routes::values::{HOLE, binding};
use crate::api::routes::{ANY, paths};
use crate::formats::Content;
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

/// Calls whose method is in their pattern, in their first argument or in a later `Methods`, if anywhere.
const HANDLERS: &str = "Handle HandleFunc Method MethodFunc Any All Match Add";
const ROUTER_TYPES: &str = "Router Mux ServeMux Engine RouterGroup IRouter IRoutes Echo Group App";
const ROUTER_NAMES: &str = "r router mux app";

pub(super) fn fits(path: &str, text: &str) -> bool {
    let marks = [".Handle", ".GET(", ".POST(", ".PUT(", ".PATCH(", ".DELETE(", ".Group(", ".Mount(", "chi.", "fiber."];
    has_any(path, text, &marks) || has_any(path, text, &[".Get(\"/", ".Post(\"/", ".Put(\"/", ".Delete(\"/"])
}

pub(super) fn read(root: Node) -> Vec<Content> {
    let mut routers = Routers::default();
    content(calls(root).into_iter().filter_map(|(call, name)| declared(&mut routers, call, name)).flatten().collect())
}

fn declared<'t>(routers: &mut Routers<'t>, call: Node<'t>, name: &str) -> Option<Vec<Route>> {
    let arguments: Vec<_> = call.arguments().collect();
    let (&first, &last) = (arguments.first()?, arguments.last()?);
    if name == "Mount" || name == "Route" && !last.is(Form::Function) {
        return Some(vec![routers.under(call)?.mount(&path_of(first), routers.mounted(last)?)]);
    }
    if last.called() == Some("StripPrefix") {
        let (prefix, inner) = (last.arguments().next()?, last.arguments().last()?);
        return Some(vec![routers.under(call)?.mount(&path_of(prefix), routers.mounted(inner)?)]);
    }
    let own = paths::method(name);
    if own.is_none() && !listed(HANDLERS, name) {
        // A group that is handed to a function holds the routes which that declares.
        let given = arguments.iter().filter(|it| matches!(it.form(), Form::Name | Form::Call));
        let group = given.map(|&it| routers.place(it)).find(Place::is_group)?;
        return Some(vec![group.mount("", named(call)?)]);
    }
    let leading = if own.is_none() { methods_in(first) } else { Vec::new() };
    if listed("Match Add", name) && leading.is_empty() {
        return None;
    }
    let (given, handlers) = arguments[usize::from(!leading.is_empty())..].split_first()?;
    let (pattern, place) = (path_of(*given), routers.under(call)?);
    let (inline, path) =
        pattern.split_once(' ').map_or((None, &*pattern), |(method, path)| (paths::method(method), path.trim()));
    let is_shouted = own.as_deref() == Some(name);
    let is_sure = is_shouted || is_router(&place) || own.is_none() && path.starts_with('/');
    if !is_sure || !is_shouted && !path.is_empty() && !path.starts_with(['/', HOLE]) {
        return None;
    }
    let mut methods: Vec<_> = own.or(inline).into_iter().chain(leading).collect();
    let later = call.ancestry().take(8).take_while(|outer| matches!(outer.form(), Form::Call | Form::Member));
    methods.extend(later.filter(|it| it.called() == Some("Methods")).flat_map(Node::arguments).flat_map(methods_in));
    methods.extend(methods.is_empty().then(|| ANY.to_owned()));
    let handler = handler_name(*handlers.last()?);
    Some(methods.iter().map(|method| place.route(method, path, handler.clone())).collect())
}

/// The `POST` of `"POST"` and `http.MethodPost`, or those in a slice.
fn methods_in(node: Node) -> Vec<String> {
    let items = std::iter::once(node).chain(node.child(Role::Body).into_iter().flat_map(Node::children));
    items.filter_map(|it| paths::method(it.string().or_else(|| it.word().strip_prefix("Method"))?)).collect()
}

fn is_router(place: &Place) -> bool {
    let declared = Some(place.origin).filter(|it| it.is(Form::Name)).and_then(|name| binding(name, name.text()));
    match declared.and_then(Node::annotation) {
        Some(annotation) => listed(ROUTER_TYPES, annotation.word()),
        None => place.is_made_here() || place.is_group() || listed(ROUTER_NAMES, place.origin.word()),
    }
}
