//! Turns a checked operand back into the text of a wire expression, so that a failed `Assert` can name it. Long text is
//! truncated.

use bpvm_vm::bytecode::{Bits, Type, TypeId};
use bpvm_vm::internal::text::{Decoded, decode};

use crate::check::graph::{Action, Callee, Input, Node, Operand, Source};
use crate::declare::builtin::{Arithmetic, BUILTINS, Builtin, Comparison, Computation, EnumOperation};
use crate::declare::symbols::Symbols;
use crate::declare::types::NONE;
use crate::expand::{At, Expansion, InstanceId};
use crate::model::precedence;

/// The most bytes of an expression.
const MAX_LENGTH: usize = 120;

/// What is nested deeper is left out.
const MAX_DEPTH: usize = 16;

/// A precedence above that of every binary operator.
const TIGHTEST: u8 = u8::MAX;

pub fn unparse(symbols: &Symbols, expansion: &Expansion, instance: InstanceId, operand: &Operand) -> String {
    let mut unparser = Unparser { symbols, expansion, instance, text: String::new(), depth: 0 };
    unparser.operand(operand, 0);
    let mut text = unparser.text;
    if text.len() > MAX_LENGTH {
        text.truncate(text.floor_char_boundary(MAX_LENGTH));
        text.push('…');
    }
    text
}

/// The binary operator that stands for a node, if any does.
pub fn operator(node: &Node) -> Option<&'static str> {
    let Action::Compute(computation) = node.action else { return None };
    Some(match computation {
        Computation::Arithmetic(Arithmetic::Add) => "+",
        Computation::Arithmetic(Arithmetic::Subtract) => "-",
        Computation::Arithmetic(Arithmetic::Multiply) => "*",
        Computation::Arithmetic(Arithmetic::Divide) => "/",
        Computation::Arithmetic(Arithmetic::Modulo) => "%",
        Computation::Compare(Comparison::Less) => "<",
        Computation::Compare(Comparison::LessEqual) => "<=",
        Computation::Compare(Comparison::Greater) => ">",
        Computation::Compare(Comparison::GreaterEqual) => ">=",
        Computation::Equal { negated: false } => "==",
        Computation::Equal { negated: true } => "!=",
        Computation::And => "&&",
        Computation::Or => "||",
        _ => return None,
    })
}

struct Unparser<'s, 'a> {
    symbols: &'s Symbols<'a>,
    expansion: &'s Expansion<'s>,
    instance: InstanceId,
    text: String,
    depth: usize,
}

impl Unparser<'_, '_> {
    fn push(&mut self, text: &str) {
        self.text.push_str(&text[..text.ceil_char_boundary(MAX_LENGTH + 1)]);
    }

    /// Writes an operand. It gets parentheses if its operator binds less tightly than `loosest`.
    fn operand(&mut self, operand: &Operand, loosest: u8) {
        if self.text.len() > MAX_LENGTH || self.depth == MAX_DEPTH {
            return self.push("…");
        }
        self.depth += 1;
        let symbols = self.symbols;
        let expansion = self.expansion;
        let instance = &expansion.instances[self.instance];
        match &operand.source {
            Source::Default if operand.ty == NONE => self.push("None"),
            Source::Absent | Source::Default => self.constant(operand.ty, 0),
            &Source::Bits(bits) => self.constant(operand.ty, bits),
            Source::Text(text) => {
                self.push("'");
                self.push(if operand.ty == TypeId::TEXT { source_of(text) } else { text });
                self.push("'");
            }
            &Source::Constant(id) => self.push(&symbols.constants[id].pin.name),
            Source::Composite(_) => self.push("…"),
            Source::This => self.push("Self"),
            &Source::Delegate(method) => self.push(&symbols.types.code.methods[method].name),
            &Source::Local(local) => self.push(&instance.graph.locals[local].pin.name),
            &Source::Input(pin) => {
                let placing = instance.parent.expect("a macro is lowered only where it is placed");
                self.push(&expansion.node(placing).pins()[pin].name);
            }
            &Source::Variable(field) => self.push(&symbols.fields[field].pin.name),
            &Source::Output(node, pin) => {
                self.output(expansion.node(At { instance: self.instance, node }), pin, loosest)
            }
            Source::Field(whole, index) => self.part(whole, &symbols.structs[&whole.ty].fields[*index].name),
            Source::Member(object, field) => self.part(object, &symbols.fields[*field].pin.name),
            Source::Element(both) => {
                self.operand(&both[0], TIGHTEST);
                self.push("[");
                self.operand(&both[1], 0);
                self.push("]");
            }
            Source::Converted(inner) => self.operand(inner, loosest),
        }
        self.depth -= 1;
    }

    fn part(&mut self, whole: &Operand, name: &str) {
        self.operand(whole, TIGHTEST);
        self.push(".");
        self.push(name);
    }

