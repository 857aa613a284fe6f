//! The tables that native code reads in order to call a function or to test a class. Their addresses are built into the
//! code, so a table never moves once it is made.
#![forbid(unsafe_code)]

use std::sync::atomic::AtomicPtr;

use foldhash::HashMap;

use crate::bytecode::{ClassId, FunctionId, Id, MethodId};
use crate::layout::Layout;

/// What native code needs in order to call one function.
#[repr(C)]
pub struct CallTarget {
    /// Null until the function has been compiled. Native code expects it at offset 0.
    pub code: AtomicPtr<u8>,
    /// The size of its frame and its link.
    pub frame_bytes: u32,
    /// Identifies its parameters, as in its [`LinkedFunction`](crate::engine::executable::LinkedFunction).
    pub shape: u32,
}

/// Tables indexed by class. Each is made when it is first needed.
#[derive(Default)]
pub struct ClassTables {
    predicates: HashMap<ClassPredicate, Box<[bool]>>,
    dispatches: HashMap<MethodId, Dispatch>,
    methods: Option<Box<[MethodTable]>>,
}

/// A question about an object's class.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ClassPredicate {
    /// It is this class or a subclass.
    Descends(ClassId),
    /// It descends from this class, or implements this interface.
    IsA(ClassId),
}

/// Where the calls of one method go.
pub struct Dispatch {
    /// For each class, the address of its function's [`CallTarget`], or 0 if it has none.
    pub targets: Box<[usize]>,
    /// The method's functions, in the order of their ids.
    pub functions: Vec<FunctionId>,
}

/// Locates the hash table of a class's [methods](crate::layout::ClassLayout::method_entries).
#[repr(C)]
pub struct MethodTable {
    /// The address of the first [`MethodEntry`](crate::layout::MethodEntry). Only native code follows it.
    pub entries: usize,
    pub mask: usize,
}

impl ClassTables {
    /// For each class, whether the predicate holds.
    pub fn truth_table(&mut self, layout: &Layout, predicate: ClassPredicate) -> &[bool] {
        let holds = |class| match predicate {
            ClassPredicate::Descends(base) => layout.descends(class, base),
            ClassPredicate::IsA(base) => layout.is_a(class, base),
        };
        self.predicates.entry(predicate).or_insert_with(|| layout.classes.ids().map(holds).collect())
    }

    pub fn dispatch(&mut self, layout: &Layout, call_targets: &[CallTarget], method: MethodId) -> &Dispatch {
        self.dispatches.entry(method).or_insert_with(|| {
            let by_class = || layout.classes.items().iter().map(|class| class.function(method));
            let address =
                |function: FunctionId| std::ptr::from_ref(&call_targets[function.index()]).expose_provenance();
            let mut functions: Vec<FunctionId> = by_class().flatten().collect();
            functions.sort_unstable();
            functions.dedup();
            Dispatch { targets: by_class().map(|function| function.map_or(0, address)).collect(), functions }
        })
    }

    /// The method table of each class.
    pub fn methods(&mut self, layout: &Layout) -> &[MethodTable] {
        let tables = layout.classes.items().iter().map(|class| {
            let entries = class.method_entries();
            MethodTable { entries: entries.as_ptr().expose_provenance(), mask: entries.len() - 1 }
        });
        self.methods.get_or_insert_with(|| tables.collect())
    }
}
