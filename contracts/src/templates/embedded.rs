//! Templates whose tags hold statements of the host language: ERB, EJS and PHP.

use super::host::Host;
use super::writer::{Writer, tag};

pub(super) fn percent_tags(writer: &mut Writer) {
    let mut rest = writer.text;
    while let Some((_, after)) = rest.split_once("<%") {
        let (inside, after) = tag(after, "<%", "%>");
        if !inside.starts_with(['#', '%']) {
            writer.statements(inside.trim_start_matches(['=', '-', '_']).trim_end_matches('-').trim_end_matches(" _"));
        }
        rest = after;
    }
}

pub(super) fn php(writer: &mut Writer) {
    let mut rest = writer.text;
    while let Some((_, after)) = rest.split_once("<?") {
        rest = php_tag(writer, after);
    }
}

/// Takes what follows `<?`, and gives what follows the tag.
pub(super) fn php_tag<'a>(writer: &mut Writer<'a>, rest: &'a str) -> &'a str {
    if !rest.starts_with(['=', ' ', '\n', '\r']) && !rest.starts_with("php") {
        return rest;
    }
    let (code, after) = php_code(rest.strip_prefix("php").unwrap_or(rest));
    match code.strip_prefix('=') {
        Some(value) => writer.line("echo %;", &[value]),
        None => writer.statements(code),
    }
    after
}

fn php_code(rest: &str) -> (&str, &str) {
    Host::Php.find(rest, "?>", false).map_or((rest, ""), |end| (&rest[..end], &rest[end + 2..]))
}

/// Whether a PHP file has anything outside its first tag.
pub(super) fn has_markup(text: &str) -> bool {
    let Some((before, code)) = text.split_once("<?") else { return false };
    text.contains("?>") && (before.contains('<') || code.starts_with('=') || !php_code(code).1.trim().is_empty())
}
