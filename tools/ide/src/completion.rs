//! Lists what may be typed at a place. The syntax says what kind of name belongs there, and the compiler which there are.

use std::fs;
use std::ops::Range;
use std::path::Path;

use bpvm_compiler::query::{Item, ItemKind, Query, Side};
use bpvm_syntax::{Kind, Node, quoted};
use bpvm_vm::bytecode::TypeId;

use crate::expression::{Class, Demand, Lexed, declared_type};
use crate::schema::{FILE, Record, Role, Shape};
use crate::site::Site;
use crate::workspace::Workspace;

/// What may be typed at one place.
#[derive(Clone, Debug)]
pub struct Completions {
    /// What has been typed of the name, which any of them replaces.
    pub range: Range<usize>,
    /// The likeliest come first. They need not match what has been typed: an editor filters them.
    pub items: Vec<Completion>,
    /// Whether there were too many to list, so that an editor should ask again as the user types.
    pub is_cut_short: bool,
}

/// One thing that may be typed.
#[derive(Clone, Debug)]
pub struct Completion {
    /// Its name.
    pub label: String,
    /// The text to insert.
    pub text: String,
    /// What it is.
    pub kind: ItemKind,
    /// Its type or its pins. It may be empty.
    pub detail: String,
    /// It may be empty.
    pub help: String,
}

/// Names for the end of a string, and where in that string they start.
type Offer = (usize, Vec<Item>);

impl Workspace {
    /// What may be typed at `offset`.
    pub fn completions(&mut self, path: &str, offset: usize) -> Option<Completions> {
        let document = self.document(path)?;
        let tree = document.tree();
        let before = tree.token_at(offset.checked_sub(1)?);
        let is_in_comment =
            before.kind() == Kind::LineComment || before.kind().is_comment() && offset < before.range().end;
        // A new file is no graph until it has some of a graph's fields.
        let is_new = || {
            Site::root(tree).is_some_and(|root| {
                root.entries().filter_map(|entry| entry.name()).all(|name| FILE.field(&name).is_some())
            })
        };
        if is_in_comment || self.graph(path).is_none() && (!is_new() || path.ends_with(bpvm_project::FILE_NAME)) {
            return None;
        }
        let site = Site::at(tree, offset)?;
        if let Some((role, string)) = site.text() {
            let inside = string.inside();
            let cursor = Some(string.offset_of(offset)).filter(|_| (inside.start..=inside.end).contains(&offset))?;
            let mut completions = self.in_string(path, site, role, string.value().get(..cursor)?)?;
            completions.range = string.locate(completions.range);
            return Some(completions);
        }
        let word = Some(before).filter(|before| before.kind() == Kind::Name);
        let range = word.map_or(offset, |word| word.range().start)..offset;
        let site = awaited_value(site, offset).unwrap_or(site);
        let (role, ending) = match site.shape {
            Shape::Record(record) if site.node.kind() == Kind::Record => {
                return Some(list(range, fields(site, record, word), ": "));
            }
            Shape::Flag => {
                return Some(list(range, ["true", "false"].map(|name| Item::new(name, ItemKind::Keyword)).into(), ""));
            }
            Shape::Map(role, _) if site.node.kind() == Kind::Map => (role, ": "),
            Shape::List(&Shape::Text(role)) if site.node.kind() == Kind::List => (role, ""),
            Shape::Text(role) if site.node.kind() != Kind::Number => (role, ""),
            _ => return None,
        };
        let mut completions = self.in_string(path, site, role, "")?;
        for item in &mut completions.items {
            item.text = quoted(&item.text) + ending;
        }
        Some(Completions { range, ..completions })
    }

