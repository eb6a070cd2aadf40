/* SPDX-License-Identifier: 0BSD */
/* The capture format, for the runtime that writes it and the command that
   reads it.

   A capture is a run of chunks, with any number of zero bytes between them.
   Most chunks hold a piece of a table: bytes [offset, offset + length) of the
   table named by (kind, owner). A later chunk overwrites an earlier one. So a
   table can grow in a mapped file, or be sent again over a wire. A record of
   zeros is unused. Numbers are in the target's byte order, and no structure
   has hidden padding. */
#ifndef MEMPROF_CAPTURE_H
#define MEMPROF_CAPTURE_H

#include <stdint.h>

#define MEMPROF_CHUNK_MAGIC "\x89MPF"
enum { MEMPROF_FORMAT_VERSION = 2 };

/* Counts and byte totals: 64 bits, or 32 where a port has little RAM. The
   header says which. */
#ifndef MEMPROF_COUNT_TYPE
#define MEMPROF_COUNT_TYPE uint64_t
#endif
typedef MEMPROF_COUNT_TYPE memprof_count;

enum memprof_chunk_flags {
    MEMPROF_CHUNK_BIG_ENDIAN = 1,
    /* The program changes the payload in place: the checksum holds only if the
       header says that the capture is sealed. */
    MEMPROF_CHUNK_LIVE = 2,
    /* The chunk before it, if that has the same sequence number, is a copy that may be cut. */
    MEMPROF_CHUNK_REPEATED = 4
};

struct memprof_chunk {
    uint8_t magic[4];
    uint8_t version;
    uint8_t flags;
    uint16_t kind;
    uint32_t sequence; /* 0, 1, 2 and so on: a gap is a loss */
    uint32_t length;   /* of the payload, which follows at once */
    uint32_t owner;    /* a context's index, or 0 */
    uint32_t offset;
    uint32_t frame_checksum;   /* Adler-32 of the 24 bytes above */
    uint32_t payload_checksum; /* Adler-32 */
};

enum memprof_chunk_kind {
    MEMPROF_HEADER = 1,     /* memprof_header */
    MEMPROF_NAMES,          /* NUL-ended strings; a name is an offset, and 0 is none */
    MEMPROF_MODULES,        /* memprof_module[]; index 0 is the program */
    MEMPROF_FUNCTIONS,      /* memprof_function[] */
    MEMPROF_PATHS,          /* memprof_path[]; index 0 is the empty path */
    MEMPROF_TOTALS,         /* memprof_totals[] */
    MEMPROF_HEAPS,          /* memprof_heap[]; index 0 is the system heap */
    MEMPROF_CONTEXTS,       /* memprof_context_record[]; index 0 is unused */
    MEMPROF_COUNTERS,       /* the counters of abi.h; all chunks add up */
    MEMPROF_ARCS,           /* memprof_arc[] */
    MEMPROF_SLOTS,          /* version 1: a context's frames, outermost first */
    MEMPROF_STACK_PEAK,     /* per context: memprof_stack_frame[], outermost first */
    MEMPROF_SIZES,          /* memprof_count[][MEMPROF_SIZE_CLASSES], to be added up */
    MEMPROF_TIMELINE,       /* memprof_timeline */
    MEMPROF_MARKERS,        /* memprof_marker[] */
    MEMPROF_SNAPSHOT,       /* memprof_holding[]; the owner is its marker's index */
    MEMPROF_EVENTS,         /* not a table: see below */
    MEMPROF_LEAKS,          /* memprof_holding[]; the owner is a memprof_leak_kind */
    MEMPROF_CALL_COUNTS,    /* memprof_call_count[] */
    MEMPROF_SHORT_PATHS,    /* memprof_short_path[], in the place of PATHS */
    MEMPROF_SHORT_CONTEXTS, /* memprof_short_context, in the place of CONTEXTS and STACK_PEAK */
    MEMPROF_INHERITED,      /* memprof_inheritance[], by heap */
    MEMPROF_GUEST,          /* not a table: see MEMPROF_GUESTS_SIGN */
    MEMPROF_SAMPLES = 0x20, /* memprof_sampling, then memprof_sample[] */
    MEMPROF_COVERAGE,       /* see MEMPROF_COVERAGE_END */
    MEMPROF_STACKS = 0x38,  /* memprof_stack_use, each with its frames */
    /* Kinds from here on are written by the memprof command only. */
    MEMPROF_FIRST_HOST_KIND = 0x100
};

