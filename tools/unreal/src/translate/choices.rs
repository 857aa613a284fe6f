//! Switches, selects, and the other nodes that tell the variants of an enum apart.

use foldhash::HashSet;

use super::{Done, Translator};
use crate::draft::{Expr, Form, Item, Typed};
use crate::naming::folded;
use crate::types::Ty;
use crate::unreal::{Pin, last_name};
use bpvm_compiler::names::fold_case;
use bpvm_compiler::names::number_after;

impl Translator<'_, '_> {
    pub(super) fn switch(&mut self) -> Done {
        let node = self.node();
        let pin = node.input("Selection")?;
        let ty = &self.pin(pin).ty;
        node.inputs().filter(|(_, own)| own.name.starts_with("NotEqual")).for_each(|(pin, _)| self.ignore(pin));
        let is_default = |&(_, own): &(usize, &Pin)| own.name == "Default" && node.class != "SwitchEnum";
        let default = node.exec(true).find(is_default).map(|(pin, _)| pin);
        let respects_case = node.object.get("bIsCaseSensitive").is_true() || node.input("NotEqual_StrStr").is_some();
        let ignores_case = *ty == Ty::String && !respects_case;
        let has_default = default.is_some_and(|pin| node.is_linked(pin));
        let mut cases = Vec::new();
        for (pin, own) in
            node.exec(true).filter(|&(pin, _)| Some(pin) != default && (has_default || node.is_linked(pin)))
        {
            let key = match ty {
                Ty::Enum(_) => self.program.schema.variant(ty, &own.name)?.to_owned(),
                Ty::String if ignores_case => own.name.to_lowercase(),
                Ty::String | Ty::Name => own.name.clone(),
                _ => own.name.trim().parse::<i32>().ok()?.to_string(),
            };
            cases.push((pin, key));
        }
        // Of cases that are equal, Unreal takes the first.
        let mut seen = HashSet::default();
        cases.retain(|(_, key)| seen.insert(if *ty == Ty::Name { fold_case(key).collect() } else { key.clone() }));
        let mut selection = self.read_exactly(pin);
        if ignores_case {
            selection = self.call("ToLower", [selection]);
        }
        if cases.iter().any(|(_, key)| folded(key) == "default" || key.is_empty() || key.trim() != key) {
            let key = |(pin, key): &(usize, String)| match ty {
                Ty::Enum(_) => self.program.schema.constant(ty, &self.pin(*pin).name),
                _ => Some(Expr::Text(key.clone()).typed(Ty::String)),
            };
            let keys = self.array(cases.iter().map(key).collect::<Option<_>>()?, ty).expr;
            selection = self.call("ArrayFind", [keys, selection]);
            cases.iter_mut().enumerate().for_each(|(at, (_, key))| *key = at.to_string());
        }
        let item = self.add(Item::standard("Switch", Form::Impure).with("Selection", selection));
        self.begin(item);
        let mut nothing = None;
        for (pin, key) in cases {
            if node.is_linked(pin) {
                self.leave(item, &key, pin);
            } else {
                let nothing = *nothing.get_or_insert_with(|| self.nothing());
                self.chain(item, &key, nothing);
            }
        }
        default.into_iter().for_each(|pin| self.leave(item, "Default", pin));
        Some(())
    }

    pub(super) fn select_node(&mut self) -> Done {
        let node = self.node();
        let (index, (output, Pin { ty, .. })) = (node.input("Index")?, node.outputs().next()?);
        let mut options: Vec<_> = node.inputs().filter(|&(pin, _)| pin != index).collect();
        options.sort_by_key(|(_, pin)| (pin.name == "True", number_after("Option", &pin.name)));
        let (chooser, index_type) = (self.read_exactly(index), &self.pin(index).ty);
        let mut values: Vec<Typed> = options.iter().map(|&(pin, _)| self.input(pin)).collect();
        let delegate = values.iter().find(|value| matches!(value.ty, Ty::Delegate(_)) && value.expr != Expr::none());
        let ty = delegate.map_or(ty, |value| &value.ty).clone();
        let is_exhaustive = match self.program.schema.enumeration(index_type) {
            Some(own) => own.variants.len() == options.len(),
            None => *index_type == Ty::Bool,
        };
        if !is_exhaustive {
            values.push(self.program.schema.zero(&ty));
        }
        // Choices nest from the last one outward, and the innermost must have the type.
        values.reverse();
        let inner = values.split_off(values.len().min(2));
        let mut arms = self.alike(values, &ty);
        arms.extend(inner.into_iter().map(|value| self.operand(value, &ty)));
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
        self.give(output, chosen.typed(ty));
        Some(())
    }

    pub(super) fn compare_variants(&mut self) -> Done {
        let node = self.node();
        let (a, b) = (node.input("A")?, node.input("B")?);
        let values = vec![self.input(a), self.input(b)];
        let [a, b] = <[Expr; 2]>::try_from(self.alike(values, &self.pin(a).ty)).ok()?;
        let result = self.binary(if node.class == "EnumEquality" { "Equal" } else { "NotEqual" }, a, b);
        self.give_first(result.typed(Ty::Bool))
    }

    /// Only a host knows the number, unless some node lists the variants.
    pub(super) fn count_variants(&mut self) -> Done {
        let ty = Ty::Enum(last_name(self.node().object.text("Enum")).into());
        let count = self.program.schema.enumeration(&ty).filter(|own| own.is_complete)?.variants.len();
        self.give_first(Expr::number(count).typed(Ty::Int))
    }

    pub(super) fn variant_name(&mut self) -> Done {
        let (pin, own) = self.node().inputs().next()?;
        let is_unnamed = |name: &String| name.starts_with("NewEnumerator");
        if self.program.schema.enumeration(&own.ty).is_some_and(|own| own.variants.values().any(is_unnamed)) {
            self.differs("the text does not say what the editor calls each variant");
        }
        let variant = self.read_exactly(pin);
        let name = self.call("ToString", [variant]);
        self.give_first(name.typed(Ty::String))
    }
}
