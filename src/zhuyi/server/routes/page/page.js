// The page's behaviour.

const AUTO = "auto", REMEMBERED = ["source", "target", "text", "key"];
const SURE = 75;  // percent. The first letters of a text could be in any language.
let settings, targetsOf, timer, detected, file, lastStep;
let pending = new AbortController(), pendingSentence = new AbortController();

// Languages

const allTargets = () => [...new Set([...targetsOf.values()].flat())];
const sourceNow = () => ($("source").value === AUTO ? detected : $("source").value);
const option = (code) => new Option(languageNames(code).join(" "), code);
const canSwap = () => targetsOf.get($("target").value)?.includes(sourceNow());

// The first of the wanted targets that the source reaches is chosen.
function setLanguages(source, ...wanted) {
  $("source").value = targetsOf.get(source)?.length ? source : AUTO;
  const targets = targetsOf.get($("source").value) ?? allTargets();
  $("target").replaceChildren(...targets.map(option));
  $("target").value = wanted.find((code) => targets.includes(code)) ?? targets[0];
}

function setDetected(code) {
  detected = code;
  $("source").options[0].text = (code ? WORDS.detected(languageNames(code)) : WORDS.detect).join(" ");
  $("swap").disabled = !canSwap();
}

// Text that is in the target language already is turned the other way.
function turnedAround(language) {
  const others = targetsOf.get(language)?.filter((code) => code.split("-")[0] !== language.split("-")[0]);
  if (language !== $("target").value || !others?.length) return false;
  $("target").value = [settings.language.source.code, settings.language.target.code].find((code) => others.includes(code)) ?? others[0];
  changed();
  return true;
}

async function suggestSource(q, signal) {
  const [{ language, confidence }] = await ask("detect", { fields: { q }, signal });
  if (confidence < SURE || language === $("source").value || !targetsOf.get(language)?.length) return;
  $("suggestion").replaceChildren(...both(WORDS.from(languageNames(language))));
  $("suggestion").hidden = false;
  $("suggestion").onclick = () => {
    setLanguages(language, $("target").value, $("source").value);
    changed();
  };
}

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
    const [english, chinese] = withLines ? WORDS.lines([...new Set(lines)].join(", ")) : ["", ""];
    return element("li", {}, ...both([english + message[0].toUpperCase() + message.slice(1), chinese + (WARNINGS[code] ?? "")]));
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
  if (!settings) return;
  $("trouble").hidden = true;
  for (const id of REMEMBERED) sessionStorage.setItem(id, $(id).value.slice(0, settings.charLimit));
  const empty = !file && !$("text").value.trim();
  setDetected(empty || $("source").value !== AUTO ? undefined : detected);
  if (empty) return show({});
  document.body.classList.add("stale");
  $("copy").disabled = $("closer").inert = true;
  setBusy(true);
  // Pinyin that is still being typed is not yet text.
  if (!event?.isComposing) timer = setTimeout(translate, event?.type === "input" ? settings.frontendTimeout : 0);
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
    if (answer.detectedLanguage?.confidence >= SURE && turnedAround(detected)) return;
    show(answer);
    if (file) return;
    lastStep = { q, source: sourceNow(), target: pair.target };
    $("through").hidden = true;
    showSentence(1);
    if (pair.source !== AUTO) await suggestSource(q, signal);
  } catch (trouble) {
    if (signal.aborted || turnedAround(trouble.detected)) return;
    setDetected(trouble.detected);
    show({});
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
    $("explorer").replaceChildren(element("iframe", { title: "Attention 注意力", sandbox: "allow-scripts", srcdoc }));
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
  const readersOwn = navigator.languages.flatMap((code) => [code, code.split("-")[0]]).filter((code) => code !== settings.language.source.code);
  setLanguages(sessionStorage.getItem("source"), sessionStorage.getItem("target"), ...readersOwn, settings.language.target.code);
  for (const id of ["text", "key"]) $(id).value ||= sessionStorage.getItem(id) ?? "";
  for (const place of document.querySelectorAll(".minutes")) place.textContent = settings.fileKeptSeconds / 60;
  $("file").accept = settings.supportedFilesFormat.join();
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
  setLanguages($("source").value, $("target").value, sessionStorage.getItem("source"));
  changed();
};
$("target").onchange = changed;
$("swap").onclick = () => {
  if (!$("copy").disabled) $("text").value = $("translation").value;
  setLanguages($("target").value, sourceNow());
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
