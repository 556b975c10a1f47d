//! The callback that Knex and Laravel hand a table to: `table.string("email").nullable()`.

use crate::formats::marks_deprecation;
use crate::formats::orm::values::{choices, items, later_calls, sized, snake_case, string, string_argument};
use crate::formats::sql::enums::{self, Defined};
use crate::formats::sql::steps_on;
use crate::names::other_numbers;
use crate::schema::{Action, Column, Step};
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

/// Any other method that is given a name makes a column, unless it starts with `drop`.
const NOT_COLUMNS: &str = "index unique primary fullText spatialIndex vectorIndex rawIndex renameIndex comment engine charset \
    collate collation inherits temporary check checkIn checkPositive checkNegative checkBetween queryContext";

pub(super) struct Blueprint {
    /// Columns are `NOT NULL` unless they say otherwise.
    pub is_strict: bool,
    /// Methods that add columns of their own naming, as `name type` with a `?` if it is nullable. `*` stands for
    /// the argument, which also replaces the name of a lone column. With `drop` before it, a method drops them.
    pub shorthands: &'static [(&'static str, &'static str)],
}

impl Blueprint {
    pub fn create(&self, table: &str, callback: Node, if_missing: bool) -> Vec<Step> {
        let (steps, is_partial) = self.run(table, callback);
        let creation = Action::CreateTable { columns: Vec::new(), if_missing, is_partial, is_temporary: false };
        steps_on(table, [creation]).into_iter().chain(steps).collect()
    }

    pub fn alter(&self, table: &str, callback: Node) -> Vec<Step> {
        self.run(table, callback).0
    }

    /// Also says whether the callback does something to the table that cannot be read.
    fn run(&self, table: &str, callback: Node) -> (Vec<Step>, bool) {
        let parameter = callback.child(Role::Parameters).map(|list| list.first().unwrap_or(list));
        let Some(name) = parameter.map(|it| it.child(Role::Name).unwrap_or(it)) else { return (Vec::new(), true) };
        let (mut steps, mut is_partial) = (Vec::new(), false);
        for mention in own_nodes(callback).into_iter().filter(|node| node.is(Form::Name) && node.text() == name.text())
        {
            if mention.role() == Role::Name || mention == name {
                continue;
            }
            let read = later_calls(mention).next().and_then(|call| self.call(table, call));
            is_partial |= read.is_none();
            steps.extend(read.into_iter().flatten());
        }
        (steps, is_partial)
    }

    fn call(&self, table: &str, call: Node) -> Option<Vec<Step>> {
        let (method, first) = (call.called()?, string_argument(call, 0));
        let dropped = method.strip_prefix("drop");
        if let Some((_, columns)) = self.shorthands.iter().find(|(names, _)| listed(names, dropped.unwrap_or(method))) {
            let columns = shorthand(columns, first)?.into_iter();
            return Some(match dropped {
                Some(_) => steps_on(table, columns.map(|column| Action::DropColumn(column.name))),
                None => columns.flat_map(|column| modified(table, column.into(), call)).collect(),
            });
        }
        let column = first.map(str::to_owned);
        let action = match method {
            "dropColumn" | "dropColumns" | "dropConstrainedForeignId" => {
                let names = call.arguments().flat_map(items).filter_map(string);
                return Some(steps_on(table, names.map(|name| Action::DropColumn(name.to_owned()))));
            }
            "dropForeignIdFor" | "dropConstrainedForeignIdFor" => Action::DropColumn(model_key(call)?.name),
            "foreignIdFor" => return Some(modified(table, model_key(call)?.into(), call)),
            "renameColumn" => Action::RenameColumn { from: column?, to: string_argument(call, 1)?.to_owned() },
            "rename" => Action::RenameTable(column?),
            "setNullable" | "dropNullable" => {
                Action::AlterColumn { column: column?, kind: None, required: Some(dropped.is_some()) }
            }
            "foreign" => match column.zip(target(call, first.unwrap_or_default())) {
                Some((column, target)) => Action::Link { column, target },
                None => return Some(Vec::new()),
            },
            // It takes a column out of the blueprint, not out of the table.
            "removeColumn" => return None,
            _ if dropped.is_some() || listed(NOT_COLUMNS, method) => return Some(Vec::new()),
            _ => return Some(modified(table, self.column(table, method, call)?, call)),
        };
        Some(steps_on(table, [action]))
    }

