//! Writes the imported program as a graph file.

mod externs;
mod graph;
mod program;
mod ron;
mod setup;

use foldhash::HashSet;

use self::program::ProgramWriter;
use self::ron::section;
use crate::declare::{Body, Program};
use crate::report::{Notes, Origin};
use crate::t3d::{Asset, AssetKind};
use crate::types::Ty;

/// How many graph files an import makes.
#[derive(Clone, Copy)]
pub enum Layout {
    OneGraph,
    /// One graph file for each input, with its blueprints and functions. The first also holds the shared declarations.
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

/// Writes `count` graph files. `bodies` holds the translated graphs of each asset.
pub fn write(assets: &[Asset], bodies: &[Vec<Body>], program: &Program, count: usize, notes: &mut Notes) -> Written {
    let mut writer = ProgramWriter::new(program, notes);
    let mut outputs: Vec<OutputFile> = (0..count).map(|_| OutputFile::default()).collect();
    let output_of = |origin: &Origin| if count == 1 { 0 } else { origin.file };
    let mut shared = vec![Vec::new(); count];
    outputs[0].blueprints = writer.carrier(assets);
    outputs[0].tables = writer.tables();
    for (asset, bodies) in assets.iter().zip(bodies) {
        let output = output_of(&asset.origin);
        match asset.kind {
            AssetKind::Class => outputs[output].blueprints.extend(writer.blueprint(&asset.name, &asset.origin, bodies)),
            AssetKind::Library => shared[output].extend(bodies),
            AssetKind::Interface => {}
        }
    }
    shared[0].extend(program.helpers.values());
    for (output, bodies) in outputs.iter_mut().zip(shared) {
        output.routines = writer.routines("", &bodies);
    }
    let mut declared = externs::ExternFields::default();
    writer.host_routines(&mut declared);
    // Declare each type that has been spelled. That may spell more, which join the end of the list.
    let mut index = 0;
    let given: HashSet<&str> = assets.iter().map(|asset| &*asset.name).collect();
    while let Some((ty, name)) = program.schema.named(index) {
        match &ty {
            Ty::Object(class) if program.schema.classes.is_interface(class) => {
                outputs[0].interfaces.extend(writer.interface(class, &name))
            }
            Ty::Object(class) if program.schema.classes.is_blueprint(class) && given.contains(&**class) => {}
            Ty::Object(class) if program.schema.classes.is_blueprint(class) => {
                writer.notes.note_difference(
                    &assets[0].origin,
                    format!("`{name}` was not imported, and has only the variables that are used"),
                );
                outputs[0].blueprints.extend(writer.blueprint(class, &assets[0].origin, &[]));
            }
            _ => writer.host_type(&ty, &name, &mut declared),
        }
        index += 1;
    }
    outputs[0].externs = declared.lines();
    outputs[0].gameplay_tags = program.schema.gameplay_tags.take().into_iter().collect();
    for (origin, note) in writer.notes.unplaced() {
        outputs[output_of(origin)].notes.push(note);
    }
    Written {
        texts: outputs.into_iter().map(OutputFile::text).collect(),
        externs: writer.externs,
        standard: writer.standard,
    }
}

/// The lines of one graph file.
#[derive(Default)]
struct OutputFile {
    notes: Vec<String>,
    gameplay_tags: Vec<String>,
    tables: Vec<String>,
    interfaces: Vec<String>,
    blueprints: Vec<String>,
    routines: Vec<String>,
    externs: Vec<String>,
}

impl OutputFile {
    fn text(self) -> String {
        let fields = [
            vec!["version: 1,".to_owned()],
            ron::long_list("gameplay_tags", &self.gameplay_tags),
            self.tables,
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
