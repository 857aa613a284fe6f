//! Finds the nodes that a merge has cut off. The lint for that runs only on a program with no mistakes, and names only the first
//! node of a chain, so this reads the links themselves.

use bpvm_compiler::names::{folded, loosely_equal};
use foldhash::{HashMap, HashSet};

use crate::outline::Item;
use crate::path::Path;
use crate::shape::Part;

/// Nodes of one graph that no chain reaches, though one did on each side that has them.
pub struct Stranded {
    /// The part that has the graph.
    pub owner: Path,
    /// The first of them.
    pub id: String,
    /// Their ids, and those of the nodes, also unreached or gone, through which a side reached them.
    pub region: HashSet<String>,
}

pub fn stranded(merged: &Item<'_>, sides: [&Item<'_>; 2]) -> Vec<Stranded> {
    let sides = sides.map(|side| owners(side).into_iter().collect::<HashMap<_, _>>());
    let found = owners(merged).into_iter().filter_map(|(path, owner)| {
        let versions: Vec<_> = sides.iter().filter_map(|side| side.get(&path)).collect();
        if versions.iter().any(|version| version.text() == owner.text()) {
            return None;
        }
        Graph::new(&owner).stranded(path, &versions.into_iter().map(Graph::new).collect::<Vec<_>>())
    });
    found.collect()
}

/// The id that a link, such as `gate.Open`, leads to.
pub fn target(link: &str) -> &str {
    link.split('.').next().unwrap_or_default().trim()
}

/// The parts that may have a graph.
fn owners<'t>(file: &Item<'t>) -> Vec<(Path, Item<'t>)> {
    let mut owners = Vec::new();
    file.walk(&mut |item| {
        let is_container = item.shape.part.is_some_and(Part::is_container);
        if is_container && item.field("graph").is_some() {
            owners.push((file.path_at(item.node.range().start), item.clone()));
        }
        is_container
    });
    owners
}

struct Graph {
    ids: Vec<String>,
    indices: HashMap<String, usize>,
    links: Vec<Vec<usize>>,
    is_reached: Vec<bool>,
}

impl Graph {
    fn new(owner: &Item<'_>) -> Self {
        let mut nodes = owner.parts().unwrap_or_default();
        nodes.retain(|item| item.is(Part::Node));
        let ids: Vec<_> = nodes.iter().map(|node| node.name.to_string()).collect();
        let indices: HashMap<_, _> = ids.iter().cloned().zip(0..).collect();
        let loose: HashMap<_, _> = ids.iter().map(|id| folded(id)).zip(0..).collect();
        let find = |id: &str| indices.get(id).or_else(|| loose.get(&folded(id))).copied();
        let links_of = |node: &Item<'_>| -> Vec<usize> {
            let parts = node.parts().unwrap_or_default();
            parts.iter().filter(|part| part.is(Part::Link)).filter_map(|link| find(target(&link.word()?))).collect()
        };
        let links: Vec<_> = nodes.iter().map(links_of).collect();
        let mut is_reached = vec![false; nodes.len()];
        let mut pending: Vec<_> = (0..nodes.len()).filter(|&index| is_start(&nodes[index])).collect();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_reached[index], true) {
                pending.extend(&links[index]);
            }
        }
        Self { ids, indices, links, is_reached }
    }

    /// `None` if there is no such node.
    fn reaches(&self, id: &str) -> Option<bool> {
        self.indices.get(id).map(|&index| self.is_reached[index])
    }

    fn stranded(&self, owner: Path, sides: &[Self]) -> Option<Stranded> {
        let is_stranded =
            |id: &&String| self.reaches(id) == Some(false) && sides.iter().all(|side| side.reaches(id) != Some(false));
        let mut pending: Vec<&String> = self.ids.iter().filter(is_stranded).collect();
        let id = pending.first()?.to_string();
        let mut sources = HashMap::<&String, Vec<&String>>::default();
        for side in sides {
            for (from, links) in side.ids.iter().zip(&side.links).filter(|(from, _)| self.reaches(from) != Some(true)) {
                for &to in links {
                    sources.entry(&side.ids[to]).or_default().push(from);
                }
            }
        }
        let mut region = HashSet::default();
        while let Some(id) = pending.pop() {
            region.insert(id.clone());
            pending.extend(sources.remove(id).unwrap_or_default());
        }
        Some(Stranded { owner, id, region })
    }
}

/// Whether a chain starts at a node, or it says that none need reach it.
fn is_start(node: &Item<'_>) -> bool {
    let kind = node.field("node").and_then(|kind| kind.word()).unwrap_or_default();
    let keyword = kind.trim().rsplit_once(' ').map_or(kind.trim(), |(keyword, _)| keyword);
    ["Event", "CustomEvent", "Entry", "Inputs"].iter().any(|start| loosely_equal(start, keyword))
        || node.field("autoplay").is_some_and(|autoplay| autoplay.text() == "true")
        || node.field("allow").is_some_and(|lints| lints.text().contains("\"unreachable-node\""))
}
