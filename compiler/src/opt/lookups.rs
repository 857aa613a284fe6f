//! Makes a test for a key fetch its value too, where the code that the test guards goes on to read that. Value numbering then
//! removes the second search.

use bpvm_vm::bytecode::{Code, Kind, Native, NativeId, Op, Operand, Step, Type, TypeId};
use bpvm_vm::catalog::{Catalog, NodeTag};
use foldhash::HashMap;

use super::cells::root_cell;
use super::fold::truth_test;
use crate::ir::body::Body;

/// The widest value that is fetched on the chance that all of it is read.
const MAX_WIDTH: usize = 4;

/// How many ops are searched for the read.
const MAX_DISTANCE: usize = 16;

/// For each `Contains` on a map, the `MapFind` on the same type of map, and the kinds of its value's slots.
pub struct Finds(HashMap<NativeId, (NativeId, Vec<Kind>)>);

/// Adds those `MapFind`s to the program.
pub fn add_finds(code: &mut Code, catalog: &Catalog) -> Finds {
    let mut finds = HashMap::default();
    let Some(node) = catalog.nodes().iter().find(|node| node.tag == Some(NodeTag::MapFind)) else {
        return Finds(finds);
    };
    let known: HashMap<Native, NativeId> = code.natives.iter().map(|(id, native)| (native.clone(), id)).collect();
    for id in code.natives.ids() {
        let contains = &code.natives[id];
        if catalog.get(&contains.node).is_some_and(|node| node.tag == Some(NodeTag::Contains))
            && let Type::Map(key, value) = code.types[contains.inputs[0]]
            && code.types.width(value) <= MAX_WIDTH
            && code.types.default_function(value).is_none()
        {
            let find = Native {
                node: node.name.to_string(),
                form: 0,
                params: vec![key, value],
                inputs: contains.inputs.clone(),
                outputs: vec![value, TypeId::BOOL],
            };
            let find = known.get(&find).copied().unwrap_or_else(|| code.natives.push(find));
            finds.insert(id, (find, code.types.kinds(value).to_vec()));
        }
    }
    Finds(finds)
}

/// Returns whether it changed any test.
pub fn find_at_once(body: &mut Body, finds: &Finds) -> bool {
    let mut changed = false;
    for label in body.blocks.ids().take_while(|_| !finds.0.is_empty()) {
        let [.., (Op::Native { results, native, args, .. }, _), (exit, _)] = &body.blocks[label].ops[..] else {
            continue;
        };
        let (Some(&(find, ref kinds)), Some(test)) = (finds.0.get(native), truth_test(exit)) else { continue };
        // The read may also be in the test of a loop that comes next.
        let next = body.blocks[test.then].target().map_or(&[][..], |next| &body.blocks[next].ops);
        let mut guarded = body.blocks[test.then].ops.iter().chain(next).take(MAX_DISTANCE);
        if test.condition != results[0].into() || !guarded.any(|(op, _)| reads_value(op, find, args)) {
            continue;
        }
        let value = kinds.iter().map(|&kind| body.registers.add(kind));
        let op = Op::Native {
            results: value.chain([results[0]]).collect(),
            native: find,
            subject: None,
            args: args.clone(),
        };
        let ops = &mut body.blocks[label].ops;
        let index = ops.len() - 2;
        ops[index].0 = op;
        changed = true;
    }
    changed
}

/// Whether the op reads the value for a key. `map_and_key` are the arguments that `find` would take for that.
fn reads_value(op: &Op, find: NativeId, map_and_key: &[Operand]) -> bool {
    match op {
        Op::Native { native, args, .. } => *native == find && args[..] == *map_and_key,
        Op::Load { place, .. } => {
            root_cell(place.root).map(Operand::from) == Some(map_and_key[0])
                && matches!(&place.steps[..], [Step::Key { key, .. }] if key[..] == map_and_key[1..])
        }
        _ => false,
    }
}
