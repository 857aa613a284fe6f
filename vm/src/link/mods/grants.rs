//! Decides which of the host's and the library's nodes a mod may use.

use std::collections::BTreeSet;

use super::{Linker, Linking};
use crate::bytecode::{Code, Extern, ExternId, Native, NativeId, Param, Type};
use crate::link::Catalog;
use crate::node_table::{Body, Effect};

/// The nodes that change the world, but nothing in it that is not the mod's own. Any other that changes it needs a grant.
const HARMLESS: &[&str] = &[
    "ArrayRandom",
    "ArrayShuffle",
    "Assert",
    "ClearAndResetTimer",
    "ClearTimer",
    "ClearTimers",
    "PauseTimer",
    "PrintString",
    "SetTimerByEvent",
    "UnpauseTimer",
];

/// The nodes that change their last input, an object. Without a grant, that must be the mod's own.
const ON_TARGET: &[&str] = &["SetActorTickInterval", "SetCustomTimeDilation", "SetTickGroup", "SetTickableWhenPaused"];

/// The names that a host must grant before it can load a mod with this code.
pub fn needs<'c>(code: &'c Code, catalog: &Catalog) -> BTreeSet<&'c str> {
    let natives = code.natives.items().iter().filter(|native| needs_grant(native, catalog)).map(|native| &*native.node);
    natives.chain(code.externs.items().iter().map(|node| &*node.name)).collect()
}

fn needs_grant(native: &Native, catalog: &Catalog) -> bool {
    let name = &*native.node;
    let form = catalog.get(name).and_then(|node| node.forms.get(native.form as usize));
    let changes_world = form.is_some_and(|form| matches!(form.body, Body::Native { effect: Effect::ChangesWorld, .. }));
    changes_world && !HARMLESS.contains(&name) && !ON_TARGET.contains(&name) && !name.starts_with("Random")
}

impl Linker<'_> {
    /// Whether the host has granted this name, or the class of which it is a member.
    pub(super) fn is_granted(&self, name: &str) -> bool {
        self.grants.contains(name) || name.split_once('.').is_some_and(|(class, _)| self.grants.contains(class))
    }

    /// Whether the node's last input must be the mod's own object.
    pub(super) fn is_kept_to_own_target(&self, native: NativeId) -> bool {
        let name = &*self.from.natives[native].node;
        ON_TARGET.contains(&name) && !self.is_granted(name)
    }

    pub(super) fn native(&mut self, id: NativeId) -> Linking<NativeId> {
        if let Some(&known) = self.ids.natives.get(&id) {
            return Ok(known);
        }
        let native = &self.from.natives[id];
        if needs_grant(native, self.catalog) {
            self.require_grant(&native.node)?;
        }
        let linked = Native {
            params: self.types(&native.params)?,
            inputs: self.types(&native.inputs)?,
            outputs: self.types(&native.outputs)?,
            ..native.clone()
        };
        let linked = self.out.natives.push(linked);
        self.ids.natives.insert(id, linked);
        Ok(linked)
    }

    pub(super) fn host_node(&mut self, id: ExternId) -> Linking<ExternId> {
        if let Some(&known) = self.ids.externs.get(&id) {
            return Ok(known);
        }
        let node = &self.from.externs[id];
        self.require_grant(&node.name)?;
        // Only a delegate that is an operand can be vetted.
        let types = &self.from.types;
        let hides_delegate =
            |pin: &Param| (pin.by_ref || !matches!(types[pin.ty], Type::Delegate(_))) && types.holds_delegate(pin.ty);
        if node.signature.params.iter().any(hides_delegate) {
            return Err(format!("a mod cannot use `{}`, which takes a delegate inside another value", node.name));
        }
        let linked = Extern {
            class: node.class.map(|class| self.class(class)).transpose()?,
            signature: self.signature(&node.signature)?,
            site: self.site(node.site),
            ..node.clone()
        };
        let linked = self.out.externs.push(linked);
        self.ids.externs.insert(id, linked);
        Ok(linked)
    }

    fn require_grant(&self, name: &str) -> Linking {
        if self.is_granted(name) { Ok(()) } else { Err(format!("it has not been granted `{name}`")) }
    }
}
