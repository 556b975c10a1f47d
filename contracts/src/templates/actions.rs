//! Go templates, as JavaScript. The dot is `dot`, then `dot1` and so on where a block rebinds it. `$` is `root`.

use super::expression::{Code, Parser, is_string, write};
use super::writer::{Writer, tag, until};

/// The names of blocks that do and do not rebind the dot.
const REBINDING: &str = "with";
const PLAIN: &str = "if";

pub(super) fn translate(writer: &mut Writer) {
    let mut rest = writer.text;
    while let Some(at) = memchr::memmem::find(rest.as_bytes(), b"{{") {
        let after = rest[at..].trim_start_matches('{').trim_start_matches(['-', ' ']);
        rest = if after.starts_with("/*") {
            until(after, "*/").1
        } else {
            let (inside, after) = tag(after, "{{", "}}");
            action(writer, inside.trim_end_matches('-'));
            after
        };
    }
}

fn dot(writer: &Writer, inner: usize) -> String {
    match writer.names().filter(|name| *name == REBINDING).count() + inner {
        0 => "dot".to_owned(),
        depth => format!("dot{depth}"),
    }
}

fn action(writer: &mut Writer, inside: &str) {
    let mut tokens = Parser::new(inside, None).tokens;
    let is_else = tokens.eat("else");
    if is_else || tokens.next == "end" {
        writer.close_to(writer.depth().saturating_sub(1));
    }
    let keyword = tokens.next;
    if matches!(keyword, "if" | "range" | "with" | "define" | "block" | "template") {
        tokens.take();
    }
    if matches!(keyword, "define" | "block" | "template") && is_string(tokens.next) {
        tokens.take();
    }
    let (outer, inner) = (dot(writer, 0), vec![dot(writer, 1).into()]);
    let mut parser = Parser::new("", Some(&outer));
    parser.tokens = tokens;
    let declared = declared(&mut parser);
    let value = parser.value();
    match keyword {
        "" if is_else => writer.open_scope(PLAIN),
        "" | "end" | "break" | "continue" => {}
        "define" => writer.open_scope(PLAIN),
        "range" => {
            write(writer, "for (const % of %) {", &[declared.as_ref().unwrap_or(&inner), &value]);
            writer.open(REBINDING);
            declared.iter().for_each(|name| write(writer, "const % = %;", &[&inner, name]));
        }
        "with" | "block" => {
            writer.open_scope(REBINDING);
            write(writer, "const % = %;", &[&inner, &value]);
            declared.iter().for_each(|name| write(writer, "const % = %;", &[name, &inner]));
        }
        _ => {
            match &declared {
                Some(name) => write(writer, "const % = %;", &[name, &value]),
                None => write(writer, if keyword == "if" { "if (%) {" } else { "%;" }, &[&value]),
            }
            match (keyword, declared) {
                ("if", Some(_)) => writer.open_scope(PLAIN),
                ("if", None) => writer.open(PLAIN),
                _ => {}
            }
        }
    }
}

/// The variable that takes the value. Of `$index, $element :=`, that is the second.
fn declared<'a>(parser: &mut Parser<'a>) -> Option<Code<'a>> {
    let tokens = &mut parser.tokens;
    if tokens.next.starts_with('$') && tokens.second() == "," {
        tokens.take();
        tokens.take();
    }
    let name = (tokens.next.starts_with('$') && matches!(tokens.second(), ":=" | "=")).then(|| tokens.take())?;
    tokens.take();
    Some(vec![name.into()])
}
