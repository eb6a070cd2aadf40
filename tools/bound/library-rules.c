/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the machine code of well-known libraries does not show: where their own pointers lead, and
   how deep they recurse. These apply only to code that the plugin did not compile.

   A stack-calls rule here also leads to every function whose address a library takes and that no
   rule here names. So another version of a library, or another library with the same names, makes
   a bound larger or takes it away, and never makes it too low. */
#include "config.h"

#include "bound/rules.h"

#include <stddef.h>

#define NEWLIB_READERS                                                                             \
    "__sread,__seofread,fcreader,funreader,fmemreader,type:int32(_reent*,void*,void*,int32)"
#define NEWLIB_WRITERS                                                                             \
    "__swrite,fcwriter,funwriter,fmemwriter,memwriter,type:int32(_reent*,void*,void*,int32),"      \
    "__sseek,fcseeker,funseeker,fmemseeker,memseeker,type:int32(_reent*,void*,int32,int32)"
#define NEWLIB_CLOSERS "__sclose,fccloser,funcloser,fmemcloser,memcloser,type:int32(_reent*,void*)"
#define NEWLIB_CLEANERS "_cleanup_r,cleanup_stdio,stdio_exit_handler"
#define NEWLIB_NUMBERS "_strtol_r,_strtoul_r,_wcstol_r,_wcstoul_r"
#define NANO_INPUT "__ssrefill_r,__srefill_r,_sungetc_r,_ungetc_r"
#define PICOLIBC_PUTTERS                                                                           \
    "__file_str_put,__file_str_put_alloc,__file_wstr_put,__bufio_put,__fmem_put,sys_semihost_"     \
    "putc,"                                                                                        \
    "type:int32(int8,__file*)"
#define PICOLIBC_OTHERS                                                                            \
    "__file_str_get,__file_wstr_get,__bufio_get,__fmem_get,sys_semihost_getc,__bufio_flush,"       \
    "__fmem_flush,type:int32(__file*)"
#define COMPARERS "type:int32(void*,void*)"

const char *const common_rules[] = {
    "stack-starts-tasks pthread_create", "stack-starts-tasks thrd_create",
    "stack-calls _Unwind_RaiseException* to=__gxx_personality_v0,__gcc_personality_v0", NULL};

const char *const linux_rules[] = {
    "stack-starts-tasks makecontext", "stack-starts-handlers signal",
    "stack-starts-handlers __sysv_signal",
    "stack-calls _start to=__gmon_start__,__libc_start_main,__cxa_finalize,_ITM_*",
    /* The helpers that ARM's kernel maps into every process. */
    "stack-total 0xffff0f?? bytes=20",
    /* These end a process that has already gone wrong. */
    "stack-never-calls __aeabi_?div0 to=raise", "stack-total __stack_chk_fail* bytes=0",
    /* The probes do most of their rare work on stacks of their own. A test paints the rest. */
    "stack-total __memprof_* bytes=1280", "stack-total __memprof_*_for_stub_* bytes=768", NULL};

