//! A pure node runs as often as it would in Unreal: once for each impure node that needs it.

use crate::import::{prints, run};

/// `next` is a pure call that prints and gives 1, 2, 3 and so on.
fn counting(nodes: &str) -> String {
    format!(
        "BeginPlay
         next: Call Next | -> Value:int
         {nodes}
         # FunctionGraphs Next
         Entry Next | ExtraFlags=469893120
         count: Get Count:int
         more: Math Add_IntInt | A:int<count; B:int=1 -> ReturnValue:int
         > set: Set Count:int<more
         > Print next
         > Return Next | Value:int<set ->"
    )
}

#[test]
fn two_wires_to_one_node_run_it_once() {
    let nodes = "sum: Math Add_IntInt | A:int<next; B:int<next -> ReturnValue:int \n > Print <sum";
    prints(&counting(nodes), &["next", "2"]);
}

#[test]
fn two_paths_to_one_node_run_it_once() {
    let nodes = "knot: Knot int<next
        tens: Math Multiply_IntInt | A:int<knot; B:int=10 -> ReturnValue:int
        sum: Math Add_IntInt | A:int<tens; B:int<next -> ReturnValue:int
        > Print <sum";
    prints(&counting(nodes), &["next", "11"]);
}

#[test]
fn an_operator_that_is_used_twice_does_not_repeat_its_operand() {
    let nodes = "tens: Math Multiply_IntInt | A:int<next; B:int=10 -> ReturnValue:int
        square: Math Multiply_IntInt | A:int<tens; B:int<tens -> ReturnValue:int
        > Print <square";
    prints(&counting(nodes), &["next", "100"]);
}

#[test]
fn a_function_that_uses_its_input_twice_evaluates_it_once() {
    let nodes = "real: Math Conv_IntToFloat | InInt:int<next -> ReturnValue:float
        square: Math Square | A:float<real -> ReturnValue:float
        > Print <square";
    prints(&counting(nodes), &["next", "1.0"]);
}

#[test]
fn wires_to_two_nodes_run_it_twice() {
    prints(&counting("> Print <next \n > Print <next"), &["next", "1", "next", "2"]);
}

#[test]
fn one_that_nothing_reads_never_runs() {
    prints(&counting("> Print only"), &["only"]);
}

#[test]
fn select_evaluates_the_option_that_it_does_not_take() {
    let nodes =
        "pick: Select | Option 0:int=7; Option 1:int<next; Index:bool=false -> ReturnValue:int \n > Print <pick";
    prints(&counting(nodes), &["next", "7"]);
}

#[test]
fn a_loop_evaluates_its_last_index_at_every_test() {
    let nodes = "last: Math Min | A:int<next; B:int=1 -> ReturnValue:int
        > Macro ForLoop | execute; FirstIndex:int=1; LastIndex:int<last -> LoopBody; Index:int; Completed
        > Print body";
    prints(&counting(nodes), &["next", "body", "next"]);
}

#[test]
fn a_random_number_is_drawn_once_for_each_node() {
    let script = "roll: Math RandomIntegerInRange | Min:int=1; Max:int=1000000 -> ReturnValue:int
        none: Math Subtract_IntInt | A:int<roll; B:int<roll -> ReturnValue:int
        BeginPlay
        > Print <none
        > Print <roll
        > Print <roll";
    let said = run(script, "");
    assert_eq!(said.lines()[0], "0");
    assert_ne!(said.lines()[1], said.lines()[2]);
}

#[test]
fn the_parts_of_a_split_output_come_from_one_call() {
    let script =
        "at: Call GetVelocity | -> ReturnValue:Vector; ReturnValue/X:float; ReturnValue/Y:float; ReturnValue/Z:float
        sum: Math Add_FloatFloat | A:float<at.ReturnValue_X; B:float<at.ReturnValue_Y -> ReturnValue:float
        BeginPlay
        > Print <sum";
    assert_eq!(run(script, "").stubs().len(), 1);
}

#[test]
fn a_sum_is_worked_out_again_after_its_variable_is_set() {
    let script = "count: Get Count:int
        more: Math Add_IntInt | A:int<count; B:int=1 -> ReturnValue:int
        BeginPlay
        > Set Count:int<more
        > Print <more";
    prints(script, &["2"]);
}
