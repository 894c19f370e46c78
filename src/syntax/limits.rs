//! The sizes past which a file is refused. They bound the depth of every walk over a tree.

use crate::diagnostic::Diagnostic;
use crate::source::Span;

pub const MAX_FILE_BYTES: usize = 8 << 20;

/// Of brackets; and of blocks, expressions, patterns and types, with or without brackets.
pub const MAX_NESTING: usize = 128;

/// Of operators on the way from an expression to one of its operands, and of `else if` branches.
pub const MAX_CHAIN: usize = 2_000;

/// After so many syntax errors, a file is unlikely to be a spec at all.
pub(super) const MAX_ERRORS: usize = 100;

pub(super) fn too_large(span: Span, bytes: usize) -> Diagnostic {
    let limit = MAX_FILE_BYTES >> 20;
    Diagnostic::error(format!("this file has {bytes} bytes, and the limit is {limit} MiB"))
        .label(span, "")
}

pub(super) fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(format!("this is nested more than {MAX_NESTING} deep"))
        .label(span, "")
        .hint("give a part of it a name, with `let`, `fn` or `type`")
}

pub(super) fn too_long(span: Span, parts: &str) -> Diagnostic {
    Diagnostic::error(format!("this chain has more than {MAX_CHAIN} {parts}"))
        .label(span, "")
        .hint("split it, or put its parts in a collection")
}
