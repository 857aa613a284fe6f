//! Gives a value of a table the type of its field.
//!
//! Structs and containers are taken apart here. A single value becomes a literal, which is converted as an entry of a node's
//! `values` is. So a cell can hold whatever can be typed into a pin.

use bpvm_vm::bytecode::{Type, TypeId};
use bpvm_vm::internal::{parse_date_time, parse_timespan};
use smallvec::SmallVec;

use super::numbers::{Mark, Notation};
use crate::check::builder::Builder;
use crate::check::details::require_in_range;
use crate::check::gameplay_tags;
use crate::check::graph::{Input, NodeId, Operand, Source};
use crate::check::text::{translatable, untranslated};
use crate::check::wire::value;
use crate::declare::signature::Pin;
use crate::declare::types::UNKNOWN;
use crate::declare::uses::Referent;
use crate::diagnostics::{Problem, Span};
use crate::model::datum::{Datum, DatumKind, Entry, entries, row};
use crate::model::syntax::{Literal, Text, Value, Word};
use crate::names::loosely_equal;

/// A spreadsheet saves its Booleans in its user's language.
const TRUE: [&str; 9] = ["true", "yes", "y", "1", "wahr", "vrai", "verdadero", "verdadeiro", "vero"];
const FALSE: [&str; 7] = ["false", "no", "n", "0", "falsch", "faux", "falso"];

/// What Unreal writes around a text that can be translated. The last argument is the text.
const TEXT_MACROS: [&str; 3] = ["NSLOCTEXT", "LOCTEXT", "INVTEXT"];

/// Inside a list, a comma separates, so it is never a decimal one.
const IN_A_LIST: Notation = Notation::Stated(Mark::Point);

pub struct ValueReader<'r, 'b, 'a> {
    pub builder: &'r mut Builder<'b, 'a>,
    /// How a cell that is one number is written.
    pub notation: Notation,
    /// The nodes of the expressions among the values so far.
    pub steps: SmallVec<[NodeId; 4]>,
}

impl<'r, 'b, 'a> ValueReader<'r, 'b, 'a> {
    pub fn new(builder: &'r mut Builder<'b, 'a>) -> Self {
        ValueReader { builder, notation: IN_A_LIST, steps: SmallVec::new() }
    }

    pub fn is_number(&self, ty: TypeId) -> bool {
        matches!(self.builder.symbols.types[ty], Type::Byte | Type::Int | Type::Int64 | Type::Float)
    }

    /// Reads a row in RON.
    pub fn ron(&mut self, text: &Text, ty: TypeId) -> Result<Operand, Problem> {
        self.outermost(text, row(text), &Pin::new("Row", ty))
    }

    /// Reads a cell of a spreadsheet.
    pub fn cell(&mut self, cell: &Text, pin: &Pin) -> Result<Operand, Problem> {
        let value = self.any_cell(cell, pin)?;
        require_in_range(self.builder, pin, &value, cell.span)?;
        Ok(value)
    }

    /// Like [`Self::cell`], whatever the range of its field.
    fn any_cell(&mut self, cell: &Text, pin: &Pin) -> Result<Operand, Problem> {
        if let Some(time) = time(cell, pin.ty) {
            return Ok(time);
        }
        let is_text_macro = cell.split_once('(').is_some_and(|(name, _)| TEXT_MACROS.contains(&name));
        if !is_text_macro && !self.has_parts(pin.ty) {
            let word = if matches!(pin.ty, TypeId::STRING | TypeId::TEXT) { cell.word() } else { cell.slice(cell) };
            return self.single(word, pin, self.notation);
        }
        let has_digits_around_comma = cell
            .as_bytes()
            .array_windows()
            .any(|[a, comma, b]| a.is_ascii_digit() && *comma == b',' && b.is_ascii_digit());
        if has_digits_around_comma && !self.notation.has_point() && !cell.contains(['(', '[', '{', '=', ':']) {
            let problem = Problem::new(cell.span, "a comma here could be a decimal one, or could separate two numbers");
            return Err(problem.help("write a list in brackets and with decimal points, as in `(1.5, 2)`"));
        }
        self.outermost(cell, entries(cell)?, pin)
    }

    /// Whether a value of the type is written as several. One that plain text converts to is not.
    fn has_parts(&self, ty: TypeId) -> bool {
        let types = &self.builder.symbols.types;
        let is_compound = matches!(types[ty], Type::Struct { .. } | Type::Array(_) | Type::Set(_) | Type::Map(..));
        is_compound && !matches!(ty, TypeId::TEXT | TypeId::GAMEPLAY_TAG_QUERY) && !types.converts(TypeId::STRING, ty)
    }

