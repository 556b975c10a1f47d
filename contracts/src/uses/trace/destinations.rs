//! Where a literal or a string goes, which says whose keys or columns it holds.

use super::sites::is_assigned;
use super::{MOST_DEPTH, Traced, Tracer, enclosing};
use crate::api::routes::REQUEST;
use crate::syntax::{Form, Node, Role};
use crate::text::listed;
use crate::uses::frameworks::{CONDITIONS, EXPRESSIONS, MAPPERS, MODEL_OPTIONS, SERIALISERS, is_identity};
use crate::uses::site::{BY_NAME, Link, Operand, Trail};

const MOST_FLOWS: usize = 8;

impl<'t> Tracer<'t> {
    /// `literal` is what holds the keys: a map, a list of pairs, or the arguments of a call.
    pub(super) fn literal_destinations(&self, literal: Node<'t>) -> Vec<Trail> {
        if literal.is(Form::Arguments) {
            return self.deeper(|| self.argument_destinations(literal.parent()?, BY_NAME, false));
        }
        // Sequelize's `{ model: Invite, where: ... }` is about that model, wherever it goes.
        let is_included = || literal.ancestry().skip(1).take(2).any(|at| at.name() == Some("include"));
        match MODEL_OPTIONS.split(' ').filter(|_| is_included()).find_map(|option| literal.option(option)) {
            Some(model) => {
                let first = Some(Operand::Identifier(model.word().to_owned()));
                let open = Link::Call { method: "getRepository".to_owned(), first };
                vec![vec![open, Link::Argument { method: "findAll".to_owned(), index: 0, is_text: false }]]
            }
            None => self.destinations(literal, false),
        }
    }

    pub(super) fn destinations(&self, node: Node<'t>, is_text: bool) -> Vec<Trail> {
        self.deeper(|| {
            let parent = node.parent()?;
            Some(match (parent.form(), node.role()) {
                (Form::Pair, Role::Value) => self.under_key(parent.parent()?, parent.child(Role::Name)?),
                (Form::Pair, _) => {
                    let trails = self.literal_destinations(parent.parent()?).into_iter();
                    trails.map(|trail| [trail, vec![Link::KeyText]].concat()).collect()
                }
                (Form::Map, _) if node.is(Form::Shorthand) => self.under_key(parent, node),
                (Form::Map, _) => self.literal_destinations(parent),
                (Form::New, Role::Body) => match self.constructed(parent) {
                    Some(made) => self.typed_literal(made),
                    None => self.destinations(parent, is_text),
                },
                // In `["contact_email", "email"]` within a list, the second is an alias or a direction.
                (Form::List, _)
                    if is_text
                        && node.index() > 0
                        && node.language().name == "typescript"
                        && parent.parent()?.is(Form::List) =>
                {
                    return None;
                }
                (Form::Choice, Role::Condition) => return None,
                (Form::List | Form::Spread | Form::Choice | Form::Hole | Form::Comprehension, _) => {
                    self.destinations(parent, is_text)
                }
                (Form::Binary, _) if listed("+ ?? || && | & or and .", parent.operator()) => {
                    self.destinations(parent, is_text)
                }
                (Form::Other, _) if parent.kind().starts_with("unary") => self.destinations(parent, is_text),
                (Form::Cast, _) => match self.annotated(parent) {
                    Some(kind) => self.typed_literal(kind),
                    None => self.destinations(parent, is_text),
                },
                (Form::Arguments, _) => self.argument_destinations(parent.parent()?, node.index(), is_text)?,
                (Form::Let | Form::Field | Form::Assign, Role::Value) => self.stored(parent, node, is_text)?,
                (Form::Return, _) | (Form::Function, Role::Body) => self.return_destinations(parent, is_text)?,
                (Form::Block, _) if node.language().returns_last && parent.children().last() == Some(node) => {
                    self.return_destinations(parent, is_text)?
                }
                _ => return None,
            })
        })
    }

