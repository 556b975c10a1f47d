//! Tells the calls that send an HTTP request from all others.

use super::url::Base;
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
/// A word of the name of a call that only talks about requests.
const BYSTANDERS: &str = "error expect intercept log mock stub track";
/// A word of the name of a call that is told its method, or of a project's own wrapper.
const SENDER_WORDS: &str = "fetch fetcher request api http swr urlopen exchange inject beacon";
/// What else may stand in such a name, unlike the `log` of `logRequest`.
const BESIDE_SENDER: &str =
    "authed authenticated authorized call context execute infinite message new next perform use";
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
/// Besides the words of clients, those that a project's own base URL or client goes by.
const OWN_WORDS: &str = "app authed base baseurl cfg config constants ctx cy endpoint env environ environment get \
    getenv host instance localhost location meta next nuxt origin page prefix private process public react root self \
    server service settings site srv str template test this ts uri url v1 v2 vite vue web window";
/// Arguments that come before the URL.
const LEADING: &str = "ctx context t c app router server handler client";

pub(super) struct Request<'t> {
    pub url: Spelled,
    /// `None` if it is computed.
    pub method: Option<String>,
    /// Whether this is surely a request.
    pub refers: Refers,
    pub base: Base,
    /// What was called.
    pub sender: &'t str,
    /// What its receiver was made from, such as `axios.create({ baseURL })`.
    pub client: Option<Node<'t>>,
}

impl<'t> Request<'t> {
    /// Where its URL is one of several, the one around `focus` is taken.
    pub fn of(call: Node<'t>, focus: Option<usize>) -> Option<Self> {
        let (receiver, name) = call.callee().filter(|_| !call.is(Form::Decorator))?;
        call.child(Role::Arguments)?.first()?;
        let (sender, parts) = (name.word(), words(name.word()));
        let named = named_method(&parts).or_else(|| builder_method(sender, receiver));
        let as_sender = if named.is_some() { Refers::Yes } else { sends(call, sender, &parts) };
        let is_one_of = |list| receiver.is_some_and(|receiver| is_named(receiver, list));
        if as_sender == Refers::No
            || call.parent().is_some_and(|parent| parent.is(Form::Decorator))
            || is_one_of(NOT_CLIENTS) && !is_one_of("mvc")
        {
            return None;
        }
        let given = url_argument(call)?;
        let refers = if named.is_some() { verb_sends(call, receiver, given)? } else { as_sender };
        let url = Spelled::through(given, focus);
        let is_path = url.text.starts_with(['/', HOLE]) || url.text.contains("://");
        let takes_relative = is_one_of("api axios ky http") || listed(GETTERS, sender) && receiver.is_none();
        // `/users/:id` is a pattern, which only a declaration or a mock is given.
        if url.text.contains("/:") || !(is_path || takes_relative || is_one_of(CLIENTS) && url.text.contains('/')) {
            return None;
        }
        let refers = if is_path || takes_relative { refers } else { Refers::Perhaps };
        let client = value_of(receiver.unwrap_or(name)).filter(|made| matches!(made.form(), Form::Call | Form::New));
        let is_server = client.and_then(Node::called).is_some_and(|made| listed("express Router Hono Fastify", made));
        if is_server && named.is_some() {
            return None;
        }
        let is_plain = |it: Node| it.is(Form::Map) && !it.children().any(|entry| entry.is(Form::Spread));
        let is_get = listed(GETTERS, sender)
            && call.option("method").is_none()
            && (sender.starts_with("useSWR") || call.arguments().all(|it| it == given || is_plain(it)));
        let method = named.or_else(|| stated_method(call)).or_else(|| is_get.then(|| "GET".to_owned()));
        let base = match (&url.start, receiver) {
            (Some(code), _) => base_called(code),
            (_, None) if listed("fetch EventSource", sender) => Base::Absent,
            (_, Some(client)) if client.is(Form::Name) => base_called(client.word()),
            (_, Some(client)) if client.is(Form::Member) && !client.language().has_bare_calls => {
                base_called(client.word())
            }
            _ => Base::Ours,
        };
        Some(Self { url, method, refers, base, sender, client })
    }
}

