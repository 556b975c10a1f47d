//! Composer packages, whose namespaces mostly follow `vendor/package`. Modules are in lower case.

use super::{Ecosystem, Refers, Registry, Spot, before, imports_at, is_code, known, path_at, stem, surely};
use crate::names::fold;
use crate::text::is_word_char;

const NAMESPACES: &str = "aws/aws-sdk-php=aws league/oauth2-client=league\\oauth2\\client \
    barryvdh/laravel-dompdf=barryvdh\\dompdf fakerphp/faker=faker \
    firebase/php-jwt=firebase\\jwt fzaninotto/faker=faker guzzlehttp/guzzle=guzzlehttp inertiajs/inertia-laravel=inertia \
    laravel/framework=illuminate nesbot/carbon=carbon nikic/php-parser=phpparser phpseclib/phpseclib=phpseclib,phpseclib3 \
    sentry/sentry-laravel=sentry vlucas/phpdotenv=dotenv";
const AFFIXES: &str = "laravel- php- -php -laravel -sdk";

pub(super) const COMPOSER: Ecosystem = Ecosystem {
    registry: Registry::Packagist,
    language: "php",
    separator: "\\",
    modules,
    spellings: |module| module.split('\\').take(1).map(str::to_owned).collect(),
    imported,
    built_in: "app tests database",
    hoists: false,
    shares_modules: true,
};

fn modules(package: &str) -> Vec<(String, Refers)> {
    known(NAMESPACES, package).unwrap_or_else(|| {
        let (vendor, name) = package.split_once('/').unwrap_or(("", package));
        let (vendor, short, name) = (fold(vendor), fold(stem(name, AFFIXES).unwrap_or(name)), fold(name));
        let layers = ["", "component\\", "bundle\\"];
        let full = layers.iter().flat_map(|layer| [&name, &short].map(|name| format!("{vendor}\\{layer}{name}")));
        let mut modules: Vec<_> = full.flat_map(surely).collect();
        let sure = if vendor == short { Refers::Yes } else { Refers::Perhaps };
        modules.push((short, sure));
        modules
    })
}

fn imported(spot: &Spot) -> Vec<(String, Refers)> {
    let (path, lead) = (path_at(spot, '\\'), before(spot));
    let is_absolute = lead.ends_with('\\');
    if is_absolute && lead.trim_end_matches('\\').ends_with(is_word_char) {
        return Vec::new();
    }
    if imports_at(spot).next().is_some() {
        let paths = imports_at(spot).map(|it| format!("{}\\{}", it.module, it.name.as_deref().unwrap_or_default()));
        let starts_here = |whole: &String| whole.starts_with(path) && spot.text[spot.range.end..].starts_with('\\');
        return paths.filter(starts_here).flat_map(|whole| surely(whole.to_lowercase())).collect();
    }
    // In a namespace, a path that does not start with a backslash is relative.
    let is_global = || is_absolute || !spot.text.contains("namespace ");
    if path.contains('\\') && is_global() && is_code(spot) { surely(path.to_lowercase()) } else { Vec::new() }
}
