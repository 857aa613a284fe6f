//! Gives each card that has no `at` a column, so that as many wires as possible lead to the right.

use bpvm_compiler::order;

use crate::metrics::CardMetrics;
use crate::model::{CardKind, Diagram, Wire};

/// The graph to lay out: the cards that have no `at`, and the wires among them.
pub struct LayoutGraph<'n> {
    pub wires: &'n [Wire],
    pub metrics: &'n [CardMetrics],
    pub cards: Vec<usize>,
    pub is_pure: Vec<bool>,
    /// For each card, its wires in the order of its sockets.
    pub leaving: Vec<Vec<usize>>,
    pub entering: Vec<Vec<usize>>,
    /// The cards at which chains start, events first.
    pub starts: Vec<usize>,
    /// The cards in the order in which they would run. Only a wire that goes against this order leads back.
    pub order: Vec<usize>,
    pub columns: Vec<usize>,
}

impl<'n> LayoutGraph<'n> {
    pub fn new(diagram: &'n Diagram, metrics: &'n [CardMetrics]) -> Self {
        let wires = &diagram.wires[..];
        let count = metrics.len();
        let is_free = |card: usize| diagram.cards[card].at.is_none();
        let mut leaving = vec![Vec::new(); count];
        let mut entering = vec![Vec::new(); count];
        for (index, wire) in
            wires.iter().enumerate().filter(|(_, wire)| is_free(wire.from.card) && is_free(wire.to.card))
        {
            leaving[wire.from.card].push(index);
            entering[wire.to.card].push(index);
        }
        for (card, measured) in metrics.iter().enumerate() {
            leaving[card].sort_by_key(|&wire| measured.output(wires[wire].from.socket));
            entering[card].sort_by_key(|&wire| measured.input(wires[wire].to.socket));
        }
        let cards: Vec<_> = (0..count).filter(|&card| is_free(card)).collect();
        let is_pure: Vec<_> = diagram.cards.iter().map(|card| card.is_pure()).collect();
        let mut graph = LayoutGraph {
            wires,
            metrics,
            cards,
            is_pure,
            leaving,
            entering,
            starts: vec![],
            order: vec![],
            columns: vec![0; count],
        };
        graph.starts = graph.cards.iter().copied().filter(|&card| graph.is_start(card)).collect();
        graph.starts.sort_by_key(|&card| !matches!(diagram.cards[card].kind, CardKind::Event | CardKind::Terminal));
        graph.order = graph.running_order();
        graph.order.retain(|&card| is_free(card));
        graph.assign_columns();
        graph
    }

    /// The exec wires that leave a card.
    pub fn links(&self, card: usize) -> impl DoubleEndedIterator<Item = Wire> {
        self.leaving[card].iter().map(|&wire| self.wires[wire]).filter(|wire| wire.is_exec)
    }

    /// The wires that enter a card from pure ones.
    pub fn feeds(&self, card: usize) -> impl DoubleEndedIterator<Item = Wire> {
        self.entering[card].iter().map(|&wire| self.wires[wire]).filter(|wire| self.is_pure[wire.from.card])
    }

    fn is_start(&self, card: usize) -> bool {
        !self.is_pure[card] && self.entering[card].iter().all(|&wire| !self.wires[wire].is_exec)
    }

    /// The starts, then their chains, with each pure card just before the first that needs it.
    fn running_order(&self) -> Vec<usize> {
        let last_first = self.starts.iter().rev().copied().collect();
        let mut chains = self.postorder(last_first, |card| self.links(card).rev().map(|wire| wire.to.card).collect());
        chains.retain(|&card| !self.is_pure[card]);
        chains.reverse();
        chains.sort_by_cached_key(|&card| !self.is_start(card));
        self.postorder(chains, |card| self.feeds(card).map(|wire| wire.from.card).collect())
    }

    /// Every card, after those that `next` leads to from it. The walk starts at the `roots`.
    fn postorder(&self, mut roots: Vec<usize>, next: impl Fn(usize) -> Vec<usize>) -> Vec<usize> {
        // Item 0 leads to the roots, and the cards follow it.
        let mut items = |item: usize| item.checked_sub(1).map_or_else(|| std::mem::take(&mut roots), &next);
        let order = order::sort(self.metrics.len() + 1, |item| items(item).into_iter().map(|card| card + 1));
        order.sorted.into_iter().filter_map(|item| item.checked_sub(1)).collect()
    }

    /// Puts each card as far left as it can go. Then moves pure cards and starts to the right, next to what they lead
    /// to.
    fn assign_columns(&mut self) {
        let mut columns = std::mem::take(&mut self.columns);
        let mut ranks = vec![0; self.metrics.len()];
        for (rank, &card) in self.order.iter().enumerate() {
            ranks[card] = rank;
        }
        let ahead = |card: usize| {
            let next = self.leaving[card].iter().map(|&wire| self.wires[wire].to.card);
            let ranks = &ranks;
            next.filter(move |&next| ranks[next] > ranks[card])
        };
        for &card in &self.order {
            for next in ahead(card) {
                columns[next] = columns[next].max(columns[card] + 1);
            }
        }
        for &card in self.order.iter().rev().filter(|&&card| self.is_pure[card] || self.is_start(card)) {
            columns[card] = ahead(card).map(|next| columns[next] - 1).min().unwrap_or(columns[card]);
        }
        self.columns = columns;
    }
}
