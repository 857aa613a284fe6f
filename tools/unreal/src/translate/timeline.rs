//! Timelines. Only an export has their lengths and curves.

use super::translator::{GraphTranslator, Translated};
use crate::declare::{Param, Routine};
use crate::draft::{ExecTarget, Expr, Item, Notation, Typed};
use crate::t3d::{GraphKind, Object, Pin, Value, last_name};
use crate::types::Ty;

/// The length of a new timeline in Unreal, in seconds.
const DEFAULT_LENGTH: f64 = 5.0;

/// Each list of a timeline's tracks, and the property of a track that names its curve.
const TRACKS: [(&str, &str); 4] = [
    ("FloatTracks", "CurveFloat"),
    ("VectorTracks", "CurveVector"),
    ("LinearColorTracks", "CurveLinearColor"),
    ("EventTracks", "CurveKeys"),
];

impl<'t> GraphTranslator<'_, 't> {
    pub(super) fn timeline(&mut self) -> Translated {
        let node = self.node();
        let name = node.object.text("TimelineName");
        let help = self.standard.get("Timeline")?;
        let template = self.asset.parts.get(&*format!("{name}_Template")).copied();
        if self.graph.kind == GraphKind::Function {
            return None;
        }
        // Without the template, fall back on the settings that the node repeats.
        let setting = |key: &str| template.unwrap_or(node.object).get(key);
        let mut length = number(setting("TimelineLength")).unwrap_or(DEFAULT_LENGTH);
        if let Some(template) = template.filter(|template| template.text("LengthMode") == "TL_LastKeyFrame") {
            match self.last_key(template) {
                Some(time) => length = time,
                None => {
                    self.note_difference(format!("the text does not hold its last key, so it lasts {length} seconds"))
                }
            }
        }
        if template.is_none() {
            self.note_difference(format!(
                "the text does not hold the timeline's settings, so it lasts {DEFAULT_LENGTH} seconds"
            ));
        }
        let loops = Expr::Bool(setting("bLoop").is_true());
        let item = self.add(self.standard_item("Timeline", vec![literal(length), loops]).named(name));
        if setting("bAutoPlay").is_true() {
            if self.graph.kind == GraphKind::Events && self.is_actor() {
                self.autoplays.push(item);
            } else {
                self.note_difference("it does not play by itself; link `BeginPlay` to it");
            }
        }
        for (pin, pin_info) in
            node.exec(false).filter(|(_, pin)| help.inputs.iter().any(|input| input.name == pin.name))
        {
            self.map_exec_input(pin, ExecTarget { item, pin: pin_info.name.clone() });
        }
        for (pin, pin_info) in node.exec(true).filter(|(_, pin)| matches!(&*pin.name, "Update" | "Finished")) {
            self.map_exec_output(item, &pin_info.name, pin);
        }
        for (pin, pin_info) in
            node.outputs().filter(|&(pin, pin_info)| node.is_linked(pin) && pin_info.name != "Direction")
        {
            let value = self.track(name, pin_info, template, Expr::output(item, "Position"));
            self.set_output(pin, value);
        }
        Some(())
    }

    /// The value of a track at `position`. A float track whose keys are known becomes a helper, and any other an
    /// extern.
    fn track(&mut self, timeline: &str, pin: &Pin, template: Option<&'t Object>, position: Expr) -> Typed {
        let name = format!("{timeline} {}", pin.name);
        let signature = Routine { name, ..Routine::pure([Param::new("Time", Ty::Float)], pin.ty.clone()) };
        let Some(curve) = template.and_then(|template| self.float_curve(template, &pin.name)) else {
            let help = format!("The track {} of the timeline {timeline}.", pin.name);
            let routine = self.program.require("", Routine { help, ..signature });
            self.note_difference(format!("the curve of `{}` is left to the host, as `{}`", pin.name, routine.name));
            return self.invoke(&routine, vec![position]);
        };
        let keys = curve.get("Keys").entries();
        self.note_curve(&pin.name, curve);
        let name = format!("{} {}", self.asset.name, signature.name);
        let routine = self.helper(Routine { name, ..signature }, |this| this.curve(keys));
        self.invoke(&routine, vec![position])
    }

    /// The curve of a float track, if the text holds its keys.
    fn float_curve(&self, template: &'t Object, track: &str) -> Option<&'t Value> {
        let track = template.all("FloatTracks").find(|each| each.get("TrackName").text() == track)?;
        let curve = self.curve_object(template, track.get("CurveFloat").text())?.get("FloatCurve");
        Some(curve).filter(|curve| !curve.get("Keys").entries().is_empty())
    }

    fn curve_object(&self, template: &'t Object, path: &str) -> Option<&'t Object> {
        template.child(path).or_else(|| self.asset.parts.get(last_name(path)).copied())
    }

    /// The time of the latest key of any track, if the text holds the keys of all.
    fn last_key(&self, template: &'t Object) -> Option<f64> {
        let mut latest = 0.0;
        for (list, property) in TRACKS {
            for track in template.all(list) {
                let object = self.curve_object(template, track.get(property).text())?;
                let curves = object.all("FloatCurve").chain(object.all("FloatCurves"));
                let keys = curves.flat_map(|curve| curve.get("Keys").entries());
                let last = keys.map(|(_, key)| number(key.get("Time")).unwrap_or(0.0)).reduce(f64::max)?;
                latest = last.max(latest);
            }
        }
        Some(latest)
    }

    /// Reports the settings of a curve that its function does not follow.
    fn note_curve(&mut self, track: &str, curve: &Value) {
        let is_extended = |side| !matches!(curve.get(side).text(), "" | "RCCE_Constant" | "RCCE_None");
        if is_extended("PreInfinityExtrap") || is_extended("PostInfinityExtrap") {
            self.note_difference(format!("the curve of `{track}` stays level before its first key and after its last"));
        }
        let is_weighted = |key: &Value| !matches!(key.get("TangentWeightMode").text(), "" | "RCTWM_WeightedNone");
        if curve.get("Keys").entries().iter().any(|(_, key)| is_weighted(key)) {
            self.note_difference(format!("the curve of `{track}` ignores the weights of its tangents"));
        }
    }

    /// Builds the body of a curve's helper, which tests `Time` against each key in turn. Returns the first item.
    fn curve(&mut self, keys: &[(String, Value)]) -> usize {
        let field = |at: usize, name: &str| number(keys[at].1.get(name)).unwrap_or(0.0);
        let mut next = self.add_return(literal(field(keys.len() - 1, "Value")));
        for at in (0..keys.len()).rev() {
            let before = at.saturating_sub(1);
            let [start, end, from, to] =
                [(before, "Time"), (at, "Time"), (before, "Value"), (at, "Value")].map(|(at, name)| field(at, name));
            let blend = |this: &mut Self, from, to| {
                this.call(
                    "MapRangeClamped",
                    [Expr::atom("Time"), literal(start), literal(end), literal(from), literal(to)],
                )
            };
            let value = match keys[before].1.get("InterpMode").text() {
                mode if at == 0 || mode == "RCIM_Constant" => literal(from),
                "RCIM_Cubic" => {
                    let leave = field(before, "LeaveTangent") * (end - start);
                    let arrive = field(at, "ArriveTangent") * (end - start);
                    // The cubic Hermite polynomial, evaluated by Horner's rule.
                    let terms = [3.0 * (to - from) - 2.0 * leave - arrive, leave, from];
                    let share = blend(self, 0.0, 1.0);
                    terms.into_iter().fold(literal(2.0 * (from - to) + leave + arrive), |sum, term| {
                        let product = self.binary("Multiply", sum, share.clone());
                        self.binary("Add", product, literal(term))
                    })
                }
                _ => blend(self, from, to),
            };
            let done = self.add_return(value);
            let is_before = self.binary("Less", Expr::atom("Time"), literal(end));
            let test = Item::standard("Branch", Notation::Impure).with("Condition", is_before);
            next = self.add(test.linked_to("True", done).linked_to("False", next));
        }
        next
    }
}

/// Parses a number within the range of Unreal's 32-bit floats, so that arithmetic on it cannot overflow an `f64`.
fn number(value: &Value) -> Option<f64> {
    value.text().parse().ok().filter(|number: &f64| (*number as f32).is_finite())
}

fn literal(number: f64) -> Expr {
    Expr::Number(format!("{number:?}"))
}
