//! What a word is in a GraphQL document, from the tokens before it. The document may be unfinished.

use apollo_parser::{Lexer, TokenKind as Kind};

use crate::text::listed;

pub(super) const OPERATIONS: &str = "query mutation subscription";
const DEFINITIONS: &str = "type input enum interface union scalar extend schema directive";

/// One step from the top of a definition to a place in it.
#[derive(Debug, Clone, Copy)]
pub(super) enum Step<'a> {
    /// The root type of this kind of operation.
    Root(&'a str),
    Type(&'a str),
    /// What a field, an argument or an input's field leads to.
    Member(&'a str),
    /// The arguments of a field.
    Arguments(&'a str),
    Unknown,
}

#[derive(Debug)]
pub(super) enum Word<'a> {
    /// A field, an argument or an enum's value of what the steps lead to.
    Member(Vec<Step<'a>>),
    Type,
    /// Nothing of a schema's, and why.
    Inert(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Selections,
    /// Arguments, or an input object.
    Entries,
    List,
    Variables,
    Directive,
    /// The body of a definition in a schema.
    Schema,
}

struct Frame<'a> {
    within: Within,
    /// `None` if it is about the same type as the frame around it.
    step: Option<Step<'a>>,
    /// What a bracket that opened now would be about.
    next: Option<Step<'a>>,
}

#[derive(Default)]
struct Walk<'a> {
    frames: Vec<Frame<'a>>,
    /// The first word of the definition, and what its selections are about.
    keyword: Option<&'a str>,
    subject: Option<Step<'a>>,
    /// The last two tokens, the nearest first.
    before: [&'a str; 2],
}

/// What the word at `offset` is.
pub(super) fn word_at(document: &str, offset: usize) -> Word<'_> {
    let is_spacing = |kind| matches!(kind, Kind::Whitespace | Kind::Comment | Kind::Comma);
    // The lexer's own offsets are not to be relied on after an error.
    let place = |token: &str| (token.as_ptr() as usize).wrapping_sub(document.as_ptr() as usize);
    let tokens = Lexer::new(document).filter_map(Result::ok).filter(|token| !is_spacing(token.kind()));
    let mut tokens = tokens.take_while(|token| token.kind() != Kind::Eof).peekable();
    let mut walk = Walk::default();
    while let Some(token) = tokens.next_if(|token| place(token.data()) <= offset) {
        if token.kind() == Kind::Name {
            let word = walk.name(token.data(), tokens.peek().is_some_and(|next| next.kind() == Kind::Colon));
            if place(token.data()) == offset {
                return match word {
                    Word::Member(last) => {
                        Word::Member(walk.frames.iter().filter_map(|it| it.step).chain(last).collect())
                    }
                    other => other,
                };
            }
        } else {
            walk.mark(token.data());
        }
        walk.before = [token.data(), walk.before[0]];
    }
    Word::Inert("it is in a comment or a string of a GraphQL document")
}

impl<'a> Walk<'a> {
    /// For a member, gives only the steps beyond those of the frames.
    fn name(&mut self, name: &'a str, has_colon: bool) -> Word<'a> {
        let [last, earlier] = self.before;
        let Some(frame) = self.frames.last_mut().filter(|_| !matches!(last, "$" | "@")) else {
            return self.heading(name);
        };
        match frame.within {
            Within::Selections if last == "..." => Word::Inert("it names a fragment"),
            Within::Selections if last == "on" && earlier == "..." => {
                frame.next = Some(Step::Type(name));
                Word::Type
            }
            Within::Selections if has_colon => Word::Inert("it is an alias, which the query chooses"),
            Within::Entries | Within::List if !has_colon => Word::Member(frame.next.into_iter().collect()),
            Within::Selections | Within::Entries | Within::List => {
                frame.next = Some(Step::Member(name));
                Word::Member(Vec::new())
            }
            Within::Variables if matches!(last, ":" | "[") => {
                frame.next = Some(Step::Type(name));
                Word::Type
            }
            Within::Variables => Word::Member(frame.next.into_iter().collect()),
            Within::Schema if matches!(last, ":" | "[") && !has_colon => Word::Type,
            Within::Schema => Word::Inert("a schema declares it here"),
            Within::Directive => Word::Inert("it is in the arguments of a directive"),
        }
    }

    /// A name outside all brackets, or after a sigil.
    fn heading(&mut self, name: &'a str) -> Word<'a> {
        let [last, earlier] = self.before;
        if matches!(last, "$" | "@") {
            return Word::Inert("it names a variable or a directive");
        }
        let is_lower = name.starts_with(char::is_lowercase);
        let is_open = self.keyword.is_none_or(|keyword| listed(DEFINITIONS, keyword));
        if is_open && is_lower && (listed(OPERATIONS, name) || listed(DEFINITIONS, name) || name == "fragment") {
            (self.keyword, self.subject) = (Some(name), listed(OPERATIONS, name).then_some(Step::Root(name)));
        } else if last == "on" && self.keyword == Some("fragment") {
            self.subject = Some(Step::Type(name));
            return Word::Type;
        } else if matches!(last, "implements" | "&" | "|" | "=") || earlier == "extend" {
            return Word::Type;
        }
        Word::Inert("the document declares this name")
    }

    fn mark(&mut self, mark: &'a str) {
        let around = self.frames.last().map(|frame| (frame.within, frame.next));
        let is_schema = self.keyword.is_some_and(|keyword| listed(DEFINITIONS, keyword));
        let (within, step) = match (mark, around) {
            ("}" | ")" | "]", _) => {
                let closed = self.frames.pop();
                match (self.frames.last_mut(), closed) {
                    (None, _) if mark == "}" => (self.keyword, self.subject) = (None, None),
                    (Some(frame), _) if mark == "}" && frame.within == Within::Selections => {
                        frame.next = Some(Step::Unknown)
                    }
                    (Some(frame), Some(list)) if list.within == Within::Variables => frame.next = list.next,
                    _ => {}
                }
                return;
            }
            ("...", _) => return self.frames.last_mut().into_iter().for_each(|frame| frame.next = None),
            ("(", _) if self.before[1] == "@" => (Within::Directive, None),
            ("{" | "(" | "[", Some((within @ (Within::Schema | Within::Directive), _))) => (within, None),
            ("{" | "(", None) if is_schema => (Within::Schema, None),
            ("{", None) if self.keyword.is_none() => (Within::Selections, Some(Step::Root("query"))),
            ("{", None) => (Within::Selections, self.subject.or(Some(Step::Unknown))),
            ("(", None) => (Within::Variables, None),
            ("[", Some((Within::Variables, _))) if matches!(self.before[0], ":" | "[") => (Within::Variables, None),
            ("{", Some((Within::Selections, next))) => (Within::Selections, next),
            ("(", Some((_, Some(Step::Member(field))))) => (Within::Entries, Some(Step::Arguments(field))),
            ("{", Some((_, next))) => (Within::Entries, next),
            ("[", Some((_, next))) => (Within::List, next),
            ("(" | "[", _) => (Within::Entries, Some(Step::Unknown)),
            _ => return,
        };
        let next = (within == Within::Selections).then_some(Step::Unknown);
        self.frames.push(Frame { within, step, next });
    }
}
