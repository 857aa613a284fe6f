//! Builds the symbol table, [`Symbols`], from the parsed files. Looks into a graph only to find its events.

pub mod builtin;
mod components;
pub mod constants;
pub mod curves;
mod declarer;
mod details;
mod exports;
mod externs;
pub mod former;
pub mod gameplay_tags;
pub mod imports;
pub mod labels;
mod levels;
mod library;
pub mod lifecycle;
pub mod lookup;
pub mod machines;
mod members;
mod merge;
mod mods;
mod overrides;
pub mod pins;
mod prelude;
mod renamed_parts;
pub mod renames;
mod routines;
pub mod signature;
mod stale;
mod standard;
pub mod symbols;
mod tick;
pub mod timelines;
pub mod types;
pub mod uses;

use bpvm_vm::catalog::Catalog;

use self::declarer::Declarer;
use self::gameplay_tags::GameplayTags;
use self::imports::Imports;
use self::members::Members;
use self::renames::Renames;
use self::symbols::{Home, Symbols};
use self::uses::Uses;
use crate::diagnostics::Problems;
use crate::model::syntax::File;

/// Declares everything in `files`: first the host's externs, and then the program's own names.
pub fn declare<'a>(files: &'a [File], imports: Imports, catalog: &'a Catalog, problems: &mut Problems) -> Symbols<'a> {
    declare_noting(files, imports, catalog, Uses::default(), problems)
}

/// Like [`declare`], with the record in which this and later stages note what each name resolves to.
pub fn declare_noting<'a>(
    files: &'a [File],
    imports: Imports,
    catalog: &'a Catalog,
    uses: Uses,
    problems: &mut Problems,
) -> Symbols<'a> {
    let mut declarer = Declarer { symbols: prelude::built_in(catalog), problems, files, layer: Home::Host };
    declarer.symbols.imports = imports;
    declarer.symbols.uses = uses;
    declarer.symbols.begin_mod(files, declarer.problems);
    declarer.symbols.gameplay_tags = GameplayTags::declare(files, declarer.problems);
    let externs = merge::merge(files, &mut declarer.symbols.host);
    let host_classes = declarer.externs(&externs);
    declarer.symbols.finish_host_classes();
    declarer.labels(files.iter().flat_map(|file| &file.externs.enums));

    // Every type is named before any is defined, so that any declaration can use any of them.
    declarer.layer = Home::Program;
    declarer.enums(files.iter().flat_map(|file| &file.enums));
    declarer.labels(files.iter().flat_map(|file| &file.enums));
    let structs = declarer.name_structs(files.iter().flat_map(|file| &file.structs));
    let interfaces = files.iter().flat_map(|file| &file.interfaces);
    let interfaces: Vec<_> = interfaces.map(|entry| (declarer.add_class(&entry.key, true), &entry.value)).collect();
    let blueprints = declarer.name_blueprints();
    for &(class, blueprint) in &blueprints {
        declarer.name_machines(class, blueprint);
    }

    declarer.define_structs(&structs);
    declarer.constants_and_tables();
    for (class, functions) in interfaces {
        declarer.define_interface(class, functions.iter());
    }
    declarer.functions_and_macros();
    for (class, blueprint) in blueprints {
        if declarer.problems.has_given_up() {
            break;
        }
        declarer.inherit(class, &blueprint.key, blueprint.value.parent.as_ref(), &blueprint.value.implements);
        tick::declare(&mut declarer.symbols, declarer.problems, class, blueprint);
        Members { symbols: &mut declarer.symbols, problems: declarer.problems, class }.declare(&blueprint.value);
    }
    for (class, declared) in host_classes {
        declarer.properties(class, declared);
    }

    Renames::declare(&mut declarer.symbols, declarer.problems);
    renamed_parts::declare(files, &mut declarer.symbols, declarer.problems);
    overrides::check(&declarer.symbols, declarer.problems);
    details::declare(files, &mut declarer.symbols, declarer.problems);
    details::check_overrides(&declarer.symbols, declarer.problems);
    components::declare(&mut declarer.symbols, declarer.problems);
    declarer.symbols.declare_for_host(files, declarer.problems);
    match files.first() {
        Some(main) if declarer.symbols.is_mod() => declarer.symbols.finish_mod(main),
        _ => exports::declare(files, &mut declarer.symbols, declarer.problems),
    }
    declarer.symbols
}
