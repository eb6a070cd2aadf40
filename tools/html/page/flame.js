/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Flame graphs. Frames are made only when they are wide enough to be seen. */

/**
 * @typedef {object} Frame
 * @property {number} function An index into the tree's functions.
 * @property {number} width
 * @property {number} value
 * @property {number} old In a comparison, the value before.
 * @property {Frame | null} parent
 * @property {number[]} ends Top-down, its node; bottom-up, the nodes where its paths end.
 * @property {number[]} reached Bottom-up, the node that each of those paths has come to.
 * @property {Frame[]} [children]
 */

/** @typedef {{source: Run, byPath: number[]}} Amounts */
/** @typedef {{frame: Frame, x: number, width: number}} Placed */

const FLAME_ROW = 20, FLAME_MAX_ROWS = 150, FLAME_ANCESTORS = 3, FLAME_LEAST_WIDTH = 1.5;
const FLAME_DIRECTIONS = ["Top-down", "Bottom-up"];
const FLAME_HUES = [212, 186, 158, 30, 12, 266, 234, 336];

/** Functions of one file have similar hues.
    @type {(text: string) => number} */
const hashText = text =>
    [...text].reduce((hash, letter) => Math.imul(hash, 31) + letter.charCodeAt(0) >>> 0, 7);

class FlameGraph {
    canvas = html("canvas", {
        tabindex: 0,
        role: "application",
        "aria-label": "Flame graph. Arrow keys select a frame, Enter zooms in, Escape zooms out.",
    });
    status = html("span", {class: "status", "aria-live": "polite"});
    matches = html("span", {class: "matches", "aria-live": "polite"});
    reset = button("Reset zoom", () => this.zoomTo(this.root));
    scroller = box("flame", this.canvas);
    element = box("", box("panel-foot", this.status, this.matches, this.reset), this.scroller);
    bottomUp = link.index("Direction", FLAME_DIRECTIONS) === 1;
    direction = switcher("Direction", FLAME_DIRECTIONS, Number(this.bottomUp), index => {
        this.bottomUp = index === 1;
        link.set("zoom", "");
        this.rebuild();
    });
    /** @type {Amounts} */
    amounts = {source: run, byPath: []};
    metric = metrics[0];
    comparing = false;
    /** By node: width, value and old value.
        @type {Float64Array[]} */
    own = [];
    /** @type {Float64Array[]} */
    totals = [];
    /** @type {boolean[] | null} */
    matching = null;
    /** @type {Placed[][]} */
    rows = [];
    root = FlameGraph.frame(0, null);
    zoomed = this.root;
    selected = this.root;

    constructor() {
        const {canvas} = this;
        whenSized(this.scroller, () => this.draw());
        canvas.onclick = event => this.zoomTo(this.frameAt(event) ?? this.zoomed);
        canvas.onmouseleave = hideTooltip;
        canvas.onmousemove = event => {
            const frame = this.frameAt(event);
            canvas.style.cursor = frame ? "pointer" : "";
            if (!frame)
                return hideTooltip();
            const {name, file, line} = tree.functions[frame.function];
            showTooltip(event, name, this.measure(frame), formatPlace(file, line),
                        explanation(name));
        };
        canvas.onfocus = canvas.onblur = () => this.draw();
        onKeys(canvas, {
            ArrowUp: () => this.select(this.selected.parent),
            ArrowDown: () => this.select(this.childrenOf(this.selected)[0]),
            ArrowLeft: () => this.select(this.neighbour(-1)),
            ArrowRight: () => this.select(this.neighbour(1)),
            Enter: () => this.zoomTo(this.selected),
            Escape: () => this.zoomTo(this.root),
        });
    }

    /** @type {(callee: number, parent: Frame | null) => Frame} */
    static frame(callee, parent) {
        return {function: callee, width: 0, value: 0, old: 0, parent, ends: [], reached: []};
    }

    /** A comparison keeps what has gone in sight: a path is as wide as the larger of its two values.
        @type {(metric: Metric, amounts: Amounts, before?: Amounts) => void} */
    show(metric, amounts, before = undefined) {
        const own = tree.own(amounts.source, amounts.byPath);
        const old = before && tree.own(before.source, before.byPath);
        this.metric = metric;
        this.amounts = amounts;
        this.comparing = !!old;
        this.own = old ? [own.map((value, node) => Math.max(value, old[node])), own, old] : [own];
        this.totals = this.own.map(sums => tree.withCallees(sums));
        this.rebuild();
    }

