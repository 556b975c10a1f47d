//! axum.

use super::routers::Routers;
use super::{calls, content, handler_name, has_any, path_of};
use crate::api::Route;
use crate::api::routes::{ANY, paths};
use crate::formats::Content;
use crate::syntax::Node;

pub(super) fn fits(path: &str, text: &str) -> bool {
    has_any(path, text, &[".route(", ".nest(", ".merge("]) && text.contains("Router")
}

pub(super) fn read(root: Node) -> Vec<Content> {
    let tests = root.file().text.find("#[cfg(test)]\nmod tests {").unwrap_or(usize::MAX);
    let (mut routers, calls) =
        (Routers::default(), calls(root).into_iter().filter(|(call, _)| call.range().start < tests));
    content(calls.filter_map(|(call, name)| declared(&mut routers, call, name)).flatten().collect())
}

fn declared<'t>(routers: &mut Routers<'t>, call: Node<'t>, name: &str) -> Option<Vec<Route>> {
    match (name, &call.arguments().collect::<Vec<_>>()[..]) {
        ("nest", &[prefix, inner]) => Some(vec![routers.under(call)?.mount(&path_of(prefix), routers.mounted(inner)?)]),
        ("merge", &[inner]) => Some(vec![routers.under(call)?.mount("", routers.mounted(inner)?)]),
        ("route", &[path, handlers]) => {
            let (place, path) = (routers.under(call)?, path_of(path));
            let route = |link: Node| {
                let method = paths::method(link.called()?.trim_end_matches("_service"))?;
                Some(place.route(&method, &path, link.arguments().next().and_then(handler_name)))
            };
            let routes: Vec<_> = handlers.chain().filter_map(route).collect();
            Some(if routes.is_empty() { vec![place.route(ANY, &path, handler_name(handlers))] } else { routes })
        }
        _ => None,
    }
}
