//! Blade, as PHP.

use super::embedded::php_tag;
use super::writer::{Writer, first_word, tag, until};
use crate::text::is_word_char;

/// Tags whose `:name` attributes hold PHP. On any other tag they are a script's.
const COMPONENTS: [&str; 4] = ["x-", "x:", "livewire:", "flux:"];

pub(super) fn translate(writer: &mut Writer) {
    let (mut rest, mut is_in_component) = (writer.text, false);
    while let Some(at) = rest.bytes().position(|byte| matches!(byte, b'{' | b'@' | b'<' | b'>' | b':')) {
        let (before, after) = (&rest[..at], &rest[at + 1..]);
        rest = match rest.as_bytes()[at] {
            b'{' if after.starts_with("{--") => until(after, "--}}").1,
            b'{' if after.starts_with('{') => echo(writer, tag(after.trim_start_matches('{'), "{{", "}}")),
            b'{' if after.starts_with("!!") => echo(writer, tag(&after[2..], "{!!", "!!}")),
            b'@' if after.starts_with(['@', '{']) => &after[1..],
            b'@' if !before.ends_with(is_word_char) => directive(writer, after),
            b'<' if after.starts_with('?') => php_tag(writer, &after[1..]),
            b':' if is_in_component && before.ends_with(char::is_whitespace) => attribute(writer, after),
            b'<' | b'>' if !before.ends_with(['-', '=']) => {
                is_in_component = COMPONENTS.iter().any(|prefix| after.starts_with(prefix));
                after
            }
            _ => after,
        };
    }
}

fn echo<'a>(writer: &mut Writer<'a>, (value, after): (&'a str, &'a str)) -> &'a str {
    writer.line("%;", &[value]);
    after
}

fn attribute<'a>(writer: &mut Writer<'a>, rest: &'a str) -> &'a str {
    let after = rest.trim_start_matches(|it: char| is_word_char(it) || it == '-' || it == '.');
    match after.get(..2) {
        Some("=\"" | "='") => echo(writer, until(&after[2..], &after[1..2])),
        _ => after,
    }
}

fn directive<'a>(writer: &mut Writer<'a>, rest: &'a str) -> &'a str {
    let (name, rest) = first_word(rest);
    let opened = rest.trim_start_matches([' ', '\t']).strip_prefix('(').filter(|_| !name.starts_with("end"));
    let Some((arguments, after)) = opened.and_then(|inside| writer.enclosed(inside, ")")) else {
        match name {
            "verbatim" => return until(rest, "@endverbatim").1,
            "php" => {
                let (code, after) = until(rest, "@endphp");
                writer.statements(code);
                return after;
            }
            "endforeach" | "endforelse" => writer.close("foreach"),
            _ => {}
        }
        return rest;
    };
    match name {
        "foreach" | "forelse" => {
            writer.line("foreach (%) {", &[arguments]);
            writer.open("foreach");
        }
        "for" => writer.line("for (%) {}", &[arguments]),
        "php" => writer.statements(arguments),
        "use" => writer.line("use %;", &[until(arguments, ",").0.trim().trim_matches(['\'', '"'])]),
        // Anything else names a view or a section, or is a rule of a style sheet.
        _ if !arguments.contains(['$', '(']) && !arguments.contains("::") || name == "media" || name == "supports" => {}
        "if" | "elseif" | "unless" | "while" | "switch" | "case" => writer.line("%;", &[arguments]),
        _ => writer.line("helper(%);", &[arguments]),
    }
    after
}
