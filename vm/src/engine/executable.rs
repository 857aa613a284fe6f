//! Verified code, decoded once into what the interpreter reads: all functions end to end, with every variable resolved
//! to an offset.

use std::ops::Range;

use foldhash::HashMap;

use super::threaded::{Instr, Linker};
use crate::bytecode::{
    Access, ClassId, Code, Function, FunctionId, Kind, Label, NativeId, Op, Operand, Part, Root, Slot, Table, Type,
    TypeId,
};
use crate::heap::Shapes;
use crate::layout::Layout;
use crate::native::{LinkedNative, NativeFn};
use crate::verify::Verified;
use crate::world::{LINK, NARROW};

#[derive(Default)]
pub struct Executable {
    /// The first one ends an entry from outside.
    pub instrs: Vec<Instr>,
    /// One for each of `instrs`.
    pub decoded: Vec<DecodedOp>,
    pub functions: Table<FunctionId, LinkedFunction>,
    pub natives: Table<NativeId, LinkedNative>,
    pub sources: Vec<Source>,
    /// Positions among ops' inputs; see [`DecodedOp::held`].
    pub held: Vec<u32>,
    /// Slots 0, 1, 2, ...: where the outputs of an entry from outside go.
    pub first_slots: Vec<Slot>,
    /// The greatest [`LinkedFunction::reach`] of a function that is not wide.
    pub narrow_reach: usize,
    /// The most slots that a function's parameters, or its outputs, take.
    pub widest_signature: usize,
    pub(super) jump_tables: Vec<Box<[i32]>>,
}

// SAFETY: the pointers lead into the program that owns this, which never changes.
unsafe impl Send for Executable {}
// SAFETY: as for `Send`.
unsafe impl Sync for Executable {}

pub struct DecodedOp {
    pub op: *const Op,
    pub function: FunctionId,
    pub label: Label,
    /// In `sources`: every [`Part::In`] of the op, in order.
    pub inputs: Range<u32>,
    /// In `held`: the owned inputs of an op that changes a place or calls the host. They get a count of their own for the length of the
    /// op, so that an array which is added to itself is seen to be shared.
    pub held: Range<u32>,
    /// The kind of the slot that a move writes, or that a place starts at.
    pub kind: Kind,
    /// Of an `Invoke`: the [`LinkedFunction::shape`] that it can call.
    pub shape: u32,
    /// The work that it [pays for](super::fuel) before it runs.
    pub fuel: u32,
}

/// An operand, with its variable resolved to an offset.
#[derive(Clone, Copy)]
pub enum Source {
    Slot(u32),
    Var(u32),
    Text(u32),
    Constant(u64),
}

pub struct LinkedFunction {
    /// Its first instruction.
    pub entry: usize,
    /// The one that Self must have.
    pub class: ClassId,
    pub slots: usize,
    /// The slots of the stack that a call takes: its frame, its link, and the inputs and results of any one op.
    pub reach: usize,
    /// How many slots its parameters take, if all are plain.
    pub plain_params: Option<usize>,
    /// Every owned slot; the parameters among them come first.
    pub owned: Box<[u32]>,
    pub owned_params: usize,
    /// The owned and `Ref` slots that are not parameters.
    pub cleared: Box<[u32]>,
    pub output_kinds: Box<[Kind]>,
    pub param_types: Box<[TypeId]>,
    pub output_types: Box<[TypeId]>,
    /// Whether it is not wide, and a call need count or clear no slot.
    pub is_simple: bool,
    pub has_refs: bool,
    /// The slots of its parameters' values, `ref` or not, as a host gives them; and which of those are owned.
    pub value_width: usize,
    pub value_owned: Box<[u32]>,
    /// Equal for two functions exactly when they take and give the same kinds of slot.
    pub shape: u32,
}

type ShapeIds = HashMap<(Vec<Kind>, Vec<Kind>), u32>;

