//! Uses in GraphQL documents, in files of their own or in strings.

mod walk;

use datum_core::{Change, Contract, ContractId, ContractKind};

use self::walk::{OPERATIONS, Step, Word, word_at};
use super::spot::{Refers, Spot};
use crate::api::shapes::{GRAPHQL_FILES, GRAPHQL_ROOTS, arguments_name, pascal_case};
use crate::syntax::{Form, Node};
use crate::text::{extension, is_word_char, line_end, listed};

/// What code calls to make a document of a string.
const TAGS: &str = "gql graphql";
/// A hit that is further into one definition is not traced, which bounds the work for a file.
const LONGEST_DEFINITION: usize = 16 * 1024;
const OPENINGS: [&str; 9] =
    ["query", "mutation", "subscription", "fragment ", "type ", "input ", "enum ", "interface ", "extend "];

/// `None` if the spot is not in a GraphQL document.
pub(super) fn judge(spot: &Spot, change: &Change, evidence: &mut Vec<String>) -> Option<Refers> {
    let schema = Schema { spot };
    let masked;
    let (document, offset) = if listed(GRAPHQL_FILES, extension(spot.path)) {
        (spot.text, spot.range.start)
    } else {
        let string = spot.node().filter(|node| node.is(Form::Text))?;
        let whole = string.concatenation();
        // Most strings can be turned away without a copy, and a long one is not worth one for each hit.
        whole.literal().text().contains('{').then_some(())?;
        let (document, start) = if whole.literal().range().len() > LONGEST_DEFINITION {
            (string.word(), string.content().start)
        } else {
            masked = whole.masked();
            (masked.text(), masked.span.start)
        };
        (is_tagged(whole) || schema.is_document(document)).then_some(())?;
        (document, spot.range.start.checked_sub(start)?)
    };
    let (refers, why) = if !schema.states(change) {
        (Refers::No, "it is in a GraphQL document, and the change is not to a GraphQL schema".to_owned())
    } else if change.subject().name != spot.word() {
        (Refers::No, format!("GraphQL spells it {}", change.subject().name))
    } else if let Some(start) = definition_start(document, offset) {
        schema.weigh(word_at(&document[start..], offset - start), change)
    } else {
        (Refers::Perhaps, "it is too far into a GraphQL definition to trace".to_owned())
    };
    evidence.push(why);
    Some(refers)
}

fn is_tagged(string: Node) -> bool {
    let call = string.ancestry().skip(1).find(|parent| !parent.is(Form::Arguments));
    call.and_then(Node::called).is_some_and(|called| TAGS.split(' ').any(|tag| tag == called))
        || string.is(Form::Text) && string.word().trim_start().starts_with("#graphql")
}

/// A place before `offset` that is outside all definitions.
fn definition_start(document: &str, offset: usize) -> Option<usize> {
    let from = document.ceil_char_boundary(offset.saturating_sub(LONGEST_DEFINITION));
    let before = document.get(from..offset)?;
    let opens = |&at: &usize| {
        let is_after_block = document[from..at].trim_end().ends_with('}') && document[..at].ends_with("\n\n");
        (is_after_block || from > 0) && OPENINGS.iter().any(|opening| document[at..].starts_with(opening))
    };
    let mut lines = before.rmatch_indices('\n').map(|(at, _)| from + at + 1);
    lines.find(opens).or((from == 0).then_some(0))
}

/// The GraphQL types of a surface, which may or may not have the changes.
struct Schema<'a> {
    spot: &'a Spot<'a>,
}

impl<'a> Schema<'a> {
    /// Whether a string plainly holds an operation or a fragment.
    fn is_document(&self, text: &str) -> bool {
        let mut text = text.trim_matches(|character: char| character.is_whitespace() || character == '?');
        while text.starts_with('#') {
            text = text[line_end(text, 0)..].trim_start();
        }
        if !text.ends_with('}') {
            return false;
        }
        let (keyword, rest) = split_word(text);
        let (name, rest) = split_word(rest);
        let selects =
            |rest: &str| rest.strip_prefix('{').is_some_and(|it| !split_word(it).0.is_empty() || it.contains("..."));
        match keyword {
            "fragment" => split_word(rest).0 == "on" && !name.is_empty(),
            "" => text.strip_prefix('{').map(split_word).is_some_and(|(field, rest)| {
                rest.starts_with(['{', '(']) && self.target(&self.root("query"), field).is_some()
            }),
            _ => {
                let has_variables = rest.strip_prefix('(').is_some_and(|it| it.trim_start().starts_with('$'));
                OPERATIONS.split(' ').any(|it| it == keyword) && (has_variables || selects(rest))
            }
        }
    }

