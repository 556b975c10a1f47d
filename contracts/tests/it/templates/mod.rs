use datum_contracts::Verdict::{Innocent, Stale};

use crate::support::{expect, shop};

/// A file's name, and a loop over `LIST` that shows each element's email.
const LOOPS: [(&str, &str); 10] = [
    ("a.html", "{% for it in LIST %}<p>{{ it.email|lower }}</p>{% endfor %}"),
    ("a.tmpl", "{{ range .LIST }}<p>{{ .Email }}</p>{{ end }}"),
    ("a.html.erb", "<% @LIST.each do |it| %><p><%= it.email %></p><% end %>"),
    ("a.haml", "- @LIST.each do |it|\n  %p= it.email\n"),
    ("a.ejs", "<% LIST.forEach((it) => { %><p><%= it.email %></p><% }) %>"),
    ("a.blade.php", "@foreach ($LIST as $it)<p>{{ $it->email }}</p>@endforeach"),
    ("a.cshtml", "@foreach (var it in LIST) { <p>@it.Email</p> }"),
    ("a.vue", "<template><p v-for=\"it in LIST\">{{ it.email }}</p></template>"),
    ("a.svelte", "{#each LIST as it}<p>{it.email}</p>{/each}"),
    ("a.component.html", "@for (it of LIST; track it.id) { <p>{{ it.email }}</p> }"),
];

#[test]
fn a_loop_gives_its_variable_an_owner() {
    let finder = shop();
    for (path, template) in LOOPS {
        expect(&finder, path, Stale, &[&template.replace("LIST", "users")]);
        expect(&finder, path, Innocent, &[&template.replace("LIST", "invites")]);
    }
}

#[test]
fn markup_is_innocent() {
    let finder = shop();
    for (path, template) in LOOPS {
        let page = format!("{}\n<input type=\"email\"> See user.email", template.replace("LIST", "invites"));
        expect(&finder, path, Innocent, &[&page]);
    }
}

#[test]
fn a_long_template_keeps_its_scopes() {
    let filler = "<p>{{ page.title }}</p>\n".repeat(400);
    let page = |list| format!("{filler}{{% for it in {list} %}}{filler}{{{{ it.email }}}}{{% endfor %}}");
    expect(&shop(), "a.html", Stale, &[&page("users")]);
    expect(&shop(), "a.html", Innocent, &[&page("invites")]);
}
