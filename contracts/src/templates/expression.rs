//! The expressions of Jinja and Go templates, as JavaScript. Any text gives code that parses.

use std::borrow::Cow;

use super::filters::Filter;
use super::writer::Writer;
use crate::text::{is_word_char, past_string};

/// Bounds both nesting and chains of filters.
const DEEPEST: usize = 24;
const PAIRS: [&str; 10] = ["==", "!=", "<=", ">=", ":=", "//", "**", "??", "&&", "||"];
/// Their strings are prose, or the names of keys.
const TRANSLATORS: [&str; 12] =
    ["_", "t", "T", "tr", "Tr", "trans", "translate", "gettext", "ngettext", "i18n", "plural", "dict"];

/// A borrowed piece of the template is placed, and an owned one is not.
pub(super) type Code<'a> = Vec<Cow<'a, str>>;

#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    /// Empty at the end.
    pub next: &'a str,
    is_spaced: bool,
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub fn of(text: &'a str) -> Self {
        let rest = text.trim_start();
        let length = match rest.chars().next() {
            None => 0,
            Some('"' | '\'' | '`') => past_string(rest, 1, &rest[..1], true).unwrap_or(rest.len()),
            Some(first) if is_name(rest) || first.is_ascii_digit() => {
                rest.find(|it| !is_word_char(it) && it != '$').unwrap_or(rest.len())
            }
            Some(_) if PAIRS.iter().any(|pair| rest.starts_with(pair)) => 2,
            Some(first) => first.len_utf8(),
        };
        Self { next: &rest[..length], is_spaced: rest.len() < text.len(), rest: &rest[length..] }
    }

    pub fn second(self) -> &'a str {
        Self::of(self.rest).next
    }

    pub fn take(&mut self) -> &'a str {
        std::mem::replace(self, Self::of(self.rest)).next
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.next == token;
        if is_next {
            self.take();
        }
        is_next
    }

    fn eat_attached(&mut self, token: &str) -> bool {
        !self.is_spaced && self.eat(token)
    }

    pub fn starts_value(self) -> bool {
        self.next.starts_with(|first: char| is_word_char(first) || "$\"'`([{".contains(first))
    }
}

pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_' || first == '$')
}

pub(super) fn is_string(token: &str) -> bool {
    token.starts_with(['"', '\'', '`'])
}

/// A name that JavaScript keeps for itself gets a sigil.
pub(super) fn variable(name: &str) -> Code<'_> {
    #[rustfmt::skip]
    let is_reserved = matches!(
        name,
        "as" | "async" | "await" | "break" | "case" | "catch" | "class" | "const" | "continue" | "debugger" | "default"
            | "delete" | "do" | "else" | "enum" | "export" | "extends" | "finally" | "for" | "function" | "if" | "import"
            | "in" | "instanceof" | "interface" | "let" | "new" | "of" | "return" | "super" | "switch" | "this" | "throw"
            | "try" | "typeof" | "using" | "var" | "void" | "while" | "with" | "yield"
    );
    if is_reserved { vec!["$".into(), name.into()] } else { vec![name.into()] }
}

/// Writes `pattern` as a line, with one of `parts` for each `%`.
pub(super) fn write(writer: &mut Writer, pattern: &str, parts: &[&Code]) {
    for (at, piece) in pattern.split('%').enumerate() {
        writer.put(piece);
        parts.get(at).copied().into_iter().flatten().for_each(|piece| writer.put(piece));
    }
    writer.end_line();
}

