//! Between offsets in bytes and the protocol's lines and UTF-16 columns.

use std::sync::Arc;

use gen_lsp_types::{Position, Range};
use line_index::{LineIndex, WideEncoding, WideLineCol};

use crate::source::Span;

pub(super) struct Lines {
    pub text: Arc<str>,
    index: LineIndex,
}

impl Lines {
    pub fn new(text: Arc<str>) -> Self {
        // The protocol ends a line at a lone carriage return too, and the index does not.
        let index = match text.contains('\r') {
            true => LineIndex::new(&text.replace("\r\n", " \n").replace('\r', "\n")),
            false => LineIndex::new(&text),
        };
        Self { text, index }
    }

    pub fn position(&self, offset: u32) -> Position {
        let offset = self.text.floor_char_boundary(offset as usize) as u32;
        let place = self.index.line_col(offset.into());
        let column = self.index.to_wide(WideEncoding::Utf16, place).map_or(place.col, |it| it.col);
        Position { line: place.line, character: column }
    }

    pub fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position) -> u32 {
        let Some(line) = self.index.line(position.line) else { return self.text.len() as u32 };
        let length = self.text[line].trim_end_matches(['\r', '\n']).len() as u32;
        let wide = WideLineCol { line: position.line, col: position.character.min(length) };
        let column = self.index.to_utf8(WideEncoding::Utf16, wide).map_or(0, |it| it.col);
        self.text.floor_char_boundary((u32::from(line.start()) + column.min(length)) as usize)
            as u32
    }
}
