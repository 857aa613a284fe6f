//! Decides where the cards and wires of a diagram go.
//!
//! A card with `at` stays there. The others are split into connected components. `columns` orders the cards of each
//! from left to right, `rows` stacks them and finds tracks for the long wires, and this module finds room for each
//! component.

mod columns;
mod occupancy;
mod rect;
mod route;
mod rows;
mod tracks;

use self::columns::LayoutGraph;
use self::occupancy::Occupancy;
pub use self::rect::Rect;
pub use self::route::Route;
use crate::metrics::CardMetrics;
use crate::model::{CardKind, Diagram, Point, Wire};

/// The space between components.
const GAP: i64 = 48;

/// The scales to try, in percent across and down, when cards would overlap at their given positions. Those may come
/// from another editor, whose nodes are smaller because they show no expressions.
const SPREADS: [(i64, i64); 8] =
    [(100, 100), (125, 100), (125, 125), (150, 125), (150, 150), (200, 150), (250, 150), (300, 200)];

pub struct Layout {
    pub metrics: Vec<CardMetrics>,
    /// The top left corner of each card.
    pub corners: Vec<Point>,
    /// One for each wire.
    pub routes: Vec<Route>,
    pub bounds: Rect,
}

impl Layout {
    pub fn new(diagram: &Diagram) -> Self {
        let mut metrics: Vec<_> = diagram.cards.iter().map(CardMetrics::new).collect();
        let (mut corners, mut occupancy, scale) = place_given(diagram, &mut metrics);
        let mut routes = vec![None; diagram.wires.len()];
        let graph = LayoutGraph::new(diagram, &metrics);
        // For each unplaced card, a wire that joins it to one with `at`. Exec wires come last, so that they win.
        let mut anchors = vec![None; metrics.len()];
        let data_wires = diagram.wires.iter().filter(|wire| !wire.is_exec);
        let exec_wires = diagram.wires.iter().filter(|wire| wire.is_exec);
        for wire in data_wires.chain(exec_wires) {
            match (diagram.cards[wire.from.card].at, diagram.cards[wire.to.card].at) {
                (Some(_), None) => anchors[wire.to.card] = Some(wire),
                (None, Some(_)) => anchors[wire.from.card] = Some(wire),
                _ => {}
            }
        }
        let left = occupancy.bounds.map_or(0, |bounds| bounds.left);
        for component in rows::components(&graph) {
            let rects: Vec<_> =
                component.corners.iter().map(|&(card, corner)| Rect::of(&metrics[card], corner)).collect();
            let points = component.routes.iter().flat_map(|(_, route)| route.points()).map(|&point| Rect::at(point));
            let bounds = rects.iter().copied().chain(points).reduce(Rect::with).unwrap_or_default();
            let wanted = component.corners.iter().find_map(|&(card, own)| {
                let corner = beside(anchors[card]?, card, &metrics, &corners);
                Some(Point { x: corner.x - own.x, y: corner.y - own.y })
            });
            let shift = wanted.and_then(|wanted| occupancy.room(&rects, wanted)).unwrap_or(Point {
                x: left - bounds.left,
                y: occupancy.bounds.map_or(0, |all| all.bottom + GAP) - bounds.top,
            });
            for rect in rects {
                occupancy.cover(rect.moved(shift));
            }
            occupancy.include(bounds.moved(shift));
            for (card, corner) in component.corners {
                corners[card] = corner + shift;
            }
            for (wire, route) in component.routes {
                routes[wire] = Some(route.moved(shift));
            }
        }
        let routes = routes.into_iter().zip(&diagram.wires);
        let mut routes: Vec<_> =
            routes.map(|(route, wire)| route.unwrap_or_else(|| direct(wire, &metrics, &corners))).collect();
        for (wire, points) in diagram.reroutes.iter().filter(|(_, points)| !points.is_empty()) {
            routes[*wire] = routes[*wire].through(points.iter().map(|&point| spread(point, scale)));
        }
        for &point in routes.iter().flat_map(Route::points) {
            occupancy.include(Rect::at(point));
        }
        Layout { metrics, corners, routes, bounds: occupancy.bounds.unwrap_or_default() }
    }
}

/// Places the cards that have `at`, at the smallest scale that leaves the fewest overlaps. Comments grow to match.
/// Returns that scale too.
fn place_given(diagram: &Diagram, metrics: &mut [CardMetrics]) -> (Vec<Point>, Occupancy, (i64, i64)) {
    let placed = || diagram.cards.iter().enumerate().filter_map(|(index, card)| Some((index, card.at?, card.kind)));
    let mut scale = SPREADS[0];
    let mut fewest_overlaps = usize::MAX;
    for by in SPREADS {
        let nodes = placed().filter(|&(.., kind)| kind != CardKind::Comment);
        let overlaps = Occupancy::overlaps(nodes.map(|(card, at, _)| Rect::of(&metrics[card], spread(at, by))));
        if overlaps < fewest_overlaps {
            fewest_overlaps = overlaps;
            scale = by;
        }
        if overlaps == 0 {
            break;
        }
    }
    let mut corners = vec![Point::default(); metrics.len()];
    let mut occupancy = Occupancy::default();
    for (card, at, kind) in placed() {
        let measured = &mut metrics[card];
        corners[card] = spread(at, scale);
        if kind == CardKind::Comment {
            let size = spread(Point { x: measured.width, y: measured.height }, scale);
            measured.width = size.x;
            measured.height = size.y;
            occupancy.include(Rect::of(measured, corners[card]));
        } else {
            occupancy.cover(Rect::of(measured, corners[card]));
        }
    }
    (corners, occupancy, scale)
}

fn spread(point: Point, (x, y): (i64, i64)) -> Point {
    Point { x: point.x * x / 100, y: point.y * y / 100 }
}

/// Where `card` would best be, given the other end of one of its wires.
fn beside(&Wire { from, to, .. }: &Wire, card: usize, metrics: &[CardMetrics], corners: &[Point]) -> Point {
    let x = metrics[from.card].width + 64;
    let y = metrics[from.card].output(from.socket) - metrics[to.card].input(to.socket);
    if card == to.card { corners[from.card] + Point { x, y } } else { corners[to.card] + Point { x: -x, y: -y } }
}

/// Routes a wire that has an end with `at`. If it leads back, it passes between its two cards, or else below them.
fn direct(wire: &Wire, metrics: &[CardMetrics], corners: &[Point]) -> Route {
    let [source, target] = [wire.from.card, wire.to.card].map(|card| Rect::of(&metrics[card], corners[card]));
    let from =
        Point { x: source.right, y: corners[wire.from.card].y + metrics[wire.from.card].output(wire.from.socket) };
    let to = Point { x: target.left, y: corners[wire.to.card].y + metrics[wire.to.card].input(wire.to.socket) };
    if from.x <= to.x {
        return Route::Ahead(vec![from, to]);
    }
    let upper = source.bottom.min(target.bottom);
    let lower = source.top.max(target.top);
    let track = if upper + 8 < lower { upper.midpoint(lower) } else { source.bottom.max(target.bottom) + 20 };
    Route::around(from, from.x + 20, track, to.x - 20, to)
}
