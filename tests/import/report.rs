//! What the report says. The snapshots of `assets` show its form.

use crate::import::{Dialect, assert_holds, import, paste};

fn report(script: &str) -> String {
    import(paste(script, Dialect::Ue55)).report
}

#[test]
fn every_extern_is_listed() {
    let script = r#"InputAction | -> Pressed; Released; Key:Key | InputActionName="Fire"
        pawn: Gameplay GetPlayerPawn | PlayerIndex:int=0 -> ReturnValue:Pawn
        > Call Pawn.AddMovementInput | execute; self:Pawn<pawn; Mode:EMovementMode=MOVE_Flying -> then"#;
    assert_holds(&report(script), &["FirePressed", "GetPlayerPawn", "Pawn", "AddMovementInput", "EMovementMode"]);
}

#[test]
fn a_pastes_variables_have_unknown_defaults() {
    assert_holds(&report("BeginPlay \n > Set Max Health:int=3"), &["MaxHealth", "default"]);
}

#[test]
fn an_approximation_names_its_node() {
    let script = r#"BeginPlay
        > Timeline | Play -> Update; Finished; Angle:float32 | TimelineName="Swing"
        > Macro DoOnce | execute -> Completed | EnabledState=Disabled"#;
    assert_holds(&report(script), &["K2Node_Timeline_0", "K2Node_MacroInstance_0", "disabled"]);
}

#[test]
fn a_node_of_an_unknown_class_is_named() {
    assert_holds(&report("BeginPlay \n > SomePlugin.K2Node_RollCredits | execute -> then"), &["RollCredits"]);
}