enum memprof_run_state {
    MEMPROF_RUNNING,  /* or killed, or crashed */
    MEMPROF_EXITED,   /* returned from main, called exit or _exit, or stopped recording */
    MEMPROF_FLUSHED,  /* it goes on: whole up to this moment */
    MEMPROF_REPLACED, /* by exec */
    MEMPROF_UNWRITTEN /* running, killed or crashed, with a file that is written only at the end */
};

enum memprof_header_flags {
    MEMPROF_HAS_TOTALS = 1, /* without it, totals come from replaying the events */
    MEMPROF_HAS_EVENTS = 2,
    MEMPROF_FORKED = 4,      /* with the short header, it starts as a copy of the parent's */
    MEMPROF_JOINED_LATE = 8, /* loaded by dlopen: earlier blocks are unknown */
    MEMPROF_SEALED = 16,
    MEMPROF_SHORT_RECORDS = 128, /* see "Bare metal" below */
    MEMPROF_STREAMS_TRACE = 64,  /* so a flush does not repeat all that came before */
    MEMPROF_LEAKS_CHECKED = 32   /* live blocks that no LEAKS table holds are reachable */
};

/* Any loss makes a capture incomplete. */
enum memprof_loss {
    MEMPROF_LOST_STORAGE,      /* times that the capture could not grow */
    MEMPROF_LOST_BLOCKS,       /* heap operations not counted */
    MEMPROF_LOST_PATHS,        /* operations counted under a shortened path */
    MEMPROF_LOST_CALLS,        /* calls not counted */
    MEMPROF_LOST_EVENTS,       /* events not kept */
    MEMPROF_LOST_OWN_MALLOC,   /* the program's own malloc has no probes */
    MEMPROF_LOST_INTERCEPTORS, /* the allocator could not be intercepted */
    MEMPROF_LOST_OVERFLOW,     /* contexts whose counters and stacks are written only at exit */
    MEMPROF_LOST_CARRIES,      /* wraps of a 32-bit count */
    MEMPROF_LOST_FREES,        /* signs that a free was not seen */
    MEMPROF_LOST_JUMPS,        /* jumps that could not be followed */
    MEMPROF_LOSS_KINDS = 11
};

/* The tables of <memprof/storage.h>, as the cause of a loss. */
enum memprof_full_table {
    MEMPROF_FULL_BLOCKS = 1,
    MEMPROF_FULL_PATHS,
    MEMPROF_FULL_STEPS,
    MEMPROF_FULL_FRAMES,
    MEMPROF_FULL_ARCS,
    MEMPROF_FULL_CONTEXTS,
    MEMPROF_FULL_HEAPS,
    MEMPROF_FULL_MARKERS,
    MEMPROF_FULL_SNAPSHOTS,
    MEMPROF_FULL_NAMES,
    MEMPROF_FULL_EVENTS,
    MEMPROF_FULL_TAGS,
    MEMPROF_NO_BLOCK_TABLE,                           /* a free-all, where only events are kept */
    MEMPROF_NO_PRIVILEGE = MEMPROF_NO_BLOCK_TABLE + 2 /* room.h has the one between */
};

