//! Any bytes give a model, or else an error that can be shown.
#![no_main]

use feynman::diagnostic::Diagnostic;
use feynman_fuzz::{assert_presentable, design};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match design(bytes) {
        Ok(design) => assert_presentable(&design.warnings, &design.sources),
        Err(refusal) => {
            assert!(refusal.diagnostics.iter().any(Diagnostic::is_error));
            assert_presentable(&refusal.diagnostics, &refusal.sources);
        }
    }
});
