/* SPDX-License-Identifier: 0BSD */
/* Addresses must get their names before another library takes them. */
#include "intercept/interceptor.h"
#include "record/modules.h"
#include "sample/samples.h"

#ifdef MEMPROF_SHARED
MEMPROF_INTERCEPTOR(int, dlclose, (void *library))
{
    memprof_samples_settle();
    memprof_modules_closing();
    int result = real_dlclose(library);
    memprof_modules_closed();
    return result;
}
#endif
