//! Laravel's `Schema` facade.

use super::blueprint::Blueprint;
use crate::formats::orm::values::{items, string, string_argument};
use crate::formats::sql::steps_on;
use crate::schema::{Action, Step};
use crate::syntax::{Form, Node};

const BLUEPRINT: Blueprint = Blueprint {
    is_strict: true,
    shorthands: &[
        ("id", "id bigincrements"),
        ("uuid", "uuid uuid"),
        ("ulid", "ulid ulid"),
        ("ipAddress", "ip_address ipaddress"),
        ("macAddress", "mac_address macaddress"),
        ("rememberToken", "remember_token string(100)?"),
        ("softDeletes softDeletesTz softDeletesDatetime", "deleted_at timestamp?"),
        ("timestamps timestampsTz nullableTimestamps datetimes", "created_at timestamp?, updated_at timestamp?"),
        ("morphs numericMorphs", "*_type string, *_id unsignedbiginteger"),
        ("nullableMorphs nullableNumericMorphs", "*_type string?, *_id unsignedbiginteger?"),
        ("uuidMorphs ulidMorphs", "*_type string, *_id uuid"),
        ("nullableUuidMorphs nullableUlidMorphs", "*_type string?, *_id uuid?"),
    ],
};

pub(super) fn steps(call: Node) -> Option<Vec<Step>> {
    let is_schema = |link: Node| link.called().unwrap_or(link.word()).eq_ignore_ascii_case("schema");
    call.chain().skip(1).take(2).find(|link| is_schema(*link))?;
    let (table, second) = (string_argument(call, 0)?, call.arguments().nth(1));
    let callback = second.filter(|callback| callback.is(Form::Function));
    Some(match call.called()? {
        "create" => BLUEPRINT.create(table, callback?, false),
        "table" => BLUEPRINT.alter(table, callback?),
        "drop" | "dropIfExists" => steps_on(table, [Action::DropTable]),
        "rename" => steps_on(table, [Action::RenameTable(string(second?)?.to_owned())]),
        "dropColumns" => {
            steps_on(table, items(second?).into_iter().filter_map(string).map(|name| Action::DropColumn(name.into())))
        }
        _ => return None,
    })
}
