//! Types and signatures as they are written, and what is left of them after a reformatting.

use crate::syntax::{Form, Node, Role};
use crate::text::{is_word_char, listed};

/// Generic types that hold their last argument.
const CONTAINERS: &str = "Array ReadonlyArray List IList IReadOnlyList ICollection IReadOnlyCollection IEnumerable \
    Collection Iterable Sequence Set HashSet BTreeSet Vec VecDeque Map HashMap BTreeMap Mapping Dict Dictionary \
    IDictionary Record Box Rc Arc Promise Task Partial Required Readonly NonNullable infer input output TypeOf";
const OPTIONALS: &str = "Option Optional Maybe Nullable NotRequired";
const LONGEST_TEXT: usize = 400;
const DEEPEST: usize = 16;

pub(super) struct Type<'a> {
    pub shown: String,
    pub essence: String,
    pub is_optional: bool,
    /// The named or literal type that it holds.
    pub element: Option<Node<'a>>,
}

impl<'a> Type<'a> {
    pub fn of(node: Node<'a>) -> Self {
        // The tree leaves out the marks of pointers and nullable types.
        let (text, range) = (node.file().text, node.range());
        let marks = ["*", "?"].into_iter().find(|mark| text[..range.start].ends_with(mark));
        let suffix = if text[range.end..].starts_with('?') { "?" } else { "" };
        let (options, is_nullable) = alternatives(node);
        let element = options.iter().find_map(|&option| element(option));
        let written =
            |node| if element.is_some_and(|it| it.is(Form::Shape)) { "object".to_owned() } else { tidy(node) };
        let mut essences: Vec<_> = options.iter().map(|&option| squeezed(&written(option))).collect();
        essences.sort();
        let shown = [marks.unwrap_or_default(), &written(node), suffix].concat();
        Self {
            shown,
            essence: essences.join("|"),
            is_optional: is_nullable || marks.is_some() || !suffix.is_empty(),
            element,
        }
    }
}

pub(super) struct Signature {
    pub shown: String,
    pub essence: String,
}

impl Signature {
    pub fn of(function: Node) -> Self {
        let list = function.child(Role::Parameters);
        let parameters = list.into_iter().flat_map(|list| {
            list.children().filter(move |_| list.is(Form::Parameters)).chain(Some(list).filter(|it| it.is(Form::Name)))
        });
        let (shown, essence): (Vec<_>, String) = parameters.map(|it| (outline(it), parameter_essence(it))).unzip();
        let result = function.child(Role::Type);
        let arrow = result.map(|result| format!(" -> {}", tidy(result))).unwrap_or_default();
        let result = result.map(|result| squeezed(&tidy(result))).unwrap_or_default();
        Self { shown: format!("({}){arrow}", shown.join(", ")), essence: format!("({essence}){result}") }
    }
}

/// A parameter's name and type. Its default value and its decorators stay out, since they can hold a secret.
fn outline(parameter: Node) -> String {
    let name = parameter.child(Role::Name).unwrap_or(parameter);
    let name = if matches!(name.form(), Form::Map | Form::List) { "{…}".to_owned() } else { tidy(name) };
    let is_optional = parameter.child(Role::Value).is_some() || parameter.kind() == "optional_parameter";
    let kind = parameter.child(Role::Type).map(|kind| format!(": {}", tidy(kind))).unwrap_or_default();
    let name = name.split('=').next().unwrap_or_default();
    format!("{name}{}{kind}", if is_optional { "?" } else { "" })
}

/// A parameter's name counts only where callers can pass it by name as a matter of course.
fn parameter_essence(parameter: Node) -> String {
    let name = parameter.child(Role::Name).unwrap_or(parameter);
    let label = if listed("python ruby", parameter.language().name) { name.text() } else { "" };
    let kind = parameter.child(Role::Type).map(|kind| squeezed(&tidy(kind))).unwrap_or_default();
    let is_optional = parameter.child(Role::Value).is_some() || parameter.kind() == "optional_parameter";
    let count = parameter.children().filter(|child| child.role() == Role::Name).take(DEEPEST).count().max(1);
    format!("{label}:{kind}{},", if is_optional { "?" } else { "" }).repeat(count)
}