    /// Reads the entries of a whole text, whose outermost brackets may be left out.
    fn outermost(&mut self, text: &Text, entries: Vec<Entry>, pin: &Pin) -> Result<Operand, Problem> {
        match &entries[..] {
            [Entry { key: None, value }] => self.datum(value, pin),
            _ => self.group(text.span, &entries, pin),
        }
    }

    fn datum(&mut self, datum: &Datum, pin: &Pin) -> Result<Operand, Problem> {
        let span = datum.written.span;
        self.builder.problems.spend(1 + self.builder.symbols.types.code.types.width(pin.ty) / 4, span);
        if pin.ty == UNKNOWN || self.builder.problems.is_full() {
            return Ok(Operand::UNKNOWN);
        }
        match &datum.kind {
            DatumKind::Number(decimal) if self.is_number(pin.ty) => self.alone(Word { text: decimal, span }, pin),
            DatumKind::Bare | DatumKind::Number(_) | DatumKind::None => self.alone(datum.written, pin),
            DatumKind::Quoted(text) => self.alone(Word { text, span }, pin),
            DatumKind::Group("", entries) => self.group(span, entries, pin),
            DatumKind::Group(name, entries)
                if pin.ty == TypeId::TEXT
                    && let Some(text) = text_macro(name, entries) =>
            {
                Ok(text)
            }
            DatumKind::Group(name, entries) if TEXT_MACROS.contains(name) && !entries.is_empty() => {
                self.datum(&entries[entries.len() - 1].value, pin)
            }
            DatumKind::Group(name, entries)
                if pin.ty != TypeId::TEXT && loosely_equal(name, &self.builder.symbols.types.spell(pin.ty)) =>
            {
                self.builder.symbols.uses.note(start_of(datum.written, name), Referent::Type(pin.ty));
                self.group(span, entries, pin)
            }
            DatumKind::Group(..) => {
                let expression = Text::new(datum.written.text, span);
                let input = self.builder.constant(&expression, pin, pin.ty);
                Ok(self.keep(input))
            }
        }
    }

    /// Reads a value that has no brackets. It may be the one item of a container, or the one field of a struct.
    fn alone(&mut self, word: Word, pin: &Pin) -> Result<Operand, Problem> {
        if word.text.is_empty() {
            return Ok(Operand::new(pin.ty, Source::Default));
        } else if !self.has_parts(pin.ty) || pin.ty == TypeId::GAMEPLAY_TAG {
            return self.single(word, pin, IN_A_LIST);
        } else if let TypeId::TIMESPAN | TypeId::DATE_TIME = pin.ty {
            let example = if pin.ty == TypeId::TIMESPAN { "01:30:00" } else { "2001-02-03 04:05:06" };
            return time(word.text, pin.ty)
                .ok_or_else(|| self.mismatch(word.span, pin, &format!("this is not like `{example}`")));
        }
        let symbols = &self.builder.symbols;
        let part = match (&symbols.types[pin.ty], symbols.structs.get(&pin.ty).map(|found| &found.fields[..])) {
            (&(Type::Array(item) | Type::Set(item)), _) => Pin::new(pin.name.clone(), item),
            // A struct may hold itself in a container, which would never end.
            (_, Some([field])) if !self.has_parts(field.ty) => field.clone(),
            _ => return Err(self.mismatch(word.span, pin, "this is one value")),
        };
        Ok(Operand::new(pin.ty, Source::Composite([self.alone(word, &part)?].into())))
    }

    fn single(&mut self, word: Word, pin: &Pin, notation: Notation) -> Result<Operand, Problem> {
        let Word { text, span } = word;
        let literal = match self.builder.symbols.types[pin.ty] {
            _ if pin.ty == UNKNOWN => return Ok(Operand::UNKNOWN),
            Type::Bool => Literal::Bool(boolean(word)?),
            Type::Float => Literal::Float(notation.float(word)?),
            Type::Byte | Type::Int | Type::Int64 => Literal::Integer(notation.integer(word)?),
            Type::Enum { .. } => {
                let (qualifier, variant) = text.rsplit_once([':', '.']).unwrap_or(("", text));
                self.note_qualifier(start_of(word, qualifier.trim_end_matches(':')), pin.ty);
                Literal::Text(variant.into())
            }
            Type::Class(_) => Literal::Text(class_name(text).into()),
            Type::Object(_) | Type::Delegate(_) if text == "None" => return Ok(Operand::new(pin.ty, Source::Default)),
            Type::Object(_) | Type::Delegate(_) | Type::Handle { .. } => {
                let problem = self.mismatch(span, pin, "a table is made before there are any");
                return Err(problem.help("leave it empty; a table can hold a `Class`"));
            }
            _ => Literal::Text(text.into()),
        };
        if pin.ty == TypeId::INT && matches!(literal, Literal::Integer(number) if i32::try_from(number).is_err()) {
            return Err(self.mismatch(span, pin, "this number needs an `Int64`"));
        }
        let input = self.builder.converter().argument(value(&Value::new(literal, span)), pin, pin.ty)?;
        Ok(self.keep(input))
    }

