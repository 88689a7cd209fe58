// Keeps the notice up to date. It asks, since a connection held open by each tab would soon use up
// the browser's six.
(() => {
  const box = document.getElementById("serve-notice");
  const [message, step] = box.children;
  const gone = {
    kind: "gone",
    old: true,
    step: "",
    message: `<p><strong>The server is gone.</strong> This page may be old. It will reload when
      evalreport serve is back.</p>`,
  };
  let shown = {}, asking = false;

  function show(notice) {
    Object.assign(box.dataset, { kind: notice.kind, old: notice.old });
    // What has not changed is left alone, to keep a selection and to be read out only once.
    if (notice.message !== shown.message) message.innerHTML = notice.message;
    if (notice.step !== shown.step) step.innerHTML = notice.step;
    shown = notice;
  }

  async function ask() {
    if (asking) return;
    asking = true;
    const notice = await fetch(box.dataset.address, { signal: AbortSignal.timeout(3000) })
      .then(reply => reply.json())
      .catch(() => null);
    // Until the new page is here, this one keeps its notice, and asks no more.
    if (notice?.version && notice.version !== box.dataset.version) return location.reload();
    show(notice?.version ? notice : gone);
    asking = false;
  }

  (function keepAsking() {
    ask();
    setTimeout(keepAsking, box.dataset.kind === "building" ? 50 : 200);
  })();
  // A hidden tab's timers are slowed.
  document.addEventListener("visibilitychange", ask);
})();
