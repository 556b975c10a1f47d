//! What a class says of itself as a Django model.

use super::fields::{column, is_field};
use crate::formats::frameworks::flag;
use crate::formats::frameworks::python::{Module, assignments, members, setting};
use crate::schema::{Base, Class, Nature, Table};
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

/// Django's own models, other than `Model`, that projects extend.
const ABSTRACT_MODELS: &str = "AbstractUser AbstractBaseUser PermissionsMixin";

pub(in crate::formats::frameworks) fn describe<'t>(
    module: &Module<'t>,
    node: Node<'t>,
    table: &mut Table,
    class: &mut Class,
) {
    let is_django = |source: &Base| source.module.starts_with("django.") && !source.module.contains("forms");
    let is_root = |base: &Base| base.name == "Model" && (is_django(base) || base.module == "models");
    class.is_rooted = class.bases.iter().any(|it| is_root(it) || is_django(it) && listed(ABSTRACT_MODELS, &it.name));
    class.bases.retain(|base| !is_root(base));
    // A query expression has a field for its result.
    for assignment in assignments(node).filter(|assignment| assignment.name() != Some("output_field")) {
        let Some((name, value)) = assignment.name().zip(assignment.child(Role::Value)) else { continue };
        let wrapped = value.arguments().next().filter(|inner| is_field(*inner) && !is_field(value));
        let call = wrapped.unwrap_or(value);
        if is_field(call) || call.option("on_delete").is_some() {
            class.has_fields |= is_django(&module.source(call));
            class.has_key |= flag(call.option("primary_key")) == Some(true);
            let mut column = column(name, call, assignment);
            column.is_deprecated |= value.called() == Some("deprecate_field");
            table.columns.push(column);
        } else if value.is(Form::Null) {
            class.hidden.push(name.to_owned());
        } else if value.is(Form::Call) {
            table.unread.push(name.to_owned());
        }
    }
    let Some(meta) = members(node).find(|member| member.is(Form::Class) && member.name() == Some("Meta")) else {
        return;
    };
    let text = |name| setting(meta, name).and_then(|value| module.constants.string(value));
    table.name = text("db_table").map(|name| name.replace('"', "")).unwrap_or_default();
    class.app = text("app_label").map(Into::into);
    if flag(setting(meta, "abstract")) == Some(true) {
        class.nature = Nature::Abstract;
    } else if flag(setting(meta, "proxy")) == Some(true) {
        class.nature = Nature::Proxy;
    }
}