pub(super) struct Parser<'a> {
    pub tokens: Tokens<'a>,
    /// What Go's dot is called. `None` in Jinja.
    dot: Option<&'a str>,
    code: Code<'a>,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, dot: Option<&'a str>) -> Self {
        Self { tokens: Tokens::of(text), dot, code: Vec::new(), depth: 0 }
    }

    /// The next expression, or `null`.
    pub fn value(&mut self) -> Code<'a> {
        self.expression();
        std::mem::take(&mut self.code)
    }

    fn put(&mut self, piece: &'a str) {
        self.code.push(piece.into());
    }

    fn expression(&mut self) {
        if self.depth >= DEEPEST {
            self.tokens.take();
            return self.put("null");
        }
        self.depth += 1;
        if self.dot.is_some() {
            self.pipeline()
        } else {
            self.operation()
        }
        self.depth -= 1;
    }

    fn operation(&mut self) {
        let start = self.code.len();
        self.filtered();
        loop {
            if self.tokens.next == "not" && self.tokens.second() == "in" {
                self.tokens.take();
            }
            let operator = match self.tokens.next {
                "or" | "||" | "??" => " || ",
                "and" | "&&" => " && ",
                "in" | "contains" => " in ",
                "==" | "is" => " == ",
                "!=" | "<" | ">" | "<=" | ">=" => " != ",
                "+" | "~" => " + ",
                "-" | "*" | "/" | "//" | "**" | "%" => " * ",
                _ => break,
            };
            self.put(operator);
            if self.tokens.take() == "is" {
                self.tokens.eat("not");
                self.tokens.take();
                self.put("true");
            } else {
                self.filtered();
            }
        }
        if matches!(self.tokens.next, "if" | "?") {
            let (is_postfix, length) = (self.tokens.take() == "if", self.code.len() - start);
            self.put(if is_postfix { "" } else { " ? " });
            self.expression();
            if is_postfix {
                self.put(" ? ");
                self.code[start..].rotate_left(length);
            }
            self.put(" : ");
            if self.tokens.eat("else") || self.tokens.eat(":") { self.expression() } else { self.put("null") }
        }
    }

    fn filtered(&mut self) {
        while matches!(self.tokens.next, "not" | "!" | "-") {
            self.tokens.take();
            self.put("!");
        }
        let start = self.code.len();
        self.term();
        for _ in 0..DEEPEST {
            if self.tokens.next != "|" || !is_name(self.tokens.second()) {
                break;
            }
            self.tokens.take();
            let filter = Filter::take(&mut self.tokens);
            let end = self.code.len();
            if self.tokens.eat_attached(":") {
                self.put(", ");
                self.term();
            } else if self.tokens.eat_attached("(") {
                self.list(")", ", ");
            }
            self.blank_prose(filter.name, start);
            let (arguments, value) = (self.code.split_off(end), self.code.split_off(start));
            self.code.extend(filter.apply(value, arguments));
        }
    }

    fn end_call(&mut self, callee: &str, start: usize) {
        self.blank_prose(callee, start);
        self.put(")");
    }

    fn blank_prose(&mut self, callee: &str, start: usize) {
        if TRANSLATORS.contains(&callee) {
            self.code[start..].iter_mut().filter(|piece| is_string(piece)).for_each(|piece| *piece = "''".into());
        }
    }

    /// The values up to `closer`, without the keys and keywords before them.
    fn list(&mut self, closer: &str, mut separator: &'static str) {
        while !self.tokens.next.is_empty() && !self.tokens.eat(closer) {
            if self.tokens.starts_value() && !matches!(self.tokens.second(), "=" | ":") {
                self.put(std::mem::replace(&mut separator, ", "));
                self.expression();
            } else {
                self.tokens.take();
            }
        }
    }

    fn brackets(&mut self, opener: &'static str, closer: &'static str, ends: &str) {
        self.put(opener);
        let length = self.code.len();
        self.list(ends, "");
        if self.code.len() == length {
            self.put("null");
        }
        self.put(closer);
    }

    /// A name, a literal or brackets, with the members and calls attached to it.
    fn term(&mut self) {
        let mut name = self.tokens.next;
        if let Some(dot) = self.dot.filter(|_| name == ".") {
            self.put(dot);
            let after = Tokens::of(self.tokens.rest);
            if after.is_spaced || !is_name(after.next) {
                self.tokens.take();
                return;
            }
            self.tokens.is_spaced = false;
        } else if !self.tokens.starts_value() {
            return self.put("null");
        } else {
            match self.tokens.take() {
                "(" if self.dot.is_some() => {
                    self.put("(");
                    self.expression();
                    self.tokens.eat(")");
                    self.put(")");
                }
                "(" => self.brackets("(", ")", ")"),
                "[" => self.brackets("[", "]", "]"),
                "{" => self.brackets("[", "]", "}"),
                "$" => self.put("root"),
                "None" | "none" | "nil" => self.put("null"),
                _ if is_name(name) => self.code.extend(variable(name)),
                _ if is_string(name) => self.put(if is_plain_string(name) { name } else { "''" }),
                _ => {
                    while !self.tokens.is_spaced && self.tokens.next == "." && !is_name(self.tokens.second()) {
                        self.tokens.take();
                        self.tokens.take();
                    }
                    return self.put("0");
                }
            }
        }
        loop {
            if self.tokens.eat_attached(".") {
                name = self.tokens.next;
                if is_name(name) {
                    self.code.extend([".".into(), self.tokens.take().into()]);
                } else if name.starts_with(|first: char| first.is_ascii_digit()) {
                    self.tokens.take();
                    self.put("[0]");
                }
            } else if self.dot.is_none() && self.tokens.eat_attached("[") {
                self.brackets("[", "]", "]");
            } else if self.dot.is_none() && self.tokens.eat_attached("(") {
                let start = self.code.len();
                self.put("(");
                self.list(")", "");
                self.end_call(name, start);
            } else {
                return;
            }
        }
    }

    /// Go's commands, each of which takes the value of the one before as its last argument.
    fn pipeline(&mut self) {
        let start = self.code.len();
        self.command(Vec::new());
        for _ in 0..DEEPEST {
            if !self.tokens.eat("|") {
                break;
            }
            let piped = self.code.split_off(start);
            self.command(piped);
        }
    }

    fn command(&mut self, piped: Code<'a>) {
        let has_argument = |tokens: &mut Tokens| {
            tokens.eat("-");
            tokens.starts_value() || tokens.next == "."
        };
        let (start, callee) = (self.code.len(), self.tokens.next);
        if callee == "index" && piped.is_empty() {
            self.tokens.take();
            self.term();
            while has_argument(&mut self.tokens) {
                self.put("[");
                self.term();
                self.put("]");
            }
            return;
        }
        self.term();
        let name = self.code.last().cloned().unwrap_or_default();
        if is_name(callee) && !callee.starts_with('$') && name == callee {
            // A function is no field, whatever it is called.
            self.code[start..].iter_mut().for_each(|piece| *piece = piece.to_string().into());
        }
        let mut separator = "(";
        while has_argument(&mut self.tokens) {
            self.put(std::mem::replace(&mut separator, ", "));
            self.term();
        }
        if !piped.is_empty() {
            self.put(std::mem::replace(&mut separator, ", "));
            self.code.extend(piped);
        }
        if separator != "(" {
            self.end_call(&name, start);
        }
    }
}

/// Whether JavaScript reads a string as the template does.
pub(super) fn is_plain_string(token: &str) -> bool {
    token.len() > 1 && token.ends_with(&token[..1]) && !token.contains(['\n', '\r', '\\']) && !token.contains("${")
}
