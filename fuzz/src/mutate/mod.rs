//! Mutations that mostly keep an input well formed, so that it gets past parsing. Each leaves a share to libFuzzer's own.

mod code;
mod text;

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;

pub fn graph(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    apply(data, size, most, seed, text::graph)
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
    let tries = if dice.u8(..6) == 0 { 0 } else { 8 };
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