    fn column(&self, table: &str, method: &str, call: Node) -> Option<Defined> {
        let (name, kind) = match method {
            "addColumn" => (string_argument(call, 1)?, string_argument(call, 0)?),
            "specificType" => (string_argument(call, 0)?, string_argument(call, 1).unwrap_or(method)),
            _ => (string_argument(call, 0)?, method),
        };
        let kind = Some(sized(kind, call.arguments()));
        let column = Column { kind, required: self.is_strict, ..Column::named(name) };
        Some(match call.arguments().nth(1).filter(|_| listed("enum enu", method)) {
            Some(values) => enums::inline(table, column, choices(values)),
            None => column.into(),
        })
    }
}

/// In the order of the text, without what is inside another function.
fn own_nodes(function: Node) -> Vec<Node> {
    let (mut nodes, mut open) = (Vec::new(), vec![function.children()]);
    while let Some(children) = open.last_mut() {
        match children.find(|child| !child.is(Form::Function)) {
            Some(child) => {
                nodes.push(child);
                open.push(child.children());
            }
            None => drop(open.pop()),
        }
    }
    nodes
}

fn shorthand(columns: &str, argument: Option<&str>) -> Option<Vec<Column>> {
    let column = |definition: &str| {
        let (name, kind) = definition.trim().split_once(' ')?;
        let name = match argument {
            Some(argument) if name.contains('*') => &name.replace('*', argument),
            None if name.contains('*') => return None,
            _ => argument.filter(|_| !columns.contains(',')).unwrap_or(name),
        };
        let required = !kind.ends_with('?');
        Some(Column { kind: Some(kind.trim_end_matches('?').to_owned()), required, ..Column::named(name) })
    };
    columns.split(',').map(column).collect()
}

/// The column of `foreignIdFor(User::class)`.
fn model_key(call: Node) -> Option<Column> {
    let model = call.arguments().next()?.child(Role::Object)?.word();
    let name = string_argument(call, 1).map_or_else(|| snake_case(model) + "_id", str::to_owned);
    let (kind, target) = (Some("foreignid".to_owned()), Some(model.to_owned()));
    Some(Column { kind, target, required: true, ..Column::named(&name) })
}

/// Adds or redefines a column, as the calls after the one that names it say.
fn modified(table: &str, mut defined: Defined, call: Node) -> Vec<Step> {
    let (column, mut is_change) = (&mut defined.column, false);
    for modifier in later_calls(call) {
        let argument = modifier.arguments().next();
        match modifier.called().unwrap_or_default() {
            "nullable" => column.required = argument.is_some_and(|flag| flag.text() == "false"),
            "notNullable" | "notNull" => column.required = true,
            "primary" => (column.required, column.is_unique) = (true, true),
            "unique" => column.is_unique = true,
            "default" | "defaultTo" => column.default = argument.map(|value| value.word().to_owned()),
            "comment" => column.is_deprecated = argument.and_then(string).is_some_and(marks_deprecation),
            "change" | "alter" => is_change = true,
            _ => {}
        }
    }
    column.target = target(call, &column.name).or(column.target.take());
    if is_change { defined.redefined_in(table) } else { defined.added_to(table) }
}

fn target(call: Node, column: &str) -> Option<String> {
    let named = |modifier: Node| match (modifier.called()?, string_argument(modifier, 0)) {
        ("on" | "inTable" | "constrained", Some(table)) => Some(table.to_owned()),
        ("constrained", None) => plural(column.strip_suffix("_id")?),
        ("references", Some(path)) => Some(path.rsplit_once('.')?.0.to_owned()),
        _ => None,
    };
    later_calls(call).find_map(named)
}

fn plural(noun: &str) -> Option<String> {
    other_numbers(noun).into_iter().find(|other| other.len() > noun.len())
}
