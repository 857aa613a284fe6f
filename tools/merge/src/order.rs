//! Merges the orders of a list. Items are numbers here, the same in every version.

use crate::three::Three;

/// Marks a longest increasing subsequence. If the numbers are former positions, the rest are the fewest that must have moved.
pub fn steady(positions: &[usize]) -> Vec<bool> {
    // For each length, the index at which the subsequence of that length with the lowest end ends.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = vec![None; positions.len()];
    for (index, &position) in positions.iter().enumerate() {
        let length = ends.partition_point(|&end| positions[end] < position);
        previous[index] = length.checked_sub(1).map(|shorter| ends[shorter]);
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let mut marks = vec![false; positions.len()];
    for index in std::iter::successors(ends.last().copied(), |&index| previous[index]) {
        marks[index] = true;
    }
    marks
}

/// The position of each of `count` items in an order.
pub fn positions(order: &[usize], count: usize) -> Vec<Option<usize>> {
    let mut positions = vec![None; count];
    for (position, &item) in order.iter().enumerate() {
        positions[item] = Some(position);
    }
    positions
}

/// Three orders of some of `count` items.
pub struct Orders<'o> {
    orders: Three<&'o [usize]>,
    positions: Three<Vec<Option<usize>>>,
    count: usize,
}

impl<'o> Orders<'o> {
    pub fn new(orders: Three<&'o [usize]>, count: usize) -> Self {
        Self { orders, positions: orders.map(|order| positions(order, count)), count }
    }

    /// Every item that a side has, with each side's moves and additions. Where both put items in one gap, ours come first.
    pub fn weave(&self) -> Vec<usize> {
        let Three { base, ours, theirs } = &self.positions;
        let we_moved = self.out_of_place(self.orders.ours, base, |item| theirs[item].is_some());
        let they_moved = self.out_of_place(self.orders.theirs, base, |item| ours[item].is_some());
        let is_agreed =
            |item: usize| ours[item].is_some() && theirs[item].is_some() && we_moved[item] == they_moved[item];
        let disputed = self.out_of_place(self.orders.ours, theirs, is_agreed);
        let is_anchor = |item: usize| is_agreed(item) && !disputed[item];
        let they_place = |item: usize| ours[item].is_none() || they_moved[item] && !we_moved[item];

        let mut woven = Vec::new();
        let our_gaps = self.orders.ours.split(|&item| is_anchor(item));
        let their_gaps = self.orders.theirs.split(|&item| is_anchor(item));
        let mut anchors = self.orders.ours.iter().filter(|&&item| is_anchor(item));
        for (our_gap, their_gap) in our_gaps.zip(their_gaps) {
            woven.extend(our_gap.iter().filter(|&&item| !they_place(item)));
            woven.extend(their_gap.iter().filter(|&&item| they_place(item)));
            woven.extend(anchors.next());
        }
        woven
    }

    /// An item that `woven` has on the wrong side of its neighbour: a side put it there, or both left it there. Only the items
    /// that all versions have, and that `matters` accepts, are looked at.
    pub fn misplaced(&self, woven: &[usize], matters: impl Fn(usize) -> bool) -> Option<usize> {
        let Three { base, ours, theirs } = &self.positions;
        let woven = positions(woven, self.count);
        let is_common = |&item: &usize| matters(item) && [base, ours, theirs].iter().all(|each| each[item].is_some());
        [(self.orders.ours, theirs), (self.orders.theirs, ours)].into_iter().find_map(|(order, other)| {
            let common: Vec<_> = order.iter().copied().filter(is_common).collect();
            let is_broken = |&&[first, second]: &&[usize; 2]| {
                woven[first] > woven[second] && (other[first] < other[second] || base[first] > base[second])
            };
            common.array_windows().find(is_broken).map(|&[first, _]| first)
        })
    }

    /// For each item, whether it must move to bring `order` into that of `positions`, among those that `counts` accepts.
    fn out_of_place(&self, order: &[usize], positions: &[Option<usize>], counts: impl Fn(usize) -> bool) -> Vec<bool> {
        let counted = order.iter().filter(|&&item| counts(item));
        let (items, former): (Vec<usize>, Vec<usize>) =
            counted.filter_map(|&item| Some((item, positions[item]?))).unzip();
        let mut moved = vec![false; self.count];
        for (item, is_steady) in items.into_iter().zip(steady(&former)) {
            moved[item] = !is_steady;
        }
        moved
    }
}
