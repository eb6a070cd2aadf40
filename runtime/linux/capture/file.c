/* SPDX-License-Identifier: 0BSD */
#include "capture/file.h"

#include "capture/file_name.h"
#include "sys/mappings.h"
#include "sys/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PINNED_FROM = 1000 };

static bool is_chosen, replaces, complained;
/* A mapping of the file, once it exists. It holds the lock, and knows the file's name. */
static void *witness;
static struct stat64 identity, first_stderr;
static off64_t file_size; /* in use */
static off64_t spare_end; /* up to here, the rest of the file is zeros that have their disk space */
static int descriptor = -1, pinned = -1;

/* strerror may load translations, which allocates. */
static const char *describe(int error)
{
    switch (error) {
    case ENOENT:
        return "No such file or directory";
    case ENOTDIR:
        return "Not a directory";
    case EISDIR:
        return "Not a regular file";
    case EACCES:
    case EPERM:
        return "Permission denied";
    case EROFS:
        return "Read-only file system";
    case ENOSPC:
    case EDQUOT:
        return "No space left on device";
    case EFBIG:
        return "File too large";
    case ENAMETOOLONG:
        return "File name too long";
    case EMFILE:
    case ENFILE:
        return "Too many open files";
    case ENOMEM:
        return "Cannot allocate memory";
    case ESTALE:
        return "The file was removed";
    case ENODEV:
    case EINVAL:
        return "The file system cannot map files";
    default:
        return "Input/output error";
    }
}

static bool is_open_as(const struct stat64 *file, int number)
{
    struct stat64 status;
    return fstat64(number, &status) == 0 && memprof_same_file(&status, file);
}

static void complain(int error)
{
    /* A daemon's descriptor 2 may by now be its database. */
    if (complained || !is_open_as(&first_stderr, STDERR_FILENO))
        return;
    complained = true;
    memprof_say((const char *[]){"cannot write ",
                                 witness ? memprof_capture_name() : memprof_capture_name_wanted(),
                                 ": ", describe(error), NULL});
}

char *memprof_file_choose(const char *given)
{
    is_chosen = true;
    fstat64(STDERR_FILENO, &first_stderr);
    return memprof_capture_name_choose(given);
}

void memprof_file_create(bool may_replace)
{
    memprof_file_close();
    if (pinned >= 0 && is_open_as(&identity, pinned))
        close(pinned);
    if (witness)
        munmap(witness, 1);
    pinned = -1;
    witness = NULL;
    file_size = spare_end = 0;
    replaces = may_replace;
    memprof_capture_name_renew();
}

static void discard(void)
{
    int error = errno;
    if (witness)
        munmap(witness, 1);
    witness = NULL;
    unlink(memprof_capture_name());
    memprof_file_close();
    errno = error;
}

static bool create(void)
{
    struct stat64 old;
    if (lstat64(memprof_capture_name_wanted(), &old) == 0 && !S_ISREG(old.st_mode) &&
        !S_ISLNK(old.st_mode)) {
        errno = EISDIR;
        return false;
    }
    descriptor = memprof_capture_name_create();
    if (descriptor < 0)
        return false;
    /* Where files cannot be mapped, finding it out with MAP_FIXED would cost the pages. */
    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, descriptor, 0);
    witness = page == MAP_FAILED ? NULL : page;
    if (!witness || fstat64(descriptor, &identity) != 0) {
        discard();
        return false;
    }
    /* Whatever the umask, the file must open again. */
    if ((identity.st_mode & (S_IRUSR | S_IWUSR)) != (S_IRUSR | S_IWUSR))
        fchmod(descriptor, S_IRUSR | S_IWUSR);
    flock(descriptor, LOCK_EX | LOCK_NB);
    return true;
}

static bool open_by_name(const char *name)
{
    descriptor = open64(name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor >= 0 && is_open_as(&identity, descriptor))
        return true;
    int error = descriptor >= 0 || errno == ENOENT ? ESTALE : errno;
    memprof_file_close();
    errno = error;
    return false;
}

/* The file, or a directory above it, may have been renamed. */
static bool open_by_new_name(void)
{
    static char found[PATH_MAX];
    int error = errno;
    size_t length = memprof_mapped_file((uintptr_t)witness, found, sizeof found);
    errno = error;
    if (length == 0 || !open_by_name(found))
        return false;
    memprof_capture_name_changed(found);
    return true;
}

static bool reopen(void)
{
    if (descriptor >= 0 || !witness)
        return witness;
    if (pinned >= 0 && is_open_as(&identity, pinned)) {
        descriptor = pinned;
        return true;
    }
    pinned = -1;
    return open_by_name(memprof_capture_name()) || (errno != EMFILE && open_by_new_name());
}

