use datum_contracts::Verdict::{Innocent, Stale};

use crate::support::{expect, shop};

#[test]
fn each_dialect_is_resolved_like_code() {
    for (path, text) in [
        ("a.html", "<h1>email</h1>{% for row in OWNERs %}{{ row.email|lower }}{% endfor %}"),
        ("a.jinja", "{% set to = OWNER %}{{ to.email }}"),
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
