//! Types and documentation, on hover and as inlay hints.

use gen_lsp_types::{self as lsp, MarkupContent, MarkupKind, TextDocumentPositionParams};

use super::client::Client;
use super::view::{OWN, View, touches};
use super::vocabulary;
use super::workspace::Workspace;
use crate::source::Span;

pub(super) fn hover(
    workspace: &Workspace,
    client: &Client,
    at: TextDocumentPositionParams,
) -> Option<lsp::Hover> {
    let view = workspace.view(&at.text_document.uri);
    let (span, code, doc) = subject(&view, view.offset(at.position))?;
    let (kind, code) = match client.markdown {
        true => (MarkupKind::Markdown, format!("```fey\n{code}\n```")),
        false => (MarkupKind::PlainText, code),
    };
    let value = doc.map_or(code.clone(), |doc| format!("{code}\n\n{doc}"));
    let contents = lsp::Contents::MarkupContent(MarkupContent { kind, value });
    Some(lsp::Hover { contents, range: Some(view.range(span)) })
}

/// The name or keyword at an offset, a line of code about it, and its documentation.
fn subject(view: &View, offset: u32) -> Option<(Span, String, Option<String>)> {
    if let Some((span, targets)) = view.name_at(offset) {
        let symbol = view.symbol(targets[0])?;
        return Some((span, symbol.detail, symbol.doc));
    }
    let typed = view.analysis.index.words.iter().find(|(span, _)| touches(**span, offset));
    let span = typed.map(|(span, _)| *span).or_else(|| view.word_at(offset))?;
    let word = view.text(span);
    let code = typed.map_or(word.to_owned(), |(_, ty)| format!("{word}: {ty}"));
    Some((span, code, Some(vocabulary::doc(word)?.to_owned())))
}

pub(super) fn inlay_types(
    workspace: &Workspace,
    params: lsp::InlayHintParams,
) -> Vec<lsp::InlayHint> {
    let view = workspace.view(&params.text_document.uri);
    let shown = view.offset(params.range.start)..=view.offset(params.range.end);
    let symbols = view
        .analysis
        .index
        .symbols
        .iter()
        .filter(|(span, _)| span.file == OWN && shown.contains(&span.end));
    let mut types: Vec<_> =
        symbols.filter_map(|(span, it)| Some((span.end, it.inferred.as_ref()?))).collect();
    types.sort();
    let hint = |(offset, ty)| lsp::InlayHint {
        position: view.lines(OWN).position(offset),
        label: lsp::Label::String(format!(": {ty}")),
        kind: Some(lsp::InlayHintKind::Type),
        text_edits: None,
        tooltip: None,
        padding_left: None,
        padding_right: None,
        data: None,
    };
    types.into_iter().map(hint).collect()
}
