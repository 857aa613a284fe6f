//! The thresholds below which Unreal treats a number as zero.

/// Unreal's `SMALL_NUMBER`.
pub(super) const SMALL: f64 = 1e-8;
/// Unreal's `KINDA_SMALL_NUMBER`.
pub(super) const KINDA_SMALL: f64 = 1e-4;
