//! Finds the `Assert`s that have never run, but that a test's pending waits lead to. It searches the program's flow graph,
//! and runs nothing.
//!
//! Every branch counts as taken. To keep out the classes and handlers of other tests, calls are narrowed by what the world has
//! held: a call reaches only classes that have had an instance, a broadcast only what is bound to the dispatcher, and a call of
//! a stored delegate only the delegates that have been made.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use foldhash::HashSet;

use crate::bytecode::{ClassId, Edge, FieldId, FlowGraph, MethodId, SiteId};
use crate::schema::Schema;
use crate::world::{Audit, Handle, Pending, State, Subscriber};

/// What is known of Self as an edge is followed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SelfInfo {
    class: Option<ClassId>,
    /// Whether it is still the object whose wait the search set out from.
    is_waiter: bool,
}

impl SelfInfo {
    fn any_of(class: ClassId) -> Self {
        SelfInfo { class: Some(class), is_waiter: false }
    }
}

/// An edge that the search is to follow.
type Visit = (Edge, SelfInfo);

/// Each missed `Assert`, with the first wait that leads to it.
pub fn missed_asserts(program: &Schema, graph: &FlowGraph, state: &State, audit: &Audit) -> BTreeMap<SiteId, Pending> {
    let listeners = audit.listeners(&state.objects);
    let mut search = Search { program, graph, audit, classes: BTreeSet::new(), listeners };
    for (class, layout) in program.layout.classes.iter() {
        let (instances, _) = state.objects.usage(class, layout);
        if instances.peak > 0 {
            search.classes.insert(class);
        }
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
    program: &'a Schema,
    graph: &'a FlowGraph,
    audit: &'a Audit,
    /// The classes that have had an instance, or are created along the searched paths.
    classes: BTreeSet<ClassId>,
    listeners: BTreeMap<FieldId, BTreeSet<Subscriber>>,
}

impl Search<'_> {
    fn asserts_behind(&mut self, waits: &BTreeMap<Pending, HashSet<Handle>>) -> BTreeMap<SiteId, Pending> {
        let mut asserts = BTreeMap::new();
        let mut seen_by_all = HashSet::default();
        for (wait, waiters) in waits {
            // Where a step leads depends on the wait only while Self is the waiter.
            let mut seen_by_wait = HashSet::default();
            let mut steps = VecDeque::from([(wait.continuation, SelfInfo { class: wait.class, is_waiter: true })]);
            while let Some(step @ (edge, this)) = steps.pop_front() {
                let seen = if this.is_waiter { &mut seen_by_wait } else { &mut seen_by_all };
                if let Edge::Assert(site) = edge {
                    asserts.entry(site).or_insert(*wait);
                } else if seen.insert(step) {
                    self.follow(step, waiters, &mut steps);
                }
            }
        }
        asserts
    }

    fn follow(&mut self, (edge, this): Visit, waiters: &HashSet<Handle>, next: &mut VecDeque<Visit>) {
        let call = |class, method| (Edge::OwnMethod(method), SelfInfo::any_of(class));
        let graph = self.graph;
        match edge {
            Edge::Assert(_) => {}
            Edge::Block(block) => next.extend(graph.blocks[block].iter().map(|&edge| (edge, this))),
            Edge::Wait(site) => {
                if let Some(&function) = graph.continuations.get(&site) {
                    next.push_back((Edge::Function(function), this));
                }
            }
            Edge::Function(id) => {
                if let Some(&block) = graph.entries.get(&id) {
                    next.push_back((Edge::Block(block), this));
                }
            }
            Edge::OwnMethod(method) => {
                let body = this.class.and_then(|class| self.program.layout.classes[class].function(method));
                if let Some(function) = body {
                    next.push_back((Edge::Function(function), this));
                }
            }
            Edge::Method(base, method) => {
                next.extend(self.receivers(base).into_iter().map(|class| call(class, method)));
            }
            Edge::Create(class) => {
                self.classes.insert(class);
                let events = self.program.code.lifecycle.spawn().chain([MethodId::TICK]);
                next.extend(events.map(|event| call(class, event)));
            }
            Edge::CreateAny(base) => {
                let named = graph.named_classes.iter().copied().filter(|&class| self.program.layout.is_a(class, base));
                let classes = self.receivers(base).into_iter().chain(named);
                next.extend(classes.map(|class| (Edge::Create(class), SelfInfo::any_of(class))));
            }
            Edge::OwnBroadcast(dispatcher) if this.is_waiter => {
                next.extend(self.broadcast(dispatcher, |owner| waiters.contains(&owner)));
            }
            Edge::OwnBroadcast(dispatcher) | Edge::Broadcast(dispatcher) => {
                next.extend(self.broadcast(dispatcher, |_| true))
            }
            Edge::KeptDelegate(wanted) => {
                let kept = self.audit.kept.iter().filter(|&&(ty, ..)| ty == wanted);
                next.extend(kept.map(|&(_, class, method)| call(class, method)));
            }
            Edge::PausedTimer => next.extend(self.audit.paused.iter().map(|&(class, method)| call(class, method))),
        }
    }

    /// The listeners of a dispatcher, on the objects for which `may_be_target` holds.
    fn broadcast(&self, dispatcher: FieldId, may_be_target: impl Fn(Handle) -> bool) -> impl Iterator<Item = Visit> {
        let listeners = self.listeners.get(&dispatcher).into_iter().flatten();
        let reached = listeners.filter(move |listener| listener.owner.is_none_or(&may_be_target));
        reached.map(|listener| (listener.continuation, SelfInfo { class: listener.class, is_waiter: false }))
    }

    /// The classes that an object of type `base` may have. If none has had an instance yet, it may be any.
    fn receivers(&self, base: ClassId) -> Vec<ClassId> {
        let fits = |class: &ClassId| self.program.layout.is_a(*class, base);
        let known: Vec<ClassId> = self.classes.iter().copied().filter(fits).collect();
        if known.is_empty() { self.program.code.classes.ids().filter(fits).collect() } else { known }
    }
}
