//! A host's choice of allocator.

use std::alloc::GlobalAlloc;
use std::fmt;
use std::sync::Arc;

/// Where a world keeps its objects' variables, its strings and its containers.
///
/// The choice changes speed and the size of the process, and nothing that a graph can see: the budget and the
/// [statistics](crate::World::stats) count the same bytes under each. A world's own tables, such as its stack and its
/// queue of waits, always come from Rust's global allocator.
///
/// ```
/// use bpvm_vm::{Allocator, Settings, World};
///
/// let mut settings = Settings::default();
/// settings.allocator = Allocator::Checking;
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// let mut world = World::with_settings(&program, settings);
/// world.spawn(&mut (), "Guard")?;
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum Allocator {
    /// Asks Rust's global allocator for every block. That is the system's, unless the host has set another.
    System,
    /// Cuts small blocks from pages of the world's own, by size class, and gives empty pages back after a collection.
    /// Pages and large blocks come from the global allocator.
    #[default]
    Binned,
    /// Guards both ends of each block and poisons freed ones, and panics on finding either changed. No graph should be
    /// able to cause that: it is slow, and meant for finding bugs in the VM.
    Checking,
    /// Asks the host's allocator for every block. A refusal is a fault, as a spent budget is. Worlds may share one, and
    /// each gives back all that it took when it is dropped.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use bpvm_vm::{Allocator, Settings, World};
    ///
    /// let mut settings = Settings::default();
    /// settings.allocator = Allocator::Host(Arc::new(std::alloc::System)); // or `mimalloc::MiMalloc`
    /// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
    /// let mut world = World::with_settings(&program, settings);
    /// world.spawn(&mut (), "Guard")?;
    /// # Ok::<(), bpvm_vm::Error>(())
    /// ```
    Host(Arc<dyn GlobalAlloc + Send + Sync>),
}

/// Two of the host's are equal if they are clones of one `Arc`.
impl PartialEq for Allocator {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Host(a), Self::Host(b)) => Arc::ptr_eq(a, b),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Eq for Allocator {}

impl fmt::Debug for Allocator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::System => "System",
            Self::Binned => "Binned",
            Self::Checking => "Checking",
            Self::Host(_) => "Host(..)",
        })
    }
}
