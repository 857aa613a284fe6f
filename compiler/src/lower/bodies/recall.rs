//! Inserts an [`Op::Recall`] before each op that could see an element while it is lent to a call (see [`Op::Lend`]).
//!
//! Such an op is in a function that a lending call can reach, and names a container that the program lends from.
//! Whether it reaches the lent element itself is decided at run time. This runs before the optimiser, which never moves
//! an op past a recall.

use bpvm_vm::bytecode::{Access, Cell, Code, Kind, Op, Operand, Part, Place, Root, Slot, Table, ThinVec, TypeId, Var};
use foldhash::HashSet;

use super::call_graph::CallGraph;
use crate::ir::body::Body;
use crate::ir::registers::Registers;

pub fn insert_recalls(bodies: &mut [Body], calls: &CallGraph, code: &Code) {
    let lent = LentContainers::find(bodies, code);
    if lent.kinds.is_empty() {
        return;
    }
    let callees = calls.reachable_from(bodies.iter().flat_map(lending_calls));
    for body in bodies.iter_mut().filter(|body| callees.contains(&body.function)) {
        let is_used = used_registers(body);
        for block in body.blocks.items_mut() {
            block.expand(|op| {
                if only_serves_probes(op, &is_used) {
                    return None;
                }
                let places = lent.places_seen(op, &body.registers);
                if places.is_empty() {
                    return None;
                }
                let recalls = places.into_iter().map(|place| Op::Recall { place });
                Some(recalls.chain([op.clone()]).collect())
            });
        }
    }
}

/// Marks the registers that an op other than a probe reads.
fn used_registers(body: &Body) -> Table<Slot, bool> {
    let mut is_used = body.registers.table(false);
    for op in body.ops().filter(|op| !matches!(op, Op::Observe { .. })) {
        body.registers.reads(op, |slot| is_used[slot] = true);
    }
    is_used
}

/// Whether the op is a probe, or a load that only probes read. These get no recall: its copy would cost steps, and a
/// program must take the same steps whether or not it is observed.
fn only_serves_probes(op: &Op, is_used: &Table<Slot, bool>) -> bool {
    match op {
        Op::Load { dst, place, found: None } => place.steps.is_empty() && dst.iter().all(|&slot| !is_used[slot]),
        _ => matches!(op, Op::Observe { .. }),
    }
}

/// The calls that come straight after an [`Op::Lend`].
fn lending_calls(body: &Body) -> impl Iterator<Item = &Op> {
    body.blocks.items().iter().flat_map(|block| {
        let mut is_lending = false;
        block.ops.iter().map(|(op, _)| op).filter(move |op| {
            is_lending |= matches!(op, Op::Lend { .. });
            matches!(op, Op::Call { .. }) && std::mem::take(&mut is_lending)
        })
    })
}

/// The containers that a program lends from.
struct LentContainers<'a> {
    code: &'a Code,
    /// The kinds of all such containers. A `ref` of one of these kinds may alias one.
    kinds: HashSet<Kind>,
    /// The variables that are lent from by name.
    vars: HashSet<Var>,
    /// The kinds of the containers that are lent from through a `ref`. Any variable of such a kind may be one.
    aliased_kinds: HashSet<Kind>,
}

impl<'a> LentContainers<'a> {
    fn find(bodies: &[Body], code: &'a Code) -> Self {
        let mut this =
            Self { code, kinds: HashSet::default(), vars: HashSet::default(), aliased_kinds: HashSet::default() };
        for body in bodies {
            for op in body.ops() {
                let Op::Lend { place, .. } = op else { continue };
                let kind = this.kind_at(place.root, &body.registers);
                this.kinds.insert(kind);
                match place.root {
                    Root::Var(var) | Root::Object(_, var) => _ = this.vars.insert(var),
                    Root::Ref(..) => _ = this.aliased_kinds.insert(kind),
                    Root::Slot(_) => {}
                }
            }
        }
        this
    }

    /// The places that the op reaches and that may be lent from. A place with no steps stands for one whole container.
    fn places_seen(&self, op: &Op, registers: &Registers) -> Vec<Place> {
        let mut roots = Vec::new();
        op.parts(&mut |part| {
            if let Part::In(&Operand::Var(var)) | Part::Cell(&Cell::Var(var)) = part {
                roots.push(Root::Var(var));
            }
        });
        let mut element = None;
        match (op, op.place()) {
            // `Lend` and `GiveBack` do their own recall, and an alias sees nothing yet.
            (Op::Lend { .. } | Op::GiveBack { .. }, _) | (_, None | Some((_, Access::Alias))) => {}
            (_, Some((place, _))) if !place.steps.is_empty() => element = Some(place),
            // A loan leaves the length of its container as it is.
            (Op::Length { .. }, _) => {}
            (_, Some((place, _))) => {
                let offsets = 0..self.code.types.width(place.ty) as u32;
                roots.extend(offsets.map(|offset| after(place.root, offset)));
            }
        }
        let containers = roots.into_iter().filter_map(|root| {
            let ty = self.lent_type_at(root, registers)?;
            Some(Place { root, steps: ThinVec::new(), ty })
        });
        let element = element.filter(|place| self.lent_type_at(place.root, registers).is_some());
        containers.chain(element.cloned()).collect()
    }

    /// The type of the container at a root, if it may be lent from. A callee reaches its caller's registers only by a `ref`.
    fn lent_type_at(&self, root: Root, registers: &Registers) -> Option<TypeId> {
        let kind @ Kind::Owned(ty) = self.kind_at(root, registers) else { return None };
        let may_lend = match root {
            Root::Slot(_) => false,
            Root::Ref(..) => self.kinds.contains(&kind),
            Root::Var(var) | Root::Object(_, var) => self.vars.contains(&var) || self.aliased_kinds.contains(&kind),
        };
        may_lend.then_some(ty)
    }

    fn kind_at(&self, root: Root, registers: &Registers) -> Kind {
        let (ty, first) = match root {
            Root::Slot(slot) => return registers.kinds[slot],
            Root::Var(var) | Root::Object(_, var) => (self.code.fields[var.field].ty, var.offset),
            Root::Ref(slot, first) => match registers.kinds[slot] {
                Kind::Ref(ty) => (ty, first),
                kind => return kind,
            },
        };
        self.code.types.kinds(ty)[first as usize]
    }
}

/// The root that is `slots` slots after this one.
fn after(mut root: Root, slots: u32) -> Root {
    match &mut root {
        Root::Slot(Slot(offset)) | Root::Ref(_, offset) => *offset += slots,
        Root::Var(var) | Root::Object(_, var) => var.offset += slots,
    }
    root
}
