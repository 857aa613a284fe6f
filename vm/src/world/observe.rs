//! What an observer sees of a world that is paused in the middle of a node. Looking changes nothing, and counts no steps.

use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashSet;

use super::fingerprint::fingerprint;
use super::object::Object;
use super::output::Output;
use super::{Handle, Instance, State};
use crate::bytecode::{FieldId, Role, Site, SiteId, Type, TypeId};
use crate::fault::Location;
use crate::heap::View;
use crate::schema::Schema;

pub type Observer = Box<dyn FnMut(&Observation<'_>) + Send>;

/// What a world keeps for its observer's sake. No save holds it.
pub struct Observing {
    /// Unlike that of any other world, or of this one before a reload, a rollback or a change of observer.
    generation: u64,
    /// How many objects have died.
    pub deaths: u64,
    /// The variables that the calls under way may have `ref` parameters into, outermost first.
    pub borrows: Vec<Borrow>,
    /// Whether there has been a warning since the last probe. A write that warns changes nothing.
    pub has_warned: bool,
}

#[derive(Clone, Copy)]
pub struct Borrow {
    /// That of the call which passes it.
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
    /// It is over, perhaps after a fault.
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
    /// Of something that happens at no node and in no call.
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

    /// As [`World::frame`](crate::World::frame).
    pub fn frame(&self) -> u64 {
        self.state.clock.frame
    }

    /// As [`World::time`](crate::World::time).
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
        let (program, state) = (self.program, self.state);
        let fields = self.instance(object).map_or(&[][..], |instance| &program.layout.classes[instance.class].fields);
        let variables = fields.iter().filter(move |&&field| program.code.fields[field].role == Role::Variable);
        variables.filter_map(move |&field| {
            Some((&*program.code.fields[field].name, Shown::of_variable(program, state, object.handle, field)?))
        })
    }

    /// The delays and latent nodes of the host at which an object is waiting.
    pub fn waits(&self, object: Object) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let (program, waits) = (self.program, self.program.code.waits.items());
        self.instance(object).into_iter().flat_map(move |instance| {
            let layout = &program.layout.classes[instance.class];
            // SAFETY: the layout is the instance's, and the world is borrowed.
            let is_waiting = move |slot: &usize| unsafe { instance.vars.add(slot * layout.stride).read() } != 0;
            layout.waits.iter().map(|&slot| slot as usize).filter(is_waiting).filter_map(move |slot| {
                let past = layout.fields.partition_point(|&field| program.layout.first_slot(field) <= slot);
                let index = waits.binary_search_by_key(&layout.fields[past - 1], |wait| wait.field).ok()?;
                Some(Node { program, site: waits[index].site })
            })
        })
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

/// A value that an observer may look at.
///
/// ```
/// fn dump(seen: &bpvm_vm::Observation<'_>, object: bpvm_vm::Object) {
///     seen.variables(object).for_each(|(name, value)| println!("{name} = {}", value.text(80)));
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    program: &'a Schema,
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
    pub(crate) unsafe fn new(program: &'a Schema, state: &'a State, ty: TypeId, slots: &'a [u64]) -> Self {
        let rest = if ty == TypeId::STRING { slots.get(1).copied().unwrap_or(0) } else { 0 };
        Self { program, state, ty, first: slots.as_ptr(), stride: 1, rest }
    }

    /// Gives `None` if the object is gone, or has no such field.
    pub(crate) fn of_variable(program: &'a Schema, state: &'a State, object: Handle, field: FieldId) -> Option<Self> {
        let declared = &program.code.fields[field];
        let instance = state
            .objects
            .get_including_dead(object)
            .filter(|each| program.layout.descends(each.class, declared.class))?;
        let stride = program.layout.stride(field);
        let first = instance.vars.as_ptr().wrapping_add(program.layout.first_slot(field) * stride).cast_const();
        Some(Self { program, state, ty: declared.ty, first, stride, rest: 0 })
    }

    /// Whether this is the address of one of its slots.
    pub(crate) fn has_slot(&self, slot: *const u64) -> bool {
        let offset = slot.addr().wrapping_sub(self.first.addr()) / size_of::<u64>();
        offset.is_multiple_of(self.stride) && offset / self.stride < self.program.shapes[self.ty].width()
    }

    /// As `PrintString` would show it. Past so many bytes it is cut, and ends in `…`.
    pub fn text(&self, most_bytes: usize) -> String {
        // SAFETY: this is a string, and the world is borrowed.
        let rest = unsafe { View::single(&self.program.shapes, TypeId::STRING, self.rest) };
        self.view(|value| self.state.preview(self.program, &[value, rest], most_bytes))
    }

    /// A hash of a variable's whole value, unless it is too large to hash at every write.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> Option<u64> {
        self.view(fingerprint)
    }

    /// Whether a value of its type can hold a handle, so that its text may change when an object dies.
    #[doc(hidden)]
    pub fn may_name_objects(&self) -> bool {
        let types = &self.program.code.types;
        let mut pending = vec![self.ty];
        let mut seen = HashSet::default();
        while let Some(ty) = pending.pop() {
            match &types[ty] {
                Type::Object(_) | Type::Delegate(_) => return true,
                Type::Struct { members, .. } if seen.insert(ty) => pending.extend(members.iter().map(|each| each.ty)),
                &(Type::Array(item) | Type::Set(item)) => pending.push(item),
                &Type::Map(key, value) => pending.extend([key, value]),
                _ => {}
            }
        }
        false
    }

    fn view<T>(&self, look: impl FnOnce(View<'_>) -> T) -> T {
        let slots = 0..self.program.shapes[self.ty].width();
        // SAFETY: these are the value's slots, and the world is borrowed.
        unsafe {
            let slots: Vec<u64> = slots.map(|slot| *self.first.add(slot * self.stride)).collect();
            look(View::new(&self.program.shapes, self.ty, slots.as_ptr()))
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
    pub(crate) program: &'a Schema,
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
