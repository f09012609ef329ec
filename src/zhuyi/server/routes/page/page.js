// The page's behaviour.

const REMEMBERED = ["source", "text", "key"];
// Android's keyboards compose every word, of English too, so the last one would wait for ever.
const ALWAYS_COMPOSING = navigator.userAgent.includes("Android");
let settings, timer, file, lastStep;
let pending = new AbortController(), pendingSentence = new AbortController();

// Translating

function setBusy(busy) {
  document.body.classList.toggle("busy", busy);
  $("result").ariaBusy = busy;
  $("status").replaceChildren(...(busy ? both(WORDS.translating) : []));
}

function show({ translatedText = "", translatedFileUrl, warnings = [] }) {
  Object.assign($("translation"), { value: translatedText, lang: $("target").value, hidden: Boolean(translatedFileUrl) });
  $("translated-file").hidden = !translatedFileUrl;
  if (translatedFileUrl) {
    $("download").href = `download_file/${translatedFileUrl.split("/download_file/").pop()}`;
    $("download").replaceChildren(...both(WORDS.download(decodeURIComponent(translatedFileUrl.split("/").pop()))));
  }
  $("copy").disabled = !translatedText;
  $("closer").hidden = true;
  showWarnings(warnings, Boolean(translatedFileUrl) || translatedText.includes("\n"));
  document.body.classList.remove("stale");
  setBusy(false);
}

function showWarnings(warnings, withLines) {
  const alike = new Map();
  for (const { code, message, line } of warnings) alike.set(message, alike.get(message) ?? { code, lines: [] }).get(message).lines.push(line);
  $("warnings").hidden = !alike.size;
  $("warnings").replaceChildren(...[...alike].map(([message, { code, lines }]) => {
    const places = withLines ? WORDS.lines([...new Set(lines)].join(", ")) : ["", ""];
    return element("li", {}, ...both(warningInBoth(code, message).map((words, i) => places[i] + words)));
  }));
}

function changed(event) {
  clearTimeout(timer);
  pending.abort();
  pendingSentence.abort();
  pending = new AbortController();
  $("explorer").replaceChildren();
  $("suggestion").hidden = true;
  $("clear").hidden = !$("text").value && !file;
  $("formats").hidden = !$("clear").hidden;
  if (!settings) return;
  $("trouble").hidden = true;
  for (const id of REMEMBERED) sessionStorage.setItem(id, $(id).value.slice(0, settings.charLimit));
  noteUseIfReplaced($("text").value);
  const empty = !file && !$("text").value.trim();
  setDetected(empty || $("source").value !== AUTO ? undefined : detected);
  if (empty) return show({});
  document.body.classList.add("stale");
  $("copy").disabled = $("closer").inert = true;
  setBusy(true);
  // Pinyin that is still being typed is not yet text.
  if (!event?.isComposing || ALWAYS_COMPOSING) timer = setTimeout(translate, event?.type === "input" ? settings.frontendTimeout : 0);
}

function checkLimits(q) {
  const count = [...q].length, kinds = settings.supportedFilesFormat;
  if (!file && count > settings.charLimit) throw new Trouble(WORDS.tooLong(count.toLocaleString("en"), settings.charLimit.toLocaleString("en")));
  if (file && !kinds.some((kind) => file.name.toLowerCase().endsWith(kind))) throw new Trouble(WORDS.fileKind(kinds.join(" ")));
  if (file?.size > settings.fileByteLimit) throw new Trouble(WORDS.fileTooLarge(settings.fileByteLimit / 1e6));
}

async function translate() {
  const { signal } = pending, q = $("text").value.toWellFormed?.() ?? $("text").value;
  const pair = { source: $("source").value, target: $("target").value };
  try {
    checkLimits(q);
    const answer = await (file ? ask("translate_file", { fields: pair, file, signal }) : ask("translate", { fields: { q, ...pair }, signal }));
    setDetected(answer.detectedLanguage?.language);
    if (followed(answer.detectedLanguage)) return changed();
    const isSure = pair.source !== AUTO || answer.detectedLanguage.confidence >= SURE;
    translated = isSure ? { q, languages: [sourceNow(), pair.target] } : undefined;
    show(answer);
    suggestTarget();
    if (file) return;
    lastStep = { q, source: sourceNow(), target: pair.target };
    $("through").hidden = true;
    showSentence(1);
    if (pair.source !== AUTO) await suggestSource(q, signal);
  } catch (trouble) {
    if (signal.aborted) return;
    setDetected(trouble.detected?.language);
    if (followed(trouble.detected)) return changed();
    show({});
    suggestTarget();
    showTrouble(trouble, changed);
  }
}

// One sentence: its alternatives, and the explorer

