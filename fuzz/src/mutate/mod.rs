//! Mutations that mostly keep an input well formed, so that it gets past parsing. Each leaves a share to libFuzzer's own.

mod code;
mod text;

use std::panic;

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;

use crate::{repository, wire};

/// Few changes leave a graph free of mistakes, so half of the time it looks for one that does.
pub fn graph(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    if seed & 1 == 0 { sound_graph(data, size, most, seed) } else { apply(data, size, most, seed, text::graph) }
}

/// Mostly gives a graph that compiles, if this one does.
pub fn sound_graph(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    // A panic in here would not be kept as a finding, so the target must meet the input again.
    let is_worth_running = |input: &Vec<u8>| {
        let hook = panic::take_hook();
        let compiles = || repository::compile(&wire::expand(input), |options| options.optimise = false).is_ok();
        let is_worth_it = panic::catch_unwind(compiles).unwrap_or(true);
        panic::set_hook(hook);
        is_worth_it
    };
    apply(data, size, most, seed, |input, dice| text::graph(input, dice).filter(is_worth_running))
}

pub fn unreal(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    apply(data, size, most, seed, text::unreal)
}

pub fn bytecode(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    apply(data, size, most, seed, code::mutate)
}

/// Most bytes of a save are small numbers, and one more or fewer shifts all the rest.
pub fn save(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    apply(data, size, most, seed, |input, dice| {
        let mut save = input.to_vec();
        nudge(save.get_mut(4..)?, dice)?;
        Some(save)
    })
}

fn apply(
    data: &mut [u8],
    size: usize,
    most: usize,
    seed: u32,
    mutate: impl Fn(&[u8], &mut Rng) -> Option<Vec<u8>>,
) -> usize {
    let mut dice = Rng::with_seed(seed.into());
    let tries = if dice.u8(..8) == 0 { 0 } else { 12 };
    let is_new = |new: &Vec<u8>| new.len() <= most && *new != data[..size];
    match (0..tries).find_map(|_| mutate(&data[..size], &mut dice).filter(is_new)) {
        Some(new) => {
            data[..new.len()].copy_from_slice(&new);
            new.len()
        }
        None => fuzzer_mutate(data, size, most),
    }
}

/// Changes one byte, mostly to a value that is near it or small.
fn nudge(bytes: &mut [u8], dice: &mut Rng) -> Option<()> {
    let at = dice.choice(0..bytes.len())?;
    bytes[at] = match dice.u8(..6) {
        0 | 1 => bytes[at].wrapping_add_signed(dice.i8(-2..=2)),
        2 | 3 => dice.u8(..24),
        4 => bytes[dice.usize(..bytes.len())],
        _ => dice.u8(..),
    };
    Some(())
}
