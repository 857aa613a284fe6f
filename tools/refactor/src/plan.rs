//! Decides which symbols of each program get a new name, and refuses those that cannot have one.

use std::collections::{BTreeMap, HashSet};

use bpvm_compiler::index::{Index, Origin, Piece, Symbol, SymbolId, SymbolKind};
use bpvm_compiler::model::expression::CONSTANTS;
use bpvm_syntax::is_name;

use crate::refusal::{Refusal, describe};
use crate::workspace::{Declaration, Program, Target, Workspace};

/// The first data output of `Timeline`, whose place a track may take.
const FIRST_OF_TIMELINE: &str = "Position";

/// The symbols of one program that are renamed, each with its new name.
pub type NewNames = BTreeMap<SymbolId, String>;

/// The new names in each of the workspace's programs.
pub fn plan(workspace: &Workspace, target: Target, name: &str) -> Result<Vec<NewNames>, Refusal> {
    workspace.require_renamable(target)?;
    require_valid(workspace.symbol(target), name)?;
    let declarations = declarations(workspace, target);
    let of_program = |program: &Program| {
        let mut names = NewNames::new();
        for id in families(program, &declarations) {
            require_own(&program.index, id, workspace.symbol(target))?;
            names.insert(id, name.to_owned());
        }
        add_made_names(&program.index, &mut names);
        Ok(names)
    };
    workspace.programs.iter().map(of_program).collect()
}

impl Workspace<'_> {
    /// Says whether a symbol can be renamed at all, whatever the new name.
    ///
    /// # Errors
    ///
    /// If the program does not declare it, or what it overrides, or if old saves could not follow it.
    pub fn require_renamable(&self, target: Target) -> Result<(), Refusal> {
        let index = &self.programs[target.program].index;
        index.family(target.symbol).try_for_each(|id| require_own(index, id, self.symbol(target)))
    }
}

fn require_valid(symbol: &Symbol, name: &str) -> Result<(), Refusal> {
    let message = if !is_name(name) {
        format!(
            "`{name}` is not a valid name: a name has letters, digits and underscores, and does not start with a digit"
        )
    } else if CONSTANTS.contains(&name) && symbol.kind != SymbolKind::Variant {
        format!("`{name}` is a constant, so nothing else can have that name")
    } else if name == symbol.name {
        format!("{} has that name already", describe(symbol))
    } else if symbol.kind == SymbolKind::Track && [name, &symbol.name].contains(&FIRST_OF_TIMELINE) {
        format!(
            "a track called `{FIRST_OF_TIMELINE}` is what its timeline's bare id means, so this rename would change that"
        )
    } else {
        return Ok(());
    };
    Err(Refusal::new(message))
}

/// Fails unless the program chooses the name of `id`, which is of the family of `target`.
fn require_own(index: &Index, id: SymbolId, target: &Symbol) -> Result<(), Refusal> {
    let symbol = &index.symbols[id];
    let sources = symbol.made_of.iter().filter_map(|piece| match *piece {
        Piece::NameOf(source) => Some(format!("`{}`", index.symbols[source].path)),
        Piece::Text(_) => None,
    });
    let reason = match symbol.origin {
        _ if symbol.path != target.path && symbol.origin != Origin::Program => {
            format!("it has the name of {}", describe(symbol))
        }
        Origin::Standard => "it is built in".to_owned(),
        Origin::Host => "the host declares it, so its name is in the host's code".to_owned(),
        Origin::Game => "the game declares it".to_owned(),
        _ if !symbol.made_of.is_empty() => {
            format!("its name is made from that of {}", Vec::from_iter(sources).join(" and "))
        }
        _ if symbol.kind == SymbolKind::Actor => {
            "saves hold a level's actors by name, and those take no `was`".to_owned()
        }
        Origin::Program => return Ok(()),
    };
    Err(Refusal::new(format!("cannot rename {}: {reason}", describe(target))))
}

/// The target's family in all the programs. Each may add overrides, and those may implement further interfaces.
fn declarations(workspace: &Workspace, target: Target) -> HashSet<Declaration> {
    let mut all = HashSet::from_iter(workspace.programs[target.program].declaration(target.symbol));
    loop {
        let known = all.len();
        for program in &workspace.programs {
            all.extend(families(program, &all).into_iter().filter_map(|id| program.declaration(id)));
        }
        if all.len() == known {
            return all;
        }
    }
}

/// The program's symbols that are of one family with any of these.
fn families(program: &Program, declarations: &HashSet<Declaration>) -> Vec<SymbolId> {
    let symbols = &program.index.symbols;
    let given = symbols.ids().filter(|&id| program.declaration(id).is_some_and(|each| declarations.contains(&each)));
    let families: HashSet<SymbolId> = given.map(|id| symbols[id].family).collect();
    symbols.ids().filter(|&id| families.contains(&symbols[id].family)).collect()
}

/// Adds the names that the compiler makes from those that change, such as `GoToBrainState`, and their overrides.
fn add_made_names(index: &Index, names: &mut NewNames) {
    for (id, symbol) in index.symbols.iter() {
        if !symbol.made_of.iter().any(|piece| matches!(piece, Piece::NameOf(source) if names.contains_key(source))) {
            continue;
        }
        let spell = |piece: &Piece| match *piece {
            Piece::Text(text) => text,
            Piece::NameOf(source) => names.get(&source).unwrap_or(&index.symbols[source].name),
        };
        let name: String = symbol.made_of.iter().map(spell).collect();
        names.extend(index.family(id).map(|id| (id, name.clone())));
    }
}
