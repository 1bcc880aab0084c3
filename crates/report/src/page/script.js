"use strict";
const search = document.getElementById("search");
const cards = [...document.querySelectorAll("details")];

function update() {
  const wanted = search.value.trim().toLowerCase();
  const has = (node) => node.textContent.toLowerCase().includes(wanted);
  const actions = [...document.querySelectorAll("[name=action]:checked")].map((box) => box.value);
  const showsAside = document.getElementById("aside").checked;
  for (const card of cards) {
    const isNamed = [...card.querySelectorAll("summary, li, .note")].some(has);
    const groups = [...card.querySelectorAll("tbody")];
    for (const group of groups) group.hidden = !isNamed && !has(group);
    const hasMatch = groups.some((group) => !group.hidden && (showsAside || !group.matches(".aside")));
    card.hidden = !actions.includes(card.dataset.action) || !(isNamed || hasMatch);
    if (wanted && hasMatch) card.open = true;
  }
  document.getElementById("nothing").hidden = !cards.length || cards.some((card) => !card.hidden);
}

document.querySelector("nav").addEventListener("input", update);
document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement;
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
});
