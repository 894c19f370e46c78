//! The one layout of a spec.
//!
//! The tree says where lines may break, and the tokens give the text, so nothing can be lost or
//! reordered: `printer` takes each token in turn, with the comments before it. Only commas and
//! semicolons are ever added or dropped.

mod declarations;
mod expressions;
mod output;
mod printer;
mod statements;

use crate::diagnostic::Diagnostic;
use crate::source::FileId;
use crate::syntax::{Parsed, parse};
use output::Output;
use printer::{Cursor, Printer};

const WIDTH: usize = 100;
const INDENT: usize = 2;

/// How many times a file may be laid out again before its comments must have come to rest.
const MAX_PASSES: usize = 8;

/// Gives the text laid out, with its own line ending, or else its syntax errors.
///
/// The result is checked to have the same tree and comments as `text`.
pub fn format(file: FileId, text: &str) -> Result<String, Vec<Diagnostic>> {
    let parsed = parse(file, text);
    if !parsed.diagnostics.is_empty() {
        return Err(parsed.diagnostics);
    }
    let (mut formatted, mut may_move) = lay_out(&parsed, text);
    if formatted == text {
        return Ok(formatted);
    }
    // A comment inside an expression is placed by the line breaks around it, which just changed.
    for _ in 0..MAX_PASSES {
        if !may_move {
            break;
        }
        let again = parse(file, &formatted);
        if !again.diagnostics.is_empty() {
            break;
        }
        let (next, _) = lay_out(&again, &formatted);
        may_move = next != formatted;
        formatted = next;
    }
    if parsed.is_same_as(text, &formatted) {
        return Ok(formatted);
    }
    let error =
        Diagnostic::error("formatting would change this file's meaning, so it is left alone");
    Err(vec![error.hint("this is a bug in feynman: please report it, with the file")])
}

/// Also says whether any comment stood in the middle of a declaration or statement.
fn lay_out(parsed: &Parsed, text: &str) -> (String, bool) {
    let mut cursor = Cursor::new(text, &parsed.tokens);
    let mut output = Output::new(text);
    // A document for each item keeps memory small.
    for item in parsed.tree.items.iter().map(Some).chain([None]) {
        let arena = pretty::Arena::new();
        let mut printer = Printer::new(&arena, &mut cursor);
        match item {
            Some(item) => printer.entry(|printer| printer.item(item)),
            None => printer.comments(),
        }
        printer.hard_line();
        let Ok(()) = printer.finish().render_raw(WIDTH, &mut output);
    }
    (output.finish(), cursor.met_inner_comment)
}
