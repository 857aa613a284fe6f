//! What a program says of its declarations for an editor. Nothing that runs reads it.

use serde::{Deserialize, Serialize};

/// What a file's `details` say of one declaration, from [`Program::details`](crate::Program::details).
///
/// ```
/// let graph = r#"(version: 1, blueprints: {"Guard": (variables: ["Health: Int"], details: {"Health": (max: 100)})})"#;
/// let program = bpvm::compile_str("guard.ron", graph, &bpvm::Library::<()>::new())?;
/// assert_eq!(program.details("Guard.Health").unwrap().max, Some(100.0));
/// # Ok::<(), bpvm::Diagnostics>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Details {
    /// What it describes, such as `Guard`, `Guard.Health` or `Item.Price`.
    pub name: String,
    /// The heading to list it under, from the outermost: `Combat|Melee` is two. It may be empty.
    pub category: Vec<String>,
    /// A tooltip, which may be empty.
    pub help: String,
    /// The least number that an editor should offer.
    pub min: Option<f64>,
    /// The greatest number that an editor should offer.
    pub max: Option<f64>,
    /// Whether only its own blueprint's graphs may use it.
    pub is_private: bool,
    /// Whether no graph may change it.
    pub is_read_only: bool,
    /// Whether it is a class that has no instances of its own, or a member that the children of one must implement.
    pub is_abstract: bool,
}
