// The lists on the left: graphs, actors and breakpoints.

import { byId, element, fill, firstRows, inputById, row } from "#dom";
/** @import { Session } from "#session" */

/** The filter finds the others. */
const MOST_ACTORS = 50;

/** @param {Session} session */
export function startSidebar(session) {
  const graphs = new Map([...session.sheets.keys()].map((name) => [name, row(name, "", {}, () => session.open(name))]));
  graphs.forEach((each) => byId("graphs").append(each));

  const filter = inputById("actor-filter");
  const everyone = [...session.tape.actors.values()];
  let actors = everyone;
  filter.addEventListener("input", () => {
    const wanted = filter.value.trim().toLowerCase();
    actors = everyone.filter(({ name }) => name.toLowerCase().includes(wanted));
    drawActors(session, actors);
  });

  session.onChange(() => {
    graphs.forEach((each, name) => each.classList.toggle("current", name === session.level.graph));
    drawActors(session, actors);
    drawBreakpoints(session);
  });
}

/**
 * @param {Session} session
 * @param {import("#data").Actor[]} actors
 */
function drawActors(session, actors) {
  const { history, picked, step } = session;
  const rows = firstRows(actors, MOST_ACTORS, (actor) => {
    const life = history.life(actor, step.at);
    const living = actor.id === step.actor ? "running" : history.waits(actor, step.at).length > 0 ? "waiting" : "";
    const state = { unseen: "not yet", alive: living, destroyed: "destroyed" }[life];
    return row(actor.name, state, { current: actor === picked, stale: life !== "alive" }, () => session.pick(actor));
  });
  fill("actors", [row("Every actor", "", { current: !picked }, () => session.pick(null)), ...rows]);
}

/** @param {Session} session */
function drawBreakpoints(session) {
  const rows = [...session.breakpoints].flatMap(([graph, ids]) =>
    [...ids].map((id) => {
      const remove = element("button", "remove", "×");
      remove.title = "Remove this breakpoint";
      remove.addEventListener("click", () => session.toggleBreakpoint(graph, id));
      const open = row(id, graph, {}, () => session.open(graph, id));
      return element("div", "removable", open, remove);
    }),
  );
  fill("breakpoints", rows, "Right-click a node to add one");
}
