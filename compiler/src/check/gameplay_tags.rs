//! Constant text as a gameplay tag, a container of them or a query. Each tag in it must be declared.

use bpvm_vm::bytecode::TypeId;
use bpvm_vm::internal::tag_query;

use super::graph::{Operand, Source};
use crate::declare::gameplay_tags::{GameplayTags, is_none};
use crate::diagnostics::{Problem, Span};

/// Whether constant text can stand for a value of this type.
pub fn is_written_as_text(ty: TypeId) -> bool {
    matches!(ty, TypeId::GAMEPLAY_TAG | TypeId::GAMEPLAY_TAG_CONTAINER | TypeId::GAMEPLAY_TAG_QUERY)
}

/// Fails unless the text is a valid constant of the type.
pub fn require_valid(declared: &GameplayTags, text: &str, ty: TypeId, span: Span) -> Result<(), Problem> {
    let mut tags = Vec::new();
    match ty {
        _ if is_none(text) => {}
        TypeId::GAMEPLAY_TAG => tags.push(text),
        TypeId::GAMEPLAY_TAG_CONTAINER => tags.extend(listed(text)),
        _ => {
            let note = |tag, _| {
                tags.push(tag);
                false
            };
            tag_query::answer(text, note).map_err(|reason| {
                Problem::new(span, format!("this tag query is malformed: {reason}"))
                    .help("a query is written like `ALL(Status.Burning, NONE(Immune.Fire))`")
            })?;
        }
    }
    let Some(unknown) = tags.into_iter().find(|tag| declared.find(tag).is_none()) else { return Ok(()) };
    let problem = Problem::new(span, format!("there is no gameplay tag `{unknown}`"));
    Err(problem.suggest(unknown, declared.names()).help("declare it in a file's `gameplay_tags`"))
}

/// The constant that valid text stands for. A tag gets the spelling of its declaration.
pub fn constant(declared: &GameplayTags, text: &str, ty: TypeId) -> Operand {
    let spelled =
        || listed(text).filter_map(|tag| declared.find(tag).map(|name| &**name)).collect::<Vec<_>>().join(",");
    let source = match ty {
        _ if is_none(text) => Source::Default,
        TypeId::GAMEPLAY_TAG => Source::Text(spelled().into()),
        TypeId::GAMEPLAY_TAG_CONTAINER => Source::Converted(Operand::text(&spelled()).into()),
        _ => Source::Text(text.into()),
    };
    Operand::new(ty, source)
}

/// The tags in the text of a container.
fn listed(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim)
}
