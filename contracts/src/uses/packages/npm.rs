//! npm packages in TypeScript and JavaScript.

use super::{Ecosystem, Registry, as_written, string_after, surely};

const LOADERS: [&str; 7] =
    ["from", "import", "require", "require.resolve", "jest.mock", "jest.requireActual", "vi.mock"];

pub(super) const NPM: Ecosystem = Ecosystem {
    registry: Registry::Npm,
    language: "typescript",
    separator: "/",
    modules: |package| surely(package),
    spellings: as_written,
    imported: |spot| string_after(spot, &LOADERS).map(surely).unwrap_or_default(),
    built_in: "assert buffer child_process console constants crypto dns domain events fs http https module net os path \
        process punycode querystring readline stream string_decoder timers tls tty url util vm zlib",
    hoists: true,
    shares_modules: false,
};
