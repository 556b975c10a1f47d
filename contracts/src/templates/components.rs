//! Vue, Svelte, Astro, Angular and the scripts of plain pages, as TypeScript.

use super::host::Host::Script;
use super::markup::{Attribute, Syntax, walk};
use super::writer::{Writer, first_word, tag, until};

pub(super) fn page(writer: &mut Writer) {
    walk(
        writer,
        writer.text,
        Vec::new(),
        &Syntax { has_braces: false, text: |_, rest| &rest[1..], element: |_, _| {} },
    );
}

pub(super) fn vue(writer: &mut Writer) {
    let syntax = Syntax { has_braces: false, text: |writer, rest| mustache(writer, rest, value), element: vue_element };
    walk(writer, writer.text, Vec::new(), &syntax);
}

pub(super) fn angular(writer: &mut Writer) {
    walk(writer, writer.text, Vec::new(), &Syntax { has_braces: false, text: angular_text, element: angular_element });
}

const SVELTE: Syntax = Syntax { has_braces: true, text: braces, element: svelte_element };

pub(super) fn svelte(writer: &mut Writer) {
    walk(writer, writer.text, Vec::new(), &SVELTE);
}

/// Its expressions may hold markup, which reads as JSX.
pub(super) fn astro(writer: &mut Writer) {
    let fenced = writer.text.trim_start_matches('\u{feff}').trim_start().strip_prefix("---");
    let (script, rest) = fenced.map_or(("", writer.text), |rest| until(rest, "\n---"));
    writer.extension = "tsx";
    walk(writer, rest, vec![script], &SVELTE);
}

fn value<'a>(writer: &mut Writer<'a>, code: &'a str) {
    let code = code.trim().trim_start_matches("...");
    if !code.is_empty() {
        writer.line(if code.starts_with('{') || code.starts_with("function") { "(%);" } else { "%;" }, &[code]);
    }
}

fn open_loop<'a>(writer: &mut Writer<'a>, name: &'a str, element: &'a str, items: &'a str) {
    writer.line("for (const % of %) {", &[if element.is_empty() { "_" } else { element }, items]);
    writer.open(name);
}

/// Opens a block in which these names hold what some other component gives.
fn open_slot<'a>(writer: &mut Writer<'a>, name: &'a str, parameters: &'a str) {
    writer.line("function slot(%) {", &[parameters]);
    writer.open(name);
}

fn mustache<'a>(writer: &mut Writer<'a>, rest: &'a str, write: fn(&mut Writer<'a>, &'a str)) -> &'a str {
    let Some((inside, after)) = rest.strip_prefix("{{").map(|rest| tag(rest, "{{", "}}")) else { return &rest[1..] };
    write(writer, inside);
    after
}

fn vue_element<'a>(writer: &mut Writer<'a>, attributes: &[Attribute<'a>]) {
    for Attribute { value, .. } in attributes.iter().filter(|it| it.name == "v-for") {
        let mut halves = [" in ", " of "].into_iter().map(|word| Script.split(value, word));
        if let Some((names, items)) = halves.find(|(_, items)| !items.is_empty()) {
            let names = names.strip_prefix('(').and_then(|names| names.strip_suffix(')')).unwrap_or(names);
            open_loop(writer, "", Script.split(names, ",").0, items);
        }
    }
    let is_slot =
        |it: &&Attribute| it.name.starts_with('#') || it.name.starts_with("v-slot") || it.name == "slot-scope";
    let is_bound = |it: &&Attribute| it.name.starts_with([':', '@']) || it.name.starts_with("v-") && it.name != "v-for";
    attributes.iter().filter(|it| is_bound(it) && !is_slot(it)).for_each(|it| value(writer, it.value));
    attributes.iter().filter(|it| is_slot(it) && !it.value.is_empty()).for_each(|it| open_slot(writer, "", it.value));
}

fn svelte_element<'a>(writer: &mut Writer<'a>, attributes: &[Attribute<'a>]) {
    for attribute in attributes {
        let mut rest = attribute.value;
        if let Some(name) = attribute.name.strip_prefix("let:") {
            open_slot(writer, "", rest.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(name));
            continue;
        }
        while let Some(at) = rest.find('{') {
            rest = braces(writer, &rest[at..]);
        }
    }
}

