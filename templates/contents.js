// Marks the section that is being read in the table of contents.
const entries = [...document.querySelectorAll('.contents a[href^="#"]')]
  .map((link) => ({ link, target: document.getElementById(link.hash.slice(1)) }))
  .sort((a, b) => (a.target.compareDocumentPosition(b.target) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
let current;

function mark() {
  const link = entries.findLast(({ target }) => target.getBoundingClientRect().top < innerHeight / 3)?.link;
  if (link === current) return;
  current?.removeAttribute("aria-current");
  link?.setAttribute("aria-current", "location");
  link?.closest("details[name]")?.setAttribute("open", "");
  current = link;
}
addEventListener("scroll", mark, { passive: true });
mark();
