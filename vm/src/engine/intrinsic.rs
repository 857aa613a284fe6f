//! Recognises the library nodes that inner loops use most, on elements, keys and values of one plain slot. The threaded
//! handlers and native code do their common cases without calling the node.
#![forbid(unsafe_code)]

use crate::bytecode::{Code, NativeId, Op, Operand, Place, Root, Slot, Table};
use crate::heap::{Form, Shapes};
use crate::native::LinkedNative;
use crate::node_table::NodeTag;

/// A call of such a node, taken apart.
pub struct Intrinsic {
    /// The array, set or map.
    pub container: Place,
    pub action: Action,
}

/// What the node does to its container.
#[derive(Clone, Copy)]
pub enum Action {
    /// Exchanges the elements at two indices.
    Swap(Operand, Operand),
    Push {
        item: Operand,
        index: Slot,
    },
    /// A map's value, or 0, is written before `found`.
    Find {
        key: Operand,
        value: Option<Slot>,
        found: Slot,
    },
    /// A set's value is 0.
    Add {
        key: Operand,
        value: Operand,
    },
    Remove {
        key: Operand,
        found: Slot,
    },
}

impl Intrinsic {
    pub fn of(code: &Code, shapes: &Shapes, natives: &Table<NativeId, LinkedNative>, op: &Op) -> Option<Self> {
        let Op::Native { results, native, subject, args } = op else { return None };
        let tag = natives[*native].tag?;
        let native = &code.natives[*native];
        let ty = *native.inputs.first()?;
        let shape = &shapes[ty];
        let entry = &shape.entry;
        if entry.item_width != 1 || !entry.owned.is_empty() {
            return None;
        }
        // The container is the first argument, unless it is passed by reference.
        let rest = args.get(usize::from(subject.is_none())..)?;
        let is_keyed = shape.form == Form::Sparse && shapes[entry.item].bitwise;
        let has_one_value = entry.value.is_none_or(|value| shapes[value].width() == 1);
        // A struct's default may not be zero.
        let is_scalar = entry.value.is_some_and(|value| shapes[value].form != Form::Struct);
        let action = match (tag, rest, &**results) {
            (NodeTag::ArraySwap, &[a, b], []) if shape.form == Form::Array => Action::Swap(a, b),
            (NodeTag::ArrayAdd, &[item], &[index]) if shape.form == Form::Array => Action::Push { item, index },
            _ if !(is_keyed && has_one_value) => return None,
            (NodeTag::Contains, &[key], &[found]) => Action::Find { key, value: None, found },
            (NodeTag::MapFind, &[key], &[value, found]) if is_scalar => Action::Find { key, value: Some(value), found },
            (NodeTag::SetAdd, &[key], []) => Action::Add { key, value: Operand::ZERO },
            (NodeTag::MapAdd, &[key, value], []) => Action::Add { key, value },
            (NodeTag::SetRemove | NodeTag::MapRemove, &[key], &[found]) => Action::Remove { key, found },
            _ => return None,
        };
        let container = match (subject, args[0]) {
            (Some(place), _) => Place { ty, ..place.clone() },
            (None, Operand::Slot(slot)) => Place { root: Root::Slot(slot), steps: Vec::new(), ty },
            (None, Operand::Var(var)) => Place { root: Root::Var(var), steps: Vec::new(), ty },
            (None, _) => return None,
        };
        Some(Self { container, action })
    }
}
