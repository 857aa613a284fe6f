//! Tests of what only the native tier could get wrong. The rest of the suite runs in it too.

mod bytecode;
mod faults;
mod growth;
mod operators;
mod threads;
#[path = "../support/tiers.rs"]
mod tiers;

use bpvm::{Library, Program};
use tiers::Tier;

#[track_caller]
fn compile(text: &str, tier: Tier) -> Program {
    tier.compile_str(text, &Library::new()).unwrap_or_else(|mistakes| panic!("{mistakes}"))
}
