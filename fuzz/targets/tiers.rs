#![no_main]

use bpvm_fuzz::{graphs, mutate};

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> libfuzzer_sys::Corpus { graphs::tiers(input) });
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::sound_graph(data, size, most, seed)
});
