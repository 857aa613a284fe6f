//! What a host's latent node may do besides waiting once, and which declarations of that make sense.

use serde::{Deserialize, Serialize};

/// The exec output of a latent node that names none.
pub const COMPLETED: &str = "Completed";

/// The default is a node that ignores `In` while it waits, and resumes once. Exits are named, so this holds no id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaitRules {
    /// Whether it has the exec input `Cancel`.
    pub cancellable: bool,
    /// Whether entering it while it waits drops that wait, and starts another.
    pub restarts: bool,
    /// The exits that the host may fire while the wait goes on.
    pub repeats: Vec<String>,
    /// One more exec output, after the host's own, which is taken if the method's target dies.
    pub target_lost: Option<String>,
}

impl WaitRules {
    /// What is wrong with these rules, for a node that has these `exits`.
    pub fn mistake(&self, is_latent: bool, is_member: bool, exits: &[impl AsRef<str>]) -> Option<String> {
        let is_exit =
            |name: &str| exits.iter().any(|exit| exit.as_ref() == name) || exits.is_empty() && name == COMPLETED;
        if !is_latent && *self != Self::default() {
            return Some(
                "only a latent node may have `cancellable`, `restarts`, `repeats` or `target_lost`".to_owned(),
            );
        }
        if let Some(unknown) = self.repeats.iter().find(|name| !is_exit(name)) {
            return Some(format!("`repeats` names `{unknown}`, which is none of its exits"));
        }
        match &self.target_lost {
            Some(_) if !is_member => Some("only a method has a target, and so may have `target_lost`".to_owned()),
            Some(name) if is_exit(name) => Some(format!("`target_lost` adds the exit `{name}`, which it has already")),
            _ => None,
        }
    }
}

/// Spells the rules to follow a signature, as in ` (restarts, repeats Progress)`. The default is spelt as nothing.
impl std::fmt::Display for WaitRules {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { cancellable, restarts, repeats, target_lost } = self;
        let mut parts = Vec::new();
        parts.extend(cancellable.then(|| "cancellable".to_owned()));
        parts.extend(restarts.then(|| "restarts".to_owned()));
        parts.extend(repeats.iter().map(|exit| format!("repeats {exit}")));
        parts.extend(target_lost.iter().map(|exit| format!("target_lost {exit}")));
        if parts.is_empty() { Ok(()) } else { write!(f, " ({})", parts.join(", ")) }
    }
}
