//! Nodes for boxes whose sides lie along the axes. A box reaches from the corner `Min` to the corner `Max`.

use super::recipe::{Bool, Float};
use super::vector::Vector;

wires!(Aabb: BOX { min: Vector, max: Vector });

nodes! { "Boxes":
    /// The box that reaches `Extent` to each side of `Origin`.
    "MakeBoxWithOrigin(Origin, Extent)" => |origin: Vector, extent: Vector| Aabb { min: origin - extent, max: origin + extent };
    /// The point halfway between the corners.
    "GetBoxCenter(Box)" => |a: Aabb| (a.min + a.max) * Float::from(0.5);
    /// `Max - Min`.
    "GetBoxSize(Box)" => Aabb::size;
    /// Half of the size.
    "GetBoxExtent(Box)" => |a: Aabb| a.size() * Float::from(0.5);
    /// The product of the sides' lengths.
    "GetBoxVolume(Box)" => |a: Aabb| {
        let Vector([x, y, z]) = a.size();
        x * y * z
    };
    /// Whether the point is inside the box or, with `IncludeSurface`, on it.
    "IsPointInBox(Point, Box, IncludeSurface = true)" => |point: Vector, a: Aabb, surface: Bool| a.holds(point.into(), surface);
    /// Whether all of `Inner` is inside `Outer` or, with `IncludeSurface`, on it.
    "BoxIsInside(Inner, Outer, IncludeSurface = true)" => |inner: Aabb, outer: Aabb, surface: Bool| outer.holds(inner, surface);
    /// Whether the boxes overlap or touch.
    "BoxIntersects(A, B)" => Aabb::intersects;
    /// The box that both have in common; all zeros if they do not touch.
    "BoxOverlap(A, B)" => |a: Aabb, b: Aabb| {
        let common = Aabb { min: a.min.zip(b.min, Float::max), max: a.max.zip(b.max, Float::min) };
        a.intersects(b).select(common, Vector::zero().into())
    };
    /// The smallest box that holds `A`, and the box or point `B`.
    "BoxUnion(A, B)" => Aabb::union, |a: Aabb, b: Vector| a.union(b.into());
    /// The box with `Min` moved down by `Negative`, and `Max` up by `Positive`.
    "BoxExpandBy(Box, Negative, Positive)" =>
        |a: Aabb, negative: Vector, positive: Vector| Aabb { min: a.min - negative, max: a.max + positive };
    /// The box, moved by `Offset`.
    "BoxShiftBy(Box, Offset)" => |a: Aabb, offset: Vector| Aabb { min: a.min + offset, max: a.max + offset };
    /// The point in or on the box that is nearest to `Point`.
    "BoxGetClosestPointTo(Box, Point)" => |a: Aabb, point: Vector| point.zip(a.max, Float::min).zip(a.min, Float::max);
}

impl From<Vector> for Aabb {
    fn from(point: Vector) -> Self {
        Self { min: point, max: point }
    }
}

impl Aabb {
    fn size(self) -> Vector {
        self.max - self.min
    }

    fn holds(self, inner: Self, includes_surface: Bool) -> Bool {
        let by = |test: fn(Float, Float) -> Bool| {
            on_all_axes(self.min, inner.min, test) & on_all_axes(inner.max, self.max, test)
        };
        includes_surface.select(by(Float::at_most), by(Float::below))
    }

    fn intersects(self, other: Self) -> Bool {
        on_all_axes(self.min, other.max, Float::at_most) & on_all_axes(other.min, self.max, Float::at_most)
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.zip(other.min, Float::min), max: self.max.zip(other.max, Float::max) }
    }
}

fn on_all_axes(Vector([ax, ay, az]): Vector, Vector([bx, by, bz]): Vector, test: fn(Float, Float) -> Bool) -> Bool {
    test(ax, bx) & test(ay, by) & test(az, bz)
}
