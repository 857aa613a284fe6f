//! Renames symbol after symbol of real programs. Each result must have the same bytecode, open an older save, and run on alike.

use std::collections::HashMap;
use std::io;

use bpvm_compiler::index::SymbolKind;
use bpvm_compiler::{Compiled, Files, Loader, Options};
use bpvm_refactor::{EditedFile, Workspace};
use bpvm_vm::catalog::Catalog;
use bpvm_vm::{Program, Restore, Settings, World};
use walkdir::WalkDir;

/// What a rename adds to a name. No graph has it, so taking it out of a listing or an output undoes the rename.
const MARK: &str = "Zq9";

/// The refusals of symbols that no name would do for.
const UNRENAMABLE: [&str; 8] = [
    "it has the name of",
    "its name is made from",
    "a level's actors",
    "stands for both",
    "give that a `key`",
    "bare id",
    "cannot both have been",
    "no longer overrides",
];

#[test]
fn every_symbol_of_the_sampler() {
    assert_eq!(sweep("tests/rename/sampler.ron", usize::MAX), 90);
}

#[test]
fn a_symbol_of_each_kind_in_the_examples() {
    for path in ["graphs/demos/quest.ron", "graphs/demos/inventory.ron", "examples/moles/garden.ron"] {
        assert!(sweep(&format!("../../{path}"), 1) > 3, "{path}");
    }
}

/// `BPVM_RENAME_IN` has other folders, with `:` between them, and `BPVM_RENAME_EACH` the most symbols of each kind in a program.
#[test]
#[ignore = "takes hours in a debug build"]
fn every_symbol_of_every_graph() {
    let folders =
        std::env::var("BPVM_RENAME_IN").unwrap_or("../../graphs:../../examples:../../tests/graphs".to_owned());
    let most = std::env::var("BPVM_RENAME_EACH").map_or(usize::MAX, |most| most.parse().unwrap());
    let mut failed = Vec::new();
    for entry in folders.split(':').flat_map(|folder| WalkDir::new(folder).sort_by_file_name()).map(Result::unwrap) {
        let path = entry.path().to_str().unwrap();
        if path.ends_with(".ron") {
            match std::panic::catch_unwind(|| sweep(path, most)) {
                Ok(count) => println!("{count} renames in {path}"),
                Err(_) => failed.push(path.to_owned()),
            }
        }
    }
    assert!(failed.is_empty(), "{failed:#?}");
}

/// Renames up to `most` symbols of each kind, one at a time. Returns how many that was: none, if the program does not compile.
fn sweep(path: &str, most: usize) -> usize {
    let mut catalog = Catalog::standard();
    catalog.host.stand_ins = true;
    let Ok(original) = compile(path, &catalog, &[]) else { return 0 };
    let listing = listing(&original.program);
    let played = play(&original.program, path, &catalog);
    let mut loader = Files;
    let mut workspace = Workspace::load(&[path.to_owned()], &[], &catalog, &mut loader).unwrap();
    let mut counts = HashMap::<_, usize>::new();
    for old in workspace.paths(path).unwrap() {
        let target = workspace.find(path, &old).unwrap();
        let symbol = workspace.symbol(target);
        let count = counts.entry(symbol.kind).or_default();
        // Renaming a track that has taken the place of a standard output brings that back, which changes the bytecode.
        if *count == most || symbol.kind == SymbolKind::Track && symbol.name == "Alpha" {
            continue;
        }
        let rename = match workspace.rename(target, &format!("{}{MARK}", symbol.name)) {
            Err(refusal) if UNRENAMABLE.iter().any(|reason| refusal.to_string().contains(reason)) => continue,
            other => other.unwrap_or_else(|refusal| panic!("{path}: {old}: {refusal}")),
        };
        *count += 1;
        let renamed =
            compile(path, &catalog, &rename.files).unwrap_or_else(|mistakes| panic!("{path}: {old}: {mistakes}"));
        let difference = listing.iter().zip(self::listing(&renamed.program)).find(|(before, after)| *before != after);
        assert_eq!(difference, None, "{path}: {old}");
        if let Some((save, expected)) = &played {
            assert_eq!(resume(&renamed.program, save).as_ref(), Ok(expected), "{path}: {old}");
        }
    }
    counts.values().sum()
}

struct Edited<'e>(&'e [EditedFile]);

impl Loader for Edited<'_> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        self.0.iter().find(|file| file.path == path).map_or_else(|| Files.read(path), |file| Ok(file.bytes()))
    }
}

fn compile(path: &str, catalog: &Catalog, edited: &[EditedFile]) -> Result<Compiled, bpvm_compiler::Diagnostics> {
    bpvm_compiler::compile(path, &mut Edited(edited), catalog, &Options { optimise: false, ..Options::default() })
}

/// Each line of its bytecode, without the mark and the padding, and then how many functions it has.
fn listing(program: &Program) -> Vec<String> {
    let code = program.code();
    let text = String::from_iter(code.functions.items().iter().map(|function| code.listing(function) + "\n"))
        .replace(MARK, "");
    text.lines().map(|line| line.split_whitespace().collect()).chain([code.functions.len().to_string()]).collect()
}

/// Few steps, so that a benchmark ends soon.
fn settings() -> Settings {
    let mut settings = Settings::default();
    settings.max_steps = 5_000;
    settings
}

/// A save of the first blueprint after half a second, and what that prints afterwards.
fn play(program: &Program, path: &str, catalog: &Catalog) -> Option<(Vec<u8>, Vec<String>)> {
    let options = Options { launch: Some(Default::default()), ..Options::default() };
    let launched = bpvm_compiler::compile::<()>(path, &mut Files, catalog, &options).ok()?.launched?;
    let mut world = World::with_settings(program, settings());
    let _ = world.spawn(&mut (), &*launched.class);
    let _ = world.tick(&mut (), 0.5);
    let save = world.save();
    let printed = resume(program, &save).ok()?;
    Some((save, printed))
}

/// Any change in opening the save is an error, even one that loses nothing.
fn resume(program: &Program, save: &[u8]) -> Result<Vec<String>, String> {
    let mut options = Restore::default();
    options.settings = settings();
    let (mut world, changes) = World::restore_with(program, save, options).map_err(|error| error.to_string())?;
    if !changes.is_empty() {
        return Err(format!("{changes:?}"));
    }
    for _ in 0..6 {
        let _ = world.tick(&mut (), 0.5);
    }
    // Warnings and faults have the numbers of lines, which `was` may move.
    let spell = |output: &bpvm_vm::Output| match output {
        bpvm_vm::Output::Warning(_) | bpvm_vm::Output::Fault(_) => "a mishap".to_owned(),
        _ => output.to_string().replace(MARK, ""),
    };
    Ok(world.take_output().iter().map(spell).collect())
}
