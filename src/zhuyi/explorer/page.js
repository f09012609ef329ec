"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const state = { view: "cross", layer: 0, head: 0, query: 0, step: 0 };
const WARM = [166, 44, 24], COOL = [33, 88, 150], MASKED = [217, 220, 225];

// The numbers

function unpack({ scales, values }) {
  const bytes = new DataView(Uint8Array.from(atob(values), (c) => c.charCodeAt(0)).buffer);
  const count = bytes.byteLength / 2, block = count / scales.length;
  return Float32Array.from({ length: count }, (_, i) => bytes.getInt16(2 * i, true) * scales[Math.floor(i / block)]);
}

const views = {};
for (const name of ["encoder", "decoder", "cross"]) {
  const { queries, keys, scores, bias } = data[name];
  const [layers, heads] = scores.shape;
  views[name] = { queries, keys, layers, heads, scores: unpack(scores), bias: bias && unpack(bias) };
}

// Equation 1 for one query, stage by stage.
function workOut(name, layer, head, query) {
  const view = views[name], n = view.keys.length;
  const first = ((layer * view.heads + head) * view.queries.length + query) * n;
  const scores = Array.from(view.scores.subarray(first, first + n));
  const scaled = scores.map((score) => score / Math.sqrt(data.dK));
  const bias = view.bias && scores.map((_, key) => view.bias[head * (2 * n - 1) + key - query + n - 1]);
  const masked = scaled.map((x, key) => (name === "decoder" && key > query ? -Infinity : x + (bias ? bias[key] : 0)));
  const top = Math.max(...masked);
  const powers = masked.map((x) => Math.exp(x - top));
  const sum = powers.reduce((a, b) => a + b);
  return { scores, scaled, bias, masked, weights: powers.map((x) => x / sum) };
}

// [query][key], with null where the mask hides a key.
function weights(name, layer, head) {
  return views[name].queries.map((_, query) =>
    workOut(name, layer, head, query).weights.map((w, key) => (name === "decoder" && key > query ? null : w)));
}

// Drawing. Text only ever goes in as a text node.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const tag = (name, attributes = {}, ...children) => filled(document.createElement(name), attributes, children);
const shape = (name, attributes = {}, ...children) =>
  filled(document.createElementNS($("heat").namespaceURI, name), attributes, children);
const range = (n) => Array.from({ length: n }, (_, i) => i);
const shown = (token) => token.replace(/^▁(?=.)/, "");
const percent = (p) => `${(100 * p).toFixed(p < 0.095 ? 1 : 0)}%`;
const colour = (x) => (x === null ? MASKED : (x > 0 ? WARM : COOL).map((c) => Math.round(255 + Math.abs(x) * (c - 255))));
const css = (x) => `rgb(${colour(x)})`;

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `bold 13px ${getComputedStyle(document.body).fontFamily}`;
const widest = (tokens) => Math.ceil(Math.max(...tokens.map((token) => ruler.measureText(shown(token)).width)));
const pitch = (view) => (Math.max(view.queries.length, view.keys.length) > 24 ? 17 : 26);

