//! Uses of dependencies. An ecosystem is one file here and one entry of [`ECOSYSTEMS`].

mod cargo;
mod composer;
mod gems;
mod go;
mod npm;
mod python;

use datum_core::{Change, ChangeKind, ContractId, ContractKind};

use super::spot::{Refers, Spot};
use crate::snapshot::dependencies::{INHERITED, Registry};
use crate::syntax::{Form, Import};
use crate::text::{is_within, listed};

const ECOSYSTEMS: [Ecosystem; 6] = [npm::NPM, cargo::CARGO, python::PYTHON, go::GO, gems::GEMS, composer::COMPOSER];

struct Ecosystem {
    registry: Registry,
    language: &'static str,
    /// Between the parts of a module's path.
    separator: &'static str,
    /// The modules that a package gives, each with how sure that is.
    modules: fn(package: &str) -> Vec<(String, Refers)>,
    /// What to search for to find a module.
    spellings: fn(module: &str) -> Vec<String>,
    /// The modules whose path starts at a spot, each with how sure it is that this is not the project's own.
    imported: fn(&Spot) -> Vec<(String, Refers)>,
    /// Modules that the runtime has too.
    built_in: &'static str,
    /// Code can import what a manifest further up declares.
    hoists: bool,
    /// Several packages may give one module, or modules inside each other's.
    shares_modules: bool,
}

impl Ecosystem {
    fn of(change: &Change) -> impl Iterator<Item = &'static Self> {
        ECOSYSTEMS.iter().filter(|it| change.sources.iter().any(|source| Registry::of(source) == it.registry))
    }

    /// How much of the path of `module` a package accounts for, and how surely.
    fn claim(&self, package: &str, module: &str) -> Option<(usize, Refers)> {
        let holds = |own: &str| {
            module.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with(self.separator))
        };
        (self.modules)(package).into_iter().filter(|(own, _)| holds(own)).map(|(own, sure)| (own.len(), sure)).max()
    }
}

/// The whole words to search for, whatever their letter case.
pub(super) fn spellings(change: &Change) -> Vec<String> {
    let of = |it: &'static Ecosystem| {
        (it.modules)(&change.owner.name).into_iter().flat_map(|(module, _)| (it.spellings)(&module))
    };
    Ecosystem::of(change).flat_map(of).collect()
}

pub(super) fn judge(spot: &Spot, change: &Change, evidence: &mut Vec<String>) -> Refers {
    let mut conclude = |refers, sentence: String| {
        evidence.push(sentence);
        refers
    };
    let language = spot.file.map(|file| file.language.name);
    let Some(ecosystem) = Ecosystem::of(change).find(|it| Some(it.language) == language) else {
        return conclude(Refers::No, "the file is not in the package's language".into());
    };
    let (package, scope) = (&change.owner.name, change.scope.as_deref().unwrap_or("."));
    let imported = (ecosystem.imported)(spot);
    let claims = imported
        .iter()
        .filter_map(|(module, is_foreign)| Some((ecosystem.claim(package, module)?, module, *is_foreign)));
    let Some(((length, sure), module, is_foreign)) = claims.max() else {
        return conclude(Refers::No, format!("it is no import of {package}"));
    };
    if !is_within(spot.path, scope) {
        return conclude(Refers::No, format!("the change is confined to {scope}"));
    }
    let refers = conclude(sure.min(is_foreign), format!("the file imports `{module}`"));
    let is_drop = change.kind == ChangeKind::Dropped;
    let mut others = manifests(spot, &change.contract).filter(|(folder, _)| *folder != scope);
    let decides =
        |(folder, range): &(&str, &str)| is_within(folder, scope) && *folder != "." && (is_drop || *range != INHERITED);
    if let Some((folder, _)) = others.clone().find(decides) {
        return conclude(Refers::No, format!("but the manifest in {folder} declares it for this file"));
    }
    let rival = (ecosystem.shares_modules || is_drop).then(|| rival(spot, ecosystem, change, module)).flatten();
    let root = module.split(ecosystem.separator).next().unwrap_or(module);
    match rival {
        Some((claim, rival)) if claim > (length, sure) || is_drop && claim == (length, Refers::Yes) => {
            conclude(Refers::No, format!("but that comes from {rival}"))
        }
        _ if is_drop && listed(ecosystem.built_in, root) => {
            conclude(Refers::No, "but the runtime has a module of that name".into())
        }
        _ if ecosystem.registry == Registry::PyPi && python::is_local(spot, scope, root) => {
            conclude(Refers::No, "but the project has a module of that name".into())
        }
        _ if sure == Refers::Perhaps => conclude(refers, format!("which may come from {package}")),
        _ if is_foreign == Refers::Perhaps => conclude(refers, "but the name may be the project's own".into()),
        _ => match others.next().filter(|_| is_drop && ecosystem.hoists) {
            Some((folder, _)) => {
                conclude(Refers::Perhaps, format!("but the manifest in {folder} may still provide it"))
            }
            None => refers,
        },
    }
}

