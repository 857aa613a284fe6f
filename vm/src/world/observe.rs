//! What an observer sees of a world that is paused in the middle of a node. Looking changes nothing, and counts no
//! steps.

use std::sync::atomic::{AtomicU64, Ordering};

use super::instances::{Handle, Instance};
use super::object::Object;
use super::output::Output;
use super::shown::Shown;
use super::state::State;
use crate::bytecode::{FieldId, Role, Site, SiteId};
use crate::fault::Location;
use crate::schema::Schema;

pub type Observer = Box<dyn FnMut(&Observation<'_>) + Send>;

/// The state that a world keeps only for its observer. No save holds it.
pub struct Observing {
    /// Unique in the process. A reload, a rollback or a change of observer gives the world a new one.
    generation: u64,
    /// How many objects have died.
    pub deaths: u64,
    /// The variables that the calls under way may have `ref` parameters into, outermost first.
    pub borrows: Vec<Borrow>,
    /// Whether there has been a warning since the last probe. A write that warns changes nothing.
    pub has_warned: bool,
}

/// A variable that a call has passed by reference.
#[derive(Clone, Copy)]
pub struct Borrow {
    /// The depth of the call that passes it.
    pub depth: u32,
    pub object: Handle,
    pub field: FieldId,
}

impl Observing {
    pub fn new() -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self { generation: MADE.fetch_add(1, Ordering::Relaxed), deaths: 0, borrows: Vec::new(), has_warned: false }
    }
}

impl State {
    /// Tells the observer that the host is about to write a variable or, with `is_done`, has written it.
    #[cold]
    pub fn observe_host_write(&mut self, program: &Schema, object: Handle, field: FieldId, is_done: bool) {
        self.with_observer(|state, observer| {
            if let Some(event) = Event::of_write(program, state, object, field, is_done) {
                observer(&Observation::new(program, state, event));
            }
        });
    }
}

/// One moment of a run, as [`World::observe`](crate::World::observe) shows it.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// # let mut world = bpvm_vm::World::new(&program);
/// world.observe(|seen| {
///     if let (bpvm_vm::Event::Enters { .. }, Some(node)) = (seen.event(), seen.node()) {
///         println!("[{}] {}", seen.frame(), node.location());
///     }
/// });
/// ```
pub struct Observation<'a> {
    pub(crate) program: &'a Schema,
    pub(crate) state: &'a State,
    pub(crate) event: Event<'a>,
    pub(crate) site: Option<SiteId>,
    pub(crate) this: Handle,
    pub(crate) depth: u32,
    pub(crate) is_resuming: bool,
}

/// What is happening. The operators inside a wire's expression are no nodes, and have no events.
///
/// ```
/// fn describe(event: bpvm_vm::Event<'_>) -> Option<String> {
///     let bpvm_vm::Event::Output { pin, value } = event else { return None };
///     Some(format!("{pin} = {}", value.text(80)))
/// }
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// An entry from outside starts: a `Tick`, a resumed wait, a timer or a host's call.
    Begins,
    /// That entry is over, perhaps after a fault.
    Ends,
    /// A call that a graph made is over. What follows belongs to the node that made it.
    Returns,
    /// Control reaches a node, before the pure nodes that it needs have run.
    Enters {
        /// The exec input. It is empty for an event, an `Entry`, a macro's `Inputs`, and a wait that resumes.
        pin: &'a str,
    },
    /// Control leaves a node.
    Leaves {
        /// The exec output, which may have no link.
        pin: &'a str,
    },
    /// A pure node runs.
    Evaluates,
    /// A node reads an input. One that is only changed in place, in an element or in another object, is not shown.
    Input {
        /// Its name.
        pin: &'a str,
        /// The value that is read.
        value: Shown<'a>,
    },
    /// A node gives an output. A macro's is shown when it is read.
    Output {
        /// Its name.
        pin: &'a str,
        /// The value that is given.
        value: Shown<'a>,
    },
    /// A delay is about to start, or to start anew.
    Waits {
        /// When the delay ends, in the world's time.
        deadline: f64,
    },
    /// A node has made an object, has changed one through a handle, is lending one's variable to a call, or is about to
    /// destroy one.
    Touches {
        /// The object, which is alive.
        object: Object,
    },
    /// A node or the host is about to write a variable or a part of one, perhaps through a `ref` parameter.
    WillWrite {
        /// Whose variable it is. It may be a Self that has been destroyed.
        object: Object,
        /// Its name.
        variable: &'a str,
        /// The whole variable, as it still is.
        value: Shown<'a>,
    },
    /// That write is done, and may have left the value as it was. One that warned or failed has no such event.
    /// The return of a large element that was passed by reference has no [`Event::WillWrite`] before it.
    Wrote {
        /// Whose variable it is.
        object: Object,
        /// Its name.
        variable: &'a str,
        /// The whole variable, as it now is.
        value: Shown<'a>,
    },
    /// A line is printed, or there is a warning or a fault.
    Says(&'a Output),
}

impl<'a> Event<'a> {
    /// Gives `None` if the object is gone, or has no such variable.
    pub(crate) fn of_write(
        program: &'a Schema,
        state: &'a State,
        handle: Handle,
        field: FieldId,
        is_done: bool,
    ) -> Option<Self> {
        let value = Shown::of_variable(program, state, handle, field)?;
        let object = Object { world: state.id, handle };
        let variable = &*program.code.fields[field].name;
        Some(if is_done {
            Self::Wrote { object, variable, value }
        } else {
            Self::WillWrite { object, variable, value }
        })
    }
}

