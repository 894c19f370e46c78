//! Gathers one file's syntax errors, and drops those that only follow from an earlier one.

use std::ops::Range;

use super::limits::MAX_ERRORS;
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};

pub(super) struct Errors<'a> {
    pub text: &'a str,
    file: FileId,
    diagnostics: Vec<Diagnostic>,
    /// Where the tree is a guess at what was meant.
    doubtful: Vec<Span>,
}

impl<'a> Errors<'a> {
    pub fn new(file: FileId, text: &'a str) -> Self {
        Self { text, file, diagnostics: Vec::new(), doubtful: Vec::new() }
    }

    pub fn span(&self, range: Range<u32>) -> Span {
        Span { file: self.file, start: range.start, end: range.end.max(range.start) }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        let place = diagnostic.labels[0].span;
        let follows = self.doubtful.iter().any(|span| covers(*span, place));
        // Whatever is in doubt, a file with a mistake must be refused.
        if self.is_empty() || !self.is_full() && !follows {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Reports it unless the same has been said elsewhere in the file.
    pub fn report_once(&mut self, diagnostic: Diagnostic) {
        if self.diagnostics.iter().all(|other| other.message != diagnostic.message) {
            self.report(diagnostic);
        }
    }

    pub fn doubt(&mut self, range: Range<u32>) {
        if !self.is_full() && self.doubtful.len() < 8 * MAX_ERRORS {
            self.doubtful.push(self.span(range));
        }
    }

    /// The end of the line that `offset` is in, or as good as that for a huge line.
    pub fn line_end(&self, offset: u32) -> u32 {
        let rest = self.text.as_bytes()[offset as usize..].iter().take(200);
        offset + rest.take_while(|&&byte| byte != b'\n').count() as u32
    }

    pub fn is_empty(&self) -> bool {
        self.diagnostics.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.diagnostics.len() >= MAX_ERRORS
    }

    pub fn any_within(&self, span: Span) -> bool {
        self.diagnostics.iter().any(|diagnostic| covers(span, diagnostic.labels[0].span))
    }

    /// The errors in the order of the text, and the doubtful places.
    pub fn finish(mut self) -> (Vec<Diagnostic>, Vec<Span>) {
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.labels[0].span.start);
        if self.is_full() {
            let whole = self.span(0..self.text.len() as u32);
            self.doubtful.push(whole);
            let message = format!("stopped after {MAX_ERRORS} syntax errors");
            let end = self.diagnostics[MAX_ERRORS - 1].labels[0].span;
            self.diagnostics.push(Diagnostic::error(message).label(end, ""));
        }
        (self.diagnostics, self.doubtful)
    }
}

/// Whether `inner` starts in `outer`, or right at its end.
pub(super) fn covers(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && (outer.start..=outer.end).contains(&inner.start)
}