struct memprof_header {
    uint8_t word_size;
    uint8_t count_size;
    uint8_t state;
    uint8_t flags;
    uint32_t chunks; /* at least this many were written */
    uint32_t process, parent_process;
    uint32_t target, toolchain, command; /* names */
    uint32_t site_mask;                  /* takes a slot's site to a counter's offset */
    uint64_t clock_rate;                 /* ticks a second; times count from the start */
    uint64_t duration;                   /* the latest time seen */
    uint64_t start_date;                 /* seconds since 1970, or 0 */
    uint32_t lost[MEMPROF_LOSS_KINDS];   /* each stops at UINT32_MAX */
    uint32_t full_tables;                /* a bit for each memprof_full_table */
};

/* On Linux. A process that is forked, or started by 'memprof run', shares its run with others. */
struct memprof_process_header {
    struct memprof_header header;
    uint64_t run_start;     /* nanoseconds since 1970 */
    uint32_t children_lost; /* forked ones that could write no capture; they count themselves */
    uint32_t flags;
};
enum memprof_process_flags {
    MEMPROF_PRELOADED = 1,  /* nothing that it started with was linked with the runtime */
    MEMPROF_UNSEEN_FORK = 2 /* a child has counted in this capture too */
};

/* A child that cannot make a file is a guest in its parent's. The payloads of the GUEST chunks of
   one owner, joined, are its capture. While it runs, it locks the byte of the owner's number.
   A file that has guests has an empty GUEST chunk at this offset. */
enum { MEMPROF_GUESTS_SIGN = 2048 };

struct memprof_module {
    uint64_t bias;       /* run-time address minus link-time address */
    uint64_t start, end; /* run-time addresses */
    uint32_t path;       /* name */
    uint32_t build_id_size;
    uint8_t build_id[32];
};

/* A function with inline probes that has run. */
struct memprof_function {
    uint32_t key_low, key_high; /* of its entry in the module's site table */
    uint32_t module;
    uint32_t offset; /* of its counters; written last */
};
/* In a function's module: it has no entry in the site table. Its key is its link-time address, and
   its second counter the one site of all its calls. */
enum { MEMPROF_FUNCTION_BY_ADDRESS = 1 << 16 };

enum memprof_key_kind {
    /* The key is a counter's offset: a call site or, for a function's first counter,
       the function alone. An offset that no function owns is an unknown frame. */
    MEMPROF_KEY_SITE = 1,
    /* The key is a link-time address in the frame key's module. */
    MEMPROF_KEY_RETURN,   /* follows a call; a frame only if in the function before it */
    MEMPROF_KEY_FUNCTION, /* lies in a probed function: a frame */
    MEMPROF_KEY_ORIGIN,   /* follows the allocating call, where no frame has probes */
    /* These come after the frames, in this order. */
    MEMPROF_KEY_CUT,  /* deeper frames were lost */
    MEMPROF_KEY_TAG,  /* the key is a name; outermost tag first */
    MEMPROF_KEY_HEAP, /* the key is a heap's index; absent for the system heap */
    /* Faults. Their totals count occurrences (as allocations) and bytes asked
       for, and belong to no heap's sums. */
    MEMPROF_KEY_FAILED,
    MEMPROF_KEY_UNKNOWN_FREE,
    MEMPROF_KEY_DOUBLE_FREE,
    /* Among the frames. The key is the marks of the tail calls made since the site before. */
    MEMPROF_KEY_TAIL_MARKS,
    /* A whole path, for time that was not sampled. */
    MEMPROF_KEY_NOT_SAMPLED,
    /* Among the frames: one without probes, by the link-time address that its call returns to. A
       key of 0 stands for frames that were too many to follow. */
    MEMPROF_KEY_UNWOUND
};

/* In a stack peak only: frames without probes, or what the kernel or the processor pushed. */
enum { MEMPROF_KEY_UNPROBED = 0x21 };

struct memprof_frame_key {
    uint32_t key;
    uint16_t module;
    uint16_t kind;
};

