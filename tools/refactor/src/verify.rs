//! Compiles the edited files, and refuses them unless they have no new mistakes and every name means what it did.

use std::collections::{BTreeMap, HashMap, HashSet};

use bpvm_compiler::index::{Role, Symbol, SymbolId, SymbolKind, Use};

use crate::edited::EditedFile;
use crate::plan::NewNames;
use crate::refusal::{Refusal, describe, locate};
use crate::workspace::{Declaration, Position, Program, Workspace};

/// Checks each program that has an edited file.
pub fn verify(
    workspace: &mut Workspace,
    plan: &[NewNames],
    files: &BTreeMap<usize, EditedFile>,
) -> Result<(), Refusal> {
    let replaced: HashMap<_, _> = files.iter().map(|(&number, file)| (number, file.bytes())).collect();
    for (position, names) in plan.iter().enumerate() {
        if !workspace.programs[position].files.iter().any(|number| files.contains_key(number)) {
            continue;
        }
        let root = workspace.programs[position].root.clone();
        let after = workspace.index(&root, &replaced);
        let mistakes = workspace.mistakes(&root, &replaced);
        if !mistakes.is_empty() && mistakes.len() > workspace.mistakes(&root, &HashMap::new()).len() {
            return Err(Refusal { message: "the program would not compile".to_owned(), mistakes: Some(mistakes) });
        }
        let comparison = Comparison { before: &workspace.programs[position], after: &after, names, files };
        comparison.require_same_uses()?;
        comparison.require_own_history()?;
        comparison.require_same_rows()?;
    }
    Ok(())
}

struct Comparison<'c> {
    before: &'c Program,
    after: &'c Program,
    names: &'c NewNames,
    files: &'c BTreeMap<usize, EditedFile>,
}

/// What a symbol is known by both before and after, in terms of the new text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity<'c> {
    Declared(Declaration),
    /// The name and kind of one that is in no file, and the name of its owner if that is in none either.
    Undeclared(&'c str, SymbolKind, Option<&'c str>),
}

/// A use: where it is, what it stands for, and the family of that.
type Meaning<'c> = (Position, [Identity<'c>; 2]);

impl<'c> Comparison<'c> {
    fn require_same_uses(&self) -> Result<(), Refusal> {
        let (before, after) = (&self.before.index, &self.after.index);
        let expected: HashSet<Meaning> = before.uses.iter().map(|each| self.meaning_before(each)).collect();
        let actual: HashSet<Meaning> = after.uses.iter().map(|each| self.meaning_after(each)).collect();
        let is_lost = |each: &&Use| !actual.contains(&self.meaning_before(each)) && !self.is_copied(each);
        if let Some(lost) = before.uses.iter().find(is_lost) {
            return Err(self.changed(lost));
        }
        let is_new = |each: &&Use| !expected.contains(&self.meaning_after(each)) && !self.is_added(each);
        let Some(new) = after.uses.iter().filter(is_new).find(|each| each.role != Role::Was) else { return Ok(()) };
        let (name, meant, place) =
            (after.text(new.place), describe(&after.symbols[new.symbol]), locate(after, new.place));
        Err(Refusal::new(format!("`{name}` would come to mean {meant} ({place})")))
    }

    fn changed(&self, lost: &Use) -> Refusal {
        let (before, after) = (&self.before.index, &self.after.index);
        let (position, [identity, _]) = self.meaning_before(lost);
        let meant = describe(&before.symbols[lost.symbol]);
        let name = before.text(lost.place);
        let change = match after.uses.iter().find(|each| self.after.position(each.place) == position) {
            Some(now) if self.meaning_after(now).1[0] == identity => {
                format!("{meant} would override {}", describe(&after.symbols[after.symbols[now.symbol].family]))
            }
            Some(now) => format!("`{name}` means {meant}, and would mean {}", describe(&after.symbols[now.symbol])),
            None => format!("`{name}` would no longer mean {meant}"),
        };
        Refusal::new(format!("{change} ({})", locate(before, lost.place)))
    }

    /// A key of `was` covers all that have its name. So it must not hand one of them what a save holds for something else.
    fn require_own_history(&self) -> Result<(), Refusal> {
        let (before, after) = (&self.before.index, &self.after.index);
        let renamed: HashSet<_> = self.names.keys().map(|&id| self.identity(self.before, id, true)).collect();
        let is_renamed = |id: SymbolId| renamed.contains(&self.identity(self.after, id, false));
        let old: HashSet<&str> = self.names.keys().map(|&id| &*before.symbols[id].name).collect();
        let keys = after.uses.chunk_by(|a, b| a.place == b.place).filter(|uses| uses[0].role == Role::Was);
        for uses in keys.filter(|uses| uses.iter().any(|each| is_renamed(each.symbol))) {
            for sharer in uses.iter().filter(|each| !is_renamed(each.symbol)).map(|each| &after.symbols[each.symbol]) {
                let is_rival = |other: &&Symbol| other.owner == sharer.owner && other.kind != SymbolKind::Node;
                if let Some(rival) =
                    after.symbols.items().iter().filter(is_rival).find(|each| old.contains(&*each.name))
                {
                    let (sharer, rival) = (describe(sharer), describe(rival));
                    return Err(Refusal::new(format!("its `was` would also say that {sharer} used to be {rival}")));
                }
            }
        }
        Ok(())
    }

    /// Unless a table says which column names its rows, that depends on its headings.
    fn require_same_rows(&self) -> Result<(), Refusal> {
        let (before, after) = (&self.before.index, &self.after.index);
        let Some((&(table, _), _)) = before.key_columns.iter().zip(&after.key_columns).find(|(a, b)| a.1 != b.1) else {
            return Ok(());
        };
        let table = describe(&before.symbols[table]);
        Err(Refusal::new(format!("another column would name the rows of {table}; give that a `key` first")))
    }

    /// Whether it is the key of an entry that has stayed for something else, and been repeated for the renamed symbol.
    fn is_copied(&self, each: &Use) -> bool {
        let mut there = self.before.index.uses_at(each.place.file, each.place.start).iter();
        self.names.contains_key(&each.symbol) && there.any(|other| !self.names.contains_key(&other.symbol))
    }

    fn is_added(&self, each: &Use) -> bool {
        let (file, offset) = self.after.position(each.place);
        self.files.get(&file).is_some_and(|file| file.is_added(offset))
    }

    fn meaning_before(&self, each: &Use) -> Meaning<'c> {
        let symbols = [each.symbol, self.before.index.symbols[each.symbol].family];
        (self.moved(self.before.position(each.place)), symbols.map(|id| self.identity(self.before, id, true)))
    }

    fn meaning_after(&self, each: &Use) -> Meaning<'c> {
        let symbols = [each.symbol, self.after.index.symbols[each.symbol].family];
        (self.after.position(each.place), symbols.map(|id| self.identity(self.after, id, false)))
    }

    fn identity(&self, program: &'c Program, id: SymbolId, is_before: bool) -> Identity<'c> {
        let symbol = &program.index.symbols[id];
        let owner = symbol.owner.map(|owner| &program.index.symbols[owner]).filter(|owner| owner.place.is_none());
        match program.declaration(id) {
            Some((position, kind)) => {
                Identity::Declared((if is_before { self.moved(position) } else { position }, kind))
            }
            None => Identity::Undeclared(&symbol.name, symbol.kind, owner.map(|owner| &*owner.name)),
        }
    }

    fn moved(&self, (file, offset): Position) -> Position {
        (file, self.files.get(&file).map_or(offset, |file| file.moved(offset)))
    }
}
