//! What real exports and the rarer nodes hold that the usual ones do not.

use crate::import::{Dialect, assert_holds, edit, export, import, import_all, paste, prints, run, run_graph, run_text};

#[test]
fn a_deleted_node_is_left_out() {
    let text = export("BP_Test", "BeginPlay\nBeginPlay\n> Print kept", Dialect::Ue4);
    let text = edit(&text, "Nodes(0)=K2Node_Event'\"K2Node_Event_0\"'", "");
    assert_eq!(run_text(&text, "").lines(), ["kept"]);
    assert_holds(&import(&text).report, &["K2Node_Event_0: it was deleted"]);
}

#[test]
fn a_node_that_the_editor_placed_stays_in_its_graph() {
    let script = "BeginPlay
        # FunctionGraphs UserConstructionScript
        Entry UserConstructionScript
        > CallParentFunction Actor.UserConstructionScript | execute -> then | bIsIntermediateNode=True
        > Print built";
    let said = run(script, "");
    assert_eq!((said.lines(), said.stubs()), (vec!["built"], vec![]));
}

#[test]
fn a_childs_begin_play_does_not_hide_the_construction_script() {
    let parent = "# FunctionGraphs UserConstructionScript\nEntry UserConstructionScript\n> Print built";
    for call in ["", "> CallParentFunction BP_Base.ReceiveBeginPlay | execute -> then"] {
        let child = format!("#set ParentClass=@BP_Base\nBeginPlay\n{call}\n> Print playing");
        let files = [("BP_Test", &*child), ("BP_Base", parent)];
        let files = files.map(|(name, script)| (name, export(name, script, Dialect::Ue55)));
        assert_eq!(run_graph(&import_all(&files).graph, "").lines(), ["built", "playing"]);
    }
}

#[test]
fn an_abilitys_event_graph_has_a_class_of_its_own() {
    let text = export("BP_Test", "BeginPlay\n> Print active", Dialect::Ue4);
    let text =
        edit(&text, "Class=/Script/Engine.EdGraph ", "Class=/Script/GameplayAbilitiesEditor.GameplayAbilityGraph ");
    assert_eq!(run_text(text, "").lines(), ["active"]);
}

