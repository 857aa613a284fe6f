//! Keeps each function's optimised code from one compilation for the next. It is used again if the function was lowered to the same
//! ops, and all that the optimiser asked about other functions still has the same answer. So the result is that of optimising anew.
//!
//! A body is kept with its sites numbered from zero, in the order of a *site list*: those that it came with, and then those that
//! inlining added.

mod renumbering;

use bpvm_vm::bytecode::{CallEffect, Callee, FunctionId, Id, SiteId, Types};
use bpvm_vm::catalog::Catalog;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use self::renumbering::{Renumbering, Tables};
use super::regions::Regions;
use super::{Optimiser, with_optimiser};
use crate::ir::Functions;
use crate::ir::body::Body;

type SiteList = IndexSet<SiteId, foldhash::fast::RandomState>;

/// The code generator's work on one body, which is told whether that is a `Tick`.
type Prepare = fn(&mut Body, &Types, bool);

#[derive(Default)]
pub struct Memo {
    tables: Option<Tables>,
    entries: Vec<Entry>,
    /// How many functions the latest compilation has had to optimise.
    pub misses: usize,
}

struct Entry {
    lowered: Body,
    context: Context,
    /// Kept only if the inliner may want it.
    optimised: Option<Body>,
    prepared: Body,
    /// What it reads, if it is repeatable.
    reads: Option<Regions>,
    inlining_cost: usize,
    copies: Vec<SiteCopy>,
}

/// What the optimisation of a body depends on, other than its ops and what holds for the whole program.
#[derive(PartialEq)]
struct Context {
    is_tick: bool,
    is_under_tick: bool,
    is_called: bool,
    /// What it calls, and what any body that it may inline calls.
    callees: Vec<CalleeFacts>,
}

#[derive(PartialEq)]
struct CalleeFacts {
    callee: Callee,
    writes: Regions,
    repeatable: Option<Regions>,
    /// If it can be inlined, whether that holds on another object too.
    inlines_remotely: Option<bool>,
}

/// A site that inlining added. Both numbers are positions in site lists: the callee's, and the body's own.
struct SiteCopy {
    callee: FunctionId,
    original: usize,
    caller: usize,
}

impl Memo {
    /// Like [`optimise`](super::optimise), followed by `prepare` on each body.
    pub fn optimise(&mut self, functions: Functions, catalog: &Catalog, prepare: Prepare) -> Functions {
        let ticks = functions.ticks();
        with_optimiser(functions, catalog, |optimiser, groups| {
            let tables = Tables::of(optimiser.code, optimiser.effects.borrowed());
            let renumbering = self.tables.as_ref().and_then(|old| Renumbering::new(old, &tables));
            let old = std::mem::take(&mut self.entries).into_iter();
            let old = old.filter_map(|entry| entry.renumbered(renumbering.as_ref()?));
            let mut run = Run {
                old: old.map(|entry| (entry.lowered.function, entry)).collect(),
                optimiser,
                prepare,
                ticks,
                redone: HashSet::default(),
                site_lists: HashMap::default(),
                entries: Vec::new(),
                finished: Vec::new(),
            };
            for group in groups {
                let optimised: Vec<Body> = group.into_iter().filter_map(|body| run.function(body)).collect();
                for body in &optimised {
                    run.optimiser.inliner.add_candidate(body);
                }
            }
            *self = Self { tables: Some(tables), entries: run.entries, misses: run.redone.len() };
            run.finished
        })
    }
}

impl Entry {
    fn renumbered(mut self, renumbering: &Renumbering) -> Option<Self> {
        for body in [&mut self.lowered, &mut self.prepared].into_iter().chain(&mut self.optimised) {
            renumbering.body(body)?;
        }
        self.context.callees.iter_mut().try_for_each(|facts| renumbering.callee(&mut facts.callee))?;
        self.copies.iter_mut().try_for_each(|copy| renumbering.function(&mut copy.callee))?;
        Some(self)
    }
}

/// One compilation.
struct Run<'r, 'a> {
    optimiser: &'r mut Optimiser<'a>,
    prepare: Prepare,
    ticks: HashSet<FunctionId>,
    /// The last compilation's entries, with this one's ids.
    old: HashMap<FunctionId, Entry>,
    /// The functions that have been optimised anew.
    redone: HashSet<FunctionId>,
    /// Those of the functions that may be inlined.
    site_lists: HashMap<FunctionId, SiteList>,
    entries: Vec<Entry>,
    finished: Vec<Body>,
}

impl Run<'_, '_> {
    /// Finishes one function. Returns its optimised body, if the inliner may want that.
    fn function(&mut self, mut body: Body) -> Option<Body> {
        let function = body.function;
        if self.optimiser.is_imported(&body) {
            (self.prepare)(&mut body, &self.optimiser.code.types, self.ticks.contains(&function));
            self.finished.push(body);
            return None;
        }
        let context = self.context(&body);
        let mut sites = SiteList::default();
        to_positions(&mut body, &mut sites);
        let (entry, is_reusable) = match self.old.remove(&function).filter(|old| self.holds(old, &body, &context)) {
            Some(old) => {
                self.replay(&old, &mut sites);
                (old, true)
            }
            None => (self.redo(body, context, &mut sites), !self.optimiser.inliner.ledger.has_run_short),
        };
        self.finished.push(with_sites(&entry.prepared, &sites));
        let optimised = entry.optimised.as_ref().map(|body| with_sites(body, &sites));
        if optimised.is_some() {
            self.site_lists.insert(function, sites);
        }
        if is_reusable {
            self.entries.push(entry);
        }
        optimised
    }

