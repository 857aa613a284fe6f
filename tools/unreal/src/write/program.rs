//! Writes the blueprints, interfaces, functions and macros of a program.

use foldhash::{HashMap, HashSet};

use super::graph::GraphWriter;
use super::ron::{self, block, long_list, quoted, section};
use crate::declare::{Body, Params, Program, Routine, RoutineKind, Storage, Variable};
use crate::naming::folded;
use crate::report::{Notes, Origin};
use crate::types::Ty;

/// Writes the declarations and graphs of a program as lines of RON.
pub struct ProgramWriter<'a> {
    pub program: &'a Program<'a>,
    pub notes: &'a mut Notes,
    /// The variables of each class that has not been written yet.
    pub variables: HashMap<&'a str, Vec<&'a Variable>>,
    dispatchers: HashMap<&'a str, Vec<&'a Routine>>,
    /// The names of all variables and dispatchers, which node ids must avoid.
    names: HashSet<String>,
    /// The standard nodes that have been called by name.
    pub standard: HashSet<String>,
    pub externs: Vec<String>,
}

impl<'a> ProgramWriter<'a> {
    pub fn new(program: &'a Program<'a>, notes: &'a mut Notes) -> Self {
        let mut names = HashSet::default();
        let mut variables = HashMap::<_, Vec<_>>::default();
        for variable in program.variables.values() {
            variables.entry(&*variable.owner).or_default().push(variable);
            names.insert(variable.param.name.clone());
        }
        let mut dispatchers = HashMap::<_, Vec<_>>::default();
        for dispatcher in program.dispatchers.values() {
            dispatchers.entry(&*dispatcher.owner).or_default().push(&**dispatcher);
            names.insert(dispatcher.name.clone());
        }
        names.extend(program.tables.values().map(|table| table.name.clone()));
        ProgramWriter {
            program,
            notes,
            variables,
            dispatchers,
            names,
            standard: HashSet::default(),
            externs: Vec::new(),
        }
    }

    pub fn blueprint(&mut self, class: &str, origin: &Origin, bodies: &[Body]) -> Vec<String> {
        let program = self.program;
        let schema = &self.program.schema;
        let name = schema.class(class);
        let variables = self.variables.remove(class).unwrap_or_default();
        let without_default = variables.iter().filter(|variable| variable.storage == Storage::UnknownDefault);
        let without_default: Vec<String> =
            without_default.map(|variable| format!("`{}`", variable.param.name)).collect();
        if !without_default.is_empty() {
            self.notes.note_unknown(origin, format!("the text gives no default for {}", without_default.join(", ")));
        }
        let mut lines = Vec::new();
        let parent = schema.classes.parent(class).filter(|&parent| parent != "Actor");
        if let Some(parent) = parent {
            lines.push(format!("parent: {},", quoted(&schema.class(parent))));
        }
        let interfaces: Vec<String> =
            program.implements.get(class).into_iter().flatten().map(|each| schema.class(each)).collect();
        lines.extend(long_list("implements", &interfaces));
        let declared = variables.iter().filter(|variable| variable.storage != Storage::Component);
        lines.extend(long_list("variables", &declared.map(|each| each.param.declaration(schema)).collect::<Vec<_>>()));
        lines.extend(self.setup(class));
        lines.extend(self.details(class, &variables, bodies));
        let dispatchers = self.dispatchers.remove(class).into_iter().flatten();
        lines.extend(section("dispatchers", "{}", dispatchers.map(|each| self.parameters(each)).collect()));
        for events in bodies.iter().filter(|body| body.routine.is_none()) {
            lines.extend(section("graph", "{}", self.graph(&name, events)));
        }
        lines.extend(self.routines(&format!("{name}."), &bodies.iter().collect::<Vec<_>>()));
        block(&quoted(&name), "()", lines)
    }

    pub fn interface(&self, class: &str, name: &str) -> Vec<String> {
        let functions = self.program.messages.get(class).into_iter().flatten();
        let record =
            |(_, routine): &(_, std::rc::Rc<Routine>)| ron::record(&quoted(&routine.name), &self.signature(routine));
        block(&quoted(name), "{}", functions.flat_map(record).collect())
    }

    /// The `functions` and `macros` among `bodies`.
    pub fn routines(&mut self, owner: &str, bodies: &[&Body]) -> Vec<String> {
        let mut functions = Vec::new();
        let mut macros = Vec::new();
        for (body, routine) in bodies.iter().filter_map(|body| Some((body, body.routine.as_ref()?))) {
            let mut lines = ron::fields(self.signature(routine));
            lines.extend(long_list("locals", &self.declarations(&body.locals)));
            lines.extend(block("graph", "{}", self.graph(&format!("{owner}{}", routine.name), body)));
            let list = if routine.kind == RoutineKind::Macro { &mut macros } else { &mut functions };
            list.extend(block(&quoted(&routine.name), "()", lines));
        }
        [section("functions", "{}", functions), section("macros", "{}", macros)].concat()
    }

    pub fn signature(&self, routine: &Routine) -> Vec<String> {
        let is_extern = routine.kind == RoutineKind::Extern;
        let (exits, outputs): (Params, Params) =
            routine.outputs.clone().into_iter().partition(|(_, param)| is_extern && param.ty == Ty::Exec);
        let mut fields = Vec::new();
        if routine.is_pure && routine.kind != RoutineKind::Macro {
            fields.push("pure: true".to_owned());
        }
        if routine.is_latent {
            fields.push("latent: true".to_owned());
        }
        fields.extend(ron::list("inputs", &self.declarations(&routine.inputs)));
        fields.extend(ron::list("outputs", &self.declarations(&outputs)));
        let exit_names: Vec<String> = exits.into_values().map(|exit| exit.name).collect();
        fields.extend(ron::list("exits", &exit_names));
        if is_extern {
            fields.push(format!("help: {}", quoted(&routine.help)));
        }
        fields
    }

    /// The line that declares a dispatcher or a host's event.
    pub fn parameters(&self, routine: &Routine) -> String {
        format!("{}: {},", quoted(&routine.name), ron::strings(&self.declarations(&routine.inputs)))
    }

    pub fn declarations(&self, params: &Params) -> Vec<String> {
        params.values().map(|param| param.declaration(&self.program.schema)).collect()
    }

    fn graph(&mut self, title: &str, body: &Body) -> Vec<String> {
        let inputs = body.routine.iter().flat_map(|routine| routine.inputs.values());
        let locals: HashSet<&str> = inputs.chain(body.locals.values()).map(|param| &*param.name).collect();
        let schema = &self.program.schema;
        let is_taken = |id: &str| locals.contains(id) || self.names.contains(id) || schema.has_enum(&folded(id));
        GraphWriter { notes: self.notes, standard: &mut self.standard, title, is_taken: &is_taken }.lines(&body.items)
    }
}
