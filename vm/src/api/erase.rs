//! Erases the type of the host's state as it enters the machine, and recovers it in the host's closures.
//!
//! Invariant: a `World<H>` runs only a `Program<H>`, whose nodes were erased for `H` (`Program::link` checks that), and holds
//! only listeners and hooks that were erased for `H`. It lends them only an `H::State`.
#![allow(unsafe_code)]

use std::sync::Arc;

use super::access::WorldMut;
use super::cx::Cx;
use super::dispatchers::bind;
use super::host::Host;
use super::members::Binding;
use super::named_pins::{about_result, read_named};
use super::node::{NodeFn, Reply};
use super::parameter::Changes;
use super::world::World;
use crate::engine::{Erased, ErasedFlat, HostCall, HostCallParts, HostState, failed};
use crate::error::Error;
use crate::fault::{Cause, HostError};
use crate::marshal::{Packer, Pins, no_such_variant};
use crate::world::{HookCall, HookClosure, HostWait, LentHost, Object, Reader, Stale, Writer};

impl<H: Host> World<H> {
    #[inline]
    pub(super) fn world_with_host<'w>(&'w mut self, host: &'w mut H::State<'_>) -> WorldMut<'w> {
        // SAFETY: this is an `H::State`, and only this `World<H>` gets it.
        let host = unsafe { HostState::new(host) };
        WorldMut { program: &self.program.linked, state: &mut self.state, host }
    }

    #[inline]
    pub(super) fn run_frame(&mut self, host: &mut H::State<'_>, seconds: f64) {
        // SAFETY: this is an `H::State`, and only this `World<H>` gets it.
        let host = unsafe { HostState::new(host) };
        self.state.mods.share_steps(true);
        self.frames.run(&self.program.linked, &mut self.state, host, seconds);
        self.state.mods.share_steps(false);
    }

    pub(super) fn bind_listener<P: for<'a> Pins<Lent<'a> = P>>(
        &mut self,
        object: Object,
        dispatcher: &str,
        listener: impl FnMut(&mut H::State<'_>, P) + Send + 'static,
    ) -> Result<Binding, Error> {
        bind::<P>(&self.program.linked, &mut self.state, object, dispatcher, erase_listener::<H, P>(listener))
    }

    /// Calls `hook` once for each ticket that goes stale from now on, unless the host itself completed or cancelled it. It
    /// replaces any earlier hook. A panic in it is handled like one in a [sink](World::on_output).
    ///
    /// The hook runs before the method that made the ticket stale returns, and before any latent node gets a new ticket. A reload
    /// or a rollback has no state to lend it, so it hears of those in the next method that runs graphs.
    pub fn on_stale(&mut self, mut hook: impl FnMut(&mut H::State<'_>, HostWait, Stale) + Send + 'static) {
        self.state.stale.hook = Some(Box::new(move |host, wait, why| {
            // SAFETY: by the module's invariant this is an `H::State`, and the closure accepts one of any lifetime.
            hook(unsafe { &mut *host.cast::<H::State<'_>>() }, wait, why);
        }));
    }

    /// Frees all that the world holds.
    pub(super) fn clear(&mut self) {
        // SAFETY: the world is borrowed exclusively, so no graph is running in it.
        unsafe { self.state.clear(&self.program.linked) };
    }
}

impl<H: Host> Cx<'_, '_, H> {
    #[inline]
    pub(super) fn world_with_host(&mut self) -> WorldMut<'_> {
        // SAFETY: this is the `H::State` that this world lent to the node, and only the same world gets it back.
        let host = unsafe { HostState::new(self.host) };
        WorldMut { program: self.program, state: self.state, host }
    }

    pub(super) fn bind_listener<P: for<'a> Pins<Lent<'a> = P>>(
        &mut self,
        object: Object,
        dispatcher: &str,
        listener: impl FnMut(&mut H::State<'_>, P) + Send + 'static,
    ) -> Result<Binding, Error> {
        bind::<P>(self.program, self.state, object, dispatcher, erase_listener::<H, P>(listener))
    }
}

pub(super) fn erase_hook<H: Host>(
    mut hook: impl FnMut(&mut H::State<'_>, HookCall<'_>) -> Result<(), HostError> + Send + 'static,
) -> HookClosure {
    // SAFETY: by the module's invariant this is an `H::State`, and the closure accepts one of any lifetime.
    Box::new(move |host, call| hook(unsafe { &mut *host.cast::<H::State<'_>>() }, call))
}

pub(super) fn erase_listener<H: Host, P: for<'a> Pins<Lent<'a> = P>>(
    mut listener: impl FnMut(&mut H::State<'_>, P) + Send + 'static,
) -> impl FnMut(LentHost<'_>, &mut Reader<'_, '_>) -> Result<(), Error> + Send + 'static {
    move |host, args| {
        let args = P::read(args)?;
        // SAFETY: by the module's invariant this is an `H::State`, and the closure accepts one of any lifetime.
        listener(unsafe { &mut *host.cast::<H::State<'_>>() }, args);
        Ok(())
    }
}

pub fn erase_node<H: Host, Shape, F: NodeFn<H, Shape>>(function: Arc<F>) -> Erased {
    Arc::new(move |call: HostCall<'_>| {
        let HostCallParts { program, state, host, node, this, input_types, inputs, output_types, outputs: slots } =
            call.into_parts();
        // SAFETY: a `HostCall`'s inputs are values of its input types. They hold refcounts, so no callback can change them.
        let mut row = unsafe { Reader::new(program, state, input_types, inputs) };
        let inputs = read_named::<F::Inputs>(&mut row, || program.code.externs[node].inputs());
        // SAFETY: by the module's invariant this is an `H::State`, and the closure accepts one of any lifetime.
        let host = unsafe { &mut *host.cast::<H::State<'_>>() };
        let mut changes = F::Changes::default();
        let reply = function.run(&mut Cx::<H> { host, program, state, this }, inputs.map_err(failed)?, &mut changes);
        let outputs = reply.into_outputs().map_err(Cause::Host)?;
        // SAFETY: a `HostCall`'s program is its world's, and its outputs are zeros.
        let mut row = unsafe { Writer::new(program, state, output_types, slots) };
        let written = Pins::write(&outputs, &mut row).and_then(|()| Changes::write(&changes, &mut row));
        written.map_err(|error| failed(about_result(error, &program.code.externs[node], row.pins_left())))
    })
}

/// The fast form of a node. It has one only if all its pins are flat and it never calls back into graphs.
pub fn erase_flat_node<H: Host, Shape, F: NodeFn<H, Shape>>(function: Arc<F>) -> Option<ErasedFlat> {
    let is_flat = F::Inputs::FLAT.and(<F::Reply as Reply>::Outputs::FLAT).0.is_some();
    if !is_flat || F::CALLS_BACK.0 {
        return None;
    }
    Some(Arc::new(move |program, state, host, slots| {
        let inputs = F::Inputs::unpack(&mut slots.iter()).ok_or_else(|| failed(no_such_variant()))?;
        // SAFETY: by the module's invariant this is an `H::State`, and the closure accepts one of any lifetime.
        let host = unsafe { &mut *host.cast::<H::State<'_>>() };
        let mut changes = F::Changes::default();
        let reply = function.run(&mut Cx::<H> { host, program, state, this: 0 }, inputs, &mut changes);
        let mut slots = Packer(slots.iter_mut());
        Pins::pack(&reply.into_outputs().map_err(Cause::Host)?, &mut slots);
        Changes::pack(&changes, &mut slots);
        Ok(())
    }))
}