    fn context(&self, body: &Body) -> Context {
        let Optimiser { effects, inliner, under_ticks, .. } = &*self.optimiser;
        let candidate =
            |callee| if let Callee::Function(function) = callee { inliner.candidate(function) } else { None };
        let mut all: IndexSet<Callee, foldhash::fast::RandomState> = callees(body).collect();
        let inlined: Vec<&Body> = all.iter().filter_map(|&callee| Some(candidate(callee)?.0)).collect();
        all.extend(inlined.into_iter().flat_map(callees));
        let facts = |callee| CalleeFacts {
            callee,
            writes: effects.writes(callee),
            repeatable: effects.repeatable_callee(callee),
            inlines_remotely: candidate(callee).map(|(_, is_remote)| is_remote),
        };
        Context {
            is_tick: self.ticks.contains(&body.function),
            is_under_tick: under_ticks.contains(&body.function),
            is_called: inliner.is_called(body.function),
            callees: all.into_iter().map(facts).collect(),
        }
    }

    /// Whether optimising `lowered` would give what the entry has.
    fn holds(&self, entry: &Entry, lowered: &Body, context: &Context) -> bool {
        let may_inline_other_code = |facts: &CalleeFacts| {
            facts.inlines_remotely.is_some()
                && matches!(facts.callee, Callee::Function(function) if self.redone.contains(&function))
        };
        entry.context == *context
            && entry.inlining_cost <= self.optimiser.inliner.ledger.budget
            && !context.callees.iter().any(may_inline_other_code)
            && entry.lowered == *lowered
    }

    /// Does to the rest of the program what optimising the entry's function did.
    fn replay(&mut self, entry: &Entry, sites: &mut SiteList) {
        let function = entry.lowered.function;
        let ledger = &mut self.optimiser.inliner.ledger;
        ledger.budget -= entry.inlining_cost;
        for &SiteCopy { callee, original, caller } in &entry.copies {
            let original = if callee == function { sites[original] } else { self.site_lists[&callee][original] };
            sites.insert(ledger.copy_site(callee, original, sites[caller]));
        }
        if let Some(reads) = entry.reads {
            self.optimiser.effects.set_repeatable(function, reads);
        }
    }

    fn redo(&mut self, lowered: Body, context: Context, sites: &mut SiteList) -> Entry {
        let function = lowered.function;
        self.redone.insert(function);
        let first_copy = self.optimiser.inliner.ledger.sites.len();
        let budget = self.optimiser.inliner.ledger.budget;
        let mut body = with_sites(&lowered, sites);
        self.optimiser.optimise(&mut body);

        let Optimiser { code, effects, inliner, .. } = &*self.optimiser;
        let position =
            |sites: &SiteList, site| sites.get_index_of(&site).expect("a body has only the sites of its list");
        let mut copies = Vec::new();
        for (&(callee, original), copy) in inliner.ledger.copied.iter().zip((first_copy..).map(SiteId::at)) {
            let original = position(if callee == function { &*sites } else { &self.site_lists[&callee] }, original);
            let caller = inliner.ledger.sites[copy].called_from.expect("a copy says where it was called from");
            copies.push(SiteCopy { callee, original, caller: position(sites, caller) });
            sites.insert(copy);
        }
        to_positions(&mut body, sites);
        let optimised = inliner.is_of_interest(&body).then(|| body.clone());
        (self.prepare)(&mut body, &code.types, context.is_tick);
        Entry {
            lowered,
            context,
            optimised,
            prepared: body,
            reads: effects.repeatable_callee(Callee::Function(function)),
            inlining_cost: budget - inliner.ledger.budget,
            copies,
        }
    }
}

fn callees(body: &Body) -> impl Iterator<Item = Callee> {
    body.ops().filter_map(|op| if let CallEffect::Graph(callee) = op.calls() { Some(callee) } else { None })
}

/// Replaces each site with its position in the list, to which it is added if it is new.
fn to_positions(body: &mut Body, sites: &mut SiteList) {
    for (_, site) in body.blocks.items_mut().iter_mut().flat_map(|block| &mut block.ops) {
        *site = SiteId::at(sites.insert_full(*site).0);
    }
}

/// A copy of a body that has positions in the list, with the sites themselves.
fn with_sites(body: &Body, sites: &SiteList) -> Body {
    let mut body = body.clone();
    for (_, site) in body.blocks.items_mut().iter_mut().flat_map(|block| &mut block.ops) {
        *site = sites[site.index()];
    }
    body
}
