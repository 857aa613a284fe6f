//! Makes the [`Plan`] of an op.
#![forbid(unsafe_code)]

use super::plan::{MAX_STEPS, Plan, RootForm, RootPlan, StepPlan, ValuePlan};
use crate::bytecode::{ClassId, Code, IfMissing, Kind, Place, Root, Slot, Step, TypeId};
use crate::engine::executable::{Base, DecodedOp, ResolvedOperand};
use crate::engine::intrinsic::{Action, Intrinsic};
use crate::heap::{Form, KeyForm, Shapes};
use crate::layout::Layout;

/// Goes through one op's inputs in order. A method gives `None` if no handler suits the op.
pub struct Planner<'a> {
    pub code: &'a Code,
    pub shapes: &'a Shapes,
    pub layout: &'a Layout,
    pub decoded: &'a DecodedOp,
    /// The inputs that have not been planned yet.
    pub inputs: &'a [ResolvedOperand],
}

impl Planner<'_> {
    pub fn load(&mut self, place: &Place, dst: &[Slot], found: Option<Slot>) -> Option<Plan> {
        let container = if place.steps.is_empty() { None } else { Some(self.decoded.kind) };
        Some(Plan { value: self.loaded(place.ty, dst, container)?, outcome: found, ..self.place(place)? })
    }

    /// A store of a key's whole value may add the key, so it is planned as `MapAdd` is: with that step as its `container`.
    pub fn store(&mut self, place: &Place, missing: IfMissing) -> Option<Plan> {
        let mut plan = self.place(place)?;
        plan.value = self.stored(place.ty)?;
        if let (Some(Step::Key { .. }), IfMissing::Warn) = (place.steps.last(), missing) {
            let last = plan.steps[plan.step_count - 1];
            if last.value_width == plan.value.width {
                plan.container = last;
                plan.step_count -= 1;
            }
        }
        Some(plan)
    }

    pub fn intrinsic(&mut self, Intrinsic { container, action }: &Intrinsic<'_>) -> Option<Plan> {
        let ty = container.ty;
        let entry = &self.shapes[ty].entry;
        let mut plan = if let Action::Find { .. } = action { self.argument() } else { self.place(container)? };
        match *action {
            Action::Push { index, .. } => {
                plan.container = self.container(ty)?;
                plan.value = self.stored(entry.item)?;
                plan.outcome = Some(index);
            }
            Action::Find { value, found, .. } => {
                plan.container = self.step(ty)?;
                if !value.is_empty() {
                    plan.value = self.loaded(entry.value?, value, Some(self.code.types.kinds(ty)[0]))?;
                }
                plan.outcome = Some(found);
            }
            Action::Add { .. } => {
                plan.container = self.step(ty)?;
                if let Some(value) = entry.value {
                    plan.value = self.stored(value)?;
                }
            }
            Action::Remove { found, .. } => {
                plan.container = self.step(ty)?;
                plan.outcome = Some(found);
            }
            _ => return None,
        }
        Some(plan)
    }

    /// A plan that reaches the op's place, and moves no value yet.
    pub fn place(&mut self, place: &Place) -> Option<Plan> {
        let mut plan = Self::at(self.root(place.root));
        if place.steps.len() > MAX_STEPS {
            return None;
        }
        let mut ty = if let Kind::Owned(ty) = self.decoded.kind { ty } else { place.ty };
        for (planned, step) in plan.steps.iter_mut().zip(&place.steps) {
            let (Step::Index { offset, .. } | Step::Key { offset, .. }) = *step;
            *planned = StepPlan { offset, ..self.step(ty)? };
            let entry = &self.shapes[ty].entry;
            ty = self.shapes[entry.value.unwrap_or(entry.item)].leaves.get(offset as usize).copied().unwrap_or(ty);
        }
        plan.step_count = place.steps.len();
        Some(plan)
    }

    /// A plan that starts and ends at the next input, which is a container that is passed by value.
    fn argument(&mut self) -> Plan {
        let operand = self.inputs[0];
        self.take(1);
        Self::at(RootPlan { form: RootForm::Direct, operand, class: ClassId::OBJECT, offset: 0, stride: 1 })
    }

    /// A step into a container of this type, by the next inputs.
    fn step(&mut self, container: TypeId) -> Option<StepPlan> {
        let step = self.container(container)?;
        let width = if step.key.is_some() { self.shapes[container].entry.item_width } else { 1 };
        Some(StepPlan { inputs: self.take(width), ..step })
    }

    /// Like [`Planner::step`], with no index or key.
    fn container(&self, container: TypeId) -> Option<StepPlan> {
        let shape = &self.shapes[container];
        let entry = &shape.entry;
        let key = match (shape.form, entry.key) {
            (Form::Array, _) => None,
            (_, KeyForm::Other) => return None,
            (_, form) => Some(form),
        };
        let value_width = self.shapes[entry.value.unwrap_or(entry.item)].width() as u32;
        let is_plain_pair = entry.is_plain_pair();
        Some(StepPlan {
            key,
            is_plain_pair,
            value_width,
            packing: entry.packing,
            size: entry.size as u32,
            entry,
            ..StepPlan::UNUSED
        })
    }

    /// A value of this type that is stored from the next inputs.
    fn stored(&mut self, ty: TypeId) -> Option<ValuePlan> {
        let value = self.value(ty)?;
        Some(ValuePlan { inputs: self.take(value.width as usize), ..value })
    }

    /// A value of this type that is loaded into these slots, out of a container of the kind `root`.
    fn loaded(&self, ty: TypeId, results: &[Slot], root: Option<Kind>) -> Option<ValuePlan> {
        // A result of the root's kind may be the root's last owner, and free it before the other slots are read.
        let may_free_root = results.len() > 1 && root.is_some_and(|root| self.code.types.kinds(ty).contains(&root));
        if may_free_root {
            return None;
        }
        Some(ValuePlan { results: results.as_ptr(), ..self.value(ty)? })
    }

    fn value(&self, ty: TypeId) -> Option<ValuePlan> {
        let shape = &self.shapes[ty];
        if shape.width() > ValuePlan::MAX_WIDTH {
            return None;
        }
        let owned = shape.owned.iter().map(|slot| 1 << slot).sum();
        let default = self.code.types.default_function(ty).map(|_| ty);
        Some(ValuePlan { default, width: shape.width() as u32, owned, ..ValuePlan::EMPTY })
    }

    fn root(&mut self, root: Root) -> RootPlan {
        let in_frame = |Slot(index)| ResolvedOperand { base: Base::Frame, index };
        let direct =
            |operand| RootPlan { form: RootForm::Direct, operand, class: ClassId::OBJECT, offset: 0, stride: 1 };
        match root {
            Root::Slot(slot) => direct(in_frame(slot)),
            Root::Ref(slot, offset) => RootPlan { form: RootForm::Ref, offset, ..direct(in_frame(slot)) },
            Root::Var(var) => {
                let operand = ResolvedOperand { base: Base::This, index: self.layout.offset(var) as u32 };
                RootPlan { stride: self.layout.stride(var.field) as u32, ..direct(operand) }
            }
            Root::Object(_, var) => {
                let operand = self.inputs[0];
                self.take(1);
                RootPlan {
                    form: RootForm::Object,
                    operand,
                    class: self.code.fields[var.field].class,
                    offset: self.layout.offset(var) as u32,
                    stride: self.layout.stride(var.field) as u32,
                }
            }
        }
    }

    fn at(root: RootPlan) -> Plan {
        let unused = StepPlan::UNUSED;
        Plan {
            root,
            value: ValuePlan::EMPTY,
            outcome: None,
            container: unused,
            step_count: 0,
            steps: [unused; MAX_STEPS],
        }
    }

    /// The address of the next inputs, which are then planned.
    fn take(&mut self, count: usize) -> *const ResolvedOperand {
        let (taken, rest) = self.inputs.split_at(count);
        self.inputs = rest;
        taken.as_ptr()
    }
}
