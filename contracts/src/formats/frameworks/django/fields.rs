//! A field, which models and migrations write alike.

use crate::formats::frameworks::remarks::is_deprecated;
use crate::formats::frameworks::{flag, sized};
use crate::schema::{Column, FOREIGN_KEY};
use crate::syntax::{Form, Node};
use crate::text::identifiers;

const KEY_ENDINGS: [&str; 3] = ["ForeignKey", "OneToOneField", "ParentalKey"];
const RELATION_ENDINGS: [&str; 4] = ["ManyToManyField", "GenericRelation", "GenericForeignKey", "TaggableManager"];
/// The model that `settings.AUTH_USER_MODEL` names in most projects.
const USER_MODEL: &str = "User";

pub(super) fn is_field(call: Node) -> bool {
    let ends = |class: &str| KEY_ENDINGS.iter().chain(&RELATION_ENDINGS).any(|ending| class.ends_with(ending));
    call.called().is_some_and(|class| class.ends_with("Field") && class != "Field" || ends(class))
}

/// The column of the field `name`, which `call` makes and `declaration` holds.
pub(super) fn column(name: &str, call: Node, declaration: Node) -> Column {
    let class = call.called().unwrap_or_default();
    let has = |option| call.option(option).is_some();
    // A project's own classes show what they are by their options.
    let is_key = KEY_ENDINGS.iter().any(|ending| class.ends_with(ending)) || has("on_delete");
    let is_relation = RELATION_ENDINGS.iter().any(|ending| class.ends_with(ending))
        || !is_key && ["to", "related_name", "through"].into_iter().any(has);
    let is_set = |option| flag(call.option(option)) == Some(true);
    let own_name = call.option("db_column").and_then(Node::string);
    let (kind, target) = match (is_relation, is_key) {
        (true, _) => (None, related_model(call)),
        (_, true) => (Some(FOREIGN_KEY.to_owned()), related_model(call)),
        _ => {
            let kind = class.trim_end_matches("Field").to_lowercase();
            (Some(sized(&kind, call.option("max_length"))).filter(|_| !kind.is_empty()), choices(call))
        }
    };
    let usual_name = if is_key && !is_relation { format!("{name}_id") } else { name.to_owned() };
    Column {
        field: Some(name.to_owned()),
        required: !is_relation && !is_set("null"),
        is_unique: is_set("unique") || is_set("primary_key"),
        is_deprecated: is_deprecated(declaration, Some(call)),
        has_own_name: own_name.is_some(),
        reverse: call.option("related_name").and_then(Node::string).filter(|it| !it.ends_with('+')).map(Into::into),
        kind,
        target,
        ..Column::named(own_name.unwrap_or(&usual_name))
    }
}

/// `Book`, `library.Book` or `self`.
fn related_model(call: Node) -> Option<String> {
    let model =
        call.option("to").or_else(|| call.arguments().next()).filter(|_| call.called() != Some("GenericForeignKey"))?;
    let is_user = model.word() == "AUTH_USER_MODEL" || model.called() == Some("get_user_model");
    let is_named = matches!(model.form(), Form::Text | Form::Name | Form::Member);
    is_user.then_some(USER_MODEL).or(is_named.then(|| model.word())).map(Into::into)
}

/// `Status` of `choices=Status.choices`.
fn choices(call: Node) -> Option<String> {
    let choices = call.option("choices").filter(|choices| matches!(choices.form(), Form::Name | Form::Member))?;
    identifiers(choices.text()).rfind(|word| *word != "choices").map(Into::into)
}
