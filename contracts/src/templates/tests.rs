use proptest::prelude::*;

use super::Translation;
use crate::syntax::File;

const PATHS: [&str; 14] = [
    "a.j2",
    "a.gohtml",
    "a.erb",
    "a.ejs",
    "a.haml",
    "a.slim",
    "a.phtml",
    "a.blade.php",
    "a.cshtml",
    "a.vue",
    "a.svelte",
    "a.astro",
    "a.component.html",
    "a.html",
];

/// Checks the code, that it parses, and that each `hit` in the template is placed and no `miss` is.
#[track_caller]
fn check(path: &str, template: &str, code: &str) {
    let translation = Translation::of(path, template).unwrap();
    assert_eq!(translation.code, code);
    assert!(File::new(translation.language, path, code).root().is_ok());
    for (word, expected) in [("hit", Some("hit")), ("miss", None)] {
        for (at, _) in template.match_indices(word) {
            assert_eq!(translation.place(&(at..at + word.len())).map(|range| &code[range]), expected, "at {at}");
        }
    }
}

#[test]
fn django_tags_bind_names() {
    check(
        "a.html",
        "<p class='miss'>{# miss #}{% trans 'miss' %}{% for a in b.hit %}{% with c=a.hit %}{{ c.0|default:d.hit|miss }}\
         {% endfor %}{% include 'miss' with miss=e.hit only %}{% comment %}{{ miss }}{% endcomment %}{% miss f as g %}",
        "for (const a of b.hit) {\n  if (true) {\n    const c = a.hit;\n    miss((c[0] || (d.hit)));\n  }\n}\n\
         e.hit;\nf;\nconst g = helper();\n",
    );
}

#[test]
fn jinja_expressions_become_scripts() {
    check(
        "a.j2",
        "{%- set a = b.hit if c is not none else _('miss') -%}{{ f(miss=d['hit']) }}{% for e in e.hit %}{% endfor %}",
        "const a = c == true ? b.hit : _('');\nf(d['hit']);\nconst outer1 = e.hit;\nfor (const e of outer1) {\n}\n",
    );
    check("a.hbs", "{{#each a.hit as |b|}}{{! miss }}{{{b.hit}}}{{/each}}", "for (const b of a.hit) {\n  b.hit;\n}\n");
}

#[test]
fn a_bad_tag_does_not_lose_the_rest() {
    check("a.html", "{% endfor %}{{ a.hit| <p>miss</p>{{ b.hit }}", "a.hit;\nb.hit;\n");
    check("a.erb", "<% end %><%= f(a.hit %><% if b %><%= c.hit %>", "f(a.hit)\nif b\n  c.hit\nend\n");
}

#[test]
fn go_rebinds_the_dot() {
    check(
        "a.tmpl",
        "{{/* miss */}}{{ range .hit }}{{ with $a := .hit }}{{ .hit | miss $.hit }}{{ end }}{{ else }}{{ t \"miss\" .hit }}{{ end }}",
        "for (const dot1 of dot.hit) {\n  if (true) {\n    const dot2 = dot1.hit;\n    const $a = dot2;\n    \
         miss(root.hit, dot2.hit);\n  }\n}\nif (true) {\n  t('', dot.hit);\n}\n",
    );
}

#[test]
fn ruby_templates_nest() {
    let code = "a.each do |b|\n  if b.hit\n    c.hit\n  else\n    d.hit if e\n  end\nend\n";
    let erb =
        "miss<%# miss %><% a.each do |b| %><% if b.hit -%><%= c.hit %><% else %><%= d.hit if e %><% end %><% end %>";
    check("a.html.erb", erb, code);
    check(
        "a.haml",
        "- a.each do |b|\n  -# miss\n  - if b.hit\n    %p.miss= c.hit\n  - else\n    miss #{d.hit if e}\n",
        code,
    );
    check("a.slim", "- a.each do |b|\n  - if b.hit\n    a miss=c.hit miss\n  - else\n    p = d.hit if e\n", code);
}

