//! Runs a `Tick` for a whole block of actors at once, so that no graph or host can tell it from spawn order.
//!
//! A [`Kernel`] is a `Tick` whose ops are loops over columns, with a mask for branches. It writes only its own actor's
//! plain variables. At any other op, or one that would warn, a lane *leaves*: its slots are put aside, and the
//! interpreter finishes that call afterwards, in spawn order.
//!
//! By then later actors have ticked too early. So those calls are [watched](watch), and at the first op that could tell,
//! the later actors are put back as they were and tick one by one instead.

mod batch;
mod block;
#[cfg(feature = "jit")]
mod costs;
mod kernel;
mod loops;
mod polish;
mod scheduler;
#[cfg(feature = "threads")]
mod threads;
mod translate;
mod watch;

use foldhash::HashMap;

pub use scheduler::BatchScheduler;

use self::kernel::Kernel;
use crate::bytecode::{ClassId, FunctionId, MethodId, SiteId, Table};
use crate::layout::{LANES, Layout};
use crate::verify::Verified;

/// One bit for each lane of a block.
type Mask = u128;
const _: () = assert!(Mask::BITS as usize == LANES);

/// A class with more slots stays in rows, and so does its family: its blocks would waste too much.
const WIDEST_CLASS: usize = 256;

/// Which classes tick in lanes, and how.
pub struct Lanes {
    kernels: Vec<Kernel>,
    classes: Table<ClassId, Option<Result<usize, Obstacle>>>,
}

/// Why a `Tick` does not run in lanes.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Obstacle {
    /// The node, if one is to blame.
    pub site: Option<SiteId>,
    pub reason: &'static str,
}

impl Lanes {
    /// Also moves the classes that it chooses into columns.
    pub fn plan(verified: &Verified, layout: &mut Layout) -> Self {
        let code = verified.code();
        let mut kernels = Vec::new();
        let mut translated: HashMap<FunctionId, Result<usize, Obstacle>> = HashMap::default();
        let widest = layout.widest_in_family();
        let plan = |class: ClassId| {
            let tick = layout.classes[class].function(MethodId::TICK).filter(|_| code.lanes)?;
            if widest[class] > WIDEST_CLASS {
                return Some(Err(Obstacle { site: None, reason: "the class has too many variables" }));
            }
            Some(*translated.entry(tick).or_insert_with(|| {
                kernels.push(translate::kernel(verified, layout, tick)?);
                Ok(kernels.len() - 1)
            }))
        };
        let lanes = Self { classes: code.classes.ids().map(plan).collect(), kernels };
        layout.use_columns(code, code.classes.ids().filter(|&class| lanes.kernel(class).is_some()));
        lanes
    }

    #[inline]
    fn kernel(&self, class: ClassId) -> Option<&Kernel> {
        Some(&self.kernels[self.classes[class]?.ok()?])
    }

    /// For a class with a `Tick`: the nodes at which an actor leaves the lanes, or why none enters them.
    pub fn explain(&self, class: ClassId) -> Option<Result<&[Obstacle], Obstacle>> {
        Some(self.classes[class]?.map(|kernel| &*self.kernels[kernel].exits))
    }
}

/// The lanes of a mask, lowest first.
#[inline(always)]
fn each(mask: Mask) -> impl Iterator<Item = usize> {
    let (mut half, mut first, mut next) = (mask as u64, 0, (mask >> 64) as u64);
    std::iter::from_fn(move || {
        if half == 0 {
            (half, first) = (std::mem::take(&mut next), 64);
        }
        let lane = (half != 0).then(|| first + half.trailing_zeros() as usize);
        half &= half.wrapping_sub(1);
        lane
    })
}
