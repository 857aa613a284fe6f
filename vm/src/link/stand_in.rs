//! Stand-ins for the externs that a host lacks, so that graphs can run without it.
#![allow(unsafe_code)]

use std::sync::Arc;

use crate::bytecode::{Extern, ExternKind};
use crate::engine::{Erased, HostCall};
use crate::heap::View;
use crate::world::{Output, Writer};

/// A node that logs each call, returns defaults and takes its first exec output. A latent one completes in the next frame.
pub fn stand_in(wanted: &Extern) -> Erased {
    let name = wanted.name.clone();
    let is_latent = wanted.kind == ExternKind::Latent;
    let pins: Vec<String> = wanted.signature.params.iter().map(|param| param.name.clone()).collect();
    Arc::new(move |HostCall { program, state, inputs, input_types, outputs, output_types, .. }| {
        let mut text = format!("{name}(");
        // A latent node's first input is its ticket, which takes one slot and is no pin.
        let first_pin = usize::from(is_latent);
        let mut offset = first_pin;
        for (index, (pin, &ty)) in pins.iter().zip(&input_types[first_pin..]).enumerate() {
            text += &format!("{}{pin} = ", if index == 0 { "" } else { ", " });
            // SAFETY: a `HostCall`'s inputs are values of its input types, in order, and hold refcounts for the whole call.
            let value = unsafe { View::new(&program.shapes, ty, inputs[offset..].as_ptr()) };
            state.format(program, value, &mut text)?;
            offset += program.shapes[ty].width();
        }
        state.emit(program, Output::StandIn { frame: state.clock.frame, call: text + ")" });
        Writer { program, state, types: output_types, slots: outputs }.write_defaults();
        if is_latent {
            // The ticket is stale only if its actor is dead, and then there is nothing to resume.
            let _ = state.complete(program, inputs[0], state.clock.time, |row| {
                row.write_defaults();
                Ok(())
            });
        }
        Ok(())
    })
}
