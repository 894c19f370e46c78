//! Tokens are in order, are never empty, and leave out nothing but white space.
#![no_main]

use feynman::syntax::tokenize;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let is_blank = |gap: &str| gap.trim_start_matches('\u{feff}').trim_ascii().is_empty();
    let mut end = 0;
    for token in tokenize(&text) {
        assert!(is_blank(&text[end..token.start as usize]), "text is lost before {token:?}");
        assert!(!token.text(&text).is_empty());
        end = token.end as usize;
    }
    assert!(is_blank(&text[end..]), "text is lost at the end");
});
