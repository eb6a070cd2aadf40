/* SPDX-License-Identifier: GPL-3.0-or-later */
/* { dg-do run } */
/* { dg-options -std=c++20 } */
#include "programs/leak.h"

#ifdef __cpp_impl_coroutine
#include <coroutine>

struct Task {
    struct promise_type {
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        static std::suspend_always initial_suspend()
        {
            return {};
        }
        static std::suspend_never final_suspend() noexcept
        {
            return {};
        }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<> handle;
};

NOINLINE static void step()
{
    LEAK(1);
}

static Task steps()
{
    step();
    co_await std::suspend_always{};
    step();
}

NOINLINE static void early(Task task)
{
    __builtin_coro_resume(task.handle.address());
    KEEP(0);
}

NOINLINE static void late(Task task)
{
    __builtin_coro_resume(task.handle.address());
    KEEP(0);
}

int main()
{
    Task task = steps();
    early(task);
    late(task);
}
#endif
/* { dg-final { path-is {... early main} live_bytes 1 } } */
/* { dg-final { path-is {... late main} live_bytes 1 } } */
/* { dg-final { calls-are step 2 } } */
/* { dg-final { arc-is early steps 1; arc-is late steps 1; arc-is steps steps 0 } } */
/* { dg-final { jq-true {all(.functions[], .unused_functions[]; .name | test("_Z|actor|[.]destroy") | not)} } } */
