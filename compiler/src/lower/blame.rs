//! Makes a warning about a missing place name the node that is to blame.
//!
//! A place is followed by one op, of the node that finally reads or writes it. But its handle and its indices may have been
//! wired at other nodes: at a `Get`, or on a macro's pin. Such a part is read into a register of its own, by which the op
//! finds that node again.

use bpvm_vm::bytecode::{Op, Operand, Root, SiteId, Step, ThinVec, TypeId};

use super::emit::Emitter;

impl Emitter<'_, '_, '_> {
    /// If another node wired this value, copies it to new registers and records that node as their origin. Returns the
    /// slots to use.
    pub fn trace_origin(&mut self, wired_at: Option<SiteId>, ty: TypeId, slots: ThinVec<Operand>) -> ThinVec<Operand> {
        let Some(origin) = wired_at.filter(|&origin| origin != self.site) else { return slots };
        let copy = self.copy_to_new(ty, &slots);
        self.origins.insert(copy.first, origin);
        self.operands(copy)
    }

    /// The node that wired the value in this operand, unless it is the current node.
    pub fn origin(&self, operand: Operand) -> Option<SiteId> {
        let Operand::Slot(slot) = operand else { return None };
        self.origins.get(&slot).copied()
    }

    /// The site that a new op comes from.
    pub fn site_of(&mut self, op: &Op) -> SiteId {
        // A property of the host is not a place. Its getter and setter take the handle first.
        if let Op::Host { args, .. } = op {
            return args.first().and_then(|&target| self.origin(target)).unwrap_or(self.site);
        }
        if self.origins.is_empty() {
            return self.site;
        }
        let Some((place, _)) = op.place() else { return self.site };
        let root = if let Root::Object(object, _) = place.root { Some(object) } else { None };
        let steps = place.steps.iter().map(|step| match step {
            Step::Index { index, .. } => Some(*index),
            Step::Key { key, .. } => key.first().copied(),
        });
        let parts = std::iter::once(root).chain(steps);
        let origins: Vec<_> = parts.map(|part| part.and_then(|part| self.origin(part)).unwrap_or(self.site)).collect();
        if origins.iter().all(|&origin| origin == self.site) {
            return self.site;
        }
        self.tables.site_with_origins(self.site, origins)
    }
}
