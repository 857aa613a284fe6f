//! What a graph may name, and what running it may cost.

use super::types::Ty;

/// A variable, local, parameter or data output.
#[derive(Clone)]
pub struct Item {
    pub name: String,
    pub ty: Ty,
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Such as a loop's index, on which it depends that the loop ends.
    Read,
    /// A variable that lanes do not write, and so can read from other actors.
    Settled,
    Write,
}

impl Item {
    pub fn new(name: impl Into<String>, ty: Ty, access: Access) -> Self {
        Self { name: name.into(), ty, access }
    }
}

/// An event, function or macro of `Unit`. Its inputs are `P0`, `P1` and so on, and its one output is `Result`.
pub struct Routine {
    pub name: String,
    pub kind: Kind,
    pub is_pure: bool,
    /// Whether its bodies keep to what lanes can run.
    pub suits_lanes: bool,
    /// Each with whether it is marked `ref`.
    pub inputs: Vec<(Ty, bool)>,
    pub output: Option<Ty>,
    /// Roughly how many nodes a call runs, once its bodies are written.
    pub cost: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Event,
    Function,
    Macro,
}

impl Routine {
    pub fn declared_inputs(&self) -> Vec<String> {
        let inputs = self.inputs.iter().enumerate();
        inputs.map(|(index, &(ty, by_ref))| format!("{}P{index}: {ty}", if by_ref { "ref " } else { "" })).collect()
    }

    pub fn declared_outputs(&self) -> Vec<String> {
        Vec::from_iter(self.output.map(|ty| format!("Result: {ty}")))
    }

    /// The inputs as its body names them.
    pub fn parameters(&self, prefix: &str) -> impl Iterator<Item = Item> {
        let access = if self.kind == Kind::Macro { Access::Read } else { Access::Write };
        self.inputs.iter().enumerate().map(move |(index, &(ty, _))| Item::new(format!("{prefix}P{index}"), ty, access))
    }
}

pub struct Scope<'a> {
    /// Those of `Unit`, which every actor in the crowd has.
    pub variables: &'a [Item],
    pub routines: &'a [Routine],
    pub items: Vec<Item>,
    /// Whether to keep to what lanes can run, and to warn only seldom.
    pub in_lanes: bool,
    /// How often the node being written may run in one call.
    pub rounds: usize,
    pub cost: usize,
}

/// What one call may cost without spending fuel.
const FREE_COST: usize = 200;

impl<'a> Scope<'a> {
    pub fn new(variables: &'a [Item], routines: &'a [Routine]) -> Self {
        Self { variables, routines, items: variables.to_vec(), in_lanes: false, rounds: 1, cost: 0 }
    }

    /// Whether a call from here is cheap and cannot recurse. If so, it is counted.
    pub fn afford(&mut self, routine: &Routine) -> bool {
        let cost = routine.cost.map(|cost| cost * self.rounds).filter(|&cost| cost <= FREE_COST);
        self.cost += cost.unwrap_or(0);
        cost.is_some()
    }

    pub fn callable(&self) -> impl Iterator<Item = &'a Routine> + use<'a> {
        let in_lanes = self.in_lanes;
        self.routines.iter().filter(move |routine| routine.suits_lanes || !in_lanes)
    }
}
