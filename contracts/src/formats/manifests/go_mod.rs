//! Go modules.

use super::{Manifest, content};
use crate::formats::{Content, ReadError};

pub(super) fn read(_path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    ReadError::unless_filled(text)?;
    let (mut manifest, mut block) = (Manifest::default(), None);
    for line in text.lines() {
        let (code, comment) = line.split_once("//").unwrap_or((line, ""));
        let code = code.replace('(', " ( ").replace('"', "");
        let words: Vec<_> = block.as_deref().into_iter().chain(code.split_whitespace()).collect();
        match words[..] {
            [directive, "("] => block = Some(directive.to_owned()),
            [_, ")"] => block = None,
            ["require", module, _] if comment.trim().starts_with("indirect") => {
                manifest.indirect.push(module.to_owned())
            }
            ["require", "(", ")"] => {}
            ["require", module, version] => manifest.ranges.push((module.to_owned(), version.to_owned())),
            ["require", module] => manifest.indirect.push(module.to_owned()),
            _ => {}
        }
    }
    if block.is_some() {
        Err(ReadError::at(text, text.trim_end().len(), "a block is not closed"))
    } else {
        content(manifest)
    }
}
