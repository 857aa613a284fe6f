//! The standard nodes.

use crate::catalog::Catalog;

pub(crate) fn register(_catalog: &mut Catalog) {}
