//! Uses of routes.

mod flow;
mod request;
mod url;

use datum_core::{Change, ChangeKind, Contract, ContractId, ContractKind, Name, Surface};

use self::request::Request;
use self::url::{Base, Url, foreign_host, path_end};
use super::spot::{Refers, Spot};
use crate::api::routes::values::{HOLE, Spelled, binding, occurrences};
use crate::api::routes::{ANY, is_route, paths};
use crate::syntax::{Form, Node, Role};
use crate::text::{extension, line_end, line_start, listed};

/// How a test says, just after a URL, that nothing is there.
const GONE: [&str; 4] = ["(404)", "(410)", "== 404", "isNotFound"];
const STATUS_REACH: usize = 200;

/// Files without a grammar that may send requests.
const OTHER_CODE: &str = "astro bash c cc clj coffee cpp cr dart elm erl ex exs fs groovy hs html http hurl kt kts lua \
    m ml pl ps1 r scala sh svelte swift vb vue zig";
const COMMENT_MARKS: [&str; 6] = ["//", "#", "*", "/*", "--", "<!--"];
/// How far from a hit its URL is looked for where there is no grammar.
const URL_BYTES: usize = 200;

/// How far from a helper's name a method of that name is looked for.
const NEAR_BYTES: usize = 32 * 1024;
const URL_TAKERS: &str = "redirect_to assert_redirected_to link_to button_to form_with visit get post put patch delete";

/// A verdict with its reason.
type Finding = (Refers, String);

/// The whole words to search for, whatever their letter case.
pub(super) fn spellings(change: &Change) -> Vec<String> {
    if let Some(parameter) = &change.member {
        return vec![parameter.name.clone()];
    }
    let word = change.owner.name.split_once(' ').and_then(|(_, path)| paths::telling_word(path));
    let helpers = helpers(&change.owner).flat_map(|stem| [format!("{stem}_path"), format!("{stem}_url")]);
    word.map(str::to_owned).into_iter().chain(helpers).collect()
}

pub(super) fn judge(spot: &Spot, change: &Change, evidence: &mut Vec<String>) -> Refers {
    let stem = spot.word().strip_suffix("_path").or_else(|| spot.word().strip_suffix("_url"));
    let before = &spot.text[..spot.range.start];
    let (refers, why) = match stem.filter(|stem| helpers(&change.owner).any(|own| own == *stem)) {
        Some(stem) if change.member.is_none() => judge_helper(spot, change, stem),
        // Most hits are no part of a path, and cost no parse.
        _ if change.member.is_none() && !before.ends_with(['/', '"', '\'', '`', '}', ':', '.', '-']) => {
            no("it is in no URL")
        }
        _ if spot.file.is_none() => judge_text(spot, change),
        _ => spot.node().map_or_else(|| judge_text(spot, change), |node| judge_code(spot, change, node)),
    };
    evidence.push(why.replace(HOLE, "{}"));
    let rest = &spot.text[spot.range.end..];
    let rest = &rest[..line_end(rest, 0).min(rest.floor_char_boundary(STATUS_REACH))];
    if refers == Refers::Yes && change.retires_a_name() && GONE.iter().any(|status| rest.contains(status)) {
        evidence.push("but the call expects the route to be gone".to_owned());
        return Refers::Perhaps;
    }
    refers
}

/// The route that this call sends a request to, if it is an HTTP call to one of ours.
pub(super) fn requested<'s>(call: Node, surface: &'s Surface) -> Option<&'s Contract> {
    routes(surface).next()?;
    let request =
        Request::of(call, None).filter(|request| request.refers == Refers::Yes && foreign_base(request).is_none())?;
    let url = Url::parse(&request.url.text, request.base)?;
    let offered = routes(surface).filter(|route| takes(&route.name, request.method.as_deref()));
    let fits: Vec<_> = offered.filter_map(|route| Some((url.fit(&route.name, &route.source)?, route))).collect();
    let best = fits.iter().map(|(fit, _)| *fit).max().filter(|fit| fit.refers == Refers::Yes)?;
    let mut closest = fits.into_iter().filter(|(fit, _)| *fit == best);
    closest.next().filter(|_| closest.next().is_none()).map(|(_, route)| route)
}

fn no(why: impl Into<String>) -> Finding {
    (Refers::No, why.into())
}

