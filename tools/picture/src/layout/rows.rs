//! Stacks the cards of each block in their columns, and routes the wires among them.
//!
//! A chain is one straight row. The pure cards that feed it go below it, and then its branches, from the last to the first,
//! so that they do not cross. A wire bends only in the gutters between columns, and passes a column in a lane of its own.

use foldhash::HashMap;
use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use super::columns::Net;
use super::lanes::{CLEARANCE, Lanes};
use super::{Block, Route};
use crate::model::{Point, Wire};

/// Between the cards of a column.
const GAP: i64 = 28;
const NARROWEST_GUTTER: i64 = 52;
const WIDEST_GUTTER: i64 = 140;

/// How many columns a row may skip. This bounds what it costs to place one.
const LONGEST_SKIP: usize = 12;

/// In the order of the file.
pub fn blocks<'n>(net: &'n Net) -> impl Iterator<Item = Block> + 'n {
    let mut sets = UnionFind::new(net.faces.len());
    for &wire in net.leaving.iter().flatten() {
        sets.union(net.wires[wire].from.card, net.wires[wire].to.card);
    }
    let mut seeds: IndexMap<_, _> = net.cards.iter().map(|&card| (sets.find_mut(card), Vec::new())).collect();
    let impure = net.order.iter().filter(|&&card| !net.is_pure[card]);
    let pure = net.order.iter().rev().filter(|&&card| net.is_pure[card]);
    net.starts.iter().chain(impure).chain(pure).for_each(|&card| seeds[&sets.find_mut(card)].push(card));
    seeds.into_values().map(|seeds| {
        let columns = seeds.iter().map(|&card| net.columns[card] + 1).max().unwrap_or_default();
        let lanes = Lanes::new(columns, seeds.len());
        let mut stack = Stack { net, lanes, tops: IndexMap::new(), wires: Vec::new() };
        seeds.into_iter().for_each(|seed| stack.grow(seed));
        stack.finish(columns)
    })
}

struct Stack<'s> {
    net: &'s Net<'s>,
    lanes: Lanes,
    /// Of the cards that have been placed.
    tops: IndexMap<usize, i64>,
    /// The wires among those, with their lanes.
    wires: Vec<(usize, Option<i64>)>,
}

