//! Checks how classes inherit, and then tells in one step whether one descends from another.

use std::ops::Range;

use super::{Check, ensure};
use crate::bytecode::{ClassId, Code, MAX_ANCESTORS, MAX_INTERFACES, Table};

/// For each class, the numbers that a depth-first walk gives to it and its descendants.
pub struct Lineage(Table<ClassId, Range<usize>>);

impl Lineage {
    /// Every id must be inside its table, and each parent before its children.
    pub fn check(code: &Code) -> Check<Self> {
        let mut inherited = Table::<ClassId, (usize, usize)>::default();
        for (id, class) in code.classes.iter() {
            let (ancestors, interfaces) =
                class.parent.map_or((0, 0), |parent| (inherited[parent].0 + 1, inherited[parent].1));
            inherited.push((ancestors, interfaces + class.interfaces.len()));
            ensure(ancestors <= MAX_ANCESTORS, "a class has too many ancestors")?;
            ensure(inherited[id].1 <= MAX_INTERFACES, "a class has too many interfaces")?;
            let is_interface = |&listed: &ClassId| code.classes[listed].is_interface;
            ensure(class.interfaces.iter().all(is_interface), "a class implements what is no interface")?;
            // Whatever is an interface's instance would otherwise pass for its parent's too.
            let is_bare = id > ClassId::ACTOR && class.parent == Some(ClassId::OBJECT);
            ensure(!class.is_interface || is_bare, "an interface is built in, or has a parent")?;
        }
        let is_held = code.fields.items().iter().all(|field| !code.classes[field.class].is_interface);
        ensure(is_held, "an interface has a field")?;
        Ok(Self::number(code))
    }

    pub fn descends(&self, class: ClassId, base: ClassId) -> bool {
        self.0[base].contains(&self.0[class].start)
    }

    fn number(code: &Code) -> Self {
        let mut sizes: Table<ClassId, usize> = vec![1; code.classes.len()].into();
        for (id, class) in code.classes.iter().rev() {
            class.parent.into_iter().for_each(|parent| sizes[parent] += sizes[id]);
        }
        // For each class, the number of its next child.
        let (mut ranges, mut next) = (Table::default(), Table::<ClassId, usize>::default());
        for (id, class) in code.classes.iter() {
            let start = class.parent.map_or(0, |parent| next[parent]);
            class.parent.into_iter().for_each(|parent| next[parent] += sizes[id]);
            next.push(start + 1);
            ranges.push(start..start + sizes[id]);
        }
        Self(ranges)
    }
}
