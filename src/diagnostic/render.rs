//! A diagnostic as a terminal shows it.
//!
//! codespan-reporting is given only an excerpt of the source: the lines that have a label, cut if
//! they are huge, and with no control characters.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::files::{Error, Files};
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{self, Config, Styles, StylesWriter};

use super::{Diagnostic, Severity};
use crate::source::{FileId, Sources, Span};

/// How many bytes of a line are shown on each side of the start of its label.
const REACH: usize = 120;

/// With ANSI colours, and a blank line at the end.
pub fn render(diagnostic: &Diagnostic, sources: &Sources) -> String {
    emit(diagnostic, sources, Buffer::ansi())
}

/// As [`render`], without colours.
pub fn render_plain(diagnostic: &Diagnostic, sources: &Sources) -> String {
    emit(diagnostic, sources, Buffer::no_color())
}

/// The text, with a visible sign for each character that could command a terminal or reorder a line.
/// Tabs are kept, and line breaks are not.
pub fn harmless(text: &str) -> Cow<'_, str> {
    fn sign(character: char) -> Option<char> {
        match character {
            '\t' => None,
            '\0'..='\x1f' => char::from_u32('␀' as u32 + character as u32),
            '\x7f' => Some('␡'),
            '\u{80}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => Some('�'),
            _ => None,
        }
    }
    if text.chars().any(|character| sign(character).is_some()) {
        text.chars().map(|character| sign(character).unwrap_or(character)).collect()
    } else {
        Cow::Borrowed(text)
    }
}

fn harmless_lines(text: &str) -> String {
    text.lines().map(harmless).collect::<Vec<_>>().join("\n")
}

fn emit(diagnostic: &Diagnostic, sources: &Sources, mut buffer: Buffer) -> String {
    let mut excerpt = Excerpt { sources, text: String::new(), lines: BTreeMap::new() };
    let labels = diagnostic.labels.iter().enumerate().map(|(index, label)| {
        let style = if index == 0 {
            codespan::LabelStyle::Primary
        } else {
            codespan::LabelStyle::Secondary
        };
        codespan::Label::new(style, label.span.file, excerpt.add(label.span))
            .with_message(harmless(&label.text))
    });
    let severity = match diagnostic.severity {
        Severity::Error => codespan::Severity::Error,
        Severity::Warning => codespan::Severity::Warning,
    };
    let hint = diagnostic.hint.iter().map(|hint| format!("hint: {}", harmless_lines(hint)));
    let report = codespan::Diagnostic::new(severity)
        .with_message(harmless_lines(&diagnostic.message))
        .with_labels(labels.collect())
        .with_notes(hint.collect());
    let styles = Styles::default();
    let mut writer = StylesWriter::new(&mut buffer, &styles);
    match term::emit_to_write_style(&mut writer, &Config::default(), &excerpt, &report) {
        Ok(()) => String::from_utf8_lossy(buffer.as_slice()).into_owned(),
        Err(_) => format!("{}\n\n", report.message),
    }
}

struct Excerpt<'a> {
    sources: &'a Sources,
    /// The lines of every file, one after another.
    text: String,
    /// By file and by index in that file.
    lines: BTreeMap<(FileId, usize), Line>,
}

struct Line {
    /// The part of the source that is shown.
    shown: Range<usize>,
    /// How many characters are cut off before that.
    skipped: usize,
    /// Where it is in the excerpt, marks of cutting and its line feed included.
    range: Range<usize>,
}

const CUT: &str = "…";

impl Excerpt<'_> {
    /// Gives the span's place in the excerpt, as far as the end of its first line.
    fn add(&mut self, span: Span) -> Range<usize> {
        let source = &*self.sources.file(span.file).text;
        let start = source.floor_char_boundary(span.start as usize);
        let index = source.as_bytes()[..start].iter().filter(|&&byte| byte == b'\n').count();
        self.add_line(span.file, index, start);
        // A single line between two labels is shown too.
        if let Some(length) = source[start..].find('\n') {
            self.add_line(span.file, index + 1, start + length + 1);
        }
        let line = &self.lines[&(span.file, index)];
        let place = |offset: u32| {
            let offset =
                source.floor_char_boundary(offset as usize).clamp(line.shown.start, line.shown.end);
            let cut = if line.skipped > 0 { CUT.len() } else { 0 };
            line.range.start + cut + harmless(&source[line.shown.start..offset]).len()
        };
        place(span.start)..place(span.end.max(span.start))
    }

    fn add_line(&mut self, file: FileId, index: usize, focus: usize) {
        let source = &*self.sources.file(file).text;
        let start = source[..focus].rfind('\n').map_or(0, |at| at + 1);
        let end = start + source[start..].lines().next().unwrap_or_default().len();
        let shown = source.floor_char_boundary(focus.saturating_sub(REACH).max(start))
            ..source.floor_char_boundary(end.min(focus + REACH));
        let mark = |is_cut| if is_cut { CUT } else { "" };
        self.lines.entry((file, index)).or_insert_with(|| {
            let first = self.text.len();
            let text = harmless(&source[shown.clone()]);
            self.text.extend([mark(shown.start > start), &text, mark(shown.end < end), "\n"]);
            Line {
                skipped: source[start..shown.start].chars().count(),
                shown,
                range: first..self.text.len(),
            }
        });
    }

    fn line(&self, file: FileId, index: usize) -> Result<&Line, Error> {
        self.lines.get(&(file, index)).ok_or(Error::FileMissing)
    }
}

impl<'a> Files<'a> for Excerpt<'_> {
    type FileId = FileId;
    type Name = Cow<'a, str>;
    type Source = &'a str;

    fn name(&'a self, file: FileId) -> Result<Cow<'a, str>, Error> {
        Ok(harmless(&self.sources.file(file).name))
    }

    fn source(&'a self, _: FileId) -> Result<&'a str, Error> {
        Ok(&self.text)
    }

    fn line_index(&'a self, _: FileId, offset: usize) -> Result<usize, Error> {
        let found = self.lines.iter().find(|(_, line)| line.range.contains(&offset));
        found.map(|(&(_, index), _)| index).ok_or(Error::FileMissing)
    }

    fn line_range(&'a self, file: FileId, index: usize) -> Result<Range<usize>, Error> {
        Ok(self.line(file, index)?.range.clone())
    }

    fn column_number(&'a self, file: FileId, index: usize, offset: usize) -> Result<usize, Error> {
        let line = self.line(file, index)?;
        let shown = self.text[line.range.start..offset].chars().count();
        Ok(line.skipped.saturating_sub(1) + shown + 1)
    }
}
