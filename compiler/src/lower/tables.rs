//! The tables that all the graphs of a program share: texts, natives, externs, sites and the defaults of structs.

use bpvm_vm::bytecode::{
    ClassId, Code, Extern, ExternId, ExternKind, FieldId, FileId, FunctionId, Id, Native, NativeId, Operand, Site,
    SiteId, Table, TextId, ThinVec, Type, TypeId, Types, thin_vec,
};
use foldhash::HashMap;
use indexmap::IndexSet;

use super::constants::evaluate;
use super::writes::Writes;
use crate::check::graph::{self, Action, Graph, Source};
use crate::declare::symbols::{RoutineId, Symbols};
use crate::diagnostics::{Sources, Span};
use crate::ir::LoweredGraph;
use crate::model::standard::STANDARD_FILES;
use crate::names::Name;

/// Where in the sources the parts of some code came from.
#[derive(Default)]
pub struct Origins {
    /// For the site of each extern's first use: where the node is written, and how a note names it.
    pub users: HashMap<SiteId, (Span, String)>,
    /// The source of each of the code's files.
    pub files: IndexSet<FileId>,
}

/// Identifies an extern: a node of the host, or the getter or setter of a property.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ExternKey {
    Node(RoutineId),
    Property(FieldId, ExternKind),
}

pub struct ProgramTables<'t, 'a> {
    pub symbols: &'t mut Symbols<'a>,
    sources: &'t Sources,
    /// How much has been lowered so far, in ops and pure nodes.
    pub work: usize,
    /// The limit on `work`. It is above the limit on the program's size, since each impure node has its own copy of the
    /// pure nodes that it needs.
    pub max_work: usize,
    texts: HashMap<Name, TextId>,
    natives: HashMap<Native, NativeId>,
    externs: HashMap<ExternKey, ExternId>,
    pub origins: Origins,
    pub writes: Writes,
    spans: Table<SiteId, Span>,
    /// The slots of the structs whose defaults take no code to work out.
    constant_defaults: HashMap<TypeId, ThinVec<Operand>>,
    /// In a program that has constants, the type whose default each function gives.
    default_functions: HashMap<FunctionId, TypeId>,
}

impl<'t, 'a> ProgramTables<'t, 'a> {
    pub fn new(symbols: &'t mut Symbols<'a>, sources: &'t Sources, max_size: usize) -> Self {
        let code = &symbols.types.code;
        let functions = code.default_order.iter().filter_map(|&ty| Some((code.types.default_function(ty)?, ty)));
        ProgramTables {
            default_functions: functions.collect(),
            symbols,
            sources,
            work: 0,
            max_work: 2 * max_size,
            texts: HashMap::default(),
            natives: HashMap::default(),
            externs: HashMap::default(),
            origins: Origins::default(),
            writes: Writes::default(),
            spans: Table::default(),
            constant_defaults: HashMap::default(),
        }
    }

    /// Whether the program is too large, so that what is lowered from now on is never used.
    pub fn is_too_large(&self) -> bool {
        self.work > self.max_work
    }

    /// Counts a stored name as work. A name can be long, since it may be a path through many macros.
    pub fn count_name(&mut self, name: &str) {
        self.work += 1 + name.len() / 64;
    }

    pub fn is_observable(&self) -> bool {
        self.symbols.types.code.is_observable
    }

    pub fn code(&mut self) -> &mut Code {
        &mut self.symbols.types.code
    }

    pub fn types(&self) -> &Types {
        &self.symbols.types.code.types
    }

    pub fn text(&mut self, text: &Name) -> Operand {
        if text.is_empty() {
            return Operand::ZERO;
        }
        self.work += text.len() / 256;
        if self.is_too_large() {
            return Operand::ZERO;
        }
        let texts = &mut self.symbols.types.code.texts;
        Operand::Text(*self.texts.entry(text.clone()).or_insert_with(|| texts.push(text.to_string())))
    }

    /// The class that a constant names, if it is one and the program is a mod.
    pub fn unlinked_class(&self, ty: TypeId, bits: u64) -> Option<ClassId> {
        let is_unlinked = self.symbols.is_mod() && matches!(self.types()[ty], Type::Class(_));
        self.symbols.types.code.class_of_value(bits).filter(|_| is_unlinked)
    }