    /** @type {(frame: Frame, sums: Float64Array[], node: number) => Frame} */
    add(frame, [widths, values = widths, old = widths], node) {
        frame.width += widths[node];
        frame.value += values[node];
        frame.old += old[node];
        frame.ends.push(node);
        return frame;
    }

    rebuild() {
        this.root = this.add(FlameGraph.frame(0, null), this.totals, 0);
        if (this.bottomUp)
            this.root.ends = this.root.reached =
                indices(tree.parent.length).filter(node => this.own[0][node] > 0);
        // The zoom outlasts a metric in which its frames have no width.
        this.zoomed = this.root;
        for (const callee of link.get("zoom").split(".")) {
            const frame = this.childrenOf(this.zoomed).find(each => `${each.function}` === callee);
            if (!frame)
                break;
            this.zoomed = frame;
        }
        this.selected = this.zoomed;
        this.search();
    }

    /** Widest first.
        @type {(frame: Frame) => Frame[]} */
    childrenOf(frame) {
        return frame.children ??= (this.bottomUp ? this.callers(frame) : this.callees(frame))
                                      .sort((a, b) => b.width - a.width);
    }

    /** @param {Frame} frame */
    callees(frame) {
        const frames = [];
        for (let node = tree.firstChild[frame.ends[0]]; node; node = tree.nextSibling[node])
            if (this.totals[0][node] > 0)
                frames.push(
                    this.add(FlameGraph.frame(tree.function[node], frame), this.totals, node));
        return frames;
    }

    /** @param {Frame} frame */
    callers(frame) {
        /** @type {Map<number, Frame>} */
        const frames = new Map();
        frame.reached.forEach((node, index) => {
            if (node === 0)
                return;
            const caller =
                frames.get(tree.function[node]) ?? FlameGraph.frame(tree.function[node], frame);
            frames.set(caller.function, this.add(caller, this.own, frame.ends[index]));
            caller.reached.push(tree.parent[node]);
        });
        return [...frames.values()];
    }

    search() {
        const search = currentSearch(), {source, byPath} = this.amounts;
        this.matching = search && search.functions();
        const paths = search?.paths(source), found = sum(byPath.filter((_, path) => paths?.[path]));
        this.matches.textContent = search
            ? `Matched ${this.metric.format(found)} (${formatShare(found, this.root.value)})` : "";
        this.draw();
    }

    /** @param {Frame} frame */
    measure({value, old}) {
        const {format, meaning} = this.metric;
        return this.comparing
            ? `${formatChange(value - old, format)}: from ${format(old)} to ${format(value)}`
            : `${format(value)} ${meaning} (${formatShare(value, this.root.value)})`;
    }

    /** @param {Frame} frame */
    zoomTo(frame) {
        this.zoomed = this.selected = frame;
        const chain = [];
        for (let each = frame; each.parent; each = each.parent)
            chain.push(each.function);
        link.set("zoom", chain.reverse().join("."));
        this.scroller.scrollTop = 0;
        hideTooltip();
        this.draw();
    }

    /** Zooms if that is the only way to show it.
        @param {Frame | null | undefined} frame */
    select(frame) {
        if (!frame)
            return;
        const row = this.rows.findIndex(placed => placed.some(each => each.frame === frame));
        if (row < 0)
            return this.zoomTo(frame);
        this.selected = frame;
        const {scroller} = this, top = row * FLAME_ROW;
        scroller.scrollTop =
            clamp(scroller.scrollTop, top + FLAME_ROW - scroller.clientHeight, top);
        this.draw();
    }

    /** @param {number} step */
    neighbour(step) {
        const row = this.rows.find(placed => placed.some(({frame}) => frame === this.selected));
        return row?.[row.findIndex(({frame}) => frame === this.selected) + step]?.frame;
    }

    /** @param {MouseEvent} event */
    frameAt({offsetX, offsetY}) {
        return this.rows[Math.floor(offsetY / FLAME_ROW)]
            ?.find(({x, width}) => offsetX >= x && offsetX < x + width)?.frame;
    }

