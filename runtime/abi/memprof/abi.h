/* SPDX-License-Identifier: 0BSD */
/* The contract between the code that the plugin emits and the runtime.
   The plugin runs on the host and emits for a target, so it knows fields only
   by the word numbers below; the runtime checks its structures against them. */
#ifndef MEMPROF_ABI_H
#define MEMPROF_ABI_H

/* Every symbol carries the version, so a mismatch is a link error. */
#define MEMPROF_ABI(name) __memprof_##name##_v2
#define MEMPROF_QUOTE_(text) #text
#define MEMPROF_QUOTE(text) MEMPROF_QUOTE_(text)
#define MEMPROF_ABI_NAME(name) MEMPROF_QUOTE(MEMPROF_ABI(name))

#define MEMPROF_REMEMBERED_TARGETS 4

#ifndef __ASSEMBLER__
#include <stdint.h>

/* ---- Inline probes ----

   A function owns a run of 8-byte counters, at the same offset in every thread's
   counter area. The runtime picks the offset when the function first runs, so
   nothing depends on the linker or on constructors. A counter's offset names a
   call site. */
enum {
    MEMPROF_COUNTER_SIZE = 8,
    MEMPROF_COUNTER_ENTRIES =
        0, /* how often it was entered, but for sites with MEMPROF_CALL_ENTERS */
    MEMPROF_COUNTER_FIRST_SITE = 1,
    MEMPROF_DIRECT_SITE_COUNTERS = 1, /* a count */
    /* Targets, each with the address of its count. The inline code looks at the first. */
    MEMPROF_INDIRECT_SITE_COUNTERS = 2 * MEMPROF_REMEMBERED_TARGETS,
    MEMPROF_MAX_FUNCTION_COUNTERS = 1 << 20
};

/* One for each probed function, in writable data. */
struct memprof_function_descriptor {
    int32_t offset;             /* of its counters, in bytes, or MEMPROF_NOT_YET */
    uint32_t counters;          /* how many, plus MEMPROF_DESCRIPTOR_ flags */
    uint32_t key_low, key_high; /* names its entry in the site table */
    uint32_t below, above;      /* the bytes of its frame below its record, and from there up */
};
enum {
    MEMPROF_DESCRIPTOR_COUNT_MASK = (1 << 21) - 1,
    /* By how many words probes have made the frame larger. */
    MEMPROF_DESCRIPTOR_GROWTH_SHIFT = 21,
    MEMPROF_DESCRIPTOR_GROWTH_MASK = 31,
    /* The frame has an unused word just above the record; at its very bottom. */
    MEMPROF_DESCRIPTOR_GAP_ABOVE = 1 << 26,
    MEMPROF_DESCRIPTOR_GAP_AT_BOTTOM = 1 << 27,
    MEMPROF_DESCRIPTOR_MOVES_STACK = 1 << 28, /* a word after its record has the stack pointer */
    MEMPROF_DESCRIPTOR_LIBCALLS = 1 << 29,
    /* It counts nothing. Its offset has this bit too, and stands for its counters. */
    MEMPROF_DESCRIPTOR_HEAP_ONLY = 1 << 30
};
/* With -fsplit-stack, its frame may be on another segment than its caller's. */
#define MEMPROF_DESCRIPTOR_SPLITS_STACK (UINT32_C(1) << 31)

/* The offset of a function that has not run, and the counters of a thread that has none. */
enum { MEMPROF_NOT_YET = -1 };

/* A frame record: part of the machine frame of a function that makes calls. */
struct memprof_frame_record {
    uintptr_t link; /* the thread's top, as the function found it */
    char *counters;
    /* The number of its latest call's counter, or 0. The runtime keeps flags in the highest byte,
       which a push must clear and a call may. */
    uint32_t site;
    uint32_t path; /* the runtime's own */
};
enum { MEMPROF_RECORD_LINK, MEMPROF_RECORD_COUNTERS, MEMPROF_RECORD_SITE };
enum { MEMPROF_RECORD_BYTES_FROM_SITE = 8 };

/* A link is the address of a record, or 0. Its highest 16 bits of 64 are the marks of tail calls,
   and its lowest bit says that the callee may be code without probes. */
enum { MEMPROF_LINK_EXTERNAL = 1 };

