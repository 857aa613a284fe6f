//! Puts a copy of a callee's body in the place of one call.

use bpvm_vm::bytecode::{FunctionId, Id, Label, Op, Operand, Root, SiteId, Slot};
use foldhash::HashMap;

use super::Ledger;
use crate::ir::body::{BasicBlock, Body};
use crate::ir::ops::{copy, each_register, relabel};
use crate::opt::cells::root_after;

/// One call that is being replaced.
pub struct InlinedCall<'a, 'l> {
    pub callee: &'a Body,
    pub args: &'a [Operand],
    pub results: &'a [Slot],
    /// The place behind each `ref` parameter.
    pub aliases: &'a [(Slot, Root)],
    pub sites: InlinedSites<'a, 'l>,
}

impl InlinedCall<'_, '_> {
    /// Ends the block `label` with a jump to a copy of the callee. Returns the empty block at which the caller goes on.
    pub fn append_to(mut self, body: &mut Body, label: Label) -> Label {
        let first_register = body.registers.len() as u32;
        let call = self.sites.call;
        for &kind in self.callee.registers.kinds.items() {
            body.registers.add(kind);
        }
        let start = Label::at(body.blocks.len());
        let end = Label::at(start.index() + self.callee.blocks.len());

        let params = self.callee.params.iter().zip(self.args);
        let by_value = params.filter(|(param, _)| self.alias(**param).is_none());
        let moves = by_value.map(|(param, &arg)| copy(Slot(first_register + param.0), arg));
        body.blocks[label].ops.extend(moves.chain([Op::Jump { target: start }]).map(|op| (op, call)));

        for block in self.callee.blocks.items() {
            let mut ops = Vec::new();
            for (op, site) in &block.ops {
                let mut op = self.adapt(op, first_register);
                relabel(&mut op, |label| Label(start.0 + label.0));
                if let Op::Return { values } = op {
                    ops.extend(self.results.iter().zip(values).map(|(&result, value)| (copy(result, value), call)));
                    ops.push((Op::Jump { target: end }, call));
                } else {
                    ops.push((op, self.sites.copy(*site)));
                }
            }
            body.blocks.push(BasicBlock { ops });
        }
        body.blocks.push(BasicBlock::default())
    }

    fn alias(&self, param: Slot) -> Option<Root> {
        self.aliases.iter().find(|(other, _)| *other == param).map(|&(_, root)| root)
    }

    /// Rewrites an op of the callee to use the caller's registers and places.
    fn adapt(&self, op: &Op, first_register: u32) -> Op {
        let mut adapted = op.clone();
        each_register(&mut adapted, |slot| slot.0 += first_register);
        if let Some((original, _)) = op.place()
            && let Root::Ref(param, offset) = original.root
            && let (Some(root), Some(place)) = (self.alias(param), adapted.place_mut())
        {
            place.root = root_after(root, offset);
        }
        if let Op::Call { args, .. } = &mut adapted {
            // Where the callee passes a `ref` parameter on, pass the caller's own alias.
            for arg in args {
                let is_passed =
                    |&param: &Slot| *arg == Slot(first_register + param.0).into() && self.alias(param).is_some();
                if let Some(position) = self.callee.params.iter().position(is_passed) {
                    *arg = self.args[position];
                }
            }
        }
        adapted
    }
}

/// Copies of the callee's sites that say where it was called from.
pub struct InlinedSites<'a, 'l> {
    call: SiteId,
    callee: FunctionId,
    ledger: &'a mut Ledger<'l>,
    copies: HashMap<SiteId, SiteId>,
}

impl<'a, 'l> InlinedSites<'a, 'l> {
    pub fn new(call: SiteId, callee: FunctionId, ledger: &'a mut Ledger<'l>) -> Self {
        Self { call, callee, ledger, copies: HashMap::default() }
    }

    fn copy(&mut self, site: SiteId) -> SiteId {
        if let Some(&copy) = self.copies.get(&site) {
            return copy;
        }
        let caller = self.ledger.sites[site].called_from.map_or(self.call, |caller| self.copy(caller));
        let copy = self.ledger.copy_site(self.callee, site, caller);
        self.copies.insert(site, copy);
        copy
    }
}
