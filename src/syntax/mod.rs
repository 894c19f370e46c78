//! Text to a tree that keeps comments and survives errors.

pub mod ast;
mod token;

pub use token::{RESERVED, Token, TokenKind, tokenize};

use crate::diagnostic::Diagnostic;
use crate::source::FileId;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parsed {
    pub tree: ast::File,
    /// In order, with comments but no white space.
    pub tokens: Vec<Token>,
    /// All are errors.
    pub diagnostics: Vec<Diagnostic>,
}

pub fn parse(_file: FileId, text: &str) -> Parsed {
    Parsed { tokens: tokenize(text), ..Parsed::default() }
}
