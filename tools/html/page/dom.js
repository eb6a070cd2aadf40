/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Building blocks of the page. Strings always become text nodes, never markup. */

/** @typedef {Node | string | false} Child */
/** @typedef {Record<string, string | number>} Attributes */

/** @type {<T extends Element>(node: T, attributes: Attributes, children: Child[]) => T} */
function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes))
        node.setAttribute(name, String(value));
    for (const child of children)
        if (child)
            node.append(child);
    return node;
}

/**
 * @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes?: Attributes,
 *     ...children: Child[]) => HTMLElementTagNameMap[Tag]}
 */
const html = (tag, attributes = {}, ...children) =>
    fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(classes: string, ...children: Child[]) => HTMLElement} */
const box = (classes, ...children) => html("div", {class: classes}, ...children);

/** @type {(classes: string, ...children: Child[]) => HTMLElement} */
const span = (classes, ...children) => html("span", {class: classes}, ...children);

/** @type {(title: string, controls: Child[], ...content: Child[]) => HTMLElement} */
const panel = (title, controls, ...content) =>
    html("section", {class: "panel"}, box("panel-head", html("h2", {}, title), ...controls),
         ...content);

/** @type {(text: string) => HTMLElement} */
const emptyNote = text => html("p", {class: "empty"}, text);

/** @type {(label: string, value: string, detail: string, tone?: string) => HTMLElement} */
const card = (label, value, detail, tone = "") =>
    box(`card ${tone}`, box("label", label), box("value", value), box("detail", detail));

/** @type {(label: string, act: () => void) => HTMLButtonElement} */
function button(label, act) {
    const node = html("button", {type: "button"}, label);
    node.onclick = act;
    return node;
}

/**
 * A row of buttons of which one is pressed.
 * @type {(name: string, labels: string[], chosen: number,
 *     choose: (index: number) => void) => HTMLElement}
 */
function switcher(name, labels, chosen, choose) {
    const show = (/** @type {number} */ index) =>
        buttons.forEach((node, i) => node.setAttribute("aria-pressed", String(i === index)));
    const buttons = labels.map((label, index) => button(label, () => {
        show(index);
        link.set(link.keyOf(name), label);
        choose(index);
    }));
    show(chosen);
    return html("div", {class: "switcher", role: "group", "aria-label": name}, ...buttons);
}

/** @type {typeof switcher} */
function menu(name, labels, chosen, choose) {
    const select = fill(html("select"), {}, labels.map(label => html("option", {}, label)));
    select.selectedIndex = chosen;
    select.onchange = () => {
        link.set(link.keyOf(name), labels[select.selectedIndex]);
        choose(select.selectedIndex);
    };
    return html("label", {class: "menu"}, name, select);
}

/** @type {(node: HTMLElement, actions: Record<string, () => void>) => void} */
function onKeys(node, actions) {
    node.addEventListener("keydown", event => {
        if (Object.hasOwn(actions, event.key) && !event.ctrlKey && !event.metaKey &&
            !event.altKey) {
            event.preventDefault();
            actions[event.key]();
        }
    });
}

/** Draws once the node has a width, and again when that or the theme changes.
    @type {(node: HTMLElement, draw: () => void) => void} */
function whenSized(node, draw) {
    let width = 0;
    const drawIfShown = () => {
        width = node.clientWidth;
        if (width > 0)
            draw();
    };
    // Drawing may resize the node, which an observer must leave to the next frame.
    new ResizeObserver(() => node.clientWidth !== width && requestAnimationFrame(drawIfShown))
        .observe(node);
    node.classList.add("drawn");
    node.addEventListener("redraw", drawIfShown);
}

function redrawAll() {
    for (const node of document.querySelectorAll(".drawn"))
        node.dispatchEvent(new Event("redraw"));
}

/** @type {(name: string) => string} */
const themeValue = name => getComputedStyle(document.body).getPropertyValue(name).trim();

/** @type {(canvas: HTMLCanvasElement, width: number, height: number)
    => CanvasRenderingContext2D} */
function blankCanvas(canvas, width, height) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.height = `${height}px`;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    return context;
}

const tooltip = html("div", {class: "tooltip", hidden: ""});

/** @type {(event: MouseEvent, title: string, ...lines: (string | false)[]) => void} */
function showTooltip(event, title, ...lines) {
    const margin = 14;
    tooltip.replaceChildren(box("title", title),
                            ...lines.flatMap(line => line ? [box("", line)] : []));
    tooltip.hidden = false;
    const {width, height} = tooltip.getBoundingClientRect();
    const x = Math.min(event.clientX + margin, innerWidth - width - 2 * margin);
    const below = event.clientY + margin + height < innerHeight;
    const y = below ? event.clientY + margin : event.clientY - margin - height;
    tooltip.style.translate = `${Math.max(x, 0)}px ${Math.max(y, 0)}px`;
}

function hideTooltip() {
    tooltip.hidden = true;
}

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
