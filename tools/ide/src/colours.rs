//! Says what each name in a file is, also inside strings, for an editor to colour. No graph is checked for this, so it stays quick
//! as the user types: a name is told by its place, by its graph's declarations, and by the program's types.

use std::collections::HashMap;
use std::ops::Range;

use bpvm_compiler::model::expression::CONSTANTS;
use bpvm_compiler::model::keyword::{Keyword, WORDS, called_later, keyword};
use bpvm_compiler::model::syntax::Text;
use bpvm_compiler::query::{ItemKind, Query, Viewpoint};
use bpvm_syntax::{Kind, Str};

use crate::expression::{Class, Lexed, declared_name, declared_type};
use crate::outline::declared_event;
use crate::schema::{Role, Shape};
use crate::site::Site;
use crate::workspace::Workspace;

/// What a piece of text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// A name.
    Name(ItemKind),
    /// A number in an expression.
    Number,
    /// Text in an expression.
    Text,
    /// An operator in an expression.
    Operator,
}

/// A piece of text. It may span lines.
#[derive(Clone, Debug)]
pub struct Coloured {
    /// Its bytes.
    pub range: Range<usize>,
    /// What it is.
    pub colour: Colour,
    /// Whether it declares its name.
    pub is_declaration: bool,
}

impl Workspace {
    /// The pieces of the strings and fields that touch `range`, in order.
    pub fn colours(&mut self, path: &str, range: Range<usize>) -> Option<Vec<Coloured>> {
        let document = self.graph(path)?;
        let root = Site::root(document.tree())?;
        let paint = |query: Option<&Query>| {
            let mut painter = Painter { query, range: range.clone(), locals: HashMap::new(), pieces: Vec::new() };
            painter.site(root);
            painter.pieces
        };
        Some(self.query(path, Viewpoint::File, |query| paint(Some(query))).unwrap_or_else(|| paint(None)))
    }
}

struct Painter<'p, 'q, 'a> {
    /// There is none if the program's files cannot be read.
    query: Option<&'p Query<'q, 'a>>,
    range: Range<usize>,
    /// The ids, inputs and locals of the graph that is being painted.
    locals: HashMap<String, ItemKind>,
    pieces: Vec<Coloured>,
}

/// Parts of one string, with their colours.
type Parts = Vec<(Range<usize>, Colour)>;

