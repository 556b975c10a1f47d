//! Routes that are named by the place of their file: Next.js's, and SvelteKit's endpoints.

use datum_core::digest;

use super::content;
use crate::api::Route;
use crate::api::routes::{ANY, Router, paths};
use crate::formats::{Content, ReadError};
use crate::syntax::{Form, Node, Role};
use crate::text::{file_name, folder};

/// The names of files that export a function for each method, and the folders that stand for the root.
const HANDLER_FILES: [(&str, [&str; 2]); 2] =
    [("route", ["/src/app/", "/app/"]), ("+server", ["/src/routes/", "/routes/"])];

pub(super) fn fits_handlers(path: &str, text: &str) -> bool {
    let exports = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "export *"];
    handlers_path(path).is_some() && exports.iter().any(|mark| text.contains(mark))
}

pub(super) fn read_handlers(root: Node) -> Vec<Content> {
    let path = handlers_path(root.file().path).unwrap_or_default();
    let mut routes = Vec::new();
    for export in root.children().filter(|statement| statement.kind() == "export_statement") {
        let names = export.items().into_iter().flat_map(|item| match item.child(Role::Name) {
            Some(name) if name.is(Form::Name) => vec![name],
            // `const { GET, POST } = handlers` and `{ handler as GET }`.
            pattern => pattern.unwrap_or(item).children().map(|it| it.children().last().unwrap_or(it)).collect(),
        });
        let methods = names.filter_map(|name| paths::method(name.text()).filter(|method| method == name.text()));
        let all = export.text().starts_with("export *").then(|| ANY.to_owned());
        routes.extend(methods.chain(all).map(|method| route(method, &path, export.text())));
    }
    content(routes)
}

pub(super) fn fits_page(path: &str, text: &str) -> bool {
    let exports = ["export default", "module.exports", "default }", "as default", "{ default"];
    page_path(path).is_some() && exports.iter().any(|mark| text.contains(mark))
}

pub(super) fn read_page(path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    Ok(content(page_path(path).map(|path| route(ANY.to_owned(), &path, text)).into_iter().collect()))
}

/// Handlers have no names of their own, so it is the same code that tells a moved route.
fn route(method: String, path: &str, code: &str) -> Route {
    let router = Some(Router { is_root: true, ..Router::default() });
    Route { method, path: path.to_owned(), handler: Some(digest([code])), router, ..Route::default() }
}

fn handlers_path(path: &str) -> Option<String> {
    let (_, roots) =
        HANDLER_FILES.iter().find(|(name, _)| file_name(path).rsplit_once('.').is_some_and(|it| it.0 == *name))?;
    let folder = format!("/{}/", folder(path));
    let (_, inside) = roots.iter().find_map(|root| folder.split_once(root))?;
    // A project's own folder may be called `app` too.
    let inside = inside.strip_prefix("app/").unwrap_or(inside);
    let shown = paths::segments(inside).filter(|segment| !segment.starts_with(['(', '@']));
    url_path(shown)
}

fn page_path(path: &str) -> Option<String> {
    let (_, inside) = path.split_once("pages/api/").filter(|(before, _)| before.is_empty() || before.ends_with('/'))?;
    let (stem, _) = inside.rsplit_once('.').filter(|(stem, _)| !stem.ends_with(".test") && !stem.ends_with(".spec"))?;
    let mut segments: Vec<_> = std::iter::once("api").chain(paths::segments(stem)).collect();
    segments.pop_if(|last| *last == "index");
    url_path(segments.into_iter())
}

/// `None` under a private folder.
fn url_path<'a>(segments: impl Iterator<Item = &'a str>) -> Option<String> {
    let segments: Option<Vec<_>> = segments.map(|segment| (!segment.starts_with('_')).then_some(segment)).collect();
    Some(paths::braced(&format!("/{}", segments?.join("/"))))
}
