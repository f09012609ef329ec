// Asking the server, and saying what went wrong in words that a person can act on.

const $ = (id) => document.getElementById(id);

class Trouble extends Error {
  constructor(words, { detail, mayPass = false, needsKey = false, detected } = {}) {
    super(words[0]);
    Object.assign(this, { words, detail, mayPass, needsKey, detected });
  }
}

// Routes are relative, so the page also works under a proxy's prefix.
async function ask(route, { fields, file, signal, refusal = WORDS.refused, page = false } = {}) {
  const request = { signal };
  if (fields) {
    const all = { ...fields, api_key: $("key").value }, form = new FormData();
    if (file) Object.entries({ ...all, file }).forEach((field) => form.append(...field));
    Object.assign(request, { method: "POST" }, file ? { body: form } : { body: JSON.stringify(all), headers: { "Content-Type": "application/json" } });
  }
  let response, text;
  try {
    response = await fetch(route, request);
    text = await response.text();
  } catch (error) {
    throw signal?.aborted ? error : new Trouble(WORDS.unreachable, { mayPass: true });
  }
  if (response.ok && page) return text;
  const answer = parsed(text);
  if (response.ok && answer) return answer;
  throw troubleOf(response.status, answer ?? {}, refusal);
}

// What a proxy answers need not be JSON.
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

function troubleOf(status, { error, detectedLanguage }, refusal) {
  if (status === 403 && error) return new Trouble($("key").value ? WORDS.wrongKey : WORDS.needsKey, { mayPass: true, needsKey: true });
  if (status === 429) return new Trouble(WORDS.full, { mayPass: true });
  if (status === 413) return new Trouble(WORDS.tooLarge);
  if (status !== 400) return new Trouble(WORDS.failed, { mayPass: true });
  if (!detectedLanguage) return new Trouble(refusal, { detail: error && errorInBoth(error) });
  const say = detectedLanguage.language === $("target").value ? WORDS.already : WORDS.noModel;
  return new Trouble(say(languageNames(detectedLanguage.language)), { detected: detectedLanguage });
}

function showTrouble(trouble, retry) {
  if (trouble.name === "AbortError") return;
  if (!(trouble instanceof Trouble)) throw trouble;
  const said = (i) => [trouble.words[i], trouble.detail?.[i]].filter(Boolean).join(i ? "" : " ");
  $("error").replaceChildren(...both([said(0), said(1)]));
  $("trouble").hidden = false;
  $("retry").hidden = !trouble.mayPass;
  $("key").hidden = !trouble.needsKey;
  $("trouble").onsubmit = (event) => {
    event.preventDefault();
    $("trouble").hidden = true;
    retry();
  };
}

