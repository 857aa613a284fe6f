//! Turns the signature of a standard node into its pins.
//!
//! ```text
//! NearlyEqual(A, B, ErrorTolerance = 1e-6)                    a recipe's function gives the types
//! !ArrayAdd(ref Array: Array<T>, Item: T) -> Int              impure; the output is `ReturnValue`
//! MapFind(Map: Map<K, V>, Key: K) -> Value: V, Found: Bool    `T` and `K` are the first type parameter, `V` the second
//! GetTickGroup(Target: Object = Self) -> TickGroup            a target, which is Self unless it is wired
//! ```
//!
//! Signatures are constants of this crate, so a malformed one is a bug, and panics in every test.

use crate::bytecode::TypeId;
use crate::native::NativeFn;
use crate::node_table::{Body, Bound, Effect, LibraryNode, NodeForm, NodeTag, Pin, PinType};

pub(super) struct NodeSignature {
    name: &'static str,
    pure: bool,
    inputs: Vec<PinDeclaration>,
    outputs: Vec<PinDeclaration>,
}

/// A pin as it is written.
struct PinDeclaration {
    name: &'static str,
    ty: Option<&'static str>,
    default: Option<&'static str>,
    by_ref: bool,
}

/// What can be the body of a form. `Shape` is only a marker, so that functions of each arity can have their own `impl`.
pub(super) trait Implementation<Shape> {
    /// A native body adds its function to `natives`.
    fn form(self, signature: &NodeSignature, natives: &mut Vec<NativeFn>) -> NodeForm;
}

/// A body that the machine calls, named for its [`Effect`]. The signature must spell every type.
pub(super) enum NativeBody {
    Computes(NativeFn),
    ReadsClock(NativeFn),
    ReadsWorld(NativeFn),
    Warns(NativeFn),
    ChangesWorld(NativeFn),
}

impl Implementation<NativeBody> for NativeBody {
    fn form(self, signature: &NodeSignature, natives: &mut Vec<NativeFn>) -> NodeForm {
        let pins = |pins: &[PinDeclaration]| pins.iter().map(|pin| pin.typed(pin_type(pin.ty.unwrap_or("")))).collect();
        let (run, effect) = match self {
            Self::Computes(run) => (run, Effect::None),
            Self::ReadsClock(run) => (run, Effect::ReadsClock),
            Self::ReadsWorld(run) => (run, Effect::ReadsWorld),
            Self::Warns(run) => (run, Effect::Warns),
            Self::ChangesWorld(run) => (run, Effect::ChangesWorld),
        };
        let body = Body::Native { index: natives.len(), effect };
        natives.push(run);
        NodeForm { inputs: pins(&signature.inputs), outputs: pins(&signature.outputs), body }
    }
}

/// A form whose types differ from those of the node's signature.
impl Implementation<NativeBody> for (&'static str, NativeBody) {
    fn form(self, _: &NodeSignature, natives: &mut Vec<NativeFn>) -> NodeForm {
        self.1.form(&NodeSignature::parse(self.0), natives)
    }
}

impl NodeSignature {
    pub fn parse(text: &'static str) -> Self {
        let (name, pins) = text.split_once('(').expect("a signature has `(`");
        let (inputs, outputs) = pins.rsplit_once(')').expect("a signature has `)`");
        let outputs =
            list(outputs.trim_start().trim_start_matches("->")).map(|text| match PinDeclaration::parse(text) {
                PinDeclaration { name, ty: None, .. } => {
                    PinDeclaration { ty: Some(name), ..PinDeclaration::RETURN_VALUE }
                }
                named => named,
            });
        Self {
            name: name.trim_start_matches('!'),
            pure: !name.starts_with('!'),
            inputs: list(inputs).map(PinDeclaration::parse).collect(),
            outputs: outputs.collect(),
        }
    }

    pub fn node(
        &self,
        category: &'static str,
        help: &'static str,
        forms: Vec<NodeForm>,
        tag: Option<NodeTag>,
    ) -> LibraryNode {
        LibraryNode {
            name: self.name.into(),
            category: category.into(),
            help: help.trim().into(),
            pure: self.pure,
            forms,
            tag,
        }
    }

