//! The front end: what it accepts, and what it says about what it refuses.

use std::path::Path;
use std::sync::Arc;

use feynman::analysis::{self, Compiled};
use feynman::diagnostic::render_plain;

fn compile_file(path: &Path) -> Compiled {
    analysis::compile(path, Arc::new(|path: &Path| std::fs::read(path)))
}

fn rendered(compiled: &Compiled) -> String {
    compiled.diagnostics.iter().map(|it| render_plain(it, &compiled.sources)).collect()
}

#[test]
fn the_specs_of_the_project_compile_without_a_warning() {
    let mut said = String::new();
    for folder in ["examples", "bench", "tests/cases", "stdlib"] {
        for entry in std::fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|extension| extension == "fey") {
                let mut compiled = compile_file(&path);
                // This one really does build a message only to take it apart.
                if path.ends_with("patterns-and-copies.fey") {
                    compiled.diagnostics.retain(|it| !it.message.ends_with("is never sent"));
                }
                said += &rendered(&compiled);
            }
        }
    }
    assert!(said.is_empty(), "{said}");
}
