//! Finds each native of the code in the library, and checks that the two agree on its pins.

use super::rule::{Check, ensure};
use crate::bytecode::{Code, Native, TypeId};
use crate::node_table::{Body, Effect, NodeTable, NodeTag, Pin};

/// What the catalog has for a native.
pub struct Resolved {
    /// The index of its function among those registered with the node table.
    pub index: usize,
    pub effect: Effect,
    pub tag: Option<NodeTag>,
    /// Which input is `ref`.
    pub subject: Option<usize>,
}

pub fn resolve(code: &Code, catalog: &NodeTable, native: &Native) -> Check<Resolved> {
    let node = catalog.get(&native.node).ok_or("the library has no such node")?;
    let form = node.forms.get(native.form as usize).ok_or("the library has no such form of it")?;
    let Body::Native { index, effect } = form.body else { return Err("it is not native") };
    let agree = |pins: &[Pin], types: &[TypeId]| {
        let fits = |(pin, &ty): (&Pin, &TypeId)| pin.ty.matches(ty, &native.params, &code.types);
        pins.len() == types.len() && pins.iter().zip(types).all(fits)
    };
    ensure(native.params.iter().all(|&ty| code.types.get(ty).is_some()), "a type parameter names no type")?;
    ensure(
        agree(&form.inputs, &native.inputs) && agree(&form.outputs, &native.outputs),
        "the library's has other pins",
    )?;
    Ok(Resolved { index, effect, tag: node.tag, subject: form.inputs.iter().position(|pin| pin.by_ref) })
}
