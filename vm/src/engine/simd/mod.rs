//! Runs a `Tick` for a whole block of actors at once, with the same results as ticking them one by one in spawn order.
//!
//! A *block* stores up to [`LANES`](crate::layout::LANES) instances of one class in columns, with a *lane* for each. A
//! [*kernel*](kernel::Kernel) is a `Tick` whose ops have become loops over those columns, with a mask for branches. It
//! writes only its own actor's plain variables. At any other op, or one that would warn, a lane takes a *side exit*:
//! its slots are saved, and the interpreter finishes that call afterwards, in spawn order.
//!
//! By then later actors have ticked too early. So each op of those calls is checked for a [*hazard*](hazard). At the
//! first one, the later actors are rolled back, and tick one by one instead.
//!
//! | when | modules |
//! | --- | --- |
//! | linking a program | [`lanes`], [`translate`], [`peephole`], [`kernel`], [`loops`] |
//! | the tick list changes | [`scheduler`], [`roster`] |
//! | each frame | [`batch`], [`job`], `threads`, [`block`], [`scratch`], [`hazard`], `costs` |

mod batch;
mod block;
#[cfg(feature = "jit")]
mod costs;
mod hazard;
mod job;
mod kernel;
mod lanes;
mod loops;
mod mask;
mod peephole;
mod roster;
mod scheduler;
mod scratch;
#[cfg(feature = "threads")]
mod threads;
mod translate;

pub use kernel::Obstacle;
pub use lanes::Lanes;
pub use roster::Roster;
pub use scheduler::BatchScheduler;
