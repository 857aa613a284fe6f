//! Inserts fuel checks into long straight-line code. Calls and back edges already take a step each, but a graph can put any
//! number of nodes between two of them.
#![forbid(unsafe_code)]

use super::executable::{DecodedOp, LinkedFunction};
use crate::bytecode::{BinaryOp, Function, Id, Op, Part, Place, Root, Step, UnaryOp};
use crate::heap::Meter;

/// At least this much unpaid work is paid for before paths join, if it would otherwise cause a fuel check after the join. Every
/// iteration of a loop, and every short path around a branch, would pay for a check there.
const PAID_BEFORE_JOINS: usize = Meter::STEP / 4;

/// Gives a fuel check to each op at which the work since the last check reaches one step. A short function gets none.
pub fn insert_checks(function: &Function, linked: &LinkedFunction, decoded: &mut [DecodedOp]) {
    let ops = function.ops.items();
    // A call clears these slots, and its return releases them.
    let start = linked.owned.len() + linked.cleared.len();
    if start + ops.iter().map(work).sum::<usize>() < Meter::STEP {
        return;
    }
    let mut predecessors = vec![0_u32; ops.len() + 1];
    for (here, op) in ops.iter().enumerate() {
        successors(here, op, |next| predecessors[next] += 1);
    }
    let ahead = work_ahead(ops);
    // For each op, the most unpaid work with which it can be reached going forward.
    let mut unpaid = vec![0; ops.len() + 1];
    unpaid[0] = start;
    for ((here, op), decoded) in ops.iter().enumerate().zip(decoded) {
        let mut total = unpaid[here] + work(op);
        let mut is_due = total >= Meter::STEP;
        if total >= PAID_BEFORE_JOINS && !closes_loop(here, op) {
            successors(here, op, |next| is_due |= predecessors[next] > 1 && total + ahead[next] >= Meter::STEP);
        }
        if is_due {
            decoded.fuel = total as u32;
            total = 0;
        }
        successors(here, op, |next| unpaid[next] = unpaid[next].max(total));
    }
}

/// For each op, the most work from there to the end of the function, or to a loop's back edge.
fn work_ahead(ops: &[Op]) -> Vec<usize> {
    let mut ahead = vec![0; ops.len() + 1];
    for (here, op) in ops.iter().enumerate().rev() {
        let mut most = 0;
        if !closes_loop(here, op) {
            successors(here, op, |next| most = most.max(ahead[next]));
        }
        ahead[here] = work(op) + most;
    }
    ahead
}

/// Whether the op has a back edge.
fn closes_loop(here: usize, op: &Op) -> bool {
    let mut leads_back = false;
    successors(here, op, |next| leads_back |= next <= here);
    leads_back
}

fn successors(here: usize, op: &Op, mut visit: impl FnMut(usize)) {
    if !op.is_exit() {
        return visit(here + 1);
    }
    op.parts(&mut |part| {
        if let Part::Label(target) = part {
            visit(target.index());
        }
    });
}

/// An op's fixed cost in the interpreter, in the [meter](Meter)'s units. Work that grows with its values is charged as it runs.
///
/// The `match` has no `_` arm, so that a new op does not compile until it has a cost.
pub fn work(op: &Op) -> usize {
    let own = match *op {
        // A program takes the same steps whether or not it is observed.
        Op::Observe { .. } | Op::ObserveJoined { .. } => return 0,
        Op::Unary { op: UnaryOp::Sin | UnaryOp::Cos | UnaryOp::Tan, .. } => 128,
        Op::Binary { op: BinaryOp::RemFloat | BinaryOp::Power | BinaryOp::Atan2, .. } => 72,
        Op::Unary { op, .. } if op.is_slow() => 64,
        Op::Unary { op: UnaryOp::Sqrt | UnaryOp::Root, .. } => 12,
        Op::Binary { op: BinaryOp::DivFloat | BinaryOp::Quotient, .. } => 8,
        Op::Binary { op, .. } if op.is_slow() => 8,
        Op::Move { .. } | Op::Take { .. } | Op::Select { .. } | Op::Unary { .. } | Op::Binary { .. } => 4,
        Op::Jump { .. } | Op::Branch { .. } | Op::Switch { .. } | Op::Call { .. } | Op::Return { .. } => 4,
        Op::Load { .. } | Op::Store { .. } | Op::Length { .. } | Op::Borrow { .. } | Op::Cast { .. } => 4,
        Op::CallLater { .. } | Op::Gate { .. } => 256,
        Op::Symbol { .. } | Op::Vet { .. } => 24,
        Op::Create { .. } | Op::Wait { .. } | Op::Lend { .. } => 64,
        Op::Build { .. } | Op::Bind { .. } | Op::Unbind { .. } => 48,
        Op::Native { subject: Some(_), .. } => 40,
        Op::Concat { ref parts, .. } | Op::Append { ref parts, .. } => 24 + 16 * parts.len(),
        Op::LoadDefault { .. } => 12,
        Op::Recall { .. } | Op::GiveBack { .. } => 24,
        Op::Extend { .. } | Op::ToName { .. } | Op::Equal { .. } | Op::Compare { .. } => 24,
        Op::Invoke { .. } | Op::Native { subject: None, .. } | Op::Host { .. } => 24,
        Op::AnnounceSpawn { .. } => 24,
        Op::This { .. } | Op::FinishSpawn { .. } | Op::BeginDestroy { .. } | Op::FinishDestroy { .. } => 24,
        Op::SetTickEnabled { .. } | Op::CancelWait { .. } | Op::Fail { .. } | Op::Audit { .. } => 24,
    };
    // Outputs count as inputs do: a node may give a wide struct for a short key.
    let mut slots = 0;
    op.parts(&mut |part| slots += usize::from(!matches!(part, Part::Label(_))));
    own + slots / 4 * 2 + op.place().map_or(0, |(place, _)| work_to_reach(place))
}

/// The cost of following a place to its slots.
fn work_to_reach(place: &Place) -> usize {
    let root = if let Root::Object(..) = place.root { 8 } else { 0 };
    let step_work = |step: &Step| if let Step::Key { .. } = step { 48 } else { 16 };
    match *place.steps {
        [Step::Index { .. }] => root + 8,
        ref steps => root + steps.iter().map(step_work).sum::<usize>(),
    }
}
