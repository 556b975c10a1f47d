//! NestJS controllers.

use super::{calls, content, each, has_any, path_of};
use crate::api::Route;
use crate::api::routes::{ANY, Mount, Router, paths};
use crate::formats::Content;
use crate::syntax::{Form, Node, Role};

/// What the routers of all controllers are called, so that a global prefix finds them.
const CONTROLLER: &str = "@Controller";

pub(super) fn fits(path: &str, text: &str) -> bool {
    has_any(path, text, &["Controller(", ".setGlobalPrefix("]) && (text.contains('@') || text.contains("Global"))
}

pub(super) fn read(root: Node) -> Vec<Content> {
    let mut routes: Vec<_> =
        root.descendants().filter(|node| node.is(Form::Class)).filter_map(controller).flatten().collect();
    let prefixes = calls(root).into_iter().filter(|(_, name)| *name == "setGlobalPrefix");
    routes.extend(prefixes.filter_map(|(call, _)| {
        let router = Some(Router { at: call.range().start, ..Router::default() });
        Some(Route {
            path: path_of(call.arguments().next()?),
            router,
            mount: Some(Mount::Below(CONTROLLER)),
            ..Route::default()
        })
    }));
    content(routes)
}

fn controller(class: Node) -> Option<Vec<Route>> {
    let decorator =
        class.decorators().into_iter().find(|it| it.called().is_some_and(|name| name.ends_with("Controller")))?;
    let router = Router { at: class.range().start, names: vec![CONTROLLER.to_owned()], ..Router::default() };
    let (prefixes, mut routes) = (paths_in(decorator), Vec::new());
    for function in class.child(Role::Body)?.children().filter(|member| member.is(Form::Function)) {
        let decorators = function.decorators();
        let is_deprecated = decorators.iter().any(|it| it.option("deprecated").is_some_and(|it| it.text() == "true"))
            || function.comments().any(|comment| comment.contains("@deprecated"));
        for &decorator in &decorators {
            let method = match decorator.called() {
                Some("All") => Some(ANY.to_owned()),
                Some("Sse") => paths::method("get"),
                name => name.and_then(paths::method),
            };
            let Some(method) = method else { continue };
            for path in paths_in(decorator) {
                routes.extend(prefixes.iter().map(|prefix| Route {
                    method: method.clone(),
                    path: paths::join(prefix, &path),
                    handler: function.name().map(str::to_owned),
                    is_deprecated,
                    router: Some(router.clone()),
                    ..Route::default()
                }));
            }
        }
    }
    Some(routes)
}

fn paths_in(decorator: Node) -> Vec<String> {
    let given = decorator.option("path").or(decorator.arguments().next().filter(|first| !first.is(Form::Map)));
    given.map_or_else(|| vec![String::new()], |given| each(given).into_iter().map(path_of).collect())
}
