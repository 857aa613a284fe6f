//! Keeps each object's variables and waits as they were last seen, and logs how they change.
//!
//! All of an object's variables are read when it is first seen, and after a reload or a rollback. After that only a
//! variable that is written is read again, so a step costs the same however many there are.

use std::collections::{BTreeMap, HashMap};
use std::mem;

use bpvm_vm::{Object, Observation, Shown};
use serde::Serialize;

use crate::json::json;
use crate::log::Log;
use crate::nodes::{NodeId, Nodes};
use crate::record::{ActorId, Life, Record, Wait};

/// A value's text is cut to this many bytes.
pub const LONGEST_VALUE: usize = 200;

#[derive(Default)]
pub struct Actors {
    all: BTreeMap<ActorId, Actor>,
    /// A name, unlike an `Object`, stays the same in a restored world.
    by_name: HashMap<String, ActorId>,
    /// Finds an actor that has been destroyed, and so has no name.
    by_object: HashMap<Object, ActorId>,
    next_id: u64,
    bytes: usize,
    /// Whether an actor that was still alive has been dropped to save room.
    pub has_forgotten: bool,
}

#[derive(Serialize)]
struct Actor {
    id: ActorId,
    name: String,
    life: Life,
    waits: Vec<Wait>,
    variables: Vec<(String, String)>,
    #[serde(skip)]
    object: Object,
    /// By name, the index of each variable.
    #[serde(skip)]
    indices: HashMap<String, usize>,
    /// The variables whose text may change when an object dies, in order.
    #[serde(skip)]
    object_variables: Vec<usize>,
    /// The world's generation and its count of destroyed objects, when the variables were last read.
    #[serde(skip)]
    generation: u64,
    #[serde(skip)]
    deaths: u64,
    /// The latest chunk of the log that may refer to it.
    #[serde(skip)]
    chunk: u64,
    /// Its size in the page's JSON.
    #[serde(skip)]
    bytes: usize,
}

impl Actors {
    /// Logs whatever has changed in an object, other than by a write. Returns `None` for an object that was destroyed
    /// before it was ever seen.
    pub fn refresh(&mut self, seen: &Observation, object: Object, nodes: &mut Nodes, log: &mut Log) -> Option<ActorId> {
        let (id, life) = match seen.name_of(object) {
            Some(name) => (self.find_or_add(seen, object, name, log), Life::Alive),
            None => (*self.by_object.get(&object)?, Life::Destroyed),
        };
        self.change(id, log, |actor, log| {
            let waiting = seen.waits(object).filter(|_| life == Life::Alive).map(|node| nodes.node(node));
            let waits = waiting.map(|node| (node, actor.deadline_at(node))).collect();
            actor.set_waits(waits, log);
            actor.read_stale_variables(seen, object, log);
            actor.set_life(life, log);
        });
        Some(id)
    }

    /// Logs that a write has changed a variable, even if the change is past the part of its text that is kept.
    pub fn write(&mut self, id: ActorId, variable: &str, value: Shown<'_>, log: &mut Log) {
        self.change(id, log, |actor, log| {
            if let Some(&index) = actor.indices.get(variable) {
                actor.set_variable(index, value.text(LONGEST_VALUE), true, log);
            }
        });
    }

    pub fn start_wait(&mut self, id: ActorId, node: NodeId, deadline: f64, log: &mut Log) {
        self.change(id, log, |actor, log| {
            let others = actor.waits.iter().copied().filter(|&(other, _)| other != node);
            actor.set_waits(others.chain([(node, Some(deadline))]).collect(), log);
        });
    }

    /// Keeps an actor for as long as the log's newest chunk is kept.
    pub fn keep(&mut self, id: ActorId, log: &mut Log) {
        self.change(id, log, |_, _| {});
    }

