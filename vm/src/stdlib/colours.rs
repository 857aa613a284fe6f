//! Nodes that convert colours: between `LinearColor`, `Color` and text, and to hue, saturation and value, which a
//! `LinearColor` holds in place of red, green and blue.

use super::interpolation::lerp;
use super::numbers::{round, safe_divide};
use super::outcome::Outcome;
use super::recipe::{Bool, Byte, Float};
use super::signature::NativeBody::Computes;
use super::vector::Vector;
use crate::bytecode::{BinaryOp, UnaryOp};
use crate::native::Call;

wires!(Pixel: COLOR { r: Byte, g: Byte, b: Byte, a: Byte });

nodes! { "Colours":
    /// The colour's hue in degrees as `R`, its saturation as `G` and its value as `B`.
    "RgbToHsv(Color)" => to_hsv;
    /// The colour whose hue in degrees is `R`, whose saturation is `G` and whose value is `B`.
    "HsvToRgb(Color)" => to_rgb;
    /// Blends two colours by hue, saturation and value. The hue goes the short way round.
    "LerpHsv(A, B, Alpha)" => lerp_hsv;
    /// The nearest `Color`, with each channel kept within its range. `UseSRGB` applies the sRGB curve to all but `A`.
    "ToColor(Color, UseSRGB = true)" => quantise;
    /// The inverse of `ToColor`.
    "ToLinearColor(Color, UseSRGB = true)" => linearise;
    /// Eight hexadecimal digits, `RRGGBBAA`.
    "ToHex(Color: Color) -> String" => Computes(to_hex);
    /// Reads `RGB`, `RRGGBB` or `RRGGBBAA`, perhaps after a `#`. Any other text gives all zeros.
    "ColorFromHex(Text: String) -> Result: Color, Success: Bool" => Computes(from_hex);
}

type Colour = Vector<4>;

fn quantise(Vector([r, g, b, alpha]): Colour, use_srgb: Bool) -> Pixel {
    // `max` goes first, so that not-a-number gives 0.
    let byte = |channel: Float| round(channel.max(0.0).min(1.0) * 255.0).cast();
    let encode = |linear: Float| {
        let curved = linear.binary::<f64>(BinaryOp::Power, 1.0 / 2.4) * 1.055 - 0.055;
        byte(use_srgb.select(linear.at_most(0.003_130_8).select(linear * 12.92, curved), linear))
    };
    Pixel { r: encode(r), g: encode(g), b: encode(b), a: byte(alpha) }
}

fn linearise(Pixel { r, g, b, a }: Pixel, use_srgb: Bool) -> Colour {
    let share = |channel: Byte| channel.unary::<f64>(UnaryOp::ToFloat) / 255.0;
    let decode = |channel: Byte| {
        let encoded = share(channel);
        let curved = ((encoded + 0.055) / 1.055).binary::<f64>(BinaryOp::Power, 2.4);
        use_srgb.select(encoded.at_most(0.040_45).select(encoded / 12.92, curved), encoded)
    };
    Vector([decode(r), decode(g), decode(b), share(a)])
}

fn to_hex(call: &mut Call<'_>) -> Outcome {
    call.work(64)?;
    let packed = u32::from_be_bytes(std::array::from_fn(|channel| call.input(0).slots()[channel] as u8));
    call.set_text(0, &format!("{packed:08X}"))
}

fn from_hex(call: &mut Call<'_>) -> Outcome {
    call.work(32)?;
    let text = call.text(0);
    if let Some(channels) = hex_channels(text.strip_prefix('#').unwrap_or(text)) {
        call.set_slots(0, &channels.map(u64::from));
        call.set(1, true);
    }
    Ok(())
}

fn hex_channels(digits: &str) -> Option<[u8; 4]> {
    let number = || digits.chars().try_fold(0, |number: u32, digit| Some(number << 4 | digit.to_digit(16)?));
    let packed = match digits.len() {
        3 => number().map(|rgb| (((rgb & 0xF00) << 16 | (rgb & 0xF0) << 12 | (rgb & 0xF) << 8) * 0x11) | 0xFF),
        6 => number().map(|rgb| rgb << 8 | 0xFF),
        8 => number(),
        _ => None,
    };
    packed.map(u32::to_be_bytes)
}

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