function bitmap(rows, attributes = {}) {
  const image = new ImageData(rows[0].length, rows.length);
  rows.flat().forEach((x, i) => image.data.set([...colour(x), 255], 4 * i));
  const canvas = tag("canvas", { width: image.width, height: image.height, ...attributes });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function queryLabels(view, x, top) {
  return view.queries.map((token, i) => shape("text", {
    x, y: top + pitch(view) * (i + 0.5) + 4, "text-anchor": "end", "data-query": i, class: i === state.query ? "chosen" : "",
  }, shown(token)));
}

const headroom = (view) => 14 + Math.ceil(0.87 * widest(view.keys));

function drawHeat(view, rows) {
  const cell = pitch(view), left = widest(view.queries) + 10, top = headroom(view), width = cell * view.keys.length;
  const cells = rows.map((row, i) => shape("g", { "data-query": i }, ...row.map((w, j) =>
    shape("rect", { x: left + cell * j, y: top + cell * i, width: cell, height: cell, fill: css(w), stroke: "#f0f1f3" },
      shape("title", {}, `${shown(view.queries[i])} → ${shown(view.keys[j])}: ${w === null ? "masked" : w.toFixed(3)}`)))));
  const columns = view.keys.map((token, j) =>
    shape("text", { transform: `translate(${left + cell * (j + 0.5) + 3} ${top - 6}) rotate(-60)` }, shown(token)));
  const outline = shape("rect", {
    x: left, y: top + cell * state.query, width, height: cell, fill: "none", stroke: `rgb(${COOL})`, "stroke-width": 2,
  });
  filled($("heat"), { width: left + width + 24, height: top + cell * rows.length + 2 }, [])
    .replaceChildren(...cells, ...columns, ...queryLabels(view, left - 6, top), outline);
}

function drawLines(view, rows) {
  const cell = pitch(view), left = widest(view.queries) + 10, right = left + 130, top = headroom(view);
  const y = (i) => top + cell * (i + 0.5);
  const lines = rows.flatMap((row, i) => row.flatMap((w, j) => (w < 0.02 ? [] : shape("line", {
    x1: left, y1: y(i), x2: right, y2: y(j), stroke: `rgb(${i === state.query ? COOL : WARM})`,
    "stroke-width": 1 + 3 * w, "stroke-opacity": Math.min(1, 0.08 + w), "stroke-linecap": "round",
  }))));
  const keys = view.keys.map((token, j) => shape("text", { x: right + 6, y: y(j) + 4 }, shown(token)));
  filled($("lines"), { width: right + 10 + widest(view.keys), height: y(Math.max(rows.length, keys.length)) }, [])
    .replaceChildren(...lines, ...keys, ...queryLabels(view, left - 6, top));
}

function drawOverview(view) {
  $("overview").style.gridTemplateColumns = `repeat(${view.heads}, ${view.heads > 4 ? 44 : 68}px)`;
  $("overview").replaceChildren(...range(view.layers).flatMap((layer) => range(view.heads).map((head) => {
    const name = `Layer ${layer + 1}, head ${head + 1}`;
    const button = tag("button", { "aria-label": name, title: name }, bitmap(weights(state.view, layer, head)));
    button.onclick = () => choose({ layer, head });
    return button;
  })));
}

function drawEquation(view) {
  const worked = workOut(state.view, state.layer, state.head, state.query);
  const row = (name, cells) => tag("tr", {}, tag("th", { scope: "row" }, name), ...cells);
  const numbers = (values) => values.map((x) => tag("td", {}, x === -Infinity ? "−∞" : x.toFixed(2).replace("-", "−")));
  const shaded = (w) => tag("td", { style: `background:${css(w)};color:${w > 0.65 ? "#fff" : "inherit"}` }, w.toFixed(3));
  $("equation").replaceChildren(
    tag("caption", {}, "Query 查询: ", tag("b", {}, shown(view.queries[state.query])), ` · layer ${state.layer + 1}, head ${state.head + 1}`),
    row("Key 键", view.keys.map((token) => tag("th", { scope: "col" }, shown(token)))),
    row("q · k  分数", numbers(worked.scores)),
    row(`÷ √${data.dK}  缩放`, numbers(worked.scaled)),
    ...(worked.bias ? [row("+ bias  位置偏置", numbers(worked.bias))] : []),
    row(state.view === "decoder" ? "mask  掩码" : "mask (hides none)  掩码（无）", numbers(worked.masked)),
    row("softmax  权重", worked.weights.map(shaded)));
}

function drawCandidates() {
  const chosen = [data.targetTokens[state.step], data.probabilities[state.step]], best = data.candidates[state.step];
  const all = best.some(([token]) => token === chosen[0]) ? best : [...best.slice(0, -1), chosen];
  $("candidates").replaceChildren(tag("caption", {}, `Step ${state.step + 1} · 第 ${state.step + 1} 步的候选`), ...all.map(([token, p]) =>
    tag("tr", { class: token === chosen[0] ? "chosen" : "" },
      tag("th", { scope: "row" }, token), tag("td", { style: `--sure:${100 * p}%` }, percent(p)))));
}

function drawPositions() {
  const figure = (caption, rows, width) => $("positions").append(tag("figure", {}, tag("figcaption", {}, caption),
    bitmap(rows, { style: `width:${width}px`, role: "img", "aria-label": caption })));
  const cut = (values, width) => range(values.length / width).map((i) => Array.from(values.subarray(i * width, (i + 1) * width)));
  document.querySelector(`[data-positions="${data.positions ? "bias" : "table"}"]`).hidden = true;
  if (data.positions) {
    const table = cut(unpack(data.positions), data.dModel);
    const dot = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);
    const alike = table.map((a) => table.map((b) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b))));
    const least = Math.min(...alike.map((row) => Math.min(...row)));
    figure(`Position 位置 0–${table.length - 1} ↓ · dimension 维度 0–${data.dModel - 1} →`, table, 640);
    figure(`Cosine between positions 位置间的相似度: ${least.toFixed(2)}–1`, alike.map((row) => row.map((x) => (x - least) / (1 - least))), 260);
    return;
  }
  for (const [name, chinese] of [["encoder", "编码器"], ["decoder", "解码器"]]) {
    const reach = views[name].keys.length - 1, ahead = name === "encoder" ? reach : 0;
    const rows = cut(views[name].bias, 2 * reach + 1).map((row) => row.slice(0, reach + 1 + ahead));
    const scaled = rows.map((row) => row.map((x) => x / Math.max(1e-9, ...row.map(Math.abs))));
    figure(`${name} ${chinese}: head 头 ↓, each to its own scale · distance 距离 −${reach} … ${ahead} →`, scaled, 520);
  }
}

