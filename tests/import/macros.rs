//! Unreal's standard macros, a blueprint's own, and collapsed graphs.

use crate::import::flow::repeat;
use crate::import::{prints, run};

const LETTERS: &str = "letters: MakeArray | [0]:string=a; [1]:string=b; [2]:string=c -> Array:[string] | NumInputs=3";

#[test]
fn for_loop() {
    prints(&repeat(2, "> Print <loop.Index \n loop.Completed > Print done"), &["0", "1", "2", "done"]);
}

#[test]
fn for_loop_with_break() {
    let script = "BeginPlay
        > loop: Macro ForLoopWithBreak | Execute; FirstIndex:int=4; LastIndex:int=9; Break -> LoopBody; Index:int; Completed
        > Print <loop.Index
        > loop.Break
        loop.Completed > Print done";
    prints(script, &["4", "done"]);
}

#[test]
fn for_each_loop() {
    let script = format!(
        "{LETTERS} \n BeginPlay
         > each: Macro ForEachLoop | Exec; Array:[string]<letters -> LoopBody; Array Element:string; Array Index:int; Completed
         > Print <each.Array Element
         each.Completed > Print <each.Array Index"
    );
    prints(&script, &["a", "b", "c", "2"]);
}

#[test]
fn for_each_loop_with_break() {
    let script = format!(
        "{LETTERS} \n BeginPlay
         > each: Macro ForEachLoopWithBreak | Exec; Array:[string]<letters; Break -> LoopBody; Array Element:string; Array Index:int; Completed
         > Print <each.Array Element
         > each.Break
         each.Completed > Print done"
    );
    prints(&script, &["a", "done"]);
}

#[test]
fn reverse_for_each_loop() {
    let script = format!(
        "{LETTERS} \n BeginPlay
         > each: Macro ReverseForEachLoop | Exec; Array:[string]<letters -> LoopBody; ArrayIndex:int; ArrayElement:string; Completed
         > Print <each.ArrayElement"
    );
    prints(&script, &["c", "b", "a"]);
}

#[test]
fn while_loop_and_increment_int() {
    let script = "count: Get Count:int
        few: Math Less_IntInt | A:int<count; B:int=3 -> ReturnValue:bool
        BeginPlay
        > Macro WhileLoop | execute; Condition:bool<few -> LoopBody; Completed
        > more: Macro IncrementInt | ` `; Value:int&<count -> `  `; Result:int
        > Print <more";
    prints(script, &["1", "2", "3"]);
}

#[test]
fn the_other_increments_and_decrements() {
    for (name, ty, after) in
        [("DecrementInt", "int", "-1"), ("IncrementFloat", "float", "1.0"), ("DecrementFloat", "float", "-1.0")]
    {
        let script = format!(
            "count: Get Count:{ty} \n BeginPlay
             > step: Macro {name} | ` `; Value:{ty}&<count -> `  `; Result:{ty}
             > Print <step
             > Print <count"
        );
        prints(&script, &[after, after]);
    }
}

#[test]
fn flip_flop_whose_input_has_no_name() {
    let body = "> flip: Macro FlipFlop | `` -> A; B; IsA:bool
        > Print <flip.IsA
        flip.B > Print b";
    prints(&repeat(2, body), &["true", "b", "true"]);
}

#[test]
fn do_once() {
    let script = "BeginPlay
        > all: Sequence 4
        > once: Macro DoOnce | execute; Reset; Start Closed:bool=true -> Completed
        > Print once
        all.then_1 > once.Reset
        all.then_2 > once
        all.then_3 > once";
    prints(script, &["once"]);
}

#[test]
fn do_n() {
    let body = "> few: Macro Do N | Enter; n:int=2; Reset -> Exit; Counter:int \n > Print <few.Counter";
    prints(&repeat(4, body), &["1", "2"]);
}

#[test]
fn gate() {
    let body = "> both: Sequence 2
        > gate: Macro Gate | Enter; Open; Close; Toggle; bStartClosed:bool=true -> Exit
        > Print <loop.Index
        both.then_1 > gate.Toggle";
    prints(&repeat(3, body), &["1", "3"]);
}

#[test]
fn is_valid() {
    let script = "me: Self
        other: Get Other:Actor
        BeginPlay
        > Macro IsValid | exec; InputObject:Object<me -> Is Valid; Is Not Valid
        > test: Macro IsValid | exec; InputObject:Object<other -> Is Valid; Is Not Valid
        > Print valid
        test.Is Not Valid > Print none";
    prints(script, &["none"]);
}

