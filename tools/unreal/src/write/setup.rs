//! Writes the parts of a file that are neither graphs nor signatures: components, defaults, details and tables.

use super::program::ProgramWriter;
use super::ron::{self, block, quoted, section};
use crate::declare::{Body, Variable};
use crate::t3d::{Asset, AssetKind, COMPONENT, Details};

impl ProgramWriter<'_> {
    /// A blueprint's `components`, `defaults` and `tick`.
    pub(super) fn setup(&self, class: &str) -> Vec<String> {
        let Some(setup) = self.program.setups.get(class) else { return Vec::new() };
        let defaults = |values: &[(String, String)]| {
            ron::map("defaults", values.iter().map(|(name, value)| (name, quoted(value))))
        };
        let mut components = Vec::new();
        for component in &setup.components {
            let mut fields = vec![format!("class: {}", quoted(&self.program.schema.class(&component.class)))];
            fields.extend(defaults(&component.defaults));
            components.extend(ron::record(&quoted(&component.name), &fields));
        }
        let mut lines = section("components", "{}", components);
        lines.extend(ron::fields(defaults(&setup.defaults)));
        if !setup.tick.is_empty() {
            lines.extend(ron::record("tick", &setup.tick));
        }
        lines
    }

    /// The `details` of a blueprint's variables and functions.
    pub(super) fn details(&self, class: &str, variables: &[&Variable], bodies: &[Body]) -> Vec<String> {
        // The helper that finds a timer's event by name is outside the class, and names its functions.
        let is_searched = self.program.helpers.keys().any(|key| key.starts_with("EventNamed "));
        let mut lines = Vec::new();
        for variable in variables {
            lines.extend(entry(&variable.param.name, &variable.details));
        }
        for routine in bodies.iter().filter_map(|body| body.routine.as_ref()).filter(|routine| routine.owner == class) {
            let is_private = routine.details.is_private && !is_searched;
            lines.extend(entry(&routine.name, &Details { is_private, ..routine.details.clone() }));
        }
        section("details", "{}", lines)
    }

    pub(super) fn tables(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for table in self.program.tables.values() {
            let rows = table.rows.iter().flatten().map(|(name, row)| format!("{}: {row},", quoted(name)));
            let mut fields = vec![format!("row: {},", quoted(&self.program.schema.spell(&table.row)))];
            fields.extend(block("rows", "{}", rows.collect()));
            lines.extend(block(&quoted(&table.name), "()", fields));
        }
        section("tables", "{}", lines)
    }

    /// If the first blueprint is a component: an actor that holds it, so that the result runs by itself.
    pub(super) fn carrier(&self, assets: &[Asset]) -> Vec<String> {
        let schema = &self.program.schema;
        let first = assets.iter().find(|asset| asset.kind == AssetKind::Class);
        let Some(first) = first.filter(|first| schema.classes.inherits(&first.name, COMPONENT)) else {
            return Vec::new();
        };
        let class = quoted(&schema.class(&first.name));
        let name = schema.claim_type_name(&format!("{} Owner", first.name));
        ron::record(&quoted(&name), &[format!("components: {{{class}: (class: {class})}}")])
    }
}

fn entry(name: &str, details: &Details) -> Vec<String> {
    let flags = [("private", details.is_private), ("read_only", details.is_read_only)];
    let texts = [("category", &details.category), ("help", &details.help)];
    let mut fields: Vec<String> =
        flags.into_iter().filter(|&(_, is_set)| is_set).map(|(field, _)| format!("{field}: true")).collect();
    for (field, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
        fields.push(format!("{field}: {}", quoted(text)));
    }
    if fields.is_empty() { Vec::new() } else { ron::record(&quoted(name), &fields) }
}
