//! Describes the name under the cursor.

use std::ops::Range;

use bpvm_compiler::query::{Item, ItemKind, Query, Side};

use crate::expression::{Class, Lexed, declared_name, declared_type};
use crate::schema::{Role, Shape};
use crate::site::Site;
use crate::workspace::Workspace;

/// What to show for a name.
#[derive(Clone, Debug)]
pub struct Hover {
    /// The name's bytes.
    pub range: Range<usize>,
    /// The name with its type or its pins, as one line.
    pub signature: String,
    /// It may be empty.
    pub help: String,
}

/// A part of a string, and what it stands for.
type Meaning = (Range<usize>, Item);

impl Workspace {
    /// Describes what is at `offset`.
    pub fn hover(&mut self, path: &str, offset: usize) -> Option<Hover> {
        let document = self.graph(path)?;
        let site = Site::at(document.tree(), offset)?;
        if let Shape::Record(record) = site.shape {
            let key = site.entry_before(offset)?.key().filter(|key| offset <= key.range().end)?;
            let field = record.field(&key.word()?)?;
            return Some(Hover { range: key.range(), signature: field.name.to_owned(), help: field.help.to_owned() });
        }
        let (role, string) = site.text().filter(|(role, _)| !matches!(role, Role::Plain | Role::Path | Role::Lint))?;
        let describe = |query: &mut Query| meaning(query, site, role, &string.value(), string.offset_of(offset));
        let (range, item) = self.query(path, site.viewpoint(role), describe)??;
        Some(Hover { range: string.locate(range), signature: item.name + &item.detail, help: item.help })
    }
}

fn meaning(query: &mut Query, site: Site<'_>, role: Role, text: &str, cursor: usize) -> Option<Meaning> {
    let id = site.id.map(|id| id.value()).unwrap_or_default();
    let item = match role {
        Role::Title => query.title(text)?,
        Role::InputPin => query.pin(&id, Side::Inputs, text)?,
        Role::ExecOutput => query.pin(&id, Side::ExecOutputs, text)?,
        Role::Link => match text.split_once('.') {
            Some((target, pin)) if cursor > target.len() => {
                return Some((target.len() + 1..text.len(), query.pin(target, Side::ExecInputs, pin)?));
            }
            Some((target, _)) => return Some((0..target.len(), node(query, site, target)?)),
            None => node(query, site, text)?,
        },
        Role::Declares(ItemKind::Node) => node(query, site, text)?,
        Role::Declares(ItemKind::Function | ItemKind::Macro | ItemKind::Event) => query.title(text)?,
        Role::Declares(ItemKind::Dispatcher) => Item { name: text.to_owned(), ..query.title(&format!("Call {text}"))? },
        Role::Declares(ItemKind::Variable | ItemKind::Constant | ItemKind::Machine) => query.name(None, text)?,
        Role::Declares(ItemKind::Variant | ItemKind::State | ItemKind::Pin) => return None,
        Role::Declares(_) | Role::TypeOf(_) => query.type_named(text)?,
        Role::Declaration(kind) => return declaration(query, kind, text, cursor),
        Role::Type => return type_at(query, text, cursor),
        Role::Setting => site.setting(query)?,
        Role::Value | Role::SettingValue => {
            let ty = site.wanted_type(query, role)?;
            query.constants(ty).into_iter().find(|item| item.name == text)?
        }
        Role::State | Role::InitialState => query.states(false).into_iter().find(|item| item.name == text)?,
        Role::Event => query.title(&format!("Event {text}"))?,
        Role::Wire | Role::Default | Role::SettingWire | Role::Condition | Role::Duration => {
            site.enter_expression(query, role);
            return operand(query, site, text, cursor);
        }
        Role::Plain | Role::Path | Role::Lint | Role::VariantOf(_) => return None,
    };
    Some((0..text.len(), item))
}

/// A node of the graph around `site`, with its title and that title's help.
fn node(query: &mut Query, site: Site<'_>, id: &str) -> Option<Item> {
    let item = query.node(id)?;
    let own = site.id.map_or(site.node, |id| id.node());
    let nodes = own.parent()?.entry()?.group();
    let title = nodes.get(&item.name)?.value()?.group()?.get("node")?.value()?.word()?;
    let help = query.title(&title).map(|title| title.help).unwrap_or_default();
    Some(Item { detail: format!(" = {title}{}", item.detail), help, ..item })
}

fn declaration(query: &mut Query, kind: ItemKind, text: &str, cursor: usize) -> Option<Meaning> {
    let name = declared_name(text);
    match declared_type(text) {
        Some((_, Some(start))) if cursor >= start => {
            query.keep_to_constants();
            let (range, item) = name_at(query, &text[start..], cursor - start)?;
            Some((start + range.start..start + range.end, item))
        }
        Some((ty, _)) if cursor >= ty.start => type_at(query, text, cursor),
        _ => {
            let is_named_here = matches!(kind, ItemKind::Variable | ItemKind::Constant);
            let known = is_named_here.then(|| query.name(None, &text[name.clone()])).flatten();
            Some((name, Item { help: known.map(|item| item.help).unwrap_or_default(), ..Item::new(text.trim(), kind) }))
        }
    }
}

fn type_at(query: &mut Query, text: &str, cursor: usize) -> Option<Meaning> {
    let lexed = Lexed::new(text);
    let word = &lexed.words[index_at(&lexed, cursor)?];
    Some((word.range.clone(), query.type_named(word.text)?))
}

/// A name in an expression of a graph. A node's id also shows what the node is.
fn operand(query: &mut Query, site: Site<'_>, text: &str, cursor: usize) -> Option<Meaning> {
    let (range, item) = name_at(query, text, cursor)?;
    let node = (item.kind == ItemKind::Node && site.id.is_some()).then(|| node(query, site, &item.name)).flatten();
    Some((range, node.map_or(item.clone(), |node| Item { detail: item.detail + &node.detail, ..node })))
}

fn name_at(query: &mut Query, text: &str, cursor: usize) -> Option<Meaning> {
    let lexed = Lexed::new(text);
    let index = index_at(&lexed, cursor)?;
    let (whole, name) = (lexed.whole_before(index), lexed.text_at(index));
    let item = if lexed.text_at(index + 1) == "(" { query.call(whole, name) } else { query.name(whole, name) };
    let item = item.or_else(|| query.type_named(name).filter(|_| whole.is_none()))?;
    Some((lexed.words[index].range.clone(), item))
}

fn index_at(lexed: &Lexed<'_>, cursor: usize) -> Option<usize> {
    lexed
        .words
        .iter()
        .position(|word| word.class == Class::Name && (word.range.start..=word.range.end).contains(&cursor))
}
