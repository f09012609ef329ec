// The two languages: what the person chose, what was detected, and what the page chooses for them.

const AUTO = "auto", ENGLISH = "en";
const SURE = 75;  // percent. The first letters of a text could be in any language.
let targetsOf, detected, translated;
// `target` is the one chosen by hand, if any. `used` has the latest language first.
const habits = parsed(sessionStorage.getItem("habits")) ?? { used: [] };

const baseOf = (code) => code.split(/[-_]/)[0].toLowerCase();
const allTargets = () => [...new Set([...targetsOf.values()].flat())];
const sourceNow = () => ($("source").value === AUTO ? detected : $("source").value);
// A narrow menu cuts its labels short, so the reader's language comes first.
const label = (words) => (baseOf(navigator.language) === "zh" ? [...words].reverse() : words).join(" ");
const option = (code) => new Option(label(languageNames(code)), code);
const canSwap = () => targetsOf.get($("target").value)?.includes(sourceNow());

function remember(change) {
  sessionStorage.setItem("habits", JSON.stringify(Object.assign(habits, change)));
}

const noteUse = (...codes) => remember({ used: [...new Set([...codes, ...habits.used])] });

// A text's languages count as used only once it makes way for another: "Git 很好" begins like German.
function noteUseIfReplaced(text) {
  if (!translated || (translated.q && text.startsWith(translated.q.slice(0, 2)))) return;
  noteUse(...translated.languages);
  translated = undefined;
}

// A browser's zh-TW is the server's zh-Hant, and its de-AT the server's de.
function browsersLanguages() {
  return navigator.languages.flatMap((code) => {
    try {
      return [code, `${baseOf(code)}-${new Intl.Locale(code).maximize().script}`, baseOf(code)];
    } catch {
      return [];
    }
  }).filter((code) => targetsOf.has(code));
}

// Returns the target for a text in `language`: the reader's own language or, if the text is in that,
// the last other one that they used, or else English. Chinese in either script is one language.
function sensibleTarget(language) {
  const others = (targetsOf.get(language) ?? allTargets()).filter((code) => baseOf(code) !== baseOf(language));
  const [own = ENGLISH, ...alsoRead] = browsersLanguages();
  const wanted = [own, ...habits.used, ENGLISH, ...alsoRead, settings.language.target.code];
  return wanted.find((code) => others.includes(code)) ?? others[0];
}

function setSource(source) {
  $("source").value = targetsOf.get(source)?.length ? source : AUTO;
  const targets = targetsOf.get($("source").value) ?? allTargets();
  $("target").replaceChildren(...targets.map(option));
  const sensible = sensibleTarget(sourceNow() ?? settings.language.source.code);
  $("target").value = [habits.target, sensible].find((code) => targets.includes(code)) ?? targets[0];
}

function chooseTarget(target) {
  remember({ target });
  noteUse(target);
}

function setDetected(code) {
  detected = code;
  $("source").options[0].text = code ? `${label(languageNames(code))} (${label(WORDS.detected)})` : label(WORDS.detect);
  $("swap").disabled = !canSwap();
}

// Changes the target to suit a detected language, and returns whether it did. A choice by hand stays.
function followed({ language, confidence } = {}) {
  if (!targetsOf.get(language)?.length || habits.target === $("target").value) return false;
  const target = sensibleTarget(language), isInTarget = baseOf(language) === baseOf($("target").value);
  if (!target || target === $("target").value || (confidence < SURE && !isInTarget)) return false;
  $("target").value = target;
  return true;
}

function suggest(words, change) {
  $("suggestion").replaceChildren(...both(words));
  $("suggestion").hidden = false;
  $("suggestion").onclick = () => {
    change();
    $("text").focus({ preventScroll: true });  // the button is about to go
    changed();
  };
}

// For a text that is in the target which was chosen by hand. Accepting leaves the choice to the page again.
function suggestTarget() {
  const target = detected === $("target").value && targetsOf.get(detected).length && sensibleTarget(detected);
  if (!target) return;
  suggest(WORDS.into(languageNames(detected), languageNames(target)), () => {
    remember({ target: undefined });
    $("target").value = target;
  });
}

async function suggestSource(q, signal) {
  const [{ language, confidence }] = await ask("detect", { fields: { q }, signal });
  if (confidence < SURE || baseOf(language) === baseOf($("source").value) || !targetsOf.get(language)?.length) return;
  suggest(WORDS.from(languageNames(language)), () => setSource(language));
}
