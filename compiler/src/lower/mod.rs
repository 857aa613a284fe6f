//! Lowers checked graphs to control-flow graphs over virtual registers. The code is naive, and `opt` improves it.
//!
//! [`lower`] does the first half, with three layers for each graph. Each owns the one below it:
//!
//! - [`ChainLowerer`] follows exec links, and lowers the impure nodes.
//! - [`WireLowerer`] evaluates the data wires of one impure node, and lowers the pure nodes behind them.
//! - [`Emitter`] writes ops and blocks.
//!
//! The other files each add one family of nodes, or one kind of instrumentation, to these. [`build_bodies`] does the
//! second half.

mod asserts;
mod audit;
mod blame;
mod bodies;
mod call;
mod chains;
mod compute;
mod constants;
mod emit;
mod enums;
mod frame_values;
mod host;
mod lifecycle;
mod map_entries;
mod names;
mod place;
mod probes;
mod property;
mod protection;
mod ref_pins;
mod set_flags;
mod stateful;
mod states;
mod tables;
mod text;
mod unparse;
mod value;
mod wires;
mod writes;

use bpvm_vm::bytecode::{ClassId, FunctionId, Label, Op, Operand, Probe};

pub use self::bodies::build_bodies;
use self::chains::ChainLowerer;
use self::emit::Emitter;
pub use self::tables::Origins;
use self::tables::ProgramTables;
use self::value::RegisterRange;
use self::wires::WireLowerer;
use crate::check::Checked;
use crate::check::graph::{Action, GraphId, GraphKind, Source};
use crate::declare::symbols::{Home, Symbols};
use crate::diagnostics::{Problem, Problems, Sources};
use crate::expand::{At, Expansion, InstanceId};
use crate::ir::{self, EntryPoint, Exit, Module};

/// Lowers a program that has no mistakes. It may still turn out to be too large, or to write a place that it may not.
pub fn lower(
    mut symbols: Symbols,
    checked: &Checked,
    expansions: &[Expansion],
    sources: &Sources,
    problems: &mut Problems,
) -> (Module, Origins) {
    let mut tables = program_tables(&mut symbols, checked, sources, problems);
    let runnable = expansions.iter().filter(|expansion| expansion.root().kind != GraphKind::Macro);
    let mut graphs: Vec<_> = runnable.map_while(|expansion| graph(&mut tables, expansion, problems)).collect();
    let ProgramTables { origins, writes, .. } = tables;
    names::add_macros(&mut symbols);
    let mut code = symbols.types.code;
    let setter = writes.setter;
    writes.finish(&mut code, &graphs);
    set_flags::raise(&code, &mut graphs, setter);
    (Module { code, graphs }, origins)
}

/// Lowers some roots only to find their mistakes, which it gives to `found` one root at a time. Returns the work that they took,
/// whose limit is twice that on the program's size.
///
/// The symbols can go on being used to check graphs, but not to make a program.
pub fn rehearse(
    symbols: &mut Symbols,
    checked: &Checked,
    roots: &[GraphId],
    sources: &Sources,
    problems: &mut Problems,
    mut found: impl FnMut(GraphId, Vec<Problem>),
) -> usize {
    let fields = symbols.types.code.fields.len();
    let mut tables = program_tables(symbols, checked, sources, problems);
    for &root in roots {
        if checked.graphs[root].kind != GraphKind::Macro {
            graph(&mut tables, &Expansion::new(&checked.graphs, root, problems), problems);
        }
        found(root, problems.take_log());
    }
    let work = tables.work;
    let code = &mut symbols.types.code;
    (code.sites, code.files, code.texts, code.natives, code.externs, code.waits, code.renames) = Default::default();
    // A standard variable that is declared later must get the same id in the code as in the symbols.
    let mut declared = std::mem::take(&mut code.fields).into_items();
    declared.truncate(fields);
    code.fields = declared.into();
    work
}

fn program_tables<'t, 'a>(
    symbols: &'t mut Symbols<'a>,
    checked: &Checked,
    sources: &'t Sources,
    problems: &Problems,
) -> ProgramTables<'t, 'a> {
    let mut tables = ProgramTables::new(symbols, sources, problems.max_size());
    for &(ty, graph) in &checked.struct_defaults {
        tables.learn_default(ty, &checked.graphs[graph]);
    }
    tables
}

