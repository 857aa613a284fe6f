//! Writes the imported program as a graph file.

mod externs;
mod graph;
mod ron;

use foldhash::{HashMap, HashSet};

use self::graph::Writer;
use self::ron::{block, long_list, quoted, section};
use super::declare::{Body, Kind, Params, Program, Routine, Storage, Variable};
use super::naming::folded;
use super::report::{Notes, Origin};
use super::types::Ty;
use super::unreal::{Asset, AssetKind};

/// How many graph files an import makes.
#[derive(Clone, Copy)]
pub enum Layout {
    OneGraph,
    /// Each has the blueprints and functions of one input, and the first has all that they share too.
    GraphForEachFile,
}

impl Layout {
    pub fn graphs_for(self, files: usize) -> usize {
        match self {
            Self::OneGraph => 1,
            Self::GraphForEachFile => files,
        }
    }
}

pub struct Written {
    pub texts: Vec<String>,
    /// A line for each extern.
    pub externs: Vec<String>,
    /// The standard nodes that are called by name.
    pub standard: HashSet<String>,
}

/// `bodies` has those of each asset. `count` says how many graph files to write.
pub fn write(assets: &[Asset], bodies: &[Vec<Body>], program: &Program, count: usize, notes: &mut Notes) -> Written {
    let mut variables = HashMap::<_, Vec<_>>::default();
    program.variables.values().for_each(|variable| variables.entry(&*variable.owner).or_default().push(variable));
    let mut dispatchers = HashMap::<_, Vec<_>>::default();
    program.dispatchers.values().for_each(|each| dispatchers.entry(&*each.owner).or_default().push(&**each));
    let names = program.variables.values().map(|variable| &variable.param.name);
    let names = names.chain(program.dispatchers.values().map(|dispatcher| &dispatcher.name)).cloned().collect();
    let mut file =
        File { program, notes, variables, dispatchers, names, standard: HashSet::default(), externs: Vec::new() };
    let mut parts: Vec<Part> = (0..count).map(|_| Part::default()).collect();
    let part_of = |origin: &Origin| if count == 1 { 0 } else { origin.file };
    let mut shared = vec![Vec::new(); count];
    for (asset, bodies) in assets.iter().zip(bodies) {
        let part = part_of(&asset.origin);
        match asset.kind {
            AssetKind::Class => parts[part].blueprints.extend(file.blueprint(&asset.name, &asset.origin, bodies)),
            AssetKind::Library => shared[part].extend(bodies),
            AssetKind::Interface => {}
        }
    }
    shared[0].extend(program.helpers.values());
    for (part, bodies) in parts.iter_mut().zip(shared) {
        part.routines = file.routines("", &bodies);
    }
    let mut declared = externs::Declared::default();
    file.host_routines(&mut declared);
    let mut index = 0;
    let given: HashSet<&str> = assets.iter().map(|asset| &*asset.name).collect();
    while let Some((ty, name)) = program.schema.named(index) {
        match &ty {
            Ty::Object(class) if program.schema.classes.is_interface(class) => {
                parts[0].interfaces.extend(file.interface(class, &name))
            }
            Ty::Object(class) if program.schema.classes.is_ours(class) && given.contains(&**class) => {}
            Ty::Object(class) if program.schema.classes.is_ours(class) => {
                file.notes.differs(
                    &assets[0].origin,
                    format!("`{name}` was not imported, and has only the variables that are used"),
                );
                parts[0].blueprints.extend(file.blueprint(class, &assets[0].origin, &[]));
            }
            _ => file.host_type(&ty, &name, &mut declared),
        }
        index += 1;
    }
    parts[0].externs = declared.lines();
    for (origin, note) in file.notes.unplaced() {
        parts[part_of(origin)].notes.push(ron::comment(&note));
    }
    Written { texts: parts.into_iter().map(Part::text).collect(), externs: file.externs, standard: file.standard }
}

/// The lines of one graph file.
#[derive(Default)]
struct Part {
    notes: Vec<String>,
    interfaces: Vec<String>,
    blueprints: Vec<String>,
    routines: Vec<String>,
    externs: Vec<String>,
}

impl Part {
    fn text(self) -> String {
        let fields = [
            vec!["version: 1,".to_owned()],
            section("interfaces", "{}", self.interfaces),
            section("blueprints", "{}", self.blueprints),
            self.routines,
            self.externs,
        ];
        let lines: Vec<String> =
            self.notes.into_iter().chain(["(".to_owned()]).chain(ron::indented(fields.concat())).collect();
        format!("{}\n)\n", lines.join("\n"))
    }
}

struct File<'a> {
    program: &'a Program<'a>,
    notes: &'a mut Notes,
    /// Those of each class.
    variables: HashMap<&'a str, Vec<&'a Variable>>,
    dispatchers: HashMap<&'a str, Vec<&'a Routine>>,
    /// Of all variables and dispatchers.
    names: HashSet<String>,
    standard: HashSet<String>,
    externs: Vec<String>,
}

