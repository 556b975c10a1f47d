//! From a name to its declaration in the same file, and from there to the value it receives.

use super::{MOST_DEPTH, Question, Traced, Tracer, enclosing};
use crate::syntax::{Form, Node, Role, Scoping};
use crate::text::listed;
use crate::uses::frameworks::{
    CALLBACK_GROUPS, CALLBACK_OPTIONS, COMPONENT_TYPES, FORM_BUILDERS, ITERATORS, Method, RELATION_FILTERS,
    TRANSACTIONS,
};
use crate::uses::site::Link;

const MOST_REFERENCES: usize = 48;

/// Where a declared name can be used.
#[derive(Clone, Copy)]
pub(super) struct Scope<'t> {
    pub within: Node<'t>,
    /// The offset from which it has its value.
    from: usize,
}

impl<'t> Tracer<'t> {
    /// The name that declares this one.
    pub(super) fn binding(&self, name: Node<'t>) -> Option<Node<'t>> {
        let is_type = name.kind() == "type_identifier";
        let declared = |node: Node<'t>| Some((node, scope_of(node)?)).filter(|_| fits(node, is_type));
        let nearby = name.namesakes(name.text()).take_while(|_| self.spend(1)).filter_map(declared);
        let elsewhere = || {
            let heads = self.heads(name.file(), name.text());
            nearest(name, heads.iter().copied().filter_map(declared))
        };
        nearest(name, nearby).or_else(elsewhere)
    }

    /// The other mentions of a variable, which need not be declared.
    pub(super) fn references(&self, name: Node<'t>) -> Vec<Node<'t>> {
        let binding = self.binding(name);
        let scope = binding.and_then(scope_of).map(|scope| scope.within);
        let candidates = name.namesakes(name.text()).filter(|&node| node != name && is_variable(node));
        let candidates = candidates.filter(|&node| scope.is_none_or(|scope| scope.contains(node)));
        // Where only one declaration is in reach, no reference needs to be looked up.
        let is_sole = !candidates.clone().any(|node| Some(node) != binding && scope_of(node).is_some());
        candidates.take(MOST_REFERENCES).filter(|&node| is_sole || self.binding(node) == binding).collect()
    }

    /// The value that a declared name or a pattern is given.
    pub(super) fn received(&self, pattern: Node<'t>) -> Traced<'t> {
        self.once(pattern, Question::Received, || {
            let parent = pattern.parent()?;
            Some(match parent.form() {
                Form::Map if pattern.is(Form::Spread) => self.received(parent),
                Form::Map => self.field(self.destructured(parent), pattern.name()?),
                Form::List => self.item(parent, pattern)?,
                Form::Pair | Form::Spread => self.received(parent),
                Form::Parameter if parent.parent()?.role() == Role::Name || parent.role() == Role::Value => {
                    self.received(parent)
                }
                Form::Let | Form::Assign => self.annotated(parent).or_else(|| self.initial(parent, pattern))?,
                Form::Loop => {
                    self.annotated(parent).or_else(|| Some(self.element(self.value(parent.child(Role::Value)?))))?
                }
                Form::Parameter if is_scope_query(parent) => self.this(parent)?,
                Form::Parameter => self.annotated(parent).or_else(|| self.passed(parent))?,
                Form::Parameters => self.passed(pattern)?,
                Form::Function if pattern.role() == Role::Parameters => self.passed_to(parent, 0)?,
                Form::Function => Traced { function: Some(parent), ..Traced::default() },
                _ => self.declared_type(parent),
            })
        })
    }

    /// The value whose members a pattern with keys takes.
    pub(super) fn destructured(&self, pattern: Node<'t>) -> Traced<'t> {
        self.annotated(pattern).unwrap_or_else(|| self.received(pattern))
    }

    fn item(&self, list: Node<'t>, item: Node<'t>) -> Option<Traced<'t>> {
        let whole = self.received(list);
        let items = || list.children().filter(|other| other.role() != Role::Type);
        let index = items().position(|other| other == item)?;
        // A loop over pairs gives the index or the key first.
        let wanted = if list.parent()?.is(Form::Loop) { items().count() - 1 } else { 0 };
        match whole.shape.filter(|shape| shape.is(Form::List)) {
            Some(items) => Some(self.value(items.children().nth(index)?)),
            None => Some(whole).filter(|_| index == wanted),
        }
    }

    /// A variable that starts empty has what it is given later.
    fn initial(&self, declaration: Node<'t>, name: Node<'t>) -> Option<Traced<'t>> {
        let is_empty = |value: &Node| value.is(Form::Null) || value.is(Form::List) && value.first().is_none();
        let later = |reference: Node<'t>| {
            let parent = reference.parent().filter(|_| reference.role() != Role::Value)?;
            let call =
                parent.ancestry().take(2).find(|call| call.called().is_some_and(|it| listed("push append add", it)));
            let given = if parent.is(Form::Assign) { parent.child(Role::Value) } else { call?.arguments().last() };
            given.filter(|value| !is_empty(value))
        };
        let initial = declaration.child(Role::Value).filter(|value| !is_empty(value));
        let value = initial.or_else(|| self.references(name).into_iter().find_map(later))?;
        Some(self.value(value))
    }

    fn passed(&self, parameter: Node<'t>) -> Option<Traced<'t>> {
        self.passed_to(parameter.parent()?.parent()?, parameter.index())
    }

    fn passed_to(&self, function: Node<'t>, index: usize) -> Option<Traced<'t>> {
        self.passed_in_place(function, index).or_else(|| self.handed_over(function))
    }

    /// A function that is handed to a package, alone or in its options, gets its parameters from there.
    fn handed_over(&self, function: Node<'t>) -> Option<Traced<'t>> {
        let trails = self.destinations(function, false);
        let is_import = |link: &&Link| matches!(link, Link::Module { name, .. } if name != super::values::RUNTIME);
        let is_group = |link: &Link| matches!(link, Link::Key(key) if listed(CALLBACK_GROUPS, key));
        match trails.iter().filter_map(|trail| trail.first()).find(is_import) {
            Some(module) => Some(Traced::from_link(module.clone()).then(Link::Handed)),
            None => trails.iter().flatten().any(is_group).then(|| Traced::from_link(Link::Handed)),
        }
    }

    /// What a function's parameter is given, where the function's own place says so.
    fn passed_in_place(&self, function: Node<'t>, index: usize) -> Option<Traced<'t>> {
        let parent = function.parent()?;
        match parent.form() {
            Form::Let if index == 0 => {
                let component = parent.child(Role::Type).filter(|kind| listed(COMPONENT_TYPES, kind.word()))?;
                Some(self.of_type(component.child(Role::TypeArguments)?.first()?))
            }
            Form::Arguments | Form::Call => {
                self.passed_by(if parent.is(Form::Call) { parent } else { parent.parent()? }, index)
            }
            // Drizzle's `where: (users, { eq }) => ...` is given the table.
            Form::Pair if index == 0 && listed(CALLBACK_OPTIONS, parent.name()?) => {
                self.literal_destinations(parent.parent()?).into_iter().next().map(Traced::from_trail)
            }
            _ => None,
        }
    }

    fn passed_by(&self, call: Node<'t>, index: usize) -> Option<Traced<'t>> {
        let (receiver, method) = call.callee().map(|(receiver, method)| (receiver, method.word()))?;
        let is_element = match method {
            "reduce" | "inject" | "fold" => index == 1,
            "sort" | "toSorted" | "sort_by" => index < 2,
            _ => index == 0 && listed(ITERATORS, method),
        };
        if is_element {
            // Lodash and its like take the list first.
            let list = call.arguments().next().filter(|first| !first.is(Form::Function) && index == 0).or(receiver)?;
            Some(self.element(self.value(list)))
        } else if listed(RELATION_FILTERS, method) {
            let steps = call.arguments().next()?.string()?.split('.').map(|step| Link::Field(step.to_owned()));
            Some(Traced::from_trail(self.value(receiver?).trail.into_iter().chain(steps).collect()))
        } else if listed(FORM_BUILDERS, method) {
            let model = call.option("model").or_else(|| call.arguments().next())?;
            Some(
                model.string().map_or_else(|| self.value(model), |name| Traced::from_link(Link::Name(name.to_owned()))),
            )
        } else if listed("forwardRef memo", method) {
            Some(self.of_type(call.child(Role::TypeArguments)?.children().last()?)).filter(|_| index == 0)
        } else {
            let is_builder = Method::named(method).is_some() || listed(TRANSACTIONS, method);
            (index == 0 && is_builder).then(|| Traced::from_trail(self.whole_query(call)))
        }
    }
}

/// Of the declarations in whose scope `name` is: the innermost, and of those the last before it.
fn nearest<'t>(name: Node<'t>, declarations: impl Iterator<Item = (Node<'t>, Scope<'t>)>) -> Option<Node<'t>> {
    let at = name.range().start;
    let function = enclosing(name, Form::Function);
    let is_visible = |(declared, scope): &(Node, Scope)| {
        let is_deferred = function.is_some_and(|function| !function.contains(*declared));
        // A method does not see the names of its class's body.
        let is_hidden = is_deferred && scope.within.is(Form::Class);
        scope.within.contains(name) && (scope.from <= at || *declared == name || is_deferred) && !is_hidden
    };
    let rank = |(declared, scope): &(Node, Scope)| {
        let is_empty =
            declared.parent().and_then(|parent| parent.child(Role::Value)).is_some_and(|it| it.is(Form::Null));
        (scope.within.range().len(), *declared != name, is_empty, scope.from > at, scope.from.abs_diff(at))
    };
    declarations.filter(is_visible).min_by_key(rank).map(|(declared, _)| declared)
}

/// The `$query` of Eloquent's `scopeActive($query)`.
fn is_scope_query(parameter: Node) -> bool {
    let method = parameter.ancestry().nth(2).filter(|_| parameter.language().name == "php").and_then(Node::name);
    method.is_some_and(|name| name.starts_with("scope")) && parameter.index() == 0
}

/// Types and values have names of their own, except for a class.
fn fits(declared: Node, is_type: bool) -> bool {
    let is_both =
        |parent: Node| matches!(parent.form(), Form::Class | Form::Enum) || declared.language().name != "typescript";
    (declared.kind() == "type_identifier") == is_type || declared.parent().is_some_and(is_both)
}

/// Whether a name stands for a variable, rather than for a member or a key.
pub(super) fn is_variable(name: Node) -> bool {
    let is_label =
        |parent: Node| matches!(parent.form(), Form::Member | Form::Pair | Form::Call | Form::Field | Form::Tag);
    name.role() != Role::Name || !name.parent().is_some_and(is_label)
}

/// Where `name` is in scope, if this is its declaration.
pub(super) fn scope_of(name: Node<'_>) -> Option<Scope<'_>> {
    let is_assigned = name.language().scoping == Scoping::Assigned;
    for node in name.ancestry().take(MOST_DEPTH) {
        let parent = node.parent()?;
        let everywhere = |within| Some(Scope { within, from: 0 });
        match (parent.form(), node.role()) {
            (Form::Map | Form::List | Form::Spread, Role::None) | (Form::Pair, Role::Value) => {}
            (Form::Parameter, Role::Name) if parent.parent()?.is(Form::Parameters) || parent.role() == Role::Value => {}
            (Form::Parameter, Role::Name) if parent.parent()?.is(Form::Map) => {}
            (Form::Parameter, Role::Name) => return everywhere(parent.parent()?),
            (Form::Parameters, _) => return everywhere(parent.parent()?),
            (Form::Function, Role::Parameters) => return everywhere(parent),
            (Form::Loop, Role::Name) => {
                let within = parent.child(Role::Body).or_else(|| parent.parent())?;
                let is_clause = parent.child(Role::Body).is_none() && !within.is(Form::Comprehension);
                return Some(Scope { within, from: if is_clause { parent.range().end } else { 0 } });
            }
            (Form::Assign, Role::Name) if !is_assigned || name.text().starts_with('@') => return None,
            (Form::Let | Form::Assign, Role::Name) => {
                return Some(Scope { within: home_of(parent, is_assigned)?, from: parent.range().end });
            }
            (Form::Function, Role::Name) if parent.child(Role::Receiver).is_some() => return None,
            (Form::Function | Form::Class | Form::Enum | Form::Alias, Role::Name) => {
                let within = home_of(parent, is_assigned);
                let is_method = parent.is(Form::Function) && within.is_some_and(|within| within.is(Form::Class));
                return everywhere(within.or_else(|| parent.ancestry().last().filter(|_| !parent.is(Form::Function)))?)
                    .filter(|_| !is_method);
            }
            _ => return None,
        }
    }
    None
}

/// The node throughout which a declaration holds. `None` for a member of a type.
fn home_of(declaration: Node<'_>, is_assigned: bool) -> Option<Node<'_>> {
    for node in declaration.ancestry().skip(1).take(MOST_DEPTH) {
        match node.form() {
            Form::Shape | Form::Map | Form::Extension => return None,
            Form::Block if node.parent().is_some_and(|parent| parent.is(Form::Extension)) => return None,
            Form::Block if !is_assigned || node.parent().is_none() => return Some(node),
            Form::Function | Form::Class => return Some(node),
            _ => {}
        }
    }
    None
}
