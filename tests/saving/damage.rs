//! A save that is cut, damaged or of a later format is refused, and one that is forged can do no harm.

use bpvm::{Error, World};

use crate::saving::everything::{GRAPH, play};
use crate::saving::{Stage, compile, edited, options};
use crate::support::tiers::{FAST, TIERS};

/// Where each part of the envelope starts. The signature is first.
const VERSION: usize = 8;
const LENGTH: usize = 12;
const CHECKSUM: usize = 20;
const BODY: usize = 28;

#[track_caller]
fn refusal(stage: &Stage, save: &[u8]) -> String {
    match World::restore(stage.world.program(), save) {
        Err(Error::BadSave(cause)) => cause,
        other => panic!("it was not refused as a bad save: {other:?}"),
    }
}

/// Makes the envelope true to the body.
fn repair(save: &mut [u8]) {
    let (header, body) = save.split_at_mut(BODY);
    header[LENGTH..CHECKSUM].copy_from_slice(&(body.len() as u64).to_le_bytes());
    header[CHECKSUM..].copy_from_slice(&xxhash_rust::xxh3::xxh3_64(body).to_le_bytes());
}

#[test]
fn a_save_that_is_cut_anywhere_says_so() {
    let (stage, _) = play(FAST);
    let save = stage.world.save();
    for length in 0..save.len() {
        assert!(refusal(&stage, &save[..length]).starts_with("the save is cut short"), "at {length}");
    }
}

#[test]
fn every_flipped_bit_is_noticed() {
    let (stage, _) = play(FAST);
    let mut save = stage.world.save();
    for (at, bit) in (0..save.len()).flat_map(|at| (0..8).map(move |bit| (at, 1 << bit))) {
        save[at] ^= bit;
        let cause = refusal(&stage, &save);
        assert!(at < LENGTH || cause.starts_with("the save is damaged"), "at {at}: {cause}");
        save[at] ^= bit;
    }
}

#[test]
fn other_files_and_later_versions_are_refused_with_the_cause() {
    let (stage, _) = play(FAST);
    let mut save = stage.world.save();
    assert_eq!(refusal(&stage, GRAPH.as_bytes()), "this is not a save of bpvm");
    assert_eq!(
        refusal(&stage, &[&save[..], b"\n"].concat()),
        "the save is damaged: its length is not the one that it states"
    );
    save[VERSION] = 3;
    assert_eq!(refusal(&stage, &save), "the save has format version 3, and this bpvm reads only up to 2");
}

#[test]
fn the_state_hash_is_the_checksum() {
    let (stage, _) = play(FAST);
    assert_eq!(stage.world.save()[CHECKSUM..BODY], stage.world.state_hash().to_le_bytes());
}

#[test]
fn a_clock_that_has_left_a_looping_timer_far_behind_does_not_make_it_fire_for_ever() {
    let (mut stage, _) = play(FAST);
    let mut save = stage.world.save();
    // The frame's number takes a byte, and the time is next.
    assert_eq!(save[BODY + 1..][..8], 0.75_f64.to_le_bytes());
    save[BODY + 1..][..8].copy_from_slice(&1e12_f64.to_le_bytes());
    repair(&mut save);
    let mut options = bpvm::Restore::default();
    options.settings.max_frame_steps = 10_000;
    let (mut world, _) = bpvm::World::restore_with(stage.world.program(), &save, options).unwrap();
    world.tick(&mut stage.game, 0.25).unwrap();
    assert!(!world.take_output().iter().any(|output| matches!(output, bpvm::Output::Fault(_))));
}

/// Changes, drops, adds or repeats a few bytes of the body.
fn mutate(save: &mut Vec<u8>, dice: &mut fastrand::Rng) {
    for _ in 0..dice.usize(1..=2) {
        let at = dice.usize(BODY..save.len());
        match dice.u8(..10) {
            0 => _ = save.remove(at),
            1 => _ = save.splice(at..at, vec![0xff; dice.usize(1..10)]),
            2 => save[at] = save[dice.usize(BODY..save.len())],
            3 => save[at] = dice.u8(..),
            4..7 => save[at] = dice.u8(..16),
            _ => save[at] = save[at].wrapping_add_signed(dice.i8(-2..=2)),
        }
    }
}

/// `BPVM_FORGERIES` says how many to try.
#[test]
fn a_body_with_a_forged_checksum_is_refused_or_runs_and_never_leaks() {
    let count = std::env::var("BPVM_FORGERIES").map_or(3000, |count| count.parse().expect("it is a number"));
    let retyped = edited(GRAPH, &[("Set<String>", "Set<Name>"), ("Label: String", "Label: Name"), ("Ratio", "Part")]);
    let programs = [GRAPH, &retyped].map(|graph| TIERS.map(|tier| compile(graph, tier))).concat();
    let (first, (main, _, _, question)) = play(FAST);
    let (original, mut opened) = (first.world.save(), 0);
    for seed in 0..count {
        let (mut save, mut dice) = (original.clone(), fastrand::Rng::with_seed(seed));
        mutate(&mut save, &mut dice);
        repair(&mut save);
        let mut options = options(true);
        (options.settings.max_memory, options.settings.max_steps) = (1 << 20, 10_000);
        let mut stage = match Stage::open(&programs[dice.usize(..programs.len())], &save, options) {
            Ok((stage, _)) => stage,
            Err(Error::BadSave(_) | Error::OutOfMemory) => continue,
            Err(other) => panic!("seed {seed}: {other}"),
        };
        opened += 1;
        // The handles may have come to mean anything, so these may be refused.
        _ = stage.world.complete(question, "yes".to_owned());
        stage.run(8);
        _ = stage.world.call_by_name(&mut stage.game, main, "Show", &[]);
        let again = stage.world.save();
        Stage::open(stage.world.program(), &again, crate::saving::options(true)).expect("what a world saves, opens");
    }
    assert!(opened > count / 10 && opened < count * 9 / 10, "{opened} of {count} opened");
}
