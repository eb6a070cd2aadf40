/* SPDX-License-Identifier: 0BSD */
/* Follows an exception to each clean-up, which may be in code without probes.
   A static C program does not link this file. */
#include "flow/jumps.h"
#include "intercept/interceptor.h"

#include <unwind.h>

#ifdef __ARM_EABI_UNWINDER__
#pragma weak _Unwind_VRS_Get
#define PARAMETERS (_Unwind_State state, _Unwind_Control_Block * exception, _Unwind_Context * frame)
#define ARGUMENTS (state, exception, frame)
#define STACK_POINTER _Unwind_GetGR(frame, 13)
#else
#pragma weak _Unwind_GetCFA
#define PARAMETERS                                                                                 \
    (int version, _Unwind_Action actions, _Unwind_Exception_Class class,                           \
     struct _Unwind_Exception *exception, struct _Unwind_Context *frame)
#define ARGUMENTS (version, actions, class, exception, frame)
#define STACK_POINTER (_Unwind_GetCFA ? _Unwind_GetCFA(frame) : 0)
#endif

MEMPROF_INTERCEPTOR(_Unwind_Reason_Code, __gxx_personality_v0, PARAMETERS)
{
    _Unwind_Reason_Code decision = real___gxx_personality_v0 ARGUMENTS;
    if (decision == _URC_INSTALL_CONTEXT)
        memprof_unwind_to(STACK_POINTER);
    return decision;
}
