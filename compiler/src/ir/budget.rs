//! Keeps a series of searches linear when each of them could cover a whole function.

/// Work that a series of searches shares. One that runs out must fall back on an answer that is always safe.
pub struct Budget {
    left: usize,
}

impl Budget {
    /// What a search may do once the budget is spent, so that short ones still succeed.
    const MINIMUM: usize = 64;

    /// Enough for any graph that a person drew, and a few passes over one that a tool made.
    pub fn for_size(size: usize) -> Self {
        Self::new(100_000 + 8 * size)
    }

    pub fn new(left: usize) -> Self {
        Self { left }
    }

    /// Runs a search that is made only once.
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
    /// `None` if that is more than is left.
    pub fn spend(&mut self, work: usize) -> Option<()> {
        self.0 = self.0.checked_sub(work)?;
        Some(())
    }
}
