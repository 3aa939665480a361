// Counts, sums and averages a table exactly, which a model does poorly by eye.

function parse(csv) {
  const separator = [",", ";", "\t"].find((sign) => csv.split("\n", 1)[0].includes(sign)) ?? ",";
  const field = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\\r\\n]*))(${separator}|\\r?\\n|$)`, "g");
  const lines = [[]];
  for (const [, quoted, bare, end] of csv.trim().matchAll(field)) {
    lines.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === "") break;
    if (end !== separator) lines.push([]);
  }
  const [names, ...rows] = lines;
  return rows.map((row) => Object.fromEntries(names.map((name, index) => [name, row[index]])));
}

function summarise(rows) {
  const columns = {};
  for (const name of new Set(rows.flatMap(Object.keys))) {
    const numbers = rows.map((row) => row[name]).filter((value) => String(value ?? "").trim() !== "");
    if (numbers.length === 0 || numbers.some((value) => typeof value === "boolean" || Number.isNaN(Number(value))))
      continue;
    const sorted = numbers.map(Number).sort((a, b) => a - b);
    const sum = Number(sorted.reduce((total, value) => total + value).toPrecision(14));
    columns[name] = { sum, mean: sum / sorted.length, min: sorted[0], max: sorted.at(-1) };
  }
  return { count: rows.length, columns };
}

// biome-ignore lint/correctness/noUnusedVariables: Flect calls it
function main({ csv = "", rows = parse(csv), groupBy } = {}) {
  if (!groupBy) return summarise(rows);
  const groups = [...Map.groupBy(rows, (row) => String(row[groupBy]))];
  return Object.fromEntries(groups.map(([name, members]) => [name, summarise(members)]));
}