// Choosing

function choose(change) {
  Object.assign(state, change);
  const view = views[state.view];
  state.layer = Math.min(state.layer, view.layers - 1);
  state.query = Math.max(0, Math.min(state.query, view.queries.length - 1));
  if (state.view !== "encoder") state.step = state.query;
  if (change.view) {
    const options = (labels) => labels.map((label, i) => new Option(label, i));
    $("layer").replaceChildren(...options(range(view.layers).map((i) => i + 1)));
    $("head").replaceChildren(...options(range(view.heads).map((i) => i + 1)));
    $("query").replaceChildren(...options(view.queries.map((token, i) => `${i + 1}  ${shown(token)}`)));
    for (const text of document.querySelectorAll("[data-view]")) text.hidden = text.dataset.view !== state.view;
    drawOverview(view);
  }
  for (const name of ["layer", "head", "query"]) $(name).value = state[name];
  const press = (id, chosen) => [...$(id).children].forEach((button, i) => button.setAttribute("aria-pressed", i === chosen));
  press("overview", state.layer * view.heads + state.head);
  press("target-tokens", state.step);
  const rows = weights(state.view, state.layer, state.head);
  drawHeat(view, rows);
  drawLines(view, rows);
  drawEquation(view);
  drawCandidates();
}

// The cross-attention head that most clearly looks at a different source token at each step.
function clearestHead() {
  const { layers, heads, keys } = views.cross;
  const all = range(layers).flatMap((layer) => range(heads).map((head) => {
    const rows = weights("cross", layer, head);
    return { layer, head, clarity: keys.reduce((sum, _, j) => sum + Math.max(...rows.map((row) => row[j])), 0) };
  }));
  const { layer, head } = all.reduce((a, b) => (b.clarity > a.clarity ? b : a));
  return { layer, head };
}

["source", "translation"].forEach((name, i) => filled($(name), { lang: data.languages[i] }, [data[name]]));
$("shape").append(`${data.languages.join(" → ")} · ${views.encoder.layers}+${views.cross.layers} layers · ${views.cross.heads} heads · width ${data.dModel}`);
$("given").hidden = !data.given;
$("source-tokens").append(...data.sourceTokens.map((token) => tag("span", {}, token)));
$("target-tokens").append(...data.targetTokens.map((token, step) => {
  const p = data.probabilities[step];
  const button = tag("button", { style: `--sure:${100 * p}%` }, token, tag("small", {}, percent(p)));
  button.onclick = () => choose(state.view === "encoder" ? { step } : { query: step });
  return button;
}));
$("views").onchange = (event) => choose({ view: event.target.value });
for (const name of ["layer", "head", "query"]) $(name).onchange = () => choose({ [name]: Number($(name).value) });
$("heat").onclick = $("lines").onclick = (event) => {
  const row = event.target.closest("[data-query]");
  if (row) choose({ query: Number(row.dataset.query) });
};
$("heat-frame").onkeydown = (event) => {
  const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!move) return;
  event.preventDefault();
  choose({ query: state.query + move });
};
choose({ view: document.querySelector("[name=view]:checked").value, ...clearestHead() });
drawPositions();
