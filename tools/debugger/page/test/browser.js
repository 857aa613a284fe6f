// Has the command write a page, and opens it in Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export class Browser {
  #folder = mkdtempSync(join(tmpdir(), "bpvm-page-"));
  #command = build();
  #browser = chromium.launch({ executablePath: onPath("chromium"), args: ["--disable-quic"] });

  /**
   * @param {string} graph The text of a graph file.
   * @param {string} line The command's arguments, which read `in.ron` and write `out.html`.
   */
  async open(graph, line, status = 0) {
    writeFileSync(join(this.#folder, "in.ron"), graph);
    const words = [...line.split(" "), "--no-cache"];
    const ran = spawnSync(this.#command, words, { cwd: this.#folder, stdio: ["ignore", "ignore", "pipe"] });
    assert.equal(ran.status, status, String(ran.stderr));
    const tab = new Tab(await (await this.#browser).newPage({ viewport: { width: 1400, height: 860 } }));
    await tab.load(pathToFileURL(join(this.#folder, "out.html")).href);
    return tab;
  }

  async close() {
    await (await this.#browser).close();
    rmSync(this.#folder, { recursive: true });
  }
}

/** A page, read and worked as a person would. */
export class Tab {
  /** @type {string[]} */
  #troubles = [];

  /** @param {import("playwright-core").Page} page */
  constructor(page) {
    this.page = page;
  }

  /** @param {string} url */
  async load(url) {
    const { page } = this;
    page.on("pageerror", (error) => this.#troubles.push(error.stack ?? error.message));
    page.on("console", (message) => this.#troubles.push(message.text()));
    page.on("request", (request) => {
      if (request.url() !== url && !request.url().startsWith("data:")) this.#troubles.push(request.url());
    });
    await page.goto(url);
    assert.deepEqual(this.#troubles, []);
  }

  /** Fails if the page has written to the console or asked for anything. */
  async close() {
    await this.page.close();
    assert.deepEqual(this.#troubles, []);
  }

  /** @param {...string} keys */
  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** @param {string} id */
  node(id) {
    return this.page.locator(`g.node[data-node=${JSON.stringify(id)}]`);
  }

  /**
   * @param {string} list
   * @param {string} text
   */
  async clickRow(list, text) {
    await this.page.locator(`#${list} .row`, { hasText: text }).first().click();
  }

  /** @param {string} selector */
  texts(selector) {
    return this.page.locator(selector).allTextContents();
  }

  /**
   * Each as `name: value`.
   * @param {string} list
   */
  rows(list) {
    return this.page.$$eval(`#${list} .row`, (rows) =>
      rows.map((row) => [...row.children].flatMap((part) => part.textContent || []).join(": ")),
    );
  }

  /** The open graph, and the node that is lit in it. */
  place() {
    return this.page.evaluate(() => {
      const graph = document.querySelector("#crumbs :last-child")?.textContent;
      return `${graph}/${document.querySelector(".active")?.getAttribute("data-on") ?? ""}`;
    });
  }

  /**
   * Presses each key, and checks the place that it leads to.
   * @param {...[key: string, place: string]} moves
   */
  async walk(...moves) {
    for (const [key, place] of moves) {
      await this.press(key);
      assert.equal(await this.place(), place, `after ${key}`);
    }
  }
}

/** Gives the path of the command: the one in `BPVM`, or else a new build. */
function build() {
  if (process.env.BPVM) return process.env.BPVM;
  const messages = execFileSync("cargo", ["build", "--quiet", "--bin", "bpvm", "--message-format", "json"]);
  const artifacts = String(messages).trim().split("\n");
  return String(artifacts.map((line) => JSON.parse(line).executable).findLast(Boolean));
}

/** @param {string} name */
function onPath(name) {
  const paths = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  return paths.find(existsSync) ?? assert.fail(`there is no ${name} on the PATH`);
}
