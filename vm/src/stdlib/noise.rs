//! Perlin noise. Each whole point has a gradient, chosen by a hash, and the noise blends the slopes of those around it.
//!
//! These are natives: a recipe would splice hundreds of ops into each use. Their pins are plain, so they still run in lanes.

use super::outcome::{Outcome, give};
use super::signature::NativeBody::Computes;
use crate::native::Call;

nodes! { "Random":
    /// Smooth noise from -1 to 1, which is 0 at whole numbers and repeats every 256. The same input gives the same result.
    "PerlinNoise1D(Value: Float) -> Float" => Computes(|call| noise(call, &LINE));
    /// `PerlinNoise1D` over a plane.
    "PerlinNoise2D(Location: Vector2D) -> Float" => Computes(|call| noise(call, &PLANE));
    /// `PerlinNoise1D` over space.
    "PerlinNoise3D(Location: Vector) -> Float" => Computes(|call| noise(call, &SPACE));
}

const PERIOD: f64 = 256.0;

// The gradients are as steep as keeps the noise within -1 to 1; in space, very nearly.
const LINE: [[f64; 1]; 8] = [[-2.0], [-1.5], [-1.0], [-0.5], [0.5], [1.0], [1.5], [2.0]];
#[rustfmt::skip]
const PLANE: [[f64; 2]; 8] = [
    [1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [-1.0, 1.0], [-1.0, 0.0], [-1.0, -1.0], [0.0, -1.0], [1.0, -1.0],
];
#[rustfmt::skip]
const SPACE: [[f64; 3]; 12] = [
    [1.0, 1.0, 0.0], [1.0, -1.0, 0.0], [-1.0, 1.0, 0.0], [-1.0, -1.0, 0.0],
    [1.0, 0.0, 1.0], [1.0, 0.0, -1.0], [-1.0, 0.0, 1.0], [-1.0, 0.0, -1.0],
    [0.0, 1.0, 1.0], [0.0, 1.0, -1.0], [0.0, -1.0, 1.0], [0.0, -1.0, -1.0],
];

/// Gives the noise at the point on the first pin, or 0 if that is not finite.
fn noise<const N: usize>(call: &mut Call<'_>, gradients: &[[f64; N]]) -> Outcome {
    call.work(8 << N)?;
    let point: [f64; N] = std::array::from_fn(|axis| f64::from_bits(call.input(0).slots()[axis]));
    if !point.iter().all(|coordinate| coordinate.is_finite()) {
        return Ok(());
    }
    let cell = point.map(|coordinate| (coordinate.floor() - (coordinate / PERIOD).floor() * PERIOD) as u8);
    let within = point.map(|coordinate| coordinate - coordinate.floor());
    let faded = within.map(fade);
    let mut sum = 0.0;
    for corner in 0..1_u8 << N {
        let step = |axis: usize| corner >> axis & 1;
        let lattice = (0..N).fold(0, |bits, axis| bits << 8 | u64::from(cell[axis].wrapping_add(step(axis))));
        let gradient = gradients[((hash(lattice) * gradients.len() as u64) >> 32) as usize];
        let height: f64 = (0..N).map(|axis| gradient[axis] * (within[axis] - f64::from(step(axis)))).sum();
        let weight: f64 = (0..N).map(|axis| if step(axis) == 1 { faded[axis] } else { 1.0 - faded[axis] }).product();
        sum += height * weight;
    }
    give(call, sum.clamp(-1.0, 1.0))
}

/// Perlin's curve from 0 to 1, whose slope and curvature are 0 at both ends.
fn fade(t: f64) -> f64 {
    t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
}

/// 32 well-mixed bits. Games' worlds are made from these, so they can never change.
fn hash(lattice: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    let mix = |bits: u64| (bits ^ bits >> 29).wrapping_mul(GOLDEN_RATIO);
    mix(mix(mix(lattice + 1))) >> 32
}
