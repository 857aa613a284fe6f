//! Nodes for hue, saturation and value, which a `LinearColor` holds in place of red, green and blue.

use super::interpolation::lerp;
use super::numbers::safe_divide;
use super::recipe::Float;
use super::vector::Vector;
use crate::bytecode::UnaryOp;

nodes! { "Colours":
    /// The colour's hue in degrees as `R`, its saturation as `G` and its value as `B`.
    "RgbToHsv(Color)" => to_hsv;
    /// The colour whose hue in degrees is `R`, whose saturation is `G` and whose value is `B`.
    "HsvToRgb(Color)" => to_rgb;
    /// Blends two colours by hue, saturation and value. The hue goes the short way round.
    "LerpHsv(A, B, Alpha)" => lerp_hsv;
}

type Colour = Vector<4>;

fn to_hsv(Vector([r, g, b, alpha]): Colour) -> Colour {
    let value = r.max(g).max(b);
    let spread = value - r.min(g).min(b);
    let near = |primary: f64, lean: Float| safe_divide(lean, spread) * 60.0 + primary;
    let hue =
        value.at_most(r).select(near(0.0, g - b), value.at_most(g).select(near(120.0, b - r), near(240.0, r - g)));
    Vector([modulo(hue, 360.0), safe_divide(spread, value), value, alpha])
}

/// A channel is full within 60 degrees of its own hue, and fades over the next 60.
fn to_rgb(Vector([hue, saturation, value, alpha]): Colour) -> Colour {
    let [r, g, b] = [0.0, 120.0, 240.0].map(|primary| {
        let faded = (short_way(hue - primary).abs() / 60.0 - 1.0).clamp(0.0, 1.0);
        value - value * saturation * faded
    });
    Vector([r, g, b, alpha])
}

fn lerp_hsv(a: Colour, b: Colour, alpha: Float) -> Colour {
    let from = to_hsv(a);
    let mut to = to_hsv(b);
    let turn = to.0[0] - from.0[0];
    to.0[0] = from.0[0] + turn.abs().above(180.0).select(short_way(turn), turn);
    to_rgb(lerp(from, to, alpha))
}

/// The same angle, at least -180 and below 180.
fn short_way(degrees: Float) -> Float {
    modulo(degrees + 180.0, 360.0) - 180.0
}

/// The remainder of a floored division, which is never negative.
fn modulo(number: Float, size: f64) -> Float {
    number - (number / size).unary::<f64>(UnaryOp::Floor) * size
}
