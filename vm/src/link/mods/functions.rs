//! Copies the functions that a mod's classes and defaults can reach into the linked code.

use super::ops::Rewriter;
use super::{Linker, Linking};
use crate::bytecode::{Function, FunctionId, Id, Label, ModId, PartMut, Table};

impl Linker<'_> {
    /// The id of one of the mod's own functions. Its body is linked later.
    pub(super) fn own_function(&mut self, id: FunctionId) -> Linking<FunctionId> {
        if let Some(&known) = self.ids.functions.get(&id) {
            return Ok(known);
        }
        let function = &self.from.functions[id];
        let declared = Function {
            name: self.qualified(&function.name),
            class: function.class.map(|class| self.class(class)).transpose()?,
            signature: self.signature(&function.signature)?,
            ..Function::default()
        };
        let linked = self.add_function(declared, Some(self.id));
        self.ids.functions.insert(id, linked);
        self.pending.push_back(id);
        Ok(linked)
    }

    /// Adds a function that runs on the account of `owner`.
    pub(super) fn add_function(&mut self, function: Function, owner: Option<ModId>) -> FunctionId {
        let owners = &mut self.out.modding.owners;
        while owners.len() < self.out.functions.len() {
            owners.push(None);
        }
        owners.push(owner);
        self.out.functions.push(function)
    }

    pub(super) fn link_bodies(&mut self) -> Linking {
        while let Some(id) = self.pending.pop_front() {
            self.link_body(id)?;
        }
        Ok(())
    }

    /// An op may become several, or none, so the labels move.
    fn link_body(&mut self, id: FunctionId) -> Linking {
        let from = self.from;
        let function = &from.functions[id];
        let slots = function.slots.items().iter().map(|&kind| self.kind(kind)).collect::<Linking<_>>()?;
        let is_setup = function.class.is_some_and(|class| from.classes[class].setup.contains(&id));
        let mut rewriter =
            Rewriter { linker: self, function, is_setup, slots, ops: Vec::new(), site: function.sites[Label(0)] };
        let mut labels = Table::<Label, Label>::default();
        let mut sites = Vec::new();
        for (op, &site) in function.ops.items().iter().zip(function.sites.items()) {
            labels.push(Label::at(rewriter.ops.len()));
            rewriter.site = site;
            rewriter.rewrite(op.clone()).map_err(|refusal| format!("{refusal}, at {}", from.locate(site)))?;
            sites.resize(rewriter.ops.len(), rewriter.linker.site(site));
        }
        let Rewriter { slots, mut ops, .. } = rewriter;
        for op in &mut ops {
            op.parts_mut(&mut |part| {
                if let PartMut::Label(label) = part {
                    *label = labels[*label];
                }
            });
        }
        let linked = &mut self.out.functions[self.ids.functions[&id]];
        linked.slots = slots;
        linked.ops = ops.into();
        linked.sites = sites.into();
        Ok(())
    }
}
