//! The paths of routes, however a framework writes their parameters.

use crate::text::{is_word_char, listed};

/// No real path is longer.
pub(crate) const MOST_SEGMENTS: usize = 24;
const METHODS: &str = "get post put patch delete head options";
const MOUNT_WORDS: &str = "api apis rest backend";

/// The method that a word names, in capitals.
pub(crate) fn method(word: &str) -> Option<String> {
    listed(METHODS, word).then(|| word.to_ascii_uppercase())
}

pub(crate) fn segments(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

/// With one slash before each segment, and none at the end.
pub(crate) fn join(prefix: &str, path: &str) -> String {
    format!("/{}", segments(prefix).chain(segments(path)).collect::<Vec<_>>().join("/"))
}

/// Writes `:id`, `<int:id>`, `[id]` and `{id:[0-9]+}` as `{id}`, and a wildcard as `{*name}`.
pub(crate) fn braced(path: &str) -> String {
    let (mut written, mut rest) = (String::new(), path);
    while let Some(first) = rest.chars().next() {
        let name_end = || rest[1..].find(|c| !is_word_char(c)).map_or(rest.len(), |at| at + 1);
        let length = match first {
            '{' | '<' | '[' => bracketed(rest),
            ':' if !written.ends_with(|c| is_word_char(c) || c == '}') => {
                let end = name_end();
                end + if rest[end..].starts_with(['(', '{']) { bracketed(&rest[end..]) } else { 0 }
            }
            '*' => name_end(),
            _ => {
                written.extend((first != '?').then_some(first));
                rest = &rest[first.len_utf8()..];
                continue;
            }
        };
        let (parameter, after) = rest.split_at(length);
        let mut names = parameter.split(|c| !is_word_char(c)).filter(|name| !name.is_empty());
        let name = if first == '<' { names.next_back() } else { names.next() };
        let is_rest =
            first == '*' || ["{*", "...", "<path:", ":path}", ".*", ".+"].iter().any(|it| parameter.contains(it));
        if parameter != "{$}" {
            written.push_str(&format!("{{{}{}}}", if is_rest { "*" } else { "" }, name.unwrap_or("rest")));
        }
        rest = after;
    }
    written
}

/// The length of the brackets that open a text, with what they hold.
fn bracketed(text: &str) -> usize {
    let mut depth = 0;
    let closes = |byte: u8| {
        depth += i32::from(b"{<[(".contains(&byte)) - i32::from(b"}>])".contains(&byte));
        depth == 0
    };
    text.bytes().position(closes).map_or(text.len(), |at| at + 1)
}

/// What stands between the parameters of a path.
pub(crate) fn literals(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('{').map(|part| part.split_once('}').map_or(part, |(_, after)| after))
}

/// What stays when parameters are renamed.
pub(crate) fn outline(path: &str) -> String {
    literals(path).collect::<Vec<_>>().join("{}")
}

pub(crate) fn is_version(segment: &str) -> bool {
    segment.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Whether whole APIs are put under such a segment.
pub(crate) fn is_mount_word(segment: &str) -> bool {
    listed(MOUNT_WORDS, segment) || is_version(segment)
}

/// The last literal of a path, which a URL has to spell whatever its base holds.
pub(crate) fn telling_word(path: &str) -> Option<&str> {
    let words = literals(path).flat_map(segments).map(|literal| literal.trim_matches(|c| !is_word_char(c)));
    words.rev().find(|word| !word.is_empty() && !is_mount_word(word))
}
