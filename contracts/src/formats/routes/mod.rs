//! Routes that code declares.

mod axum;
mod express;
mod go;
mod laravel;
mod nest;
mod next;
mod python;
mod rails;
mod routers;

use datum_core::ContractKind;

use super::{Content, Family, Format, ReadError, Reader};
use crate::api::Route;
use crate::api::routes::paths::braced;
use crate::api::routes::values::Spelled;
use crate::syntax::{Form, Node};
use crate::text::{file_name, listed};

const SCRIPTS: &str = "ts mts cts js mjs cjs";
/// Bounds the time that one file can take.
const MOST_CALLS: usize = 5000;

pub(super) const FAMILY: Family = Family {
    kind: ContractKind::Api,
    watch: &[
        "**/{route,routes,router,routers}/**/*.{ts,js,mjs,cjs,py,go,rs,rb,php}",
        "**/{route,routes,router,routers}.{ts,js,mjs,cjs,py,go,rs,rb}",
        "**/*[._-]{route,routes,router}.{ts,js,mjs,cjs,py,go,rs}",
        "**/*.controller.ts",
        "**/app/**/route.tsx",
        "**/pages/api/**/*.{ts,tsx,js}",
        "**/{endpoints,blueprints}/**/*.py",
        "**/{app,main,server}.{ts,js,mjs,cjs,py}",
        "**/{api,server}.go",
        "**/api.py",
    ],
    formats: &[
        Format { files: "ts js py go rs rb php", fits: is_emptied, reader: Reader::Text(refuse_empty) },
        Format { files: SCRIPTS, fits: express::fits, reader: Reader::Code(express::read) },
        Format { files: "ts", fits: nest::fits, reader: Reader::Code(nest::read) },
        Format { files: "ts tsx js jsx mjs", fits: next::fits_handlers, reader: Reader::Code(next::read_handlers) },
        Format { files: "ts tsx js jsx", fits: next::fits_page, reader: Reader::Text(next::read_page) },
        Format { files: "py", fits: python::fits, reader: Reader::Code(python::read) },
        Format { files: "go", fits: go::fits, reader: Reader::Code(go::read) },
        Format { files: "rs", fits: axum::fits, reader: Reader::Code(axum::read) },
        Format { files: "rb", fits: rails::fits, reader: Reader::Code(rails::read) },
        Format { files: "php", fits: laravel::fits, reader: Reader::Code(laravel::read) },
    ],
};

fn is_emptied(path: &str, text: &str) -> bool {
    let is_for_routes = || file_name(path).split('.').any(|part| listed("route routes router controller", part));
    text.trim().is_empty() && (is_for_routes() || path.contains("pages/api/"))
}

fn refuse_empty(_path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    ReadError::unless_filled(text).map(|()| Vec::new())
}

/// Whether a file has one of these marks, and is no test, whose routes would be its own.
fn has_any(path: &str, text: &str, marks: &[&str]) -> bool {
    let is_test = path.split(['/', '.', '_']).any(|part| listed("test tests spec mocks", part));
    !is_test && marks.iter().any(|mark| text.contains(mark))
}

/// The calls of a file with their names, in the order in which their arguments are written.
fn calls<'t>(root: Node<'t>) -> Vec<(Node<'t>, &'t str)> {
    let calls = root.descendants().filter(|node| node.is(Form::Call)).filter_map(|call| Some((call, call.called()?)));
    let mut calls: Vec<_> = calls.take(MOST_CALLS).collect();
    calls.sort_by_key(|(call, _)| call.range().end);
    calls
}

fn path_of(node: Node) -> String {
    braced(&Spelled::of(node).text)
}

/// The entries of a list, or the node itself.
fn each(node: Node) -> Vec<Node> {
    if node.is(Form::List) { node.children().take(16).collect() } else { vec![node] }
}

/// The name of a handler that is given as a function, or wrapped in calls. `None` for one written in place.
fn handler_name(handler: Node) -> Option<String> {
    let is_named = |node: &Node| matches!(node.form(), Form::Name | Form::Member | Form::Call | Form::Function);
    let inner = std::iter::successors(Some(handler), |call| call.arguments().find(is_named)).take(8);
    let names = inner.map(|node| match node.form() {
        Form::Name | Form::Member => Some(node.text()),
        Form::Call => node.called(),
        _ => None,
    });
    names.collect::<Option<Vec<_>>>().map(|names| names.join(" "))
}

fn content(routes: Vec<Route>) -> Vec<Content> {
    if routes.is_empty() { Vec::new() } else { vec![Content::Routes(routes)] }
}
