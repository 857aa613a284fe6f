// Starts the page, and holds the table of its commands.

import { readData } from "#data";
import { byId } from "#dom";
import { startInspector } from "#inspector";
import { bindCommands } from "#keys";
import { Moves } from "#moves";
import { startOutput } from "#output";
import { startSearch } from "#search";
import { Session } from "#session";
import { Sheet } from "#sheet";
import { startSidebar } from "#sidebar";
import { Stage } from "#stage";
import { Transport } from "#transport";
/** @import { Command } from "#keys" */

/** In pixels. */
const PAN = 120;
const ZOOM = 1.25;

const { pictures, recording } = readData();
document.body.classList.toggle("has-run", recording !== null);
document.title = `${pictures[0]?.[0] ?? "No graphs"} · bpvm`;
if (recording?.cut) {
  Object.assign(byId("cut"), { hidden: false, textContent: `T${recording.cut.slice(1)}. Counts cover the whole run.` });
}

const session = new Session(new Map(pictures.map(([name, svg]) => [name, new Sheet(svg)])), recording);
const stage = new Stage(session);
const moves = new Moves(session);
const transport = new Transport(session, moves);
[startSidebar, startSearch, startInspector, startOutput].forEach((start) => start(session));

const { camera } = stage;
const chosen = () => session.selected ?? session.active;

/** @type {Command[]} */
const viewing = [
  { keys: ["/"], label: "Search", action: () => byId("search").focus() },
  { keys: ["Enter"], label: "Open the node's graph", action: () => session.openNode(chosen()) },
  { keys: ["Backspace"], label: "Back to the graph before", action: () => session.backTo(session.trail.length - 2) },
  { keys: ["+", "="], label: "Zoom in", button: "zoom-in", action: () => camera.zoom(ZOOM) },
  { keys: ["-"], label: "Zoom out", button: "zoom-out", action: () => camera.zoom(1 / ZOOM) },
  { keys: ["F"], label: "Fit the graph", button: "fit", action: () => stage.fit() },
  { keys: ["W"], label: "Pan up", action: () => camera.pan(0, PAN) },
  { keys: ["A"], label: "Pan left", action: () => camera.pan(PAN, 0) },
  { keys: ["S"], label: "Pan down", action: () => camera.pan(0, -PAN) },
  { keys: ["D"], label: "Pan right", action: () => camera.pan(-PAN, 0) },
  { keys: ["?"], label: "Show the keys", button: "show-help", action: () => byId("help").togglePopover() },
];

/** @type {Command[]} */
const debugging = [
  { keys: ["Space"], label: "Play or pause", button: "play", action: () => transport.togglePlaying() },
  { keys: ["→"], label: "Step forward", button: "forward", action: () => session.goTo(moves.next(1)) },
  { keys: ["←"], label: "Step back", button: "back", action: () => session.goTo(moves.next(-1)) },
  { keys: ["↓"], label: "Step over", button: "over", action: () => session.goTo(moves.over(1)) },
  { keys: ["Shift+↓"], label: "Step back over", action: () => session.goTo(moves.over(-1)) },
  { keys: ["↑"], label: "Step out", button: "out", action: () => session.goTo(moves.out(1)) },
  { keys: ["Shift+↑"], label: "Step back out", action: () => session.goTo(moves.out(-1)) },
  { keys: ["Shift+→"], label: "Next frame", action: () => session.goTo(moves.frame(1)) },
  { keys: ["Shift+←"], label: "Previous frame", action: () => session.goTo(moves.frame(-1)) },
  { keys: ["Home"], label: "Go to the start", action: () => session.goTo(transport.end(-1)) },
  { keys: ["End"], label: "Go to the end", action: () => session.goTo(transport.end(1)) },
  {
    keys: ["B"],
    label: "Toggle a breakpoint",
    button: "break",
    action: () => session.toggleBreakpoint(session.level.graph, chosen()),
  },
  { keys: ["R"], label: "Run to a breakpoint", button: "run", action: () => transport.run(1) },
  { keys: ["Shift+R"], label: "Run back to a breakpoint", button: "run-back", action: () => transport.run(-1) },
  { keys: ["H"], label: "Colour nodes by their runs", button: "heat", action: () => session.toggleHeat() },
];

bindCommands(recording ? [...debugging, ...viewing] : viewing);
session.goTo(transport.end(-1));
