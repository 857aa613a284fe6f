//! Runs random well-typed graphs in every tier, all of which must say the same and leak nothing. So must a run
//! that is restored or rolled back before every frame.
//!
//! `docs/testing.md` lists the environment variables that choose which graphs, and how many.

mod body;
mod data;
mod dice;
mod director;
mod expression;
mod flow;
mod graph;
mod program;
mod revisit;
mod routines;
mod scope;
mod transcript;
mod types;
mod world;

use std::path::Path;
use std::{env, fs, panic};

use crate::support::tiers::{FAST, NATIVE, PLAIN, Tier, WARMING};
use program::{Generated, generate};
use transcript::Between;

const BRIEF_COUNT: u64 = if bpvm_vm::internal::HAS_THREADED_HANDLERS { 100 } else { 12 };

#[test]
fn the_tiers_agree() {
    let (first, count) = (number("BPVM_SEED").unwrap_or(0), number("BPVM_GRAPHS").unwrap_or(BRIEF_COUNT));
    let mut failures = 0;
    for seed in first..first + count {
        let graph = generate(seed);
        // The file is written first, so that even a crash leaves it behind.
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("generated_{seed}.ron"));
        fs::write(&path, &graph.text).expect("the graph can be written");
        match panic::catch_unwind(|| check(seed, &graph)).unwrap_or_else(|_| Err("it panicked".into())) {
            Ok(()) => fs::remove_file(&path).expect("the graph can be removed"),
            Err(failure) => {
                eprintln!("seed {seed}, kept as {}: {failure}\n", path.display());
                failures += 1;
            }
        }
    }
    assert!(failures == 0, "{failures} of {count} graphs failed");
}

/// Without this, a change to the generator or the lanes could leave the lanes untested, and nothing would fail.
#[test]
fn most_ticks_of_a_crowd_have_kernels() {
    let crowds = (0..).map(generate).filter(|graph| graph.is_crowd).take(6);
    let programs: Vec<_> = crowds.map(|graph| transcript::compile(&graph, FAST).unwrap()).collect();
    let ticks = || programs.iter().flat_map(|program| program.explain_lanes());
    let (kernels, ticks) = (ticks().filter(|(_, kernel)| kernel.is_ok()).count(), ticks().count());
    assert!(kernels * 2 > ticks, "only {kernels} of {ticks} ticks have kernels");
}

/// Likewise for the way from the interpreter into native code.
#[test]
#[cfg(feature = "jit")]
fn most_graphs_run_long_enough_to_be_compiled_on_the_way() {
    let is_compiled = |graph: &Generated| {
        let program = transcript::compile(graph, WARMING).unwrap();
        transcript::run(graph, &program, Between::Nothing).unwrap();
        program.compiled_natively() > Some(0)
    };
    assert!((0..6).map(generate).filter(is_compiled).count() > 3);
}

fn check(seed: u64, graph: &Generated) -> Result<(), String> {
    let reference = PLAIN.unthreaded();
    let expected =
        transcript::compile(graph, reference).and_then(|program| transcript::run(graph, &program, Between::Nothing));
    let expected = expected.map_err(|failure| format!("with {reference}: {failure}"))?;
    let mut tiers = vec![PLAIN, FAST, FAST.unthreaded()];
    if cfg!(feature = "jit") {
        tiers.push(native_tier(seed));
    }
    for tier in tiers {
        check_tier(graph, tier, &expected).map_err(|failure| format!("in {tier:?}: {failure}"))?;
    }
    Ok(())
}

/// The seeds take turns. Plain bytecode has ops and calls that the optimiser
/// leaves few of, and no lanes.
fn native_tier(seed: u64) -> Tier {
    Tier { optimise: seed % 3 != 2, ..[NATIVE, WARMING][(seed / 3 % 2) as usize] }
}

fn check_tier(graph: &Generated, tier: Tier, expected: &[String]) -> Result<(), String> {
    let program = transcript::compile(graph, tier)?;
    let run = |between| transcript::compare(expected, &transcript::run(graph, &program, between)?);
    run(Between::Nothing)?;
    run(Between::Interruptions).map_err(|failure| format!("with saves and rollbacks: {failure}"))
}

fn number(variable: &str) -> Option<u64> {
    let text = env::var(variable).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{variable} is `{text}`, which is no whole number")))
}
