//! Finds the host's node for each extern that a program uses, and refuses one that is missing or differs.

use super::catalog::HostApi;
use super::declarations::HostMember;
use super::pins::{REF, signature};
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
    /// What to say instead if the extern was written from the host's own declaration, which then disagrees with its Rust.
    pub own_mistake: Option<String>,
}

pub fn link(code: &Code, host: &HostApi, wanted: &Extern) -> Result<ErasedNode, Unlinked> {
    let refuse = |trouble: String| Unlinked {
        site: wanted.site,
        message: format!("{trouble}; the graph needs `{}`", spell(code, wanted)),
        own_mistake: None,
    };
    let member = host.declarations.find(&wanted.name, wanted.kind);
    let (run, flat) = match member.and_then(|member| Some((member, member.body.as_ref()?))) {
        Some((member, _)) if !agrees(code, host, wanted, member) => {
            let rust = member.signature();
            let mistake = format!("its Rust is `{rust}`, which does not fit `{}`", spell(code, wanted));
            let own_mistake = Some(member.declared_wrongly(&host.declarations, &mistake));
            return Err(Unlinked { own_mistake, ..refuse(format!("the host has `{rust}`")) });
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
fn agrees(code: &Code, host: &HostApi, wanted: &Extern, member: &HostMember) -> bool {
    let fits = |((declared, own), pin): ((&String, &Description), &Param)| {
        own.is_ref() == pin.by_ref
            && own.fits(pin.ty, code)
            && (!own.is_dynamic() || host.declarations.dynamic_pin_fits(declared, pin.ty, code))
    };
    let fit = |names: &[String], own: &[Description], pins: &[Param]| {
        // A pin that lacks a name is a mistake in the library, but its type must still be checked.
        let unnamed = String::new();
        let names = names.iter().chain(std::iter::repeat(&unnamed));
        own.len() == pins.len() && names.zip(own).zip(pins).all(fits)
    };
    member.kind() == Some(wanted.kind)
        && wanted.class.is_some() == member.name.contains('.')
        && wanted.exits == member.exits
        && wanted.rules == member.rules
        && fit(&member.input_names, &member.inputs, wanted.inputs())
        && fit(&member.output_names, &member.outputs, &wanted.signature.outputs)
}

fn spell(code: &Code, wanted: &Extern) -> String {
    let pin = |pin: &Param| format!("{}{}: {}", if pin.by_ref { REF } else { "" }, pin.name, code.spell(pin.ty));
    let pins = |pins: &[Param]| pins.iter().map(pin).collect::<Vec<_>>();
    signature(&wanted.name, Some(wanted.kind), &pins(wanted.inputs()), &wanted.exits, &pins(&wanted.signature.outputs))
        + &wanted.rules.to_string()
}
