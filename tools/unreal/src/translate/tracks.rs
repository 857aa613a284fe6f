//! Reads the tracks of a timeline from its template, and spells them as the `tracks` of a `Timeline`.

use crate::t3d::{Asset, Object, Value, last_name};
use crate::types::Ty;

/// One of the four kinds of track.
pub struct TrackKind {
    /// The template's property that lists such tracks.
    list: &'static str,
    /// The track's property that names its curve object.
    curve: &'static str,
    /// For each channel, its property in the curve object, and its field in a graph file.
    channels: &'static [(&'static str, &'static str)],
}

const FLOAT: TrackKind = TrackKind { list: "FloatTracks", curve: "CurveFloat", channels: &[("FloatCurve", "keys")] };
const EVENT: TrackKind = TrackKind { list: "EventTracks", curve: "CurveKeys", channels: &[("FloatCurve", "events")] };
const VECTOR: TrackKind = TrackKind {
    list: "VectorTracks",
    curve: "CurveVector",
    channels: &[("FloatCurves0", "x"), ("FloatCurves1", "y"), ("FloatCurves2", "z")],
};
const COLOR: TrackKind = TrackKind {
    list: "LinearColorTracks",
    curve: "CurveLinearColor",
    channels: &[("FloatCurves0", "r"), ("FloatCurves1", "g"), ("FloatCurves2", "b"), ("FloatCurves3", "a")],
};

impl TrackKind {
    /// The kind of track that has an output of this type.
    pub fn of(ty: &Ty) -> Option<&'static TrackKind> {
        match ty {
            Ty::Exec => Some(&EVENT),
            Ty::Float => Some(&FLOAT),
            Ty::Struct(name) if &**name == "Vector" => Some(&VECTOR),
            Ty::Struct(name) if &**name == "LinearColor" => Some(&COLOR),
            _ => None,
        }
    }

    /// The curve object of the track `name`, if the text holds it.
    pub fn find<'t>(&self, asset: &Asset<'t>, template: &'t Object, name: &str) -> Option<&'t Object> {
        let track = template.all(self.list).find(|track| track.get("TrackName").text() == name)?;
        self.curve_of(asset, template, track)
    }

    fn curve_of<'t>(&self, asset: &Asset<'t>, template: &'t Object, track: &Value) -> Option<&'t Object> {
        let path = track.get(self.curve).text();
        template.child(path).or_else(|| asset.parts.get(last_name(path)).copied())
    }

    /// The track as RON. A track's type is told by its keys, so with none it gets one that has no effect on a timeline
    /// of this `length`.
    pub fn spell(&self, curve: Option<&Object>, length: f64) -> String {
        let mut fields = Vec::new();
        for &(property, field) in self.channels {
            let keys = curve.map(|curve| sorted_keys(curve.get(property))).unwrap_or_default();
            let spell = |at: usize| match field {
                "events" => format!("{:?}", number(keys[at], "Time")),
                _ => spell_key(keys[at], keys[at.saturating_sub(1)]),
            };
            let separator = if field == "events" { ", " } else { ",\n    " };
            if !keys.is_empty() {
                fields.push(format!("{field}: [{}]", (0..keys.len()).map(spell).collect::<Vec<_>>().join(separator)));
            }
        }
        match self.channels[0].1 {
            _ if !fields.is_empty() => format!("({})", fields.join(",\n    ")),
            "events" => format!("(events: [{:?}])", length + 1.0),
            field => format!("({field}: [(time: 0, value: 0)])"),
        }
    }

    /// The settings of a curve that a track does not follow.
    pub fn differences(&self, curve: &Object) -> Vec<&'static str> {
        let channels = || self.channels.iter().map(|(property, _)| curve.get(property));
        let is_extended = |side: &Value| !matches!(side.text(), "" | "RCCE_Constant" | "RCCE_None");
        let is_weighted = |key: &Value| !matches!(key.get("TangentWeightMode").text(), "" | "RCTWM_WeightedNone");
        let mut differences = Vec::new();
        if channels().flat_map(|each| [each.get("PreInfinityExtrap"), each.get("PostInfinityExtrap")]).any(is_extended)
        {
            differences.push("stays level before its first key and after its last");
        }
        if channels().flat_map(sorted_keys).any(is_weighted) {
            differences.push("ignores the weights of its tangents");
        }
        differences
    }
}

/// The time of the latest key of any track, if the text holds the keys of all.
pub fn last_key<'t>(asset: &Asset<'t>, template: &'t Object) -> Option<f64> {
    let mut latest = 0.0;
    for kind in [FLOAT, EVENT, VECTOR, COLOR] {
        for track in template.all(kind.list) {
            let curve = kind.curve_of(asset, template, track)?;
            let keys = kind.channels.iter().flat_map(|(property, _)| sorted_keys(curve.get(property)));
            latest = keys.map(|key| number(key, "Time")).fold(latest, f64::max);
        }
    }
    Some(latest)
}

fn sorted_keys(channel: &Value) -> Vec<&Value> {
    let mut keys: Vec<&Value> = channel.get("Keys").entries().iter().map(|(_, key)| key).collect();
    keys.sort_by(|a, b| number(a, "Time").total_cmp(&number(b, "Time")));
    keys
}

/// Unreal stores the tangents that it has worked out, so they are written wherever a cubic segment uses them.
fn spell_key(key: &Value, previous: &Value) -> String {
    let mut text = format!("time: {:?}, value: {:?}", number(key, "Time"), number(key, "Value"));
    if previous.get("InterpMode").text() == "RCIM_Cubic" {
        text += &format!(", arrive: {:?}", number(key, "ArriveTangent"));
    }
    match key.get("InterpMode").text() {
        "RCIM_Constant" => text += ", interp: \"Constant\"",
        "RCIM_Cubic" => text += &format!(", leave: {:?}, interp: \"Cubic\"", number(key, "LeaveTangent")),
        _ => {}
    }
    format!("({text})")
}

fn number(key: &Value, field: &str) -> f64 {
    key.get(field).number().unwrap_or(0.0)
}
