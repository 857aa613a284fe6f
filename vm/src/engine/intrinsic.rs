//! Recognises the library nodes that inner loops use most. The threaded handlers and native code do their common cases without
//! calling the node.
#![forbid(unsafe_code)]

use crate::bytecode::{Code, NativeId, Op, Operand, Place, Root, Slot, Table};
use crate::heap::{Form, KeyForm, Shapes};
use crate::native::LinkedNative;
use crate::node_table::NodeTag;

/// A call of such a node, taken apart.
pub struct Intrinsic<'op> {
    /// The array, set or map.
    pub container: Place,
    pub action: Action<'op>,
}

/// What the node does to its container. Every key is flat: it has a [`KeyForm`] with code of its own.
#[derive(Clone, Copy)]
#[cfg_attr(
    not(feature = "jit"),
    expect(dead_code, reason = "the threaded handlers take keys and values from their inputs")
)]
pub enum Action<'op> {
    /// Exchanges the elements at two indices. They are one plain slot each.
    Swap(Operand, Operand),
    /// The item has at least one slot.
    Push {
        item: &'op [Operand],
        index: Slot,
    },
    /// A map's value, or its type's default, is written before `found`. For `Contains`, `value` is empty.
    Find {
        key: &'op [Operand],
        value: &'op [Slot],
        found: Slot,
    },
    /// A set's value is empty.
    Add {
        key: &'op [Operand],
        value: &'op [Operand],
    },
    Remove {
        key: &'op [Operand],
        found: Slot,
    },
}

impl<'op> Intrinsic<'op> {
    pub fn of(code: &Code, shapes: &Shapes, natives: &Table<NativeId, LinkedNative>, op: &'op Op) -> Option<Self> {
        let Op::Native { results, native, subject, args } = op else { return None };
        let tag = natives[*native].tag?;
        let ty = *code.natives[*native].inputs.first()?;
        let shape = &shapes[ty];
        let entry = &shape.entry;
        // The container is the first argument, unless it is passed by reference.
        let rest = args.get(usize::from(subject.is_none())..)?;
        let action = match (shape.form, tag, rest, &**results) {
            (Form::Array, NodeTag::ArraySwap, &[a, b], []) if entry.item_width == 1 && entry.owned.is_empty() => {
                Action::Swap(a, b)
            }
            (Form::Array, NodeTag::ArrayAdd, item @ [_, ..], &[index]) => Action::Push { item, index },
            _ if shape.form != Form::Sparse || entry.key == KeyForm::Other => return None,
            (_, NodeTag::Contains | NodeTag::MapFind, key, &[ref value @ .., found]) => {
                Action::Find { key, value, found }
            }
            (_, NodeTag::SetAdd | NodeTag::MapAdd, entry_slots, []) => {
                let (key, value) = entry_slots.split_at(entry.item_width);
                Action::Add { key, value }
            }
            (_, NodeTag::SetRemove | NodeTag::MapRemove, key, &[found]) => Action::Remove { key, found },
            _ => return None,
        };
        let container = match (subject, args[0]) {
            (Some(place), _) => Place { ty, ..place.clone() },
            (None, Operand::Slot(slot)) => Place { root: Root::Slot(slot), steps: [].into(), ty },
            (None, Operand::Var(var)) => Place { root: Root::Var(var), steps: [].into(), ty },
            (None, _) => return None,
        };
        Some(Self { container, action })
    }
}
