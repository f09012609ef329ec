// Choosing, by pointer and by keyboard.

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const within = (i, count) => Math.max(0, Math.min(i, count - 1));
let chosenWeights;

// Without a key, the one that the chosen token looks at most is taken.
function choose(change) {
  Object.assign(state, change);
  const view = views[state.view];
  state.layer = within(state.layer, view.layers);
  state.query = within(state.query, view.queries.length);
  if (state.view !== "encoder") state.step = state.query;
  if ("view" in change) {
    const options = (labels) => labels.map((label, i) => new Option(label, i));
    $("layer").replaceChildren(...options(range(view.layers).map((i) => i + 1)));
    $("head").replaceChildren(...options(range(view.heads).map((i) => i + 1)));
    $("query").replaceChildren(...options(view.queries.map((_, i) => `${i + 1}  ${rowLabel(view, i)}`)));
    for (const text of document.querySelectorAll("[data-view]")) text.hidden = text.dataset.view !== state.view;
    drawOverview(view);
  }
  if (["view", "layer", "head"].some((name) => name in change)) {
    chosenWeights = weights(state.view, state.layer, state.head);
    drawHeat(view, chosenWeights);
  }
  const row = chosenWeights[state.query];
  state.key = "key" in change ? within(state.key, row.length) : row.indexOf(Math.max(...row));
  setControls(view);
  markCell(view, chosenWeights);
  drawLines(view, chosenWeights);
  drawEquation(view);
  drawCandidates();
}

// Of a group's buttons, only the pressed one is a tab stop.
function setControls(view) {
  document.querySelector(`[name=view][value=${state.view}]`).checked = true;
  for (const name of ["layer", "head", "query"]) $(name).value = state[name];
  for (const [id, pressed] of [["overview", state.layer * view.heads + state.head], ["target-tokens", state.step]]) {
    $(id).querySelectorAll("button").forEach((button, i) =>
      filled(button, { "aria-pressed": i === pressed, tabindex: i === pressed ? 0 : -1 }, []));
  }
}

// Home and End go as far left and right as there is.
function onArrows(element, move) {
  element.onkeydown = (event) => {
    const step = { ...ARROWS, Home: [0, -1e6], End: [0, 1e6] }[event.key];
    if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    move(...step);
  };
}

function pressByArrows(group, columns) {
  onArrows(group, (down, right) => {
    const buttons = [...group.querySelectorAll("button")];
    const next = buttons[within(buttons.indexOf(document.activeElement) + down * columns + right, buttons.length)];
    next.click();
    next.focus();
  });
}

function drawHeader() {
  const [source, translation] = data.original ?? [data.source, data.translation];
  filled($("source"), { lang: data.languages[0] }, [source]);
  filled($("translation"), { lang: data.languages[1] }, [translation]);
  $("rewritten").hidden = source === data.source && translation === data.translation;
  $("as-read").append(data.source);
  $("as-written").append(data.translation);
  $("shape").append(`${data.languages.join(" → ")} · ${views.encoder.layers}+${views.cross.layers} `, ...both("layers", "层"),
    ` · ${views.cross.heads} `, ...both("heads", "头"), " · ", ...both("width", "宽度"), ` ${data.dModel}`);
}

drawHeader();
drawTokens();
drawPositions();
$("given").hidden = !data.given;
$("scaling").hidden = $("with-scaling").hidden = !data.scales;
$("without-scaling").hidden = data.scales;
for (const name of document.querySelectorAll(".start")) name.append(views.decoder.keys[0]);

$("views").onchange = (event) => choose({ view: event.target.value });
for (const name of ["layer", "head", "query"]) $(name).onchange = () => choose({ [name]: Number($(name).value) });
$("heat").onclick = (event) => {
  const cell = event.target.closest("td, th");
  if (!cell) return;
  const query = cell.parentNode.rowIndex - 1, key = cell.cellIndex - 1;
  choose({ ...(query >= 0 && { query }), ...(key >= 0 && { key }) });
};
$("lines").onclick = (event) => {
  const row = event.target.closest("[data-query]");
  if (row) choose({ query: Number(row.dataset.query) });
};
for (const id of ["heat-frame", "equation-frame"]) {
  onArrows($(id), (down, right) => choose({ query: state.query + down, key: state.key + right }));
}
// The frame itself may be partly out of the window.
$("heat-frame").addEventListener("keydown", (event) => {
  if (event.defaultPrevented) $("heat").querySelector("td.chosen").scrollIntoView({ block: "nearest" });
});
$("print").onclick = () => print();
pressByArrows($("target-tokens"), 1);
pressByArrows($("overview"), views.cross.heads);
// After Back, a browser may fill in the controls by itself.
addEventListener("pageshow", () => setControls(views[state.view]));
choose({ view: state.view, ...clearestHead() });
