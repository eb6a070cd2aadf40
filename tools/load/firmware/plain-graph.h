/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The calls that a firmware's functions with probes have made, with the stack that each takes in
   the plain build. Calls of code without probes are not counted, so all of those are there. */
#ifndef MEMPROF_LOAD_FIRMWARE_PLAIN_GRAPH_H
#define MEMPROF_LOAD_FIRMWARE_PLAIN_GRAPH_H

#include "load/reading.h"

/* More than any stack, and far from overflow. */
#define ANY_DEPTH (INT64_C(1) << 40)

struct plain_call {
    struct plain_function *callee; /* null if it has no probes */
    uint64_t address;              /* of the callee, or 0 */
    int64_t bytes;                 /* the most that a callee without probes can take */
    uint64_t count;                /* of the calls of one with probes, at most */
    bool is_tail;
};

struct plain_function {
    uint64_t address;
    int64_t frame, growth;
    bool varies; /* with alloca; the frame is then the least */
    GArray *calls;
};

struct plain_graph {
    GHashTable *functions; /* by address */
    bool is_cortex_m;
    int64_t exception_bytes; /* what the processor pushes for an interrupt */
    int64_t switch_bytes;    /* what a task has pushed while it waits */
};

/* After the calls have been read. Null without the ELF file, or a decoder for its processor. */
struct plain_graph *plain_graph_new(struct reading *reading);
void plain_graph_free(struct plain_graph *graph);

/* Both take any address in the function. */
/* Or null. */
struct plain_function *plain_function_at(const struct plain_graph *graph, struct reading *reading,
                                         uint64_t address);
/* What probes add to its frame. It is negative if there are none. */
int64_t frame_growth_at(struct reading *reading, uint64_t address);

#endif
