//! Drives Cranelift. It owns the machine code and the tables that the code points into, and frees both with the
//! program.
#![allow(unsafe_code)]

use std::any::Any;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::settings::{self, Configurable, SetError};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, ModuleError, default_libcall_names};

use super::analysis::Analysis;
use super::tables::ClassTables;
use super::translate::{EntryKind, Environment, translate, word_signature};
use crate::bytecode::FunctionId;

/// The most bytes of the host's stack that one native function may take. Each call from a host node back into a graph
/// may overshoot its allowance by one such frame.
const MAX_NATIVE_FRAME: u32 = 8 << 10;
/// The number of parameters of a [`NativeCode`](super::runtime::NativeCode).
const NATIVE_CODE_PARAMS: usize = 5;

pub struct Compiler {
    module: ManuallyDrop<JITModule>,
    tables: ClassTables,
    on_failure: OnFailure,
}

/// What to do when Cranelift returns an error, or the translator panics. A function that a rule excludes, such as one
/// that is too large, is no failure and is always interpreted.
#[derive(Clone, Copy)]
pub enum OnFailure {
    /// Leave the function to the interpreter, which gives the same results. Release builds do this.
    Interpret,
    /// Report the failure and end the process. Tests and builds with debug assertions do this, since no output would
    /// show the fallback. A panic is not enough: compiling can happen under a host node, or any other code that catches
    /// panics.
    Abort,
}

impl Compiler {
    /// The error says why this system cannot run native code.
    pub fn new(on_failure: OnFailure) -> Result<Self, String> {
        let is_supported = cfg!(all(target_pointer_width = "64", target_endian = "little"));
        let target = match cranelift_native::builder() {
            Ok(target) if is_supported => target,
            _ => return Err("Cranelift cannot compile for this processor".to_owned()),
        };
        let flags = flags().map_err(|error| error.to_string())?;
        let target = target.finish(flags).map_err(|error| error.to_string())?;
        let module = JITModule::new(JITBuilder::with_isa(target, default_libcall_names()));
        let mut compiler = Self { module: ManuallyDrop::new(module), tables: ClassTables::default(), on_failure };

        // Only trying shows whether the system lets memory be made executable.
        let probe = compiler.define(|builder, _| {
            let block = builder.create_block();
            builder.append_block_params_for_function_params(block);
            builder.switch_to_block(block);
            let zero = builder.ins().iconst(I64, 0);
            builder.ins().return_(&[zero]);
        });
        let Err(error) = probe else { return Ok(compiler) };
        if let ModuleError::Compilation(error) = &*error {
            compiler.fail("an empty function", &format!("{error:?}"));
        }
        Err(format!("this system does not let memory be made executable ({error})"))
    }

    /// Returns the address of a [`NativeCode`](super::runtime::NativeCode), which lasts as long as the compiler, or
    /// `None` if the function must be interpreted.
    pub fn compile(&mut self, environment: Environment<'_>, id: FunctionId, entry: EntryKind) -> Option<*mut u8> {
        let function = &environment.program.code.functions[id];
        // A panic leaves the module and the tables usable: at worst, they have entries that no code refers to.
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let Some(analysis) = Analysis::of(environment.program, id, entry.first()) else { return Ok(None) };
            self.define(|builder, tables| translate(builder, environment, tables, id, entry, &analysis))
        }));
        let reason = match outcome {
            Ok(Ok(code)) => return code,
            Ok(Err(error)) => format!("{error:?}"),
            Err(panic) => format!("panicked: {}", panic_message(&*panic)),
        };
        self.fail(&format!("`{}`", function.name), &reason);
        None
    }

    /// Compiles the function that `build` writes. Returns `None` if it would take too much of the host's stack.
    fn define(
        &mut self,
        build: impl FnOnce(&mut FunctionBuilder<'_>, &mut ClassTables),
    ) -> Result<Option<*mut u8>, Box<ModuleError>> {
        let mut context = cranelift_codegen::Context::new();
        context.func.signature = word_signature(self.module.isa().default_call_conv(), NATIVE_CODE_PARAMS);
        let mut scratch = FunctionBuilderContext::new();
        let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
        build(&mut builder, &mut self.tables);
        builder.seal_all_blocks();
        builder.finalize(self.module.target_config());

        let id = self.module.declare_anonymous_function(&context.func.signature)?;
        self.module.define_function(id, &mut context)?;
        self.module.finalize_definitions()?;
        let frame = context.compiled_code().and_then(|code| code.buffer.frame_layout());
        let frame = frame.expect("Cranelift reports the frame of a function that it has compiled");
        let fits = frame.frame_to_fp_offset <= MAX_NATIVE_FRAME;
        Ok(fits.then(|| self.module.get_finalized_function(id).cast_mut()))
    }

    /// Every failure to compile ends here. It returns only if the interpreter is to take over.
    #[cold]
    fn fail(&self, subject: &str, reason: &str) {
        if let OnFailure::Abort = self.on_failure {
            // A test harness captures `eprintln!`, and would lose the text on an abort. It names a thread after its
            // test.
            let thread = std::thread::current();
            let thread = thread.name().unwrap_or("unnamed");
            let message = format!("bpvm: {subject} did not compile to machine code, on thread `{thread}`: {reason}\n");
            let _ = std::io::stderr().write_all(message.as_bytes());
            std::process::abort();
        }
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        // SAFETY: `module` is not used again. Native code runs only in a world, which keeps its program and so this
        // compiler alive, so none is running or can run later.
        unsafe { ManuallyDrop::take(&mut self.module).free_memory() };
    }
}

fn flags() -> Result<settings::Flags, SetError> {
    let mut flags = settings::builder();
    flags.set("opt_level", "speed")?;
    // With debug assertions, Cranelift verifies each function before and after each of its passes.
    flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" })?;
    // Nothing unwinds through native code.
    flags.set("unwind_info", "false")?;
    flags.set("enable_probestack", "true")?;
    flags.set("probestack_strategy", "inline")?;
    Ok(settings::Flags::new(flags))
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
