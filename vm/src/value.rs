//! Values as a host holds them, and calls by name that take and give them.

use crate::code::{Bits, Type, TypeId};
use crate::error::Error;
use crate::exec::Machine;
use crate::heap::View;
use crate::program::Linked;
use crate::world::{Handle, State};

/// A weak handle to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object(pub(crate) Handle);

/// An argument or output of a call by name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A `Bool`.
    Bool(bool),
    /// An `Int`.
    Int(i32),
    /// An `Int64`.
    Int64(i64),
    /// A `Float`.
    Float(f64),
    /// A `String`.
    String(String),
    /// An `Array`.
    Array(Vec<Value>),
}

pub(crate) fn call(
    program: &Linked,
    state: &mut State,
    object: Object,
    name: &str,
    args: &[Value],
) -> Result<Vec<Value>, Error> {
    let instance = state.objects.remains(object.0).ok_or(Error::Gone)?;
    let (class, this) = (instance.class, instance.vars.as_ptr());
    let mut methods = program.code.methods.iter();
    let found = methods.find(|(_, method)| method.name == name && program.layout.is_a(class, method.owner));
    let (id, method) = found.ok_or_else(|| Error::Unknown(format!("there is no event or function `{name}`")))?;
    let slots = method.signature.params.iter().zip(args).map(|(param, arg)| match (param.ty, arg) {
        _ if param.by_ref => None,
        (TypeId::BOOL, Value::Bool(value)) => Some(value.to_slot()),
        (TypeId::INT, Value::Int(value)) => Some(value.to_slot()),
        (TypeId::INT64, Value::Int64(value)) => Some(value.to_slot()),
        (TypeId::FLOAT, Value::Float(value)) => Some(value.to_slot()),
        _ => None,
    });
    let slots = slots.collect::<Option<Vec<u64>>>().filter(|_| args.len() == method.signature.params.len());
    let slots = slots.ok_or_else(|| Error::Mismatch(format!("the arguments do not suit `{name}`")))?;
    let Some(function) = program.layout.classes[class].function(id) else { return Ok(Vec::new()) };
    let take = |_: &State, mut slots: &[u64]| {
        let outputs = method.signature.outputs.iter().map(|output| {
            // SAFETY: these are the function's outputs, in order.
            let view = unsafe { View::new(&program.shapes, output.ty, slots.as_ptr()) };
            slots = &slots[view.slots().len()..];
            Value::of(program, view)
        });
        outputs.collect::<Result<Vec<_>, _>>()
    };
    // SAFETY: the function is the class's for this method, whose parameters the slots are.
    unsafe { Machine::new(program, state).enter(function, this, &slots, take) }.map_err(Error::Fault)?
}

impl Value {
    fn of(program: &Linked, view: View<'_>) -> Result<Self, Error> {
        Ok(match program.code.types[view.ty()] {
            Type::Bool => Self::Bool(view.get()),
            Type::Int => Self::Int(view.get()),
            Type::Int64 => Self::Int64(view.get()),
            Type::Float => Self::Float(view.get()),
            Type::String => Self::String(view.text().to_owned()),
            Type::Array(_) => {
                Self::Array(view.array().iter().map(|item| Self::of(program, item)).collect::<Result<_, _>>()?)
            }
            _ => return Err(Error::Mismatch(format!("a `{}` is no `Value`", program.code.spell(view.ty())))),
        })
    }
}
