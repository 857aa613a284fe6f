//! Decides how one call can be inlined.
//!
//! A copy of the callee reaches another object, or a `ref` into one, through its handle. That is right only while the object
//! is alive. So such a copy stands behind a *guard*, and if the object is `None` the call is made after all.

use bpvm_vm::bytecode::{BinaryOp, ClassId, Kind, Label, Op, Operand, Receiver, Root, SiteId, Slot};
use foldhash::HashMap;

use super::splice::InlinedCall;
use crate::ir::body::{BasicBlock, Body};
use crate::ir::ops::register;
use crate::opt::effects::Effects;

/// A function that may be inlined.
pub struct Candidate {
    pub body: Body,
    pub copy_cost: usize,
    /// The body to inline in a call on another object, if there is one.
    pub remote: Option<Body>,
}

/// The `Borrow` ops of a caller, by the `ref` that each makes.
pub struct Borrows {
    /// A `ref` into another object is here too, with the local stand-in that it gets if the object is `None`.
    own: HashMap<Slot, Op>,
    foreign: HashMap<Slot, Root>,
}

impl Borrows {
    pub fn of(body: &Body) -> Self {
        let mut borrows = Self { own: HashMap::default(), foreign: HashMap::default() };
        for op in body.ops() {
            let Op::Borrow { dst, place } = op else { continue };
            match place.root {
                Root::Object(..) => _ = borrows.foreign.insert(*dst, place.root),
                _ => _ = borrows.own.insert(*dst, op.clone()),
            }
        }
        borrows
    }

    fn root(&self, alias: Slot) -> Root {
        let own = || Some(self.own.get(&alias)?.place()?.0.root);
        self.foreign.get(&alias).copied().or_else(own).unwrap_or(Root::Ref(alias, 0))
    }
}

pub struct Plan<'a> {
    pub callee: &'a Body,
    pub args: Vec<Operand>,
    /// The place behind each `ref` parameter.
    pub aliases: Vec<(Slot, Root)>,
    pub guard: Option<Guard>,
}

impl<'a> Plan<'a> {
    /// Returns `None` if the call must stay.
    pub fn of(call: &Op, candidate: &'a Candidate, borrows: &Borrows, effects: &Effects) -> Option<Self> {
        let Op::Call { callee, receiver, ref args, .. } = *call else { return None };
        let mut plan = Self { callee: &candidate.body, args: args.to_vec(), aliases: Vec::new(), guard: None };
        if let Receiver::Object(object) | Receiver::Quiet(object) = receiver {
            plan.callee = candidate.remote.as_ref()?;
            plan.args.push(object);
            plan.guard = Some(Guard { object, stand_in: None });
        }
        for (&param, &arg) in plan.callee.params.iter().zip(args) {
            if !matches!(plan.callee.registers.kinds[param], Kind::Ref(_)) {
                continue;
            }
            let alias = register(arg)?;
            let root = borrows.root(alias);
            if let Root::Object(object, _) = root {
                // A `ref` outlasts its object, and an observer is told of writes through it.
                let needs_alias =
                    effects.may_destroy(callee) || plan.callee.ops().any(|op| matches!(op, Op::Observe { .. }));
                if needs_alias || plan.guard.is_some() || register(object).is_none() {
                    return None;
                }
                let stand_in = borrows.own.get(&alias)?.clone();
                plan.guard = Some(Guard { object, stand_in: Some(stand_in) });
            }
            plan.aliases.push((param, root));
        }
        Some(plan)
    }
}

/// A test that an object is alive.
pub struct Guard {
    object: Operand,
    /// The `Borrow` to repeat if the test fails. Nothing then needs the alias that the caller made before the test.
    stand_in: Option<Op>,
}

impl Guard {
    /// Ends the block `label` with the test, which leads to the inlined call or else to the original. Returns the empty block
    /// at which the caller goes on.
    pub fn append_to(self, body: &mut Body, label: Label, inlined: InlinedCall, (call, site): (Op, SiteId)) -> Label {
        let copy = body.blocks.push(BasicBlock::default());
        let end = inlined.append_to(body, copy);
        let fallback = self.stand_in.into_iter().chain([call, Op::Jump { target: end }]);
        let fallback = body.blocks.push(BasicBlock { ops: fallback.map(|op| (op, site)).collect() });
        let dst = body.registers.add(Kind::Plain);
        let cast = Op::Cast { dst, object: self.object, class: ClassId::OBJECT };
        // The first arm is laid out first, so the copy runs on into what follows with no jump.
        let branch =
            Op::Branch { test: BinaryOp::Equal, a: dst.into(), b: Operand::ZERO, then: fallback, otherwise: copy };
        body.blocks[label].ops.extend([(cast, site), (branch, site)]);
        end
    }
}
