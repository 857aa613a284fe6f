//! Combines the effects that an op declares with what the program says of its natives, externs and functions. The result
//! decides how far the op may be moved, merged or removed.

use bpvm_vm::bytecode::{
    Access, CallEffect, Callee, Cell, Class, ClassId, Code, Extern, ExternId, Field, FieldId, FunctionId, Native,
    NativeId, Op, Operand, Part, Place, Purity, Root, Table, Type, TypeId, Types, Var,
};
use bpvm_vm::catalog::{Body as NodeBody, Catalog, Effect, NodeTag};

use super::callees::Callees;
use super::cells::after;
use super::regions::Regions;
use crate::ir::body::Body;
use crate::ir::registers::Registers;

pub struct Effects<'a> {
    pub types: &'a Types,
    classes: &'a Table<ClassId, Class>,
    fields: &'a Table<FieldId, Field>,
    natives: Table<NativeId, NativeEffects>,
    externs: &'a Table<ExternId, Extern>,
    /// The fields that some `ref` may point into.
    borrowed: Regions,
    callees: Callees,
}

/// Something that an op may change.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Cell(Cell),
    /// These regions, as handles and `ref`s see them. Any variable of Self among them is reported as a cell too.
    Indirect(Regions),
    /// These regions, in every object.
    Anywhere(Regions),
}

struct NativeEffects {
    effect: Effect,
    lookup: Option<Lookup>,
    sets_language: bool,
}

/// A library node that searches the map on its first pin for the key on its second.
#[derive(Clone, Copy)]
pub enum Lookup {
    /// It says whether the key is there.
    Contains,
    /// It gives the value, which has this type, and then says whether the key is there.
    Find(TypeId),
}

impl<'a> Effects<'a> {
    pub fn new(code: &'a Code, bodies: &[Body], catalog: &Catalog) -> Self {
        // Code across a gate may pass any variable that it can name by reference.
        let mut borrowed = if code.modding.is_partial() { Regions::ALL } else { Regions::NONE };
        for op in bodies.iter().flat_map(Body::ops) {
            if let Some((&Place { root: Root::Var(var) | Root::Object(_, var), .. }, Access::Alias)) = op.place() {
                borrowed |= Regions::of(var.field);
            }
        }
        let natives = code.natives.items().iter().map(|native| NativeEffects::of(native, &code.types, catalog));
        let mut effects = Self {
            types: &code.types,
            classes: &code.classes,
            fields: &code.fields,
            natives: natives.collect(),
            externs: &code.externs,
            borrowed,
            callees: Callees::new(code),
        };
        for body in bodies {
            effects.callees.add_writes(body.function, effects.own_writes(body));
        }
        effects.callees.spread_writes(code, bodies);
        effects
    }

    /// The regions that a body's own ops write. An object that it creates does not count, since no caller knew of that.
    fn own_writes(&self, body: &Body) -> Regions {
        let mut is_new = body.registers.table(true);
        for &param in &body.params {
            is_new[param] = false;
        }
        for op in body.ops().filter(|op| !matches!(op, Op::Create { .. })) {
            body.registers.changes(op, |slot| is_new[slot] = false);
        }
        let mut writes = Regions::NONE;
        for op in body.ops().filter(|op| !matches!(op, Op::AnnounceSpawn { .. })) {
            if let Op::Store { place: Place { root: Root::Object(Operand::Slot(object), _), .. }, .. } = *op
                && is_new[object]
            {
                continue;
            }
            match op.calls() {
                CallEffect::Graph(_) => {}
                _ => self.changes_outside_registers(op, |change| {
                    if let Change::Indirect(regions) | Change::Anywhere(regions) = change {
                        writes |= regions;
                    }
                }),
            }
        }
        writes
    }

    /// Records that a function only computes its results, from its arguments and from these regions.
    pub fn set_repeatable(&mut self, function: FunctionId, reads: Regions) {
        self.callees.set_repeatable(function, reads);
    }

    /// The regions that the callee reads, if a second call would only give the results of the first again.
    pub fn repeatable_callee(&self, callee: Callee) -> Option<Regions> {
        self.callees.repeatable(callee)
    }

    /// The regions that a call of it may write.
    pub fn writes(&self, callee: Callee) -> Regions {
        self.callees.writes(callee)
    }

    /// The fields that some `ref` may point into.
    pub fn borrowed(&self) -> Regions {
        self.borrowed
    }

    /// Whether a call of it may end the life of an object.
    pub fn may_destroy(&self, callee: Callee) -> bool {
        self.callees.writes(callee).overlaps(Regions::LIVES)
    }

    /// Whether the op never warns, faults only at a limit, and changes only the cells and the place that it names.
    pub fn is_pure(&self, op: &Op) -> bool {
        match op.purity() {
            Purity::Pure => true,
            Purity::PureIfPresent => op.place().is_some_and(|(place, _)| !may_be_missing(place)),
            Purity::PureIfNodeIs(native) => self.natives[native].effect < Effect::Warns,
            Purity::Impure => false,
        }
    }

