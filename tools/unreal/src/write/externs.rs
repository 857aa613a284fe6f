//! Writes what a host must supply, both as the file's `externs` and as lines of the report.

use foldhash::HashMap;

use super::program::ProgramWriter;
use super::ron::{self, block, long_list, quoted, section};
use crate::declare::{Param, Routine, Storage};
use crate::types::Ty;

/// The lines of each field of `externs`.
#[derive(Default)]
pub struct ExternFields {
    handles: Vec<String>,
    enums: Vec<String>,
    structs: Vec<String>,
    events: Vec<String>,
    /// The methods of each class, and the nodes under an empty name.
    routines: HashMap<String, Vec<String>>,
    classes: Vec<String>,
}

impl ExternFields {
    pub fn lines(mut self) -> Vec<String> {
        let fields = [
            long_list("handles", &self.handles),
            section("enums", "{}", self.enums),
            section("structs", "{}", self.structs),
            section("events", "{}", self.events),
            section("nodes", "{}", self.routines.remove("").unwrap_or_default()),
            section("classes", "{}", self.classes),
        ];
        section("externs", "()", fields.concat())
    }
}

impl ProgramWriter<'_> {
    /// Declares the host's events, nodes and methods.
    pub(super) fn host_routines(&mut self, declared: &mut ExternFields) {
        for event in self.program.host_events.values().flatten() {
            declared.events.push(self.parameters(event));
            self.externs.push(format!("event {}", self.heading(event)));
        }
        for routine in self.program.externs.values().flatten() {
            let lines = ron::record(&quoted(&routine.name), &self.signature(routine));
            declared.routines.entry(routine.owner.clone()).or_default().extend(lines);
            self.externs.push(match &*routine.owner {
                "" => format!("node {}", self.heading(routine)),
                owner => format!("method {}.{}", self.program.schema.class(owner), self.heading(routine)),
            });
        }
    }

    /// Declares a class, enum, struct or handle of the host's.
    pub(super) fn host_type(&mut self, ty: &Ty, name: &str, declared: &mut ExternFields) {
        let schema = &self.program.schema;
        let fields: Vec<String> =
            schema.fields(ty).map(|field| Param::new(&field.name, field.ty.clone()).declaration(schema)).collect();
        match ty {
            Ty::Object(class) => {
                let methods = declared.routines.remove(&**class).unwrap_or_default();
                declared.classes.extend(self.host_class(class, name, methods));
            }
            Ty::Enum(_) => {
                let definition = schema.enumeration(ty);
                let variants: Vec<String> = definition
                    .map_or(vec!["Other".to_owned()], |definition| definition.variants.values().cloned().collect());
                if let Some(definition) = definition.filter(|definition| !definition.is_complete) {
                    self.notes.note_difference(
                        &definition.origin,
                        format!("the text may not show all the variants of `{name}`, or their order"),
                    );
                }
                let labelled = definition.map_or_else(|| variants.clone(), |definition| definition.declarations());
                declared.enums.extend(long_list(&quoted(name), &labelled));
                self.externs.push(format!("enum {name}: {}", variants.join(", ")));
            }
            _ if fields.is_empty() => {
                declared.handles.push(name.to_owned());
                self.externs.push(format!("handle {name}"));
            }
            _ => {
                declared.structs.extend(long_list(&quoted(name), &fields));
                self.externs.push(format!("struct {name}({})", fields.join(", ")));
            }
        }
    }

    fn host_class(&mut self, class: &str, name: &str, methods: Vec<String>) -> Vec<String> {
        let schema = &self.program.schema;
        let parent = schema.class(schema.classes.parent(class).unwrap_or("Object"));
        self.externs.push(format!("class {name}, a child of {parent}"));
        let mut stored = Vec::new();
        let mut properties = Vec::new();
        for variable in self.variables.remove(class).unwrap_or_default() {
            let declaration = variable.param.declaration(schema);
            let Storage::Property { is_written } = variable.storage else {
                self.externs.push(format!("variable {name}.{declaration}"));
                stored.push(declaration);
                continue;
            };
            self.externs.push(format!("property {name}.{declaration}"));
            let mut fields = vec![format!("type: {}", quoted(&schema.spell(&variable.param.ty)))];
            if is_written {
                fields.push("writable: true".to_owned());
            }
            properties.extend(ron::record(&quoted(&variable.param.name), &fields));
        }
        let members = [
            long_list("variables", &stored),
            section("properties", "{}", properties),
            section("methods", "{}", methods),
        ]
        .concat();
        let parent = format!("parent: {}", quoted(&parent));
        if members.is_empty() {
            ron::record(&quoted(name), &[parent])
        } else {
            block(&quoted(name), "()", [vec![parent + ","], members].concat())
        }
    }

    /// A signature as the report shows it.
    fn heading(&self, routine: &Routine) -> String {
        let results: Vec<String> = routine.results().map(|result| result.declaration(&self.program.schema)).collect();
        let results = if results.is_empty() { String::new() } else { format!(" -> ({})", results.join(", ")) };
        format!("{}({}){results}", routine.name, self.declarations(&routine.inputs).join(", "))
    }
}
