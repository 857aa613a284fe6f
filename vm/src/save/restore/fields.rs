//! Carries an object's variables, event frames and bindings over into the fields of its present class.

use foldhash::{HashMap, HashSet};

use super::Restorer;
use super::defaults::DefaultCheck;
use super::gates::Gate;
use crate::bytecode::{ClassId, FieldId, Role};
use crate::error::Error;
use crate::heap::{self, Bindings};
use crate::layout::SetFlag;
use crate::save::ensure;
use crate::save::image::{Field, Id};
use crate::save::migration::MigrationPlan;
use crate::world::{Handle, Listener};

/// What becomes of the instances of one saved class.
pub struct ClassPlan<'a> {
    class: Option<ClassId>,
    /// For each saved field that takes any bytes, in order.
    fields: Vec<FieldPlan<'a>>,
    gates: Vec<Gate>,
}

struct FieldPlan<'a> {
    place: String,
    contents: FieldContents<'a>,
}

enum FieldContents<'a> {
    Value(ValuePlan<'a>),
    Bindings(Option<FieldId>),
}

struct ValuePlan<'a> {
    plan: MigrationPlan,
    first: usize,
    /// Which values count, if they cannot be carried over.
    policy: LossPolicy,
    /// Whether the image says of each value if it has been set. If not, it may have been.
    was_unwritten: bool,
    set_flag: Option<SetFlag>,
    /// If no graph writes the variable, and it has a written default.
    default_check: Option<DefaultCheck<'a>>,
}

