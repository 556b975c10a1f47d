//! Goes through a migration's code in the order in which it runs: into helpers, and round loops over literals.

use std::cell::Cell;
use std::collections::HashMap;

use crate::formats::sql::embedded_statements;
use crate::schema::Statement;
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

const DEEPEST: usize = 64;
const MOST_VISITS: usize = 200_000;
const MOST_SQL_BYTES: usize = 2 * 1024 * 1024;
/// Methods and functions that leave a literal what it is.
const TRANSPARENT_METHODS: &str = "freeze squish strip strip_heredoc to_s to_sym bindparams";
const TRANSPARENT_FUNCTIONS: &str = "text dedent DDL f";

/// Reads a call. `None` if it is not an operation, so that the code inside it is still to be read.
pub(super) type Visit<'t> = fn(&Walk<'t>, Node<'t>) -> Option<Outcome>;

pub(super) struct Outcome {
    pub statements: Vec<Statement>,
    pub runs_block: bool,
}

impl From<Vec<Statement>> for Outcome {
    fn from(statements: Vec<Statement>) -> Self {
        Self { statements, runs_block: false }
    }
}

pub(super) struct Walk<'t> {
    functions: HashMap<&'t str, Node<'t>>,
    /// What each variable holds. The parameter of a block or a `with` holds the call that opens it.
    values: HashMap<&'t str, Node<'t>>,
    running: Vec<Node<'t>>,
    visits: usize,
    sql_bytes: Cell<usize>,
    statements: Vec<Statement>,
}

impl<'t> Walk<'t> {
    /// Knows the functions and constants that these bodies declare.
    pub fn over(bodies: impl IntoIterator<Item = Node<'t>>) -> Self {
        let (functions, values, running, sql_bytes, statements) = Default::default();
        let mut walk = Self { functions, values, running, visits: 0, sql_bytes, statements };
        for item in bodies.into_iter().flat_map(Node::items) {
            // Ruby's `private def helper`.
            let item = item.arguments().next().filter(|inner| inner.is(Form::Function)).unwrap_or(item);
            match item.form() {
                Form::Function => walk.functions.extend(item.name().map(|name| (name, item))),
                Form::Assign => walk.assign(item),
                _ => {}
            }
        }
        walk
    }

