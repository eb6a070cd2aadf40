/* SPDX-License-Identifier: 0BSD */
#include "system.h"

#include "arch.h"
#include "capture_file.h"
#include "mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

struct memprof_arena memprof_common_arena;

static memprof_spin_lock the_lock;
static __thread unsigned lock_depth;
static struct {
    sigset_t signals;
    int error, cancel_state;
} before_lock;

void memprof_spin_wait(memprof_spin_lock *lock, const void *owner)
{
    enum { SPINS = 200, YIELDS = 20, SHORTEST_NAP = 50000, LONGEST_NAP = 50000000 };
    int error = errno;
    long nap = SHORTEST_NAP;
    for (unsigned tries = 0;; tries++) {
        const void *holder = atomic_load_explicit(lock, memory_order_relaxed);
        if (!holder && atomic_compare_exchange_weak(lock, &holder, owner))
            break;
        if (tries < SPINS) {
            memprof_arch_relax();
        } else if (tries < SPINS + YIELDS) {
            syscall(SYS_sched_yield);
        } else {
            /* A holder of lower priority runs only if we sleep, and one among thousands of
               waiters only if they sleep long. */
            syscall(SYS_nanosleep, (long[]){0, nap}, NULL);
            nap += nap < LONGEST_NAP ? nap / 2 : 0;
        }
    }
    errno = error;
}

/* A program may recover from a stack overflow, so that must strike before the lock is held. */
static __attribute__((noinline)) void reach_down_the_stack(void)
{
    enum { DEEPEST_WORK = 1536 };
    char bytes[DEEPEST_WORK], *lowest = bytes;
    __asm__ volatile("" : "+r"(lowest));
    (void)*(volatile char *)lowest;
}

static void leave_lock(const sigset_t *signals, int error, int cancel_state)
{
    lock_depth = 0;
    /* pthread_sigmask would unblock the signals of signals.h. */
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, signals, NULL, _NSIG / 8);
    pthread_setcancelstate(cancel_state, NULL);
    errno = error;
}

static bool take_lock(bool waits)
{
    reach_down_the_stack();
    int error = errno;
    /* The kernel fills only its start, and old stack in the rest would hide leaks. */
    sigset_t blocked, signals = {0};
    sigfillset(&blocked);
    /* A blocked fault would kill a program that handles its own stack overflows. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &signals);
    lock_depth = 1;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (waits) {
        memprof_spin_acquire(&the_lock, &lock_depth);
    } else if (!atomic_compare_exchange_strong(&the_lock, &(const void *){NULL}, &lock_depth)) {
        leave_lock(&signals, error, cancel_state);
        return false;
    }
    before_lock.signals = signals;
    before_lock.error = error;
    before_lock.cancel_state = cancel_state;
    return true;
}

void memprof_lock(void)
{
    if (lock_depth > 0)
        lock_depth++;
    else
        take_lock(true);
}

bool memprof_try_lock(void)
{
    return lock_depth == 0 && take_lock(false);
}

void memprof_unlock(void)
{
    if (lock_depth > 1) {
        lock_depth--;
        return;
    }
    memprof_file_close();
    sigset_t signals = before_lock.signals;
    int error = before_lock.error, cancel_state = before_lock.cancel_state;
    memprof_spin_release(&the_lock);
    leave_lock(&signals, error, cancel_state);
}

bool memprof_holds_lock(void)
{
    return lock_depth > 0;
}

size_t memprof_whole_pages(size_t size)
{
    size_t page = (size_t)getpagesize();
    return (size + page - 1) & ~(page - 1);
}

void *memprof_map(size_t size, int protection)
{
    int error = errno;
    void *pages = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    errno = error;
    return pages == MAP_FAILED ? NULL : pages;
}

bool memprof_make_writable(void *pages, size_t size)
{
    return mprotect(pages, size, PROT_READ | PROT_WRITE) == 0;
}

uint64_t memprof_address_space(void)
{
    /* The first stack is near the top, which a 64-bit kernel may put as low as 2^38. */
    uint64_t size = sizeof(void *) == 8 ? getauxval(AT_RANDOM) : INT32_MAX;
    struct rlimit64 limit;
    return getrlimit64(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < size ? limit.rlim_cur : size;
}

size_t memprof_affordable(size_t wanted)
{
    /* Full-sized tables reserve a sixteenth of this. */
    uint64_t ample = UINT64_C(1) << 36, available = memprof_address_space();
    for (; ample - 1 > available; ample /= 2)
        wanted /= 2;
    return memprof_whole_pages(wanted);
}

void *memprof_arena_take(struct memprof_arena *arena, size_t size)
{
    enum { FIRST_STEP = 16 << 10 };
    size = (size + 15) & ~(size_t)15;
    if (size > arena->left) {
        size_t step = memprof_whole_pages(size + FIRST_STEP + arena->taken / 4);
        char *pages = memprof_map(step, PROT_READ | PROT_WRITE);
        if (!pages)
            return NULL;
        *arena = (struct memprof_arena){pages, step, arena->taken + step};
    }
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}

uint64_t memprof_read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * MEMPROF_CLOCK_RATE + (uint64_t)now.tv_nsec;
}

