//! Builds a tree from the leaves up, since what an operand is part of is known only after it.

use crate::kind::Kind;
use crate::tree::Element;

/// Tokens and nodes, each after all that it holds.
pub struct Postorder(Vec<Finished>);

#[derive(Clone, Copy)]
struct Finished {
    kind: Kind,
    start: u32,
    /// The index of the first element that it holds, or its own if it holds none.
    first: u32,
}

impl Postorder {
    /// An empty one, with room for a typical text of this length.
    pub fn for_text(length: usize) -> Self {
        Self(Vec::with_capacity((2 + length).min(32)))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn token(&mut self, kind: Kind, start: usize) {
        self.0.push(Finished { kind, start: start as u32, first: self.0.len() as u32 });
    }

    /// Puts the elements from `first` on into a node, if there are any.
    pub fn wrap(&mut self, first: usize, kind: Kind) {
        if first < self.0.len() {
            self.0.push(Finished { kind, start: self.0[first].start, first: first as u32 });
        }
    }

    /// The elements in preorder, under a root. Before each come its ancestors, and all that ended before it began.
    pub fn finish(self) -> Vec<Element> {
        let root = Element { kind: Kind::File, start: 0, parent: 0, after: self.0.len() as u32 + 1 };
        let mut elements = vec![root; self.0.len() + 1];
        let mut parent = 0;
        let mut depth = 1;
        for (position, &Finished { kind, start, first }) in self.0.iter().enumerate().rev() {
            // A node's index less its depth is its `first`, so this leaves those that begin after this element.
            while parent + 1 - depth > position as u32 {
                parent = elements[parent as usize].parent;
                depth -= 1;
            }
            let index = first + depth;
            elements[index as usize] = Element { kind, start, parent, after: position as u32 + depth + 1 };
            parent = index;
            depth += 1;
        }
        elements
    }
}
