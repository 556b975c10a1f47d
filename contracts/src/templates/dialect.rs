//! Which kind of template a file is.

use super::host::Host;
use super::writer::Writer;
use super::{actions, blade, components, embedded, indented, jinja, razor};
use crate::text::{extension, identifiers, listed};

pub(super) struct Dialect {
    /// How the names of its files end, after a dot.
    endings: &'static str,
    pub host: Host,
    pub is_loose: bool,
    pub translate: fn(&mut Writer),
}

const fn strict(endings: &'static str, host: Host, translate: fn(&mut Writer)) -> Dialect {
    Dialect { endings, host, is_loose: false, translate }
}

const JINJA: Dialect = Dialect {
    endings: "jinja jinja2 j2 djhtml twig njk nunjucks liquid hbs handlebars mustache",
    host: Host::Script,
    is_loose: true,
    translate: jinja::translate,
};
const GO: Dialect = Dialect { endings: "gohtml gotmpl gotxt", translate: actions::translate, ..JINJA };
const VUE: Dialect = strict("vue", Host::Script, components::vue);
const ANGULAR: Dialect = strict("component.html", Host::Script, components::angular);
const PAGE: Dialect = strict("", Host::Script, components::page);
const PHP: Dialect = strict("phtml", Host::Php, embedded::php);
const DIALECTS: &[Dialect] = &[
    JINJA,
    GO,
    VUE,
    ANGULAR,
    PHP,
    strict("svelte", Host::Script, components::svelte),
    strict("astro", Host::Script, components::astro),
    strict("blade.php", Host::Php, blade::translate),
    strict("erb rhtml", Host::Ruby, embedded::percent_tags),
    strict("haml", Host::Ruby, indented::haml),
    strict("slim", Host::Ruby, indented::slim),
    strict("cshtml razor", Host::Script, razor::translate),
    strict("ejs", Host::Script, embedded::percent_tags),
];

/// Extensions that say nothing of the dialect.
const AMBIGUOUS: &str = "html htm xhtml tmpl tpl txt text xml rss atom svg eml email mjml";
/// Words that start an action in Go, and no expression in Jinja.
const GO_KEYWORDS: &str = "range define template with if block";
/// How many tags are looked at to tell the dialect.
const SAMPLE: usize = 64;

impl Dialect {
    pub fn of(path: &str, text: &str) -> Option<&'static Self> {
        let has = |ending: &str| path.strip_suffix(ending).is_some_and(|stem| stem.ends_with('.'));
        DIALECTS.iter().find(|dialect| dialect.endings.split_whitespace().any(has)).or_else(|| match extension(path) {
            "php" => embedded::has_markup(text).then_some(&PHP),
            other if listed(AMBIGUOUS, other) => Self::by_content(text, other.contains("htm")),
            _ => None,
        })
    }

    fn by_content(text: &str, is_html: bool) -> Option<&'static Self> {
        let has = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
        if has(&["{% ", "{%-"]) {
            Some(&JINJA)
        } else if text.split("{{").skip(1).take(SAMPLE).any(is_go_action) {
            Some(&GO)
        } else if is_html && has(&[" *ng", "@if (", "@for (", " (click)="]) {
            Some(&ANGULAR)
        } else if is_html && has(&[" v-for=", " v-if=", " v-model="]) {
            Some(&VUE)
        } else if has(&["{{", "{%"]) && has(&["}}", "%}"]) {
            Some(&JINJA)
        } else {
            (is_html && has(&["<script"])).then_some(&PAGE)
        }
    }
}

fn is_go_action(tail: &str) -> bool {
    let action = tail.split("}}").next().unwrap_or(tail).trim_matches(['-', ' ']);
    let has_keyword = action.split_once(' ').is_some_and(|(word, _)| listed(GO_KEYWORDS, word));
    let has_field = action.split([' ', '(']).any(|term| term.starts_with('.') || term.starts_with("$."));
    has_keyword || has_field || action.contains(":=") && identifiers(action).any(|word| word.starts_with('$'))
}