    /// What may follow `typed`, which is the start of a string. The range is in terms of that.
    fn in_string(&mut self, path: &str, site: Site<'_>, role: Role, typed: &str) -> Option<Completions> {
        let mut is_cut_short = false;
        let (start, mut items) = match role {
            Role::Plain | Role::Declares(_) => return None,
            Role::Path => paths(path, typed)?,
            Role::Lint => (0, bpvm_compiler::lint_names().map(|name| Item::new(name, ItemKind::Constant)).collect()),
            _ => self.query(path, site.viewpoint(role), |query| {
                query.narrow_to(
                    typed.rsplit(|each: char| !each.is_alphanumeric() && each != '_').next().unwrap_or(typed),
                );
                let offer = names(query, site, role, typed);
                is_cut_short = query.is_cut_short();
                offer
            })??,
        };
        let taken = taken_keys(site, role);
        items.retain(|item| !taken.contains(&item.name));
        Some(Completions { is_cut_short, ..list(start..typed.len(), items, "") })
    }
}

fn list(range: Range<usize>, items: Vec<Item>, ending: &str) -> Completions {
    let completion = |Item { name, kind, detail, help, .. }| Completion {
        label: name.trim_end().to_owned(),
        text: name + ending,
        kind,
        detail: detail.trim_start_matches([':', ' ']).to_owned(),
        help,
    };
    Completions { range, items: items.into_iter().map(completion).collect(), is_cut_short: false }
}

/// The site of the value that is still to be typed after the colon before `offset`.
fn awaited_value(site: Site<'_>, offset: usize) -> Option<Site<'_>> {
    let entry = site.entry_before(offset).filter(|entry| entry.written_value().is_none())?;
    let colon = entry.node().children().find(|child| child.kind() == Kind::Colon)?;
    let is_open = colon.range().end <= offset && entry.comma().is_none_or(|comma| offset <= comma.range().start);
    site.value_of(entry, colon).filter(|_| is_open)
}

/// The fields that a record does not have yet. The one that is being typed does not count.
fn fields(site: Site<'_>, record: &Record, typed: Option<Node<'_>>) -> Vec<Item> {
    let keys = site.entries().filter_map(|entry| entry.key()).filter(|&key| Some(key) != typed);
    let taken: Vec<_> = keys.filter_map(Node::word).collect();
    let free = record.fields.iter().filter(|field| !taken.iter().any(|name| name == field.name));
    free.map(|field| Item { help: field.help.to_owned(), ..Item::new(field.name, ItemKind::Field) }).collect()
}

/// The pins or variables that the record has already given something to.
fn taken_keys(site: Site<'_>, role: Role) -> Vec<String> {
    let maps: &[&str] = match role {
        Role::InputPin | Role::Setting => &["values", "wires", "defaults"],
        Role::ExecOutput => &["exec"],
        _ => &[],
    };
    let maps = maps.iter().filter_map(|name| site.record?.get(name)?.value()?.group());
    let keys = maps.flat_map(|map| map.entries()).filter_map(|entry| entry.key()).filter(|&key| key != site.node);
    keys.filter_map(|key| Some(key.word()?.into_owned())).collect()
}

/// The folders and files beside the file `from`, or in the folder that has been typed.
fn paths(from: &str, typed: &str) -> Option<Offer> {
    let start = typed.rfind('/').map_or(0, |slash| slash + 1);
    let entries = fs::read_dir(Path::new(from).parent()?.join(&typed[..start])).ok()?.flatten();
    let name = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
        let is_readable = [".ron", ".csv", ".tsv", ".t3d"].iter().any(|ending| name.ends_with(ending));
        let is_other = entry.path() != Path::new(from) && name != bpvm_project::FILE_NAME;
        if entry.path().is_dir() { Some(name + "/") } else { (is_readable && is_other).then_some(name) }
    };
    let mut names: Vec<_> = entries.filter_map(name).collect();
    names.sort();
    Some((start, names.iter().map(|name| Item::new(name, ItemKind::File)).collect()))
}

