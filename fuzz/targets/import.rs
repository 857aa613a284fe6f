#![no_main]

use bpvm_fuzz::{graphs, mutate};

libfuzzer_sys::fuzz_target!(|input: &[u8]| graphs::import(input));
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::unreal(data, size, most, seed)
});
