//! Records, for one test of `bpvm test`, which waits and timers the test has started and which `Assert`s have run.
//! Changes nothing that a graph can see.
//!
//! The test *owns* its own call and all that runs inside it, every wait and timer that starts there, and their
//! continuations.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::instances::Handle;
use super::objects::Objects;
use super::timers::TimerId;
use crate::bytecode::{ClassId, Edge, FieldId, Mark, MethodId, SiteId, TypeId};

/// The fewest records that trigger a compaction, which merges those of dead objects.
const MIN_RECORDS_TO_COMPACT: usize = 1024;

#[derive(Default)]
pub struct Audit {
    /// The object that the test runs on, or 0.
    subject: Handle,
    /// For the test's call and each continuation that is under way, innermost last: whether the test owns it.
    scopes: Vec<bool>,
    /// Whether the continuation that is about to start is for a firing, after which its wait goes on.
    pub(super) resumes_by_firing: bool,
    /// The `Assert` nodes that have run.
    pub asserted: HashSet<SiteId>,
    /// The test's waits, and everyone's `WaitFor`s. A record stays here if its object dies.
    waits: HashMap<(Handle, SiteId), WaitRecord>,
    /// The test's timers, by their delegates. A record stays here if its object dies.
    timers: HashMap<(Handle, MethodId), TimerRecord>,
    timer_delegates: HashMap<TimerId, (Handle, MethodId)>,
    /// The test's later calls, each with its object. A record stays here if its object dies.
    later_calls: HashMap<TimerId, (Handle, Pending)>,
    /// The class of each listener, by the dispatcher's owner and field and then the delegate.
    bindings: BTreeMap<(Handle, FieldId, Handle, u64), ClassId>,
    /// Each delegate that has been stored or passed on: its type, its object's class and its method.
    pub kept: BTreeSet<(TypeId, ClassId, MethodId)>,
    /// The event of each timer that has been paused. A record stays here if its object dies.
    pub paused: BTreeSet<(ClassId, MethodId)>,
    /// The records that compaction has moved out of `waits` and `timers`, because their objects are dead.
    dropped: BTreeSet<Pending>,
    /// How many records there were after the latest compaction.
    compacted: usize,
}

/// A wait or timer that the test started, and that has neither ended nor been cancelled.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pending {
    /// The node that started it.
    pub site: SiteId,
    /// The code that runs when it ends, on an object of `class`.
    pub continuation: Edge,
    pub class: Option<ClassId>,
    /// Whether its object is dead.
    pub is_dropped: bool,
}

/// Code that runs when a dispatcher is called, on an object of `class`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subscriber {
    pub continuation: Edge,
    pub class: Option<ClassId>,
    /// The object whose dispatcher it listens to, if that is known.
    pub owner: Option<Handle>,
}

struct WaitRecord {
    class: Option<ClassId>,
    dispatcher: Option<FieldId>,
    is_owned: bool,
}

struct TimerRecord {
    id: TimerId,
    pending: Pending,
    is_looping: bool,
}

impl Audit {
    /// The test's own call starts. [`Audit::leave`] ends it.
    pub fn enter_test(&mut self, subject: Handle) {
        self.subject = subject;
        self.scopes.push(true);
    }

    /// A timer's event starts. [`Audit::leave`] ends it.
    #[cold]
    pub fn enter_timer(&mut self, object: Handle, method: MethodId) {
        let timer = self.timers.get(&(object, method));
        self.scopes.push(timer.is_some());
        if timer.is_some_and(|timer| !timer.is_looping) {
            self.forget_timer((object, method));
        }
    }

    /// A later call starts. [`Audit::leave`] ends it.
    #[cold]
    pub fn enter_later_call(&mut self, id: TimerId) {
        self.scopes.push(self.later_calls.remove(&id).is_some());
    }

    pub fn leave(&mut self) {
        self.scopes.pop();
    }