    /// A form with these pins' names and defaults, but the given types.
    pub fn typed<const N: usize>(&self, inputs: [PinType; N], output: PinType, body: Body) -> NodeForm {
        assert_eq!(N, self.inputs.len(), "the inputs of {}", self.name);
        let inputs = self.inputs.iter().zip(inputs).map(|(pin, ty)| pin.typed(ty)).collect();
        NodeForm { inputs, outputs: vec![PinDeclaration::RETURN_VALUE.typed(output)], body }
    }
}

impl PinDeclaration {
    const RETURN_VALUE: Self = Self { name: "ReturnValue", ty: None, default: None, by_ref: false };

    /// `[ref] Name[: Type] [= default]`.
    fn parse(text: &'static str) -> Self {
        let split = |text: &'static str, mark| match text.split_once(mark) {
            Some((before, after)) => (before.trim_ascii(), Some(after.trim_ascii())),
            None => (text, None),
        };
        let (text, default) = split(text, '=');
        let (name, ty) = split(text, ':');
        Self { name: name.strip_prefix("ref ").unwrap_or(name), ty, default, by_ref: name.starts_with("ref ") }
    }

    fn typed(&self, ty: PinType) -> Pin {
        Pin { name: self.name.into(), ty, default: self.default.map(Into::into), by_ref: self.by_ref }
    }
}

/// Splits at the commas outside `<..>`.
fn list(text: &'static str) -> impl Iterator<Item = &'static str> {
    let mut depth = 0;
    let ends_item = move |c| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        c == ',' && depth == 0
    };
    text.split(ends_item).map(str::trim_ascii).filter(|item| !item.is_empty())
}

fn pin_type(text: &'static str) -> PinType {
    let boxed = |text| Box::new(pin_type(text));
    PinType::Exactly(match text {
        "Bool" => TypeId::BOOL,
        "Byte" => TypeId::BYTE,
        "Int" => TypeId::INT,
        "Int64" => TypeId::INT64,
        "Float" => TypeId::FLOAT,
        "String" => TypeId::STRING,
        "Name" => TypeId::NAME,
        "Object" => TypeId::OBJECT,
        "Class<Object>" => TypeId::CLASS,
        "Delegate" => TypeId::DELEGATE,
        "Vector" => TypeId::VECTOR,
        "Vector2D" => TypeId::VECTOR2D,
        "Color" => TypeId::COLOR,
        "Timespan" => TypeId::TIMESPAN,
        "DateTime" => TypeId::DATE_TIME,
        "GameplayTag" => TypeId::GAMEPLAY_TAG,
        "GameplayTagContainer" => TypeId::GAMEPLAY_TAG_CONTAINER,
        "GameplayTagQuery" => TypeId::GAMEPLAY_TAG_QUERY,
        "Rotator" => TypeId::ROTATOR,
        "Rounding" => TypeId::ROUNDING,
        "Text" => TypeId::TEXT,
        "TickGroup" => TypeId::TICK_GROUP,
        "RandomStream" => TypeId::RANDOM_STREAM,
        "TimerHandle" => TypeId::TIMER_HANDLE,
        "T" | "K" => return PinType::Param(0, Bound::Any),
        "V" => return PinType::Param(1, Bound::Any),
        "Ordered" => return PinType::Param(0, Bound::Ordered),
        "OrderedV" => return PinType::Param(1, Bound::Ordered),
        "Class<T>" => return PinType::ClassOf(0),
        "Map<K, V>" => return PinType::Map(boxed("K"), boxed("V")),
        _ => match text.strip_suffix('>').and_then(|text| text.split_once('<')) {
            Some(("Array", item)) => return PinType::Array(boxed(item)),
            Some(("Set", item)) => return PinType::Set(boxed(item)),
            _ => panic!("a signature names the unknown type `{text}`"),
        },
    })
}
