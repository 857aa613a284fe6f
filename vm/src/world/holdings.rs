//! Counts the bytes that a mod holds, by walking its values. Blocks do not record who made them.

use foldhash::HashSet;

use super::instances::Handle;
use super::state::State;
use super::timers;
use crate::bytecode::{FieldId, LinkedMod, ModId, Role};
use crate::heap::{Form, View};
use crate::schema::Schema;

/// About what a block takes besides its contents, and what a set or map takes for each entry besides the entry.
const BLOCK_BYTES: usize = 24;
const INDEX_BYTES: usize = 12;
/// About what a binding takes in its dispatcher's list and index.
const BINDING_BYTES: usize = 48;
/// The work of looking at an object or a value.
const VISIT_WORK: usize = 16;

/// What a count has found, and what it has cost.
#[derive(Default)]
pub struct Holdings {
    pub bytes: usize,
    pub work: usize,
}

impl State {
    /// Counts a mod's objects and timers, and the game's variables that it may fill. A shared block counts once.
    pub(super) fn count_holdings(&self, program: &Schema, id: ModId) -> Holdings {
        let linked = &program.code.modding.mods[id];
        let account = &self.mods.accounts[id];
        let mut count = Count { state: self, program, seen: HashSet::default(), bytes: 0, work: 0 };
        let own = account.made.union(&account.instances);
        for (handle, instance) in own.filter_map(|&handle| Some((handle, self.objects.get(handle)?))) {
            let layout = &program.layout.classes[instance.class];
            count.bytes += size_of_val(instance) + layout.width * size_of::<u64>();
            count.work += VISIT_WORK + layout.fields.len();
            for &field in &layout.fields {
                if linked.classes.contains(&program.code.fields[field].class) || linked.filled_on_own.contains(&field) {
                    count.field(handle, field);
                }
            }
        }
        for &field in &linked.filled {
            count.work += self.objects.instances.len() * VISIT_WORK;
            for (handle, _) in self.objects.instances.iter() {
                match program.code.fields[field].role {
                    Role::Dispatcher => count.bindings(handle, field, linked),
                    _ => count.field(handle, field),
                }
            }
        }
        for (id, timer) in self.timers.iter().filter(|(_, timer)| linked.has_method(timer.method)) {
            count.bytes += timers::COST;
            for argument in self.arguments_of(program, timer.object, id) {
                count.bytes += size_of_val(argument.slots());
                count.blocks(argument);
            }
        }
        Holdings { bytes: count.bytes, work: count.work }
    }
}

struct Count<'a> {
    state: &'a State,
    program: &'a Schema,
    /// The blocks that have been counted.
    seen: HashSet<u64>,
    bytes: usize,
    work: usize,
}

impl Count<'_> {
    fn field(&mut self, object: Handle, field: FieldId) {
        let has_blocks = !self.program.shapes[self.program.code.fields[field].ty].owned.is_empty();
        if has_blocks && let Some(field) = self.state.objects.field(self.program, object, field) {
            field.with_view(|value| self.blocks(value));
        }
    }

    /// Counts only the mod's own bindings in one of the game's dispatchers.
    fn bindings(&mut self, object: Handle, field: FieldId, linked: &LinkedMod) {
        let Some(field) = self.state.objects.field(self.program, object, field) else { return };
        self.bytes += field.with_view(|dispatcher| {
            let lists = dispatcher.leaves().take(1);
            let delegates = lists.flat_map(|list| list.array().iter());
            delegates.filter(|delegate| linked.has_method(delegate.slots()[1])).count() * BINDING_BYTES
        });
    }

    /// Counts the strings and containers in a value. They may nest deeply, so this does not recurse.
    fn blocks(&mut self, value: View<'_>) {
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            for leaf in value.leaves() {
                self.work += VISIT_WORK;
                let shape = leaf.shape();
                if shape.owned.is_empty() || leaf.get::<u64>() == 0 || !self.seen.insert(leaf.get()) {
                    continue;
                }
                self.bytes += BLOCK_BYTES;
                let has_blocks = !shape.entry.owned.is_empty();
                match shape.form {
                    Form::Array => {
                        self.bytes += leaf.array().capacity() * shape.entry.size;
                        pending.extend(leaf.array().iter().take_while(|_| has_blocks));
                    }
                    Form::Sparse => {
                        self.bytes += leaf.span() * (shape.entry.size + INDEX_BYTES);
                        let entries = leaf.sparse().iter().take_while(|_| has_blocks);
                        pending.extend(entries.flat_map(|(key, value)| std::iter::once(key).chain(value)));
                    }
                    _ => self.bytes += leaf.text().len(),
                }
            }
        }
    }
}