async function showSentence(sentence) {
  pendingSentence.abort();
  pendingSentence = new AbortController();
  $("explorer").replaceChildren();
  try {
    const answer = await ask("frontend/sentences", { fields: { ...lastStep, sentence }, signal: pendingSentence.signal });
    if (answer.through) Object.assign(lastStep, answer.through);
    $("through").hidden &&= !answer.through;
    $("sentence").replaceChildren(...answer.sentences.map((text, i) => new Option(`${i + 1}. ${text}`, i + 1, false, i + 1 === sentence)));
    $("picker").hidden = $("sentence-translation").hidden = answer.sentences.length < 2 && $("through").hidden;
    $("sentence-translation").textContent = answer.translation;
    $("sentence-translation").lang = $("alternatives").lang = lastStep.target;
    $("alternatives").replaceChildren(...answer.alternatives.map((text) => element("li", {}, text)));
    $("others").hidden = !answer.alternatives.length;
    Object.assign($("closer"), { hidden: !answer.sentences.length, inert: false });
  } catch (trouble) {
    showTrouble(trouble, () => showSentence(sentence));
  }
}

async function inspect() {
  const fields = { ...lastStep, sentence: Number($("sentence").value) };
  if ($("inspect").ariaBusy === "true") return;
  $("inspect").ariaBusy = true;
  $("inspect").replaceChildren(...both(WORDS.inspecting));
  try {
    const srcdoc = await ask("inspect", { fields, signal: pendingSentence.signal, refusal: WORDS.notInspected, page: true });
    // A new frame each time: one that was hidden and is filled again can stay without a height.
    $("explorer").replaceChildren(element("iframe", { title: "Attention 注意力", sandbox: "allow-scripts allow-modals", srcdoc }));
    $("explorer").scrollIntoView({ block: "end" });
  } catch (trouble) {
    showTrouble(trouble, inspect);
  } finally {
    $("inspect").ariaBusy = false;
    $("inspect").replaceChildren(...both(WORDS.inspect));
  }
}

// Controls

// A file takes the text's place, until something is typed or Clear is pressed.
function setFile(chosen) {
  file = chosen;
  $("text").placeholder = file ? file.name : $("text").dataset.placeholder;
  if (file) $("text").value = "";
}

function takeFiles(files) {
  if (files.length > 1) return showTrouble(new Trouble(WORDS.oneFile));
  if (!files.length) return;
  setFile(files[0]);
  $("file").value = "";
  changed();
}

async function copy() {
  // Browsers keep the clipboard's own interface from pages that come over plain HTTP.
  const copied = await navigator.clipboard?.writeText($("translation").value).then(() => true, () => false);
  if (!copied) $("translation").select();
  if (copied || document.execCommand("copy")) $("status").replaceChildren(...both(WORDS.copied));
}

async function start() {
  try {
    const [given, languages] = await Promise.all([ask("frontend/settings"), ask("languages")]);
    [settings, targetsOf] = [given, new Map(languages.map(({ code, targets }) => [code, targets]))];
  } catch (trouble) {
    return showTrouble(trouble, start);
  }
  const sources = [...targetsOf.keys()].filter((code) => targetsOf.get(code).length);
  $("source").replaceChildren(new Option("", AUTO), ...sources.map(option));
  setSource(sessionStorage.getItem("source"));
  for (const id of ["text", "key"]) $(id).value ||= sessionStorage.getItem(id) ?? "";
  for (const place of document.querySelectorAll(".minutes")) place.textContent = settings.fileKeptSeconds / 60;
  $("file").accept = settings.supportedFilesFormat.join();
  $("formats").append(...both(WORDS.formats), ` ${settings.supportedFilesFormat.join(" ")}`);
  changed();
}

$("text").dataset.placeholder = $("text").placeholder;
for (const type of ["input", "compositionend"]) {
  $("text").addEventListener(type, (event) => {
    setFile();
    changed(event);
  });
}
$("source").onchange = () => {
  setSource($("source").value);
  changed();
};
$("target").onchange = () => {
  chooseTarget($("target").value);
  changed();
};
$("swap").onclick = () => {
  if (!$("copy").disabled) $("text").value = $("translation").value;
  const source = $("target").value;
  chooseTarget(sourceNow());
  setSource(source);
  changed();
};
$("clear").onclick = () => {
  setFile();
  $("text").value = "";
  $("text").focus();
  changed();
};
$("copy").onclick = copy;
$("inspect").onclick = inspect;
$("sentence").onchange = () => showSentence(Number($("sentence").value));
$("choose").onclick = () => $("file").click();
$("file").onchange = () => takeFiles([...$("file").files]);
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") takeFiles([...event.dataTransfer.files]);
  });
}
start();
