use datum_contracts::Finder;
use datum_contracts::Verdict::{Innocent, Stale, Unclear};

use crate::support::{expect, finder};

const KEPT: &str = "router.get('/api/carts/:id/coupon', show);\nrouter.get('/api/users/me', me);\n";
const GONE: &str = "router.post('/api/carts/:id/coupon', redeem);\nrouter.get('/api/users/:id', user);\n";

fn shop() -> Finder {
    finder(&[("routes/shop.js", &format!("{KEPT}{GONE}"))], &[("routes/shop.js", KEPT)])
}

#[test]
fn requests_in_typescript() {
    let texts = [
        "fetch(`/api/carts/${id}/coupon`, { method: 'POST' });",
        "axios.get('/api/users/' + id);",
        "axios.get(id ? `/api/users/${id}` : '/api/self');",
        "api.post(`/carts/${id}/coupon/`, body);",
        "await ky.get(`users/${id}?full=1`).json();",
        "useSWR(`${BASE}/api/users/${id}`, fetcher);",
        "$fetch('http://localhost:3000/api/users/7');",
        "request(app).post('/api/carts/7/coupon').expect(201);",
        "class A { base = '/api/users'; one(id) { return this.http.get<User>(`${this.base}/${id}`); } }",
        "client.GET('/api/users/{id}', { params });",
        "const urls = { one: (id) => `/api/users/${id}` };\nconst f = (id) => http.get(urls.one(id));",
        "request({ url: `/api/carts/${id}/coupon`, method: 'post' });",
        "function f(id) { const url = new URL(`/api/users/${id}`, origin); return fetch(url.toString()); }",
    ];
    expect(&shop(), "web/a.ts", Stale, &texts);
}

#[test]
fn requests_in_other_languages() {
    for (path, text) in [
        ("a.py", "requests.get(f'{BASE}/api/users/{id}')"),
        ("a.py", "self.client.post('/api/carts/%s/coupon' % id, data)"),
        ("a.py", "httpx.request('GET', '/api/users/{}'.format(id))"),
        ("a.go", "package a\nfunc f() { http.Get(fmt.Sprintf(\"%s/api/users/%d\", base, id)) }"),
        ("a.go", "package a\nfunc f() { r := httptest.NewRequest(http.MethodPost, \"/api/carts/1/coupon\", nil) }"),
        ("a.rs", "fn f() { client.post(format!(\"{base}/api/carts/{}/coupon\", id)).send(); }"),
        ("a_spec.rb", "post \"/api/carts/#{cart.id}/coupon\", params: { code: 1 }"),
        ("a.php", "<?php $this->postJson(\"/api/carts/{$cart->id}/coupon\", []);"),
        ("A.java", "class A { void f() { rest.getForObject(base + \"/api/users/{id}\", User.class, id); } }"),
        ("A.java", "class A { void f() { mockMvc.perform(post(\"/api/carts/1/coupon\")); } }"),
        ("A.cs", "class A { void F() { _http.GetFromJsonAsync<User>($\"api/users/{id}\"); } }"),
    ] {
        expect(&shop(), path, Stale, &[text]);
    }
}

#[test]
fn other_routes_hosts_and_strings_are_innocent() {
    let texts = [
        "fetch(`/api/carts/${id}/coupon`);",
        "fetch('/api/users/me');",
        "fetch('/api/users');",
        "fetch(`/api/users/${id}/posts`);",
        "fetch(`/users/${id}`);",
        "fetch(`https://partner.example.com/api/users/${id}`);",
        "const HOST = 'https://partner.example.com';\nfetch(`${HOST}/api/users/${id}`);",
        "const api = axios.create({ baseURL: 'https://partner.example.com' });\napi.get(`/users/${id}`);",
        "router.get('/api/users/:id', user);",
        "http.get('/api/users/7', () => HttpResponse.json({}));",
        "router.push(`/users/${id}`);",
        "const link = <a href={`/users/${id}`} />;",
        "// fetch('/api/users/7')",
        "import users from './api/users/7';",
        "cache.get('/api/users/7');",
        "logRequest('GET', '/api/users/7');",
        "fetch('/api/log', { body: '/api/users/7' });",
        "fetch('/login?next=/api/users/7');",
    ];
    expect(&shop(), "web/a.tsx", Innocent, &texts);
    expect(&shop(), "a.py", Innocent, &["@app.get('/api/users/{id}')\ndef user(): ..."]);
    expect(&shop(), "a.go", Innocent, &["package a\nfunc f() { api.GET(\"/api/users/{id}\", h.One) }"]);
    expect(&shop(), "README.md", Innocent, &["Call `/api/users/7`."]);
}

