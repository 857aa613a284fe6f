//! What the compiler says about one version of a file: its mistakes, and what its names refer to.

use std::ops::Range;

use bpvm_compiler::check::Checked;
use bpvm_compiler::diagnostics::{MAX_PROBLEMS, Sources};
use bpvm_compiler::index::{Index, Piece, Role, Symbol, SymbolId, SymbolKind};
use bpvm_compiler::names::loosely_equal;
use bpvm_compiler::{Diagnostics, Location};
use foldhash::HashMap;

use crate::evidence::hash;
use crate::lineage::Rename;
use crate::outline::{Item, SoleExits};
use crate::path::Path;
use crate::program::{Program, Snapshot};
use crate::shape::Part;
use crate::splice::{Edit, apply};
use crate::unresolved;
use crate::version::Version;

#[derive(Default)]
pub struct Analysis {
    pub findings: Vec<Finding>,
    /// Whether the compiler found so much that it may have left some out.
    pub is_cut_short: bool,
    pub exits: SoleExits,
    /// The edits that give their present names to things that another file says were renamed.
    pub corrections: Vec<Edit>,
    index: Index,
    /// What the loader calls each file of the index.
    pub identities: Vec<String>,
    /// The file's position in the index.
    file: Option<usize>,
}

/// A mistake or a warning.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Finding {
    pub message: String,
    /// The name of the lint, if it is a warning.
    pub lint: Option<&'static str>,
    /// The parts of the file that it points at.
    pub places: Vec<Path>,
    /// Its file, line and column, if it is in another file.
    pub elsewhere: Option<(String, u32, u32)>,
}

/// A name that refers to something.
pub struct Use {
    pub range: Range<usize>,
    /// A hash of the exact name of that thing, and of the layer of names that it is found in. It stays the same if a member moves
    /// to a parent, or an event becomes a function.
    pub target: u64,
}

impl Analysis {
    /// Resolves the names, and finds the mistakes that that shows.
    pub fn of_names(version: &Version, others: &Snapshot, program: &mut Program<'_>) -> Self {
        let none = SoleExits::default();
        let own = program.path;
        let mut exits = SoleExits::default();
        let mut index = program.with_text(version.text(), others, |job, loader| {
            job.index_and_look(loader, &mut |_, checked, sources| {
                exits = sole_exits(&version.outline(&none), checked, sources, own);
            })
        });
        let mistakes = index.mistakes.take().unwrap_or_default();
        let identities = index.files.iter().map(|file| program.loader.identify(&file.path)).collect();
        let mut analysis = Self { exits, identities, file: index.file(own), index, ..Self::default() };
        analysis.record(&mistakes, version, own);
        analysis
    }

    /// Also finds the mistakes of the later stages, or else the lints.
    pub fn whole(version: &Version, others: &Snapshot, program: &mut Program<'_>) -> Self {
        let mut analysis = Self::of_names(version, others, program);
        if !analysis.has_mistakes() {
            let diagnostics = program.with_text(version.text(), others, |job, loader| job.mistakes(loader));
            analysis.record(&diagnostics, version, program.path);
        }
        analysis
    }

    pub fn has_mistakes(&self) -> bool {
        self.findings.iter().any(|finding| finding.lint.is_none())
    }

    /// The names in the file that refer to something, in order.
    pub fn uses(&self) -> Vec<Use> {
        let references =
            self.file.iter().flat_map(|&file| self.index.uses_in(file)).filter(|used| used.role == Role::Reference);
        let uses = references.map(|used| {
            let Symbol { kind, name, origin, owner, .. } = &self.index.symbols[used.symbol];
            let is_local = matches!(kind, SymbolKind::Local | SymbolKind::Input);
            let layer = (*origin as u8, owner.is_some(), is_local, *kind == SymbolKind::Node);
            Use { range: used.place.range(), target: hash((name, layer)) }
        });
        uses.collect()
    }

    /// The name of each function, macro and struct of the other files, with those of its inputs or fields.
    pub fn imported_inputs(&self) -> Vec<(&str, Vec<String>)> {
        let symbols = &self.index.symbols;
        let is_imported = |symbol: &&Symbol| symbol.place.is_some_and(|place| Some(place.file) != self.file);
        let mut inputs = HashMap::<SymbolId, Vec<_>>::default();
        for symbol in symbols.items().iter().filter(is_imported) {
            if let (SymbolKind::Input | SymbolKind::Field, Some(owner)) = (symbol.kind, symbol.owner) {
                inputs.entry(owner).or_default().push(symbol.name.clone());
            }
        }
        inputs.into_iter().map(|(owner, names)| (&*symbols[owner].name, names)).collect()
    }

