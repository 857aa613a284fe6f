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
/// So many ops may always be copied.
const ALWAYS_COPIED: usize = 2_000;

type Reached = IndexSet<Label, foldhash::fast::RandomState>;

pub fn split(graph: &mut LoweredGraph, code: &mut Code) -> Vec<UnresolvedBody> {
    let size: usize = graph.blocks.items().iter().map(block_weight).sum();
    // The first entry always fits, so a function never shares.
    let mut budget = Budget::new(ALWAYS_COPIED + MAX_GROWTH * size);
    let (mut bodies, mut separate, mut sharing) = (Vec::new(), Vec::new(), Vec::new());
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
    separate.iter().flat_map(|(_, reached)| reached).for_each(|&label| users[label] += 1);
    let blocks = std::mem::take(&mut graph.blocks);
    let names = filled(graph.registers.len(), None);
    let mut copier = Copier { graph, types: &code.types, blocks, users, names };
    bodies.extend(separate.iter().map(|(entry, reached)| copier.extract(entry, reached)));
    bodies
}

/// The blocks that can run after `start`, which is the first of them.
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
    /// Each register's number in the draft that is being made.
    names: Table<Slot, Option<Slot>>,
}

impl Copier<'_> {
    /// Copies the blocks behind a new first one, which moves the arguments to where the graph wants them.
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
                body.push((copy(std::mem::replace(param, argument), argument), *site));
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
            Exit::Sequence { first, then } => (*first, *then) = (new(*first), new(*then)),
            Exit::EndChain => {}
        }
        GraphBlock { body, exit, site: *site }
    }

    /// Numbers the registers in use from zero, in their old order so that neighbours stay so. Returns the old numbers.
    fn renumber(&mut self, blocks: &mut [GraphBlock], params: &mut [Slot]) -> Table<Slot, Slot> {
        let mut used = Vec::new();
        let mut note = |slot: Slot| used.extend(self.names[slot].replace(slot).is_none().then_some(slot));
        params.iter().for_each(|&param| note(param));
        for op in ops_mut(blocks) {
            each_register(op, |slot| note(*slot));
            if let Op::Borrow { place, .. } = op
                && let Root::Slot(first) = place.root
            {
                (0..self.types.width(place.ty)).for_each(|offset| note(Slot::at(first.index() + offset)));
            }
        }
        used.sort_unstable();
        let origins: Table<Slot, Slot> = used.into();
        origins.iter().for_each(|(new, &old)| self.names[old] = Some(new));
        let rename = |slot: &mut Slot| *slot = self.names[*slot].unwrap_or(*slot);
        ops_mut(blocks).for_each(|op| each_register(op, rename));
        params.iter_mut().for_each(rename);
        origins.items().iter().for_each(|&old| self.names[old] = None);
        origins
    }
}

fn ops_mut(blocks: &mut [GraphBlock]) -> impl Iterator<Item = &mut Op> {
    blocks.iter_mut().flat_map(|GraphBlock { body, exit, .. }| {
        body.iter_mut().map(|(op, _)| op).chain(if let Exit::Op(op) = exit { Some(op) } else { None })
    })
}
