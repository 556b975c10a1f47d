//! Kysely's schema builder, where each call of a chain adds to the statement that the first began.

use crate::formats::orm::values::{choices, later_calls, returned, string_argument};
use crate::formats::sql::{enums, steps_on};
use crate::schema::{Action, Column, Step};
use crate::syntax::Node;
use crate::text::listed;

const OPENERS: &str = "createTable alterTable createType dropType";

pub(super) fn steps(call: Node) -> Option<Vec<Step>> {
    let method = call.called().filter(|method| listed(OPENERS, method) && call.arguments().count() == 1)?;
    let table = string_argument(call, 0)?;
    let mut links = later_calls(call).take_while(|link| link.called().is_some_and(|name| !listed(OPENERS, name)));
    let has = |names| links.clone().any(|link| link.called().is_some_and(|name| listed(names, name)));
    let opening = match method {
        "createType" => {
            return Some(vec![enums::creation(enums::named(table, choices(links.next()?.arguments().next()?)))]);
        }
        "dropType" => Some(Action::DropTable),
        "createTable" => Some(Action::CreateTable {
            columns: Vec::new(),
            if_missing: has("ifNotExists"),
            is_partial: has("as $call call"),
            is_temporary: has("temporary"),
        }),
        _ => None,
    };
    Some(steps_on(table, opening.into_iter().chain(links.filter_map(action))))
}

fn action(link: Node) -> Option<Action> {
    let (column, second) = (string_argument(link, 0)?.to_owned(), string_argument(link, 1));
    let callback = link.arguments().last().map(returned);
    let modifier = |names| callback?.chain().find(|it| it.called().is_some_and(|name| listed(names, name)));
    let (kind, required) = (second.map(str::to_lowercase), modifier("notNull primaryKey setNotNull").is_some());
    Some(match link.called()? {
        "addColumn" => {
            let path = modifier("references").and_then(|it| string_argument(it, 0)?.rsplit_once('.'));
            let target = path.map(|(table, _)| table.to_owned());
            Action::AddColumn(Column { kind, required, target, ..Column::named(&column) })
        }
        "modifyColumn" => Action::AlterColumn { column, kind, required: Some(required) },
        "alterColumn" => Action::AlterColumn {
            column,
            kind: modifier("setDataType").and_then(|it| string_argument(it, 0)).map(str::to_lowercase),
            required: modifier("setNotNull dropNotNull").map(|_| required),
        },
        "dropColumn" => Action::DropColumn(column),
        "renameColumn" => Action::RenameColumn { from: column, to: second?.to_owned() },
        "renameTo" => Action::RenameTable(column),
        _ => return None,
    })
}
