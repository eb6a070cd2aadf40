/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A heap's size over time, with markers. */

const CHART = {height: 200, left: 62, right: 10, top: 22, bottom: 22};

/** Round values in the range.
    @type {(from: number, to: number, step: number) => number[]} */
function multiples(from, to, step) {
    const first = Math.ceil(from / step);
    return indices(Math.floor(to / step) - first + 1).map(index => (first + index) * step);
}

/** 1, 2 or 5 times a power of ten.
    @param {number} least */
function decimalStep(least) {
    const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
    return power * ([1, 2, 5].find(factor => factor * power >= least) ?? 10);
}

class Timeline {
    chart = html("div", {
        class: "timeline",
        tabindex: 0,
        role: "application",
        "aria-label": "Heap over time. Plus and minus zoom, arrow keys move, Escape resets.",
    });
    range = html("span", {class: "dim range", "aria-live": "polite"});
    reset = button("Reset zoom", () => this.showRange(0, this.end));
    /** The bytes in each column of pixels.
        @type {number[]} */
    columns = [];
    band = svg("rect", {class: "band", y: CHART.top});
    from = 0;
    /** @type {number | null} */
    dragStart = null;

    /** @param {number} heap */
    constructor(heap) {
        const {chart} = this;
        this.heap = heap;
        this.curve = data.curves[heap];
        this.to = this.end = Math.max(data.duration, this.curve.time.at(-1) ?? 0, 1);
        const [from, to] = link.get("range").split("-").map(Number);
        if (from < to && to <= this.end)
            [this.from, this.to] = [from, to];
        whenSized(chart, () => this.draw());
        chart.onpointerdown = event => {
            this.dragStart = this.timeAt(event);
            chart.setPointerCapture(event.pointerId);
        };
        chart.onpointermove = event => this.point(event);
        chart.onpointerup = event => {
            const here = this.timeAt(event), start = this.dragStart ?? here;
            this.dragStart = null;
            if (Math.abs(this.x(here) - this.x(start)) > 4)
                this.showRange(Math.min(start, here), Math.max(start, here));
        };
        chart.onpointerleave = chart.onpointercancel = () => {
            this.dragStart = null;
            this.band.setAttribute("width", "0");
            hideTooltip();
        };
        chart.ondblclick = () => this.reset.click();
        onKeys(chart, {
            "+": () => this.move(0.25, -0.25),
            "=": () => this.move(0.25, -0.25),
            "-": () => this.move(-0.5, 0.5),
            ArrowLeft: () => this.move(-0.2, -0.2),
            ArrowRight: () => this.move(0.2, 0.2),
            Escape: () => this.reset.click(),
        });
    }

    get plotWidth() {
        return this.chart.clientWidth - CHART.left - CHART.right;
    }

    /** @param {number} time */
    x(time) {
        const part = (time - this.from) / (this.to - this.from);
        return CHART.left + this.plotWidth * clamp(part, 0, 1);
    }

    /** @param {MouseEvent} event */
    timeAt({clientX}) {
        const offset = clientX - this.chart.getBoundingClientRect().left - CHART.left;
        return this.from + (this.to - this.from) * clamp(offset / this.plotWidth, 0, 1);
    }

    /** Moves each end by a part of the range.
        @type {(start: number, end: number) => void} */
    move(start, end) {
        const length = this.to - this.from;
        this.showRange(this.from + start * length, this.to + end * length);
    }

    /** @type {(from: number, to: number) => void} */
    showRange(from, to) {
        const length = Math.round(clamp(to - from, Math.max(this.end / 1e5, 10), this.end));
        this.from = Math.round(clamp(from, 0, this.end - length));
        this.to = this.from + length;
        link.set("range", length < this.end ? `${this.from}-${this.to}` : "");
        this.draw();
    }

    /** With as many digits as the zoom calls for.
        @param {number} time */
    label(time) {
        const digits = 3 + Math.ceil(Math.log10(this.to / (this.to - this.from)));
        return formatMoment(time, new Intl.NumberFormat("en", {maximumSignificantDigits: digits}));
    }

    /** The highest value in each column of pixels. */
    heights() {
        const {time, highest_bytes: highest, last_bytes: last} = this.curve;
        const heights = new Array(Math.max(this.plotWidth, 1)).fill(0);
        time.forEach((start, index) => {
            const end = time[index + 1] ?? this.end;
            if (end < this.from || start > this.to)
                return;
            const first = Math.min(Math.floor(this.x(start) - CHART.left), heights.length - 1);
            const stop = Math.max(Math.floor(this.x(end) - CHART.left), first + 1);
            const highStop = Math.max(this.x(start + this.curve.step) - CHART.left, 0);
            for (let column = first; column < stop; column++)
                heights[column] =
                    Math.max(heights[column], column <= highStop ? highest[index] : last[index]);
        });
        return heights;
    }

