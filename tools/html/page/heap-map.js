/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which addresses were in use as the run went on. Holes between blocks are fragmentation. */

const MAP_HEIGHT = 512, MAP_FULL = 255;

/** @param {number} heap */
function heapMapView(heap) {
    const map = data.maps[heap], title = "Heap map";
    if (!map || map.time.length === 0)
        return [panel(title, [], emptyNote(map ? "Nothing was allocated." :
            "The heap map needs events. Record with MEMPROF_RECORD=events."))];
    const cells = atob(map.cells), columns = map.time.length;
    const fullness = (/** @type {number} */ column, /** @type {number} */ row) =>
        cells.charCodeAt(column * map.rows + row) / MAP_FULL;
    const address = (/** @type {number} */ row) => {
        const region = map.first_row.filter(first => first <= row).length - 1;
        const offset = BigInt(row - map.first_row[region]) * BigInt(map.row_bytes);
        return `0x${(BigInt(map.start[region]) + offset).toString(16)}`;
    };
    const moment = (/** @type {number} */ column) =>
        `operation ${formatCount(map.operation[column])}` +
        (data.has_clock ? `, ${formatTime(map.time[column])}` : "");

    const canvas = html("canvas", {width: columns, height: map.rows, role: "img",
                                   "aria-label": "Addresses in use, by operation"});
    const cursor = box("cursor"), status = html("span", {class: "status", "aria-live": "polite"});
    const picture = box("map-picture", canvas, cursor);
    whenSized(picture, () => paintMap(canvas, fullness));
    const axis = box("map-axis code dim");
    const rowHeight = MAP_HEIGHT / map.rows, labelled = [...map.first_row];
    for (const row of map.first_row.slice(1))
        picture.append(html("div", {class: "gap", style: `bottom: ${row * rowHeight}px`}));
    /** @type {number[]} */
    const placed = [];
    for (const row of labelled.concat(multiples(0, map.rows - 1, Math.ceil(map.rows / 8)))) {
        if (placed.every(other => Math.abs(other - row) * rowHeight > 24)) {
            placed.push(row);
            axis.append(html("div", {style: `bottom: ${row * rowHeight}px`}, address(row)));
        }
    }
    axis.style.width = `${address(map.rows - 1).length}ch`;

    const slider = html("input", {type: "range", min: 0, max: columns - 1, "aria-label": "Moment"});
    const holders = box("details");
    const showMoment = (/** @type {number} */ column) => {
        slider.valueAsNumber = column;
        cursor.style.left = `${100 * (column + 0.5) / columns}%`;
        const rows = indices(map.rows).filter(row => fullness(column, row)).length;
        status.textContent = `At ${moment(column)}: ${formatBytes(map.live_bytes[column])} live, ` +
                             `spread over ${formatBytes(rows * map.row_bytes)}`;
        holders.replaceChildren(holderTable(map.holders[column], map.live_bytes[column]));
    };
    const choose = (/** @type {number} */ column) => {
        link.set("moment", String(map.operation[column]));
        showMoment(column);
    };
    slider.oninput = () => choose(slider.valueAsNumber);
    const linked = map.operation.indexOf(Number(link.get("moment")));
    showMoment(linked < 0 ? map.live_bytes.indexOf(largest(map.live_bytes)) : linked);

    const cellAt = (/** @type {MouseEvent} */ {offsetX, offsetY}) => [
        clamp(Math.floor(offsetX / canvas.clientWidth * columns), 0, columns - 1),
        clamp(Math.floor((MAP_HEIGHT - offsetY) / rowHeight), 0, map.rows - 1),
    ];
    canvas.onclick = event => choose(cellAt(event)[0]);
    canvas.onmouseleave = hideTooltip;
    canvas.onmousemove = event => {
        const [column, row] = cellAt(event);
        showTooltip(event, address(row),
                    `${Math.ceil(100 * fullness(column, row))}% of ${
                        formatBytes(map.row_bytes)} in use`, `at ${moment(column)}`);
    };
    const legend = span("legend dim", "free", span("ramp"), "in use");
    const key = span("dim", `${counted(map.operations, "operation")} from left to right; ` +
                            `a row is ${formatBytes(map.row_bytes)}`);
    return [box("split",
                panel(title, [key, legend], box("map", axis, picture, box(""), slider),
                      box("panel-foot", status)),
                panel("Held most at this moment", [], holders))];
}

/** @type {(holders: HeapMap["holders"][number], total: number) => HTMLElement} */
const holderTable = ({site, bytes}, total) => new Table([
    {title: "Line", value: row => describeLocation(run, site[row]).shortName,
     cell: row => locationLabel(run, site[row])},
    figureColumn("Live", formatBytes, bytes, total),
]).show(indices(site.length).filter(row => bytes[row] > 0)).element;

/** @type {(canvas: HTMLCanvasElement,
    fullness: (column: number, row: number) => number) => void} */
function paintMap(canvas, fullness) {
    const {width, height} = canvas, image = new ImageData(width, height);
    for (let row = 0; row < height; row++)
        for (let column = 0; column < width; column++) {
            const part = fullness(column, row);
            // One small block can pin a whole page, so it must show.
            image.data[4 * ((height - 1 - row) * width + column) + 3] = part && 50 + 205 * part;
        }
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.putImageData(image, 0, 0);
    context.globalCompositeOperation = "source-in";
    context.fillStyle = getComputedStyle(canvas).color;
    context.fillRect(0, 0, width, height);
}
