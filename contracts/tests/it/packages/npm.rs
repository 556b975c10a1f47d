use datum_contracts::Verdict::{Innocent, Stale, Touches, Unclear};

use crate::support::{expect, finder};

const BEFORE: &str = r#"{ "dependencies": { "moment": "2", "zod": "3", "@acme/ui": "1", "crypto": "1" } }"#;
const AFTER: &str = r#"{ "dependencies": { "zod": "4" } }"#;
const MOMENT: [&str; 1] = ["import moment from 'moment';"];

#[test]
fn a_removal_is_stale_and_a_bump_is_touched() {
    let finder = finder(&[("package.json", BEFORE)], &[("package.json", AFTER)]);
    expect(
        &finder,
        "src/a.ts",
        Stale,
        &[
            MOMENT[0],
            "const m = require('moment/locale/de');",
            "export { Button } from \"@acme/ui\";",
            "const m = await import('moment');",
        ],
    );
    expect(&finder, "src/a.ts", Touches, &["import { z } from 'zod';"]);
    expect(
        &finder,
        "src/a.ts",
        Innocent,
        &[
            "import tz from 'moment-timezone';",
            "import m from './moment';",
            "const moment = 'One moment';",
            "import { randomUUID } from 'crypto';",
        ],
    );
}

#[test]
fn the_nearest_manifest_decides() {
    let both = [("package.json", BEFORE), ("web/package.json", BEFORE)];
    expect(&finder(&both, &[("package.json", AFTER)]), "web/a.ts", Innocent, &MOMENT);
    expect(&finder(&both, &[("web/package.json", AFTER)]), "web/a.ts", Unclear, &MOMENT);
    expect(&finder(&both, &[("web/package.json", AFTER)]), "website/a.ts", Innocent, &MOMENT);
    let moved = finder(&both[..1], &[("package.json", AFTER), ("web/package.json", BEFORE)]);
    expect(&moved, "web/a.ts", Touches, &MOMENT);
    expect(&moved, "api/a.ts", Stale, &MOMENT);
}
