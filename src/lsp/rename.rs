//! Renames a declaration everywhere, unless that would change what any spec means.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use gen_lsp_types::{self as lsp, TextDocumentPositionParams, TextEdit};

use super::navigation::{Declaration, declarations, mentions, users};
use super::view::{OWN, View};
use super::workspace::Workspace;
use crate::analysis::{Analysis, STANDARD_FOLDER, Target};
use crate::source::Span;
use crate::syntax::{RESERVED, TokenKind, tokenize};

/// The name at an offset, and what it stands for.
fn subject(view: &View, offset: u32) -> Result<(Span, BTreeSet<Declaration>), String> {
    let (span, _) = view.name_at(offset).ok_or("there is no name here")?;
    let declarations = declarations(view, offset);
    let is_built_in = declarations.iter().any(|(path, _)| path.starts_with(STANDARD_FOLDER));
    let is_variant = |(span, is_declaration)| {
        is_declaration
            && view.text(span) == "variants"
            && view.analysis.index.symbols[&span].name == "variant"
    };
    if declarations.is_empty()
        || is_built_in
        || mentions(view, &declarations).into_iter().any(is_variant)
    {
        return Err(format!("`{}` is built in", view.text(span)));
    }
    Ok((span, declarations))
}

pub(super) fn prepare(
    workspace: &Workspace,
    at: TextDocumentPositionParams,
) -> Result<lsp::Range, String> {
    let view = workspace.view(&at.text_document.uri);
    subject(&view, view.offset(at.position)).map(|(span, _)| view.range(span))
}

pub(super) fn rename(
    workspace: &Workspace,
    params: lsp::RenameParams,
) -> Result<lsp::WorkspaceEdit, String> {
    let (at, name) = (params.text_document_position_params, params.new_name);
    if !matches!(tokenize(&name)[..], [token] if token.kind == TokenKind::Word && token.text(&name) == name)
    {
        return Err(format!("`{name}` is not a name"));
    }
    let view = workspace.view(&at.text_document.uri);
    let (_, declarations) = subject(&view, view.offset(at.position))?;
    let views = users(workspace, view, &declarations);

    let mut changes = std::collections::HashMap::new();
    let mut texts: BTreeMap<PathBuf, Arc<str>> = BTreeMap::new();
    for view in &views {
        let spans: Vec<Span> =
            mentions(view, &declarations).into_iter().map(|(span, _)| span).collect();
        for spans in spans.chunk_by(|a, b| a.file == b.file) {
            let file = spans[0].file;
            let edits: Vec<_> = spans.iter().map(|&span| edit(view, span, &name)).collect();
            let mut text = view.lines(file).text.to_string();
            edits.iter().rev().for_each(|(span, new)| text.replace_range(span.range(), new));
            texts.insert(view.path(file).to_owned(), text.into());
            let edits = edits
                .into_iter()
                .map(|(span, new_text)| TextEdit { range: view.range(span), new_text });
            changes.insert(
                workspace.uri(view, file).ok_or("a file that uses it cannot be edited")?,
                edits.collect(),
            );
        }
    }

    let renamed = workspace.with_texts(&texts);
    for view in &views {
        if !means_the_same(&view.analysis, &renamed.analyse(view.path(OWN))) {
            let reason = if RESERVED.contains(&&*name) {
                "is a reserved word"
            } else {
                "would clash with another name"
            };
            return Err(format!("`{name}` {reason}"));
        }
    }
    Ok(lsp::WorkspaceEdit { changes: Some(changes), ..Default::default() })
}

/// A module that takes its name from its file is renamed with `as`.
fn edit(view: &View, span: Span, name: &str) -> (Span, String) {
    let mut sources = view.analysis.modules.targets.keys();
    match sources.any(|source| source.file == span.file && source.end == span.end) {
        true => (Span { start: span.end, ..span }, format!(" as {name}")),
        false => (span, name.to_owned()),
    }
}

/// Whether there is no new error, and each name refers to the declaration that it did.
fn means_the_same(before: &Analysis, after: &Analysis) -> bool {
    let errors = |analysis: &Analysis| {
        analysis.compiled.diagnostics.iter().filter(|it| it.is_error()).count()
    };
    let links = |analysis: &Analysis| -> Vec<Option<usize>> {
        let mut declarations: Vec<Span> = analysis.index.symbols.keys().copied().collect();
        declarations.sort();
        let rank = |(_, target): &(Span, Target)| match target {
            Target::Declared(span) => declarations.binary_search(span).ok(),
            Target::BuiltIn(_) => None,
        };
        analysis.index.uses.iter().map(rank).collect()
    };
    errors(after) < errors(before)
        || errors(after) == errors(before) && links(after) == links(before)
}
