//! The target `bytecode`. Its input is a pack's bytecode, with no envelope.

use bpvm::Program;
use bpvm_vm::bytecode::Code;

use crate::depth;
use crate::play::{self, Play};
use crate::repository::CATALOG;

/// Enough for any seed's sites.
const FILES: usize = 24;

pub fn decode(input: &[u8]) -> Option<Code> {
    Code::from_bytes(input, (0..FILES).map(|file| format!("{file}.ron")).collect())
}

pub fn check(input: &[u8]) {
    depth::begin();
    let Some(code) = decode(input) else { return };
    depth::reach("decoded");
    let Ok(program) = CATALOG.with(|catalog| Program::link(code, catalog)) else { return };
    depth::reach("verified and run");
    let (code, choice) = (program.code(), xxhash_rust::xxh3::xxh3_64(input));
    if choice & 7 == 0 {
        code.functions.items().iter().for_each(|function| drop(code.listing(function)));
    }
    if choice & 0x300 == 0 {
        play::go_native(&program, choice & 0xc00 == 0);
    }
    let mut play = Play::start(&program);
    play.tick(&[0.25, 1.0]);
    play.poke();
    if choice & 0x38 == 0 {
        play.collect();
    }
    let save = play.world.save();
    // Forged code can put the world in a state that no save may hold.
    if let Ok(world) = play::restore(&program, &save) {
        let mut restored = Play::resume(world);
        restored.tick(&[3.0]);
        restored.finish();
    }
    if choice & 0xc0 == 0 {
        drop(bpvm_vm::internal::inspect(&save));
        play.rewind();
    }
    play.tick(&[3.0]);
    play.finish();
}
