//! Functions and custom events: their parameters, locals and results.

use crate::import::{Dialect, paste, prints, run, run_text};

const DIVIDE: &str = "entry: Entry Share Out | -> Total Coins:int; Heads:int | local Tax:int=4
    tax: Get Share Out/Tax:int
    net: Math Subtract_IntInt | A:int<entry.Total Coins; B:int<tax -> ReturnValue:int
    each: Math Divide_IntInt | A:int<net; B:int<entry.Heads -> ReturnValue:int
    over: Math Percent_IntInt | A:int<net; B:int<entry.Heads -> ReturnValue:int
    > Return Share Out | Each:int<each; Left Over:int<over ->";

#[test]
fn a_pasted_function_has_its_locals_and_several_outputs() {
    for dialect in Dialect::ALL {
        assert_eq!(run_text(paste(DIVIDE, dialect), "--call 'ShareOut(21, 5)'").lines(), ["Each = 3", "LeftOver = 2"]);
    }
}

#[test]
fn a_call_binds_pins_by_name() {
    let script = format!(
        "BeginPlay
         > share: Call Share Out | execute; Heads:int=5; Total Coins:int=21 -> then; Left Over:int; Each:int
         > Print <share.Each
         > Print <share.Left Over
         # FunctionGraphs Share Out \n {DIVIDE}"
    );
    prints(&script, &["3", "2"]);
}

#[test]
fn locals_start_afresh_and_hide_a_variable() {
    let script = "#var Count:int=100
        BeginPlay
        > Call Bump | execute -> then
        > Call Bump | execute -> then
        count: Get Count:int
        > Print <count
        # FunctionGraphs Bump
        Entry Bump | local Count:int=1
        local: Get Bump/Count:int
        member: Get Count:int
        sum: Math Add_IntInt | A:int<local; B:int<member -> ReturnValue:int
        > set: Set Bump/Count:int<sum
        > Print <set";
    prints(script, &["101", "101", "100"]);
}

#[test]
fn a_parameter_is_read_as_a_variable() {
    let script = "# FunctionGraphs Greet
        Entry Greet | -> Who:string
        who: Get Greet/Who:string
        > Print <who";
    assert_eq!(run(script, r#"--call "Greet('Ann')""#).lines(), ["Ann"]);
}

#[test]
fn recursion_with_several_returns() {
    let script = "# FunctionGraphs Factorial
        entry: Entry Factorial | -> N:int
        small: Math LessEqual_IntInt | A:int<entry; B:int=1 -> ReturnValue:bool
        > if: Branch <small
        > Return Factorial | Result:int=1 ->
        less: Math Subtract_IntInt | A:int<entry; B:int=1 -> ReturnValue:int
        if.else > rest: Call Factorial | execute; N:int<less -> then; Result:int
        product: Math Multiply_IntInt | A:int<entry; B:int<rest -> ReturnValue:int
        > Return Factorial | Result:int<product ->";
    assert_eq!(run(script, "--call 'Factorial(5)'").lines(), ["Result = 120"]);
}

#[test]
fn a_reference_parameter_writes_to_the_callers_variable() {
    let script = "score: Get Score:int
        BeginPlay
        > Call Fill | execute; Slot:int&<score -> then
        > Print <score
        # FunctionGraphs Fill
        entry: Entry Fill | -> Slot:int&
        > VariableSetRef | execute; Target:int&<entry; Value:int=9 -> then";
    prints(script, &["9"]);
}

#[test]
fn an_input_and_an_output_may_share_a_name() {
    let script = "BeginPlay
        > twice: Call Twice | execute; Value:int=4 -> then; Value:int
        > Print <twice.Value
        # FunctionGraphs Twice
        entry: Entry Twice | -> Value:int
        sum: Math Add_IntInt | A:int<entry; B:int<entry -> ReturnValue:int
        > Return Twice | Value:int<sum ->";
    prints(script, &["8"]);
}

#[test]
fn a_custom_event_takes_parameters() {
    let script = "BeginPlay
        > Call On Hit | execute; Hit Points:int=3; bIsFatal:bool=true -> then
        hit: Custom On Hit | -> Hit Points:int; bIsFatal:bool
        > Print <hit.Hit Points
        > Print <hit.bIsFatal";
    prints(script, &["3", "true"]);
}

#[test]
fn a_call_of_a_function_that_was_not_copied_is_left_to_the_host() {
    let said = run("BeginPlay \n > Call Reload | execute; Rounds:int=6 -> then; Loaded:bool \n > Print after", "");
    assert_eq!(said.lines(), ["after"]);
    crate::import::assert_holds(said.stubs()[0], &["Reload(", "Rounds = 6"]);
}

#[test]
fn an_own_function_may_be_named_like_a_standard_node() {
    let script = "BeginPlay
        > Call Delay | execute -> then
        > Delay 0.5
        > Call Switch | execute -> then
        # FunctionGraphs Delay
        Entry Delay
        > Print mine
        # FunctionGraphs Switch
        Entry Switch
        > Print switched";
    assert_eq!(run(script, "--stamp").lines(), ["[0] mine", "[30] switched"]);
}