fn braces<'a>(writer: &mut Writer<'a>, rest: &'a str) -> &'a str {
    let Some((inside, after)) = rest.strip_prefix('{').and_then(|rest| writer.enclosed(rest, "}")) else {
        return &rest[1..];
    };
    let inside = inside.trim();
    let (name, code) = first_word(inside.get(1..).unwrap_or_default());
    match (inside.as_bytes().first(), name) {
        (Some(b'#'), "each") => {
            let (items, names) = Script.split(code, " as ");
            let (names, key) = Script.split(names.trim_start_matches("const as "), "(");
            open_loop(writer, name, Script.split(names, ",").0, items);
            value(writer, key.strip_suffix(')').unwrap_or(key));
        }
        (Some(b'#'), "snippet") => {
            open_slot(writer, name, until(code, "(").1.strip_suffix(')').unwrap_or_default());
        }
        (Some(b'#'), "await") => {
            let (promise, result) = Script.split(Script.split(code, " catch ").0.trim_end_matches(" then"), " then ");
            writer.open_scope(name);
            writer.line("const awaited = await %;", &[promise]);
            declare(writer, result, "awaited");
        }
        (Some(b'#'), _) => {
            value(writer, code);
            writer.open_scope(name);
        }
        (Some(b':'), "then") => declare(writer, code, "awaited"),
        (Some(b':'), "catch") => declare(writer, code, "helper()"),
        (Some(b'@'), "const") => writer.line("const %;", &[code]),
        (Some(b':'), _) => value(writer, first_word(code.trim_start()).1),
        (Some(b'@'), _) => value(writer, code),
        (Some(b'/'), _) if !name.is_empty() => writer.close(name),
        _ => value(writer, inside),
    }
    after
}

fn declare<'a>(writer: &mut Writer<'a>, pattern: &'a str, value: &'a str) {
    if !pattern.trim().is_empty() {
        writer.line("const % = %;", &[pattern, value]);
    }
}

/// The part of an Angular expression before its pipes.
fn unpiped(code: &str) -> &str {
    let mut at = 0;
    while let Some(bar) = Script.find(&code[at..], "|", false).map(|bar| at + bar) {
        if !code[bar..].starts_with("||") {
            return &code[..bar];
        }
        at = bar + 2;
    }
    code
}

/// `let item of items; trackBy: f`, `item of items; track item.id`, or `value; as name`.
fn angular_block<'a>(writer: &mut Writer<'a>, name: &'a str, code: &'a str) {
    let (head, options) = Script.split(code, ";");
    let (element, items) = Script.split(head.trim_start_matches("let "), " of ");
    if !items.is_empty() {
        open_loop(writer, name, element, unpiped(items));
        return value(writer, Script.split(options, ";").0.strip_prefix("track ").unwrap_or_default());
    }
    let (condition, alias) = Script.split(head, " as ");
    writer.open_scope(name);
    match options.strip_prefix("as ").unwrap_or(alias) {
        "" if condition.starts_with("let ") => writer.line("%;", &[condition]),
        "" => value(writer, unpiped(condition)),
        alias => declare(writer, alias, unpiped(condition)),
    }
}

fn angular_text<'a>(writer: &mut Writer<'a>, rest: &'a str) -> &'a str {
    let (name, after) = first_word(&rest[1..]);
    match (rest.as_bytes()[0], name) {
        (b'}', _) => writer.close("@"),
        (b'@', "let") => {
            let (code, after) = until(after, ";");
            writer.line("const %;", &[unpiped(code)]);
            return after;
        }
        (b'@', "if" | "else" | "for" | "switch" | "case") => {
            let opened = after.trim_start().trim_start_matches("if").trim_start().strip_prefix('(');
            let (code, after) = opened.and_then(|inside| writer.enclosed(inside, ")")).unwrap_or(("", after));
            angular_block(writer, "@", code);
            return after;
        }
        (b'@', "empty" | "default" | "defer" | "placeholder" | "loading" | "error") => writer.open_scope("@"),
        _ => return mustache(writer, rest, |writer, code| value(writer, unpiped(code))),
    }
    &rest[1..]
}

fn angular_element<'a>(writer: &mut Writer<'a>, attributes: &[Attribute<'a>]) {
    attributes.iter().filter(|it| it.name.starts_with('*')).for_each(|it| angular_block(writer, "", it.value));
    for &Attribute { name, value: mut rest } in attributes {
        if let Some(name) = name.strip_prefix("let-") {
            open_slot(writer, "", name);
        } else if name.starts_with(['[', '(']) {
            value(writer, unpiped(rest));
        } else {
            while let Some(at) = rest.find("{{") {
                rest = angular_text(writer, &rest[at..]);
            }
        }
    }
}
