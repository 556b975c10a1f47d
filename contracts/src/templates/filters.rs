//! What the filters of Jinja and its kin do to a value, as JavaScript.

use std::borrow::Cow;

use super::expression::{Code, Tokens, is_name, is_plain_string, is_string, variable};
use crate::text::{is_word_char, listed};

/// They give some of a list's elements, in some order.
const SELECTORS: &str = "sort sort_natural reverse list unique uniq compact select reject selectattr rejectattr where \
    dictsort dictsortreversed slice shuffle";
/// They give one element.
const PICKERS: &str = "first last random min max";
/// They give one attribute of each element.
const PROJECTORS: &str = "map column";
const FALLBACKS: &str = "default d default_if_none";
/// Their first argument names an attribute, when it is in brackets and when it follows a colon.
const ATTRIBUTE_IN_BRACKETS: &str = "selectattr rejectattr groupby column";
const ATTRIBUTE_AFTER_COLON: &str = "dictsort dictsortreversed map sort sort_natural where reject uniq sum group_by";
/// `attribute=` is looked for no further than this.
const MOST_TOKENS: usize = 32;

pub(super) struct Filter<'a> {
    pub name: &'a str,
    /// The string that names a member of each element, with its quotes.
    attribute: Option<&'a str>,
}

impl<'a> Filter<'a> {
    /// Takes its name, and only looks at its arguments.
    pub fn take(tokens: &mut Tokens<'a>) -> Self {
        let name = tokens.take();
        let attribute = match tokens.next {
            ":" if listed(ATTRIBUTE_AFTER_COLON, name) => Some(tokens.second()),
            "(" if listed(ATTRIBUTE_IN_BRACKETS, name) && is_string(tokens.second()) => Some(tokens.second()),
            "(" => keyword_attribute(*tokens),
            _ => None,
        };
        Self { name, attribute: attribute.filter(|token| is_path(token)) }
    }

    /// Each of `arguments` follows a comma.
    pub fn apply(&self, mut value: Code<'a>, mut arguments: Code<'a>) -> Code<'a> {
        let text = |piece: &'static str| vec![Cow::from(piece)];
        let mut member = text("$it");
        if let Some(token) = self.attribute {
            member.extend([".".into(), token[1..token.len() - 1].into()]);
            arguments.iter_mut().filter(|piece| piece.as_ptr() == token.as_ptr()).for_each(|it| *it = "null".into());
        }
        if listed(FALLBACKS, self.name) && !arguments.is_empty() {
            return [text("("), value, text(" || ("), arguments.split_off(1), text("))")].concat();
        }
        let keeps_elements = listed(SELECTORS, self.name) || listed(PICKERS, self.name);
        let is_projection = listed(PROJECTORS, self.name) && self.attribute.is_some();
        if self.attribute.is_some() || keeps_elements && !arguments.is_empty() {
            // A number cannot be followed by a dot.
            value = if value == ["0"] { text("null") } else { value };
            let (arguments, method) = (std::mem::take(&mut arguments), if is_projection { "map" } else { "filter" });
            value = [value, vec![format!(".{method}(($it) => ").into()], member, arguments, text(")")].concat();
        }
        if listed(PICKERS, self.name) {
            [value, text("[0]")].concat()
        } else if keeps_elements || is_projection {
            value
        } else {
            [vec![format!("{}(", variable(self.name).concat()).into()], value, arguments, text(")")].concat()
        }
    }
}

fn keyword_attribute(mut tokens: Tokens<'_>) -> Option<&str> {
    tokens.take();
    for _ in 0..MOST_TOKENS {
        match tokens.take() {
            "(" | ")" => break,
            "attribute" if tokens.eat("=") => return Some(tokens.next),
            _ => {}
        }
    }
    None
}

/// Whether it is a string such as `"customer.email"`.
fn is_path(token: &str) -> bool {
    let is_step = |step: &str| is_name(step) && step.chars().all(is_word_char);
    is_string(token) && is_plain_string(token) && token[1..token.len() - 1].split('.').all(is_step)
}
