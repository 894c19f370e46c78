//! The standard library and the examples.

use std::fs;

use feynman::source::FileId;
use feynman::syntax::ast::{Item, ItemKind};
use feynman::syntax::parse;
use feynman::{Settings, with_stack};

use crate::command::{feynman, keep_current, project_file};
use crate::syntax::project_specs;

const INTRODUCTION: &str = "\
# The standard library

<!-- Generated from stdlib/ by `INSTA_UPDATE=always cargo test library`. -->

After `import std.logs`, a spec can call `logs.isPrefix(a, b)`. The modules are built into the program,
and written in `.fey`: [`stdlib/`](../stdlib) has their source and their tests. They cost a spec no
[symmetry](language.md#symmetry), except where they compare values that hold instances: a register's
value in `std.crdts`, and the values read in `monotonicReads` and `readYourWrites`.
";

/// The names and texts of the specs directly in a folder.
fn specs_in(folder: &str) -> Vec<(String, String)> {
    let specs = project_specs().into_iter();
    let inside = specs.filter(|(path, _)| path.parent() == Some(&project_file(folder)));
    inside.map(|(path, text)| (path.file_stem().unwrap().to_str().unwrap().into(), text)).collect()
}

/// Its part of the reference. Names that start with `_` are left out.
fn entry(item: &Item, text: &str) -> Option<String> {
    let end = match &item.kind {
        ItemKind::Spec(_) => return Some(format!("{}\n", item.doc.as_ref()?)),
        ItemKind::Import(_) => return None,
        ItemKind::Function(function) if function.name.text.starts_with('_') => return None,
        ItemKind::Function(function) => function.result.as_ref().unwrap().span.end,
        _ => item.span.end,
    };
    let words: Vec<_> = text[item.span.start as usize..end as usize].split_whitespace().collect();
    let declaration = words.join(" ").replace("( ", "(").replace(", )", ")");
    let doc = item.doc.as_ref().unwrap_or_else(|| panic!("`{declaration}` has no doc comment"));
    Some(format!("- `{declaration}`\n\n  {}\n", doc.replace('\n', "\n  ").replace("  \n", "\n")))
}

#[test]
fn the_reference_is_current() {
    let modules = specs_in("stdlib");
    let links: Vec<_> =
        modules.iter().map(|(name, _)| format!("[std.{name}](#std{name})")).collect();
    let mut parts = vec![INTRODUCTION.to_owned(), links.join(" · ") + "\n"];
    for (name, text) in &modules {
        parts.push(format!("## std.{name}\n"));
        parts.extend(parse(FileId(0), text).tree.items.iter().filter_map(|item| entry(item, text)));
    }
    keep_current(&project_file("docs/library.md"), &parts.join("\n"));
}

#[test]
fn every_module_passes_its_tests() {
    let ran = feynman(&["test", "stdlib"]);
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.err);
    for (name, _) in specs_in("stdlib") {
        assert!(ran.out.contains(&format!("stdlib/tests/{name}.fey")), "{}", ran.out);
    }
}

/// A `symmetric` claim that is not proved is a warning, and the modules' tests make such claims.
#[test]
fn no_variant_has_a_warning_or_loses_its_symmetry() {
    let mut warned = Vec::new();
    for folder in ["examples", "stdlib/tests"] {
        for (name, text) in specs_in(folder) {
            let path = project_file(&format!("{folder}/{name}.fey"));
            let variants = text.lines().find_map(|line| line.strip_prefix("variants "));
            let variants = variants.map_or(vec![None], |all| all.split(", ").map(Some).collect());
            for variant in variants {
                let settings = Settings { variant: variant.map(Into::into), ..Settings::default() };
                if !with_stack(|| feynman::Design::load(&path, &settings).unwrap().warnings)
                    .is_empty()
                {
                    warned.push(format!("{name} {}", variant.unwrap_or_default()));
                }
            }
        }
    }
    assert_eq!(warned, ["election fixed"], "only this one teaches that warning");
}

#[test]
fn every_example_is_listed_and_has_the_parts_that_teach() {
    let listing = feynman(&["examples"]).out;
    let named = listing.lines().filter_map(|line| line.strip_prefix("  ")?.split_once("  "));
    let mut listed: Vec<_> = named.map(|(name, _)| name).filter(|name| !name.is_empty()).collect();
    listed.sort_by_key(|name| format!("{name}.fey"));
    assert_eq!(listed, Vec::from_iter(specs_in("examples").iter().map(|(name, _)| name)));
    for name in listed {
        let text = fs::read_to_string(project_file(&format!("examples/{name}.fey"))).unwrap();
        assert!(text.starts_with("/// ") && text.lines().nth(1) == Some("///"), "{name}");
        for part in ["  display {", " say \"", "\nscenario ", "\nexpect ", "  scenarios\n"] {
            assert!(text.contains(part), "{name} lacks `{}`", part.trim());
        }
    }
}
