//! The parameters and outputs of a function, a method or a host's node.

use serde::{Deserialize, Serialize};

use super::ids::TypeId;
use super::types::{Kind, Types};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub params: Vec<Param>,
    pub outputs: Vec<Param>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    pub ty: TypeId,
    /// Whether it takes one `Ref` slot in place of its type's slots. An output never does.
    pub by_ref: bool,
}

impl Signature {
    pub fn param_types(&self) -> Vec<TypeId> {
        self.params.iter().map(|param| param.ty).collect()
    }

    pub fn output_types(&self) -> Vec<TypeId> {
        self.outputs.iter().map(|output| output.ty).collect()
    }

    pub fn param_kinds(&self, types: &Types) -> Vec<Kind> {
        Self::kinds(&self.params, types)
    }

    pub fn output_kinds(&self, types: &Types) -> Vec<Kind> {
        Self::kinds(&self.outputs, types)
    }

    fn kinds(params: &[Param], types: &Types) -> Vec<Kind> {
        let mut kinds = Vec::new();
        for param in params {
            if param.by_ref {
                kinds.push(Kind::Ref(types.erased(param.ty)));
            } else {
                kinds.extend(types.kinds(param.ty));
            }
        }
        kinds
    }
}
