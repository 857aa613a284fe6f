//! Decides, when a program is linked, which classes tick in lanes, and keeps their kernels.
#![forbid(unsafe_code)]

use foldhash::HashMap;

use super::kernel::{Kernel, Obstacle};
use super::translate::translate;
use crate::bytecode::{ClassId, FunctionId, MethodId, Table};
use crate::layout::Layout;
use crate::verify::Verified;

/// A class with more slots stays in rows, and so does its family: its blocks would waste too much memory.
const MAX_CLASS_WIDTH: usize = 256;

/// Which classes tick in lanes, and how.
pub struct Lanes {
    kernels: Vec<Kernel>,
    /// For each class with a `Tick`, the index of its kernel or the reason why it has none.
    classes: Table<ClassId, Option<Result<usize, Obstacle>>>,
}

impl Lanes {
    /// Makes a kernel for each `Tick` that can have one, and changes the layout to store those classes in columns.
    pub fn plan(verified: &Verified, layout: &mut Layout) -> Self {
        let code = verified.code();
        let mut kernels = Vec::new();
        // Classes that inherit one `Tick` share its kernel.
        let mut translated: HashMap<FunctionId, Result<usize, Obstacle>> = HashMap::default();
        let widest = layout.widest_in_family();
        let plan_class = |class: ClassId| {
            if !code.lanes {
                return None;
            }
            let tick = layout.classes[class].function(MethodId::TICK)?;
            if widest[class] > MAX_CLASS_WIDTH {
                return Some(Err(Obstacle { site: None, reason: "the class has too many variables" }));
            }
            Some(*translated.entry(tick).or_insert_with(|| {
                kernels.push(translate(verified, layout, tick)?);
                Ok(kernels.len() - 1)
            }))
        };
        let classes = code.classes.ids().map(plan_class).collect();
        let lanes = Self { kernels, classes };
        layout.use_columns(code, code.classes.ids().filter(|&class| lanes.kernel(class).is_some()));
        lanes
    }

    #[inline]
    pub(super) fn kernel(&self, class: ClassId) -> Option<&Kernel> {
        let index = self.classes[class]?.ok()?;
        Some(&self.kernels[index])
    }

    #[inline]
    pub(super) fn has_kernels(&self) -> bool {
        !self.kernels.is_empty()
    }

    pub(super) fn class_count(&self) -> usize {
        self.classes.len()
    }

    /// For a class with a `Tick`: the nodes at which a lane takes a side exit, or why the class does not tick in lanes.
    pub fn explain(&self, class: ClassId) -> Option<Result<&[Obstacle], Obstacle>> {
        Some(self.classes[class]?.map(|kernel| &*self.kernels[kernel].exits))
    }
}
