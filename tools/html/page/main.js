/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The frame of the page: its heading, the heap and theme choices, and the views. */

/** @type {{id: string, title: string, build: (heap: number) => Child[]}[]} */
const VIEWS = [
    {id: "overview", title: "Overview", build: overviewView},
    {id: "paths", title: "Paths", build: pathsView},
    {id: "functions", title: "Functions", build: functionsView},
    {id: "stack", title: "Stack", build: stackView},
    {id: "map", title: "Heap map", build: heapMapView},
    {id: "compare", title: "Compare", build: compareView},
    ...data.resident ? [{id: "resident", title: "Resident", build: residentView}] : [],
];

function describeRun() {
    const date = new Date(data.start_date * 1000);
    return [
        data.runs > 1 && counted(data.runs, "run"),
        data.has_clock > 0 && formatTime(data.duration),
        data.state !== "exited" && data.state,
        data.target,
        data.toolchain,
        data.start_date > 0 &&
            date.toLocaleString("en-GB", {dateStyle: "medium", timeStyle: "short"}),
    ].filter(Boolean).join("  ·  ");
}

function notices() {
    /** @type {(title: string, texts: string[], tone: string) => HTMLElement[]} */
    const list = (title, texts, tone) =>
        texts.map(text => box(`notice ${tone}`, html("strong", {}, title), ` ${text}`));
    return [...list("Incomplete capture.", run.problems, "problem"),
            ...list("Incomplete base capture.", data.base?.problems ?? [], "problem"),
            ...list("Filtered.", data.selection ? [
                `This page counts only what passes ${data.selection}.`] : [], "selection"),
            ...list("Note.", data.notes, "")];
}

function themeButton() {
    const system = matchMedia("(prefers-color-scheme: dark)"), {dataset} = document.documentElement;
    const apply = (/** @type {boolean} */ dark) => {
        dataset.theme = dark ? "dark" : "light";
        toggle.textContent = dark ? "Light" : "Dark";
        redrawAll();
    };
    const toggle = fill(button("", () => apply(dataset.theme !== "dark")), {id: "theme"}, []);
    system.onchange = () => apply(system.matches);
    apply(system.matches);
    return toggle;
}

/** @type {(view: typeof VIEWS[number], heap: number) => HTMLElement} */
const buildView = (view, heap) => box("view", ...heap < run.heaps.name.length || view.id === "compare"
    ? view.build(heap) : [emptyNote("Only the base has this heap. See Compare.")]);

function start() {
    const main = html("main"), heapMenu = box("");
    const links = VIEWS.map(({id, title}) => html("a", {href: `#${id}`}, title));
    /** A view is built again only if the link asks for other choices than it was left with.
        @type {Map<string, {hash: string, content: HTMLElement}>} */
    const built = new Map();
    const usualHeap = Math.max(run.heaps.peak_bytes.findIndex(Boolean), 0);

    // Each tab leads back to its view as it was left, in the heap that is chosen now.
    const keepChoices = () => {
        const shown = built.get(link.view);
        if (shown)
            shown.hash = link.hash;
        VIEWS.forEach(({id}, index) => {
            const choices = new URLSearchParams(built.get(id)?.hash.split("?")[1]);
            if (link.get("heap"))
                choices.set("heap", link.get("heap"));
            links[index].href = viewHash(id, choices);
        });
    };
    const show = () => {
        const fallback = data.base ? "compare" : "overview";
        const view = VIEWS.find(({id}) => id === link.view) ??
                     VIEWS.filter(({id}) => id === fallback)[0];
        link.view = view.id;
        const heap = link.index("Heap", heapNames, usualHeap), known = built.get(view.id);
        const content = known?.hash === link.hash ? known.content : buildView(view, heap);
        built.set(view.id, {hash: link.hash, content});
        keepChoices();
        links.forEach((tab, index) =>
            tab.setAttribute("aria-current", VIEWS[index] === view ? "page" : "false"));
        if (heapNames.length > 1 && !heapMenu.contains(document.activeElement))
            heapMenu.replaceChildren(menu("Heap", heapNames, heap, () => {
                built.delete(link.view);
                show();
            }));
        main.replaceChildren(content);
        hideTooltip();
        redrawAll();
    };
    const follow = () => {
        link.read();
        show();
    };
    const {command} = run;
    document.title = `${command} – memprof`;
    document.body.append(
        html("header", {},
             box("heading", html("span", {class: "brand", title: data.creator}, "memprof"),
                 html("h1", {title: command}, command), span("dim about", describeRun())),
             box("heading", html("nav", {"aria-label": "Views"}, ...links), heapMenu,
                 themeButton())),
        ...notices(), main, tooltip);

    addEventListener("hashchange", follow);
    addEventListener("choice", keepChoices);
    addEventListener("keydown", event => {
        const typing = event.target instanceof HTMLInputElement && event.target.type === "search" ||
                       event.target instanceof HTMLSelectElement;
        if (typing || event.ctrlKey || event.metaKey || event.altKey)
            return;
        const field = main.querySelector("input[type=search]");
        if (event.key === "/" && field instanceof HTMLElement) {
            event.preventDefault();
            field.focus();
        }
        links[Number(event.key) - 1]?.click();
    });
    follow();
}

start();