    fn is_in_test(&self) -> bool {
        self.scopes.last() == Some(&true)
    }

    /// Records what a marker op reports. `this` is Self, alive or not.
    pub fn mark(&mut self, objects: &Objects, mark: Mark, this: Handle, args: &[u64]) {
        let class_of = |object| objects.get_including_dead(object).map(|instance| instance.class);
        let binding = |field| (args.get(2).copied().unwrap_or(this), field, args[0], args[1]);
        match mark {
            Mark::Asserts(site) => {
                self.asserted.insert(site);
            }
            Mark::Waits(site, dispatcher) => {
                // If the node is waiting already, the test's chain still depends on that wait, so the test now owns it.
                let is_owned = self.is_in_test();
                if is_owned || dispatcher.is_some() {
                    let wait = WaitRecord { class: class_of(this), dispatcher, is_owned };
                    self.waits.entry((this, site)).or_insert(wait).is_owned |= is_owned;
                }
            }
            Mark::Cancels(site) => {
                self.waits.remove(&(this, site));
            }
            Mark::Resumes(site) => {
                let is_owned = self.waits.get(&(this, site)).is_some_and(|wait| wait.is_owned);
                if !std::mem::take(&mut self.resumes_by_firing) {
                    self.waits.remove(&(this, site));
                }
                self.scopes.push(self.is_in_test() || is_owned);
            }
            Mark::Finishes => self.leave(),
            Mark::Binds(field) => {
                let key @ (owner, _, listener, _) = binding(field);
                if let (Some(_), Some(listener)) = (objects.get(owner), objects.get(listener)) {
                    self.bindings.insert(key, listener.class);
                }
            }
            Mark::Unbinds(field) => {
                self.bindings.remove(&binding(field));
            }
            Mark::UnbindsAll(field) => {
                let (owner, ..) = binding(field);
                let all = (owner, field, 0, 0)..=(owner, field, u64::MAX, u64::MAX);
                self.bindings.extract_if(all, |_, _| true).for_each(drop);
            }
            Mark::Keeps(ty) => {
                if let (Some(class), Some(method)) = (class_of(args[0]), MethodId::of_value(args[1])) {
                    self.kept.insert((ty, class, method));
                }
            }
        }
        self.compact(objects);
    }

    /// A node has set the timer of a delegate. The id is 0 if the delegate's object is dead.
    #[cold]
    pub fn set_timer(
        &mut self,
        objects: &Objects,
        site: SiteId,
        delegate: (Handle, MethodId),
        id: TimerId,
        is_looping: bool,
    ) {
        let was_owned = self.forget_timer(delegate);
        if !was_owned && !self.is_in_test() {
            return;
        }
        let (object, method) = delegate;
        let class = objects.get_including_dead(object).map(|instance| instance.class);
        let continuation =
            if class.is_some() { Edge::OwnMethod(method) } else { Edge::Method(ClassId::OBJECT, method) };
        let pending = Pending { site, continuation, class, is_dropped: false };
        self.timers.insert(delegate, TimerRecord { id, pending, is_looping });
        if id != 0 {
            self.timer_delegates.insert(id, delegate);
        }
        self.compact(objects);
    }

    /// A node has started a later call of a live object.
    #[cold]
    pub fn call_later(&mut self, objects: &Objects, site: SiteId, (object, method): (Handle, MethodId), id: TimerId) {
        if self.is_in_test() {
            let class = objects.get(object).map(|instance| instance.class);
            let pending = Pending { site, continuation: Edge::OwnMethod(method), class, is_dropped: false };
            self.later_calls.insert(id, (object, pending));
            self.compact(objects);
        }
    }

    #[cold]
    pub fn pause_timer(&mut self, objects: &Objects, (object, method): (Handle, u64)) {
        if let (Some(instance), Some(method)) = (objects.get(object), MethodId::of_value(method)) {
            self.paused.insert((instance.class, method));
        }
    }

