//! Describes library nodes: their pins, their help and what runs them. With a host's declarations, the table makes the
//! *catalog* that the compiler checks graphs against, and that a program is linked to.
//!
//! The table holds the nodes that compute outputs from inputs. Those that steer a chain, take any number of pins, name a
//! place or default to Self are built into the compiler, which lists them in `declare/builtin.rs`.
#![forbid(unsafe_code)]

use std::borrow::Cow;

use foldhash::HashMap;

use crate::bytecode::{Op, Operand, Type, TypeId, Types};

pub type Name = Cow<'static, str>;

/// A set of library nodes.
#[derive(Clone, Default)]
pub struct NodeTable {
    nodes: Vec<LibraryNode>,
    by_name: HashMap<Name, usize>,
}

impl NodeTable {
    /// Adds a node. Panics if its name is taken.
    pub fn add(&mut self, node: LibraryNode) {
        let earlier = self.by_name.insert(node.name.clone(), self.nodes.len());
        assert!(earlier.is_none(), "`{}` is there twice", node.name);
        self.nodes.push(node);
    }

    /// Finds a node by its exact name.
    pub fn get(&self, name: &str) -> Option<&LibraryNode> {
        self.by_name.get(name).map(|&index| &self.nodes[index])
    }

    pub fn nodes(&self) -> &[LibraryNode] {
        &self.nodes
    }
}

/// The description of one library node.
#[derive(Clone)]
pub struct LibraryNode {
    pub name: Name,
    /// A heading of the node reference, such as `Numbers`.
    pub category: Name,
    /// Its help, in one line.
    pub help: Name,
    /// An impure node has the exec pins `In` and `Then`.
    pub pure: bool,
    /// Its overloads, which all have the same pin names. A node in a graph takes the first that its inputs fit, so the
    /// narrowest comes first, and conversion to `String` is a last resort.
    pub forms: Vec<NodeForm>,
    pub tag: Option<NodeTag>,
}

/// Marks a node that the engine or the compiler treats specially. A node's own entry in the standard library gives its tag,
/// so nothing has to recognise a node by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeTag {
    // The intrinsics, whose common cases the engines run without calling the node. The lints know `Contains` too.
    ArrayAdd,
    ArraySwap,
    Contains,
    MapAdd,
    MapFind,
    MapRemove,
    SetAdd,
    SetRemove,
    // Those that only native code runs without calling the node.
    ArrayRemoveIndex,
    GetGameTime,
    // Known to the optimiser.
    SetCurrentLanguage,
    // Known to the lints, and to the lowering of tests.
    Assert,
    PrintString,
    FindTimer,
    SetTimerByEvent,
    UnpauseTimer,
}

/// One overload of a node: the types of its pins, and what runs it.
#[derive(Clone)]
pub struct NodeForm {
    /// At most one is `ref`, and its type takes one slot.
    pub inputs: Vec<Pin>,
    pub outputs: Vec<Pin>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub struct Pin {
    pub name: Name,
    pub ty: PinType,
    /// Its default, as a constant wire expression. Without one, the type's default is used.
    pub default: Option<Name>,
    pub by_ref: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PinType {
    /// One of the built-in ids.
    Exactly(TypeId),
    /// The node's first or second type parameter, which is inferred from its inputs in a graph.
    Param(u8, Bound),
    Array(Box<PinType>),
    Set(Box<PinType>),
    Map(Box<PinType>, Box<PinType>),
    /// `Class<T>`, where the parameter is the object type of the class.
    ClassOf(u8),
}

/// What a type parameter may stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Any,
    Enum,
    /// An enum whose variants each have a bit of an `Int`.
    Flags,
    /// Numbers, enums, strings and structs of them.
    Ordered,
}

impl Bound {
    /// Whether a node's body can handle the type. The compiler allows less.
    pub fn admits(self, ty: TypeId, types: &Types) -> bool {
        match self {
            Self::Any => true,
            Self::Enum => matches!(types[ty], Type::Enum { .. }),
            Self::Flags => matches!(&types[ty], Type::Enum { variants, .. } if variants.len() <= i32::BITS as usize),
            Self::Ordered => {
                use Type::*;
                let is_ordered =
                    |&leaf: &TypeId| matches!(types[leaf], Byte | Int | Int64 | Float | String | Name | Enum { .. });
                types.leaves(ty).iter().all(is_ordered) && !holds_text(ty, types)
            }
        }
    }
}

/// Whether a value has a `Text` in it. That is stored encoded, in an order that means nothing.
fn holds_text(ty: TypeId, types: &Types) -> bool {
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        match &types[ty] {
            _ if ty == TypeId::TEXT => return true,
            // A struct that is not defined yet, or is too wide, has no members, so this ends.
            Type::Struct { members, .. } => {
                pending.extend(members.iter().map(|member| member.ty).filter(|&ty| types.width(ty) > 0))
            }
            _ => {}
        }
    }
    false
}

impl PinType {
    /// Whether `ty` is this type with `params` filled in.
    pub fn matches(&self, ty: TypeId, params: &[TypeId], types: &Types) -> bool {
        let param = |index: u8| params.get(usize::from(index)).and_then(|&id| types.get(id));
        match (self, types.get(ty)) {
            (Self::Exactly(id), _) => *id == ty,
            (Self::Param(index, bound), Some(_)) => {
                params.get(usize::from(*index)) == Some(&ty) && bound.admits(ty, types)
            }
            (Self::Array(pattern), Some(Type::Array(item))) | (Self::Set(pattern), Some(Type::Set(item))) => {
                pattern.matches(*item, params, types)
            }
            (Self::Map(key_pattern, value_pattern), Some(Type::Map(key, value))) => {
                key_pattern.matches(*key, params, types) && value_pattern.matches(*value, params, types)
            }
            (Self::ClassOf(index), Some(Type::Class(class))) => param(*index) == Some(&Type::Object(*class)),
            _ => false,
        }
    }
}

#[derive(Clone)]
pub enum Body {
    /// The compiler splices in these ops, so they are optimised with the graph and run in lanes. No pin is `ref`.
    Inline(std::sync::Arc<dyn Fn() -> Recipe + Send + Sync>),
    /// [`Op::Native`] calls the function that has this index among those registered with the table.
    Native { index: usize, effect: Effect },
}

/// Straight-line arithmetic over plain slots. The first slots are the inputs, flattened, and are never written.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// How many slots the ops name, inputs included.
    pub slots: u32,
    pub ops: Vec<Op>,
    /// The outputs, flattened.
    pub outputs: Vec<Operand>,
}

/// The most that a native does besides computing its outputs and changing its `ref` pin; each level allows those before it.
/// No native touches a variable or runs a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// The same inputs give the same outputs, so an unused call may be removed.
    None,
    /// Reads the time or the frame's number, which are fixed within a frame.
    ReadsClock,
    /// Depends on which objects are alive, or on timers.
    ReadsWorld,
    /// May warn, so every call must stay.
    Warns,
    /// Prints, draws from the world's generator, sets timers or faults, so calls must also keep their order.
    ChangesWorld,
}
