//! Crates, which a path can name with no `use`.

use super::{
    Ecosystem, Import, Refers, Registry, Spot, as_written, before, declares, imports_at, is_code, known, stem, surely,
};
use crate::text::is_word_char;

/// Crates whose library has another name.
const LIBRARIES: &str = "md-5=md5 sha-1=sha1 rust-ini=ini rust-s3=s3 rust-argon2=argon2 rust-crypto=crypto xml-rs=xml";

pub(super) const CARGO: Ecosystem = Ecosystem {
    registry: Registry::Cargo,
    language: "rust",
    separator: "::",
    modules,
    spellings: as_written,
    imported,
    built_in: "std core alloc proc_macro test",
    hoists: false,
    shares_modules: false,
};

fn modules(package: &str) -> Vec<(String, Refers)> {
    known(LIBRARIES, package).unwrap_or_else(|| {
        let guess = stem(package, "rust- -rs").map(|stem| (stem.replace('-', "_"), Refers::Perhaps));
        surely(package.replace('-', "_")).into_iter().chain(guess).collect()
    })
}

fn root(import: &Import) -> &str {
    import.module.split("::").next().unwrap_or_default()
}

fn imported(spot: &Spot) -> Vec<(String, Refers)> {
    let (word, after) = (spot.word(), &spot.text[spot.range.end..]);
    let is_inner =
        before(spot).strip_suffix("::").is_some_and(|lead| lead.ends_with(|it| is_word_char(it) || it == '>'));
    let is_path = match imports_at(spot).next() {
        Some(_) => imports_at(spot).any(|import| root(import) == word),
        None => after.starts_with("::") && !after.starts_with("::<") && !before(spot).ends_with('$'),
    };
    let imports = spot.file.map_or(&[][..], |file| file.imports());
    let shadows = |import: &Import| import.local.as_deref() == Some(word) && root(import) != word;
    if is_inner || !is_path || imports.iter().any(shadows) || declares(spot, &["mod"], word) || !is_code(spot) {
        return Vec::new();
    }
    let may_shadow = |import: &Import| import.local.is_none() && root(import) == "crate";
    let is_sure = imports_at(spot).next().is_some() || !imports.iter().any(may_shadow);
    vec![(word.to_owned(), if is_sure { Refers::Yes } else { Refers::Perhaps })]
}
