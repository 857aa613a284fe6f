//! What an observer sees of a world that is paused in the middle of a node. Looking changes nothing, and counts no steps.

use super::data::Object;
use crate::code::{FieldId, Role, Site, SiteId, TypeId};
use crate::fault::Location;
use crate::heap::View;
use crate::program::Linked;
use crate::world::{Handle, Output, State};

pub type Observer = Box<dyn FnMut(&Observation<'_>) + Send>;

/// One moment of a run, as [`World::observe`](crate::World::observe) shows it.
///
/// ```
/// # let mut world = bpvm_vm::World::new(&bpvm_vm::doctest::program());
/// world.observe(|seen| {
///     if let (bpvm_vm::Event::Enters { .. }, Some(node)) = (seen.event(), seen.node()) {
///         println!("[{}] {}", seen.frame(), node.location());
///     }
/// });
/// ```
pub struct Observation<'a> {
    pub(crate) program: &'a Linked,
    pub(crate) state: &'a State,
    pub(crate) event: Event<'a>,
    pub(crate) site: Option<SiteId>,
    pub(crate) this: Handle,
    pub(crate) depth: u32,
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
    /// It is over, perhaps after a fault.
    Ends,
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
        /// As it is read.
        value: Shown<'a>,
    },
    /// A node gives an output. A macro's is shown when it is read.
    Output {
        /// Its name.
        pin: &'a str,
        /// As it is given.
        value: Shown<'a>,
    },
    /// A delay is about to start, or to start anew.
    Waits {
        /// In the world's time.
        deadline: f64,
    },
    /// A node has made an object, has changed one through a handle, is lending one's variable to a call, or is about to
    /// destroy one.
    Touches {
        /// It is alive.
        object: Object,
    },
    /// A line is printed, or there is a warning or a fault.
    Says(&'a Output),
}

impl<'a> Observation<'a> {
    /// What is happening.
    pub fn event(&self) -> Event<'a> {
        self.event
    }

    /// As [`World::frame`](crate::World::frame).
    pub fn frame(&self) -> u64 {
        self.state.clock.frame
    }

    /// As [`World::time`](crate::World::time).
    pub fn time(&self) -> f64 {
        self.state.clock.time
    }

    /// How many calls are under way, the running one included. It is 0 for [`Event::Says`].
    pub fn depth(&self) -> u32 {
        self.depth
    }

    /// The Self of the running call, even if it has been destroyed.
    pub fn this(&self) -> Option<Object> {
        (self.this != 0).then_some(Object { world: self.state.id, handle: self.this })
    }

    /// Where it is happening. [`Event::Begins`], [`Event::Ends`] and [`Event::Says`] have none.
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
        let (program, state) = (self.program, self.state);
        self.fields(object, Role::Variable).map(move |(field, first)| {
            let (declared, stride) = (&program.code.fields[field], program.layout.stride(field));
            (&*declared.name, Shown { program, state, ty: declared.ty, first, stride, rest: 0 })
        })
    }

    /// The delays and latent nodes of the host at which an object is waiting.
    pub fn waits(&self, object: Object) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let (program, waits) = (self.program, self.program.code.waits.items());
        // SAFETY: a wait's field is one slot, and the world is borrowed.
        let waiting = self.fields(object, Role::Wait).filter(|&(_, slot)| unsafe { *slot } != 0);
        waiting.filter_map(move |(field, _)| {
            let index = waits.binary_search_by_key(&field, |wait| wait.field).ok()?;
            Some(Node { program, site: waits[index].site })
        })
    }

    /// With the first slot of each.
    fn fields(&self, object: Object, role: Role) -> impl Iterator<Item = (FieldId, *const u64)> + use<'a> {
        let program = self.program;
        let instance = self.state.own(object).ok().and_then(|handle| self.state.objects.remains(handle));
        instance.into_iter().flat_map(move |instance| {
            let layout = &program.layout.classes[instance.class];
            let slot =
                move |field| instance.vars.as_ptr().wrapping_add(program.layout.first_slot(field) * layout.stride);
            let fields = layout.fields.iter().filter(move |&&field| program.code.fields[field].role == role);
            fields.map(move |&field| (field, slot(field).cast_const()))
        })
    }
}

impl std::fmt::Debug for Observation<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Observation").field("event", &self.event).field("node", &self.node()).finish_non_exhaustive()
    }
}

/// A value that an observer may look at.
///
/// ```
/// fn dump(seen: &bpvm_vm::Observation<'_>, object: bpvm_vm::Object) {
///     seen.variables(object).for_each(|(name, value)| println!("{name} = {}", value.text(80)));
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    program: &'a Linked,
    state: &'a State,
    ty: TypeId,
    first: *const u64,
    stride: usize,
    /// A second string, which follows a first.
    rest: u64,
}

impl<'a> Shown<'a> {
    /// # Safety
    /// The slots are a value of the type, or the two parts of a string.
    pub(crate) unsafe fn new(program: &'a Linked, state: &'a State, ty: TypeId, slots: &'a [u64]) -> Self {
        let rest = if ty == TypeId::STRING { slots.get(1).copied().unwrap_or(0) } else { 0 };
        Self { program, state, ty, first: slots.as_ptr(), stride: 1, rest }
    }

    /// As `PrintString` would show it. Past so many bytes it is cut, and ends in `…`.
    pub fn text(&self, most_bytes: usize) -> String {
        let slots = 0..self.program.shapes[self.ty].width();
        // SAFETY: these are the value's slots, and the world is borrowed.
        unsafe {
            let slots: Vec<u64> = slots.map(|slot| *self.first.add(slot * self.stride)).collect();
            let value = View::new(&self.program.shapes, self.ty, slots.as_ptr());
            let rest = View::single(&self.program.shapes, TypeId::STRING, self.rest);
            self.state.preview(self.program, &[value, rest], most_bytes)
        }
    }
}

impl std::fmt::Debug for Shown<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.text(200).fmt(f)
    }
}

/// A node of a graph. In a macro, it is the node at one placing of that.
///
/// ```
/// fn outermost(node: bpvm_vm::Node<'_>) -> bpvm_vm::Node<'_> {
///     node.placed_by().map_or(node, outermost)
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(crate) program: &'a Linked,
    pub(crate) site: SiteId,
}

impl<'a> Node<'a> {
    /// Unlike that of any other node, in any program of this process.
    pub fn key(self) -> u64 {
        self.program.id.number() << 32 | u64::from(self.site.0)
    }

    /// Its id in its own graph.
    pub fn id(self) -> &'a str {
        &self.own().node
    }

    /// Such as `Door.graph`, `Door.Open` or `ForLoop`.
    pub fn graph(self) -> &'a str {
        &self.own().graph
    }

    /// The node that placed the macro which this is in.
    pub fn placed_by(self) -> Option<Self> {
        self.own().placed_at.map(|site| Self { site, ..self })
    }

    /// Whether it is in a standard macro.
    pub fn is_standard(self) -> bool {
        self.own().is_standard
    }

    /// As a report names it.
    pub fn location(self) -> Location {
        Location::of(&self.program.code, self.site)
    }

    /// Where it is written, which for a node of a macro is in the macro.
    #[doc(hidden)]
    pub fn source(self) -> Location {
        let Site { file, line, column, .. } = *self.own();
        let (graph, node) = (self.graph().to_owned(), self.id().to_owned());
        Location { file: self.program.code.files[file].clone(), line, column, graph, node }
    }

    fn own(self) -> &'a Site {
        &self.program.code.sites[self.site]
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.location().fmt(f)
    }
}
