//! From the hits in one file to a verdict on each, by the judge that its kind of contract has.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use datum_core::{Change, ContractKind, Surface};

use super::hits::{Hit, Spelling};
use super::judge::Judge;
use super::nouns::Nouns;
use super::project::{Library, Shelves};
use super::resolve::{Resolution, Resolver};
use super::site::Site;
use super::spot::{Refers, Spot};
use super::trace::Tracer;
use super::{Sources, Use, Verdict, fixtures, graphql, packages, plain, routes, sql_sites};
use crate::api::routes::is_route;
use crate::migration::{SQL_EXTENSIONS, is_history};
use crate::names::{fold, words};
use crate::syntax::File;
use crate::templates::Translation;
use crate::text::{count_breaks, extension, file_name, identifiers, is_within, listed};

/// What is looked for, and the checkout's contracts.
#[derive(Debug)]
pub(super) struct Subjects {
    pub surface: Arc<Surface>,
    pub changes: Vec<Change>,
    pub tables: Nouns,
    pub shapes: Nouns,
}

pub(super) struct Finding {
    pub found: Use,
    pub offset: usize,
    pub form: &'static str,
    /// The verdict rests on clues alone.
    pub is_inferred: bool,
    pub is_text: bool,
}

/// One hit, and what has been learned of it.
struct Case<'a, 't> {
    spot: Spot<'a>,
    site: &'a Site,
    tracer: Option<&'a Tracer<'t>>,
    /// Members may be written with a capital, or called like methods.
    is_loose: bool,
    /// For tables, and for types.
    resolutions: [OnceCell<Resolution>; 2],
}

impl Subjects {
    pub fn is_noun(&self, word: &str) -> bool {
        self.tables.noun(word).or_else(|| self.shapes.noun(word)).is_some()
    }

    /// Whether some text names the table or type that a change is to.
    pub fn names_owner(&self, change: usize, text: &str) -> bool {
        let Change { contract, owner, .. } = &self.changes[change];
        let nouns = if contract.kind == ContractKind::Api { &self.shapes } else { &self.tables };
        identifiers(text).any(|word| nouns.noun(word).is_some_and(|entity| entity.table == owner.name))
    }

    /// `hits` are in the order of their starts.
    pub fn examine(&self, path: &str, text: &str, mut hits: Vec<Hit>, sources: &dyn Sources) -> Vec<Finding> {
        let has_steps = |hit: &Hit| {
            listed(
                if text[hit.range.clone()].starts_with(char::is_uppercase) { "java php" } else { "py" },
                extension(path),
            )
        };
        hits.retain(|hit| !hit.is_step || has_steps(hit));
        if hits.is_empty() {
            return Vec::new();
        }
        let translation = Translation::of(path, text);
        let code = translation.as_ref().map_or(text, |translation| &translation.code);
        let file = translation.as_ref().map(|it| File::new(it.language, path, code)).or_else(|| File::open(path, text));
        let shelves = Shelves::default();
        let tracer = file.as_ref().map(|file| Tracer::new(Library::new(&shelves, sources, &self.surface, file)));
        let place = |hit: &Hit| translation.as_ref().map_or(Some(hit.range.clone()), |it| it.place(&hit.range));
        let places: Vec<_> = hits.iter().map(place).collect();

        let is_name = |it: &Spelling| {
            let contract = &self.changes[it.change].contract;
            contract.kind != ContractKind::Dep && !is_route(contract)
        };
        let named = hits.iter().zip(&places).filter(|(hit, _)| hit.spellings.iter().any(is_name));
        let mut named: Vec<_> = named.filter_map(|(_, place)| place.clone()).collect();
        named.sort_by_key(|range| (range.start, range.end));
        let sites = sites(path, code, tracer.as_ref(), &named);

        let (mut findings, mut line, mut counted) = (Vec::new(), 1, 0);
        for (hit, place) in hits.iter().zip(places) {
            (line, counted) = (line + count_breaks(&text[counted..hit.range.start]), hit.range.start);
            let at = place
                .as_ref()
                .and_then(|place| named.binary_search_by_key(&(place.start, place.end), |it| (it.start, it.end)).ok());
            let site = at.map_or(&Site::Inert("it is markup"), |at| &sites[at]);
            let case = place.map(|range| Case {
                spot: Spot {
                    path,
                    text: code,
                    file: file.as_ref(),
                    range,
                    surface: &self.surface,
                    changes: &self.changes,
                    sources,
                },
                site,
                tracer: tracer.as_ref(),
                is_loose: hit.is_step && extension(path) != "py" || translation.as_ref().is_some_and(|it| it.is_loose),
                resolutions: Default::default(),
            });
            let finding = |spelling: &Spelling| {
                let (change, mut evidence) = (&self.changes[spelling.change], Vec::new());
                let (refers, is_inferred) = match &case {
                    Some(case) => self.judge(case, *spelling, &mut evidence),
                    None => (Refers::No, false),
                };
                evidence.extend(case.is_none().then(|| "it is markup".to_owned()));
                let verdict = verdict(refers, change, path, &mut evidence);
                let found =
                    Use { change: spelling.change, line, name: text[hit.range.clone()].to_owned(), verdict, evidence };
                Finding {
                    found,
                    offset: hit.range.start,
                    form: site.form(),
                    is_text: matches!(site, Site::Text(_)),
                    is_inferred,
                }
            };
            findings.extend(with_one_owner(hit.spellings.iter().map(finding).collect()));
        }
        findings
    }

