/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Frames and call paths as text. */

const MAX_LISTED_FRAMES = 300, MAX_OUTLINE_FRAMES = 100;

/** @typedef {{source: Run, path: number}} PathOfRun */

/** @type {(frame: Described, remark?: string) => HTMLElement} */
const frameLabel = ({name, shortName, file, line}, remark = "") =>
    html("span", {class: "frame", title: `${name}\n${formatPlace(file, line)}`},
         span("code", shortName), " ",
         span("dim", `${formatPlace(baseName(file), line)} ${remark}`.trim()));

/** @type {(source: Run, location: number, frames?: number) => HTMLElement} */
const locationLabel = (source, location, frames = 1) => frameLabel(
    describeLocation(source, location),
    frames > 1 ? `× ${formatCount(frames)}` : source.locations.inlined[location] ? "inlined" : "");

/** Runs of frames, innermost first: the location that stands for each, and how often it recurs.
    @type {(source: Run, node: number, limit: number) => {location: number, frames: number}[]} */
function runsFrom({nodes}, node, limit) {
    const found = [];
    while (node !== 0 && found.length < limit) {
        const end = nodes.run_end[node], location = nodes.location[end];
        let frames = 0;
        for (; node !== nodes.parent[end]; node = nodes.parent[node])
            frames += Number(nodes.location[node] === location);
        found.push({location, frames});
    }
    return found;
}

/** @type {(source: Run, node: number) => Child[]} */
function frameList(source, node) {
    const found = runsFrom(source, node, MAX_LISTED_FRAMES + 1);
    const items = found.slice(0, MAX_LISTED_FRAMES).map(
        ({location, frames}) => html("li", {}, locationLabel(source, location, frames), " "));
    return [html("ol", {class: "frames"}, ...items),
            found.length > items.length && emptyNote("Outer frames are left out.")];
}

/** @type {(entries: [string, string][]) => HTMLElement} */
const facts = entries => html("dl", {}, ...entries.flatMap(
    ([name, text]) => text ? [html("dt", {}, name), html("dd", {}, text)] : []));

/** @type {(source: Run, index: number) => string} */
const nameIfKnown = (source, index) => index ? describeFunction(source, index).shortName : "";

/** @type {(subject: PathOfRun) => [string, string][]} */
const blockFacts = ({source, path}) => [
    ["Via", nameIfKnown(source, source.paths.allocator[path])],
    ["Type", strings[source.paths.type[path]]],
    ["Tag", strings[source.paths.tag[path]]],
];

/** @type {(subject: PathOfRun) => string} */
const blocksText = subject => blockFacts(subject)
    .flatMap(([name, text]) => text ? [`${name.toLowerCase()} ${text}`] : []).join(", ");

/** @type {(subject: PathOfRun) => Child[]} */
function pathDetails(subject) {
    const {source, path} = subject, origin = source.paths.origin[path];
    return [facts([...blockFacts(subject),
                   ["Without probes", nameIfKnown(source, source.locations.function[origin])]]),
            ...frameList(source, source.paths.node[path])];
}

/** A path's site, and beside it the call and the type.
    @type {(subject: PathOfRun) => HTMLElement} */
const siteLabel = subject => box(
    "line", locationLabel(subject.source, subject.source.paths.site[subject.path]), " ",
    span("dim blocks", blocksText(subject)));

/** @type {(title: string, subjectOf: (row: number) => PathOfRun) => Column} */
function siteColumn(title, subjectOf) {
    const value = (/** @type {number} */ row) => {
        const {source, path} = subjectOf(row);
        return describeLocation(source, source.paths.site[path]).shortName;
    };
    return {title, value, isWide: true, cell: row => siteLabel(subjectOf(row))};
}

/** A second line has the callers. It skips to where the path parts from those of the rows above.
    @type {typeof siteColumn} */
function pathColumn(title, subjectOf) {
    /** @type {Set<string>} */
    const seen = new Set();
    const cell = (/** @type {number} */ row) => {
        const subject = subjectOf(row), {source, path} = subject;
        const names = runsFrom(source, source.paths.node[path], MAX_OUTLINE_FRAMES).map(each => {
            const {shortName, line} = describeLocation(source, each.location);
            return formatPlace(shortName.split("::").slice(-2).join("::"), line) +
                   (each.frames > 1 ? ` × ${formatCount(each.frames)}` : "");
        });
        const starts = names.map((_, count) => names.slice(0, count + 1).join("\n"));
        const shared = starts.filter(start => seen.has(start)).length;
        starts.forEach(start => seen.add(start));
        const callers =
            shared > 1 && shared < names.length ? ["…", ...names.slice(shared)] : names.slice(1);
        return box("", siteLabel(subject),
                   box("line code dim callers", callers.map(name => ` ‹ ${name}`).join("")));
    };
    return {...siteColumn(title, subjectOf), cell, restart: () => seen.clear()};
}

/** @type {(path: number) => PathOfRun} */
const ownPath = path => ({source: run, path});

/** A side panel, and the function that fills it for a row.
    @type {(describe: (row: number) => Child[]) => [HTMLElement, (row: number) => void]} */
function detailsFor(describe) {
    const details = box("details");
    return [details, row => details.replaceChildren(
        box("", ...row < 0 ? [emptyNote("Nothing is selected.")] : describe(row)))];
}
