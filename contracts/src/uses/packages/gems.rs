//! Gems, which Bundler loads so that code names only their constants.
//!
//! Modules are in lower case, and `rack/attack` stands for both that path and `Rack::Attack`.

use super::{Ecosystem, Refers, Registry, Spot, before, declares, is_code, known, path_at, stem, string_after, surely};
use crate::names::fold;
use crate::text::is_word_char;

const CONSTANTS: &str = "aws-sdk-s3=aws/s3,awssdks3 cancancan=cancan,cancancan concurrent-ruby=concurrent \
    factory_bot_rails=factorybot ruby-openai=openai ruby-vips=vips rubyzip=zip sentry-ruby=sentry,sentryruby \
    sentry-rails=sentry bcrypt-ruby=bcrypt delayed_job=delayed";
/// Rails brings these along, whatever a Gemfile says.
const WITH_RAILS: [&str; 12] = [
    "nokogiri", "rack", "mail", "i18n", "loofah", "thor", "rake", "tzinfo", "builder", "minitest", "marcel", "zeitwerk",
];

pub(super) const GEMS: Ecosystem = Ecosystem {
    registry: Registry::RubyGems,
    language: "ruby",
    separator: "/",
    modules,
    spellings: |module| vec![module.to_owned(), module.replace('/', "::"), module.replace('_', "").replace('/', "::")],
    imported,
    built_in: "base64 benchmark bigdecimal cgi csv date digest drb erb fileutils ipaddr irb json logger matrix net \
        observer openssl ostruct pstore psych rdoc rexml securerandom set stringio strscan tempfile time timeout uri yaml",
    hoists: false,
    shares_modules: true,
};

fn modules(package: &str) -> Vec<(String, Refers)> {
    known(CONSTANTS, package).unwrap_or_else(|| {
        let (name, sure) =
            (package.to_lowercase(), if WITH_RAILS.contains(&package) { Refers::Perhaps } else { Refers::Yes });
        let guess = stem(&name, "ruby- -ruby -rails -rb").map(|stem| (fold(stem), Refers::Perhaps));
        let nested = name.replace('-', "/");
        let names = [nested.replace('_', ""), nested, fold(&name), name.replace('-', "_"), name.clone()];
        names.into_iter().map(|name| (name, sure)).chain(guess).collect()
    })
}

fn imported(spot: &Spot) -> Vec<(String, Refers)> {
    if let Some(path) = string_after(spot, &["require"]) {
        return surely(path.to_lowercase());
    }
    let (path, lead) = (path_at(spot, ':'), before(spot));
    let root = path.split(':').next().unwrap_or(path);
    let is_inner =
        lead.ends_with(['.', ':', '@']) && lead.strip_suffix("::").is_none_or(|it| it.ends_with(is_word_char));
    let is_model = || spot.surface.contracts.values().any(|it| it.name.aliases.iter().any(|alias| alias == root));
    if !root.starts_with(char::is_uppercase)
        || is_inner
        || !is_code(spot)
        || declares(spot, &["class", "module"], root)
        || is_model()
        || spot
            .sources
            .paths()
            .named(root)
            .any(|path| path.ends_with(".rb") && path.split('/').any(|part| part == "app" || part == "lib"))
    {
        return Vec::new();
    }
    let is_used =
        path.contains("::") || spot.text[spot.range.end..].starts_with(['.', '(']) || lead.ends_with("include ");
    vec![(path.to_lowercase().replace("::", "/"), if is_used { Refers::Yes } else { Refers::Perhaps })]
}
