//! Writes a game's exports as the graph file that mods are compiled against: declarations, with no graphs and no values.

use bpvm_vm::bytecode::{ClassId, Details, Exports, Right, Type};
use bpvm_vm::internal::ron::{Quoted, block, indented, section, strings};

use super::Listed;
use crate::declare::signature::{Pin, PinRole};
use crate::declare::symbols::{Callable, Home, Routine, RoutineKind, Symbols};
use crate::model::syntax::{File, Keyed, Table, Text};

pub fn render(files: &[File], symbols: &Symbols, exports: &Exports, listed: &Listed) -> String {
    let writer = Writer { symbols, exports };
    let constants = listed.constants.iter().map(|&id| Pin { default: None, ..symbols.constants[id].pin.clone() });
    let functions = || listed.functions.iter().map(|&id| &symbols.routines[id]);
    let described = functions().filter_map(|routine| Some((&*routine.name, symbols.details(routine.span)?)));
    let own = || exports.classes.keys().copied().filter(|&class| class >= symbols.first_own_class);
    let is_interface = |&class: &ClassId| symbols.types.code.classes[class].is_interface;
    let tags = files.iter().flat_map(|file| &file.gameplay_tags);
    let sections = [
        vec!["version: 1,".to_owned(), format!("exports_of: {},", Quoted(symbols.imports.main_name()))],
        section("gameplay_tags", "[]", tags.map(|tag| format!("{},", Quoted(tag))).collect()),
        section("enums", "{}", [writer.types(files, |file| &file.enums), writer.states()].concat()),
        section("structs", "{}", writer.types(files, |file| &file.structs)),
        section("constants", "[]", constants.map(|pin| format!("{},", Quoted(&writer.pin(&pin)))).collect()),
        section("interfaces", "{}", own().filter(is_interface).flat_map(|class| writer.interface(class)).collect()),
        section("functions", "{}", functions().map(|routine| writer.function(routine)).collect()),
        section(
            "blueprints",
            "{}",
            own().filter(|class| !is_interface(class)).flat_map(|class| writer.blueprint(class)).collect(),
        ),
        section("details", "{}", described.filter_map(details).collect()),
    ];
    let lines: Vec<String> = indented(sections.concat()).collect();
    format!("// What the game offers to mods. `bpvm exports` wrote this.\n(\n{}\n)\n", lines.join("\n"))
}

struct Writer<'w, 'a> {
    symbols: &'w Symbols<'a>,
    exports: &'w Exports,
}

impl<'w, 'a> Writer<'w, 'a> {
    /// The exported enums or structs, as they are written.
    fn types(&self, files: &[File], table: fn(&File) -> &Table<Vec<Text>>) -> Vec<String> {
        let is_exported = |entry: &&Keyed<_>| {
            self.symbols.type_names.exact(&entry.key).is_some_and(|(ty, _)| self.exports.types.contains(ty))
        };
        let line = |Keyed { key, value }: &Keyed<Vec<Text>>| {
            format!("{}: {},", Quoted(key), strings(&value.iter().map(|text| &**text).collect::<Vec<&str>>()))
        };
        files.iter().flat_map(table).filter(is_exported).map(line).collect()
    }

    /// The exported enums that hold the states of machines, which no file declares.
    fn states(&self) -> Vec<String> {
        let types = self.symbols.machines.keys().map(|&variable| self.symbols.fields[variable].pin.ty);
        let line = |ty| match &self.symbols.types[ty] {
            Type::Enum { name, variants } => Some(format!("{}: {},", Quoted(name), strings(variants))),
            _ => None,
        };
        types.filter(|ty| self.exports.types.contains(ty)).filter_map(line).collect()
    }

    fn interface(&self, class: ClassId) -> Vec<String> {
        let name = Quoted(self.symbols.class_name(class)).to_string();
        block(&name, "{}", self.routines(class).map(|routine| self.function(routine)).collect())
    }

