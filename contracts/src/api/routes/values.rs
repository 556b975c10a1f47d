//! The text of a path or URL, as far as its own file tells.

use std::ops::Range;

use crate::names::words;
use crate::syntax::{File, Form, Node, Role};
use crate::text::{listed, whole_words};

/// Stands for what is computed.
pub(crate) const HOLE: char = '\u{1}';
const MOST_NODES: usize = 64;
const LONGEST_TEXT: usize = 2048;
const MOST_NAMESAKES: usize = 64;
/// Constants in other blocks are looked for this far into a file.
const HEAD_BYTES: usize = 16 * 1024;
const FORMATTERS: &str = "format sprintf formatted";
/// Calls whose value is their receiver, or else their argument.
const CONVERSIONS: &str = "tostring to_string to_s to_owned as_str into string clone freeze uri create parse url new";
const JOINERS: &str = "urljoin joinpath join";
const QUERY_WORDS: &str = "query qs querystring params search";

/// What declares or last assigned the variable that is called `name` at a node.
pub(crate) fn binding<'t>(at: Node<'t>, name: &str) -> Option<Node<'t>> {
    let is_visible = |declared: &Node| {
        let is_scope = |node: &Node| matches!(node.form(), Form::Function | Form::Class) || node.parent().is_none();
        let scope = declared.ancestry().skip(1).find(is_scope);
        let is_early = declared.range().end <= at.range().start;
        let is_shared = scope.is_some_and(|scope| !scope.is(Form::Function)) && !declared.contains(at);
        scope.is_some_and(|scope| scope.contains(at)) && (is_early || is_shared)
    };
    let earlier: Vec<_> = at.namesakes(name).take_while(|it| it.range().start < at.range().start).collect();
    let declarations = earlier.iter().rev().filter_map(|it| declaration(*it));
    declarations.take(MOST_NAMESAKES).find(is_visible).or_else(|| {
        let file = at.file();
        let is_set = |range: &Range<usize>| {
            let rest = file.text[range.end..].trim_start_matches(' ');
            rest.starts_with('=') && !rest.starts_with("==")
                || rest.starts_with(": ")
                    && rest.bytes().take(80).take_while(|&byte| byte != b'\n').any(|byte| byte == b'=')
        };
        let head = occurrences(file, name, 0..file.text.floor_char_boundary(HEAD_BYTES));
        head.filter(is_set).take(2).filter_map(|range| declaration(file.node_at(&range)?)).find(is_visible)
    })
}

/// The declaration whose name this is. A bare parameter is its own.
fn declaration(name: Node) -> Option<Node> {
    let parent = name.parent()?;
    match parent.form() {
        Form::Let | Form::Assign | Form::Field | Form::Parameter | Form::Loop if name.role() == Role::Name => {
            Some(parent)
        }
        Form::Parameters => Some(name),
        Form::Function if name.role() == Role::Parameters => Some(name),
        _ => None,
    }
}

/// What a variable, a field of `this` or an entry of a literal was given.
pub(crate) fn value_of(node: Node) -> Option<Node> {
    let is_own = |object: Node| object.is(Form::This) || listed(node.language().selves, object.text());
    match node.form() {
        Form::Name | Form::Shorthand => given(binding(node, node.text())?),
        Form::Member if node.child(Role::Object).is_some_and(is_own) => {
            given(binding(node, node.word()).filter(|declared| !declared.is(Form::Let))?)
        }
        Form::Member => {
            let table = value_of(node.child(Role::Object).filter(|object| object.is(Form::Name))?)?;
            let table = if table.is(Form::Cast) { table.child(Role::Value)? } else { table };
            table.option(node.word()).filter(|_| table.is(Form::Map))
        }
        _ => None,
    }
}

fn given(declared: Node) -> Option<Node> {
    declared.child(Role::Value).filter(|_| matches!(declared.form(), Form::Let | Form::Assign | Form::Field))
}

/// Where a part of a file has this whole word.
pub(crate) fn occurrences<'a>(
    file: &'a File,
    word: &'a str,
    within: Range<usize>,
) -> impl Iterator<Item = Range<usize>> {
    whole_words(file.text, word, within)
}

/// The value of a string expression.
#[derive(Default)]
pub(crate) struct Spelled {
    pub text: String,
    /// The code that computes its start, if that is computed.
    pub start: Option<String>,
    /// The offsets in `text` of the parts of the file that it was copied from.
    copies: Vec<(usize, Range<usize>)>,
    nodes: usize,
    /// The offset whose side of a choice is taken.
    focus: Option<usize>,
}

impl Spelled {
    pub fn of(node: Node) -> Self {
        Self::through(node, None)
    }

    pub fn through(node: Node, focus: Option<usize>) -> Self {
        let mut spelled = Self { focus, ..Self::default() };
        spelled.add(node);
        spelled
    }

    /// Where an offset of the file ended up.
    pub fn place(&self, offset: usize) -> Option<usize> {
        self.copies.iter().find(|(_, from)| from.contains(&offset)).map(|(at, from)| at + offset - from.start)
    }

    fn add(&mut self, node: Node) {
        self.nodes += 1;
        if self.nodes > MOST_NODES || node.range().len() > LONGEST_TEXT || self.add_known(node).is_none() {
            self.add_hole(node.text());
        }
    }