    fn constant(&mut self, ty: TypeId, bits: u64) {
        let code = &self.symbols.types.code;
        let text = match &code.types[ty] {
            Type::Bool => bool::from_slot(bits).to_string(),
            Type::Byte | Type::Int | Type::Int64 => i64::from_slot(bits).to_string(),
            Type::Float => format!("{:?}", f64::from_slot(bits)),
            Type::String | Type::Name => "''".to_owned(),
            Type::Enum { name, variants } => {
                format!("{name}.{}", variants.get(bits as usize).map_or("", String::as_str))
            }
            Type::Class(_) if let Some(class) = code.class_of_value(bits) => {
                format!("Class({})", code.classes[class].name)
            }
            Type::Class(_) | Type::Object(_) => "None".to_owned(),
            Type::Array(_) => "[]".to_owned(),
            _ => format!("{}()", code.spell(ty)),
        };
        self.push(&text);
    }

    fn output(&mut self, node: &Node, pin: usize, loosest: u8) {
        if node.inline {
            return self.expression(node, loosest);
        }
        self.push(&node.id);
        if node.outputs.len() > 1 || !node.is_pure() {
            self.push(".");
            self.push(&node.signature.form().outputs[pin].name);
        }
    }

    fn expression(&mut self, node: &Node, loosest: u8) {
        let symbol = operator(node);
        let own = symbol.and_then(precedence).map(|precedence| precedence + 1);
        let is_select = matches!(node.action, Action::Compute(Computation::Select));
        let is_enclosed = own.or(is_select.then_some(0)).is_some_and(|own| own < loosest);
        if is_enclosed {
            self.push("(");
        }
        match (&node.action, &node.inputs[..], symbol.zip(own)) {
            (_, [a, b], Some((symbol, own))) => {
                self.operand(&a.operand, own);
                self.push(&format!(" {symbol} "));
                self.operand(&b.operand, own + 1);
            }
            (Action::Compute(sign @ (Computation::Not | Computation::Negate)), [a], _) => {
                self.push(if *sign == Computation::Not { "!" } else { "-" });
                self.operand(&a.operand, TIGHTEST);
            }
            (_, [condition, a, b], _) if is_select => {
                self.operand(&condition.operand, 1);
                self.push(" ? ");
                self.operand(&a.operand, 0);
                self.push(" : ");
                self.operand(&b.operand, 0);
            }
            (Action::Copy, [a], _) => self.operand(&a.operand, loosest),
            (Action::Compute(Computation::Build(_)), items, _)
                if matches!(self.symbols.types[node.outputs[0]], Type::Array(_)) =>
            {
                self.list("[", items, "]");
            }
            _ => self.call(node),
        }
        if is_enclosed {
            self.push(")");
        }
    }

    fn call(&mut self, node: &Node) {
        let mut inputs = &node.inputs[..];
        if node.pins().last().is_some_and(|pin| pin.is_target())
            && let Some((target, others)) = inputs.split_last()
        {
            inputs = others;
            if !matches!(target.operand.unconverted().source, Source::This) {
                self.part(&target.operand, "");
            }
        }
        // Leave out the trailing pins that have their defaults.
        while let [others @ .., Input { operand: Operand { source: Source::Absent | Source::Default, ty }, .. }] =
            inputs
            && !matches!(self.symbols.types[*ty], Type::Object(_))
        {
            inputs = others;
        }
        self.push(&self.name_of(node));
        self.list("(", inputs, ")");
    }

    fn name_of(&self, node: &Node) -> String {
        let symbols = self.symbols;
        let code = &self.symbols.types.code;
        match node.action {
            Action::Catalog(index) => symbols.library.catalog.nodes()[index].name.to_string(),
            Action::Macro { id, .. } => symbols.macros[id].name.to_string(),
            Action::Host { node, .. } => symbols.routines[node].name.to_string(),
            Action::Call(Callee::Function(function)) => code.functions[function].name.clone(),
            Action::Call(Callee::Method(method) | Callee::Message(method)) => code.methods[method].name.clone(),
            Action::Make | Action::Compute(Computation::Enum(EnumOperation::At)) => code.spell(node.outputs[0]),
            Action::Format(_) => "Format".to_owned(),
            Action::Compute(Computation::Length) => {
                if node.inputs[0].operand.ty == TypeId::STRING { "Len" } else { "Length" }.to_owned()
            }
            Action::Compute(computation) => builtin_name(computation),
            Action::Text { kind, .. } => builtin_name(Computation::Text(kind)),
            _ => "…".to_owned(),
        }
    }

    fn list(&mut self, open: &str, items: &[Input], close: &str) {
        self.push(open);
        for (index, item) in items.iter().take(MAX_LENGTH).enumerate() {
            if index > 0 {
                self.push(", ");
            }
            self.operand(&item.operand, 0);
        }
        self.push(close);
    }
}

fn builtin_name(computation: Computation) -> String {
    let builtin = BUILTINS.iter().find(|each| each.builtin == Builtin::Value(computation));
    builtin.map_or("…", |builtin| builtin.name).to_owned()
}

/// A constant `Text` as it was written.
fn source_of(stored: &str) -> &str {
    match decode(stored) {
        Decoded::Verbatim(text) => text,
        Decoded::Message(message, _) => message.source,
    }
}