impl File<'_> {
    fn blueprint(&mut self, class: &str, origin: &Origin, bodies: &[Body]) -> Vec<String> {
        let (program, schema) = (self.program, &self.program.schema);
        let (name, variables) = (schema.class(class), self.variables.remove(class).unwrap_or_default());
        let unsure = variables.iter().filter(|variable| variable.storage == Storage::Unsure);
        let unsure: Vec<String> = unsure.map(|variable| format!("`{}`", variable.param.name)).collect();
        if !unsure.is_empty() {
            self.notes.differs(origin, format!("the text gives no default for {}", unsure.join(", ")));
        }
        let mut lines = Vec::new();
        let parent = schema.classes.parent(class).filter(|&parent| parent != "Actor");
        lines.extend(parent.map(|parent| format!("parent: {},", quoted(&schema.class(parent)))));
        let interfaces: Vec<String> =
            program.implements.get(class).into_iter().flatten().map(|each| schema.class(each)).collect();
        lines.extend(long_list("implements", &interfaces));
        lines.extend(long_list(
            "variables",
            &variables.iter().map(|each| each.param.declaration(schema)).collect::<Vec<_>>(),
        ));
        let dispatchers = self.dispatchers.remove(class).into_iter().flatten();
        lines.extend(section("dispatchers", "{}", dispatchers.map(|each| self.parameters(each)).collect()));
        for events in bodies.iter().filter(|body| body.routine.is_none()) {
            lines.extend(section("graph", "{}", self.graph(&name, events)));
        }
        lines.extend(self.routines(&format!("{name}."), &bodies.iter().collect::<Vec<_>>()));
        block(&quoted(&name), "()", lines)
    }

    fn interface(&self, class: &str, name: &str) -> Vec<String> {
        let functions = self.program.messages.get(class).into_iter().flatten();
        let record =
            |(_, routine): &(_, std::rc::Rc<Routine>)| ron::record(&quoted(&routine.name), &self.signature(routine));
        block(&quoted(name), "{}", functions.flat_map(record).collect())
    }

    /// The `functions` and `macros` among `bodies`.
    fn routines(&mut self, owner: &str, bodies: &[&Body]) -> Vec<String> {
        let [mut functions, mut macros] = [Vec::new(), Vec::new()];
        for (body, routine) in bodies.iter().filter_map(|body| Some((body, body.routine.as_ref()?))) {
            let mut lines = ron::fields(self.signature(routine));
            lines.extend(long_list("locals", &self.declarations(&body.locals)));
            lines.extend(block("graph", "{}", self.graph(&format!("{owner}{}", routine.name), body)));
            let list = if routine.kind == Kind::Macro { &mut macros } else { &mut functions };
            list.extend(block(&quoted(&routine.name), "()", lines));
        }
        [section("functions", "{}", functions), section("macros", "{}", macros)].concat()
    }

    fn signature(&self, routine: &Routine) -> Vec<String> {
        let is_extern = routine.kind == Kind::Extern;
        let (exits, outputs): (Params, Params) =
            routine.outputs.clone().into_iter().partition(|(_, param)| is_extern && param.ty == Ty::Exec);
        let fields = [
            (routine.is_pure && routine.kind != Kind::Macro).then(|| "pure: true".to_owned()),
            routine.is_latent.then(|| "latent: true".to_owned()),
            ron::list("inputs", &self.declarations(&routine.inputs)),
            ron::list("outputs", &self.declarations(&outputs)),
            ron::list("exits", &exits.into_values().map(|exit| exit.name).collect::<Vec<_>>()),
            is_extern.then(|| format!("help: {}", quoted(&routine.help))),
        ];
        fields.into_iter().flatten().collect()
    }

    /// The entry of a dispatcher or a host's event.
    fn parameters(&self, routine: &Routine) -> String {
        format!("{}: {},", quoted(&routine.name), ron::strings(&self.declarations(&routine.inputs)))
    }

    fn declarations(&self, params: &Params) -> Vec<String> {
        params.values().map(|param| param.declaration(&self.program.schema)).collect()
    }

    fn graph(&mut self, title: &str, body: &Body) -> Vec<String> {
        let inputs = body.routine.iter().flat_map(|routine| routine.inputs.values());
        let locals: HashSet<&str> = inputs.chain(body.locals.values()).map(|param| &*param.name).collect();
        let schema = &self.program.schema;
        let is_taken = |id: &str| locals.contains(id) || self.names.contains(id) || schema.has_enum(&folded(id));
        Writer { notes: self.notes, standard: &mut self.standard, title, is_taken: &is_taken }.lines(&body.items)
    }
}
