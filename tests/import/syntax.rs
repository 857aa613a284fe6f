//! Each way in which real Blueprint text varies.

use crate::import::Dialect::{self, Early, Ue4, Ue51, Ue55};
use crate::import::values::gives;
use crate::import::{assert_holds, edit, export, import, paste, prints, run_text};

/// A little of everything that the dialects spell differently.
const MIXED: &str = "BeginPlay
    made: MakeArray | [0]:float=1.5 -> Array:[float]
    > set: Set Sizes:[float]<made
    size: GetArrayItem | Array:[float]<set; Dimension 1:int=0 -> Output:float
    half: Math Multiply_FloatFloat | A:float<size; B:float=0.5 -> ReturnValue:float
    > Call Say | execute; Amount:float<half -> then
    say: Custom Say | -> Amount:float
    > Print <say";

const HELLO: &str = "BeginPlay \n > Print one \n > Print two";

/// Makes a test for each row, which checks that the dialect has this spelling and that the text runs.
macro_rules! spellings {
    ($($name:ident: $dialect:ident, $spelling:literal;)*) => {$(
        #[test]
        fn $name() {
            let text = paste(MIXED, $dialect);
            assert_holds(&text, &[$spelling]);
            assert_eq!(run_text(text, "").lines(), ["0.75"]);
        }
    )*};
}

spellings! {
    short_class_name: Early, "Class=K2Node_Event ";
    export_path_on_the_header: Ue55, "\" ExportPath=\"/Script/BlueprintGraph.K2Node_Event'";
    path_bare: Early, "=Class'/Script/Engine.Actor'";
    path_with_inner_quotes: Ue4, "=Class'\"/Script/Engine.Actor\"'";
    path_with_a_class_path_and_inner_quotes: Ue51, "=/Script/CoreUObject.Class'\"/Script/Engine.Actor\"'";
    path_wholly_in_quotes: Ue55, "=\"/Script/CoreUObject.Class'/Script/Engine.Actor'\"";
    member_parent_class: Early, "MemberParentClass=";
    pins_as_sub_objects: Early, "LinkedTo(0)=EdGraphPin'K2Node_VariableSet_0.EdGraphPin_0'";
    category_float: Ue4, "PinCategory=\"float\"";
    category_real: Ue51, "PinCategory=\"real\",PinType.PinSubCategory=\"double\"";
    user_defined_pin_in_brackets: Ue4, "UserDefinedPin (PinName=\"Amount\"";
    user_defined_pin_without_brackets: Early, "UserDefinedPin Name=\"Amount\" IsArray=0";
    is_pure_func: Ue51, "bIsPureFunc=True";
    defaults_to_pure_func: Ue55, "bDefaultsToPureFunc=True";
    enabled_state_development_only: Ue4, "EnabledState=DevelopmentOnly";
}

/// Checks that a change to the text's spelling changes nothing.
#[track_caller]
fn same_after(dialect: Dialect, change: impl Fn(&str) -> String) {
    let text = paste(MIXED, dialect);
    let changed = change(&text);
    assert_ne!(changed, text);
    assert_eq!(import(changed).graph, import(text).graph);
}

#[test]
fn quoted_class() {
    same_after(Ue4, |text| text.replace("Class=/Script", "Class=\"/Script").replace(" Name=", "\" Name="));
}

#[test]
fn export_path_with_spaces() {
    same_after(Ue55, |text| edit(text, ":EventGraph.", ":My Event Graph."));
}

#[test]
fn is_array_for_container_type() {
    same_after(Ue4, |text| {
        edit(text, "ContainerType=Array", "bIsArray=True").replace("ContainerType=None", "bIsArray=False")
    });
}

#[test]
fn top_level_objects_indented() {
    same_after(Early, |text| text.lines().map(|line| format!("\t    {line}  \n\n")).collect());
}

#[test]
fn crlf_line_ends() {
    Dialect::ALL.into_iter().for_each(|dialect| same_after(dialect, |text| text.replace('\n', "\r\n")));
}

#[test]
fn quoted_property_keys() {
    same_after(Ue51, |text| edit(text, " FunctionReference=", " \"FunctionReference\"="));
}

#[test]
fn category_in_another_case() {
    same_after(Ue4, |text| edit(text, "\"exec\"", "\"Exec\"").replace("\"delegate\"", "\"Delegate\""));
}

