({ spots, first, top, width, style }) => {
  // Swap the saved picture for a live one. A shadow root keeps its styles off the page.
  const image = document.currentScript.previousElementSibling;
  const host = document.createElement("div");
  const root = host.attachShadow({ mode: "open" });
  root.innerHTML = decodeURIComponent(image.src.slice(image.src.indexOf(",") + 1));
  root.querySelector("style").append(style);
  const picture = root.querySelector("svg"), layer = root.querySelector(".pick");
  picture.querySelector("title").remove();
  picture.setAttribute("aria-label", image.alt);
  picture.setAttribute("tabindex", 0);
  picture.style.cssText = "max-width:100%;height:auto;cursor:pointer";
  const add = (name, attributes) => {
    const node = layer.appendChild(document.createElementNS(picture.namespaceURI, name));
    for (const key in attributes) node.setAttribute(key, attributes[key]);
    return node;
  };
  let picked = first;
  const show = (number) => {
    const [, links, words] = spots[(picked = number)];
    layer.replaceChildren();
    for (const each of [number, ...links])
      for (const [x, y, width, height] of spots[each][0])
        add("rect", { x, y, width, height, rx: 4, class: "pen", "stroke-width": 2,
          "stroke-dasharray": each === number ? "none" : "4 2" });
    words.match(new RegExp(`\\S.{0,${Math.floor(width / 7.3) - 1}}(?=\\s\\D|$)`, "g")).forEach(
      (line, n) => (add("text", { y: top + 12 + 17 * n, class: "ink" }).textContent = line));
    picture.setAttribute("aria-label", words);
  };
  picture.onpointermove = picture.onpointerdown = (event) => {
    const p = new DOMPoint(event.clientX, event.clientY).matrixTransform(layer.getScreenCTM().inverse());
    const number = spots.findIndex(([boxes]) =>
      boxes.some(([x, y, w, h]) => p.x >= x && p.x < x + w && p.y >= y && p.y < y + h));
    if (number >= 0 && number !== picked) show(number);
  };
  picture.onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowLeft: spots.length - 1 }[event.key];
    if (step) show((picked + step) % spots.length), event.stopPropagation();
  };
  image.replaceWith(host);
};
