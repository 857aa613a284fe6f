//! The tree: all tokens and nodes in one vector, in preorder. So a subtree is a range of it, and has a range of the text.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use crate::kind::Kind;
use crate::mistake::Mistake;

/// A text and its syntax. The text must be shorter than 4 GiB.
#[derive(Clone)]
pub struct Tree<'a> {
    pub(crate) text: Cow<'a, str>,
    /// The root is the first.
    pub(crate) elements: Vec<Element>,
    pub(crate) mistakes: Vec<Mistake>,
}

/// A token or a node. Its text ends where that of the element at `after` starts.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    pub kind: Kind,
    pub start: u32,
    pub parent: u32,
    /// The index of the first element that is not inside it.
    pub after: u32,
}

/// A token or a node of a tree.
#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

impl Tree<'_> {
    /// The most mistakes that a tree lists.
    pub const MAX_MISTAKES: usize = 200;

    /// The text that was parsed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its mistakes, in the order of the text.
    pub fn mistakes(&self) -> &[Mistake] {
        &self.mistakes
    }

    /// The node that holds all others.
    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    /// The one expression, declaration or type of a tree that is not a file's.
    pub fn outermost(&self) -> Option<Node<'_>> {
        self.root()
            .children()
            .find(|child| child.kind().is_expression() || matches!(child.kind(), Kind::Declaration | Kind::Type))
    }

    /// The file's one value.
    pub fn value(&self) -> Option<Node<'_>> {
        self.root().children().find(|child| child.is_value())
    }

    /// The line and the column of a byte, both from 1. Columns count characters. It takes linear time.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let before = &self.text[..offset];
        (before.matches('\n').count() + 1, before.chars().rev().take_while(|&each| each != '\n').count() + 1)
    }

    /// The token that holds the byte at `offset`, or the last one if that is past the end. An empty text has only its root.
    pub fn token_at(&self, offset: usize) -> Node<'_> {
        let count = self.elements.partition_point(|element| element.start as usize <= offset);
        let index = self.elements[..count].iter().rposition(|element| element.kind.is_token());
        Node { tree: self, index: index.unwrap_or(0) as u32 }
    }
}

impl<'t> Node<'t> {
    /// What it is.
    #[inline]
    pub fn kind(self) -> Kind {
        self.element().kind
    }

    /// The tree that it is part of.
    pub fn tree(self) -> &'t Tree<'t> {
        self.tree
    }

    /// Its bytes in the text. Only the root starts or ends with trivia.
    #[inline]
    pub fn range(self) -> Range<usize> {
        let Element { start, after, .. } = self.element();
        start as usize..self.tree.elements.get(after as usize).map_or(self.tree.text.len(), |next| next.start as usize)
    }

    /// Its text, as it is written.
    #[inline]
    pub fn text(self) -> &'t str {
        &self.tree.text[self.range()]
    }

    /// The node that holds it, unless it is the root.
    pub fn parent(self) -> Option<Self> {
        (self.index > 0).then(|| self.at(self.element().parent))
    }

    /// Itself, its parent, and so on to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Self> + use<'t> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// The tokens and nodes that it holds directly, trivia too.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> + Clone + use<'t> {
        Children { next: self.at(self.index + 1), end: self.element().after }
    }

    /// Itself and all that it holds, in the order of the text.
    pub fn descendants(self) -> impl DoubleEndedIterator<Item = Self> + Clone + use<'t> {
        (self.index..self.element().after).map(move |index| self.at(index))
    }

    /// Its tokens, whose texts joined are its own.
    pub fn tokens(self) -> impl DoubleEndedIterator<Item = Self> + Clone + use<'t> {
        self.descendants().filter(|node| node.kind().is_token())
    }

    /// The later children of its parent, nearest first.
    pub fn following(self) -> impl Iterator<Item = Self> + Clone + use<'t> {
        let next = move |node: &Self| {
            let after = node.element().after;
            (after < node.parent()?.element().after).then(|| self.at(after))
        };
        std::iter::successors(next(&self), next)
    }

    /// The earlier children of its parent, nearest first.
    pub fn preceding(self) -> impl Iterator<Item = Self> + Clone + use<'t> {
        let previous = move |node: &Self| {
            let parent = node.element().parent;
            let last = node.index.checked_sub(1).filter(|&last| last != parent)?;
            self.at(last).ancestors().find(|earlier| earlier.element().parent == parent)
        };
        std::iter::successors(previous(&self), previous)
    }

    /// Whether it is an atom or a group.
    #[inline]
    pub fn is_value(self) -> bool {
        self.kind().is_atom() || self.kind().is_group()
    }

    #[inline]
    fn element(self) -> Element {
        self.tree.elements[self.index as usize]
    }

    #[inline]
    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }
}

#[derive(Clone)]
struct Children<'t> {
    next: Node<'t>,
    end: u32,
}

impl<'t> Iterator for Children<'t> {
    type Item = Node<'t>;

    #[inline]
    fn next(&mut self) -> Option<Node<'t>> {
        if self.next.index >= self.end {
            return None;
        }
        let child = self.next;
        self.next.index = child.element().after;
        Some(child)
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && std::ptr::eq(self.tree, other.tree)
    }
}

impl Eq for Node<'_> {}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}@{:?}", self.kind(), self.range())
    }
}

/// Appends elements in preorder.
#[derive(Default)]
pub(crate) struct Builder {
    pub elements: Vec<Element>,
    /// The innermost node that is not finished.
    open: u32,
}

impl Builder {
    #[inline]
    pub fn token(&mut self, kind: Kind, start: usize) {
        let after = self.elements.len() as u32 + 1;
        self.elements.push(Element { kind, start: start as u32, parent: self.open, after });
    }

    /// Starts a node, whose first token starts at `start`.
    #[inline]
    pub fn start(&mut self, kind: Kind, start: usize) {
        self.token(kind, start);
        self.open = self.elements.len() as u32 - 1;
    }

    #[inline]
    pub fn finish(&mut self) {
        let after = self.elements.len() as u32;
        let node = &mut self.elements[self.open as usize];
        node.after = after;
        self.open = node.parent;
    }
}
