//! Inlining: replaces calls on Self to small functions with copies of their bodies.

use bpvm_vm::bytecode::{
    Callee, FunctionId, Id, Kind, Label, Op, Operand, Receiver, Root, Site, SiteId, Slot, Table, Types,
};
use foldhash::{HashMap, HashSet};
use petgraph::graphmap::DiGraphMap;

use super::cells::{after, cell_root, root_cell};
use crate::ir::body::{BasicBlock, Body};
use crate::ir::ops::{copy, each_register, register, relabel, weight};
use crate::ir::simplify_cfg::simplify_cfg;

/// The most ops that an inlined function may have.
const MAX_OPS: usize = 48;

/// The most ops that an inlined function may have under a `Tick`. It is higher because a call that remains keeps its
/// actors out of the lanes.
const MAX_OPS_UNDER_TICK: usize = 600;

/// The most ops that a function may have to be copied into itself.
const MAX_RECURSIVE_OPS: usize = 16;

/// How deep inlined calls may nest. Each level copies the sites of those within it.
const MAX_DEPTH: usize = 6;

/// The total [`copy_cost`] of all inlining in a program. Without it, many tiny callers could each grow a hundredfold.
const MAX_TOTAL_COST: usize = 2_000_000;

/// Groups bodies into the strongly connected components of their direct calls, each after the groups that it calls.
pub fn callees_first(bodies: Vec<Body>) -> Vec<Vec<Body>> {
    let mut graph = DiGraphMap::<FunctionId, (), foldhash::fast::RandomState>::default();
    for body in &bodies {
        graph.add_node(body.function);
        graph.extend(body.ops().filter_map(own_callee).map(|callee| (body.function, callee)));
    }
    let mut bodies: HashMap<_, _> = bodies.into_iter().map(|body| (body.function, body)).collect();
    let groups = petgraph::algo::kosaraju_scc(&graph).into_iter();
    groups.map(|group| group.iter().filter_map(|function| bodies.remove(function)).collect()).collect()
}

/// Adds to `found`, which holds the `Tick` events, every function that they reach by calls on Self.
pub fn under_ticks(bodies: &[Body], mut found: HashSet<FunctionId>) -> HashSet<FunctionId> {
    let bodies: HashMap<FunctionId, &Body> = bodies.iter().map(|body| (body.function, body)).collect();
    let mut pending: Vec<FunctionId> = found.iter().copied().collect();
    while let Some(function) = pending.pop() {
        let callees = bodies.get(&function).into_iter().flat_map(|body| body.ops().filter_map(own_callee));
        for callee in callees {
            if found.insert(callee) {
                pending.push(callee);
            }
        }
    }
    found
}

/// The function that the op calls, if it is a direct call on Self.
fn own_callee(op: &Op) -> Option<FunctionId> {
    match *op {
        Op::Call { callee: Callee::Function(function), receiver: Receiver::This, .. } => Some(function),
        _ => None,
    }
}

pub struct Inliner<'a> {
    types: &'a Types,
    sites: &'a mut Table<SiteId, Site>,
    under_ticks: HashSet<FunctionId>,
    /// The bodies that may be inlined, each with its [`copy_cost`].
    candidates: HashMap<FunctionId, (Body, usize)>,
    /// What is left of [`MAX_TOTAL_COST`].
    budget: usize,
}

impl<'a> Inliner<'a> {
    pub fn new(types: &'a Types, sites: &'a mut Table<SiteId, Site>, under_ticks: HashSet<FunctionId>) -> Self {
        Self { types, sites, under_ticks, candidates: HashMap::default(), budget: MAX_TOTAL_COST }
    }

    /// The size limit for this function. It applies both to its callees and to itself as a callee.
    fn limit(&self, function: FunctionId) -> usize {
        if self.under_ticks.contains(&function) { MAX_OPS_UNDER_TICK } else { MAX_OPS }
    }

    /// Lets later bodies inline this one, if it is small. A recursive one is left out, since inlining it would only
    /// move its call.
    pub fn add_candidate(&mut self, body: &Body) {
        let depth = |site| std::iter::successors(Some(site), |&site| self.sites[site].called_from).count();
        let mut ops = body.blocks.items().iter().flat_map(|block| &block.ops);
        if body.size() <= self.limit(body.function)
            && ops.all(|(op, site)| depth(*site) < MAX_DEPTH && own_callee(op) != Some(body.function))
        {
            self.candidates.insert(body.function, (body.clone(), copy_cost(body)));
        }
    }

    pub fn inline_callees(&mut self, body: &mut Body) {
        let limit = self.limit(body.function);
        let find = |function| {
            let (callee, copy_cost) = self.candidates.get(&function)?;
            (callee.size() <= limit).then_some((callee, *copy_cost))
        };
        inline(body, find, &mut self.budget, self.sites, self.types);
    }

