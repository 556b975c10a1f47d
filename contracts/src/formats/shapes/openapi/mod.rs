//! OpenAPI 3 and Swagger 2, whole or split into files.

mod document;
mod schemas;

use self::document::Value;
use self::schemas::{Schemas, is_schema};
use super::{is_in_folder, stem};
use crate::api::Route;
use crate::api::shapes::pascal_case;
use crate::formats::{Content, ReadError};
use crate::text::{extension, listed};

const METHODS: &str = "get put post delete options head patch trace";
/// Marks of a specification that is generated from protobuf, and would repeat each of its changes.
const FROM_PROTOBUF: [&str; 3] = ["Generated with protoc-gen-", "/protobufAny", "google.protobuf.Any"];
/// Where the files of a split specification are kept.
const FOLDERS: &str = "openapi swagger schemas";
const LONGEST_CHAIN: usize = 8;

pub(super) fn fits(path: &str, text: &str) -> bool {
    let has_version = |key: &str| {
        text.match_indices(key).any(|(at, _)| {
            let value = text[at + key.len()..].trim_start_matches(['"', '\'', ' ']).strip_prefix(':');
            value.is_some_and(|value| value.trim_start_matches([' ', '"', '\'']).starts_with(['2', '3']))
        })
    };
    let is_fragment =
        || is_in_folder(path, FOLDERS) && ["properties", "allOf", "enum"].iter().any(|key| text.contains(key));
    let is_being_saved = text.trim().is_empty() && listed(FOLDERS, stem(path));
    // A template of a deployment tool is not YAML yet.
    let is_template = || text.starts_with("{{") || text.contains("\n{{");
    (is_being_saved || has_version("openapi") || has_version("swagger") || is_fragment())
        && !FROM_PROTOBUF.iter().any(|mark| text.contains(mark))
        && !is_template()
}

pub(super) fn read(path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    ReadError::unless_filled(text)?;
    let root = Value::parse(text, extension(path).eq_ignore_ascii_case("json"))?;
    let is_whole = root.has("openapi") || root.has("swagger");
    if !is_whole && !is_in_folder(path, FOLDERS) {
        return Ok(Vec::new());
    }
    let mut schemas = Schemas::new(root.get("info").get("title").text().unwrap_or_default());
    let mut declared = [root.get("components").get("schemas"), root.get("definitions"), root.get("schemas")]
        .map(Value::entries)
        .concat();
    if !is_whole && is_schema(&root) {
        declared.push((stem(path), &root));
    } else if !is_whole && declared.is_empty() {
        declared.extend(root.entries().into_iter().filter(|(_, value)| is_schema(value)));
    }
    declared.into_iter().for_each(|(name, schema)| schemas.declare(name, schema));
    let routes = Paths { root: &root, schemas: &mut schemas }.routes();
    Ok(vec![Content::Shapes(schemas.finish()), Content::Routes(routes)])
}

struct Paths<'a> {
    root: &'a Value,
    schemas: &'a mut Schemas,
}

impl<'a> Paths<'a> {
    fn routes(&mut self) -> Vec<Route> {
        let (base, mut routes) = (self.base(), Vec::new());
        for (path, item) in self.root.get("paths").entries().into_iter().filter(|(path, _)| path.starts_with('/')) {
            let route = |method: &str| Route {
                method: method.to_ascii_uppercase(),
                path: path.to_owned(),
                base: base.clone(),
                ..Route::default()
            };
            let item = self.follow(item);
            // Its methods are in another file.
            routes.extend(item.has("$ref").then(|| route("ANY")));
            for (method, operation) in item.entries().into_iter().filter(|(method, _)| listed(METHODS, method)) {
                routes.push(self.operation(route(method), item, operation));
            }
        }
        routes
    }

    fn operation(&mut self, route: Route, item: &'a Value, operation: &'a Value) -> Route {
        let parameters = [item, operation].into_iter().flat_map(|holder| holder.get("parameters").items());
        let parameters: Vec<_> = parameters.map(|parameter| self.follow(parameter)).collect();
        let found_in = |place| parameters.iter().copied().filter(move |it| it.get("in").text() == Some(place));
        let request = found_in("body").next().unwrap_or(operation.get("requestBody"));
        let mut responses = operation.get("responses").entries();
        responses.retain(|(status, _)| status.starts_with('2'));
        responses.sort_by_key(|(status, _)| *status);
        let name = operation_name(&route);
        Route {
            handler: operation.get("operationId").text().map(str::to_owned),
            request: self.body(&format!("{name}Request"), request),
            response: responses.into_iter().find_map(|(_, body)| self.body(&format!("{name}Response"), body)),
            query: found_in("query").filter_map(|it| it.get("name").text()).map(str::to_owned).collect(),
            is_deprecated: operation.get("deprecated").is_true(),
            ..route
        }
    }

    /// The name of the shape of a request or a response.
    fn body(&mut self, name: &str, body: &'a Value) -> Option<String> {
        // A body that operations share is read once, under its own name.
        let shared = body.get("$ref").text().and_then(|reference| reference.rsplit('/').next());
        let name = shared.map_or(name.to_owned(), |shared| format!("{}Body", pascal_case(shared)));
        let body = self.follow(body);
        let media = body.get("content").entries();
        let media = media.iter().find(|(kind, _)| kind.contains("json")).or(media.first());
        self.schemas.body(&name, media.map_or(body, |(_, media)| media).get("schema"))
    }

    /// What a reference within the file leads to, or else the value itself.
    fn follow(&self, value: &'a Value) -> &'a Value {
        let next = |value: &&'a Value| {
            let keys = value.get("$ref").text()?.strip_prefix("#/")?.split('/');
            Some(keys.fold(self.root, |value, key| value.get(&key.replace("~1", "/").replace("~0", "~"))))
        };
        std::iter::successors(Some(value), next).take(LONGEST_CHAIN).last().unwrap_or(value)
    }

    fn base(&self) -> String {
        let server = self.root.get("servers").items().first().and_then(|server| server.get("url").text());
        let url = self.root.get("basePath").text().or(server).unwrap_or_default();
        let after_scheme = url.split_once("//").map_or(url, |(_, rest)| rest);
        after_scheme.find('/').map_or("", |at| &after_scheme[at..]).trim_end_matches('/').to_owned()
    }
}

/// `GetCartsById`, whatever the parameter is called.
fn operation_name(route: &Route) -> String {
    let segments = route.path.split('/').map(|segment| if segment.contains('{') { "ById" } else { segment });
    std::iter::once(route.method.as_str()).chain(segments).map(pascal_case).collect()
}
