//! Keeps a series of searches linear when each of them could cover a whole function.

/// An amount of work that a series of searches shares. A search that runs out must fall back on an answer that is
/// always safe.
pub struct Budget {
    left: usize,
}

impl Budget {
    /// What a search may do once the budget is spent, so that short ones still succeed.
    const MINIMUM: usize = 64;

    /// A budget for code of `size` ops. It covers any graph that a person drew, and a few passes over a generated one.
    pub fn for_size(size: usize) -> Self {
        Self::new(100_000 + 8 * size)
    }

    pub fn new(left: usize) -> Self {
        Self { left }
    }

    /// Runs a search with no limit. This is for a search that runs only once, and so is linear anyway.
    pub fn unlimited<T>(search: impl FnOnce(&mut Allowance) -> Option<T>) -> T {
        search(&mut Allowance(usize::MAX)).expect("no search is that long")
    }

    /// Runs one search, and charges what it spends.
    pub fn search<T>(&mut self, search: impl FnOnce(&mut Allowance) -> Option<T>) -> Option<T> {
        let mut allowance = Allowance(self.left.max(Self::MINIMUM));
        let found = search(&mut allowance);
        self.left = self.left.min(allowance.0);
        found
    }
}

/// The work that is left to one search.
pub struct Allowance(usize);

impl Allowance {
    /// Charges `work` to the search. Returns `None` if too little is left.
    pub fn spend(&mut self, work: usize) -> Option<()> {
        self.0 = self.0.checked_sub(work)?;
        Some(())
    }
}
