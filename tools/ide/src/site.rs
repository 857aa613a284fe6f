//! A value of a file's tree together with its place in the [schema](crate::schema), and the declarations around it.

use bpvm_compiler::query::{Item, ItemKind, Query, Side, Viewpoint};
use bpvm_syntax::{Entry, Group, Node, Str, Tree};
use bpvm_vm::bytecode::TypeId;

use crate::schema::{FILE, Role, Shape};

/// A value or a key.
#[derive(Clone, Copy)]
pub struct Site<'t> {
    pub node: Node<'t>,
    pub shape: Shape,
    /// The entry that it is the key or the value of.
    pub entry: Option<Entry<'t>>,
    /// The innermost record around it.
    pub record: Option<Group<'t>>,
    /// The name of the class that it is in.
    pub class: Option<Str<'t>>,
    /// The name of the innermost blueprint, function, macro, machine or state.
    pub owner: Option<Str<'t>>,
    /// The id of the node that it is in.
    pub id: Option<Str<'t>>,
}

impl<'t> Site<'t> {
    pub fn root(tree: &'t Tree<'t>) -> Option<Self> {
        let shape = Shape::Record(&FILE);
        Some(Site { node: tree.value()?, shape, entry: None, record: None, class: None, owner: None, id: None })
    }

    /// The innermost group, key of a map or value that a cursor at `offset` is in or touches.
    pub fn at(tree: &'t Tree<'t>, offset: usize) -> Option<Self> {
        let holds = |site: &Self| match site.node.group() {
            Some(group) => {
                group.open().range().end <= offset && group.close().is_none_or(|close| offset < close.range().end)
            }
            None => (site.node.range().start..=site.node.range().end).contains(&offset),
        };
        let inner = |site: &Self| site.parts_of(site.entry_before(offset)?).into_iter().flatten().find(holds);
        std::iter::successors(Self::root(tree).filter(holds), inner).last()
    }

    /// The last entry of its group that starts at or before `offset`.
    pub fn entry_before(self, offset: usize) -> Option<Entry<'t>> {
        self.entries().take_while(|entry| entry.node().range().start <= offset).last()
    }

    pub fn entries(self) -> impl Iterator<Item = Entry<'t>> {
        self.node.group().into_iter().flat_map(Group::entries)
    }

    /// The keys and values that it holds directly, but for the names of fields.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        self.entries().flat_map(move |entry| self.parts_of(entry)).flatten()
    }

    /// The key and the value of one of its entries.
    pub fn parts_of(self, entry: Entry<'t>) -> [Option<Self>; 2] {
        let key = match self.shape {
            Shape::Map(role, _) => {
                entry.key().map(|node| Site { node, shape: Shape::Text(role), entry: Some(entry), ..self })
            }
            _ => None,
        };
        [key, entry.value().and_then(|node| self.value_of(entry, node))]
    }

    /// The site that the entry's value has, or would have, with `node` standing for that value.
    pub fn value_of(self, entry: Entry<'t>, node: Node<'t>) -> Option<Self> {
        let mut site = Site { node, entry: Some(entry), ..self };
        site.shape = match self.shape {
            Shape::Record(record) => {
                site.record = self.node.group();
                record.field(&entry.name()?)?.shape
            }
            Shape::List(item) | Shape::Map(_, item) => *item,
            _ => return None,
        };
        let name = entry.key().and_then(Node::string);
        match self.shape {
            Shape::Map(Role::Declares(ItemKind::Class), _) => (site.class, site.owner) = (name, name),
            Shape::Map(
                Role::Declares(ItemKind::Function | ItemKind::Macro | ItemKind::Machine | ItemKind::State),
                _,
            ) => {
                site.owner = name;
            }
            Shape::Map(Role::Declares(ItemKind::Node), _) => site.id = name,
            _ => {}
        }
        Some(site)
    }

    /// The value of one of its fields.
    pub fn field(self, name: &str) -> Option<Self> {
        self.parts_of(self.node.group()?.get(name)?)[1]
    }

    /// Itself as a string, if it is one and should be.
    pub fn text(self) -> Option<(Role, Str<'t>)> {
        if let Shape::Text(role) = self.shape { Some((role, self.node.string()?)) } else { None }
    }

    /// The string in another field of the record around it.
    pub fn sibling(self, field: &str) -> Option<String> {
        Some(self.record?.get(field)?.value()?.word()?.into_owned())
    }

    /// The key of its entry.
    pub fn key(self) -> Option<String> {
        Some(self.entry?.name()?.into_owned())
    }

    /// Whose names a string with this role sees here.
    pub fn viewpoint(self, role: Role) -> Viewpoint {
        let of_transition =
            matches!(role, Role::State | Role::InitialState | Role::Event | Role::Condition | Role::Duration);
        let is_in_graph = self.id.is_some() || of_transition || role == Role::Declares(ItemKind::Node);
        match (self.owner, self.class) {
            (Some(owner), _) if is_in_graph => Viewpoint::Graph(owner.inside().start),
            (_, Some(class)) => Viewpoint::Blueprint(class.inside().start),
            _ => Viewpoint::File,
        }
    }

    /// The type of the object whose variables the map around it sets. An inherited component does not name its class.
    pub fn type_of_settings(self, query: &mut Query) -> Option<TypeId> {
        let name = self.record?.node().ancestors().find_map(Node::entry)?.key()?;
        match self.sibling("class") {
            Some(class) => query.type_named(&class)?.ty,
            None if name == self.class?.node() => query.type_of("Self"),
            None => query.type_of(&name.word()?),
        }
    }

    /// The variable that its entry sets.
    pub fn setting(self, query: &mut Query) -> Option<Item> {
        let object = self.type_of_settings(query)?;
        query.variable_of(object, &self.key()?)
    }

    /// The type that its value should have.
    pub fn wanted_type(self, query: &mut Query, role: Role) -> Option<TypeId> {
        match role {
            Role::Value | Role::Wire => query.pin(&self.id?.value(), Side::Inputs, &self.key()?)?.ty,
            Role::Condition => Some(TypeId::BOOL),
            Role::Duration => Some(TypeId::FLOAT),
            _ => self.setting(query)?.ty,
        }
    }

    /// Makes the query see just the names that an expression here does.
    pub fn enter_expression(self, query: &mut Query, role: Role) {
        match (role, self.sibling("on")) {
            (Role::Default, _) => query.keep_to_constants(),
            (Role::Condition, Some(event)) => query.hear(&event),
            _ => {}
        }
    }
}
