//! Enums, as tables whose columns are their values.

use super::cursor::Cursor;
use super::statement::steps_on;
use crate::schema::{Action, Column, ENUM_VALUE, Step, Table};
use crate::sql::{Kind, Token};

/// A column, with the enum that its type spells out.
pub(in crate::formats) struct Defined {
    pub column: Column,
    pub values: Option<Table>,
}

impl From<Column> for Defined {
    fn from(column: Column) -> Self {
        Self { column, values: None }
    }
}

impl Defined {
    pub fn split(all: impl IntoIterator<Item = Self>) -> (Vec<Column>, Vec<Table>) {
        let (columns, enums): (_, Vec<_>) = all.into_iter().map(|it| (it.column, it.values)).unzip();
        (columns, enums.into_iter().flatten().collect())
    }

    pub fn added_to(self, table: &str) -> Vec<Step> {
        steps_on(table, [Action::AddColumn(self.column)]).into_iter().chain(self.values.map(creation)).collect()
    }

    pub fn redefined_in(self, table: &str) -> Vec<Step> {
        let Column { name, kind, required, target, is_deprecated, .. } = self.column;
        let actions = [
            Some(Action::AlterColumn { column: name.clone(), kind, required: Some(required) }),
            target.map(|target| Action::Link { column: name.clone(), target }),
            is_deprecated.then_some(Action::Deprecate { column: name }),
        ];
        let values = self.values.map(|values| statement(values, false));
        steps_on(table, actions.into_iter().flatten()).into_iter().chain(values).collect()
    }

    pub fn replacing(self, table: &str, from: String) -> Vec<Step> {
        let rename = Action::RenameColumn { from, to: self.column.name.clone() };
        steps_on(table, [rename]).into_iter().chain(self.redefined_in(table)).collect()
    }
}

pub(in crate::formats) fn value(name: &str) -> Column {
    Column { kind: Some(ENUM_VALUE.to_owned()), ..Column::named(name) }
}

/// `None` stands for values that are computed.
pub(in crate::formats) fn named(name: &str, values: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> Table {
    let values: Vec<_> = values.into_iter().map(|name| Some(value(name?.as_ref()))).collect();
    let is_partial = values.iter().any(Option::is_none);
    Table { columns: values.into_iter().flatten().collect(), is_partial, ..Table::named(name) }
}

pub(in crate::formats) fn inline(
    table: &str,
    column: Column,
    values: impl IntoIterator<Item = Option<impl AsRef<str>>>,
) -> Defined {
    let values = named(&format!("{table}_{}", column.name), values);
    let column = Column { kind: Some("enum".to_owned()), target: Some(values.name.clone()), ..column };
    Defined { column, values: Some(values) }
}

/// It leaves alone a table that happens to have the same name.
pub(in crate::formats) fn creation(values: Table) -> Step {
    statement(values, true)
}

fn statement(Table { name, columns, is_partial, .. }: Table, if_missing: bool) -> Step {
    Step { table: name, action: Action::CreateTable { columns, if_missing, is_partial, is_temporary: false } }
}

/// The values between the parentheses of `ENUM (...)`.
pub(super) fn listed_values(tokens: &[Token]) -> Vec<Option<String>> {
    let is_computed = |token: &Token| token.kind == Kind::Hole || token.text.contains("??");
    let values = tokens.iter().filter(|token| !token.is(","));
    values.map(|token| Cursor(&[*token]).name().filter(|_| !is_computed(token))).collect()
}

pub(super) fn create_type(mut cursor: Cursor) -> Option<Step> {
    cursor.skip("if not exists");
    let name = cursor.table().filter(|_| cursor.eat("as") && cursor.eat("enum"))?;
    Some(creation(named(&name, listed_values(cursor.group()?))))
}

pub(super) fn alter_type(mut cursor: Cursor) -> Option<Step> {
    let table = cursor.table()?;
    let action = if cursor.eat("add") && cursor.eat("value") {
        cursor.skip("if not exists");
        Action::AddColumn(value(&listed_values(cursor.0.get(..1)?).pop()??))
    } else if !cursor.eat("rename") {
        return None;
    } else if cursor.eat("value") {
        Action::RenameColumn { from: cursor.name().filter(|_| cursor.eat("to"))?, to: cursor.name()? }
    } else {
        Action::RenameTable(cursor.eat("to").then(|| cursor.table())??)
    };
    Some(Step { table, action })
}
