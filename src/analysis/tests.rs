//! A snapshot of every problem, and the proof that none lacks one.
//!
//! In `tests/analysis/*.txt`, `=== title` begins a spec and `--- path` a file that it may import.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::problem::Problem;
use super::{Database, Files, check, compile, database};
use crate::diagnostic::render_plain;

const ROOT: &str = "spec.fey";

fn files(case: &str) -> Arc<dyn Files> {
    let sections = format!("{ROOT}\n{case}");
    let file =
        |section: &str| section.split_once('\n').map(|(path, text)| (path.into(), text.into()));
    let files: HashMap<PathBuf, Vec<u8>> = sections.split("--- ").filter_map(file).collect();
    Arc::new(move |path: &Path| files.get(path).cloned().ok_or(std::io::ErrorKind::NotFound.into()))
}

fn raised(case: &str) -> Vec<String> {
    let modules = Database::new(files(case)).analyse(Path::new(ROOT)).modules.clone();
    let problems = database::judged(&modules, &check::senders(&modules)).problems;
    let name = |(_, problem)| format!("{problem:?}").split(' ').next().unwrap().to_owned();
    problems.into_iter().map(name).collect()
}

/// The diagnostics, and then the spec with their fixes made.
fn shown(case: &str) -> String {
    let compiled = compile(Path::new(ROOT), files(case));
    assert!(!compiled.diagnostics.is_empty(), "nothing is wrong with:\n{case}");
    let mut shown: String =
        compiled.diagnostics.iter().map(|it| render_plain(it, &compiled.sources)).collect();
    let mut fixes: Vec<_> = compiled.diagnostics.iter().filter_map(|it| it.fixes.first()).collect();
    fixes.sort_by_key(|fix| std::cmp::Reverse(fix.span));
    let mut fixed = case.to_owned();
    fixes.iter().for_each(|fix| fixed.replace_range(fix.span.range(), &fix.replacement));
    if fixed != case {
        let left = compile(Path::new(ROOT), files(&fixed)).diagnostics;
        let errors = left.iter().filter(|it| it.is_error()).count();
        writeln!(shown, "--- fixed, {errors} left\n{fixed}").unwrap();
    }
    shown
}

/// Cases that are too long to write out.
fn generated() -> String {
    let chain: String = (0..70).map(|n| format!("import \"m{n}.fey\"\n--- m{n}.fey\n")).collect();
    let doubling: String = (1..12).map(|n| format!("type T{n} = (T{0}, T{0})\n", n - 1)).collect();
    // Seven pigeons in six holes: the arms cover everything, but only by a long argument.
    let arm = |test: &dyn Fn(usize, usize) -> &'static str| {
        let cells: Vec<_> = (0..7 * 6).map(|cell| test(cell % 7, cell / 7)).rev().collect();
        format!("  ({}) => 0,\n", cells.join(", "))
    };
    let mut arms = String::new();
    for a in 0..7 {
        arms += &arm(&|pigeon, _| if pigeon == a { "false" } else { "_" });
        for (b, shared) in (0..a).flat_map(|b| (0..6).map(move |hole| (b, hole))) {
            arms += &arm(&|pigeon, hole| {
                if hole == shared && [a, b].contains(&pigeon) { "true" } else { "_" }
            });
        }
    }
    let inputs: String = (0..65).map(|n| format!("\n  x{n} in [0],")).collect();
    let cells = ["Bool"; 7 * 6].join(", ");
    format!(
        "=== imports nest too deep\n{chain}=== a type doubles\ntype T0 = Int\n{doubling}\
         === too many inputs\nactor A {{ step s({inputs}\n) {{ }} }}\n\
         === a match is too hard\nfn f(x: ({cells})): Int =\nmatch x {{\n{arms}}}\n"
    )
}

#[test]
fn every_problem_has_a_snapshot() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/analysis");
    let mut fixtures = vec![("limits".to_owned(), generated())];
    for path in std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension == "txt") {
            let name = path.file_stem().unwrap().to_string_lossy().into_owned();
            fixtures.push((name, std::fs::read_to_string(path).unwrap()));
        }
    }
    let mut lacking: BTreeSet<&str> = Problem::NAMES.iter().copied().collect();
    for (name, fixture) in fixtures {
        let mut snapshot = String::new();
        for (title, case) in fixture.split("=== ").filter_map(|case| case.split_once('\n')) {
            write!(snapshot, "=== {title}\n{}", shown(case)).unwrap();
            let raised = raised(case);
            lacking.retain(|problem| !raised.iter().any(|it| it == problem));
        }
        insta::with_settings!({ snapshot_path => folder.join("snapshots"), prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name, snapshot);
        });
    }
    assert!(lacking.is_empty(), "no fixture has {lacking:?}");
}
