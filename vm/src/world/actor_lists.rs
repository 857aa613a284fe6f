//! Lists the live actors of a class and its children, in spawn order.
//!
//! Games ask for the same few lists many times in a frame. So the latest are kept, and are only brought up to date.

use super::instances::Handle;
use super::objects::Objects;
use crate::bytecode::ClassId;
use crate::schema::Schema;

/// How many lists are kept, and the capacity of the largest. Together they are too small to count toward the footprint.
const MAX_LISTS: usize = 8;
const MAX_CAPACITY: usize = 8192;

#[derive(Default)]
pub struct ActorLists {
    /// The latest is last.
    kept: Vec<ActorList>,
    /// How many actors have died.
    deaths: u64,
}

/// The actors of a class or interface that were alive at some time.
pub struct ActorList {
    base: ClassId,
    pub actors: Vec<Handle>,
    /// The serial of the next object at that time.
    next_serial: u64,
    /// How many actors had died by then.
    deaths: u64,
}

impl ActorLists {
    #[inline]
    pub fn count_death(&mut self) {
        self.deaths += 1;
    }

    /// The list of a class, with no dead actors, but perhaps without the newest. [`ActorLists::keep`] takes it back.
    #[inline]
    pub fn take(&mut self, objects: &Objects, base: ClassId) -> ActorList {
        let position = self.kept.iter().rposition(|list| list.base == base);
        let mut list = position.map_or_else(|| ActorList::new(base), |position| self.kept.remove(position));
        if list.deaths != self.deaths {
            list.deaths = self.deaths;
            list.actors.retain(|&actor| objects.get(actor).is_some());
        }
        list
    }

    #[inline]
    pub fn keep(&mut self, list: ActorList) {
        if list.actors.capacity() > MAX_CAPACITY {
            return;
        }
        if self.kept.len() == MAX_LISTS {
            self.kept.remove(0);
        }
        self.kept.push(list);
    }
}

impl ActorList {
    /// The list from before the first object.
    pub fn new(base: ClassId) -> Self {
        Self { base, actors: Vec::new(), next_serial: 0, deaths: 0 }
    }

    /// Whether no object has been made since it was last [extended](ActorList::extend).
    #[inline]
    pub fn is_complete(&self, objects: &Objects) -> bool {
        self.next_serial == objects.next_serial()
    }

    /// The most actors that [`ActorList::extend`] goes through.
    pub fn candidates(&self, program: &Schema, objects: &Objects) -> usize {
        classes_of(program, self.base).map(|class| objects.listed(class)).sum()
    }

    /// Adds the actors that have been spawned since the last time.
    pub fn extend(&mut self, program: &Schema, objects: &Objects) {
        let old = self.actors.len();
        for class in classes_of(program, self.base) {
            let newest_first =
                objects.actors(class).rev().take_while(|(_, instance)| instance.serial >= self.next_serial);
            self.actors.extend(newest_first.map(|(handle, _)| handle));
        }
        // Each class's actors are one run, and a stable sort merges runs.
        self.actors[old..].sort_by_key(|&actor| objects.get(actor).map(|instance| instance.serial));
        self.next_serial = objects.next_serial();
    }
}

/// The classes that are `base`, descend from it or implement it.
fn classes_of(program: &Schema, base: ClassId) -> impl Iterator<Item = ClassId> {
    program.code.classes.ids().filter(move |&class| program.layout.is_a(class, base))
}
