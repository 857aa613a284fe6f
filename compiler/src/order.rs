//! Topological sorting, which also finds the cycles that prevent it. Never recurses, so no input can overflow the stack.

/// The items `0..count`, ordered.
pub struct Order {
    /// Every item, after all its dependencies except those that close a cycle.
    pub sorted: Vec<usize>,
    /// Cycles that share no item. Each item depends on the next, and the last on the first.
    pub cycles: Vec<Vec<usize>>,
}

#[derive(Clone, Copy)]
enum State {
    New,
    /// On the path, at this depth.
    Open(usize),
    Done,
}

/// Sorts by a depth-first walk that starts from each item in turn.
pub fn sort<I: IntoIterator<Item = usize>>(count: usize, mut dependencies: impl FnMut(usize) -> I) -> Order {
    let mut order = Order { sorted: Vec::with_capacity(count), cycles: Vec::new() };
    let mut states = vec![State::New; count];
    let mut path = Vec::new();
    for root in 0..count {
        let mut next = Some(root);
        // The path up to this depth is in, or leads to, a cycle that has been recorded.
        let mut recorded = 0;
        loop {
            match next.map(|item| (item, states[item])) {
                Some((item, State::New)) => {
                    states[item] = State::Open(path.len());
                    path.push((item, dependencies(item).into_iter()));
                }
                Some((_, State::Open(depth))) if depth >= recorded => {
                    order.cycles.push(path[depth..].iter().map(|&(item, _)| item).collect());
                    recorded = path.len();
                }
                Some(_) => {}
                None => {
                    let (item, _) = path.pop().expect("only an item on the path runs out of dependencies");
                    states[item] = State::Done;
                    order.sorted.push(item);
                    recorded = recorded.min(path.len());
                }
            }
            let Some((_, rest)) = path.last_mut() else { break };
            next = rest.next();
        }
    }
    order
}

/// Spells a cycle as `a -> b -> a`, leaving out the middle of a long one.
pub fn spell_cycle<S: AsRef<str>>(cycle: &[usize], name: impl Fn(usize) -> S) -> String {
    const SHOWN: usize = 8;
    let quoted = |&item: &usize| format!("`{}`", name(item).as_ref());
    let mut names: Vec<String> = cycle.iter().take(SHOWN).map(quoted).collect();
    names.dedup();
    if cycle.len() > SHOWN {
        names.push("...".to_owned());
    }
    names.push(quoted(&cycle[0]));
    names.join(" -> ")
}