    fn add_hole(&mut self, code: &str) {
        let is_query = || {
            code.len() <= LONGEST_TEXT
                && (["'?", "\"?", "`?"].iter().any(|mark| code.contains(mark))
                    || words(code).last().is_some_and(|word| listed(QUERY_WORDS, word)))
        };
        if self.text.is_empty() {
            self.start = Some(code[..code.floor_char_boundary(LONGEST_TEXT)].to_owned());
        }
        let follows_word = self.text.ends_with(char::is_alphanumeric);
        self.text.push(if follows_word && is_query() { '?' } else { HOLE });
    }

    fn add_known(&mut self, node: Node) -> Option<()> {
        match node.form() {
            Form::Text => self.add_text(node),
            Form::Hole | Form::Cast => self.add(node.child(Role::Value).or(node.first())?),
            Form::Binary if node.is_concatenation() => node.children().for_each(|part| self.add(part)),
            Form::Binary if node.operator() == "%" => {
                let values = node.children().last()?;
                let values = if values.is(Form::List) { values.children().collect() } else { vec![values] };
                self.add_format(node.first()?, values)?;
            }
            Form::Choice => {
                let focus = self.focus?;
                self.add(node.children().find(|side| side.role() != Role::Condition && side.range().contains(&focus))?);
            }
            Form::Call | Form::New => self.add_call(node)?,
            Form::Member if listed(CONVERSIONS, node.word()) && node.language().has_bare_calls => {
                self.add(node.child(Role::Object)?);
            }
            _ => {
                let value = value_of(node)?;
                // `url += ..` gives the variable only the end of its value.
                let is_sum = value
                    .parent()
                    .is_some_and(|set| set.operator().len() == 2 && set.operator() != ":=" && set.is(Form::Assign));
                if let Some(earlier) = value.parent().and_then(|set| set.child(Role::Name)).filter(|_| is_sum) {
                    self.add(earlier);
                }
                self.add(value);
            }
        }
        Some(())
    }

    fn add_call(&mut self, call: Node) -> Option<()> {
        let (receiver, name) = call.callee()?;
        let mut arguments: Vec<_> = call.arguments().collect();
        if listed(FORMATTERS, name.word()) {
            let own = receiver.filter(|receiver| receiver.is(Form::Text));
            let format = own.or_else(|| (!arguments.is_empty()).then(|| arguments.remove(0)))?;
            return self.add_format(format, arguments);
        }
        let is_wrapper = words(name.word()).iter().any(|word| listed("url uri base endpoint route", word));
        match arguments[..] {
            [path, base] if name.word() == "URL" => [base, path].into_iter().for_each(|part| self.add(part)),
            [] if listed(CONVERSIONS, name.word()) => self.add(receiver?),
            [only] if listed(CONVERSIONS, name.word()) => self.add(only),
            [first, _, ..] if listed(JOINERS, name.word()) => {
                self.add(first);
                for &part in &arguments[1..] {
                    self.text.push('/');
                    self.add(part);
                }
            }
            // A project's own `apiUrl('/users')` puts a base before its argument.
            [path, ..] if is_wrapper && path.masked().text().trim_start().starts_with('/') => {
                self.add_hole("url");
                self.add(path);
            }
            _ => {
                let function = value_of(call.child(Role::Callee)?).filter(|it| it.is(Form::Function))?;
                self.add(function.child(Role::Body)?);
            }
        }
        Some(())
    }

    fn add_text(&mut self, text: Node) {
        let Range { mut start, end } = text.content();
        for hole in text.children() {
            // PHP's holes have no node that covers their braces.
            let is_braced = !hole.is(Form::Hole) && text.file().text[..hole.range().start].ends_with('{');
            self.copy(text, start..hole.range().start - usize::from(is_braced));
            self.add(hole);
            start = hole.range().end + usize::from(is_braced);
        }
        self.copy(text, start..end);
    }

    /// Fills in `%s`, `{}` and `{name}`.
    fn add_format(&mut self, format: Node, values: Vec<Node>) -> Option<()> {
        let format = if format.is(Form::Text) { format } else { value_of(format)? };
        format.string().filter(|text| text.len() <= LONGEST_TEXT)?;
        let (source, Range { mut start, end }) = (format.file().text, format.content());
        let mut values = values.into_iter();
        while let Some(open) = source[start..end].find(['%', '{']).map(|at| start + at) {
            let is_braced = source[open..].starts_with('{');
            let close = source[open..end].find(|c: char| if is_braced { c == '}' } else { c.is_ascii_alphabetic() });
            let Some(close) = close.map(|at| open + at) else { break };
            self.copy(format, start..open);
            let name = Some(&source[open + 1..close]).filter(|name| is_braced && name.starts_with(char::is_alphabetic));
            match name.map_or_else(|| values.next(), |name| given(binding(format, name)?)) {
                Some(value) => self.add(value),
                None => self.add_hole(name.unwrap_or_default()),
            }
            start = close + 1;
        }
        self.copy(format, start..end);
        Some(())
    }

    fn copy(&mut self, node: Node, range: Range<usize>) {
        self.copies.push((self.text.len(), range.clone()));
        self.text.push_str(node.file().text.get(range).unwrap_or_default());
    }
}
