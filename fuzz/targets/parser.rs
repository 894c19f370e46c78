//! Any text gives a tree, and errors that can be shown.
#![no_main]

use feynman::source::{FileId, SourceFile, Sources};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let parsed = feynman::syntax::parse(FileId(0), &text);
    let files = vec![SourceFile { name: "spec.fey".into(), text: text.into() }];
    feynman_fuzz::assert_presentable(&parsed.diagnostics, &Sources { files });
});
