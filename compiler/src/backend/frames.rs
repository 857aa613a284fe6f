//! Decides which values of an event graph's frame live in the instance, and makes fields of them.
//!
//! A value needs a field if a call can see what another call wrote: it is live into an entry, or across a call that can
//! enter the graph again. This is settled before any optimisation, so every tier saves the same fields.

use bpvm_vm::code::{Cell, Code, Field, Id, Op, Operand, PartMut, Place, Role, Root, Slot, Table, Var};

use super::body::{Body, Registers, copy, filled};
use super::calls::{CallGraph, Callers};
use super::ranges::{Point, Range, START, ranges, read_point};
use super::{entries, sequences};
use crate::ir::{FrameValue, Graph};

/// The functions of one graph, and the frame that they share.
pub struct Unit {
    frame: Vec<FrameValue>,
    members: Vec<Member>,
}

struct Member {
    body: Body,
    /// The body's registers that are part of the frame.
    shares: Vec<Share>,
}

struct Share {
    register: Slot,
    /// An index into the frame.
    value: usize,
    offset: u32,
}

impl Unit {
    pub fn new(mut graph: Graph, code: &mut Code) -> Self {
        let drafts = entries::split(&mut graph, code);
        let mut parts: Table<Slot, Option<(usize, u32)>> = filled(graph.registers.len(), None);
        for (index, value) in graph.frame.iter().enumerate() {
            for offset in 0..code.types.width(value.ty) {
                parts[Slot::at(value.first.index() + offset)] = Some((index, offset as u32));
            }
        }
        let members = drafts.into_iter().map(|draft| {
            let origins = draft.origins.iter().filter_map(|(register, &origin)| Some((register, parts[origin]?)));
            let shares = origins.map(|(register, (value, offset))| Share { register, value, offset }).collect();
            Member { body: sequences::resolve(draft, code), shares }
        });
        Self { members: members.collect(), frame: graph.frame }
    }

    pub fn has_frame(&self) -> bool {
        !self.frame.is_empty()
    }

    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.members.iter().map(|member| &member.body)
    }

    /// Adds the fields, and returns the bodies with those in place of registers.
    pub fn store_frame(self, calls: &mut CallGraph, code: &mut Code) -> Vec<Body> {
        let mut stored = vec![false; self.frame.len()];
        if self.has_frame() {
            let callers = calls.callers(self.bodies());
            let sharing = self.members.iter().filter(|member| !member.shares.is_empty());
            sharing.for_each(|member| member.mark_stored(&callers, &mut stored));
        }
        let class = self.bodies().find_map(|body| code.functions[body.function].class);
        let fields = self.frame.into_iter().zip(stored).map(|(FrameValue { name, ty, .. }, stored)| {
            class.filter(|_| stored).map(|class| code.fields.push(Field { class, name, ty, role: Role::Frame }))
        });
        let fields: Vec<_> = fields.collect();

        let bodies = self.members.into_iter().map(|Member { mut body, shares }| {
            let mut vars = body.registers.table(None);
            for Share { register, value, offset } in shares {
                vars[register] = fields[value].map(|field| Var { field, offset });
            }
            if vars.items().iter().any(Option::is_some) {
                rewrite(&mut body, &vars);
                body.note_loans(&code.types);
            }
            body
        });
        bodies.collect()
    }
}

impl Member {
    fn mark_stored(&self, callers: &Callers, stored: &mut [bool]) {
        let ranges = ranges(&self.body);
        let ops = self.body.ops().enumerate().filter(|(_, op)| callers.include(op));
        let comebacks: Vec<Point> = ops.map(|(index, _)| read_point(index)).collect();
        let is_exposed = |range: &Range| {
            let next = comebacks.get(comebacks.partition_point(|&point| point < range.start));
            range.start == START || next.is_some_and(|&point| point < range.end)
        };
        for share in &self.shares {
            stored[share.value] |= ranges[share.register].iter().any(is_exposed);
        }
    }
}

fn rewrite(body: &mut Body, vars: &Table<Slot, Option<Var>>) {
    for block in body.blocks.items_mut() {
        block.expand(|op| {
            let stores = rewrite_op(op, vars, &mut body.registers);
            (!stores.is_empty()).then(|| [op.clone()].into_iter().chain(stores).collect())
        });
    }
}

/// Returns the moves that must follow, for results that only a register can take.
fn rewrite_op(op: &mut Op, vars: &Table<Slot, Option<Var>>, registers: &mut Registers) -> Vec<Op> {
    if let Some(Place { root, .. }) = op.place_mut()
        && let Root::Slot(slot) = *root
        && let Some(var) = vars[slot]
    {
        *root = Root::Var(var);
    }
    let mut stores = Vec::new();
    op.parts_mut(&mut |part| match part {
        PartMut::In(operand) => {
            if let Operand::Slot(slot) = *operand {
                *operand = vars[slot].map_or(*operand, Operand::Var);
            }
        }
        PartMut::Cell(cell) => {
            if let Cell::Slot(slot) = *cell {
                *cell = vars[slot].map_or(*cell, Cell::Var);
            }
        }
        PartMut::Out(slot) => {
            if let Some(var) = vars[*slot] {
                *slot = registers.add_like(*slot);
                stores.push(copy(Cell::Var(var), *slot));
            }
        }
        _ => {}
    });
    stores
}
