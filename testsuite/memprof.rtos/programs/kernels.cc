/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Stand-ins, with the prototypes of kernels that no package has. Each makes a task, switches to it
   and deletes it. The task runs on main's stack. lint: GCC only */
extern "C" {
#include "../../memprof.firmware/heap.h"
}

struct control_block {
    int state;
    char name[8];
};
static control_block block = {0, "worker"};
static void *volatile current;

#if defined NUTTX
extern "C" {
NOINLINE void nxtask_activate(control_block *) {}
void *nxsched_self()
{
    return &block;
}
NOINLINE void arm_doirq(int, void *) {}
NOINLINE int nxsched_release_tcb(control_block *, unsigned char)
{
    return 0;
}
}
#define CREATE() nxtask_activate(&block)
#define SWITCH() arm_doirq(11, nullptr)
#define DELETE() nxsched_release_tcb(&block, 0)

#elif defined ZEPHYR
#ifndef NAMES_ITSELF
#define NAMES_ITSELF 0
#endif
extern "C" {
char *z_setup_new_thread(control_block *thread, void *, size_t, void (*)(), void *, void *, void *,
                         int, unsigned, const char *)
{
    current = thread;
    return nullptr;
}
void *z_impl_k_sched_current_thread_query()
{
    return current;
}
int z_impl_k_thread_name_set(control_block *, const char *)
{
    return 0;
}
void z_thread_mark_switched_in() {}
void z_thread_abort(control_block *) {}
}
/* As k_thread_create does, this gives no name. */
#define CREATE()                                                                                   \
    (z_setup_new_thread(&block, 0, 0, 0, 0, 0, 0, 0, 0, nullptr),                                  \
     z_impl_k_thread_name_set(&block, NAMES_ITSELF ? "unborn" : "worker"))
#define SWITCH()                                                                                   \
    (z_thread_mark_switched_in(), NAMES_ITSELF && z_impl_k_thread_name_set(nullptr, "worker"))
#define DELETE() z_thread_abort(&block)

#elif defined THREADX && defined TX_ENABLE_EXECUTION_CHANGE_NOTIFY
extern "C" {
void *_tx_thread_current_ptr = &block;
void _tx_execution_thread_enter();
uint32_t thread_stack[100];
unsigned _tx_thread_create(control_block *, const char *, void (*)(), unsigned long, void *,
                           unsigned long)
{
    return 0;
}
unsigned _tx_thread_delete(control_block *)
{
    return 0;
}
}
#define CREATE() _tx_thread_create(&block, "worker", nullptr, 0, thread_stack, sizeof thread_stack)
#define SWITCH() _tx_execution_thread_enter()
#define DELETE() _tx_thread_delete(&block)

#elif defined ECOS
struct Cyg_Thread {
    Cyg_Thread(uintptr_t, void (*)(uintptr_t), uintptr_t, const char *, uintptr_t, unsigned)
    {
        current = this;
    }
    ~Cyg_Thread()
    {
        current = nullptr;
    }
};
struct Cyg_Scheduler_Implementation {
    Cyg_Thread *schedule()
    {
        return static_cast<Cyg_Thread *>(current);
    }
};
#define CREATE() Cyg_Thread thread(0, nullptr, 0, "worker", 0, 0)
#define SWITCH() Cyg_Scheduler_Implementation().schedule()
#define DELETE()
#endif

extern "C" NOINLINE void worker()
{
    KEEP(malloc(8));
}

int main()
{
    CREATE();
    SWITCH();
    worker();
    DELETE();
    return 0;
}
