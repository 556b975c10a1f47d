//! Valid source that a grammar refuses, rewritten into something that declares the same.

use crate::text::extension;

/// Well below what the parser takes for a minified line.
const LONG_LINE: usize = 8 * 1024;

/// `None` if there is nothing to rewrite.
pub(super) fn eased(path: &str, text: &str) -> Option<String> {
    let eased = match extension(path) {
        // With a space, a macro's arguments stay tokens and need not be expressions.
        "rs" => text.replace("!(", "! ("),
        // Django writes all the choices of a field on one line.
        "py" => {
            let wrapped = |line: &str| if line.len() > LONG_LINE { line.replace("), (", "),\n(") } else { line.into() };
            text.split_inclusive('\n').map(wrapped).collect()
        }
        _ => return None,
    };
    (eased != text).then_some(eased)
}