impl<'a> Observation<'a> {
    /// An observation of something that happens at no node and in no call.
    pub(crate) fn new(program: &'a Schema, state: &'a State, event: Event<'a>) -> Self {
        Self { program, state, event, site: None, this: 0, depth: 0, is_resuming: false }
    }

    /// What is happening.
    pub fn event(&self) -> Event<'a> {
        self.event
    }

    /// Whether this is an [`Event::Enters`] of a latent node whose wait is over, which is not another run of that node.
    pub fn is_resuming(&self) -> bool {
        self.is_resuming
    }

    /// It changes when variables may have changed with no [`Event::Wrote`], as they do in a reload or a rollback.
    #[doc(hidden)]
    pub fn generation(&self) -> u64 {
        self.state.observing.generation
    }

    /// It changes when an object dies, which changes the text of the values that name it.
    #[doc(hidden)]
    pub fn deaths(&self) -> u64 {
        self.state.observing.deaths
    }

    /// The frame's number, as [`World::frame`](crate::World::frame) gives it.
    pub fn frame(&self) -> u64 {
        self.state.clock.frame
    }

    /// The world's time, as [`World::time`](crate::World::time) gives it.
    pub fn time(&self) -> f64 {
        self.state.clock.time
    }

    /// How many calls are under way, the running one included. It is 0 for [`Event::Says`], and for the host's writes.
    pub fn depth(&self) -> u32 {
        self.depth
    }

    /// The Self of the running call, even if it has been destroyed.
    pub fn this(&self) -> Option<Object> {
        (self.this != 0).then_some(Object { world: self.state.id, handle: self.this })
    }

    /// Where it is happening. [`Event::Begins`], [`Event::Ends`], [`Event::Returns`], [`Event::Says`] and the host's
    /// writes have none.
    pub fn node(&self) -> Option<Node<'a>> {
        self.site.map(|site| Node { program: self.program, site })
    }

    /// The display name, such as `Door_0`, unless the object has been destroyed.
    pub fn name_of(&self, object: Object) -> Option<String> {
        let handle = self.state.own(object).ok().filter(|&handle| self.state.objects.get(handle).is_some())?;
        Some(self.state.display_name(self.program, handle))
    }

    /// Each variable with its name, inherited ones first.
    pub fn variables(&self, object: Object) -> impl Iterator<Item = (&'a str, Shown<'a>)> + use<'a> {
        let Self { program, state, .. } = *self;
        let variables = self.fields(object, Role::Variable);
        variables.filter_map(move |field| {
            Some((&*program.code.fields[field].name, Shown::of_variable(program, state, object.handle, field)?))
        })
    }

    /// The delays and latent nodes of the host at which an object is waiting.
    pub fn waits(&self, object: Object) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let Self { program, state, .. } = *self;
        let waits = program.code.waits.items();
        self.fields(object, Role::Wait).filter_map(move |field| {
            let order = state.objects.field(program, object.handle, field)?.slots().next()?;
            if order == 0 {
                return None;
            }
            let index = waits.binary_search_by_key(&field, |wait| wait.field).ok()?;
            Some(Node { program, site: waits[index].site })
        })
    }

    /// An object's fields that have this role, inherited ones first.
    fn fields(&self, object: Object, role: Role) -> impl Iterator<Item = FieldId> + use<'a> {
        let program = self.program;
        let fields = self.instance(object).map_or(&[][..], |instance| &program.layout.classes[instance.class].fields);
        fields.iter().copied().filter(move |&field| program.code.fields[field].role == role)
    }

    fn instance(&self, object: Object) -> Option<&'a Instance> {
        self.state.objects.get_including_dead(self.state.own(object).ok()?)
    }
}

impl std::fmt::Debug for Observation<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Observation").field("event", &self.event).field("node", &self.node()).finish_non_exhaustive()
    }
}

/// A node of a graph. A node inside a macro is a different `Node` at each place where the macro is used.
///
/// ```
/// fn outermost(node: bpvm_vm::Node<'_>) -> bpvm_vm::Node<'_> {
///     node.placed_by().map_or(node, outermost)
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(crate) program: &'a Schema,
    pub(crate) site: SiteId,
}

impl<'a> Node<'a> {
    /// A number that no other node has, in any program of this process.
    pub fn key(self) -> u64 {
        self.program.id.number() << 32 | u64::from(self.site.0)
    }

    /// Its id in its own graph.
    pub fn id(self) -> &'a str {
        &self.site().node
    }

    /// The name of its graph, such as `Door.graph`, `Door.Open` or `ForLoop`.
    pub fn graph(self) -> &'a str {
        &self.site().graph
    }

    /// The node that placed the macro which this is in.
    pub fn placed_by(self) -> Option<Self> {
        self.site().placed_at.map(|site| Self { site, ..self })
    }

    /// Whether it is in a standard macro.
    pub fn is_standard(self) -> bool {
        self.site().is_standard
    }

    /// Its location, as a report gives it.
    pub fn location(self) -> Location {
        Location::of(&self.program.code, self.site)
    }

    /// Where it is written, which for a node of a macro is in the macro.
    #[doc(hidden)]
    pub fn source(self) -> Location {
        let Site { file, line, column, .. } = *self.site();
        let graph = self.graph().to_owned();
        let node = self.id().to_owned();
        Location { file: self.program.code.files[file].clone(), line, column, graph, node }
    }

    fn site(self) -> &'a Site {
        &self.program.code.sites[self.site]
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.location().fmt(f)
    }
}