void memprof_file_pin(void)
{
    struct rlimit64 limit;
    if (!reopen() || pinned >= 0 || getrlimit64(RLIMIT_NOFILE, &limit) != 0)
        return;
    pinned = fcntl(descriptor, F_DUPFD_CLOEXEC,
                   limit.rlim_cur > PINNED_FROM ? PINNED_FROM : (int)limit.rlim_cur - 1);
}

void memprof_file_close(void)
{
    if (descriptor >= 0 && descriptor != pinned)
        close(descriptor);
    descriptor = -1;
}

static bool write_at(const char *bytes, size_t size, off64_t offset)
{
    while (size > 0) {
        ssize_t written = pwrite64(descriptor, bytes, size, offset);
        if (written <= 0)
            return false;
        bytes += written;
        offset += written;
        size -= (size_t)written;
    }
    return true;
}

static bool write_zeros(off64_t start, off64_t end)
{
    enum { PIECES = 16 };
    static char zeros[4096];
    while (start < end) {
        struct iovec pieces[PIECES];
        int count = 0;
        for (off64_t left = end - start; left > 0 && count < PIECES; left -= (off64_t)sizeof zeros)
            pieces[count++] =
                (struct iovec){zeros, left < (off64_t)sizeof zeros ? (size_t)left : sizeof zeros};
        ssize_t written = pwritev64(descriptor, pieces, count, start);
        if (written <= 0)
            return false;
        start += written;
    }
    return true;
}

struct addition {
    void *pages;
    size_t size, filled;
    const void *frame;
    size_t frame_size;
    int error;
};

static bool extend(const struct addition *addition)
{
    /* What the tables of the shortest run take. One write of it costs less than one for each. */
    enum { FIRST_SPARE = 68 << 10 };
    size_t frame_size = addition->frame_size;
    off64_t start = file_size + (off64_t)memprof_whole_pages(frame_size),
            end = start + (off64_t)addition->size, filled_end = start + (off64_t)addition->filled;
    /* Past this limit a write raises SIGXFSZ. */
    struct rlimit64 limit = {RLIM64_INFINITY, RLIM64_INFINITY};
    getrlimit64(RLIMIT_FSIZE, &limit);
    if ((uint64_t)end > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    if (file_size == 0 && FIRST_SPARE <= limit.rlim_cur && write_zeros(0, FIRST_SPARE))
        spare_end = FIRST_SPARE;
    /* The size changes at one stroke, so a kill leaves no chunk cut short. Written
       pages have their disk space, so a store to them raises no SIGBUS. */
    if ((end <= spare_end || ftruncate64(descriptor, end) == 0) &&
        write_at(addition->frame, frame_size, start - (off64_t)frame_size) &&
        write_at(addition->pages, addition->filled, start) &&
        write_zeros(filled_end > spare_end ? filled_end : spare_end, end) &&
        mmap64(addition->pages, addition->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
               descriptor, start) != MAP_FAILED) {
        file_size = end;
        return true;
    }
    int error = errno;
    spare_end = 0;
    errno = ftruncate64(descriptor, file_size) == 0 ? error : errno;
    return false;
}

/* An older capture stays until this one has its header. */
static bool begin(const struct addition *addition)
{
    if (!create())
        return false;
    if (!extend(addition)) {
        discard();
        return false;
    }
    memprof_capture_name_claim(replaces);
    return true;
}

static void attempt(struct addition *addition)
{
    bool done = witness ? reopen() && extend(addition) : begin(addition);
    addition->error = done ? 0 : errno;
}

static int attempt_in_worker(void *addition)
{
    close(0);
    close(1);
    attempt(addition);
    memprof_file_close();
    return 0;
}

/* A worker child that shares our memory has its own copy of the descriptors, and can
   make room among them. Its end raises no signal. */
static void attempt_without_descriptors(struct addition *addition)
{
    static _Alignas(16) char stack[16 << 10];
    int worker = clone(attempt_in_worker, stack + sizeof stack, CLONE_VM | CLONE_VFORK, addition);
    if (worker > 0)
        waitpid(worker, NULL, (int)__WCLONE);
}

bool memprof_file_append(void *pages, size_t size, size_t filled, const void *frame,
                         size_t frame_size)
{
    if (!is_chosen)
        return false;
    struct addition addition = {pages, size, filled, frame, frame_size, 0};
    attempt(&addition);
    if (addition.error == EMFILE)
        attempt_without_descriptors(&addition);
    if (addition.error)
        complain(addition.error);
    return !addition.error;
}

void *memprof_file_map(size_t *size)
{
    *size = (size_t)file_size;
    if ((off64_t)*size != file_size || !reopen())
        return NULL;
    void *bytes = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}
