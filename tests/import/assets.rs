//! Whole-asset exports, and the two files that are kept as Unreal writes them.

use crate::import::{Dialect, assert_holds, export, import, import_all, prints, run, run_text};

pub const DOOR: &str = include_str!("door.t3d");
pub const CHEST: &str = include_str!("chest.t3d");

#[test]
fn door() {
    let imported = import_all(&[("door.t3d", DOOR)]);
    insta::assert_snapshot!(format!("{}--- report\n{}", imported.graph, imported.report));
    let said = run_text(DOOR, "--stamp");
    assert_eq!(said.lines(), ["[0] Knock 1", "[0] Knock 2", "[0] Knock 3", "[60] The door opens"]);
}

#[test]
fn chest() {
    let imported = import_all(&[("chest.t3d", CHEST)]);
    insta::assert_snapshot!(format!("{}--- report\n{}", imported.graph, imported.report));
}

#[test]
fn variables_have_their_declared_defaults() {
    let script = r#"#var Top Speed:float=600.000000
        #var Title:string=Sir "Odd"
        #var Motto:text=NSLOCTEXT("[A]", "B", "Onward, all")
        #var Home:Vector=(X=1.000000,Y=2.000000,Z=3.000000)
        #var Words:[string]=("a, b","c")
        #var Primes:{int}=(2,3)
        #var Stock:{name,int}=(("Rope", 2),("Oil", 3))
        #var Mode:EMovementMode=MOVE_Flying
        #var Unknown:int"#;
    let shown = ["TopSpeed", "Title", "Motto", "Home", "Words", "Primes", "Stock", "Mode", "Unknown"];
    let said = run(script, &shown.map(|name| format!("--show {name}")).join(" "));
    let expected = [
        "TopSpeed = 600.0",
        "Title = Sir \"Odd\"",
        "Motto = Onward, all",
        "Home = X=1.000 Y=2.000 Z=3.000",
        "Words = [a, b, c]",
        "Primes = [2, 3]",
        "Stock = {Rope: 2, Oil: 3}",
        "Mode = MOVE_Flying",
        "Unknown = 0",
    ];
    assert_eq!(said.lines(), expected);
    assert_holds(&import(export("BP_Test", script, Dialect::Ue55)).report, &["Unknown"]);
}

#[test]
fn a_write_calls_the_variables_rep_notify() {
    let script = "#var Health:int
        BeginPlay
        > Set Health:int=7
        > Print after
        # FunctionGraphs OnRep_Health
        Entry OnRep_Health
        health: Get Health:int
        > Print <health";
    let text = export("BP_Test", script, Dialect::Ue55);
    let text =
        crate::import::edit(&text, "(VarName=\"Health\",", "(VarName=\"Health\",RepNotifyFunc=\"OnRep_Health\",");
    assert_eq!(run_text(text, "").lines(), ["7", "after"]);
}

#[test]
fn the_pages_of_an_event_graph_are_one_graph() {
    let script = "BeginPlay
        > Print first
        > Call Elsewhere | execute -> then
        # UbergraphPages Second Page
        Custom Elsewhere
        > Print second";
    prints(script, &["first", "second"]);
}

#[test]
fn graphs_that_unreals_compiler_made_are_left_out() {
    let script = "BeginPlay
        > Print once
        # Unlisted ExecuteUbergraph_BP_Test
        BeginPlay | bIsIntermediateNode=True
        > Print copy";
    prints(script, &["once"]);
    assert!(!import(export("BP_Test", script, Dialect::Ue4)).graph.contains("copy"));
}

#[test]
fn the_construction_script_runs_before_begin_play() {
    let script = "BeginPlay
        > Print playing
        # FunctionGraphs UserConstructionScript
        Entry UserConstructionScript
        > Print built";
    prints(script, &["built", "playing"]);
}

#[test]
fn an_engine_parent_supplies_what_the_asset_does_not_declare() {
    let script = "#set ParentClass=@Character
        BeginPlay
        > Set JumpMaxCount:int=2
        > Call Jump | execute; self:Character -> then";
    assert_holds(&run(script, "").stderr, &["Jump("]);
    assert_holds(&import(export("BP_Hero", script, Dialect::Ue51)).graph, &["\"BP_Hero\"", "parent: \"Character\""]);
}

#[test]
fn a_function_library_is_called_from_another_asset() {
    let user = "BeginPlay
        > twice: Call BP_Tools.Twice | execute; self:BP_Tools=Default__BP_Tools!hidden; Value:int=4; __WorldContext:Object!hidden -> then; Result:int
        > Print <twice";
    let library = "#set ParentClass=@BlueprintFunctionLibrary
        #set BlueprintType=BPTYPE_FunctionLibrary
        # FunctionGraphs Twice
        entry: Entry Twice | -> Value:int; __WorldContext:Object!hidden
        sum: Math Add_IntInt | A:int<entry; B:int<entry -> ReturnValue:int
        > Return Twice | Result:int<sum ->";
    let text = export("BP_User", user, Dialect::Ue55) + &export("BP_Tools", library, Dialect::Ue55);
    assert_eq!(run_text(text, "").lines(), ["8"]);
}