    pub fn native(&mut self, native: Native) -> NativeId {
        let natives = &mut self.symbols.types.code.natives;
        *self.natives.entry(native).or_insert_with_key(|native| natives.push(native.clone()))
    }

    /// The extern with this key. On its first use, `describe` is called to create it.
    pub fn used_extern(
        &mut self,
        used: ExternKey,
        site: SiteId,
        describe: impl FnOnce(&mut Symbols) -> Extern,
    ) -> ExternId {
        *self.externs.entry(used).or_insert_with(|| {
            let described = describe(self.symbols);
            let code = &mut self.symbols.types.code;
            // If a standard macro reads a property, an error names the user's node that placed the macro.
            let mut outward = std::iter::successors(Some(site), |&site| code.sites[site].placed_at);
            let user = outward.find(|&site| !code.sites[site].is_standard).unwrap_or(site);
            let Site { graph, node, .. } = &code.sites[user];
            self.origins.users.insert(site, (self.spans[user], format!("at node `{node}` in `{graph}`")));
            code.externs.push(described)
        })
    }

    pub fn site(&mut self, graph: &Name, node: &Name, span: Span, placed_at: Option<SiteId>) -> SiteId {
        let code = &mut self.symbols.types.code;
        let source = self.sources.get(span.file);
        let (file, is_new) = self.origins.files.insert_full(span.file);
        if is_new {
            code.files.push(source.map_or_else(|| "built in".to_owned(), |source| source.name.clone()));
        }
        let (line, column) = source.map_or((1, 1), |source| source.position(source.locate(span).start));
        // A pack stores both names for each site, so long ones count as work.
        self.work += (graph.len() + node.len()) / 64;
        self.spans.push(span);
        code.sites.push(Site {
            file: FileId::at(file),
            line,
            column,
            graph: graph.clone(),
            is_standard: span.file.index() < STANDARD_FILES,
            node: node.clone(),
            placed_at,
            called_from: None,
            origins: Vec::new(),
        })
    }

    /// A copy of a site, for an op whose place was wired at these nodes.
    pub fn site_with_origins(&mut self, site: SiteId, origins: Vec<SiteId>) -> SiteId {
        let sites = &mut self.symbols.types.code.sites;
        let copy = Site { origins, ..sites[site].clone() };
        self.work += 1 + (copy.graph.len() + copy.node.len()) / 64;
        self.spans.push(self.spans[site]);
        sites.push(copy)
    }

    /// The slots of a type's default, if it is constant.
    pub fn constant_default(&self, ty: TypeId) -> Option<ThinVec<Operand>> {
        match self.types().default_function(ty) {
            Some(_) => self.constant_defaults.get(&ty).cloned(),
            None => Some(thin_vec![Operand::ZERO; self.types().width(ty)]),
        }
    }

    /// Tries to fold the function that gives a struct's default, so that uses of a constant default need no call.
    pub fn learn_default(&mut self, ty: TypeId, graph: &Graph) {
        let returned = graph.nodes.items().iter().find(|node| matches!(node.action, Action::Return));
        if let Some(slots) = returned.and_then(|node| self.fold(graph, &node.inputs[0].operand)) {
            self.constant_defaults.insert(ty, slots);
        }
    }

    /// Tries to work out the result of a graph that has been lowered, if it gives a constant or a struct's default.
    pub fn fold_default(&mut self, graph: &LoweredGraph) {
        if let Some(&ty) = graph.entries.first().and_then(|entry| self.default_functions.get(&entry.function))
            && let Some(slots) = evaluate(graph)
        {
            self.constant_defaults.insert(ty, slots);
        }
    }

    /// The slots of a constant, or of a struct that is made of constants.
    fn fold(&mut self, graph: &Graph, operand: &graph::Operand) -> Option<ThinVec<Operand>> {
        match &operand.source {
            Source::Default => self.constant_default(operand.ty),
            &Source::Bits(bits) if self.unlinked_class(operand.ty, bits).is_some() => None,
            &Source::Bits(bits) => Some(thin_vec![Operand::Constant(bits)]),
            Source::Text(text) => Some(thin_vec![self.text(text)]),
            &Source::Output(node, _)
                if graph.nodes[node].inline && matches!(graph.nodes[node].action, Action::Make) =>
            {
                let fields = graph.nodes[node].inputs.iter().map(|input| self.fold(graph, &input.operand));
                Some(fields.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
            }
            _ => None,
        }
    }
}
