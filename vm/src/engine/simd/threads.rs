//! Shares a batch's blocks out among threads. Kernels commute and write only their own blocks, and their side exits are
//! sorted into spawn order afterwards, so the results cannot depend on the threads.
#![forbid(unsafe_code)]

use super::job::{Job, ParallelJob};
use super::kernel::{Kernel, KernelOp};
use super::scratch::Scratch;

/// With fewer blocks than this, a thread takes longer to wake than to run them.
const MIN_BLOCKS_PER_THREAD: usize = 128;

/// How many threads the job should use, up to `max_threads`.
pub fn thread_count(job: &Job<'_, '_>, max_threads: usize) -> usize {
    let threads = max_threads.min(job.groups.len() / MIN_BLOCKS_PER_THREAD);
    if threads < 2 {
        return 1;
    }
    let classes = job.groups.chunk_by(|a, b| a.class == b.class).map(|groups| groups[0].class);
    let mut kernels = classes.filter_map(|class| job.program.lanes.kernel(class));
    // A library node needs the whole machine, which only one thread can have.
    if kernels.any(calls_library_node) { 1 } else { threads }
}

fn calls_library_node(kernel: &Kernel) -> bool {
    let mut ops = kernel.basic_blocks.iter().flat_map(|basic_block| &basic_block.ops);
    ops.any(|(op, _)| matches!(op, KernelOp::Native { .. }))
}

/// Runs the job on this thread and `threads - 1` others, and gathers all their results in `scratch`.
pub fn run(mut job: ParallelJob<'_, '_>, threads: usize, scratch: &mut Scratch, worker_scratch: &mut Vec<Scratch>) {
    worker_scratch.resize_with(threads - 1, Scratch::default);
    let share = job.group_count() / threads;
    rayon_core::in_place_scope(|scope| {
        for worker in worker_scratch.iter_mut() {
            let part = job.split_off(share);
            scope.spawn(|_| part.run(worker));
        }
        job.run(scratch);
    });
    for worker in worker_scratch {
        scratch.absorb(worker);
    }
    #[cfg(feature = "jit")]
    scratch.costs.share_among(threads);
}
