#![no_main]

use bpvm_fuzz::{bytecode, mutate};

libfuzzer_sys::fuzz_target!(|input: &[u8]| bytecode::check(input));
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::bytecode(data, size, most, seed)
});
