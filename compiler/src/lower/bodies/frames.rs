//! Decides which values of an event graph's frame live in the instance, and makes fields of them.
//!
//! A value needs a field if a call can see what another call wrote: it is live into an entry, or across a call that can
//! reach an entry that uses it. This is settled before any optimisation, so every tier saves the same fields.

use bpvm_vm::bytecode::{Cell, Code, Field, FieldId, Id, Op, Operand, PartMut, Place, Role, Root, Slot, Table, Var};

use super::call_graph::{CallGraph, Callers};
use super::transient::{self, Transient};
use super::{entries, sequences};
use crate::ir::body::Body;
use crate::ir::live_ranges::{LiveRange, ProgramPoint, START, live_ranges, read_point};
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
    /// The body's registers that are part of the frame. Those of one value are together.
    frame_registers: Vec<FrameRegister>,
}

struct FrameRegister {
    register: Slot,
    /// An index into the frame.
    value: usize,
    offset: u32,
}

/// For how long a value must outlast the call that wrote it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lifetime {
    Call,
    /// Until the calls that overlap that one are over too.
    Overlap,
    Instance,
}

impl GraphFunctions {
    pub fn new(mut graph: LoweredGraph, code: &mut Code) -> Self {
        let unresolved = entries::split(&mut graph, code);
        let mut parts: Table<Slot, Option<(usize, u32)>> = filled(graph.registers.len(), None);
        for (index, value) in graph.frame.iter().enumerate() {
            for offset in 0..code.types.width(value.ty) {
                parts[Slot::at(value.first.index() + offset)] = Some((index, offset as u32));
            }
        }
        let functions = unresolved.into_iter().map(|body| {
            let origins = body.origins.iter().filter_map(|(register, &origin)| Some((register, parts[origin]?)));
            let frame_registers =
                origins.map(|(register, (value, offset))| FrameRegister { register, value, offset }).collect();
            EntryFunction { body: sequences::resolve(body, code), frame_registers }
        });
        Self { functions: functions.collect(), frame: graph.frame }
    }

    pub fn has_frame(&self) -> bool {
        !self.frame.is_empty()
    }

    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.functions.iter().map(|entry| &entry.body)
    }

    /// Adds the fields, and returns the bodies with those in place of registers.
    pub fn store_frame(self, calls: &mut CallGraph, code: &mut Code) -> Vec<Body> {
        let lifetimes = self.lifetimes(calls);
        let class = self.bodies().find_map(|body| code.functions[body.function].class);
        let fields = self.frame.into_iter().zip(lifetimes).map(|(FrameValue { name, ty, .. }, lifetime)| {
            let class = class?;
            let role = if lifetime == Lifetime::Instance { Role::Frame } else { Role::Scratch };
            if role == Role::Scratch {
                code.classes[class].unstored.push(name.clone());
            }
            let field = (lifetime != Lifetime::Call).then(|| code.fields.push(Field { class, name, ty, role }))?;
            let has_container = code.types.kinds(ty).iter().any(|&kind| transient::is_container(kind));
            let claim = (lifetime == Lifetime::Overlap && has_container).then(|| transient::add_claim(code, field));
            Some(ValueFields { field, claim })
        });
        let fields: Vec<_> = fields.collect();
        self.functions.into_iter().map(|entry| entry.use_fields(&fields, code)).collect()
    }

    fn lifetimes(&self, calls: &mut CallGraph) -> Vec<Lifetime> {
        let mut lifetimes = vec![Lifetime::Call; self.frame.len()];
        if !self.has_frame() {
            return lifetimes;
        }
        let mut users = vec![0; self.frame.len()];
        for entry in &self.functions {
            entry.frame_registers.chunk_by(|a, b| a.value == b.value).for_each(|parts| users[parts[0].value] += 1);
        }
        let of_graph = calls.callers(self.bodies());
        for EntryFunction { body, frame_registers } in
            self.functions.iter().filter(|entry| !entry.frame_registers.is_empty())
        {
            let ranges = live_ranges(body);
            let (into_graph, mut into_self) = (reentry_points(body, &of_graph), None);
            for frame_register in frame_registers {
                let ranges = &ranges[frame_register.register];
                let mut overlaps = spans_any(ranges, &into_graph);
                // Only another call of this same entry can touch a value that no other uses.
                if overlaps && users[frame_register.value] == 1 {
                    let points =
                        into_self.get_or_insert_with(|| reentry_points(body, &calls.callers([body].into_iter())));
                    overlaps = spans_any(ranges, points);
                }
                let lifetime = match ranges.iter().any(|range| range.start == START) {
                    true => Lifetime::Instance,
                    false if overlaps => Lifetime::Overlap,
                    false => Lifetime::Call,
                };
                lifetimes[frame_register.value] = lifetimes[frame_register.value].max(lifetime);
            }
        }
        lifetimes
    }
}

/// Where the body calls one of `callers`, in order.
fn reentry_points(body: &Body, callers: &Callers) -> Vec<ProgramPoint> {
    body.ops().enumerate().filter(|(_, op)| callers.include(op)).map(|(index, _)| read_point(index)).collect()
}

fn spans_any(ranges: &[LiveRange], points: &[ProgramPoint]) -> bool {
    ranges.iter().any(|range| {
        points.get(points.partition_point(|&point| point < range.start)).is_some_and(|&point| point < range.end)
    })
}

/// The fields of a stored value.
#[derive(Clone, Copy)]
struct ValueFields {
    field: FieldId,
    /// If it is [transient].
    claim: Option<FieldId>,
}

impl EntryFunction {
    fn use_fields(self, fields: &[Option<ValueFields>], code: &mut Code) -> Body {
        let Self { mut body, frame_registers } = self;
        let (mut stored, mut transients) = (Vec::new(), Vec::new());
        for FrameRegister { register, value, offset } in frame_registers {
            let Some(ValueFields { field, claim }) = fields[value] else { continue };
            let var = Var { field, offset };
            stored.push((register, var));
            if let Some(claim) = claim.filter(|_| transient::is_container(body.registers.kinds[register])) {
                transients.push(Transient { register, var, claim });
            }
        }
        if !transients.is_empty() {
            transient::empty_when_dead(&mut body, &transients, code);
        }
        if !stored.is_empty() {
            let mut vars = body.registers.table(None);
            stored.into_iter().for_each(|(register, var)| vars[register] = Some(var));
            rewrite(&mut body, &vars);
            body.record_borrows(&code.types);
        }
        body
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
