//! Keeps each object's variables and waits as they were last seen, and logs how they change.

use std::collections::{BTreeMap, HashMap};
use std::mem;

use serde::Serialize;

use super::log::{Log, Record};
use super::nodes::{NodeId, Nodes};
use super::page::json;
use crate::{Object, Observation};

/// The most bytes of one value.
pub const LONGEST_VALUE: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ActorId(u64);

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Life {
    Unseen,
    Alive,
    Destroyed,
}

/// A latent node, and its deadline if it is a delay that was seen to start.
pub type Wait = (NodeId, Option<f64>);

#[derive(Default)]
pub struct Actors {
    all: BTreeMap<ActorId, Actor>,
    /// A name, unlike an `Object`, stays the same in a restored world.
    by_name: HashMap<String, ActorId>,
    /// For one that has been destroyed, and so has no name.
    by_object: HashMap<Object, ActorId>,
    seen: u64,
    bytes: usize,
    /// Whether any has been dropped that was still alive.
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
    /// The latest chunk of the log that may refer to it.
    #[serde(skip)]
    chunk: u64,
    /// In the page.
    #[serde(skip)]
    bytes: usize,
}

impl Actors {
    /// Logs whatever has changed in an object. Gives `None` for one that was destroyed before it was ever seen.
    pub fn refresh(&mut self, seen: &Observation, object: Object, nodes: &mut Nodes, log: &mut Log) -> Option<ActorId> {
        let (id, life) = match seen.name_of(object) {
            Some(name) => (self.find_or_add(seen, object, name, log), Life::Alive),
            None => (*self.by_object.get(&object)?, Life::Destroyed),
        };
        self.change(id, log, |actor, log| {
            let waiting = seen.waits(object).filter(|_| life == Life::Alive).map(|node| nodes.node(node));
            let waits = waiting.map(|node| (node, actor.deadline_at(node))).collect();
            actor.set_waits(waits, log);
            for (index, ((_, value), (_, known))) in seen.variables(object).zip(&mut actor.variables).enumerate() {
                let old = mem::replace(known, value.text(LONGEST_VALUE));
                (old != *known).then(|| log.push(Record::Variable(id, index, &old)));
            }
            actor.set_life(life, log);
        });
        Some(id)
    }

    pub fn start_wait(&mut self, id: ActorId, node: NodeId, deadline: f64, log: &mut Log) {
        self.change(id, log, |actor, log| {
            let others = actor.waits.iter().copied().filter(|&(other, _)| other != node);
            actor.set_waits(others.chain([(node, Some(deadline))]).collect(), log);
        });
    }

    /// Holds on to an actor for as long as the log's newest chunk.
    pub fn keep(&mut self, id: ActorId, log: &mut Log) {
        self.change(id, log, |_, _| {});
    }

    /// Of those that no kept record refers to, drops the destroyed ones, and all but the latest that fit in `room`.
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
        for actor in dropped.iter().filter_map(|id| self.all.remove(id)) {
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
            if seen.variables(object).map(|(name, _)| name).eq(actor.variables.iter().map(|(name, _)| name)) {
                if actor.object != object {
                    self.by_object.remove(&mem::replace(&mut actor.object, object));
                    self.by_object.insert(object, id);
                }
                return id;
            }
            // A reload has given it other variables, so it goes on as a new actor.
            self.change(id, log, |actor, log| actor.set_life(Life::Destroyed, log));
        }
        let id = ActorId(self.seen);
        self.seen += 1;
        let variables = seen.variables(object).map(|(name, value)| (name.to_owned(), value.text(LONGEST_VALUE)));
        let (variables, waits) = (variables.collect(), Vec::new());
        self.by_name.insert(name.clone(), id);
        self.by_object.insert(object, id);
        self.all.insert(id, Actor { id, name, life: Life::Unseen, waits, variables, object, chunk: 0, bytes: 0 });
        id
    }

    fn change(&mut self, id: ActorId, log: &mut Log, change: impl FnOnce(&mut Actor, &mut Log)) {
        let (Some(actor), logged) = (self.all.get_mut(&id), log.bytes()) else { return };
        actor.chunk = log.newest();
        change(actor, log);
        if log.bytes() != logged {
            let bytes = json(actor).len() + 1;
            self.bytes = self.bytes + bytes - mem::replace(&mut actor.bytes, bytes);
        }
    }
}

impl Actor {
    fn deadline_at(&self, node: NodeId) -> Option<f64> {
        self.waits.iter().find(|&&(own, _)| own == node)?.1
    }

    fn set_life(&mut self, life: Life, log: &mut Log) {
        if life != self.life {
            log.push(Record::Life(self.id, mem::replace(&mut self.life, life)));
        }
    }

    fn set_waits(&mut self, mut waits: Vec<Wait>, log: &mut Log) {
        waits.sort_by_key(|&(node, _)| node);
        if waits != self.waits {
            log.push(Record::Waits(self.id, &mem::replace(&mut self.waits, waits)));
        }
    }
}
