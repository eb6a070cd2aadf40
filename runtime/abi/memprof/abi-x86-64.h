/* SPDX-License-Identifier: 0BSD */
/* On x86-64 the slow paths of abi.h have trampolines that keep every register but r10, r11 and the
   flags, and need no stack alignment. A trampoline takes the first argument in r11 and the last in
   r10, finds the stack pointer itself, and returns in r10.

   MEMPROF_ABI(NAME_saving) is for a call in the function's own code. MEMPROF_ABI(NAME_for_stub) is
   for one in a stub that follows the function and has no unwind table. The trampoline unwinds
   straight to where the stub ends by jumping, so that jump has 32 bits and comes this many bytes
   after the call. */
#ifndef MEMPROF_ABI_X86_64_H
#define MEMPROF_ABI_X86_64_H

#define MEMPROF_STUB_TAIL_enter 3
#define MEMPROF_STUB_TAIL_deepen 3
#define MEMPROF_STUB_TAIL_reach 0
#define MEMPROF_STUB_TAIL_indirect 0
#define MEMPROF_STUB_TAIL_callback 0

#endif
