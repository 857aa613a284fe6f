//! Spells the pins and signatures of host nodes, for messages and for the `externs` file.

use crate::bytecode::ExternKind;
use crate::marshal::Description;

/// What comes before the name of a pin that the node changes.
pub const REF: &str = "ref ";

/// Adds the type to a pin that is declared as `Name` or `Name = default`, unless it has one, and `ref` if the node changes it.
pub fn pin(declared: &str, ty: Description) -> String {
    if ty.is_ref() {
        return REF.to_owned() + &pin(declared.trim_start().trim_start_matches(REF), ty.unreferenced());
    }
    let (name, default) = declared.split_at(declared.find('=').unwrap_or(declared.len()));
    if name.contains(':') {
        declared.to_owned()
    } else {
        format!("{}: {ty} {default}", name.trim()).trim_end().to_owned()
    }
}

/// Spells a signature, such as `latent MoveTo(Goal: Vector) -> ReturnValue: Bool`.
pub fn signature(
    name: &str,
    kind: Option<ExternKind>,
    inputs: &[String],
    exits: &[String],
    outputs: &[String],
) -> String {
    let kind = kind.filter(|&kind| kind != ExternKind::Action).map(|kind| format!("{kind:?} ").to_lowercase());
    let outputs: Vec<String> =
        exits.iter().map(|exit| format!("{exit}: Exec")).chain(outputs.iter().cloned()).collect();
    let arrow = if outputs.is_empty() { "" } else { " -> " };
    format!("{}{name}({}){arrow}{}", kind.unwrap_or_default(), inputs.join(", "), outputs.join(", "))
}
