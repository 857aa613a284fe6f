//! Reads the keys of a curve, and declares the pure function that gives its value at a time.

use bpvm_vm::bytecode::TypeId;

use super::signature::Pin;
use super::symbols::{Home, Routine, RoutineId, RoutineKind, Symbols, machine_signature};
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::syntax::{self, Keyed, Literal, Text, Value};
use crate::names::loosely_equal;

pub struct Curve {
    /// The keys of each field of its value, in the order of their times. A `Float` has one such channel.
    pub channels: Vec<Vec<Key>>,
}

#[derive(Clone, Copy)]
pub struct Key {
    pub time: f64,
    pub value: f64,
    /// How the curve goes on from here to the next key.
    pub interpolation: Interpolation,
    /// The slopes before and after it, in value per second.
    pub arrive: f64,
    pub leave: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interpolation {
    Constant,
    Linear,
    Cubic,
}

const INTERPOLATIONS: [(&str, Interpolation); 3] =
    [("Constant", Interpolation::Constant), ("Linear", Interpolation::Linear), ("Cubic", Interpolation::Cubic)];

/// An automatic tangent takes a key's neighbours to be at least this many seconds apart, as in Unreal.
const MIN_TANGENT_SPAN: f64 = 1e-4;

impl Curve {
    /// The time of its last key.
    pub fn end(&self) -> f64 {
        self.channels.iter().filter_map(|keys| keys.last()).map(|key| key.time).fold(0.0, f64::max)
    }
}

/// Declares a curve of a file, or a timeline's track that has keys of its own.
pub fn declare(symbols: &mut Symbols, problems: &mut Problems, entry: &Keyed<syntax::Curve>) -> RoutineId {
    let Keyed { key: name, value: written } = entry;
    if let Some(span) = written.events.first().map(|time| time.span).or(written.curve.as_ref().map(|curve| curve.span))
    {
        let problem = Problem::new(span, format!("`{}` cannot have `events` or `curve`", &**name));
        problems.report(problem.help("those are for a timeline's track, in place of keys"));
    }
    let mut kinds = kinds(written);
    let (ty, channels) = kinds.next().unwrap_or((TypeId::FLOAT, vec![&written.keys]));
    if kinds.next().is_some() {
        let problem = Problem::new(name.span, format!("`{}` has keys for more than one type", &**name));
        problems.report(problem.help("a `Float` has `keys`, a `Vector` has `x`, `y` and `z`, and a colour `r` to `a`"));
    }
    let usual = interpolation(written.interp.as_ref(), problems).unwrap_or(Interpolation::Linear);
    let channels = channels.into_iter().map(|keys| channel(keys, usual, name, problems)).collect();

    let inputs = vec![Pin::new("Time", TypeId::FLOAT)];
    let outputs = vec![Pin::new("ReturnValue", ty)];
    let function = symbols.add_function(Home::Program, name, machine_signature(&inputs, &outputs));
    let id = symbols.routines.push(Routine {
        name: (**name).into(),
        span: name.span,
        kind: RoutineKind::Generated,
        home: Home::Program,
        pure: true,
        inputs,
        outputs,
        method: None,
        function: Some(function),
    });
    symbols.curves.insert(id, Curve { channels });
    id
}

/// Each type for which a curve has keys, with the channels of that type.
pub fn kinds(curve: &syntax::Curve) -> impl Iterator<Item = (TypeId, Vec<&Vec<syntax::Key>>)> {
    let all = [
        (TypeId::FLOAT, vec![&curve.keys]),
        (TypeId::VECTOR, vec![&curve.x, &curve.y, &curve.z]),
        (TypeId::LINEAR_COLOR, vec![&curve.r, &curve.g, &curve.b, &curve.a]),
    ];
    all.into_iter().filter(|(_, channels)| channels.iter().any(|keys| !keys.is_empty()))
}

fn channel(written: &[syntax::Key], usual: Interpolation, curve: &Text, problems: &mut Problems) -> Vec<Key> {
    let mut keys: Vec<Key> = Vec::with_capacity(written.len());
    for key in written {
        let (Some(time), Some(value)) = (&key.time, &key.value) else {
            let span = key.time.as_ref().or(key.value.as_ref()).map_or(curve.span, |given| given.span);
            problems.report(Problem::new(span, format!("a key of `{}` needs both a `time` and a `value`", &**curve)));
            return Vec::new();
        };
        let (Some(seconds), Some(value)) = (number(time, problems), number(value, problems)) else { return Vec::new() };
        if keys.last().is_some_and(|last| seconds < last.time) {
            problems.report(out_of_order(time.span, curve));
        }
        let interpolation = interpolation(key.interp.as_ref(), problems).unwrap_or(usual);
        keys.push(Key { time: seconds, value, interpolation, arrive: 0.0, leave: 0.0 });
    }
    for (index, key) in written.iter().enumerate() {
        let mut given = |slope: &Option<Value>| number(slope.as_ref()?, problems);
        let both = given(&key.tangent).unwrap_or_else(|| automatic_tangent(&keys, index));
        keys[index].arrive = given(&key.arrive).unwrap_or(both);
        keys[index].leave = given(&key.leave).unwrap_or(both);
    }
    keys
}

/// Unreal's rule: a cubic key is as steep as the line between its neighbours. Any other key is flat, and so are both ends.
fn automatic_tangent(keys: &[Key], index: usize) -> f64 {
    match keys.get(index.saturating_sub(1)..index + 2) {
        Some([before, key, after]) if key.interpolation == Interpolation::Cubic => {
            (after.value - before.value) / (after.time - before.time).max(MIN_TANGENT_SPAN)
        }
        _ => 0.0,
    }
}

fn interpolation(written: Option<&Text>, problems: &mut Problems) -> Option<Interpolation> {
    let written = written?;
    let found = INTERPOLATIONS.iter().find(|(name, _)| loosely_equal(name, written));
    if found.is_none() {
        let problem = Problem::new(written.span, format!("there is no interpolation `{}`", &**written));
        problems.report(problem.choices(written, "the interpolations are", INTERPOLATIONS.map(|(name, _)| name)));
    }
    found.map(|&(_, interpolation)| interpolation)
}

/// A time, value or slope. Reports anything but a finite number.
pub fn number(written: &Value, problems: &mut Problems) -> Option<f64> {
    match written.literal {
        Literal::Integer(number) => Some(number as f64),
        Literal::Float(number) if number.is_finite() => Some(number),
        _ => {
            problems.report(Problem::new(written.span, "a key needs a finite number here"));
            None
        }
    }
}

fn out_of_order(time: Span, curve: &str) -> Problem {
    Problem::new(time, format!("this key of `{curve}` is earlier than the one before it"))
        .help("list the keys in the order of their times")
}
