// Drives each feature of the page with real clicks and keys.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { Browser } from "./browser.js";
/** @import { Tab } from "./browser.js" */

const browser = new Browser();
after(() => browser.close());

const FARM = readFileSync(new URL("farm.ron", import.meta.url), "utf8");
const RECORD = "run in.ron --record out.html";
const farm = () => browser.open(FARM, `${RECORD} --fps 4`, 1);

/**
 * @param {string} name
 * @param {() => Promise<Tab>} open
 * @param {(tab: Tab) => Promise<void>} body
 */
function check(name, open, body) {
  test(name, async () => {
    const tab = await open();
    await body(tab).finally(() => tab.close());
  });
}

/**
 * Sets a breakpoint by way of the search.
 * @param {Tab} tab
 * @param {string} id
 */
async function breakAt(tab, id) {
  await tab.page.fill("#search", id);
  await tab.clickRow("result-list", `› ${id}`);
  await tab.press("b");
}

check("steps go both ways, light the wire and pass over standard macros", farm, async (tab) => {
  assert.equal(await tab.place(), "Farm.graph/begin");
  await tab.walk(["ArrowRight", "Farm.graph/loop"], ["ArrowRight", "Farm.graph/lay"]);
  assert.equal(await tab.page.getAttribute(".wire.lit", "data-from-pin"), "LoopBody");
  await tab.page.click("#forward");
  assert.deepEqual(await tab.rows("variables"), ["Eggs: 1 → 3", "Hen: None", "Nests: []"]);
  assert.deepEqual(await tab.rows("pins"), ["Value: 1", "Amount: 2", "Result: 3"]);
  assert.deepEqual(await tab.texts('[data-on="loop"] .chip'), ["Index 2"]);
  await tab.page.click("#back");
  assert.equal((await tab.rows("variables"))[0], "Eggs: 0 → 1");
  await tab.walk(["ArrowLeft", "Farm.graph/loop"], ["Enter", "ForLoop/"], ["ArrowRight", "ForLoop/in"]);
  await tab.walk(["ArrowRight", "ForLoop/start"], ["Backspace", "Farm.graph/loop"], ["ArrowRight", "Farm.graph/lay"]);
});

check("steps go into, over and out of calls and macros", farm, async (tab) => {
  await tab.press(...Array(5).fill("ArrowRight"));
  await tab.walk(["ArrowDown", "Farm.graph/twice"], ["ArrowRight", "Twice/in"], ["ArrowUp", "Farm.graph/say"]);
  await tab.walk(["Shift+ArrowDown", "Farm.graph/twice"], ["ArrowLeft", "Farm.Sum/total"]);
  assert.deepEqual(await tab.texts('[data-on="entry"] .chip'), ["N 2"], "not the value of an inner call");
  await tab.press("ArrowLeft", "ArrowLeft");
  const calls = ["Farm.Sum › zero", "Farm.Sum › rest", "Farm.Sum › rest", "Farm.graph › sum"];
  assert.deepEqual(await tab.texts("#stack .name"), calls);
  await tab.clickRow("stack", "rest");
  assert.deepEqual(await tab.texts('[data-on="entry"] .chip'), ["N 1"]);
  await tab.page.click("#out");
  await tab.walk(["Shift+ArrowUp", "Farm.Sum/rest"], ["Shift+ArrowUp", "Farm.graph/sum"]);
  await tab.page.click("#over");
  assert.equal(await tab.place(), "Farm.graph/twice");
});

check("it runs to breakpoints, forward and backward", farm, async (tab) => {
  await tab.press("f");
  await tab.node("lay").click({ button: "right" });
  await breakAt(tab, "most");
  assert.deepEqual(await tab.rows("breakpoints"), ["lay: Farm.graph", "most: Farm.graph"]);
  assert.equal(await tab.page.locator(".on-node.breakpoint").count(), 2);
  await tab.press("r", "r", "r");
  await tab.walk(["r", "Farm.graph/say"], ["Shift+R", "Farm.graph/lay"]);
  assert.equal((await tab.rows("variables"))[0], "Eggs: 3 → 6");
  await tab.page.locator(".remove").first().click();
  await tab.page.click("#run-back");
  assert.equal(await tab.place(), "Farm.graph/begin");
  await tab.page.click("#run");
  await tab.page.click("#run");
  assert.deepEqual(await tab.texts("#step-now"), ["End of the recording"]);
});

