//! The shape of the sources: which parts use which, and how much `Vm` does itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The text of each file under `folder`, without its comments.
fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(sources(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let lines = text.lines().map(|line| line.split("//").next().unwrap());
            found.push((path, lines.collect::<Vec<_>>().join("\n")));
        }
    }
    found
}

fn source_folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(name).join("src")
}

fn first_word(text: &str) -> &str {
    text.trim_start().split(|each: char| !each.is_alphanumeric() && each != '_').next().unwrap()
}

/// The first name of the path that `text` starts with, or of each path in its braces.
fn first_names(text: &str) -> Vec<&str> {
    let (mut names, mut depth) = (vec![first_word(text)], 0);
    for (index, character) in text.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (character, depth) {
            (_, 0) => break,
            ('{' | ',', 1) => names.push(first_word(&text[index + 1..])),
            _ => {}
        }
    }
    names.into_iter().filter(|name| !name.is_empty()).collect()
}

type Uses = BTreeMap<String, BTreeSet<String>>;

/// For each folder and each loose file of a crate, the others that it names something of.
fn uses(root: &Path) -> Uses {
    let files = sources(root);
    let part_of = |path: &Path| {
        let first = path.strip_prefix(root).unwrap().iter().next().unwrap();
        first.to_str().unwrap().trim_end_matches(".rs").to_owned()
    };
    let parts: BTreeSet<String> = files.iter().map(|(path, _)| part_of(path)).collect();
    // What the crate's root hands on belongs to the part that defines it.
    let owner = |name: &str| {
        let defines = |text: &str| {
            let starts =
                ["pub struct", "pub enum", "pub trait", "pub type", "pub const", "pub fn", "macro_rules!"];
            let rests =
                text.lines().flat_map(|line| starts.iter().filter_map(|start| line.strip_prefix(start)));
            rests.map(first_word).any(|defined| defined == name)
        };
        let definer = || files.iter().find(|(_, text)| defines(text)).map(|(path, _)| part_of(path));
        parts.get(name).cloned().or_else(definer).unwrap_or_else(|| panic!("nothing defines crate::{name}"))
    };
    let mut uses = Uses::new();
    for (path, text) in files.iter().filter(|(path, _)| part_of(path) != "lib") {
        let depth = path.strip_prefix(root).unwrap().iter().count() - usize::from(path.ends_with("mod.rs"));
        let text = text.split("mod tests {").next().unwrap().replace(&"super::".repeat(depth), "crate::");
        let named = text.split("crate::").skip(1).flat_map(first_names).map(owner);
        uses.entry(part_of(path)).or_default().extend(named.filter(|part| *part != part_of(path)));
    }
    uses
}

/// A way from the last part of `trail` back to its first.
fn circle<'uses>(uses: &'uses Uses, trail: &[&'uses str]) -> Option<Vec<&'uses str>> {
    uses.get(*trail.last()?)?.iter().find_map(|next| {
        let longer = [trail, &[next.as_str()]].concat();
        match trail.iter().position(|part| part == next) {
            Some(0) => Some(longer),
            Some(_) => None,
            None => circle(uses, &longer),
        }
    })
}

fn any_circle(uses: &Uses) -> Option<String> {
    uses.keys().find_map(|part| circle(uses, &[part])).map(|parts| parts.join(" -> "))
}

#[test]
fn the_parts_of_the_vm_use_each_other_in_one_direction() {
    let mut uses = uses(&source_folder("vm"));
    assert_eq!(any_circle(&uses), None);

    uses.get_mut("code").unwrap().insert("jit".to_owned());
    assert!(any_circle(&uses).is_some(), "the imports were not found");
}

#[test]
fn the_folders_of_the_compiler_use_each_other_in_one_direction() {
    let uses = uses(&source_folder("compiler"));
    assert!(uses["passes"].contains("ir"), "the imports were not found");
    assert_eq!(any_circle(&uses), None);
    assert!(!uses["backend"].contains("x64"));
}

#[test]
fn the_vm_has_few_methods_of_its_own() {
    let files = sources(&source_folder("vm"));
    let is_block_of_vm = |block: &&str| block.lines().next().unwrap().split(' ').any(|word| word == "Vm");
    let blocks = files.iter().flat_map(|(_, text)| text.split("\nimpl").skip(1)).filter(is_block_of_vm);
    let count: usize = blocks.map(|block| block.split("\n}").next().unwrap().matches(" fn ").count()).sum();
    assert!((1..80).contains(&count), "Vm has {count} methods");
}

#[test]
fn plugins_name_no_frame_cache_or_compiled_code() {
    for (path, text) in sources(&source_folder("plugins")) {
        let named_in = |krate| text.split(krate).skip(1).flat_map(first_names);
        let of_vm = named_in("simoun_vm::").filter(|name| !["plugin", "report"].contains(name));
        let of_image =
            named_in("simoun_image::").filter(|name| ["frame", "shared", "RecordArea"].contains(name));
        assert_eq!(of_vm.chain(of_image).next(), None, "{}", path.display());
    }
}
