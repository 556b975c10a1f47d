//! The members of classes, structs, enums and type literals.

use std::sync::Arc;

use super::Exports;
use super::conventions::{
    has_modifier, is_called_by_framework, is_decorated, is_deprecated, is_object_method, is_public, is_transient,
    wire_name,
};
use super::types::{Signature, Type, alternatives, base_name, element, path_of};
use crate::api::shapes::{ENUM, Field, Shape, Standing};
use crate::formats::accessed;
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

const ENUM_BASES: &str = "Enum IntEnum StrEnum IntFlag Flag TextChoices IntegerChoices";
const DATA_BASES: &str = "BaseModel BaseSettings RootModel TypedDict NamedTuple Schema Struct Protocol ABC";
/// Decorators that give accessors to a private field, or to all those of a class.
const ACCESSOR_MAKERS: &str = "Data Getter Value";
const BUILDER_MAKERS: &str = "Builder SuperBuilder";
const BUILDER_METHODS: [&str; 2] = ["builder", "toBuilder"];
/// A method is compared with no more private fields than this.
const MOST_FIELDS: usize = 256;
const PROPERTY_DECORATORS: &str = "property cached_property computed_field";
/// Ruby's calls that declare attributes.
const ATTRIBUTE_MAKERS: &str = "attr_accessor attr_reader attr_writer const prop attribute";
const CONSTRUCTORS: &str = "constructor __construct __init__ initialize";

impl<'a> Exports<'a> {
    /// Says whether the class describes data.
    pub(super) fn class(&mut self, shape: &mut Shape, class: Node<'a>) -> bool {
        if class.bases().any(|base| listed(ENUM_BASES, base.word())) {
            ENUM.clone_into(&mut shape.value);
        }
        shape.bases.extend(class.bases().filter(|base| !base.is(Form::Arguments)).map(base_name));
        for component in class.child(Role::Parameters).into_iter().flat_map(Node::children) {
            self.field(shape, component);
        }
        let has_accessors = is_decorated(class, ACCESSOR_MAKERS);
        if is_decorated(class, BUILDER_MAKERS) {
            shape.hidden.extend(BUILDER_METHODS.map(str::to_owned));
        }
        let mut is_private = false;
        for item in class.child(Role::Body).into_iter().flat_map(Node::items) {
            match item.form() {
                // Ruby's `private` holds for all that follows.
                Form::Name if listed("private protected public", item.text()) => is_private = item.text() != "public",
                _ if is_private => {
                    let names = item.name().into_iter().chain(item.arguments().filter_map(Node::string));
                    shape.hidden.extend(names.map(str::to_owned));
                }
                _ if shape.value == ENUM => add_enum_value(shape, item),
                Form::Let | Form::Field if has_made_getter(item, has_accessors) => self.made_getter(shape, item),
                _ => self.member(shape, item),
            }
        }
        if class.language().name == "python" && shape.standing == Standing::Public && may_be_a_model(shape, class) {
            shape.standing = Standing::Heir;
        }
        // An ORM's subclass, a form or a serializer declares its fields in ways of its own.
        let is_annotated = shape.fields.iter().any(|field| !field.kind.is_empty() && !field.kind.starts_with('('));
        class.language().name != "python" || is_annotated || shape.fields.is_empty() && shape.hidden.is_empty()
    }

    pub(super) fn alias(&mut self, shape: &mut Shape, aliased: Node<'a>) {
        let (options, _) = alternatives(aliased);
        if !options.is_empty() && options.iter().all(|option| option.string().is_some()) {
            ENUM.clone_into(&mut shape.value);
            return options.into_iter().for_each(|option| shape.add(Field::enum_value(option.word())));
        }
        for option in options.into_iter().filter(|option| !option.is(Form::Collection)) {
            match element(option).unwrap_or(option) {
                literal if literal.is(Form::Shape) => self.literal(shape, literal),
                other => shape.bases.push(base_name(other)),
            }
        }
    }

    fn literal(&mut self, shape: &mut Shape, literal: Node<'a>) {
        literal.items().into_iter().for_each(|item| self.member(shape, item));
    }

    pub(super) fn member(&mut self, shape: &mut Shape, item: Node<'a>) {
        let is_flattened = || item.decorators().iter().any(|it| it.text().contains("flatten"));
        match (item.form(), item.name()) {
            // Go embeds a type by naming it, and a mapped type may stand for any members.
            (Form::Field, None) => shape.bases.extend(item.child(Role::Type).map(base_name)),
            (Form::Name | Form::Member, _) => shape.bases.push(base_name(item)),
            _ if listed("index_signature use_declaration", item.kind()) => shape.bases.push(base_name(item)),
            (Form::Field, _) if is_flattened() => {
                shape.bases.extend(item.child(Role::Type).and_then(element).map(base_name))
            }
            (Form::Call, _) if item.called() == Some("include") => shape.bases.extend(item.arguments().map(base_name)),
            (Form::Call, _) if item.called().is_some_and(|called| listed(ATTRIBUTE_MAKERS, called)) => {
                item.arguments().filter_map(Node::string).for_each(|name| shape.add(Field::new(name, "", true)));
            }
            (Form::Function, Some(name)) if listed(CONSTRUCTORS, name) || name == shape.name => {
                self.constructor(shape, item)
            }
            (Form::Function | Form::Field | Form::Let | Form::Assign, Some(name)) => match item.form() {
                // Its getter has no column behind it.
                _ if !is_public(item, false) && !item.is(Form::Function) && is_transient(item) => {}
                _ if !is_public(item, false) => shape.hidden.push(name.to_owned()),
                Form::Function if is_called_by_framework(item) || is_object_method(item, name) => {}
                Form::Function => add_method(shape, item, name),
                Form::Assign if item.child(Role::Type).is_none() => shape.hidden.push(name.to_owned()),
                _ => self.field(shape, item),
            },
            _ => {}
        }
    }

