//! What one schema statement does, whether it names its table or stands in that table's block.

use crate::formats::frameworks::remarks::is_deprecated;
use crate::formats::frameworks::walk::Walk;
use crate::formats::frameworks::{flag, sized};
use crate::formats::marks_deprecation;
use crate::schema::{Action, Column, ENUM_VALUE};
use crate::syntax::{Form, Node};
use crate::text::listed;

/// The methods of a table's block, and the statements that they stand for.
const BLOCK_METHODS: &[(&str, &str)] = &[
    ("column", "add_column"),
    ("references belongs_to", "add_reference"),
    ("timestamps timestamps_with_timezone", "add_timestamps"),
    ("remove", "remove_columns"),
    ("remove_references remove_belongs_to", "remove_reference"),
    ("remove_timestamps", "remove_timestamps"),
    ("rename", "rename_column"),
    ("change", "change_column"),
    ("change_null", "change_column_null"),
];
/// Any other method of a table's block is a type.
const NOT_TYPES: &str = "index foreign_key change_default rename_index check_constraint exclusion_constraint \
    unique_constraint remove_index remove_foreign_key remove_check_constraint remove_exclusion_constraint \
    remove_unique_constraint validate_constraint validate_check_constraint";
const TIMESTAMPS: [&str; 2] = ["created_at", "updated_at"];

pub(super) struct Operation<'a, 't> {
    pub walk: &'a Walk<'t>,
    pub call: Node<'t>,
    /// Those after the table.
    pub arguments: &'a [Node<'t>],
}

impl<'t> Operation<'_, 't> {
    pub fn in_block(&self, method: &str) -> Option<Vec<Action>> {
        match BLOCK_METHODS.iter().find(|(methods, _)| listed(methods, method)) {
            Some((_, "add_reference")) => {
                Some(self.names().flat_map(|name| self.reference(name)).map(Action::AddColumn).collect())
            }
            Some((_, statement)) => self.on_table(statement),
            None if listed(NOT_TYPES, method) || method.ends_with('?') => None,
            None => Some(self.names().map(|name| Action::AddColumn(self.column(name, method))).collect()),
        }
    }

    pub fn on_table(&self, statement: &str) -> Option<Vec<Action>> {
        let text = |at: usize| self.arguments.get(at)?.string();
        let owned = |at| text(at).map(str::to_owned);
        let option = |name| self.walk.string(self.call.option(name)?).map(str::to_owned);
        let drop = |name: &str| Action::DropColumn(name.to_owned());
        Some(match statement {
            "drop_table" | "drop_join_table" | "drop_enum" => vec![Action::DropTable],
            "rename_table" | "rename_enum" => vec![Action::RenameTable(owned(0).or_else(|| option("to"))?)],
            "create_view" => vec![Action::CreateView],
            "drop_view" => vec![Action::DropView],
            "add_column" | "add_column_with_default" => vec![Action::AddColumn(self.column(text(0)?, text(1)?))],
            "add_reference" | "add_belongs_to" | "add_reference_concurrently" => {
                self.reference(text(0)?).into_iter().map(Action::AddColumn).collect()
            }
            "add_timestamps" | "add_timestamps_with_timezone" => {
                let stamp =
                    |name| Column { required: self.is_required() != Some(false), ..self.column(name, "datetime") };
                TIMESTAMPS.map(stamp).map(Action::AddColumn).into()
            }
            "remove_column" => vec![drop(text(0)?)],
            "remove_columns" => self.names().map(drop).collect(),
            "remove_reference" | "remove_belongs_to" => {
                self.reference(text(0)?).iter().map(|it| drop(&it.name)).collect()
            }
            "remove_timestamps" => TIMESTAMPS.map(drop).into(),
            "rename_column" | "rename_column_concurrently" => {
                vec![Action::RenameColumn { from: owned(0)?, to: owned(1)? }]
            }
            "change_column" => {
                let Column { name, kind, is_deprecated, .. } = self.column(text(0)?, text(1)?);
                let mark = is_deprecated.then(|| Action::Deprecate { column: name.clone() });
                std::iter::once(Action::AlterColumn { column: name, kind, required: self.is_required() })
                    .chain(mark)
                    .collect()
            }
            "change_column_null" => {
                let required = Some(!flag(self.arguments.get(1).copied())?);
                vec![Action::AlterColumn { column: owned(0)?, kind: None, required }]
            }
            "change_column_comment" if marks_deprecation(&owned(1).or_else(|| option("to"))?) => {
                vec![Action::Deprecate { column: owned(0)? }]
            }
            "add_enum_value" => {
                vec![Action::AddColumn(Column { kind: Some(ENUM_VALUE.to_owned()), ..Column::named(text(0)?) })]
            }
            "rename_enum_value" => vec![Action::RenameColumn { from: option("from")?, to: option("to")? }],
            _ => return None,
        })
    }

    fn names(&self) -> impl Iterator<Item = &'t str> {
        let opened = |&argument: &Node<'t>| argument.first().filter(|_| argument.is(Form::Spread)).unwrap_or(argument);
        self.arguments.iter().map(opened).flat_map(|argument| self.walk.value(argument).strings())
    }

    fn is_required(&self) -> Option<bool> {
        flag(self.call.option("null")).map(|nullable| !nullable)
    }

    fn column(&self, name: &str, kind: &str) -> Column {
        let list = if flag(self.call.option("array")) == Some(true) { "[]" } else { "" };
        let values = self.call.option("enum_type").and_then(Node::string);
        Column {
            kind: Some(sized(values.unwrap_or(kind), self.call.option("limit")) + list),
            required: self.is_required().unwrap_or(kind == "primary_key"),
            target: values.map(Into::into),
            is_deprecated: is_deprecated(self.call, Some(self.call)),
            ..Column::named(name)
        }
    }

    /// The key, after the column for its type if it is polymorphic.
    fn reference(&self, name: &str) -> Vec<Column> {
        let kind = self.call.option("type").and_then(Node::string).unwrap_or("bigint");
        let key = self.column(&format!("{name}_id"), kind);
        if self.call.option("polymorphic").is_some_and(|value| flag(Some(value)) != Some(false)) {
            return vec![self.column(&format!("{name}_type"), "string"), key];
        }
        let table = self.call.option("foreign_key").and_then(|key| key.option("to_table")?.string());
        vec![Column { target: Some(table.unwrap_or(name).to_owned()), ..key }]
    }
}
