//! Answers each request that is about files, by asking the workspace.

use std::collections::HashMap;

use bpvm_ide::{Edit, FoundSymbol, Location, Symbol};
use lsp_server::{ErrorCode, ResponseError};
use lsp_types as lsp;
use lsp_types::Request;
use serde_json::Value;

use crate::convert::{View, kinds};
use crate::session::{Session, path_of};

pub fn error(code: ErrorCode, message: impl Into<String>) -> ResponseError {
    ResponseError { code: code as i32, message: message.into(), data: None }
}

pub fn answer(session: &mut Session, method: &str, params: Value) -> Result<Value, ResponseError> {
    macro_rules! route {
        ($($request:ident => $handler:expr,)*) => {
            $(if method == lsp::$request::METHOD.as_str() {
                return call::<lsp::$request>(session, params, $handler);
            })*
        };
    }
    route! {
        CompletionRequest => |session, params| Ok(completion(session, params)),
        HoverRequest => |session, params| Ok(hover(session, params)),
        DefinitionRequest => |session, params| Ok(definition(session, params)),
        ReferencesRequest => |session, params| Ok(references(session, params)),
        PrepareRenameRequest => prepare_rename,
        RenameRequest => rename,
        CodeActionRequest => |session, params| Ok(code_actions(session, params)),
        DocumentFormattingRequest => |session, params| Ok(formatting(session, &params.text_document)),
        DocumentSymbolRequest => |session, params| Ok(document_symbols(session, &params.text_document)),
        WorkspaceSymbolRequest => |session, params| Ok(Some(workspace_symbols(session, &params.query))),
        SemanticTokensRequest => |session, params| Ok(tokens(session, &params.text_document, None)),
        SemanticTokensRangeRequest => |session, params| Ok(tokens(session, &params.text_document, Some(params.range))),
    }
    Err(error(ErrorCode::MethodNotFound, format!("there is no method `{method}`")))
}

/// A handler's error is the reason to show the user.
fn call<R: Request>(
    session: &mut Session,
    params: Value,
    handler: fn(&mut Session, R::Params) -> Result<R::Result, String>,
) -> Result<Value, ResponseError> {
    let params = serde_json::from_value(params).map_err(|cause| error(ErrorCode::InvalidParams, cause.to_string()))?;
    let result = handler(session, params).map_err(|reason| error(ErrorCode::RequestFailed, reason))?;
    serde_json::to_value(result).map_err(|cause| error(ErrorCode::InternalError, cause.to_string()))
}

fn file(session: &mut Session, document: &lsp::TextDocumentIdentifier) -> Option<(String, View)> {
    let path = path_of(&document.uri);
    session.view(&path).map(|view| (path, view))
}

fn cursor(session: &mut Session, at: &lsp::TextDocumentPositionParams) -> Option<(String, usize, View)> {
    let (path, view) = file(session, &at.text_document)?;
    Some((path, view.offset(at.position), view))
}

fn completion(session: &mut Session, params: lsp::CompletionParams) -> Option<lsp::CompletionResponse> {
    let (path, offset, view) = cursor(session, &params.text_document_position_params)?;
    let completions = session.workspace.completions(&path, offset)?;
    let range = view.range(&completions.range);
    let items = completions.items.into_iter().enumerate().map(|(rank, item)| lsp::CompletionItem {
        label: item.label,
        kind: Some(kinds(item.kind).1),
        detail: Some(item.detail).filter(|detail| !detail.is_empty()),
        documentation: (!item.help.is_empty()).then(|| markdown(as_text(&item.help)).into()),
        sort_text: Some(format!("{rank:05}")),
        text_edit: Some(lsp::TextEdit { range, new_text: item.text }.into()),
        ..Default::default()
    });
    Some(
        lsp::CompletionList { is_incomplete: completions.is_cut_short, items: items.collect(), ..Default::default() }
            .into(),
    )
}

fn hover(session: &mut Session, params: lsp::HoverParams) -> Option<lsp::Hover> {
    let (path, offset, view) = cursor(session, &params.text_document_position_params)?;
    let hover = session.workspace.hover(&path, offset)?;
    // On one line, no text in a default can close the block.
    let text = format!("```text\n{}\n```\n{}", hover.signature.replace('\n', " "), as_text(&hover.help));
    Some(lsp::Hover { contents: markdown(text.trim_end().to_owned()).into(), range: Some(view.range(&hover.range)) })
}

fn markdown(value: String) -> lsp::MarkupContent {
    lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value }
}

/// Escapes help, which a stranger may have written, so that it can hold no link, image or HTML. Code in backticks stays code.
fn as_text(help: &str) -> String {
    let pieces: Vec<_> = help.split('`').collect();
    let is_code = |piece: &&str| !piece.is_empty() && !piece.contains('\n');
    let has_plain_code = pieces.len() % 2 == 1 && pieces.iter().skip(1).step_by(2).all(is_code) && !help.contains("``");
    let mut text = String::new();
    let mut is_in_code = false;
    for each in help.chars() {
        if each == '`' && has_plain_code {
            is_in_code = !is_in_code;
        } else if !is_in_code && "\\`*_[]<>#&".contains(each) {
            text.push('\\');
        }
        text.push(each);
    }
    text
}

fn definition(session: &mut Session, params: lsp::DefinitionParams) -> Option<lsp::DefinitionResponse> {
    let (path, offset, _) = cursor(session, &params.text_document_position_params)?;
    let found = session.workspace.definition(&path, offset)?;
    Some(lsp::Definition::Location(session.location(&found)?).into())
}

