//! Code that is read without a grammar. Its comments and strings can be told apart, and little else.

use std::ops::Range;

use super::sql_sites::string_sites;
use crate::sql::Masked;
use crate::syntax::Language;
use crate::text::{extension, identifiers, is_word_byte, line_end, listed, past, past_string};
use crate::uses::frameworks::PROSE_TAKERS;
use crate::uses::site::{Access, Link, Member, Site};

/// How each language without a grammar starts a comment.
const COMMENTS: &[(&str, &str)] = &[
    ("kt kts scala groovy swift dart c cc cpp h hpp m mm zig fs vb sol pug", "//"),
    ("ex exs heex eex pl pm r jl cr nim coffee sh bash", "#"),
    ("lua hs elm", "--"),
    ("clj cljs", ";"),
];
/// Templates that may be in a dialect with no translation.
const TEMPLATES: &str = "html tera mako";
/// Openers, longest first, with their closers and whether a backslash escapes.
const QUOTES: &[(&str, &str, bool)] = &[
    ("\"\"\"", "\"\"\"", true),
    ("'''", "'''", true),
    ("r##\"", "\"##", false),
    ("r#\"", "\"#", false),
    ("@\"", "\"", false),
    ("\"", "\"", true),
    ("'", "'", true),
    ("`", "`", false),
];
/// How far back a receiver or a called function is looked for.
const LEAD_UP_BYTES: usize = 80;

enum Span {
    Comment(Range<usize>),
    /// The contents of literals that are joined into one string.
    Text(Vec<Range<usize>>),
}

/// Whether the file is source code in a language that is parsed.
pub fn has_grammar(path: &str) -> bool {
    Language::of(path).is_some()
}

/// Whether the file is source code in a language that is not, so that it gets notes at most.
pub fn lacks_grammar(path: &str) -> bool {
    COMMENTS.iter().any(|(extensions, _)| listed(extensions, extension(path)))
}

/// `None` if the file is not code.
pub(super) fn sites(path: &str, text: &str, hits: &[Range<usize>]) -> Option<Vec<Site>> {
    let is_template = listed(TEMPLATES, extension(path));
    let known = || Language::of(path).map(Language::line_comment).or(is_template.then_some("//"));
    let comment = COMMENTS.iter().find(|(extensions, _)| listed(extensions, extension(path))).map(|(_, mark)| *mark);
    Some(read(text, hits, comment.or_else(known)?))
}

fn read(text: &str, hits: &[Range<usize>], comment: &str) -> Vec<Site> {
    let mut sites = Vec::with_capacity(hits.len());
    for span in spans(text, comment) {
        let range = match &span {
            Span::Comment(range) => range.clone(),
            Span::Text(parts) => parts[0].start..parts[parts.len() - 1].end,
        };
        let rest = &hits[sites.len()..];
        let (before, rest) = rest.split_at(rest.partition_point(|hit| hit.start < range.start));
        let inside = &rest[..rest.partition_point(|hit| hit.start < range.end)];
        sites.extend(before.iter().map(|hit| code_site(text, hit)));
        match span {
            Span::Text(_) if !inside.is_empty() && is_message(text, range.start) => {
                sites.extend(inside.iter().map(|_| Site::Inert("it is in a message for people")));
            }
            Span::Text(parts) if !inside.is_empty() => {
                let mut string = Masked::over(range);
                parts.into_iter().for_each(|part| string.keep(text, part));
                sites.extend(string_sites(&string, inside));
            }
            _ => sites.extend(inside.iter().map(|_| Site::Inert("it is in a comment"))),
        }
    }
    sites.extend(hits[sites.len()..].iter().map(|hit| code_site(text, hit)));
    sites
}

fn lead_up(text: &str, offset: usize) -> &str {
    &text[text.ceil_char_boundary(offset.saturating_sub(LEAD_UP_BYTES))..offset]
}

fn is_message(text: &str, start: usize) -> bool {
    let call = lead_up(text, start).rsplit_once('(').filter(|(_, arguments)| !arguments.contains(')'));
    call.and_then(|(function, _)| identifiers(function).next_back())
        .is_some_and(|function| listed(PROSE_TAKERS, function))
}

