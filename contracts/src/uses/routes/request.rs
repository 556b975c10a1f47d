//! Tells the calls that send an HTTP request from all others.

use crate::api::routes::paths::method;
use crate::api::routes::values::{HOLE, Spelled, value_of};
use crate::names::words;
use crate::syntax::{Form, Node, Role};
use crate::text::listed;
use crate::uses::spot::Refers;

/// What may stand beside a method in the name of a call, as in `PostAsJsonAsync`.
const BESIDE_METHOD: &str = "api array as async auth byte data do entity fetch for form from http json location make \
    object raw req request send stream string with";
/// Calls that send a GET unless they are told otherwise.
const GETTERS: &str = "fetch ofetch useFetch useLazyFetch useSWR useSWRImmutable axios ky got ajax EventSource";
/// Calls that send nothing, but look as if they did.
const BYSTANDERS: &str = "prefetch refetch useFetcher";
/// A word of the name of a call that is told its method, or of a project's own wrapper.
const SENDER_WORDS: &str = "fetch fetcher request api http swr urlopen exchange inject beacon";
/// Calls that send a request only when they are given a method.
const GIVEN_A_METHOD: &str = "open json call send method generic stream do execute query";
/// A word of the name of something that sends requests.
const CLIENTS: &str = "agent ajax api axios backend client conn faraday fetch fetcher got guzzle http httparty https \
    httpx ky request requests reqwest rest sdk session superagent supertest ureq";
/// A word of the name of something else with a `get` or a `delete`.
const NOT_CLIENTS: &str = "blueprint bp bucket cache config cookies dict files fs group headers map mock mocker mocks \
    mux nock params paths redis responses respx route router routes set storage store";
const URL_KEYS: [&str; 5] = ["url", "uri", "path", "endpoint", "URL"];
const URL_WORDS: &str = "url uri path endpoint";
/// Arguments that come before the URL.
const LEADING: &str = "ctx context t c app router server handler client";

pub(super) struct Request<'t> {
    pub url: Spelled,
    /// `None` if it is computed.
    pub method: Option<String>,
    /// Whether this is surely a request.
    pub refers: Refers,
    pub has_base: bool,
    /// What was called.
    pub sender: &'t str,
    /// What its receiver was made from, such as `axios.create({ baseURL })`.
    pub client: Option<Node<'t>>,
}

impl<'t> Request<'t> {
    pub fn of(call: Node<'t>) -> Option<Self> {
        let (receiver, name) = call.callee().filter(|_| !call.is(Form::Decorator))?;
        call.child(Role::Arguments)?.first()?;
        let (sender, parts) = (name.word(), words(name.word()));
        let named = named_method(&parts).or_else(|| builder_method(sender, receiver));
        let is_sender = listed(GETTERS, sender) || parts.iter().any(|word| listed(SENDER_WORDS, word));
        if named.is_none() && !is_sender && !listed(GIVEN_A_METHOD, sender) || listed(BYSTANDERS, sender) {
            return None;
        }
        let stated = stated_method(call);
        let is_url = |argument: &Node| method_in(*argument).is_none() && !is_leading(*argument);
        let url = URL_KEYS.iter().find_map(|key| call.option(key).filter(|_| !has_text_first(call)));
        let url = url.or_else(|| call.arguments().take(3).find(is_url))?;
        let url = if url.is(Form::List) { url.first()? } else { url };
        if call.parent().is_some_and(|parent| parent.is(Form::Decorator))
            || named.is_none() && !is_sender && stated.is_none()
        {
            return None;
        }
        let is_one_of = |list| receiver.is_some_and(|receiver| is_named(receiver, list));
        let others = || call.arguments().filter(move |it| it.range().start > url.range().end);
        let refers = if is_one_of(NOT_CLIENTS) && !is_one_of("mvc") || parts.iter().any(|word| word == "mock") {
            return None;
        } else if named.is_none() {
            if listed(GETTERS, sender) || stated.is_some() || has_text_first(call) {
                Refers::Yes
            } else {
                Refers::Perhaps
            }
        } else if declares(call, url) {
            return None;
        } else if is_one_of(CLIENTS) {
            Refers::Yes
        } else if url.is(Form::Name) && !is_named(url, URL_WORDS) {
            return None;
        } else if others().all(|it| matches!(it.form(), Form::Map | Form::List)) || parts.len() > 1 {
            Refers::Yes
        } else if is_one_of("app server fastify r e g v1") {
            return None;
        } else {
            Refers::Perhaps
        };
        let spelled = Spelled::of(url);
        let is_path = spelled.text.starts_with(['/', HOLE]) || spelled.text.contains("://");
        let is_trusted = is_one_of(CLIENTS) && (named.is_some() || is_sender) && spelled.text.contains('/')
            || is_one_of("api axios ky http")
            || listed(GETTERS, sender) && receiver.is_none();
        // `/users/:id` is a pattern, which only a declaration or a mock is given.
        if !is_path && !is_trusted || spelled.text.contains("/:") {
            return None;
        }
        let client = value_of(receiver.unwrap_or(name)).filter(|made| matches!(made.form(), Form::Call | Form::New));
        if client.and_then(Node::called).is_some_and(|made| listed("express Router Hono Fastify Map nock", made))
            && others().next().is_some()
        {
            return None;
        }
        let is_plain = |it: Node| it.is(Form::Map) && !it.children().any(|entry| entry.is(Form::Spread));
        let is_get = listed(GETTERS, sender)
            && call.option("method").is_none()
            && (sender.starts_with("useSWR") || call.arguments().all(|it| it == url || is_plain(it)));
        let method = named.or(stated).or_else(|| is_get.then(|| "GET".to_owned()));
        let has_base = !listed("fetch EventSource", sender) || receiver.is_some_and(|it| it.text() != "window");
        Some(Self { url: spelled, method, refers, has_base, sender, client })
    }
}

