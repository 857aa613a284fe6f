//! Finds the symbol that a path such as `Guard.Hurt.Damage` names.

use bpvm_compiler::diagnostics::{Problem, Span};
use bpvm_compiler::index::{Index, Origin, Piece, Symbol, SymbolId, SymbolKind};

use crate::refusal::Refusal;
use crate::workspace::{Target, Workspace};

impl Workspace<'_> {
    /// The symbol with this path, in the program that `file` is part of. Any name in it may have its kind in front, as in
    /// `Guard.variable:Open`.
    ///
    /// # Errors
    ///
    /// If the path names nothing, or several things.
    pub fn find(&self, file: &str, path: &str) -> Result<Target, Refusal> {
        let (program, _) = self.program_of(file)?;
        let index = &self.programs[program].index;
        let mut owners = vec![None];
        let mut steps = path.split(['.', '/']).peekable();
        while let Some(step) = steps.next() {
            let found: Vec<_> = owners.iter().flat_map(|&owner| parts(index, owner, step)).map(Some).collect();
            if !found.is_empty() {
                owners = found;
            // Messages call an event graph `Guard.graph`.
            } else if step != "graph" || steps.peek().is_none() {
                return Err(unknown(index, &owners, step));
            }
        }
        let mut found: Vec<SymbolId> = owners.into_iter().flatten().collect();
        let is_own = |&id: &SymbolId| index.symbols[index.symbols[id].family].origin == Origin::Program;
        if found.iter().any(is_own) {
            found.retain(is_own);
        }
        if let [symbol] = found[..] {
            return Ok(Target { program, symbol });
        }
        let choices: Vec<_> = found.iter().map(|&id| format!("`{}`", exact_path(index, id))).collect();
        Err(Refusal::new(format!("`{path}` names several things; write {}", choices.join(" or "))))
    }

    /// The path of each symbol that the program of `file` declares, in a form that names only that one.
    ///
    /// # Errors
    ///
    /// If no program has that file.
    pub fn paths(&self, file: &str) -> Result<Vec<String>, Refusal> {
        let index = &self.programs[self.program_of(file)?.0].index;
        let own = index.symbols.ids().filter(|&id| index.symbols[id].origin == Origin::Program);
        Ok(own.map(|id| exact_path(index, id)).collect())
    }
}

/// What one step of a path finds in `owner`, or else in what that inherits from.
fn parts(index: &Index, owner: Option<SymbolId>, step: &str) -> Vec<SymbolId> {
    let (kind, name) = step.split_once(':').map_or((None, step), |(kind, name)| (Some(kind), name));
    let is_named = |symbol: &Symbol| symbol.name == name && kind.is_none_or(|kind| kind == symbol.kind.word());
    let found: Vec<_> = contents(index, owner).filter(|&id| is_named(&index.symbols[id])).collect();
    match owner.and_then(|owner| next_to_search(&index.symbols[owner])) {
        Some(next) if found.is_empty() => parts(index, Some(next), step),
        _ => found,
    }
}

/// The symbols of an owner, or those at the top level. A machine holds its states at any depth.
fn contents(index: &Index, owner: Option<SymbolId>) -> impl Iterator<Item = SymbolId> {
    let machine = owner.map(|owner| &index.symbols[owner]).filter(|owner| owner.kind == SymbolKind::Machine);
    let holds = move |symbol: &Symbol| match (symbol.kind, machine) {
        (SymbolKind::State, Some(machine)) => {
            symbol.path.rsplit_once('.').is_some_and(|(start, _)| start == machine.path)
        }
        // A standard pin has no owner, but a path.
        _ => symbol.owner == owner && (owner.is_some() || symbol.path == symbol.name),
    };
    index.symbols.iter().filter(move |(_, symbol)| holds(symbol)).map(|(id, _)| id)
}

/// The variants of a machine's enum are that machine's states.
fn next_to_search(symbol: &Symbol) -> Option<SymbolId> {
    match symbol.made_of.last() {
        Some(&Piece::NameOf(machine)) => Some(machine),
        _ => symbol.inherits,
    }
}

/// A symbol's path, with the kind of each name in it that something beside it has too.
fn exact_path(index: &Index, id: SymbolId) -> String {
    let symbol = &index.symbols[id];
    let is_shared = contents(index, symbol.owner).any(|other| other != id && index.symbols[other].name == symbol.name);
    let step = if is_shared { format!("{}:{}", symbol.kind.word(), symbol.name) } else { symbol.name.clone() };
    match symbol.owner {
        Some(owner) => format!("{}.{step}", exact_path(index, owner)),
        None => step,
    }
}

fn unknown(index: &Index, owners: &[Option<SymbolId>], step: &str) -> Refusal {
    let message = match owners[0] {
        Some(owner) => format!("`{}` has no `{step}`", index.symbols[owner].path),
        None => format!("the program declares no `{step}`"),
    };
    let beside = owners.iter().flat_map(|&owner| contents(index, owner)).map(|id| &index.symbols[id].name);
    let elsewhere = index.symbols.items().iter().filter(|each| each.name == step && each.origin == Origin::Program);
    let problem =
        Problem::new(Span::NOWHERE, "").listing("the paths with that name are", elsewhere.map(|each| &each.path));
    let help = problem.suggest(step, beside).alone().iter().find_map(|mistake| mistake.help.clone());
    Refusal::with_mistakes(help.map_or(message.clone(), |help| format!("{message}; {help}")), index)
}
