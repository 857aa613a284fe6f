//! Nodes that make and test a `Text`, and choose the language. The nodes that take constant sources are the compiler's.

use super::outcome::{Outcome, give};
use super::signature::NativeBody::{ChangesWorld, Computes, ReadsWorld};
use crate::native::Call;
use crate::text::{encoding, is_language_tag};

/// The most bytes that the two lengths of an argument take in a stored text.
const LENGTHS_BYTES: usize = 42;

nodes! { "Text":
    /// A text that shows `Value` as it is, in every language. Braces in it mean nothing, so it is safe for what players type.
    "ToText(Value: String) -> Text" => Computes(|call| call.set_text(0, &encoding::verbatim(call.text(0))));
    /// A copy of `Text` in which `{Name}` shows `Value`. The argument `Count` also chooses a plural form.
    "WithArgument(Text: Text, Name: String, Value: String) -> Text" =>
        Computes(|call| with_argument(call, &encoding::verbatim(call.text(2)))),
        ("WithArgument(Text: Text, Name: String, Value: Text) -> Text", Computes(|call| with_argument(call, call.stored_text(2))));
    /// Whether a text has no source and no content.
    "TextIsEmpty(Text: Text) -> Bool" => Computes(|call| give(call, call.stored_text(0).is_empty()));
    /// Shows all texts in a language, such as `pt-BR`, from now on; an empty one means their sources. False if it is no such name.
    "!SetCurrentLanguage(Culture: String) -> Bool" as SetCurrentLanguage => ChangesWorld(set_language);
    /// The language that texts are shown in; empty until one is set.
    "GetCurrentLanguage() -> String" => ReadsWorld(language);
    /// The languages that the world has translations for.
    "GetLocalizedCultures() -> Array<String>" => ReadsWorld(languages);
}

fn with_argument(call: &mut Call<'_>, value: &str) -> Outcome {
    let text = call.stored_text(0);
    let name = call.text(1);
    let bytes = text.len() + name.len() + value.len() + LENGTHS_BYTES;
    call.work(text.len())?;
    call.need_scratch(bytes)?;
    call.build_text(0, bytes, |out| encoding::with_argument(text, name, value, out))
}

fn set_language(call: &mut Call<'_>) -> Outcome {
    let tag = call.text(0);
    let is_valid = is_language_tag(tag);
    if is_valid {
        call.set_language(tag);
    }
    give(call, is_valid)
}

fn language(call: &mut Call<'_>) -> Outcome {
    let tag = call.language().to_owned();
    call.set_text(0, &tag)
}

fn languages(call: &mut Call<'_>) -> Outcome {
    for tag in call.languages() {
        call.output_array(0).push_text(&tag)?;
    }
    Ok(())
}