/* A path is a shorter path and one more frame key. Equal paths may recur. */
struct memprof_path {
    uint32_t parent; /* a lower index */
    struct memprof_frame_key frame_key;
};

/* One thread's share of a path. Shares add up modulo the count's width: a
   thread that frees another's blocks has a negative live_bytes. */
struct memprof_totals {
    uint32_t path;
    __extension__ union {
        uint32_t context;
        uint32_t caller; /* in short records */
    };
    memprof_count allocations, frees, bytes_allocated, live_bytes;
    memprof_count temporaries; /* freed before the thread allocated again */
    /* It held bytes_at_peak at the heap's peak if peak_stamp equals that peak;
       if not, it has not changed since, and held live_bytes. */
    memprof_count bytes_at_peak, peak_stamp;
};

/* On Linux, the heap of the anonymous mappings that the program makes itself. */
#define MEMPROF_MMAP_HEAP "mmap"

struct memprof_heap {
    uint32_t name;
    uint32_t reserved;
    uint64_t peak_time; /* to the timeline's precision */
    memprof_count peak_bytes;
    memprof_count headroom; /* the writer's own */
};

/* The blocks that a forked child began with. No other table counts them. */
struct memprof_inheritance {
    uint64_t bytes;
    uint64_t bytes_freed, frees;
};

enum memprof_context_kind { MEMPROF_THREAD = 1, MEMPROF_FIBER, MEMPROF_TASK, MEMPROF_INTERRUPT };

struct memprof_context_record {
    /* Zeros, except with a SLOTS table. The first target word here, less slots, then gives how
       many of its bytes are in use. */
    uint64_t probe_state[4];
    uint64_t slots;
    uint64_t stack_peak_bytes;
    uint32_t stack_peak_frames; /* records in use in STACK_PEAK */
    uint32_t last_path;         /* where it was at the end, or at its latest allocation or sample */
    uint32_t system_id;
    uint32_t lives; /* how many threads have had this record, one after another */
    uint8_t kind;
    uint8_t ended;
    char name[62]; /* NUL-ended; pads the record to whole cache lines */
};

/* A frame of a SLOTS table is this many target words, of which the first is its site. */
enum { MEMPROF_SLOT_WORDS = 5 };

struct memprof_stack_frame {
    __extension__ union {
        struct memprof_frame_key frame_key;
        struct { /* a SITE has no module */
            uint32_t site;
            uint16_t growth; /* how many of the bytes the probes have added */
        };
    };
    uint32_t bytes; /* its share, with whatever lies between it and the frame outside it */
};

/* What is known of a context's stack beside its STACK_PEAK. A later record for the context replaces
   an earlier one. Room for memprof_stack_frame[] follows, outermost first. */
struct memprof_stack_use {
    uint32_t context;
    uint32_t frame_room;
    uint32_t frames;        /* 0 if the path to the peak is not known */
    uint32_t outside_bytes; /* taken at the top of the stack before the context's function runs */
    uint64_t size;          /* or 0 */
    uint64_t peak_bytes;    /* without what probes add. It counts if it is over the STACK_PEAK's */
};

/* Calls that no site's own counter can count. */
enum memprof_arc_kind {
    MEMPROF_ARC_INDIRECT = 1, /* from a SITE; the callee is a FUNCTION frame key, probed or not */
    /* The callee (a SITE frame key) was entered while the caller's SITE was in an
       external call. It is a call from that site's callee if that has no
       probes; if it has, another count already holds the call. */
    MEMPROF_ARC_CALLBACK
};

struct memprof_arc {
    struct memprof_frame_key caller, callee;
    uint32_t kind;
    uint32_t context;
    memprof_count calls;
};

/* ---- Bare metal ----

   Calls are counted by address: from a return address, which may lie in no
   function, to any address in the callee. Bit 0 of each is noise.

   A record with a target counts the tail calls made at the address in callee.
   The target's own record has them as calls from caller. If bit 0 of target is
   set, each also stands for a call of the function that made it. */
