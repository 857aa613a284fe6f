//! Decides which values of an event frame must live in the instance, and makes fields of them.
//!
//! A value needs a field if one call can see what another call wrote. That is so if it is live at the start of an
//! entry, or live across a call that can re-enter an entry that uses it. This is decided before any optimisation, so
//! every tier saves the same fields.

use bpvm_vm::bytecode::{
    Cell, ClassId, Code, Field, FieldId, Id, Op, Operand, PartMut, Place, Role, Root, Slot, Table, Var,
};

use super::call_graph::{CallGraph, Callers};
use super::transient::{self, Transient};
use super::{entries, sequences, zero_init};
use crate::ir::body::Body;
use crate::ir::live_ranges::{LiveRange, ProgramPoint, live_ranges, read_point};
use crate::ir::ops::copy;
use crate::ir::registers::Registers;
use crate::ir::tables::filled;
use crate::ir::{FrameValue, LoweredGraph};

/// The functions of one graph, and the frame that they share.
pub struct GraphFunctions {
    frame: Vec<FrameValue>,
    functions: Vec<EntryFunction>,
}

struct EntryFunction {
    body: Body,
    /// The body's registers that are part of the frame. Those of one value are adjacent in the list.
    frame_registers: Vec<FrameRegister>,
    /// Marks the registers that the body could read before it writes them.
    is_read_first: Table<Slot, bool>,
}

struct FrameRegister {
    register: Slot,
    /// The index of its value in the frame.
    value: usize,
    offset: u32,
}

/// How long a value must be kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lifetime {
    /// Until the call that wrote it returns. It stays in registers.
    Call,
    /// Until the calls that overlap that one have returned too. It gets a field that is not saved.
    Overlap,
    /// As long as the instance. It gets a field that is saved.
    Instance,
}

impl GraphFunctions {
    pub fn new(mut graph: LoweredGraph, code: &mut Code) -> Self {
        let mut parts: Table<Slot, Option<(usize, u32)>> = filled(graph.registers.len(), None);
        for (index, value) in graph.frame.iter().enumerate() {
            for offset in 0..code.types.width(value.ty) {
                parts[Slot::at(value.first.index() + offset)] = Some((index, offset as u32));
            }
        }
        let mut functions = Vec::with_capacity(graph.entries.len());
        entries::split(&mut graph, code, |body, code| {
            let origins =
                body.origins.iter().filter_map(|(register, &origin)| Some((register, (*parts.get(origin)?)?)));
            let frame_registers =
                origins.map(|(register, (value, offset))| FrameRegister { register, value, offset }).collect();
            let body = sequences::resolve(body, code);
            functions.push(EntryFunction { is_read_first: zero_init::read_first(&body), body, frame_registers });
        });
        Self { functions, frame: graph.frame }
    }

    pub fn has_frame(&self) -> bool {
        !self.frame.is_empty()
    }

    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.functions.iter().map(|entry| &entry.body)
    }

    /// Adds the fields, and returns the bodies with those in place of registers, and with the other registers zeroed.
    pub fn store_frame(self, calls: &mut CallGraph, code: &mut Code) -> Vec<Body> {
        let lifetimes = self.lifetimes(calls);
        let class = self.bodies().find_map(|body| code.functions[body.function].class);
        let values = self.frame.into_iter().zip(lifetimes);
        let fields: Vec<_> = values.map(|(value, lifetime)| ValueFields::add(value, lifetime, class?, code)).collect();
        self.functions.into_iter().map(|entry| entry.use_fields(&fields, code)).collect()
    }

    fn lifetimes(&self, calls: &mut CallGraph) -> Vec<Lifetime> {
        let mut lifetimes = vec![Lifetime::Call; self.frame.len()];
        if !self.has_frame() {
            return lifetimes;
        }
        let mut users = vec![0; self.frame.len()];
        for entry in &self.functions {
            for parts in entry.frame_registers.chunk_by(|a, b| a.value == b.value) {
                users[parts[0].value] += 1;
            }
        }
        let of_graph = calls.callers(self.bodies());
        for EntryFunction { body, frame_registers, is_read_first } in &self.functions {
            for kept in frame_registers.iter().filter(|part| is_read_first[part.register]) {
                lifetimes[kept.value] = Lifetime::Instance;
            }
            let into_graph = reentry_points(body, &of_graph);
            if frame_registers.is_empty() || into_graph.is_empty() {
                continue;
            }
            let ranges = live_ranges(body);
            let mut into_self = None;
            for frame_register in frame_registers {
                let ranges = &ranges[frame_register.register];
                let mut overlaps = spans_any(ranges, &into_graph);
                // Only another call of this same entry can touch a value that no other uses.
                if overlaps && users[frame_register.value] == 1 {
                    let points =
                        into_self.get_or_insert_with(|| reentry_points(body, &calls.callers([body].into_iter())));
                    overlaps = spans_any(ranges, points);
                }
                if overlaps {
                    lifetimes[frame_register.value] = lifetimes[frame_register.value].max(Lifetime::Overlap);
                }
            }
        }
        lifetimes
    }
}

