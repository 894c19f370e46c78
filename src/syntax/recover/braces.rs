//! Pairs up the braces of a file. Where one is missing or spare, indentation says which.

use super::layout;
use crate::diagnostic::Diagnostic;
use crate::syntax::errors::Errors;
use crate::syntax::lexeme::Lexeme;

pub(super) fn balance<'a>(lexemes: &[Lexeme<'a>], errors: &mut Errors<'a>) -> Vec<Lexeme<'a>> {
    let mut balancer = Balancer {
        errors,
        out: Vec::with_capacity(lexemes.len()),
        open: Vec::new(),
        line_start: 0,
    };
    // A mistake ends at the next line that can only begin a declaration at top level.
    let mut start = 0;
    for end in 1..=lexemes.len() {
        if end == lexemes.len() || layout::surely_begins_item(&lexemes[end..]) {
            balancer.section(&lexemes[start..end]);
            start = end;
        }
    }
    balancer.out
}

struct Balancer<'a, 'e> {
    errors: &'e mut Errors<'a>,
    out: Vec<Lexeme<'a>>,
    open: Vec<Opener<'a>>,
    /// Where the line of the last lexeme in `out` begins.
    line_start: u32,
}

#[derive(Clone, Copy)]
struct Opener<'a> {
    brace: Lexeme<'a>,
    /// That of the line where its declaration or statement begins.
    indent: u32,
}

impl<'a> Balancer<'a, '_> {
    fn section(&mut self, lexemes: &[Lexeme<'a>]) {
        let mut surplus: i32 = lexemes.iter().map(|lexeme| layout::brace_change(*lexeme)).sum();
        let mut indent = 0;
        for (index, &lexeme) in lexemes.iter().enumerate() {
            let closes = lexeme.spelling == "}";
            if lexeme.begins_line {
                let is_new = index == 0 || closes || !layout::continues(lexemes[index - 1], lexeme);
                if is_new {
                    indent = lexeme.indent;
                }
                let needs_closer = lexeme.spelling == "else"
                    && self.out.last().is_some_and(|last| last.spelling != "}");
                let has_ended = |opener: &mut Opener| {
                    lexeme.indent + u32::from(closes) <= opener.indent
                        && (is_new || needs_closer || !layout::only_continues(lexeme))
                };
                while surplus > 0
                    && let Some(opener) = self.open.pop_if(has_ended)
                {
                    self.close(opener);
                    surplus -= 1;
                }
            }
            if lexeme.begins_line {
                self.line_start = lexeme.start;
            }
            if lexeme.spelling == "{" {
                self.open.push(Opener { brace: lexeme, indent });
            } else if closes {
                let is_too_deep = |opener: &Opener| {
                    surplus < 0
                        && lexeme.indent > opener.brace.indent.min(opener.indent)
                        && (lexeme.begins_line || opener.brace.start < self.line_start)
                };
                if self.open.last().is_none_or(is_too_deep) {
                    surplus += 1;
                    if !self.open_for(lexeme) {
                        continue;
                    }
                } else {
                    self.open.pop();
                }
            }
            self.out.push(lexeme);
        }
        while let Some(opener) = self.open.pop() {
            self.close(opener);
        }
    }

    fn close(&mut self, Opener { brace, indent }: Opener) {
        let last = self.out[self.out.len() - 1];
        let is_one_line = brace.start >= self.line_start;
        let text = if is_one_line {
            "}".to_owned()
        } else {
            format!("\n{}}}", " ".repeat(indent.min(100) as usize))
        };
        let end = self.errors.span(last.end..last.end);
        self.errors.report(
            Diagnostic::error("this `{` is never closed")
                .label(self.errors.span(brace.range()), "")
                .label(end, "its `}` may belong here")
                .fix("Add `}`", end, text),
        );
        if is_one_line {
            self.errors.doubt(self.line_start..last.end);
        }
        self.out.push(last.followed_by("}"));
    }

    /// Puts a `{` at the end of the line that `closer` lines up with, if it seems to lack one.
    fn open_for(&mut self, closer: Lexeme<'a>) -> bool {
        let span = self.errors.span(closer.range());
        let Some(at) = self.missing_opener(closer) else {
            let error = Diagnostic::error("this `}` closes nothing").label(span, "");
            self.errors.report(error.fix("Delete it", span, ""));
            if !closer.begins_line {
                self.errors.doubt(self.line_start..self.errors.line_end(closer.end));
            }
            return false;
        };
        let before = self.out[at - 1];
        let place = self.errors.span(before.end..before.end);
        self.errors.report(
            Diagnostic::error("a `{` is missing")
                .label(place, "it may belong here")
                .label(span, "this closes nothing")
                .fix("Add `{`", place, " {"),
        );
        self.out.insert(at, before.followed_by("{"));
        true
    }

    fn missing_opener(&self, closer: Lexeme) -> Option<usize> {
        if !closer.begins_line || self.errors.is_full() {
            return None;
        }
        let head = self
            .out
            .iter()
            .rposition(|lexeme| lexeme.begins_line && lexeme.indent <= closer.indent)?;
        let body = (head + 1..self.out.len()).find(|&index| {
            self.out[index].begins_line && !layout::continues(self.out[index - 1], self.out[index])
        })?;
        let opened: i32 =
            self.out[head + 1..].iter().map(|lexeme| layout::brace_change(*lexeme)).sum();
        (self.out[head].indent == closer.indent && opened == 0).then_some(body)
    }
}
