// The page, as a user works it.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const { launch, playing } = require("./browser.cjs");

const glider = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n";

function scenario(name, words, use, options) {
  test(name, async () => {
    const browser = await launch();
    await playing(browser, `${words} --backend cpu`, use, options).finally(() => browser.close());
  });
}

async function eventually(look, holds) {
  const deadline = Date.now() + 120_000;
  for (;;) {
    const seen = await look();
    if (holds(seen)) return seen;
    assert.ok(Date.now() < deadline, `still ${JSON.stringify(seen)}`);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

const reads = (page, selector, wanted) =>
  eventually(
    () => page.textContent(selector),
    (text) => (wanted instanceof RegExp ? wanted.test(text) : text === wanted),
  );
const generation = async (page) => Number((await page.textContent("#generation")).replaceAll(",", ""));
const passes = (page, least) =>
  eventually(
    () => generation(page),
    (reached) => reached > least,
  );

/** Of the canvas: the colour at a share of its width and height, and how many colours it has. */
const colorAt = (page, across, down) =>
  page.$eval(
    "#canvas",
    (canvas, [x, y]) =>
      [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data].join(),
    [across, down],
  );
const colorCount = (page) =>
  page.$eval(
    "#canvas",
    (canvas) =>
      new Set(
        new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer),
      ).size,
  );

async function pointAt(page, across, down) {
  const { x, y, width, height } = await page.locator("#canvas").boundingBox();
  await page.mouse.move(x + across * width, y + down * height, { steps: 4 });
}

async function save(page, folder, item) {
  await page.getByRole("button", { name: "Save", exact: true }).click();
  const [download] = await Promise.all([page.waitForEvent("download"), page.click(`#save-${item}`)]);
  await download.saveAs(path.join(folder, download.suggestedFilename()));
  return download.suggestedFilename();
}

async function pause(page) {
  await page.getByRole("button", { name: "Pause" }).click();
  await reads(page, "#rate", "paused");
}

const gcac = (folder, words) =>
  execFileSync(process.env.GCAC, [...words.split(" "), "--backend", "cpu", "-q"], {
    cwd: folder,
    encoding: "utf8",
  });
const bytesOf = (folder, name) => fs.readFileSync(path.join(folder, name));

async function drop(page, name, type, bytes) {
  const dataTransfer = await page.evaluateHandle(
    (file) => {
      const carried = new DataTransfer();
      carried.items.add(new File([new Uint8Array(file.bytes)], file.name, { type: file.type }));
      return carried;
    },
    { name, type, bytes: [...Buffer.from(bytes)] },
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

scenario("from the gallery to a tuned Gray-Scott pattern, which is saved", "", async (page, { folder }) => {
  await page.getByRole("button", { name: "gray_scott" }).click();
  await passes(page, 100);
  assert.ok(await page.$$eval(".card img", (images) => images.some((image) => image.naturalWidth > 0)));
  assert.match(await page.textContent("#parameters"), /How fast U is supplied\./);
  await page.getByRole("slider", { name: "feed" }).fill("0.035");
  await page.fill("#parameter-kill", "0,065");
  await page.keyboard.press("Enter");
  await page.fill("#parameter-spread_u", "0.3");
  await page.keyboard.press("Enter");
  await page.getByText("the scheme is stable only").first().waitFor();
  await eventually(
    () => page.inputValue("#parameter-spread_u"),
    (value) => value === "0.2",
  );
  await pause(page);
  await page.getByRole("button", { name: "Reset", exact: true }).click();
  await reads(page, "#generation", "0");
  await page.getByRole("button", { name: "Play" }).click();
  await passes(page, 200);
  await pause(page);
  const steps = await generation(page);
  await page.locator("figure", { hasText: "mean_v" }).locator("text", { hasText: /^0$/ }).first().waitFor();

  const picture = await save(page, folder, "picture");
  const table = await save(page, folder, "csv");
  assert.equal(picture, `gray_scott-${steps}.png`);
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await page.click("#copy-command");
  await reads(page, "#command", `gcac run gray_scott -p feed=0.035 -p kill=0.065 --steps ${steps}`);
  const printed = gcac(folder, `${(await page.textContent("#command")).slice(5)} --zoom 4 -o wanted.png`);
  assert.deepEqual(bytesOf(folder, picture), bytesOf(folder, "wanted.png"));
  assert.equal(String(bytesOf(folder, table)).split("\n").at(-2), printed.split("\n").at(-2));
});

scenario(
  "a barrier is painted into the lattice gas, and saved",
  "lattice_gas --size 512x192 -p plate=0",
  async (page, { folder }) => {
    await passes(page, 0);
    await page.getByRole("button", { name: "Brush" }).click();
    assert.equal(await page.inputValue("#brush-field"), "gas.wall");
    await page.fill("#brush-width", "12");
    assert.notEqual(await colorAt(page, 0.505, 0.51), "255,255,255,255");
    await pointAt(page, 0.5, 0.35);
    await page.mouse.down();
    await pointAt(page, 0.5, 0.65);
    await page.mouse.up();
    await eventually(
      () => colorAt(page, 0.505, 0.51),
      (color) => color === "255,255,255,255",
    );
    await pointAt(page, 0.5, 0.5);
    await reads(page, "#probe", /^\(25\d, 9\d\) {2}particles \d+ {2}wall true$/);
    await pause(page);
    gcac(
      folder,
      `run lattice_gas --resume ${await save(page, folder, "checkpoint")} --steps ${await generation(page)} -o wall=wall.csv`,
    );
    const rows = String(bytesOf(folder, "wall.csv")).split("\n");
    assert.deepEqual(
      [rows[5], rows[70], rows[120]].map((row) => row.split(",")[256]),
      ["0", "1", "1"],
    );
  },
);

const ownLife = fs.readFileSync(path.join(__dirname, "../../rules/life.rule"), "utf8");
scenario(
  "Life is edited into HighLife, past a mistake, and saved",
  "life.rule",
  async (page, { folder }) => {
    await passes(page, 0);
    await page.getByRole("tab", { name: "Rule" }).click();
    await page.locator("#highlight .keyword", { hasText: "foreach" }).first().waitFor();
    const highLife = ownLife.replace("n == 3 or", "n == 3 or (not alive and n == 6) or");
    await page.fill("#text", highLife.replace("n == 6", "m == 6"));
    await page.keyboard.press("Control+Enter");
    await reads(page, "#highlight .mistaken", /m == 6.*'m'/);
    await passes(page, await generation(page));
    await pause(page);
    const before = await save(page, folder, "pattern");
    const reached = await generation(page);
    await page.fill("#text", highLife);
    await page.getByRole("button", { name: "Apply" }).click();
    await reads(page, "#rule-state", /Running your edit/);
    await page.getByRole("button", { name: "One step" }).click();
    await passes(page, reached);
    assert.equal(await save(page, folder, "rule"), "life-edited.rule");
    assert.equal(String(bytesOf(folder, "life-edited.rule")), highLife);
    assert.equal(String(bytesOf(folder, "life.rule")), ownLife);
    gcac(
      folder,
      `run life-edited.rule --resume ${await save(page, folder, "checkpoint")} --steps ${reached + 1} -o saved.npy`,
    );
    gcac(folder, `run ${before} --rule B36/S23 --steps 1 -o wanted.npy`);
    gcac(folder, `run ${before} --steps 1 -o unedited.npy`);
    const cells = (name) => bytesOf(folder, name).subarray(-256 * 256);
    assert.deepEqual(cells("saved.npy"), cells("wanted.npy"));
    assert.notDeepEqual(cells("saved.npy"), cells("unedited.npy"));
  },
  { files: { "life.rule": ownLife } },
);

scenario(
  "the keyboard does it all, and a reload finds it as it was",
  "life --size 32x32 --paused",
  async (page) => {
    await reads(page, "#generation", "0");
    await page.keyboard.press("n");
    await reads(page, "#generation", "1");
    await page.keyboard.press("+");
    await reads(page, "#speed-text", "2 a frame");
    await page.keyboard.press(" ");
    await passes(page, 4);
    await page.keyboard.press(" ");
    await reads(page, "#rate", "paused");
    await page.keyboard.press("s");
    await reads(page, "#generation", "0");
    await eventually(
      () => page.inputValue("#seed"),
      (seed) => seed !== "0",
    );
    const fitted = Number.parseFloat(await page.textContent("#zoom"));
    for (const key of ["b", "i", "Shift+ArrowRight", "Shift+Enter"]) await page.keyboard.press(key);
    await reads(page, "#probe", "(17, 16)  alive false");
    await page.keyboard.press("Enter");
    await reads(page, "#probe", "(17, 16)  alive true");
    const zoom = await page.textContent("#zoom");
    assert.ok(Number.parseFloat(zoom) > 1.5 * fitted);
    await page.keyboard.press("e");
    await page.keyboard.type("// rain ");
    await page.keyboard.press("Escape");
    await page.keyboard.press("?");
    await page.getByRole("dialog", { name: "Keys" }).waitFor();
    await page.keyboard.press("Escape");
    await eventually(
      () => page.evaluate(async () => (await fetch("settings")).text()),
      (settings) => settings.includes("// rain "),
    );

    await page.reload();
    await reads(page, "#speed-text", "2 a frame");
    await reads(page, "#zoom", zoom);
    await reads(page, "#highlight > span", /^\/\/ rain /);
    assert.equal(await page.getAttribute("#tool-brush", "aria-pressed"), "true");
    await page.focus("#canvas");
    await page.keyboard.press("b");
    await reads(page, "#probe", "(17, 16)  alive true");
  },
  { reducedMotion: "reduce" },
);

scenario("a closed page leaves the run going", "life --size 32x32", async (page, { url }) => {
  await passes(page, 0);
  const reached = await generation(page);
  await page.goto("about:blank");
  await eventually(
    async () => (await (await fetch(`${url}plots`)).json()).generations.at(-1),
    (last) => last > reached + 20,
  );
});

const hexagon =
  "program p; grid g[8, 8] hexagonal of a: bool; end init do foreach g do a <= x == 3 and y == 3; end end step do end";
scenario(
  "a hexagonal cell is a hexagon, in its place",
  "p.rule",
  async (page) => {
    const black = () =>
      page.$eval("#canvas", (canvas) => {
        const pixels = new Uint32Array(
          canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer,
        );
        const places = [...pixels.keys()].filter((n) => pixels[n] === 0xff000000);
        const span = (values) => [Math.min(...values), Math.max(...values) + 1];
        return {
          area: places.length,
          across: span(places.map((n) => n % canvas.width)),
          down: span(places.map((n) => Math.floor(n / canvas.width))),
        };
      });
    const { area, across, down } = await eventually(black, (found) => found.area > 0);
    const [width, height] = [across[1] - across[0], down[1] - down[0]];
    assert.ok(Math.abs(height / width - 2 / Math.sqrt(3)) < 0.05, `${width} by ${height}`);
    assert.ok(Math.abs(area / (width * height) - 0.75) < 0.03);
    const { x, y } = await page.locator("#canvas").boundingBox();
    await page.mouse.move(x + across[0] + width / 2, y + down[0] + 4);
    await reads(page, "#probe", "(3, 3)  a true");
    await page.mouse.move(x + across[0] + 4, y + down[0] + 4);
    await reads(page, "#probe", "(3, 2)  a false");
    await reads(page, "#legend", "falsetrue");
  },
  { files: { "p.rule": hexagon } },
);

scenario("a slice has its own colour bar, which can be fixed", "heat3d --paused", async (page) => {
  const high = (wanted) =>
    eventually(
      () => page.inputValue("#scale-high"),
      (value) => value === wanted,
    );
  await high("1");
  await page.fill("#slice-number", "0");
  await high("0.125");
  await page.fill("#scale-low", "0");
  await page.fill("#scale-high", "2");
  await page.keyboard.press("Enter");
  await page.fill("#slice-number", "32");
  await eventually(
    () => colorAt(page, 0.5, 0.5),
    (color) => color === "33,144,141,255",
  );
  assert.equal(await page.isChecked("#scale-auto"), false);
});

scenario(
  "the camera follows a glider over the endless plane, and zooms from afar to its cells",
  "glider.rle --every 1000 --steps 40000",
  async (page) => {
    await reads(page, "#generation", "40,000");
    await eventually(
      async () => {
        await pointAt(page, 0.5, 0.5);
        return page.textContent("#probe");
      },
      (text) => /^\(1\d{4}, 1\d{4}\)/.test(text),
    );
    // The camera leaves it anywhere in sight, and the zoom is about the middle.
    await page.keyboard.press("f");
    await page.mouse.wheel(0, 2400);
    await reads(page, "#zoom", /^1\d\d cells a px/);
    await page.mouse.wheel(0, -2880);
    await reads(page, "#zoom", "32 px a cell");
    await eventually(
      () => colorCount(page),
      (count) => count > 3,
    );
  },
  { files: { "glider.rle": glider } },
);

scenario("patterns, images and rules can be dropped", "life --size 40x40 --paused", async (page) => {
  await reads(page, "#generation", "0");
  await page.getByRole("button", { name: "Brush" }).click();
  await page.getByRole("button", { name: "Clear" }).click();
  await reads(page, "figcaption", "population0");
  await drop(page, "glider.rle", "", glider);
  await reads(page, "figcaption", "population5");
  await drop(
    page,
    "block.svg",
    "image/svg+xml",
    '<svg xmlns="http://www.w3.org/2000/svg" width="10" height="6"><rect width="10" height="6"/></svg>',
  );
  await reads(page, "figcaption", "population60");
  await drop(page, "notes.rle", "", "x = 1, y = 1\n?!");
  await reads(page, "#notices", /notes\.rle/);
  await drop(page, "other.rule", "", "program other;\r\n");
  await reads(page, "#highlight", "program other;");
});

const markup = '<img src="x" onerror="document.title = 1"><b id="planted">';
scenario(
  "names, comments and messages stay text",
  "<i>.rule",
  async (page) => {
    await reads(page, "#problem", /^<i>\.rule:4: .*<img src=x>/);
    assert.equal(await page.textContent("#summary"), markup);
    assert.equal(await page.textContent("#parameters small"), markup);
    assert.equal(await page.locator("#planted, img[src=x]").count(), 0);
  },
  {
    files: {
      "<i>.rule": `// ${markup}\nprogram p; grid g[4] of a: bool; end\nparameter k = 2; // ${markup}\nstep do assert generation < k, "<img src=x>"; end`,
    },
  },
);

scenario(
  "on a narrow screen nothing is out of reach, and the page follows the dark setting",
  "gray_scott",
  async (page) => {
    await passes(page, 0);
    await page.getByRole("button", { name: "Brush" }).click();
    for (const tab of ["Controls", "Rule"]) {
      await page.getByRole("tab", { name: tab }).click();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    }
    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.notEqual(await paper(), "rgb(255, 255, 255)");
    await page.getByRole("button", { name: "Light or dark" }).click();
    assert.equal(await paper(), "rgb(255, 255, 255)");
  },
  { viewport: { width: 360, height: 740 }, colorScheme: "dark", hasTouch: true },
);

scenario(
  "once gcac has ended the page says so, and still saves the text",
  "life --paused",
  async (page, { folder, server }) => {
    await reads(page, "#highlight", /Conway/);
    server.kill("SIGINT");
    await reads(page, "#problem", /cannot be reached/);
    assert.equal(String(bytesOf(folder, await save(page, folder, "rule"))), ownLife);
  },
);
