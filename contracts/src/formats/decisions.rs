//! A Markdown list of decisions: one for each section with prose, and one for each item elsewhere.

use unicode_normalization::char::is_combining_mark;

use super::{Content, ReadError};
use crate::text::sentence;

const SLUG_WORDS: usize = 8;
const SLUG_CHARS: usize = 80;

#[derive(Default)]
struct Section<'a> {
    heading: Option<&'a str>,
    paragraphs: Vec<String>,
    items: Vec<String>,
}

pub(super) fn read(_path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    let mut decisions = Vec::new();
    for Section { heading, paragraphs, items } in sections(text)? {
        match heading {
            Some(heading) if !paragraphs.is_empty() => {
                decisions.push((slug(heading), sentence(&format!("{heading}: {}", paragraphs.join(" ")))));
            }
            Some(heading) if items.is_empty() => decisions.push((slug(heading), sentence(heading))),
            _ => decisions.extend(items.iter().map(|item| (slug(item), sentence(item)))),
        }
    }
    decisions.retain(|(slug, _)| !slug.is_empty());
    Ok(vec![Content::Decisions(decisions)])
}

fn sections(text: &str) -> Result<Vec<Section<'_>>, ReadError> {
    let (mut sections, mut section) = (Vec::new(), Section::default());
    let (mut in_item, mut offset) = (false, 0);
    let mut skipping: Option<(&str, usize)> = None;
    for raw in text.split_inclusive('\n') {
        let (line, start) = (raw.trim(), offset);
        offset += raw.len();
        if let Some((closer, _)) = skipping {
            skipping = skipping.filter(|_| !line.contains(closer));
        } else if line.starts_with("```") {
            skipping = Some(("```", start));
        } else if line.starts_with("<!--") {
            skipping = (!line.contains("-->")).then_some(("-->", start));
        } else if let Some((marks, title)) = line.split_once(' ').filter(|(marks, _)| marks.bytes().all(|b| b == b'#'))
        {
            // The first level is the page's title, and the fourth and beyond are parts of one decision.
            if marks.len() < 4 {
                let heading = (marks.len() > 1).then(|| title.trim());
                sections.push(std::mem::replace(&mut section, Section { heading, ..Section::default() }));
            }
            in_item = false;
        } else if let Some(item) = item_text(raw.trim_end()) {
            section.items.push(item.to_owned());
            in_item = true;
        } else if line.contains(char::is_alphanumeric) {
            match section.items.last_mut().filter(|_| in_item || raw.starts_with([' ', '\t'])) {
                Some(item) => item.extend([" ", line]),
                None => section.paragraphs.push(line.to_owned()),
            }
        } else {
            in_item = false;
        }
    }
    if let Some((closer, start)) = skipping {
        return Err(ReadError::at(text, start, format!("{closer} is missing")));
    }
    sections.push(section);
    Ok(sections)
}

fn item_text(line: &str) -> Option<&str> {
    let (marker, text) = line.split_once(' ')?;
    let is_number = marker.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok());
    (is_number || matches!(marker, "-" | "*" | "+")).then_some(text)
}

fn slug(title: &str) -> String {
    let is_gap = |character: char| !character.is_alphanumeric() && !is_combining_mark(character);
    let words = title.split(is_gap).filter(|word| word.contains(char::is_alphanumeric));
    words.take(SLUG_WORDS).collect::<Vec<_>>().join("-").to_lowercase().chars().take(SLUG_CHARS).collect()
}
