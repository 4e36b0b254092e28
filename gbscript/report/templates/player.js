/** Plays each replay's pictures in a loop. Its button pauses it, and so does its slider. */
for (const player of document.querySelectorAll(".player")) {
  const sources = JSON.parse(player.dataset.sources);
  const [picture, button, slider] = ["img", "button", "input"].map((name) => player.querySelector(name));
  const show = () => (picture.src = sources[slider.value]);
  let timer;
  const advance = () => {
    if (picture.complete) slider.value = (slider.valueAsNumber + 1) % sources.length;
    show();
    timer = setTimeout(advance, slider.value === slider.max ? 1500 : 200);
  };
  const play = (playing) => {
    clearTimeout(timer);
    timer = playing ? setTimeout(advance, 200) : null;
    button.textContent = playing ? "Pause" : "Play";
  };
  button.onclick = () => play(!timer);
  slider.oninput = () => (play(false), show());
  show();
  play(!matchMedia("(prefers-reduced-motion)").matches);
}
