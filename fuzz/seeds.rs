//! Fills `corpus/` with each target's first inputs, and a dictionary, from the repository's own files.
#![allow(dead_code, reason = "it borrows parts of two tests")]

#[path = "../tests/generated/body.rs"]
mod body;
#[path = "../tests/generated/data.rs"]
mod data;
#[path = "../tests/generated/dice.rs"]
mod dice;
#[path = "../tests/generated/director.rs"]
mod director;
#[path = "../tests/generated/expression.rs"]
mod expression;
#[path = "../tests/generated/flow.rs"]
mod flow;
#[path = "../tests/generated/graph.rs"]
mod graph;
#[path = "../tests/generated/program.rs"]
mod program;
#[path = "../tests/generated/revisit.rs"]
mod revisit;
#[path = "../tests/generated/routines.rs"]
mod routines;
#[path = "../tests/generated/scope.rs"]
mod scope;
#[path = "../tests/import/script/mod.rs"]
mod script;
#[path = "../tests/generated/types.rs"]
mod types;
#[path = "../tests/generated/world.rs"]
mod world;

use std::path::Path;
use std::{fs, panic};

use bpvm_fuzz::repository::{self, CATALOG, GRAPHS};
use bpvm_fuzz::{saves, wire};

/// Larger inputs cost more time than they are worth.
const LARGEST: usize = 48 << 10;

fn main() {
    for (index, (_, text)) in GRAPHS.iter().enumerate() {
        graph(text, index);
        saves::seeds(index).iter().for_each(|save| keep("save", save));
    }
    let mut generated: Vec<_> = (0..200).map(program::generate).collect();
    generated.sort_by_key(|graph| graph.text.len());
    generated.iter().take(4).enumerate().for_each(|(index, each)| graph(&each.text, index));

    let calls = wire::CALLS.iter().map(String::as_str);
    for wire in calls.chain(["Halve(each.ArrayElement).Odd ? Mood.Calm : MyTree.Temper", "MyActor.MyMap[3][0]"]) {
        let input = format!("={wire}").into_bytes();
        if repository::compile(&wire::expand(&input), |_| ()).is_ok() {
            ["compile", "tiers"].iter().for_each(|target| keep(target, &input));
        }
    }
    unreal();
    dictionary();
}

fn graph(text: &str, index: usize) {
    let text: String = text.split_inclusive('\n').filter(|line| !line.starts_with("//")).collect();
    keep("compile", text.as_bytes());
    let compiled = repository::compile(text.as_bytes(), |options| {
        (options.optimise, options.observable) = (index % 4 != 1, index % 16 == 3);
    });
    if let Ok(compiled) = compiled {
        keep("tiers", text.as_bytes());
        keep("bytecode", &compiled.program.code().to_bytes());
    }
}

/// The importer's tests describe nodes in strings. Each string that `script` can read is a seed.
fn unreal() {
    repository::files("tests/import", "t3d").iter().for_each(|(_, text)| keep("import", text.as_bytes()));
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| ()));
    let mut texts = Vec::new();
    for (_, source) in repository::files("tests/import", "rs") {
        let raw = source.split("r#\"").skip(1).filter_map(|rest| Some(rest.split_once("\"#")?.0));
        for string in raw.chain(source.split('"')).filter(|string| string.contains("  > ")) {
            let dialect = script::Dialect::ALL[texts.len() % script::Dialect::ALL.len()];
            let is_asset = string.contains(" #") || texts.len() % 3 == 0;
            let write =
                || if is_asset { script::export("BP_Test", string, dialect) } else { script::paste(string, dialect) };
            texts.extend(panic::catch_unwind(write));
        }
    }
    panic::set_hook(hook);
    texts.iter().for_each(|text| keep("import", text.as_bytes()));
}

fn dictionary() {
    let nodes = CATALOG.with(bpvm_compiler::node_help);
    let pins = nodes.iter().flat_map(|node| node.inputs.iter().chain(&node.outputs));
    let mut words: Vec<&str> = nodes.iter().map(|node| &*node.name).chain(pins.map(|pin| &*pin.name)).collect();
    let keys = GRAPHS.iter().flat_map(|(_, text)| text.split([' ', '(', '\n']));
    words.extend(
        keys.filter(|word| word.strip_suffix(':').is_some_and(|key| key.bytes().all(|b| b.is_ascii_lowercase()))),
    );
    words.sort_unstable();
    words.dedup();
    write("graphs.dict", words.iter().map(|word| format!("{word:?}\n")).collect::<String>().as_bytes());
}

fn keep(target: &str, input: &[u8]) {
    if input.len() <= LARGEST {
        write(&format!("{target}/{:016x}", xxhash_rust::xxh3::xxh3_64(input)), input);
    }
}

fn write(name: &str, bytes: &[u8]) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(name);
    let written = fs::create_dir_all(path.parent().expect("it has a folder")).and_then(|()| fs::write(&path, bytes));
    written.unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
}
