use datum_contracts::Verdict::{Innocent, Stale};

use crate::support::{expect, shop};

#[test]
fn each_dialect_is_resolved_like_code() {
    for (path, text) in [
        ("a.html", "<h1>email</h1>{% for row in OWNERs %}{{ row.email|lower }}{% endfor %}"),
        ("a.jinja", "{% set to = OWNER %}{{ to.email }}"),
        ("a.html", "{% for c in OWNERs|sort(attribute='id')|reverse|list %}{{ c.email|e }}{% endfor %}"),
        ("a.html", "{% for c in OWNERs|selectattr('id', 'gt', 1)|default([]) %}{{ c.email }}{% endfor %}"),
        ("a.html", "{% for c in OWNERs|dictsort:'id'|slice:':5' %}{{ c.email }}{% endfor %}"),
        ("a.html", "{% set c = OWNERs|first %}{{ c.email }}"),
        ("a.html", "{{ OWNERs|map(attribute=\"email\")|join(',') }}"),
        ("a.html", "{{ OWNERs|sort(reverse=true, attribute='email') }}"),
        ("a.html", "{{ OWNERs|selectattr('email')|list }}"),
        ("a.html", "{% for group in OWNERs|groupby('email') %}{% endfor %}"),
        ("a.html", "{{ OWNERs|dictsort:\"email\" }}"),
        ("a.tmpl", "{{ range .OWNERs }}<td>{{ .Email }}</td>{{ end }}"),
        ("a.html.erb", "<% @OWNERs.each do |row| %><%= row.email %><% end %>"),
        ("a.html.erb", "<%= form_with model: @OWNER do |f| %><%= f.email_field :email %><% end %>"),
        ("a.blade.php", "@foreach ($OWNERs as $row)\n{{ $row->email }}\n@endforeach"),
        ("a.vue", "<template><p v-for=\"row in OWNERs\" :title=\"row.email\">email</p></template>"),
        ("a.svelte", "<script>export let OWNERs;</script>{#each OWNERs as row}{row.email}{/each}"),
    ] {
        expect(&shop(), path, Stale, &[&text.replace("OWNER", "user")]);
        expect(&shop(), path, Innocent, &[&text.replace("OWNER", "invite")]);
    }
}

#[test]
fn a_component_is_resolved_through_its_props() {
    let text =
        "<script setup lang=\"ts\">\ndefineProps<{ who: KIND }>()\n</script>\n<template>{{ who.email }}</template>";
    expect(&shop(), "a.vue", Stale, &[&text.replace("KIND", "User")]);
    expect(&shop(), "a.vue", Innocent, &[&text.replace("KIND", "Invite")]);
}

#[test]
fn a_razor_model_has_its_declared_type() {
    for text in [
        "@model KIND\n<p>@Model.Email</p>",
        "@model Shop.Models.KIND\r\n<p>@Model.Email</p>",
        "@model IEnumerable<Shop.Models.KIND>\n@foreach (var c in Model) { <td>@c.Email</td> }",
        "@model List<KIND>\n@foreach (var c in Model)\n{\n<td>@c.Email</td>\n}",
    ] {
        expect(&shop(), "Views/a.cshtml", Stale, &[&text.replace("KIND", "User")]);
        expect(&shop(), "Views/a.cshtml", Innocent, &[&text.replace("KIND", "Invite")]);
    }
}