    #[cold]
    pub fn clear_timer(&mut self, id: TimerId) {
        self.later_calls.remove(&id);
        if let Some(&delegate) = self.timer_delegates.get(&id) {
            self.forget_timer(delegate);
        }
    }

    /// Returns whether the delegate had a timer that the test owned.
    fn forget_timer(&mut self, delegate: (Handle, MethodId)) -> bool {
        let Some(timer) = self.timers.remove(&delegate) else { return false };
        self.timer_delegates.remove(&timer.id);
        true
    }

    /// The test's unfinished waits and timers in the order of their nodes, each with the objects that wait there. A
    /// dead object may be given as 0, as it is in `bindings`.
    pub fn pending(&self, objects: &Objects) -> BTreeMap<Pending, HashSet<Handle>> {
        let waits = self.waits.iter().filter(|(_, wait)| wait.is_owned).map(|(&(object, site), wait)| {
            (object, Pending { site, continuation: Edge::Wait(site), class: wait.class, is_dropped: false })
        });
        let timers = self.timers.iter().map(|(&(object, _), timer)| (object, timer.pending));
        let dropped = self.dropped.iter().map(|&pending| (0, pending));
        let mut all: BTreeMap<Pending, HashSet<Handle>> = BTreeMap::new();
        for (object, pending) in waits.chain(timers).chain(self.later_calls.values().copied()).chain(dropped) {
            let is_dropped = objects.get(object).is_none();
            let waiters = all.entry(Pending { is_dropped, ..pending }).or_default();
            waiters.insert(object);
            if is_dropped {
                waiters.insert(0);
            }
        }
        all
    }

    /// The subscribers of each dispatcher, whether or not the test owns them.
    pub fn listeners(&self, objects: &Objects) -> BTreeMap<FieldId, BTreeSet<Subscriber>> {
        let listens = |object| object == self.subject || objects.get(object).is_some();
        let mut all: BTreeMap<FieldId, BTreeSet<Subscriber>> = BTreeMap::new();
        for (&(owner, field, object, method), &class) in &self.bindings {
            if let Some(method) = MethodId::of_value(method).filter(|_| listens(object)) {
                let listener =
                    Subscriber { continuation: Edge::OwnMethod(method), class: Some(class), owner: Some(owner) };
                all.entry(field).or_default().insert(listener);
            }
        }
        for (&(object, site), wait) in &self.waits {
            if let Some(field) = wait.dispatcher.filter(|_| listens(object)) {
                let listener = Subscriber { continuation: Edge::Wait(site), class: wait.class, owner: None };
                all.entry(field).or_default().insert(listener);
            }
        }
        all
    }

    /// Merges the records of dead objects whenever all records have doubled, so that a long test needs no more memory
    /// than its live objects do.
    fn compact(&mut self, objects: &Objects) {
        let records =
            |audit: &Self| audit.waits.len() + audit.timers.len() + audit.later_calls.len() + audit.bindings.len();
        if records(self) <= MIN_RECORDS_TO_COMPACT.max(2 * self.compacted) {
            return;
        }
        self.dropped = self.pending(objects).into_keys().filter(|pending| pending.is_dropped).collect();
        let subject = self.subject;
        let is_kept = |object| object == subject || objects.get(object).is_some();
        self.waits.retain(|&(object, _), _| is_kept(object));
        self.timers.retain(|&(object, _), _| is_kept(object));
        self.timer_delegates.retain(|_, &mut (object, _)| is_kept(object));
        self.later_calls.retain(|_, &mut (object, _)| is_kept(object));
        // A dead owner's bindings stay, under no owner: a wait that was dropped with it may lead to its dispatcher.
        for ((owner, field, listener, method), class) in std::mem::take(&mut self.bindings) {
            if is_kept(listener) {
                let owner = if is_kept(owner) { owner } else { 0 };
                self.bindings.insert((owner, field, listener, method), class);
            }
        }
        self.compacted = records(self);
    }
}
