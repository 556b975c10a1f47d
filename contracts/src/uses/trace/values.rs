//! Where the value of an expression comes from.

use super::declarations::{Found, import_of, occurrences};
use super::{MOST_DEPTH, Question, Traced, Tracer, enclosing};
use crate::syntax::{Form, Node, Role};
use crate::text::listed;
use crate::uses::frameworks::{GLOBALS, Method, QUERY_METHODS};
use crate::uses::site::Link;

/// Stands for a module in the trail of a global.
pub(super) const RUNTIME: &str = "the runtime";

impl<'t> Tracer<'t> {
    pub(super) fn value(&self, node: Node<'t>) -> Traced<'t> {
        self.once(node, Question::Value, || {
            Some(match node.form() {
                Form::Name | Form::Shorthand => self.variable(node),
                Form::This => self.this(node)?,
                Form::Member => self.member(node)?,
                Form::Index => {
                    let object = self.value(node.child(Role::Object)?);
                    match node.child(Role::Name).and_then(Node::string) {
                        Some(key) => self.field(object, key),
                        None => self.element(object),
                    }
                }
                Form::Call => self.result(node)?,
                Form::New => self.constructed(node)?,
                Form::Cast => self.annotated(node).or_else(|| Some(self.value(node.child(Role::Value)?)))?,
                Form::Spread | Form::Hole => self.value(node.first()?),
                Form::Generic => self.value(node.child(Role::Name)?),
                Form::Choice => {
                    let mut branches = node.children().filter(|branch| branch.role() != Role::Condition);
                    branches.find_map(|branch| self.value(branch).known())?
                }
                Form::Binary => match node.operator() {
                    "??" | "||" | "or" | "|" | "?:" => self.value(node.first()?),
                    "&&" | "and" => self.value(node.children().last()?),
                    _ => self.statement_rows(node)?,
                },
                Form::Text => self.statement_rows(node)?,
                Form::Map => self.literal(node),
                Form::List if node.first().is_some_and(|first| first.is(Form::Pair)) => self.literal(node),
                Form::List => Traced { shape: Some(node), ..self.copied(node) },
                Form::Comprehension => self.value(node.child(Role::Body)?),
                Form::Function => Traced { function: Some(node), ..Traced::default() },
                Form::Block => self.value(node.children().last()?),
                Form::Return => self.value(node.first()?),
                _ => self.statement_rows(Some(node.literal()).filter(|body| *body != node)?)?,
            })
        })
    }

    fn literal(&self, node: Node<'t>) -> Traced<'t> {
        Traced { shape: Some(node), ..Traced::from_trail(self.copied(node).trail) }
    }

    fn copied(&self, literal: Node<'t>) -> Traced<'t> {
        let copied = literal.children().take(MOST_DEPTH).find(|entry| entry.is(Form::Spread));
        copied.map(|copied| self.value(copied)).unwrap_or_default()
    }

    /// The object of a member, or of a call. Some grammars have no node for `this`.
    pub(super) fn object(&self, access: Node<'t>) -> Traced<'t> {
        access.child(Role::Object).map_or_else(|| self.this(access).unwrap_or_default(), |object| self.value(object))
    }

    fn member(&self, node: Node<'t>) -> Option<Traced<'t>> {
        let is_on_self =
            node.child(Role::Object).is_some_and(|it| it.is(Form::This) || listed(node.language().selves, it.text()));
        if let Some(subject) = self.subject_named(node.child(Role::Name)?).filter(|_| is_on_self) {
            return Some(subject);
        }
        let (object, name) = (self.object(node), node.name()?);
        if node.language().has_bare_calls && Method::named(name).is_some() && self.entry(&object, name).is_none() {
            return Some(object.then(Link::Call { method: name.to_owned(), first: None }));
        }
        // What comes between a model and a condition is a scope: `User.active.where(..)`.
        let is_queried = node.role() == Role::Object
            && node.parent().and_then(Node::name).is_some_and(|next| listed(QUERY_METHODS, next));
        if is_queried
            && node.language().has_bare_calls
            && node.child(Role::Object).is_some_and(|it| it.kind() == "constant")
        {
            return Some(object);
        }
        // PHP's `User::class`.
        if name == "class" {
            return Some(object);
        }
        // Ruby's `::User`.
        if node.kind() == "scope_resolution" && node.child(Role::Object).is_none() {
            return Some(self.variable(node.child(Role::Name)?));
        }
        Some(match self.qualified(node) {
            Some(class) => class,
            None if node.language().has_bare_calls => self.bare_call(object, name),
            None => self.field(object, name),
        })
    }

    /// A member that may be a column, a relation, or a scope that leaves a query a query.
    fn bare_call(&self, object: Traced<'t>, name: &str) -> Traced<'t> {
        let scope = format!("scope :{name}");
        let is_scope = object.shape.is_some_and(|shape| occurrences(shape.file().text, &scope).next().is_some());
        if is_scope { object } else { self.field(object, name) }
    }

    pub(super) fn variable(&self, name: Node<'t>) -> Traced<'t> {
        let (language, word) = (name.language(), name.word());
        if language.selves.split(' ').any(|it| it == name.text())
            && let Some(this) = self.this(name)
        {
            return this;
        }
        let found = self.find(name);
        let is_untraced = || {
            found.as_ref().is_none_or(|found| matches!(found, Found::Declared(it) if self.received(*it).trail.iter().all(|link| matches!(link, Link::Name(_) | Link::Call { .. }))))
        };
        if let Some(subject) = self.subject_named(name).filter(|_| is_untraced()) {
            return subject;
        }
        match found {
            Some(found) => {
                let is_imported =
                    !matches!(found, Found::Declared(declared) if std::ptr::eq(declared.file(), name.file()));
                let original = import_of(name).filter(|_| is_imported).and_then(|import| import.name.as_deref());
                self.meaning(found).then(Link::Name(original.filter(|it| *it != "default").unwrap_or(word).to_owned()))
            }
            None if language.name == "typescript" && GLOBALS.split_ascii_whitespace().any(|global| global == word) => {
                Traced::from_link(Link::Module { name: RUNTIME.to_owned(), is_dependency: true })
            }
            None => self.undeclared(name).unwrap_or_else(|| Traced::from_link(Link::Name(word.to_owned()))),
        }
    }

    /// An instance variable, a member of the class around the name, a test's `let`, or a component's prop.
    fn undeclared(&self, name: Node<'t>) -> Option<Traced<'t>> {
        let (file, word) = (name.file(), name.word());
        let named = |value: Traced<'t>| value.then(Link::Name(word.to_owned()));
        if name.text().starts_with('@') {
            let function = enclosing(name, Form::Function);
            let is_near = |at: &usize| function.is_some_and(|function| function.range().contains(at));
            let near = self.assignments(file, name.text(), is_near).into_iter().next();
            let assignment = near.or_else(|| self.assignments(file, name.text(), |_| true).into_iter().next())?;
            return Some(named(self.value(assignment.child(Role::Value)?)));
        }
        if let Some(this) = self
            .implicit_self(name)
            .filter(|_| !word.starts_with(char::is_uppercase) || name.language().capitalises_fields)
        {
            let is_member = name.language().has_bare_calls || self.entry(&this, word).is_some();
            return is_member.then(|| self.bare_call(this, word));
        }
        if name.language().has_bare_calls {
            let opening = format!("(:{word})");
            let at = file.text[..name.range().start].rfind(&opening)? + 1;
            let call = enclosing(file.node_at(&(at..at + 1))?, Form::Call)
                .filter(|it| listed("let let! subject", it.called().unwrap_or("")))?;
            return Some(named(self.returned(call.child(Role::Block)?)));
        }
        let at = occurrences(file.text, "defineProps").next().filter(|_| file.path.ends_with(".vue"))?;
        let props = self.value(enclosing(file.node_at(&(at..at + 1))?, Form::Call)?);
        self.entry(&props, word).map(|_| self.field(props, word))
    }

    pub(super) fn implicit_self(&self, name: Node<'t>) -> Option<Traced<'t>> {
        name.language().has_implicit_self.then(|| self.this(name))?
    }

    pub(super) fn constructed(&self, new: Node<'t>) -> Option<Traced<'t>> {
        let kind = new.child(Role::Type)?;
        if kind.language().name != "typescript" {
            return Some(self.of_type(kind));
        }
        let mut class = self.value(kind);
        if class.shape.is_none() {
            class.trail.retain(|link| matches!(link, Link::Module { .. }));
            class.trail.push(Link::Type(kind.word().to_owned()));
        }
        Some(class)
    }

    /// A list and its elements are traced alike, except that a literal list shows its first.
    pub(super) fn element(&self, list: Traced<'t>) -> Traced<'t> {
        match list.shape.filter(|shape| shape.is(Form::List)).and_then(Node::first).filter(|it| !it.is(Form::Pair)) {
            Some(first) => self.value(first),
            None => list,
        }
    }
}
