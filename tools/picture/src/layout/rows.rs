//! Stacks the cards of each component in their columns, and routes the wires among them.
//!
//! A chain is one straight row. The pure cards that feed it go below it, and then its branches, from the last to the first,
//! so that they do not cross. A wire bends only in the gutters between columns, and passes a column in a track of its own.

use foldhash::HashMap;
use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use super::columns::LayoutGraph;
use super::route::Route;
use super::tracks::{CLEARANCE, Tracks};
use crate::model::{Point, Wire};

/// The space between the cards of a column.
const GAP: i64 = 28;
const NARROWEST_GUTTER: i64 = 52;
const WIDEST_GUTTER: i64 = 140;

/// How many columns a row may skip. This bounds what it costs to place one.
const LONGEST_SKIP: usize = 12;

/// A connected component: its cards and the wires among them, placed relative to an origin of its own.
pub struct Component {
    pub corners: Vec<(usize, Point)>,
    pub routes: Vec<(usize, Route)>,
}

/// Lays out each connected component, in the order of the file.
pub fn components<'n>(graph: &'n LayoutGraph) -> impl Iterator<Item = Component> + 'n {
    let mut sets = UnionFind::new(graph.metrics.len());
    for &wire in graph.leaving.iter().flatten() {
        sets.union(graph.wires[wire].from.card, graph.wires[wire].to.card);
    }
    let mut seeds: IndexMap<_, _> = graph.cards.iter().map(|&card| (sets.find_mut(card), Vec::new())).collect();
    let impure = graph.order.iter().filter(|&&card| !graph.is_pure[card]);
    let pure = graph.order.iter().rev().filter(|&&card| graph.is_pure[card]);
    for &card in graph.starts.iter().chain(impure).chain(pure) {
        seeds[&sets.find_mut(card)].push(card);
    }
    seeds.into_values().map(|seeds| {
        let columns = seeds.iter().map(|&card| graph.columns[card] + 1).max().unwrap_or_default();
        let tracks = Tracks::new(columns, seeds.len());
        let mut placer = RowPlacer { graph, tracks, tops: IndexMap::new(), wires: Vec::new() };
        for seed in seeds {
            placer.place_from(seed);
        }
        placer.finish(columns)
    })
}

struct RowPlacer<'s> {
    graph: &'s LayoutGraph<'s>,
    tracks: Tracks,
    /// The top of each card that has been placed.
    tops: IndexMap<usize, i64>,
    /// The wires among those, with their tracks.
    wires: Vec<(usize, Option<i64>)>,
}

