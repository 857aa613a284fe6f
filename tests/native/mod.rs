//! Tests of what only the native tier could get wrong. The rest of the suite runs in it too.

mod background;
mod bytecode;
mod faults;
mod growth;
mod operators;
mod threads;

use crate::support::tiers::Tier;
use bpvm::{Library, Program};

#[track_caller]
fn compile(text: &str, tier: Tier) -> Program {
    tier.compile_str(text, &Library::new()).unwrap_or_else(|mistakes| panic!("{mistakes}"))
}
