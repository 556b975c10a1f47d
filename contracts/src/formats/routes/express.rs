//! Express, and the routers that follow it: Fastify, Hono and Koa's.

use super::routers::{Place, Routers};
use super::{calls, content, each, handler_name, has_any, path_of};
use crate::api::Route;
use crate::api::routes::values::HOLE;
use crate::api::routes::{ANY, paths};
use crate::formats::Content;
use crate::names::words;
use crate::syntax::{Form, Node};
use crate::text::listed;

/// The last word of what a router is called, where its file does not make it.
const ROUTER_NAMES: &str = "app router routes route server fastify";
/// What clients are called too.
const SHARED_NAMES: &str = "api instance r";
const MOST_ROWS: usize = 100;
const CALLS: [&str; 9] = [".get", ".post", ".put", ".patch", ".delete", ".all(", ".route(", ".use(", ".register("];

pub(super) fn fits(path: &str, text: &str) -> bool {
    let is_served = |at: usize| {
        let before = text[..at].trim_end();
        let name = before.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        is_router_name(name) || listed(SHARED_NAMES, name)
    };
    let is_called = || CALLS.iter().any(|call| text.match_indices(call).any(|(at, _)| is_served(at)));
    let is_made = || ["express", "Router()", "Hono", "Elysia", "koa"].iter().any(|mark| text.contains(mark));
    // Inertia's router sends requests.
    has_any(path, text, &CALLS) && !text.contains("@inertiajs") && (is_made() || is_called())
}

pub(super) fn read(root: Node) -> Vec<Content> {
    let mut routers = Routers::default();
    content(calls(root).into_iter().filter_map(|(call, name)| declared(&mut routers, call, name)).flatten().collect())
}

fn declared<'t>(routers: &mut Routers<'t>, call: Node<'t>, name: &str) -> Option<Vec<Route>> {
    let method = paths::method(name).or_else(|| (name == "all").then(|| ANY.to_owned()));
    if method.is_none() && !listed("use route register", name) {
        return None;
    }
    let arguments: Vec<_> = call.arguments().collect();
    let (&first, &last) = (arguments.first()?, arguments.last()?);
    let place = routers.under(call).filter(|place| is_router(place, last))?;
    match method {
        Some(method) => {
            let is_handler = !matches!(last.form(), Form::Text | Form::Map) || call.option("handler").is_some();
            // After `route('/x')`, a method takes only handlers.
            let is_chained =
                call.chain().take(16).any(|it| it.called() == Some("route") && it.arguments().count() == 1);
            let paths = if is_chained { vec!["/".to_owned()] } else { each(first).into_iter().map(path_of).collect() };
            let paths = paths.iter().filter(|path| path.starts_with(['/', HOLE]));
            let routes = paths.map(|path| place.route(&method, path, handler_name(last)));
            (is_handler && (is_chained || arguments.len() > 1)).then(|| routes.collect())
        }
        None if first.is(Form::Map) => {
            let (path, handler) = (path_of(first.option("url")?), first.option("handler").and_then(handler_name));
            let methods = first.option("method")?.strings().filter_map(paths::method);
            Some(methods.map(|method| place.route(&method, &path, handler.clone())).collect())
        }
        None if name == "register" => {
            Some(vec![place.mount(&call.option("prefix").map(path_of).unwrap_or_default(), routers.mounted(first)?)])
        }
        None if first.is(Form::Member) && last.is(Form::Member) && call.ancestry().take(8).any(is_loop) => {
            // `for (const it of table) router.use(it.path, it.router)`.
            let keys = first.namesakes(first.word()).take(MOST_ROWS);
            let rows = keys.filter_map(|key| key.parent()?.parent()).filter(|row| row.is(Form::Map));
            let mount = |row: Node<'t>| {
                Some(place.mount(&path_of(row.option(first.word())?), routers.mounted(row.option(last.word())?)?))
            };
            Some(rows.filter_map(mount).collect())
        }
        None => {
            let has_prefix = arguments.len() > 1 && !matches!(first.form(), Form::Call | Form::Function);
            let prefixes =
                if has_prefix { each(first).into_iter().map(path_of).collect() } else { vec![String::new()] };
            let mounts: Vec<_> =
                arguments[usize::from(has_prefix)..].iter().filter_map(|&it| routers.mounted(it)).collect();
            Some(prefixes.iter().flat_map(|prefix| mounts.iter().map(|it| place.mount(prefix, it.clone()))).collect())
        }
    }
}

fn is_loop(node: Node) -> bool {
    node.is(Form::Loop) || node.called() == Some("forEach")
}

fn is_router_name(name: &str) -> bool {
    name.len() < 64 && words(name).last().is_some_and(|word| listed(ROUTER_NAMES, word))
}

fn is_router(place: &Place, last: Node) -> bool {
    let name = place.origin.called().unwrap_or(place.origin.word());
    place.is_made_here()
        || is_router_name(name) && name != "useRouter"
        || listed(SHARED_NAMES, name) && last.is(Form::Function)
}
