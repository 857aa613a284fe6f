//! Builds the function that makes the components which a class lists.

use bpvm_vm::bytecode::ClassId;

use super::argument::Argument;
use super::graph::{Graph, Operand, Source};
use super::scope::variable;
use super::synthetic::SyntheticFunction;
use super::template::Template;
use crate::declare::symbols::Symbols;
use crate::diagnostics::Problems;

/// The class's `ListComponents`, unless it only inherits its list.
pub fn list(symbols: &mut Symbols, problems: &mut Problems, owner: ClassId) -> Option<Graph> {
    let listings = symbols.classes[owner].listings.clone();
    let span = symbols.classes[owner].span.filter(|_| !listings.is_empty() && !problems.is_full())?;
    let function = symbols.override_standard(owner, "ListComponents");
    let listed_component = symbols.standard_routine("ListedComponent");
    let call = Template::call(symbols, listed_component, None, false);
    let mut body = SyntheticFunction::new(symbols, problems, function, span);
    for (field, class) in listings {
        let symbols = &mut *body.builder.symbols;
        let place = variable(symbols, field)?;
        let name = symbols.fields[field].pin.name.clone();
        let span = symbols.classes[class].span?;
        let class = Operand::bits(symbols.types.class(class), class.value());
        body.visit(&name, span);
        let made = body.then(call.clone(), [place.clone(), class].map(|each| Some(Argument::new(each, span))).into());
        let component = Operand::new(place.ty, Source::Converted(body.builder.output(made, 0).into()));
        body.then(Template::set(place), vec![Some(Argument::new(component, span))]);
    }
    Some(body.finish(Vec::new()))
}