/// Lowers one function or event graph. Reports it and returns `None` if the program has grown too large.
fn graph(tables: &mut ProgramTables, expansion: &Expansion, problems: &mut Problems) -> Option<ir::LoweredGraph> {
    let root = expansion.root();
    let site = tables.site(&root.name, &"entry".into(), root.span, None);
    let observes_nodes = tables.is_observable() && root.is_written;
    let mut chains =
        ChainLowerer::new(WireLowerer::new(Emitter::new(tables, site, observes_nodes), expansion, problems));
    let finish = chains.wires.emitter.begin();
    let results = chains.wires.evaluate(InstanceId::ROOT, &root.results);
    let values = chains.wires.emitter.read_all(&results);
    chains.wires.emitter.exit(Exit::Op(Op::Return { values }));
    match root.kind {
        GraphKind::Events(class) => events(&mut chains, class),
        GraphKind::Function(id) => function(&mut chains, id),
        GraphKind::Macro => {}
    }
    chains.wires.emitter.audit_graph(&chains.entries);
    let ChainLowerer {
        wires: WireLowerer { emitter: Emitter { tables, registers, blocks, .. }, frame_values, problems, .. },
        entries,
        ..
    } = chains;
    if tables.is_too_large() {
        let problem = Problem::new(
            root.span,
            format!("with `{}`, the program needs more than {} instructions", root.name, tables.max_work),
        );
        problems.report(problem.help(
            "pure nodes are compiled anew for each node that needs them; move long chains of them into functions",
        ));
        return None;
    }
    let is_shared = matches!(root.kind, GraphKind::Events(_));
    let frame = if is_shared { frame_values.into_iter().map(|(value, _)| value).collect() } else { Vec::new() };
    let lowered = ir::LoweredGraph { registers, blocks, entries, finish, frame };
    tables.fold_default(&lowered);
    Some(lowered)
}

/// Lowers a function graph from its `Entry` node.
fn function(chains: &mut ChainLowerer, function: FunctionId) {
    let root = chains.wires.expansion.root();
    let inputs = root.locals.iter().filter(|(_, local)| local.initial.is_none());
    let params = inputs.flat_map(|(id, _)| chains.wires.parameter(id)).collect();
    let entry = At { instance: InstanceId::ROOT, node: root.entry.expect("a function has its `Entry`") };
    chains.wires.visit(entry);
    let first = chains.next(entry, 0);
    chains.run();
    chains.wires.visit(entry);
    let block = initialise(&mut chains.wires);
    chains.wires.emitter.probe(Probe::Starts, None);
    chains.wires.observe_entering(entry, None);
    chains.wires.observe_parameters(entry);
    chains.wires.emitter.jump(first);
    chains.entries.push(EntryPoint { function, block, params });
}

/// Lowers an event graph, with an entry for each event.
fn events(chains: &mut ChainLowerer, class: ClassId) {
    let site = chains.wires.emitter.site;
    let first_wait = chains.wires.emitter.tables.code().waits.len();
    for (node, event) in chains.wires.expansion.root().nodes.iter() {
        let Action::Event(routine) = event.action else { continue };
        if chains.wires.emitter.tables.is_too_large() {
            return;
        }
        let at = At { instance: InstanceId::ROOT, node };
        let routine = chains.wires.emitter.tables.symbols.routines[routine].clone();
        chains.wires.visit(at);
        let arguments = chains.entry(at, routine.function.expect("an event node is its event's body"), &routine.inputs);
        if routine.method.is_some() {
            // Anything may call a custom event that is in a state's graph.
            chains.guard_state();
        }
        chains.wires.store_outputs(at, &arguments);
        if !event.is_disabled {
            chains.follow(at, 0);
        }
    }
    chains.run();
    chains.wires.emitter.site = site;
    chains.add_state_entries(first_wait);
    let block = initialise(&mut chains.wires);
    if !chains.wires.emitter.blocks[block].body.is_empty() {
        let tables = &mut chains.wires.emitter.tables;
        let function = tables.symbols.add_function(Home::Class(class), "graph.defaults", Default::default());
        tables.code().classes[class].setup.push(function);
        chains.entries.push(EntryPoint { function, block, params: Vec::new() });
    }
    names::add_renames(&mut chains.wires, class);
    names::add_unused_locals(&mut chains.wires, class);
    names::add_stateful_nodes(&mut chains.wires, class);
}

/// Starts a new block that writes the defaults of stored outputs and locals. Registers start as zero, so only other
/// defaults need ops.
fn initialise(wires: &mut WireLowerer) -> Label {
    let block = wires.emitter.begin();
    for index in 0..wires.frame_values.len() {
        if wires.emitter.tables.is_too_large() {
            break;
        }
        let (ir::FrameValue { ty, first, .. }, initial) = wires.frame_values[index];
        let value = match initial.filter(|(_, input)| !matches!(input.operand.source, Source::Default)) {
            Some((instance, input)) => {
                let value = wires.evaluate(instance, std::slice::from_ref(input));
                wires.emitter.read(&value[0])
            }
            None => wires.emitter.default(ty),
        };
        if value.iter().any(|&slot| slot != Operand::ZERO) {
            wires.emitter.assign(RegisterRange { first, ty }, &value);
        }
    }
    block
}
