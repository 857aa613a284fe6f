// Binds each command to its keys and its button, and lists them in the help.

import { byId, fill, row } from "#dom";

/**
 * @typedef {object} Command
 * @property {string[]} keys As the help shows them.
 * @property {string} label
 * @property {() => void} action
 * @property {string} [button] An element's id.
 */

/** @type {Record<string, string>} */
const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space" };

/** The keys that a control with the focus has its own use for. */
const OWN_KEYS = new Map([
  ["input[type=search]", /./],
  ["select", /^(↑|↓|Space|Enter)$/],
  ["input[type=range]", /^(←|→|↑|↓|Home|End)$/],
  ["button, input[type=checkbox]", /^(Space|Enter)$/],
]);

/** @param {Command[]} commands */
export function bindCommands(commands) {
  for (const { keys, label, action, button } of commands) {
    if (!button) continue;
    byId(button).addEventListener("click", action);
    Object.assign(byId(button), { title: `${label} (${keys[0]})`, ariaLabel: label });
  }
  const help = commands.map(({ keys, label }) => row(label, keys.join("   ")));
  fill("shortcuts", help);

  // After a click, Space and the arrows are still shortcuts.
  addEventListener("click", ({ detail }) => {
    const focused = document.activeElement;
    if (detail > 0 && focused instanceof HTMLElement && focused.matches("button, [type=range]")) focused.blur();
  });
  addEventListener("keydown", (event) => {
    const [name, { target }] = [nameOf(event), event];
    const isOwn = [...OWN_KEYS].some(
      ([kind, own]) => target instanceof Element && target.matches(kind) && own.test(name),
    );
    const command = commands.find(({ keys }) => keys.includes(name));
    if (!command || isOwn || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    command.action();
  });
}

/** @param {KeyboardEvent} event */
function nameOf({ key, shiftKey }) {
  const name = KEY_NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  // A symbol is what it is, whatever keys it takes to type.
  return shiftKey && /^[a-z ]/i.test(key) ? `Shift+${name}` : name;
}
