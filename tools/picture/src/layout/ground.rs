//! Rectangles, and a record of which are taken.

use foldhash::HashMap;

use crate::face::Face;
use crate::model::Point;

/// The side of the squares by which areas are looked up.
const CELL: i64 = 512;

/// A square with more areas than this, which must be heaped on one another, is not searched for a gap.
const CROWD: usize = 256;

/// How many places are tried for a block, each a step lower.
const TRIES: i64 = 16;
const STEP: i64 = 32;

#[derive(Clone, Copy, Debug, Default)]
pub struct Area {
    pub left: i64,
    pub top: i64,
    pub right: i64,
    pub bottom: i64,
}

#[derive(Default)]
pub struct Ground {
    cells: HashMap<(i64, i64), Vec<Area>>,
    /// Of all that there is, if anything.
    pub bounds: Option<Area>,
}

impl Area {
    /// A card with its notes.
    pub fn of(face: &Face, Point { x, y }: Point) -> Self {
        Area { left: x, top: y - face.above, right: x + face.width, bottom: y + face.height + face.below }
    }

    pub fn at(Point { x, y }: Point) -> Self {
        Area { left: x, top: y, right: x, bottom: y }
    }

    pub fn with(self, other: Area) -> Self {
        let (left, top) = (self.left.min(other.left), self.top.min(other.top));
        Area { left, top, right: self.right.max(other.right), bottom: self.bottom.max(other.bottom) }
    }

    pub fn moved(self, Point { x, y }: Point) -> Self {
        Area { left: self.left + x, top: self.top + y, right: self.right + x, bottom: self.bottom + y }
    }

    fn grown(self, by: i64) -> Self {
        Area { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    fn meets(self, other: Area) -> bool {
        self.left < other.right && other.left < self.right && self.top < other.bottom && other.top < self.bottom
    }

    fn cells(self) -> impl Iterator<Item = (i64, i64)> {
        let span = |from: i64, to: i64| from.div_euclid(CELL)..=to.div_euclid(CELL);
        span(self.left, self.right).flat_map(move |x| span(self.top, self.bottom).map(move |y| (x, y)))
    }
}

impl Ground {
    /// How many of the areas would have to go for the rest to be apart.
    pub fn overlaps(areas: impl Iterator<Item = Area>) -> usize {
        let (mut ground, mut count) = (Ground::default(), 0);
        for area in areas {
            if ground.is_free(area.grown(4)) { ground.cover(area) } else { count += 1 }
        }
        count
    }

    /// Makes an area part of the bounds, and leaves it free.
    pub fn include(&mut self, area: Area) {
        self.bounds = Some(self.bounds.map_or(area, |bounds| bounds.with(area)));
    }

    pub fn cover(&mut self, area: Area) {
        self.include(area);
        area.cells().for_each(|cell| self.cells.entry(cell).or_default().push(area));
    }

    /// A shift, `wanted` or a little lower, that leaves all of the areas on free ground.
    pub fn room(&self, areas: &[Area], wanted: Point) -> Option<Point> {
        let mut shifts = (0..TRIES).map(|step| wanted + Point { x: 0, y: step * STEP });
        shifts.find(|&shift| areas.iter().all(|area| self.is_free(area.moved(shift).grown(16))))
    }

    fn is_free(&self, area: Area) -> bool {
        let is_free = |taken: &Vec<Area>| taken.len() <= CROWD && !taken.iter().any(|taken| taken.meets(area));
        area.cells().filter_map(|cell| self.cells.get(&cell)).all(is_free)
    }
}
