//! Gives each entry of a graph a function of its own, with a copy of the blocks that it reaches.
//!
//! Entries whose copies would make the graph several times larger share one function instead.

mod shared;

use bpvm_vm::bytecode::{Code, Id, Kind, Label, Op, Root, Slot, Table, Types};
use indexmap::IndexSet;

use self::shared::share;
use super::unresolved::{UnresolvedBody, first_site, jump};
use crate::ir::budget::{Allowance, Budget};
use crate::ir::ops::{copy, each_register, labels, relabel, weight};
use crate::ir::tables::filled;
use crate::ir::{EntryPoint, Exit, GraphBlock, LoweredGraph};

/// How many times its own size the copies of a graph may have.
const MAX_GROWTH: usize = 3;
/// This many ops may be copied, however small the graph is.
const ALWAYS_COPIED: usize = 2_000;

type Reached = IndexSet<Label, foldhash::fast::RandomState>;

/// Takes the graph's entries and blocks, and returns a body for each entry, and for the shared function if there is
/// one.
pub fn split(graph: &mut LoweredGraph, code: &mut Code) -> Vec<UnresolvedBody> {
    let size: usize = graph.blocks.items().iter().map(block_weight).sum();
    // The first entry always fits in this budget, so a function graph, which has only one, is never shared.
    let mut budget = Budget::new(ALWAYS_COPIED + MAX_GROWTH * size);
    let mut bodies = Vec::new();
    let mut separate = Vec::new();
    let mut sharing = Vec::new();
    for entry in std::mem::take(&mut graph.entries) {
        match budget.search(|allowance| reach(graph, entry.block, allowance)) {
            Some(reached) => separate.push((entry, reached)),
            None => sharing.push(entry),
        }
    }
    if !sharing.is_empty() {
        // Code that is in the shared function anyway is worth a second copy only if there is little of it.
        let common =
            Budget::unlimited(|allowance| reach_all(graph, sharing.iter().map(|entry| entry.block), allowance));
        let is_repeat = |(_, reached): &mut (EntryPoint, Reached)| {
            let repeated = reached.iter().filter(|&label| common.contains(label));
            repeated.map(|&label| block_weight(&graph.blocks[label])).sum::<usize>() > ALWAYS_COPIED
        };
        sharing.extend(separate.extract_if(.., is_repeat).map(|(entry, _)| entry));
        let shared = share(graph, &sharing, code, &mut bodies);
        let reached = Budget::unlimited(|allowance| reach(graph, shared.block, allowance));
        separate.push((shared, reached));
    }

    let mut users = filled(graph.blocks.len(), 0);
    for &label in separate.iter().flat_map(|(_, reached)| reached) {
        users[label] += 1;
    }
    let blocks = std::mem::take(&mut graph.blocks);
    let names = filled(graph.registers.len(), None);
    let mut copier = Copier { graph, types: &code.types, blocks, users, names };
    bodies.extend(separate.iter().map(|(entry, reached)| copier.extract(entry, reached)));
    bodies
}

/// The blocks that are reachable from `start`, beginning with `start` itself.
fn reach(graph: &LoweredGraph, start: Label, allowance: &mut Allowance) -> Option<Reached> {
    reach_all(graph, [start], allowance)
}

fn reach_all(
    graph: &LoweredGraph,
    starts: impl IntoIterator<Item = Label>,
    allowance: &mut Allowance,
) -> Option<Reached> {
    let mut reached: Reached = starts.into_iter().chain([graph.finish]).collect();
    let mut next = 0;
    while let Some(&label) = reached.get_index(next) {
        let block = &graph.blocks[label];
        allowance.spend(block_weight(block))?;
        match &block.exit {
            Exit::Op(op) => labels(op, |label| reached.extend([label])),
            Exit::Sequence { first, then } => reached.extend([*first, *then]),
            Exit::EndChain => {}
        }
        next += 1;
    }
    Some(reached)
}

fn block_weight(block: &GraphBlock) -> usize {
    let exit = match &block.exit {
        Exit::Op(Op::Switch { cases, .. }) => cases.len(),
        Exit::Op(op) => weight(op),
        _ => 0,
    };
    1 + exit + block.body.iter().map(|(op, _)| 1 + weight(op)).sum::<usize>()
}

struct Copier<'a> {
    graph: &'a LoweredGraph,
    types: &'a Types,
    blocks: Table<Label, GraphBlock>,
    /// How many entries have yet to copy each block.
    users: Table<Label, usize>,
    /// Each register's number in the body that is being made.
    names: Table<Slot, Option<Slot>>,
}

impl Copier<'_> {
    /// Copies an entry's blocks. A new first block moves the arguments into the registers in which the graph expects
    /// them.
    fn extract(&mut self, entry: &EntryPoint, reached: &Reached) -> UnresolvedBody {
        let new = |label| Label::at(reached.get_index_of(&label).expect("every successor was reached") + 1);
        let mut blocks = vec![jump(Vec::new(), new(entry.block), first_site(&self.blocks[entry.block]))];
        blocks.extend(reached.iter().map(|&label| self.copy(label, new)));

        let mut params = entry.params.clone();
        let origins = self.renumber(&mut blocks, &mut params);
        let mut registers: Table<Slot, Kind> = origins.items().iter().map(|&slot| self.graph.registers[slot]).collect();
        let GraphBlock { body, site, .. } = &mut blocks[0];
        for param in &mut params {
            if !matches!(registers[*param], Kind::Ref(_)) {
                let argument = registers.push(registers[*param]);
                body.push((copy(*param, argument), *site));
                *param = argument;
            }
        }
        let finish = new(self.graph.finish);
        UnresolvedBody { function: entry.function, params, registers, blocks: blocks.into(), finish, origins }
    }

    fn copy(&mut self, label: Label, new: impl Fn(Label) -> Label) -> GraphBlock {
        self.users[label] -= 1;
        let GraphBlock { body, exit, site } = &mut self.blocks[label];
        let body = if self.users[label] == 0 { std::mem::take(body) } else { body.clone() };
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
    fn renumber(&mut self, blocks: &mut [GraphBlock], params: &mut [Slot]) -> Table<Slot, Slot> {
        let mut used = Vec::new();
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
                for offset in 0..self.types.width(place.ty) {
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
