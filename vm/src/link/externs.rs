//! Finds the host's node for each extern that a program uses, and refuses one that is missing or differs.

use super::catalog::HostApi;
use super::declarations::HostMember;
use super::pins::signature;
use super::stand_in::stand_in;
use crate::bytecode::{Code, Extern, Param, SiteId};
use crate::engine::ErasedNode;
use crate::marshal::Description;

/// An extern that the host does not supply as the graphs declare it.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Unlinked {
    /// A node that uses it.
    pub site: SiteId,
    pub message: String,
}

pub fn link(code: &Code, host: &HostApi, wanted: &Extern) -> Result<ErasedNode, Unlinked> {
    let refuse = |trouble: String| Unlinked {
        site: wanted.site,
        message: format!("{trouble}; the graph needs `{}`", spell(code, wanted)),
    };
    let member = host.declarations.find(&wanted.name, wanted.kind);
    let (run, flat) = match member.and_then(|member| Some((member, member.body.as_ref()?))) {
        Some((member, _)) if !agrees(code, wanted, member) => {
            return Err(refuse(format!("the host has `{}`", member.signature())));
        }
        Some((_, body)) if body.calls_back && !wanted.calls_back => {
            let name = &wanted.name;
            return Err(refuse(format!("the host's `{name}` calls back into graphs, and its extern does not say so")));
        }
        Some((_, body)) => (body.run.clone(), body.flat.clone()),
        None if host.stand_ins => (stand_in(wanted), None),
        None => return Err(refuse(format!("the host has no `{}`", wanted.name))),
    };
    Ok(ErasedNode { run, flat })
}

/// Whether the host's member has the kind and the pins that the extern declares.
fn agrees(code: &Code, wanted: &Extern, member: &HostMember) -> bool {
    let fit = |own: &[Description], pins: &[Param]| {
        own.len() == pins.len() && own.iter().zip(pins).all(|(own, pin)| own.fits(pin.ty, code))
    };
    member.kind() == Some(wanted.kind)
        && wanted.class.is_some() == member.name.contains('.')
        && wanted.exits == member.outputs.exits
        && wanted.rules == member.rules
        && fit(&member.inputs, wanted.inputs())
        && fit(&member.outputs.types, &wanted.signature.outputs)
}

fn spell(code: &Code, wanted: &Extern) -> String {
    let pins =
        |pins: &[Param]| pins.iter().map(|pin| format!("{}: {}", pin.name, code.spell(pin.ty))).collect::<Vec<_>>();
    let exits: Vec<&str> = wanted.exits.iter().map(String::as_str).collect();
    signature(&wanted.name, Some(wanted.kind), &pins(wanted.inputs()), &exits, &pins(&wanted.signature.outputs))
        + &wanted.rules.to_string()
}