impl Executable {
    pub fn link(verified: &Verified, natives: &[NativeFn], shapes: &Shapes, layout: &Layout) -> Self {
        let code = verified.code();
        let mut this = Self { natives: link_natives(verified, natives), ..Self::default() };
        let mut shape_ids = ShapeIds::default();
        let (function, label, kind) = (FunctionId(0), Label(0), Kind::Plain);
        this.decoded.push(DecodedOp {
            op: std::ptr::null(),
            function,
            label,
            inputs: 0..0,
            held: 0..0,
            kind,
            shape: 0,
            fuel: 0,
        });
        for (id, function) in code.functions.iter() {
            let routine = LinkedFunction::of(code, function, this.decoded.len(), &mut shape_ids);
            let params = routine.value_width + routine.param_types.len();
            this.widest_signature = this.widest_signature.max(params).max(routine.output_kinds.len());
            if !routine.is_wide() {
                this.narrow_reach = this.narrow_reach.max(routine.reach);
            }
            this.first_slots.extend((this.first_slots.len()..routine.output_kinds.len()).map(|slot| Slot(slot as u32)));
            this.functions.push(routine);
            for label in function.ops.ids() {
                let decoded = this.decode(code, layout, id, label, &mut shape_ids);
                this.decoded.push(decoded);
            }
            let routine = &this.functions[id];
            super::fuel::place(function, routine, &mut this.decoded[routine.entry..]);
        }
        (this.instrs, this.jump_tables) = Linker::link(code, shapes, layout, &this);
        this
    }

    /// Makes every instruction run through `step`, so that tests can compare the threaded handlers with it.
    #[cfg(feature = "testing")]
    pub fn disable_threaded_handlers(&mut self) {
        for instr in &mut self.instrs[1..] {
            instr.use_slow_path();
        }
    }

    fn decode(
        &mut self,
        code: &Code,
        layout: &Layout,
        id: FunctionId,
        label: Label,
        shapes: &mut ShapeIds,
    ) -> DecodedOp {
        let function = &code.functions[id];
        let op = &function.ops[label];
        let (first, first_held) = (self.sources.len() as u32, self.held.len() as u32);
        let changes_place =
            matches!(op.place(), Some((_, Access::Write | Access::Update))) || matches!(op, Op::Host { .. });
        op.parts(&mut |part| {
            let Part::In(&operand) = part else { return };
            if changes_place && code.kind_of(function, operand) != Kind::Plain {
                self.held.push(self.sources.len() as u32 - first);
            }
            self.sources.push(match operand {
                Operand::Slot(slot) => Source::Slot(slot.0),
                Operand::Var(var) => Source::Var(layout.offset(var) as u32),
                Operand::Text(text) => Source::Text(text.0),
                Operand::Constant(bits) => Source::Constant(bits),
            });
        });
        let (inputs, held) = (first..self.sources.len() as u32, first_held..self.held.len() as u32);
        let mut shape = 0;
        let mut kind = op.place().map_or(Kind::Plain, |(place, _)| root_kind(code, function, place.root));
        match op {
            Op::Move { dst, .. } | Op::Select { dst, .. } => kind = code.kind_of(function, (*dst).into()),
            Op::Invoke { signature, .. } => {
                if let Type::Delegate(params) = &code.types[*signature] {
                    shape = shape_id(shapes, code.types.kinds_of_all(params), Vec::new());
                }
            }
            _ => {}
        }
        DecodedOp { op, function: id, label, inputs, held, kind, shape, fuel: 0 }
    }
}

fn root_kind(code: &Code, function: &Function, root: Root) -> Kind {
    let kinds = match root {
        Root::Slot(slot) => &function.slots.items()[slot.0 as usize..],
        Root::Var(var) | Root::Object(_, var) => &code.types.kinds(code.fields[var.field].ty)[var.offset as usize..],
        Root::Ref(slot, offset) => match function.slots[slot] {
            Kind::Ref(ty) => &code.types.kinds(ty)[offset as usize..],
            _ => &[],
        },
    };
    kinds.first().copied().unwrap_or(Kind::Plain)
}