/// The folders above the file that declare a package once all changes are in, with their ranges.
fn manifests<'a>(spot: &'a Spot, package: &'a ContractId) -> impl Iterator<Item = (&'a str, &'a str)> + Clone {
    let changes = spot.changes.iter().filter(move |change| change.contract == *package);
    let members = spot.surface.contracts.get(package).into_iter().flat_map(|contract| &contract.members);
    let declared = members.map(|member| (member.name.name.as_str(), member.value.as_deref().unwrap_or_default()));
    let added = changes.clone().filter_map(|change| match &change.kind {
        ChangeKind::Added { value } => Some((change.scope.as_deref()?, value.as_deref().unwrap_or_default())),
        _ => None,
    });
    let is_dropped =
        move |folder| changes.clone().any(|it| it.kind == ChangeKind::Dropped && it.scope.as_deref() == Some(folder));
    declared.chain(added).filter(move |(folder, _)| is_within(spot.path, folder) && !is_dropped(*folder))
}

/// The other package with the best claim to a module.
fn rival<'a>(
    spot: &'a Spot,
    ecosystem: &Ecosystem,
    change: &Change,
    module: &str,
) -> Option<((usize, Refers), &'a str)> {
    let declared =
        spot.surface.contracts.range(ContractId::new(ContractKind::Dep, "")..).map(|(id, it)| (id, &it.source));
    let changed = spot.changes.iter().filter_map(|other| Some((&other.contract, other.sources.first()?)));
    let packages = declared.chain(changed).filter(|(id, source)| {
        id.kind == ContractKind::Dep && **id != change.contract && Registry::of(source) == ecosystem.registry
    });
    let claims = packages.filter_map(|(id, _)| Some((ecosystem.claim(&id.name, module)?, id)));
    claims.filter(|(_, id)| manifests(spot, id).next().is_some()).map(|(claim, id)| (claim, id.name.as_str())).max()
}

fn surely(module: impl Into<String>) -> Vec<(String, Refers)> {
    vec![(module.into(), Refers::Yes)]
}

fn as_written(module: &str) -> Vec<String> {
    vec![module.to_owned()]
}

/// What a table of `package=module,module` entries has for a package.
fn known(table: &str, package: &str) -> Option<Vec<(String, Refers)>> {
    let starts = table.match_indices(package).filter(|(at, _)| *at == 0 || table[..*at].ends_with(' '));
    let entry = starts.into_iter().find_map(|(at, _)| table[at + package.len()..].strip_prefix('='))?;
    Some(entry.split(' ').next()?.split(',').flat_map(surely).collect())
}

/// A name without the first of `affixes` that it has. A prefix ends in a hyphen, and a suffix starts with one.
fn stem<'a>(name: &'a str, affixes: &str) -> Option<&'a str> {
    let strip = |affix: &str| if affix.starts_with('-') { name.strip_suffix(affix) } else { name.strip_prefix(affix) };
    affixes.split(' ').find_map(strip).filter(|stem| !stem.is_empty())
}

fn before<'a>(spot: &Spot<'a>) -> &'a str {
    &spot.text[..spot.range.start]
}

/// What the import statement around a spot takes.
fn imports_at<'a>(spot: &Spot<'a>) -> impl Iterator<Item = &'a Import> {
    spot.file.into_iter().flat_map(|file| file.imports()).filter(|import| import.range.contains(&spot.range.start))
}

/// The string that starts at a spot, if it follows one of these words, with or without a bracket between.
fn string_after<'a>(spot: &Spot<'a>, words: &[&str]) -> Option<&'a str> {
    let lead = before(spot).strip_suffix(['"', '\'', '`'])?.trim_end();
    let lead = lead.strip_suffix('(').unwrap_or(lead).trim_end();
    let word = &lead[lead.trim_end_matches(|it: char| it.is_alphanumeric() || "_.$".contains(it)).len()..];
    let node = words.contains(&word.trim_start_matches("...")).then(|| spot.node())??;
    if node.is(Form::Directive) {
        return spot.text[spot.range.start..].split(['"', '\'']).next();
    }
    node.string().filter(|_| node.content().start == spot.range.start)
}

fn is_code(spot: &Spot) -> bool {
    spot.node().is_some_and(|node| !matches!(node.form(), Form::Text | Form::Comment))
}

/// The path of names that starts at a spot.
fn path_at<'a>(spot: &Spot<'a>, separator: char) -> &'a str {
    let rest = &spot.text[spot.range.start..];
    let end = rest.char_indices().take(256).find(|(_, it)| !it.is_alphanumeric() && *it != '_' && *it != separator);
    rest[..end.map_or(rest.floor_char_boundary(256), |(end, _)| end)].trim_end_matches(separator)
}

/// Whether the file has `name` just after one of these keywords.
fn declares(spot: &Spot, keywords: &[&str], name: &str) -> bool {
    keywords.iter().map(|keyword| format!("{keyword} {name}")).any(|head| {
        let mut ends = memchr::memmem::find_iter(spot.text.as_bytes(), &head).map(|at| &spot.text[at + head.len()..]);
        ends.any(|rest| rest.starts_with([';', ' ', '\n', '\r']))
    })
}
