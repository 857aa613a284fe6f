//! Carries each object's variables, stored outputs and bindings over into the fields of its present class.

use foldhash::{HashMap, HashSet};

use super::defaults::DefaultCheck;
use super::gates::Gate;
use super::restorer::Restorer;
use crate::bytecode::{ClassId, FieldId, Role};
use crate::error::Error;
use crate::heap::Bindings;
use crate::layout::SetFlag;
use crate::save::damage::ensure;
use crate::save::decode::Decoder;
use crate::save::image::{Field, Id};
use crate::save::migration::MigrationPlan;
use crate::save::slots::Row;
use crate::world::{Handle, Listener};

/// How to restore the instances of one saved class.
struct ClassPlan<'a> {
    /// `None` if the class is gone, and its values are only skipped.
    class: Option<ClassId>,
    /// One for each saved field that takes any bytes, in order.
    fields: Vec<FieldPlan<'a>>,
    /// The present fields that saved ones map to.
    targets: Vec<FieldId>,
    gates: Vec<Gate>,
    /// Where an instance is decoded. Between instances it holds the class's defaults.
    row: Row<'a>,
}

struct FieldPlan<'a> {
    /// The field's name in the log.
    place: String,
    contents: FieldContents<'a>,
}

enum FieldContents<'a> {
    Value(ValuePlan<'a>),
    /// A dispatcher's bindings, and the present dispatcher if there is one.
    Bindings(Option<FieldId>),
}

struct ValuePlan<'a> {
    plan: MigrationPlan,
    /// The first slot of the present field.
    first: usize,
    policy: LossPolicy,
    /// Whether a `bool` before each saved value says if it has been set. If not, every value counts as set.
    was_unwritten: bool,
    set_flag: Option<SetFlag>,
    /// Present if no graph writes the variable, and its declaration gives a default.
    default_check: Option<Box<DefaultCheck<'a>>>,
}

/// When a value that cannot be carried over counts as a loss.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LossPolicy {
    /// For a variable, or a stored value that an event graph may still read.
    Always,
    /// For the value of a node or pin that is gone. A zero may only mean that the node never ran.
    IfNonZero,
    /// For a value that nothing reads any more. It is listed if it is not zero, but is never a loss.
    NoteOnly,
}

/// What planning the fields of one class needs to know about it.
struct ClassFacts<'a> {
    class: Option<ClassId>,
    saved_name: &'a str,
    /// The graph and path of each output that still exists, but is no longer stored.
    unstored: HashSet<(ClassId, &'a str)>,
    /// The variables whose declarations give a default.
    written_defaults: HashSet<FieldId>,
}

/// A dispatcher, and the delegates to bind to it.
type BoundDelegates = (FieldId, Vec<[u64; 2]>);

impl<'a> Restorer<'a> {
    pub fn fields(&mut self) -> Result<(), Error> {
        let image = self.decoder.image;
        let mut plans: Vec<Option<ClassPlan<'a>>> = image.classes.iter().map(|_| None).collect();
        for object in &image.objects {
            let plan = match &mut plans[object.class as usize] {
                Some(plan) => plan,
                unplanned => unplanned.insert(self.plan_class(object.class)?),
            };
            self.fill(object.id.into(), plan)?;
        }
        Ok(())
    }

    /// Plans a saved class, and logs the fields that are new.
    fn plan_class(&mut self, saved: u32) -> Result<ClassPlan<'a>, Error> {
        let code = &self.decoder.program.code;
        let class = self.class(saved);
        let saved = &self.decoder.image.classes[saved as usize];
        let width = |field: &Field| match *field {
            Field::Variable { ty, .. } | Field::Stored { ty, .. } => self.decoder.planner.widths[ty as usize],
            Field::Dispatcher { .. } => 1,
        };
        // Each leaf takes at least a byte, so this keeps a forged image from making a plan larger than itself.
        ensure(saved.fields.iter().map(width).sum::<usize>() <= self.values.0.len(), "an object's values are missing")?;

