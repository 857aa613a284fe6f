//! Writes JSON that is safe inside a `<script>` element.

use serde::Serialize;

/// Escapes every `<`, so that the text can neither end the `<script>` element that holds it nor open a comment there.
pub fn json(value: &impl Serialize) -> String {
    let text = serde_json::to_string(value).expect("every key is a string");
    if text.contains('<') { text.replace('<', r"\u003c") } else { text }
}
