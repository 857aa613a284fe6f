//! Gives each entry of a graph a function of its own, with a copy of the blocks that it reaches.
//!
//! Entries whose copies would make the graph several times larger share one function instead.

mod reach;
mod shared;

use bpvm_vm::bytecode::{Code, Id, Kind, Label, Op, Root, Slot, Table, Types};

use self::reach::Reach;
use self::shared::share;
use super::unresolved::{UnresolvedBody, first_site, jump};
use crate::ir::body::ENTRY;
use crate::ir::budget::Budget;
use crate::ir::ops::{copy, each_register, relabel};
use crate::ir::tables::filled;
use crate::ir::{EntryPoint, Exit, GraphBlock, LoweredGraph};

/// How many times its own size the copies of a graph may have.
const MAX_GROWTH: usize = 3;
/// This many ops may be copied, however small the graph is.
const ALWAYS_COPIED: usize = 1_500;

/// Takes the graph's entries and ops, and gives `finish` a body for each entry, and for the shared function if there
/// is one. They are made one at a time, so that only one is ever in this form.
pub fn split(graph: &mut LoweredGraph, code: &mut Code, mut finish: impl FnMut(UnresolvedBody, &mut Code)) {
    let entries = std::mem::take(&mut graph.entries);
    let (mut separate, sharing) = partition(graph, entries);
    if !sharing.is_empty() {
        let mut stubs = Vec::new();
        let entry = share(graph, &sharing, code, &mut stubs);
        let blocks = Budget::unlimited(|allowance| Reach::new(graph).search([entry.block], allowance));
        separate.push(SeparateEntry { entry, blocks });
        for stub in stubs {
            finish(stub, code);
        }
    }

    let mut users = filled(graph.blocks.len(), 0);
    for &label in separate.iter().flat_map(|entry| &entry.blocks) {
        users[label] += 1;
    }
    let labels = filled(graph.blocks.len(), ENTRY);
    let names = filled(graph.registers.len(), None);
    let mut copier = Copier { graph, users, labels, names };
    for entry in separate {
        finish(copier.extract(entry, &code.types), code);
    }
}

/// An entry that gets a copy of the blocks that it reaches.
struct SeparateEntry {
    entry: EntryPoint,
    blocks: Vec<Label>,
}

/// Divides the entries into those that get copies, and those that share a function.
fn partition(graph: &LoweredGraph, entries: Vec<EntryPoint>) -> (Vec<SeparateEntry>, Vec<EntryPoint>) {
    let mut reach = Reach::new(graph);
    let size: usize = reach.weights.items().iter().sum();
    // The first entry always fits in this budget, so a function graph, which has only one, is never shared.
    let mut budget = Budget::new(ALWAYS_COPIED + MAX_GROWTH * size);
    let mut separate = Vec::new();
    let mut sharing = Vec::new();
    for entry in entries {
        match budget.search(|allowance| reach.search([entry.block], allowance)) {
            Some(blocks) => separate.push(SeparateEntry { entry, blocks }),
            None => sharing.push(entry),
        }
    }
    if !sharing.is_empty() {
        // Code that is in the shared function anyway is worth a second copy only if there is little of it.
        Budget::unlimited(|allowance| reach.search(sharing.iter().map(|entry| entry.block), allowance));
        let is_repeat = |entry: &mut SeparateEntry| {
            let repeated = entry.blocks.iter().filter(|&&label| reach.has_found(label));
            repeated.map(|&label| reach.weights[label]).sum::<usize>() > ALWAYS_COPIED
        };
        sharing.extend(separate.extract_if(.., is_repeat).map(|repeat| repeat.entry));
    }
    (separate, sharing)
}

struct Copier<'a> {
    graph: &'a mut LoweredGraph,
    /// How many entries have yet to copy each block.
    users: Table<Label, u32>,
    /// Each block's label in the body that is being made.
    labels: Table<Label, Label>,
    /// Each register's number in the body that is being made.
    names: Table<Slot, Option<Slot>>,
}

impl Copier<'_> {
    /// Copies an entry's blocks. A new first block moves the arguments into the registers in which the graph expects
    /// them.
    fn extract(&mut self, SeparateEntry { entry, blocks: reached }: SeparateEntry, types: &Types) -> UnresolvedBody {
        for (&old, new) in reached.iter().zip(1..) {
            self.labels[old] = Label(new);
        }
        let mut blocks = Vec::with_capacity(1 + reached.len());
        blocks.push(jump(Vec::new(), self.labels[entry.block], first_site(&self.graph.blocks[entry.block])));
        blocks.extend(reached.into_iter().map(|label| self.copy(label)));

        let mut params = entry.params;
        let origins = self.renumber(&mut blocks, &mut params, types);
        let mut registers: Table<Slot, Kind> = origins.items().iter().map(|&slot| self.graph.registers[slot]).collect();
        let GraphBlock { body, site, .. } = &mut blocks[0];
        for param in &mut params {
            if !matches!(registers[*param], Kind::Ref(_)) {
                let argument = registers.push(registers[*param]);
                body.push((copy(*param, argument), *site));
                *param = argument;
            }
        }
        let finish = self.labels[self.graph.finish];
        UnresolvedBody { function: entry.function, params, registers, blocks: blocks.into(), finish, origins }
    }

    fn copy(&mut self, label: Label) -> GraphBlock {
        self.users[label] -= 1;
        let GraphBlock { body: original, exit, site } = &mut self.graph.blocks[label];
        // The exit will join the other ops.
        let mut body = Vec::with_capacity(original.len() + 1);
        if self.users[label] == 0 {
            body.extend(std::mem::take(original));
        } else {
            body.extend_from_slice(original);
        }
        let new = |label| self.labels[label];
        let mut exit = exit.clone();
        match &mut exit {
            Exit::Op(op) => relabel(op, new),
            Exit::Sequence { first, then } => {
                *first = new(*first);
                *then = new(*then);
            }
            Exit::EndChain => {}
        }
        GraphBlock { body, exit, site: *site }
    }

    /// Renumbers the registers in use from zero. They keep their order, so consecutive ones stay consecutive. Returns
    /// the old numbers.
    fn renumber(&mut self, blocks: &mut [GraphBlock], params: &mut [Slot], types: &Types) -> Table<Slot, Slot> {
        let mut used = Vec::with_capacity(blocks.len() * 4);
        let mut note = |slot: Slot| {
            if self.names[slot].replace(slot).is_none() {
                used.push(slot);
            }
        };
        for &param in params.iter() {
            note(param);
        }
        for op in ops_mut(blocks) {
            each_register(op, |slot| note(*slot));
            if let Op::Borrow { place, .. } = op
                && let Root::Slot(first) = place.root
            {
                for offset in 0..types.width(place.ty) {
                    note(Slot::at(first.index() + offset));
                }
            }
        }
        used.sort_unstable();
        let origins: Table<Slot, Slot> = used.into();
        for (new, &old) in origins.iter() {
            self.names[old] = Some(new);
        }
        let rename = |slot: &mut Slot| *slot = self.names[*slot].unwrap_or(*slot);
        for op in ops_mut(blocks) {
            each_register(op, rename);
        }
        for param in params {
            rename(param);
        }
        for &old in origins.items() {
            self.names[old] = None;
        }
        origins
    }
}

fn ops_mut(blocks: &mut [GraphBlock]) -> impl Iterator<Item = &mut Op> {
    blocks.iter_mut().flat_map(|GraphBlock { body, exit, .. }| {
        body.iter_mut().map(|(op, _)| op).chain(if let Exit::Op(op) = exit { Some(op) } else { None })
    })
}