    /// Where a value goes that is given to a variable, a member or a setting of a class.
    fn stored(&self, statement: Node<'t>, value: Node<'t>, is_text: bool) -> Option<Vec<Trail>> {
        let target = statement.child(Role::Name)?;
        if let Some(kind) = self.annotated(statement).filter(|_| !is_text) {
            return Some([self.typed_literal(kind), self.flows_as(target, is_text)].concat());
        }
        let class = statement.ancestry().skip(1).take(4).find(|it| matches!(it.form(), Form::Class | Form::Function));
        if let Some(class) = class.filter(|it| it.is(Form::Class) && target.is(Form::Name)) {
            return Some(vec![self.subject_of(class).then(Link::Setting(target.word().to_owned())).trail]);
        }
        // React's `const [user, setUser] = useState({ ... })`.
        let target = if target.is(Form::List) { target.first()? } else { target };
        if !target.is(Form::Name) {
            return Some(vec![self.value(target).trail]);
        }
        let is_declared_here = self.binding(target).is_none_or(|binding| binding == target);
        let own = match () {
            () if !is_declared_here => self.value(target).trail,
            () if !is_text && !value.is(Form::List) && self.is_read_from(target) => vec![Link::Declares],
            () => vec![Link::Name(target.word().to_owned())],
        };
        Some([own].into_iter().chain(self.flows_as(target, is_text)).collect())
    }

    /// Where a variable is passed on to.
    pub(super) fn flows_as(&self, variable: Node<'t>, is_text: bool) -> Vec<Trail> {
        let is_passed = |reference: &Node| reference.role() != Role::Object && reference.role() != Role::Name;
        let references = self.references(variable).into_iter().filter(is_passed).take(MOST_FLOWS);
        references.flat_map(|reference| self.destinations(reference, is_text)).collect()
    }

    /// A literal whose properties are read back here is a shape of its own, whatever it is called.
    fn is_read_from(&self, variable: Node<'t>) -> bool {
        let is_read = |access: Node| access.role() != Role::Callee && !is_assigned(access);
        self.references(variable)
            .into_iter()
            .any(|name| name.role() == Role::Object && name.parent().is_some_and(is_read))
    }

    /// The type of a literal, and those that it may have its keys from.
    fn typed_literal(&self, kind: Traced<'t>) -> Vec<Trail> {
        let is_data = kind.shape.is_none_or(|shape| shape.is(Form::Shape));
        let bases = self.ancestors(&kind).into_iter().filter(|_| is_data).map(|base| base.trail);
        std::iter::once(kind.trail.clone()).chain(bases).collect()
    }

    fn under_key(&self, literal: Node<'t>, key: Node<'t>) -> Vec<Trail> {
        // A member of a declared type has a type of its own.
        let declared = literal.parent().filter(|it| it.is(Form::New)).and_then(|new| self.constructed(new));
        if let Some(owner) = declared.filter(|owner| self.entry(owner, key.word()).is_some()) {
            return vec![self.field(owner, key.word()).trail];
        }
        let mut trails = if literal.is(Form::Tag) { Vec::new() } else { self.literal_destinations(literal) };
        if trails.is_empty() {
            trails.push(Vec::new());
        }
        // A computed key is an operator, such as `[Op.or]`.
        let key = if key.kind() == "computed_property_name" && key.text().contains("Op.") { "OR" } else { key.word() };
        trails.iter_mut().for_each(|trail| trail.push(Link::Key(key.to_owned())));
        trails
    }