    /// What comes before a variant is not checked, but it is a use of the enum if it is spelled like that.
    fn note_qualifier(&self, qualifier: Word, ty: TypeId) {
        let symbols = &self.builder.symbols;
        if symbols.uses.is_recording() && loosely_equal(qualifier.text, &symbols.types.spell(ty)) {
            symbols.uses.note(qualifier, Referent::Type(ty));
        }
    }

    fn group(&mut self, span: Span, entries: &[Entry], pin: &Pin) -> Result<Operand, Problem> {
        let part = |ty| Pin::new(pin.name.clone(), ty);
        let mut parts = Vec::new();
        match self.builder.symbols.types[pin.ty] {
            Type::Struct { .. } if pin.ty != TypeId::TEXT => return self.fields(entries, pin.ty),
            // Unreal's container of tags is a struct of one field.
            _ if let (TypeId::GAMEPLAY_TAG_CONTAINER, [Entry { key: Some(key), value }]) = (pin.ty, entries)
                && key.written.text == "GameplayTags" =>
            {
                return self.datum(value, pin);
            }
            Type::Array(item) | Type::Set(item) => {
                for entry in entries {
                    if let Some(key) = &entry.key {
                        return Err(self.mismatch(key.written.span, pin, "this item has a key"));
                    }
                    parts.push(self.datum(&entry.value, &part(item))?);
                }
            }
            Type::Map(key_type, value_type) => {
                for entry in entries {
                    let lacks_key = || self.mismatch(entry.value.written.span, pin, "this value has no key");
                    let (key, value) = pair(entry).ok_or_else(lacks_key)?;
                    parts.push(self.datum(key, &part(key_type))?);
                    parts.push(self.datum(value, &part(value_type))?);
                }
            }
            _ => return Err(self.mismatch(span, pin, "this is a list")),
        }
        Ok(Operand::new(pin.ty, Source::Composite(parts.into())))
    }

    /// Reads a struct, whose fields are given by name or in order.
    fn fields(&mut self, entries: &[Entry], ty: TypeId) -> Result<Operand, Problem> {
        let mut given = vec![None; self.builder.symbols.structs[&ty].fields.len()];
        for (position, Entry { key, value }) in entries.iter().enumerate() {
            let declared = &self.builder.symbols.structs[&ty];
            let refused = |at: &Datum, what: String| {
                Problem::new(at.written.span, format!("`{}` {what}", self.builder.symbols.types.spell(ty)))
            };
            let index = match key {
                None if position < given.len() => position,
                None => return Err(refused(value, format!("has only {} fields", given.len()))),
                Some(key) => {
                    let name = key.word().unwrap_or(key.written).text;
                    let found = declared.names.find(name).or_else(|| declared.names.find(own_field_name(name))).one();
                    *found.ok_or_else(|| {
                        refused(key, format!("has no field `{name}`")).choices(
                            name,
                            "its fields are",
                            declared.names.names(),
                        )
                    })?
                }
            };
            let field = declared.fields[index].clone();
            if let Some(key) = key {
                self.builder.symbols.uses.note(key.word().unwrap_or(key.written), Referent::Part(ty, index));
            }
            if given[index].is_some() {
                return Err(Problem::new(value.written.span, format!("`{}` is given twice", field.name)));
            } else if !self.is_left_out(value, field.ty) {
                let operand = self.datum(value, &field)?;
                require_in_range(self.builder, &field, &operand, value.written.span)?;
                if let (TypeId::GAMEPLAY_TAG, Source::Text(tag)) = (ty, &operand.source) {
                    gameplay_tags::require_valid(&self.builder.symbols.gameplay_tags, tag, ty, value.written.span)?;
                }
                given[index] = Some(operand);
            }
        }
        Ok(self.structure(ty, given))
    }

