//! Reads the file that `export_blueprints.py` writes beside an export. It holds what Unreal keeps in the Blueprint's
//! generated class, and so leaves out of the export: defaults, components and timelines, and the rows of data tables.

use indexmap::IndexMap;

use super::model::Asset;
use super::objects::Object;
use super::paths::last_name;
use super::value::Value;
use crate::report::ReadError;
use crate::types::Ty;

/// The class of the file's outer object, which has the Blueprint's name.
const CLASS: &str = "BlueprintValues";

/// What Unreal appends to a component's name, to name the object that holds its defaults.
const TEMPLATE_SUFFIX: &str = "_GEN_VARIABLE";

pub fn is_class_values(object: &Object) -> bool {
    object.class == CLASS
}

/// Gives `values` to the blueprint that they are for.
pub fn attach<'t>(values: &'t Object, assets: &mut IndexMap<String, Asset<'t>>) -> Result<(), ReadError> {
    let name = values.name();
    let Some(asset) = assets.get_mut(name) else {
        let error = ReadError::new(&values.origin, format!("these are the values of `{name}`, which is not imported"));
        return Err(error.help("run `export_blueprints.py` again, which writes an export and its values together"));
    };
    for part in values.children.iter().flat_map(|child| &child.children).chain(&values.children) {
        asset.parts.insert(part.name(), part);
    }
    asset.defaults = values.children.iter().find(|child| child.name().starts_with("Default__"));
    if let Some(defaults) = asset.defaults {
        let properties = Properties::of(defaults);
        // Unreal writes only what differs from zero.
        for variable in &mut asset.variables {
            variable.value = Some(properties.text(&variable.name, &variable.ty).unwrap_or_default());
        }
    }
    Ok(())
}

impl<'t> Asset<'t> {
    /// The name and the template of each component that the text lists, in the text's order.
    pub fn components(&self) -> Vec<(&'t str, &'t Object)> {
        let parts = self.parts.iter().filter(|(_, part)| !part.class.is_empty());
        let mut components: Vec<_> =
            parts.filter_map(|(&name, &part)| Some((name.strip_suffix(TEMPLATE_SUFFIX)?, part))).collect();
        components.sort_by_key(|(_, template)| &template.origin);
        components
    }

    /// The data table at an asset's path, if the text holds its rows.
    pub fn data_table(&self, path: &str) -> Option<&'t Object> {
        self.parts.get(last_name(path)).copied().filter(|part| part.class == "DataTable")
    }
}

/// An object's properties by name. An array has a value for each element.
pub struct Properties<'t>(IndexMap<&'t str, Vec<&'t Value>>);

impl<'t> Properties<'t> {
    pub fn of(object: &'t Object) -> Self {
        let mut properties = IndexMap::<_, Vec<_>>::new();
        for (name, value) in &object.properties {
            properties.entry(name.as_str()).or_default().push(value);
        }
        Properties(properties)
    }

    pub fn names(&self) -> impl Iterator<Item = &'t str> {
        self.0.keys().copied()
    }

    /// A property's value, written as a pin's default is.
    pub fn text(&self, name: &str, ty: &Ty) -> Option<String> {
        let values = self.0.get(name)?;
        Some(match (ty, values[0]) {
            (Ty::Array(_), _) => {
                format!("({})", values.iter().map(|value| value.written()).collect::<Vec<_>>().join(","))
            }
            (_, Value::Text(text)) => text.clone(),
            (_, value) => value.written(),
        })
    }
}