impl Painter<'_, '_, '_> {
    fn site(&mut self, site: Site<'_>) {
        if let Some((role, string)) = site.text() {
            return self.string(role, string);
        }
        let outer = matches!(site.shape, Shape::Map(Role::Declares(ItemKind::Node), _))
            .then(|| std::mem::replace(&mut self.locals, locals(site)));
        let wanted = self.range.clone();
        let entries = site.entries().skip_while(|entry| entry.node().range().end < wanted.start);
        for entry in entries.take_while(|entry| entry.node().range().start <= wanted.end) {
            if let Some(key) = entry.key().filter(|key| key.kind() == Kind::Name) {
                self.pieces.push(Coloured {
                    range: key.range(),
                    colour: Colour::Name(ItemKind::Field),
                    is_declaration: false,
                });
            }
            for part in site.parts_of(entry).into_iter().flatten() {
                self.site(part);
            }
        }
        if let Some(outer) = outer {
            self.locals = outer;
        }
    }

    fn string(&mut self, role: Role, string: Str<'_>) {
        let text = string.value();
        let whole = |kind| vec![(0..text.len(), Colour::Name(kind))];
        let parts = match role {
            Role::Plain | Role::Path | Role::Lint | Role::Value | Role::SettingValue => Vec::new(),
            Role::Declares(kind) => vec![(declared_name(&text), Colour::Name(kind))],
            Role::Declaration(kind) => self.declaration(kind, &text),
            Role::Type | Role::TypeOf(_) => self.types(&text, 0..text.len()),
            Role::VariantOf(_) => whole(ItemKind::Variant),
            Role::Title => self.title(&text),
            Role::InputPin | Role::ExecOutput => whole(ItemKind::Pin),
            Role::Link => dotted(&text, 0, |_| ItemKind::Node, ItemKind::Pin, ItemKind::Node),
            Role::Setting => whole(ItemKind::Variable),
            Role::State | Role::InitialState => whole(ItemKind::State),
            Role::Event => whole(ItemKind::Event),
            Role::Wire | Role::Default | Role::SettingWire | Role::Condition | Role::Duration => {
                self.expression(&text, 0)
            }
        };
        let declared = match role {
            Role::Declares(_) | Role::Declaration(_) => Some(declared_name(&text)),
            Role::Title => declared_event(&text),
            _ => None,
        };
        for (part, colour) in parts.into_iter().filter(|(part, _)| !part.is_empty()) {
            let is_declaration = declared.as_ref() == Some(&part);
            self.pieces.push(Coloured { range: string.locate(part), colour, is_declaration });
        }
    }

    fn declaration(&self, kind: ItemKind, text: &str) -> Parts {
        let name = declared_name(text);
        let marker = text[..name.start].find("ref").map(|at| (at..at + "ref".len(), Colour::Name(ItemKind::Keyword)));
        let mut parts: Parts = marker.into_iter().chain([(name.clone(), Colour::Name(kind))]).collect();
        if let Some((ty, default)) = declared_type(text) {
            parts.extend(self.types(text, ty));
            parts.extend(default.into_iter().flat_map(|start| self.expression(text, start)));
        }
        parts
    }

    fn types(&self, text: &str, range: Range<usize>) -> Parts {
        let names = Lexed::new(&text[range.clone()]).words.into_iter().filter(|word| word.class == Class::Name);
        let colour = |name| Colour::Name(self.kind_of_type(name).unwrap_or(ItemKind::Type));
        names.map(|word| (range.start + word.range.start..range.start + word.range.end, colour(word.text))).collect()
    }

    fn title(&self, title: &str) -> Parts {
        let text = Text::supplied(title);
        let (kind, name) = match (keyword(&text), called_later(&text)) {
            (Some((keyword, name)), _) => (self.kind_after(keyword, name.text), name.text),
            (_, Some(name)) => (ItemKind::Event, name.text),
            _ if WORDS.contains(&title) => (ItemKind::Keyword, title),
            _ => (ItemKind::Function, title.trim()),
        };
        let end = title.trim_end().len();
        let start = end - name.len();
        let head = (0..title[..start].trim_end().len(), Colour::Name(ItemKind::Keyword));
        let class = |name: &str| self.kind_of_type(name).unwrap_or(ItemKind::Class);
        [vec![head], dotted(&title[..end], start, class, kind, kind)].concat()
    }

    fn kind_after(&self, keyword: Keyword, name: &str) -> ItemKind {
        match keyword {
            Keyword::Event | Keyword::CustomEvent | Keyword::CreateEvent | Keyword::Parent => ItemKind::Event,
            Keyword::Get | Keyword::Set => self.locals.get(name).copied().unwrap_or(ItemKind::Variable),
            Keyword::Bind | Keyword::Unbind | Keyword::UnbindAll | Keyword::Call | Keyword::WaitFor => {
                ItemKind::Dispatcher
            }
            _ => self.kind_of_type(name).unwrap_or(ItemKind::Type),
        }
    }

    fn expression(&self, text: &str, start: usize) -> Parts {
        let lexed = Lexed::new(&text[start..]);
        let mut parts = Parts::new();
        for (index, word) in lexed.words.iter().enumerate() {
            let colour = match word.class {
                Class::Name => Colour::Name(self.kind_in_expression(&lexed, index, &parts)),
                Class::Number => Colour::Number,
                Class::Text => Colour::Text,
                Class::Symbol => Colour::Operator,
            };
            parts.push((start + word.range.start..start + word.range.end, colour));
        }
        parts
    }

    /// `earlier` has a colour for each word before that at `index`.
    fn kind_in_expression(&self, lexed: &Lexed<'_>, index: usize, earlier: &Parts) -> ItemKind {
        let name = lexed.text_at(index);
        let second_last = index.checked_sub(2).map(|index| earlier[index].1);
        let ty = self.kind_of_type(name);
        match (lexed.before(index), lexed.text_at(index + 1)) {
            (".", "(") => ItemKind::Function,
            (".", _) if second_last == Some(Colour::Name(ItemKind::Enum)) => ItemKind::Variant,
            (".", _) if second_last == Some(Colour::Name(ItemKind::Node)) => ItemKind::Pin,
            (".", _) => ItemKind::Field,
            (_, "(") => ty.filter(|&ty| ty == ItemKind::Struct || ty == ItemKind::Enum).unwrap_or(ItemKind::Function),
            _ if CONSTANTS.contains(&name) => ItemKind::Keyword,
            (_, ".") if ty == Some(ItemKind::Enum) => ItemKind::Enum,
            ("(", ")") if lexed.before(index - 1) == "Class" => ItemKind::Class,
            _ => self.locals.get(name).copied().unwrap_or(ItemKind::Variable),
        }
    }

    fn kind_of_type(&self, name: &str) -> Option<ItemKind> {
        self.query?.kind_of_type_named(name)
    }
}

/// The parts of `text` from `start` on: a name of the kind `alone`, or else what is before a dot and a name of the kind `last`.
fn dotted(text: &str, start: usize, first: impl Fn(&str) -> ItemKind, last: ItemKind, alone: ItemKind) -> Parts {
    match text[start..].find('.').map(|dot| start + dot) {
        Some(dot) => {
            vec![(start..dot, Colour::Name(first(&text[start..dot]))), (dot + 1..text.len(), Colour::Name(last))]
        }
        None => vec![(start..text.len(), Colour::Name(alone))],
    }
}

/// The ids of a graph, and the inputs and locals that are declared beside it.
fn locals(graph: Site<'_>) -> HashMap<String, ItemKind> {
    let lists = ["inputs", "locals"].into_iter().filter_map(|field| graph.record?.get(field)?.value()?.group());
    let declarations = lists.flat_map(|list| list.entries()).filter_map(|entry| entry.value()?.word());
    let parameters = declarations.map(|text| (text[declared_name(&text)].to_owned(), ItemKind::Parameter));
    let ids = graph.entries().filter_map(|entry| Some((entry.name()?.into_owned(), ItemKind::Node)));
    ids.chain(parameters).collect()
}
