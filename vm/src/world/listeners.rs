//! The host's closures that are bound to dispatchers. In the dispatcher itself each is an ordinary delegate, to the
//! dispatcher's own object, with a tag in place of a method; so it keeps its turn, and `UnbindAll` removes it.

use foldhash::HashMap;

use super::Handle;
use crate::code::{FieldId, TypeId};
use crate::error::Error;
use crate::host::Reader;

/// Takes the host's state and the dispatcher's arguments.
type Closure = dyn FnMut(*mut (), &mut Reader<'_, '_>) -> Result<(), Error> + Send;

pub struct Listener {
    pub tag: u64,
    pub field: FieldId,
    /// The type of the dispatcher's delegates.
    pub delegate: TypeId,
    /// Taken out while it runs.
    pub call: Option<Box<Closure>>,
}

#[derive(Default)]
pub struct Listeners {
    /// In the order of their tags.
    of_object: HashMap<Handle, Vec<Listener>>,
    made: u64,
}

impl Listeners {
    /// No method's value is as large.
    pub const FIRST_TAG: u64 = 1 << 63;

    pub fn next_tag(&mut self) -> u64 {
        self.made += 1;
        Self::FIRST_TAG + self.made
    }

    pub fn add(&mut self, object: Handle, listener: Listener) {
        self.of_object.entry(object).or_default().push(listener);
    }

    pub fn get_mut(&mut self, object: Handle, tag: u64) -> Option<&mut Listener> {
        let own = self.of_object.get_mut(&object)?;
        own.binary_search_by_key(&tag, |listener| listener.tag).ok().map(|index| &mut own[index])
    }

    /// The tag of the last one that was bound to a dispatcher.
    pub fn latest(&self, object: Handle, field: FieldId) -> Option<u64> {
        self.of_object.get(&object)?.iter().rfind(|listener| listener.field == field).map(|listener| listener.tag)
    }

    pub fn remove_if(&mut self, object: Handle, is_unbound: impl Fn(&Listener) -> bool) {
        if let Some(own) = self.of_object.get_mut(&object) {
            own.retain(|listener| !is_unbound(listener));
        }
    }

    #[inline]
    pub fn forget(&mut self, object: Handle) {
        if !self.of_object.is_empty() {
            self.of_object.remove(&object);
        }
    }
}
