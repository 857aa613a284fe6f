//! Turns the places and kinds of `bpvm_ide` into the protocol's, and back.

use std::ops::Range;
use std::rc::Rc;

use bpvm_ide::{Colour, Coloured, Document, Edit, ItemKind, Symbol};
use line_index::WideEncoding;
use lsp_types as lsp;
use lsp_types::{CompletionItemKind as Completion, Position, SymbolKind};

pub const BYTE_ORDER_MARK: &str = "\u{FEFF}";

pub const TOKEN_TYPES: [&str; 17] = [
    "type",
    "class",
    "enum",
    "interface",
    "struct",
    "parameter",
    "variable",
    "property",
    "enumMember",
    "event",
    "function",
    "macro",
    "keyword",
    "label",
    "string",
    "number",
    "operator",
];
pub const TOKEN_MODIFIERS: [&str; 2] = ["declaration", "readonly"];

/// A file's text, as the client counts positions in it.
pub struct View {
    pub document: Rc<Document>,
    /// What a column counts, unless that is bytes.
    pub encoding: Option<WideEncoding>,
    /// Whether the client's text starts with a byte order mark, which takes up columns of the first line.
    pub has_mark: bool,
    pub line_end: &'static str,
}

impl View {
    pub fn offset(&self, Position { line, character }: Position) -> usize {
        self.document.offset((line, character.saturating_sub(self.margin(line))), self.encoding)
    }

    pub fn bytes(&self, range: lsp::Range) -> Range<usize> {
        let start = self.offset(range.start);
        start..self.offset(range.end).max(start)
    }

    pub fn position(&self, offset: usize) -> Position {
        let (line, column) = self.document.position(offset, self.encoding);
        Position { line, character: column + self.margin(line) }
    }

    pub fn range(&self, bytes: &Range<usize>) -> lsp::Range {
        lsp::Range { start: self.position(bytes.start), end: self.position(bytes.end) }
    }

    pub fn edits(&self, edits: &[Edit]) -> Vec<lsp::TextEdit> {
        let edit = |edit: &Edit| lsp::TextEdit {
            range: self.range(&edit.range),
            new_text: edit.text.replace('\n', self.line_end),
        };
        edits.iter().map(edit).collect()
    }

    /// The client's text, but with `\n` for each line end.
    pub fn text(&self) -> String {
        [if self.has_mark { BYTE_ORDER_MARK } else { "" }, self.document.text()].concat()
    }

    pub fn symbol(&self, symbol: &Symbol) -> lsp::DocumentSymbol {
        #[expect(deprecated, reason = "the struct has no default to take the field from")]
        lsp::DocumentSymbol {
            name: symbol.name.clone(),
            detail: Some(symbol.detail.clone()).filter(|detail| !detail.is_empty()),
            kind: kinds(symbol.kind).0,
            tags: None,
            deprecated: None,
            range: self.range(&symbol.range),
            selection_range: self.range(&symbol.name_range),
            children: Some(symbol.children.iter().map(|child| self.symbol(child)).collect()),
        }
    }

    /// A token for each line of each piece, since not every client takes one that spans lines.
    pub fn tokens(&self, pieces: &[Coloured]) -> lsp::SemanticTokens {
        let mut data = Vec::new();
        let mut last = Position::default();
        for piece in pieces {
            let name = match piece.colour {
                Colour::Name(kind) => kinds(kind).2,
                Colour::Number => "number",
                Colour::Text => "string",
                Colour::Operator => "operator",
            };
            let token_type =
                TOKEN_TYPES.iter().position(|&each| each == name).expect("the legend has every type") as u32;
            let is_constant = piece.colour == Colour::Name(ItemKind::Constant);
            let token_modifiers_bitset = u32::from(piece.is_declaration) | u32::from(is_constant) << 1;
            let mut offset = piece.range.start;
            for line in self.document.text()[piece.range.clone()].split('\n') {
                let lsp::Range { start, end } = self.range(&(offset..offset + line.len()));
                offset += line.len() + 1;
                if line.is_empty() {
                    continue;
                }
                let delta_line = start.line - last.line;
                let delta_start = start.character - if delta_line == 0 { last.character } else { 0 };
                let length = end.character - start.character;
                data.push(lsp::SemanticToken { delta_line, delta_start, length, token_type, token_modifiers_bitset });
                last = start;
            }
        }
        lsp::SemanticTokens { result_id: None, data }
    }

    fn margin(&self, line: u32) -> u32 {
        let width = self.encoding.map_or(BYTE_ORDER_MARK.len(), |encoding| encoding.measure(BYTE_ORDER_MARK));
        if self.has_mark && line == 0 { width as u32 } else { 0 }
    }
}

/// What a kind is called among symbols, completions and semantic tokens.
pub fn kinds(kind: ItemKind) -> (SymbolKind, Completion, &'static str) {
    match kind {
        ItemKind::Pin => (SymbolKind::Property, Completion::Property, "property"),
        ItemKind::Parameter => (SymbolKind::Variable, Completion::Variable, "parameter"),
        ItemKind::Variable => (SymbolKind::Variable, Completion::Variable, "variable"),
        ItemKind::Node => (SymbolKind::Object, Completion::Reference, "label"),
        ItemKind::Field => (SymbolKind::Field, Completion::Field, "property"),
        ItemKind::Variant | ItemKind::State => (SymbolKind::EnumMember, Completion::EnumMember, "enumMember"),
        ItemKind::Constant => (SymbolKind::Constant, Completion::Constant, "variable"),
        ItemKind::Dispatcher | ItemKind::Event => (SymbolKind::Event, Completion::Event, "event"),
        ItemKind::Keyword => (SymbolKind::Key, Completion::Keyword, "keyword"),
        ItemKind::Function => (SymbolKind::Function, Completion::Function, "function"),
        ItemKind::Macro => (SymbolKind::Function, Completion::Function, "macro"),
        ItemKind::Class => (SymbolKind::Class, Completion::Class, "class"),
        ItemKind::Interface => (SymbolKind::Interface, Completion::Interface, "interface"),
        ItemKind::Struct => (SymbolKind::Struct, Completion::Struct, "struct"),
        ItemKind::Enum | ItemKind::Machine => (SymbolKind::Enum, Completion::Enum, "enum"),
        ItemKind::Type => (SymbolKind::Struct, Completion::Struct, "type"),
        ItemKind::File => (SymbolKind::File, Completion::File, "string"),
    }
}