#[test]
fn php_templates_nest() {
    check(
        "a.blade.php",
        "{{-- miss --}}@forelse ($a->hit as $b)<x-card :miss=\"$b->hit\" /><p :a=\"miss\">{!! $b->hit !!}@empty me@miss.io \
         @{{ miss }}@endforelse @php $c = $d->hit @endphp",
        "foreach ($a->hit as $b) {\n  $b->hit;\n  $b->hit;\n}\n$c = $d->hit;\n",
    );
    check(
        "a.php",
        "<?php foreach ($a as $b): // miss ?>miss<?= $b->hit ?><?php endforeach ?>",
        "foreach ($a as $b): \n  echo $b->hit;\nendforeach;\n",
    );
}

#[test]
fn razor_is_a_class() {
    check(
        "a.cshtml",
        "@model Shop\n@* miss *@@foreach (var a in Model.hit) { <p>miss me@miss.io @a.hit.</p> }",
        "class Page {\n  async void Render() {\n    foreach (var a in Model.hit) {\n      Write(a.hit);\n    }\n  }\n  \
         Shop Model;\n}\n",
    );
}

#[test]
fn a_component_starts_with_its_scripts() {
    check(
        "a.vue",
        "<template><A v-for=\"(a, i) in b.hit\" :miss=\"a.hit\" c=\"miss\" #d=\"{ e }\">miss {{ e.hit }}<br></A>{{ f }}</template>\
         <script setup>\n  const b = hit\n</script><style>.miss {}</style>",
        "\nconst b = hit\n;\nfor (const a of b.hit) {\n  a.hit;\n  function slot({ e }) {\n    e.hit;\n  }\n}\nf;\n",
    );
    check(
        "a.svelte",
        "{#each a.hit as b, i (b.id)}{@const c = b.hit}<p miss=\"miss {c.hit}\" bind:miss={c.hit}>It's</p>{/each}<!-- {miss} -->",
        "for (const b of a.hit) {\n  b.id;\n  const c = b.hit;\n  c.hit;\n  c.hit;\n}\n",
    );
    check(
        "a.astro",
        "---\nconst a = hit;\n---\n<ul>miss{a.map((b) => <li>{b.hit}</li>)}</ul>",
        "\nconst a = hit;\n;\na.map((b) => <li>{b.hit}</li>);\n",
    );
    check(
        "a.component.html",
        "<p *ngFor=\"let a of b.hit\" [miss]=\"a.hit\">{{ a.hit | miss }}</p>",
        "for (const a of b.hit) {\n  a.hit;\n  a.hit;\n}\n",
    );
}

#[test]
fn other_files_have_no_translation() {
    for (path, text) in
        [("a.html", "<p>a</p>"), ("a.php", "<?php echo '?>'; ?>\n"), ("a.md", "{{ a }}"), ("a.ts", "{{ a }}")]
    {
        assert!(Translation::of(path, text).is_none(), "{path}");
    }
}

const PIECES: &str = "{{ }} {% %} {# #} { } <% %> <?php ?> <?= <p </p> <script> </script> > /> @ @if @foreach @php ( ) [ ] \
    \" ' ` \\ | . , : = - # #{ $ * /* // <<< é ✓ a 0 for in with range end else if do as not is set v-for= :a= #each";

fn soup() -> impl Strategy<Value = String> {
    let pieces: Vec<_> = PIECES.split(' ').chain([" ", " ", " ", "\n", "\r\n  "]).collect();
    prop::collection::vec(prop::sample::select(pieces), 0..60).prop_map(|pieces| pieces.concat())
}

proptest! {
    #[test]
    fn any_text_is_placed_on_itself(text in soup()) {
        for translation in PATHS.iter().filter_map(|path| Translation::of(path, &text)) {
            for span in &translation.spans {
                prop_assert_eq!(&translation.code[span.code..][..span.template.len()], &text[span.template.clone()]);
            }
        }
    }
}
