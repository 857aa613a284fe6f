//! Turns the text of Unreal's default values into constant expressions.

use super::game_constants::time;
use super::schema::{Field, Schema};
use crate::draft::{Expr, Typed};
use crate::t3d::{Value, bare_path, class_name, is_blank};
use crate::types::Ty;

impl Schema<'_> {
    /// Parses Unreal's text for a value of type `ty`. `None` if a graph file cannot express it.
    pub fn constant(&self, ty: &Ty, text: &str) -> Option<Typed> {
        let expr = self.value(ty, &parse(ty, text))?;
        let ty = match (ty, &expr) {
            (Ty::Name, _) => Ty::String,
            (Ty::Byte, _) => Ty::Int,
            (Ty::Int64, Expr::Number(number)) if number.parse::<i32>().is_ok() => Ty::Int,
            (Ty::Class(_), _) if expr != Expr::none() && !self.classes.is_interface(class_name(text)) => {
                Ty::Class(class_name(text).into())
            }
            _ => ty.clone(),
        };
        Some(expr.typed(ty))
    }

    /// The default of a type.
    pub fn zero(&self, ty: &Ty) -> Typed {
        self.constant(ty, "").unwrap_or_else(|| Expr::Unset.typed(ty.clone()))
    }

    /// Whether `expr` is the type's default, and so can be left out.
    pub fn is_zero(&self, ty: &Ty, expr: &Expr) -> bool {
        // Enums and colours are always written out. Unreal's empty colour is transparent, while bpvm's is opaque black.
        let is_always_written =
            matches!(ty, Ty::Enum(_)) || matches!(ty, Ty::Struct(name) if matches!(&**name, "LinearColor" | "Color"));
        *expr == Expr::Unset || !is_always_written && self.zero(ty).expr == *expr
    }

    pub(super) fn value(&self, ty: &Ty, value: &Value) -> Option<Expr> {
        let text = value.text();
        let number = || if text.trim().is_empty() { Some(0.0) } else { float(text) };
        let integer = || text.trim().parse::<i64>().ok().or_else(|| number().map(|number| number as i64));
        let elements = || value.entries().iter().map(|(_, element)| element);
        Some(match ty {
            Ty::Bool => Expr::Bool(value.is_true()),
            Ty::Byte => Expr::number(integer()? as u8),
            Ty::Int => Expr::number(integer()? as i32),
            Ty::Int64 => Expr::number(integer()?),
            Ty::Float => Expr::Number(format!("{:?}", number()?)),
            Ty::Name if text.is_empty() => Expr::Text("None".to_owned()),
            Ty::String | Ty::Name => Expr::Text(text.to_owned()),
            Ty::Text => localised(value)?,
            Ty::Enum(_) => {
                let numbered = || self.enumeration(ty)?.variants.get_index(integer()?.try_into().ok()?);
                let variant = self.variant(ty, text).or_else(|| numbered().map(|(_, name)| &**name))?;
                Expr::Atom(format!("{}.{variant}", self.spell(ty)))
            }
            Ty::Object(_) | Ty::Class(_) | Ty::Delegate(_) if bare_path(text).is_empty() => Expr::none(),
            Ty::Class(_) => Expr::Atom(format!("Class({})", self.class(class_name(text)))),
            Ty::Struct(name) if Schema::is_built_in(name) => match &**name {
                "Timespan" | "DateTime" => time(name, value)?,
                "GameplayTag" => self.tag(value)?,
                "GameplayTagContainer" => self.tag_container(value)?,
                "GameplayTagQuery" => self.tag_query(value)?,
                _ => Expr::Atom(self.geometry(ty, name, value)?),
            },
            Ty::Struct(_) if self.has_fields(ty) && !value.entries().is_empty() => self.record(ty, value)?,
            _ if is_empty(value) && (value.entries().is_empty() || !ty.is_container()) => Expr::Unset,
            _ if value.entries().is_empty() => return None,
            Ty::Array(element) => Expr::Atom(format!("[{}]", self.list(elements().map(|value| (&**element, value)))?)),
            Ty::Set(element) => {
                Expr::Atom(format!("MakeSet({})", self.list(elements().map(|value| (&**element, value)))?))
            }
            Ty::Map(key, held) => {
                let pairs = elements().flat_map(|pair| [&**key, &**held].into_iter().zip(pair.entries()));
                let list = self.list(pairs.map(|(ty, (_, value))| (ty, value)))?;
                if elements().any(|pair| pair.entries().len() != 2) {
                    return None;
                }
                Expr::Atom(format!("MakeMap({list})"))
            }
            _ => return None,
        })
    }

    /// Spells the values, separated by commas.
    fn list<'v>(&self, values: impl Iterator<Item = (&'v Ty, &'v Value)>) -> Option<String> {
        let spell = |(ty, value): (&Ty, &Value)| match (self.value(ty, value)?, ty) {
            (Expr::Unset, Ty::Array(_)) => Some("[]".to_owned()),
            (Expr::Unset, Ty::Struct(name)) if &**name == "GameplayTagContainer" => Some("MakeSet()".to_owned()),
            (Expr::Unset, _) if self.has_fields(ty) => Some(format!("{}()", self.spell(ty))),
            (Expr::Unset, _) => None,
            (expr, _) => expr.spelling(),
        };
        Some(values.map(spell).collect::<Option<Vec<_>>>()?.join(", "))
    }

    /// A constant of a user-defined struct. A field that no node mentions is not in the schema, and is left out.
    fn record(&self, ty: &Ty, value: &Value) -> Option<Expr> {
        let given: foldhash::HashMap<&str, &Value> =
            value.entries().iter().filter_map(|(key, value)| Some((&*self.field(ty, key)?.name, value))).collect();
        let absent = Value::Text(String::new());
        let mut fields: Vec<_> =
            self.fields(ty).map(|Field { name, ty }| (ty, given.get(&**name).copied().unwrap_or(&absent))).collect();
        while fields.pop_if(|(_, value)| value.text().is_empty() && value.entries().is_empty()).is_some() {}
        Some(Expr::Atom(format!("{}({})", self.spell(ty), self.list(fields.into_iter())?)))
    }

    /// Spells a constant of a built-in struct, such as a vector. Unreal writes its fields by name or by position.
    fn geometry(&self, ty: &Ty, name: &str, value: &Value) -> Option<String> {
        let text = value.text().trim();
        if name == "Box" {
            let corner = |key| self.geometry(&Ty::structure("Vector"), "Vector", value.get(key));
            return Some(format!("Box({}, {})", corner("Min")?, corner("Max")?));
        } else if name == "Transform" {
            if text.is_empty() && value.entries().is_empty() {
                return Some("Transform()".to_owned());
            }
            let part = |name, value: &Value| self.geometry(&Ty::structure(name), name, value);
            let texts: Vec<Value> = text.split('|').map(|part| Value::Text(part.to_owned())).collect();
            let [location, rotation, scale] = match &texts[..] {
                [location, rotation, scale] => {
                    [part("Vector", location)?, part("Rotator", rotation)?, part("Vector", scale)?]
                }
                _ if value.entries().is_empty() => return None,
                _ => {
                    let location = part("Vector", value.get("Translation"))?;
                    let rotation = part("Quat", value.get("Rotation"))?;
                    let unit_scale = Value::Text("1,1,1".into());
                    let scale = value.get("Scale3D");
                    let scale = part("Vector", if scale.entries().is_empty() { &unit_scale } else { scale })?;
                    [location, format!("ToRotator({rotation})"), scale]
                }
            };
            return Some(format!("Transform({location}, {rotation}, {scale})"));
        }
        let mut given: Vec<(&str, &str)> = value.entries().iter().map(|(key, value)| (&**key, value.text())).collect();
        let words = text.split([',', ' ']).filter(|word| !word.is_empty());
        given.extend(words.map(|word| word.split_once('=').unwrap_or(("", word))));
        // Unreal writes a rotator's angles in another order than its pins have.
        let names: Vec<&str> = self.fields(ty).map(|field| &*field.name).collect();
        let written = if name == "Rotator" { vec!["Pitch", "Yaw", "Roll"] } else { names.clone() };
        let number = |field: &&str| {
            let named =
                given.iter().find(|(key, _)| !key.is_empty() && (field.starts_with(key) || key.ends_with(field)));
            let placed = || given.get(written.iter().position(|each| each == field)?).filter(|(key, _)| key.is_empty());
            let default = if *field == "W" { 1.0 } else { 0.0 };
            let number = named.or_else(placed).map_or(Some(default), |(_, text)| float(text))?;
            Some(match name {
                "Color" => (number as u8).to_string(),
                "IntPoint" | "IntVector" => (number as i32).to_string(),
                _ => short(number),
            })
        };
        let numbers: Option<Vec<String>> = names.iter().map(number).collect();
        Some(format!("{name}({})", numbers?.join(", ")))
    }
}

