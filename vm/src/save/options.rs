//! What restoring takes besides the image itself.

use super::image::Image;
use crate::world::Listeners;

/// What a snapshot or a reload keeps besides the image, and a save does not.
#[derive(Clone, Default)]
pub struct SnapshotExtras {
    /// The capacity of each of the image's blocks, which is 0 unless it is an array.
    pub(super) capacities: Vec<u32>,
    /// The host's closures. The image has only their tags, among the bindings.
    pub(super) listeners: Listeners,
}

/// How to restore an image.
#[derive(Clone, Copy, Default)]
pub struct RestoreOptions<'a> {
    pub map_handle: Option<MapHandle<'a>>,
    /// Whether a fault left some of the new world's constants empty. Its defaults cannot then be trusted, so every variable
    /// keeps its saved value.
    pub lacks_constants: bool,
    /// Whether a number may be converted to a narrower type. That counts as a loss only if it changes the number.
    pub narrows: bool,
    /// Earlier images of the same world, oldest first. An output or local that the image lacks, but the new graphs read, is
    /// backfilled from the latest of these that has it.
    pub earlier: &'a [Image<'static>],
}

/// A world's image from before each reload that left out a stored value, oldest first.
#[derive(Default)]
pub struct ReloadHistory(pub(crate) Vec<Image<'static>>);

/// Changes one of the host's opaque handles, given the name of its type.
pub type MapHandle<'a> = &'a dyn Fn(&str, u64) -> u64;
