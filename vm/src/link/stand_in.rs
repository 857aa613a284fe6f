//! Stand-ins for the externs that a host lacks, so that graphs can run without it.

use std::sync::Arc;

use crate::bytecode::{Extern, ExternKind};
use crate::engine::{Erased, HostCall, HostCallParts, failed};
use crate::error::Error;
use crate::marshal::Pins;
use crate::world::{Output, Writer};

/// A node that logs each call, returns defaults and takes its first exec output.
///
/// A latent one fires each exit that repeats once, and ends at the first that does not, all in the next frame.
pub fn stand_in(wanted: &Extern) -> Erased {
    let name = wanted.name.clone();
    let is_latent = wanted.kind == ExternKind::Latent;
    let pins: Vec<String> = wanted.signature.params.iter().map(|param| param.name.clone()).collect();
    let script = latent_script(wanted);
    let refs = wanted.signature.params.iter().enumerate().filter(|(_, param)| param.by_ref);
    let refs: Vec<usize> = refs.map(|(index, _)| index).collect();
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
        for &input in refs.iter().rev() {
            call.give_back_unchanged(input);
        }
        call.take_outputs().write_defaults();
        if is_latent {
            let HostCallParts { state, inputs, .. } = call.into_parts();
            let (ticket, now) = (inputs[0], state.clock.time);
            // The ticket is stale only if its actor is dead, and then there is nothing to resume.
            if state.waiter_of(ticket).is_ok() {
                for &exit in &script.firings {
                    state.fire(program, ticket, now, |row| write_results(row, Some(exit))).map_err(failed)?;
                }
                state.complete(program, ticket, now, |row| write_results(row, script.last)).map_err(failed)?;
            }
        }
        Ok(())
    })
}

/// The indices of the exits that a latent stand-in takes.
struct Script {
    firings: Vec<i32>,
    /// `None` if the node names no exits.
    last: Option<i32>,
}

fn latent_script(wanted: &Extern) -> Script {
    let repeats = |&index: &i32| wanted.rules.repeats.contains(&wanted.exits[index as usize]);
    let (mut firings, others): (Vec<i32>, Vec<i32>) = (0..wanted.exits.len() as i32).partition(repeats);
    let last = others.first().copied().or_else(|| firings.pop());
    Script { firings, last }
}

fn write_results(row: &mut Writer<'_>, exit: Option<i32>) -> Result<(), Error> {
    if let Some(exit) = exit {
        exit.write(row)?;
    }
    row.write_defaults();
    Ok(())
}
