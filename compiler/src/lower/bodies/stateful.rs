//! Drops the stateful nodes that keep nothing between entries, such as most loops, so that saves need not name them.

use bpvm_vm::bytecode::{Code, Role};
use foldhash::HashSet;

pub fn keep_saved(code: &mut Code) {
    let mut owners = HashSet::default();
    for field in code.fields.items().iter().filter(|field| matches!(field.role, Role::Frame | Role::Wait)) {
        let ends = field.name.rmatch_indices(['/', '.']).map(|(end, _)| end);
        for end in ends {
            // The placings further out were added along with this one.
            if !owners.insert((field.class, &field.name[..end])) {
                break;
            }
        }
    }
    for class in code.classes.ids() {
        code.classes[class].stateful.retain(|node| owners.contains(&(class, node.path.as_str())));
    }
}