fn routes(surface: &Surface) -> impl Iterator<Item = &Contract> {
    // Methods are in capitals, and sort before most other names.
    let apis = surface.contracts.range(ContractId::new(ContractKind::Api, "")..ContractId::new(ContractKind::Api, "a"));
    apis.filter(|(id, _)| is_route(id)).map(|(_, contract)| contract)
}

/// The `story` of `story_path`.
fn helpers(route: &Name) -> impl Iterator<Item = &str> {
    route.aliases.iter().filter_map(|alias| alias.strip_suffix("_path").filter(|_| !alias.starts_with('/')))
}

fn method_of(route: &Name) -> &str {
    route.name.split(' ').next().unwrap_or_default()
}

/// Whether a route may answer a request with this method.
fn takes(route: &Name, method: Option<&str>) -> bool {
    let own = method_of(route);
    method.is_none_or(|method| own == method || own == ANY || own == "GET" && method == "HEAD")
}

/// A route, other than the changed one, that stands once all changes are made.
struct Rival<'a> {
    name: &'a Name,
    source: &'a str,
    is_new: bool,
}

fn rivals<'a>(spot: &Spot<'a>, change: &'a Change) -> impl Iterator<Item = Rival<'a>> {
    let changes = spot.changes.iter().filter(|other| other.member.is_none() && is_route(&other.contract));
    let retired: std::collections::HashSet<_> =
        changes.clone().filter(|other| other.retires_a_name()).map(|other| &other.owner.name).collect();
    let kept = routes(spot.surface).map(|route| Rival { name: &route.name, source: &route.source, is_new: false });
    let new = changes.filter_map(|other| {
        let name = match &other.kind {
            ChangeKind::Added { .. } => &other.owner,
            ChangeKind::Renamed { to } => to,
            _ => return None,
        };
        Some(Rival { name, source: source_of(other), is_new: true })
    });
    kept.chain(new).filter(move |rival| rival.name.name != change.owner.name && !retired.contains(&rival.name.name))
}

fn source_of(change: &Change) -> &str {
    change.sources.first().map_or("", String::as_str)
}

fn judge_helper(spot: &Spot, change: &Change, stem: &str) -> Finding {
    let word = spot.word();
    let is_bare_call = |node: Node| {
        let owner = node.parent().filter(|_| node.role() == Role::Name).and_then(|parent| parent.child(Role::Object));
        node.is(Form::Name) && node.language().name == "ruby" && owner.is_none_or(|it| it.text().ends_with("helpers"))
    };
    let is_own = |node: Node| {
        let near = spot.range.start.saturating_sub(NEAR_BYTES)..spot.text.len().min(spot.range.end + NEAR_BYTES);
        let mut namesakes = occurrences(node.file(), word, near);
        binding(node, word).is_some()
            || namesakes.any(|it| spot.text[..it.start].ends_with("def ") || spot.text[it.end..].starts_with(" = "))
    };
    let Some(node) = spot.node().filter(|&node| is_bare_call(node) && !is_own(node)) else {
        return no("it is no call of a route's helper");
    };
    let is_followed = node.ancestry().take(5).filter_map(Node::called).any(|name| listed(URL_TAKERS, name));
    match rivals(spot, change).find(|rival| helpers(rival.name).any(|own| own == stem)) {
        Some(rival) => no(format!("`{word}` still leads to {}", rival.name.name)),
        // Any module can define a method of the name, and `_url` ends many that are no helpers.
        None if word.ends_with("_url") && !is_followed => {
            (Refers::Perhaps, format!("`{word}` may be the helper of the route"))
        }
        None => (Refers::Yes, format!("`{word}` is the helper of the route")),
    }
}