#[test]
fn a_graphs_name_may_hold_a_slash_or_an_apostrophe() {
    let script = "BeginPlay
        > Call Open/Close | execute -> then | FunctionReference=(MemberName=\"Open/Close\",bSelfContext=True)
        > Macro BP_Test.Don't wait | In ->
        # FunctionGraphs Open/Close
        Entry Open/Close
        > Print toggled
        # MacroGraphs Don't wait
        Inputs | -> In
        > Print hurried";
    for dialect in [Dialect::Ue4, Dialect::Ue51, Dialect::Ue55] {
        assert_eq!(run_text(export("BP_Test", script, dialect), "").lines(), ["toggled", "hurried"]);
    }
}

#[test]
fn empty_defaults_and_widget_bindings_are_reported() {
    let script = "#var Health:float=\n#set Bindings(0)=(ObjectName=\"Bar\",PropertyName=\"Percent\")";
    let report = import(export("BP_Test", script, Dialect::Ue55)).report;
    assert_holds(&report, &["no default for `Health`", "the binding of `Percent` on the widget `Bar`"]);
}

#[test]
fn a_collapsed_graph_may_return_from_its_function() {
    let script = "BeginPlay
        > call: Call Pick | execute -> then; Number:int
        > Print <call
        # FunctionGraphs Pick
        Entry Pick
        > box: Composite | In ->
        {
            Inputs | -> In
            > Return Pick | Number:int=5 ->
        }";
    prints(script, &["5"]);
}

#[test]
fn a_graph_that_is_spread_out_keeps_its_split_pins() {
    let script = "BeginPlay
        two: Math Add_FloatFloat | A:float=1; B:float=1 -> ReturnValue:float
        swap: MathExpression | V:Vector2D; V/X:float<two; V/Y:float=7 -> R:Vector2D; R/X:float; R/Y:float
        {
            in: Inputs | -> V:Vector2D; V/X:float; V/Y:float
            Outputs | R:Vector2D; R/X:float<in.V_Y; R/Y:float<in.V_X ->
        }
        > Print <swap.R_X
        > Print <swap.R_Y";
    prints(script, &["7.0", "2.0"]);
}

#[test]
fn a_bool_that_is_read_as_a_branch() {
    let script = "BeginPlay
        > Set Ready:bool=true
        > test: Get Ready | execute -> Ready:bool; then; else
        > Print ready
        test.else > Print waiting";
    prints(script, &["ready"]);
}

#[test]
fn an_author_may_call_something_world_context() {
    let script = "BeginPlay
        > Set WorldContextCount:int=3
        count: Get WorldContextCount:int
        > Call Show | execute; WorldContext:int<count -> then
        show: Custom Show | -> WorldContext:int
        > Print <show";
    prints(script, &["3"]);
}

#[test]
fn loops_over_a_map_and_a_set() {
    let script = "#var Stock:{name,int}=((\"Rope\", 2),(\"Oil\", 3))
        #var Primes:{int}=(5,7)
        BeginPlay
        stock: Get Stock:{name,int}
        > pairs: MapForEach | execute; MapPin:{name,int}<stock; BreakPin -> then; KeyPin:name; ValuePin:int; CompletedPin
        > Print <pairs.KeyPin
        > Print <pairs.ValuePin
        primes: Get Primes:{int}
        pairs.CompletedPin > each: SetForEach | execute; SetPin:{int}<primes; BreakPin -> then; ValuePin:int; CompletedPin
        > Print <each
        > each.BreakPin
        each.CompletedPin > Print done";
    prints(script, &["Rope", "2", "Oil", "3", "5", "done"]);
}

#[test]
fn the_ease_node() {
    let script = "BeginPlay
        ease: EaseFunction | Function:EEasingFunc=EaseIn; Alpha:float=0.5; A:float=0; B:float=8; ShortestPath:bool=true!hidden; \
            BlendExp:float=3; Steps:int=2!hidden -> Result:float | EaseFunctionName=\"Ease\"
        > Print <ease";
    prints(script, &["1.0"]);
}

#[test]
fn the_number_of_an_enums_variants_comes_from_a_switch_or_the_host() {
    let script = "BeginPlay
        known: GetNumEnumEntries | -> ReturnValue:int | Enum=@EMood
        unknown: GetNumEnumEntries | -> ReturnValue:int | Enum=@ESize
        > Print <known
        > Print <unknown
        > SwitchEnum | execute; Selection:EMood=Calm -> Calm; Angry; Sad";
    let said = run(script, "");
    assert_eq!((said.lines(), said.stubs()), (vec!["3", "0"], vec!["CountESize()"]));
}

#[test]
fn nodes_of_one_class_that_read_different_things_are_different_externs() {
    let script = "GetInputActionValue | -> ReturnValue:bool | InputAction=@IA_Jump
        GetInputActionValue | -> ReturnValue:bool | InputAction=@IA_Fire
        PropertyAccess | -> Value:float | Path(0)=\"Pawn\" | Path(1)=\"Speed\"
        GetClassDefaults | Class:class Object=BP_Door -> Width:float";
    let report = import(paste(script, Dialect::Ue55)).report;
    assert_holds(&report, &["GetIA_Jump()", "GetIA_Fire()", "GetPawnSpeed()", "GetBP_DoorClassDefaults("]);
}

#[test]
fn a_task_that_names_no_proxy_goes_on_at_once_and_again_later() {
    let script = "BeginPlay
        > walk: AIMoveTo | execute; AcceptanceRadius:float=5 -> then; OnSuccess; OnFail
        > Print started
        walk.OnSuccess > Print arrived";
    prints(script, &["started", "arrived"]);
}

#[test]
fn a_library_call_needs_no_default_object() {
    let said =
        run("BeginPlay\n> Call GameplayStatics.FlushLevelStreaming | execute; self:GameplayStatics!hidden -> then", "");
    assert_eq!(said.stubs(), ["FlushLevelStreaming()"]);
}

#[test]
fn a_macro_whose_wildcards_differ_is_left_to_the_host() {
    let script = "BeginPlay
        > Macro BP_Test.Pair | In; A:int=1; B:string=two -> Out
        # MacroGraphs Pair
        Inputs | -> In; A:wildcard; B:wildcard
        > Outputs | Out ->";
    assert_eq!(run(script, "").stubs().len(), 1);
    assert_holds(&import(export("BP_Test", script, Dialect::Ue55)).report, &["stand for several types"]);
}

#[test]
fn a_pasted_timeline_says_whether_it_loops() {
    let script = "BeginPlay
        > line: Timeline | Play -> Update; Finished | TimelineName=\"Spin\" | bLoop=True
        line.Finished > Print finished";
    assert!(run(script, "--seconds 6").lines().is_empty());
    assert_eq!(run(&edit(script, " | bLoop=True", ""), "--seconds 6").lines(), ["finished"]);
}

#[test]
fn a_timeline_plays_by_itself_if_it_is_set_to() {
    let script = "BeginPlay
        > Print begun
        line: Timeline | Play -> Update; Finished | TimelineName=\"Spin\" | bAutoPlay=True
        line.Finished > Print finished";
    assert_eq!(run(script, "--stamp --fps 1").lines(), ["[0] begun", "[5] finished"]);
}

#[test]
fn each_animation_of_a_widget_has_its_own_event() {
    let script = "WidgetAnimationEvent | -> then | AnimationPropertyName=\"FadeIn\" | Action=Finished
        WidgetAnimationEvent | -> then | AnimationPropertyName=\"FadeOut\" | Action=Finished";
    let report = import(paste(script, Dialect::Ue55)).report;
    assert_holds(&report, &["event FadeInFinished()", "event FadeOutFinished()"]);
}
