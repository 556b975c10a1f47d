//! Django, Jinja, Twig, Nunjucks, Liquid and Handlebars, as JavaScript.
//!
//! A condition is a statement of its own: it is no scope, and so cannot be left unbalanced.

use std::borrow::Cow;

use super::expression::{Code, Parser, is_name, is_string, variable, write};
use super::writer::{Writer, first_word, tag, until};

/// Words between the values of a tag.
const CONNECTIVES: [&str; 11] =
    ["with", "only", "and", "count", "trimmed", "context", "silent", "from", "by", "ignore", "missing"];

pub(super) fn translate(writer: &mut Writer) {
    let mut rest = writer.text;
    while let Some((_, after)) = rest.split_once('{') {
        rest = match after.as_bytes().first() {
            Some(b'{') if after.starts_with("{!--") => until(after, "--}}").1,
            Some(b'{') => {
                let (inside, after) = tag(after.trim_start_matches('{'), "{{", "}}");
                output(writer, inside.trim_matches(['-', '+', '~']));
                after
            }
            Some(b'%') => {
                let (inside, after) = tag(&after[1..], "{%", "%}");
                let (name, arguments) = first_word(inside.trim_matches(['-', '+', '~']).trim_start());
                if matches!(name, "comment" | "verbatim" | "raw") {
                    until(after, &format!("end{name}")).1
                } else {
                    statement(writer, name, arguments);
                    after
                }
            }
            Some(b'#') => {
                let (comment, after) = tag(&after[1..], "{#", "#}");
                if comment.is_empty() && after.starts_with('#') { &after[1..] } else { after }
            }
            _ => after,
        };
    }
}

fn output<'a>(writer: &mut Writer<'a>, inside: &'a str) {
    let (name, arguments) = first_word(inside.get(1..).unwrap_or_default());
    match inside.as_bytes().first() {
        // The blocks, comments and partials of Handlebars.
        Some(b'#') if name == "each" => {
            let (items, names) = until(arguments, " as ");
            let name =
                names_in(&mut Parser::new(names, None), "").into_iter().next().unwrap_or_else(|| variable("this"));
            bind(writer, "for", "for (const % of %) {", &name, Parser::new(items, None).value());
        }
        Some(b'/') if name == "each" => writer.close("for"),
        Some(b'/' | b'!') => {}
        Some(b'#' | b'>') => values(writer, Parser::new(arguments, None), false),
        _ => values(writer, Parser::new(inside, None), false),
    }
}

fn statement<'a>(writer: &mut Writer<'a>, name: &'a str, arguments: &'a str) {
    let mut parser = Parser::new(arguments, None);
    match name {
        "for" => {
            let mut names = names_in(&mut parser, "in");
            let items = parser.value();
            let pattern = if names.len() == 1 { names.remove(0) } else { listing("[", names, "]") };
            bind(writer, name, "for (const % of %) {", &pattern, items);
            parser.tokens.eat("if");
            parser.tokens.eat("reversed");
            values(writer, parser, false);
        }
        "with" | "blocktrans" | "blocktranslate" => {
            writer.open_scope(name);
            values(writer, parser, true);
        }
        "set" | "assign" => values(writer, parser, true),
        "macro" => {
            parser.tokens.take();
            write(writer, "function macro% {", &[&listing("(", names_in(&mut parser, ""), ")")]);
            writer.open(name);
        }
        "if" | "elif" | "elsif" | "elseif" | "unless" => write(writer, "%;", &[&parser.value()]),
        "block" | "load" | "import" | "from" | "extends" | "autoescape" | "filter" | "capture" | "templatetag" => {}
        _ => match name.strip_prefix("end") {
            Some(opener) => writer.close(opener),
            None => custom(writer, parser, arguments),
        },
    }
}

/// A tag's result, which `as` may name, is none of its arguments.
fn custom<'a>(writer: &mut Writer<'a>, parser: Parser<'a>, arguments: &'a str) {
    match arguments.rsplit_once(" as ").map(|(before, after)| (before, first_word(after.trim_start()))) {
        Some((before, (name, after))) if is_name(name) && !after.contains(['"', '\'']) => {
            values(writer, Parser::new(before, None), false);
            write(writer, "const % = helper();", &[&variable(name)]);
        }
        _ => values(writer, parser, false),
    }
}

/// One statement for each value. With `binds`, `name=value` and `value as name` declare the name.
fn values<'a>(writer: &mut Writer<'a>, mut parser: Parser<'a>, binds: bool) {
    while !parser.tokens.next.is_empty() {
        let (first, second) = (parser.tokens.next, parser.tokens.second());
        let mut name = None;
        if is_name(first) && matches!(second, "=" | ":") {
            name = Some(parser.tokens.take());
            parser.tokens.take();
        } else if !parser.tokens.starts_value() || CONNECTIVES.contains(&first) && !matches!(second, "." | "|" | "") {
            parser.tokens.take();
            continue;
        }
        let value = parser.value();
        if parser.tokens.eat("as") {
            name = Some(parser.tokens.take());
        }
        match name.filter(|name| binds && is_name(name)) {
            Some(name) => bind(writer, "", "const % = %;", &variable(name), value),
            // Alone, a string is prose or the name of a template or a view.
            None if value.len() == 1 && (is_string(&value[0]) || value[0] == "only") => {}
            None => write(writer, "%;", &[&value]),
        }
    }
}

/// Declares `names`, and opens `block` if there is one. The value may use an outer variable of the same name.
fn bind<'a>(writer: &mut Writer<'a>, block: &'a str, pattern: &str, names: &Code, mut value: Code<'a>) {
    let is_outer = |at: usize| is_name(&value[at]) && (at == 0 || value[at - 1] != ".") && names.contains(&value[at]);
    if (0..value.len()).any(is_outer) {
        let outer = vec![writer.temporary().into()];
        write(writer, "const % = %;", &[&outer, &std::mem::replace(&mut value, outer.clone())]);
        if block.is_empty() {
            writer.open_scope("");
        }
    }
    write(writer, pattern, &[names, &value]);
    if !block.is_empty() {
        writer.open(block);
    }
}

/// The names before `end`, without their default values.
fn names_in<'a>(parser: &mut Parser<'a>, end: &str) -> Vec<Code<'a>> {
    const MOST_NAMES: usize = 32;
    let mut names = Vec::new();
    while !parser.tokens.next.is_empty() && !parser.tokens.eat(end) {
        match parser.tokens.take() {
            "=" => drop(parser.value()),
            name if is_name(name) && names.len() < MOST_NAMES => names.push(variable(name)),
            _ => {}
        }
    }
    names
}

fn listing<'a>(opener: &'static str, names: Vec<Code<'a>>, closer: &'static str) -> Code<'a> {
    [vec![opener.into()], names.join(&Cow::from(", ")), vec![closer.into()]].concat()
}
