//! How well a URL fits a route.

use datum_core::Name;

use crate::api::routes::paths::{self, MOST_SEGMENTS, is_mount_word, is_version};
use crate::api::routes::values::HOLE;
use crate::names::{fold, other_numbers};
use crate::text::{identifiers, listed};
use crate::uses::spot::Refers;

/// Hosts that stand for the application in development and in tests.
const OWN_HOSTS: &str = "localhost 127.0.0.1 0.0.0.0 [::1] test testserver";
const FORMATS: [&str; 4] = [".json", ".xml", ".rss", ".csv"];

/// What may come before a URL, out of sight.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Base {
    Absent,
    Ours,
    /// It is named for something, such as another service or one item of ours.
    Doubtful,
}

pub(super) struct Url<'a> {
    segments: Vec<&'a str>,
    base: Base,
    /// Something computed follows its last word.
    is_open: bool,
}

/// Ordered from the loosest to the closest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fit {
    pub refers: Refers,
    pub literals: usize,
}

/// The host of a URL, if it is written out and is not ours.
pub(super) fn foreign_host(text: &str) -> Option<&str> {
    let (host, _) = split_host(text)?;
    let name = host.rsplit_once(':').filter(|_| !host.ends_with(']')).map_or(host, |(name, _)| name);
    let name = name.trim_end_matches(HOLE);
    let is_ours = !name.contains(char::is_alphanumeric) || listed(OWN_HOSTS, name) || name.ends_with(".localhost");
    (!is_ours).then_some(name)
}

fn split_host(text: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = text.split_once("//")?;
    let is_scheme = scheme.is_empty() || scheme.ends_with(':') && !scheme.contains(['/', '?']);
    is_scheme.then(|| rest.split_at(rest.find('/').unwrap_or(rest.len())))
}

/// Where the query or the fragment starts.
pub(super) fn path_end(text: &str) -> usize {
    text.find(['?', '#']).unwrap_or(text.len())
}

impl<'a> Url<'a> {
    pub fn parse(text: &'a str, base: Base) -> Option<Self> {
        if foreign_host(text).is_some() {
            return None;
        }
        let text = &text[..path_end(text)];
        let (path, base) = match split_host(text) {
            Some((host, path)) => (path, if host.starts_with(HOLE) { Base::Ours } else { Base::Absent }),
            None if base == Base::Absent && !text.starts_with('/') => (text.trim_start_matches(HOLE), Base::Doubtful),
            None => (text.trim_start_matches(HOLE), base),
        };
        let mut segments: Vec<_> = paths::segments(path).take(MOST_SEGMENTS + 1).collect();
        // `${origin}/${prefix}/api` has two parts to its base.
        if matches!(segments[..], [first, second, ..] if first.starts_with(HOLE) && is_mount_word(second)) {
            segments.remove(0);
        }
        let last = segments.last_mut()?;
        let is_open = last.ends_with(HOLE) && last.trim_end_matches(HOLE).ends_with(char::is_alphabetic);
        if is_open {
            *last = last.trim_end_matches(HOLE);
        }
        (segments.len() <= MOST_SEGMENTS && !path.contains(' ')).then_some(Self { segments, base, is_open })
    }

    /// Whether its base may hold the start of this longer route.
    pub fn may_end(&self, route: &Name) -> bool {
        let mut pattern = paths::segments(&route.name).rev();
        let fits = |written: &&str| pattern.next().and_then(|expected| matches(written, expected));
        self.base == Base::Doubtful
            && self.segments.iter().rev().map(fits).collect::<Option<Vec<_>>>().is_some_and(|all| all.contains(&true))
    }

    /// `source` is the file that declares the route, whose name hints at a prefix that is not known.
    pub fn fit(&self, route: &Name, source: &str) -> Option<Fit> {
        let own = route.name.split_once(' ')?.1;
        let whole = route.aliases.iter().find(|alias| alias.starts_with('/'));
        let pattern: Vec<_> = paths::segments(whole.map_or(own, String::as_str)).collect();
        let base = pattern.len().saturating_sub(paths::segments(own).count());
        let target = Target { pattern: &pattern, base, is_rooted: whole.is_some(), source };
        self.align(&self.segments, &target).or_else(|| {
            // A framework can put a version between its prefix and its routes.
            let at = self.segments.iter().take(3).position(|it| is_version(it));
            let at = at.filter(|_| !target.is_rooted && !pattern.iter().any(|it| is_version(it)))?;
            self.align(&[&self.segments[..at], &self.segments[at + 1..]].concat(), &target)
        })
    }

