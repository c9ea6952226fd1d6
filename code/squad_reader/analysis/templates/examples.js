// The list of examples. Their text enters the page only as text nodes, never as markup.

const PAGE_SIZE = 20;
const RIGHT = "Right";
const ANY_ERROR = "Any error";

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// The inverse of `pack_examples` in report.py.
async function unpack(packed) {
  const stream = new Blob([decodeBase64(packed)]).stream().pipeThrough(new DecompressionStream("gzip"));
  const { contexts, questions } = await new Response(stream).json();
  return questions.map(([id, question, contextIndex, type, trueTexts, answers]) => ({
    id,
    question,
    type,
    trueTexts,
    context: contexts[contextIndex],
    answers: answers.map(([span, trueSpan, kind, f1]) => ({ span, trueSpan, kind, f1 })),
  }));
}

// Python's offsets count code points, where a JavaScript string's count UTF-16 units.
function excerpt(context, start, end) {
  return Array.from(context).slice(start, end).join("");
}

function passage(context, { span: [start, end], trueSpan }) {
  const underlined = (from, to) => {
    const [first, last] = (trueSpan ?? [0, 0]).map((offset) => Math.min(Math.max(offset, from), to));
    const inside = first < last ? element("u", "true", excerpt(context, first, last)) : "";
    return [excerpt(context, from, first), inside, excerpt(context, last, to)];
  };
  const predicted = start < end ? element("mark", "", ...underlined(start, end)) : "";
  return element("p", "passage", ...underlined(0, start), predicted, ...underlined(end, Infinity));
}

function experimentNames() {
  return Array.from(byId("experiment").options, (option) => option.value);
}

function card(example) {
  const answers = element("dl", "", element("dt", "", "True"), element("dd", "", example.trueTexts.join(" | ") || "(none)"));
  experimentNames().forEach((name, index) => {
    const { span, kind, f1 } = example.answers[index];
    const verdict = element("span", "verdict", `(${kind}, F1 ${f1.toFixed(0)})`);
    answers.append(element("dt", "", name), element("dd", "", excerpt(example.context, ...span), " ", verdict));
  });
  return element(
    "article",
    "",
    element("h3", "", example.question),
    element("p", "note", `${example.type} · ${example.id}`),
    passage(example.context, example.answers[byId("experiment").selectedIndex]),
    answers,
  );
}

function filtered(examples) {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [type, kind] = [byId("type").value, byId("kind").value];
  const [experiment, disagreeing] = [byId("experiment").selectedIndex, byId("disagree").checked];
  const hasKind = (answer) => (kind === ANY_ERROR ? answer.kind !== RIGHT : answer.kind === kind);
  const disagree = (answers) => new Set(answers.map((answer) => answer.kind === RIGHT)).size > 1;
  const hasWord = ({ id, question, context }, word) =>
    id.toLowerCase() === word || question.toLowerCase().includes(word) || context.toLowerCase().includes(word);
  return examples.filter(
    (example) =>
      (!type || example.type === type) &&
      (!kind || hasKind(example.answers[experiment])) &&
      (!disagreeing || disagree(example.answers)) &&
      words.every((word) => hasWord(example, word)),
  );
}

function exampleRows(examples) {
  const perExperiment = experimentNames().flatMap((name) => [`Answer: ${name}`, `Kind: ${name}`, `F1: ${name}`]);
  const rows = examples.map(({ id, type, question, context, trueTexts, answers }) => [
    ...[id, type, question, trueTexts.join(" | ")],
    ...answers.flatMap(({ span, kind, f1 }) => [excerpt(context, ...span), kind, f1]),
    context,
  ]);
  return [["Id", "Type", "Question", "True answers", ...perExperiment, "Context"], ...rows];
}

function browse(examples) {
  let matches = [];

  function showMore() {
    const shown = byId("list").childElementCount;
    byId("list").append(...matches.slice(shown, shown + PAGE_SIZE).map(card));
    byId("more").hidden = shown + PAGE_SIZE >= matches.length;
  }

  function refresh() {
    matches = filtered(examples);
    byId("count").textContent = `${matches.length.toLocaleString("en")} of ${examples.length.toLocaleString("en")} questions`;
    byId("list").replaceChildren();
    showMore();
  }

  byId("search").addEventListener("input", refresh);
  for (const id of ["type", "kind", "experiment", "disagree"]) byId(id).addEventListener("change", refresh);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("more").addEventListener("click", showMore);
  byId("save-examples").addEventListener("click", () => save("examples.csv", csv(exampleRows(matches))));
  refresh();
}

unpack(byId("examples").dataset.examples).then(browse);
