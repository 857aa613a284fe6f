//! The host's nodes that a program uses, as its graphs declare them. Linking finds each by name.

use serde::{Deserialize, Serialize};

use super::ids::{ClassId, SiteId, TypeId};
use super::signature::{Param, Signature};
use super::wait_rules::{COMPLETED, WaitRules};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extern {
    /// Such as `WindAt`, or for a member `Pawn.Jump`, with the class that declares it.
    pub name: String,
    pub kind: ExternKind,
    /// The class, if the node is a member of one. Its first parameter is then its target.
    pub class: Option<ClassId>,
    /// A `ref` parameter is passed by value like any other, and its new value is a result. A getter has one output, and a setter
    /// one parameter after the target.
    pub signature: Signature,
    /// The exec outputs, if it chooses among several. Its first result is then the index of one.
    pub exits: Vec<String>,
    /// How it waits, if it is latent.
    pub rules: WaitRules,
    /// Whether it may reach the world: call any method, and read or write any variable. If not, only the host can tell
    /// that it ran. Even then each call must stay, and keep its order among effects.
    pub calls_back: bool,
    /// A node that uses it.
    pub site: SiteId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ExternKind {
    Pure,
    Action,
    Latent,
    Getter,
    Setter,
}

impl Extern {
    /// The parameters, less the target.
    pub fn inputs(&self) -> &[Param] {
        &self.signature.params[usize::from(self.class.is_some())..]
    }

    /// The types of its results: the index of the exit, if it has exits, then the outputs, then whether its target is lost,
    /// if it has an exit for that, and last the new values of its `ref` parameters.
    pub fn result_types(&self) -> Vec<TypeId> {
        let exit = (!self.exits.is_empty()).then_some(TypeId::INT);
        let is_target_lost = self.rules.target_lost.is_some().then_some(TypeId::BOOL);
        let changed = self.signature.params.iter().filter(|param| param.by_ref).map(|param| param.ty);
        exit.into_iter().chain(self.signature.output_types()).chain(is_target_lost).chain(changed).collect()
    }

    /// The name of the exit that a latent node takes with these results.
    pub fn exit_in(&self, results: &[u64]) -> &str {
        let exit = results.first().and_then(|&index| self.exits.get(index as usize));
        exit.map_or(COMPLETED, String::as_str)
    }
}
