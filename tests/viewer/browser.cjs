// `gcac play` in headless Chromium.

const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { chromium } = require("playwright-core");

const launch = () =>
  chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
    ],
  });

/** Calls `use` with the page, in a scratch folder that has these files. The page must raise no error of its own. */
async function playing(browser, words, use, { files = {}, ...options } = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "gcac-page-"));
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text);
  const line = ["play", "--no-browser", "--quiet", ...words.split(" ").filter(Boolean)];
  const server = spawn(process.env.GCAC, line, { cwd: folder, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "exit");
  const context = await browser.newContext({ viewport: { width: 1280, height: 720 }, ...options });
  try {
    const [printed] = await Promise.race([once(server.stdout, "data"), ended]);
    const url = String(printed).trim();
    const page = await context.newPage();
    page.setDefaultTimeout(120_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()),
    );
    page.on(
      "request",
      (request) =>
        /^http/.test(request.url()) && !request.url().startsWith(url) && faults.push(request.url()),
    );
    await page.goto(url);
    await use(page, { folder, url, server });
    assert.deepEqual(faults, []);
  } finally {
    await context.close();
    server.kill("SIGINT");
    await ended;
    fs.rmSync(folder, { recursive: true });
  }
  assert.equal(server.exitCode, 0);
}

module.exports = { launch, playing };