    pub fn function(&self, name: &str) -> Option<Node<'t>> {
        self.functions.get(name).copied()
    }

    pub fn variable(&self, name: &str) -> Option<Node<'t>> {
        self.values.get(name).copied()
    }

    /// The literal or call that an expression stands for, or else the expression.
    pub fn value(&self, node: Node<'t>) -> Node<'t> {
        let inner = |node: &Node<'t>| match node.called().or_else(|| node.name())? {
            name if listed(TRANSPARENT_METHODS, name) => node.chain().nth(1),
            name if listed(TRANSPARENT_FUNCTIONS, name) => node.arguments().next(),
            _ => None,
        };
        let bare = std::iter::successors(Some(node), inner).last().unwrap_or(node);
        self.variable(bare.text()).filter(|_| bare.is(Form::Name)).unwrap_or(bare)
    }

    pub fn string(&self, node: Node<'t>) -> Option<&'t str> {
        self.value(node).string()
    }

    /// An argument that can be given by position or by name.
    pub fn argument(&self, call: Node<'t>, at: usize, name: &str) -> Option<Node<'t>> {
        call.arguments().nth(at).or_else(|| call.option(name)).map(|node| self.value(node))
    }

    /// The statements of a string of SQL, or of a list of them.
    pub fn sql(&self, node: Node<'t>) -> Vec<Statement> {
        let node = self.value(node);
        let texts: Vec<_> = if node.is(Form::List) { node.children().collect() } else { vec![node] };
        let is_affordable = |text: &Node| {
            self.sql_bytes.set(self.sql_bytes.get() + text.text().len());
            self.sql_bytes.get() <= MOST_SQL_BYTES
        };
        let texts = texts.into_iter().map(|text| self.value(text).literal()).take_while(is_affordable);
        texts.flat_map(|text| embedded_statements(text.masked().text())).collect()
    }

    pub fn run(mut self, code: Node<'t>, visit: Visit<'t>) -> Vec<Statement> {
        self.running.push(code);
        self.enter(code, visit, 0);
        self.statements
    }

    fn enter(&mut self, node: Node<'t>, visit: Visit<'t>, depth: usize) {
        node.children().for_each(|child| self.step(child, visit, depth + 1));
    }

    fn step(&mut self, node: Node<'t>, visit: Visit<'t>, depth: usize) {
        self.visits += 1;
        if depth > DEEPEST || self.visits > MOST_VISITS {
            return;
        }
        match node.form() {
            Form::Class | Form::Text | Form::Parameters => {}
            Form::Function if node.name().is_some() => self.functions.extend(node.name().map(|name| (name, node))),
            Form::Assign | Form::Let => {
                self.enter(node, visit, depth);
                self.assign(node);
            }
            Form::Loop => {
                let (variable, list) = (node.child(Role::Name), node.child(Role::Value));
                node.child(Role::Body).into_iter().for_each(|body| self.repeat(variable, list, body, visit, depth));
            }
            Form::Name if node.parent().is_some_and(|parent| parent.is(Form::Block)) => {
                self.call_helper(node, node.text(), visit, depth);
            }
            Form::Call | Form::Member => self.call(node, visit, depth),
            _ => self.enter(node, visit, depth),
        }
    }

    fn call(&mut self, call: Node<'t>, visit: Visit<'t>, depth: usize) {
        let (receiver, block) = (call.chain().nth(1), call.child(Role::Block));
        let parameters = block.and_then(|block| block.child(Role::Parameters));
        let name = call.called().unwrap_or_default();
        if let Some(block) = block.filter(|_| name == "each") {
            let lone = parameters.filter(|list| list.children().count() == 1).and_then(Node::first);
            return self.repeat(lone.or(parameters), receiver, block, visit, depth);
        }
        if let Some(Outcome { statements, runs_block }) = visit(self, call) {
            self.visits += statements.len() + call.text().len() / 64;
            self.statements.extend(statements);
            if !runs_block {
                return;
            }
        } else if receiver.is_none_or(|receiver| receiver.is(Form::This)) {
            self.call_helper(call, name, visit, depth);
        }
        parameters.and_then(Node::first).into_iter().for_each(|parameter| self.bind(parameter, Some(call)));
        self.enter(call, visit, depth);
    }

    fn call_helper(&mut self, call: Node<'t>, name: &str, visit: Visit<'t>, depth: usize) {
        let Some(helper) = self.function(name).filter(|helper| !self.running.contains(helper)) else { return };
        let parameters = helper.child(Role::Parameters).into_iter().flat_map(Node::children).take(DEEPEST);
        let given = |(at, parameter): (usize, Node<'t>)| {
            let name = parameter.child(Role::Name).unwrap_or(parameter);
            (name, self.argument(call, at, name.text()).or(parameter.child(Role::Value)), self.variable(name.text()))
        };
        let bindings: Vec<_> = parameters.enumerate().map(given).collect();
        bindings.iter().for_each(|&(name, value, _)| self.bind(name, value));
        self.running.push(helper);
        self.enter(helper, visit, depth);
        self.running.pop();
        bindings.iter().for_each(|&(name, _, outer)| self.bind(name, outer));
    }

    fn repeat(
        &mut self,
        name: Option<Node<'t>>,
        list: Option<Node<'t>>,
        body: Node<'t>,
        visit: Visit<'t>,
        depth: usize,
    ) {
        let list = list.map(|list| self.value(list)).filter(|list| list.is(Form::List));
        let items: Vec<_> = list.map_or(vec![None], |list| list.children().map(|it| Some(self.value(it))).collect());
        for item in items {
            if self.visits > MOST_VISITS {
                return;
            }
            name.into_iter().for_each(|name| self.bind(name, item));
            self.enter(body, visit, depth);
        }
    }

    fn assign(&mut self, assignment: Node<'t>) {
        // `sql += more` leaves a value that is not known.
        let is_whole = !["augmented_assignment", "operator_assignment"].contains(&assignment.kind());
        let value = assignment.child(Role::Value).filter(|_| is_whole).map(|value| self.value(value));
        assignment.child(Role::Name).into_iter().for_each(|name| self.bind(name, value));
    }

    /// Gives a value to a name, or the items of a list to a list of names.
    fn bind(&mut self, pattern: Node<'t>, value: Option<Node<'t>>) {
        let is_list = matches!(pattern.form(), Form::List | Form::Parameters);
        let mut items = value.filter(|value| value.is(Form::List)).into_iter().flat_map(Node::children);
        let parts = pattern.children().filter(|_| is_list).map(|name| (name, items.next()));
        for (name, value) in parts.chain((!is_list).then_some((pattern, value))) {
            self.visits += 1;
            match value {
                Some(value) => self.values.insert(name.text(), value),
                None => self.values.remove(name.text()),
            };
        }
    }
}
