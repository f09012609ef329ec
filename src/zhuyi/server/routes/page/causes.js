// The server words the cause of an error or a warning in English, for its clients. These say it in Chinese.

// The first pattern that matches is taken, and its groups go to the function.
const ERRORS = [
  [/: (?:not \S+ text|a zero byte)\./, () => "文字编码不对。请把文件另存为 UTF-8。"],
  [/^No model translates/, () => "这台服务器没有这两种语言之间的模型。"],
  [/ is (?:a catalog for|to be translated into) ([^,]+), and the model writes/, (code) => `这个文件要译成的是 ${code}，与所选的目标语言不同。请改选目标语言。`],
  [/ holds several languages \((.*?)\)/, (codes) => `文件里有多种语言（${codes}）。请把要翻译的那一种单独存成一个文件。`],
  [/(?:has|unpacks to) over ([\d,]+) (characters|bytes)/, (most, unit) => `超过了 ${most} 个${unit === "bytes" ? "字节" : "字符"}的上限。请拆开再试。`],
  [/^The plural forms of/, () => "不知道目标语言有哪些复数形式。请在文件里加上 Plural-Forms。"],
  [/ is protected against copying/, () => "文件有防复制保护。"],
  [/ is (?:no whole|a zip archive, but no) (\w+)/, (kind) => `这不是完整的 ${kind} 文件，也可能设了密码。请打开它，不设密码另存一份。`],
  [/ is damaged in (\S+)\./, (part) => `文件中的 ${part} 已损坏。请打开文件，另存一份。`],
  [/ no Android strings file/, () => "XML 文件中只支持 Android 的字符串资源，它以 <resources> 开头。"],
  [/ no notebook of version 4/, () => "这不是第 4 版的笔记本。请在 Jupyter 中打开并保存。"],
  [/ not <xliff>/, () => "这不是 XLIFF 文件。"],
  [/ begins with WEBVTT/, () => "WebVTT 文件应以 WEBVTT 开头。"],
  [/ a cue needs a line of times/, () => "这条字幕缺少时间行，例如 00:00:01,000 --> 00:00:02,500。文件是否不完整？"],
  [/ the entity (\S+) is not/, (entity) => `XML 中没有 ${entity} 这个实体。请直接写出它代表的字符。`],
  [/ not (?:whole, )?valid ([A-Z]+)/, (syntax) => `${syntax} 语法有误。`],
  [/ nested more than (\d+) deep/, (most) => `嵌套超过了 ${most} 层。是否有标签或括号没有闭合？`],
  [/ did not arrive within (\d+) seconds/, (seconds) => `没能在 ${seconds} 秒内上传完。`],
  [/ can be inspected| attention weights/, () => "句子太长。请换一个短一些的。"],
  [/ needs the (\S+) package .* its '(\w+)' extra/s, (name, extra) => `服务器缺少 ${name}。请安装 zhuyi[${extra}]。`],
  [/, line \d+: /, () => "内容不符合这种文件的格式。"],
];
const UNFORESEEN = "服务器无法处理这些内容。";

// The reasons that a warning gives. Any other detail is a quotation from the text.
const REASONS = [
  [/^its translation has over ([\d,]+) characters/, (most) => `译文超过了 ${most} 个字符`],
  [/^its translation would become a formula/, () => "译文会被当成公式"],
  [/^its translation is the name of another column/, () => "译文与表格中的另一列重名"],
  [/^the translation would break the markup/, () => "译文会破坏标记"],
  [/^it is a sheet's name \((.*)\)/, (name) => `这是工作表的名称（${name}）`],
  [/^it is in a formula \((.*)\)/, (formula) => `它在公式里（${formula}）`],
  [/^it is a number's format/, () => "这是数字格式"],
  [/^it is a printed header or footer/, () => "这是打印用的页眉或页脚"],
  [/^it is a statement of rights/, () => "这是版权声明"],
  [/^it is recorded narration/, () => "这是朗读录音"],
  [/^it is in a (?:font for code|fence)/, () => "它被排成了代码"],
  [/^it is inside JavaScript/, () => "它在 JavaScript 代码里"],
  [/^it is part of an SVG picture/, () => "它是 SVG 图片的一部分"],
  [/^it is the title in a link's definition/, () => "这是链接定义中的标题"],
  [/^it is HTML of several lines/, () => "这是引用块里的多行 HTML"],
  [/^it mentions a person/, () => "其中提及了某个人"],
  [/^its? /, () => ""],
];

function looked(table, message) {
  const [pattern, say] = table.find(([pattern]) => pattern.test(message)) ?? [];
  return say?.(...message.match(pattern).slice(1));
}

function errorInBoth(message) {
  const line = message.match(/, line (\d+): /)?.[1];
  return [message, (line ? WORDS.lines(line)[1] : "") + (looked(ERRORS, message) ?? UNFORESEEN)];
}

// A warning's message is its English words, and then perhaps a colon and a detail.
function warningInBoth(code, message) {
  const detail = message.slice(ENGLISH_WARNINGS[code].length + ": ".length);
  const chinese = [WARNINGS[code], looked(REASONS, detail) ?? detail].filter(Boolean).join("：");
  return [message[0].toUpperCase() + message.slice(1), chinese];
}

const ENGLISH_WARNINGS = /*warnings*/;