    /// Also says whether the answer rests on clues alone.
    fn judge(&self, case: &Case, spelling: Spelling, evidence: &mut Vec<String>) -> (Refers, bool) {
        let (change, spot) = (&self.changes[spelling.change], &case.spot);
        let kind = change.contract.kind;
        let settled = match kind {
            ContractKind::Dep => Some(packages::judge(spot, change, evidence)),
            _ if is_route(&change.contract) => Some(routes::judge(spot, change, evidence)),
            _ if is_history(spot.path, change) => {
                evidence.push("this migration runs before the change".to_owned());
                Some(Refers::No)
            }
            ContractKind::Db if tests_migrations(spot.path) => {
                evidence.push("a test of migrations builds old versions of the database".to_owned());
                Some(Refers::No)
            }
            ContractKind::Db if let Some(table) = fixtures::table(spot, &self.tables) => {
                evidence.push(format!("it is a key of a fixture for {}", table.table));
                let is_named = change.member.as_ref().is_some_and(|it| it.spellings().any(|name| name == spot.word()));
                Some(if is_named && table.table == change.owner.name { Refers::Yes } else { Refers::No })
            }
            _ => graphql::judge(spot, change, evidence),
        };
        if let Some(refers) = settled {
            return (refers, false);
        }
        let is_api = kind == ContractKind::Api;
        let (nouns, rivals) = if is_api { (&self.shapes, &self.tables) } else { (&self.tables, &self.shapes) };
        let resolver = &Resolver { kind, nouns, rivals };
        let resolution = case.resolutions[usize::from(is_api)].get_or_init(|| resolver.follow(case.site.trails()));
        let language = spot.file.map(|file| file.language);
        if spelling.is_accessor && !language.is_some_and(|it| it.has_accessors || it.has_bare_calls) {
            evidence.push("it is a longer name".to_owned());
            return (Refers::No, false);
        }
        let is_respelled =
            matches!(case.site, Site::Member(_)) && (case.is_loose || language.is_some_and(|it| it.capitalises_fields));
        let subject = change.subject();
        let usual = subject
            .aliases
            .iter()
            .find(|alias| spelling.is_accessor || fold(alias) == fold(spot.word()))
            .unwrap_or(&subject.name);
        let is_own_type =
            is_api && is_respelled && change.sources.iter().all(|it| extension(it) == extension(spot.path));
        let word = if spelling.is_accessor || is_respelled && !is_own_type { usual } else { spot.word() };
        let mut judge = Judge {
            resolver,
            resolution,
            spot,
            change,
            word,
            is_accessor: spelling.is_accessor,
            is_inferred: false,
            evidence,
        };
        let symbol = case.tracer.filter(|_| judge.may_be_symbol()).and_then(|tracer| tracer.symbol(&spot.range));
        let refers = match symbol {
            Some(symbol) => judge.symbol(&symbol),
            None => judge.refers(case.site),
        };
        if refers == Refers::Yes && spot.file.is_none() && !listed(SQL_EXTENSIONS, extension(spot.path)) {
            return (judge.conclude(Refers::Perhaps, "but Datum has no grammar for this language"), false);
        }
        (refers, judge.is_inferred)
    }
}

/// One site for each hit.
fn sites(path: &str, text: &str, tracer: Option<&Tracer>, hits: &[Range<usize>]) -> Vec<Site> {
    if listed(SQL_EXTENSIONS, extension(path)) && !hits.is_empty() {
        return sql_sites::script_sites(text, hits);
    }
    let (mut sites, guesses) = (Vec::with_capacity(hits.len()), OnceCell::new());
    while sites.len() < hits.len() {
        let guess = || {
            let guesses = guesses.get_or_init(|| plain::sites(path, text, hits)).as_ref();
            vec![guesses.map_or(Site::Inert("this kind of file is not read as code"), |it| it[sites.len()].clone())]
        };
        let found = tracer.and_then(|tracer| tracer.sites(&hits[sites.len()..])).unwrap_or_else(guess);
        sites.extend(found);
    }
    sites
}

fn tests_migrations(path: &str) -> bool {
    let name = file_name(path);
    // `0042_add_test_runs.py` is a migration itself.
    let is_test = name.starts_with("test")
        || ["_test.", ".test.", "_spec.", ".spec.", "Test.", "Tests."].iter().any(|mark| name.contains(mark));
    is_test && words(path).iter().any(|word| listed("migration migrations migrate migrator", word))
}

fn verdict(refers: Refers, change: &Change, path: &str, evidence: &mut Vec<String>) -> Verdict {
    if let Some(scope) = change.scope.as_ref().filter(|scope| refers != Refers::No && !is_within(path, scope)) {
        evidence.push(format!("but the change is confined to {scope}"));
        return Verdict::Innocent;
    }
    evidence.extend((refers == Refers::Yes).then(|| change.to_string()));
    match (refers, change.retires_a_name()) {
        (Refers::Yes, true) => Verdict::Stale,
        (Refers::Perhaps, true) => Verdict::Unclear,
        (Refers::Yes, false) => Verdict::Touches,
        _ => Verdict::Innocent,
    }
}

/// When several contracts lose the same name, a place that is known to use one is not also guessed to use the others.
fn with_one_owner(mut findings: Vec<Finding>) -> Vec<Finding> {
    let is_stale = |finding: &Finding| finding.found.verdict == Verdict::Stale;
    let stale = findings.iter().enumerate().filter(|(_, finding)| is_stale(finding));
    let best =
        stale.min_by_key(|(_, it)| (it.is_inferred, std::cmp::Reverse(it.found.evidence.len()))).map(|(at, _)| at);
    for (_, finding) in findings.iter_mut().enumerate().filter(|(at, _)| best.is_some_and(|best| best != *at)) {
        if finding.found.verdict == Verdict::Unclear || is_stale(finding) && finding.is_inferred {
            finding.found.verdict = Verdict::Innocent;
            finding.found.evidence.push("but another contract fits better".to_owned());
        }
    }
    findings
}
