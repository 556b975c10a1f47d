//! Rails's config/routes.rb, and the files that it draws.

use std::collections::HashMap;

use super::{MOST_CALLS, content};
use crate::api::Route;
use crate::api::routes::paths::{self, braced, join};
use crate::api::routes::values::Spelled;
use crate::api::routes::{ANY, Router};
use crate::formats::Content;
use crate::names::other_numbers;
use crate::syntax::{Form, Node, Role};
use crate::text::is_word_char;

/// Each action of a resource: its method, whether it is on a member, and what its path and helper gain.
const ACTIONS: [(&str, &str, bool, &str); 8] = [
    ("index", "GET", false, ""),
    ("create", "POST", false, ""),
    ("new", "GET", false, "new"),
    ("show", "GET", true, ""),
    ("edit", "GET", true, "edit"),
    ("update", "PATCH", true, ""),
    ("update", "PUT", true, ""),
    ("destroy", "DELETE", true, ""),
];
const DEEPEST: usize = 48;

/// A path, and the name that helpers have for it.
#[derive(Clone, Default)]
struct Level {
    path: String,
    name: String,
}

impl Level {
    fn under(&self, path: &str, name: &str) -> Self {
        Self { path: join(&self.path, path), name: joined(&self.name, name) }
    }
}

#[derive(Clone, Default)]
struct Scope {
    here: Level,
    /// Without the resources around it, as shallow members are.
    outer: Level,
    /// The collection and the member of the resource around it.
    resource: Option<[Level; 2]>,
    /// In `member` or `collection`, where an action's name comes first in its helper.
    is_on_resource: bool,
    is_shallow: bool,
}

#[derive(Default)]
struct Drawing<'t> {
    routes: Vec<Route>,
    concerns: HashMap<&'t str, Node<'t>>,
    is_root: bool,
    calls: usize,
}

pub(super) fn fits(path: &str, text: &str) -> bool {
    path.contains("config/routes/") || text.contains(".routes.draw")
}

pub(super) fn read(root: Node) -> Vec<Content> {
    let mut drawing = Drawing { is_root: root.text().contains("pplication.routes.draw"), ..Drawing::default() };
    drawing.walk(root, &Scope::default(), 0);
    content(drawing.routes)
}

impl<'t> Drawing<'t> {
    fn walk(&mut self, node: Node<'t>, scope: &Scope, depth: usize) {
        for child in node.children().filter(|_| depth < DEEPEST) {
            self.calls += 1;
            match child.callee() {
                _ if self.calls > MOST_CALLS * 8 || self.routes.len() > MOST_CALLS * 2 => return,
                Some((None, name)) => self.call(child, name.word(), scope, depth + 1),
                _ => self.walk(child, scope, depth + 1),
            }
        }
    }

    fn call(&mut self, call: Node<'t>, name: &str, scope: &Scope, depth: usize) {
        let (first, text) = (call.arguments().next(), |key| call.option(key).map(|it| Spelled::of(it).text));
        let mut inner =
            Scope { is_shallow: scope.is_shallow || name == "shallow" || is_shallow(call), ..scope.clone() };
        match name {
            "resources" | "resource" => {
                for noun in call.arguments().take(16).map(|it| Spelled::of(it).text) {
                    let inner = self.resource(call, &noun, name == "resources", &inner);
                    self.inside(call, &inner, depth);
                }
                return;
            }
            "concern" => {
                self.concerns.extend(first.and_then(Node::string).zip(call.child(Role::Block)));
                return;
            }
            "namespace" | "scope" => {
                let own = first.map(|it| Spelled::of(it).text);
                let path = variants(&text("path").or(own.clone()).unwrap_or_default()).swap_remove(0);
                let name = text("as").or(own.filter(|_| name == "namespace")).unwrap_or_default();
                (inner.here, inner.outer) = (scope.here.under(&path, &name), scope.outer.under(&path, &name));
            }
            "member" | "collection" => inner = on(scope, name).unwrap_or(inner),
            "match" => {
                let methods: Vec<_> =
                    call.option("via").into_iter().flat_map(Node::strings).filter_map(paths::method).collect();
                self.single(call, if methods.is_empty() { vec![ANY.to_owned()] } else { methods }, scope);
            }
            _ => {
                self.single(call, paths::method(name).into_iter().collect(), scope);
            }
        }
        self.inside(call, &inner, depth);
    }

    /// The block of a call, and the concerns that it names.
    fn inside(&mut self, call: Node<'t>, scope: &Scope, depth: usize) {
        let named =
            call.option("concerns").into_iter().chain(call.arguments().filter(|_| call.called() == Some("concerns")));
        let concerns: Vec<_> =
            named.flat_map(Node::strings).filter_map(|name| self.concerns.get(name).copied()).collect();
        concerns.into_iter().chain(call.child(Role::Block)).for_each(|block| self.walk(block, scope, depth));
    }

