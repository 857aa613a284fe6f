//! Format Text, and the way in which it writes values.

use indexmap::IndexMap;

use super::translator::{GraphTranslator, Translated};
use crate::draft::{Expr, Item, Notation};
use crate::naming::Namer;
use crate::types::Ty;

impl GraphTranslator<'_, '_> {
    pub(super) fn format_text(&mut self) -> Translated {
        let node = self.node();
        let format = node.input("Format")?;
        let pins = node.inputs().filter(|&(pin, _)| pin != format);
        let arguments: IndexMap<&str, Expr> =
            pins.map(|(pin, pin_info)| (&*pin_info.name, self.as_text(pin))).collect();
        let text = match self.read_exactly(format) {
            Expr::Text(format) => self.constant_format(&format, &arguments),
            format => {
                self.note_difference(
                    "the format is not constant, so each argument is put in by itself, even into an earlier one",
                );
                arguments.into_iter().fold(format, |text, (name, value)| {
                    self.call("Replace", [text, Expr::Text(format!("{{{name}}}")), value, Expr::Bool(true)])
                })
            }
        };
        self.set_first_output(text.typed(Ty::String))
    }

    pub(super) fn any_to_text(&mut self) -> Translated {
        let text = self.as_text(self.node().inputs().next()?.0);
        let text = self.call("ToString", [text]);
        self.set_first_output(text.typed(Ty::String))
    }

    /// The value of an input for a `String` pin, with numbers formatted as Unreal's text formats them.
    fn as_text(&mut self, pin: usize) -> Expr {
        let pin_info = self.pin(pin);
        // An argument that is not wired has no type, and is text.
        if !pin_info.is_wired_or_split() {
            self.ignore(pin);
            return Expr::Text(pin_info.value.clone());
        }
        let value = self.input(pin);
        let name = pin_info.ty.rank().map(|_| format!("Conv_{:?}ToText", pin_info.ty));
        let number = name.and_then(|name| self.library_value("KismetTextLibrary", &name, value.clone()));
        self.coerce(number.unwrap_or(value), &Ty::String)
    }

    /// Rewrites a constant format from Unreal's syntax, which escapes with a backtick, for bpvm's `Format` node.
    fn constant_format(&mut self, format: &str, arguments: &IndexMap<&str, Expr>) -> Expr {
        let mut text = String::new();
        let mut rest = format;
        let mut pins = IndexMap::<&str, (String, Expr)>::new();
        let mut names = Namer::of(["Format"]);
        let longest = arguments.keys().map(|name| name.len()).max().unwrap_or(0);
        while let Some(letter) = rest.chars().next() {
            rest = &rest[letter.len_utf8()..];
            let end = if letter == '{' { rest.bytes().take(longest + 1).position(|byte| byte == b'}') } else { None };
            let (key, value) = match (end.and_then(|end| arguments.get_key_value(&rest[..end])), letter) {
                (Some((&name, value)), _) => {
                    rest = &rest[name.len() + 1..];
                    if rest.starts_with('|') {
                        self.note_difference(format!(
                            "what follows `{{{name}}}|` is plain text, and chooses no plural or gender"
                        ));
                    }
                    (name, value.clone())
                }
                (None, '`') if rest.starts_with(['`', '}', '|']) => {
                    text += &rest[..1];
                    rest = &rest[1..];
                    continue;
                }
                (None, '`') if rest.starts_with('{') => {
                    rest = &rest[1..];
                    ("{Brace", Expr::Text("{".to_owned()))
                }
                (None, '{') => ("{Brace", Expr::Text("{".to_owned())),
                (None, _) => {
                    text.push(letter);
                    continue;
                }
            };
            let (name, _) = pins.entry(key).or_insert_with(|| (names.claim(key), value));
            text += &format!("{{{name}}}");
        }
        if pins.is_empty() {
            return Expr::Text(text);
        }
        let mut item = Item::standard("Format", Notation::Pure).with("Format", Expr::Text(text));
        item.inputs.extend(pins.into_values());
        self.add_value(item)
    }
}
