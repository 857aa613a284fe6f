//! Timelines, and the calls that control one through its component.

use super::tracks::{TrackKind, last_key};
use super::translator::{GraphTranslator, Translated};
use crate::declare::{COMMANDS, Param, TimelineCall, key, timeline_member};
use crate::draft::{ExecTarget, Expr, Item, Notation};
use crate::naming::{Namer, folded};
use crate::t3d::{GraphKind, Object};
use crate::types::Ty;

/// The length of a new timeline in Unreal, in seconds.
const DEFAULT_LENGTH: f64 = 5.0;

/// The outputs of a `Timeline`, whose names no track may have. Only a float track may replace `Alpha`.
const OUTPUTS: [&str; 5] = ["Update", "Finished", "Position", "Direction", "IsPlaying"];

impl<'t> GraphTranslator<'_, 't> {
    pub(super) fn timeline(&mut self) -> Translated {
        let node = self.node();
        let name = node.object.text("TimelineName");
        let template = self.asset.parts.get(&*format!("{name}_Template")).copied();
        if self.graph.kind == GraphKind::Function {
            return None;
        }
        // Without the template, fall back on the settings that the node repeats.
        let settings = template.unwrap_or(node.object);
        let length = self.timeline_length(settings, template);
        let mut item = Item::standard("Timeline", Notation::Impure).named(name);
        let initial = [
            ("Length", Expr::Number(format!("{length:?}"))),
            ("Loop", Expr::Bool(settings.get("bLoop").is_true())),
            ("PlayRate", Expr::number(1)),
        ];
        for (pin, value) in initial {
            if let Some(variable) = self.timeline_variable(name, pin) {
                self.program.variables[&key(&self.asset.name, &timeline_member(name, pin))].param.default =
                    value.spelling();
                item = item.with(pin, Expr::Atom(variable.name));
            } else if pin == "Length" || value == Expr::Bool(true) {
                item = item.with(pin, value);
            }
        }
        if settings.get("bAutoPlay").is_true() {
            if self.graph.kind == GraphKind::Events && self.is_actor() {
                item.autoplay = true;
            } else {
                self.note_difference("it does not play by itself; link `BeginPlay` to it");
            }
        }
        if settings.get("bIgnoreTimeDilation").is_true() {
            self.note_difference("it follows the dilation of time");
        }
        let item = self.add(item);
        self.enter_timeline(name, item);
        self.add_tracks(item, template, length);
        self.timelines.insert(name.to_lowercase(), item);
        Some(())
    }

    fn timeline_length(&mut self, settings: &Object, template: Option<&'t Object>) -> f64 {
        let length = settings.get("TimelineLength").number().unwrap_or(DEFAULT_LENGTH);
        let missing = match template {
            Some(template) if template.text("LengthMode") != "TL_LastKeyFrame" => return length,
            Some(template) => match last_key(self.asset, template) {
                Some(time) => return time,
                None => "its last key",
            },
            None => "the timeline's settings",
        };
        self.note_unknown(format!("the text does not hold {missing}, so it lasts {length} seconds"));
        length
    }

    /// Joins the node's exec inputs to `item`, and adds an event for each input that a call enters.
    fn enter_timeline(&mut self, name: &str, item: usize) {
        let node = self.node();
        let target = |pin: &str| ExecTarget { item, pin: pin.to_owned() };
        for (pin, pin_info) in node.exec(false).filter(|(_, pin)| COMMANDS.contains(&&*pin.name)) {
            self.map_exec_input(pin, target(&pin_info.name));
        }
        let new_time = self.timeline_variable(name, "NewTime");
        if let Some(variable) = &new_time {
            self.items[item].inputs.push(("NewTime".to_owned(), Expr::atom(&variable.name)));
        }
        if let Some((pin, _)) = node.exec(false).find(|&(at, pin)| pin.name == "SetNewTime" && node.is_linked(at)) {
            let time = self.read("NewTime", &Ty::Float).unwrap_or(Expr::number(0));
            let mut entry = target("SetNewTime");
            match new_time {
                Some(variable) => {
                    let mut set = Item::impure(format!("Set {}", variable.name)).with("Value", time);
                    set.links.push(("Then".to_owned(), entry));
                    entry = ExecTarget::first(self.add(set));
                }
                None => self.items[item].inputs.push(("NewTime".to_owned(), time)),
            }
            self.map_exec_input(pin, entry);
        } else if let Some(pin) = node.input("NewTime") {
            self.ignore(pin);
        }
        for pin in COMMANDS.into_iter().chain(["SetNewTime"]).filter(|_| self.graph.kind == GraphKind::Events) {
            if let Some(event) = self.program.timeline_events.get(&key(&self.asset.name, &timeline_member(name, pin))) {
                let mut event = Item::new(format!("CustomEvent {}", event.name), Notation::Start).named(&event.name);
                event.links.push(("Then".to_owned(), target(pin)));
                self.items.push(event);
            }
        }
    }

    /// Gives `item` a track for each of the node's own outputs that is linked.
    fn add_tracks(&mut self, item: usize, template: Option<&'t Object>, length: f64) {
        let node = self.node();
        let mut names = Namer::of(OUTPUTS);
        for (pin, pin_info) in node.side(true).filter(|&(pin, _)| node.is_linked(pin)) {
            let track = &pin_info.name;
            let name = match (TrackKind::of(&pin_info.ty), &**track) {
                (_, "Update" | "Finished") if pin_info.is_exec() => track.clone(),
                (None, "Direction") => track.clone(),
                (None, _) => continue,
                (Some(kind), _) => {
                    let curve = template.and_then(|template| kind.find(self.asset, template, track));
                    let effect = if pin_info.is_exec() { "never fires" } else { "stays at zero" };
                    if curve.is_none() {
                        self.note_unknown(format!("the text does not hold the keys of `{track}`, so it {effect}"));
                    }
                    for difference in curve.map(|curve| kind.differences(curve)).unwrap_or_default() {
                        self.note_difference(format!("the curve of `{track}` {difference}"));
                    }
                    if pin_info.ty != Ty::Float && folded(track) == "alpha" {
                        names.reserve(track);
                    }
                    let name = names.claim_variable(track);
                    let keys = kind.spell(curve, length);
                    self.notes.charge(keys.len());
                    self.items[item].tracks.push((name.clone(), keys));
                    name
                }
            };
            if pin_info.is_exec() {
                self.map_exec_output(item, &name, pin);
            } else {
                self.set_output(pin, Expr::output(item, &name).typed(pin_info.ty.clone()));
            }
        }
    }

    /// Translates a call of a function of a timeline's component.
    pub(super) fn control_timeline(&mut self, timeline: &str, call: TimelineCall) -> Translated {
        match call {
            TimelineCall::Enter(pin) => {
                self.add_step(self.timeline_command(timeline, pin)?);
            }
            TimelineCall::Set(pin) => {
                let set = self.timeline_setter(timeline, pin)?;
                self.add_step(set);
            }
            TimelineCall::Seek => {
                let set = self.timeline_setter(timeline, "NewTime")?;
                let set = self.add(set);
                let enter = self.add(self.timeline_command(timeline, "SetNewTime")?);
                self.map_first_exec_input(set);
                self.link_items(set, "Then", enter);
                self.map_first_exec_output(enter);
            }
            TimelineCall::Get(pin) => {
                let variable = self.timeline_variable(timeline, pin)?;
                self.set_first_output(Expr::Atom(variable.name).typed(variable.ty))?;
            }
            TimelineCall::Read(pin) => {
                let output = Expr::output(*self.timelines.get(&timeline.to_lowercase())?, pin);
                let value = match pin {
                    "Direction" => self.binary("Equal", output, Expr::atom("TimelineDirection.Backward")),
                    _ => output,
                };
                self.set_first_output(value.typed(if pin == "Position" { Ty::Float } else { Ty::Bool }))?;
            }
        }
        Some(())
    }

    /// The variable that is wired to a timeline's input, if some call uses that input.
    fn timeline_variable(&self, timeline: &str, pin: &str) -> Option<Param> {
        let variable = self.program.variables.get(&key(&self.asset.name, &timeline_member(timeline, pin)))?;
        Some(variable.param.clone())
    }

    /// An item that gives the node's first input to the variable of a timeline's input.
    fn timeline_setter(&mut self, timeline: &str, pin: &str) -> Option<Item> {
        let variable = self.timeline_variable(timeline, pin)?;
        let value = self.input(self.node().inputs().next()?.0);
        Some(Item::impure(format!("Set {}", variable.name)).with("Value", self.coerce(value, &variable.ty)))
    }

    fn timeline_command(&self, timeline: &str, pin: &str) -> Option<Item> {
        let event = self.program.timeline_events.get(&key(&self.asset.name, &timeline_member(timeline, pin)))?;
        Some(Item::impure(&event.name))
    }
}
