//! What mistakes in the syntax have made unreliable, so that the errors which follow from them are not shown.

use std::collections::BTreeMap;

use bpvm_vm::bytecode::FileId;
use foldhash::HashSet;

use super::problem::Problem;
use super::source::Span;
use crate::names::fold;

/// How many lost names are remembered. Past that, any name may be one.
const MAX_LOST: usize = 100_000;

/// The parts of a program that were not read as their author meant them.
#[derive(Clone, Default)]
pub struct Damage {
    /// The end of each damaged span, by its start.
    spans: BTreeMap<(FileId, usize), usize>,
    /// The words, folded, of text that may have been meant to declare them.
    lost: HashSet<String>,
    has_lost_any_name: bool,
    /// The names of things that are declared, but perhaps without some of their pins or fields.
    incomplete: HashSet<String>,
}

impl Damage {
    /// Nothing that is wrong within `span`, or at its very end, is worth showing.
    pub fn add_span(&mut self, span: Span) {
        if self.end_of_span_before(span).is_none_or(|end| end < span.range().end) {
            self.spans.insert((span.file, span.range().start), span.range().end);
        }
    }

    /// Any word of `text` may be the name of something that is missing from the program.
    pub fn lose_words(&mut self, text: &str) {
        for word in words(text) {
            self.has_lost_any_name |= self.lost.len() >= MAX_LOST;
            if self.has_lost_any_name {
                return;
            }
            self.lost.insert(fold(word).collect());
        }
    }

    /// There is no telling which names are missing, as when an import is.
    pub fn lose_any_name(&mut self) {
        self.has_lost_any_name = true;
    }

    pub fn add_incomplete(&mut self, name: &str) {
        self.incomplete.insert(name.to_owned());
    }

    pub fn extend(&mut self, other: Damage) {
        self.spans.extend(other.spans);
        self.lost.extend(other.lost);
        self.has_lost_any_name |= other.has_lost_any_name;
        self.incomplete.extend(other.incomplete);
    }

    /// The same damage, with each offset replaced.
    pub fn moved(self, new: impl Fn(usize) -> usize) -> Self {
        let spans = self.spans.into_iter().map(|((file, start), end)| ((file, new(start)), new(end)));
        Self { spans: spans.collect(), ..self }
    }

    /// Whether `span` starts in a damaged one.
    pub fn covers(&self, span: Span) -> bool {
        self.end_of_span_before(span).is_some_and(|end| span.range().start <= end)
    }

    fn end_of_span_before(&self, span: Span) -> Option<usize> {
        self.spans.range((span.file, 0)..=(span.file, span.range().start)).next_back().map(|(_, &end)| end)
    }

    pub fn may_have_lost(&self, name: &str) -> bool {
        let is_lost = |word: &str| self.lost.contains(&fold(word).collect::<String>());
        self.has_lost_any_name || (!self.lost.is_empty() && words(name).chain([name]).any(is_lost))
    }

    /// Whether the problem may be only a consequence: it points at damage, misses a lost name, or is about an incomplete thing.
    pub fn explains(&self, Problem(problem): &Problem) -> bool {
        let mut quoted = problem.message.split('`').skip(1).step_by(2).flat_map(words);
        problem.labels.iter().any(|&(span, _)| self.covers(span))
            || problem.unknown.as_deref().is_some_and(|name| self.may_have_lost(name))
            || (!self.incomplete.is_empty() && quoted.any(|name| self.incomplete.contains(name)))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|each: char| !unicode_ident::is_xid_continue(each)).filter(|word| !word.is_empty())
}
