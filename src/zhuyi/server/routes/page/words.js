"use strict";
// What the page says, in English and Chinese.

const WORDS = {
  detect: ["Detect", "自动检测"],
  detected: ["detected", "已检测"],
  translating: ["Translating…", "翻译中…"],
  inspecting: ["Looking inside…", "正在分析…"],
  inspect: ["See what it attends to", "查看注意力"],
  formats: ["Kinds of file", "支持的文件"],
  copied: ["Copied", "已复制"],
  unreachable: ["The server cannot be reached. Is it running?", "连不上服务器。它还在运行吗？"],
  failed: ["The server is not working just now.", "服务器暂时出了问题。"],
  full: ["The server is busy. Wait a moment.", "服务器正忙，请稍等。"],
  needsKey: ["This server needs an access key.", "这台服务器需要访问密钥。"],
  wrongKey: ["That access key is wrong.", "访问密钥不对。"],
  tooLarge: ["That is more than this server takes at once.", "内容太大，服务器无法一次处理。"],
  refused: ["This cannot be translated.", "无法翻译。"],
  notInspected: ["This sentence cannot be shown.", "无法显示这个句子的注意力。"],
  oneFile: ["Drop one file at a time.", "一次只能拖入一个文件。"],
  tooLong: (count, most) => [`The text has ${count} characters. At most ${most} can be translated at once.`, `文字有 ${count} 个字符，一次最多翻译 ${most} 个。`],
  fileTooLarge: (most) => [`The file is too large. The limit is ${most} MB.`, `文件太大，上限是 ${most} MB。`],
  fileKind: (kinds) => [`This kind of file cannot be translated. These can: ${kinds}`, `不支持这种文件。支持的有：${kinds}`],
  noModel: ([english, chinese]) => [`This seems to be ${english}, which this server cannot translate into the chosen language.`, `这似乎是${chinese}，这台服务器无法把它译成所选的语言。`],
  already: ([english, chinese]) => [`This file seems to be in ${english} already.`, `这个文件似乎已经是${chinese}了。`],
  from: ([english, chinese]) => [`Translate from ${english}?`, `改为从${chinese}翻译？`],
  into: (own, other) => [`This is ${own[0]} already. Translate into ${other[0]}?`, `这已经是${own[1]}了。改为译成${other[1]}？`],
  download: (name) => ["Download", `下载 ${name}`],
  lines: (numbers) => [`Line ${numbers}: `, `第 ${numbers} 行：`],
};

// The server words its warnings in English.
const WARNINGS = {
  length_cap: "译文达到了长度上限，可能有重复或没有译完",
  repeats: "译文有重复",
  too_short: "译文比原文短得多，可能有遗漏",
  cut: "有一个句子太长，是分段翻译的",
  unknown_source: "模型不认识某些字符，可能漏掉了它们",
  unknown_output: "模型写出了不成字符的内容，已略去",
  untranslated: "模型没有给出可用的译文，所以照抄了原文",
  skipped: "文件里有一段文字没有翻译",
  fragments: "模型丢失了受保护的片段，所以它前后的文字是分开翻译的",
  numbers: "有数字缺失或被改动",
  facts: "有单位、货币、符号、日期或名称缺失或被改动",
  language: "这段文字不是模型能读的语言，所以照抄了原文",
  glossary: "术语表里的某个术语没能用上",
  low_confidence: "模型没有把握，意思可能有误",
};

const NAMES = ["en", "zh"].map((language) => new Intl.DisplayNames(language, { type: "language" }));

// A model may have any code, but a browser names only well-formed ones.
function languageNames(code) {
  try {
    return NAMES.map((names) => names.of(code.replaceAll("_", "-")));
  } catch {
    return [code, ""];
  }
}

const element = (name, properties, ...children) => {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
};
const both = ([english, chinese]) => [`${english} `, element("span", { lang: "zh" }, chinese)];

