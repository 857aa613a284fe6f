//! The optimiser: rewrites bodies so that they run fewer ops. Nothing that a graph or host can see changes, except the
//! point at which a limit is reached.
//!
//! Variables of Self are treated like registers that calls may change. An op can read or write one at no extra cost, so
//! copy propagation is all the instruction selection that they need.

mod callees;
mod cells;
mod change_times;
mod conditions;
mod correlated;
mod dead;
mod devirtualise;
mod effects;
mod fold;
mod hoist;
mod hold;
mod inline;
mod invariants;
mod jump_threading;
mod lookups;
mod loops;
mod memo;
mod narrow;
mod regions;
mod repeatable;
mod repeats;
mod retarget;
mod rotate;
mod scalarise;
mod select;
mod sink;
mod strings;
mod use_counts;
mod values;

use bpvm_vm::bytecode::{Callee, Code, FunctionId, Op, Operand, Step};
use bpvm_vm::catalog::Catalog;
use foldhash::HashSet;

use self::effects::Effects;
use self::inline::Inliner;
use self::lookups::Finds;
pub use self::memo::Memo;
use self::values::Verdicts;
use crate::ir::Functions;
use crate::ir::body::Body;
use crate::ir::simplify_cfg::simplify_cfg;

/// The most rounds of [`simplify`]. Each can open the way for the next, but few graphs need more than two.
const ROUNDS: usize = 4;

/// Optimises callees before their callers, so that what is inlined has been simplified already.
pub fn optimise(functions: Functions, catalog: &Catalog) -> Functions {
    with_optimiser(functions, catalog, |optimiser, groups| {
        let mut finished = Vec::new();
        for mut group in groups {
            finished.extend(group.extract_if(.., |body| optimiser.is_imported(body)));
            for body in &mut group {
                optimiser.optimise(body);
            }
            for body in &group {
                optimiser.inliner.add_candidate(body);
            }
            finished.extend(group);
        }
        finished
    })
}

/// What the optimisation of one body needs to know of the whole program.
struct Optimiser<'a> {
    /// Its sites are with the inliner.
    code: &'a Code,
    effects: Effects<'a>,
    inliner: Inliner<'a>,
    finds: Finds,
    under_ticks: &'a HashSet<FunctionId>,
}

/// Analyses the whole program, and has `optimise` finish its bodies. Those come in groups that call one another, callees first.
fn with_optimiser(
    functions: Functions,
    catalog: &Catalog,
    optimise: impl FnOnce(&mut Optimiser, Vec<Vec<Body>>) -> Vec<Body>,
) -> Functions {
    let ticks = functions.ticks();
    let Functions { mut code, mut bodies } = functions;
    devirtualise::devirtualise(&mut bodies, &code);
    let finds = lookups::add_finds(&mut code, catalog);
    let under_ticks = inline::under_ticks(&bodies, ticks);
    let mut sites = std::mem::take(&mut code.sites);
    let effects = Effects::new(&code, &bodies, catalog);
    let inliner = Inliner::new(&code, &bodies, &mut sites, &under_ticks);
    let mut optimiser = Optimiser { code: &code, effects, inliner, finds, under_ticks: &under_ticks };
    let bodies = optimise(&mut optimiser, inline::callees_first(bodies));
    Functions { code: Code { sites, ..code }, bodies }
}

impl Optimiser<'_> {
    /// An imported function's body only stands for the game's, so nothing may be learnt from it.
    fn is_imported(&self, body: &Body) -> bool {
        self.code.is_open(Callee::Function(body.function))
    }

    /// All that this reads besides the body must be compared in `memo`.
    fn optimise(&mut self, body: &mut Body) {
        let Self { code, effects, inliner, finds, under_ticks } = self;
        hold::hold_containers(body, &code.types, under_ticks.contains(&body.function));
        inliner.inline_callees(body, effects);
        let mut simplified = simplify(body, effects, finds);
        if inliner.unroll_recursion(body, effects) {
            simplified = simplify(body, effects, finds);
        }
        if let Some(reads) = repeatable::reads(body, effects, &simplified.verdicts) {
            effects.set_repeatable(body.function, reads);
        }
        finish(body, effects, &simplified);
    }
}

/// What [`simplify`] has learnt, which spares [`finish`] the passes that would do nothing.
struct Simplified {
    /// Those of the last round.
    verdicts: Verdicts,
    has_split_conditions: bool,
}

/// Runs the passes that enable one another, until they make no progress.
fn simplify(body: &mut Body, effects: &Effects, finds: &Finds) -> Simplified {
    scalarise::scalarise(body);
    let mut has_split_conditions = false;
    let mut round = 0;
    loop {
        round += 1;
        retarget::retarget(body, effects);
        let blocks = body.blocks.len();
        let verdicts = number_values(body, effects);
        remove_dead_ops(body, effects, &verdicts);
        let mut progress = body.blocks.len() < blocks;
        progress |= strings::merge_concats(body, effects);
        progress |= lookups::find_at_once(body, finds);
        let has_split = conditions::split_conditions(body, effects);
        has_split_conditions |= has_split;
        let has_threaded = jump_threading::thread_jumps(body) | correlated::thread_branches(body);
        if has_split || has_threaded {
            simplify_cfg(body);
            progress = true;
        }
        progress |= round == 1 && body.ops().any(gains_from_second_round);
        if !progress || round == ROUNDS {
            return Simplified { verdicts, has_split_conditions };
        }
    }
}

/// Once dead ops are gone, a move may be retargeted. Once tests are fused, a loop's counter may prove an index.
fn gains_from_second_round(op: &Op) -> bool {
    match op {
        Op::Move { src, .. } => matches!(src, Operand::Slot(_)),
        Op::Load { place, .. } => matches!(place.steps.last(), Some(Step::Index { index: Operand::Slot(_), .. })),
        _ => false,
    }
}

/// Runs, once, the passes whose results would get in the way of [`simplify`].
fn finish(body: &mut Body, effects: &Effects, simplified: &Simplified) {
    let has_repeats = simplified.verdicts.has_repeats();
    hold::release_unused(body);
    hoist::hoist(body, effects);
    let has_selected = select::select_moves(body);
    let has_rotated = rotate::rotate(body, effects);
    if has_selected || has_rotated {
        simplify_cfg(body);
    }
    if has_repeats {
        repeats::prepare_loads(body, &simplified.verdicts);
    }
    if has_selected || has_rotated || has_repeats {
        let verdicts = number_values(body, effects);
        let has_skipped = repeats::skip_repeats(body, &verdicts);
        remove_dead_ops(body, effects, &verdicts);
        if has_skipped && correlated::thread_branches(body) {
            simplify_cfg(body);
        }
    }
    if simplified.has_split_conditions {
        sink::sink(body, effects);
    }
    strings::append_at_places(body, effects);
    if strings::append_in_place(body) {
        let verdicts = number_values(body, effects);
        remove_dead_ops(body, effects, &verdicts);
    }
}

fn number_values(body: &mut Body, effects: &Effects) -> Verdicts {
    let numbered = values::number_values(body, effects);
    if numbered.has_decided {
        simplify_cfg(body);
    }
    numbered.verdicts
}

fn remove_dead_ops(body: &mut Body, effects: &Effects, verdicts: &Verdicts) {
    if dead::remove_dead_ops(body, effects, verdicts) {
        simplify_cfg(body);
    }
}
