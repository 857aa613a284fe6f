//! Removes from each class's list of stateful nodes those that have no saved field, such as most loops, so that saves
//! need not name them.

use bpvm_vm::bytecode::{Code, Role};
use foldhash::HashSet;

pub fn keep_saved(code: &mut Code) {
    let mut owners = HashSet::default();
    for field in code.fields.items().iter().filter(|field| matches!(field.role, Role::Frame | Role::Wait)) {
        // A field is named by its node's path, so each prefix of the name is the node or a macro around it.
        let ends = field.name.rmatch_indices(['/', '.']).map(|(end, _)| end);
        for end in ends {
            // If this prefix is known already, so are the shorter ones.
            if !owners.insert((field.class, &field.name[..end])) {
                break;
            }
        }
    }
    for class in code.classes.ids() {
        code.classes[class].stateful.retain(|node| owners.contains(&(class, node.path.as_str())));
    }
}
