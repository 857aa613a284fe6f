//! Shares a batch's blocks out among threads. Kernels commute and write only their own blocks, and the calls that leave
//! them are put in spawn order afterwards, so the results cannot depend on the threads.

use super::batch::Job;
use super::block::{Access, Bench};
use super::kernel::Action;
use crate::world::Objects;

/// With fewer blocks than this, a thread takes longer to wake than to run them.
const LEAST_BLOCKS: usize = 128;

/// How many threads the job should have, of at most so many.
pub fn worthwhile(job: &Job<'_, '_>, threads: usize) -> usize {
    let threads = threads.min(job.groups.len() / LEAST_BLOCKS);
    let kernels =
        job.groups.chunk_by(|a, b| a.class == b.class).filter_map(|groups| job.program.lanes.kernel(groups[0].class));
    let mut actions = kernels.flat_map(|kernel| &kernel.stretches).flat_map(|stretch| &stretch.actions);
    // A library node needs the whole machine.
    if threads < 2 || actions.any(|(action, _)| matches!(action, Action::Native { .. })) { 1 } else { threads }
}

/// Leaves all that the blocks leave behind in `bench`.
///
/// # Safety
/// As for [`Job::run`].
pub unsafe fn run(mut job: Job<'_, '_>, threads: usize, objects: &Objects, bench: &mut Bench, others: &mut Vec<Bench>) {
    others.resize_with(threads - 1, Bench::default);
    let share = job.groups.len() / threads;
    rayon_core::in_place_scope(|scope| {
        for other in others.iter_mut() {
            let groups = job.groups.split_off(job.groups.len() - share..).unwrap_or_default();
            let before = job.before.as_mut().and_then(|before| before.split_off_mut(groups[0].saved..));
            let part = Job { groups, before, ..job };
            // SAFETY: the parts share no block, and no kernel writes a field that another reads through a handle.
            scope.spawn(|_| unsafe { part.run(Access::Objects(objects), other) });
        }
        job.run(Access::Objects(objects), bench);
    });
    others.iter_mut().for_each(|other| bench.absorb(other));
    #[cfg(feature = "jit")]
    bench.costs.share_among(threads);
}