        let mapping = self.map_fields(class, &saved.fields);
        let targets: Vec<FieldId> = mapping.iter().flatten().copied().collect();
        let mut facts = ClassFacts {
            class,
            saved_name: &saved.name,
            unstored: HashSet::default(),
            written_defaults: HashSet::default(),
        };
        for ancestor in class.into_iter().flat_map(|class| code.ancestry(class)) {
            if targets.len() < mapping.len() {
                facts.unstored.extend(code.classes[ancestor].unstored.iter().map(|path| (ancestor, &**path)));
            }
            if self.has_defaults {
                facts.written_defaults.extend(&code.classes[ancestor].written_defaults);
            }
        }
        let mut fields = Vec::new();
        for (field, target) in saved.fields.iter().zip(mapping) {
            let plan = self.plan_field(&facts, field, target);
            let takes_bytes = match &plan.contents {
                FieldContents::Value(value) => !value.plan.is_empty() || value.was_unwritten,
                FieldContents::Bindings(_) => true,
            };
            if takes_bytes {
                fields.push(plan);
            }
        }

        let Some(present) = class else {
            return Ok(ClassPlan {
                class,
                fields,
                targets,
                gates: Vec::new(),
                row: self.decoder.world.row_of_values(&[]),
            });
        };
        self.log_new_fields(present, &targets);
        Ok(ClassPlan {
            class,
            fields,
            targets,
            gates: self.gates(present),
            row: self.decoder.world.row_of_class(present),
        })
    }

    fn log_new_fields(&mut self, class: ClassId, targets: &[FieldId]) {
        let program = self.decoder.program;
        let targets: HashSet<_> = targets.iter().collect();
        for &id in program.layout.classes[class].fields.iter().filter(|id| !targets.contains(id)) {
            let field = &program.code.fields[id];
            match field.role {
                Role::Variable => {
                    let place = format!("{}.{}", program.code.classes[field.class].name, field.name);
                    self.log.note(&place, "it is new, and starts at its default", false);
                }
                Role::Frame => {
                    self.log.newly_read.insert((class, id));
                }
                Role::Dispatcher | Role::Scratch | Role::Wait | Role::SetFlags => {}
            }
        }
    }

    /// The present field for each saved one, if it has one. No two map to the same field.
    pub fn map_fields(&self, class: Option<ClassId>, fields: &[Field]) -> Vec<Option<FieldId>> {
        let mut targets = vec![None; fields.len()];
        let Some(class) = class else { return targets };
        let mut sources = HashMap::default();
        for (index, field) in fields.iter().enumerate() {
            if let Some(mapping) = self.decoder.resolver.field(class, field)
                && self.backfilled.as_ref().is_none_or(|backfilled| backfilled.contains(&(class, mapping.field)))
                && (mapping.was_renamed || !sources.contains_key(&mapping.field))
            {
                sources.insert(mapping.field, index);
            }
        }
        for (target, index) in sources {
            targets[index] = Some(target);
        }
        targets
    }

    fn plan_field(&mut self, facts: &ClassFacts<'_>, field: &Field, target: Option<FieldId>) -> FieldPlan<'a> {
        let Decoder { program, world, resolver, planner, .. } = &mut self.decoder;
        let class_name = facts.saved_name;
        let (place, ty, policy, loss) = match field {
            Field::Dispatcher { name } => {
                return FieldPlan { place: format!("{class_name}.{name}"), contents: FieldContents::Bindings(target) };
            }
            Field::Variable { name, ty, .. } => {
                let place = format!("{class_name}.{name}");
                // Only a standard variable has its class in its name, and a program has it for as long as anything uses it.
                if target.is_none() && name.contains('.') {
                    (place, ty, LossPolicy::NoteOnly, "it is left out, because no graph uses it")
                } else {
                    (place, ty, LossPolicy::Always, "its value is dropped, because the variable is gone")
                }
            }
            Field::Stored { class: graph, path, ty } => {
                let place = resolver.place_of_node(*graph, path);
                let node = facts.class.and_then(|class| resolver.node(class, *graph, path));
                let has_field = node.as_ref().is_some_and(|(graph, path)| resolver.stored(*graph, path).is_some());
                if has_field && resolver.is_replaced(*graph, path) {
                    (place, ty, LossPolicy::IfNonZero, "its value is dropped, because the node is of another kind now")
                } else if target.is_none()
                    && node.is_some_and(|(graph, path)| facts.unstored.contains(&(graph, &*path)))
                {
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
        let default_check = match facts.class.zip(target) {
            Some((class, target)) if set_flag.is_some() && facts.written_defaults.contains(&target) => {
                Some(Box::new(DefaultCheck::new(world.row_of_field(class, target))))
            }
            _ => None,
        };
        let value = ValuePlan { plan, first, policy, was_unwritten, set_flag, default_check };
        FieldPlan { place, contents: FieldContents::Value(value) }
    }

    /// Reads one object's values, and gives them to it unless it has been dropped.
    #[inline]
    fn fill(&mut self, object: Handle, plan: &mut ClassPlan<'a>) -> Result<(), Error> {
        let instance = self.decoder.world.state.objects.get_including_dead(object);
        let exists = instance.is_some_and(|instance| Some(instance.class) == plan.class);
        let mut bound = Vec::new();
        for FieldPlan { place, contents } in &mut plan.fields {
            let start = self.values.0;
            let policy = match contents {
                FieldContents::Value(value) => {
                    self.value(place, value, &mut plan.row)?;
                    value.policy
                }
                FieldContents::Bindings(target) => {
                    self.bindings(object, *target, &mut bound)?;
                    LossPolicy::Always
                }
            };
            if !self.decoder.losses.is_empty() {
                let losses = std::mem::take(&mut self.decoder.losses);
                let is_zero = start[..start.len() - self.values.0.len()].iter().all(|&byte| byte == 0);
                if exists && (policy == LossPolicy::Always || !is_zero) {
                    for loss in losses {
                        self.log.note(place, &loss, policy != LossPolicy::NoteOnly);
                    }
                    self.log.has_left_out |= policy == LossPolicy::NoteOnly;
                }
            }
        }
        if !exists {
            plan.row.reset();
            return Ok(());
        }
        let world = &mut self.decoder.world;
        if self.backfilled.is_some() {
            // The other fields have their values from a later image already.
            for &field in &plan.targets {
                world.store_field(object, &plan.row, field);
            }
            plan.row.reset();
        } else {
            world.store(object, &mut plan.row);
        }
        for (dispatcher, delegates) in bound {
            world.bindings(object, dispatcher).fill(&delegates)?;
            if delegates.len() > Bindings::SHORT {
                self.log.long_dispatchers.push((object, dispatcher));
            }
        }
        for gate in &plan.gates {
            self.fit_gate(gate, object)?;
        }
        Ok(())
    }

    /// Reads a variable or a stored value into an object's row, unless it is to keep the default that is there.
    #[inline]
    fn value(&mut self, place: &str, value: &mut ValuePlan<'a>, row: &mut Row<'a>) -> Result<(), Error> {
        let is_set = !value.was_unwritten || self.values.take::<bool>()?;
        if !is_set && let Some(check) = &mut value.default_check {
            return self.keep_default(place, check, &value.plan);
        }
        if is_set && let Some(flag) = value.set_flag {
            row.set_flag(flag);
        }
        self.decoder.value(&value.plan, &mut self.values, row, value.first)
    }

    /// Reads the bindings of one of an object's dispatchers, and adds those that are carried over to `bound`.
    fn bindings(
        &mut self,
        owner: Handle,
        target: Option<FieldId>,
        bound: &mut Vec<BoundDelegates>,
    ) -> Result<(), Error> {
        let Decoder { program, extras, .. } = self.decoder;
        let code = &program.code;
        let target = target.and_then(|field| Some((field, code.types.delegate_of(code.fields[field].ty)?)));
        let mut kept = Vec::new();
        for _ in 0..self.values.take::<u32>()? {
            let (object, method): (Id, u64) = self.values.take()?;
            let object = Handle::from(object);
            let Some((field, (delegate, params))) = target else {
                self.decoder.lose("its bindings are dropped, because the dispatcher is gone");
                continue;
            };
            let method = match extras.listeners.get(owner, method) {
                Some(listener) if (listener.accepts)(program, params) => {
                    self.decoder.world.state.listeners.add(owner, Listener { field, delegate, ..listener.clone() });
                    Some(method)
                }
                Some(_) => {
                    self.decoder.lose("a closure of the host is unbound, because it has other pins");
                    None
                }
                None => {
                    let found = self.decoder.method(object, method, params, Some(field), "a binding is dropped")?;
                    found.map(|method| method.value())
                }
            };
            if let Some(method) = method
                && self.decoder.class_of(object).is_some()
            {
                kept.push([object, method]);
            }
        }
        if kept.len() > 1 {
            // Two events may have become one.
            let mut seen = HashSet::default();
            kept.retain(|&delegate| seen.insert(delegate));
        }
        if let Some((field, _)) = target
            && !kept.is_empty()
        {
            bound.push((field, kept));
        }
        Ok(())
    }
}