fn judge_code(spot: &Spot, change: &Change, node: Node) -> Finding {
    let is_key = change.member.is_some() && flow::is_query_key(node);
    if !node.is(Form::Text) && !is_key || node.role() == Role::Type {
        return no("it is in no URL");
    }
    let is_in_place = |url: &Spelled| match url.place(spot.range.start) {
        Some(at) if change.member.is_none() => at < path_end(&url.text),
        Some(at) => url.text[..at].ends_with(['?', '&']) && url.text[at + spot.range.len()..].starts_with('='),
        None => is_key,
    };
    let requests = flow::calls_given(node)
        .into_iter()
        .filter_map(|call| Request::of(call, Some(spot.range.start)))
        .filter(|it| is_in_place(&it.url));
    let findings = requests.map(|request| {
        if let Some(host) = foreign_base(&request) {
            return no(format!("the request goes to {host}"));
        }
        let (refers, why) = judge_url(spot, change, &request.url.text, request.method.as_deref(), request.base);
        (refers.min(request.refers), format!("`{}()` {why}", request.sender))
    });
    findings.max_by_key(|(refers, _)| *refers).unwrap_or_else(|| {
        match flow::kept_url(node).map(Spelled::of).filter(|url| !is_key && is_in_place(url)) {
            Some(url) => doubtful(judge_url(spot, change, &url.text, None, Base::Absent)),
            None => no("it is in a string that no HTTP call is given"),
        }
    })
}

/// The host that a call's client was made for, if that is not ours.
fn foreign_base(request: &Request) -> Option<String> {
    let client = request.client?;
    let options = ["baseURL", "baseUrl", "base_url", "prefixUrl", "base_uri", "url"].into_iter();
    let mut bases = options.filter_map(|key| client.option(key)).chain(client.arguments().take(1));
    bases.find_map(|base| foreign_host(&Spelled::of(base).text).map(str::to_owned))
}

fn judge_text(spot: &Spot, change: &Change) -> Finding {
    let start = spot.text.floor_char_boundary(spot.range.start.saturating_sub(URL_BYTES));
    let window = &spot.text[start..spot.text.ceil_char_boundary(spot.range.end + URL_BYTES)];
    let at = spot.range.start - start;
    let (before, after) = (&window[line_start(window, at)..at], &window[at..line_end(window, at)]);
    let is_comment = COMMENT_MARKS.iter().any(|mark| before.trim_start().starts_with(mark));
    if spot.file.is_none() && !listed(OTHER_CODE, extension(spot.path)) || is_comment || before.contains("href=") {
        return no("it is not in code that sends requests");
    }
    let edges = ['"', '\'', '`', ' ', '\r'];
    let written = [before.rsplit(edges).next(), after.split(edges).next()].map(Option::unwrap_or_default).concat();
    let is_computed = |segment: &str| segment.starts_with(['$', '{', '\\']) || segment.starts_with("#{");
    let hole = HOLE.to_string();
    let url = written.split('/').map(|it| if is_computed(it) { &hole } else { it }).collect::<Vec<_>>().join("/");
    if !url.starts_with(['/', HOLE]) && !url.contains("://") {
        return no("it is in no URL");
    }
    doubtful(judge_url(spot, change, &url, None, Base::Absent))
}

fn doubtful((refers, why): Finding) -> Finding {
    (refers.min(Refers::Perhaps), format!("if it is sent, it {why}"))
}

fn judge_url(spot: &Spot, change: &Change, text: &str, method: Option<&str>, base: Base) -> Finding {
    let asks = format!("asks for {}{text}", method.map(|method| format!("{method} ")).unwrap_or_default());
    if let Some(host) = foreign_host(text) {
        return no(format!("goes to {host}"));
    }
    let url = Url::parse(text, base).filter(|_| takes(&change.owner, method));
    let Some((fit, url)) = url.and_then(|url| Some((url.fit(&change.owner, source_of(change))?, url))) else {
        return no(format!("{asks}, which is another route"));
    };
    let weigh = |rival: Rival<'_>| {
        let is_sure = method.is_some() || takes(rival.name, Some(method_of(&change.owner)));
        let left = match url.fit(rival.name, rival.source) {
            Some(other) if other >= fit && (is_sure || other.literals > fit.literals) => Refers::No,
            Some(other) if other >= fit => Refers::Perhaps,
            // A new route with a parameter in its place may well serve it.
            Some(other) if rival.is_new && other.refers == Refers::Yes => Refers::Perhaps,
            _ if text.starts_with(HOLE) && url.may_end(rival.name) => Refers::Perhaps,
            _ => return None,
        };
        Some((left, format!("{asks}, which {} can answer", rival.name.name)))
    };
    let doubts = rivals(spot, change).filter(|rival| takes(rival.name, method)).filter_map(weigh);
    doubts.min_by_key(|(refers, _)| *refers).unwrap_or_else(|| match fit.refers {
        Refers::Yes => (Refers::Yes, asks),
        refers => (refers, format!("{asks}, which may be {}", change.owner.name)),
    })
}
