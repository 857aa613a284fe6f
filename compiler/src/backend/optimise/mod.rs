//! Makes bodies run fewer ops. Nothing that a graph or host can see changes, except where a limit trips.
//!
//! Variables of Self are treated like registers that calls may change. An op can read or write one at no extra cost, so
//! propagating copies is all the instruction selection that they need.

mod bind;
mod cells;
mod conditions;
mod counts;
mod dead;
mod effects;
mod fold;
mod history;
mod hoist;
mod inline;
mod loops;
mod retarget;
mod rotate;
mod scalarise;
mod select;
mod shortcut;
mod strings;
mod thread;
mod values;

use bpvm_vm::bytecode::{Code, Op, Operand};
use bpvm_vm::catalog::Catalog;

use self::effects::Effects;
use self::inline::Inliner;
pub use self::shortcut::shortcut;
use super::body::Body;
use super::tidy::tidy;

/// The most rounds of [`simplify`]. Each can open the way for the next, but few graphs need more than two.
const ROUNDS: usize = 4;

pub fn optimise(mut bodies: Vec<Body>, code: &mut Code, catalog: &Catalog) -> Vec<Body> {
    bind::bind_calls(&mut bodies, code);
    let under_ticks = inline::under_ticks(&bodies, super::ticks(code));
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
        group.iter().for_each(|body| inliner.offer(body));
        finished.extend(group);
    }
    finished
}

fn simplify(body: &mut Body, effects: &Effects) {
    for round in 0..ROUNDS {
        retarget::retarget(body, effects);
        let mut progress = propagate(body, effects);
        progress |= strings::merge_concats(body, effects);
        if conditions::split_conditions(body, effects) | thread::thread_jumps(body) {
            tidy(body);
            progress = true;
        }
        // Now that dead ops are gone, a second round may retarget the moves that are left.
        progress |= round == 0 && body.ops().any(|op| matches!(op, Op::Move { src: Operand::Slot(_), .. }));
        if !progress {
            break;
        }
    }
}

/// The passes whose results would get in the way of [`simplify`].
fn finish(body: &mut Body, effects: &Effects) {
    hoist::hoist(body, effects);
    if select::select_moves(body) | rotate::rotate(body) {
        tidy(body);
        propagate(body, effects);
    }
    strings::append_at_places(body, effects);
    if strings::append_in_place(body) {
        propagate(body, effects);
    }
}

/// Returns whether any block went.
fn propagate(body: &mut Body, effects: &Effects) -> bool {
    let blocks = body.blocks.len();
    if values::number_values(body, effects) {
        tidy(body);
    }
    if dead::remove_dead_ops(body, effects) {
        tidy(body);
    }
    body.blocks.len() < blocks
}