const char *const firmware_rules[] = {
    /* Kernels. */ "stack-starts-tasks xTaskCreate*", "stack-starts-tasks osThreadNew",
    "stack-starts-tasks z_impl_k_thread_create", "stack-starts-tasks _tx*_thread_create",
    "stack-starts-tasks cyg_thread_create", "stack-starts-tasks task_create",
    "stack-starts-tasks kthread_create",

    /* CMSIS and the Pico SDK. */
    "stack-starts-handlers *NVIC_SetVector", "stack-starts-handlers irq_set_exclusive_handler",

    /* The recorder does its rare work on a stack of its own, of at most 512 bytes. Where it cannot
       switch to that, it does the same work in place. */
    "stack-total memprof_call_on_stack bytes=0", "stack-total memprof_resume_job bytes=0",
    "stack-total memprof_pause* bytes=8", "stack-total perform_in_place bytes=528",

    /* Where flash starts at 0, the constants of arithmetic can equal addresses of functions. */
    "stack-takes-no-address __aeabi_[dfilu]*", "stack-takes-no-address __*[ds]f[23]",
    "stack-takes-no-address __ieee754_*", "stack-takes-no-address __kernel_*",
    "stack-takes-no-address _dtoa_r", "stack-takes-no-address _strtod_l",
    "stack-takes-no-address __d2b",

    /* Start-up code. */
    "stack-calls _start to=_trap,_cstart",
    /* newlib's asks the debugger for a stack, and pushes the arguments of a line of 255 bytes. */
    "stack-frame _mainCRTStartup bytes=528",
    /* To create a file over semihosting, it first opens it to see whether it is there. */
    "stack-recursion _swiopen depth=2", "stack-calls __libc_init_array to=" TARGET_CONSTRUCTORS,
    "stack-calls __libc_fini_array to=" TARGET_CONSTRUCTORS,

    /* newlib and picolibc. Their qsort recurses only on the smaller half. */
    "stack-calls __call_exitprocs to=given:atexit:1,given:on_exit:1,given:__cxa_atexit:1,"
    "given:__aeabi_atexit:2,type:void(),type:void(void*),type:void(this),type:void(int32,void*),"
    "__libc_fini_array",
    "stack-calls raise to=given:signal:2,given:_signal_r:3,type:void(int32)",
    "stack-calls _raise_r to=given:signal:2,given:_signal_r:3,type:void(int32)",
    "stack-calls qsort to=given:qsort:4," COMPARERS,
    "stack-calls med3 to=given:qsort:4,given:qsort_r:4," COMPARERS ",type:int32(void*,void*,void*)",
    "stack-calls bsearch to=" COMPARERS, "stack-calls-itself qsort depth=32",
    "stack-calls _mb*towc* to=__*_mbtowc", "stack-calls mbrtowc to=__*_mbtowc",
    "stack-calls _mbstowcs_r to=__*_mbtowc", "stack-calls btowc to=__*_mbtowc",
    "stack-calls _wc*tomb* to=__*_wctomb", "stack-calls wcrtomb to=__*_wctomb",
    "stack-calls wctob to=__*_wctomb",

    /* newlib. __sbprintf prints to a buffered copy of an unbuffered file, so it is there once. */
    "stack-recursion __sbprintf depth=1", "stack-recursion __sbwprintf depth=1",
    "stack-calls __sfvwrite_r to=" NEWLIB_WRITERS, "stack-calls __sflush_r to=" NEWLIB_WRITERS,
    "stack-calls _fseeko_r to=" NEWLIB_WRITERS, "stack-calls _ftello_r to=" NEWLIB_WRITERS,
    "stack-calls __srefill_r to=" NEWLIB_READERS, "stack-calls _fclose_r to=" NEWLIB_CLOSERS,
    "stack-calls _freopen_r to=" NEWLIB_CLOSERS "," NEWLIB_WRITERS,
    "stack-calls _fwalk* to=_fclose_r,_fflush_r,_fflush_unlocked_r,lflush,__fp_lock,__fp_unlock",
    "stack-calls exit to=" NEWLIB_CLEANERS ",__call_exitprocs",
    "stack-calls _reclaim_reent to=" NEWLIB_CLEANERS,
    "stack-calls *vf*printf_r to=__*_mbtowc,_printf_float",
    "stack-calls __s*vf*scanf_r to=" NEWLIB_NUMBERS "," NANO_INPUT ",__*_mbtowc,_scanf_float",
    "stack-calls __register_exitproc to=malloc",

    /* newlib-nano. To set up a thread's files, it first sets up the global ones. */
    "stack-recursion __sinit depth=2",
    /* A failed assertion prints no floating-point number, so it fails no other. */
    "stack-recursion __assert_func depth=1", "stack-calls _printf_* to=__ssputs_r,__sfputs_r",
    "stack-calls _scanf_* to=" NEWLIB_NUMBERS "," NANO_INPUT,

    /* picolibc. */
    "stack-calls *vfprintf to=" PICOLIBC_PUTTERS, "stack-calls fputc to=" PICOLIBC_PUTTERS,
    "stack-calls fputs to=" PICOLIBC_PUTTERS, "stack-calls puts to=" PICOLIBC_PUTTERS,
    "stack-calls fwrite to=" PICOLIBC_PUTTERS, "stack-calls fgetc to=" PICOLIBC_OTHERS,
    "stack-calls fflush to=" PICOLIBC_OTHERS,
    "stack-calls fclose to=" PICOLIBC_OTHERS ",__bufio_close,__fmem_close,fdevclose", NULL};