    /// The version that this is of, with new names for some definitions, there and at each use. They are its `own`, or `foreign`
    /// ones, by the identity of their file. The other files that change are put in `others`.
    pub fn renamed(
        &self,
        version: &Version,
        own: &[Rename],
        foreign: &[(String, Vec<Rename>)],
        others: &mut Snapshot,
    ) -> Result<Version, String> {
        let files: HashMap<_, _> = self.identities.iter().zip(0..).collect();
        let placed = foreign.iter().filter_map(|(identity, renames)| Some((*files.get(identity)?, &renames[..])));
        let renames: HashMap<usize, &[Rename]> = placed.chain(self.file.map(|file| (file, own))).collect();
        let mut names = HashMap::default();
        for (&file, renames) in &renames {
            for (old, name) in *renames {
                let symbol = self.index.symbol_at(file, old.range.start);
                names.extend(symbol.map(|symbol| (self.index.symbols[symbol].family, name.clone())));
            }
        }
        for (file, other) in self.index.files.iter().enumerate().filter(|&(file, _)| Some(file) != self.file) {
            let edits = self.renaming(Some(file), renames.get(&file).copied().unwrap_or_default(), &names);
            if !edits.is_empty() && !other.is_translated {
                others.insert(self.identities[file].clone(), apply(&other.text, 0..other.text.len(), &edits).into());
            }
        }
        let mut edits = self.renaming(self.file, own, &names);
        if self.has_mistakes() {
            let is_resolved = |offset| self.file.is_some_and(|file| self.index.symbol_at(file, offset).is_some());
            let is_exported = |(old, _): &&Rename| !matches!(old.part, Part::Node | Part::Local | Part::Input);
            let exported = foreign.iter().flat_map(|(_, renames)| renames).filter(is_exported);
            let renames: Vec<_> = own.iter().chain(exported).collect();
            edits.extend(unresolved::renaming(&version.outline(&self.exits), &renames, is_resolved));
        }
        version.with(&edits)
    }

    /// The edits of one file: those of its own definitions, and of each use of a family in `names`.
    fn renaming(&self, file: Option<usize>, own: &[Rename], names: &HashMap<SymbolId, String>) -> Vec<Edit> {
        let symbols = &self.index.symbols;
        let mut edits: Vec<Edit> = own.iter().map(|(old, name)| (old.range.clone(), name.clone())).collect();
        let Some(file) = file else { return edits };
        let new_name = |id: SymbolId| {
            let made = symbols[id].made_of.iter().map(|&piece| match piece {
                Piece::Text(text) => text,
                Piece::NameOf(id) => names.get(&id).unwrap_or(&symbols[id].name),
            });
            let made = Some(made.collect::<String>()).filter(|made| !made.is_empty() && *made != symbols[id].name);
            made.or_else(|| names.get(&symbols[id].family).cloned())
        };
        edits.extend(
            self.index.uses_in(file).iter().filter_map(|used| Some((used.place.range(), new_name(used.symbol)?))),
        );
        edits.sort_by_key(|(range, _)| range.start);
        edits.dedup_by_key(|(range, _)| range.start);
        edits
    }

    fn record(&mut self, diagnostics: &Diagnostics, version: &Version, own: &str) {
        let none = SoleExits::default();
        let file = version.outline(&none);
        let text = version.text();
        let lines: Vec<_> = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let offset = |(line, column): (u32, u32)| {
            let start = lines[line as usize - 1];
            start + text[start..].chars().take(column as usize - 1).map(char::len_utf8).sum::<usize>()
        };
        let range = |at: &Location| (at.file == own).then(|| offset((at.line, at.column))..offset(at.end));
        for diagnostic in diagnostics.iter() {
            let ranges: Vec<_> = diagnostic.locations.iter().map(range).collect();
            if let ([Some(used), None], Some((old, new))) = (&ranges[..], &diagnostic.renamed)
                && loosely_equal(&text[used.clone()], old)
            {
                self.corrections.push((used.clone(), new.to_owned()));
            }
            let elsewhere = diagnostic.locations.first().filter(|location| location.file != own);
            self.findings.push(Finding {
                message: diagnostic.message.clone(),
                elsewhere: elsewhere.map(|at| (at.file.clone(), at.line, at.column)),
                lint: diagnostic.lint,
                places: ranges.iter().flatten().map(|range| file.path_at(range.start)).collect(),
            });
        }
        self.is_cut_short = diagnostics.len() >= MAX_PROBLEMS;
    }
}

fn sole_exits(file: &Item<'_>, checked: &Checked, sources: &Sources, own: &str) -> SoleExits {
    let nodes = checked.graphs.items().iter().filter(|graph| graph.is_written).flat_map(|graph| graph.nodes.items());
    let sole = nodes.filter(|node| !node.inline && node.signature.exec_outputs.len() == 1).filter_map(|node| {
        let exit = node.signature.exec_outputs.names().next().filter(|&exit| exit != "Then")?;
        sources.get(node.span.file).filter(|source| source.name == own)?;
        let written = file.around(node.span.range().start).pop().filter(|item| item.is(Part::Node))?;
        Some((written.field("node")?.word()?.trim().to_owned(), exit.to_owned()))
    });
    sole.collect()
}
