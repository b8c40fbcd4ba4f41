// Run the exported model in Node.js, and the page in Chromium. Run train.py first.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";
import { test } from "node:test";

import * as ort from "onnxruntime-web";
import { chromium } from "playwright-core";

import { classify } from "./classify.mjs";

const TYPES = { ".html": "text/html", ".mjs": "text/javascript", ".wasm": "application/wasm" };
const here = (name) => join(import.meta.dirname, name);
const expected = JSON.parse(await readFile(here("model/expected.json"), "utf8"));
const names = JSON.parse(await readFile(here("model/classes.json"), "utf8"));

function assertClose(found, right, text) {
  assert.equal(found.length, right.length);
  found.forEach((value, i) => assert.ok(Math.abs(value - right[i]) < 1e-4, text));
}

function findBrowser() {
  const programs = ["chromium", "chromium-browser", "google-chrome"];
  const paths = process.env.PATH.split(delimiter).flatMap((x) => programs.map((y) => join(x, y)));
  return process.env.CHROMIUM ?? paths.find(existsSync) ?? assert.fail("Set CHROMIUM to the path of Chromium or Chrome.");
}

async function serveFile(request, response) {
  const { pathname } = new URL(request.url, "http://localhost");
  try {
    const content = await readFile(here(pathname));
    response.writeHead(200, { "content-type": TYPES[extname(pathname)] ?? "application/octet-stream" }).end(content);
  } catch {
    response.writeHead(404).end();
  }
}

test("JavaScript gives the probabilities that Python gives", async () => {
  ort.env.wasm.numThreads = 1;
  const session = await ort.InferenceSession.create(await readFile(here("model/model.onnx")));
  const batch = await classify(ort, session, expected.map(([text]) => text));
  for (const [i, [text, right]] of expected.entries()) {
    assertClose(batch[i], right, text);
    assertClose((await classify(ort, session, [text]))[0], right, text);
  }
});

test("the page classifies as the user types", async (t) => {
  const server = createServer(serveFile).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const browser = await chromium.launch({ executablePath: findBrowser(), args: ["--disable-quic"] });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 760, height: 480 } });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  await page.goto(`http://127.0.0.1:${server.address().port}/index.html`);
  await page.getByText("Ready.").waitFor({ timeout: 120_000 });

  await page.getByRole("textbox").fill(expected[2][0]); // random letters
  await page.getByText("Not sure").waitFor();

  for (const [text, right] of [expected[1], expected[0]]) {
    await page.getByRole("textbox").clear();
    await page.getByRole("listitem").first().waitFor({ state: "detached" });
    await page.getByRole("textbox").pressSequentially(text);
    const best = Math.max(...right);
    await page.waitForFunction((x) => Math.abs(document.querySelector("progress")?.value - x) < 1e-4, best);
    assert.equal(await page.locator("li span").first().textContent(), names[right.indexOf(best)]);
  }
  await page.screenshot({ path: here("model/page.png") });
  assert.deepEqual(errors, []);
});
