//! The record of one [loan](super::lending), and the path to the element that it was made from.

use crate::bytecode::TypeId;

/// One step of a [`Path`]: from a container to a slot of one of its elements, or of a map's value.
#[derive(Clone, Copy)]
pub struct Hop {
    pub position: usize,
    pub offset: usize,
}

/// The way to some slots inside a container. Positions stay good while the container grows or is copied.
pub struct Path {
    /// The slot of the outermost container.
    pub root: *mut u64,
    pub hops: Vec<Hop>,
    /// How many slots it ends at, or `None` if the next hop is missing.
    pub width: Option<usize>,
}

/// An element whose blocks have been moved out of it for the length of a call.
pub(super) struct Loan {
    /// The exposed address of its path's root. No loan outlasts the host's call into the world that holds the root.
    pub root_address: usize,
    pub hops: Vec<Hop>,
    /// The type of the block at the root. Forged bytecode may leave a loan open until its root is a slot of another type.
    pub root_type: TypeId,
    /// The slots that were emptied, by their offsets from the path's end. Each block is pinned.
    pub taken: Vec<(usize, u64)>,
    pub is_recalled: bool,
    pub lender: Lender,
}

/// Where a loan was made, which decides who could see it and when it must end.
#[derive(Clone, Copy)]
pub struct Lender {
    /// How many calls from the host into graphs were under way.
    pub entries: u32,
    /// Whether the root is in an object, and not in a call frame. It then outlasts the call, and a host can see it.
    pub is_instance: bool,
}

impl Loan {
    /// The slot of the outermost container.
    pub fn root(&self) -> *mut u64 {
        std::ptr::with_exposed_provenance_mut(self.root_address)
    }

    pub fn is_from_instance(&self) -> bool {
        self.lender.is_instance
    }

    /// Whether an op that follows this path, from the same root, would read the emptied slots, or could move them.
    pub fn conflicts_with(&self, other: &Path) -> bool {
        for (index, own) in self.hops.iter().enumerate() {
            let Some(hop) = other.hops.get(index) else { return other.width.is_some() };
            let width = other.width.filter(|_| index + 1 == other.hops.len()).unwrap_or(1);
            let reached = hop.offset..hop.offset + width;
            let overlaps = if index + 1 == self.hops.len() {
                self.taken.iter().any(|(offset, _)| reached.contains(&(own.offset + offset)))
            } else {
                reached.contains(&own.offset)
            };
            if hop.position != own.position || !overlaps {
                return false;
            }
        }
        true
    }
}
