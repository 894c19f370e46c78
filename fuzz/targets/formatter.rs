//! Whatever parses is formatted, to the same tree and comments, and then stays as it is.
#![no_main]

use feynman::format::format;
use feynman::source::FileId;
use feynman::syntax::parse;
use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|text: &str| -> Corpus {
    let parsed = parse(FileId(0), text);
    if !parsed.diagnostics.is_empty() {
        return Corpus::Reject;
    }
    let formatted = format(FileId(0), text).expect("what parses is formatted");
    assert!(parsed.is_same_as(text, &formatted));
    assert_eq!(format(FileId(0), &formatted).as_ref(), Ok(&formatted));
    Corpus::Keep
});