struct memprof_call_count {
    uint32_t caller, callee, target;
    uint32_t countdown; /* the complement of the count */
};

/* A record with this callee counts the wraps of another count: the one at the
   offset in caller, in the table whose kind is in target. Frees have none, as
   they follow from the allocations. */
#define MEMPROF_CARRY UINT32_MAX

/* A shorter path, a RETURN frame key if caller is not 0, and one more frame key. */
struct memprof_short_path {
    uint32_t parent_and_kind; /* the kind is in the upper half */
    uint32_t caller, key;
    uint16_t next, totals; /* the writer's own */
};
enum { MEMPROF_KEY_KIND_SHIFT = 16 };

/* In totals and holdings, the last frame keys of a path are in the record itself.
   Its caller is the key of a RETURN frame key, and path has three parts: an
   index, a heap's index, and a fault's frame key kind or 0. */
enum { MEMPROF_PATH_HEAP_SHIFT = 16, MEMPROF_PATH_FAULT_SHIFT = 24 };
enum { MEMPROF_NO_PATH = 1 }; /* its record is unused: it stands for all that find no room */

/* The first is context 1. Each is followed by room for its deepest stack. */
struct memprof_short_context {
    uint32_t stack_peak_bytes;
    __extension__ union {
        uint32_t system_id; /* of an interrupt */
        /* Of any other, in words of 4 bytes, or zeros: the size of its stack, and how far below
           the top the paint has worn off. */
        struct {
            uint16_t size, worn;
        } stack_words;
    };
    uint32_t lives;
    uint16_t name;
    uint16_t frame_room, stack_peak_frames;
    uint8_t kind, ended;
};

struct memprof_short_frame {
    uint32_t function; /* any address in it; 0 stands for all the frames that found no room */
    uint32_t bytes;    /* its highest bits say how many more such frames follow it */
};
enum { MEMPROF_FRAME_REPEATS_SHIFT = 24 };

/* A callee or a FUNCTION frame key this far into a function, where no probe returns
   to, is a compiler helper that its caller counted. */
enum { MEMPROF_LIBCALL_OFFSET = 2 };

/* ---- Every target ---- */

/* System heap allocations by size: class 0 is 0 bytes, and class n is from
   2^(n-1) to 2^n - 1. */
enum { MEMPROF_SIZE_CLASSES = 65 };

/* The system heap over time. When the run outgrows it, buckets merge in pairs. */
enum { MEMPROF_TIMELINE_BUCKETS = 250 };
struct memprof_timeline {
    uint64_t bucket_ticks;
    struct {
        /* Live bytes plus one; 0 means no change since the bucket before. */
        memprof_count highest, last;
    } buckets[MEMPROF_TIMELINE_BUCKETS];
};

enum memprof_marker_kind { MEMPROF_MARK = 1, MEMPROF_MARK_SNAPSHOT, MEMPROF_MARK_FAILURE };

struct memprof_marker {
    uint64_t time;
    uint64_t live_bytes; /* of the system heap */
    uint32_t name;
    uint32_t path;
    uint32_t context;
    uint32_t kind;
};

/* What a path held at a snapshot. Shares add up as those of totals do. */
struct memprof_holding {
    uint32_t path;
    uint32_t caller; /* as in totals; it means nothing but in short records */
    memprof_count live_bytes, live_blocks;
};

/* Nothing points to a lost block; only lost blocks point to an indirectly lost one. */
enum memprof_leak_kind { MEMPROF_LEAK_DIRECT, MEMPROF_LEAK_INDIRECT };