    /** @param {PointerEvent} event */
    point(event) {
        const time = this.timeAt(event), here = this.x(time);
        const start = this.x(this.dragStart ?? time);
        fill(this.band, {x: Math.min(here, start), width: Math.abs(here - start) + 1}, []);
        const near = data.markers.filter(({time: moment}) =>
            moment >= this.from && moment <= this.to && Math.abs(this.x(moment) - here) < 5);
        const bytes = this.columns[Math.min(Math.floor(here - CHART.left), this.plotWidth - 1)];
        showTooltip(event, formatBytes(bytes), `at ${this.label(time)}`,
                    ...near.slice(0, 5).map(({kind, name}) => `${kind}: ${name}`));
    }

    /** @param {number} floor */
    markerShapes(floor) {
        const shapes = [], right = CHART.left + this.plotWidth;
        let lineEnd = 0, labelEnd = 0;
        for (const {name, kind, time} of data.markers) {
            const x = this.x(time);
            if (time < this.from || time > this.to || x < lineEnd)
                continue;
            lineEnd = x + 3;
            shapes.push(svg("line", {class: `marker ${kind}`, x1: x, x2: x, y1: 16, y2: floor}));
            const text = name.length > 24 ? `${name.slice(0, 23)}…` : name;
            const width = text.length * 6.5;
            const start = clamp(x - width / 2, CHART.left, right - width);
            if (start >= labelEnd) {
                shapes.push(
                    svg("text", {class: `marker ${kind}`, x: start + width / 2, y: 11}, text));
                labelEnd = start + width + 6;
            }
        }
        return shapes;
    }

    draw() {
        const floor = CHART.height - CHART.bottom, right = CHART.left + this.plotWidth;
        this.columns = this.heights();
        const most = largest(this.columns), top = Math.max(most * 1.08, 4);
        const y = (/** @type {number} */ bytes) => floor - (floor - CHART.top) * bytes / top;
        const edge = `M${CHART.left} ${y(this.columns[0])}` +
                     this.columns.map(bytes => `V${y(bytes).toFixed(1)}h1`).join("");
        const levels = multiples(0, top, 2 ** Math.ceil(Math.log2(top / 5))).flatMap(bytes => [
            svg("line", {class: "grid", x1: CHART.left, x2: right, y1: y(bytes), y2: y(bytes)}),
            svg("text", {class: "level", x: CHART.left - 8, y: y(bytes) + 4}, formatBytes(bytes)),
        ]);
        const step = decimalStep((this.to - this.from) * 90 / this.plotWidth);
        const ticks = multiples(this.from, this.to, step)
            .filter(time => this.x(time) < right - 15)
            .map(time => svg("text", {x: this.x(time), y: floor + 16},
                             time ? this.label(time) : "0"));
        const peak = most > 0 && most === run.heaps.peak_bytes[this.heap] &&
            svg("circle",
                {class: "peak", r: 4, cx: CHART.left + this.columns.indexOf(most), cy: y(most)});
        fill(this.band, {width: 0, height: floor - CHART.top}, []);
        this.chart.replaceChildren(svg(
            "svg", {width: "100%", height: CHART.height}, ...levels, ...ticks,
            svg("path", {class: "area", d: `${edge}V${floor}H${CHART.left}Z`}),
            svg("path", {class: "edge", d: edge}), ...this.markerShapes(floor), peak, this.band));
        this.reset.hidden = this.to - this.from === this.end;
        this.range.textContent = this.reset.hidden
            ? "Drag to zoom" : `${this.label(this.from)} to ${this.label(this.to)}`;
    }
}

/** @param {number} heap */
function timelinePanel(heap) {
    const title = data.has_clock || !data.duration ? "Heap over time" : "Heap by operation";
    if (data.runs > 1)
        return panel(title, [], emptyNote("Merged runs have no timeline."));
    if (data.duration === 0 || data.curves[heap].time.length === 0)
        return panel(title, [], emptyNote(data.has_clock || heap > 0
            ? "This heap's timeline needs a capture with events."
            : "A timeline needs a clock on the target, or a capture with events."));
    const timeline = new Timeline(heap);
    return panel(title, [timeline.range, timeline.reset], timeline.chart);
}
