//! Makes a long way through a function count as steps. Calls and jumps backward are steps already, but a graph may put any
//! number of nodes between them.

use super::executable::{Decoded, Routine};
use crate::code::{Function, Id, Op, Part};
use crate::heap::Meter;

/// Gives a toll to each op that ends a way of a step's work since the last toll. A short function has none.
pub fn place(function: &Function, routine: &Routine, ops: &mut [Decoded]) {
    // Outputs count as inputs do: a node may give a wide struct for a short key.
    let work = |op: &Op| {
        let mut parts = 0;
        op.parts(&mut |part| parts += usize::from(!matches!(part, Part::Label(_))));
        1 + parts / 8
    };
    // A call clears these slots, and its return releases them.
    let start = routine.owned.len() + routine.cleared.len();
    if start + function.ops.items().iter().map(work).sum::<usize>() < Meter::STEP {
        return;
    }
    // For each op, the most unpaid work with which it can be reached going forward.
    let mut unpaid = vec![0; ops.len() + 1];
    unpaid[0] = start;
    for ((here, op), decoded) in function.ops.items().iter().enumerate().zip(ops) {
        let mut total = unpaid[here] + work(op);
        if total >= Meter::STEP {
            decoded.toll = std::mem::take(&mut total) as u32;
        }
        let mut reach = |next: usize| unpaid[next] = unpaid[next].max(total);
        if op.is_exit() {
            op.parts(&mut |part| {
                if let Part::Label(target) = part {
                    reach(target.index());
                }
            });
        } else {
            reach(here + 1);
        }
    }
}
