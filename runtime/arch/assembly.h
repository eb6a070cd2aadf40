/* SPDX-License-Identifier: 0BSD */
/* Bare metal: what the port has in assembly, in place of the C. configure.tgt defines
   MEMPROF_WHOLE_PORT where all the port's files are built, with the runtime's own flags. */
#if defined MEMPROF_WHOLE_PORT && defined __thumb2__
#define MEMPROF_TAIL_CALLS_JUMP
#if !MEMPROF_MINIMAL
#define MEMPROF_HAS_QUICK_HEAP /* memprof_open_call and memprof_record_event */
#ifdef __ARMEL__
#define MEMPROF_HAS_QUICK_SUM /* memprof_sum */
#endif
#endif
#endif
