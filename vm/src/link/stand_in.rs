//! Stand-ins for the externs that a host lacks, so that graphs can run without it.

use std::sync::Arc;

use crate::bytecode::{Extern, ExternKind};
use crate::engine::{Erased, HostCall, HostCallParts};
use crate::world::Output;

/// A node that logs each call, returns defaults and takes its first exec output. A latent one completes in the next frame.
pub fn stand_in(wanted: &Extern) -> Erased {
    let name = wanted.name.clone();
    let is_latent = wanted.kind == ExternKind::Latent;
    let pins: Vec<String> = wanted.signature.params.iter().map(|param| param.name.clone()).collect();
    Arc::new(move |mut call: HostCall<'_>| {
        // A latent node's first input is its ticket, which is no pin.
        let values = call.input_views().skip(usize::from(is_latent));
        let (program, state) = call.world();
        let mut text = format!("{name}(");
        for (index, (pin, value)) in pins.iter().zip(values).enumerate() {
            text += &format!("{}{pin} = ", if index == 0 { "" } else { ", " });
            state.format(program, value, &mut text)?;
        }
        state.emit(program, Output::StandIn { frame: state.clock.frame, call: text + ")" });
        call.take_outputs().write_defaults();
        if is_latent {
            let HostCallParts { state, inputs, .. } = call.into_parts();
            // The ticket is stale only if its actor is dead, and then there is nothing to resume.
            let _ = state.complete(program, inputs[0], state.clock.time, |row| {
                row.write_defaults();
                Ok(())
            });
        }
        Ok(())
    })
}
