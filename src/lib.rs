//! An embeddable virtual machine for Blueprint-style visual scripts.
//!
//! A [`Library`] holds the nodes that a host offers, [`compile_file`] turns graph files into a [`Program`], and a [`World`]
//! runs it, one frame at a time.
//!
//! ```
//! use bpvm::{Library, World};
//!
//! let graph = r#"(version: 1, blueprints: {"Greeter": (graph: {
//!     "begin": (node: "Event BeginPlay", then: "say"),
//!     "say":   (node: "PrintString", wires: {"InString": "'6 * 7 is ' + 6 * 7"}),
//! })})"#;
//! let program = bpvm::compile_str("greeter.ron", graph, &Library::<()>::new())?;
//! let mut world = World::new(&program);
//! world.spawn(&mut (), "Greeter")?;
//! assert_eq!(world.take_output()[0].to_string(), "6 * 7 is 42");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The tools are behind cargo features, which are on by default: `unreal`, `pictures`, `debugger`, `cache`, `confine`,
//! `derive`, `gettext`, `profiler`, `test-runner` and `write-save`.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

#[cfg(feature = "write-save")]
mod saves;

use std::path::Path;

#[cfg(feature = "cache")]
pub use bpvm_cache::{Cache, CacheStats};
#[cfg(feature = "confine")]
pub use bpvm_compiler::Confined;
pub use bpvm_compiler::{Compiled, Diagnostic, Diagnostics, Files, Loader, Location as DiagnosticLocation, Severity};
#[cfg(feature = "debugger")]
pub use bpvm_debugger::Recorder;
#[cfg(feature = "derive")]
pub use bpvm_derive::{Data, Host, node, nodes};
#[cfg(feature = "gettext")]
pub use bpvm_gettext::{PoError, read_po, read_translations};
#[cfg(feature = "pictures")]
pub use bpvm_picture::Pictures;
pub use bpvm_pipeline::{Options, WatchedFiles};
#[cfg(feature = "profiler")]
pub use bpvm_profiler::{NodeTiming, Profile, Profiler, Timing};
#[cfg(feature = "test-runner")]
pub use bpvm_test_runner::{GraphTests, TestCase, TestOptions, TestRun, TestSuite, Verdict};
#[cfg(feature = "unreal")]
pub use bpvm_unreal::{Imported, import};
#[cfg(feature = "glam")]
pub use bpvm_vm::glam;
#[doc(hidden)]
pub use bpvm_vm::internal;
#[doc(inline)]
pub use bpvm_vm::internal::{Data, Host};
pub use bpvm_vm::{
    Added, Allocator, Binding, Change, ClassStats, Cx, Details, Error, Event, Exit, Language, LaterCall, Library,
    LinearColor, Location, Method, Node, NodeFn, Object, Observation, Output, Pins, Program, Quat, Reply, Report,
    Restore, Rotator, Settings, Shown, Snapshot, Stats, Text, TickGroup, TickSettings, Ticket, Transform, Translations,
    Usage, Value, Variable, VariableName, Vector, Vector2D, World, data,
};
pub use bpvm_vm::{BoundingBox, Color, DateTime, GameplayTag, GameplayTagQuery, IntPoint, IntVector, Timespan};
pub use bpvm_vm::{Class, ClassName, Delegate, FreeFunction, ObjectList, Subject};
pub use bpvm_vm::{
    ClassInfo, ClassKind, DispatcherInfo, EnumInfo, FunctionInfo, FunctionKind, InputInfo, Origin, OutputInfo,
    Reflection, StructInfo, Type, VariableInfo, VariantInfo,
};
pub use bpvm_vm::{DynamicCall, DynamicReply, NodeKind, Signature, Values};
pub use bpvm_vm::{HostWait, Stale};
pub use bpvm_vm::{Mod, ModLimits, ModStatus};
pub use bpvm_vm::{Nodes, Proxy};

#[cfg(feature = "write-save")]
pub use self::saves::write_save;

/// The pages whose Rust runs as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/actors.md")]
    struct Actors;
    #[doc = include_str!("../docs/cache.md")]
    struct Cache;
    #[doc = include_str!("../docs/debugging.md")]
    struct Debugging;
    #[doc = include_str!("../docs/declarations.md")]
    struct Declarations;
    #[doc = include_str!("../docs/embedding.md")]
    struct Embedding;
    #[doc = include_str!("../docs/graph-tests.md")]
    struct GraphTests;
    #[doc = include_str!("../docs/host-types.md")]
    struct HostTypes;
    #[doc = include_str!("../docs/host-objects.md")]
    struct HostObjects;
    #[doc = include_str!("../docs/host-waits.md")]
    struct HostWaits;
    #[doc = include_str!("../docs/limits.md")]
    struct Limits;
    #[doc = include_str!("../docs/lints.md")]
    struct Lints;
    #[doc = include_str!("../docs/memory.md")]
    struct Memory;
    #[doc = include_str!("../docs/mods.md")]
    struct Mods;
    #[doc = include_str!("../docs/packs.md")]
    struct Packs;
    #[doc = include_str!("../docs/profiling.md")]
    struct Profiling;
    #[doc = include_str!("../docs/reflection.md")]
    struct Reflection;
    #[doc = include_str!("../docs/saving.md")]
    struct Saving;
    #[doc = include_str!("../docs/text.md")]
    struct Text;
    #[doc = include_str!("../docs/time.md")]
    struct Time;
}

