//! Checks how classes inherit, and then tells in one step whether one descends from another.

use std::ops::Range;

use super::rule::{Check, ensure};
use crate::bytecode::{ClassId, Code, MAX_ANCESTORS, MAX_INTERFACES, Table};

/// For each class, the numbers that a depth-first walk gives to it and its descendants.
pub struct Hierarchy(Table<ClassId, Range<usize>>);

impl Hierarchy {
    /// Every id must be inside its table, and each parent before its children.
    pub fn check(code: &Code) -> Check<Self> {
        let mut ancestors = Table::<ClassId, usize>::default();
        let mut interfaces = Table::<ClassId, usize>::default();
        for (id, class) in code.classes.iter() {
            ancestors.push(class.parent.map_or(0, |parent| ancestors[parent] + 1));
            interfaces.push(class.parent.map_or(0, |parent| interfaces[parent]) + class.interfaces.len());
            ensure(ancestors[id] <= MAX_ANCESTORS, "a class has too many ancestors")?;
            ensure(interfaces[id] <= MAX_INTERFACES, "a class has too many interfaces")?;
            let is_interface = |&listed: &ClassId| code.classes[listed].is_interface;
            ensure(class.interfaces.iter().all(is_interface), "a class implements what is no interface")?;
            // If an interface had a real parent, any object that implements it would pass for an instance of that class.
            let is_bare = id > ClassId::COMPONENT && class.parent == Some(ClassId::OBJECT);
            ensure(!class.is_interface || is_bare, "an interface is built in, or has a parent")?;
        }
        let has_no_fields = code.fields.items().iter().all(|field| !code.classes[field.class].is_interface);
        ensure(has_no_fields, "an interface has a field")?;
        Ok(Self::number(code))
    }

    pub fn descends(&self, class: ClassId, base: ClassId) -> bool {
        self.0[base].contains(&self.0[class].start)
    }

    /// Numbers the classes in preorder, so that the descendants of each have one range of numbers.
    fn number(code: &Code) -> Self {
        let mut sizes: Table<ClassId, usize> = vec![1; code.classes.len()].into();
        for (id, class) in code.classes.iter().rev() {
            if let Some(parent) = class.parent {
                sizes[parent] += sizes[id];
            }
        }
        let mut ranges = Table::default();
        // For each class, the number of its next child.
        let mut next = Table::<ClassId, usize>::default();
        for (id, class) in code.classes.iter() {
            let start = class.parent.map_or(0, |parent| next[parent]);
            if let Some(parent) = class.parent {
                next[parent] += sizes[id];
            }
            next.push(start + 1);
            ranges.push(start..start + sizes[id]);
        }
        Self(ranges)
    }
}
