//! Finds the names that a merge has given another meaning. They may well compile: a wire to a deleted node `gold` finds the
//! variable `Gold`, and a call's arguments go to whichever inputs are first.

use bpvm_compiler::names::folded;
use bpvm_syntax::{Kind, Node};
use foldhash::{HashMap, HashSet};

use crate::analysis::{Analysis, Finding, Use};
use crate::evidence::{has_meaning, hash};
use crate::outline::Item;
use crate::shape::{Content, Part};

/// What each name in a version means.
pub struct Bindings<'t> {
    /// By a hash of the part that has the name, and of the name.
    all: HashMap<(Question, u64), Binding<'t>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    /// Whether the name is the id of a node. This needs no compiler, so it is known whatever imports are missing.
    IsNode,
    /// Which definition the compiler finds.
    Definition,
    /// Which inputs or fields a call's arguments go to.
    Arguments,
}

struct Binding<'t> {
    offset: usize,
    name: &'t str,
    answer: u64,
}

impl<'t> Bindings<'t> {
    pub fn new(file: &Item<'t>, analysis: &Analysis) -> Self {
        let mut inputs = inputs(file);
        for (name, names) in analysis.imported_inputs() {
            inputs.entry(folded(name)).or_default().push(names);
        }
        let mut binder = Binder { text: file.text(), uses: &analysis.uses(), inputs, all: HashMap::default() };
        binder.visit(file, 0, &HashSet::default());
        Self { all: binder.all }
    }

    /// The names of the merged `file` that mean what they mean on neither side.
    pub fn rebound(&self, file: &Item<'_>, sides: &[Bindings<'_>; 2]) -> Vec<Finding> {
        let is_rebound = |(key, binding): &(&_, &Binding<'_>)| {
            let mut before = sides.iter().filter_map(|side| side.all.get(*key)).peekable();
            before.peek().is_some() && before.all(|before| before.answer != binding.answer)
        };
        let mut rebound: Vec<_> = self.all.iter().filter(is_rebound).collect();
        rebound.sort_by_key(|&(&(question, _), binding)| (binding.offset, question as u8));
        let finding = |(&(question, _), &Binding { offset, name, answer })| {
            let message = match question {
                Question::IsNode if answer == 0 => format!("one side uses the node `{name}`, and the other removed it"),
                Question::Arguments => {
                    format!("the arguments of `{name}` would go to other inputs than they were written for")
                }
                _ => format!("`{name}` would mean something else than it does on the side that wrote it"),
            };
            Finding { message, places: vec![file.path_at(offset)], ..Finding::default() }
        };
        rebound.into_iter().map(finding).collect()
    }
}

struct Binder<'b, 't> {
    text: &'t str,
    uses: &'b [Use],
    inputs: HashMap<String, Vec<Vec<String>>>,
    all: HashMap<(Question, u64), Binding<'t>>,
}

impl<'t> Binder<'_, 't> {
    /// `ids` are those of the graph that the item is in.
    fn visit(&mut self, item: &Item<'t>, place: u64, ids: &HashSet<&str>) {
        let Some(parts) = item.parts() else { return self.leaf(item, place, ids) };
        let own: HashSet<&str> = parts.iter().filter(|part| part.is(Part::Node)).map(|node| &*node.name).collect();
        let none = HashSet::default();
        for part in parts.iter().filter(|part| has_meaning(part)) {
            let ids = match part.shape.part {
                Some(Part::Node) => &own,
                Some(Part::Pin | Part::Link) => ids,
                _ => &none,
            };
            self.visit(part, hash((place, part.shape.part, &part.key)), ids);
        }
    }

    fn leaf(&mut self, leaf: &Item<'t>, place: u64, ids: &HashSet<&str>) {
        let range = leaf.value.map_or(0..0, Node::range);
        let uses = &self.uses[self.uses.partition_point(|used| used.range.start < range.start)..];
        for used in uses.iter().take_while(|used| used.range.end <= range.end) {
            let name = &self.text[used.range.clone()];
            let binding = Binding { offset: used.range.start, name, answer: used.target };
            // One expression may have a name twice, for two things.
            let key = (Question::Definition, hash((place, &self.text[range.clone()], used.range.start - range.start)));
            self.all.insert(key, binding);
        }
        let code = match (leaf.value.and_then(Node::string), leaf.shape.content) {
            (Some(string), Content::Expression) => string.expression(),
            (Some(string), Content::Declaration) => string.declaration(),
            _ => return,
        };
        for name in code.tree().root().tokens().filter(|token| token.kind() == Kind::Name) {
            let range = code.locate(name.range());
            let mut bind = |question, identity: &str, answer| {
                let binding = Binding { offset: range.start, name: &self.text[range.clone()], answer };
                self.all.insert((question, hash((place, identity))), binding);
            };
            let neighbour = |node: &Node<'_>| !node.kind().is_trivia();
            if let Some(arguments) = name.following().find(neighbour).filter(|next| next.kind() == Kind::Arguments) {
                let count = arguments.children().filter(|child| child.kind().is_expression()).count();
                if let Some(lists) = self.inputs.get(&folded(name.text())) {
                    let filled: HashSet<_> =
                        lists.iter().map(|inputs| hash(&inputs[..count.min(inputs.len())])).collect();
                    let call: String = name
                        .text()
                        .chars()
                        .chain(arguments.text().chars())
                        .filter(|each| !each.is_whitespace())
                        .collect();
                    bind(Question::Arguments, &call, filled.into_iter().fold(0, u64::wrapping_add));
                }
            } else if name.preceding().find(neighbour).is_none_or(|before| before.kind() != Kind::Dot)
                && !ids.is_empty()
            {
                bind(Question::IsNode, name.text(), ids.contains(name.text()).into());
            }
        }
    }
}

/// For each folded name of a function, a macro or a struct, the names of the inputs or fields of each that has it.
fn inputs(file: &Item<'_>) -> HashMap<String, Vec<Vec<String>>> {
    let mut inputs = HashMap::<_, Vec<_>>::default();
    file.walk(&mut |item| {
        let is_callable = matches!(item.shape.part, Some(Part::Function | Part::Macro | Part::Struct));
        if is_callable {
            let parts = item.parts().unwrap_or_default();
            let names = parts.iter().filter(|part| part.is(Part::Input) || part.is(Part::Field));
            inputs.entry(folded(&item.name)).or_default().push(names.map(|part| part.name.to_string()).collect());
        }
        !is_callable && !item.is(Part::Node)
    });
    inputs
}
