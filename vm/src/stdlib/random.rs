//! Nodes that draw random numbers, from the world's generator or from a stream that a graph holds.

use std::f64::consts::TAU;

use super::outcome::{Outcome, give};
use super::recipe::{Int, Scalar};
use super::signature::NativeBody::{ChangesWorld, Computes};
use super::tolerance::{KINDA_SMALL, SMALL};
use crate::bytecode::{Bits, TypeId};
use crate::native::Call;
use crate::node_table::PinType;

nodes! { "Random":
    /// From 0 to `Max - 1`; 0 if there is no such number.
    "RandomInteger(Max: Int) -> Int" => ChangesWorld(integer::<WorldGenerator>);
    /// From `Min` to `Max`, both included; `Min` if there is no such number.
    "RandomIntegerInRange(Min: Int, Max: Int) -> Int" => ChangesWorld(integer_in_range::<WorldGenerator>);
    /// At least 0, and below 1.
    "RandomFloat() -> Float" => ChangesWorld(float::<WorldGenerator>);
    /// Between `Min` and `Max`.
    "RandomFloatInRange(Min: Float, Max: Float) -> Float" => ChangesWorld(float_in_range::<WorldGenerator>);
    /// True half of the time.
    "RandomBool() -> Bool" => ChangesWorld(boolean::<WorldGenerator>);
    /// A vector of length 1, as likely in one direction as in any other.
    "RandomUnitVector() -> Vector" => ChangesWorld(unit_vector::<WorldGenerator>);
    /// A vector of length 1 within `HalfAngle` degrees of `Direction`, spread evenly. Zero if `Direction` is.
    "RandomUnitVectorInCone(Direction: Vector, HalfAngle: Float) -> Vector" => ChangesWorld(in_cone);
    /// A point in the box that reaches `HalfSize` to each side of `Center`.
    "RandomPointInBox(Center: Vector, HalfSize: Vector) -> Vector" => ChangesWorld(in_box::<WorldGenerator>);
    /// A yaw, a pitch and, with `Roll`, a roll, each at least 0 and below 360.
    "RandomRotator(Roll: Bool) -> Rotator" => ChangesWorld(rotator::<WorldGenerator>);

    /// A stream that gives the same numbers for the same seed, whatever else the world draws.
    "MakeRandomStream(InitialSeed)" => Int::cast::<Stream>;
    /// `RandomInteger`, drawn from a stream.
    "RandomIntegerFromStream(Max: Int, ref Stream: RandomStream) -> Int" => Computes(integer::<Stream>);
    /// `RandomIntegerInRange`, drawn from a stream.
    "RandomIntegerInRangeFromStream(Min: Int, Max: Int, ref Stream: RandomStream) -> Int" =>
        Computes(integer_in_range::<Stream>);
    /// `RandomFloat`, drawn from a stream.
    "RandomFloatFromStream(ref Stream: RandomStream) -> Float" => Computes(float::<Stream>);
    /// `RandomFloatInRange`, drawn from a stream.
    "RandomFloatInRangeFromStream(Min: Float, Max: Float, ref Stream: RandomStream) -> Float" =>
        Computes(float_in_range::<Stream>);
    /// `RandomBool`, drawn from a stream.
    "RandomBoolFromStream(ref Stream: RandomStream) -> Bool" => Computes(boolean::<Stream>);
    /// `RandomUnitVector`, drawn from a stream.
    "RandomUnitVectorFromStream(ref Stream: RandomStream) -> Vector" => Computes(unit_vector::<Stream>);
    /// `RandomPointInBox`, drawn from a stream.
    "RandomPointInBoxFromStream(Center: Vector, HalfSize: Vector, ref Stream: RandomStream) -> Vector" =>
        Computes(in_box::<Stream>);
    /// `RandomRotator`, drawn from a stream.
    "RandomRotatorFromStream(Roll: Bool, ref Stream: RandomStream) -> Rotator" => Computes(rotator::<Stream>);
}

