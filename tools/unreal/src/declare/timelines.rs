//! Declares what lets a graph control a timeline through its component, as in `Swing.SetPlayRate`. A setting becomes
//! a variable that is wired to the `Timeline`, and a command an event that enters it.

use foldhash::HashSet;

use super::program::{Program, key};
use super::routine::{Param, Routine, RoutineKind, Storage};
use crate::t3d::{Asset, AssetKind, Graph, GraphKind, Node};
use crate::types::Ty;

/// What a function of Unreal's `TimelineComponent` does to a `Timeline`.
#[derive(Clone, Copy)]
pub enum TimelineCall {
    /// Enters this exec input.
    Enter(&'static str),
    /// Changes this data input.
    Set(&'static str),
    /// Reads this data input.
    Get(&'static str),
    /// Changes `NewTime`, and enters `SetNewTime`.
    Seek,
    /// Reads this output, which only the event graph can.
    Read(&'static str),
}

/// The exec inputs that take no value.
pub const COMMANDS: [&str; 5] = ["Play", "PlayFromStart", "Stop", "Reverse", "ReverseFromEnd"];

/// The name under which the program keeps the variable or event for one pin of a timeline. No member of Unreal's has it.
pub fn timeline_member(timeline: &str, pin: &str) -> String {
    format!("\n{timeline}\n{pin}")
}

impl Program<'_> {
    pub(super) fn declare_timelines(&mut self, asset: &Asset) {
        if asset.kind != AssetKind::Class {
            return;
        }
        let timelines = asset.graphs[0].nodes.iter().filter(|node| node.class == "Timeline");
        self.timelines.extend(timelines.map(|node| key(&asset.name, node.object.text("TimelineName"))));
        let mut commands = HashSet::default();
        for (graph, node) in asset.graphs.iter().flat_map(|graph| graph.nodes.iter().map(move |node| (graph, node))) {
            let Some((timeline, call)) = self.timeline_call(asset, graph, node) else { continue };
            let (setting, command) = match call {
                TimelineCall::Enter(pin) => (None, Some(pin)),
                TimelineCall::Set(pin) | TimelineCall::Get(pin) => (Some(pin), None),
                TimelineCall::Seek => (Some("NewTime"), Some("SetNewTime")),
                TimelineCall::Read(_) => (None, None),
            };
            if let Some(pin) = setting {
                let param = Param::new(format!("{timeline} {pin}"), if pin == "Loop" { Ty::Bool } else { Ty::Float });
                self.add_variable(&asset.name, &timeline_member(timeline, pin), param, Storage::Stored);
            }
            if let Some(pin) = command.filter(|&pin| commands.insert((timeline, pin))) {
                let event = Routine { kind: RoutineKind::Event, ..Routine::default() };
                let event = self.own_routine(asset, &format!("{timeline} {pin}"), event);
                self.timeline_events.insert(key(&asset.name, &timeline_member(timeline, pin)), event);
            }
        }
    }

    /// If `node` calls a function on one of the blueprint's own timelines: that timeline's name, and what the call does.
    pub fn timeline_call<'t>(
        &self,
        asset: &Asset,
        graph: &Graph<'t>,
        node: &Node<'t>,
    ) -> Option<(&'t str, TimelineCall)> {
        let [source] = node.target()?.links[..] else { return None };
        let source = &graph.nodes[source.node];
        let variable = source.member("VariableReference");
        let is_own = source.class == "VariableGet" && source.is_pure() && variable.is_of_self;
        if !is_own || !self.timelines.contains(&key(&asset.name, variable.name)) {
            return None;
        }
        let call = match node.member("FunctionReference").name {
            "SetPlayRate" => TimelineCall::Set("PlayRate"),
            "SetLooping" => TimelineCall::Set("Loop"),
            "SetTimelineLength" => TimelineCall::Set("Length"),
            "GetPlayRate" => TimelineCall::Get("PlayRate"),
            "IsLooping" => TimelineCall::Get("Loop"),
            "GetTimelineLength" => TimelineCall::Get("Length"),
            "SetNewTime" | "SetPlaybackPosition" => TimelineCall::Seek,
            "IsPlaying" if graph.kind == GraphKind::Events => TimelineCall::Read("IsPlaying"),
            "IsReversing" if graph.kind == GraphKind::Events => TimelineCall::Read("Direction"),
            "GetPlaybackPosition" if graph.kind == GraphKind::Events => TimelineCall::Read("Position"),
            name => TimelineCall::Enter(COMMANDS.into_iter().find(|&command| command == name)?),
        };
        Some((variable.name, call))
    }
}
