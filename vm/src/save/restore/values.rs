//! Restores a list of named values, such as a completed wait's outputs, into the parameters that have those names now.

use foldhash::HashMap;

use super::restorer::Restorer;
use crate::bytecode::{ClassId, MethodId, Param, TypeId};
use crate::error::Error;
use crate::save::damage::ensure;
use crate::save::decode::Decoder;
use crate::save::migration::{MigrationPlan, follow};
use crate::save::slots::Row;

pub struct NamedValues<'a> {
    /// For each saved value, its plan and its first slot.
    plans: Vec<(MigrationPlan, usize)>,
    /// Where the values are decoded. A parameter that has no saved value keeps its type's default.
    pub row: Row<'a>,
}

impl<'a> Restorer<'a> {
    /// `event` is the event whose parameters they are, with the class that it is called on. Without one, they are a wait's outputs.
    pub fn plan_values(
        &mut self,
        saved: &[(String, u32)],
        params: &[Param],
        event: Option<(ClassId, MethodId)>,
    ) -> Result<NamedValues<'a>, Error> {
        let Decoder { program, world, planner, resolver, .. } = &mut self.decoder;
        // Each leaf takes at least a byte, so this keeps a forged image from making a plan larger than itself.
        let width: usize = saved.iter().map(|&(_, ty)| planner.widths[ty as usize]).sum();
        ensure(width <= self.values.0.len(), "the values of a wait or a later call are missing")?;

        let mut pins = HashMap::default();
        let mut first = 0;
        for pin in params {
            pins.insert(&*pin.name, (pin.ty, first));
            first += program.shapes[pin.ty].width();
        }
        let present = |old| event.map_or(old, |(class, method)| resolver.parameter(class, method, old));
        let names = follow(saved.iter().map(|(old, _)| (&**old, present(old))));
        let noun = if event.is_some() { "parameter" } else { "output" };
        let plan = |((name, saved), present): (&(String, u32), Option<&str>)| match present
            .and_then(|name| pins.get(name))
        {
            Some(&(ty, first)) => (planner.plan(*saved, ty), first),
            None => (planner.discard(*saved, &format!("a value is dropped, because the {noun} `{name}` is gone")), 0),
        };
        let plans = saved.iter().zip(names).map(plan).filter(|(plan, _)| !plan.is_empty()).collect();
        let types: Vec<TypeId> = params.iter().map(|param| param.ty).collect();
        Ok(NamedValues { plans, row: world.row_of_values(&types) })
    }

    /// Decodes the next values of the image into the row.
    pub fn decode_values(&mut self, values: &mut NamedValues<'a>) -> Result<(), Error> {
        values.row.reset();
        for (plan, first) in &values.plans {
            self.decoder.value(plan, &mut self.values, &mut values.row, *first)?;
        }
        Ok(())
    }
}