impl Stack<'_> {
    /// Places a card, and all that runs after it.
    fn grow(&mut self, seed: usize) {
        let mut branches = vec![(seed, None)];
        while let Some((first, lead)) = branches.pop() {
            if !self.tops.contains_key(&first) {
                let row = self.row(first, lead);
                row.iter().for_each(|&card| self.feed(card));
                let links = row.iter().flat_map(|&card| self.net.links(card).rev());
                branches.extend(links.filter(|wire| self.is_ahead(wire)).map(|wire| (wire.to.card, Some(wire))));
            }
        }
    }

    /// Places the chain from `first` as high as it fits, but no higher than the wire that leads to it.
    fn row(&mut self, first: usize, lead: Option<Wire>) -> Vec<usize> {
        let Net { faces, columns, .. } = self.net;
        let is_near = |wire: &Wire| self.is_ahead(wire) && self.passed(wire).len() <= LONGEST_SKIP;
        let mut top = lead.map_or(0, |wire| self.start(&wire) - faces[first].input(wire.to.socket));
        let (mut row, mut next) = (Vec::new(), Some((first, 0, lead.filter(is_near))));
        while let Some((card, offset, entering)) = next {
            row.push((card, offset));
            let gap = if lead.is_none() { 2 * GAP } else { GAP };
            top = top.max(self.highest(card, gap) - offset);
            for (wire, column) in entering.iter().flat_map(|wire| self.passed(wire).map(move |column| (wire, column))) {
                let lane = self.lanes.floor(column).map_or(i64::MIN / 2, |floor| floor + 2 * CLEARANCE);
                top = top.max(lane - faces[card].input(wire.to.socket) - offset);
            }
            let onward =
                self.net.links(card).find(|wire| self.is_ahead(wire) && !self.tops.contains_key(&wire.to.card));
            next = onward.filter(is_near).map(|wire @ Wire { from, to, .. }| {
                (to.card, offset + faces[card].output(from.socket) - faces[to.card].input(to.socket), Some(wire))
            });
        }
        let mut wires: Vec<_> = row.iter().flat_map(|&(card, offset)| self.place(card, top + offset)).collect();
        // The row's own wires come first, since their lanes are the ones that were kept free.
        let is_own = |wire: &Wire| wire.is_exec && (self.start(wire) == self.end(wire) || wire.to.card == first);
        wires.sort_by_key(|&index| {
            let wire = &self.net.wires[index];
            (!self.is_ahead(wire), !is_own(wire), columns[wire.from.card].abs_diff(columns[wire.to.card]))
        });
        wires.into_iter().for_each(|wire| self.route(wire));
        row.into_iter().map(|(card, _)| card).collect()
    }

    /// Places the pure cards that a card needs, each level with the pin that it feeds, or below.
    fn feed(&mut self, card: usize) {
        let mut feeds: Vec<_> = self.net.feeds(card).rev().collect();
        while let Some(wire) = feeds.pop() {
            let pure = wire.from.card;
            if !self.tops.contains_key(&pure) {
                let level = self.end(&wire) - self.net.faces[pure].output(wire.from.socket);
                self.place(pure, level.max(self.highest(pure, GAP))).into_iter().for_each(|wire| self.route(wire));
                feeds.extend(self.net.feeds(pure).rev());
            }
        }
    }

    /// The highest that a card's top can be.
    fn highest(&self, card: usize, gap: i64) -> i64 {
        self.lanes.floor(self.net.columns[card]).map_or(i64::MIN / 2, |floor| floor + gap + self.net.faces[card].above)
    }

    /// Gives the wires that now have both their ends.
    fn place(&mut self, card: usize, top: i64) -> Vec<usize> {
        let Net { faces, wires, leaving, entering, columns, .. } = self.net;
        self.lanes.take(columns[card], top - faces[card].above, top + faces[card].height + faces[card].below);
        let mut whole: Vec<_> =
            entering[card].iter().copied().filter(|&wire| self.tops.contains_key(&wires[wire].from.card)).collect();
        self.tops.insert(card, top);
        whole.extend(leaving[card].iter().filter(|&&wire| self.tops.contains_key(&wires[wire].to.card)));
        whole
    }

    fn route(&mut self, index: usize) {
        let (wire, columns) = (&self.net.wires[index], &self.net.columns);
        let ends = [self.start(wire), self.end(wire)];
        let lane = match self.passed(wire) {
            _ if !self.is_ahead(wire) => {
                self.lanes.below(columns[wire.to.card]..columns[wire.from.card] + 1, ends[0].max(ends[1]))
            }
            passed if passed.is_empty() => None,
            passed => self.lanes.ahead(wire.from, passed, ends),
        };
        self.wires.push((index, lane));
    }

    fn is_ahead(&self, wire: &Wire) -> bool {
        self.net.columns[wire.from.card] < self.net.columns[wire.to.card]
    }

    /// The columns between its ends.
    fn passed(&self, wire: &Wire) -> std::ops::Range<usize> {
        self.net.columns[wire.from.card] + 1..self.net.columns[wire.to.card]
    }

    fn start(&self, wire: &Wire) -> i64 {
        self.tops[&wire.from.card] + self.net.faces[wire.from.card].output(wire.from.socket)
    }

    fn end(&self, wire: &Wire) -> i64 {
        self.tops[&wire.to.card] + self.net.faces[wire.to.card].input(wire.to.socket)
    }

    /// The left and right edge of each column. A gutter is wider where wires have far to climb in it.
    fn edges(&self, count: usize) -> Vec<(i64, i64)> {
        let Net { faces, columns, wires, .. } = self.net;
        let (mut widths, mut climbs) = (vec![0; count], vec![0; count + 1]);
        self.tops.keys().for_each(|&card| widths[columns[card]] = faces[card].width.max(widths[columns[card]]));
        for (wire, lane) in self.wires.iter().map(|&(wire, lane)| (&wires[wire], lane)) {
            let (start, end) = (self.start(wire), self.end(wire));
            let lane = lane.unwrap_or(start);
            for (gutter, climb) in [(columns[wire.from.card] + 1, lane - start), (columns[wire.to.card], end - lane)] {
                climbs[gutter] = climb.abs().max(climbs[gutter]);
            }
        }
        let mut right = 0;
        let edges = widths.iter().zip(climbs).map(|(width, climb)| {
            let left = right + (NARROWEST_GUTTER + climb / 6).min(WIDEST_GUTTER);
            right = left + width;
            (left, right)
        });
        edges.collect()
    }

    fn finish(self, count: usize) -> Block {
        let (Net { faces, columns, wires, .. }, edges) = (self.net, self.edges(count));
        // Wires that lead back stand side by side in a gutter.
        let mut uses = HashMap::default();
        let mut aside = |edge: i64| 16 + 8 * (*uses.entry(edge).and_modify(|uses| *uses += 1).or_insert(0) % 3);
        let routes = self.wires.iter().map(|&(index, lane)| {
            let wire = &wires[index];
            let (source, target) = (columns[wire.from.card], columns[wire.to.card]);
            let from = Point { x: edges[source].0 + faces[wire.from.card].width, y: self.start(wire) };
            let (right, to) = (edges[source].1, Point { x: edges[target].0, y: self.end(wire) });
            if !self.is_ahead(wire) {
                let lane = lane.unwrap_or(self.tops[&wire.from.card] + faces[wire.from.card].height + CLEARANCE);
                return (index, Route::round(from, right + aside(right), lane, to.x - aside(to.x), to));
            }
            let lane =
                lane.into_iter().flat_map(|y| [edges[source + 1].0, edges[target - 1].1].map(|x| Point { x, y }));
            (index, Route::Ahead([from, Point { x: right, ..from }].into_iter().chain(lane).chain([to]).collect()))
        });
        let corners = self.tops.iter().map(|(&card, &y)| (card, Point { x: edges[columns[card]].0, y }));
        Block { routes: routes.collect(), corners: corners.collect() }
    }
}
