//! Decides where the cards and wires of a diagram go.
//!
//! A card with `at` stays there. The others form blocks, each of cards that wires connect: `columns` orders them from left
//! to right, `rows` stacks them and finds lanes for the long wires, and this module finds room for each block.

mod columns;
mod ground;
mod lanes;
mod rows;

use self::columns::Net;
pub use self::ground::Area;
use self::ground::Ground;
use super::face::Face;
use super::model::{Diagram, Kind, Point, Wire};

/// Between blocks.
const GAP: i64 = 48;

/// By how many hundredths the given positions may be spread, across and down, where cards would overlap. Another editor's
/// nodes are smaller than these, which show expressions.
const SPREADS: [(i64, i64); 8] =
    [(100, 100), (125, 100), (125, 125), (150, 125), (150, 150), (200, 150), (250, 150), (300, 200)];

pub struct Layout {
    pub faces: Vec<Face>,
    /// The top left corner of each card.
    pub corners: Vec<Point>,
    /// One for each wire.
    pub routes: Vec<Route>,
    pub bounds: Area,
}

/// The points that a wire passes, from its output to its input.
#[derive(Clone)]
pub enum Route {
    /// Level at each point, and curved between them.
    Ahead(Vec<Point>),
    /// Straight between the points, which are corners.
    Back(Vec<Point>),
}

/// Cards and the wires among them, placed about an origin of their own.
struct Block {
    corners: Vec<(usize, Point)>,
    routes: Vec<(usize, Route)>,
}

impl Layout {
    pub fn new(diagram: &Diagram) -> Self {
        let mut faces: Vec<_> = diagram.cards.iter().map(Face::new).collect();
        let (mut corners, mut ground) = given(diagram, &mut faces);
        let mut routes = vec![None; diagram.wires.len()];
        let net = Net::new(diagram, &faces);
        let mut anchors = vec![None; faces.len()];
        for wire in
            diagram.wires.iter().filter(|wire| !wire.is_exec).chain(diagram.wires.iter().filter(|wire| wire.is_exec))
        {
            match (diagram.cards[wire.from.card].at, diagram.cards[wire.to.card].at) {
                (Some(_), None) => anchors[wire.to.card] = Some(wire),
                (None, Some(_)) => anchors[wire.from.card] = Some(wire),
                _ => {}
            }
        }
        let left = ground.bounds.map_or(0, |bounds| bounds.left);
        for block in rows::blocks(&net) {
            let mut areas: Vec<_> =
                block.corners.iter().map(|&(card, corner)| Area::of(&faces[card], corner)).collect();
            let points = block.routes.iter().flat_map(|(_, route)| route.points()).map(|&point| Area::at(point));
            let bounds = areas.iter().copied().chain(points).reduce(Area::with).unwrap_or_default();
            let wanted = block.corners.iter().find_map(|&(card, own)| {
                let corner = beside(anchors[card]?, card, &faces, &corners);
                Some(Point { x: corner.x - own.x, y: corner.y - own.y })
            });
            let shift = wanted.and_then(|wanted| ground.room(&areas, wanted)).unwrap_or(Point {
                x: left - bounds.left,
                y: ground.bounds.map_or(0, |all| all.bottom + GAP) - bounds.top,
            });
            areas.drain(..).for_each(|area| ground.cover(area.moved(shift)));
            ground.include(bounds.moved(shift));
            block.corners.into_iter().for_each(|(card, corner)| corners[card] = corner + shift);
            block.routes.into_iter().for_each(|(wire, route)| routes[wire] = Some(route.moved(shift)));
        }
        let routes = routes.into_iter().zip(&diagram.wires);
        let routes: Vec<_> =
            routes.map(|(route, wire)| route.unwrap_or_else(|| direct(wire, &faces, &corners))).collect();
        routes.iter().flat_map(Route::points).for_each(|&point| ground.include(Area::at(point)));
        Layout { faces, corners, routes, bounds: ground.bounds.unwrap_or_default() }
    }
}

impl Route {
    fn points(&self) -> &[Point] {
        let (Route::Ahead(points) | Route::Back(points)) = self;
        points
    }

    fn moved(mut self, by: Point) -> Self {
        let (Route::Ahead(points) | Route::Back(points)) = &mut self;
        points.iter_mut().for_each(|point| *point = *point + by);
        self
    }

    /// Out to `right`, along the lane at `y` to `left`, and in.
    fn round(from: Point, right: i64, y: i64, left: i64, to: Point) -> Self {
        let corners = [(right, from.y), (right, y), (left, y), (left, to.y)].map(|(x, y)| Point { x, y });
        Route::Back([from].into_iter().chain(corners).chain([to]).collect())
    }
}

/// Places the cards that have `at`, spread by the least that leaves the fewest overlaps. Comments grow to match.
fn given(diagram: &Diagram, faces: &mut [Face]) -> (Vec<Point>, Ground) {
    let spread = |point: Point, (x, y)| Point { x: point.x * x / 100, y: point.y * y / 100 };
    let placed = || diagram.cards.iter().enumerate().filter_map(|(index, card)| Some((index, card.at?, card.kind)));
    let mut best = (usize::MAX, SPREADS[0]);
    for by in SPREADS {
        let nodes = placed().filter(|&(.., kind)| kind != Kind::Comment);
        best = best.min((Ground::overlaps(nodes.map(|(card, at, _)| Area::of(&faces[card], spread(at, by)))), by));
        if best.0 == 0 {
            break;
        }
    }
    let (mut corners, mut ground) = (vec![Point::default(); faces.len()], Ground::default());
    for (card, at, kind) in placed() {
        let face = &mut faces[card];
        corners[card] = spread(at, best.1);
        if kind == Kind::Comment {
            Point { x: face.width, y: face.height } = spread(Point { x: face.width, y: face.height }, best.1);
            ground.include(Area::of(face, corners[card]));
        } else {
            ground.cover(Area::of(face, corners[card]));
        }
    }
    (corners, ground)
}

/// Where `card` would best be, given the other end of one of its wires.
fn beside(&Wire { from, to, .. }: &Wire, card: usize, faces: &[Face], corners: &[Point]) -> Point {
    let x = faces[from.card].width + 64;
    let y = faces[from.card].output(from.socket) - faces[to.card].input(to.socket);
    if card == to.card { corners[from.card] + Point { x, y } } else { corners[to.card] + Point { x: -x, y: -y } }
}

/// A wire with an end that the author placed. If it leads back, it passes between its two cards, or else below them.
fn direct(wire: &Wire, faces: &[Face], corners: &[Point]) -> Route {
    let [source, target] = [wire.from.card, wire.to.card].map(|card| Area::of(&faces[card], corners[card]));
    let from = Point { x: source.right, y: corners[wire.from.card].y + faces[wire.from.card].output(wire.from.socket) };
    let to = Point { x: target.left, y: corners[wire.to.card].y + faces[wire.to.card].input(wire.to.socket) };
    if from.x <= to.x {
        return Route::Ahead(vec![from, to]);
    }
    let (upper, lower) = (source.bottom.min(target.bottom), source.top.max(target.top));
    let lane = if upper + 8 < lower { upper.midpoint(lower) } else { source.bottom.max(target.bottom) + 20 };
    Route::round(from, from.x + 20, lane, to.x - 20, to)
}
