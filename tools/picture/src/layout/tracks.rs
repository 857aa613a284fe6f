//! Records what each column of a component holds, and finds tracks: horizontal gaps in which a wire can cross columns.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use crate::model::Endpoint;

/// The least distance between a track and anything else.
pub const CLEARANCE: i64 = 14;

pub struct Tracks {
    /// For each column, the top and bottom of each card and track.
    taken: Vec<BTreeMap<i64, i64>>,
    /// The track that the wires from an output share, and the column that it has reached.
    trunks: HashMap<Endpoint, (i64, usize)>,
    /// How many more times a column may be looked at. Many wires across many columns would take quadratic time, so the
    /// last of them do without tracks.
    budget: usize,
}

impl Tracks {
    pub fn new(columns: usize, cards: usize) -> Self {
        let budget = (cards * 1000).min(1_000_000 + cards * 20);
        Tracks { taken: vec![BTreeMap::new(); columns], trunks: HashMap::default(), budget }
    }

    /// The bottom of the lowest thing in a column.
    pub fn floor(&self, column: usize) -> Option<i64> {
        self.taken[column].last_key_value().map(|(_, &bottom)| bottom)
    }

    pub fn take(&mut self, column: usize, top: i64, bottom: i64) {
        self.taken[column].insert(top, bottom);
    }

    /// Reserves a track from an output across `columns`. It prefers the track of that output's other wires, then one
    /// level with either end, then the highest one below.
    pub fn ahead(&mut self, from: Endpoint, columns: Range<usize>, ends: [i64; 2]) -> Option<i64> {
        let upper = ends[0].min(ends[1]);
        let lower = ends[0].max(ends[1]);
        if let Some(&(y, reached)) = self.trunks.get(&from)
            && self.obstacle(reached..columns.end, y)?.is_none()
        {
            self.trunks.insert(from, (y, reached.max(columns.end)));
            return Some(self.reserve(reached..columns.end, y));
        }
        let start = if self.obstacle(columns.clone(), lower)?.is_none() { lower } else { upper };
        let y = self.below(columns.clone(), start)?;
        self.trunks.insert(from, (y, columns.end));
        Some(y)
    }

    /// Reserves the highest free track that is no higher than `y`.
    pub fn below(&mut self, columns: Range<usize>, mut y: i64) -> Option<i64> {
        while let Some(bottom) = self.obstacle(columns.clone(), y)? {
            y = bottom + CLEARANCE;
        }
        Some(self.reserve(columns, y))
    }

    fn reserve(&mut self, columns: Range<usize>, y: i64) -> i64 {
        for column in columns {
            self.take(column, y, y);
        }
        y
    }

    /// Returns the bottom of the first thing in the way at `y`, if any. The outer `None` means that the budget is
    /// spent.
    fn obstacle(&mut self, columns: Range<usize>, y: i64) -> Option<Option<i64>> {
        for column in columns {
            self.budget = self.budget.checked_sub(1)?;
            let nearest = self.taken[column].range(..y + CLEARANCE).next_back();
            if let Some((_, &bottom)) = nearest.filter(|&(_, &bottom)| bottom + CLEARANCE > y) {
                return Some(Some(bottom));
            }
        }
        Some(None)
    }
}
