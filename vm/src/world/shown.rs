//! A value as an observer sees it: a node's input or output, or an object's variable.

use foldhash::HashSet;

use super::fingerprint::fingerprint;
use super::instances::Handle;
use super::objects::FieldRef;
use super::state::State;
use crate::bytecode::{FieldId, Type, TypeId};
use crate::heap::View;
use crate::schema::Schema;

/// A value that an observer may look at.
///
/// ```
/// fn dump(seen: &bpvm_vm::Observation<'_>, object: bpvm_vm::Object) {
///     seen.variables(object).for_each(|(name, value)| println!("{name} = {}", value.text(80)));
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    program: &'a Schema,
    state: &'a State,
    content: Content<'a>,
}

#[derive(Clone, Copy)]
enum Content<'a> {
    /// The value on a pin. A string may come in two parts that were never joined; otherwise `suffix` is an empty
    /// string.
    Value {
        value: View<'a>,
        suffix: View<'a>,
    },
    Variable(FieldRef<'a>),
}

impl<'a> Shown<'a> {
    pub(super) fn of_value(program: &'a Schema, state: &'a State, value: View<'a>, suffix: View<'a>) -> Self {
        Self { program, state, content: Content::Value { value, suffix } }
    }

    /// Returns `None` if the object has been freed, or has no such field.
    pub(crate) fn of_variable(program: &'a Schema, state: &'a State, object: Handle, field: FieldId) -> Option<Self> {
        let variable = state.objects.field(program, object, field)?;
        Some(Self { program, state, content: Content::Variable(variable) })
    }

    /// Whether it is a variable, and this is the address of one of its slots.
    pub(crate) fn has_slot(&self, slot: *const u64) -> bool {
        matches!(self.content, Content::Variable(variable) if variable.has_slot(slot))
    }

    /// The value as `PrintString` would show it. Past `most_bytes` it is cut, and ends in `…`.
    pub fn text(&self, most_bytes: usize) -> String {
        let preview = |parts: &[View<'_>]| self.state.preview(self.program, parts, most_bytes);
        match self.content {
            Content::Value { value, suffix } => preview(&[value, suffix]),
            Content::Variable(variable) => variable.with_view(|value| preview(&[value])),
        }
    }

    /// A hash of a variable's whole value, unless it is too large to hash at every write.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> Option<u64> {
        match self.content {
            Content::Value { value, .. } => fingerprint(value),
            Content::Variable(variable) => variable.with_view(fingerprint),
        }
    }

    /// Whether a value of its type can hold a handle, so that its text may change when an object dies.
    #[doc(hidden)]
    pub fn may_name_objects(&self) -> bool {
        let types = &self.program.code.types;
        let mut pending = vec![self.ty()];
        let mut seen = HashSet::default();
        while let Some(ty) = pending.pop() {
            match &types[ty] {
                Type::Object(_) | Type::Delegate(_) => return true,
                Type::Struct { members, .. } if seen.insert(ty) => pending.extend(members.iter().map(|each| each.ty)),
                &(Type::Array(item) | Type::Set(item)) => pending.push(item),
                &Type::Map(key, value) => pending.extend([key, value]),
                _ => {}
            }
        }
        false
    }

    fn ty(&self) -> TypeId {
        match self.content {
            Content::Value { value, .. } => value.ty(),
            Content::Variable(variable) => variable.ty(),
        }
    }
}

impl std::fmt::Debug for Shown<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.text(200).fmt(f)
    }
}
