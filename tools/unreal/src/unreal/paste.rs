//! Works out what a paste leaves unsaid: whose nodes they are, and in which graphs.

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use super::engine_classes;
use super::{Graph, GraphKind, Node, Object, bare_path, class_name, last_name, wiring};
use crate::naming::capital;

/// The blueprint that the nodes were copied from.
pub fn owner<'t>(objects: &'t [Object], nodes: &[&'t Node]) -> Option<&'t str> {
    let exported = objects.iter().find_map(|node| Some(last_name(bare_path(&node.export_path).split_once(':')?.0)));
    let of_event = || {
        let pins = nodes.iter().filter(|node| node.class == "CustomEvent").flat_map(|node| node.object.all("Pin"));
        let parents = pins.map(|pin| pin.get("PinType.PinSubCategoryMemberReference").get("MemberParent").text());
        parents.map(bare_path).find(|path| path.ends_with("_C")).map(class_name)
    };
    let of_member = || {
        let keys = ["VariableReference", "FunctionReference", "DelegateReference"];
        let is_own = |node: &&&Node| keys.iter().any(|key| node.object.get(key).get("bSelfContext").is_true());
        let paths = nodes.iter().filter(is_own).filter_map(|node| node.target()).map(|pin| &*pin.type_path);
        paths.filter(|path| path.ends_with("_C")).map(class_name).next()
    };
    of_event().or(exported).or_else(of_member).filter(|name| !name.is_empty())
}

/// A blueprint's name from a file's, which must not be taken for a class of the engine's.
pub fn name_after(stem: &str, nodes: &[&Node]) -> String {
    let name = capital(stem);
    let mut paths = nodes.iter().flat_map(|node| &node.pins).map(|pin| &pin.type_path);
    let is_known = engine_classes().any(|(child, parent)| child == name || parent == name);
    if is_known || name.is_empty() || paths.any(|path| last_name(path) == name) { format!("BP_{name}") } else { name }
}

/// Sorts nodes into the event graph, which comes first, and the functions and macro that they start or end.
pub fn graphs<'t>(nodes: Vec<Node<'t>>, name: &str) -> Vec<Graph<'t>> {
    let mut linked = UnionFind::<usize>::new(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        node.pins.iter().flat_map(|pin| &pin.links).for_each(|end| _ = linked.union(index, end.node));
    }
    let clusters = linked.into_labeling();
    let has_events = nodes.iter().any(Node::is_event);
    let mut graphs = IndexMap::from([((String::new(), 0), GraphKind::Events)]);
    let mut homes = vec![None; nodes.len()];
    let mut settle = |is_anchor: &dyn Fn(&Node) -> bool, kind| {
        for (index, node) in nodes.iter().enumerate().filter(|(_, node)| is_anchor(node)) {
            homes[clusters[index]].get_or_insert_with(|| {
                let own = node.member("FunctionReference").name;
                let name = match kind {
                    GraphKind::Events => "",
                    _ if own.is_empty() => name,
                    _ => own,
                };
                // Two entries of one name are two functions.
                let mut key = (name.to_owned(), usize::from(kind == GraphKind::Macro));
                if node.class == "FunctionEntry" && graphs.contains_key(&key) {
                    key.1 = 2 + index;
                }
                graphs.insert_full(key, kind).0
            });
        }
    };
    settle(&|node| node.is_event(), GraphKind::Events);
    settle(&|node| node.class == "FunctionEntry", GraphKind::Function);
    settle(&|node| node.class == "FunctionResult", GraphKind::Function);
    settle(&|node| node.class == "Tunnel" && !has_events, GraphKind::Macro);
    settle(&|node| node.is_latent(), GraphKind::Events);
    let rest = usize::from(!has_events && graphs.len() > 1);
    let groups: Vec<usize> = clusters.iter().map(|&cluster| homes[cluster].unwrap_or(rest)).collect();
    let dealt = wiring::deal(nodes, &groups, graphs.len());
    graphs.into_iter().zip(dealt).map(|(((name, _), kind), nodes)| Graph::new(&name, kind, nodes)).collect()
}
