/* SPDX-License-Identifier: 0BSD */
/* The core states each rule of recording once, for Linux, for firmware and for the host's
   replay. It is freestanding GNU C99, and takes no locks: its caller keeps others out.

   Each of the three has a core_port.h on its include path, which defines:

   MEMPROF_PACKS_EVENTS            1 to spend 2 KiB of RAM on shorter events, or 0
   memprof_count_wrapped(count)    told of each count that passes the width of memprof_count
   memprof_hide_address(address)   how a block's address is kept; its own inverse, and 0 for 0
   memprof_hash_words(one, other)  only if it packs events
   MEMPROF_SUMS_QUICKLY            only to spend code on faster checksums
   MEMPROF_CANNOT_DIVIDE           only if a division may call the compiler's library
   MEMPROF_PAUSES                  only if long work must let interrupts in, which it does by
                                   memprof_pause(), and in each turn of a loop memprof_pause_soon()

   Where one port has several kinds of storage, a header of the core declares static functions,
   and each file that includes it defines them. */
#ifndef MEMPROF_CORE_PORT_H
#define MEMPROF_CORE_PORT_H

#include "compiler.h"
#include "core_port.h"

#include <memprof/core.h>
#include <stdbool.h>
#include <stddef.h>

#ifndef MEMPROF_PAUSES
#define memprof_pause() ((void)0)
#define memprof_pause_soon() ((void)0)
#endif

#endif
