//! Spells the pins and signatures of host nodes, for messages and for the `externs` file.

use crate::bytecode::ExternKind;
use crate::marshal::Description;

/// Adds the type to a pin that is declared as `Name` or `Name = default`. One that has a type already stays as it is.
pub fn pin(declared: &str, ty: Description) -> String {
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
    exits: &[&str],
    outputs: &[String],
) -> String {
    let kind = kind.filter(|&kind| kind != ExternKind::Action).map(|kind| format!("{kind:?} ").to_lowercase());
    let outputs: Vec<String> =
        exits.iter().map(|exit| format!("{exit}: Exec")).chain(outputs.iter().cloned()).collect();
    let arrow = if outputs.is_empty() { "" } else { " -> " };
    format!("{}{name}({}){arrow}{}", kind.unwrap_or_default(), inputs.join(", "), outputs.join(", "))
}
