//! Infers what copied nodes do not state: which blueprint they came from, and which graphs they belong to.

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use super::engine_classes::engine_classes;
use super::links;
use super::model::{Graph, GraphKind, Node};
use super::objects::Object;
use super::paths::{bare_path, class_name, last_name};
use crate::naming::capitalise;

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

/// Derives a blueprint's name from its file's stem, adding `BP_` if it would clash with an engine class.
pub fn name_after(stem: &str, nodes: &[&Node]) -> String {
    let name = capitalise(stem);
    let mut paths = nodes.iter().flat_map(|node| &node.pins).map(|pin| &pin.type_path);
    let is_known = engine_classes().any(|(child, parent)| child == name || parent == name);
    if is_known || name.is_empty() || paths.any(|path| last_name(path) == name) { format!("BP_{name}") } else { name }
}

/// Groups nodes into graphs by connected component. The event graph comes first. A component with an entry or result
/// node goes to a function, and one with a tunnel to a macro.
pub fn graphs<'t>(nodes: Vec<Node<'t>>, name: &str) -> Vec<Graph<'t>> {
    let mut linked = UnionFind::<usize>::new(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        for end in node.pins.iter().flat_map(|pin| &pin.links) {
            linked.union(index, end.node);
        }
    }
    let components = linked.into_labeling();
    let has_events = nodes.iter().any(Node::is_event);
    let mut graphs = IndexMap::from([((String::new(), 0), GraphKind::Events)]);
    let mut graph_of_component = vec![None; nodes.len()];
    let mut assign = |is_anchor: &dyn Fn(&Node) -> bool, kind| {
        for (index, node) in nodes.iter().enumerate().filter(|(_, node)| is_anchor(node)) {
            graph_of_component[components[index]].get_or_insert_with(|| {
                let function_name = node.member("FunctionReference").name;
                let name = match kind {
                    GraphKind::Events => "",
                    _ if function_name.is_empty() => name,
                    _ => function_name,
                };
                // Two entry nodes with the same name are separate functions, so make the key unique.
                let mut key = (name.to_owned(), usize::from(kind == GraphKind::Macro));
                if node.class == "FunctionEntry" && graphs.contains_key(&key) {
                    key.1 = 2 + index;
                }
                graphs.insert_full(key, kind).0
            });
        }
    };
    assign(&|node| node.is_event(), GraphKind::Events);
    assign(&|node| node.class == "FunctionEntry", GraphKind::Function);
    assign(&|node| node.class == "FunctionResult", GraphKind::Function);
    assign(&|node| node.class == "Tunnel" && !has_events, GraphKind::Macro);
    assign(&|node| node.is_latent(), GraphKind::Events);
    // The remaining components go to the event graph, or to the first function or macro of a paste without events.
    let rest = if !has_events && graphs.len() > 1 { 1 } else { 0 };
    let groups: Vec<usize> =
        components.iter().map(|&component| graph_of_component[component].unwrap_or(rest)).collect();
    let partitioned = links::partition(nodes, &groups, graphs.len());
    graphs.into_iter().zip(partitioned).map(|(((name, _), kind), nodes)| Graph::new(&name, kind, nodes)).collect()
}