impl RowPlacer<'_> {
    /// Places a card, and all that runs after it.
    fn place_from(&mut self, seed: usize) {
        let mut branches = vec![(seed, None)];
        while let Some((first, lead)) = branches.pop() {
            if !self.tops.contains_key(&first) {
                let row = self.place_row(first, lead);
                for &card in &row {
                    self.place_inputs(card);
                }
                let links = row.iter().flat_map(|&card| self.graph.links(card).rev());
                branches.extend(links.filter(|wire| self.is_ahead(wire)).map(|wire| (wire.to.card, Some(wire))));
            }
        }
    }

    /// Places the chain from `first` as high as it fits, but no higher than the wire that leads to it.
    fn place_row(&mut self, first: usize, lead: Option<Wire>) -> Vec<usize> {
        let LayoutGraph { metrics, columns, .. } = self.graph;
        let is_near = |wire: &Wire| self.is_ahead(wire) && self.passed(wire).len() <= LONGEST_SKIP;
        let mut top = lead.map_or(0, |wire| self.start_y(&wire) - metrics[first].input(wire.to.socket));
        let mut row = Vec::new();
        let mut next = Some((first, 0, lead.filter(is_near)));
        while let Some((card, offset, entering)) = next {
            row.push((card, offset));
            let gap = if lead.is_none() { 2 * GAP } else { GAP };
            top = top.max(self.highest(card, gap) - offset);
            for (wire, column) in entering.iter().flat_map(|wire| self.passed(wire).map(move |column| (wire, column))) {
                let track = self.tracks.floor(column).map_or(i64::MIN / 2, |floor| floor + 2 * CLEARANCE);
                top = top.max(track - metrics[card].input(wire.to.socket) - offset);
            }
            let onward =
                self.graph.links(card).find(|wire| self.is_ahead(wire) && !self.tops.contains_key(&wire.to.card));
            next = onward.filter(is_near).map(|wire @ Wire { from, to, .. }| {
                (to.card, offset + metrics[card].output(from.socket) - metrics[to.card].input(to.socket), Some(wire))
            });
        }
        let mut wires: Vec<_> = row.iter().flat_map(|&(card, offset)| self.place(card, top + offset)).collect();
        // The row's own wires come first, since their tracks are the ones that were kept free.
        let is_own = |wire: &Wire| wire.is_exec && (self.start_y(wire) == self.end_y(wire) || wire.to.card == first);
        wires.sort_by_key(|&index| {
            let wire = &self.graph.wires[index];
            (!self.is_ahead(wire), !is_own(wire), columns[wire.from.card].abs_diff(columns[wire.to.card]))
        });
        for wire in wires {
            self.route(wire);
        }
        row.into_iter().map(|(card, _)| card).collect()
    }

    /// Places the pure cards that a card needs, each level with the pin that it feeds, or below.
    fn place_inputs(&mut self, card: usize) {
        let mut feeds: Vec<_> = self.graph.feeds(card).rev().collect();
        while let Some(wire) = feeds.pop() {
            let pure = wire.from.card;
            if !self.tops.contains_key(&pure) {
                let level = self.end_y(&wire) - self.graph.metrics[pure].output(wire.from.socket);
                let top = level.max(self.highest(pure, GAP));
                for wire in self.place(pure, top) {
                    self.route(wire);
                }
                feeds.extend(self.graph.feeds(pure).rev());
            }
        }
    }

    /// The highest that a card's top can be.
    fn highest(&self, card: usize, gap: i64) -> i64 {
        self.tracks
            .floor(self.graph.columns[card])
            .map_or(i64::MIN / 2, |floor| floor + gap + self.graph.metrics[card].above)
    }

    /// Places a card, and returns the wires that now have both their ends placed.
    fn place(&mut self, card: usize, top: i64) -> Vec<usize> {
        let LayoutGraph { metrics, wires, leaving, entering, columns, .. } = self.graph;
        self.tracks.take(columns[card], top - metrics[card].above, top + metrics[card].height + metrics[card].below);
        let mut whole: Vec<_> =
            entering[card].iter().copied().filter(|&wire| self.tops.contains_key(&wires[wire].from.card)).collect();
        self.tops.insert(card, top);
        whole.extend(leaving[card].iter().filter(|&&wire| self.tops.contains_key(&wires[wire].to.card)));
        whole
    }

    fn route(&mut self, index: usize) {
        let wire = &self.graph.wires[index];
        let columns = &self.graph.columns;
        let ends = [self.start_y(wire), self.end_y(wire)];
        let passed = self.passed(wire);
        let track = if !self.is_ahead(wire) {
            self.tracks.below(columns[wire.to.card]..columns[wire.from.card] + 1, ends[0].max(ends[1]))
        } else if passed.is_empty() {
            None
        } else {
            self.tracks.ahead(wire.from, passed, ends)
        };
        self.wires.push((index, track));
    }

    fn is_ahead(&self, wire: &Wire) -> bool {
        self.graph.columns[wire.from.card] < self.graph.columns[wire.to.card]
    }

    /// The columns between a wire's ends.
    fn passed(&self, wire: &Wire) -> std::ops::Range<usize> {
        self.graph.columns[wire.from.card] + 1..self.graph.columns[wire.to.card]
    }

    fn start_y(&self, wire: &Wire) -> i64 {
        self.tops[&wire.from.card] + self.graph.metrics[wire.from.card].output(wire.from.socket)
    }

    fn end_y(&self, wire: &Wire) -> i64 {
        self.tops[&wire.to.card] + self.graph.metrics[wire.to.card].input(wire.to.socket)
    }

    /// The left and right edge of each column. A gutter is wider where wires have far to climb in it.
    fn edges(&self, count: usize) -> Vec<(i64, i64)> {
        let LayoutGraph { metrics, columns, wires, .. } = self.graph;
        let mut widths = vec![0; count];
        let mut climbs = vec![0; count + 1];
        for &card in self.tops.keys() {
            widths[columns[card]] = metrics[card].width.max(widths[columns[card]]);
        }
        for (wire, track) in self.wires.iter().map(|&(wire, track)| (&wires[wire], track)) {
            let start = self.start_y(wire);
            let end = self.end_y(wire);
            let track = track.unwrap_or(start);
            for (gutter, climb) in [(columns[wire.from.card] + 1, track - start), (columns[wire.to.card], end - track)]
            {
                climbs[gutter] = climb.abs().max(climbs[gutter]);
            }
        }
        let mut right = 0;
        let mut edges = Vec::new();
        for (width, climb) in widths.iter().zip(climbs) {
            let left = right + (NARROWEST_GUTTER + climb / 6).min(WIDEST_GUTTER);
            right = left + width;
            edges.push((left, right));
        }
        edges
    }

    fn finish(self, count: usize) -> Component {
        let LayoutGraph { metrics, columns, wires, .. } = self.graph;
        let edges = self.edges(count);
        // Wires that lead back stand side by side in a gutter.
        let mut uses = HashMap::default();
        let mut aside = |edge: i64| 16 + 8 * (*uses.entry(edge).and_modify(|uses| *uses += 1).or_insert(0) % 3);
        let routes = self.wires.iter().map(|&(index, track)| {
            let wire = &wires[index];
            let source = columns[wire.from.card];
            let target = columns[wire.to.card];
            let from = Point { x: edges[source].0 + metrics[wire.from.card].width, y: self.start_y(wire) };
            let right = edges[source].1;
            let to = Point { x: edges[target].0, y: self.end_y(wire) };
            if !self.is_ahead(wire) {
                let track = track.unwrap_or(self.tops[&wire.from.card] + metrics[wire.from.card].height + CLEARANCE);
                return (index, Route::around(from, right + aside(right), track, to.x - aside(to.x), to));
            }
            let track =
                track.into_iter().flat_map(|y| [edges[source + 1].0, edges[target - 1].1].map(|x| Point { x, y }));
            (index, Route::Ahead([from, Point { x: right, ..from }].into_iter().chain(track).chain([to]).collect()))
        });
        let corners = self.tops.iter().map(|(&card, &y)| (card, Point { x: edges[columns[card]].0, y }));
        Component { routes: routes.collect(), corners: corners.collect() }
    }
}
