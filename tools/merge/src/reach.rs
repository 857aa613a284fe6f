//! Finds the nodes that a merge has cut off, or joined in a loop. The lint for the former runs only on a program with no mistakes,
//! and names only the first node of a chain, and a loop is no mistake in itself. So this reads the links themselves.

use bpvm_compiler::names::{folded, loosely_equal};
use foldhash::{HashMap, HashSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::outline::Item;
use crate::path::Path;
use crate::shape::Part;

/// Nodes of one graph that both sides' links together have done something to.
pub struct Region {
    pub damage: Damage,
    /// The part that has the graph.
    pub owner: Path,
    /// The first of them.
    pub id: String,
    /// Their ids. For those that are cut off, also those of the nodes, unreached or gone, through which a side reached them.
    pub ids: HashSet<String>,
}

pub enum Damage {
    /// No chain reaches them, though one did on each side that has them.
    CutOff,
    /// They form a loop, though none of them is in such a loop on either side.
    Loop,
}

pub fn damaged(merged: &Item<'_>, sides: [&Item<'_>; 2]) -> Vec<Region> {
    let sides = sides.map(|side| owners(side).into_iter().collect::<HashMap<_, _>>());
    let found = owners(merged).into_iter().flat_map(|(path, owner)| {
        let versions: Vec<_> = sides.iter().filter_map(|side| side.get(&path)).collect();
        if versions.iter().any(|version| version.text() == owner.text()) {
            return Vec::new();
        }
        let graph = Graph::new(&owner);
        let versions: Vec<_> = versions.into_iter().map(Graph::new).collect();
        let mut regions = graph.new_loops(&path, &versions);
        regions.extend(graph.stranded(path, &versions));
        regions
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
    /// The links that name no input. One that does, such as `loop.Break`, often leads back and repeats nothing.
    plain_links: Vec<(usize, usize)>,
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
        let mut links = vec![Vec::new(); nodes.len()];
        let mut plain_links = Vec::new();
        for (from, node) in nodes.iter().enumerate() {
            let parts = node.parts().unwrap_or_default();
            for link in parts.iter().filter(|part| part.is(Part::Link)).filter_map(Item::word) {
                let Some(to) = find(target(&link)) else { continue };
                links[from].push(to);
                plain_links.extend((!link.contains('.')).then_some((from, to)));
            }
        }
        let mut is_reached = vec![false; nodes.len()];
        let mut pending: Vec<_> = (0..nodes.len()).filter(|&index| is_start(&nodes[index])).collect();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_reached[index], true) {
                pending.extend(&links[index]);
            }
        }
        Self { ids, indices, links, plain_links, is_reached }
    }

    /// `None` if there is no such node.
    fn reaches(&self, id: &str) -> Option<bool> {
        self.indices.get(id).map(|&index| self.is_reached[index])
    }

    /// The ids of each loop that a chain reaches, in the graph's order. One that `is_closed` has no link that leaves it.
    fn loops(&self, is_closed: bool) -> Vec<Vec<&String>> {
        let counts =
            |&&(from, _): &&(usize, usize)| self.is_reached[from] && (!is_closed || self.links[from].len() == 1);
        let graph: DiGraphMap<usize, ()> = self.plain_links.iter().filter(counts).copied().collect();
        let mut loops = kosaraju_scc(&graph);
        loops.retain(|members| members.len() > 1 || graph.contains_edge(members[0], members[0]));
        loops.iter_mut().for_each(|members| members.sort());
        loops.into_iter().map(|members| members.into_iter().map(|index| &self.ids[index]).collect()).collect()
    }

    /// Closed loops are also looked for by themselves, since a new one may lie within an old loop that has a way out.
    fn new_loops(&self, owner: &Path, sides: &[Self]) -> Vec<Region> {
        let new = [false, true].into_iter().flat_map(|is_closed| {
            let old: HashSet<_> = sides.iter().flat_map(|side| side.loops(is_closed)).flatten().collect();
            self.loops(is_closed).into_iter().filter(move |members| !members.iter().any(|id| old.contains(id)))
        });
        let region = |members: Vec<&String>| Region {
            damage: Damage::Loop,
            owner: owner.clone(),
            id: members[0].clone(),
            ids: members.into_iter().cloned().collect(),
        };
        new.map(region).collect()
    }

    fn stranded(&self, owner: Path, sides: &[Self]) -> Option<Region> {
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
        let mut ids = HashSet::default();
        while let Some(id) = pending.pop() {
            ids.insert(id.clone());
            pending.extend(sources.remove(id).unwrap_or_default());
        }
        Some(Region { damage: Damage::CutOff, owner, id, ids })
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