fn code_site(text: &str, hit: &Range<usize>) -> Site {
    let before = lead_up(text, hit.start);
    let receiver = before.strip_suffix('.').or_else(|| before.strip_suffix("->"));
    match receiver.and_then(|receiver| identifiers(receiver).next_back()) {
        Some(receiver) => {
            let trail = vec![Link::Name(receiver.trim_start_matches('$').to_owned())];
            Site::Member(Member { is_guess: true, ..Member::new(Access::Read, vec![trail]) })
        }
        None => Site::Inert("it is a bare name, in a file that was read without a grammar"),
    }
}

fn spans(text: &str, comment: &str) -> Vec<Span> {
    let (bytes, mut spans, mut at) = (text.as_bytes(), Vec::new(), 0);
    let (mut last_end, mut unclosed) = (0, Vec::new());
    while at < bytes.len() {
        if !b"/#\"'`r@<".contains(&bytes[at]) {
            at += 1;
        } else if let Some(end) = comment_end(text, at, comment) {
            spans.push(Span::Comment(at..end));
            at = end;
        } else if let Some((content, end)) = literal(text, at, &mut unclosed) {
            let is_joint = |gap: &str| gap.trim_matches([' ', '\t', '\r', '\n', '+', '.', '\\', 'f']).is_empty();
            match spans.last_mut() {
                Some(Span::Text(parts)) if is_joint(&text[last_end..at]) => parts.push(content),
                _ => spans.push(Span::Text(vec![content])),
            }
            (at, last_end) = (end, end);
        } else {
            at += 1;
        }
    }
    spans
}

fn comment_end(text: &str, at: usize, comment: &str) -> Option<usize> {
    let rest = &text[at..];
    let block = [("/*", "*/"), ("<!--", "-->")].into_iter().find(|(open, _)| comment == "//" && rest.starts_with(open));
    match block {
        Some((open, close)) => Some(past(text, at + open.len(), close).unwrap_or(text.len())),
        None => rest.starts_with(comment).then(|| line_end(text, at)),
    }
}

/// The content of the literal that opens here, and its end. `unclosed` keeps a failed search from being repeated.
fn literal(text: &str, at: usize, unclosed: &mut Vec<&'static str>) -> Option<(Range<usize>, usize)> {
    let rest = &text[at..];
    if rest.starts_with("<<") && !unclosed.contains(&"<<") {
        let tag = rest.get(2..)?.strip_prefix(['<', '~', '-']).unwrap_or(&rest[2..]);
        let tag = tag.strip_prefix(['\'', '"']).unwrap_or(tag);
        let tag = &tag[..tag.bytes().take_while(u8::is_ascii_uppercase).count()];
        let start = (tag.len() > 2).then(|| line_end(text, at))?;
        let mut ends = text[start..].match_indices(tag).map(|(end, _)| start + end);
        let end = ends.find(|&end| text[..end].trim_end_matches([' ', '\t']).ends_with('\n'));
        unclosed.extend(end.is_none().then_some("<<"));
        return end.map(|end| (start..end, end + tag.len()));
    }
    let &(open, close, escapes) =
        QUOTES.iter().find(|(open, ..)| rest.starts_with(open) && !unclosed.contains(open))?;
    let start = at + open.len();
    // A lone apostrophe is a lifetime or part of a word, so such a string must close on its line.
    if open == "'" {
        let is_lifetime = text[..at].ends_with(['&', '<']);
        let is_in_word = at > 1 && text.as_bytes()[at - 2..at].iter().all(|&byte| is_word_byte(byte));
        let end = (!is_lifetime && !is_in_word).then(|| past_string(text, start, close, false))??;
        return Some((start..end - 1, end));
    }
    let end = if escapes { past_string(text, start, close, true) } else { past(text, start, close) };
    unclosed.extend(end.is_none().then_some(open));
    end.map(|end| (start..end - close.len(), end))
}
