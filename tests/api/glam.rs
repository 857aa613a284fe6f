//! The types of `glam` on pins, held against the standard nodes.

use bpvm::glam::{DAffine3, DQuat, DVec2, DVec3, Quat, Vec2, Vec3};
use bpvm::{Rotator, Transform, Vector, Vector2D};

use crate::api::{Outcome, in_each_tier, library};

const GEOMETRY: &str = r#"blueprints: {"Main": (functions: {
    "Turn": (inputs: ["V: Vector", "R: Rotator"], outputs: ["Out: Vector"], graph: {
        "entry": (node: "Entry", then: "done"),
        "done":  (node: "Return", wires: {"Out": "RotateVector(V, R)"}),
    }),
    "Convert": (inputs: ["R: Rotator"], outputs: ["Out: Quat"], graph: {
        "entry": (node: "Entry", then: "done"),
        "done":  (node: "Return", wires: {"Out": "ToQuat(R)"}),
    }),
    "Place": (inputs: ["V: Vector", "T: Transform"], outputs: ["Out: Vector"], graph: {
        "entry": (node: "Entry", then: "done"),
        "done":  (node: "Return", wires: {"Out": "TransformLocation(T, V)"}),
    }),
})}"#;

#[test]
fn rotations_and_transforms_move_a_point_as_the_standard_nodes_do() -> Outcome {
    in_each_tier(&library(), GEOMETRY, |stage| {
        let (main, point, program) = (stage.spawn("Main"), DVec3::new(1.0, -2.0, 3.0), stage.world.program().clone());
        let crate::api::Stage { world, game } = stage;
        let angles = [-170.0, -90.0, 0.0, 25.0, 90.0];
        for index in 0..125 {
            let rotation = Rotator { roll: angles[index % 5], pitch: angles[index / 5 % 5], yaw: angles[index / 25] };
            let (quat, location, scale) =
                (DQuat::from(rotation), Vector::new(4.0, 5.0, 6.0), Vector::new(1.0, 2.0, 3.0));
            let transform = Transform { location, rotation, scale };
            let affine = DAffine3::from(transform);
            macro_rules! check {
                ($function:literal, $by:expr, $ty:ty, $expected:expr) => {
                    let function = program.function::<(DVec3, $ty), DVec3>("Main", $function)?;
                    let moved = world.call(game, main, function, (point, $by))?;
                    assert!(moved.abs_diff_eq($expected, 1e-5), "{rotation:?} as {}: {moved}", stringify!($ty));
                };
            }
            check!("Turn", rotation, Rotator, quat * point);
            check!("Turn", quat, DQuat, quat * point);
            check!("Turn", rotation.into(), Quat, quat * point);
            check!("Place", transform, Transform, affine.transform_point3(point));
            check!("Place", affine, DAffine3, affine.transform_point3(point));
            let convert = program.function::<(Rotator,), bpvm::Quat>("Main", "Convert")?;
            let own = world.call(game, main, convert, (rotation,))?;
            assert!(DQuat::from(own).abs_diff_eq(quat, 1e-12), "{rotation:?}: {own:?}");
            assert_eq!(bpvm::Quat::from(DQuat::from(own)), own);
        }
        Ok(())
    })
}

#[test]
fn vectors_keep_their_components() {
    assert_eq!(Vec3::from(Vector::new(1.0, 2.0, 3.0)), Vec3::new(1.0, 2.0, 3.0));
    assert_eq!(Vector::from(Vec3::new(1.0, 2.0, 3.0)), Vector::new(1.0, 2.0, 3.0));
    assert_eq!(DVec2::from(Vector2D::new(1.0, 2.0)), DVec2::new(1.0, 2.0));
    assert_eq!(bpvm::Value::from(Vec2::new(1.0, 2.0)), Vector2D::new(1.0, 2.0).into());
}