fn shape_id(ids: &mut ShapeIds, params: Vec<Kind>, outputs: Vec<Kind>) -> u32 {
    let next = ids.len() as u32;
    *ids.entry((params, outputs)).or_insert(next)
}

/// The most slots that an op keeps below its frame: its inputs, its results and a ticket.
fn scratch_slots(op: &Op) -> usize {
    let mut slots = 1;
    op.parts(&mut |part| slots += usize::from(matches!(part, Part::In(_) | Part::Out(_))));
    slots
}

impl LinkedFunction {
    /// Whether a call must ask the [stack](crate::world::Stack) for room.
    #[inline(always)]
    pub fn is_wide(&self) -> bool {
        self.reach > NARROW
    }

    fn of(code: &Code, function: &Function, entry: usize, shapes: &mut ShapeIds) -> Self {
        let (params, outputs) =
            (function.signature.param_kinds(&code.types), function.signature.output_kinds(&code.types));
        let slots =
            |test: fn(&Kind) -> bool| function.slots.iter().filter(move |(_, kind)| test(kind)).map(|(slot, _)| slot.0);
        let owned: Box<[u32]> = slots(|kind| matches!(kind, Kind::Owned(_))).collect();
        let values = code.types.kinds_of_all(&function.signature.param_types());
        let reach = function.slots.len() + LINK + function.ops.items().iter().map(scratch_slots).max().unwrap_or(0);
        Self {
            entry,
            reach,
            class: function.class.unwrap_or(ClassId::OBJECT),
            param_types: function.signature.param_types().into(),
            output_types: function.signature.output_types().into(),
            is_simple: reach <= NARROW
                && function.slots.iter().all(|(slot, kind)| match kind {
                    Kind::Plain => true,
                    Kind::Owned(_) => false,
                    Kind::Ref(_) => (slot.0 as usize) < params.len(),
                }),
            has_refs: function.signature.params.iter().any(|param| param.by_ref),
            value_width: values.len(),
            value_owned: (0..).zip(values).filter(|&(_, kind)| kind != Kind::Plain).map(|(slot, _)| slot).collect(),
            slots: function.slots.len(),
            plain_params: params.iter().all(|&kind| kind == Kind::Plain).then_some(params.len()),
            owned_params: owned.partition_point(|&slot| (slot as usize) < params.len()),
            owned,
            cleared: slots(|&kind| kind != Kind::Plain).filter(|&slot| slot as usize >= params.len()).collect(),
            output_kinds: outputs.as_slice().into(),
            shape: shape_id(shapes, params, outputs),
        }
    }
}

fn link_natives(verified: &Verified, functions: &[NativeFn]) -> Table<NativeId, LinkedNative> {
    let types = &verified.code().types;
    let pins = |pins: &[TypeId], skipped: Option<usize>| {
        let mut next = 0;
        let mut place = |ty| {
            next += types.width(ty);
            next - types.width(ty)
        };
        pins.iter()
            .enumerate()
            .map(|(pin, &ty)| (ty, if Some(pin) == skipped { usize::MAX } else { place(ty) }))
            .collect()
    };
    let link = |(id, native): (NativeId, &crate::bytecode::Native)| {
        let resolved = verified.native(id);
        LinkedNative {
            run: functions[resolved.index],
            tag: resolved.tag,
            subject: resolved.subject.map(|pin| native.inputs[pin]),
            inputs: pins(&native.inputs, resolved.subject),
            outputs: pins(&native.outputs, None),
            width: types.kinds_of_all(&native.inputs).len() - usize::from(resolved.subject.is_some()),
            result_kinds: types.kinds_of_all(&native.outputs).into(),
        }
    };
    verified.code().natives.iter().map(link).collect()
}
