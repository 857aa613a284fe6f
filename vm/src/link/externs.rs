//! Finds the host's node for each extern that a program uses, and refuses one that is missing or differs.

use std::sync::Arc;

use super::catalog::HostApi;
use super::declarations::HostMember;
use crate::bytecode::{Code, Extern, ExternKind, Kind, Param, SiteId, TypeId};
use crate::engine::{Erased, HostCall, LinkedExtern};
use crate::heap::{self, View};
use crate::marshal::Description;
use crate::world::Output;

/// An extern that the host does not supply as the graphs declare it.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Unlinked {
    /// A node that uses it.
    pub site: SiteId,
    pub message: String,
}

pub fn link(code: &Code, host: &HostApi, wanted: &Extern) -> Result<LinkedExtern, Unlinked> {
    let refuse = |trouble: String| Unlinked {
        site: wanted.site,
        message: format!("{trouble}; the graph needs `{}`", spell(code, wanted)),
    };
    let (run, flat) = match host
        .declarations
        .find(&wanted.name, wanted.kind)
        .and_then(|member| Some((member, member.body.as_ref()?)))
    {
        Some((member, body)) if agrees(code, wanted, member) && (wanted.calls_back || !body.calls_back) => {
            (body.run.clone(), body.flat.clone())
        }
        Some((member, _)) if agrees(code, wanted, member) => {
            return Err(refuse(format!(
                "the host's `{}` calls back into graphs, and its extern does not say so",
                wanted.name
            )));
        }
        Some((member, _)) => return Err(refuse(format!("the host has `{}`", member.signature()))),
        None if host.stand_ins => (stand_in(wanted), None),
        None => return Err(refuse(format!("the host has no `{}`", wanted.name))),
    };
    let is_latent = wanted.kind == ExternKind::Latent;
    let output_types: Box<[TypeId]> = if is_latent { Box::default() } else { wanted.result_types().into() };
    let inputs = wanted.signature.params.iter().map(|param| param.ty);
    let input_types = is_latent.then_some(TypeId::INT64).into_iter().chain(inputs).collect();
    let output_kinds: Box<[Kind]> = code.types.kinds_of_all(&output_types).into();
    let flat = flat.filter(|_| output_kinds.iter().all(|&kind| kind == Kind::Plain));
    Ok(LinkedExtern { run, flat, input_types, output_kinds, output_types })
}

fn agrees(code: &Code, wanted: &Extern, member: &HostMember) -> bool {
    let fit = |own: &[Description], pins: &[Param]| {
        own.len() == pins.len() && own.iter().zip(pins).all(|(own, pin)| own.fits(pin.ty, code))
    };
    member.kind() == Some(wanted.kind)
        && wanted.class.is_some() == member.name.contains('.')
        && wanted.exits == member.outputs.exits
        && fit(&member.inputs, wanted.inputs())
        && fit(&member.outputs.types, &wanted.signature.outputs)
}

fn spell(code: &Code, wanted: &Extern) -> String {
    let pins =
        |pins: &[Param]| pins.iter().map(|pin| format!("{}: {}", pin.name, code.spell(pin.ty))).collect::<Vec<_>>();
    let exits: Vec<&str> = wanted.exits.iter().map(String::as_str).collect();
    signature(&wanted.name, Some(wanted.kind), &pins(wanted.inputs()), &exits, &pins(&wanted.signature.outputs))
}

pub fn signature(
    name: &str,
    kind: Option<ExternKind>,
    inputs: &[String],
    exits: &[&str],
    outputs: &[String],
) -> String {
    let kind = kind.filter(|&kind| kind != ExternKind::Action).map(|kind| format!("{kind:?} ").to_lowercase());
    let outputs: Vec<String> =
        exits.iter().map(|exit| format!("{exit}: Exec")).chain(outputs.iter().cloned()).collect();
    let arrow = if outputs.is_empty() { "" } else { " -> " };
    format!("{}{name}({}){arrow}{}", kind.unwrap_or_default(), inputs.join(", "), outputs.join(", "))
}

/// Logs the call and gives defaults, at the first exec output. A latent one completes in the next frame.
fn stand_in(wanted: &Extern) -> Erased {
    let (name, is_latent) = (wanted.name.clone(), wanted.kind == ExternKind::Latent);
    let pins: Vec<String> = wanted.signature.params.iter().map(|param| param.name.clone()).collect();
    Arc::new(move |HostCall { program, state, inputs, input_types, outputs, output_types, .. }| {
        let (mut text, mut offset) = (format!("{name}("), usize::from(is_latent));
        for (index, (pin, &ty)) in pins.iter().zip(&input_types[offset..]).enumerate() {
            text += &format!("{}{pin} = ", if index == 0 { "" } else { ", " });
            // SAFETY: the inputs are values of these types.
            state.format(program, unsafe { View::new(&program.shapes, ty, inputs[offset..].as_ptr()) }, &mut text)?;
            offset += program.shapes[ty].width();
        }
        state.emit(program, Output::StandIn { frame: state.clock.frame, call: text + ")" });
        let fill = |state: &crate::world::State, types: &[TypeId], mut slots: &mut [u64]| {
            for &ty in types {
                let default = state.heap.default_of(ty);
                let Some(slots) = slots.split_off_mut(..default.len()) else { return };
                slots.copy_from_slice(default);
                // SAFETY: the slots are now a copy of a value of this type.
                unsafe { heap::retain_at(slots.as_ptr(), &program.shapes[ty].owned) };
            }
        };
        fill(state, output_types, outputs);
        if is_latent {
            // The ticket is stale only if its actor is dead, and then there is nothing to resume.
            let _ = state.complete(program, inputs[0], state.clock.time, |row| {
                fill(row.state, row.types, row.slots);
                Ok(())
            });
        }
        Ok(())
    })
}
