//! Side tables indexed by register or by block.

use std::marker::PhantomData;
use std::ops::Index;

use bpvm_vm::bytecode::{Id, Table};

/// A table of `len` copies of `item`.
pub fn filled<I: Id, T: Clone>(len: usize, item: T) -> Table<I, T> {
    vec![item; len].into()
}

/// A list for each index, all in one allocation.
pub struct Lists<I, T> {
    /// Where each list starts in `items`, followed by where the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
    index: PhantomData<fn(I)>,
}

impl<I: Id, T: Copy> Lists<I, T> {
    /// Groups `pairs` into `count` lists by their index. Each list keeps the order of its pairs.
    pub fn new(count: usize, pairs: Vec<(I, T)>) -> Self {
        let mut starts = vec![0; count + 1];
        for (list, _) in &pairs {
            starts[list.index()] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = pairs.first().map_or_else(Vec::new, |&(_, filler)| vec![filler; pairs.len()]);
        for (list, item) in pairs.into_iter().rev() {
            let start = &mut starts[list.index()];
            *start -= 1;
            items[*start as usize] = item;
        }
        Self { starts, items, index: PhantomData }
    }
}

impl<I: Id, T> Index<I> for Lists<I, T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: I) -> &[T] {
        &self.items[self.starts[list.index()] as usize..self.starts[list.index() + 1] as usize]
    }
}
