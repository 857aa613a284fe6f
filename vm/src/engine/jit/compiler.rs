//! Drives Cranelift, and owns the code that it makes and the tables that the code points into. All go with the program.

use std::mem::ManuallyDrop;

use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, types::I64};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, isa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use foldhash::HashMap;

use super::demand::{Demands, Treatment};
use super::translate::{Setting, translate};
use crate::bytecode::{ClassId, FunctionId, Label, MethodId};
use crate::engine::linked::Linked;
use crate::layout::{Layout, MethodEntry};

/// The most bytes of the host's stack that one native function may take. Each entry that a host node makes may have one
/// such frame beyond its allowance.
const LARGEST_FRAME: u32 = 8 << 10;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Where native code takes over a function.
#[derive(Clone, Copy)]
pub enum Start {
    /// The frame has only its arguments.
    Call,
    /// Each loop that the interpreter is found in gets code of its own, since a second way into a loop would slow it down.
    Loop(Label),
}

/// A function that is small, runs straight through, and keeps all its slots in registers.
pub struct Leaf {
    pub function: FunctionId,
    pub demands: Demands,
}

impl Leaf {
    const MOST_OPS: usize = 32;

    pub fn of(program: &Linked, id: FunctionId) -> Option<Self> {
        let function = Some(&program.code.functions[id]).filter(|function| function.ops.len() <= Self::MOST_OPS)?;
        let demands = Demands::of(program, function)?;
        let is_direct = demands.treatments.items().iter().all(|&treatment| treatment == Treatment::Direct);
        let is_leaf = is_direct && !super::loops(function).contains(&true);
        (is_leaf && demands.cached.count_ones() as usize == function.slots.len())
            .then_some(Self { function: id, demands })
    }
}

pub struct Compiler {
    module: ManuallyDrop<JITModule>,
    tables: Tables,
}

impl Compiler {
    pub fn new() -> Result<Self, String> {
        let isa = cranelift_native::builder()
            .ok()
            .filter(|_| cfg!(all(target_pointer_width = "64", target_endian = "little")));
        let isa =
            finish(isa.ok_or("Cranelift cannot compile for this processor")?).map_err(|error| error.to_string())?;
        let module = JITModule::new(JITBuilder::with_isa(isa, default_libcall_names()));
        let mut this = Self { module: ManuallyDrop::new(module), tables: Tables::default() };
        // Trying is the only way to learn whether the system allows it.
        let trial = this.define(|builder, _| {
            let block = builder.create_block();
            builder.append_block_params_for_function_params(block);
            builder.switch_to_block(block);
            let zero = builder.ins().iconst(I64, 0);
            builder.ins().return_(&[zero]);
        });
        trial.map(|_| this).map_err(|error| format!("this system does not let memory be made executable ({error})"))
    }

    /// Gives a [`NativeCode`](super::runtime::NativeCode), which lasts as long as the compiler.
    pub fn compile(&mut self, setting: Setting<'_>, id: FunctionId, start: Start) -> Option<*mut u8> {
        let program = setting.program;
        let demands = Demands::of(program, &program.code.functions[id])?;
        let code = self.define(|builder, tables| translate(builder, (setting, tables), (id, start), &demands));
        debug_assert!(code.is_ok(), "`{}` did not compile: {code:?}", program.code.functions[id].name);
        code.ok()?
    }

    /// `None` if the code would take too much of the host's stack.
    fn define(&mut self, build: impl FnOnce(&mut FunctionBuilder<'_>, &mut Tables)) -> Outcome<Option<*mut u8>> {
        let (mut context, mut scratch) = (Context::new(), FunctionBuilderContext::new());
        context.func.signature = signature(self.module.isa().default_call_conv(), 5);
        let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
        build(&mut builder, &mut self.tables);
        builder.seal_all_blocks();
        builder.finalize(self.module.target_config());
        let id = self.module.declare_anonymous_function(&context.func.signature)?;
        self.module.define_function(id, &mut context)?;
        self.module.finalize_definitions()?;
        let frame = context.compiled_code().and_then(|code| code.buffer.frame_layout());
        let fits = frame.is_some_and(|frame| frame.frame_to_fp_offset <= LARGEST_FRAME);
        Ok(fits.then(|| self.module.get_finalized_function(id).cast_mut()))
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        // SAFETY: code runs only in a world, which keeps its program, and so this, alive.
        unsafe { ManuallyDrop::take(&mut self.module).free_memory() };
    }
}

fn finish(isa: isa::Builder) -> Outcome<isa::OwnedTargetIsa> {
    let mut flags = settings::builder();
    flags.set("opt_level", "speed")?;
    flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" })?;
    // Nothing unwinds through native code.
    flags.set("unwind_info", "false")?;
    flags.set("enable_probestack", "true")?;
    flags.set("probestack_strategy", "inline")?;
    Ok(isa.finish(settings::Flags::new(flags))?)
}

/// Of a function that takes so many words, and gives one.
pub fn signature(convention: isa::CallConv, params: usize) -> Signature {
    Signature { params: vec![AbiParam::new(I64); params], returns: vec![AbiParam::new(I64)], call_conv: convention }
}

/// What native code looks up by an object's class. Each is made when it is first needed, and then never moves.
#[derive(Default)]
pub struct Tables {
    members: HashMap<Relation, Box<[bool]>>,
    methods: Option<Box<[Methods]>>,
}

/// Something that is true of some classes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Relation {
    Descends(ClassId),
    /// Or implements.
    IsA(ClassId),
    /// Has this body for the method.
    Answers(MethodId, FunctionId),
}

/// A class's [methods](crate::layout::ClassLayout::method_entries).
#[repr(C)]
pub struct Methods {
    pub entries: *const MethodEntry,
    pub mask: usize,
}

// SAFETY: the pointer leads into the program, which never changes.
unsafe impl Send for Methods {}

impl Tables {
    /// For each class, whether it holds.
    pub fn members(&mut self, layout: &Layout, relation: Relation) -> &[bool] {
        let holds = |class| match relation {
            Relation::Descends(base) => layout.descends(class, base),
            Relation::IsA(base) => layout.is_a(class, base),
            Relation::Answers(method, function) => layout.classes[class].function(method) == Some(function),
        };
        self.members.entry(relation).or_insert_with(|| layout.classes.ids().map(holds).collect())
    }

    pub fn methods(&mut self, layout: &Layout) -> &[Methods] {
        let tables = layout.classes.items().iter().map(|class| class.method_entries());
        self.methods.get_or_insert_with(|| {
            tables.map(|entries| Methods { entries: entries.as_ptr(), mask: entries.len() - 1 }).collect()
        })
    }
}
