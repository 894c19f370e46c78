//! The language reference. `docs.rs` checks its specs.

use feynman::syntax::RESERVED;

const REFERENCE: &str = include_str!("../../docs/language.md");

fn blocks(tag: &str) -> Vec<&'static str> {
    let blocks = REFERENCE.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(tag)?.strip_prefix('\n')).collect()
}

#[test]
fn the_reserved_words_are_listed() {
    assert_eq!(Vec::from_iter(blocks("text")[0].split_whitespace()), RESERVED);
}
