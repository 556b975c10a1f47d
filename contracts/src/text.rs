//! Small questions about text and repository paths.

use memchr::memmem;
use std::ops::Range;

/// Longer statements and reasons are cut, so that a change always fits in an event.
const SENTENCE_CHARS: usize = 400;

/// Whether `word` is in a list of words separated by white space, in any letter case.
pub(crate) fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry.eq_ignore_ascii_case(word))
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub(crate) fn is_word_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The places `within` the text where `word` stands and is no part of a longer word.
pub(crate) fn whole_words(text: &str, word: &str, within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let is_edge = |at: usize| !bytes.get(at).copied().is_some_and(is_word_byte);
    let starts = memmem::find_iter(&bytes[within.clone()], word).map(move |at| within.start + at);
    starts.map(|at| at..at + word.len()).filter(move |it| is_edge(it.start.wrapping_sub(1)) && is_edge(it.end))
}

pub(crate) fn identifiers(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.split(|character| !is_word_char(character) && character != '$').filter(|word| !word.is_empty())
}

/// The offset just past the first `closer` at or after `from`.
pub(crate) fn past(text: &str, from: usize, closer: &str) -> Option<usize> {
    text.get(from..)?.find(closer).map(|at| from + at + closer.len())
}

/// The offset just past the `quote` that closes a string with backslash escapes, whose content starts at `from`.
pub(crate) fn past_string(text: &str, from: usize, quote: &str, spans_lines: bool) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), from);
    loop {
        match bytes.get(at)? {
            b'\\' => at += 2,
            b'\n' if !spans_lines => return None,
            _ if bytes[at..].starts_with(quote.as_bytes()) => return Some(at + quote.len()),
            _ => at += 1,
        }
    }
}

/// The offset of the next line break, or of the end of the text.
pub(crate) fn line_end(text: &str, from: usize) -> usize {
    past(text, from, "\n").map_or(text.len(), |next| next - 1)
}

pub(crate) fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |at| at + 1)
}

pub(crate) fn count_breaks(text: &str) -> u32 {
    u32::try_from(text.bytes().filter(|&byte| byte == b'\n').count()).unwrap_or(u32::MAX)
}

/// One line of bounded length.
pub(crate) fn sentence(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(SENTENCE_CHARS).collect()
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// `.` for a file at the root.
pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    folder == "." || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
