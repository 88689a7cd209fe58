// Sorts a table by a column: ascending, descending, then as it was.
const NUMBER = /^(?:p |about )?([<>=] ?)?([+-]?\d[\d,]*(?:\.\d+)?(?:e[+-]?\d+)?)(\sms\b)?(?=$|[\s%])/;
const alphabet = new Intl.Collator("en", { numeric: true });

function textOf(cell) {
  const main = [...cell.childNodes].filter((node) => node.nodeName !== "SMALL");
  return main.map((node) => node.textContent).join("").trim();
}

function numberIn(text) {
  const [, bound, digits, milliseconds] = NUMBER.exec(text.replaceAll("−", "-")) ?? [];
  const value = Number(digits?.replaceAll(",", "")) / (milliseconds ? 1000 : 1);
  return value * ({ "<": 1 - 1e-9, ">": 1 + 1e-9 }[bound?.trim()] ?? 1);
}

function sorted(rows, header, sign) {
  const keys = rows.map((row) => {
    const cell = row.cells[header.cellIndex];
    const text = textOf(cell);
    // A cell carries its value wherever rounding would hide the order.
    return { row, text, value: Number(cell.dataset.value ?? numberIn(text)) };
  });
  const numbers = keys.filter(({ value }) => !isNaN(value));
  const words = header.cellIndex === 0 || header.matches(".prose");
  if (words ? numbers.length < keys.length : !numbers.length) {
    return keys.sort((a, b) => sign * alphabet.compare(a.text, b.text)).map(({ row }) => row);
  }
  // A missing number is neither small nor large, so it comes last both ways.
  numbers.sort((a, b) => sign * (a.value - b.value));
  return [...numbers, ...keys.filter(({ value }) => isNaN(value))].map(({ row }) => row);
}

for (const table of document.querySelectorAll(".scroll > table")) {
  const body = table.tBodies[0];
  const original = [...body.rows];
  const totals = original.filter((row) => row.querySelector(".total"));
  const rows = original.filter((row) => !totals.includes(row));
  if (rows.length < 2) continue;
  for (const header of table.tHead.rows[0].cells) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "sort" });
    // A link cannot stand inside a button.
    if (header.querySelector("a") || !textOf(header)) button.ariaLabel = `Sort by ${textOf(header) || "name"}`;
    else button.append(...[...header.childNodes].filter((node) => node.nodeName !== "SMALL"));
    header.insertBefore(button, header.querySelector("small"));
    button.onclick = () => {
      const order = header.ariaSort ? { ascending: "descending" }[header.ariaSort] : "ascending";
      table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      if (order) header.ariaSort = order;
      body.append(...(order ? [...sorted(rows, header, order === "ascending" ? 1 : -1), ...totals] : original));
    };
  }
}