    fn argument_destinations(&self, call: Node<'t>, index: usize, is_text: bool) -> Option<Vec<Trail>> {
        if call.is(Form::New) {
            return Some(vec![self.constructed(call).filter(|_| !is_text)?.trail]);
        }
        let (receiver, name) = call.callee()?;
        let method = name.word();
        if let Some(relation) = call.option("to").and_then(Node::string).filter(|_| method == "delegate") {
            return Some(vec![self.field(self.this(call)?, relation).then(Link::Setting("fields".to_owned())).trail]);
        }
        if listed(CONDITIONS, method) || is_text && index == 0 && listed(EXPRESSIONS, method) {
            return Some(self.query_around(call, is_text));
        }
        if receiver.is_none() && is_identity(method) || listed(SERIALISERS, method) {
            let given =
                call.child(Role::TypeArguments).and_then(Node::first).and_then(|kind| self.of_type(kind).known());
            return Some(given.map_or_else(|| self.destinations(call, is_text), |kind| self.typed_literal(kind)));
        }
        // React's setter takes what its state holds.
        let pair = self
            .binding(name)
            .filter(|it| receiver.is_none() && it.index() == 1)
            .and_then(Node::parent)
            .filter(|it| it.is(Form::List));
        if let Some(state) = pair.and_then(Node::first) {
            let held = self.variable(state);
            return Some(if held.shape.is_some_and(|it| it.is(Form::Map)) {
                vec![vec![Link::Declares]]
            } else {
                self.typed_literal(held)
            });
        }
        let target = self.target(call);
        if target.shape.is_some() && method.starts_with(char::is_uppercase) {
            let class = target.shape.and_then(Node::parent).filter(|_| !is_text && method.ends_with("Factory"));
            return Some(vec![class.map_or(target, |class| self.subject_of(class)).trail]).filter(|_| !is_text);
        }
        let mut trail = self.body(call, REQUEST).map_or_else(|| self.whole_query(call), |body| vec![body]);
        if matches!(trail.last(), Some(Link::Body(_))) && (index == BY_NAME || method.ends_with("fetch")) {
            trail.push(Link::Argument { method: "find".to_owned(), index, is_text });
        } else if !matches!(trail.last(), Some(Link::Type(_) | Link::Body(_))) {
            trail.push(Link::Argument { method: method.to_owned(), index, is_text });
        }
        let parameters = target.function.and_then(|function| function.child(Role::Parameters));
        let is_own = |it: &Node| !listed(it.language().selves, it.text()) && it.kind() != "self_parameter";
        let parameter = parameters.and_then(|list| list.children().filter(is_own).nth(index)).filter(|_| !is_text);
        Some(match parameter.map(|parameter| (parameter, self.annotated(parameter))) {
            Some((_, Some(declared))) if !declared.is_parameter => self.typed_literal(declared),
            Some((parameter, _)) => {
                let name = parameter.child(Role::Name).unwrap_or(parameter);
                std::iter::once(trail).chain(self.flows_as(name, false)).collect()
            }
            None => vec![trail],
        })
    }

    /// Django's `Q(name=..)` and `Count("name")` are about the query that they are given to.
    fn query_around(&self, part: Node<'t>, is_text: bool) -> Vec<Trail> {
        let is_part = |it: &Node| it.called().is_none_or(|name| listed(CONDITIONS, name) || listed(EXPRESSIONS, name));
        let query = part.ancestry().take(MOST_DEPTH).take_while(|it| !it.is(Form::Block)).find(|it| !is_part(it));
        match query.filter(|query| query.is(Form::Call)) {
            Some(query) => {
                let argument = Link::Argument { method: "values".to_owned(), index: 0, is_text };
                vec![[self.whole_query(query), vec![argument]].concat()]
            }
            None => self.destinations(part, is_text),
        }
    }

    fn return_destinations(&self, exit: Node<'t>, is_text: bool) -> Option<Vec<Trail>> {
        let function = exit.ancestry().take(MOST_DEPTH).find(|node| node.is(Form::Function))?;
        // The attributes that a Laravel factory gives its model.
        if let Some(model) = enclosing(function, Form::Class)
            .filter(|_| function.name() == Some("definition"))
            .and_then(|it| self.companion_of(it))
        {
            return Some(vec![model.then(Link::Setting("fields".to_owned())).trail]);
        }
        if let Some(declared) = self.annotated(function) {
            return Some(self.typed_literal(declared));
        }
        if let Some(name) = function.name() {
            return Some(vec![vec![Link::Result(name.to_owned()), Link::Setting(String::new())]]);
        }
        let call = function.ancestry().take(3).find(|call| call.is(Form::Call))?;
        (listed(MAPPERS, call.called()?) || is_identity(call.called()?)).then(|| self.destinations(call, is_text))
    }
}