    fn align(&self, segments: &[&str], target: &Target) -> Option<Fit> {
        match target.pattern.split_last() {
            Some((last, fixed)) if last.starts_with("{*") => {
                let fixed = Target { pattern: fixed, ..*target };
                (1..segments.len()).filter_map(|end| self.align_ends(&segments[..end], &fixed)).max()
            }
            _ => self.align_ends(segments, target),
        }
    }

    fn align_ends(&self, segments: &[&str], target: &Target) -> Option<Fit> {
        let shared = segments.len().min(target.pattern.len());
        let (extra, written) = segments.split_at(segments.len() - shared);
        let (missing, expected) = target.pattern.split_at(target.pattern.len() - shared);
        let mut literals = 0;
        for (written, expected) in written.iter().zip(expected) {
            literals += usize::from(matches(written, expected)?);
        }
        let is_hinted = |segment: &&str| is_mount_word(segment) || target.is_named(segment);
        let refers = if literals == 0 {
            return None;
        } else if !missing.is_empty() {
            let is_base = missing.iter().skip(target.base).all(|it| is_mount_word(it));
            let is_fixed = !missing.iter().any(|it| it.starts_with('{'));
            match (is_base, self.base) {
                (true, Base::Ours) => Refers::Yes,
                (true, Base::Absent) if target.base >= missing.len() => Refers::Yes,
                (true, Base::Doubtful) if literals > 1 => Refers::Yes,
                (true, Base::Doubtful) => Refers::Perhaps,
                (false, Base::Ours | Base::Doubtful) if is_fixed && shared > 1 => Refers::Perhaps,
                _ => return None,
            }
        } else if extra.is_empty() || !target.is_rooted && extra.iter().all(is_hinted) {
            Refers::Yes
        } else if extra.iter().all(|it| is_mount_word(it) || it.starts_with(HOLE))
            || !target.is_rooted
                && (literals > 1 || extra.last().is_some_and(is_hinted) || !expected[0].starts_with('{'))
        {
            Refers::Perhaps
        } else {
            return None;
        };
        // `/users/search` is more likely a route that we do not know than a user's id.
        let is_word_for_id = expected.last().is_some_and(|it| it.to_ascii_lowercase().ends_with("id}"))
            && written.last().is_some_and(|it| it.chars().all(char::is_alphabetic));
        let most = if self.is_open || is_word_for_id { Refers::Perhaps } else { Refers::Yes };
        let hints = extra.iter().filter(|it| !target.is_rooted && target.is_named(it)).count();
        Some(Fit { refers: refers.min(most), literals: literals + hints })
    }
}

#[derive(Clone, Copy)]
struct Target<'a> {
    pattern: &'a [&'a str],
    /// How many segments of the pattern are a specification's base.
    base: usize,
    is_rooted: bool,
    source: &'a str,
}

impl Target<'_> {
    /// Whether its file, or a folder around it, is named for this segment.
    fn is_named(&self, segment: &str) -> bool {
        let (segment, parts) = (fold(segment), self.source.split(['/', '.']));
        let forms = other_numbers(&segment);
        let mut names = parts.chain(identifiers(self.source).flat_map(|word| word.split('_'))).map(fold);
        !segment.is_empty() && names.any(|name| name == segment || forms.contains(&name))
    }
}

/// Whether the segment that fits is a literal one. `None` if it does not fit.
fn matches(written: &str, expected: &str) -> Option<bool> {
    if !expected.contains('{') {
        let suffix = written.strip_prefix(expected)?;
        return (suffix.is_empty() || FORMATS.contains(&suffix)).then_some(true);
    }
    let mut literals = paths::literals(expected);
    let (start, end) = (literals.next()?, literals.next_back().unwrap_or_default());
    (written.starts_with(start) && written.ends_with(end)).then_some(!start.is_empty() || !end.is_empty())
}
