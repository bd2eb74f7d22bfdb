// Counts the frames that Chromium draws on a stage of 1280 x 720, on the same cores as the run:
//   tests/viewer/in-browser tools/gcac-benchmark/play_in_browser.cjs "life --size 1024x1024 --backend cpu"

const { launch, playing } = require("../../tests/viewer/browser.cjs");

const milliseconds = 8000;

// Each picture counts once, however often it is drawn.
function framesASecond(duration) {
  const drawn = new WeakSet();
  let count = 0;
  const { drawImage } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.drawImage = function (image, ...place) {
    count += drawn.has(image) ? 0 : 1;
    drawn.add(image);
    drawImage.call(this, image, ...place);
  };
  const start = performance.now();
  return new Promise((resolve) =>
    setTimeout(() => {
      CanvasRenderingContext2D.prototype.drawImage = drawImage;
      resolve((1000 * count) / (performance.now() - start));
    }, duration),
  );
}

// From a click on Pause until the page shows it.
async function pauseMilliseconds() {
  const button = document.getElementById("play");
  const times = [];
  for (let n = 0; n < 20; ++n) {
    await new Promise((resolve) => setTimeout(resolve, 150));
    const [before, start] = [button.ariaLabel, performance.now()];
    button.click();
    while (button.ariaLabel === before) await new Promise(requestAnimationFrame);
    if (before === "Pause") times.push(Math.round(performance.now() - start));
  }
  return times.sort((a, b) => a - b);
}

async function measure(page, words) {
  await page.getByRole("button", { name: "Pause" }).waitFor();
  const { width, height } = await page.locator("#canvas").boundingBox();
  await page.setViewportSize({ width: 2 * 1280 - width, height: 2 * 720 - height });
  for (const speed of ["its own speed", "full speed"]) {
    await page.waitForTimeout(1000);
    const frames = await page.evaluate(framesASecond, milliseconds);
    const rate = await page.textContent("#rate");
    const times = await page.evaluate(pauseMilliseconds);
    console.log(
      `${words}, ${speed}: ${frames.toFixed(1)} frames a second, ${rate}; Pause shows in ${times[5]} ms (at worst ${times[9]})`,
    );
    await page.fill("#speed", await page.getAttribute("#speed", "max"));
  }
}

launch().then(async (browser) => {
  for (const words of process.argv.slice(2)) await playing(browser, words, (page) => measure(page, words));
  await browser.close();
});