/// The points at which the body calls one of `callers`, in order.
fn reentry_points(body: &Body, callers: &Callers) -> Vec<ProgramPoint> {
    body.ops().enumerate().filter(|(_, op)| callers.include(op)).map(|(index, _)| read_point(index)).collect()
}

/// Whether a register is live across any of the sorted `points`.
fn spans_any(ranges: &[LiveRange], points: &[ProgramPoint]) -> bool {
    ranges.iter().any(|range| {
        points.get(points.partition_point(|&point| point < range.start)).is_some_and(|&point| point < range.end)
    })
}

/// The fields of a stored value.
#[derive(Clone, Copy)]
struct ValueFields {
    field: FieldId,
    /// The field that holds its claim, if the value is [transient].
    claim: Option<FieldId>,
}

impl ValueFields {
    /// Adds the fields that a value with this lifetime needs, if any.
    fn add(value: FrameValue, lifetime: Lifetime, class: ClassId, code: &mut Code) -> Option<Self> {
        let FrameValue { name, ty, .. } = value;
        let role = if lifetime == Lifetime::Instance { Role::Frame } else { Role::Scratch };
        if role == Role::Scratch {
            code.classes[class].unstored.push(name.clone());
        }
        if lifetime == Lifetime::Call {
            return None;
        }
        let field = code.fields.push(Field { class, name, ty, role });
        let has_container = code.types.kinds(ty).iter().any(|&kind| transient::is_container(kind));
        let needs_claim = lifetime == Lifetime::Overlap && has_container;
        let claim = if needs_claim { Some(transient::add_claim(code, field)) } else { None };
        Some(Self { field, claim })
    }
}

impl EntryFunction {
    /// Returns the body, with fields in place of the registers of the values that have them.
    fn use_fields(self, fields: &[Option<ValueFields>], code: &mut Code) -> Body {
        let Self { mut body, frame_registers, mut is_read_first } = self;
        let mut stored = Vec::new();
        let mut transients = Vec::new();
        for FrameRegister { register, value, offset } in frame_registers {
            let Some(ValueFields { field, claim }) = fields[value] else { continue };
            let var = Var { field, offset };
            stored.push((register, var));
            is_read_first[register] = false;
            if let Some(claim) = claim
                && transient::is_container(body.registers.kinds[register])
            {
                transients.push(Transient { register, var, claim });
            }
        }
        if !transients.is_empty() {
            transient::empty_when_dead(&mut body, &transients, code);
        }
        if !stored.is_empty() {
            let mut vars = body.registers.table(None);
            for (register, var) in stored {
                vars[register] = Some(var);
            }
            rewrite(&mut body, &vars);
            body.record_borrows(&code.types);
        }
        zero_init::zero_registers(&mut body, &is_read_first);
        body
    }
}

fn rewrite(body: &mut Body, vars: &Table<Slot, Option<Var>>) {
    for block in body.blocks.items_mut() {
        block.expand(|op| {
            let stores = rewrite_op(op, vars, &mut body.registers);
            if stores.is_empty() {
                return None;
            }
            Some([op.clone()].into_iter().chain(stores).collect())
        });
    }
}

/// Replaces the op's registers with their variables. A result that must be a register gets a new one; the moves from
/// those to their variables are returned.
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
