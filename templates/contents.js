// Marks the section that is being read in the table of contents.
const entries = [...document.querySelectorAll('.contents a[href^="#"]')]
  .map((link) => ({ link, target: document.getElementById(link.hash.slice(1)) }))
  .sort((a, b) => (a.target.compareDocumentPosition(b.target) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
const menu = document.querySelector(".contents > details");
const summary = menu.firstElementChild;
let current;

function mark() {
  const passed = entries.filter(({ target }) => target.getBoundingClientRect().top < innerHeight / 3);
  // The last sections are too short to reach the top, so there the one that was asked for counts.
  const atFoot = scrollY + innerHeight >= document.documentElement.scrollHeight - 1;
  const asked = atFoot && entries.slice(passed.length).find(({ link }) => link.hash === location.hash);
  const link = (asked || passed.at(scrollY > 0 ? -1 : 0))?.link;
  if (link === current) return;
  current?.removeAttribute("aria-current");
  link?.setAttribute("aria-current", "location");
  link?.closest("details[name]")?.setAttribute("open", "");
  summary.dataset.place = link?.textContent ?? "";
  current = link;
}
addEventListener("scroll", mark, { passive: true });
addEventListener("hashchange", mark);
mark();

// On a narrow screen the contents are a menu, which closes once it has been used.
function close() {
  menu.open = false;
}
addEventListener("click", ({ target }) => {
  if (target.closest("a") || !menu.contains(target)) close();
});
menu.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  close();
  summary.focus();
});
menu.addEventListener("toggle", () => {
  if (menu.open && current) menu.scrollTop = current.offsetTop - menu.clientHeight / 2;
});
menu.after(Object.assign(document.createElement("a"), { className: "to-top", href: "#top", textContent: "Top" }));

// print.css unfolds the page by itself, except in a browser that lacks this selector.
if (!CSS.supports("selector(::details-content)")) {
  addEventListener("beforeprint", () => {
    const folded = document.querySelectorAll("details:not([open], figcaption > *)");
    for (const block of folded) Object.assign(block, { name: "", open: true });
    addEventListener("afterprint", () => folded.forEach((block) => (block.open = false)), { once: true });
  });
}