#[test]
fn doubts_are_notes() {
    let texts = ["fetch(`/api/carts/${id}/coupon`, options);", "export const one = (id) => `/api/users/${id}`;"];
    expect(&shop(), "web/a.ts", Unclear, &texts);
    expect(&shop(), "A.kt", Unclear, &["client.get(\"$base/api/users/$id\")"]);
}

#[test]
fn an_unknown_prefix_is_tolerated_where_the_file_hints_at_it() {
    let finder = finder(&[("routes/bills.js", "router.post('/:id/cancel', cancel);")], &[("routes/bills.js", "-")]);
    expect(&finder, "a.ts", Stale, &["axios.post('/api/v1/bills/7/cancel');"]);
    expect(&finder, "a.ts", Innocent, &["axios.post('/api/v1/orders/7/cancel');"]);
}

#[test]
fn rails_helpers() {
    let routes = |body| format!("Rails.application.routes.draw do\n{body}\nend\n");
    let before = routes("resources :stories do\n put :pin, on: :member\nend\nresources :tags");
    let after = routes("resources :stories, except: :destroy\nresources :tags, path: 'labels'");
    let finder = finder(&[("config/routes.rb", &before)], &[("config/routes.rb", &after)]);
    expect(&finder, "a.rb", Stale, &["redirect_to pin_story_path(story)"]);
    expect(
        &finder,
        "a.rb",
        Innocent,
        &["redirect_to story_path(story)", "redirect_to tags_path", "file.pin_story_path"],
    );
}

#[test]
fn a_base_that_is_named_for_something_else_is_doubted() {
    let kept = "router.get('/books/:id/notes', some);\n";
    let all = format!("{kept}router.get('/notes', all);\nrouter.get('/api/models', models);");
    let finder = finder(&[("routes.js", &all)], &[("routes.js", kept)]);
    expect(&finder, "a.ts", Stale, &["fetch(`${process.env.API_URL}/models`);", "fetch(`${SHOP}/api/models`);"]);
    let texts = ["fetch(`${bookUrl}/notes`);", "fetch(`${VENDOR_URL}/models`);", "vendorClient.get('/models');"];
    expect(&finder, "a.ts", Unclear, &texts);
}

#[test]
fn a_renamed_action_of_a_controller() {
    let controller =
        |action| format!("@Controller('bills')\nclass Bills {{\n  @Post(':id/{action}')\n  stop() {{}}\n}}\n");
    let finder =
        finder(&[("bills.controller.ts", &controller("halt"))], &[("bills.controller.ts", &controller("end"))]);
    expect(&finder, "a.ts", Stale, &["it('stops', () => request(app).post('/bills/7/halt').expect(201));"]);
    expect(&finder, "a.ts", Innocent, &["it('stops', () => request(app).post('/jobs/7/halt').expect(201));"]);
}

#[test]
fn a_response_has_the_type_of_its_route() {
    let spec = |field| {
        format!(
            "openapi: 3.0.3\npaths:\n  /pots/{{id}}:\n    get: {{ responses: {{ '200': {{ content: {{ application/json: \
             {{ schema: {{ $ref: '#/components/schemas/Pot' }} }} }} }} }} }}\n\
             components: {{ schemas: {{ Pot: {{ properties: {{ id: {{}}{field} }} }} }} }}\n"
        )
    };
    let finder = finder(&[("openapi.yaml", &spec(", size: {}"))], &[("openapi.yaml", &spec(""))]);
    let text = "async function f(id) { const got = await fetch(`/pots/${id}`); return (await got.json()).size; }";
    expect(&finder, "a.ts", Stale, &[text]);
}
