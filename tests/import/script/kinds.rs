//! The class, properties and pins that each shorthand of a script stands for. A property in capitals is one that
//! `write` spells for each dialect.

use super::{Node, Pin, split};

const CONTEXT: &str = "WorldContextObject:Object!hidden";
const THROUGH: &str = "execute -> then";

/// `pins` are those that the script gives, which follow the ones that every node of the kind has.
pub fn fill(node: &mut Node, kind: &str, subject: &str, pins: &str) {
    let is_pure = !pins.starts_with("execute");
    let library = library(kind);
    let (class, property, standard) = match kind {
        "BeginPlay" => return fill(node, "Event", "Actor.ReceiveBeginPlay", pins),
        "Print" => {
            let text = if subject.starts_with('<') { format!("{subject}!converts") } else { format!("={subject}") };
            node.properties.push("EnabledState=DevelopmentOnly".to_owned());
            let pins = format!(
                "execute; {CONTEXT}; InString:string{text}; bPrintToScreen:bool=true; bPrintToLog:bool=true; \
                 TextColor:LinearColor=(R=0.000000,G=0.660000,B=1.000000,A=1.000000); Duration:float32=2.000000 -> then"
            );
            return fill(node, "System", "PrintString", &pins);
        }
        "Delay" | "RetriggerableDelay" => {
            let latent = "LatentInfo:LatentActionInfo=LatentInfo!hidden";
            return fill(
                node,
                "System",
                kind,
                &format!("execute; {CONTEXT}; Duration:float32={subject}; {latent} -> then"),
            );
        }
        _ if !library.is_empty() => {
            let class = if kind == "Array" { "CallArrayFunction" } else { "CallFunction" };
            let own = format!("self:{library}=Default__{library}!hidden");
            (class, format!("FunctionReference={}", member(&format!("{library}.{subject}"))), own)
        }
        "Call" | "Message" | "CallParentFunction" => {
            let own =
                if kind == "Call" && !subject.contains('.') && !pins.contains("self:") { "self:self" } else { "" };
            let class = if kind == "Call" { "CallFunction" } else { kind };
            (class, format!("FunctionReference={}", member(subject)), own.to_owned())
        }
        "PromotableOperator" | "CommutativeAssociativeBinaryOperator" => {
            (kind, format!("FunctionReference={}", member(subject)), String::new())
        }
        "Event" => {
            node.properties.push("bOverrideFunction=True".to_owned());
            (kind, format!("EventReference={}", member(subject)), "-> OutputDelegate:delegate; then".to_owned())
        }
        "Custom" => {
            ("CustomEvent", format!("CustomFunctionName=\"{subject}\""), "-> OutputDelegate:delegate; then".to_owned())
        }
        "Entry" => ("FunctionEntry", format!("SIGNATURE={subject}"), "-> then".to_owned()),
        "Return" => ("FunctionResult", format!("SIGNATURE={subject}"), "execute".to_owned()),
        "Get" | "Set" => return variable(node, kind, subject, pins),
        "Macro" => ("MacroInstance", format!("MACRO={subject}"), String::new()),
        "Inputs" => ("Tunnel", "bCanHaveOutputs=True".to_owned(), String::new()),
        "Outputs" => ("Tunnel", "bCanHaveInputs=True".to_owned(), String::new()),
        "Branch" => ("IfThenElse", String::new(), format!("execute; Condition:bool=true{subject} -> then; else")),
        "Sequence" => {
            let outputs: String = (0..subject.parse().unwrap()).map(|n: u32| format!("then_{n};")).collect();
            ("ExecutionSequence", String::new(), format!("execute -> {outputs}"))
        }
        "Knot" => (kind, String::new(), format!("InputPin:{subject} -> OutputPin:{}", split(subject, "<").0)),
        "Self" => (kind, String::new(), "-> self:self".to_owned()),
        "Comment" => (kind, format!("NodeComment=\"{subject}\""), String::new()),
        "AddDelegate" | "AssignDelegate" | "RemoveDelegate" | "ClearDelegate" | "CallDelegate" => {
            (kind, format!("DelegateReference={}", member(subject)), THROUGH.to_owned())
        }
        _ => (kind, String::new(), String::new()),
    };
    node.class = class.to_owned();
    if is_pure && property.starts_with("FunctionReference") {
        node.properties.push("PURE=True".to_owned());
    }
    node.properties.extend(Some(property).filter(|property| !property.is_empty()));
    node.add_pins(&standard);
    let given = node.pins.len();
    node.add_pins(pins);
    if matches!(class, "CustomEvent" | "FunctionEntry" | "FunctionResult" | "Tunnel") {
        node.pins[given..].iter_mut().filter(|pin| pin.parent.is_none()).for_each(|pin| pin.flags.push("user".into()));
    }
}

/// The node that the editor adds when a value of this type is dragged to a string pin.
pub fn to_string(ty: &str) -> Option<String> {
    let (kind, function, pin) = match ty.trim_end_matches('&') {
        "string" => return None,
        "text" => ("Text", "Text", "InText"),
        "int" => ("String", "Int", "InInt"),
        "int64" => ("String", "Int64", "InInt"),
        "byte" => ("String", "Byte", "InByte"),
        "bool" => ("String", "Bool", "InBool"),
        "name" => ("String", "Name", "InName"),
        "float" | "float32" => ("String", "Float", "InFloat"),
        "Vector" => ("String", "Vector", "InVec"),
        "Vector2D" => ("String", "Vector2d", "InVec"),
        "Rotator" => ("String", "Rotator", "InRot"),
        "IntPoint" => ("String", "IntPoint", "InIntPoint"),
        "IntVector" => ("String", "IntVector", "InIntVec"),
        _ => ("String", "Object", "InObj"),
    };
    Some(format!("{kind} Conv_{function}ToString | {pin}:{ty} -> ReturnValue:string"))
}

fn library(kind: &str) -> String {
    match kind {
        "Math" | "String" | "Text" | "Array" | "System" => format!("Kismet{kind}Library"),
        "Maps" | "Sets" => format!("Blueprint{}Library", &kind[..3]),
        "Tags" => "BlueprintGameplayTagLibrary".to_owned(),
        "Gameplay" => "GameplayStatics".to_owned(),
        _ => String::new(),
    }
}

/// `Name` is a member of the blueprint itself, `Class.Name` of a class, and `Function/Name` a local.
fn member(subject: &str) -> String {
    match (subject.split_once('.'), subject.split_once('/')) {
        (Some((class, name)), _) => format!("(MemberParent=@{class},MemberName=\"{name}\")"),
        (_, Some((scope, name))) => format!("(MemberScope=\"{scope}\",MemberName=\"{name}\")"),
        _ => format!("(MemberName=\"{subject}\",bSelfContext=True)"),
    }
}

/// `subject` is written as a pin is, with a [`member`] for its name. A script's own `pins` replace the usual ones.
fn variable(node: &mut Node, kind: &str, subject: &str, pins: &str) {
    let Pin { name: path, ty, .. } = Pin::read(subject, false);
    let name = path.rsplit(['.', '/']).next().unwrap();
    node.class = format!("Variable{kind}");
    node.properties.push(format!("VariableReference={}", member(&path)));
    if subject.contains(':') && kind == "Get" {
        node.add_pins(&format!("-> {name}:{ty}"));
    } else if subject.contains(':') {
        node.add_pins(&format!("execute; {name}{} -> then; Output_Get:{ty}", &subject[path.len()..]));
    }
    node.add_pins(pins);
    if path == name {
        node.add_pins("self:OWN!hidden");
    }
}
