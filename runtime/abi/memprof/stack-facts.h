/* SPDX-License-Identifier: 0BSD */
/* What the plugin tells "memprof stack" that machine code cannot: the types of pointers to
   functions, and the compiler's own figures as a check.

   The section is not loaded and has no relocations, so it changes no code. It holds lines of text,
   with tabs between the fields. A reader skips the lines that it does not know.

   unit FILE                        starts each part; FILE tells static functions apart
   function SYMBOL TYPE FRAME RED-ZONE TRANSFERS FLAGS
                                    TRANSFERS counts its jumps and calls through a register
   calls TYPE                       the latest function calls through a pointer of that type
   taken SYMBOL TYPE HOLDER         its address is taken, in the variable HOLDER or in code
   reads VARIABLE                   code loads from that holder
   cast FROM TO HOLDER              a pointer of type TO may have been one of type FROM
   may-cast FROM TO                 the same, but only if a value comes back as another type
   chooses SYMBOL TYPE              the resolver of that IFUNC returns a pointer of that type
   installs TYPE VARIABLE           one is stored there, or anywhere: perhaps in a vector table
   variable SYMBOL FLAGS            the plugin compiled it, so "taken" lists all that it holds
   shares SYMBOL TYPE               values of TYPE may pass to and from that function or variable
   passes SYMBOL TYPE               they may only pass to it; without a SYMBOL, both mean any code
   holds TYPE TYPE                  whoever shares the first shares the second

   These say which memory is seen as several types. A LAYOUT is a name that means nothing itself.

   layout LAYOUT TYPE SIZE          an object, or without a SIZE a function; 0 if it is opaque
   points LAYOUT START END LAYOUT   what its pointers at those offsets point to; a function's
                                    result is at 0, and its arguments follow
   views LAYOUT LAYOUT              a cast shows one as the other
   may-view LAYOUT LAYOUT           they are members of a union
   loses LAYOUT, finds LAYOUT       its address goes to, or comes from, a value such as a void *
   fixed LAYOUT                     it lies at an address that the source gives as a number
   declares SYMBOL LAYOUT           a unit's idea of it; without a SYMBOL, of a call through "?"
   unchecked SYMBOL                 it may be the target of such a call
   gathers VARIABLE LAYOUT          the linker may make it part of a table

   A function's type is written as in "int32(void*,node*)". A virtual call's is "virtual CLASS
   SLOT", and a structure's is its tag. */
#ifndef MEMPROF_STACK_FACTS_H
#define MEMPROF_STACK_FACTS_H

#define MEMPROF_FACTS_SECTION ".memprof.stack"

#define MEMPROF_TYPE_UNKNOWN "?"       /* a function without a prototype */
#define MEMPROF_TYPE_ANY "(any)"       /* what va_arg gives */
#define MEMPROF_TYPE_DATA "(data)"     /* void *, and whatever else can carry any pointer */
#define MEMPROF_TYPE_VOID "(void)"     /* the LAYOUT behind a void *; it is DATA where one is set */
#define MEMPROF_TYPE_NUMBER "(number)" /* an integer, which may be the address of any code */
#define MEMPROF_TYPE_VIRTUAL "virtual " /* a prefix; alone, it fits every virtual call */

enum memprof_function_fact {
    MEMPROF_FACT_ASM = 1,           /* it has assembly, which the figures do not cover */
    MEMPROF_FACT_ALLOCA = 2,        /* it moves the stack pointer after its prologue */
    MEMPROF_FACT_VARIABLE_SIZE = 4, /* by an amount that is not constant */
    MEMPROF_FACT_LONG_CALLS = 8,    /* it calls named functions through a register */

    MEMPROF_FACT_HANDLER = 16, /* it has an attribute of interrupt handlers */
    MEMPROF_FACT_LOCAL = 32,   /* so it is not a public function of the same name */
    MEMPROF_FACT_WEAK = 64     /* so it is not the function that overrides it */
};

#endif