fn names(query: &mut Query, site: Site<'_>, role: Role, typed: &str) -> Option<Offer> {
    let id = site.id.map(|id| id.value()).unwrap_or_default();
    let whole = |items| Some((0, items));
    match role {
        Role::Title => {
            let (start, mut items) = query.titles(typed);
            items.sort_by_key(|item| (item.name.ends_with('.'), item.name.trim_end().contains(' ')));
            Some((start, items))
        }
        Role::InputPin => whole(query.pins(&id, Side::Inputs)),
        Role::ExecOutput => whole(query.pins(&id, Side::ExecOutputs)),
        Role::Link => match typed.split_once('.') {
            Some((target, _)) => Some((target.len() + 1, query.pins(target.trim(), Side::ExecInputs))),
            None => {
                let mut targets = query.link_targets();
                targets.sort_by_key(|target| target.name == id);
                whole(targets)
            }
        },
        Role::Value | Role::SettingValue => site.wanted_type(query, role).and_then(|ty| whole(query.constants(ty))),
        Role::VariantOf(name) => query.type_named(name)?.ty.and_then(|ty| whole(query.constants(ty))),
        Role::TypeOf(kind) => whole(query.types().into_iter().filter(|item| item.kind == kind).collect()),
        Role::Type => types(query, typed),
        Role::Declaration(_) => match declared_type(typed)? {
            (_, None) => types(query, typed),
            (ty, Some(start)) => {
                let wanted = query.type_named(typed[ty].trim()).and_then(|item| item.ty);
                query.keep_to_constants();
                operand(query, &typed[start..], wanted).map(|(at, items)| (start + at, items))
            }
        },
        Role::Setting => site.type_of_settings(query).and_then(|object| whole(query.variables_of(object))),
        Role::State | Role::InitialState => whole(query.states(role == Role::InitialState)),
        Role::Event => whole(query.events()),
        Role::Wire | Role::Default | Role::SettingWire | Role::Condition | Role::Duration => {
            let wanted = site.wanted_type(query, role);
            site.enter_expression(query, role);
            operand(query, typed, wanted)
        }
        Role::Plain | Role::Path | Role::Declares(_) | Role::Lint => None,
    }
}

fn types(query: &mut Query, typed: &str) -> Option<Offer> {
    Some((typed.trim_end_matches(|each: char| each.is_alphanumeric() || each == '_').len(), query.types()))
}

/// The names that may come next in an expression whose type should be `wanted`. Those that have the right type are first.
fn operand(query: &mut Query, typed: &str, wanted: Option<TypeId>) -> Option<Offer> {
    let lexed = Lexed::new(typed);
    let (index, start) = match lexed.words.last().filter(|last| last.range.end == typed.len()) {
        Some(last) if last.class == Class::Name => (lexed.words.len() - 1, last.range.start),
        Some(last) if last.class != Class::Symbol => return None,
        _ => (lexed.words.len(), typed.len()),
    };
    let wanted = match lexed.demand(index) {
        Demand::Argument { target: None, name: "Class", .. } => {
            return Some((start, query.types().into_iter().filter(|item| item.kind == ItemKind::Class).collect()));
        }
        Demand::Argument { target, name, position } => query.type_of_argument(target, name, position),
        Demand::Like(other) => query.type_of(other),
        Demand::Whole => wanted,
        Demand::Bool => Some(TypeId::BOOL),
        Demand::Nothing => None,
    };
    let mut items = match lexed.whole_before(index) {
        Some(whole) => query.members(whole),
        None => query.names(wanted),
    };
    items.sort_by_key(|item| {
        let fit = match wanted.zip(item.ty) {
            Some((wanted, ty)) if ty == wanted => Fit::Exact,
            Some((wanted, ty)) if query.converts(ty, wanted) || wanted == TypeId::STRING => Fit::Converts,
            Some(_) => Fit::Wrong,
            None => Fit::Unknown,
        };
        (fit >= Fit::Unknown, item.kind >= ItemKind::Function, fit, item.kind)
    });
    Some((start, items))
}

/// How well a name's type suits its place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Converts,
    Unknown,
    Wrong,
}
