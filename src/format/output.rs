//! Receives the text that `pretty` renders, and adds the line breaks that comments need.

use std::convert::Infallible;

use super::INDENT;

/// What a document cannot say for itself, since it depends on which groups were broken.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// What follows must begin a line.
    FreshLine,
    /// If what follows begins a line, a blank one goes before it.
    BlankLine,
    /// What follows is a comment.
    Comment,
}

pub(super) struct Output {
    text: String,
    line_ending: &'static str,
    /// Spaces not yet written, since no line ends with one.
    spaces: usize,
    line_is_empty: bool,
    line_has_code: bool,
    indent: usize,
    needs_fresh_line: bool,
    needs_blank_line: bool,
    in_comment: bool,
}

impl Output {
    pub fn new(source: &str) -> Self {
        let first_ending = &source[source.find(['\r', '\n']).unwrap_or(source.len())..];
        let line_ending =
            ["\r\n", "\r"].into_iter().find(|ending| first_ending.starts_with(ending));
        let mut text = String::with_capacity(source.len() + source.len() / 8);
        text.extend(source.chars().next().filter(|&first| first == '\u{feff}'));
        Self {
            text,
            line_ending: line_ending.unwrap_or("\n"),
            spaces: 0,
            line_is_empty: true,
            line_has_code: false,
            indent: 0,
            needs_fresh_line: false,
            needs_blank_line: false,
            in_comment: false,
        }
    }

    pub fn finish(self) -> String {
        self.text
    }

    fn end_line(&mut self) {
        if !self.line_is_empty {
            self.text.push_str(self.line_ending);
        }
        (self.line_is_empty, self.line_has_code, self.spaces) = (true, false, 0);
    }

    fn write(&mut self, text: &str) {
        if std::mem::take(&mut self.needs_fresh_line) && !self.line_is_empty {
            let indent = self.indent + if self.line_has_code { INDENT } else { 0 };
            self.end_line();
            self.spaces = indent;
        }
        let needs_blank_line = std::mem::take(&mut self.needs_blank_line);
        if std::mem::take(&mut self.line_is_empty) {
            if needs_blank_line {
                self.text.push_str(self.line_ending);
            }
            self.indent = self.spaces;
        }
        self.text.extend(std::iter::repeat_n(' ', std::mem::take(&mut self.spaces)));
        if std::mem::take(&mut self.in_comment) {
            self.write_comment(text);
        } else {
            self.text.push_str(text);
            self.line_has_code = true;
        }
    }

    /// A column of stars follows its comment's indentation. Other lines are left as they are.
    fn write_comment(&mut self, text: &str) {
        let has_stars = text.lines().skip(1).all(|line| line.trim_start().starts_with('*'));
        for (index, line) in text.lines().enumerate() {
            if index > 0 {
                self.text.push_str(self.line_ending);
                self.text
                    .extend(std::iter::repeat_n(' ', if has_stars { self.indent + 1 } else { 0 }));
            }
            self.text.push_str(if has_stars { line.trim() } else { line.trim_end() });
        }
    }
}

impl pretty::Render for Output {
    type Error = Infallible;

    fn write_str(&mut self, text: &str) -> Result<usize, Infallible> {
        match text.as_bytes() {
            [b'\n'] => self.end_line(),
            [b' ', ..] => self.spaces += text.len(),
            _ => self.write(text),
        }
        Ok(text.len())
    }

    fn fail_doc(&self) -> Infallible {
        unreachable!("no document of the formatter fails")
    }
}

impl pretty::RenderAnnotated<'_, Mark> for Output {
    fn push_annotation(&mut self, mark: &Mark) -> Result<(), Infallible> {
        match mark {
            Mark::FreshLine => self.needs_fresh_line = true,
            Mark::BlankLine => self.needs_blank_line = true,
            Mark::Comment => self.in_comment = true,
        }
        Ok(())
    }

    fn pop_annotation(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
