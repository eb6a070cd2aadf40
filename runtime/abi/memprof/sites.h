/* SPDX-License-Identifier: 0BSD */
/* The site table: what the plugin knows about each probed function, for the
   memprof command. It sits in a section that is not loaded and has no
   relocations, so it costs the target nothing and survives any linker.

   The section is a run of units, one for each object file, possibly with zero
   bytes between them. Every number is ULEB128. A name is an index into the
   unit's strings; string 0 is empty.

   unit      magic, length of the rest, string count, strings (NUL-ended),
             function count, functions
   function  key (8 bytes, least significant first), symbol, flags,
             scope count, scopes, site count, sites
   scope     parent, name, file, line
   site      counter, flags, scope, file, line, callee, type

   Scope 0 is the function itself, with the place of its definition. Any other
   is an inlined function, with the place in its parent (an earlier scope) that
   called it. Names of scopes and callees are those of source functions,
   mangled, without clone suffixes; symbol is the function's real symbol.
   Two functions with one key are identical. */
#ifndef MEMPROF_SITES_H
#define MEMPROF_SITES_H

#define MEMPROF_SITES_SECTION ".memprof.sites"
#define MEMPROF_SITES_MAGIC "MPS1"

enum memprof_function_flags {
    MEMPROF_FUNCTION_COUNTED = 1,  /* its counters hold counts: not mode=heap */
    MEMPROF_FUNCTION_LOCAL = 2,    /* static: its name is unique in its unit only */
    MEMPROF_FUNCTION_PART = 4,     /* split from its source function (f.part.0) */
    MEMPROF_FUNCTION_HOOKED = 8,   /* made up by the reader: see MEMPROF_FUNCTION_BY_ADDRESS */
    MEMPROF_FUNCTION_INLINED = 16, /* it may have inlined copies, which run uncounted */
    MEMPROF_FUNCTION_EXCLUDED = 32 /* it has no probes, and is to be in no path */
};

/* On bare metal, a function's flags from this bit up are the bytes that probes add to its frame.
   The key does not cover them. */
enum { MEMPROF_FUNCTION_GROWTH_SHIFT = 12 };

enum memprof_call_flags {
    MEMPROF_CALL_INDIRECT = 1, /* no callee; the capture's arcs have the targets */
    MEMPROF_CALL_TAIL = 2,
    /* The callee is a part of the site's own scope, so it adds no frame. From
       scope 0 it is no call either: the function was entered once. */
    MEMPROF_CALL_CONTINUES = 4,
    MEMPROF_CALL_EXPANDED = 8, /* a builtin that became inline code: no call */
    /* The function returns the result as void *: the next site outwards may know the type. */
    MEMPROF_CALL_PASSES_BLOCK = 16,
    /* A call that the compiler made up, such as __muldf3. It has a record of its own. */
    MEMPROF_CALL_LIBCALL = 32,
    /* Only such sites call the callee, so it does not count its own entries. */
    MEMPROF_CALL_ENTERS = 64,
    MEMPROF_CALL_ANY = 128 /* stands for all the calls of a hooked function */
};

/* On Linux, a tail call has a mark, in the upper half of its flags. It ORs that
   into the marks of the innermost call that has a frame, so a path tells which tail calls it went
   through. A function that code without probes may call replaces those marks instead. */
enum { MEMPROF_CALL_RESTARTS_MARKS = 256, MEMPROF_CALL_MARK_SHIFT = 16 };
enum { MEMPROF_MARK_BITS = 16, MEMPROF_MARK_BITS_SET = 4 };
/* On a 32-bit target the probe calls MEMPROF_ABI(mark)(link, mark), with this flag to replace them.
 */
enum { MEMPROF_MARK_RESTARTS = 1 << MEMPROF_MARK_BITS };

/* These bits of a site's flags are one more than the number of its innermost scopes whose blocks
   are their callers' doing: system headers, and wrappers of an allocator. 0 means unknown. */
enum { MEMPROF_CALL_FORWARDERS_SHIFT = 9, MEMPROF_CALL_FORWARDERS_MASK = 127 };

#endif
