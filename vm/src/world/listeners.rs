//! The host's closures that are bound to dispatchers. In the dispatcher itself each is an ordinary delegate, to the
//! dispatcher's own object, with a tag in place of a method; so it keeps its turn, and `UnbindAll` removes it.

use foldhash::HashMap;

use super::Handle;
use crate::code::TypeId;
use crate::error::Error;
use crate::host::Reader;

/// Takes the host's state and the dispatcher's arguments.
type Closure = dyn FnMut(*mut (), &mut Reader<'_, '_>) -> Result<(), Error> + Send;

pub struct Listener {
    pub tag: u64,
    /// The type of the dispatcher's delegates.
    pub delegate: TypeId,
    pub call: Box<Closure>,
}

#[derive(Default)]
pub struct Listeners {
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

    pub fn remove(&mut self, object: Handle, tag: u64) -> Option<Listener> {
        let own = self.of_object.get_mut(&object)?;
        Some(own.swap_remove(own.iter().position(|listener| listener.tag == tag)?))
    }

    #[inline]
    pub fn forget(&mut self, object: Handle) {
        if !self.of_object.is_empty() {
            self.of_object.remove(&object);
        }
    }
}
