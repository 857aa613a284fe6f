//! One version of a graph file, whose syntax is sound.

use bpvm_compiler::is_meant_as_graph;
use bpvm_syntax::{Edits, Source, Tree};

use crate::outline::{Item, SoleExits};
use crate::program::EMPTY;
use crate::splice::Edit;

pub struct Version {
    source: Source,
    tree: Tree<'static>,
}

impl Version {
    /// A file with nothing in it, as git gives for one that does not exist, is an empty graph. The error is a reason that
    /// starts with a verb.
    pub fn new(bytes: &[u8]) -> Result<Self, String> {
        let source = Source::decode(bytes).map_err(|reason| format!("is not text: {reason}"))?;
        if source.text().trim().is_empty() {
            return Self::new(EMPTY.as_bytes());
        }
        let tree = Tree::parse(source.text().to_owned());
        if let Some(mistake) = tree.mistakes().first() {
            let (line, _) = tree.position(mistake.range.start);
            return Err(format!("has a mistake in line {line}: {}", mistake.kind));
        } else if !is_meant_as_graph(tree.text()) {
            return Err("is not a graph file".to_owned());
        }
        Ok(Self { source, tree })
    }

    pub fn text(&self) -> &str {
        self.tree.text()
    }

    pub fn outline<'v>(&'v self, exits: &'v SoleExits) -> Item<'v> {
        Item::file(&self.tree, exits)
    }

    /// The version that these edits make. The error is a whole reason.
    pub fn with(&self, edits: &[Edit]) -> Result<Self, String> {
        Self::new(&self.edited(edits)).map_err(|reason| format!("an edit by parts {reason}"))
    }

    /// The bytes of the file with these edits, in its own encoding and with its own line ends.
    pub fn edited(&self, edits: &[Edit]) -> Vec<u8> {
        let mut all = Edits::default();
        for (range, text) in edits {
            all.replace(range.clone(), text);
        }
        self.source.edited(&all)
    }
}
