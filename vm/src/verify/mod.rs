//! Refuses any code that could break the machine's memory. Only [`Verified`] code is linked, and it may be a stranger's.
//!
//! Each slot has one kind for life, so one pass over the ops is enough, with no analysis of flow. These rules hold:
//!
//! 1. Every id is inside its table, every slot inside its frame, and every label inside its function, which ends in an exit.
//! 2. Every operand has the kind that its op takes, and every place leads to slots of its type's kinds.
//! 3. A function touches only fields that its class has, never a wait's, and is called on Self only where Self has its class.
//!    A class implements only interfaces, which have no fields.
//! 4. A method's functions take and give what the method does, and belong to the class that lists them, or an ancestor.
//! 5. A `Ref` slot is written only by `Borrow` or as a parameter, so it is dead before the frame that it points into.
//!
//! Plain slots may hold anything. Handles, class values and delegates are checked where they are used.

mod audit;
mod lineage;
mod ops;
mod size;
mod tables;

use std::fmt;

use self::lineage::Lineage;
use crate::bytecode::{Code, NativeId, Table};
use crate::node_table::{Effect, NodeTable, NodeTag};

pub struct Verified {
    code: Code,
    natives: Table<NativeId, Resolved>,
}

/// What the catalog has for a native.
pub struct Resolved {
    /// The index of its function among those registered with the node table.
    pub index: usize,
    pub effect: Effect,
    pub tag: Option<NodeTag>,
    /// Which input is `ref`.
    pub subject: Option<usize>,
}

impl Verified {
    pub fn code(&self) -> &Code {
        &self.code
    }

    pub fn native(&self, id: NativeId) -> &Resolved {
        &self.natives[id]
    }

    /// Moves no op, so pointers to them stay good.
    pub fn into_code(self) -> Code {
        self.code
    }
}

/// Why bytecode was refused.
#[derive(Clone, Debug)]
pub enum VerifyError {
    /// It breaks this rule.
    Unsound(String),
    /// It may be sound, and a compiler may have made it.
    TooLarge,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsound(rule) => write!(f, "invalid bytecode: {rule}"),
            Self::TooLarge => f.write_str("its structs, signatures and classes are too large once they are flattened"),
        }
    }
}

impl std::error::Error for VerifyError {}

/// A broken rule.
type Check<T = ()> = Result<T, &'static str>;

fn ensure(holds: bool, otherwise: &'static str) -> Check {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub fn verify(code: Code, catalog: &NodeTable) -> Result<Verified, VerifyError> {
    let unsound = |rule: &str| VerifyError::Unsound(rule.to_owned());
    let lineage = tables::names(&code).and_then(|()| Lineage::check(&code)).map_err(unsound)?;
    if !size::is_bounded(&code) {
        return Err(VerifyError::TooLarge);
    }
    tables::check(&code, &lineage).map_err(unsound)?;
    code.audit.iter().try_for_each(|graph| audit::flow_graph(&code, graph)).map_err(unsound)?;
    let natives = code.natives.items().iter().map(|native| {
        tables::resolve(&code, catalog, native).map_err(|rule| unsound(&format!("node `{}`: {rule}", native.node)))
    });
    let natives = natives.collect::<Result<_, _>>()?;
    for function in code.functions.items() {
        let checker = ops::Checker { code: &code, lineage: &lineage, natives: &natives, function };
        for (label, op) in function.ops.iter() {
            checker
                .op(op)
                .map_err(|rule| unsound(&format!("op {} of `{}`, {op:?}: {rule}", label.0, function.name)))?;
        }
    }
    Ok(Verified { code, natives })
}