    /// Whether a field keeps its default: its value is empty, or is a `None` that cannot be a name or a text.
    fn is_left_out(&self, value: &Datum, ty: TypeId) -> bool {
        let takes_no_word = self.is_number(ty)
            || ty == TypeId::BOOL
            || (self.has_parts(ty)
                && ty != TypeId::GAMEPLAY_TAG
                && !matches!(self.builder.symbols.types[ty], Type::Array(_) | Type::Set(_)));
        value.written.text.is_empty() || (matches!(value.kind, DatumKind::None) && takes_no_word)
    }

    /// A struct of the fields that are given. The others take their defaults.
    pub fn structure(&mut self, ty: TypeId, given: Vec<Option<Operand>>) -> Operand {
        self.builder.problems.spend(self.builder.symbols.types.code.types.width(ty) / 2, self.builder.subject.span);
        let field = |(given, pin): (Option<Operand>, &Pin)| {
            given.unwrap_or(Operand::new(pin.ty, if pin.default.is_some() { Source::Absent } else { Source::Default }))
        };
        let fields = given.into_iter().zip(&self.builder.symbols.structs[&ty].fields).map(field);
        Operand::new(ty, Source::Composite(fields.collect()))
    }

    fn keep(&mut self, input: Input) -> Operand {
        self.steps.extend(input.steps);
        input.operand
    }

    fn mismatch(&self, span: Span, pin: &Pin, found: &str) -> Problem {
        Problem::new(
            span,
            format!("`{}` takes {}, but {found}", pin.name, self.builder.symbols.types.spell_one(pin.ty)),
        )
    }
}

/// `text`, with which `whole` starts, as a name. Where `whole` is in quotes, it keeps the span of all that.
fn start_of<'a>(whole: Word, text: &'a str) -> Word<'a> {
    let range = whole.span.range();
    let end = if range.len() == whole.text.len() { range.start + text.len() } else { range.end };
    Word { text, span: Span::new(whole.span.file, range.start..end) }
}

/// The constant that `Text(..)` or one of Unreal's macros stands for. A namespace becomes the context.
fn text_macro(name: &str, entries: &[Entry]) -> Option<Operand> {
    match (name, entries) {
        ("NSLOCTEXT", [namespace, _, source]) => {
            Some(translatable(namespace.value.word()?.text, source.value.word()?.text))
        }
        ("Text", [source]) => Some(translatable("", source.value.word()?.text)),
        ("Text", [source, context]) => Some(translatable(context.value.word()?.text, source.value.word()?.text)),
        ("INVTEXT", [text]) => Some(untranslated(text.value.word()?.text)),
        _ => None,
    }
}

/// The `Timespan` or `DateTime` that the text spells, if `ty` is one of those.
fn time(text: &str, ty: TypeId) -> Option<Operand> {
    let ticks = match ty {
        TypeId::TIMESPAN => parse_timespan(text)?,
        TypeId::DATE_TIME => parse_date_time(text)?,
        _ => return None,
    };
    Some(Operand::new(ty, Source::Composite([Operand::bits(TypeId::INT64, ticks)].into())))
}

fn boolean(Word { text, span }: Word) -> Result<bool, Problem> {
    let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_among(&TRUE) || is_among(&FALSE) {
        return Ok(is_among(&TRUE));
    }
    Err(Problem::new(span, format!("`{text}` is neither `true` nor `false`")))
}

/// The key and value of a map's entry. Unreal writes them as `(key, value)`.
fn pair<'e, 'a>(entry: &'e Entry<'a>) -> Option<(&'e Datum<'a>, &'e Datum<'a>)> {
    match (&entry.key, &entry.value.kind) {
        (Some(key), _) => Some((key, &entry.value)),
        (None, DatumKind::Group("", both)) => match &both[..] {
            [Entry { key: None, value: key }, Entry { key: None, value }] => Some((key, value)),
            _ => None,
        },
        _ => None,
    }
}

/// The name of a class, which Unreal writes as a path such as `BlueprintGeneratedClass'/Game/Ogre.Ogre_C'`.
fn class_name(text: &str) -> &str {
    let Some((_, name)) = text.rsplit_once('.').filter(|_| text.contains('/')) else { return text };
    let name = name.trim_end_matches(['\'', '"']);
    name.strip_suffix("_C").unwrap_or(name)
}

/// The field of a `Transform` that has another name in Unreal.
fn own_field_name(name: &str) -> &str {
    match name {
        "Translation" => "Location",
        "Scale3D" => "Scale",
        _ => name,
    }
}
