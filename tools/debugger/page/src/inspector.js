// The panels on the right: a node's pins, an actor's variables and waits, and the call stack.

import { byId, count, fill, firstRows, row, seconds } from "#dom";
/** @import { Actor } from "#data" */
/** @import { Change } from "#history" */
/** @import { Session } from "#session" */

const MOST_CALLS = 100;
const MOST_OTHER_VARIABLES = 50;
const MOST_WAITS = 50;

/** @param {Session} session */
export function startInspector(session) {
  session.onChange(() => [drawPins, drawVariables, drawStack, drawWaits].forEach((draw) => draw(session)));
}

/** @param {Session} session */
function drawPins(session) {
  const node = session.sheet?.nodes.get(session.selected ?? session.active ?? "");
  byId("pins-of").textContent = node
    ? `${node.id} · ran ${count(session.history.runsOf(session.level.graph, node.id))}×`
    : "";
  const rows = (node?.pins ?? []).flatMap((pin) => {
    const value = session.valueOf(pin);
    return value ? [row(pin.name, value.text, { [pin.isOutput ? "out" : "in"]: true, stale: !value.isFresh })] : [];
  });
  fill("pins", rows, node ? "No values" : "Click a node");
}

/** @param {Session} session */
function drawVariables({ actor, history, step }) {
  const life = actor && history.life(actor, step.at);
  byId("variables-of").textContent = actor ? actor.name + (life === "destroyed" ? " · destroyed" : "") : "";
  const changes = history.changesOf(step);
  const own = new Map(changes.filter((change) => change.actor === actor).map((change) => [change.index, change]));
  const isShown = actor && (life !== "unseen" || own.size > 0);
  const rows = (isShown ? actor.variables : []).map(([name], index) => {
    const change = own.get(index);
    return change ? changeRow(name, change) : row(name, history.variable(/** @type {Actor} */ (actor), index, step.at));
  });
  const ofOthers = changes.filter((change) => change.actor !== actor && change.isWrite);
  const otherRows = firstRows(ofOthers, MOST_OTHER_VARIABLES, (change) => {
    return changeRow(`${change.actor.name}.${change.actor.variables[change.index][0]}`, change);
  });
  fill("variables", [...rows, ...otherRows], isShown ? "None" : actor ? "Not seen yet" : "No actor");
}

/**
 * @param {string} name
 * @param {Change} change
 */
function changeRow(name, { old, next }) {
  return row(name, `${old} → ${old === next ? "changed beyond what is shown" : next}`, { changing: true });
}

/** @param {Session} session */
function drawStack(session) {
  const { stack, tape } = session;
  const rows = firstRows(stack.toReversed(), MOST_CALLS, (level, index) => {
    const name = `${level.graph} › ${tape.nodes[level.node].id}`;
    const actor = tape.actors.get(level.step.actor ?? -1)?.name ?? "";
    return row(name, actor, { current: level === session.level }, () => session.openCall(stack.length - 1 - index));
  });
  fill("stack", rows, "Nothing is running");
}

/** @param {Session} session */
function drawWaits(session) {
  const { history, picked, step, tape } = session;
  /** @type {{actor: Actor, node: number, deadline: number}[]} */
  const waits = [];
  for (const actor of picked ? [picked] : tape.actors.values()) {
    for (const [node, deadline] of history.waits(actor, step.at))
      waits.push({ actor, node, deadline: deadline ?? Infinity });
  }
  waits.sort((a, b) => a.deadline - b.deadline || 0);
  const rows = firstRows(waits, MOST_WAITS, ({ actor, node, deadline }) => {
    const path = tape.path(node).map((each) => tape.nodes[each]);
    const left = Math.max(0, deadline - step.frame.time);
    const due = deadline === Infinity ? "no known deadline" : `at ${seconds(deadline)}, in ${seconds(left)}`;
    const { graph, id } = path.findLast((each) => !each.standard) ?? path[0];
    return row(`${actor.name} › ${id}`, due, {}, () => session.open(graph, id));
  });
  fill("waits", rows);
}
