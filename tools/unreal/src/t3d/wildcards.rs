//! Resolves the pin types that T3D leaves open.

use super::model::{Asset, AssetKind, GraphKind, Node};
use super::pins::PinRef;
use crate::types::Ty;

/// Replaces [`Ty::SELF`] with the blueprint's class, and gives each wildcard a concrete type, except in a macro that
/// has wildcard inputs.
pub fn resolve_types(asset: &mut Asset) {
    let self_type = Ty::object(if asset.kind == AssetKind::Class { &asset.name } else { "Object" });
    let is_self = |ty: &Ty| ty.class() == Some(Ty::SELF);
    let declared = |ty: &Ty| {
        ty.map(&|ty| match ty {
            Ty::Wildcard | Ty::Exec => Ty::Int,
            _ if is_self(ty) => self_type.clone(),
            _ => ty.clone(),
        })
    };
    for variable in asset.variables.iter_mut() {
        variable.ty = declared(&variable.ty);
    }
    for graph in &mut asset.graphs {
        for local in graph.locals.iter_mut() {
            local.ty = declared(&local.ty);
        }
        let has_wildcard = |entry: &Node| entry.outputs().any(|(_, pin)| pin.ty.has_wildcard());
        let is_generic = graph.kind == GraphKind::Macro && graph.entry().is_some_and(has_wildcard);
        for node in 0..graph.nodes.len() {
            let fallback = if graph.nodes[node].class == "PromotableOperator" { Ty::Float } else { Ty::Int };
            for pin in 0..graph.nodes[node].pins.len() {
                let pin = PinRef { node, pin };
                let linked = graph.pin(pin).links.iter().map(|&end| &graph.pin(end).ty).find(|ty| !ty.has_wildcard());
                let ty = match linked {
                    Some(linked) if graph.pin(pin).ty.has_wildcard() => linked,
                    _ => &graph.pin(pin).ty,
                };
                graph.nodes[node].pins[pin.pin].ty = ty.map(&|ty| match ty {
                    Ty::Wildcard if !is_generic => fallback.clone(),
                    _ if is_self(ty) => self_type.clone(),
                    _ => ty.clone(),
                });
            }
        }
    }
}
