/* SPDX-License-Identifier: 0BSD */
/* The contract between the code that the plugin emits and the runtime.
   The plugin runs on the host and emits for a target, so it knows fields only
   by the word numbers below; the runtime checks its structures against them. */
#ifndef MEMPROF_ABI_H
#define MEMPROF_ABI_H

/* Every symbol carries the version, so a mismatch is a link error. */
#define MEMPROF_ABI(name) __memprof_##name##_v1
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
    int32_t offset;             /* of its counters, in bytes */
    uint32_t counters;          /* how many, plus MEMPROF_DESCRIPTOR_HEAP_ONLY */
    uint32_t key_low, key_high; /* names its entry in the site table */
};
enum { MEMPROF_DESCRIPTOR_HEAP_ONLY = 1 << 30 };

/* Stands for the offset of a function that has not run, and for the counters of a thread that has
   none. Either makes the sum of the two carry, so one branch finds both. */
enum { MEMPROF_NOT_YET = -1 };

/* The low bits of a slot's site. A site store clears the runtime's two. */
enum {
    MEMPROF_SITE_EXTERNAL = 1,   /* the callee may be code without probes */
    MEMPROF_SITE_PATH_KNOWN = 2, /* runtime: the slot's path is up to date */
    MEMPROF_SITE_IN_PEAK = 4,    /* runtime: the stack peak holds this frame */
    MEMPROF_SITE_FLAGS = 7
};

/* A frame of the shadow stack. */
struct memprof_slot {
    uintptr_t site; /* a counter's address, with MEMPROF_SITE_ flags and the tail calls' marks */
    uintptr_t stack_pointer;
    struct memprof_probe_state *context; /* constant, so exits need no TLS */
    uintptr_t path;
    /* Never below the context's. All ones in the slot at the context's end. */
    uintptr_t stack_limit;
};
enum {
    MEMPROF_SLOT_SITE,
    MEMPROF_SLOT_STACK_POINTER,
    MEMPROF_SLOT_CONTEXT,
    MEMPROF_SLOT_STACK_LIMIT = 4,
    MEMPROF_SLOT_WORDS
};

/* A thread or a fiber. */
struct memprof_probe_state {
    struct memprof_slot *top; /* the first free slot */
    struct memprof_slot *end;
    char *counters;
    uintptr_t stack_limit; /* the deepest stack pointer so far */
};
enum { MEMPROF_CONTEXT_TOP, MEMPROF_CONTEXT_END, MEMPROF_CONTEXT_STACK_LIMIT = 3 };

/* The thread-local MEMPROF_ABI(thread). */
struct memprof_thread {
    struct memprof_probe_state *context; /* the running one; never null */
    char *counters;                      /* the context's, a load sooner */
};
enum { MEMPROF_THREAD_CONTEXT, MEMPROF_THREAD_COUNTERS, MEMPROF_THREAD_WORDS };

/* The inline code, with its out-of-line halves:

   enter   counters = thread.counters + descriptor.offset;
           if (that carries) counters = enter(&descriptor);
           counters[ENTRIES]++;
   reach   if (sp < context->stack_limit) reach(&descriptor, sp, cfa);
   push    slot = context->top;
           if (sp < slot->stack_limit) slot = push(&descriptor, sp, cfa);
           else slot->site = counters, context->top = slot + 1, slot->stack_pointer = sp;
   call    slot->site = &counters[n]; counters[n]++;
   pop     context->top = slot;
   tail    after the pop: top 16 bits of context->top[-1].site |= mark;

   A push may leave its three stores to the calls that can come first after it, which
   write their own site. A push does the work of reach, which is for large frames
   that make no call.
   mode=heap counts nothing, and calls push if slot >= context->end, with any cfa.
   CFA is __builtin_dwarf_cfa(). */
#ifndef __cplusplus
/* Returns writable counters whatever goes wrong. */
char *MEMPROF_ABI(enter)(struct memprof_function_descriptor *descriptor);
void MEMPROF_ABI(reach)(struct memprof_function_descriptor *descriptor, uintptr_t stack_pointer,
                        uintptr_t frame_top);
/* Returns a writable slot whatever goes wrong. */
struct memprof_slot *MEMPROF_ABI(push)(struct memprof_function_descriptor *descriptor,
                                       uintptr_t stack_pointer, uintptr_t frame_top);
/* Counts an indirect call to another target than the first that the site remembers. */
void MEMPROF_ABI(indirect)(char *site, uintptr_t target);
/* A function whose address is taken was entered during an external call. The slot before OWN is
   that of the call. */
void MEMPROF_ABI(callback)(char *counters, const struct memprof_slot *own);
#endif

/* ---- Compiler helpers ----

   A function's calls of helpers have a descriptor of their own. This counts one
   and pushes a slot for it, which the caller pops as usual. PREVIOUS is what it
   last returned to this activation of the function, or null. */
#ifndef __cplusplus
struct memprof_slot *MEMPROF_ABI(helper)(struct memprof_function_descriptor *descriptor,
                                         uintptr_t counter_offset,
                                         const struct memprof_slot *previous);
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
