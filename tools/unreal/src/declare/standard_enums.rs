//! The enums of Unreal's that bpvm also has.

/// Unreal's name, bpvm's name, and the variants in Unreal's order.
pub const STANDARD_ENUMS: [(&str, &str, &str); 5] = [
    ("EAttachmentRule", "AttachmentRule", "KeepRelative KeepWorld SnapToTarget"),
    ("EDetachmentRule", "DetachmentRule", "KeepRelative KeepWorld"),
    ("ETimelineDirection", "TimelineDirection", "Forward Backward"),
    ("ETickingGroup", "TickGroup", "TG_PrePhysics TG_DuringPhysics TG_PostPhysics TG_PostUpdateWork"),
    (
        "EEasingFunc",
        "Easing",
        "Linear Step SinusoidalIn SinusoidalOut SinusoidalInOut EaseIn EaseOut EaseInOut ExpoIn ExpoOut ExpoInOut \
         CircularIn CircularOut CircularInOut",
    ),
];

/// bpvm's name for the enum that Unreal calls `name`, if it has that enum.
pub fn standard_enum(name: &str) -> Option<&'static str> {
    STANDARD_ENUMS.iter().find(|(unreal, ..)| *unreal == name).map(|&(_, own, _)| own)
}

/// Whether bpvm numbers the variants of one of these enums otherwise than Unreal does.
pub fn is_renumbered(name: &str) -> bool {
    matches!(name, "ETickingGroup" | "EEasingFunc")
}