fn base_called(code: &str) -> Base {
    let is_own = |word: &String| listed(OWN_WORDS, word) || listed(CLIENTS, word) || word.parse::<u32>().is_ok();
    if words(code).iter().all(is_own) { Base::Ours } else { Base::Doubtful }
}

fn url_argument(call: Node) -> Option<Node> {
    let option = URL_KEYS.iter().find_map(|key| call.option(key)).filter(|_| !has_text_first(call));
    let url = option.or_else(|| call.arguments().take(3).find(|it| method_in(*it).is_none() && !is_leading(*it)))?;
    if url.is(Form::List) { url.first() } else { Some(url) }
}

/// Whether a call that is not named for a method sends a request.
fn sends(call: Node, sender: &str, words: &[String]) -> Refers {
    let has = |list| words.iter().any(|word| listed(list, word));
    let is_usual = |word: &String| [SENDER_WORDS, BESIDE_SENDER, BESIDE_METHOD].iter().any(|list| listed(list, word));
    if listed(GETTERS, sender) || listed(GIVEN_A_METHOD, sender) && stated_method(call).is_some() {
        Refers::Yes
    } else if sender.starts_with("use") && has("query mutation") {
        Refers::Perhaps
    } else if !has(SENDER_WORDS) || has(BYSTANDERS) {
        Refers::No
    } else if has("fetch") || words.iter().all(is_usual) {
        Refers::Yes
    } else {
        Refers::Perhaps
    }
}

/// Whether a `get`, a `post` or their like sends a request.
fn verb_sends(call: Node, receiver: Option<Node>, url: Node) -> Option<Refers> {
    let is_one_of = |list| receiver.is_some_and(|receiver| is_named(receiver, list));
    let mut others = call.arguments().filter(|it| it.range().start > url.range().end);
    let is_own = receiver.is_none_or(|it| it.chain().take(8).last().is_some_and(|start| start.word() == "this"));
    if declares(call, url) {
        None
    } else if is_one_of(CLIENTS) {
        Some(Refers::Yes)
    } else if url.is(Form::Name) && !is_named(url, URL_WORDS) {
        None
    } else if others.all(|it| matches!(it.form(), Form::Map | Form::List)) {
        Some(Refers::Yes)
    } else if is_one_of("app server fastify r e g v1") {
        None
    } else {
        Some(if is_own || call.called().is_some_and(|name| method(name).is_none()) {
            Refers::Yes
        } else {
            Refers::Perhaps
        })
    }
}

/// The `POST` of `post`, `postJson` and `apiPost`.
fn named_method(words: &[String]) -> Option<String> {
    let mut telling = words.iter().filter(|word| !listed(BESIDE_METHOD, word));
    let word = telling.next().filter(|_| telling.next().is_none())?;
    method(if word == "del" { "delete" } else { word })
}

/// The `POST` of `client.post().uri(..)` and of `Request::builder().method("POST").uri(..)`.
fn builder_method(sender: &str, receiver: Option<Node>) -> Option<String> {
    let before = receiver.filter(|_| sender == "uri")?;
    let stated = |link: Node| link.arguments().next().filter(|_| link.called() == Some("method")).and_then(method_in);
    // A request that is built without a method is a GET.
    let is_built = || before.chain().take(8).any(|link| link.word() == "Request");
    let is_told_later = || before.ancestry().take(8).any(|outer| outer.called() == Some("method"));
    let told = before
        .called()
        .and_then(method)
        .or_else(|| before.chain().take(8).chain(before.ancestry().take(8)).find_map(stated));
    told.or_else(|| (is_built() && !is_told_later()).then(|| "GET".to_owned()))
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
