//! Knex's schema builder.

use super::blueprint::Blueprint;
use crate::formats::orm::values::{resolved, string_argument};
use crate::formats::sql::steps_on;
use crate::names::qualified;
use crate::schema::{Action, Step};
use crate::syntax::{Form, Node};

const BLUEPRINT: Blueprint = Blueprint {
    is_strict: false,
    shorthands: &[
        ("increments", "id increments"),
        ("bigIncrements", "id bigincrements"),
        ("timestamps", "created_at timestamp?, updated_at timestamp?"),
    ],
};
/// How far back in a chain its `withSchema` is looked for.
const LONGEST_CHAIN: usize = 64;

pub(super) fn steps(call: Node) -> Option<Vec<Step>> {
    let method =
        call.called().filter(|method| method.contains("Table") || method.ends_with("View") || *method == "table")?;
    let scope = call.chain().take(LONGEST_CHAIN).find(|link| link.called() == Some("withSchema"));
    let table = &qualified(scope.and_then(|scope| string_argument(scope, 0)), string_argument(call, 0)?);
    let callback = call.arguments().nth(1).map(resolved).filter(|callback| callback.is(Form::Function));
    let action = match method {
        "createTable" => return Some(BLUEPRINT.create(table, callback?, false)),
        "createTableIfNotExists" => return Some(BLUEPRINT.create(table, callback?, true)),
        "table" | "alterTable" => return Some(BLUEPRINT.alter(table, callback?)),
        "dropTable" | "dropTableIfExists" => Action::DropTable,
        "renameTable" => Action::RenameTable(string_argument(call, 1)?.to_owned()),
        "createView" | "createMaterializedView" => Action::CreateView,
        "dropView" | "dropMaterializedView" => Action::DropView,
        _ => return None,
    };
    Some(steps_on(table, [action]))
}
