//! FastAPI and Flask.

use super::routers::Routers;
use super::{calls, content, handler_name, has_any, path_of};
use crate::api::Route;
use crate::api::routes::values::HOLE;
use crate::api::routes::{ANY, Mount, paths};
use crate::formats::Content;
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

const MOUNTS: &str = "include_router register_blueprint";
/// Calls that are given a path and a handler.
const RULES: &str = "add_url_rule add_api_route";

pub(super) fn fits(path: &str, text: &str) -> bool {
    let decorates = |line: &str| {
        let name = line.trim_start().strip_prefix('@').and_then(|rest| rest.split_once('(')?.0.rsplit_once('.'));
        name.is_some_and(|(_, name)| is_decorator(name))
    };
    has_any(path, text, &[".include_router(", ".register_blueprint(", ".add_url_rule(", ".add_api_route("])
        || has_any(path, text, &["@"]) && text.lines().any(decorates)
}

pub(super) fn read(root: Node) -> Vec<Content> {
    let mut routers = Routers::default();
    content(calls(root).into_iter().filter_map(|(call, name)| declared(&mut routers, call, name)).flatten().collect())
}

fn is_decorator(name: &str) -> bool {
    listed("route api_route", name) || paths::method(name).is_some()
}

fn declared<'t>(routers: &mut Routers<'t>, call: Node<'t>, name: &str) -> Option<Vec<Route>> {
    let option = |keys: [&str; 2]| keys.into_iter().find_map(|key| call.option(key));
    if listed(MOUNTS, name) {
        let mut mount = routers.mounted(call.arguments().next().or(call.option("router"))?)?;
        if let Mount::Named { replaces_prefix, .. } = &mut mount {
            *replaces_prefix = call.option("url_prefix").is_some();
        }
        let prefix = option(["prefix", "url_prefix"]).map(path_of).unwrap_or_default();
        return Some(vec![routers.under(call)?.mount(&prefix, mount)]);
    }
    let (handler, is_class) = if listed(RULES, name) {
        (
            option(["view_func", "endpoint"]).or(call.arguments().skip(1).last()).and_then(handler_name),
            name == "add_url_rule",
        )
    } else {
        let decorated =
            call.parent().filter(|it| it.is(Form::Decorator) && is_decorator(name))?.parent()?.children().last()?;
        (decorated.name().map(str::to_owned), decorated.is(Form::Class))
    };
    let given = call.arguments().next().or(option(["path", "rule"]))?;
    let path =
        Some(path_of(given)).filter(|path| path.is_empty() || path.starts_with(['/', HOLE]) || name == "route")?;
    let methods = match (paths::method(name), call.option("methods")) {
        (Some(method), _) => vec![method],
        (_, Some(list)) if list.is(Form::List) => list.strings().filter_map(paths::method).collect(),
        (_, computed) => vec![if is_class || computed.is_some() { ANY } else { "GET" }.to_owned()],
    };
    let function = call.parent()?.parent()?.children().last();
    let response = call.option("response_model").or_else(|| function?.child(Role::Type)).filter(|it| it.is(Form::Name));
    let response =
        response.map(|it| it.text().to_owned()).filter(|name| name.starts_with(char::is_uppercase) && name != "Any");
    let (place, is_deprecated) =
        (routers.under(call)?, call.option("deprecated").is_some_and(|it| it.text() == "True"));
    let route = |method: &String| Route {
        is_deprecated,
        response: response.clone(),
        ..place.route(method, &path, handler.clone())
    };
    Some(methods.iter().map(route).collect())
}