    /// Drops actors that no kept record refers to: all destroyed ones, and the least recently seen live ones that do
    /// not fit in `room`.
    pub fn sweep(&mut self, oldest_chunk: u64, mut room: usize) {
        let mut idle: Vec<&Actor> = self.all.values().filter(|actor| actor.chunk < oldest_chunk).collect();
        idle.sort_by_key(|actor| std::cmp::Reverse(actor.chunk));
        let mut dropped = Vec::new();
        for actor in idle {
            match room.checked_sub(actor.bytes) {
                Some(left) if actor.life == Life::Alive => room = left,
                _ => dropped.push(actor.id),
            }
        }
        for id in dropped {
            let Some(actor) = self.all.remove(&id) else { continue };
            self.has_forgotten |= actor.life == Life::Alive;
            self.bytes -= actor.bytes;
        }
        self.by_name.retain(|_, id| self.all.contains_key(id));
        self.by_object.retain(|_, id| self.all.contains_key(id));
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn to_json(&self) -> String {
        json(&self.all.values().collect::<Vec<_>>())
    }

    fn find_or_add(&mut self, seen: &Observation<'_>, object: Object, name: String, log: &mut Log) -> ActorId {
        if let Some(actor) = self.by_name.get(&name).and_then(|id| self.all.get_mut(id)) {
            let id = actor.id;
            let names = seen.variables(object).map(|(name, _)| name);
            if actor.generation == seen.generation() || names.eq(actor.variables.iter().map(|(name, _)| name)) {
                if actor.object != object {
                    self.by_object.remove(&mem::replace(&mut actor.object, object));
                    self.by_object.insert(object, id);
                }
                return id;
            }
            // A reload has given it other variables, so it goes on as a new actor.
            self.change(id, log, |actor, log| actor.set_life(Life::Destroyed, log));
        }
        let id = ActorId(self.next_id);
        self.next_id += 1;
        self.by_name.insert(name.clone(), id);
        self.by_object.insert(object, id);
        let actor = Actor::new(seen, id, name, object);
        self.bytes += actor.bytes;
        self.all.insert(id, actor);
        id
    }

    fn change(&mut self, id: ActorId, log: &mut Log, change: impl FnOnce(&mut Actor, &mut Log)) {
        let Some(actor) = self.all.get_mut(&id) else { return };
        actor.chunk = log.newest();
        self.bytes -= actor.bytes;
        change(actor, log);
        self.bytes += actor.bytes;
    }
}

impl Actor {
    fn new(seen: &Observation<'_>, id: ActorId, name: String, object: Object) -> Self {
        let variables = || seen.variables(object);
        let mut actor = Actor {
            id,
            name,
            life: Life::Unseen,
            waits: Vec::new(),
            variables: variables().map(|(name, value)| (name.to_owned(), value.text(LONGEST_VALUE))).collect(),
            object,
            indices: variables().map(|(name, _)| name.to_owned()).zip(0..).collect(),
            object_variables: object_variables(seen, object),
            generation: seen.generation(),
            deaths: seen.deaths(),
            chunk: 0,
            bytes: 0,
        };
        actor.bytes = json(&actor).len() + 1;
        actor
    }

    /// Reads again those variables whose text may have changed with no write.
    fn read_stale_variables(&mut self, seen: &Observation<'_>, object: Object, log: &mut Log) {
        let is_replaced = mem::replace(&mut self.generation, seen.generation()) != seen.generation();
        let has_deaths = mem::replace(&mut self.deaths, seen.deaths()) != seen.deaths();
        if is_replaced {
            self.object_variables = object_variables(seen, object);
        } else if !has_deaths || self.object_variables.is_empty() {
            return;
        }
        for (index, (_, value)) in seen.variables(object).enumerate().take(self.variables.len()) {
            if is_replaced || self.object_variables.binary_search(&index).is_ok() {
                let text = value.text(LONGEST_VALUE);
                if text != self.variables[index].1 {
                    self.set_variable(index, text, false, log);
                }
            }
        }
    }

    fn deadline_at(&self, node: NodeId) -> Option<f64> {
        self.waits.iter().find(|&&(own, _)| own == node)?.1
    }

    fn set_variable(&mut self, index: usize, text: String, is_write: bool, log: &mut Log) {
        let old = replace_counting(&mut self.variables[index].1, text, &mut self.bytes);
        log.push(Record::Variable { actor: self.id, index, old: &old, is_write });
    }

    fn set_life(&mut self, life: Life, log: &mut Log) {
        if life != self.life {
            log.push(Record::Life(self.id, replace_counting(&mut self.life, life, &mut self.bytes)));
        }
    }

    fn set_waits(&mut self, mut waits: Vec<Wait>, log: &mut Log) {
        waits.sort_by_key(|&(node, _)| node);
        if waits != self.waits {
            log.push(Record::Waits(self.id, &replace_counting(&mut self.waits, waits, &mut self.bytes)));
        }
    }
}

fn object_variables(seen: &Observation<'_>, object: Object) -> Vec<usize> {
    let variables = seen.variables(object).enumerate();
    variables.filter(|(_, (_, value))| value.may_name_objects()).map(|(index, _)| index).collect()
}

/// Replaces a part of an actor, and adjusts the `bytes` that the actor takes in the page.
fn replace_counting<T: Serialize>(part: &mut T, new: T, bytes: &mut usize) -> T {
    *bytes = *bytes + json(&new).len() - json(part).len();
    mem::replace(part, new)
}