    fn resource(&mut self, call: Node, noun: &str, is_plural: bool, scope: &Scope) -> Scope {
        let text = |key| call.option(key).map(|it| Spelled::of(it).text);
        let (path, many) = (braced(&text("path").unwrap_or(noun.to_owned())), text("as").unwrap_or(noun.to_owned()));
        let one = if is_plural { singular(&many) } else { many.clone() };
        let parameter = text("param").unwrap_or("id".to_owned());
        let with = |parameter: &str| if is_plural { format!("{path}/{{{parameter}}}") } else { path.clone() };
        let home = if scope.is_shallow && is_plural { &scope.outer } else { &scope.here };
        let (collection, member) = (scope.here.under(&path, &many), home.under(&with(&parameter), &one));
        let lists = |key, action| call.option(key).map(|list| list.strings().any(|it| it == action));
        for (action, method, is_on_member, word) in ACTIONS {
            if lists("only", action) == Some(false)
                || lists("except", action) == Some(true)
                || !is_plural && action == "index"
            {
                continue;
            }
            let level = if is_on_member { &member } else { &collection };
            let name = if action == "new" { &joined(&scope.here.name, &one) } else { &level.name };
            let handler = format!("{}#{action}", text("controller").unwrap_or(noun.to_owned()));
            self.add(method, join(&level.path, word), Some(handler), Some(joined(word, name)));
        }
        let here = home.under(&with(&format!("{one}_{parameter}")), &one);
        Scope { here, resource: Some([collection, member]), is_on_resource: false, ..scope.clone() }
    }

    fn single(&mut self, call: Node, methods: Vec<String>, scope: &Scope) -> Option<()> {
        let scope = &call.option("on").and_then(|place| on(scope, place.word())).unwrap_or_else(|| scope.clone());
        // `get "/path" => "controller#action"`.
        let arrow = call.child(Role::Arguments)?.first().filter(|first| first.is(Form::Pair));
        let own = Spelled::of(call.arguments().next().or_else(|| arrow?.child(Role::Name))?).text;
        let target = call.option("to").or(call.option("action")).or_else(|| arrow?.child(Role::Value));
        let is_plain = own.chars().all(|c| is_word_char(c) || "/-".contains(c));
        let word = is_plain.then(|| own.trim_matches('/').replace(['/', '-'], "_"));
        let handler = target.map_or(word.clone(), |target| target.string().map(str::to_owned));
        let word = call.option("as").map_or(word, |name| name.string().map(str::to_owned));
        let name = &scope.here.name;
        let helper = word.map(|word| if scope.is_on_resource { joined(&word, name) } else { joined(name, &word) });
        for path in variants(&call.option("path").map_or(own, |it| Spelled::of(it).text)) {
            methods
                .iter()
                .for_each(|method| self.add(method, join(&scope.here.path, &path), handler.clone(), helper.clone()));
        }
        Some(())
    }

    fn add(&mut self, method: &str, path: String, handler: Option<String>, helper: Option<String>) {
        let router = Some(Router { is_root: self.is_root, ..Router::default() });
        let helper = helper.filter(|name| !name.is_empty()).map(|name| format!("{name}_path"));
        self.routes.push(Route { method: method.to_owned(), path, handler, helper, router, ..Route::default() });
    }
}

fn is_shallow(call: Node) -> bool {
    call.option("shallow").is_some_and(|value| value.text() == "true")
}

/// The scope of the `member` or the `collection` of a resource.
fn on(scope: &Scope, place: &str) -> Option<Scope> {
    let here = scope.resource.as_ref()?[usize::from(place == "member")].clone();
    Some(Scope { here, is_on_resource: true, ..scope.clone() })
}

fn joined(first: &str, second: &str) -> String {
    format!("{first}_{second}").trim_matches('_').to_owned()
}

fn singular(noun: &str) -> String {
    // `purchases` and `statuses` end alike, and the first kind is the commoner.
    let is_likely = |form: &String| {
        form.len() < noun.len() && (!form.ends_with('s') || form.ends_with("ss") || form.ends_with("us"))
    };
    other_numbers(noun).into_iter().filter(is_likely).min_by_key(String::len).unwrap_or(noun.to_owned())
}

/// A path without its optional parts, and with each further level of them.
fn variants(path: &str) -> Vec<String> {
    let path = path.replace("(.:format)", "");
    let within = |most: usize| {
        let mut depth = 0_usize;
        let is_kept = |c: &char| {
            depth = (depth + usize::from(*c == '(')).saturating_sub(usize::from(*c == ')'));
            depth <= most && !"()".contains(*c)
        };
        braced(&path.chars().filter(is_kept).collect::<String>())
    };
    let mut variants: Vec<_> = (0..3).map(within).collect();
    variants.dedup();
    variants
}