    /** Returns how many rows show ancestors.
        @param {number} fullWidth */
    layOut(fullWidth) {
        this.rows = [];
        for (let frame = this.zoomed.parent; frame && this.rows.length < FLAME_ANCESTORS;
             frame = frame.parent)
            this.rows.unshift([{frame, x: 0, width: fullWidth}]);
        const ancestors = this.rows.length, scale = fullWidth / this.zoomed.width;
        let row = [{frame: this.zoomed, x: 0, width: fullWidth}];
        while (row.length > 0 && this.rows.push(row) < FLAME_MAX_ROWS) {
            row = row.flatMap(({frame: parent, x}) => {
                const placed = [];
                for (const frame of this.childrenOf(parent)) {
                    const width = frame.width * scale;
                    if (width < FLAME_LEAST_WIDTH)
                        break;
                    placed.push({frame, x, width});
                    x += width;
                }
                return placed;
            });
        }
        return ancestors;
    }

    /** @type {(frame: Frame, lightness: number) => string} */
    colour(frame, lightness) {
        const grey = `hsl(220 12% ${lightness}%)`, towardsMiddle = lightness > 50 ? -1 : 1;
        if (this.matching)
            return this.matching[frame.function] ? themeValue("--match") : grey;
        const change = (frame.value - frame.old) / frame.width, size = Math.abs(change);
        if (this.comparing)
            return change ? `hsl(${change > 0 ? 4 : 168} ${35 + 45 * size}% ${
                                lightness + towardsMiddle * 12 * size}%)` : grey;
        const {name, file} = tree.functions[frame.function];
        const hue = FLAME_HUES[hashText(file || name) % FLAME_HUES.length] +
                    hashText(name) % 31 - 15;
        return frame.parent ? `hsl(${hue} ${lightness > 50 ? 72 : 42}% ${
                                  lightness + towardsMiddle * (hashText(name) % 7)}%)` : grey;
    }

    draw() {
        const {name} = tree.functions[this.selected.function];
        const fullWidth = this.scroller.clientWidth;
        this.status.replaceChildren(...this.root.width > 0
            ? [span("code", name), ` ${this.measure(this.selected)}`]
            : [`Nothing to show: ${this.metric.format(0)} ${this.metric.meaning}.`]);
        this.reset.hidden = this.zoomed === this.root;
        if (fullWidth === 0)
            return;
        const ancestors = this.layOut(fullWidth);
        const context = blankCanvas(this.canvas, fullWidth, this.rows.length * FLAME_ROW);
        const lightness = Number(themeValue("--flame-lightness")), ink = themeValue("--text");
        context.font = `11.5px ${themeValue("--mono")}`;
        context.textBaseline = "middle";
        context.strokeStyle = ink;
        const letterWidth = context.measureText("m").width;
        const focused = this.canvas.matches(":focus-visible");
        this.rows.forEach((row, depth) => {
            context.globalAlpha = depth < ancestors ? 0.55 : 1;
            for (const {frame, x, width} of row) {
                context.fillStyle = this.colour(frame, lightness);
                context.fillRect(x, depth * FLAME_ROW, Math.max(width - 1, 1), FLAME_ROW - 1);
                if (focused && frame === this.selected)
                    context.strokeRect(x + 1, depth * FLAME_ROW + 1, width - 3, FLAME_ROW - 3);
                const label = this.label(frame, Math.floor((width - 9) / letterWidth));
                context.fillStyle = ink;
                context.fillText(label, x + 5, (depth + 0.5) * FLAME_ROW, Math.max(width - 8, 1));
            }
        });
    }

    /** @type {(frame: Frame, letters: number) => string} */
    label(frame, letters) {
        if (letters < 3)
            return "";
        const {shortName, label} = tree.functions[frame.function], {format} = this.metric;
        const amount =
            this.comparing ? formatChange(frame.value - frame.old, format) : format(frame.value);
        // The last part of a C++ name says the most.
        const lastPart = shortName.slice(shortName.lastIndexOf(":") + 1);
        return [`${label}  ${amount}`, `${shortName}  ${amount}`, shortName, lastPart].find(
                   text => text.length <= letters) ?? `${lastPart.slice(0, letters - 1)}…`;
    }
}
