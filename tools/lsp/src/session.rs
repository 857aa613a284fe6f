//! What the server knows between messages: the client's open files, and the diagnostics that it has been sent.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bpvm_ide::{Diagnostic, Location, Workspace, identity};
use lsp_types as lsp;
use lsp_types::TextDocumentContentChangeEvent as Change;

use crate::capabilities::Client;
use crate::changes::changed;
use crate::convert::{BYTE_ORDER_MARK, View};
use crate::uri;

pub struct Session {
    pub workspace: Workspace,
    pub client: Client,
    /// Whether the diagnostics may have changed since they were sent.
    pub is_stale: bool,
    open: HashMap<String, OpenFile>,
    /// The identity of each of the client's folders, and the client's own path for it.
    folders: BTreeMap<String, String>,
    published: BTreeMap<String, (lsp::Uri, Vec<lsp::Diagnostic>)>,
    /// The files that have been opened or edited since. Their diagnostics are sent even if they are the same.
    edited: BTreeSet<String>,
}

struct OpenFile {
    /// As the client spells it.
    uri: lsp::Uri,
    version: i32,
    has_mark: bool,
    line_end: &'static str,
}

/// The workspace's name for a file.
pub fn path_of(uri: &lsp::Uri) -> String {
    identity(&uri::to_path(uri))
}

impl Session {
    pub fn new(client: Client) -> Self {
        let (workspace, open, folders, published, edited) = Default::default();
        let mut session = Self { workspace, client, is_stale: false, open, folders, published, edited };
        for folder in session.client.folders.clone() {
            session.add_folder(&folder);
        }
        session
    }

    pub fn add_folder(&mut self, uri: &lsp::Uri) {
        self.workspace.add_folder(&path_of(uri));
        self.folders.insert(path_of(uri), uri::to_path(uri).trim_end_matches('/').to_owned());
    }

    pub fn remove_folder(&mut self, uri: &lsp::Uri) {
        self.workspace.remove_folder(&path_of(uri));
        self.folders.remove(&path_of(uri));
    }

    pub fn open(&mut self, lsp::TextDocumentItem { uri, version, text, .. }: lsp::TextDocumentItem) {
        let path = path_of(&uri);
        self.workspace.touch(&path);
        self.open.insert(path.clone(), OpenFile { uri, version, has_mark: false, line_end: "\n" });
        self.set_text(&path, &text, true);
    }

    pub fn change(&mut self, params: lsp::DidChangeTextDocumentParams) {
        let path = path_of(&params.text_document.text_document_identifier.uri);
        let Some(file) = self.open.get_mut(&path) else { return };
        file.version = params.text_document.version;
        let mut parts = Vec::new();
        for change in &params.content_changes {
            match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => {
                    parts.clear();
                    self.set_text(&path, &whole.text, true);
                }
                Change::TextDocumentContentChangePartial(part) => parts.push((part.range, &*part.text)),
            }
        }
        if let Some(view) = self.view(&path).filter(|_| !parts.is_empty()) {
            self.set_text(&path, &changed(&view.text(), &parts, view.encoding), false);
        }
    }

    pub fn close(&mut self, uri: &lsp::Uri) {
        let path = path_of(uri);
        self.open.remove(&path);
        self.edited.remove(&path);
        self.workspace.close(&path);
    }

    pub fn view(&mut self, path: &str) -> Option<View> {
        let document = self.workspace.document(path)?;
        let open = self.open.get(path);
        let line_end = open.map_or(document.line_end(), |file| file.line_end);
        Some(View {
            document,
            encoding: self.client.encoding,
            has_mark: open.is_some_and(|file| file.has_mark),
            line_end,
        })
    }

    /// The URI by which the client knows a file, even if its folder is behind a link.
    pub fn uri_of(&self, path: &str) -> lsp::Uri {
        if let Some(file) = self.open.get(path) {
            return file.uri.clone();
        }
        let in_folder = |(real, spelled): (&String, &String)| {
            Some(format!("{spelled}/{}", path.strip_prefix(real.as_str())?.strip_prefix('/')?))
        };
        uri::from_path(&self.folders.iter().find_map(in_folder).unwrap_or_else(|| path.to_owned()))
    }

    pub fn location(&mut self, Location { path, range }: &Location) -> Option<lsp::Location> {
        Some(lsp::Location { range: self.view(path)?.range(range), uri: self.uri_of(path) })
    }

    /// Checks the programs. Gives the diagnostics of each file whose diagnostics the client does not have.
    pub fn check(&mut self) -> Vec<lsp::PublishDiagnosticsParams> {
        self.is_stale = false;
        let mut current = BTreeMap::new();
        for (path, found) in self.workspace.diagnostics() {
            let converted: Vec<_> = found.iter().map(|diagnostic| self.diagnostic(&path, diagnostic)).collect();
            current.insert(path.clone(), (self.uri_of(&path), converted));
        }
        let earlier = std::mem::replace(&mut self.published, current);
        let changed =
            earlier.keys().chain(self.published.keys()).filter(|&path| earlier.get(path) != self.published.get(path));
        let mut paths = std::mem::take(&mut self.edited);
        paths.extend(changed.cloned());
        let publish = |path: String| {
            let cleared =
                || (earlier.get(&path).map_or_else(|| self.uri_of(&path), |(uri, _)| uri.clone()), Vec::new());
            let (uri, diagnostics) = self.published.get(&path).cloned().unwrap_or_else(cleared);
            lsp::PublishDiagnosticsParams { uri, version: self.open.get(&path).map(|file| file.version), diagnostics }
        };
        paths.into_iter().map(publish).collect()
    }

    pub fn diagnostic(&mut self, path: &str, found: &Diagnostic) -> lsp::Diagnostic {
        let related = found.related.iter().filter_map(|(location, message)| {
            Some(lsp::DiagnosticRelatedInformation { location: self.location(location)?, message: message.clone() })
        });
        let related: Vec<_> = related.collect();
        let is_unused = matches!(found.lint, Some("unused-variable" | "unreachable-node"));
        lsp::Diagnostic {
            range: self.view(path).map(|view| view.range(&found.range)).unwrap_or_default(),
            severity: Some(if found.is_error {
                lsp::DiagnosticSeverity::Error
            } else {
                lsp::DiagnosticSeverity::Warning
            }),
            code: found.lint.map(|lint| lsp::Code::String(lint.to_owned())),
            source: Some("bpvm".to_owned()),
            message: found.message.clone().into(),
            tags: is_unused.then(|| vec![lsp::DiagnosticTag::Unnecessary]),
            related_information: Some(related).filter(|related| !related.is_empty()),
            ..Default::default()
        }
    }

    /// Only a `whole` text still has the client's own line ends.
    fn set_text(&mut self, path: &str, text: &str, whole: bool) {
        self.workspace.open(path, text);
        self.edited.insert(path.to_owned());
        let Some((file, document)) = self.open.get_mut(path).zip(self.workspace.document(path)) else { return };
        file.has_mark = text.starts_with(BYTE_ORDER_MARK);
        if whole {
            file.line_end = document.line_end();
        }
    }
}
