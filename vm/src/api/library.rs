//! What a host offers to graphs: its nodes, events, classes and types, on top of the standard nodes.

use std::marker::PhantomData;
use std::sync::Arc;

use super::erase::{erase_flat_node, erase_node};
use super::host::Host;
use super::node::{NodeFn, Reply};
use crate::bytecode::ExternKind;
use crate::link::{Catalog, Declarations, HostApi, HostClass, HostMember, HostNode};
use crate::marshal::{Data, Description, PinTypes, Pins};

/// The nodes that graphs may use: the standard ones, and those that the host adds. A host's names hide standard ones.
///
/// A name with a dot, such as `Pawn.Jump`, is a member of a [class](Library::class) or [interface](Library::interface).
/// Give a pin as a graph would declare it, but without the type, which comes from Rust: `"Speed"`, or `"Speed = 2.5"` with a
/// default. Add a type where Rust's is too wide: `"Who: Pawn"`, `"Tag: Name"`.
///
/// A mistake here, such as the wrong number of names, is reported with its file and line when a program is compiled.
///
/// ```
/// use bpvm_vm::{Host, Library, Vector};
///
/// struct Game { wind: Vector, played: Vec<String> }
/// impl Host for Game { type State<'a> = Game; }
///
/// let mut library = Library::<Game>::new();
/// library.pure("Wind", [], |game: &Game| game.wind).help("Where the wind blows.");
/// library.action("PlaySound", ["Name"], |game: &mut Game, name: &str| game.played.push(name.to_owned()));
/// library.event::<f64>("Hurt", ["Damage"]);
/// assert!(library.externs().contains("PlaySound"));
/// ```
pub struct Library<H: Host = ()> {
    pub(super) declarations: Declarations,
    host: PhantomData<fn(H) -> H>,
}

/// The node that was just added to a [`Library`]. Use it to name the outputs, or to add help.
///
/// ```
/// let mut library = bpvm_vm::Library::<()>::new();
/// library.pure("SinCos", ["A"], f64::sin_cos).outputs(["Sin", "Cos"]).help("Both at once.");
/// ```
pub struct Added<'a>(pub(super) &'a mut HostMember);

impl Added<'_> {
    /// Names the outputs. A single output is called `ReturnValue` unless it is named here.
    pub fn outputs<'n>(self, names: impl IntoIterator<Item = &'n str>) -> Self {
        self.0.output_names = names.into_iter().map(str::to_owned).collect();
        self
    }

    /// Sets the line of help that tools show for a node or property.
    pub fn help(self, help: &str) -> Self {
        help.clone_into(&mut self.0.help);
        self
    }
}

impl<H: Host> Library<H> {
    /// Makes a library of only the standard nodes.
    pub fn new() -> Self {
        Self { declarations: Declarations::default(), host: PhantomData }
    }