    /// Inlines a tiny function that calls itself twice into itself, two levels deep, which saves two calls in three. A
    /// function that calls itself once is left alone, so that it reaches the limit on nested calls where its author
    /// expects.
    pub fn unroll_recursion(&mut self, body: &mut Body) -> bool {
        if body.size() > MAX_RECURSIVE_OPS || body.ops().filter(|op| own_callee(op) == Some(body.function)).count() != 2
        {
            return false;
        }
        let original = (&body.clone(), copy_cost(body));
        for _ in 0..2 {
            let find = |function| (function == original.0.function).then_some(original);
            inline(body, find, &mut self.budget, self.sites, self.types);
        }
        true
    }
}

/// The cost of copying a body, in ops. A function of few ops may still have wide ones, or many registers.
fn copy_cost(body: &Body) -> usize {
    body.ops().map(|op| 1 + weight(op)).sum::<usize>() + body.registers.len() / 16
}

/// Inlines each call for which `find` gives a body and its cost, while `budget` lasts.
fn inline<'c>(
    body: &mut Body,
    find: impl Fn(FunctionId) -> Option<(&'c Body, usize)>,
    budget: &mut usize,
    sites: &mut Table<SiteId, Site>,
    types: &Types,
) {
    if !body.ops().filter_map(own_callee).any(|function| find(function).is_some()) {
        return;
    }
    let borrows = body.ops().filter_map(|op| match op {
        Op::Borrow { dst, place } => Some((*dst, place.root)),
        _ => None,
    });
    // An alias into another object has a second `Borrow`, of a local default, for when the object is `None`. The one of
    // the object must win, so it goes into the map last.
    let (foreign, own): (Vec<_>, Vec<_>) = borrows.partition(|(_, root)| matches!(root, Root::Object(..)));
    let borrows: HashMap<Slot, Root> = own.into_iter().chain(foreign).collect();
    let mut room = 1_000 + body.size();
    for mut label in body.blocks.ids() {
        for (op, site) in std::mem::take(&mut body.blocks[label].ops) {
            if let Some((callee, copy_cost)) = own_callee(&op).and_then(&find)
                && callee.size() <= room
                && copy_cost <= *budget
                && let Op::Call { results, args, .. } = &op
                && let Some(aliases) = aliases(callee, args, &borrows)
            {
                room -= callee.size();
                *budget -= copy_cost;
                let sites = InlinedSites { call: site, table: sites, copies: HashMap::default() };
                label = InlinedCall { callee, args, results, aliases, sites }.append_to(body, label);
            } else {
                body.blocks[label].ops.push((op, site));
            }
        }
    }
    simplify_cfg(body);
    body.record_borrows(types);
}

/// The place behind each `ref` parameter. Returns `None` if one is in another object, since only a real alias keeps
/// referring to that object.
fn aliases(callee: &Body, args: &[Operand], borrows: &HashMap<Slot, Root>) -> Option<Vec<(Slot, Root)>> {
    let refs =
        callee.params.iter().zip(args).filter(|(param, _)| matches!(callee.registers.kinds[**param], Kind::Ref(_)));
    let aliases = refs.map(|(&param, &arg)| {
        let arg = register(arg)?;
        let root = borrows.get(&arg).copied().unwrap_or(Root::Ref(arg, 0));
        (!matches!(root, Root::Object(..))).then_some((param, root))
    });
    aliases.collect()
}

/// One call that is being replaced.
struct InlinedCall<'a> {
    callee: &'a Body,
    args: &'a [Operand],
    results: &'a [Slot],
    aliases: Vec<(Slot, Root)>,
    sites: InlinedSites<'a>,
}

impl InlinedCall<'_> {
    /// Ends the block `label` with a jump to a copy of the callee. Returns the empty block at which the caller goes on.
    fn append_to(mut self, body: &mut Body, label: Label) -> Label {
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
            place.root = match (root, root_cell(root)) {
                (Root::Ref(slot, first), _) => Root::Ref(slot, first + offset),
                (_, cell) => cell.map_or(root, |cell| cell_root(after(cell, offset))),
            };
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
struct InlinedSites<'a> {
    call: SiteId,
    table: &'a mut Table<SiteId, Site>,
    copies: HashMap<SiteId, SiteId>,
}

impl InlinedSites<'_> {
    fn copy(&mut self, site: SiteId) -> SiteId {
        if let Some(&copy) = self.copies.get(&site) {
            return copy;
        }
        let caller = self.table[site].called_from.map_or(self.call, |caller| self.copy(caller));
        let copy = self.table.push(Site { called_from: Some(caller), ..self.table[site].clone() });
        self.copies.insert(site, copy);
        copy
    }
}
