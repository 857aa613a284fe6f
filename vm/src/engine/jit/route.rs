//! Describes the way that an op takes through containers, with the type of each.
#![forbid(unsafe_code)]

use crate::bytecode::{FunctionId, Kind, Label, Op, Operand, Place, Root, Step, Table, TypeId};
use crate::engine::intrinsic::{Action, Intrinsic};
use crate::engine::linked::Linked;
use crate::heap::KeyForm;

/// An op's place. For an intrinsic that looks a key up, it is the container's place and then that key.
pub struct Route {
    pub root: Root,
    pub hops: Vec<Hop>,
}

/// From a container to one of its elements.
#[derive(Clone, PartialEq, Eq)]
pub struct Hop {
    /// The slots from the start of the previous element to this container. It is 0 for the first.
    pub offset: u32,
    pub container: TypeId,
    pub selector: Selector,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Selector {
    Index(Operand),
    Key(Vec<Operand>),
}

impl Route {
    /// The route of each op of a function that has one.
    pub fn of_all(program: &Linked, id: FunctionId) -> Table<Label, Option<Self>> {
        let ops = program.code.functions[id].ops.items();
        let decoded = &program.executable.decoded[program.executable.functions[id].entry..];
        ops.iter().zip(decoded).map(|(op, decoded)| Self::of(program, op, decoded.kind)).collect()
    }

    fn of(program: &Linked, op: &Op, root_kind: Kind) -> Option<Self> {
        let Some(Intrinsic { container, action }) = program.intrinsic(op) else {
            return op.place().map(|(place, _)| Self::to(program, place, root_kind));
        };
        let mut route = Self::to(program, &container, root_kind);
        if let Action::Find { key, .. } | Action::Add { key, .. } = action {
            let selector = Selector::Key(key.to_vec());
            route.hops.push(Hop { offset: final_offset(&container), container: container.ty, selector });
        }
        Some(route)
    }

    fn to(program: &Linked, place: &Place, root_kind: Kind) -> Self {
        let shapes = &*program.shapes;
        let mut container = if let Kind::Owned(ty) = root_kind { ty } else { place.ty };
        let mut offset = 0;
        let mut hops = Vec::new();
        for step in &place.steps {
            let selector = match step {
                Step::Index { index, .. } => Selector::Index(*index),
                Step::Key { key, .. } => Selector::Key(key.to_vec()),
            };
            hops.push(Hop { offset, container, selector });
            offset = offset_of(step);
            let entry = &shapes[container].entry;
            let element = &shapes[entry.value.unwrap_or(entry.item)];
            container = element.leaves.get(offset as usize).copied().unwrap_or(container);
        }
        Self { root: place.root, hops }
    }

    /// Whether every key on the way has code of its own.
    pub fn has_flat_keys(&self, program: &Linked) -> bool {
        self.hops.iter().all(|hop| !hop.is_keyed() || program.shapes[hop.container].entry.key != KeyForm::Other)
    }
}

impl Hop {
    pub fn is_keyed(&self) -> bool {
        matches!(self.selector, Selector::Key(_))
    }

    /// The index, or the slots of the key.
    pub fn operands(&self) -> &[Operand] {
        match &self.selector {
            Selector::Index(index) => std::slice::from_ref(index),
            Selector::Key(key) => key,
        }
    }
}

impl Linked {
    pub(super) fn intrinsic<'op>(&self, op: &'op Op) -> Option<Intrinsic<'op>> {
        Intrinsic::of(&self.code, &self.shapes, &self.executable.natives, op)
    }
}

/// The slots from the start of a place's last element to its value.
pub fn final_offset(place: &Place) -> u32 {
    place.steps.last().map_or(0, offset_of)
}

fn offset_of(step: &Step) -> u32 {
    let (Step::Index { offset, .. } | Step::Key { offset, .. }) = *step;
    offset
}
