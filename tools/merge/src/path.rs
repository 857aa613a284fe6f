//! Names a part of a file in a way that outlasts any change of layout.

use std::fmt;

use crate::shape::Part;

/// The parts that hold a part, outermost first, and then itself. It is shown as `blueprint Door, node wait, pin Duration`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(pub Vec<Step>);

/// One part of a [`Path`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step {
    /// Its kind.
    pub part: Part,
    /// Its name, key or id. A link that is written as `then` is called `Then`.
    pub name: String,
}

impl Path {
    /// The kind of part that it leads to, unless that is the file.
    pub fn part(&self) -> Option<Part> {
        self.0.last().map(|step| step.part)
    }

    /// The name of the part that it leads to.
    pub fn name(&self) -> &str {
        self.0.last().map_or("", |step| &step.name)
    }

    /// The steps as far as the innermost blueprint, function, state or the like that holds the part, and the rest.
    pub fn split(&self) -> (&[Step], &[Step]) {
        let outer = self.0.split_last().map_or(&[][..], |(_, outer)| outer);
        self.0.split_at(outer.iter().rposition(|step| step.part.is_container()).map_or(0, |last| last + 1))
    }

    /// The id of the node that it leads to or into.
    pub fn node(&self) -> Option<&str> {
        self.0.iter().find(|step| step.part == Part::Node).map(|step| &*step.name)
    }

    pub(crate) fn join(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }
}

/// Steps as a user reads them.
pub fn spell(steps: &[Step]) -> String {
    steps.iter().map(Step::to_string).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { f.write_str("the file") } else { f.write_str(&spell(&self.0)) }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.part {
            Part::Setting | Part::Position => write!(f, "`{}`", self.name),
            Part::Entry => f.write_str(&self.name),
            part => write!(f, "{part} {}", self.name),
        }
    }
}
