//! Where the value of an expression comes from.

use super::{MOST_DEPTH, Traced, Tracer, key_text};
use crate::text::listed;
use crate::uses::frameworks::{GATHERERS, IDENTITIES, MAPPERS, Method, Opens, PROJECTIONS, SQL_RUNNERS};
use crate::uses::languages::syntax::Node;
use crate::uses::site::{Link, Operand, Trail};

impl<'t> Tracer<'t, '_> {
    pub(super) fn value(&self, node: Node<'t>) -> Traced<'t> {
        self.deeper(|| {
            Some(match node.kind() {
                "identifier" | "shorthand_property_identifier" => self.variable(node),
                "this" => self.this(node)?,
                "member_expression" => self.field(self.value(node.child("object")?), node.child("property")?.text()),
                "subscript_expression" => {
                    let (object, index) = (self.value(node.child("object")?), node.child("index")?);
                    if index.kind() == "string" { self.field(object, key_text(index)) } else { object.element(self) }
                }
                "call_expression" => self.result(node)?,
                "new_expression" => self.constructed(node)?,
                "as_expression" | "satisfies_expression" => {
                    let asserted = node.children().nth(1).map(|kind| self.of_type(kind));
                    asserted.filter(Traced::is_known).or_else(|| Some(self.value(node.first()?)))?
                }
                "await_expression" | "parenthesized_expression" | "non_null_expression" | "spread_element" => {
                    self.value(node.first()?)
                }
                "ternary_expression" => {
                    let taken = Some(self.value(node.child("consequence")?)).filter(Traced::is_known);
                    taken.or_else(|| Some(self.value(node.child("alternative")?)))?
                }
                "binary_expression" => match self.operator(node)? {
                    "??" | "||" => self.value(node.child("left")?),
                    "&&" => self.value(node.child("right")?),
                    _ => self.statement_rows(node)?,
                },
                "string" | "template_string" => self.statement_rows(node)?,
                "object" | "array" => {
                    let copied = node.children().take(MOST_DEPTH).find(|entry| entry.kind() == "spread_element");
                    Traced { shape: Some(node), ..copied.map(|copied| self.value(copied)).unwrap_or_default() }
                }
                _ => return None,
            })
        })
    }

    pub(super) fn operator(&self, binary: Node<'t>) -> Option<&'t str> {
        let gap = binary.child("left")?.range().end..binary.child("right")?.range().start;
        self.file.text.get(gap)?.split_whitespace().find(|word| matches!(*word, "+" | "??" | "||" | "&&"))
    }

    pub(super) fn field(&self, of: Traced<'t>, name: &str) -> Traced<'t> {
        let declared = of.shape.and_then(|shape| self.property(shape, name)).and_then(|entry| {
            let value = entry.child("value").or(Some(entry).filter(|entry| entry.first().is_none()));
            self.annotated(entry).or_else(|| Some(self.value(value?))).filter(Traced::is_known)
        });
        match declared {
            Some(declared) => declared.then(Link::Name(name.to_owned())),
            None => {
                // `result.rows` are still the rows of that query.
                let shape = of.shape.filter(|_| of.query.is_some());
                Traced { shape, ..of }.then(Link::Field(name.to_owned()))
            }
        }
    }

    fn this(&self, node: Node<'t>) -> Option<Traced<'t>> {
        let is_owner =
            |node: &Node| matches!(node.kind(), "class_body" | "function_expression" | "function_declaration");
        let body = node.ancestry().take(MOST_DEPTH).find(is_owner).filter(|owner| owner.kind() == "class_body")?;
        Some(self.class(body.parent()?))
    }

    pub(super) fn constructed(&self, new: Node<'t>) -> Option<Traced<'t>> {
        let class = new.child("constructor")?;
        let name = class.child("property").unwrap_or(class).text();
        let mut made = self.value(class);
        made.trail.retain(|link| matches!(link, Link::Module(_)));
        Some(made.then(Link::Type(name.to_owned())))
    }

    fn result(&self, call: Node<'t>) -> Option<Traced<'t>> {
        let (receiver, method) = callee(call)?;
        let arguments = call.child("arguments")?;
        let first = if arguments.kind() == "template_string" { Some(arguments) } else { arguments.first() };
        let is_sql = |traced: &Traced| traced.trail.iter().any(|link| matches!(link, Link::Rows(_)));
        let mut result = match first {
            Some(module) if method == "require" => Traced::from_link(Link::Module(key_text(module).to_owned())),
            Some(callback) if listed(MAPPERS, method) && callback.child("body").is_some() => self.returned(callback)?,
            Some(given) if given.kind() == "array" && listed(GATHERERS, method) => self.value(given),
            _ => {
                let sql = first.filter(|_| listed(SQL_RUNNERS, method)).map(|sql| self.value(sql)).filter(is_sql);
                let same = || first.filter(|_| receiver.is_none() && listed(IDENTITIES, method));
                let declared = || self.returned(self.local_function(call)?).filter(Traced::is_known);
                let known = sql.or_else(|| Some(self.value(same()?))).or_else(declared);
                known.or_else(|| self.called(call))?
            }
        };
        if let Some(argument) = call.child("type_arguments").and_then(Node::first) {
            let declared = self.of_type(argument);
            match declared.trail.last() {
                Some(Link::Type(name)) if declared.shape.is_none() && declared.trail.len() == 1 => {
                    result.trail.push(Link::TypeArgument(name.clone()));
                }
                _ if is_sql(&result) => result.shape = declared.shape.or(result.shape),
                _ if declared.is_known() && (receiver.is_none() || declared.shape.is_some()) => result = declared,
                Some(Link::Type(name)) => result.trail.push(Link::TypeArgument(name.clone())),
                _ => {}
            }
        }
        Some(result)
    }

    /// The receiver followed by the call, for the resolver to make sense of.
    fn called(&self, call: Node<'t>) -> Option<Traced<'t>> {
        let (receiver, method) = callee(call)?;
        let mut before = match receiver {
            Some(receiver) => self.value(receiver),
            None => {
                let mut function = self.value(call.child("function")?);
                // The name of a function is no name for what it returns, but a builder can be called: `eb("id")`.
                function.trail.pop_if(|link| matches!(link, Link::Name(_)));
                function
            }
        };
        let selection = call.child("arguments").and_then(Node::first).filter(|first| first.kind() == "object");
        if Method::named(method).is_none() {
            (before.shape, before.query) = (None, None);
        } else {
            before.shape = selection.filter(|_| listed(PROJECTIONS, method)).or(before.shape);
            before.query = before.query.filter(|query| !call.contains(*query)).or(Some(call));
        }
        Some(before.then(self.call_link(call, method)))
    }

    /// The trail to a call, with the tables that later calls of its chain bring in.
    pub(super) fn whole_query(&self, call: Node<'t>) -> Trail {
        let Traced { mut trail, shape, .. } = self.deeper(|| self.called(call));
        trail.extend(
            shape.filter(|shape| matches!(shape.kind(), "interface_body" | "object_type")).map(|_| Link::Declares),
        );
        let next = |call: &Node<'t>| call.parent().filter(|_| call.role() == "object")?.parent();
        for later in std::iter::successors(Some(call), next).skip(1).take(MOST_DEPTH) {
            let Some((_, method)) = callee(later) else { break };
            if Method::named(method).is_some_and(|method| matches!(method.opens, Opens::Table | Opens::Join)) {
                trail.push(self.call_link(later, method));
            }
        }
        trail
    }

    fn call_link(&self, call: Node<'t>, method: &str) -> Link {
        let constant =
            |name: Node<'t>| self.binding(name)?.parent()?.child("value").filter(|value| value.kind() == "string");
        let first = call.child("arguments").and_then(Node::first);
        let first = first.filter(|first| first.kind() == "identifier").and_then(constant).or(first);
        let first = first.and_then(|first| match first.kind() {
            "string" | "template_string" if !first.text().contains("${") => {
                Some(Operand::Text(key_text(first).to_owned()))
            }
            "template_string" => Some(Operand::Identifier(String::new())),
            "identifier" => Some(Operand::Identifier(first.text().to_owned())),
            "member_expression" => Some(Operand::Identifier(first.child("property")?.text().to_owned())),
            _ => None,
        });
        Link::Call { method: method.to_owned(), first }
    }

    /// The function of this file that a call runs.
    pub(super) fn local_function(&self, call: Node<'t>) -> Option<Node<'t>> {
        let function = match callee(call)? {
            (Some(receiver), method) if receiver.kind() == "this" => {
                self.property(self.this(receiver)?.shape?, method)?
            }
            (Some(_), _) => return None,
            (None, _) => self.binding(unawaited(call.child("function")?))?.parent()?,
        };
        Some(function.child("value").unwrap_or(function)).filter(|function| function.child("body").is_some())
    }

    fn returned(&self, function: Node<'t>) -> Option<Traced<'t>> {
        if let Some(declared) = function.child("return_type") {
            return Some(self.of_type(declared));
        }
        let body = function.child("body")?;
        let last =
            || body.children().take_while(|_| self.spend(1)).filter(|last| last.kind() == "return_statement").last();
        Some(self.value(if body.kind() == "statement_block" { last()?.first()? } else { body }))
    }
}

impl Traced<'_> {
    pub(super) fn is_known(&self) -> bool {
        !self.trail.is_empty() || self.shape.is_some()
    }
}

/// A call's receiver, if it has one, and the name called.
pub(super) fn callee(call: Node<'_>) -> Option<(Option<Node<'_>>, &str)> {
    let function = unawaited(call.child("function").or_else(|| call.child("constructor"))?);
    match function.kind() {
        "member_expression" => Some((function.child("object"), function.child("property")?.text())),
        "identifier" | "import" => Some((None, function.text())),
        _ => None,
    }
}

/// The grammar reads `await f<T>()` as a call of `await f`, and `f<T>` before a template as one expression.
fn unawaited(function: Node<'_>) -> Node<'_> {
    let is_wrapper =
        |node: &Node| matches!(node.kind(), "await_expression" | "instantiation_expression" | "non_null_expression");
    std::iter::successors(Some(function), |node| node.first().filter(|_| is_wrapper(node))).last().unwrap_or(function)
}