fn references(session: &mut Session, params: lsp::ReferenceParams) -> Option<Vec<lsp::Location>> {
    let (path, offset, _) = cursor(session, &params.text_document_position_params)?;
    let found = session.workspace.references(&path, offset)?;
    let wanted = found.iter().filter(|each| params.context.include_declaration || !each.is_declaration);
    Some(wanted.filter_map(|each| session.location(&each.location)).collect())
}

fn prepare_rename(
    session: &mut Session,
    params: lsp::PrepareRenameParams,
) -> Result<Option<lsp::PrepareRenameResult>, String> {
    let Some((path, offset, view)) = cursor(session, &params.text_document_position_params) else { return Ok(None) };
    let Some(name) = session.workspace.prepare_rename(&path, offset)? else { return Ok(None) };
    let placeholder = view.document.text()[name.clone()].to_owned();
    Ok(Some(lsp::PrepareRenamePlaceholder { range: view.range(&name), placeholder }.into()))
}

fn rename(session: &mut Session, params: lsp::RenameParams) -> Result<Option<lsp::WorkspaceEdit>, String> {
    let Some((path, offset, _)) = cursor(session, &params.text_document_position_params) else { return Ok(None) };
    let files = session.workspace.rename(&path, offset, &params.new_name)?;
    Ok(workspace_edit(session, files.iter().map(|(path, edits)| (path.as_str(), edits.as_slice()))))
}

fn workspace_edit<'e>(
    session: &mut Session,
    files: impl IntoIterator<Item = (&'e str, &'e [Edit])>,
) -> Option<lsp::WorkspaceEdit> {
    let mut changes = HashMap::new();
    for (path, edits) in files {
        changes.insert(session.uri_of(path), session.view(path)?.edits(edits));
    }
    Some(lsp::WorkspaceEdit { changes: Some(changes), ..Default::default() })
}

fn code_actions(session: &mut Session, params: lsp::CodeActionParams) -> Option<Vec<lsp::CodeActionResponse>> {
    let (path, view) = file(session, &params.text_document)?;
    let mut actions = Vec::new();
    if params.context.only.is_some_and(|kinds| !kinds.contains(&lsp::CodeActionKind::QuickFix)) {
        return Some(actions);
    }
    // A missing comma has no text to put a cursor on, so the whole of a line counts.
    let lines = params.range.start.line..=params.range.end.line;
    for found in session.workspace.diagnostics().remove(&path).unwrap_or_default() {
        let diagnostic = session.diagnostic(&path, &found);
        if diagnostic.range.end.line < *lines.start() || *lines.end() < diagnostic.range.start.line {
            continue;
        }
        for fix in found.fixes(&view.document) {
            let action = lsp::CodeAction {
                title: fix.title,
                kind: Some(lsp::CodeActionKind::QuickFix),
                diagnostics: Some(vec![diagnostic.clone()]),
                is_preferred: Some(fix.is_preferred),
                edit: workspace_edit(session, [(path.as_str(), fix.edits.as_slice())]),
                ..Default::default()
            };
            actions.push(action.into());
        }
    }
    Some(actions)
}

fn formatting(session: &mut Session, document: &lsp::TextDocumentIdentifier) -> Option<Vec<lsp::TextEdit>> {
    let (path, view) = file(session, document)?;
    Some(view.edits(&session.workspace.graph(&path)?.format()?))
}

fn document_symbols(
    session: &mut Session,
    document: &lsp::TextDocumentIdentifier,
) -> Option<lsp::DocumentSymbolResponse> {
    let (path, view) = file(session, document)?;
    let graph = session.workspace.graph(&path)?;
    if session.client.nests_symbols {
        return Some(graph.outline().iter().map(|symbol| view.symbol(symbol)).collect::<Vec<_>>().into());
    }
    let mut flat = Vec::new();
    flatten(&path, graph.outline(), None, &mut flat);
    Some(flat.into_iter().filter_map(|found| information(session, found)).collect::<Vec<_>>().into())
}

fn flatten(path: &str, symbols: &[Symbol], container: Option<&String>, flat: &mut Vec<FoundSymbol>) {
    for Symbol { name, kind, range, children, .. } in symbols {
        let location = Location { path: path.to_owned(), range: range.clone() };
        flat.push(FoundSymbol { name: name.clone(), kind: *kind, container: container.cloned(), location });
        flatten(path, children, Some(name), flat);
    }
}

fn workspace_symbols(session: &mut Session, search: &str) -> lsp::WorkspaceSymbolResponse {
    let found = session.workspace.symbols(search);
    found.into_iter().filter_map(|found| information(session, found)).collect::<Vec<_>>().into()
}

fn information(session: &mut Session, found: FoundSymbol) -> Option<lsp::SymbolInformation> {
    let location = session.location(&found.location)?;
    let base = lsp::BaseSymbolInformation {
        name: found.name,
        kind: kinds(found.kind).0,
        tags: None,
        container_name: found.container,
    };
    #[expect(deprecated, reason = "the struct has no default to take the field from")]
    Some(lsp::SymbolInformation { deprecated: None, location, base_symbol_information: base })
}

fn tokens(
    session: &mut Session,
    document: &lsp::TextDocumentIdentifier,
    range: Option<lsp::Range>,
) -> Option<lsp::SemanticTokens> {
    let (path, view) = file(session, document)?;
    let range = range.map_or(0..view.document.text().len(), |range| view.bytes(range));
    Some(view.tokens(&session.workspace.colours(&path, range)?))
}
