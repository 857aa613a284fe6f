#![no_main]

use bpvm_fuzz::{mutate, saves};

libfuzzer_sys::fuzz_target!(|input: &[u8]| saves::check(input));
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::save(data, size, most, seed)
});