    /// Its parameters may be fields too, and so is whatever it assigns.
    fn constructor(&mut self, shape: &mut Shape, function: Node<'a>) {
        for parameter in function.child(Role::Parameters).into_iter().flat_map(Node::children) {
            if has_modifier(parameter, "private protected") {
                shape.hidden.extend(parameter.name().map(str::to_owned));
            } else if has_modifier(parameter, "public readonly") {
                self.field(shape, parameter);
            }
        }
        let assigned = function.descendants().filter(|node| node.is(Form::Member) && node.role() == Role::Name);
        shape.hidden.extend(assigned.map(|member| member.word().to_owned()));
    }

    /// The getter of `boolean isOpen` is `isOpen()`, which reads `open`.
    fn made_getter(&mut self, shape: &mut Shape, declaration: Node<'a>) {
        let known = shape.fields.len();
        self.field(shape, declaration);
        for field in shape.fields[known..].iter_mut().filter(|it| it.value == "boolean" && it.alias.is_none()) {
            if let Some(name) = accessed(&field.name, &["is"]) {
                Arc::make_mut(field).name = name;
            }
        }
    }

    fn field(&mut self, shape: &mut Shape, declaration: Node<'a>) {
        let written = declaration.annotation().map(Type::of);
        let (wire, is_deprecated) = (wire_name(declaration), is_deprecated(declaration));
        let is_computed = is_transient(declaration);
        let names = declaration
            .children()
            .filter(|child| child.role() == Role::Name && child.kind() != "computed_property_name");
        for (at, name) in names.enumerate() {
            let is_marked = declaration.file().text[name.range().end..].starts_with('?');
            let (name, wire) = (name.word(), wire.unwrap_or(name.word()));
            let mut field =
                Field { alias: (wire != name).then(|| name.to_owned()), is_deprecated, ..Field::new(wire, "", true) };
            field.is_computed = is_computed;
            if let Some(written) = &written {
                field.value = Field::new(name, &written.shown, !is_marked).value;
                (field.kind, field.is_required) = (written.essence.clone(), !is_marked && !written.is_optional);
                field.target = match written.element {
                    Some(literal) if literal.is(Form::Shape) && at == 0 => {
                        self.inline(shape, wire, |exports, inner| exports.literal(inner, literal))
                    }
                    other => other.and_then(path_of),
                };
            }
            shape.add(field);
        }
    }
}

/// Whether only its ancestors can tell a Python class from an ORM's model.
fn may_be_a_model(shape: &Shape, class: Node) -> bool {
    shape.fields.iter().all(|field| field.is_computed)
        && !shape.bases.is_empty()
        && !class.bases().any(|base| listed(DATA_BASES, base.word()))
}

fn add_enum_value(shape: &mut Shape, item: Node) {
    let name = match item.form() {
        Form::Name => Some(item.word()),
        Form::Field | Form::Pair | Form::Assign => item.name(),
        _ => None,
    };
    if let Some(name) = name {
        shape.add(Field { is_deprecated: is_deprecated(item), ..Field::enum_value(name) });
    }
}

fn has_made_getter(field: Node, class_has_accessors: bool) -> bool {
    field.language().name == "java"
        && (class_has_accessors && !has_modifier(field, "static") || is_decorated(field, ACCESSOR_MAKERS))
}

/// A getter is the field that it reads, so that one can take the other's place.
fn add_method(shape: &mut Shape, method: Node, name: &str) {
    let accessed = |prefixes: &[&str]| accessed(name, prefixes).filter(|_| method.language().has_accessors);
    if accessed(&["set"]).is_some() || has_modifier(method, "set") {
        return;
    }
    let takes_nothing = method.child(Role::Parameters).and_then(Node::first).is_none();
    // As a record's accessor is.
    let is_named_for_field =
        method.language().name == "java" && takes_nothing && shape.hidden.iter().take(MOST_FIELDS).any(|it| it == name);
    let is_property = is_named_for_field || has_modifier(method, "get") || is_decorated(method, PROPERTY_DECORATORS);
    let property = accessed(&["get", "is"]).filter(|_| takes_nothing).or(is_property.then(|| name.to_owned()));
    let result = method.child(Role::Type).map(Type::of);
    let field = match (property, &result) {
        (Some(name), Some(it)) => Field { value: it.shown.clone(), ..Field::new(&name, &it.essence, !it.is_optional) },
        (Some(name), None) => Field::new(&name, "", true),
        (None, _) => {
            let Signature { shown, essence } = Signature::of(method);
            Field { value: shown, ..Field::new(name, &essence, true) }
        }
    };
    let target = result.and_then(|result| path_of(result.element?));
    shape.add(Field { target, is_deprecated: is_deprecated(method), is_computed: true, ..field });
}