pub(super) trait Generator {
    /// Draws a number that is at least 0, and below 1.
    fn fraction(call: &mut Call<'_>) -> f64;
    /// Draws an index below `count`, which is not 0.
    fn index(call: &mut Call<'_>, count: u64) -> u64;
}

/// The world's own generator, which all graphs share.
pub(super) struct WorldGenerator;

impl Generator for WorldGenerator {
    #[inline]
    fn fraction(call: &mut Call<'_>) -> f64 {
        (call.random() >> 11) as f64 / (1u64 << 53) as f64
    }

    #[inline]
    fn index(call: &mut Call<'_>, count: u64) -> u64 {
        ((u128::from(call.random()) * u128::from(count)) >> 64) as u64
    }
}

/// The stream on the `ref` pin. It gives the numbers of Unreal's `FRandomStream`, whose arithmetic is 32 bits wide.
#[derive(Clone, Copy)]
struct Stream;

impl Scalar for Stream {
    const TYPE: PinType = PinType::Exactly(TypeId::RANDOM_STREAM);
}

impl Generator for Stream {
    #[inline]
    fn fraction(call: &mut Call<'_>) -> f64 {
        let state = call.subject().get::<i32>().wrapping_mul(196_314_165).wrapping_add(907_633_515);
        call.set_subject(state);
        f64::from(state.cast_unsigned() >> 9) / f64::from(1 << 23)
    }

    #[inline]
    fn index(call: &mut Call<'_>, count: u64) -> u64 {
        (Self::fraction(call) as f32 * count as f32) as u64
    }
}

/// Gives an integer from `min` to `max`, both included. An empty range gives `min`, and draws nothing.
#[inline]
fn between<G: Generator>(call: &mut Call<'_>, min: i64, max: i64) -> Outcome {
    let offset = if min <= max { G::index(call, max.abs_diff(min) + 1) } else { 0 };
    give(call, min.wrapping_add_unsigned(offset))
}

fn integer<G: Generator>(call: &mut Call<'_>) -> Outcome {
    between::<G>(call, 0, i64::from(call.get::<i32>(0)) - 1)
}

fn integer_in_range<G: Generator>(call: &mut Call<'_>) -> Outcome {
    between::<G>(call, call.get::<i32>(0).into(), call.get::<i32>(1).into())
}

fn boolean<G: Generator>(call: &mut Call<'_>) -> Outcome {
    between::<G>(call, 0, 1)
}

fn float<G: Generator>(call: &mut Call<'_>) -> Outcome {
    let fraction = G::fraction(call);
    give(call, fraction)
}

fn float_in_range<G: Generator>(call: &mut Call<'_>) -> Outcome {
    let min = call.get::<f64>(0);
    let max = call.get::<f64>(1);
    let fraction = G::fraction(call);
    give(call, min + (max - min) * fraction)
}

/// Draws points of a cube until one is inside its sphere, and not so near the centre that it has no direction.
fn unit_vector<G: Generator>(call: &mut Call<'_>) -> Outcome {
    loop {
        call.work(16)?;
        let point = [(); 3].map(|()| G::fraction(call) * 2.0 - 1.0);
        let squared: f64 = point.iter().map(|component| component * component).sum();
        if (KINDA_SMALL..=1.0).contains(&squared) {
            call.set_slots(0, &point.map(|component| (component / squared.sqrt()).to_slot()));
            return Ok(());
        }
    }
}

/// Equal slices of a sphere have equal areas, so the height along the cone's axis is drawn evenly.
fn in_cone(call: &mut Call<'_>) -> Outcome {
    let direction = vector(call, 0);
    let squared: f64 = direction.iter().map(|component| component * component).sum();
    if squared < SMALL {
        return Ok(());
    }
    call.work(128)?;
    let lowest = libm::cos(call.get::<f64>(1).clamp(0.0, 180.0).to_radians());
    let height = 1.0 - WorldGenerator::fraction(call) * (1.0 - lowest);
    let around = WorldGenerator::fraction(call) * TAU;
    let radius = (1.0 - height * height).sqrt();
    let [x, y, z] = direction.map(|component| component / squared.sqrt());
    // Mirrors a point near the further pole in the plane that takes that pole to the axis.
    let pole = -1.0_f64.copysign(z);
    let point = [radius * libm::cos(around), radius * libm::sin(around), height * pole];
    let normal = [x, y, z - pole];
    let depth = (0..3).map(|axis| point[axis] * normal[axis]).sum::<f64>() / (1.0 + z.abs());
    call.set_slots(0, &[0, 1, 2].map(|axis| (point[axis] - normal[axis] * depth).to_slot()));
    Ok(())
}

fn in_box<G: Generator>(call: &mut Call<'_>) -> Outcome {
    let center = vector(call, 0);
    let half_size = vector(call, 1);
    let point = [0, 1, 2].map(|axis| center[axis] + half_size[axis] * (G::fraction(call) * 2.0 - 1.0));
    call.set_slots(0, &point.map(Bits::to_slot));
    Ok(())
}

fn rotator<G: Generator>(call: &mut Call<'_>) -> Outcome {
    let yaw = G::fraction(call);
    let pitch = G::fraction(call);
    let roll = if call.get(0) { G::fraction(call) } else { 0.0 };
    call.set_slots(0, &[roll, pitch, yaw].map(|turns| (turns * 360.0).to_slot()));
    Ok(())
}

fn vector(call: &Call<'_>, pin: usize) -> [f64; 3] {
    [0, 1, 2].map(|axis| f64::from_bits(call.input(pin).slots()[axis]))
}
