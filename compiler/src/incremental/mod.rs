//! Redoes only what an edit concerns, and gives exactly what starting from scratch would: diagnostics from a [`Checker`], and
//! programs from a [`Recompiler`].
//!
//! Both read only the graphs whose text differs. After any other edit they start again, as they do near any limit, where the
//! order of the work decides what is reported.

mod analysis;
mod checker;
mod recompiler;
mod roots;

pub use self::checker::{Checker, View};
pub use self::recompiler::Recompiler;

/// What the latest check or compilation has had to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// Whether every file was parsed whole. The counts of graphs say nothing then.
    pub is_from_scratch: bool,
    pub graphs_parsed: usize,
    /// A compilation counts only functions and event graphs.
    pub graphs_checked: usize,
    /// Only a check counts these three.
    pub graphs_expanded: usize,
    pub graphs_linted: usize,
    pub graphs_lowered: usize,
    pub functions_optimised: usize,
}