#[test]
fn compare_int() {
    let body = "> is: Macro CompareInt | Exec; Input:int<loop.Index; Compare With:int=1 -> GREATER; EQUAL; LESS
        is.GREATER > Print above
        is.EQUAL > Print at
        is.LESS > Print below";
    let text = crate::import::paste(&repeat(2, body), crate::import::Dialect::Ue55);
    let text = text.replace("GREATER", ">").replace("EQUAL", "==").replace("LESS", "<");
    assert_eq!(crate::import::run_text(text, "").lines(), ["below", "at", "above"]);
}

#[test]
fn an_own_macro_with_a_temporary_variable_and_an_assignment_statement() {
    let script = r#"BeginPlay
        > loop: Macro ForLoop | execute; FirstIndex:int=1; LastIndex:int=2 -> LoopBody; Index:int; Completed
        > first: Macro BP_Test.Add Up | In; Step:int=10 -> Out; Total:int
        > second: Macro BP_Test.Add Up | In; Step:int=1 -> Out; Total:int
        > Print <first
        > Print <second
        # MacroGraphs Add Up
        in: Inputs | -> In; Step:int
        total: TemporaryVariable | -> Variable:int | VariableType=(PinCategory="int")
        sum: Math Add_IntInt | A:int<total; B:int<in.Step -> ReturnValue:int
        > AssignmentStatement | execute; Variable:int<total; Value:int<sum -> then
        > Outputs | Out; Total:int<total ->"#;
    prints(script, &["10", "1", "20", "2"]);
}

#[test]
fn an_own_macro_may_wait_and_have_several_exits() {
    let script = "BeginPlay
        > twice: Macro BP_Test.Twice | execute -> Now; Later
        > Print now
        twice.Later > Print later
        # MacroGraphs Twice
        Inputs | -> execute
        > both: Sequence 2
        > out: Outputs | Now; Later ->
        both.then_1 > Delay 0.5
        > out.Later";
    assert_eq!(run(script, "--stamp").lines(), ["[0] now", "[30] later"]);
}

#[test]
fn an_own_macro_with_wildcards() {
    let script = format!(
        "{LETTERS} \n BeginPlay
         last: Macro BP_Test.Last | Items:[string]<letters -> Item:string
         > Print <last
         # MacroGraphs Last
         in: Inputs | -> Items:[wildcard]
         end: Array Array_LastIndex | TargetArray:[wildcard]&<in -> ReturnValue:int
         item: GetArrayItem | Array:[wildcard]<in; Dimension 1:int<end -> Output:wildcard
         Outputs | Item:wildcard<item ->"
    );
    prints(&script, &["c"]);
}

#[test]
fn a_macro_whose_body_was_not_copied_is_left_to_the_host() {
    let script = "BeginPlay
        > test: Macro BP_Library.Has Ammo | In; Rounds:int=3 -> Yes; No
        > Print yes
        test.No > Print no";
    let said = run(script, "");
    assert_eq!((said.stubs(), said.lines()), (vec!["HasAmmo(Rounds = 3)"], vec!["yes"]));
}

#[test]
fn collapsed_graphs_nest() {
    let script = "BeginPlay
        > outer: Composite | execute; Number:int=20 -> then; Answer:int
        {
            in: Inputs | -> execute; Number:int
            > Print inside
            inner: Composite | Value:int<in -> Doubled:int
            {
                in: Inputs | -> Value:int
                sum: Math Add_IntInt | A:int<in; B:int<in -> ReturnValue:int
                Outputs | Doubled:int<sum ->
            }
            > Outputs | then; Answer:int<inner ->
        }
        > Print <outer";
    prints(script, &["inside", "40"]);
}

#[test]
fn a_collapsed_graph_may_hold_an_event() {
    let script = "startup: Composite
        {
            Inputs
            Outputs
            BeginPlay
            > Print started
        }";
    prints(script, &["started"]);
}

#[test]
fn a_collapsed_graph_in_a_function_sees_its_locals() {
    let script = "Entry Peek | local Secret:int=7
        > look: Composite | execute -> then
        {
            Inputs | -> execute
            secret: Get Peek/Secret:int
            > Print <secret
            > Outputs | then ->
        }";
    assert_eq!(run(&format!("# FunctionGraphs Peek\n{script}"), "--call 'Peek()'").lines(), ["7"]);
}

#[test]
fn math_expression() {
    let script = r#"BeginPlay
        > Set Bonus:float=0.5
        formula: MathExpression | x:float=3 -> Return Value:float | Expression="((x * x) + Bonus)"
        {
            in: Inputs | -> x:float
            bonus: Get Bonus:float
            square: Math Multiply_FloatFloat | A:float<in; B:float<in -> ReturnValue:float
            sum: Math Add_FloatFloat | A:float<square; B:float<bonus -> ReturnValue:float
            Outputs | Return Value:float<sum ->
        }
        > Print <formula"#;
    prints(script, &["9.5"]);
}