#[test]
fn error_left_on_a_node() {
    let error = "   ErrorType=1\n   ErrorMsg=\"Pin \\\'A\\\' is gone (really)\"\n   NodeGuid=";
    assert_eq!(run_text(edit(&paste(HELLO, Ue4), "   NodeGuid=", error), "").lines(), ["one", "two"]);
}

#[test]
fn deprecated_pin_objects_beside_the_real_pins() {
    let stale = r#"   Begin Object Class=/Script/Engine.EdGraphPin_Deprecated Name="EdGraphPin_7"
   End Object
   Begin Object Name="EdGraphPin_7"
      PinName="Stale"
      Direction=EGPD_Output
      PinType=(PinCategory="int")
      LinkedTo(0)=None
   End Object
   CustomFunctionName="#;
    same_after(Ue4, |text| edit(text, "   CustomFunctionName=", stale));
}

const FUNCTION: &str = "Entry Motto | local Words:string=Onward
    words: Get Motto/Words:string
    > Print <words";

#[test]
fn signature_name_on_a_function_entry() {
    let text = paste(FUNCTION, Early);
    assert_holds(&text, &["SignatureName=\"Motto\""]);
    assert_eq!(run_text(text, "--call 'Motto()'").lines(), ["Onward"]);
}

#[test]
fn local_variables_and_member_scope() {
    let text = paste(FUNCTION, Ue55);
    assert_holds(&text, &["LocalVariables(0)=", "MemberScope=\"Motto\""]);
    assert_eq!(run_text(text, "--call 'Motto()'").lines(), ["Onward"]);
}

#[test]
fn whole_function_copy() {
    let nodes =
        paste(FUNCTION, Ue55).replace('\\', "\\\\").replace('"', "\\\"").replace('\'', "\\'").replace('\n', "\\r\\n");
    let text = format!("BPGraph(GraphName=\"Motto\",GraphType=GT_Function,NodesString=\"{nodes}\")");
    assert_eq!(run_text(text, "--call 'Motto()'").lines(), ["Onward"]);
}

#[test]
fn sub_pins_and_parent_pin() {
    let script = "BeginPlay \n > set: Set At:Vector2D=(X=1.0,Y=2.0) \n at: Get At | -> At:Vector2D; At/X:float; At/Y:float \n > Print <at.At_Y";
    assert_holds(&paste(script, Ue4), &["SubPins=(K2Node_VariableGet_0 ", "ParentPin=K2Node_VariableGet_0 "]);
    prints(script, &["2.0"]);
}

#[test]
fn knots_chain_merge_and_stay_wildcard() {
    let script = "BeginPlay
        > both: Sequence 2
        > merge: Knot exec
        > Knot exec
        both.then_1 > merge
        word: System MakeLiteralString | Value:string=tied -> ReturnValue:string
        first: Knot wildcard<word
        second: Knot string<first
        > Print <second";
    prints(script, &["tied", "tied"]);
    assert!(!import(paste(script, Ue55)).graph.to_lowercase().contains("knot"));
}

#[test]
fn knots_in_a_ring_lead_nowhere() {
    prints(
        "BeginPlay \n one: Knot string<two \n two: Knot string<one \n > Print <one \n > ring: Knot exec \n > ring",
        &[""],
    );
}

/// Checks what a text pin with this default prints.
#[track_caller]
fn text_value(written: &str, printed: &str) {
    let text = paste("BeginPlay \n > System PrintText | execute; InText:text=WORDS -> then", Ue51);
    assert_eq!(run_text(edit(&text, "INVTEXT(\"WORDS\")", written), "").lines(), [printed]);
}

#[test]
fn default_text_value() {
    text_value("\"Plain, (really)\"", "Plain, (really)");
}

