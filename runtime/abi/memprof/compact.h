/* SPDX-License-Identifier: 0BSD */
/* The contract between the plugin's compact probes and the bare-metal runtime.
   A probe is one call, and knows its function and its call site by return
   addresses, so a function costs no RAM until it runs.

   entry      frame = open(return address, frame top)
   exit       top = frame
   tail call  tail(frame, target), in the exit's place

   On Thumb-2, a function that does nothing but pass its call on has one probe,
   forward_thumb2, before the tail call. It takes the target in r4.

   Thumb-2 microcontrollers have a trampoline of each call marked (*), with the suffix
   _thumb2. It takes the return address in r3, returns in r4, and keeps every
   register but those, ip and lr. For those that count, r2 is the frame top if
   bit 0 of r3 is clear. Those that open a frame also return the top's address in r5,
   which makes an exit one short instruction. */
#ifndef MEMPROF_COMPACT_H
#define MEMPROF_COMPACT_H

/* Byte offsets on a 32-bit target, for assembly. */
#define MEMPROF_FRAME_LIMIT_AT 16
#define MEMPROF_FRAME_CONTEXT_AT 28
#define MEMPROF_LAYOUT_PROBE_AT 8
#define MEMPROF_FRAME_CALLER_AT 8
#define MEMPROF_ARC_COUNTDOWN_AT 12
#define MEMPROF_ARC_COUNTDOWN_LOW_AT (12 + 3 * (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
/* Set in the step of a search of the arcs: it makes the step odd, and makes the
   sum of MEMPROF_ARC_WAYS steps overflow, which ends the search. */
#define MEMPROF_ARC_STEP_BITS 0x44444444
#define MEMPROF_ARC_WAYS 4
/* What a trampoline has pushed when it reads the stack pointer. */
#define MEMPROF_TRAMPOLINE_STACK_BYTES 24

#define MEMPROF_MOST_CORES 8

/* What an allocator's frame lends the runtime, in place of MEMPROF_ALLOCATOR_CALL_WORDS. */
#define MEMPROF_COMPACT_CALL_WORDS 1

/* What a slow path is to leave out. */
#define MEMPROF_NO_COUNT 1
#define MEMPROF_NO_STACK_CHECK 2
#define MEMPROF_FRAME_ONLY 3

#ifndef __ASSEMBLER__
#include <memprof/abi.h>

#ifndef __cplusplus
struct memprof_frame;

/* The first free frame of whatever is running. */
extern struct memprof_frame *volatile MEMPROF_ABI(top);

/* (*) Counts the call, checks the stack and opens a frame. */
struct memprof_frame *MEMPROF_ABI(open)(uintptr_t caller, uintptr_t frame_top);
/* (*) The same without a frame, for a function that calls nothing. */
void MEMPROF_ABI(leaf)(uintptr_t caller, uintptr_t frame_top);
/* (*) mode=heap: only opens a frame. With a CALLER of 0 the frame is no
   function but the place of a call into a library. */
struct memprof_frame *MEMPROF_ABI(open_heap)(uintptr_t caller, uintptr_t frame_top);

/* For a function in an overlay. STAND_IN lies in a symbol that has its name, outside the overlay.
   OMIT is 0 or MEMPROF_FRAME_ONLY. */
struct memprof_frame *MEMPROF_ABI(open_overlay)(uintptr_t caller, uintptr_t frame_top,
                                                uintptr_t stand_in, uintptr_t omit);

/* (*) Closes FRAME and counts a call from its function. The trampoline takes FRAME in
   r4 and TARGET in r3, and keeps neither. */
void MEMPROF_ABI(tail)(struct memprof_frame *frame, uintptr_t target);

/* Calls of functions without probes, which always run together. Before the first, code calls
   group_thumb2 with this in ip. That keeps every other register but lr. */
struct memprof_call_group {
    uint8_t *listed; /* how many of the calls the host has been told */
    /* A return address and a callee for each; then 0. If bit 0 of the address is clear, another
       group counts that call, and each run of this one takes one away. */
    uintptr_t calls[];
};

/* FRAME's function is running again after a catch or a longjmp, or has moved
   its stack pointer. OMIT is MEMPROF_NO_COUNT or MEMPROF_FRAME_ONLY. */
void MEMPROF_ABI(resume)(struct memprof_frame *frame, uintptr_t omit);

/* Counts a call of the compiler helper TARGET, and opens a frame for it. */
struct memprof_frame *MEMPROF_ABI(open_helper)(uintptr_t target);
/* On Cortex-M, where code may be unable to write the top. */
void MEMPROF_ABI(close_helper)(struct memprof_frame *frame);

/* With several cores there is no one top. So code calls these in place of the probes above, gives
   each function's frame top, and exits by a call. */
struct memprof_frame *MEMPROF_ABI(open_cores)(uintptr_t caller, uintptr_t frame_top);
void MEMPROF_ABI(leaf_cores)(uintptr_t caller, uintptr_t frame_top);
struct memprof_frame *MEMPROF_ABI(open_heap_cores)(uintptr_t caller, uintptr_t frame_top);
void MEMPROF_ABI(tail_cores)(struct memprof_frame *frame, uintptr_t target);
void MEMPROF_ABI(resume_cores)(struct memprof_frame *frame, uintptr_t omit);
void MEMPROF_ABI(close_cores)(struct memprof_frame *frame);

/* Sends gcov's data. Units built with -fprofile-info-section refer to it. */
void MEMPROF_ABI(send_coverage)(void);

/* Around main: memory is set up by then, and the capture is due afterwards. */
void MEMPROF_ABI(begin)(void);
void MEMPROF_ABI(end)(void);

/* What a function with probes calls for allocator_begin. Its arguments all fit in registers. */
void MEMPROF_ABI(allocator_open)(char *lent_plus_operation, const char *heap, void *block,
                                 uintptr_t size);
/* Follows that in an allocator that was not inlined, so that the
   path ends at CALLER, the allocator's return address. */
void MEMPROF_ABI(allocator_caller)(struct memprof_allocator_call *lent, uintptr_t caller,
                                   uintptr_t has_frame);
/* If an allocator is at work, it has failed, and may never return. */
void MEMPROF_ABI(out_of_memory)(void);
/* The allocator says that the arena has so many BYTES free, and has had as few as LEAST. */
void MEMPROF_ABI(free_bytes)(const char *heap, uintptr_t arena, uintptr_t bytes, uintptr_t least);
#endif
#endif

#endif
