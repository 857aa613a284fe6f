//! Nodes, events, variables and types that a host declares at run time, as text, and that work on [`Value`]s.

use std::sync::Arc;

use super::cx::Cx;
use super::erase::erase_node;
use super::host::Host;
use super::library::{Added, Library};
use super::node::{CallsBack, NodeFn};
use super::parameter::Changes;
use crate::bytecode::ExternKind;
use crate::error::Error;
use crate::link::{Definition, DynamicType, HostMember, HostNode, REF};
use crate::marshal::{Description, Packer, PinTypes, Pins, Ticket, Value, Values};
use crate::spelling::loosely_equal;
use crate::world::{Object, Writer};

/// The name and pins of a node, event or function that has no Rust signature. Each pin is declared as in a graph file, with its
/// type. A name with a dot is a member of a class or interface.
///
/// ```
/// use bpvm_vm::{Library, NodeKind, Signature, Value};
///
/// let twice = Signature::new("Twice").inputs(["Text: String = 'ha'"]).outputs(["Result: String"]);
/// let mut library = Library::<()>::new();
/// library.dynamic_node(NodeKind::Pure, twice, |_, call| match &call.inputs[..] {
///     [Value::String(text)] => Ok(vec![text.repeat(2).into()]),
///     _ => unreachable!("the inputs have the declared types"),
/// });
/// assert!(library.externs().contains("Result: String"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    name: String,
    inputs: Vec<String>,
    outputs: Vec<String>,
    exits: Vec<String>,
}

impl Signature {
    /// Starts one that has no pins.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), inputs: Vec::new(), outputs: Vec::new(), exits: Vec::new() }
    }

    /// Sets the inputs, such as `Speed: Float = 2.5` or `ref Items: Array<Int>`. A member's target is not among them.
    pub fn inputs(self, pins: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { inputs: strings(pins), ..self }
    }

    /// Sets the outputs, such as `Found: Bool`.
    pub fn outputs(self, pins: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { outputs: strings(pins), ..self }
    }

    /// Names the exec outputs among which an action or a latent node chooses.
    pub fn exits(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { exits: strings(names), ..self }
    }

    fn member(&self) -> HostMember {
        let input =
            |pin: &String| if is_ref(pin) { Description::Ref(|| Description::Dynamic) } else { Description::Dynamic };
        let inputs = self.inputs.iter().map(input).collect();
        let outputs = PinTypes { types: vec![Description::Dynamic; self.outputs.len()], ..PinTypes::default() };
        let mut member = HostMember::new(&self.name, self.inputs.clone(), inputs, outputs, None);
        member.output_names.clone_from(&self.outputs);
        member.exits.clone_from(&self.exits);
        member
    }
}

/// What a [dynamic node](Library::dynamic_node) is. Each is like the method of [`Library`] with its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NodeKind {
    /// It has no exec pins.
    Pure,
    /// It has `In`, and `Then` or its exits.
    Action,
    /// It returns no values, and gives its outputs when the host completes its [ticket](DynamicCall::ticket).
    Latent,
    /// It reads a property, and has one output.
    Property,
    /// It writes a property, and has one input.
    Setter,
}

/// One call of a [dynamic node](Library::dynamic_node).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DynamicCall {
    /// The object to act on, if the node is a member of a class.
    pub target: Option<Object>,
    /// A value for each input. Changing that of a `ref` pin changes the place that it is wired to.
    pub inputs: Vec<Value>,
    /// The ticket to complete, if the node is latent.
    pub ticket: Option<Ticket<Values>>,
}

/// What a dynamic node returns: its exit if it has any, as a [`Value::Variant`], and then its outputs. An error is a fault.
pub type DynamicReply = Result<Vec<Value>, Box<dyn std::error::Error + Send + Sync>>;

impl<H: Host> Library<H> {
    /// Adds a node whose signature is known only at run time.
    #[track_caller]
    pub fn dynamic_node(
        &mut self,
        kind: NodeKind,
        signature: Signature,
        node: impl Fn(&mut H::State<'_>, &mut DynamicCall) -> DynamicReply + Send + Sync + 'static,
    ) -> Added<'_> {
        self.add_dynamic(kind, signature, false, move |cx, call| node(cx.host, call))
    }

