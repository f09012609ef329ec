// Drawing. Text only ever goes in as a text node.

const $ = (id) => document.getElementById(id);
const state = { view: "cross", layer: 0, head: 0, query: 0, key: 0, step: 0 };
const WARM = [166, 44, 24], COOL = [33, 88, 150], MASKED = [217, 220, 225];

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const tag = (name, attributes = {}, ...children) => filled(document.createElement(name), attributes, children);
const shape = (name, attributes = {}, ...children) =>
  filled(document.createElementNS($("lines").namespaceURI, name), attributes, children);
const both = (english, chinese) => [`${english} `, tag("span", { lang: "zh" }, chinese)];
const shown = (token) => token.replace(/^▁(?=.)/, "");
const colour = (x) => (x === null ? MASKED : (x > 0 ? WARM : COOL).map((c) => Math.round(255 + Math.abs(x) * (c - 255))));
const css = (x) => `rgb(${colour(x)})`;
const headName = (layer, head) => [`Layer ${layer + 1}, head ${head + 1}`, `第 ${layer + 1} 层，第 ${head + 1} 个头`];
const cellText = (w) => (w === null ? "masked 被遮住" : w.toFixed(3));

// However small it is, a probability keeps one digit that is not 0.
function percent(p) {
  if (p >= 0.001) return `${(100 * p).toFixed(p < 0.095 ? 1 : 0)}%`;
  if (p >= 0.00001) return `${(100 * p).toPrecision(1)}%`;
  const [digit, power] = Math.max(p, 1e-45).toExponential(0).split("e-");
  return `${digit}×10⁻${power.replace(/\d/g, (d) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[d])}`;
}

