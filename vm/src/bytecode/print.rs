//! Prints bytecode for people to read, with the node of each op beside it.

use std::fmt::Write;

use super::*;

impl Code {
    pub fn listing(&self, function: &Function) -> String {
        let params = |params: &[Param]| params.iter().map(|param| param.print(self)).collect::<Vec<_>>().join(", ");
        let mut text = format!("{}({})", function.name, params(&function.signature.params));
        if !function.signature.outputs.is_empty() {
            let _ = write!(text, " -> {}", params(&function.signature.outputs));
        }
        let _ = writeln!(text, "  [{} slots]", function.slots.len());
        for (label, op) in function.ops.iter() {
            let _ = writeln!(text, "{:>5}  {:<55} ; {}", label.0, self.print_op(op), self.path(function.sites[label]));
        }
        text
    }

    pub fn print_op(&self, op: &Op) -> String {
        let (mut name, fields) = op.name_and_fields();
        let mut fields: Vec<String> = fields.iter().map(|field| field.print(self)).collect();
        let operator;
        if matches!(op, Op::Unary { .. } | Op::Binary { .. }) {
            operator = fields.remove(0);
            name = &operator;
        }
        fields.retain(|field| !field.is_empty());
        format!("{name:<9} {}", fields.join(", ")).trim_end().to_owned()
    }

    /// The name of a variable's slot, such as `Position.X`. It stops descending into structs at the type `whole`.
    fn var_name(&self, var: Var, whole: Option<TypeId>) -> String {
        let field = &self.fields[var.field];
        let mut name = field.name.clone();
        let mut ty = field.ty;
        let mut offset = var.offset;
        while let Type::Struct { members, .. } = &self.types[ty]
            && whole != Some(ty)
            && let Some(member) = members.iter().rfind(|member| member.offset <= offset)
        {
            let _ = write!(name, ".{}", member.name);
            ty = member.ty;
            offset -= member.offset;
        }
        name + &plus(offset)
    }
}

fn plus(offset: u32) -> String {
    if offset == 0 { String::new() } else { format!("+{offset}") }
}

pub(super) trait Print {
    /// The field as a listing shows it. A listing leaves out a field whose text is empty.
    fn print(&self, code: &Code) -> String;
}

macro_rules! prints {
    ($($ty:ty: |$this:pat_param, $code:pat_param| $body:expr;)*) => {$(
        impl Print for $ty {
            fn print(&self, $code: &Code) -> String {
                let $this = self;
                $body
            }
        }
    )*};
}

prints! {
    Slot: |slot, _| format!("r{}", slot.0);
    Label: |label, _| format!("@{}", label.0);
    (i64, Label): |(value, label), code| format!("{value}: {}", label.print(code));
    UnaryOp: |op, _| format!("{op:?}");
    BinaryOp: |op, _| format!("{op:?}");
    Probe: |probe, _| format!("{probe:?}");
    Mark: |mark, _| format!("{mark:?}");
    Claim: |claim, _| format!("{claim:?}");
    Symbol: |symbol, code| match symbol {
        Symbol::Class(class) => class.print(code),
        Symbol::Method(method) => method.print(code),
    };
    String: |text, _| format!("{text:?}");
    bool: |flag, _| flag.to_string();
    IfMissing: |missing, _| if *missing == IfMissing::Skip { "if present" } else { "" }.to_owned();
    TypeId: |ty, code| code.spell(*ty);
    ClassId: |class, code| code.classes[*class].name.clone();
    ExternId: |node, code| code.externs[*node].name.clone();
    MethodId: |method, code| code.methods[*method].name.clone();
    NativeId: |native, code| code.natives[*native].node.clone();
    WaitId: |wait, code| code.fields[code.waits[*wait].field].name.clone();
    Param: |param, code| format!("{}{}: {}", if param.by_ref { "ref " } else { "" }, param.name, code.spell(param.ty));
    Typed: |typed, code| format!("{} {}", code.spell(typed.ty), typed.slots.print(code));
    Cell: |cell, code| Operand::from(*cell).print(code);
    Operand: |operand, code| match *operand {
        Operand::Slot(slot) => slot.print(code),
        Operand::Var(var) => format!("self.{}", code.var_name(var, None)),
        // Slots have no tags, but a likely integer is an unlikely float, and the other way round.
        Operand::Constant(bits) if (bits as i64).unsigned_abs() < 1 << 52 => (bits as i64).to_string(),
        Operand::Constant(bits) => format!("{:?}", f64::from_bits(bits)),
        Operand::Text(text) => format!("{:?}", code.texts[text]),
    };
    Callee: |callee, code| match *callee {
        Callee::Function(function) => code.functions[function].name.clone(),
        Callee::Method(method) => format!("virtual {}", code.methods[method].name),
    };
    Receiver: |receiver, code| match receiver {
        Receiver::This => String::new(),
        Receiver::Object(object) => format!("on {}", object.print(code)),
        Receiver::Quiet(object) => format!("on {}?", object.print(code)),
    };
    Step: |step, code| match step {
        Step::Index { index, offset } => format!("[{}]{}", index.print(code), plus(*offset)),
        Step::Key { key, offset } => format!("{{{}}}{}", key.print(code), plus(*offset)),
    };
    Place: |place, code| {
        let whole = place.steps.is_empty().then_some(place.ty);
        let root = match place.root {
            Root::Slot(slot) => slot.print(code),
            Root::Var(var) => format!("self.{}", code.var_name(var, whole)),
            Root::Ref(slot, offset) => format!("*{}{}", slot.print(code), plus(offset)),
            Root::Object(object, var) => format!("{}.{}", object.print(code), code.var_name(var, whole)),
        };
        place.steps.iter().fold(root, |text, step| text + &step.print(code))
    };
}

impl<T: Print> Print for ThinVec<T> {
    fn print(&self, code: &Code) -> String {
        let items = self.iter().map(|item| item.print(code)).collect::<Vec<_>>().join(", ");
        if self.len() > 1 { format!("({items})") } else { items }
    }
}

impl<T: Print> Print for Box<T> {
    fn print(&self, code: &Code) -> String {
        T::print(self, code)
    }
}

impl<T: Print> Print for Option<T> {
    fn print(&self, code: &Code) -> String {
        self.as_ref().map_or_else(String::new, |item| item.print(code))
    }
}