    /// Whether the same arguments give the same results for as long as a call lasts.
    pub fn is_repeatable(&self, native: NativeId) -> bool {
        self.natives[native].effect <= Effect::ReadsClock
    }

    pub fn lookup(&self, native: NativeId) -> Option<Lookup> {
        self.natives[native].lookup
    }

    /// Whether the op is a `Create` that cannot give `None`.
    pub fn always_creates(&self, op: &Op) -> bool {
        matches!(*op, Op::Create { class, base, .. }
            if class == Operand::Constant(base.value()) && !self.classes[base].is_interface)
    }

    /// Visits everything that the op may change.
    pub fn changes(&self, op: &Op, registers: &Registers, mut visit: impl FnMut(Change)) {
        registers.changes(op, |slot| visit(Change::Cell(slot.into())));
        self.changes_outside_registers(op, visit);
    }

    fn changes_outside_registers(&self, op: &Op, mut visit: impl FnMut(Change)) {
        op.parts(&mut |part| {
            if let Part::Cell(&cell @ Cell::Var(var)) = part {
                visit(Change::Cell(cell));
                visit(self.write_to(var));
            }
        });
        // A hook may set any variable of the new object, which is not Self.
        if let Op::AnnounceSpawn { .. } = op {
            visit(Change::Indirect(Regions::FIELDS));
        }
        let mut anywhere = match op.calls() {
            CallEffect::Graph(callee) => self.callees.writes(callee),
            // A delegate may name a listener of the host.
            CallEffect::Delegate(_) | CallEffect::Anything => Regions::ALL,
            CallEffect::Host(node) if self.externs[node].calls_back => Regions::ALL,
            CallEffect::Host(_) | CallEffect::Nothing => Regions::NONE,
        };
        // A new language changes how values are written as text, which otherwise only an object's death does.
        let sets_language = matches!(*op, Op::Native { native, .. } if self.natives[native].sets_language);
        if op.objects().may_destroy() || sets_language {
            anywhere |= Regions::LIVES;
        }
        if let Some((place, Access::Write | Access::Update)) = op.place() {
            match place.root {
                // The other object may be Self.
                Root::Var(first) | Root::Object(_, first) => {
                    let width = if place.steps.is_empty() { self.types.width(place.ty) } else { 1 };
                    for offset in 0..width as u32 {
                        visit(Change::Cell(after(Cell::Var(first), offset)));
                    }
                    visit(self.write_to(first));
                }
                Root::Ref(..) => anywhere |= self.borrowed | Regions::ALIASED,
                Root::Slot(_) => {}
            }
        }
        if anywhere != Regions::NONE {
            visit(Change::Anywhere(anywhere));
        }
    }

    /// What a write to this variable, of any object, changes for handles and `ref`s.
    pub fn write_to(&self, var: Var) -> Change {
        let region = Regions::of(var.field);
        Change::Indirect(if region.overlaps(self.borrowed) { region | Regions::ALIASED } else { region })
    }

    pub fn is_bool(&self, var: Var) -> bool {
        self.types.leaves(self.fields[var.field].ty)[var.offset as usize] == TypeId::BOOL
    }
}

impl NativeEffects {
    fn of(native: &Native, types: &Types, catalog: &Catalog) -> Self {
        let node = catalog.get(&native.node);
        let effect = match node.and_then(|node| node.forms.get(native.form as usize)).map(|form| &form.body) {
            Some(&NodeBody::Native { effect, .. }) => effect,
            Some(NodeBody::Inline(_)) | None => Effect::ChangesWorld,
        };
        let lookup = match (node.and_then(|node| node.tag), native.inputs.first().map(|&ty| &types[ty])) {
            (Some(NodeTag::Contains), Some(Type::Map(..))) => Some(Lookup::Contains),
            (Some(NodeTag::MapFind), _) => Some(Lookup::Find(native.outputs[0])),
            _ => None,
        };
        let sets_language = node.is_some_and(|node| node.tag == Some(NodeTag::SetCurrentLanguage));
        Self { effect, lookup, sets_language }
    }
}

/// Whether a place goes through a handle, an index or a key. A `ref` is never missing, since lowering gives one into
/// `None` a stand-in.
pub fn may_be_missing(place: &Place) -> bool {
    !place.steps.is_empty() || matches!(place.root, Root::Object(..))
}

/// The regions on which the value at a root depends, unless the root is a cell.
pub fn regions_behind(root: Root) -> Regions {
    match root {
        Root::Object(_, var) => Regions::of(var.field) | Regions::LIVES,
        Root::Ref(..) => Regions::ALIASED,
        Root::Slot(_) | Root::Var(_) => Regions::NONE,
    }
}
