/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the user has chosen in a view is kept in the address, as "#paths?sort=Live&row=3". */

/** @type {(view: string, choices: URLSearchParams) => string} */
const viewHash = (view, choices) => String(choices) ? `#${view}?${choices}` : `#${view}`;

const link = {
    view: "",
    choices: new URLSearchParams(),

    read() {
        clearTimeout(this.timer);
        const [view, query = ""] = location.hash.slice(1).split("?");
        this.view = view;
        this.choices = new URLSearchParams(query);
    },

    get hash() {
        return viewHash(this.view, this.choices);
    },

    /** @type {(key: string) => string} */
    get: key => link.choices.get(key) ?? "",

    /** Which of the labels was chosen under this name.
        @type {(name: string, labels: string[], usual?: number) => number} */
    index(name, labels, usual = 0) {
        const index = labels.indexOf(link.get(link.keyOf(name)));
        return index < 0 ? usual : index;
    },

    /** @type {(name: string) => string} */
    keyOf: name => name.toLowerCase().replaceAll(" ", "-"),

    /** An empty value drops the key.
        @type {(key: string, value: string) => void} */
    set(key, value) {
        if (value === link.get(key))
            return;
        if (value)
            link.choices.set(key, value);
        else
            link.choices.delete(key);
        // Browsers refuse many changes in a short time, as a held key or a slider makes.
        clearTimeout(link.timer);
        const address = location.hash;
        link.timer = setTimeout(() => {
            // A link may have been followed whose "hashchange" is still to come.
            if (location.hash === address)
                history.replaceState(null, "", link.hash);
        }, 60);
        dispatchEvent(new Event("choice"));
    },
    timer: 0,
};
