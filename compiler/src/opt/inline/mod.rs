//! Inlining: replaces direct calls of small functions with copies of their bodies.

mod plan;
mod remote;
mod splice;

use bpvm_vm::bytecode::{Callee, Code, FunctionId, Op, Receiver, Site, SiteId, Table};
use foldhash::{HashMap, HashSet};
use petgraph::graphmap::DiGraphMap;

use self::plan::{Borrows, Candidate, Plan};
use self::remote::remote_body;
use self::splice::{InlinedCall, InlinedSites};
use super::effects::Effects;
use crate::ir::body::Body;
use crate::ir::ops::weight;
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
        graph.extend(body.ops().filter_map(direct_callee).map(|callee| (body.function, callee)));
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

/// The function that the op calls, if it is a direct call on any object.
fn direct_callee(op: &Op) -> Option<FunctionId> {
    match *op {
        Op::Call { callee: Callee::Function(function), .. } => Some(function),
        _ => None,
    }
}

/// The function that the op calls, if it is a direct call on Self.
fn own_callee(op: &Op) -> Option<FunctionId> {
    match *op {
        Op::Call { callee: Callee::Function(function), receiver: Receiver::This, .. } => Some(function),
        _ => None,
    }
}

pub struct Inliner<'a> {
    code: &'a Code,
    pub ledger: Ledger<'a>,
    under_ticks: &'a HashSet<FunctionId>,
    /// The functions that some op calls directly, each with whether that may be on another object.
    called: HashMap<FunctionId, bool>,
    candidates: HashMap<FunctionId, Candidate>,
}

/// What inlining has added to the program.
pub struct Ledger<'a> {
    pub sites: &'a mut Table<SiteId, Site>,
    /// What is left of [`MAX_TOTAL_COST`].
    pub budget: usize,
    /// Whether a call in the latest body has stayed for want of budget.
    pub has_run_short: bool,
    /// For each site that the latest body has added, the callee and that of its sites which was copied.
    pub copied: Vec<(FunctionId, SiteId)>,
}

impl Ledger<'_> {
    /// Adds a copy of a site of `callee` that says where it was called from.
    pub fn copy_site(&mut self, callee: FunctionId, site: SiteId, caller: SiteId) -> SiteId {
        self.copied.push((callee, site));
        self.sites.push(Site { called_from: Some(caller), ..self.sites[site].clone() })
    }

    fn can_afford(&mut self, cost: usize) -> bool {
        self.has_run_short |= cost > self.budget;
        cost <= self.budget
    }
}

impl<'a> Inliner<'a> {
    pub fn new(
        code: &'a Code,
        bodies: &[Body],
        sites: &'a mut Table<SiteId, Site>,
        under_ticks: &'a HashSet<FunctionId>,
    ) -> Self {
        let mut called = HashMap::default();
        for op in bodies.iter().flat_map(Body::ops) {
            if let Some(function) = direct_callee(op) {
                *called.entry(function).or_default() |= own_callee(op).is_none();
            }
        }
        let ledger = Ledger { sites, budget: MAX_TOTAL_COST, has_run_short: false, copied: Vec::new() };
        Self { code, ledger, under_ticks, called, candidates: HashMap::default() }
    }

    /// Whether some op calls the function directly.
    pub fn is_called(&self, function: FunctionId) -> bool {
        self.called.contains_key(&function)
    }

    /// Whether [`Self::add_candidate`] would look into the body at all.
    pub fn is_of_interest(&self, body: &Body) -> bool {
        self.is_called(body.function) && body.size() <= self.limit(body.function)
    }

    /// The body to inline for a function, if there is one, and whether it can be inlined on another object.
    pub fn candidate(&self, function: FunctionId) -> Option<(&Body, bool)> {
        self.candidates.get(&function).map(|candidate| (&candidate.body, candidate.remote.is_some()))
    }

