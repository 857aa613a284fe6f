//! Follows the edits of one file, by reading only the graphs that differ.

use std::collections::BTreeMap;
use std::ops::Range;

use bpvm_syntax::{Node, Sections, Tree};

use super::Edit;
use super::interface::{Interface, each_graph};
use crate::diagnostics::{Damage, FileId, Patch, Problem, SourceFile, Span};
use crate::model::decode::{Decoded, decode_part};
use crate::model::recovery;
use crate::model::syntax::{File, Graph};

pub struct EditableFile {
    pub id: FileId,
    sections: Sections,
    /// One for each section.
    parts: Vec<Part>,
}

/// The text of one graph.
struct Part {
    /// Where it was when the whole file was read. So are the ranges of its surroundings.
    original: Range<usize>,
    /// `None` if it only looks like a graph, as a field of a table's row may.
    interface: Option<Interface>,
    surroundings: Surroundings,
    flaws: Option<Box<Flaws>>,
}

/// The record that holds a graph, which is damaged by a mistake between the graph's nodes.
struct Surroundings {
    name: Option<String>,
    /// Its own text, without the graph and without the records inside it.
    pieces: Vec<Range<usize>>,
}

/// The mistakes in the text of a graph.
struct Flaws {
    /// The offset that their spans have for its first byte.
    origin: usize,
    problems: Vec<Problem>,
    damage: Damage,
}

impl EditableFile {
    /// `problems` are those of reading the file. Gives `None` if any is outside its graphs.
    pub fn new(id: FileId, text: &str, file: &mut File, problems: &[Span]) -> Option<Self> {
        let mut interfaces = BTreeMap::new();
        each_graph(file, &mut |owner, holder, graph| {
            interfaces.insert(owner.range().start, Interface::of(owner, holder, graph));
        });
        let mut parts = Vec::new();
        let sections = Sections::new(text, "graph", |graph, key| {
            let owner = interfaces.range(key.range()).next().map(|(&start, _)| start);
            let interface = owner.and_then(|start| interfaces.remove(&start));
            parts.push(Part { original: graph.range(), interface, surroundings: Surroundings::of(graph), flaws: None });
        })?;
        let mut count = 0;
        for (index, part) in parts.iter_mut().enumerate() {
            if problems.iter().any(|span| part.original.contains(&span.range().start)) {
                part.read(id, part.original.start, &sections.tree(index, text)?, &mut 0)?;
                count += part.flaws.as_ref()?.problems.len();
            }
        }
        (count == problems.len()).then_some(Self { id, sections, parts })
    }

    /// Puts `text` in the place of the source's, and adds the graphs that differ to `edits`. Gives `None` if more than that differs.
    pub fn update(
        &mut self,
        source: &mut SourceFile,
        text: String,
        records: &mut usize,
        edits: &mut Vec<Edit>,
    ) -> Option<()> {
        let mut patches = Vec::new();
        for section in self.sections.update(&source.text, &text)? {
            let part = &mut self.parts[section.index];
            let current = section.start..section.start + section.tree.text().len();
            let origin = source.reserve(current.len())?;
            let mut nodes = part.read(self.id, origin, &section.tree, records)?;
            let interface = part.interface.as_ref()?;
            let anchors = interface.adopt(&mut nodes, origin)?;
            edits.push(Edit { owner: interface.owner, nodes });
            patches.push((Patch { original: part.original.clone(), current, origin, anchors }, section.old_len));
        }
        if !patches.is_empty() {
            source.patch(text, patches);
        }
        Some(())
    }

    /// The mistakes of reading its present text.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.parts.iter().filter_map(|part| part.flaws.as_ref()).flat_map(|flaws| &flaws.problems)
    }

    /// Adds what those mistakes have damaged, as ranges of the present text.
    pub fn add_damage(&self, source: &SourceFile, damage: &mut Damage) {
        for (index, part) in self.parts.iter().enumerate() {
            let Some(flaws) = &part.flaws else { continue };
            let current = self.sections.range(index);
            let mut own = flaws.damage.clone().moved(|offset| offset - flaws.origin + current.start);
            if own.covers(Span::new(self.id, current.start..current.start)) {
                let locate = |offset| source.locate(Span::new(self.id, offset..offset)).start;
                let mut outer = current.clone();
                for piece in part.surroundings.pieces.iter().map(|piece| locate(piece.start)..locate(piece.end)) {
                    damage.lose_words(&source.text[piece.clone()]);
                    if piece.end == current.start {
                        outer.start = piece.start;
                    } else if piece.start == current.end {
                        outer.end = piece.end;
                    } else {
                        damage.add_span(Span::new(self.id, piece));
                    }
                }
                own = own.moved(|offset| match offset {
                    _ if offset == current.start => outer.start,
                    _ if offset == current.end => outer.end,
                    _ => offset,
                });
            }
            damage.extend(own);
        }
    }
}

impl Part {
    fn read(&mut self, file: FileId, origin: usize, tree: &Tree, records: &mut usize) -> Option<Graph> {
        self.interface.as_ref()?;
        let Decoded { value, problems, damage } =
            decode_part(file, origin, tree, self.surroundings.name.as_deref(), records);
        self.flaws = (!problems.is_empty()).then(|| Box::new(Flaws { origin, problems, damage }));
        value
    }
}

impl Surroundings {
    fn of(graph: Node) -> Self {
        let inside = graph.range();
        let record = graph.ancestors().nth(2).expect("a graph is the value of a record's field");
        let own = recovery::own_text(record).into_iter();
        let sides =
            own.flat_map(|piece| [piece.start..piece.end.min(inside.start), piece.start.max(inside.end)..piece.end]);
        Self { name: recovery::owner(graph), pieces: sides.filter(|piece| !piece.is_empty()).collect() }
    }
}