    fn blueprint(&self, class: ClassId) -> Vec<String> {
        let symbols = self.symbols;
        let code = &symbols.types.code;
        let declared = &code.classes[class];
        let mut lines =
            vec![format!("parent: {},", Quoted(symbols.class_name(declared.parent.unwrap_or(ClassId::OBJECT))))];
        let interfaces = declared.interfaces.iter().filter(|interface| self.exports.classes.contains_key(interface));
        let interfaces: Vec<&str> = interfaces.map(|&interface| symbols.class_name(interface)).collect();
        if !interfaces.is_empty() {
            lines.push(format!("implements: {},", strings(&interfaces)));
        }
        if declared.is_abstract {
            lines.push("abstract: true,".to_owned());
        }
        let (mut variables, mut dispatchers, mut functions, mut events, mut described) = Default::default();
        let push = Vec::<String>::push;
        for (name, id) in symbols.classes[class].fields.iter().filter(|(_, id)| self.exports.fields.contains_key(id)) {
            let field = &symbols.fields[*id];
            match &field.params {
                Some(params) => push(&mut dispatchers, format!("{}: {},", Quoted(name), self.pins(params))),
                None => {
                    push(&mut variables, format!("{},", Quoted(&self.pin(&Pin { default: None, ..field.pin.clone() }))))
                }
            }
            let mut own = symbols.details(field.pin.span).cloned().unwrap_or_default();
            own.is_read_only |= self.exports.fields[id] == Right::Read;
            Vec::extend(&mut described, details((name, &own)));
        }
        for routine in self.routines(class) {
            let is_inherited = routine.method.is_some_and(|method| code.methods[method].owner != class);
            let name = Quoted(&routine.name);
            match routine.kind {
                RoutineKind::Event if is_inherited => {
                    let id = routine.name.replace('.', "_");
                    push(
                        &mut events,
                        format!("{}: (node: {}),", Quoted(&id), Quoted(&format!("Event {}", routine.name))),
                    );
                }
                RoutineKind::Event => {
                    let node = format!("CustomEvent {}", routine.name);
                    push(
                        &mut events,
                        format!("{name}: (node: {}, params: {}),", Quoted(&node), self.pins(&routine.inputs)),
                    );
                }
                _ => push(&mut functions, self.function(routine)),
            }
            // A variable of the same name has one entry with it.
            if symbols.classes[class].fields.exact(&routine.name).is_none() {
                Vec::extend(
                    &mut described,
                    symbols.details(routine.span).and_then(|own| details((&routine.name, own))),
                );
            }
        }
        lines.extend(section("variables", "[]", variables));
        for (key, entries) in
            [("dispatchers", dispatchers), ("functions", functions), ("graph", events), ("details", described)]
        {
            lines.extend(section(key, "{}", entries));
        }
        block(&Quoted(&declared.name).to_string(), "()", lines)
    }

    /// The exported events and functions that a class itself declares or overrides.
    fn routines(&self, class: ClassId) -> impl Iterator<Item = &'w Routine<'a>> {
        let Self { symbols, exports } = *self;
        symbols.classes[class].callables.iter().filter_map(move |(_, &callable)| {
            let Callable::Routine(id) = callable else { return None };
            let routine = &symbols.routines[id];
            (routine.home == Home::Class(class) && exports.methods.contains_key(&routine.method?)).then_some(routine)
        })
    }

    fn function(&self, routine: &Routine) -> String {
        let mut fields = Vec::new();
        if routine.pure {
            fields.push("pure: true".to_owned());
        }
        for (key, pins) in [("inputs", &routine.inputs), ("outputs", &routine.outputs)] {
            if !pins.is_empty() {
                fields.push(format!("{key}: {}", self.pins(pins)));
            }
        }
        format!("{}: ({}),", Quoted(&routine.name), fields.join(", "))
    }

    fn pins(&self, pins: &[Pin]) -> String {
        strings(&pins.iter().map(|pin| self.pin(pin)).collect::<Vec<_>>())
    }

    fn pin(&self, pin: &Pin) -> String {
        let by_ref = if pin.role == PinRole::Ref { "ref " } else { "" };
        let default = pin.default.as_ref().map(|text| format!(" = {}", text.trim())).unwrap_or_default();
        format!("{by_ref}{}: {}{default}", pin.name, self.symbols.types.code.spell(pin.ty))
    }
}

/// An entry of `details`, if there is anything in them that matters to a mod.
fn details((name, details): (&str, &Details)) -> Option<String> {
    let flags = [("read_only", details.is_read_only), ("abstract", details.is_abstract)];
    let mut fields: Vec<String> =
        flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| format!("{flag}: true")).collect();
    if !details.help.is_empty() {
        fields.push(format!("help: {}", Quoted(&details.help)));
    }
    (!fields.is_empty()).then(|| format!("{}: ({}),", Quoted(name), fields.join(", ")))
}
