// The usage page, and its first tab: where the money went.
views.usage = async (at) => {
  const all = { money: moneyView, turns: turnsView };
  const tab = at.tab ?? "money";
  return [tabs(Object.keys(all), tab, (tab) => go({ tab, turn: undefined })), await all[tab](at)];
};

async function moneyView({ days = 7, by = "chat" }) {
  const usage = await read("usage", { days });
  const tiles = usage.totals.map(({ name, value }) => h("div", {}, h("b", {}, value), notes(name)));
  return [
    choices("days", [1, 7, 30, 365], days, (days) => go({ days })),
    columns(
      stack(
        panel("", h("div", { className: "tiles" }, tiles), usage.hints.map((hint) => notes(hint))),
        days > 1 && panel(days > 90 ? words.by_month : words.by_day, chart(usage.bars))),
      panel(words.spenders,
        choices("by", ["chat", "player", "model", "agent"], by, (by) => go({ by }, { scroll: false })),
        await finder("spenders", { days, by }, share))),
  ];
}

// A phone has no hover: a tap on a bar puts its figures above the chart.
function chart(bars) {
  const top = bars.reduce((most, bar) => (bar.share >= most.share ? bar : most));
  const caption = line();
  const buttons = bars.map((bar) =>
    h("button", { className: "plain", ariaLabel: `${bar.name} ${bar.value}`, onclick: () => select(bar) },
      h("span", { style: `height:${bar.share && Math.max(1, (100 * bar.share) / top.share)}%` })));
  function select(bar) {
    caption.replaceChildren(named(bar), h("b", {}, bar.value));
    buttons.forEach((each, n) => (each.ariaPressed = bars[n] === bar));
  }
  select(top);
  return [caption, h("div", {}, h("div", { className: "chart" }, buttons),
    h("div", { className: "line apart" }, notes(bars[0].name), notes(bars.at(-1).name)))];
}
