//! Host nodes as the engine calls them, with their Rust types erased.
#![allow(unsafe_code)]

use std::sync::Arc;

use super::linked::Linked;
use crate::bytecode::{ClassId, Code, Extern, ExternId, ExternKind, Kind, TypeId};
use crate::error::Error;
use crate::fault::{Cause, HostError, Stop};
use crate::heap::{self, View};
use crate::world::{Handle, LentHost, State, Writer};

/// A host's node, in the forms that the engine can call.
pub struct ErasedNode {
    pub run: Erased,
    pub flat: Option<ErasedFlat>,
}

/// The host's node for one of the program's externs.
pub(super) struct LinkedExtern {
    pub run: Erased,
    /// The same node, if it has no target, never waits or calls back, and takes and gives only plain slots.
    pub flat: Option<ErasedFlat>,
    /// Whether it never waits or calls back, so that nothing in the world can change while it runs.
    pub is_leaf: bool,
    /// The class of its target, if it has one.
    pub class: Option<ClassId>,
    /// A latent node's first input is its ticket.
    pub input_types: Box<[TypeId]>,
    /// The outputs that the call itself returns. A latent node has none, since its outputs come when it resumes.
    pub output_types: Box<[TypeId]>,
    pub output_kinds: Box<[Kind]>,
}

impl LinkedExtern {
    pub fn new(code: &Code, declared: &Extern, ErasedNode { run, flat }: ErasedNode) -> Self {
        // A latent node takes its ticket as a first input, and gives its outputs only when that is completed.
        let is_latent = declared.kind == ExternKind::Latent;
        let output_types: Box<[TypeId]> = if is_latent { Box::default() } else { declared.result_types().into() };
        let inputs = declared.signature.params.iter().map(|param| param.ty);
        let input_types = is_latent.then_some(TypeId::INT64).into_iter().chain(inputs).collect();
        let output_kinds: Box<[Kind]> = code.types.kinds_of_all(&output_types).into();
        let flat = flat.filter(|_| output_kinds.iter().all(|&kind| kind == Kind::Plain));
        let is_leaf = !is_latent && !declared.calls_back;
        Self { run, flat, is_leaf, class: declared.class, input_types, output_kinds, output_types }
    }
}

/// One call from a graph to its host. Only the engine can make one, so a node may trust its parts.
///
/// Invariant: `program` is that of `state`. `inputs` are values of `input_types`, which stay alive and unchanged for `'a`.
/// `outputs` are zeros, with room for `output_types`.
#[repr(transparent)]
pub struct HostCall<'a>(HostCallParts<'a>);

impl<'a> HostCall<'a> {
    /// # Safety
    /// The parts must satisfy the type's invariant.
    #[inline(always)]
    pub(super) unsafe fn new(parts: HostCallParts<'a>) -> Self {
        Self(parts)
    }

    /// The inputs, in order.
    pub fn input_views(&self) -> impl Iterator<Item = View<'a>> + use<'a> {
        let HostCallParts { program, input_types, mut inputs, .. } = self.0;
        input_types.iter().map(move |&ty| {
            // SAFETY: by the type's invariant, the slots that are left start with a value of this type, which lives for `'a`.
            let view = unsafe { View::new(&program.shapes, ty, inputs.as_ptr()) };
            inputs = &inputs[view.slots().len()..];
            view
        })
    }

    pub fn world(&mut self) -> (&'a Linked, &mut State) {
        (self.0.program, self.0.state)
    }

    /// Copies an input into the last output, which the call then no longer has.
    ///
    /// # Panics
    /// If the two are not of one type.
    pub fn give_back_unchanged(&mut self, input: usize) {
        let value = self.input_views().nth(input).expect("the call has that input");
        assert!(self.0.output_types.split_off_last() == Some(&value.ty()));
        let first = self.0.outputs.len() - value.slots().len();
        let slots = self.0.outputs.split_off_mut(first..).expect("there is room for each output");
        slots.copy_from_slice(value.slots());
        // SAFETY: the slots are now a copy of a live value of this type.
        unsafe { heap::retain_at(slots.as_ptr(), &value.shape().owned) };
    }

    /// Takes the outputs, to write them. The call then has none.
    pub fn take_outputs(&mut self) -> Writer<'_> {
        let types = std::mem::take(&mut self.0.output_types);
        let slots = std::mem::take(&mut self.0.outputs);
        // SAFETY: this is the type's invariant.
        unsafe { Writer::new(self.0.program, self.0.state, types, slots) }
    }

    #[inline(always)]
    pub fn into_parts(self) -> HostCallParts<'a> {
        self.0
    }
}

/// What a [`HostCall`] consists of.
pub struct HostCallParts<'a> {
    pub program: &'a Linked,
    pub state: &'a mut State,
    /// The state that the host lent to this entry.
    pub host: LentHost<'a>,
    pub node: ExternId,
    /// The Self of the calling graph, if the node may call back.
    pub this: Handle,
    pub input_types: &'a [TypeId],
    /// These stay alive for the length of the call.
    pub inputs: &'a [u64],
    pub output_types: &'a [TypeId],
    /// These start as zeros.
    pub outputs: &'a mut [u64],
}

/// A host node with its types erased. It may be called only by a world of the host that it was made for.
pub type Erased = Arc<dyn Fn(HostCall<'_>) -> Result<(), Stop> + Send + Sync>;

/// An [`Erased`] node with a faster signature, for pins that are all [flat](crate::marshal::Flat). It takes the host's state, and
/// slots that start with its inputs, over which it writes its outputs.
pub type ErasedFlat = Arc<dyn Fn(&Linked, &mut State, LentHost<'_>, &mut [u64]) -> Result<(), Stop> + Send + Sync>;

/// Turns a host node's error into a fault.
#[cold]
pub fn failed(error: Error) -> Stop {
    Cause::Host(HostError::new(error)).into()
}
