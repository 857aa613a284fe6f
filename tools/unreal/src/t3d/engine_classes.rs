//! The known part of the engine's class hierarchy, read from `engine_classes.txt`.

/// Unreal's name for the class that bpvm calls `Component`.
pub const COMPONENT: &str = "ActorComponent";

/// The engine's commonest classes, as pairs of a child and its parent.
pub fn engine_classes() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("engine_classes.txt").lines().skip(1).filter_map(|line| line.split_once(':'));
    lines.flat_map(|(parent, children)| children.split_whitespace().map(move |child| (child, parent)))
}
