//! Host nodes as the engine calls them, with their Rust types erased.

use std::sync::Arc;

use super::linked::Linked;
use crate::bytecode::{Kind, TypeId};
use crate::error::Error;
use crate::fault::{Cause, HostError, Stop};
use crate::world::{Handle, State};

pub struct LinkedExtern {
    pub run: Erased,
    /// The same node, if it has no target, never waits or calls back, and takes and gives only plain slots.
    pub flat: Option<ErasedFlat>,
    /// Of a latent node, the ticket comes first.
    pub input_types: Box<[TypeId]>,
    /// What it gives at once: nothing, if it is latent.
    pub output_types: Box<[TypeId]>,
    pub output_kinds: Box<[Kind]>,
}

/// One call from a graph to its host.
pub struct HostCall<'a> {
    pub program: &'a Linked,
    pub state: &'a mut State,
    /// The state that the host lent to this entry.
    pub host: *mut (),
    /// The Self of the calling graph.
    pub this: Handle,
    pub input_types: &'a [TypeId],
    /// Hold counts of their own.
    pub inputs: &'a [u64],
    pub output_types: &'a [TypeId],
    /// Start as zeros.
    pub outputs: &'a mut [u64],
}

/// A host node with its types erased. It may be called only by a world of the host that it was made for.
pub type Erased = Arc<dyn Fn(HostCall<'_>) -> Result<(), Stop> + Send + Sync>;

/// Likewise, for a node whose pins are all [flat](crate::marshal::Flat). It takes the host's state, and slots that start with its
/// inputs, over which it writes its outputs.
pub type ErasedFlat = Arc<dyn Fn(&Linked, &mut State, *mut (), &mut [u64]) -> Result<(), Stop> + Send + Sync>;

#[cold]
pub fn failed(error: Error) -> Stop {
    Cause::Host(HostError::new(error)).into()
}