    /// Adds a node with no exec pins. As a member of a class, its closure takes the target [`Object`](crate::Object) first.
    #[track_caller]
    pub fn pure<'n, Shape>(
        &mut self,
        name: &str,
        inputs: impl IntoIterator<Item = &'n str>,
        node: impl NodeFn<H, Shape>,
    ) -> Added<'_> {
        self.node(ExternKind::Pure, name, inputs, node)
    }

    /// Adds a node with the exec pins `In` and `Then`, or with those of the [`Exit`](crate::Exit) that it returns.
    #[track_caller]
    pub fn action<'n, Shape>(
        &mut self,
        name: &str,
        inputs: impl IntoIterator<Item = &'n str>,
        node: impl NodeFn<H, Shape>,
    ) -> Added<'_> {
        self.node(ExternKind::Action, name, inputs, node)
    }

    /// Adds a node that waits for the host. Its closure takes a [`Ticket`](crate::Ticket) before its pins and any target.
    ///
    /// The graph pauses at the node, and resumes at `Completed` in the frame after the ticket is
    /// [completed](crate::World::complete). Entering the node again while it waits does nothing. [`Added`] has
    /// methods that change that, and that add exec pins.
    #[track_caller]
    pub fn latent<'n, Shape>(
        &mut self,
        name: &str,
        inputs: impl IntoIterator<Item = &'n str>,
        node: impl NodeFn<H, Shape>,
    ) -> Added<'_> {
        self.node(ExternKind::Latent, name, inputs, node)
    }

    /// Declares an event that graphs implement and the host [calls](crate::World::call). If the name has no dot, every actor
    /// has the event.
    #[track_caller]
    pub fn event<'n, P: Pins>(&mut self, name: &str, params: impl IntoIterator<Item = &'n str>) -> Added<'_> {
        self.function::<P, ()>(name, params)
    }

    /// Declares a function of an interface, which graphs implement.
    #[track_caller]
    pub fn function<'n, P: Pins, O: Pins>(
        &mut self,
        name: &str,
        inputs: impl IntoIterator<Item = &'n str>,
    ) -> Added<'_> {
        self.add(name, inputs, P::describe().types, O::describe(), None)
    }

    /// Declares a class for blueprints to inherit from. Its parent is `Actor`, `Component`, `Object` or another of the host's.
    #[track_caller]
    pub fn class(&mut self, name: &str, parent: &str) {
        self.declarations.origins.record(name);
        self.declarations.classes.push(HostClass { name: name.to_owned(), parent: Some(parent.to_owned()) });
    }

    /// Declares an interface for blueprints to implement.
    #[track_caller]
    pub fn interface(&mut self, name: &str) {
        self.declarations.origins.record(name);
        self.declarations.classes.push(HostClass { name: name.to_owned(), parent: None });
    }

    /// Declares a variable that each instance of a class stores, such as `"Pawn.Entity"` or `"Pawn.Lives = 3"`.
    #[track_caller]
    pub fn variable<T: Data>(&mut self, name: &str) {
        self.declarations.origins.record(name);
        self.declarations.variables.push((name.to_owned(), T::describe()));
    }

    /// Declares a property: a variable of a class whose value the host stores. The closure takes the [`Object`](crate::Object),
    /// and returns the value.
    #[track_caller]
    pub fn property<Shape>(&mut self, name: &str, getter: impl NodeFn<H, Shape>) -> Added<'_> {
        self.node(ExternKind::Getter, name, [], getter)
    }

    /// Lets graphs write a [property](Library::property). The closure takes the [`Object`](crate::Object) and the value.
    #[track_caller]
    pub fn setter<Shape>(&mut self, name: &str, setter: impl NodeFn<H, Shape>) {
        self.node(ExternKind::Setter, name, ["Value"], setter);
    }

    /// Gives every program a standard member, such as `"Actor.SetActorTransform"`, for the host to use under that name. Otherwise
    /// a program has only those that its graphs use.
    #[track_caller]
    pub fn standard(&mut self, member: &str) {
        self.declarations.origins.record(member);
        self.declarations.standard.push(member.to_owned());
    }

    /// Declares a type of the host's that no signature names.
    pub fn data<T: Data>(&mut self) {
        self.declarations.types.push(T::describe());
    }

    /// The host's declarations, as the text of a graph file. Given that file, the `bpvm` command can check graphs without the
    /// host.
    pub fn externs(&self) -> String {
        self.declarations.render()
    }

    #[doc(hidden)]
    pub fn catalog(&self) -> Catalog {
        let mut catalog = Catalog::standard();
        catalog.host = HostApi::new(&self.declarations, std::any::TypeId::of::<H>());
        catalog
    }

    #[track_caller]
    fn node<'n, Shape, F: NodeFn<H, Shape>>(
        &mut self,
        kind: ExternKind,
        name: &str,
        inputs: impl IntoIterator<Item = &'n str>,
        node: F,
    ) -> Added<'_> {
        let node = Arc::new(node);
        let body =
            HostNode { kind, calls_back: F::CALLS_BACK.0, flat: erase_flat_node(node.clone()), run: erase_node(node) };
        self.add(name, inputs, F::describe_inputs(), <F::Reply as Reply>::Outputs::describe(), Some(body))
    }

    #[track_caller]
    fn add<'n>(
        &mut self,
        name: &str,
        input_names: impl IntoIterator<Item = &'n str>,
        inputs: Vec<Description>,
        outputs: PinTypes,
        body: Option<HostNode>,
    ) -> Added<'_> {
        self.declarations.origins.record(name);
        let input_names = input_names.into_iter().map(str::to_owned).collect();
        Added(self.declarations.members.push_mut(HostMember::new(name, input_names, inputs, outputs, body)))
    }
}

impl<H: Host> Default for Library<H> {
    fn default() -> Self {
        Self::new()
    }
}
