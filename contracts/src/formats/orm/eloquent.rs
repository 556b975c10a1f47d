//! Eloquent models. They list no columns, so they only name a table and its relations.

use super::classes::attached;
use super::values::{returned, snake_case};
use crate::formats::Content;
use crate::schema::{Column, Nature, Table};
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

const ROOTS: &str = "Model Authenticatable Pivot MorphPivot Eloquent";
const RELATIONS: &str = "belongsTo belongsToMany hasOne hasMany hasOneThrough hasManyThrough morphTo morphOne morphMany \
    morphToMany morphedByMany";

pub(super) fn fits(path: &str, text: &str) -> bool {
    text.contains("Eloquent")
        || text.contains("Illuminate\\Foundation\\Auth")
        || path.contains("/Models/") && text.contains(" extends ")
}

pub(super) fn read(root: Node) -> Vec<Content> {
    vec![Content::Models(root.items().into_iter().filter(|item| item.is(Form::Class)).filter_map(model).collect())]
}

fn model(class: Node) -> Option<Table> {
    let members = class.child(Role::Body)?.items();
    let given = members.iter().find(|member| member.is(Form::Field) && member.name() == Some("table"));
    let name = given.and_then(|field| field.children().last()?.string()).unwrap_or_default();
    let columns = members.iter().filter_map(|member| relation(*member)).collect();
    let properties = members.iter().filter_map(|member| property(*member)).collect();
    let table = Table { model: Some(class.name()?.to_owned()), columns, properties, ..Table::named(name) };
    let is_shared = class.kind() == "trait_declaration" || class.children().any(|it| it.kind() == "abstract_modifier");
    let traits = members.iter().filter(|member| member.kind() == "use_declaration").flat_map(|it| it.children());
    let (roots, bases): (Vec<_>, _) = class.bases().chain(traits).map(Node::word).partition(|it| listed(ROOTS, it));
    let nature = if is_shared { Nature::Abstract } else { Nature::Undecided };
    Some(attached(table, nature, !roots.is_empty(), bases.into_iter().map(str::to_owned)))
}

fn relation(method: Node) -> Option<Column> {
    let name = method.name().filter(|_| method.is(Form::Function))?;
    let call = returned(method).chain().find(|link| link.called().is_some_and(|name| listed(RELATIONS, name)))?;
    let target = call.arguments().next().and_then(|class| class.child(Role::Object)).map(|it| it.word().to_owned());
    Some(Column { field: Some(name.to_owned()), target, ..Column::named(name) })
}

/// `full_name` of `getFullNameAttribute()`, `fullName(): Attribute` or `public $full_name`.
fn property(member: Node) -> Option<String> {
    let name = member.name()?;
    if !member.is(Form::Function) {
        return member.parent()?.text().starts_with("public").then(|| name.to_owned());
    }
    let is_accessor = member.child(Role::Type).is_some_and(|result| result.word() == "Attribute");
    let accessed = name.strip_prefix("get").and_then(|rest| rest.strip_suffix("Attribute"));
    accessed.or(is_accessor.then_some(name)).map(snake_case)
}