/// Compiles a graph file, and all that it imports, or [loads](load_pack) a pack. The error has every mistake that was found.
///
/// ```
/// let program = bpvm::compile_file("graphs/demos/inventory.ron", &bpvm::Library::<()>::new())?;
/// # Ok::<(), bpvm::Diagnostics>(())
/// ```
pub fn compile_file<H: Host>(path: impl AsRef<Path>, library: &Library<H>) -> Result<Program<H>, Diagnostics> {
    Ok(compile(&path.as_ref().to_string_lossy(), &mut Files, library, &Options::default())?.program)
}

/// Compiles one graph file from its text. `name` is what messages call it. It can import nothing: for that, [`compile`] takes
/// a [`Loader`].
///
/// ```
/// let mistakes = bpvm::compile_str("new.ron", "(version: 2)", &bpvm::Library::<()>::new()).unwrap_err();
/// assert!(mistakes.to_string().contains("version 2"));
/// ```
pub fn compile_str<H: Host>(name: &str, text: &str, library: &Library<H>) -> Result<Program<H>, Diagnostics> {
    Ok(compile(name, &mut [(name, text)].as_slice(), library, &Options::default())?.program)
}

/// Compiles the file at `path`, and all that it imports, from any source of files. With [`Options::lints`], it also gives advice.
///
/// A slice of names and texts is such a source:
///
/// ```
/// let files = [
///     ("game.ron", r#"(version: 1, imports: ["moods.ron"], blueprints: {"Cat": (variables: ["Mood: Mood"])})"#),
///     ("moods.ron", r#"(version: 1, enums: {"Mood": ["Calm", "Angry"]})"#),
/// ];
/// let compiled = bpvm::compile("game.ron", &mut files.as_slice(), &bpvm::Library::<()>::new(), &Default::default())?;
/// let world = bpvm::World::new(&compiled.program);
/// # Ok::<(), bpvm::Diagnostics>(())
/// ```
pub fn compile<H: Host>(
    path: &str,
    loader: &mut dyn Loader,
    library: &Library<H>,
    options: &Options,
) -> Result<Compiled<H>, Diagnostics> {
    bpvm_pipeline::compile(path, loader, &library.catalog(), options)?.unless_mod()
}

/// Compiles the file at `path`, and all that it imports, into one file to ship: the bytecode and its sources. The same input
/// gives the same bytes. If the graphs declare their externs, `library` need not have them.
///
/// ```
/// let library = bpvm::Library::<()>::new();
/// let pack = bpvm::pack("graphs/demos/door.ron", &mut bpvm::Files, &library, &Default::default())?;
/// let program = bpvm::Program::from_pack(&pack, &library)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn pack<H: Host>(
    path: &str,
    loader: &mut dyn Loader,
    library: &Library<H>,
    options: &Options,
) -> Result<Vec<u8>, Diagnostics> {
    bpvm_pipeline::pack::<H>(path, loader, &library.catalog(), options)
}

/// Loads a pack of any release. Unlike [`Program::from_pack`], it compiles the sources in it if its bytecode will not do.
///
/// ```
/// let mistakes = bpvm::load_pack(b"BPVMPACK", &bpvm::Library::<()>::new()).unwrap_err();
/// assert!(mistakes.to_string().contains("cut short"));
/// ```
pub fn load_pack<H: Host>(pack: &[u8], library: &Library<H>) -> Result<Program<H>, Diagnostics> {
    const NAME: &str = "pack.bpk";
    Ok(compile(NAME, &mut [(NAME, pack)].as_slice(), library, &Options::default())?.program)
}

/// Prepares [pictures](Pictures) of the graphs in the file at `path`, and in all that it imports. Graphs with mistakes are drawn
/// too, with the mistakes marked, so this fails only if there is nothing to draw.
///
/// ```
/// let pictures = bpvm::draw("graphs/demos/door.ron", &mut bpvm::Files, &bpvm::Library::<()>::new())?;
/// assert!(pictures.all().starts_with("<svg"));
/// # Ok::<(), bpvm::Diagnostics>(())
/// ```
#[cfg(feature = "pictures")]
pub fn draw<H: Host>(path: &str, loader: &mut dyn Loader, library: &Library<H>) -> Result<Pictures, Diagnostics> {
    bpvm_pipeline::draw::<H>(path, loader, &library.catalog(), &Options::default())
}

/// Compiles the mod whose main file or pack is at `path`, for a game that has `exports`. Nothing is cached. Read a stranger's files
/// through `Confined`.
///
/// ```
/// let game = bpvm::compile_str("game.ron", "(version: 1, exports: [])", &bpvm::Library::<()>::new())?;
/// let files = [("bats.ron", r#"(version: 1, mod: "bats", blueprints: {"Bat": ()})"#)];
/// let bats = bpvm::compile_mod("bats.ron", &mut files.as_slice(), &game, &Default::default())?;
/// assert!(bpvm::World::new(&game).load_mod(&mut (), bats).is_ok());
/// # Ok::<(), bpvm::Diagnostics>(())
/// ```
pub fn compile_mod<H: Host>(
    path: &str,
    loader: &mut dyn Loader,
    game: &Program<H>,
    options: &Options,
) -> Result<Mod, Diagnostics> {
    bpvm_pipeline::compile_mod(path, loader, game, options)
}
