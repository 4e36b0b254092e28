const video = document.querySelector("video");
const steps = [...document.querySelectorAll(".step")];
const enlarged = document.getElementById("enlarged");

const secondsIntoVideo = (step) => Math.max(0, (step.dataset.start - video.dataset.start) / 1000);

function seekTo(step) {
  if (video) video.currentTime = secondsIntoVideo(step);
}

function reveal(hash) {
  const step = document.getElementById(hash.slice(1));
  if (step?.matches(".step")) {
    step.open = true;
    seekTo(step);
  }
}

document.addEventListener("click", ({ target }) => {
  const frame = target.closest(".enlarge")?.querySelector("svg");
  if (frame) {
    enlarged.replaceChildren(frame.cloneNode(true));
    enlarged.showModal();
  } else if (target.closest("dialog")) {
    enlarged.close();
  } else if (target.closest(".step > summary")) {
    seekTo(target.closest(".step"));
  } else if (target.closest("a[href^='#']")) {
    reveal(target.closest("a").getAttribute("href"));
  }
});

video?.addEventListener("timeupdate", () => {
  document.querySelector(".playing")?.classList.remove("playing");
  // A seek may land a hair short of where it was aimed.
  steps.findLast((step) => secondsIntoVideo(step) <= video.currentTime + 1e-4)?.classList.add("playing");
});

reveal(location.hash);
for (const timeline of document.querySelectorAll(".timeline")) new PianoRoll(timeline);
