//! What a client and the server tell each other that they can do.

use line_index::WideEncoding;
use lsp_types as lsp;
use serde_json::Value;

use crate::convert::{TOKEN_MODIFIERS, TOKEN_TYPES};

/// What the server needs to know of a client.
pub struct Client {
    /// What a column counts, unless that is bytes.
    pub encoding: Option<WideEncoding>,
    pub folders: Vec<lsp::Uri>,
    pub can_watch: bool,
    pub nests_symbols: bool,
}

impl Client {
    /// Reads the parameters of `initialize`. It picks out what it needs, so that no odd value elsewhere can turn a client away.
    pub fn new(params: &Value) -> Self {
        let list = |path: &str| params.pointer(path).and_then(Value::as_array).into_iter().flatten();
        let is_set = |path: &str| params["capabilities"].pointer(path) == Some(&Value::Bool(true));
        let counts_bytes = list("/capabilities/general/positionEncodings").any(|name| name == "utf-8");
        let folders = list("/workspaceFolders").map(|folder| &folder["uri"]).chain([&params["rootUri"]]);
        Self {
            encoding: (!counts_bytes).then_some(WideEncoding::Utf16),
            folders: folders.filter_map(Value::as_str).map(lsp::Uri::from).collect(),
            can_watch: is_set("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            nests_symbols: is_set("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
        }
    }

    /// The answer to `initialize`.
    pub fn welcome(&self) -> lsp::InitializeResult {
        let strings = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>();
        let sync = lsp::TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(lsp::TextDocumentSyncKind::Incremental),
            save: Some(true.into()),
            ..Default::default()
        };
        let tokens = lsp::SemanticTokensOptions {
            legend: lsp::SemanticTokensLegend {
                token_types: strings(&TOKEN_TYPES),
                token_modifiers: strings(&TOKEN_MODIFIERS),
            },
            range: Some(true.into()),
            full: Some(true.into()),
            ..Default::default()
        };
        let folders =
            lsp::WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(true.into()) };
        let encoding =
            if self.encoding.is_some() { lsp::PositionEncodingKind::UTF16 } else { lsp::PositionEncodingKind::UTF8 };
        let capabilities = lsp::ServerCapabilities {
            position_encoding: Some(encoding),
            text_document_sync: Some(sync.into()),
            completion_provider: Some(lsp::CompletionOptions {
                trigger_characters: Some(strings(&["\"", ".", "/"])),
                ..Default::default()
            }),
            hover_provider: Some(true.into()),
            definition_provider: Some(true.into()),
            references_provider: Some(true.into()),
            rename_provider: Some(lsp::RenameOptions { prepare_provider: Some(true), ..Default::default() }.into()),
            document_symbol_provider: Some(true.into()),
            workspace_symbol_provider: Some(true.into()),
            code_action_provider: Some(true.into()),
            document_formatting_provider: Some(true.into()),
            semantic_tokens_provider: Some(tokens.into()),
            workspace: Some(lsp::WorkspaceOptions { workspace_folders: Some(folders), ..Default::default() }),
            ..Default::default()
        };
        let server_info =
            lsp::ServerInfo { name: "bpvm".to_owned(), version: Some(env!("CARGO_PKG_VERSION").to_owned()) };
        lsp::InitializeResult { capabilities, server_info: Some(server_info) }
    }
}
