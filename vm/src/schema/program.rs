//! The [`Schema`] itself, and the id that ties worlds to it.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::handles::Handles;
use super::names::Names;
use crate::bytecode::{Code, Function, FunctionId, Kind, Table, TypeId, WaitId};
use crate::heap::Shapes;
use crate::layout::Layout;

/// Identifies a program within this process, so that its worlds are not used with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProgramId(u64);

impl ProgramId {
    pub fn number(self) -> u64 {
        self.0
    }
}

/// The part of a linked program that does not depend on how it is run.
///
/// Invariant: `code` is verified, and the other fields were made from it.
pub struct Schema {
    pub id: ProgramId,
    pub code: Code,
    pub shapes: Arc<Shapes>,
    pub layout: Layout,
    /// For each wait, the parameters of the function that resumes it, which a host's ticket is completed with.
    pub resume_params: Table<WaitId, Arc<Params>>,
    pub handles: Handles,
    /// Made when a host first asks for something by name.
    pub(super) names: OnceLock<Names>,
}

impl Schema {
    /// # Safety
    /// The code must have been verified, and the shapes and the layout must have been made from it.
    pub unsafe fn new(code: Code, shapes: Arc<Shapes>, layout: Layout) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let id = ProgramId(MADE.fetch_add(1, Ordering::Relaxed));
        // Any number of waits may resume in one function, so they share its list of parameters.
        let mut known: HashMap<FunctionId, Arc<Params>> = HashMap::default();
        let mut resume_params = Table::default();
        for wait in code.waits.items() {
            let params =
                known.entry(wait.resume).or_insert_with(|| Params::of(&code, &code.functions[wait.resume]).into());
            resume_params.push(params.clone());
        }
        let handles = Handles::new(&code);
        Self { id, code, shapes, layout, resume_params, handles, names: OnceLock::new() }
    }
}

/// A function's parameters, as values laid end to end.
pub struct Params {
    pub types: Box<[TypeId]>,
    /// The slots that hold a string or container.
    pub owned: Box<[u32]>,
}

impl Params {
    fn of(code: &Code, function: &Function) -> Self {
        let types = function.signature.param_types();
        let kinds = (0..).zip(code.types.kinds_of_all(&types));
        let owned = kinds.filter(|&(_, kind)| kind != Kind::Plain).map(|(slot, _)| slot).collect();
        Self { types: types.into(), owned }
    }
}
