//! Format Text, and the way in which it writes values.

use indexmap::IndexMap;

use super::plurals::split_plural;
use super::translator::{GraphTranslator, Translated};
use crate::draft::{Expr, Item, Notation, Typed};
use crate::naming::Namer;
use crate::t3d::Value;
use crate::types::Ty;

impl GraphTranslator<'_, '_> {
    pub(super) fn format_text(&mut self) -> Translated {
        let node = self.node();
        let format = node.input("Format")?;
        let pins = node.inputs().filter(|&(pin, _)| pin != format);
        let arguments: IndexMap<&str, Expr> =
            pins.map(|(pin, pin_info)| (&*pin_info.name, self.argument(pin))).collect();
        let format_pin = self.pin(format);
        if format_pin.is_wired_or_split() {
            let format = self.input(format);
            let text = self.wired_format(format, arguments);
            return self.set_first_output(text);
        }
        self.ignore(format);
        let written = format_pin.localised.as_deref().and_then(Value::parse);
        let text = self.constant_format(&format_pin.value, written.as_ref().map_or("", Value::namespace), &arguments);
        self.set_first_output(text.typed(Ty::Text))
    }

    /// Puts the arguments into a format that is known only at run time.
    fn wired_format(&mut self, format: Typed, arguments: IndexMap<&str, Expr>) -> Typed {
        let is_text = format.ty == Ty::Text;
        self.note_difference(if is_text {
            "the format is not constant, and takes no arguments if it was made from a string or is not translated"
        } else {
            "the format is not constant, so each argument is put in by itself, even into an earlier one"
        });
        let ty = if is_text { Ty::Text } else { Ty::String };
        let mut text = self.coerce_exact(format, &ty);
        for (name, value) in arguments {
            text = if is_text {
                self.call("WithArgument", [text, Expr::Text(name.to_owned()), value])
            } else {
                self.call("Replace", [text, Expr::Text(format!("{{{name}}}")), value, Expr::Bool(true)])
            };
        }
        text.typed(ty)
    }

    /// The value of an argument. A `Text` stays one, so that it is translated too.
    fn argument(&mut self, pin: usize) -> Expr {
        if self.pin(pin).ty == Ty::Text && self.pin(pin).is_wired_or_split() {
            return self.read_exactly(pin);
        }
        let value = self.as_text(pin);
        if value.is_literal() || self.pin(pin).ty.rank().is_some() { value } else { self.call("ToString", [value]) }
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

    /// Adds a `FormatText`, or a `PluralText` if a whole number chooses among the format's words.
    fn constant_format(&mut self, format: &str, context: &str, arguments: &IndexMap<&str, Expr>) -> Expr {
        let counted = split_plural(format).and_then(|forms| {
            let pin = self.node().input(forms.argument)?;
            matches!(self.pin(pin).ty, Ty::Byte | Ty::Int | Ty::Int64).then_some((forms, pin))
        });
        let mut placeholders = Placeholders { pins: IndexMap::new(), names: Namer::of(["Format", "Context"]) };
        let mut item = match counted {
            Some((forms, pin)) => {
                placeholders.names = Namer::of(["Singular", "Plural", "Count", "Context"]);
                let count = self.input(pin);
                Item::standard("PluralText", Notation::Pure)
                    .with("Singular", self.rewrite(&forms.singular, arguments, &mut placeholders))
                    .with("Plural", self.rewrite(&forms.plural, arguments, &mut placeholders))
                    .with("Count", self.coerce(count, &Ty::Int64))
            }
            None => Item::standard("FormatText", Notation::Pure)
                .with("Format", self.rewrite(format, arguments, &mut placeholders)),
        };
        item.inputs.extend(placeholders.pins.into_values());
        if !context.is_empty() {
            item = item.with("Context", Expr::Text(context.to_owned()));
        }
        self.add_value(item)
    }

    /// Rewrites a constant format from Unreal's syntax, which escapes with a backtick, to bpvm's.
    fn rewrite<'a>(
        &mut self,
        format: &str,
        arguments: &IndexMap<&'a str, Expr>,
        placeholders: &mut Placeholders<'a>,
    ) -> Expr {
        let Placeholders { pins, names } = placeholders;
        let mut text = String::new();
        let mut rest = format;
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
        Expr::Text(text)
    }
}

/// The inputs that a format's placeholders need.
struct Placeholders<'a> {
    /// The name and value of each input, by the name of Unreal's argument.
    pins: IndexMap<&'a str, (String, Expr)>,
    names: Namer,
}
