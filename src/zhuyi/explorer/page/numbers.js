"use strict";
// The model's numbers, and equation 1 worked out from them.

const data = JSON.parse(document.getElementById("data").textContent);
const range = (n) => Array.from({ length: n }, (_, i) => i);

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
  const scaled = data.scales ? scores.map((score) => score / Math.sqrt(data.dK)) : scores;
  const bias = view.bias && scores.map((_, key) => view.bias[head * (2 * n - 1) + key - query + n - 1]);
  const biased = bias ? scaled.map((x, key) => x + bias[key]) : scaled;
  const masked = biased.map((x, key) => (name === "decoder" && key > query ? -Infinity : x));
  const top = Math.max(...masked);
  const powers = masked.map((x) => Math.exp(x - top));
  const sum = powers.reduce((a, b) => a + b);
  return { scores, scaled, bias, biased, masked, weights: powers.map((x) => x / sum) };
}

// [query][key], with null where the mask hides a key.
function weights(name, layer, head) {
  return views[name].queries.map((_, query) =>
    workOut(name, layer, head, query).weights.map((w, key) => (name === "decoder" && key > query ? null : w)));
}

// The cross-attention head that most clearly looks at a different source token at each step.
// Not one of the first layer, which tends to look at the source of the token just written.
function clearestHead() {
  const { layers, heads, keys } = views.cross;
  const all = range(layers).slice(layers > 1 ? 1 : 0).flatMap((layer) => range(heads).map((head) => {
    const rows = weights("cross", layer, head);
    return { layer, head, clarity: keys.reduce((sum, _, j) => sum + Math.max(...rows.map((row) => row[j])), 0) };
  }));
  const { layer, head } = all.reduce((a, b) => (b.clarity > a.clarity ? b : a));
  return { layer, head };
}

// The steps of the three least probable tokens, unless even those are probable.
function leastSure() {
  const p = data.probabilities;
  return range(p.length).filter((step) => p[step] < 0.25).sort((a, b) => p[a] - p[b]).slice(0, 3);
}
