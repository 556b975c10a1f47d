use datum_contracts::{Verdict, read};
use datum_core::ContractKind;

use crate::support::{self, Files, changes, finder};

const CARTS: &str = "router.get('/carts/:id', show);\nrouter.post('/carts/:id/coupon', redeem);\n";

#[track_caller]
fn expect(base: Files, edits: Files, expected: &[&str]) {
    assert_eq!(changes(base, edits).iter().map(ToString::to_string).collect::<Vec<_>>(), expected);
}

#[test]
fn refactors_are_no_change() {
    let base = [("routes/carts.js", CARTS)];
    for text in [
        "router.post('/carts/:cart/coupon/', (req, res) => res.end());\nrouter.get('/carts/:cart', auth, show);",
        "const one = '/carts/:id';\nrouter.route(one).get(show);\nrouter.post(one + '/coupon', redeem);",
        "router.get('/carts/:id', show);\nrouter.post(PATHS.coupon, redeem);",
        "router.get('/:id', show);\nrouter.post('/:id/coupon', redeem);",
        "router.all('/carts/:id', show);\r\nrouter.post('/carts/:id/coupon', redeem);\r\n",
    ] {
        expect(&base, &[("routes/carts.js", text)], &[]);
    }
    expect(&base, &[("routes/carts.js", "-"), ("routes/shop.js", CARTS)], &[]);
    let page = [("pages/api/carts.ts", "export default handler;")];
    expect(&page, &[("pages/api/carts.ts", "-"), ("app/api/carts/route.ts", "export function GET() {}")], &[]);
}

#[test]
fn a_rename_needs_evidence() {
    let base = [("routes/carts.js", CARTS)];
    let with = |line: &str| format!("router.get('/carts/:id', show);\n{line}");
    expect(
        &base,
        &[("routes/carts.js", &with("router.post('/carts/:id/voucher', redeem);"))],
        &["api.POST /carts/{id}/coupon is now POST /carts/{id}/voucher"],
    );
    expect(
        &base,
        &[("routes/carts.js", &with("router.post('/carts/:id/share', share);"))],
        &["api.POST /carts/{id}/coupon was removed", "api.POST /carts/{id}/share was added"],
    );
    let handler = "export function GET() { return list(); }";
    expect(
        &[("app/api/a/route.ts", handler)],
        &[("app/api/a/route.ts", "-"), ("app/api/b/route.ts", handler)],
        &["api.GET /api/a is now GET /api/b"],
    );
}

#[test]
fn a_new_mount_renames_what_is_under_it() {
    let app = |prefix| format!("import tags from './routes/tags';\nconst app = express();\napp.use('{prefix}', tags);");
    expect(
        &[("app.js", &app("/tags")), ("routes/tags.js", "router.get('/:id', show);")],
        &[("app.js", &app("/labels"))],
        &["api.GET /tags/{id} is now GET /labels/{id}"],
    );
}

#[test]
fn a_route_that_another_service_has_too_stays() {
    let base = [("a/routes.js", CARTS), ("b/routes.js", CARTS)];
    expect(&base, &[("a/routes.js", "router.get('/carts/:id', show);")], &[]);
}

#[test]
fn deprecation() {
    let route = |option| format!("@router.get('/pots'{option})\ndef pots(): ...\n");
    expect(
        &[("routes.py", &route(""))],
        &[("routes.py", &route(", deprecated=True"))],
        &["api.GET /pots is deprecated"],
    );
}

fn spec(paths: &str) -> String {
    format!("openapi: 3.0.3\nservers: [{{ url: /api }}]\npaths:\n  /ping: {{ get: {{}} }}\n{paths}")
}

#[test]
fn a_specification_and_its_code_make_one_change() {
    let code = "router.get('/api/ping', ping);\n";
    let (full_spec, full_code) =
        (spec("  /pots/{id}: { put: {} }"), format!("{code}router.put('/api/pots/:pot', save);"));
    let (base, spec) = ([("openapi.yaml", &*full_spec), ("routes.js", &*full_code)], spec(""));
    let edits = [("openapi.yaml", &*spec), ("routes.js", code)];
    for edits in [&edits[..1], &edits[1..], &edits[..]] {
        expect(&base, edits, &["api.PUT /pots/{id} was removed"]);
        assert_eq!(changes(&base, edits)[0].sources, edits.iter().map(|(path, _)| *path).collect::<Vec<_>>());
    }
    expect(&base, &[("openapi.yaml", "-")], &[]);
}

#[test]
fn a_query_parameter_is_a_member() {
    let with = |name| spec(&format!("  /pots: {{ get: {{ parameters: [{{ in: query, name: {name} }}] }} }}"));
    let (before, after) = (with("colour"), with("size"));
    let (base, edits) = ([("openapi.yaml", &*before)], [("openapi.yaml", &*after)]);
    expect(&base, &edits, &["api.GET /pots.colour was removed", "api.GET /pots.size was added"]);
    let stale = ["fetch(`/api/pots?page=1&colour=${c}`);", "api.get('/pots', { params: { colour } });"];
    support::expect(&finder(&base, &edits), "a.ts", Verdict::Stale, &stale);
    let innocent = ["fetch('/api/ping?colour=1');", "fetch('/api/pots?sort=colour');", "const colour = 1;"];
    support::expect(&finder(&base, &edits), "a.ts", Verdict::Innocent, &innocent);
}

#[test]
fn an_emptied_or_half_typed_file_is_not_read() {
    for text in ["", "router.get('/carts', (req, res) => {"] {
        assert!(read(&[ContractKind::Api], "src/routes.js", text).is_err());
    }
}
