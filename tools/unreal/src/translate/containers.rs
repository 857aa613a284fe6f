//! Nodes that make containers and structs, and reach into them.

use foldhash::HashSet;

use super::translator::{GraphTranslator, Translated};
use super::variables::MAX_PATH;
use crate::declare::struct_pins;
use crate::draft::{Expr, Item, Notation, Typed};
use crate::t3d::Pin;
use crate::types::Ty;

impl GraphTranslator<'_, '_> {
    pub(super) fn make_container(&mut self) -> Translated {
        let node = self.node();
        let (output, Pin { ty, .. }) = node.outputs().next()?;
        let mut values = |start: &str| {
            let pins = node.inputs().filter(|(_, pin)| pin.name.starts_with(start));
            pins.map(|(pin, _)| self.input(pin)).collect::<Vec<_>>()
        };
        let (kind, columns) = match ty {
            _ if node.inputs().next().is_none() => return self.set_first_output(self.program.schema.zero(ty)),
            Ty::Array(item) => {
                let items = values("");
                let array = self.array(items, item);
                return self.set_first_output(array);
            }
            Ty::Set(item) => ("MakeSet", vec![("Item", values(""), item)]),
            Ty::Map(key, value) => ("MakeMap", vec![("Key", values("Key"), key), ("Value", values("Value"), value)]),
            _ => return None,
        };
        if self.ignores_case(output) && may_repeat(&columns[0].1) {
            let arrays = columns.into_iter().map(|(_, values, ty)| self.array(values, ty).expr).collect();
            let kind = if kind == "MakeSet" { "ToSetIgnoreCase" } else { "ToMapIgnoreCase" };
            let made = self.add_value(self.standard_item(kind, arrays));
            return self.set_first_output(made.typed(ty.clone()));
        }
        let mut inputs = Vec::new();
        for (name, values, ty) in columns {
            inputs.extend(
                self.unify(values, ty).into_iter().enumerate().map(|(at, expr)| (at, format!("{name}{at}"), expr)),
            );
        }
        inputs.sort_by_key(|&(at, ..)| at);
        let inputs = inputs.into_iter().map(|(_, name, expr)| (name, expr)).collect();
        let made = self.add_value(Item { inputs, ..Item::standard(kind, Notation::Call(kind.to_owned())) });
        self.set_first_output(made.typed(ty.clone()))
    }

    /// Whether Unreal ignores case in some part of the elements or keys of the container on this pin.
    pub(super) fn ignores_case(&self, pin: usize) -> bool {
        let pin = self.pin(pin);
        let mut pending = Vec::from_iter(pin.ty.leaves().first().copied());
        let mut seen = HashSet::default();
        while let Some(ty) = pending.pop() {
            if matches!(ty, Ty::String | Ty::Wildcard) {
                return true;
            }
            if seen.insert(ty) {
                pending.extend(self.program.schema.fields(ty).flat_map(|field| field.ty.leaves()));
            }
        }
        false
    }

    pub(super) fn array_element(&mut self) -> Translated {
        let node = self.node();
        let array = self.read_place(node.input("Array")?);
        let Ty::Array(item) = &array.ty else { return None };
        let index = self.read("Dimension 1", &Ty::Int)?;
        let is_copy = node.object.text("bReturnByRefDesired").eq_ignore_ascii_case("false");
        let is_shown = !node.outputs().any(|(pin, _)| node.is_linked(pin));
        let element = if is_copy || is_shown || array.expr.size() + index.size() >= MAX_PATH {
            self.call("ArrayGet", [array.expr, index])
        } else {
            Expr::Index(Box::new([array.expr, index]))
        };
        self.set_first_output(element.typed((**item).clone()))
    }

    pub(super) fn make_struct(&mut self) -> Translated {
        let (whole, fields) = struct_pins(self.node())?;
        let ty = &self.pin(whole).ty;
        let pins = fields.into_iter().map(|pin| (&*self.pin(pin).name, pin)).collect();
        let made = if self.node().is_linked(whole) || !self.program.schema.has_fields(ty) {
            self.make_from(ty, pins)
        } else {
            let given = self.field_values(ty, pins);
            self.add_value(self.make_item(ty, given)).typed(ty.clone())
        };
        self.set_output(whole, made);
        Some(())
    }

    pub(super) fn break_struct(&mut self) -> Translated {
        let (whole, fields) = struct_pins(self.node())?;
        let whole = self.read_place(whole);
        for pin in fields.into_iter().filter(|&pin| self.node().is_linked(pin)).collect::<Vec<_>>() {
            let field = self.field(whole.clone(), &self.pin(pin).name, &self.pin(pin).ty);
            self.set_output(pin, field);
        }
        Some(())
    }

    /// Sets the fields in a single assignment, so that all the inputs are read before any field changes.
    pub(super) fn set_fields(&mut self) -> Translated {
        let (whole, fields) = struct_pins(self.node())?;
        let whole = self.read_place(whole);
        let mut given =
            self.field_values(&whole.ty, fields.into_iter().map(|pin| (&*self.pin(pin).name, pin)).collect());
        let arguments = match given.iter().next() {
            Some((name, value)) if given.len() == 1 => vec![whole.expr.clone().member(name), value.clone()],
            Some(_) => {
                for field in self.program.schema.fields(&whole.ty) {
                    given.entry(field.name.clone()).or_insert_with(|| whole.expr.clone().member(&field.name));
                }
                vec![whole.expr.clone(), self.add_value(self.make_item(&whole.ty, given))]
            }
            None => vec![whole.expr.clone(), whole.expr.clone()],
        };
        self.add_step(self.standard_item("Assign", arguments).named("set fields"));
        self.set_first_output(whole);
        Some(())
    }
}

/// Whether two of these keys might differ in case alone.
fn may_repeat(keys: &[Typed]) -> bool {
    let mut seen = HashSet::default();
    let is_new = |key: &Typed| matches!(&key.expr, Expr::Text(text) if seen.insert(text.to_lowercase()));
    keys.len() > 1 && !keys.iter().all(is_new)
}