check("playing stops at a breakpoint, on a pause and at the end", farm, async (tab) => {
  const paused = () => tab.page.waitForSelector('#play[aria-pressed="false"]');
  await breakAt(tab, "wait");
  await tab.press("Space", "Space");
  await paused();
  assert.notEqual(await tab.place(), "Farm.graph/wait");
  await tab.page.selectOption("#speed", "60 steps/s");
  await tab.page.click("#play");
  await paused();
  assert.equal(await tab.place(), "Farm.graph/wait");
  await tab.press("b");
  await tab.page.selectOption("#speed", "Real time");
  await tab.press("Space");
  await paused();
  assert.deepEqual(await tab.texts("#step-now"), ["End of the recording"]);
});

check("frames can be scrubbed, and show their waits", farm, async (tab) => {
  assert.deepEqual(await tab.rows("waits"), []);
  await tab.walk(["Shift+ArrowRight", "Hen.graph/tick"]);
  assert.deepEqual(await tab.rows("waits"), ["Farm_0 › wait: at 1.000 s, in 0.750 s"]);
  await tab.page.click("#frame");
  assert.deepEqual(await tab.texts("#frame-now"), ["Frame 2 · 0.500 s"]);
  assert.deepEqual(await tab.rows("variables"), ["Pecks: 1"]);
  await tab.page.locator("#step").press("ArrowRight");
  assert.equal(await tab.place(), "Hen.graph/peck");
  await tab.press("Shift+ArrowLeft");
  assert.deepEqual(await tab.texts("#frame-now"), ["Frame 1 · 0.250 s"]);
  await tab.clickRow("waits", "wait");
  assert.equal(await tab.page.getAttribute(".selected", "data-on"), "wait");
});

check("a picked actor is the only one that steps stop at", farm, async (tab) => {
  assert.deepEqual(await tab.rows("actors"), ["Every actor", "Farm_0: running", "Hen_0: not yet"]);
  await tab.page.fill("#actor-filter", "hen");
  assert.deepEqual(await tab.rows("actors"), ["Every actor", "Hen_0: not yet"]);
  await tab.clickRow("actors", "Hen_0");
  await tab.walk(["ArrowRight", "Hen.graph/tick"], ["End", "Hen.graph/"]);
  assert.deepEqual(await tab.texts("#variables-of"), ["Hen_0 · destroyed"]);
  await tab.clickRow("actors", "Every actor");
  await tab.walk(["Home", "Farm.graph/begin"]);
});

check("a line, a warning or a fault leads to its step", farm, async (tab) => {
  assert.deepEqual(await tab.texts("#lines .line.stale .value"), ["Most: 6"]);
  await tab.page.click("#lines .fault");
  assert.equal(await tab.place(), "Farm.graph/fail");
  await tab.page.click("#lines .line");
  assert.deepEqual([await tab.place(), ...(await tab.rows("pins"))], ["Farm.graph/say", "InString: Most: 6"]);
  await tab.page.check("#only-problems");
  assert.equal((await tab.rows("lines")).length, 2);
  assert.match((await tab.texts("#lines .warning.current"))[0], /index 4 is out of range/);
});

check("heat tells how often each node ran", farm, async (tab) => {
  await tab.page.click("#heat");
  const heat = (/** @type {string} */ id) => tab.page.locator(`.heat[data-on="${id}"]`);
  const counts = await Promise.all(["lay", "most", "wait", "unused"].map((id) => heat(id).textContent()));
  assert.deepEqual(counts, ["3×", "1×", "1×", "never"]);
  const colour = (/** @type {string} */ id) => heat(id).evaluate((mark) => getComputedStyle(mark).backgroundColor);
  assert.notEqual(await colour("lay"), await colour("most"));
  await tab.press("h");
  assert.equal(await tab.page.locator(".heat").count(), 0);
});

/**
 * Steps through the whole run, and gives each change that is flagged with the place that shows it.
 * @param {Tab} tab
 */