/* The thread-local MEMPROF_ABI(thread). */
struct memprof_thread {
    uintptr_t top;         /* a link to the innermost record. It may be stale: never follow it */
    uintptr_t stack_limit; /* the deepest stack pointer so far; all ones without counters */
    char *counters;
    uintptr_t signature; /* by which the runtime finds one that the executable has not exported */
};
enum { MEMPROF_THREAD_SIGNATURE = 0x6d70726f };
enum {
    MEMPROF_THREAD_TOP,
    MEMPROF_THREAD_STACK_LIMIT,
    MEMPROF_THREAD_COUNTERS,
    MEMPROF_THREAD_WORDS
};

/* The inline code, with its out-of-line halves. Each tests the descriptor before it touches the
   thread's state, as there may be no thread-local storage yet.

   enter    if (descriptor.offset < 0 || thread.counters + descriptor.offset carries)
                counters = enter(&descriptor);
            counters[ENTRIES]++;
   reach    if (sp < thread.stack_limit) reach(&descriptor, sp, cfa);
   push     if (descriptor.offset < 0 || sp < thread.stack_limit)
                counters = deepen(&descriptor, &record);
            record = {thread.top, counters, 0};
   call     record.site = n; record.counters[n]++;
   publish  thread.top = &record;
   pop      thread.top = record.link;
   tail     thread.top = record.link | mark << 48;

   A call publishes unless the top is known to be right. So it is right again after any jump, and
   after any switch of stacks. A push does the work of reach, which is for large frames that make no
   call. mode=heap neither counts nor checks the stack. CFA is __builtin_dwarf_cfa(). */
#ifndef __cplusplus
/* These return writable counters whatever goes wrong. */
char *MEMPROF_ABI(enter)(struct memprof_function_descriptor *descriptor);
char *MEMPROF_ABI(deepen)(struct memprof_function_descriptor *descriptor,
                          struct memprof_frame_record *record);
/* A whole push, which also publishes. For code that is to be small. */
char *MEMPROF_ABI(push)(struct memprof_function_descriptor *descriptor,
                        struct memprof_frame_record *record);
void MEMPROF_ABI(reach)(struct memprof_function_descriptor *descriptor, uintptr_t stack_pointer,
                        uintptr_t frame_top);
/* Counts an indirect call to another target than the first that the site remembers. */
void MEMPROF_ABI(indirect)(char *site, uintptr_t target);
/* A function whose address is taken has found LINK, which is external, on top. */
void MEMPROF_ABI(callback)(char *counters, uintptr_t link);
#endif

/* ---- Compiler helpers ----

   A function's calls of helpers have a descriptor and a record of their own. This counts one, and
   pushes and publishes the record. It returns where the caller must put the link back. */
#ifndef __cplusplus
uintptr_t *MEMPROF_ABI(helper)(struct memprof_function_descriptor *descriptor, uintptr_t site,
                               struct memprof_frame_record *record);
#endif

/* ---- Allocator probes ----

   They bracket the body of an allocator that the program defines, on every
   way out. Calls to the same heap nested inside are not counted again. */
enum memprof_operation {
    MEMPROF_OP_ALLOCATE,
    MEMPROF_OP_REALLOCATE,
    MEMPROF_OP_FREE,
    MEMPROF_OP_FREE_ALL
};

/* The caller's frame lends the runtime this many words from begin to end. */
enum { MEMPROF_ALLOCATOR_CALL_WORDS = 8 };

#ifndef __cplusplus
struct memprof_allocator_call;
/* HEAP is a declared heap's name, or null for the system heap. SIZE is 0 for a
   free. To ALLOCATE and FREE_ALL, BLOCK is the arena: FREE_ALL frees the blocks
   of that arena, or of the whole heap if it is null. FREE_ALL with a SIZE frees
   the blocks that start in [BLOCK, BLOCK + SIZE). */
void MEMPROF_ABI(allocator_begin)(struct memprof_allocator_call *call, const char *heap,
                                  int operation, void *block, uintptr_t size);
/* RESULT is null for a failure, a free or an exception. */
void MEMPROF_ABI(allocator_end)(struct memprof_allocator_call *call, void *result);
#endif

/* A unit that defines malloc with allocator probes also defines the symbol
   MEMPROF_ABI(own_malloc). Every unit refers to MEMPROF_ABI(runtime). */

#endif /* __ASSEMBLER__ */
#endif