#[test]
fn nsloctext() {
    text_value(r#"NSLOCTEXT("[0A1B]", "77FE", "Good day, friend")"#, "Good day, friend");
}

#[test]
fn invtext() {
    text_value(r#"INVTEXT("a) b")"#, "a) b");
}

#[test]
fn loctable() {
    text_value(r#"LOCTABLE("/Game/Words.Words", "Farewell")"#, "Farewell");
}

#[test]
fn locgen_format_named_nested() {
    let shown = r#"PinFriendlyName=LOCGEN_FORMAT_NAMED(NSLOCTEXT("A", "B", "{x}, {y}"), "x", LOCGEN_FORMAT_NAMED(INVTEXT("{z})"), "z", "("), "y", INVTEXT("Y")),PinName="InString""#;
    same_after(Ue55, |text| edit(text, "PinName=\"InString\"", shown));
}

#[test]
fn escaped_single_quote() {
    assert_holds(&paste("Print it's", Ue4), &[r"it\'s"]);
    prints("BeginPlay \n > Print it's", &["it's"]);
}

#[test]
fn escaped_double_quote() {
    prints(
        r#"BeginPlay
        > Print say "a\b", please"#,
        &[r#"say "a\b", please"#],
    );
}

#[test]
fn non_ascii_text() {
    prints("BeginPlay \n > set: Set Größe § 体力:string=Grüße, 世界 \n > Print <set", &["Grüße, 世界"]);
}

#[test]
fn orphaned_pins() {
    let script = "BeginPlay
        gone: Get Old:string
        > Call Say | execute; Amount:string<gone!orphan; Amount:int=3; Extra:int=9!orphan -> then
        say: Custom Say | -> Amount:int
        > Print <say";
    prints(script, &["3"]);
    assert_holds(&import(paste(script, Ue55)).report, &["Amount"]);
}

#[test]
fn enabled_state_disabled() {
    let skipped = "> System PrintString | execute; InString:string=skipped -> then | EnabledState=Disabled";
    prints(&format!("BeginPlay \n {skipped} \n > Print after"), &["after"]);
    prints("BeginPlay | EnabledState=Disabled \n > Print never", &[]);
}

#[test]
fn is_node_enabled_false() {
    let skipped = "> System PrintString | execute; InString:string=skipped -> then | bIsNodeEnabled=False";
    prints(&format!("BeginPlay \n {skipped} \n > Print after"), &["after"]);
}

#[test]
fn tunnel_nodes_whose_composite_is_not_there() {
    let text = paste("Inputs | -> execute; Word:string \n > Print kept \n > Outputs | then ->", Ue51);
    assert_holds(&import(&text).graph, &["\"Inputs\"", "kept", "\"Outputs\""]);
    assert!(run_text(text, "").lines().is_empty());
}

#[test]
fn composite() {
    prints(
        "BeginPlay \n > part: Composite | execute -> \n { \n Inputs | -> execute \n > Print inside \n Outputs \n }",
        &["inside"],
    );
}

#[test]
fn math_expression_with_its_nested_graph() {
    gives(
        r#"it: MathExpression | x:float=9 -> Return Value:float | Expression="sqrt(x)"
           {
               in: Inputs | -> x:float
               root: Math Sqrt | A:float<in -> ReturnValue:float
               Outputs | Return Value:float<root ->
           }"#,
        "3.0",
    );
}

#[test]
fn comment_nodes_and_positions() {
    let script = r#"Comment Opening | NodePosX=-32 | NodePosY=-64 | NodeWidth=500 | NodeHeight=200
        BeginPlay | NodePosY=48 | NodeComment="Runs once""#;
    let parts = ["at: (-32, -64)", "size: (500, 200)", "comment: \"Opening\"", "at: (0, 48)", "comment: \"Runs once\""];
    assert_holds(&import(paste(script, Ue55)).graph, &parts);
    prints(script, &[]);
}

#[test]
fn num_additional_inputs() {
    let kind = "it: CommutativeAssociativeBinaryOperator";
    gives(
        &format!(
            "{kind} KismetMathLibrary.Add_IntInt | A:int=1; B:int=2; C:int=3; D:int=4 -> ReturnValue:int | NumAdditionalInputs=2"
        ),
        "10",
    );
    gives(
        &format!("{kind} KismetMathLibrary.Max | A:int=1; B:int=2; C:int=7 -> ReturnValue:int | NumAdditionalInputs=1"),
        "7",
    );
    gives(
        &format!(
            "{kind} KismetStringLibrary.Concat_StrStr | A:string=a; B:string=b; C:string=c -> ReturnValue:string | NumAdditionalInputs=1"
        ),
        "abc",
    );
}

#[test]
fn promotable_operator_follows_its_pins() {
    let kind = "it: PromotableOperator KismetMathLibrary";
    gives(&format!("{kind}.Divide_DoubleDouble | A:int=1; B:int=2 -> ReturnValue:float"), "0.5");
    gives(
        &format!("{kind}.Multiply_VectorVector | A:Vector=1,2,3; B:float=2 -> ReturnValue:Vector"),
        "X=2.000 Y=4.000 Z=6.000",
    );
    gives(
        &format!("{kind}.Add_VectorVector | A:Vector=1,2,3; B:int=2 -> ReturnValue:Vector"),
        "X=3.000 Y=4.000 Z=5.000",
    );
    gives(&format!("{kind}.Less_TimespanTimespan | A:wildcard; B:wildcard -> ReturnValue:bool"), "false");
}

#[test]
fn whole_asset_export() {
    let text = export("BP_Test", HELLO, Ue4);
    assert_holds(&text, &["Class=/Script/Engine.Blueprint ", "Begin Object Name=\"K2Node_Event_0\""]);
    assert_eq!(run_text(text, "").lines(), ["one", "two"]);
}

#[test]
fn links_to_nodes_that_were_not_copied() {
    for dialect in Dialect::ALL {
        let text = paste(HELLO, dialect);
        let text = text.rsplit_once("\nBegin Object").unwrap().0;
        assert_eq!(run_text(text, "").lines(), ["one"]);
        assert_holds(&import(text).report, &["K2Node_CallFunction_1"]);
    }
}

#[test]
fn the_same_pin_id_on_two_nodes() {
    let text = paste(HELLO, Ue4);
    let id = &text[text.find("PinId=").unwrap()..][..38];
    assert_eq!(text.matches(id).count(), 3);
    assert_eq!(run_text(text, "").lines(), ["one", "two"]);
}

#[test]
fn a_link_written_on_one_end_only() {
    for keeps_outputs in [false, true] {
        same_after(Ue4, |text| {
            let forget = |line: &str| line.replace("LinkedTo=", "Forgotten=") + "\n";
            let keeps = |line: &str| line.contains("EGPD_Output") == keeps_outputs;
            text.lines().map(|line| if keeps(line) { format!("{line}\n") } else { forget(line) }).collect()
        });
    }
}

#[test]
fn two_pins_of_one_node_share_a_name() {
    let said = crate::import::run(
        "BeginPlay \n > fit: Gameplay Fit | execute; Size:int=3 -> then; Size:bool \n > Print <fit.Size",
        "",
    );
    assert_eq!((said.stubs(), said.lines()), (vec!["Fit(Size = 3)"], vec!["false"]));
}

#[test]
fn several_wires_into_one_exec_input() {
    prints("BeginPlay \n > both: Sequence 2 \n > say: Print again \n both.then_1 > say", &["again", "again"]);
}

#[test]
fn several_nodes_but_no_event_or_entry() {
    let script = "sum: Math Add_IntInt | A:int=20; B:int=22 -> ReturnValue:int \n Print <sum \n > Print kept";
    assert_holds(&import(paste(script, Ue55)).graph, &["20 + 22", "kept"]);
    prints(script, &[]);
}

#[test]
fn pins_in_another_order() {
    gives("it: Math Subtract_IntInt | B:int=1; A:int=10 -> ReturnValue:int", "9");
}

#[test]
fn concatenated_pastes_repeat_node_names() {
    let text = paste(HELLO, Ue4) + &paste("Custom Later \n > Print three \n > Print four", Ue4);
    assert_eq!(run_text(text, "--call 'Later()'").lines(), ["one", "two", "three", "four"]);
}

#[test]
fn spellings_of_defaults() {
    for (pin, printed) in [
        ("bool=TRUE", "true"),
        ("bool=True", "true"),
        ("bool=False", "false"),
        ("float=-.5", "-0.5"),
        ("float=1", "1.0"),
        ("Vector=0, 0,1.000000", "X=0.000 Y=0.000 Z=1.000"),
        ("Vector=(X=1.0,Y=2.0,Z=3.0)", "X=1.000 Y=2.000 Z=3.000"),
        ("Vector2D=(X=0.500000,Y=2.000000)", "X=0.500 Y=2.000"),
    ] {
        assert_eq!(
            run_text(paste(&format!("BeginPlay \n > it: Set V:{pin} \n > Print <it"), Ue55), "").lines(),
            [printed]
        );
    }
}

#[test]
fn a_missing_default_is_the_types_zero_and_not_the_nodes() {
    let script = "BeginPlay
        > System PrintString | execute; InString:string -> then
        > System Delay | execute; Duration:float32 -> then
        > Print next";
    assert_eq!(crate::import::run(script, "--stamp").lines(), ["[0] ", "[1] next"]);
}
