//! Carries an object's variables, event frames and bindings over into the fields of its present class.

use foldhash::{HashMap, HashSet};

use super::Revival;
use crate::code::{ClassId, FieldId, Role};
use crate::error::Error;
use crate::heap;
use crate::host;
use crate::save::ensure;
use crate::save::image::{Field, Id};
use crate::save::plan::Plan;
use crate::world::{Handle, Listener};

/// What becomes of each saved field that takes any bytes, in order.
pub struct ClassPlan(Vec<FieldPlan>);

struct FieldPlan {
    place: String,
    source: Source,
}

enum Source {
    Value {
        plan: Plan,
        first: usize,
        /// Which values count, if they cannot be carried over.
        worth: Worth,
    },
    Bindings(Option<FieldId>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Worth {
    /// A variable's.
    Any,
    /// Those of an event frame that are not zero: the others are of a node that may never have run.
    Written,
    /// None, though they are listed: the node is there, but nothing reads what it stored.
    Unread,
}

impl Revival<'_> {
    /// Also lists the fields that are new.
    pub(super) fn plan_class(&mut self, saved: u32) -> Result<ClassPlan, Error> {
        let (program, class) = (self.decoder.program, self.class(saved));
        let saved = &self.decoder.image.classes[saved as usize];
        let width = |field: &Field| match *field {
            Field::Variable { ty, .. } | Field::Stored { ty, .. } => self.decoder.planner.widths[ty as usize],
            Field::Dispatcher { .. } => 1,
        };
        // Each part takes a byte, so no plan is larger than the save.
        ensure(saved.fields.iter().map(width).sum::<usize>() <= self.values.0.len(), "an object's values are missing")?;

        let heirs = self.heirs(class, &saved.fields);
        let kept: HashSet<FieldId> = heirs.iter().flatten().copied().collect();
        let ancestry = class.into_iter().flat_map(|class| program.code.ancestry(class));
        let unstored =
            ancestry.flat_map(|graph| program.code.classes[graph].unstored.iter().map(move |path| (graph, &**path)));
        let unstored: HashSet<_> = if kept.len() < heirs.len() { unstored.collect() } else { HashSet::default() };
        let plan = |(field, heir)| self.plan_field((class, &saved.name), field, heir, &unstored);
        let mut plans: Vec<FieldPlan> = saved.fields.iter().zip(heirs).map(plan).collect();
        plans.retain(|field| !matches!(&field.source, Source::Value { plan, .. } if plan.is_empty()));

        for &id in class.iter().flat_map(|&class| &program.layout.classes[class].fields).filter(|id| !kept.contains(id))
        {
            let field = &program.code.fields[id];
            let (owner, name) = (&program.code.classes[field.class].name, &field.name);
            match field.role {
                Role::Variable => self.note(&format!("{owner}.{name}"), "it is new, and starts at its default", false),
                Role::Frame => {
                    self.note(&format!("{owner}.graph/{name}"), "it is newly read, and starts at its default", false);
                }
                Role::Dispatcher | Role::Scratch | Role::Wait => {}
            }
        }
        Ok(ClassPlan(plans))
    }

    /// The present field for each saved one. No two have the same.
    fn heirs(&self, class: Option<ClassId>, fields: &[Field]) -> Vec<Option<FieldId>> {
        let (mut heirs, mut sources) = (vec![None; fields.len()], HashMap::default());
        for (index, field) in fields.iter().enumerate() {
            if let Some(heir) = class.and_then(|class| self.decoder.matching.field(class, field))
                && (heir.was_renamed || !sources.contains_key(&heir.field))
            {
                sources.insert(heir.field, index);
            }
        }
        sources.into_iter().for_each(|(heir, index)| heirs[index] = Some(heir));
        heirs
    }

    fn plan_field(
        &mut self,
        (class, class_name): (Option<ClassId>, &str),
        field: &Field,
        heir: Option<FieldId>,
        unstored: &HashSet<(ClassId, &str)>,
    ) -> FieldPlan {
        let (program, matching, planner) = (self.decoder.program, &self.decoder.matching, &mut self.decoder.planner);
        let (place, ty, worth, loss) = match field {
            Field::Dispatcher { name } => {
                return FieldPlan { place: format!("{class_name}.{name}"), source: Source::Bindings(heir) };
            }
            Field::Variable { name, ty } => {
                (format!("{class_name}.{name}"), ty, Worth::Any, "its value is dropped, because the variable is gone")
            }
            Field::Stored { class: graph, path, ty } => {
                let (place, node) =
                    (matching.place_of_node(*graph, path), class.and_then(|class| matching.node(class, *graph, path)));
                if heir.is_none() && node.is_some_and(|(graph, path)| unstored.contains(&(graph, &*path))) {
                    (place, ty, Worth::Unread, "it is left out, because nothing reads it later")
                } else {
                    (place, ty, Worth::Written, "its value is dropped, because the node or pin is gone")
                }
            }
        };
        let (plan, first) = match heir {
            Some(heir) => (planner.plan(*ty, program.code.fields[heir].ty), program.layout.first_slot(heir)),
            None => (planner.discard(*ty, loss), 0),
        };
        FieldPlan { place, source: Source::Value { plan, first, worth } }
    }

    /// Reads one object's values, and gives them to it unless it has been dropped. `row` is only kept for its capacity.
    #[inline]
    pub(super) fn fill(&mut self, object: Handle, plan: &ClassPlan, row: &mut Vec<u64>) -> Result<(), Error> {
        let objects = &self.decoder.state.objects;
        let instance = objects.remains(object).map(|instance| (instance.class, instance.vars));
        row.clear();
        row.extend(instance.map_or(&[][..], |(class, _)| objects.template(class)));
        let mut bindings = Vec::new();
        for FieldPlan { place, source } in &plan.0 {
            let start = self.values.0;
            let worth = match source {
                Source::Value { plan, first, worth } => {
                    self.decoder.value(plan, &mut self.values, &mut row[*first..]).map(|()| *worth)?
                }
                Source::Bindings(heir) => self.bindings(object, *heir, &mut bindings).map(|()| Worth::Any)?,
            };
            if !self.decoder.losses.is_empty() {
                let losses = std::mem::take(&mut self.decoder.losses);
                let is_zero = start[..start.len() - self.values.0.len()].iter().all(|&byte| byte == 0);
                if instance.is_some() && (worth == Worth::Any || !is_zero) {
                    losses.iter().for_each(|loss| self.note(place, loss, worth != Worth::Unread));
                }
            }
        }
        let Some((class, vars)) = instance else { return Ok(()) };
        let (program, state) = (self.decoder.program, &mut *self.decoder.state);
        let layout = &program.layout.classes[class];
        // SAFETY: the instance still equals its template, and the row is that with some fields decoded as their types. Each
        // dispatcher is one that `Matching::field` found in its class.
        unsafe {
            heap::retain_at(row.as_ptr(), &layout.owned);
            state.heap.release_at(state.objects.template(class).as_ptr(), &layout.owned);
            (1..layout.width).for_each(|slot| vars.add(slot * layout.stride).write(row[slot]));
            for (dispatcher, delegate) in bindings {
                let (mut bindings, is_alive) = state.bindings(program, vars, dispatcher);
                bindings.add(delegate, is_alive)?;
            }
        }
        Ok(())
    }

    /// Reads the bindings of one of an object's dispatchers, and lists those that are carried over.
    fn bindings(
        &mut self,
        owner: Handle,
        heir: Option<FieldId>,
        kept: &mut Vec<(FieldId, [u64; 2])>,
    ) -> Result<(), Error> {
        let (program, extras) = (self.decoder.program, self.decoder.extras);
        let heir = heir.and_then(|field| Some((field, program.code.types.delegate_of(program.code.fields[field].ty)?)));
        for _ in 0..self.values.take::<u32>()? {
            let (object, method) = self.values.take().map(|(object, method): (Id, u64)| (object.into(), method))?;
            let Some((field, (delegate, params))) = heir else {
                self.decoder.losses.insert("its bindings are dropped, because the dispatcher is gone".into());
                continue;
            };
            let method = match extras.listeners.get(owner, method) {
                Some(listener) if host::check(program, "", "", (listener.params)(), params).is_ok() => {
                    self.decoder.state.listeners.add(owner, Listener { field, delegate, ..listener.clone() });
                    Some(method)
                }
                Some(_) => {
                    self.decoder.losses.insert("a closure of the host is unbound, because it has other pins".into());
                    None
                }
                None => {
                    let found = self.decoder.method((object, method), params, Some(field), "a binding is dropped")?;
                    found.map(|method| method.value())
                }
            };
            let is_alive = self.decoder.state.objects.get(object).is_some();
            kept.extend(method.filter(|_| is_alive).map(|method| (field, [object, method])));
        }
        Ok(())
    }
}
