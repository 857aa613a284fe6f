//! A spatial hash of the rectangles that are taken, to find free space for more.

use foldhash::HashMap;

use super::rect::Rect;
use crate::model::Point;

/// The side of a cell of the hash.
const CELL: i64 = 512;

/// A cell with more rectangles than this counts as full. They must be heaped on one another, and searching them is
/// slow.
const MAX_PER_CELL: usize = 256;

/// How many positions are tried for a component, each one `STEP` lower.
const TRIES: i64 = 16;
const STEP: i64 = 32;

#[derive(Default)]
pub struct Occupancy {
    cells: HashMap<(i64, i64), Vec<Rect>>,
    /// The bounds of everything so far, if there is anything.
    pub bounds: Option<Rect>,
}

/// The cells that a rectangle touches.
fn cells_of(rect: Rect) -> impl Iterator<Item = (i64, i64)> {
    let span = |from: i64, to: i64| from.div_euclid(CELL)..=to.div_euclid(CELL);
    span(rect.left, rect.right).flat_map(move |x| span(rect.top, rect.bottom).map(move |y| (x, y)))
}

impl Occupancy {
    /// Counts the rectangles that overlap an earlier one, ignoring those that were themselves counted.
    pub fn overlaps(rects: impl Iterator<Item = Rect>) -> usize {
        let mut occupancy = Occupancy::default();
        let mut count = 0;
        for rect in rects {
            if occupancy.is_free(rect.grown(4)) { occupancy.cover(rect) } else { count += 1 }
        }
        count
    }

    /// Makes a rectangle part of the bounds, and leaves it free.
    pub fn include(&mut self, rect: Rect) {
        self.bounds = Some(self.bounds.map_or(rect, |bounds| bounds.with(rect)));
    }

    pub fn cover(&mut self, rect: Rect) {
        self.include(rect);
        for cell in cells_of(rect) {
            self.cells.entry(cell).or_default().push(rect);
        }
    }

    /// Finds a shift, `wanted` or a little lower, that puts all of the rectangles in free space.
    pub fn room(&self, rects: &[Rect], wanted: Point) -> Option<Point> {
        let mut shifts = (0..TRIES).map(|step| wanted + Point { x: 0, y: step * STEP });
        shifts.find(|&shift| rects.iter().all(|rect| self.is_free(rect.moved(shift).grown(16))))
    }

    fn is_free(&self, rect: Rect) -> bool {
        let is_free = |taken: &Vec<Rect>| taken.len() <= MAX_PER_CELL && !taken.iter().any(|taken| taken.meets(rect));
        cells_of(rect).filter_map(|cell| self.cells.get(&cell)).all(is_free)
    }
}
