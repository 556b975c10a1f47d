//! Schemas that are built by calls, as in `z.object({ .. })`.

use super::Exports;
use super::types::base_name;
use crate::api::shapes::{ENUM, Field, Shape};
use crate::syntax::{Form, Node};
use crate::text::listed;

/// What code calls Zod, Valibot, Yup, Joi and TypeBox.
const BUILDERS: &str = "z zod v yup Joi Type";
/// Calls whose argument gives members.
const COMPOSERS: &str = "object strictObject looseObject extend safeExtend merge and or shape keys";
/// Calls after which the members are not those written before.
const RESHAPERS: &str = "pick omit transform pipe keyof";
const WRAPPERS: &str = "array record set optional nullable nullish";
const OPTIONALS: &str = "optional nullable nullish";
const DEEPEST: usize = 8;

impl<'a> Exports<'a> {
    /// Says whether the value is a schema with members.
    pub(super) fn validator(&mut self, shape: &mut Shape, value: Node<'a>) -> bool {
        let mut calls: Vec<_> = value.chain().filter_map(|link| Some((link.called()?, link))).collect();
        let Some(root) = value.chain().last().filter(|root| root.is(Form::Name)) else { return false };
        let is_built = listed(BUILDERS, root.word());
        let composes = |name: &str| if is_built { listed(COMPOSERS, name) || name == ENUM } else { name == "extend" };
        if calls.iter().any(|(name, _)| listed(RESHAPERS, name)) || !calls.iter().any(|(name, _)| composes(name)) {
            return false;
        }
        shape.bases.extend((!is_built).then(|| root.word().to_owned()));
        calls.reverse();
        for (name, argument) in calls.into_iter().filter_map(|(name, call)| Some((name, call.arguments().next()?))) {
            if name == ENUM && argument.is(Form::List) {
                ENUM.clone_into(&mut shape.value);
                argument.strings().for_each(|value| shape.add(Field::enum_value(value)));
                shape.bases.extend(argument.children().filter(|item| item.string().is_none()).map(base_name));
            } else if argument.is(Form::Map) && listed(COMPOSERS, name) {
                argument.children().for_each(|entry| self.entry(shape, entry));
            } else if listed(COMPOSERS, name) || name == ENUM {
                shape.bases.push(schema_name(argument));
            }
        }
        true
    }

    fn entry(&mut self, shape: &mut Shape, entry: Node<'a>) {
        let Some(name) = entry.name() else { return shape.bases.extend(entry.first().map(schema_name)) };
        let mut value = entry.children().last().unwrap_or(entry);
        let (mut kind, mut is_required, mut target) = (String::new(), true, None);
        for _ in 0..DEEPEST {
            let is_optional = |link: Node| link.called().is_some_and(|called| listed(OPTIONALS, called));
            is_required &= !kind.is_empty() || !value.chain().any(is_optional);
            let root = value.chain().last().unwrap_or(value);
            let Some(first) = value.chain().filter(|link| link.is(Form::Call) && listed(BUILDERS, root.text())).last()
            else {
                target = matches!(root.form(), Form::Name | Form::Shorthand).then(|| root.word().to_owned());
                kind += target.as_deref().unwrap_or("any");
                break;
            };
            let called = first.called().unwrap_or_default();
            match first.arguments().last().filter(|_| listed(WRAPPERS, called)) {
                Some(inner) => value = inner,
                None => {
                    kind += called;
                    if listed(COMPOSERS, called) || called == ENUM {
                        target = self.inline(shape, name, |exports, inner| {
                            if !exports.validator(inner, value) {
                                inner.bases.push(base_name(value));
                            }
                        });
                    }
                    break;
                }
            }
            if !listed(OPTIONALS, called) {
                kind += &format!("{called} of ");
            }
        }
        shape.add(Field { target, ..Field::new(name, &kind, is_required) });
    }
}

/// `User` of `User.shape`.
fn schema_name(node: Node) -> String {
    let name = base_name(node);
    name.strip_suffix(".shape").map(str::to_owned).unwrap_or(name)
}