    /// Like [`dynamic_node`](Self::dynamic_node), for one that reaches the world or calls back into graphs.
    #[track_caller]
    pub fn dynamic_node_with_cx(
        &mut self,
        kind: NodeKind,
        signature: Signature,
        node: impl Fn(&mut Cx<'_, '_, H>, &mut DynamicCall) -> DynamicReply + Send + Sync + 'static,
    ) -> Added<'_> {
        self.add_dynamic(kind, signature, true, node)
    }

    /// Like [`event`](Self::event), or like [`function`](Self::function) for a member of an interface.
    #[track_caller]
    pub fn dynamic_event(&mut self, signature: Signature) -> Added<'_> {
        self.declarations.origins.record(&signature.name);
        Added(self.declarations.members.push_mut(signature.member()))
    }

    /// Like [`variable`](Self::variable), with the type written out: `"Pawn.Lives: Int = 3"`.
    #[track_caller]
    pub fn dynamic_variable(&mut self, declaration: &str) {
        self.declarations.origins.record(declaration);
        self.declarations.variables.push((declaration.to_owned(), Description::Dynamic));
    }

    /// Declares a struct with fields such as `Damage: Float = 1`. Its values are [`Value::Struct`]s.
    #[track_caller]
    pub fn dynamic_struct(&mut self, name: &str, fields: impl IntoIterator<Item: Into<String>>) {
        self.add_dynamic_type(name, Definition::Struct(strings(fields)));
    }

    /// Declares an enum. Its values are [`Value::Variant`]s.
    #[track_caller]
    pub fn dynamic_enum(&mut self, name: &str, variants: impl IntoIterator<Item: Into<String>>) {
        self.add_dynamic_type(name, Definition::Enum(strings(variants)));
    }

    /// Declares an opaque handle. Its values are [`Value::Handle`]s.
    #[track_caller]
    pub fn dynamic_handle(&mut self, name: &str) {
        self.add_dynamic_type(name, Definition::Handle);
    }

    #[track_caller]
    fn add_dynamic_type(&mut self, name: &str, definition: Definition) {
        self.declarations.origins.record(name);
        self.declarations.dynamic_types.push(DynamicType { name: name.to_owned(), definition });
    }

    #[track_caller]
    fn add_dynamic(
        &mut self,
        kind: NodeKind,
        signature: Signature,
        calls_back: bool,
        function: impl Fn(&mut Cx<'_, '_, H>, &mut DynamicCall) -> DynamicReply + Send + Sync + 'static,
    ) -> Added<'_> {
        self.declarations.origins.record(&signature.name);
        let mut member = signature.member();
        let node = DynamicNode { kind, signature, function };
        let kind = match kind {
            NodeKind::Pure => ExternKind::Pure,
            NodeKind::Action => ExternKind::Action,
            NodeKind::Latent => ExternKind::Latent,
            NodeKind::Property => ExternKind::Getter,
            NodeKind::Setter => ExternKind::Setter,
        };
        member.body = Some(HostNode { kind, calls_back, flat: None, run: erase_node::<H, Dynamic, _>(Arc::new(node)) });
        Added(self.declarations.members.push_mut(member))
    }
}

/// The `Shape` of a [`DynamicNode`].
struct Dynamic;

struct DynamicNode<F> {
    kind: NodeKind,
    signature: Signature,
    function: F,
}

impl<H: Host, F> NodeFn<H, Dynamic> for DynamicNode<F>
where
    F: Fn(&mut Cx<'_, '_, H>, &mut DynamicCall) -> DynamicReply + Send + Sync + 'static,
{
    // Its member has its own answers to these two.
    const CALLS_BACK: CallsBack = CallsBack(true);

    fn describe_inputs() -> Vec<Description> {
        Vec::new()
    }

    type Inputs = Values;
    type Reply = Result<(), Box<dyn std::error::Error + Send + Sync>>;
    type Changes = Results;

    fn run(&self, cx: &mut Cx<'_, '_, H>, Values(mut inputs): Values, results: &mut Results) -> Self::Reply {
        let Signature { name, inputs: pins, outputs, exits } = &self.signature;
        let mut call = DynamicCall { target: None, inputs: Vec::new(), ticket: None };
        // A ticket and a target come before the pins, and nothing else does.
        for leading in inputs.drain(..inputs.len() - pins.len()) {
            match leading {
                Value::Int64(number) => call.ticket = Some(Ticket::new(cx.state.id, number as u64)),
                Value::Object(target) => call.target = target,
                _ => {}
            }
        }
        call.inputs = inputs;
        let mut values = (self.function)(cx, &mut call)?;

        let is_latent = self.kind == NodeKind::Latent;
        let wanted = if is_latent { 0 } else { exits.len().min(1) + outputs.len() };
        if values.len() != wanted || call.inputs.len() != pins.len() {
            let message = match call.inputs.len() {
                count if count == pins.len() => format!("`{name}` must return {wanted} values, not {}", values.len()),
                count => format!("`{name}` must leave {} inputs in its call, not {count}", pins.len()),
            };
            return Err(Error::Mismatch(message).into());
        }
        if !is_latent {
            if !exits.is_empty() {
                values[0] = exit_index(&self.signature, &values[0])?.into();
            }
            values.extend(call.inputs.into_iter().zip(pins).filter(|(_, pin)| is_ref(pin)).map(|(value, _)| value));
            *results = Results(values);
        }
        Ok(())
    }
}

fn exit_index(Signature { name, exits, .. }: &Signature, exit: &Value) -> Result<i32, Error> {
    let (Value::Variant(exit) | Value::String(exit)) = exit else {
        return Err(Error::Mismatch(format!("`{name}` must return the name of an exit first")));
    };
    let exact = exits.iter().position(|own| own == exit);
    let index = exact.or_else(|| exits.iter().position(|own| loosely_equal(own, exit)));
    index.map(|index| index as i32).ok_or_else(|| Error::Unknown(format!("`{name}` has no exit `{exit}`")))
}

/// All the results of a call: the index of its exit, its outputs and its `ref` pins. The signature names them in errors.
#[derive(Default)]
struct Results(Vec<Value>);

impl Changes for Results {
    fn write(&self, row: &mut Writer<'_>) -> Result<(), Error> {
        self.0.iter().try_for_each(|value| Pins::write(value, row))
    }

    fn pack(&self, _: &mut Packer<'_>) {}
}

fn is_ref(pin: &str) -> bool {
    pin.trim_start().starts_with(REF)
}

fn strings(items: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}
