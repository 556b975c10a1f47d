//! What a model or a concern adds to a table that is declared elsewhere: its class, associations, properties and ignored columns.

use crate::formats::Content;
use crate::formats::frameworks::{flag, has_any};
use crate::migration::Migration;
use crate::schema::{Base, Class, Column, ModelKind, Nature, Table};
use crate::syntax::{Form, Node, Role};
use crate::text::{identifiers, listed};

const ASSOCIATIONS: &str = "belongs_to has_one has_many has_and_belongs_to_many";
const PROPERTY_MAKERS: &str = "attr_accessor attr_reader delegate";
/// These take the new name first.
const ALIAS_MAKERS: &str = "alias_attribute alias_method";
const ROOTS: &str = "ApplicationRecord ActiveRecord::Base ::ApplicationRecord ::ActiveRecord::Base";
const MARKS: &[&str] =
    &["Record", "belongs_to", "has_one", "has_many", "has_and_", "table_name", "ignored_columns", "Concern"];
/// Associations can stand in blocks such as `included` and `with_options`.
const DEEPEST: usize = 4;

pub(in crate::formats::frameworks) fn fits(path: &str, text: &str) -> bool {
    let is_subclass = || text.lines().any(|line| line.trim_start().starts_with("class ") && line.contains(" < "));
    (path.starts_with("models/") || path.contains("/models/"))
        && Migration::at(path).is_none()
        && (has_any(text, MARKS) || is_subclass())
}

pub(in crate::formats::frameworks) fn read(root: Node) -> Vec<Content> {
    vec![Content::Models(root.descendants().filter(|node| node.is(Form::Class)).map(model).collect())]
}

fn model(node: Node) -> Table {
    let written_outer = node.child(Role::Name).and_then(|name| name.child(Role::Object)).map(Node::word);
    let outer = written_outer.or_else(|| node.ancestry().nth(2).filter(|outer| outer.is(Form::Class))?.name());
    let mut class = Class {
        kind: ModelKind::Attached,
        nature: if node.kind() == "module" { Nature::Abstract } else { Nature::Undecided },
        is_rooted: node.bases().any(|base| listed(ROOTS, base.text())),
        bases: node.bases().filter(|base| !listed(ROOTS, base.text())).map(base).collect(),
        outer: outer.map(Into::into),
        ..Class::default()
    };
    let mut table = Table { model: node.name().map(Into::into), ..Table::default() };
    describe(node, &mut table, &mut class, 0);
    Table { class: Some(Box::new(class)), ..table }
}

fn base(reference: Node) -> Base {
    Base { name: reference.word().to_owned(), module: String::new() }
}

fn describe(holder: Node, table: &mut Table, class: &mut Class, depth: usize) {
    for item in holder.child(Role::Body).into_iter().flat_map(Node::children) {
        let value = item.child(Role::Value);
        let symbols = || item.arguments().flat_map(Node::strings).map(str::to_owned);
        match item.name().filter(|_| matches!(item.form(), Form::Call | Form::Assign)).unwrap_or_default() {
            "table_name" => table.name = value.and_then(Node::string).unwrap_or_default().to_owned(),
            "abstract_class" if flag(value) == Some(true) => class.nature = Nature::Abstract,
            "ignored_columns" => {
                let names = value.into_iter().flat_map(Node::descendants).filter_map(Node::string);
                table.columns.extend(names.map(|name| Column { is_deprecated: true, ..Column::named(name) }));
            }
            "include" => class.bases.extend(item.arguments().map(base)),
            name if listed(ASSOCIATIONS, name) => table.columns.extend(association(item)),
            name if listed(PROPERTY_MAKERS, name) && item.option("prefix").is_none() => {
                table.properties.extend(symbols());
            }
            name if listed(ALIAS_MAKERS, name) => table.properties.extend(symbols().take(1)),
            "store_accessor" => table.properties.extend(symbols().skip(1)),
            "store" => {
                table.properties.extend(item.option("accessors").into_iter().flat_map(Node::strings).map(Into::into))
            }
            _ if item.kind() == "method" => table.properties.extend(item.name().map(Into::into)),
            _ => {
                let block = item.child(Role::Block).filter(|_| depth < DEEPEST);
                block.into_iter().for_each(|block| describe(block, table, class, depth + 1));
            }
        }
    }
}

fn association(call: Node) -> Option<Column> {
    let name = call.arguments().next()?.string()?;
    let class = ["class_name", "source_type", "source"].iter().find_map(|option| call.option(option)?.string());
    let target = identifiers(class.unwrap_or(name)).next_back().filter(|_| call.option("polymorphic").is_none());
    Some(Column { field: Some(name.to_owned()), target: target.map(Into::into), ..Column::named(name) })
}
