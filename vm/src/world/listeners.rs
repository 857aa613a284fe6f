//! The host's closures that are bound to dispatchers. In the dispatcher itself each is an ordinary delegate, to the
//! dispatcher's own object, with a tag in place of a method; so it keeps its turn, and `UnbindAll` removes it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::instances::Handle;
use super::lent_host::LentHost;
use super::row::Reader;
use crate::bytecode::{FieldId, TypeId};
use crate::error::Error;
use crate::schema::Schema;

/// A listener's closure. It takes the host's state and the dispatcher's arguments.
type Closure = dyn FnMut(LentHost<'_>, &mut Reader<'_, '_>) -> Result<(), Error> + Send;

#[derive(Clone)]
pub struct Listener {
    /// Stands in the delegate where a method would.
    pub tag: u64,
    pub field: FieldId,
    /// The type of the dispatcher's delegates.
    pub delegate: TypeId,
    /// Whether the closure takes parameters of these types, which a reload checks again.
    pub accepts: fn(&Schema, &[TypeId]) -> bool,
    /// The closure, which is locked while it runs. Snapshots share it.
    pub call: Arc<Mutex<Closure>>,
}

#[derive(Clone, Default)]
pub struct Listeners {
    /// Each object's listeners, sorted by tag.
    by_object: HashMap<Handle, Vec<Listener>>,
}

impl Listeners {
    /// Tags start here, above the value of any method.
    pub const FIRST_TAG: u64 = 1 << 63;

    /// A tag that is unique in the process, so that a binding never comes to mean another after a rollback.
    pub fn next_tag() -> u64 {
        static MADE: AtomicU64 = AtomicU64::new(1);
        Self::FIRST_TAG + MADE.fetch_add(1, Ordering::Relaxed)
    }

    pub fn add(&mut self, object: Handle, listener: Listener) {
        let own = self.by_object.entry(object).or_default();
        own.insert(own.partition_point(|other| other.tag < listener.tag), listener);
    }

    pub fn get(&self, object: Handle, tag: u64) -> Option<&Listener> {
        let own = self.by_object.get(&object)?;
        own.binary_search_by_key(&tag, |listener| listener.tag).ok().map(|index| &own[index])
    }

    /// The tag of the last listener that was bound to a dispatcher.
    pub fn latest(&self, object: Handle, field: FieldId) -> Option<u64> {
        self.by_object.get(&object)?.iter().rfind(|listener| listener.field == field).map(|listener| listener.tag)
    }

    pub fn remove_if(&mut self, object: Handle, is_unbound: impl Fn(&Listener) -> bool) {
        if let Some(own) = self.by_object.get_mut(&object) {
            own.retain(|listener| !is_unbound(listener));
        }
    }

    /// Drops the listeners of an object that is being freed.
    #[inline]
    pub fn forget(&mut self, object: Handle) {
        if !self.by_object.is_empty() {
            self.by_object.remove(&object);
        }
    }
}