function flaggedChanges(tab) {
  return tab.page.evaluate(() => {
    const text = (/** @type {string} */ selector) => document.querySelector(selector)?.textContent;
    const found = [];
    while (text("#step-now") !== "End of the recording") {
      const place = `${text("#crumbs :last-child")}/${document.querySelector(".active")?.getAttribute("data-on")}`;
      for (const row of document.querySelectorAll("#variables .changing")) {
        found.push({ place, name: row.children[0].textContent, value: row.children[1].textContent });
      }
      document.getElementById("forward")?.click();
    }
    return found;
  });
}

const INVENTORY = readFileSync(new URL("../../../../graphs/demos/inventory.ron", import.meta.url), "utf8");
const inventory = () => browser.open(INVENTORY, RECORD);

check("a write after a pure call is shown at the node that wrote", inventory, async (tab) => {
  const places = (await flaggedChanges(tab)).filter(({ name }) => name === "Counts").map(({ place }) => place);
  const others = places.filter((place) => place !== "Bag.Adjust/write");
  assert.equal(places.length - others.length, 9);
  assert.deepEqual(new Set(others), new Set(["Bag.Adjust/drop"]));
});

const WRITES = readFileSync(new URL("writes.ron", import.meta.url), "utf8");
const writes = () => browser.open(WRITES, RECORD);

check("writes through references, to other objects and past the cut are flagged", writes, async (tab) => {
  const changes = await flaggedChanges(tab);
  const short = changes.slice(0, 6).map(({ place, name, value }) => `${place} ${name}: ${value}`);
  assert.deepEqual(short, [
    "Main.graph/after_call Total: 0 → 1",
    "Main.Next/count Calls: 0 → 1",
    "Main.graph/make Box_0.Total: 0 → 5",
    "Bump/through_ref Main_0.Total: 1 → 2",
    "Main.graph/other Box_0.Total: 5 → 7",
    "Bump/through_ref Box_0.Total: 7 → 8",
  ]);
  const far = changes.filter(({ name }) => name === "Long").at(-1);
  assert.equal(far?.place, "Main.graph/far");
  assert.match(far?.value ?? "", /… → changed beyond what is shown$/);
});

check("a line and pin values that follow a pure call belong to the caller's step", writes, async (tab) => {
  await tab.clickRow("lines", "Next: 4");
  assert.equal(await tab.place(), "Main.graph/say");
  assert.deepEqual(await tab.rows("pins"), ["InString: Next: 4"]);
  assert.deepEqual(await tab.texts('[data-on="double"] .chip:not(.stale)'), ["A 2", "ReturnValue 4"]);
  assert.deepEqual(await tab.texts("#lines .current .value"), ["Next: 4"]);
  await tab.walk(["ArrowRight", "Main.Next/entry"]);
  assert.deepEqual(await tab.texts("#lines .stale .value"), ["Next: 4"], "it is printed after the call");
});

const viewer = () => browser.open(FARM, "view in.ron -o out.html");

check("without a run, graphs can be opened and searched", viewer, async (tab) => {
  assert.equal(await tab.page.locator(".of-run:visible").count(), 0);
  await tab.clickRow("graphs", "Farm.graph");
  await tab.node("sum").dblclick();
  assert.deepEqual(await tab.texts("#crumbs button"), ["Farm.graph", "Farm.Sum"]);
  await tab.page.click("#crumbs :first-child");
  assert.equal(await tab.place(), "Farm.graph/");
  await tab.press("/");
  await tab.page.keyboard.type("PECKS");
  await tab.walk(["Enter", "Hen.graph/"]);
  assert.equal(await tab.page.getAttribute(".selected", "data-on"), "peck");
  await tab.press("Escape", "?");
  assert.deepEqual([await tab.page.isVisible("#results"), await tab.page.isVisible("#help")], [false, true]);
});

