//! The ways one name is spelled: letter case, separators and number.

use crate::text::listed;

const IRREGULAR_PLURALS: &[(&str, &str)] =
    &[("person", "people"), ("child", "children"), ("medium", "media"), ("index", "indices"), ("analysis", "analyses")];

/// Words that every program combines for its own ends, so that a name made of them proves nothing.
const EVERYDAY_WORDS: &str = "access account action active address admin age amount api app at auth author avatar \
    background base body by cache callback can card category city class client code color config content count \
    country created currency current customer data date day default deleted description dir disabled display due \
    duration email enabled end error event expires external family field file first folder font for format from full \
    given group has hash header height home host icon id ids image in index info input ip is item items key label \
    language last length level limit line link list local login max message meta method mime min mode modified ms \
    name new next node num number of offset old on order org output owner page parent password path per phone postal \
    price private product profile project provider public query rate read redirect ref refresh request response \
    result retries retry role root search secret seconds server service session short show size sort source start \
    started state status tag target team text time timeout title to token total type unit updated uri url user valid \
    value verified version visible width zip zone about actions alias all answer area attribute badge book button \
    caption channel check children choice column command comment condition cover detail direction document domain \
    draft element entry extra feature filter flag form handle hidden hostname instance interval job kind layout \
    location lock log map media member model module note option origin params payload permission platform plan point \
    port position post prefix priority progress prompt quantity range reason record reference region remote report \
    resource row rule scope score section selected setting slug step style subject success summary task template \
    theme topic username variant view weight";

/// The lower-case words of `contactEmail`, `contact_email` or `HTTPStatus`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in name.split(|character: char| !character.is_alphanumeric()) {
        let letters: Vec<char> = part.chars().collect();
        for (at, letter) in letters.iter().enumerate() {
            let ends_acronym = || letters.get(at + 1).is_some_and(|next| next.is_lowercase());
            if at == 0 || letter.is_uppercase() && (!letters[at - 1].is_uppercase() || ends_acronym()) {
                words.push(String::new());
            }
            if let Some(word) = words.last_mut() {
                word.extend(letter.to_lowercase());
            }
        }
    }
    words
}

/// What all case conventions of a name have in common.
pub(crate) fn fold(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The singulars of a folded noun, or its plural. Some are not English, and match nothing.
pub(crate) fn other_numbers(noun: &str) -> Vec<String> {
    let swap = |from: &str, to: &str| noun.strip_suffix(from).map(|stem| format!("{stem}{to}"));
    let hisses = |stem: &str| ["s", "x", "z", "ch", "sh"].iter().any(|end| stem.ends_with(end));
    let mut forms = vec![swap("ies", "y"), swap("y", "ies"), swap("s", "").filter(|_| !noun.ends_with("ss"))];
    forms.push(swap("es", "").filter(|stem| hisses(stem)));
    forms.push(swap("", if hisses(noun) { "es" } else { "s" }));
    forms.extend(IRREGULAR_PLURALS.iter().flat_map(|(one, many)| [swap(one, many), swap(many, one)]));
    forms.into_iter().flatten().collect()
}

/// Whether unrelated code is unlikely to come up with the same name.
pub(crate) fn is_distinctive(name: &str) -> bool {
    let mut words = words(name);
    words.retain(|word| word.starts_with(char::is_alphabetic));
    words.len() > 1 && words.iter().any(|word| !listed(EVERYDAY_WORDS, word))
}

pub(crate) fn is_everyday(name: &str) -> bool {
    words(name).iter().all(|word| listed(EVERYDAY_WORDS, word) || listed(EVERYDAY_WORDS, word.trim_end_matches('s')))
}

/// `users` of `auth.users`.
pub(crate) fn unqualified(table: &str) -> &str {
    table.rsplit('.').next().unwrap_or(table)
}

/// A table's name, with its schema unless that is a default one.
pub(crate) fn qualified(schema: Option<&str>, table: &str) -> String {
    match schema.filter(|schema| !listed("public dbo main", schema)) {
        Some(schema) => format!("{schema}.{table}"),
        None => table.to_owned(),
    }
}
