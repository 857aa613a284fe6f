//! The standard members: variables, dispatchers, functions and macros of `Actor` and `Component`, and the nodes that go with them.
//!
//! They are written in the files of `std/actors/`, which are parsed when a program first uses a name that nothing else has. The
//! names of the variables, of the macros' locals and of `LifeSpanExpired` are keys in saved games, so they may never change.

use std::sync::OnceLock;

use bpvm_vm::bytecode::{ClassId, Id};
use foldhash::HashMap;

use super::decode::{decode, record};
use super::standard::{MEMBER_FILES, STANDARD_MACROS};
use super::syntax::{Graph, Keyed, Macro, Table, Text};
use crate::diagnostics::FileId;
use crate::names::folded;

record! {
    "a file of standard members"
    pub struct MemberFile {
        variables: Table<Vec<Text>>,
        initial: Table<Vec<Text>>,
        private: Table<Vec<Text>>,
        dispatchers: Table<Vec<Text>>,
        functions: Table<WrittenNode>,
        macros: Table<WrittenNode>,
    }

    "a standard function or macro"
    pub struct WrittenNode {
        help: Option<Text>,
        only_with: Option<Text>,
        pure: bool,
        inputs: Vec<Text>,
        outputs: Vec<Text>,
        locals: Vec<Text>,
        graph: Graph,
    }
}

pub struct StandardMember {
    /// Its position among [`all`].
    pub index: usize,
    /// `None` for a node that takes no target.
    pub class: Option<ClassId>,
    /// Such as `Actor.Tags`. No graph or host can declare a name with a dot, so this clashes with none in a save.
    pub full_name: Text,
    pub category: &'static str,
    pub access: Access,
    pub kind: MemberKind,
}

pub enum MemberKind {
    /// A variable, with its declaration.
    Variable(Text),
    /// A dispatcher, with its parameters.
    Dispatcher(Vec<Text>),
    Function(StandardNode),
    Macro(StandardNode),
}

pub struct StandardNode {
    /// Only a public one has any.
    pub help: Option<Text>,
    /// The full name of a variable or dispatcher. A program has this function's body if and only if it has that. Without the
    /// body, a call does nothing, and is optimised away.
    pub only_with: Option<Text>,
    pub pure: bool,
    /// The pins, locals and graph, also of a function.
    pub body: Macro,
}

/// Who may name a member. Each of these may also name what those before it may.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Any graph.
    Public,
    /// Whatever gives a new object its values: `defaults`, a level, or the pins of `Spawn`.
    Initial,
    /// The standard graphs.
    Private,
}

impl StandardMember {
    pub fn name(&self) -> &str {
        self.full_name.split_once('.').map_or(&self.full_name, |(_, name)| name)
    }

    /// Its line in the node reference, if it is a node that any graph may place.
    pub fn help(&self) -> Option<&str> {
        match &self.kind {
            MemberKind::Function(node) | MemberKind::Macro(node) => node.help.as_deref(),
            MemberKind::Variable(_) | MemberKind::Dispatcher(_) => None,
        }
    }
}

/// Every member, in the order of the files.
pub fn all() -> &'static [StandardMember] {
    static ALL: OnceLock<Vec<StandardMember>> = OnceLock::new();
    ALL.get_or_init(|| {
        let mut members = Vec::new();
        for (index, file) in MEMBER_FILES.iter().enumerate() {
            let parsed = decode(FileId::at(STANDARD_MACROS.len() + index), file.text, &mut 0).value;
            add_file(&mut members, file.category, parsed.expect("a file of standard members is valid RON"));
        }
        members
    })
}

/// The members of any class whose name is loosely equal to `name`.
pub fn named(name: &str) -> &'static [&'static StandardMember] {
    static BY_NAME: OnceLock<HashMap<String, Vec<&StandardMember>>> = OnceLock::new();
    let by_name = BY_NAME.get_or_init(|| {
        let mut by_name = HashMap::<_, Vec<_>>::default();
        for member in all() {
            by_name.entry(folded(member.name())).or_default().push(member);
        }
        by_name
    });
    by_name.get(&folded(name)).map_or(&[], Vec::as_slice)
}

fn add_file(members: &mut Vec<StandardMember>, category: &'static str, file: MemberFile) {
    let mut add = |full_name: Text, access, kind| {
        let class = full_name.split_once('.').map(|(class, _)| match class {
            "Actor" => ClassId::ACTOR,
            "Component" => ClassId::COMPONENT,
            _ => unreachable!("only these two classes have standard members"),
        });
        members.push(StandardMember { index: members.len(), class, full_name, category, access, kind });
    };
    let variables =
        [(file.variables, Access::Public), (file.initial, Access::Initial), (file.private, Access::Private)];
    for (classes, access) in variables {
        for Keyed { key: class, value: declarations } in classes {
            for declaration in declarations {
                let (name, _) = declaration.split_once(':').expect("a declaration has a type");
                let full_name = Text::new(format!("{}.{name}", &*class), declaration.span);
                add(full_name, access, MemberKind::Variable(declaration));
            }
        }
    }
    for Keyed { key, value } in file.dispatchers {
        add(key, Access::Public, MemberKind::Dispatcher(value));
    }
    let nodes = [(file.functions, MemberKind::Function as fn(_) -> _), (file.macros, MemberKind::Macro)];
    for (written, kind) in nodes {
        for Keyed { key, value: WrittenNode { help, only_with, pure, inputs, outputs, locals, graph } } in written {
            let access = if help.is_some() { Access::Public } else { Access::Private };
            let body = Macro { inputs, outputs, locals, graph };
            add(key, access, kind(StandardNode { help, only_with, pure, body }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_that_saves_hold_do_not_change() {
        let is_field =
            |member: &&StandardMember| matches!(member.kind, MemberKind::Variable(_) | MemberKind::Dispatcher(_));
        let fields: Vec<&str> = all().iter().filter(is_field).map(|member| &*member.full_name).collect();
        assert_eq!(
            fields.join(" "),
            "Actor.Owner Actor.Tags Actor.InitialLifeSpan Actor.OnDestroyed Actor.Location Actor.Rotation Actor.Scale \
             Actor.AttachParent Actor.Attached Actor.Relative Component.ComponentTags Actor.Components Actor.RemovedComponents \
             Actor.IsConstructing Actor.IsEnding Component.Owner Component.IsListed Component.HasBegun Actor.IsKept"
        );
        assert_eq!(&*named("LifeSpanExpired")[0].full_name, "Actor.LifeSpanExpired");
    }

    #[test]
    fn the_files_have_no_unknown_or_repeated_fields() {
        for file in &MEMBER_FILES {
            assert_eq!(decode::<MemberFile>(FileId(0), file.text, &mut 0).problems.len(), 0, "in {}", file.category);
        }
    }
}