// In the decoder a row reads one token in order to write the next.
function rowLabel(view, i) {
  return shown(view.queries[i]) + (view === views.decoder ? ` → ${shown(views.cross.queries[i])}` : "");
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `bold 13px ${getComputedStyle(document.body).fontFamily}`;
const widest = (tokens) => Math.ceil(Math.max(...tokens.map((token) => ruler.measureText(shown(token)).width)));
const pitch = (view) => (Math.max(view.queries.length, view.keys.length) > 24 ? 18 : 26);

function bitmap(rows, attributes = {}) {
  const image = new ImageData(rows[0].length, rows.length);
  rows.flat().forEach((x, i) => image.data.set([...colour(x), 255], 4 * i));
  const canvas = tag("canvas", { width: image.width, height: image.height, ...attributes });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// Scrolls the frame, and never the page, until the element is clear of what is pinned over it.
function reveal(frame, element, { left = 0, top = 0, right = 0 } = {}) {
  const outer = frame.getBoundingClientRect(), inner = element.getBoundingClientRect();
  const needed = (before, after) => (before < 0 ? Math.floor(before) : Math.max(0, Math.ceil(after)));
  frame.scrollLeft += needed(inner.left - outer.left - left, inner.right - outer.left - frame.clientWidth + right);
  frame.scrollTop += needed(inner.top - outer.top - top, inner.bottom - outer.top - frame.clientHeight);
}

function drawHeat(view, rows) {
  const label = (scope, text) => tag("th", { scope, title: text }, tag("div", {}, text));
  const sizes = { "--pitch": `${pitch(view)}px`, "--rows": rows.length, "--keys": view.keys.length, "--heads": view.heads };
  for (const [name, size] of Object.entries(sizes)) document.body.style.setProperty(name, size);
  $("heat").replaceChildren(
    tag("thead", {}, tag("tr", {}, tag("th"), ...view.keys.map((token) => label("col", shown(token))))),
    tag("tbody", {}, ...rows.map((row, i) => tag("tr", {}, label("row", rowLabel(view, i)),
      ...row.map((w) => tag("td", { style: `background:${css(w)}`, title: cellText(w) }))))));
}

function markCell(view, rows) {
  const { query, key } = state, [corner, ...columns] = $("heat").rows[0].cells, row = $("heat").rows[query + 1];
  for (const element of $("heat").querySelectorAll(".chosen")) element.classList.remove("chosen");
  for (const element of [row, row.cells[key + 1], columns[key]]) element.classList.add("chosen");
  $("cell").replaceChildren(tag("b", {}, rowLabel(view, query)), " ", ...both("looks at", "关注"), " ",
    tag("b", {}, shown(view.keys[key])), `: ${cellText(rows[query][key])}`);
  reveal($("heat-frame"), row.cells[key + 1], { left: corner.offsetWidth, top: corner.offsetHeight });
}

function drawLines(view, rows) {
  const labels = rows.map((_, i) => rowLabel(view, i));
  const left = widest(labels) + 10, top = $("heat").tHead.offsetHeight;
  const right = left + Math.max(50, Math.min(130, $("attention").clientWidth - left - widest(view.keys) - 10));
  const y = (i) => top + pitch(view) * (i + 0.5);
  const lines = rows.flatMap((row, i) => row.flatMap((w, j) => (w < 0.02 ? [] : shape("line", {
    x1: left, y1: y(i), x2: right, y2: y(j), stroke: `rgb(${i === state.query ? COOL : WARM})`,
    "stroke-width": 1 + 3 * w, "stroke-opacity": Math.min(1, 0.08 + w), "stroke-linecap": "round",
  }))));
  const queries = labels.map((label, i) => shape("text", {
    x: left - 6, y: y(i) + 4, "text-anchor": "end", "data-query": i, class: i === state.query ? "chosen" : "",
  }, label));
  const keys = view.keys.map((token, j) => shape("text", { x: right + 6, y: y(j) + 4 }, shown(token)));
  const width = right + 10 + widest(view.keys), height = y(Math.max(rows.length, keys.length));
  filled($("lines"), { width, height, viewBox: `0 0 ${width} ${height}` }, []).replaceChildren(...lines, ...keys, ...queries);
  reveal($("lines-frame"), queries[state.query]);
}

function drawOverview(view) {
  const side = Math.max(36, Math.min(view.heads > 4 ? 44 : 68, Math.floor($("attention").clientWidth / view.heads) - 4));
  $("overview").style.gridTemplateColumns = `repeat(${view.heads}, ${side}px)`;
  $("overview").replaceChildren(...range(view.layers).flatMap((layer) => range(view.heads).map((head) => {
    const name = headName(layer, head).join(" ");
    const button = tag("button", { "aria-label": name, title: name }, bitmap(weights(state.view, layer, head)));
    button.onclick = () => choose({ layer, head });
    return button;
  })));
}

function drawEquation(view) {
  const worked = workOut(state.view, state.layer, state.head, state.query);
  const row = (name, cells, sum = tag("td", { class: "sum" })) => {
    cells[state.key].classList.add("chosen");
    return tag("tr", {}, tag("th", { scope: "row" }, ...name), ...cells, sum);
  };
  const numbers = (values) => values.map((x) => tag("td", {}, x === -Infinity ? "−∞" : x.toFixed(2).replace("-", "−")));
  const shaded = (w) => tag("td", { style: `background:${css(w)};color:${w > 0.65 ? "#fff" : "inherit"}` }, w.toFixed(3));
  const writes = state.view === "encoder" ? [] : [", ", ...both("to write", "要写出"), ": ", tag("b", {}, shown(views.cross.queries[state.query]))];
  const query = (state.view === "encoder" ? view : views.decoder).queries[state.query];
  $("worked").replaceChildren(...both("Query", "查询"), ": ", tag("b", {}, shown(query)), ...writes, " · ", ...both(...headName(state.layer, state.head)));
  $("plus-bias").hidden = !worked.bias;
  $("equation").replaceChildren(...[
    row(both("Key", "键"), view.keys.map((token) => tag("th", { scope: "col" }, shown(token))), tag("th", { scope: "col", class: "sum" }, ...both("Sum", "合计"))),
    row(both("q · k", "分数"), numbers(worked.scores)),
    data.scales && row(both(`÷ √${data.dK}`, "缩放"), numbers(worked.scaled)),
    worked.bias && row(both("bias B", "位置偏置"), numbers(worked.bias)),
    worked.bias && row(both("score + B", "加上偏置"), numbers(worked.biased)),
    row(state.view === "decoder" ? both("mask", "掩码") : both("mask: none", "掩码：无"), numbers(worked.masked)),
    row(both("softmax", "权重"), worked.weights.map(shaded), tag("td", { class: "sum" }, worked.weights.reduce((a, b) => a + b).toFixed(3))),
  ].filter(Boolean));
  const heads = [...$("equation").rows[0].cells];
  reveal($("equation-frame"), heads[state.key + 1], { left: heads[0].offsetWidth, right: heads.at(-1).offsetWidth });
}

function drawTokens() {
  const written = views.cross.queries, read = views.cross.keys, unsure = leastSure();
  $("source-tokens").append(...read.map((label, i) => tag("span", { class: i < data.prefixLength ? "prefix" : "", title: data.sourceTokens[i] }, label)));
  $("target-tokens").append(...written.map((label, step) => {
    const p = data.probabilities[step];
    const attributes = { style: `--sure:${100 * p}%`, class: unsure.includes(step) ? "unsure" : "", title: data.targetTokens[step] };
    const button = tag("button", attributes, label, tag("small", {}, percent(p)));
    button.onclick = () => choose(state.view === "encoder" ? { step } : { query: step });
    return button;
  }), ...(data.capped ? [tag("span", {}, "✂")] : []));

  const tokens = [...data.sourceTokens, ...data.targetTokens], byte = tokens.findIndex((token) => /^<0x..>$/.test(token));
  $("about-bytes").firstChild.append([...read, ...written][byte] ?? "");
  $("about-end").firstChild.append(read.at(-1));
  const applies = { unsure: unsure.length, prefix: data.prefixLength, bytes: byte >= 0, unknown: tokens.includes("<unk>"), cap: data.capped };
  for (const [name, holds] of Object.entries(applies)) $(`about-${name}`).hidden = !holds;
}

function drawCandidates() {
  const chosen = [data.targetTokens[state.step], data.probabilities[state.step]], best = data.candidates[state.step];
  const all = best.some(([token]) => token === chosen[0]) ? best : [...best.slice(0, -1), chosen];
  $("candidates").replaceChildren(tag("caption", {}, ...both(`Candidates at step ${state.step + 1}`, `第 ${state.step + 1} 步的候选`)), ...all.map(([token, p]) =>
    tag("tr", { class: token === chosen[0] ? "chosen" : "" },
      tag("th", { scope: "row" }, token === chosen[0] ? views.cross.queries[state.step] : token), tag("td", { style: `--sure:${100 * p}%` }, percent(p)))));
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
    figure(`${name} ${chinese}: head 头 ↓, each to its own scale 各自缩放 · distance 距离 −${reach} … ${ahead} →`, scaled, 520);
  }
}
