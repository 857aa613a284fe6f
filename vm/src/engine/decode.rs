//! Builds an [`Executable`] from verified code, once for each program.
#![forbid(unsafe_code)]

use foldhash::HashMap;

#[cfg(debug_assertions)]
use super::executable::Bounds;
use super::executable::{Base, DecodedOp, Executable, LinkedFunction, ResolvedOperand};
use super::fuel;
use super::threaded::Linker;
use crate::bytecode::{
    Access, CallEffect, ClassId, Code, Function, FunctionId, Kind, Label, Native, NativeId, Op, Operand, Part, Root,
    Slot, Table, Type, TypeId,
};
use crate::heap::Shapes;
use crate::layout::Layout;
use crate::native::{LinkedNative, NativeFn};
use crate::verify::Verified;
use crate::world::{LINK, NARROW};

/// Interns the kinds of a signature's parameters and outputs, as a [`LinkedFunction::shape`].
type ShapeIds = HashMap<(Vec<Kind>, Vec<Kind>), u32>;

impl Executable {
    /// The result points into the code, so the two must be kept together.
    pub fn link(verified: &Verified, natives: &[NativeFn], shapes: &Shapes, layout: &Layout) -> Self {
        let code = verified.code();
        let mut this = Self { natives: link_natives(verified, natives), ..Self::default() };
        let mut shape_ids = ShapeIds::default();
        // The halt instruction has no op.
        this.decoded.push(DecodedOp {
            op: std::ptr::null(),
            function: FunctionId(0),
            label: Label(0),
            inputs: 0..0,
            retained: 0..0,
            kind: Kind::Plain,
            shape: 0,
            fuel: 0,
        });
        for (id, function) in code.functions.iter() {
            let linked = link_function(code, function, this.decoded.len(), &mut shape_ids);
            let params = linked.value_width + linked.param_types.len();
            let outputs = linked.output_kinds.len();
            this.widest_signature = this.widest_signature.max(params).max(outputs);
            if !linked.is_wide() {
                this.narrow_reach = this.narrow_reach.max(linked.reach);
            }
            for slot in this.first_slots.len()..outputs {
                this.first_slots.push(Slot(slot as u32));
            }
            this.functions.push(linked);
            for label in function.ops.ids() {
                let decoded = this.decode(code, layout, id, label, &mut shape_ids);
                this.decoded.push(decoded);
            }
            let linked = &this.functions[id];
            fuel::insert_checks(function, linked, &mut this.decoded[linked.entry..]);
        }
        #[cfg(debug_assertions)]
        this.record_bounds(code, layout);
        (this.instrs, this.side_tables) = Linker::link(code, shapes, layout, &this);
        this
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
        let first_input = self.operands.len() as u32;
        let first_retained = self.retained.len() as u32;
        let changes_place = matches!(op.place(), Some((_, Access::Write | Access::Update)));
        let retains_inputs = changes_place || matches!(op.calls(), CallEffect::Host(_));
        op.parts(&mut |part| {
            let Part::In(&operand) = part else { return };
            if retains_inputs && code.kind_of(function, operand) != Kind::Plain {
                self.retained.push(self.operands.len() as u32 - first_input);
            }
            let (base, index) = match operand {
                Operand::Slot(slot) => (Base::Frame, slot.0),
                Operand::Var(var) => (Base::This, layout.offset(var) as u32),
                Operand::Text(text) => (Base::Texts, text.0),
                Operand::Constant(bits) => {
                    self.constants.push(bits);
                    (Base::Constants, self.constants.len() as u32 - 1)
                }
            };
            self.operands.push(ResolvedOperand { base, index });
        });
        let inputs = first_input..self.operands.len() as u32;
        let retained = first_retained..self.retained.len() as u32;
        let kind = match op {
            Op::Move { dst, .. } | Op::Select { dst, .. } => code.kind_of(function, (*dst).into()),
            _ => op.place().map_or(Kind::Plain, |(place, _)| root_kind(code, function, place.root)),
        };
        let mut shape = 0;
        if let Op::Invoke { signature, .. } = op
            && let Type::Delegate(params) = &code.types[*signature]
        {
            shape = shape_id(shapes, code.types.kinds_of_all(params), Vec::new());
        }
        DecodedOp { op, function: id, label, inputs, retained, kind, shape, fuel: 0 }
    }

    #[cfg(debug_assertions)]
    fn record_bounds(&mut self, code: &Code, layout: &Layout) {
        // The frame at the halt instruction is where an entry's outputs go.
        self.bounds.push(Bounds { first_instr: 0, instrs: 1, frame_slots: self.first_slots.len(), self_slots: 0 });
        for (id, function) in code.functions.iter() {
            let class = function.class.map(|class| &layout.classes[class]);
            self.bounds.push(Bounds {
                first_instr: self.functions[id].entry,
                instrs: function.ops.len(),
                frame_slots: function.slots.len(),
                self_slots: class.map_or(0, |class| class.width * class.stride),
            });
        }
    }
}

/// The kind of the first slot at a place's root.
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

fn link_function(code: &Code, function: &Function, entry: usize, shapes: &mut ShapeIds) -> LinkedFunction {
    let params = function.signature.param_kinds(&code.types);
    let outputs = function.signature.output_kinds(&code.types);
    let is_param = |slot: u32| (slot as usize) < params.len();
    let mut owned = Vec::new();
    let mut cleared = Vec::new();
    for (Slot(slot), &kind) in function.slots.iter() {
        if matches!(kind, Kind::Owned(_)) {
            owned.push(slot);
        }
        if kind != Kind::Plain && !is_param(slot) {
            cleared.push(slot);
        }
    }
    let values = code.types.kinds_of_all(&function.signature.param_types());
    let scratch = function.ops.items().iter().map(scratch_slots).max().unwrap_or(0);
    let reach = function.slots.len() + LINK + scratch;
    LinkedFunction {
        entry,
        reach,
        class: function.class.unwrap_or(ClassId::OBJECT),
        param_types: function.signature.param_types().into(),
        output_types: function.signature.output_types().into(),
        is_simple: reach <= NARROW && owned.is_empty() && cleared.is_empty(),
        has_refs: function.signature.params.iter().any(|param| param.by_ref),
        value_width: values.len(),
        value_owned: (0..).zip(values).filter(|&(_, kind)| kind != Kind::Plain).map(|(slot, _)| slot).collect(),
        slots: function.slots.len(),
        params: params.len(),
        plain_params: params.iter().all(|&kind| kind == Kind::Plain).then_some(params.len()),
        owned_params: owned.partition_point(|&slot| is_param(slot)),
        owned: owned.into(),
        cleared: cleared.into(),
        output_kinds: outputs.as_slice().into(),
        shape: shape_id(shapes, params, outputs),
    }
}

fn link_natives(verified: &Verified, functions: &[NativeFn]) -> Table<NativeId, LinkedNative> {
    let types = &verified.code().types;
    // Each pin's type and first slot. The `ref` pin is passed separately, so it takes no slots.
    let pins = |pins: &[TypeId], skipped: Option<usize>| {
        let mut next = 0;
        let mut placed = Vec::with_capacity(pins.len());
        for (pin, &ty) in pins.iter().enumerate() {
            if Some(pin) == skipped {
                placed.push((ty, usize::MAX));
            } else {
                placed.push((ty, next));
                next += types.width(ty);
            }
        }
        placed.into()
    };
    let link = |(id, native): (NativeId, &Native)| {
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
