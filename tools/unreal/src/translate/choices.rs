//! Switches, selects, and the other nodes that tell the variants of an enum apart.

use foldhash::HashSet;

use super::translator::{GraphTranslator, Translated};
use crate::draft::{Expr, Item, Notation, Typed};
use crate::naming::folded;
use crate::t3d::{Pin, last_name};
use crate::types::Ty;
use bpvm_compiler::names::fold_case;
use bpvm_compiler::names::number_after;

impl GraphTranslator<'_, '_> {
    pub(super) fn switch(&mut self) -> Translated {
        let node = self.node();
        let pin = node.input("Selection")?;
        let ty = &self.pin(pin).ty;
        for (pin, _) in node.inputs().filter(|(_, pin_info)| pin_info.name.starts_with("NotEqual")) {
            self.ignore(pin);
        }
        let is_default = |&(_, pin_info): &(usize, &Pin)| pin_info.name == "Default" && node.class != "SwitchEnum";
        let default = node.exec(true).find(is_default).map(|(pin, _)| pin);
        let respects_case = node.object.get("bIsCaseSensitive").is_true() || node.input("NotEqual_StrStr").is_some();
        let ignores_case = *ty == Ty::String && !respects_case;
        let has_default = default.is_some_and(|pin| node.is_linked(pin));
        let mut cases = Vec::new();
        for (pin, pin_info) in
            node.exec(true).filter(|&(pin, _)| Some(pin) != default && (has_default || node.is_linked(pin)))
        {
            let key = match ty {
                Ty::Enum(_) => self.program.schema.variant(ty, &pin_info.name)?.to_owned(),
                Ty::String if ignores_case => pin_info.name.to_lowercase(),
                Ty::String | Ty::Name => pin_info.name.clone(),
                Ty::Struct(_) => self.program.schema.declare_tag(&pin_info.name)?.to_owned(),
                _ => pin_info.name.trim().parse::<i32>().ok()?.to_string(),
            };
            cases.push((pin, key));
        }
        // When several cases are equal, Unreal takes the first.
        let mut seen = HashSet::default();
        cases.retain(|(_, key)| seen.insert(if *ty == Ty::Name { fold_case(key).collect() } else { key.clone() }));
        let mut selection = self.read_exactly(pin);
        if ignores_case {
            selection = self.call("ToLower", [selection]);
        }
        // Some keys cannot be the name of an exec pin. Then switch on the key's index in an array.
        if cases.iter().any(|(_, key)| folded(key) == "default" || key.is_empty() || key.trim() != key) {
            let key = |(pin, key): &(usize, String)| match ty {
                Ty::Enum(_) => self.program.schema.constant(ty, &self.pin(*pin).name),
                _ => Some(Expr::Text(key.clone()).typed(Ty::String)),
            };
            let keys = self.array(cases.iter().map(key).collect::<Option<_>>()?, ty).expr;
            selection = self.call("ArrayFind", [keys, selection]);
            for (at, (_, key)) in cases.iter_mut().enumerate() {
                *key = at.to_string();
            }
        }
        let item = self.add(Item::standard("Switch", Notation::Impure).with("Selection", selection));
        self.map_first_exec_input(item);
        let mut nothing = None;
        for (pin, key) in cases {
            if node.is_linked(pin) {
                self.map_exec_output(item, &key, pin);
            } else {
                let nothing = *nothing.get_or_insert_with(|| self.add_no_op());
                self.link_items(item, &key, nothing);
            }
        }
        if let Some(pin) = default {
            self.map_exec_output(item, "Default", pin);
        }
        Some(())
    }

    pub(super) fn select_node(&mut self) -> Translated {
        let node = self.node();
        let index = node.input("Index")?;
        let (output, Pin { ty, .. }) = node.outputs().next()?;
        let mut options: Vec<_> = node.inputs().filter(|&(pin, _)| pin != index).collect();
        options.sort_by_key(|(_, pin)| (pin.name == "True", number_after("Option", &pin.name)));
        let chooser = self.read_exactly(index);
        let index_type = &self.pin(index).ty;
        let mut values: Vec<Typed> = options.iter().map(|&(pin, _)| self.input(pin)).collect();
        let delegate = values.iter().find(|value| matches!(value.ty, Ty::Delegate(_)) && value.expr != Expr::none());
        let ty = delegate.map_or(ty, |value| &value.ty).clone();
        let is_exhaustive = match self.program.schema.enumeration(index_type) {
            Some(definition) => definition.variants.len() == options.len(),
            None => *index_type == Ty::Bool,
        };
        if !is_exhaustive {
            values.push(self.program.schema.zero(&ty));
        }
        // The selects nest from the last option outward, and the innermost must fix the result's type.
        values.reverse();
        let inner = values.split_off(values.len().min(2));
        let mut arms = self.unify(values, &ty);
        arms.extend(inner.into_iter().map(|value| self.coerce_operand(value, &ty)));
        let mut arms = arms.into_iter();
        let mut chosen = arms.next()?;
        for (at, arm) in (0..arms.len()).rev().zip(arms) {
            let key = match index_type {
                Ty::Bool => {
                    chosen = self.select(chooser.clone(), chosen, arm);
                    continue;
                }
                Ty::Enum(_) => self.program.schema.constant(index_type, &options[at].1.name)?.expr,
                _ => Expr::number(at),
            };
            let condition = self.binary("Equal", chooser.clone(), key);
            chosen = self.select(condition, arm, chosen);
        }
        self.set_output(output, chosen.typed(ty));
        Some(())
    }

    pub(super) fn compare_variants(&mut self) -> Translated {
        let node = self.node();
        let a = node.input("A")?;
        let b = node.input("B")?;
        let values = vec![self.input(a), self.input(b)];
        let [a, b] = <[Expr; 2]>::try_from(self.unify(values, &self.pin(a).ty)).ok()?;
        let result = self.binary(if node.class == "EnumEquality" { "Equal" } else { "NotEqual" }, a, b);
        self.set_first_output(result.typed(Ty::Bool))
    }

    /// Translates the count of an enum's variants to a constant. Unless some node lists them all, it is left to the
    /// host.
    pub(super) fn count_variants(&mut self) -> Translated {
        let ty = Ty::Enum(last_name(self.node().object.text("Enum")).into());
        let count = self.program.schema.enumeration(&ty).filter(|definition| definition.is_complete)?.variants.len();
        self.set_first_output(Expr::number(count).typed(Ty::Int))
    }

    pub(super) fn variant_name(&mut self) -> Translated {
        let (pin, pin_info) = self.node().inputs().next()?;
        let is_unnamed = |name: &String| name.starts_with("NewEnumerator");
        if self
            .program
            .schema
            .enumeration(&pin_info.ty)
            .is_some_and(|definition| definition.variants.values().any(is_unnamed))
        {
            self.note_difference("the text does not say what the editor calls each variant");
        }
        let variant = self.read_exactly(pin);
        let name =
            self.call(if self.node().class == "GetEnumeratorName" { "ToString" } else { "EnumLabel" }, [variant]);
        self.set_first_output(name.typed(Ty::String))
    }
}
