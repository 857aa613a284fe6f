//! The path of a wire.

use crate::model::Point;

/// The points that a wire passes, from its output to its input.
#[derive(Clone)]
pub enum Route {
    /// A wire that leads to the right. It is horizontal at each point, and curved between them.
    Ahead(Vec<Point>),
    /// A wire that leads back. It is straight between the points, which are its corners.
    Back(Vec<Point>),
    /// A wire that has reroute points, which are all but its first point and its last.
    Rerouted(Vec<Point>),
}

impl Route {
    pub fn points(&self) -> &[Point] {
        let (Route::Ahead(points) | Route::Back(points) | Route::Rerouted(points)) = self;
        points
    }

    pub fn moved(mut self, by: Point) -> Self {
        let (Route::Ahead(points) | Route::Back(points) | Route::Rerouted(points)) = &mut self;
        for point in points {
            *point = *point + by;
        }
        self
    }

    /// The route with the same ends that passes these reroute points.
    pub fn through(&self, reroutes: impl Iterator<Item = Point>) -> Self {
        let ends = self.points();
        Route::Rerouted([ends[0]].into_iter().chain(reroutes).chain([ends[ends.len() - 1]]).collect())
    }

    /// A route that leads back: out to `right`, along the track at `y` to `left`, and in.
    pub fn around(from: Point, right: i64, y: i64, left: i64, to: Point) -> Self {
        let corners = [(right, from.y), (right, y), (left, y), (left, to.y)].map(|(x, y)| Point { x, y });
        Route::Back([from].into_iter().chain(corners).chain([to]).collect())
    }
}
