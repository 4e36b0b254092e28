const video = document.querySelector("video");
const steps = [...document.querySelectorAll(".step")];
const enlarged = document.getElementById("enlarged");
const size = enlarged.querySelector("select");

const secondsIntoVideo = (part) => Math.max(0, (part.dataset.start - video.dataset.start) / 1000);

// A browser cannot seek in a file whose server gives no ranges, as `python -m http.server` does not, so it gets a copy.
// The browser's cache would answer with a range of its own.
const askForRange = () => fetch(video.src, { headers: { Range: "bytes=0-" }, cache: "no-store" });
const seekable = video && location.protocol !== "file:" && askForRange()
  .then(async (reply) => reply.status === 200 ? (video.src = URL.createObjectURL(await reply.blob())) : reply.body.cancel());

/** Shows the moment of the frame or the step that an element lies in. */
async function seekTo(element) {
  await seekable;
  if (video) video.currentTime = secondsIntoVideo(element.closest("[data-start]"));
}

/** Opens the step that a link leads to or into, and gives the keyboard's focus to the link's target. */
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  const step = target?.closest(".step");
  if (!step) return;
  step.open = true;
  seekTo(target);
  // The browser has to lay out the step before it can scroll to a picture inside.
  step.closest(".later")?.classList.remove("later");
  requestAnimationFrame(() => {
    target.scrollIntoView();
    target.querySelector("summary, button")?.focus({ preventScroll: true });
  });
}

function resize() {
  enlarged.classList.toggle("fit", size.value === "fit");
  enlarged.style.setProperty("--zoom", size.value);
}

document.addEventListener("click", ({ target }) => {
  const frame = target.closest(".enlarge")?.querySelector(".frame");
  if (frame) {
    enlarged.querySelector(".scroll").replaceChildren(frame.cloneNode(true));
    enlarged.showModal();
    if (frame.closest("[data-start]")) seekTo(frame);
  } else if (target === enlarged) {
    enlarged.close(); // a click on the backdrop
  } else if (target.closest(".step > summary, .to-video")) {
    seekTo(target);
  } else if (target.closest("a[href^='#']")) {
    reveal(target.closest("a").getAttribute("href"));
  }
});

video?.addEventListener("timeupdate", () => {
  document.querySelector(".playing")?.classList.remove("playing");
  // A seek may land slightly short of where it was aimed.
  steps.findLast((step) => secondsIntoVideo(step) <= video.currentTime + 1e-4)?.classList.add("playing");
});

size.onchange = resize;
resize();
reveal(location.hash);

function drawTimeline(timeline) {
  const rows = JSON.parse(timeline.dataset.rows);
  new PianoRoll(timeline, rows);
  new InputTable(timeline.querySelector(".inputs"), rows);
}

// Drawing 200 timelines at once takes seconds, so all but the first few wait until they are scrolled near.
const approaching = new IntersectionObserver((changes) => {
  for (const { target } of changes.filter((change) => change.isIntersecting)) {
    approaching.unobserve(target);
    drawTimeline(target);
  }
}, { rootMargin: "100%" });
for (const timeline of document.querySelectorAll(".timeline")) {
  if (timeline.matches(".later")) approaching.observe(timeline);
  else drawTimeline(timeline);
}
