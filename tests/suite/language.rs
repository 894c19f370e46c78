//! The examples of the language reference.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use feynman::analysis::compile;
use feynman::format::format;
use feynman::source::FileId;
use feynman::syntax::RESERVED;

const REFERENCE: &str = include_str!("../../docs/language.md");

fn blocks(tag: &str) -> Vec<&'static str> {
    let blocks = REFERENCE.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(tag)?.strip_prefix('\n')).collect()
}

#[test]
fn whole_specs_compile_cleanly_and_are_formatted() {
    assert!(!blocks("fey").is_empty());
    for spec in blocks("fey") {
        let compiled = compile(Path::new("spec.fey"), Arc::new(|_: &Path| Ok(spec.into())));
        assert_eq!(compiled.diagnostics, [], "{spec}");
        assert_eq!(format(FileId(0), spec).unwrap(), spec);
    }
}

#[test]
fn whole_specs_meet_their_expectations() {
    let folder = tempfile::tempdir().unwrap();
    for (index, spec) in blocks("fey").iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.fey")), spec).unwrap();
    }
    let output = Command::new(env!("CARGO_BIN_EXE_feynman"))
        .arg("test")
        .arg(folder.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn the_reserved_words_are_listed() {
    assert_eq!(Vec::from_iter(blocks("text")[0].split_whitespace()), RESERVED);
}
