//! Refuses any code that could break the machine's memory. Only [`Verified`] code is linked, and it need not be trusted.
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
#![forbid(unsafe_code)]

mod audit;
mod hierarchy;
mod modding;
mod natives;
mod ops;
mod rule;
mod size;
mod tables;

use std::fmt;

use self::hierarchy::Hierarchy;
use self::natives::Resolved;
use crate::bytecode::{Code, NativeId, Table};
use crate::node_table::NodeTable;

/// Code that keeps every rule above. Only [`verify`] makes one.
pub struct Verified {
    code: Code,
    natives: Table<NativeId, Resolved>,
}

impl Verified {
    pub fn code(&self) -> &Code {
        &self.code
    }

    pub fn native(&self, id: NativeId) -> &Resolved {
        &self.natives[id]
    }

    /// Gives up the proof. No op moves in memory, so pointers to ops stay valid.
    pub fn into_code(self) -> Code {
        self.code
    }
}

/// Why bytecode was refused.
#[derive(Clone, Debug)]
pub enum VerifyError {
    /// It breaks this rule.
    Unsound(String),
    /// It would cost too much to check and link. It may still be sound, and the compiler may have made it.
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

pub fn verify(code: Code, catalog: &NodeTable) -> Result<Verified, VerifyError> {
    let unsound = |rule: &str| VerifyError::Unsound(rule.to_owned());
    tables::check_ids(&code).map_err(unsound)?;
    modding::check(&code).map_err(unsound)?;
    let hierarchy = Hierarchy::check(&code).map_err(unsound)?;
    if !size::is_bounded(&code) {
        return Err(VerifyError::TooLarge);
    }
    tables::check(&code, &hierarchy).map_err(unsound)?;
    if let Some(graph) = &code.audit {
        audit::flow_graph(&code, graph).map_err(unsound)?;
    }
    let mut natives = Table::default();
    for native in code.natives.items() {
        let resolved = natives::resolve(&code, catalog, native);
        natives.push(resolved.map_err(|rule| unsound(&format!("node `{}`: {rule}", native.node)))?);
    }
    for function in code.functions.items() {
        let checker = ops::Checker { code: &code, hierarchy: &hierarchy, natives: &natives, function };
        for (label, op) in function.ops.iter() {
            checker
                .op(op)
                .map_err(|rule| unsound(&format!("op {} of `{}`, {op:?}: {rule}", label.0, function.name)))?;
        }
    }
    Ok(Verified { code, natives })
}