    /// The size limit for this function. It applies both to its callees and to itself as a callee.
    fn limit(&self, function: FunctionId) -> usize {
        if self.under_ticks.contains(&function) { MAX_OPS_UNDER_TICK } else { MAX_OPS }
    }

    /// Lets later bodies inline this one, if it is small. A recursive one is left out, since inlining it would only
    /// move its call.
    pub fn add_candidate(&mut self, body: &Body) {
        if !self.is_of_interest(body) {
            return;
        }
        let is_called_remotely = self.called[&body.function];
        let depth = |site| std::iter::successors(Some(site), |&site| self.ledger.sites[site].called_from).count();
        let mut ops = body.blocks.items().iter().flat_map(|block| &block.ops);
        if ops.all(|(op, site)| depth(*site) < MAX_DEPTH && own_callee(op) != Some(body.function)) {
            let remote = if is_called_remotely { remote_body(body, self.code) } else { None };
            self.candidates.insert(body.function, Candidate { body: body.clone(), copy_cost: copy_cost(body), remote });
        }
    }

    pub fn inline_callees(&mut self, body: &mut Body, effects: &Effects) {
        self.ledger.has_run_short = false;
        self.ledger.copied.clear();
        let limit = self.limit(body.function);
        let find = |function| self.candidates.get(&function).filter(|candidate| candidate.body.size() <= limit);
        inline(body, find, &mut self.ledger, effects);
    }

    /// Inlines a tiny function that calls itself twice into itself, two levels deep, which saves two calls in three. A
    /// function that calls itself once is left alone, so that it reaches the limit on nested calls where its author
    /// expects.
    pub fn unroll_recursion(&mut self, body: &mut Body, effects: &Effects) -> bool {
        if body.size() > MAX_RECURSIVE_OPS || body.ops().filter(|op| own_callee(op) == Some(body.function)).count() != 2
        {
            return false;
        }
        let original = Candidate { body: body.clone(), copy_cost: copy_cost(body), remote: None };
        for _ in 0..2 {
            let find = |function| (function == original.body.function).then_some(&original);
            inline(body, find, &mut self.ledger, effects);
        }
        true
    }
}

/// The cost of copying a body, in ops. A function of few ops may still have wide ones, or many registers.
fn copy_cost(body: &Body) -> usize {
    body.ops().map(|op| 1 + weight(op)).sum::<usize>() + body.registers.len() / 16
}

/// Inlines each call for which `find` gives a candidate, while the budget lasts.
fn inline<'c>(
    body: &mut Body,
    find: impl Fn(FunctionId) -> Option<&'c Candidate>,
    ledger: &mut Ledger,
    effects: &Effects,
) {
    if !body.ops().filter_map(direct_callee).any(|function| find(function).is_some()) {
        return;
    }
    let borrows = Borrows::of(body);
    let mut room = 1_000 + body.size();
    for mut label in body.blocks.ids() {
        for (op, site) in std::mem::take(&mut body.blocks[label].ops) {
            let plan = direct_callee(&op)
                .and_then(&find)
                .filter(|candidate| candidate.body.size() <= room && ledger.can_afford(candidate.copy_cost))
                .and_then(|candidate| Some((candidate.copy_cost, Plan::of(&op, candidate, &borrows, effects)?)));
            let (Some((copy_cost, Plan { callee, args, aliases, guard })), Op::Call { results, .. }) = (plan, &op)
            else {
                body.blocks[label].ops.push((op, site));
                continue;
            };
            room -= callee.size();
            ledger.budget -= copy_cost;
            let call = InlinedCall {
                callee,
                args: &args,
                results,
                aliases: &aliases,
                sites: InlinedSites::new(site, callee.function, ledger),
            };
            label = match guard {
                None => call.append_to(body, label),
                Some(guard) => guard.append_to(body, label, call, (op.clone(), site)),
            };
        }
    }
    simplify_cfg(body);
    body.record_borrows(effects.types);
}
