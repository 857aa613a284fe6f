//! The target `save`. Its input is four bytes that choose one of the repository's graphs, then a save with no envelope.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use bpvm::{Error, Program, World};
use xxhash_rust::xxh3::xxh3_64;

use crate::depth;
use crate::play::{self, Play};
use crate::repository::{self, GRAPHS};

/// The signature, version, length and checksum.
const HEADER: usize = 28;

/// Edits of a graph that a save of it has to follow.
const EDITS: [&[(&str, &str)]; 4] = [
    &[(": Int", ": Float"), ("<Int>", "<Float>")],
    &[(": String", ": Name"), ("<String", "<Name")],
    &[(": Int", ": Int64"), ("Int>", "Int64>")],
    &[("\"wait\"", "\"pause\""), ("Count", "Tally"), ("Items", "Things")],
];

/// By the hash of each path, so that a corpus outlasts a new graph.
static KEYS: LazyLock<Vec<u32>> =
    LazyLock::new(|| GRAPHS.iter().map(|(path, _)| xxh3_64(path.as_bytes()) as u32).collect());

/// One of [`GRAPHS`], and perhaps one of [`EDITS`].
type Version = (usize, Option<usize>);

thread_local! {
    static PROGRAMS: RefCell<HashMap<Version, Option<Program>>> = RefCell::default();
}

fn program(graph: usize, edit: Option<usize>) -> Option<Program> {
    let compile = || {
        let edits = edit.iter().flat_map(|&edit| EDITS[edit]);
        let text = edits.fold(GRAPHS[graph].1.clone(), |text, (old, new)| text.replace(old, new));
        Some(repository::compile(text.as_bytes(), |_| ()).ok()?.program)
    };
    PROGRAMS.with_borrow_mut(|programs| programs.entry((graph, edit)).or_insert_with(compile).clone())
}

/// Inputs made from one of [`GRAPHS`], at its start and a little later.
pub fn seeds(graph: usize) -> Vec<Vec<u8>> {
    let Some(program) = program(graph, None) else { return Vec::new() };
    let seed = |world: &World| [&KEYS[graph].to_le_bytes(), &world.save()[HEADER..]].concat();
    let mut play = Play::start(&program);
    let first = seed(&play.world);
    play.tick(&[0.25, 0.25]);
    play.poke();
    vec![first, seed(&play.world)]
}

fn seal(body: &[u8]) -> Vec<u8> {
    let (length, checksum) = ((body.len() as u64).to_le_bytes(), xxh3_64(body).to_le_bytes());
    thread_local! {
        static START: Vec<u8> = {
            let empty = repository::compile(b"(version: 1)", |_| ()).expect("it has no mistakes");
            World::new(&empty.program).save()[..HEADER - 16].to_vec()
        };
    }
    START.with(|start| [start, &length[..], &checksum, body].concat())
}

pub fn check(input: &[u8]) {
    depth::begin();
    let Some((&key, body)) = input.split_first_chunk() else { return };
    let Some(graph) = KEYS.iter().position(|&own| own == u32::from_le_bytes(key)) else { return };
    let (save, choice) = (seal(body), xxh3_64(input) as usize);
    drop(bpvm_vm::internal::inspect(&save));
    // A graph's neighbour often has classes of the same names.
    let other = program(graph, Some(choice % EDITS.len())).filter(|_| choice & 16 == 0);
    let other = other.or_else(|| program((graph + 1) % GRAPHS.len(), None));
    for (stage, program) in [("restored", program(graph, None)), ("restored in another graph", other)] {
        let Some(program) = program else { continue };
        match play::restore(&program, &save).inspect(|_| depth::reach(stage)) {
            Ok(world) => go_on(Play::resume(world), choice),
            Err(Error::BadSave(_) | Error::OutOfMemory) => {}
            Err(other) => panic!("a save was refused with {other:?}"),
        }
    }
}

fn go_on(mut play: Play, choice: usize) {
    play.tick(&[0.25]);
    play.poke();
    match choice >> 5 & 15 {
        0 => play.collect(),
        1 => play.rewind(),
        _ => play.tick(&[2.0]),
    }
    let again = play::restore(play.world.program(), &play.world.save());
    assert!(matches!(again, Ok(_) | Err(Error::OutOfMemory)), "its own save was refused: {again:?}");
    play.finish();
}