/// The `POST` of `post`, `postJson` and `apiPost`.
fn named_method(words: &[String]) -> Option<String> {
    let mut telling = words.iter().filter(|word| !listed(BESIDE_METHOD, word));
    let word = telling.next().filter(|_| telling.next().is_none())?;
    method(if word == "del" { "delete" } else { word })
}

/// The `POST` of `client.post().uri(..)`.
fn builder_method(sender: &str, receiver: Option<Node>) -> Option<String> {
    receiver.filter(|_| sender == "uri")?.called().and_then(method)
}

fn stated_method(call: Node) -> Option<String> {
    let option = ["method", "type"].into_iter().find_map(|key| call.option(key));
    option.into_iter().chain(call.arguments().take(3)).find_map(method_in)
}

/// The `POST` of `"post"`, `http.MethodPost` and `HttpMethod.POST`.
fn method_in(node: Node) -> Option<String> {
    let word = Some(node).filter(|it| matches!(it.form(), Form::Text | Form::Member | Form::Name))?.word();
    let is_constant = node.is(Form::Text) || word.starts_with(char::is_uppercase);
    method(word.trim_start_matches("Method")).filter(|_| is_constant)
}

fn is_leading(argument: Node) -> bool {
    listed(LEADING, argument.called().unwrap_or(argument.word())) || argument.called() == Some("Background")
}

fn has_text_first(call: Node) -> bool {
    call.arguments().next().is_some_and(|first| first.is(Form::Text) || first.is_concatenation())
}

/// Whether the last name of an expression, or the first, has one of these words.
fn is_named(node: Node, list: &str) -> bool {
    let ends = [Some(node), node.chain().take(8).last()].into_iter().flatten();
    let names = ends.map(|end| end.called().unwrap_or(end.word())).filter(|name| name.len() < 64);
    names.flat_map(words).any(|word| listed(list, &word))
}

/// Whether a call that is named for a method is given a handler.
fn declares(call: Node, url: Node) -> bool {
    let is_bare = call.callee().is_some_and(|(receiver, _)| receiver.is_none());
    let is_handler = |it: Node| {
        let is_call_back = || {
            matches!(it.form(), Form::Name | Form::Member | Form::Call)
                && is_named(it, "handler handle controller ctrl")
        };
        it.is(Form::Function) || it != url && is_call_back()
    };
    let in_routes =
        || call.file().path.split(['/', '.']).any(|part| part == "routes") && !call.file().path.contains("spec");
    // Go's clients have a `Get` of one argument, and its routers a `GET` or a `Get` of two.
    let is_go_router = call.language().name == "go"
        && call.arguments().nth(1).is_some()
        && call.arguments().next() == Some(url)
        && call.parent().is_some_and(|parent| matches!(parent.form(), Form::Block | Form::Group));
    call.arguments().any(is_handler)
        || is_go_router
        || is_bare
            && call.language().name == "ruby"
            && (call.child(Role::Block).is_some() || call.option("to").is_some() || in_routes())
}
