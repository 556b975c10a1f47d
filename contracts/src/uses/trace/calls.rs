//! What a call returns.

use std::rc::Rc;

use super::types::type_name;
use super::{MOST_DEPTH, Question, Traced, Tracer, enclosing};
use crate::api::routes::RESPONSE;
use crate::syntax::{Form, Node, Role};
use crate::text::listed;
use crate::uses::frameworks::{
    EMPTY_TYPES, GATHERERS, LOADERS, MAPPERS, Method, Opens, PROJECTIONS, SQL_RUNNERS, UNWRAPPERS, is_identity,
};
use crate::uses::routes;
use crate::uses::site::{Link, Operand, Trail};

/// How much of a function is searched for what it returns.
const LONGEST_BODY: usize = 2000;

impl<'t> Tracer<'t> {
    pub(super) fn result(&self, call: Node<'t>) -> Option<Traced<'t>> {
        let Some((receiver, name)) = call.callee() else {
            // A store or a hook is often made by calling what another call returns.
            return Some(self.invoked(self.value(call.child(Role::Callee)?)));
        };
        let (method, first) = (name.word(), call.arguments().next());
        let given = type_argument(call).map(|kind| Rc::new(self.of_type(kind))).filter(|kind| kind.is_known());
        if let Some(module) =
            first.and_then(Node::string).filter(|_| receiver.is_none() && listed("require import", method))
        {
            let files = self.library.module(call.file(), module);
            let trail = self.module_link(call.file(), module).into_iter().collect();
            return Some(Traced { module: Some((call.file(), module.to_owned(), files)), ..Traced::from_trail(trail) });
        }
        if let Some(result) = self.passed_through(call, receiver, method) {
            return Some(match given {
                Some(given) if result.query.is_some() => Traced { shape: given.shape.or(result.shape), ..result },
                Some(given) if !listed(MAPPERS, method) || !result.is_known() => Traced::clone(&given),
                _ => result,
            });
        }
        if receiver.is_some()
            && first.is_none()
            && let Some(subject) = self.subject_named(name)
        {
            return Some(subject);
        }
        let target = self.target(call);
        if target
            .shape
            .is_some_and(|shape| shape.parent().is_some_and(|it| it.is(Form::Class) && it.name() == Some(method)))
        {
            return Some(target);
        }
        let substitute = || given.clone().or_else(|| self.value(first?).known().map(|it| Rc::new(self.invoked(it))));
        let declared = target.function.map(|function| self.returned(function)).map(|result| {
            let is_generic = result.is_parameter || result.argument.as_ref().is_some_and(|it| it.is_parameter);
            if is_generic { result.given(target.argument.clone().or_else(substitute).as_ref()) } else { result }
        });
        let is_annotated = target.function.is_some_and(|function| function.child(Role::Type).is_some());
        match declared.filter(|result| result.is_known() && !result.is_parameter) {
            Some(result) if is_annotated => {
                let home =
                    target.function.map(|function| function.file().path).filter(|path| *path != call.file().path);
                let via = home.map(|path| Link::Via { function: method.to_owned(), path: path.to_owned() });
                Some(Traced { trail: result.trail.into_iter().chain(via).collect(), ..result })
            }
            Some(result) if given.is_none() => Some(result.then(Link::Result(method.to_owned()))),
            _ => Some(self.undeclared_result(call, receiver, given.as_deref())),
        }
    }

    /// What a function returns, or else the value itself.
    fn invoked(&self, value: Traced<'t>) -> Traced<'t> {
        value.function.map_or(value, |function| self.returned(function))
    }

    fn undeclared_result(&self, call: Node<'t>, receiver: Option<Node<'t>>, given: Option<&Traced<'t>>) -> Traced<'t> {
        let body = self.body(call, RESPONSE).map(Traced::from_link);
        let result = body.or_else(|| self.called(call)).unwrap_or_default();
        match given.map(|given| (given, type_name(given))) {
            Some((given, name)) if name.is_none() || receiver.is_none() && given.shape.is_some() => given.clone(),
            Some((given, Some(name))) => {
                let shape = given.shape.filter(|_| matches!(given.trail.last(), Some(Link::Shape(_))));
                let link = given.trail.last().filter(|_| shape.is_some()).cloned();
                Traced {
                    shape,
                    query: shape.map(|_| call),
                    argument: given.argument.clone(),
                    ..Traced::from_trail(result.trail.into_iter().chain(link).collect())
                }
                .then(Link::TypeArgument(name))
            }
            _ => result,
        }
    }

    /// The type of what a call sends to one of our routes, or gets back.
    pub(super) fn body(&self, call: Node<'t>, part: &str) -> Option<Link> {
        let Some(route) = routes::requested(call, self.library.surface) else {
            let host = call
                .arguments()
                .next()
                .filter(|url| url.is(Form::Text))?
                .word()
                .strip_prefix("https://")?
                .split('/')
                .next()?;
            return Some(Link::Module { name: host.to_owned(), is_dependency: true })
                .filter(|_| !host.contains(['{', '%']) && host.contains('.'));
        };
        Some(Link::Body(route.member(part).and_then(|body| Some(body.target.as_ref()?.name.clone()))))
    }

    /// The result of a call that hands back its argument, its receiver, or what its callback returns.
    fn passed_through(&self, call: Node<'t>, receiver: Option<Node<'t>>, method: &str) -> Option<Traced<'t>> {
        let first = call.arguments().next();
        let callback = || call.child(Role::Block).or_else(|| call.arguments().find(|it| it.is(Form::Function)));
        if listed(MAPPERS, method)
            && let Some(callback) = callback()
        {
            return Some(self.returned(callback));
        }
        if listed(LOADERS, method)
            && let Some(loader) = callback().or_else(|| call.option("queryFn"))
        {
            let loaded = self.returned(self.value(loader).function?).known()?;
            return Some(Traced { query: Some(call), ..loaded }.then(Link::Result(method.to_owned())));
        }
        if method == "json" && first.is_none() {
            let reply = self.value(receiver?);
            let is_ours = reply.trail.iter().any(|link| matches!(link, Link::Body(_)));
            return Some(if is_ours { reply.then(Link::Field("data".to_owned())) } else { reply });
        }
        if listed(UNWRAPPERS, method)
            && let Some(receiver) = receiver
        {
            let wrapped = self.value(receiver);
            return Some(wrapped).filter(|it| {
                it.module.is_none()
                    && self.entry(it, method).is_none()
                    && !matches!(it.trail[..], [Link::Module { .. }, ..])
            });
        }
        match first {
            Some(list) if list.is(Form::List) && listed(GATHERERS, method) => Some(self.value(list)),
            _ if is_identity(method) && receiver.is_none_or(|it| listed("React Promise Object Vue", it.text())) => {
                let is_type = |it: &Node| it.is(Form::Collection) || method == "new";
                let given =
                    first.map(|it| if is_type(&it) { self.of_type(it) } else { self.value(it) }).unwrap_or_default();
                // What starts as an empty literal may hold anything later.
                let is_empty = given.shape.is_some_and(|shape| shape.first().is_none());
                Some(if is_empty { Traced::default() } else { self.invoked(given) })
            }
            // SQLAlchemy runs a query that is built apart.
            Some(query) if listed(SQL_RUNNERS, method) && query.chain().any(|it| it.called() == Some("select")) => {
                Some(self.value(query))
            }
            Some(sql) if listed(SQL_RUNNERS, method) => {
                Some(self.value(sql)).filter(|it| it.trail.iter().any(|link| matches!(link, Link::Rows(_))))
            }
            _ => None,
        }
    }

    /// The function or class that a call runs, as far as it can be found.
    pub(super) fn target(&self, call: Node<'t>) -> Traced<'t> {
        let Some((receiver, name)) = call.callee() else { return Traced::default() };
        let is_bare = receiver.is_none() && !call.child(Role::Callee).is_some_and(|callee| callee.is(Form::Member));
        let owner = match receiver {
            Some(receiver) => self.value(receiver),
            None if is_bare && (!name.language().has_implicit_self || self.binding(name).is_some()) => {
                return self.variable(name);
            }
            None => self.this(call).unwrap_or_default(),
        };
        if owner.module.is_some() {
            return self.field(owner, name.word());
        }
        let Some(entry) = self.entry(&owner, name.word()) else { return Traced::default() };
        let function = match entry.node.form() {
            Form::Function => Some(entry.node),
            _ => self.field(owner, name.word()).function,
        };
        Traced { function, argument: entry.owner.argument, ..Traced::default() }
    }

    /// The receiver followed by the call, for the resolver to make sense of.
    fn called(&self, call: Node<'t>) -> Option<Traced<'t>> {
        let (receiver, name) = call.callee()?;
        let method = name.word();
        let mut before = match receiver {
            Some(receiver) => self.value(receiver),
            None if name.language().has_implicit_self => self.this(call).unwrap_or_default(),
            None => {
                let mut function = self.variable(name);
                // The name of a function is no name for what it returns, but a builder can be called: `eb("id")`.
                function.trail.pop_if(|link| matches!(link, Link::Name(_)));
                function
            }
        };
        let factory =
            before.shape.and_then(Node::parent).filter(|it| it.name().is_some_and(|name| name.ends_with("Factory")));
        if let Some(model) = factory.and_then(|factory| self.companion_of(factory)) {
            before = model;
        }
        if name.language().name == "python" && method.starts_with(char::is_uppercase) {
            if listed(EMPTY_TYPES, method) {
                return None;
            }
            before.trail.retain(|link| matches!(link, Link::Module { .. }));
            return Some(Traced::from_trail(before.trail).then(Link::Type(method.to_owned())));
        }
        let selection = call.arguments().next().filter(|first| first.is(Form::Map) && listed(PROJECTIONS, method));
        let known = Method::named(method);
        // An inherited method, such as a repository's `find`, is about what the base is about.
        let class = before.shape.and_then(Node::parent).and_then(Node::name);
        let is_own = |base: &Traced| base.trail.iter().all(|link| !matches!(link, Link::Module { .. }));
        if known.is_some()
            && class.is_some_and(|name| name.ends_with("Repository"))
            && let Some(base) = self.ancestors(&before).into_iter().find(is_own)
        {
            before = base;
        }
        let (shape, query) = match known.is_some() {
            true => (selection.or(before.shape), before.query.filter(|query| !call.contains(*query)).or(Some(call))),
            false => (None, None),
        };
        let first = self.operand(call);
        let shape = shape.filter(|shape| shape.is(Form::Map) || known.is_none_or(|it| it.opens != Opens::Table));
        Some(
            Traced { shape, query, ..Traced::from_trail(before.trail) }
                .then(Link::Call { method: method.to_owned(), first }),
        )
    }

    /// The trail to a call, with the tables that later calls of its chain bring in.
    pub(super) fn whole_query(&self, call: Node<'t>) -> Trail {
        let mut trail = self.deeper(|| self.called(call)).trail;
        for later in later_calls(call) {
            let method = later.called().unwrap_or_default();
            if Method::named(method).is_some_and(|method| matches!(method.opens, Opens::Table | Opens::Join)) {
                trail.push(Link::Call { method: method.to_owned(), first: self.operand(later) });
            }
        }
        trail
    }

    fn operand(&self, call: Node<'t>) -> Option<Operand> {
        let first = call.arguments().next()?;
        let constant =
            || self.binding(Some(first).filter(|it| it.is(Form::Name))?)?.parent()?.child(Role::Value)?.string();
        if let Some(text) = first.string().or_else(constant) {
            return Some(Operand::Text(text.to_owned()));
        }
        let name = match first.form() {
            Form::Text => "",
            Form::New => first.child(Role::Type)?.word(),
            Form::Member if listed("class table", first.word()) => first.child(Role::Object)?.word(),
            Form::Name | Form::Member => first.word(),
            _ => return None,
        };
        Some(Operand::Identifier(name.to_owned()))
    }

    pub(super) fn returned(&self, function: Node<'t>) -> Traced<'t> {
        self.once(function, Question::Returned, || {
            if let Some(declared) = self.annotated(function) {
                return Some(declared);
            }
            let body = function.child(Role::Body)?;
            if !body.is(Form::Block) {
                return Some(if body.is(Form::Function) && function.language().returns_last {
                    self.returned(body)
                } else {
                    self.value(body)
                });
            }
            let is_own = |exit: &Node| exit.is(Form::Return) && enclosing(*exit, Form::Function) == Some(function);
            let last = body.children().last().filter(|_| function.language().returns_last);
            let exits = body.descendants().rev().take(LONGEST_BODY).filter(is_own);
            last.into_iter().chain(exits).take(4).find_map(|exit| self.value(exit).known())
        })
    }
}

/// The calls that go on from this one in its chain.
pub(super) fn later_calls(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let next = |link: &Node<'_>| link.role() == Role::Object || link.role() == Role::Callee;
    let mut at = call;
    std::iter::from_fn(move || {
        at = Some(at).filter(next)?.parent()?;
        Some(at)
    })
    .take(2 * MOST_DEPTH)
    .filter(|link| link.is(Form::Call))
}

/// Grammars put it on the call, on the callee or on the callee's name.
fn type_argument(call: Node<'_>) -> Option<Node<'_>> {
    let callee = call.child(Role::Callee);
    let holders = [Some(call), callee, callee.and_then(|callee| callee.child(Role::Name))];
    holders.into_iter().flatten().find_map(|holder| holder.child(Role::TypeArguments))?.first()
}
