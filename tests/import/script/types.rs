//! How each version of Unreal spells a type and an object's path.

use super::split;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Dialect {
    /// Pins are objects, classes have short names, and paths have no quotes.
    Early,
    /// Pins are custom properties, and paths are `Class'"Path"'`.
    Ue4,
    /// Floats are `real`, and a path's class is a path too.
    Ue51,
    /// A whole path is in quotes, and headers have an `ExportPath`.
    Ue55,
}

const STRUCTS: [&str; 12] = [
    "Vector",
    "Vector2D",
    "Rotator",
    "Transform",
    "LinearColor",
    "Quat",
    "IntPoint",
    "IntVector",
    "Box",
    "Color",
    "Timespan",
    "DateTime",
];
const ENGINE_STRUCTS: [&str; 4] = ["HitResult", "TimerHandle", "LatentActionInfo", "Key"];
const SIMPLE: [&str; 10] = ["exec", "bool", "byte", "int", "int64", "string", "name", "text", "delegate", "wildcard"];

impl Dialect {
    pub const ALL: [Self; 4] = [Self::Early, Self::Ue4, Self::Ue51, Self::Ue55];

    /// `class` is written `Module.Class`.
    pub(super) fn reference(self, class: &str, path: &str) -> String {
        let short = split(class, ".").1.unwrap();
        match self {
            Self::Early => format!("{short}'{path}'"),
            Self::Ue4 => format!("{short}'\"{path}\"'"),
            Self::Ue51 => format!("/Script/{class}'\"{path}\"'"),
            Self::Ue55 => format!("\"/Script/{class}'{path}'\""),
        }
    }

    pub(super) fn path(self, name: &str) -> String {
        let (_, class, path) = object(name);
        self.reference(class, &path)
    }

    /// The fields of a pin's type that differ from their defaults. A script writes containers as `[int]`, `{int}` and
    /// `{string,int}`, a class as `class Actor`, and a reference with `&`.
    pub(super) fn fields(self, ty: &str) -> Vec<(&'static str, String)> {
        let bare = ty.trim_end_matches('&');
        let (item, value) = split(bare.trim_matches(['[', ']', '{', '}']), ",");
        let mut fields = self.terminal(item);
        if let Some(value) = value {
            let parts: Vec<_> =
                self.terminal(value).iter().map(|(key, value)| format!("Terminal{}={value}", &key[3..])).collect();
            fields.push(("PinValueType", format!("({})", parts.join(","))));
        }
        let container = match (bare.chars().next(), value) {
            (Some('['), _) => Some(("bIsArray", "Array")),
            (Some('{'), None) => Some(("bIsSet", "Set")),
            (Some('{'), Some(_)) => Some(("bIsMap", "Map")),
            _ => None,
        };
        fields.extend(container.map(|(flag, name)| match self {
            Self::Early => (flag, "True".to_owned()),
            _ => ("ContainerType", name.to_owned()),
        }));
        if bare != ty {
            fields.push(("bIsReference", "True".to_owned()));
        }
        fields
    }

    fn terminal(self, ty: &str) -> Vec<(&'static str, String)> {
        let (category, sub, name) = match ty {
            "float" | "float32" if self < Self::Ue51 => ("float", None, None),
            "float" => ("real", Some("double"), None),
            "float32" => ("real", Some("float"), None),
            "self" => ("object", Some("self"), None),
            _ if SIMPLE.contains(&ty) => (ty, None, None),
            _ => match split(ty, " ") {
                (category, Some(name)) => (category, None, Some(name)),
                _ => (object(ty).0, None, Some(ty)),
            },
        };
        let mut fields = vec![("PinCategory", format!("\"{category}\""))];
        fields.extend(sub.map(|sub| ("PinSubCategory", format!("\"{sub}\""))));
        fields.extend(name.map(|name| ("PinSubCategoryObject", self.path(name))));
        fields
    }
}

/// A name's pin category, class and path. Its prefix tells what it is, by Unreal's conventions.
pub fn object(name: &str) -> (&'static str, &'static str, String) {
    let asset = |suffix| format!("/Game/Tests/{name}.{name}{suffix}");
    let is_enum = name.starts_with('E') && name.chars().nth(1).is_some_and(char::is_uppercase);
    match split(name, "_").0 {
        "BP" => ("object", "Engine.BlueprintGeneratedClass", asset("_C")),
        "BPI" => ("interface", "Engine.BlueprintGeneratedClass", asset("_C")),
        "S" => ("struct", "Engine.UserDefinedStruct", asset("")),
        "E" => ("byte", "Engine.UserDefinedEnum", asset("")),
        "Object" => ("object", "CoreUObject.Class", "/Script/CoreUObject.Object".to_owned()),
        _ if is_enum => ("byte", "CoreUObject.Enum", format!("/Script/Engine.{name}")),
        _ if STRUCTS.contains(&name) => ("struct", "CoreUObject.ScriptStruct", format!("/Script/CoreUObject.{name}")),
        _ if name.starts_with("GameplayTag") => {
            ("struct", "CoreUObject.ScriptStruct", format!("/Script/GameplayTags.{name}"))
        }
        _ if ENGINE_STRUCTS.contains(&name) => ("struct", "CoreUObject.ScriptStruct", format!("/Script/Engine.{name}")),
        _ => ("object", "CoreUObject.Class", format!("/Script/Engine.{name}")),
    }
}
