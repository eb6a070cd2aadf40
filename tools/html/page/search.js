/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Every search field looks at the same text: names, short or full, file:line, types and tags. */

class Search {
    /** @param {string} text */
    constructor(text) {
        this.query = text.trim().toLowerCase();
        // Line 2 is not line 21.
        this.sought = /[^:]:\d+$/.test(this.query) ? `${this.query}\n` : this.query;
        /** By string. */
        this.texts = strings.map(string => this.finds(string));
    }

    /** @param {string} text */
    finds(text) {
        return `${text.toLowerCase()}\n`.includes(this.sought);
    }

    /** @type {(source: Run, index: number) => boolean} */
    findsName({functions}, index) {
        return index > 0 && (this.texts[functions.name[index]] ||
                             this.texts[functions.short_name[index]] ||
                             this.texts[functions.label[index]]);
    }

    /** By location.
        @type {(source: Run) => boolean[]} */
    locations(source) {
        const {file, line, function: owner} = source.locations;
        return owner.map((index, location) => this.findsName(source, index) ||
            this.finds(formatPlace(strings[file[location]], line[location])));
    }

    /** What stands beside a path's frames.
        @type {(source: Run, path: number) => boolean} */
    findsBlocks(source, path) {
        const {allocator, type, tag} = source.paths;
        return this.findsName(source, allocator[path]) || this.texts[type[path]] ||
               this.texts[tag[path]];
    }

    /** By path.
        @type {(source: Run) => boolean[]} */
    paths(source) {
        const locations = this.locations(source), {parent, location} = source.nodes;
        const nodes = [false];
        for (let node = 1; node < parent.length; node++)
            nodes.push(nodes[parent[node]] || locations[location[node]]);
        return source.paths.node.map((node, path) => nodes[node] || this.findsBlocks(source, path));
    }

    /** By identity: whether the function, one of its lines, or what it allocates is found. */
    functions() {
        const found = tree.functions.map(() => false);
        for (const source of runs) {
            const {identity, file, line} = source.functions, owner = source.locations.function;
            identity.forEach((number, index) => found[number] ||= this.findsName(source, index) ||
                this.finds(formatPlace(strings[file[index]], line[index])));
            this.locations(source).forEach(
                (isFound, location) => found[identity[owner[location]]] ||= isFound);
            source.paths.site.forEach((site, path) => found[identity[owner[site]]] ||=
                source.metrics.allocations[path] > 0 && this.findsBlocks(source, path));
        }
        return found;
    }
}

/** Null stands for an empty field. */
function currentSearch() {
    return link.get("search").trim() ? new Search(link.get("search")) : null;
}

/** @type {(changed: () => void) => HTMLElement} */
function searchField(changed) {
    const name = "Function, file:line, type or tag";
    const input = html("input", {type: "search", placeholder: name, "aria-label": name});
    input.value = link.get("search");
    input.oninput = () => {
        link.set("search", input.value);
        changed();
    };
    return input;
}
