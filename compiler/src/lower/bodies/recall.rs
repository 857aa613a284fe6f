//! Puts an [`Op::Recall`] before each op that could look at an element while that is lent to a call.
//!
//! Such an op is in a function that a lending call can reach, and names a container that something is lent from. Whether it
//! is the very element is decided as it runs. This happens before optimising, which never moves an op past these.

use bpvm_vm::bytecode::{Access, Cell, Code, Kind, Op, Operand, Part, Place, Root, Slot, Table, TypeId, Var};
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
                let recalls = places.into_iter().map(|place| Op::Recall { place });
                (recalls.len() > 0).then(|| recalls.chain([op.clone()]).collect())
            });
        }
    }
}

/// Those that an op other than a probe reads.
fn used_registers(body: &Body) -> Table<Slot, bool> {
    let mut is_used = body.registers.table(false);
    for op in body.ops().filter(|op| !matches!(op, Op::Observe { .. })) {
        body.registers.reads(op, |slot| is_used[slot] = true);
    }
    is_used
}

/// An observer is shown lent elements as they are, so that observing a program adds no copies to its steps.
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
    /// Of them all. A `ref` may be an alias of any.
    kinds: HashSet<Kind>,
    vars: HashSet<Var>,
    /// Of those that are lent from through a `ref`, and so may be any variable.
    aliased_kinds: HashSet<Kind>,
}

impl<'a> LentContainers<'a> {
    fn find(bodies: &[Body], code: &'a Code) -> Self {
        let (kinds, vars, aliased_kinds) = Default::default();
        let mut this = Self { code, kinds, vars, aliased_kinds };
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

    /// The places that the op reaches, of those that may be lent from. One with no steps is a single container.
    fn places_seen(&self, op: &Op, registers: &Registers) -> Vec<Place> {
        let mut roots = Vec::new();
        op.parts(&mut |part| {
            if let Part::In(&Operand::Var(var)) | Part::Cell(&Cell::Var(var)) = part {
                roots.push(Root::Var(var));
            }
        });
        let mut element = None;
        match (op, op.place()) {
            // These recall for themselves.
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
            Some(Place { root, steps: Vec::new(), ty })
        });
        containers.chain(element.filter(|place| self.lent_type_at(place.root, registers).is_some()).cloned()).collect()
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

/// The root so many slots further on.
fn after(mut root: Root, slots: u32) -> Root {
    match &mut root {
        Root::Slot(Slot(offset)) | Root::Ref(_, offset) => *offset += slots,
        Root::Var(var) | Root::Object(_, var) => var.offset += slots,
    }
    root
}
