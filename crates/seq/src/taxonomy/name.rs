//! Species names as people write them.

/// The name with single spaces and a capital: `homo_sapiens` gives `Homo sapiens`, `H.sapiens` gives `H. sapiens`.
pub fn tidy(name: &str) -> String {
    let mut spaced = name.trim().replace('_', " ");
    if spaced.as_bytes().get(1) == Some(&b'.') {
        spaced.insert(2, ' ');
    }
    let mut tidy = spaced.split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some(initial) = tidy.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    tidy
}

/// What two spellings of one name have in common. A genus alone is the same as its `sp.`.
pub fn key(name: &str) -> String {
    let lower = tidy(name).to_lowercase();
    let words: Vec<&str> = lower.split(' ').map(|word| word.trim_end_matches('.')).collect();
    words.strip_suffix(&["sp"]).filter(|rest| !rest.is_empty()).unwrap_or(&words).join(" ")
}

/// The key of the name's genus.
pub fn genus(name: &str) -> String {
    let key = key(name);
    key.split(' ').take(if key.starts_with("candidatus ") { 2 } else { 1 }).collect::<Vec<_>>().join(" ")
}

/// Whether `query` means `known`: the same name, perhaps with the genus as an initial or a strain after it.
pub fn matches(query: &str, known: &str) -> bool {
    let (query, known) = (key(query), key(known));
    let (Some((query_genus, query_rest)), Some((genus, rest))) = (query.split_once(' '), known.split_once(' ')) else {
        return query == known;
    };
    let abbreviates = |short: &str, long: &str| short.len() == 1 && long.starts_with(short);
    let same_genus = query_genus == genus || abbreviates(query_genus, genus) || abbreviates(genus, query_genus);
    same_genus && query_rest.strip_prefix(rest).is_some_and(|strain| strain.is_empty() || strain.starts_with(' '))
}

/// Those of `known` that `query` means: the one that it spells, or else all that it [`matches`].
pub fn meant<'a>(query: &str, known: impl Iterator<Item = &'a str> + Clone) -> Vec<&'a str> {
    let spelt = key(query);
    let mut meant: Vec<&str> = known.clone().filter(|name| key(name) == spelt).collect();
    if meant.is_empty() {
        meant = known.filter(|name| matches(query, name)).collect();
    }
    meant.sort_unstable();
    meant.dedup();
    meant
}

/// Up to three of `names` that are at most two slips of the keyboard from `query`, nearest first.
pub fn nearest<'a>(query: &str, names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let query = key(query);
    let distance = |name: &str| {
        let full = key(name);
        let short = full.split_once(' ').map(|(genus, rest)| format!("{} {rest}", genus.get(..1).unwrap_or_default()));
        let forms = [Some(full), short].into_iter().flatten().filter(|form| form.len().abs_diff(query.len()) <= 2);
        forms.map(|form| strsim::osa_distance(&query, &form)).min().filter(|&slips| slips <= 2)
    };
    let mut near: Vec<(usize, &str)> = names.filter_map(|name| Some((distance(name)?, name))).collect();
    near.sort_unstable();
    near.dedup();
    near.into_iter().take(3).map(|(_, name)| name.into()).collect()
}

/// One name for all the spellings of each species in `names`. Strains stay apart.
pub fn unify(names: &[String]) -> Vec<String> {
    let mut sorted: Vec<String> = names.iter().map(|name| tidy(name)).collect();
    // Lower case sorts last, so "Homo sapiens" replaces "HOMO SAPIENS", and a bundled name replaces both.
    sorted.sort();
    let known = sorted.iter().map(String::as_str).chain(super::bundled::species_names());
    let spelling: std::collections::BTreeMap<String, &str> = known.map(|name| (key(name), name)).collect();
    let unified = |name: &String| {
        let own = key(name);
        let expands = |full: &&String| {
            let parts = own.split_once(' ').zip(full.split_once(' '));
            parts.is_some_and(|((initial, rest), (genus, tail))| {
                initial.len() == 1 && genus.len() > 1 && genus.starts_with(initial) && rest == tail
            })
        };
        let full: Vec<&String> = spelling.keys().filter(expands).collect();
        spelling[if let [only] = full[..] { only } else { &own }].to_string()
    };
    names.iter().map(unified).collect()
}
