//! Finds the `Assert`s that have never run, of those that a test's pending waits lead to. Runs nothing.
//!
//! Every branch counts as taken. Calls are narrowed by what the world has held, so that the classes and handlers of other tests
//! do not count: a call reaches only classes that have had an instance, and a dispatcher only what is bound to it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use foldhash::HashSet;

use crate::code::{ClassId, Edge, FieldId, FlowGraph, MethodId, SiteId};
use crate::program::Linked;
use crate::world::{Audit, Pending, State};

/// An edge, and the class of Self as it is followed.
type Step = (Edge, Option<ClassId>);

/// Each such `Assert`, with the first wait that leads to it.
pub fn missed_asserts(program: &Linked, graph: &FlowGraph, state: &State, audit: &Audit) -> BTreeMap<SiteId, Pending> {
    let mut search = Search { program, graph, classes: BTreeSet::new(), listeners: BTreeMap::new() };
    for (class, layout) in program.layout.classes.iter() {
        let (instances, _) = state.objects.usage(class, layout);
        if instances.peak > 0 {
            search.classes.insert(class);
        }
    }
    for (dispatcher, edge, class) in audit.listeners(&state.objects) {
        search.listeners.entry(dispatcher).or_default().push((edge, class));
    }
    let pending = audit.pending(&state.objects);
    // A class that is created on the way may answer a call that the search has passed already.
    loop {
        let known_classes = search.classes.len();
        let mut asserts = search.asserts_behind(&pending);
        if search.classes.len() == known_classes {
            asserts.retain(|site, _| !audit.asserted.contains(site));
            return asserts;
        }
    }
}

struct Search<'a> {
    program: &'a Linked,
    graph: &'a FlowGraph,
    /// Those that have had an instance, or are created on the way.
    classes: BTreeSet<ClassId>,
    listeners: BTreeMap<FieldId, Vec<Step>>,
}

impl Search<'_> {
    fn asserts_behind(&mut self, waits: &BTreeSet<Pending>) -> BTreeMap<SiteId, Pending> {
        let mut asserts = BTreeMap::new();
        let mut seen = HashSet::default();
        for wait in waits {
            let mut steps = VecDeque::from([(wait.continuation, wait.class)]);
            while let Some(step) = steps.pop_front() {
                if let (Edge::Assert(site), _) = step {
                    asserts.entry(site).or_insert(*wait);
                } else if seen.insert(step) {
                    self.follow(step, &mut steps);
                }
            }
        }
        asserts
    }

    fn follow(&mut self, (edge, this): Step, next: &mut VecDeque<Step>) {
        let graph = self.graph;
        match edge {
            Edge::Assert(_) => {}
            Edge::Block(block) => next.extend(graph.blocks[block].iter().map(|&edge| (edge, this))),
            Edge::Wait(site) => next.extend(graph.continuations.get(&site).map(|&id| (Edge::Function(id), this))),
            Edge::Function(id) => next.extend(graph.entries.get(&id).map(|&block| (Edge::Block(block), this))),
            Edge::OwnMethod(method) => {
                let body = this.and_then(|class| self.program.layout.classes[class].function(method));
                next.extend(body.map(|id| (Edge::Function(id), this)));
            }
            Edge::Method(base, method) => {
                next.extend(self.receivers(base).into_iter().map(|class| (Edge::OwnMethod(method), Some(class))));
            }
            Edge::Create(class) => {
                self.classes.insert(class);
                let events = self.program.code.construction_script.into_iter().chain([MethodId::BEGIN_PLAY]);
                next.extend(events.map(|event| (Edge::OwnMethod(event), Some(class))));
            }
            Edge::CreateAny(base) => {
                next.extend(self.receivers(base).into_iter().map(|class| (Edge::Create(class), None)));
            }
            Edge::Broadcast(dispatcher) => next.extend(self.listeners.get(&dispatcher).into_iter().flatten()),
        }
    }

    /// The classes that an object of type `base` may have. If none has had an instance yet, it may be any.
    fn receivers(&self, base: ClassId) -> Vec<ClassId> {
        let fits = |class: &ClassId| self.program.layout.is_a(*class, base);
        let known: Vec<ClassId> = self.classes.iter().copied().filter(fits).collect();
        if known.is_empty() { self.program.code.classes.ids().filter(fits).collect() } else { known }
    }
}