/// Takes apart Unreal's text for a value of type `ty`, if such a value has parts.
pub(super) fn parse(ty: &Ty, text: &str) -> Value {
    let is_localised =
        ["NSLOCTEXT(", "INVTEXT(", "LOCTEXT(", "LOCTABLE(", "LOCGEN_"].iter().any(|start| text.starts_with(start));
    let is_list = text.starts_with('(') && (ty.is_container() || matches!(ty, Ty::Struct(_)));
    let parsed = if is_localised || is_list { Value::parse(text) } else { None };
    parsed.unwrap_or_else(|| Value::Text(text.to_owned()))
}

/// A constant `Text`. Its namespace becomes the context.
fn localised(value: &Value) -> Option<Expr> {
    let literal = |text: &str| Expr::Text(text.to_owned()).spelling();
    let source = literal(value.text())?;
    Some(Expr::Atom(match (value, value.namespace()) {
        (Value::Call(name, _), _) if name == "INVTEXT" => format!("ToText({source})"),
        (_, "") => format!("Text({source})"),
        (_, context) => format!("Text({source}, {})", literal(context)?),
    }))
}

fn is_empty(value: &Value) -> bool {
    is_blank(value.text()) && value.entries().iter().all(|(_, value)| is_empty(value))
}

fn float(text: &str) -> Option<f64> {
    text.trim().trim_end_matches('f').parse().ok().filter(|number: &f64| number.is_finite())
}

/// Spells a number without a trailing `.0`, for a position that makes it a `Float` anyway.
fn short(number: f64) -> String {
    format!("{number:?}").trim_end_matches(".0").to_owned()
}