/// The parts of a union or an intersection, and whether null is one.
pub(super) fn alternatives(node: Node<'_>) -> (Vec<Node<'_>>, bool) {
    let (mut found, mut is_nullable, mut pending) = (Vec::new(), false, vec![node]);
    while let Some(node) = pending.pop() {
        let optional = generic(node).filter(|(name, _)| listed(OPTIONALS, name));
        is_nullable |= optional.is_some() || node.is(Form::Null);
        match (node.form(), optional) {
            (_, Some((_, inner))) => pending.push(inner),
            (Form::Union | Form::Binary, _) => pending.extend(node.children().collect::<Vec<_>>().into_iter().rev()),
            (Form::Null, _) => {}
            _ => found.push(node),
        }
    }
    (found, is_nullable)
}

/// The name and the last argument of a generic type.
fn generic(node: Node<'_>) -> Option<(&str, Node<'_>)> {
    match node.form() {
        Form::Generic => Some((node.word(), node.children().last()?.children().last()?)),
        Form::Index if node.language().name == "python" => Some((node.first()?.word(), node.children().last()?)),
        _ => None,
    }
}

/// What is left of a type without its lists, maps and references.
pub(super) fn element(node: Node<'_>) -> Option<Node<'_>> {
    let inner = |node: &Node<'_>| matches!(node.form(), Form::Collection | Form::Choice | Form::Union | Form::Binary);
    let mut node = node;
    for _ in 0..DEEPEST {
        node = match generic(node) {
            Some((name, held)) if listed(CONTAINERS, name) || listed(OPTIONALS, name) => held,
            _ if inner(&node) => {
                node.children().filter(|it| it.role() != Role::Condition && !it.is(Form::Null)).last()?
            }
            _ => return Some(node),
        };
    }
    None
}

/// `models.User` of `models::User<T>`. `None` if it is not a named type.
pub(super) fn path_of(node: Node) -> Option<String> {
    let named = match node.form() {
        // These make a type with other members than their argument's.
        Form::Generic if listed("Omit Pick Exclude Extract", node.word()) => return None,
        Form::Generic => node.child(Role::Name)?,
        Form::Index if node.language().name == "python" => node.first()?,
        Form::Text if node.language().name == "python" => return Some(node.word().to_owned()),
        _ => node,
    };
    matches!(named.form(), Form::Name | Form::Member).then(|| tidy(named).replace("::", ".").replace('\\', "."))
}

/// The name of a base, or its text, which no shape is called.
pub(super) fn base_name(node: Node) -> String {
    path_of(node).unwrap_or_else(|| squeezed(&tidy(node)))
}

/// On one line of bounded length, without comments and decorators.
pub(super) fn tidy(node: Node) -> String {
    let (text, range) = (node.file().text, node.range());
    let end = text.floor_char_boundary(range.end.min(range.start + LONGEST_TEXT * DEEPEST));
    let (mut kept, mut at) = (String::new(), range.start);
    let inside = node.descendants().take_while(|it| it.range().start < end);
    for skipped in inside
        .filter(|it| matches!(it.form(), Form::Comment | Form::Decorator) || it.role() == Role::Arguments)
        .map(Node::range)
    {
        kept += text.get(at..skipped.start).unwrap_or_default();
        at = at.max(skipped.end);
    }
    kept += text.get(at..end).unwrap_or_default();
    kept.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_TEXT).collect()
}

/// Without what formatters and fashions alter.
fn squeezed(text: &str) -> String {
    let is_kept = |character: &char| is_word_char(*character) || "<>[]{}?*&.".contains(*character);
    text.chars().filter(is_kept).flat_map(char::to_lowercase).collect()
}