    /// Whether the change is to a GraphQL schema. One in a source file's string goes by a plain name, beside a root.
    fn states(&self, change: &Change) -> bool {
        let is_script = |path: &str| listed("ts mts js mjs cjs py", extension(path));
        let has_scripted_root = || self.contract(&self.root("query")).is_some_and(|it| is_script(&it.source));
        change.contract.kind == ContractKind::Api
            && !change.contract.name.contains('.')
            && change
                .sources
                .iter()
                .any(|it| listed(GRAPHQL_FILES, extension(it)) || is_script(it) && has_scripted_root())
    }

    fn weigh(&self, word: Word, change: &Change) -> (Refers, String) {
        let name = self.spot.word();
        match (word, &change.member) {
            (Word::Inert(why), _) => (Refers::No, why.to_owned()),
            (Word::Type, None) => (Refers::Yes, format!("the GraphQL document names the type {name}")),
            (Word::Type, Some(_)) => (Refers::No, "it names a GraphQL type here, not a member".to_owned()),
            (Word::Member(_), None) => (Refers::No, "it names a member here, not a GraphQL type".to_owned()),
            (Word::Member(steps), Some(_)) => match self.follow(&steps) {
                Some(owner) if self.names(&owner).any(|it| it == change.contract.name) => {
                    (Refers::Yes, format!("`{name}` is a member of the GraphQL type {owner}"))
                }
                Some(owner) => (Refers::No, format!("`{name}` is a member of another GraphQL type, {owner}")),
                None => (Refers::Perhaps, format!("it is not certain which GraphQL type `{name}` is a member of")),
            },
        }
    }

    /// The name of the type that the steps lead to.
    fn follow(&self, steps: &[Step]) -> Option<String> {
        steps.iter().fold(None, |owner, step| match *step {
            Step::Root(operation) => Some(self.root(operation)),
            Step::Type(name) => Some(name.to_owned()),
            Step::Member(name) => self.target(&owner?, name),
            Step::Arguments(field) => Some(arguments_name(&owner?, field)),
            Step::Unknown => None,
        })
    }

    fn root(&self, operation: &str) -> String {
        self.target(GRAPHQL_ROOTS, operation).unwrap_or_else(|| pascal_case(operation))
    }

    /// The type of a member, under its old name or its new one.
    fn target(&self, owner: &str, member: &str) -> Option<String> {
        let contract = self.names(owner).find_map(|name| self.contract(name))?;
        let renames =
            self.spot.changes.iter().filter(|it| it.member.is_some() && it.contract.name == contract.name.name);
        let found =
            std::iter::once(member).chain(other_names(renames, member)).find_map(|name| contract.member(name))?;
        Some(found.target.as_ref()?.name.clone())
    }

    /// A type's name, and what it was or will be.
    fn names<'n>(&'n self, name: &'n str) -> impl Iterator<Item = &'n str> {
        let renames =
            self.spot.changes.iter().filter(|it| it.member.is_none() && it.contract.kind == ContractKind::Api);
        std::iter::once(name).chain(other_names(renames, name))
    }

    fn contract(&self, name: &str) -> Option<&'a Contract> {
        self.spot.surface.contracts.get(&ContractId::new(ContractKind::Api, name))
    }
}

fn other_names<'a>(changes: impl Iterator<Item = &'a Change>, name: &'a str) -> impl Iterator<Item = &'a str> {
    changes.filter_map(move |change| {
        let (old, new) = (change.subject().name.as_str(), change.successor()?);
        if old == name { Some(new) } else { (new == name).then_some(old) }
    })
}

/// The word at the start of a text, which may be empty, and what follows it.
fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let rest = text.trim_start_matches(is_word_char);
    (&text[..text.len() - rest.len()], rest.trim_start())
}
