//! What an expression stands for, as far as its own file says.

use crate::formats::marks_deprecation;
use crate::syntax::{Form, Node, Role};

/// These bound the search for a declaration, and the chain of names that leads to a value.
const MOST_NAMESAKES: usize = 256;
const MOST_HOPS: usize = 8;
/// Any number of columns can name one list of values.
const MOST_CHOICES: usize = 256;

/// The node that gives this name its meaning: a variable, a parameter, a function or a class.
pub(super) fn declaration(name: Node) -> Option<Node> {
    let declares = |namesake: &Node| namesake.role() == Role::Name;
    let holders = name.namesakes(name.text()).take(MOST_NAMESAKES).filter(declares).filter_map(Node::parent);
    let is_visible = |holder: &Node| {
        let is_declaration = matches!(
            holder.form(),
            Form::Let | Form::Assign | Form::Parameter | Form::Loop | Form::Function | Form::Class | Form::Enum
        );
        let is_scope = |outer: &Node| matches!(outer.form(), Form::Block | Form::Function | Form::Shape);
        is_declaration && holder.ancestry().skip(1).find(is_scope).is_some_and(|scope| scope.contains(name))
    };
    let (earlier, later): (Vec<_>, Vec<_>) =
        holders.filter(is_visible).partition(|holder| holder.range().start <= name.range().start);
    earlier.last().or(later.first()).copied()
}

/// An expression without its casts, or the value of the variable that it names.
pub(super) fn resolved(node: Node) -> Node {
    std::iter::successors(Some(node), |node| meaning(*node)).take(MOST_HOPS).last().unwrap_or(node)
}

fn meaning(node: Node) -> Option<Node> {
    let holder = match node.form() {
        Form::Cast => return node.first(),
        Form::Name | Form::Shorthand => declaration(node)?,
        _ => return None,
    };
    match holder.form() {
        Form::Let | Form::Assign => holder.child(Role::Value),
        Form::Parameter | Form::Loop => None,
        _ => Some(holder),
    }
}

pub(super) fn string<'t>(node: Node<'t>) -> Option<&'t str> {
    resolved(node).string().filter(|text| !text.is_empty())
}

pub(super) fn string_argument<'t>(call: Node<'t>, at: usize) -> Option<&'t str> {
    string(call.arguments().nth(at)?)
}

/// The items of a list, or the node itself.
pub(super) fn items(node: Node) -> Vec<Node> {
    let list = resolved(node);
    if list.is(Form::List) { list.children().collect() } else { vec![node] }
}

/// The strings of a list, or the values of an enum or an object. `None` stands for those that are computed.
pub(super) fn choices<'t>(node: Node<'t>) -> Vec<Option<&'t str>> {
    let node = resolved(node);
    let list = node.child(Role::Body).filter(|_| node.is(Form::Enum)).unwrap_or(node);
    if !matches!(list.form(), Form::Shape | Form::Map | Form::List) {
        return vec![node.string()];
    }
    let value = |(at, entry): (usize, Node<'t>)| {
        let value = if list.is(Form::List) { Some(entry) } else { entry.child(Role::Value) };
        value.filter(|_| at < MOST_CHOICES).and_then(string)
    };
    list.children().take(MOST_CHOICES + 1).enumerate().map(value).collect()
}

/// What a function returns at its end, or the node itself.
pub(super) fn returned(node: Node) -> Node {
    let Some(body) = node.child(Role::Body).filter(|_| node.is(Form::Function)) else { return node };
    let last = body.children().last().filter(|last| body.is(Form::Block) && last.is(Form::Return));
    last.and_then(Node::first).unwrap_or(body)
}

/// The calls that follow this one in a chain: `b()` and `c()` after the `a()` of `x.a().b().c()`.
pub(super) fn later_calls(call: Node) -> impl Iterator<Item = Node> + Clone {
    let is_link = |node: &Node| matches!(node.role(), Role::Object | Role::Callee);
    let links = std::iter::successors(Some(call), move |link| link.parent().filter(|_| is_link(link)));
    links.skip(1).filter(|link| link.is(Form::Call))
}

/// Whether an option is `true` or `false`, if it is either.
pub(super) fn flag(options: Node, key: &str) -> Option<bool> {
    options.option(key)?.text().parse().ok()
}

/// A type with the sizes among these arguments, as in `decimal(8,2)`.
pub(super) fn sized<'t>(kind: &str, arguments: impl Iterator<Item = Node<'t>>) -> String {
    let sizes: Vec<_> = arguments.map(Node::text).filter(|text| text.parse::<u32>().is_ok()).collect();
    if sizes.is_empty() { kind.to_lowercase() } else { format!("{}({})", kind.to_lowercase(), sizes.join(",")) }
}

pub(super) fn is_deprecated(declaration: Node) -> bool {
    // A comment at the end of the line before is about that line.
    let text = declaration.file().text;
    let earlier = std::iter::successors(declaration.previous(), |node| node.previous());
    let mut comments = earlier.take_while(|node| node.is(Form::Comment));
    let starts_line = |comment: &Node| text[..comment.range().start].trim_end_matches([' ', '\t']).ends_with('\n');
    comments.any(|comment| starts_line(&comment) && marks_deprecation(comment.text()))
}

pub(super) fn snake_case(name: &str) -> String {
    crate::names::words(name).join("_")
}
