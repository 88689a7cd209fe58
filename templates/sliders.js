// Gives each slider its control. The build has worked out every number that it shows.
for (const slider of document.querySelectorAll(".slider")) {
  const stops = JSON.parse(slider.dataset.stops);
  const names = [...slider.querySelectorAll("dt")].map((name) => name.textContent);
  const cells = slider.querySelectorAll("dd");
  const input = Object.assign(document.createElement("input"), { type: "range", max: stops.length - 1, ariaLabel: names[0] });
  input.value = slider.dataset.start;
  input.oninput = () => {
    const stop = stops[input.value];
    cells.forEach((cell, at) => (cell.textContent = stop[at]));
    input.ariaValueText = names.map((name, at) => `${name} ${stop[at]}`).join(", ");
  };
  input.oninput();
  slider.prepend(input);
  slider.hidden = false;
}
