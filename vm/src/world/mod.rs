//! A world's objects, waits, timers and bindings, as data. Nothing here runs a graph.

// Only `bpvm test` starts an audit and reads it.
#[cfg_attr(not(feature = "testing"), allow(dead_code))]
mod audit;
mod budget;
mod collect;
mod columns;
mod fingerprint;
mod format;
mod identity;
mod instances;
mod lifecycle;
mod listeners;
mod object;
mod objects;
mod observe;
mod outbox;
mod output;
mod queue;
mod row;
mod settings;
mod stack;
mod state;
mod tick_list;
mod tickets;
mod timers;
mod waits;

#[cfg(feature = "testing")]
pub(crate) use audit::{Audit, Pending, Subscriber};
pub(crate) use budget::{Backlog, Budget, Scope};
pub(crate) use identity::WorldId;
pub(crate) use instances::{Handle, Instance, Instances, Life};
pub(crate) use listeners::{Listener, Listeners};
pub use object::Object;
pub(crate) use object::plain_handle;
pub(crate) use objects::Objects;
pub(crate) use observe::{Borrow, Observing};
pub use observe::{Event, Node, Observation, Shown};
pub use output::Output;
pub(crate) use queue::is_due;
pub(crate) use row::{Reader, Writer};
pub use settings::Settings;
pub(crate) use stack::{FrameSizes, LINK, MOST_ENTRIES, NARROW, Stack, StackTop};
pub(crate) use state::{Clock, State};
pub(crate) use tick_list::Ticker;
pub(crate) use timers::{SHORTEST, Schedule, Timer, TimerState, Timers};
pub(crate) use waits::Waiter;
