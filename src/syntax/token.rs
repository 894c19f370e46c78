//! Tokens, comments among them.

use logos::Logos;

/// The words that cannot be names.
pub const RESERVED: [&str; 41] = [
    "actor", "and", "assert", "atMost", "break", "cancel", "choose", "const", "continue", "either",
    "else", "enum", "false", "fn", "for", "if", "implies", "import", "in", "is", "leadsTo", "let",
    "match", "msg", "none", "not", "on", "or", "others", "quiet", "reply", "require", "return",
    "say", "self", "send", "sender", "spend", "start", "to", "true",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
pub enum TokenKind {
    /// A name or a keyword.
    #[regex("[a-z]+")]
    Word,
    Number,
    /// Whole, with its interpolations.
    String,
    LineComment,
    DocComment,
    BlockComment,
    /// `(`, `[` or `{`.
    Open,
    Close,
    /// An operator or other punctuation.
    Symbol,
    Unknown,
}

pub fn tokenize(_text: &str) -> Vec<Token> {
    Vec::new()
}
