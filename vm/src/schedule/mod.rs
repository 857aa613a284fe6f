//! Decides what a world runs, and in which order: its constants once, and then one frame at a time.
#![forbid(unsafe_code)]

mod due;
mod frame;
mod setup;

pub use frame::Frames;