/// The delegates that one dispatcher is to have.
type BoundDelegates = (FieldId, Vec<[u64; 2]>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum LossPolicy {
    /// A variable's, and those that an event graph may still read.
    Always,
    /// Those of a node or pin that is gone, if they are not zero: the others are of a node that may never have run.
    IfNonZero,
    /// None, though they are listed: the node is there, but nothing reads what it stored.
    NoteOnly,
}

impl<'a> Restorer<'a> {
    /// Also lists the fields that are new.
    pub(super) fn plan_class(&mut self, saved: u32) -> Result<ClassPlan<'a>, Error> {
        let (program, class) = (self.decoder.program, self.class(saved));
        let saved = &self.decoder.image.classes[saved as usize];
        let width = |field: &Field| match *field {
            Field::Variable { ty, .. } | Field::Stored { ty, .. } => self.decoder.planner.widths[ty as usize],
            Field::Dispatcher { .. } => 1,
        };
        // Each part takes a byte, so no plan is larger than the save.
        ensure(saved.fields.iter().map(width).sum::<usize>() <= self.values.0.len(), "an object's values are missing")?;

        let map_fields = self.map_fields(class, &saved.fields);
        let kept: HashSet<FieldId> = map_fields.iter().flatten().copied().collect();
        let ancestry = class.into_iter().flat_map(|class| program.code.ancestry(class));
        let unstored =
            ancestry.flat_map(|graph| program.code.classes[graph].unstored.iter().map(move |path| (graph, &**path)));
        let unstored: HashSet<_> = if kept.len() < map_fields.len() { unstored.collect() } else { HashSet::default() };
        let ancestry = class.into_iter().flat_map(|class| program.code.ancestry(class));
        let defaults = ancestry.flat_map(|class| &program.code.classes[class].written_defaults);
        let defaults: HashSet<FieldId> = defaults.copied().filter(|_| self.has_defaults).collect();
        let plan = |(field, target): (&Field, Option<FieldId>)| {
            let has_default = target.is_some_and(|target| defaults.contains(&target));
            self.plan_field((class, &saved.name), field, (target, has_default), &unstored)
        };
        let mut plans: Vec<FieldPlan> = saved.fields.iter().zip(map_fields).map(plan).collect();
        plans.retain(
            |field| !matches!(&field.contents, FieldContents::Value(value) if value.plan.is_empty() && !value.was_unwritten),
        );

        for &id in class.iter().flat_map(|&class| &program.layout.classes[class].fields).filter(|id| !kept.contains(id))
        {
            let field = &program.code.fields[id];
            let (owner, name) = (&program.code.classes[field.class].name, &field.name);
            match field.role {
                Role::Variable => self.note(&format!("{owner}.{name}"), "it is new, and starts at its default", false),
                Role::Frame => self.log.newly_read.extend(class.map(|class| (class, id))),
                Role::Dispatcher | Role::Scratch | Role::Wait | Role::SetFlags => {}
            }
        }
        Ok(ClassPlan { class, fields: plans, gates: class.map_or_else(Vec::new, |class| self.gates(class)) })
    }

    /// The present field for each saved one. No two have the same.
    pub(super) fn map_fields(&self, class: Option<ClassId>, fields: &[Field]) -> Vec<Option<FieldId>> {
        let (mut map_fields, mut sources) = (vec![None; fields.len()], HashMap::default());
        for (index, field) in fields.iter().enumerate() {
            if let Some(class) = class
                && let Some(target) = self.decoder.resolver.field(class, field)
                && self.backfilled.as_ref().is_none_or(|backfilled| backfilled.contains(&(class, target.field)))
                && (target.was_renamed || !sources.contains_key(&target.field))
            {
                sources.insert(target.field, index);
            }
        }
        sources.into_iter().for_each(|(target, index)| map_fields[index] = Some(target));
        map_fields
    }

    fn plan_field(
        &mut self,
        (class, class_name): (Option<ClassId>, &str),
        field: &Field,
        (target, has_default): (Option<FieldId>, bool),
        unstored: &HashSet<(ClassId, &str)>,
    ) -> FieldPlan<'a> {
        let (program, resolver, planner) = (self.decoder.program, &self.decoder.resolver, &mut self.decoder.planner);
        let (place, ty, policy, loss) = match field {
            Field::Dispatcher { name } => {
                return FieldPlan { place: format!("{class_name}.{name}"), contents: FieldContents::Bindings(target) };
            }
            Field::Variable { name, ty, .. } => (
                format!("{class_name}.{name}"),
                ty,
                LossPolicy::Always,
                "its value is dropped, because the variable is gone",
            ),
            Field::Stored { class: graph, path, ty } => {
                let (place, node) =
                    (resolver.place_of_node(*graph, path), class.and_then(|class| resolver.node(class, *graph, path)));
                let has_field = node.as_ref().is_some_and(|(graph, path)| resolver.stored(*graph, path).is_some());
                if has_field && resolver.is_replaced(*graph, path) {
                    (place, ty, LossPolicy::IfNonZero, "its value is dropped, because the node is of another kind now")
                } else if target.is_none() && node.is_some_and(|(graph, path)| unstored.contains(&(graph, &*path))) {
                    (place, ty, LossPolicy::NoteOnly, "it is left out, because nothing reads it later")
                } else {
                    let policy = if target.is_some() { LossPolicy::Always } else { LossPolicy::IfNonZero };
                    (place, ty, policy, "its value is dropped, because the node or pin is gone")
                }
            }
        };
        let (plan, first) = match target {
            Some(target) => (planner.plan(*ty, program.code.fields[target].ty), program.layout.first_slot(target)),
            None => (planner.discard(*ty, loss), 0),
        };
        let was_unwritten = matches!(field, Field::Variable { is_unwritten: true, .. });
        let set_flag = target.and_then(|target| program.layout.set_flag(target));
        let follows = has_default && set_flag.is_some();
        let default_check = target.filter(|_| follows).map(|target| DefaultCheck::new(program.code.fields[target].ty));
        FieldPlan {
            place,
            contents: FieldContents::Value(ValuePlan { plan, first, policy, was_unwritten, set_flag, default_check }),
        }
    }

    /// Reads one object's values, and gives them to it unless it has been dropped. `row` is only kept for its capacity.
    #[inline]
    pub(super) fn fill(&mut self, object: Handle, plan: &mut ClassPlan<'a>, row: &mut Vec<u64>) -> Result<(), Error> {
        let (program, objects) = (self.decoder.program, &self.decoder.state.objects);
        let instance = objects.get_including_dead(object).filter(|instance| Some(instance.class) == plan.class);
        let vars = instance.map(|instance| instance.vars);
        let layout = plan.class.map(|class| &program.layout.classes[class]);
        row.clear();
        row.extend(plan.class.map_or(&[][..], |class| objects.template(class)));
        if let Some((vars, layout)) = vars.zip(layout).filter(|_| self.backfilled.is_some()) {
            // SAFETY: the layout is the instance's.
            (0..layout.width).for_each(|slot| row[slot] = unsafe { vars.add(slot * layout.stride).read() });
        }
        let mut bound = Vec::new();
        for FieldPlan { place, contents } in &mut plan.fields {
            let start = self.values.0;
            let policy = match contents {
                FieldContents::Value(value) => self.value(place, value, row).map(|()| value.policy)?,
                FieldContents::Bindings(target) => {
                    self.bindings(object, *target, &mut bound).map(|()| LossPolicy::Always)?
                }
            };
            if !self.decoder.losses.is_empty() {
                let losses = std::mem::take(&mut self.decoder.losses);
                let is_zero = start[..start.len() - self.values.0.len()].iter().all(|&byte| byte == 0);
                if vars.is_some() && (policy == LossPolicy::Always || !is_zero) {
                    losses.iter().for_each(|loss| self.note(place, loss, policy != LossPolicy::NoteOnly));
                    self.log.has_left_out |= policy == LossPolicy::NoteOnly;
                }
            }
        }
        let Some((vars, layout)) = vars.zip(layout) else { return Ok(()) };
        let state = &mut *self.decoder.state;
        // SAFETY: the row is the instance's slots, with some fields decoded as their types. It ends up with the old slots,
        // which are released. Each dispatcher and gate was found in the instance's class.
        unsafe {
            heap::retain_at(row.as_ptr(), &layout.owned);
            (1..layout.width).for_each(|slot| row[slot] = vars.add(slot * layout.stride).replace(row[slot]));
            state.heap.release_at(row.as_ptr(), &layout.owned);
            for (dispatcher, delegates) in bound {
                state.bindings(program, vars, dispatcher).0.fill(&delegates)?;
                if delegates.len() > Bindings::SHORT {
                    self.log.long_dispatchers.push((vars, dispatcher));
                }
            }
            plan.gates.iter().try_for_each(|gate| self.fit_gate(gate, vars))
        }
    }

    /// Reads a variable or a stored value into an object's row, unless it is to keep the default that is there.
    #[inline]
    fn value(&mut self, place: &str, value: &mut ValuePlan<'a>, row: &mut [u64]) -> Result<(), Error> {
        let is_set = !value.was_unwritten || self.values.take::<bool>()?;
        if !is_set && let Some(default_check) = &mut value.default_check {
            return self.keep_default(place, default_check, &value.plan, &row[value.first..]);
        }
        if is_set && let Some(flag) = value.set_flag {
            row[flag.slot] |= flag.mask;
        }
        self.decoder.value(&value.plan, &mut self.values, &mut row[value.first..])
    }

    /// Reads the bindings of one of an object's dispatchers, and lists those that are carried over.
    fn bindings(
        &mut self,
        owner: Handle,
        target: Option<FieldId>,
        bound: &mut Vec<BoundDelegates>,
    ) -> Result<(), Error> {
        let (program, extras) = (self.decoder.program, self.decoder.extras);
        let target =
            target.and_then(|field| Some((field, program.code.types.delegate_of(program.code.fields[field].ty)?)));
        let mut kept = Vec::new();
        for _ in 0..self.values.take::<u32>()? {
            let (object, method) = self.values.take().map(|(object, method): (Id, u64)| (object.into(), method))?;
            let Some((field, (delegate, params))) = target else {
                self.decoder.losses.insert("its bindings are dropped, because the dispatcher is gone".into());
                continue;
            };
            let method = match extras.listeners.get(owner, method) {
                Some(listener) if (listener.accepts)(program, params) => {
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
            kept.extend(method.filter(|_| is_alive).map(|method| [object, method]));
        }
        if kept.len() > 1 {
            // Two events may have become one.
            let mut seen = HashSet::default();
            kept.retain(|&delegate| seen.insert(delegate));
        }
        bound.extend(target.filter(|_| !kept.is_empty()).map(|(field, _)| (field, kept)));
        Ok(())
    }
}
