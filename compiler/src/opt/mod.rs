//! The optimiser: rewrites bodies so that they run fewer ops. Nothing that a graph or host can see changes, except the
//! point at which a limit is reached.
//!
//! Variables of Self are treated like registers that calls may change. An op can read or write one at no extra cost, so
//! copy propagation is all the instruction selection that they need.

mod cells;
mod change_times;
mod conditions;
mod dead;
mod devirtualise;
mod effects;
mod fold;
mod hoist;
mod inline;
mod jump_threading;
mod loops;
mod retarget;
mod rotate;
mod scalarise;
mod select;
mod strings;
mod use_counts;
mod values;

use bpvm_vm::bytecode::{Op, Operand};
use bpvm_vm::catalog::Catalog;

use self::effects::Effects;
use self::inline::Inliner;
use crate::ir::Functions;
use crate::ir::body::Body;
use crate::ir::simplify_cfg::simplify_cfg;

/// The most rounds of [`simplify`]. Each can open the way for the next, but few graphs need more than two.
const ROUNDS: usize = 4;

/// Optimises callees before their callers, so that what is inlined has been simplified already.
pub fn optimise(functions: Functions, catalog: &Catalog) -> Functions {
    let ticks = functions.ticks();
    let Functions { mut code, mut bodies } = functions;
    devirtualise::devirtualise(&mut bodies, &code);
    let under_ticks = inline::under_ticks(&bodies, ticks);
    let effects = Effects::new(&code.types, &code.fields, &code.natives, &code.externs, catalog);
    let mut inliner = Inliner::new(&code.types, &mut code.sites, under_ticks);
    let mut finished = Vec::new();
    for mut group in inline::callees_first(bodies) {
        for body in &mut group {
            inliner.inline_callees(body);
            scalarise::scalarise(body);
            simplify(body, &effects);
            if inliner.unroll_recursion(body) {
                scalarise::scalarise(body);
                simplify(body, &effects);
            }
            finish(body, &effects);
        }
        for body in &group {
            inliner.add_candidate(body);
        }
        finished.extend(group);
    }
    Functions { code, bodies: finished }
}

/// Runs the passes that enable one another, until they make no progress.
fn simplify(body: &mut Body, effects: &Effects) {
    for round in 0..ROUNDS {
        retarget::retarget(body, effects);
        let mut progress = propagate(body, effects);
        progress |= strings::merge_concats(body, effects);
        let has_split = conditions::split_conditions(body, effects);
        let has_threaded = jump_threading::thread_jumps(body);
        if has_split || has_threaded {
            simplify_cfg(body);
            progress = true;
        }
        // Now that dead ops are gone, a second round may retarget the moves that are left.
        progress |= round == 0 && body.ops().any(|op| matches!(op, Op::Move { src: Operand::Slot(_), .. }));
        if !progress {
            break;
        }
    }
}

/// Runs, once, the passes whose results would get in the way of [`simplify`].
fn finish(body: &mut Body, effects: &Effects) {
    hoist::hoist(body, effects);
    let has_selected = select::select_moves(body);
    let has_rotated = rotate::rotate(body);
    if has_selected || has_rotated {
        simplify_cfg(body);
        propagate(body, effects);
    }
    strings::append_at_places(body, effects);
    if strings::append_in_place(body) {
        propagate(body, effects);
    }
}

/// Runs value numbering, and removes the ops that it leaves dead. Returns whether any block was removed.
fn propagate(body: &mut Body, effects: &Effects) -> bool {
    let blocks = body.blocks.len();
    if values::number_values(body, effects) {
        simplify_cfg(body);
    }
    if dead::remove_dead_ops(body, effects) {
        simplify_cfg(body);
    }
    body.blocks.len() < blocks
}
