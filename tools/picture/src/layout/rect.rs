//! Rectangles, in pixels.

use crate::metrics::CardMetrics;
use crate::model::Point;

#[derive(Clone, Copy, Debug, Default)]
pub struct Rect {
    pub left: i64,
    pub top: i64,
    pub right: i64,
    pub bottom: i64,
}

impl Rect {
    /// The bounds of a card, with its comment and diagnostics.
    pub fn of(measured: &CardMetrics, Point { x, y }: Point) -> Self {
        Rect {
            left: x,
            top: y - measured.above,
            right: x + measured.width,
            bottom: y + measured.height + measured.below,
        }
    }

    pub fn at(Point { x, y }: Point) -> Self {
        Rect { left: x, top: y, right: x, bottom: y }
    }

    pub fn with(self, other: Rect) -> Self {
        let left = self.left.min(other.left);
        let top = self.top.min(other.top);
        Rect { left, top, right: self.right.max(other.right), bottom: self.bottom.max(other.bottom) }
    }

    pub fn moved(self, Point { x, y }: Point) -> Self {
        Rect { left: self.left + x, top: self.top + y, right: self.right + x, bottom: self.bottom + y }
    }

    pub fn grown(self, by: i64) -> Self {
        Rect { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    pub fn meets(self, other: Rect) -> bool {
        self.left < other.right && other.left < self.right && self.top < other.bottom && other.top < self.bottom
    }
}