check("the picture pans and zooms", viewer, async (tab) => {
  const { mouse } = tab.page;
  const box = async () => (await tab.page.locator(".paper").boundingBox()) ?? assert.fail("there is no picture");
  const fitted = await box();
  await mouse.move(700, 100);
  await mouse.down();
  await mouse.move(760, 140, { steps: 3 });
  await mouse.up();
  await tab.press("d", "s");
  const moved = await box();
  assert.deepEqual([moved.x - fitted.x, moved.y - fitted.y].map(Math.round), [60 - 120, 40 - 120]);
  await tab.press("+");
  assert.equal(Math.round(((await box()).width / fitted.width) * 100), 125);
  await tab.page.click("#zoom-out");
  await mouse.move(700, 400);
  await mouse.wheel(0, -300);
  const isLarger = (/** @type {number} */ old) =>
    (document.querySelector(".paper")?.getBoundingClientRect().width ?? 0) > old;
  await tab.page.waitForFunction(isLarger, fitted.width * 1.5);
  await tab.page.click("#fit");
  assert.deepEqual(await box(), fitted);
});

const COUNTER = `(version: 1, blueprints: {"Counter": (variables: ["Count: Int", "Name: String"],
  functions: {"Work": (graph: {
    "entry": (node: "Entry", then: "loop"),
    "loop":  (node: "ForLoop", values: {"FirstIndex": 1, "LastIndex": 2000}, exec: {"LoopBody": "set"}),
    "set":   (node: "Set Count", wires: {"Value": "loop.Index"}, then: "say"),
    "say":   (node: "PrintString", wires: {"InString": "Count"}),
  })},
  graph: {
    "begin": (node: "Event BeginPlay", then: "name"),
    "name":  (node: "Set Name", values: {"Value": "early"}, then: "work"),
    "work":  (node: "Work"),
  })})`;
const counter = () => browser.open(COUNTER, `${RECORD} --record-limit 50000`);

check("after a cut, the state, the stack and the counts are still right", counter, async (tab) => {
  assert.match(await tab.page.innerText("#cut"), /keeps the last \d+ steps.*50000 bytes/);
  await breakAt(tab, "set");
  await tab.press("r");
  const index = Number((await tab.texts("#pins .value"))[0]);
  assert.ok(index > 1000 && index < 1900, String(index));
  assert.deepEqual(await tab.rows("variables"), [`Count: ${index - 1} → ${index}`, "Name: early"]);
  assert.deepEqual(await tab.texts("#stack .name"), ["Counter.Work › set", "Counter.graph › work"]);
  assert.deepEqual(await tab.texts("#pins-of"), ["set · ran 2,000×"]);
  await tab.clickRow("lines", "later");
  await tab.clickRow("lines", String(index + 100));
  assert.equal((await tab.rows("variables"))[0], `Count: ${index + 100}`);
});

const MARKUP = `</script><b>&lt;<!--<script>]]>'"</svg><img src=x>`;
const QUOTED = JSON.stringify(MARKUP);
const MARKED = `(version: 1, blueprints: {"Main": (variables: ["Text: String"], graph: {
  "begin":   (node: "Event BeginPlay", then: "set"),
  "set":     (node: "Set Text", values: {"Value": ${QUOTED}}, comment: ${QUOTED}, then: "say"),
  "say":     (node: "PrintString", wires: {"InString": "Text"}),
})})`;
const marked = () => browser.open(MARKED, RECORD);

check("markup in values, lines and comments stays text", marked, async (tab) => {
  await tab.walk(["ArrowRight", "Main.graph/set"]);
  await tab.page.fill("#search", "</script>");
  for (const list of ["pins", "variables", "lines", "result-list", "plane"]) {
    assert.ok((await tab.texts(`#${list}`))[0].includes(MARKUP), list);
  }
  assert.equal(await tab.page.locator("b, img").count(), 0);
  assert.equal(await tab.page.locator("script").count(), 4);
});

// No such name compiles, so only a page without a run can hold one.
const misnamed = () => browser.open(MARKED.replaceAll(/"set"|"Main"/g, QUOTED), "view in.ron -o out.html", 2);

check("markup in names stays text", misnamed, async (tab) => {
  await tab.page.fill("#search", "<!--");
  await tab.press("Enter");
  assert.equal(await tab.page.getAttribute(".selected", "data-on"), MARKUP);
  assert.deepEqual([await tab.texts("#graphs .name"), await tab.texts("#crumbs")], Array(2).fill([`${MARKUP}.graph`]));
  assert.equal(await tab.page.locator("b, img").count(), 0);
});
