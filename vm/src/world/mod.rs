//! A world's objects, waits, timers and bindings, as data. Nothing here runs a graph.
//!
//! [`State`] holds it all. Raw memory is touched only in `objects` and `columns` (instances), `stack` (frames),
//! `marker` (the collector's walk), and `storage`, `later_calls` and `row` (where those meet the heap and the host).

mod actor_lists;
// Only `bpvm test` starts an audit and reads it.
#[cfg(feature = "testing")]
mod audit;
mod budget;
mod clock;
mod collect;
mod collector;
mod columns;
mod crossings;
mod decimal;
mod fingerprint;
mod format;
mod holdings;
mod hooks;
mod host_waits;
mod identity;
mod instances;
mod later_calls;
mod lent_host;
mod lifecycle;
mod listeners;
mod marker;
mod mods;
mod object;
mod objects;
mod observe;
mod outbox;
mod output;
mod pacing;
mod prefetch;
mod publisher;
mod queue;
mod ring_map;
mod row;
mod settings;
mod shown;
mod stack;
mod state;
mod storage;
mod tick_list;
mod ticket_waits;
mod tickets;
mod timer_lists;
mod timers;
mod waits;

#[cfg(feature = "testing")]
pub(crate) use audit::{Audit, Pending, Subscriber};
pub(crate) use budget::{Backlog, Budget, Scope};
pub(crate) use clock::{Clock, Speed};
pub(crate) use crossings::Crossing;
pub(crate) use hooks::{HookCall, HookClosure, HookList, Hooked, Hooks};
pub use host_waits::{HostWait, Stale};
pub(crate) use identity::WorldId;
pub(crate) use instances::{Handle, Instance, Instances, Life};
pub(crate) use later_calls::Arguments;
pub(crate) use lent_host::LentHost;
pub(crate) use listeners::{Listener, Listeners};
pub(crate) use mods::Account as ModAccount;
pub use object::Object;
pub(crate) use object::plain_handle;
pub(crate) use objects::{Epoch, Objects, Waiter};
pub(crate) use observe::{Borrow, Observing};
pub use observe::{Event, Node, Observation};
pub use output::Output;
pub(crate) use pacing::Cooldown;
pub(crate) use publisher::{Position, Published, Publisher};
pub(crate) use queue::is_due;
pub(crate) use row::{Reader, Writer};
pub use settings::Settings;
pub use shown::Shown;
pub(crate) use stack::{FrameSizes, LINK, MAX_ENTRIES, NARROW, Stack, StackTop};
pub(crate) use state::State;
pub(crate) use tick_list::{TickListVersion, Ticker};
pub(crate) use tickets::OpenTicket;
pub(crate) use timers::{Firing, MIN_INTERVAL, Schedule, Timer, TimerState, Timers};
