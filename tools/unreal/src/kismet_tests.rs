//! Imports a node for each line of the `kismet` table, with and without its pins wired, and checks that it compiles.

use std::fmt::Write;

use crate::api::import;
use crate::kismet::{Function, Generics, Input, all, find};
use crate::types::Ty;

#[test]
fn every_function_of_the_census_has_a_line() {
    for name in include_str!("kismet/census.txt").lines().skip(1) {
        let (class, function) = name.split_once('.').unwrap();
        assert!(find(class, function).next().is_some(), "{name}");
    }
}

#[test]
fn every_line_compiles_without_an_extern() {
    for is_wired in [true, false] {
        let text: String =
            all().enumerate().map(|(at, (class, name, line))| nodes(at, class, name, line, is_wired)).collect();
        let report = import(&[("all.t3d", text)]).unwrap().report;
        assert!(report.contains("must supply: none") && !report.contains("mistake"), "{report}");
    }
}

/// The T3D of a call, with a variable wired to each input and one set from each output.
fn nodes(at: usize, class: &str, name: &str, line: &'static str, is_wired: bool) -> String {
    let function = Function::parse(line);
    let mut generics = Generics::default();
    let held = if line.contains("ComponentClass") {
        Ty::object("ActorComponent")
    } else if line.contains("Class<T>") {
        Ty::object("Actor")
    } else if function.inputs.iter().any(Input::wants_strings) {
        Ty::String
    } else {
        Ty::Name
    };
    generics.bind(&Ty::object("T"), &held);
    let mut call = String::new();
    let mut others = String::new();
    let mut variable = |class: &str, pin_name: &str, ty: &Ty, direction: &str| {
        let own = format!("{class}{at}{pin_name}");
        let link = format!("{direction}LinkedTo=(Call{at} {pin_name}{},),", class == "Set");
        let exec = if class == "Set" { pin("execute", "execute", &Ty::Exec, "") } else { String::new() };
        let pins = exec + &pin("Value", &own, ty, &link);
        let reference = format!("VariableReference=(MemberName=\"{own}\",bSelfContext=True)");
        writeln!(others, "Begin Object Class=K2Node_Variable{class} Name={own}\n{reference}\n{pins}End Object")
            .unwrap();
    };
    for input in &function.inputs {
        let name = input.names[0];
        let ty = generics.fill(&input.ty);
        if name == "Event" {
            call += &pin("Name", "FunctionName", &Ty::String, "DefaultValue=Beat,");
        } else if input.default.is_none() || is_wired {
            call += &pin(&format!("{name}false"), name, &ty, "");
        }
        if is_wired && name != "Event" {
            variable("Get", name, &ty, OUTPUT);
        }
    }
    for (name, ty) in &function.outputs {
        call += &pin(&format!("{name}true"), name, &generics.fill(ty), OUTPUT);
        variable("Set", name, &generics.fill(ty), "");
    }
    if function.outputs.is_empty() || is_wired {
        call += &(pin("execute", "execute", &Ty::Exec, "") + &pin("then", "then", &Ty::Exec, OUTPUT));
    }
    if at == 0 {
        let then = pin("then", "then", &Ty::Exec, OUTPUT);
        others +=
            &format!("Begin Object Class=K2Node_CustomEvent Name=Beat\nCustomFunctionName=Beat\n{then}End Object\n");
    }
    let reference = format!("FunctionReference=(MemberParent=Class'{class}',MemberName=\"{name}\")");
    format!("Begin Object Class=K2Node_CallFunction Name=Call{at}\n{reference}\n{call}End Object\n{others}")
}

const OUTPUT: &str = "Direction=EGPD_Output,";

fn pin(id: &str, name: &str, ty: &Ty, more: &str) -> String {
    let fields = |ty: &Ty| match ty {
        Ty::Struct(name) => ("struct".to_owned(), name.to_string()),
        Ty::Object(name) => ("object".to_owned(), name.to_string()),
        Ty::Class(name) => ("class".to_owned(), name.to_string()),
        Ty::Enum(name) => ("byte".to_owned(), name.to_string()),
        Ty::Delegate(_) => ("delegate".to_owned(), String::new()),
        _ => (format!("{ty:?}"), String::new()),
    };
    let (container, element) = match ty {
        Ty::Array(element) => ("Array".to_owned(), &**element),
        Ty::Set(element) => ("Set".to_owned(), &**element),
        Ty::Map(key, value) => (format!("Map,PinType.PinValueType=(TerminalCategory={})", fields(value).0), &**key),
        _ => ("None".to_owned(), ty),
    };
    let (category, object) = fields(element);
    let ty = format!(
        "PinType.PinCategory={category},PinType.PinSubCategoryObject={object},PinType.ContainerType={container}"
    );
    format!("CustomProperties Pin (PinId={id},PinName={name},{more}{ty})\n")
}
