//! Lines up three versions of a list, and decides the order of the items that the merge keeps, and which comments stay.

use crate::align::{descent, rivalry};
use crate::order::{Orders, positions};
use crate::outline::{Item, List};
use crate::shape::Part;
use crate::three::{Side, Three};

/// Three versions of a list. A *row* is one item, in each version that has it.
pub struct Rows<'l, 't> {
    lists: Three<Option<&'l List<'t>>>,
    /// For each row, the index of its item in each version.
    pub indices: Vec<Three<Option<usize>>>,
    /// For each version, the rows of its items.
    orders: Three<Vec<usize>>,
    /// For each version and each of its comments, the index of the entry that the comment is about.
    owners: Three<Vec<Option<usize>>>,
}

impl<'l, 't> Rows<'l, 't> {
    pub fn new(lists: Three<Option<&'l List<'t>>>) -> Self {
        let items = lists.map(|list| list.into_iter().flat_map(|list| &list.items).collect::<Vec<_>>());
        let ours = descent(&items.base, &items.ours);
        let mut theirs = descent(&items.base, &items.theirs);
        let mut count = items.base.len();
        let mut numbered = |rows: Vec<Option<usize>>| -> Vec<usize> {
            let mut fresh = || {
                count += 1;
                count - 1
            };
            rows.into_iter().map(|row| row.unwrap_or_else(&mut fresh)).collect()
        };
        let (our_indices, our_items) = added(&ours, &items.ours);
        let (their_indices, their_items) = added(&theirs, &items.theirs);
        let ours = numbered(ours);
        for (index, rival) in their_indices.into_iter().zip(rivalry(&our_items, &their_items)) {
            theirs[index] = rival.map(|rival| ours[our_indices[rival]]);
        }
        let orders = Three { base: (0..items.base.len()).collect(), ours, theirs: numbered(theirs) };
        let at = orders.as_ref().map(|order: &Vec<usize>| positions(order, count));
        let indices = (0..count).map(|row| at.as_ref().map(|at| at[row])).collect();
        Self { lists, indices, orders, owners: lists.map(|list| list.map(List::owners).unwrap_or_default()) }
    }

    pub fn items(&self, row: usize) -> Three<Option<&'l Item<'t>>> {
        self.lists.zip(self.indices[row]).map(|(list, index)| Some(&list?.items[index?]))
    }

    /// The row's item in some version.
    pub fn any(&self, row: usize) -> &'l Item<'t> {
        self.items(row).each().flatten().next().expect("a row has an item")
    }

    /// The side to take a comment from, if it stays. One that came or went with its entry shares the fate of that.
    pub fn comment_source(&self, row: usize, is_kept: impl Fn(usize) -> bool) -> Option<Side> {
        let indices = self.indices[row];
        let side = Side::BOTH.into_iter().find(|&side| indices.side(side).is_some())?;
        let is_new = indices.base.is_none();
        let is_bound = |&owner: &usize| {
            self.indices[owner].side(side.other()).is_none() && self.indices[owner].base.is_none() == is_new
        };
        let stays = indices.side(side.other()).is_some() || self.owner(row).filter(is_bound).map_or(is_new, is_kept);
        stays.then_some(side)
    }

    /// The rows that are kept, with both sides' moves. The error is a row whose place they disagree about.
    pub fn merged_order(&self, is_kept: impl Fn(usize) -> bool) -> Result<Vec<usize>, usize> {
        let kept = self.kept(is_kept);
        let orders = Orders::new(kept.as_ref().map(Vec::as_slice), self.indices.len());
        let woven = orders.weave();
        match orders.misplaced(&woven, |row| self.any(row).shape.part.is_some_and(Part::is_ordered)) {
            Some(row) => Err(row),
            None => Ok(self.tidy(woven)),
        }
    }

    /// The rows that are kept, with only one side's moves.
    pub fn order_of(&self, side: Side, is_kept: impl Fn(usize) -> bool) -> Vec<usize> {
        let kept = self.kept(is_kept);
        let kept = kept.as_ref().map(Vec::as_slice);
        self.tidy(Orders::new(Three { base: kept.side(side.other()), ..kept }, self.indices.len()).weave())
    }

    fn kept(&self, is_kept: impl Fn(usize) -> bool) -> Three<Vec<usize>> {
        self.orders.as_ref().map(|order| order.iter().copied().filter(|&row| is_kept(row)).collect())
    }

    /// Puts a curve's keys in the order of their times, and each comment beside its entry.
    fn tidy(&self, mut order: Vec<usize>) -> Vec<usize> {
        let time = |row: usize| {
            let items = self.items(row).map(|item| item.filter(|item| item.is(Part::Key)));
            let times = items.map(|item| Some(item?.field("time")?.number()?.to_f64()));
            times.side(times.winner(|first, second| first == second).unwrap_or(Side::Ours))
        };
        let (places, mut keys): (Vec<_>, Vec<_>) =
            order.iter().enumerate().filter_map(|(place, &row)| Some((place, (time(row)?, row)))).unzip();
        keys.sort_by(|first, second| first.0.total_cmp(&second.0));
        for (place, (_, row)) in places.into_iter().zip(keys) {
            order[place] = row;
        }

        let places = positions(&order, self.indices.len());
        order.sort_by_cached_key(|&row| match self.owner_and_offset(row) {
            Some((owner, offset)) if places[owner].is_some() => (places[owner], offset),
            _ => (places[row], 0),
        });
        order
    }

    fn owner(&self, comment: usize) -> Option<usize> {
        self.owner_and_offset(comment).map(|(owner, _)| owner)
    }

    /// The row of the entry that a comment is about, with -1 if the comment comes before it, and 1 if after.
    fn owner_and_offset(&self, comment: usize) -> Option<(usize, i8)> {
        let versions = self.indices[comment].zip(self.owners.as_ref()).zip(self.orders.as_ref());
        let owners = versions.map(|((index, owners), order)| {
            let index = index?;
            Some(owners[index].map(|owner| (order[owner], if index < owner { -1 } else { 1 })))
        });
        let side = owners.winner(|first, second| first == second).unwrap_or(Side::Ours);
        owners.side(side).or(owners.side(side.other()))?
    }
}

/// The items that have no row yet, and their indices.
fn added<'l, 't>(rows: &[Option<usize>], items: &[&'l Item<'t>]) -> (Vec<usize>, Vec<&'l Item<'t>>) {
    (0..rows.len()).filter(|&index| rows[index].is_none()).map(|index| (index, items[index])).unzip()
}
