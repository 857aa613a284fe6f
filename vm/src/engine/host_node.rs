//! Host nodes as the engine calls them, with their Rust types erased.
#![forbid(unsafe_code)]

use std::sync::Arc;

use super::linked::Linked;
use crate::bytecode::{Kind, TypeId};
use crate::error::Error;
use crate::fault::{Cause, HostError, Stop};
use crate::world::{Handle, State};

/// The host's node for one of the program's externs.
pub struct LinkedExtern {
    pub run: Erased,
    /// The same node, if it has no target, never waits or calls back, and takes and gives only plain slots.
    pub flat: Option<ErasedFlat>,
    /// A latent node's first input is its ticket.
    pub input_types: Box<[TypeId]>,
    /// The outputs that the call itself returns. A latent node has none, since its outputs come when it resumes.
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
    /// These are retained for the length of the call.
    pub inputs: &'a [u64],
    pub output_types: &'a [TypeId],
    /// These start as zeros.
    pub outputs: &'a mut [u64],
}

/// A host node with its types erased. It may be called only by a world of the host that it was made for.
pub type Erased = Arc<dyn Fn(HostCall<'_>) -> Result<(), Stop> + Send + Sync>;

/// An [`Erased`] node with a faster signature, for pins that are all [flat](crate::marshal::Flat). It takes the host's state, and
/// slots that start with its inputs, over which it writes its outputs.
pub type ErasedFlat = Arc<dyn Fn(&Linked, &mut State, *mut (), &mut [u64]) -> Result<(), Stop> + Send + Sync>;

/// Turns a host node's error into a fault.
#[cold]
pub fn failed(error: Error) -> Stop {
    Cause::Host(HostError::new(error)).into()
}