enum memprof_sampling_flags {
    MEMPROF_SAMPLES_WALL_CLOCK = 1,     /* not CPU time */
    MEMPROF_SAMPLES_WOULD_DISTURB = 2,  /* so none were taken */
    MEMPROF_SAMPLES_NO_TIMER = 4,       /* for some threads */
    MEMPROF_SAMPLES_FOLDED = 8,         /* some paths have each site only once */
    MEMPROF_SAMPLES_WITHOUT_PATH = 16,  /* some have the empty path for want of room */
    MEMPROF_SAMPLES_DROPPED = 32,       /* some have no address either */
    MEMPROF_SAMPLES_MERGED = 64,        /* some stand for nearby addresses too */
    MEMPROF_SAMPLES_USER_TIME = 128,    /* without the time in the kernel */
    MEMPROF_SAMPLES_FIXED_PERIOD = 256, /* so they may keep step with the program */
    MEMPROF_SAMPLES_SATURATED = 512     /* some weights stopped at their largest value */
};

struct memprof_sampling {
    uint32_t rate; /* the weight of a second */
    uint32_t flags;
};

enum { MEMPROF_UNKNOWN_MODULE = 0xffff };
/* Samples use the PATHS table of this owner, if there is one. */
enum { MEMPROF_PATHS_OF_SAMPLES = 1 };

/* Time spent at one instruction under one path. Equal ones may recur. */
struct memprof_sample {
    uint32_t path;
    uint32_t address; /* at link time; 0 in module 0 stands for the innermost frame */
    uint32_t link;    /* bare metal: the link register, which may be stale; or 0 */
    uint16_t module;
    uint16_t context;
    memprof_count weight;
};

/* A COVERAGE table is the name of a .gcda file, a NUL, its bytes, and then this.
   Owners count the files from 0. */
#define MEMPROF_COVERAGE_END "GCDA"

/* An EVENTS chunk holds a 32-bit count of the bytes in use after it, then
   events in the order of the run. Operands are ULEB128. An address is the
   zigzag-coded step from the one before, in units. Each chunk starts afresh:
   time, context, heap, address and steps 0, a unit of one byte, and no shapes. */
enum memprof_event {
    MEMPROF_EVENT_FREE = 1, /* address */
    MEMPROF_EVENT_TIME,     /* ticks since the last */
    MEMPROF_EVENT_CONTEXT,  /* index: whose events follow */
    MEMPROF_EVENT_HEAP,     /* index: which heap the addresses that follow are in */
    /* Other threads may reuse a block's address while realloc is at work. So
       the block gives its address up first, and stays live until its context's
       next MOVED (followed by the new block's allocation, if there is one) or
       UNMOVED (realloc failed). */
    MEMPROF_EVENT_MOVING, /* address */
    MEMPROF_EVENT_MOVED,
    MEMPROF_EVENT_UNMOVED,
    MEMPROF_EVENT_MARKER, /* index */
    /* For targets that keep no PATHS table: gives an index a new meaning from
       here on. Its parent is whatever that index means now. */
    MEMPROF_EVENT_PATH,  /* index, parent, frame key kind, key */
    MEMPROF_EVENT_FAULT, /* path, address, size */
    MEMPROF_EVENT_UNIT,  /* its logarithm */
    /* Shorter frees. */
    MEMPROF_EVENT_FREE_IN_STEP = 0x0f, /* the same step as the last free's */
    MEMPROF_EVENT_FREE_NEAR = 0x10,    /* the address is the low four bits */
    MEMPROF_EVENT_FREE_FAR = 0x20,     /* the address, less its low five bits: those are here */
    /* Allocations. The low six bits number a shape: a path and a size. After
       another allocation, a shape is expected to take the same step as last
       time; after anything else with an address, to get the same address. */
    MEMPROF_EVENT_ALLOCATE_AS_EXPECTED = 0x40,
    MEMPROF_EVENT_ALLOCATE_AGAIN = 0x80, /* address */
    MEMPROF_EVENT_ALLOCATE = 0xc0,       /* path, size, address; sets the shape */
    MEMPROF_EVENT_SHAPES = 64
};

#endif