static uint64_t start_time;

void memprof_clock_start(void)
{
    start_time = memprof_read_clock(CLOCK_MONOTONIC);
}

uint64_t memprof_clock(void)
{
    return memprof_read_clock(CLOCK_MONOTONIC) - start_time;
}

uint64_t memprof_coarse_clock(void)
{
    return memprof_read_clock(CLOCK_MONOTONIC_COARSE);
}

bool memprof_parse_number(const char *text, unsigned most, unsigned *number)
{
    uint64_t value = 0;
    const char *digit = text;
    for (; *digit >= '0' && *digit <= '9' && value <= most; digit++)
        value = 10 * value + (unsigned)(*digit - '0');
    *number = (unsigned)value;
    return digit != text && !*digit && value <= most;
}

size_t memprof_read_file(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        close(file);
    if (length < 0)
        length = 0;
    text[length] = '\0';
    return (size_t)length;
}

static bool is_below(const struct memprof_mapping *mapping, const struct memprof_mapping *previous,
                     void *data)
{
    struct memprof_place *place = data;
    if (mapping->end <= place->start)
        return true;
    if (mapping->start <= place->start)
        *place = (struct memprof_place){previous->end, mapping->start, mapping->end};
    return false;
}

bool memprof_find_place(uintptr_t address, struct memprof_place *place)
{
    *place = (struct memprof_place){.start = address};
    return memprof_visit_mappings(is_below, place) && place->end;
}

static char *put_hex(char *out, uintptr_t number)
{
    if (number >= 16)
        out = put_hex(out, number / 16);
    *out = "0123456789abcdef"[number % 16];
    return out + 1;
}

size_t memprof_mapped_file(uintptr_t address, char *name, size_t size)
{
    struct memprof_place place;
    if (!memprof_find_place(address, &place))
        return 0;
    char link[64] = "/proc/self/map_files/";
    char *end = put_hex(link + strlen(link), place.start);
    *end = '-';
    put_hex(end + 1, place.end);
    ssize_t length = readlink(link, name, size - 1);
    if (length <= 0)
        return 0;
    name[length] = '\0';
    return (size_t)length;
}

void memprof_say(const char *const *words)
{
    enum { MOST_WORDS = 6 };
    struct iovec parts[MOST_WORDS + 2] = {{"memprof: ", strlen("memprof: ")}};
    int count = 1;
    for (; *words && count <= MOST_WORDS; words++)
        parts[count++] = (struct iovec){(void *)*words, strlen(*words)};
    parts[count++] = (struct iovec){"\n", 1};
    if (writev(STDERR_FILENO, parts, count) >= 0 || (errno != EPIPE && errno != EFBIG))
        return;
    /* The write's own signal would kill the program. */
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, errno == EPIPE ? SIGPIPE : SIGXFSZ);
    sigtimedwait(&raised, NULL, &(struct timespec){0});
}
