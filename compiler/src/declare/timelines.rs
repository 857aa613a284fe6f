//! Declares the macro for a `Timeline` that has tracks: the standard one, with a further output for each track.
//!
//! It keeps the standard macro's name, waits and locals, so tracks can be added and edited under a timeline that is playing.

use std::rc::Rc;

use super::curves;
use super::lookup::Definition;
use super::signature::{Pin, Signature};
use super::symbols::{Callable, Home, Macro, MacroId, RoutineId, Symbols, Track, TrackKind};
use super::uses::Referent;
use crate::diagnostics::{Problem, Problems};
use crate::model::require_identifier;
use crate::model::syntax::{self, Keyed, Text};

/// The macro that the node places. `timeline` is the standard one.
pub fn with_tracks(
    symbols: &mut Symbols,
    problems: &mut Problems,
    timeline: MacroId,
    node: &Keyed<syntax::Node>,
) -> MacroId {
    // A node in a macro is checked once for each type that the macro is placed with.
    if let Some(&id) = symbols.timelines.get(&node.key.span) {
        return id;
    }
    let standard = symbols.macros[timeline].signature.clone();
    let mut form = standard.form().clone();
    let mut exec_outputs: Vec<&str> = standard.exec_outputs.names().collect();
    let mut tracks = Vec::new();
    let mut end = None;
    for entry in &node.value.tracks {
        let name = &entry.key;
        require_identifier(name.word(), problems);
        let Some(kind) = track(symbols, problems, entry) else { continue };
        let taken = standard.outputs.exact(name).map(|&pin| form.outputs[pin].ty);
        let (ty, last) = match &kind {
            TrackKind::Curve(id) => (Some(symbols.routines[*id].outputs[0].ty), symbols.curves[id].end()),
            TrackKind::Events(times) => (None, times.iter().copied().fold(0.0, f64::max)),
        };
        // A track may take the place of an output of its type, since `Alpha` is what designers most often call one.
        if standard.exec_outputs.exact(name).is_some() || taken.is_some() && taken != ty {
            problems.report(Problem::new(name.span, format!("`Timeline` has another output called `{}`", &**name)));
            continue;
        }
        match ty {
            Some(ty) if taken.is_none() => form.outputs.push(Pin::new(&**name, ty)),
            Some(_) => {}
            None => exec_outputs.push(name),
        }
        end = Some(last.max(end.unwrap_or(0.0)));
        tracks.push(Track { name: name.clone(), kind });
    }
    if let Some((end, &length)) = end.zip(standard.inputs.exact("Length")) {
        form.inputs[length].default = Some(Text::supplied(&format!("{end:?}")));
    }
    let exec_inputs: Vec<&str> = standard.exec_inputs.names().collect();
    let signature = Rc::new(Signature::new(&exec_inputs, exec_outputs, vec![form]));
    let standard = &symbols.macros[timeline];
    let name = standard.name.clone();
    let locals = standard.locals.clone();
    let id = symbols.macros.push(Macro { name, locals, signature, tracks: tracks.into(), ..*standard });
    symbols.timelines.insert(node.key.span, id);
    id
}

/// Returns `None` for a track that has a mistake.
fn track(symbols: &mut Symbols, problems: &mut Problems, entry: &Keyed<syntax::Curve>) -> Option<TrackKind> {
    let written = &entry.value;
    let has_keys = curves::kinds(written).next().is_some();
    match (&written.curve, &written.events[..]) {
        (Some(name), []) if !has_keys => {
            named_curve(symbols, name).map_err(|problem| problems.report(problem)).ok().map(TrackKind::Curve)
        }
        (None, times @ [_, ..]) if !has_keys => {
            Some(TrackKind::Events(times.iter().filter_map(|time| curves::number(time, problems)).collect()))
        }
        _ => Some(TrackKind::Curve(curves::declare(symbols, problems, entry))),
    }
}

fn named_curve(symbols: &Symbols, name: &Text) -> Result<RoutineId, Problem> {
    match symbols.look_up_callable(Home::Program, name.word(), false)? {
        Some(Definition::Callable(Callable::Routine(id))) if symbols.curves.contains_key(&id) => {
            symbols.uses.note(name.word(), Referent::Callable(Callable::Routine(id)));
            Ok(id)
        }
        _ => {
            let is_curve =
                |callable: &Callable| matches!(callable, Callable::Routine(id) if symbols.curves.contains_key(id));
            let curves = symbols.callables.iter().filter(|(_, callable)| is_curve(callable)).map(|(name, _)| name);
            Err(Problem::new(name.span, format!("there is no curve named `{}`", &**name)).suggest(name, curves))
        }
    }
}
