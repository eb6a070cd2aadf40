/* SPDX-License-Identifier: 0BSD */
#include "capture/file.h"

#include "capture/file_name.h"
#include "core/chunk.h"
#include "sys/proc.h"
#include "sys/system.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

enum { FRAME = sizeof(struct memprof_chunk) };

static enum {
    NO_FILE, /* none is wanted */
    UNMADE,  /* a child still knows its parent's */
    OWN_FILE,
    GUEST /* in an ancestor's */
} role;
static uint32_t guest_number;
static bool is_mapped = true, is_jailed, complained;
/* A mapping of the file. It holds the lock, and knows the file's name. */
static void *witness;
static struct stat64 identity, first_stderr;
static off64_t spare_end; /* up to here, the rest of the file is zeros that have their disk space */
static int descriptor = -1, pinned = -1;

/* It lies in the file, where children and 'memprof snapshot' reach it: see MEMPROF_FILE_SPACE. If
   the file cannot be mapped, it moves to memory that the children share. */
static struct space {
    struct memprof_notice notice;
    atomic_ulong frames_used;
    /* Not 0 if a seccomp filter forbids pwrite. The pinned descriptor then stands at the end. */
    atomic_ulong pages_written;
    atomic_uint guests;
} own_space, *space = &own_space;
static bool has_forked;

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
    default:
        return "Input/output error";
    }
}

static void complain(int error)
{
    /* A daemon's descriptor 2 may by now be its database. */
    if (complained || !memprof_is_open_as(&first_stderr, STDERR_FILENO))
        return;
    complained = true;
    memprof_say((const char *[]){
        "cannot write ", role == UNMADE ? memprof_capture_name_wanted() : memprof_capture_name(),
        ": ", describe(error), NULL});
}

static void close_descriptor(void)
{
    if (descriptor >= 0 && descriptor != pinned)
        close(descriptor);
    descriptor = -1;
}

void memprof_file_start(void)
{
    role = UNMADE;
    memprof_identify_file(STDERR_FILENO, &first_stderr);
}

void memprof_file_before_fork(void)
{
    if (role != OWN_FILE || has_forked)
        return;
    struct space *shared = space != &own_space ? space
                                               : mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE,
                                                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    has_forked = shared != MAP_FAILED;
    if (has_forked && shared != space) {
        shared->frames_used = own_space.frames_used;
        shared->pages_written = own_space.pages_written;
        space = shared;
    }
    spare_end = 0;
}

void memprof_file_after_fork(void)
{
    close_descriptor();
    role = role == NO_FILE ? NO_FILE : UNMADE;
    memprof_capture_name_renew();
}

void memprof_file_post(struct memprof_notice notice)
{
    if (role == OWN_FILE)
        space->notice = notice;
}

bool memprof_file_is_mapped(void)
{
    return is_mapped;
}

bool memprof_file_is_guest(void)
{
    return role == GUEST;
}

static struct memprof_chunk *frame_of_space(void)
{
    return (struct memprof_chunk *)((uintptr_t)witness + MEMPROF_FILE_SPACE);
}

static bool is_space_in_file(void)
{
    return space == (struct space *)(frame_of_space() + 1);
}

static void move_space_into_file(void)
{
    struct memprof_chunk *frame = frame_of_space();
    space = (struct space *)(frame + 1);
    space->frames_used = own_space.frames_used;
    *frame = (struct memprof_chunk){.kind = MEMPROF_GUEST, .length = sizeof *space};
    memprof_chunk_frame(frame);
}

static void drop_witness(void)
{
    if (is_space_in_file()) {
        space = &own_space;
        has_forked = false;
    }
    if (witness)
        munmap(witness, 1);
    witness = NULL;
}

static void forget_file(void)
{
    if (pinned >= 0 && memprof_is_open_as(&identity, pinned))
        close(pinned);
    pinned = -1;
    drop_witness();
    if (space != &own_space)
        munmap(space, sizeof *space);
    space = &own_space;
    space->frames_used = space->pages_written = 0;
    spare_end = 0;
    has_forked = false;
}

void memprof_file_leave(void)
{
    close_descriptor();
    forget_file();
    role = NO_FILE;
}

static void discard(void)
{
    int error = errno;
    unlink(memprof_capture_name());
    memprof_file_leave();
    role = UNMADE;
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
    memprof_at_unlock(close_descriptor);
    if (descriptor < 0)
        return false;
    forget_file();
    role = OWN_FILE;
    /* Where files cannot be mapped, finding it out with MAP_FIXED would cost the pages. */
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    is_mapped = page != MAP_FAILED;
    if (!is_mapped)
        page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, descriptor, 0);
    witness = page == MAP_FAILED ? NULL : page;
    if (memprof_identify_file(descriptor, &identity) != 0) {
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
    descriptor = open(name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    memprof_at_unlock(close_descriptor);
    if (descriptor >= 0 && memprof_is_open_as(&identity, descriptor))
        return true;
    int error = descriptor >= 0 || errno == ENOENT ? ESTALE : errno;
    close_descriptor();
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
    if (descriptor >= 0)
        return true;
    errno = 0;
    /* A filter may forbid the check. */
    if (pinned >= 0 && (memprof_is_open_as(&identity, pinned) || errno == EPERM)) {
        descriptor = pinned;
        memprof_at_unlock(close_descriptor);
        return true;
    }
    pinned = -1;
    return open_by_name(memprof_capture_name()) || (errno != EMFILE && open_by_new_name());
}

void memprof_file_pin(bool is_jail)
{
    is_jailed |= is_jail;
    if (role >= OWN_FILE && reopen() && pinned < 0)
        pinned = memprof_pin_descriptor(descriptor);
}

static char zeros[4096];

/* Null BYTES are zeros. */
static bool write_by_mapping(const char *bytes, size_t size, off64_t offset)
{
    for (; (uint64_t)space->pages_written * sizeof zeros < (uint64_t)offset + size;
         space->pages_written++)
        if (write(descriptor, zeros, sizeof zeros) != sizeof zeros)
            return false;
    size_t skipped = (size_t)offset & (memprof_whole_pages(1) - 1);
    char *pages = mmap(NULL, skipped + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor,
                       offset - (off64_t)skipped);
    if (pages == MAP_FAILED)
        return false;
    if (bytes)
        memcpy(pages + skipped, bytes, size);
    else
        memset(pages + skipped, 0, size);
    munmap(pages, skipped + size);
    return true;
}

bool memprof_file_outlasts(const struct memprof_filter *filter)
{
    if (pinned < 0 || !is_mapped ||
        !memprof_filter_allows_mmap(filter, MAP_SHARED | MAP_FIXED, pinned))
        return false;
    if (!space->pages_written && memprof_filter_allows_pwrite(filter, pinned))
        return true;
    /* Another process might lengthen the file with pwrite, and the zeros would fall on its data. */
    close_descriptor();
    if (!space->pages_written && !has_forked && reopen() && descriptor == pinned)
        space->pages_written =
            (unsigned long)MAX(syscall(SYS_lseek, pinned, 0, SEEK_END), 0) / sizeof zeros;
    return space->pages_written &&
           memprof_filter_allows(filter, SYS_write, pinned, 1, sizeof zeros);
}

static bool write_at(const char *bytes, size_t size, off64_t offset)
{
    if (space->pages_written && size > 0)
        return write_by_mapping(bytes, size, offset);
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
    if (space->pages_written && start < end)
        return write_by_mapping(NULL, (size_t)(end - start), start);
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
    const struct memprof_chunk *frame;
    enum { LIVE, FINAL, REWRITE } kind;
    off64_t offset;
    int error;
};

static bool write_guest_frame(uint32_t owner, size_t length, off64_t offset)
{
    struct memprof_chunk frame = {
        .kind = MEMPROF_GUEST, .owner = owner, .length = (uint32_t)length};
    memprof_chunk_frame(&frame);
    return write_at((const char *)&frame, FRAME, offset);
}

/* Written pages have their disk space, so a store to them raises no SIGBUS. They
   come before the frames, so a kill leaves no chunk cut short. */
static bool fill(const struct addition *addition, off64_t first)
{
    off64_t start = addition->offset, end = start + (off64_t)addition->size;
    off64_t chunk = addition->frame ? start - FRAME : start;
    bool is_live = addition->kind == LIVE;
    return (!is_live || write_zeros(MAX(first, spare_end), end)) &&
           (role != GUEST ||
            write_guest_frame(guest_number, (size_t)(end - chunk), chunk - FRAME)) &&
           write_at((const char *)addition->frame, (size_t)(start - chunk), chunk) &&
           write_at(addition->pages, addition->filled, start) &&
           (!is_live || (is_mapped ? mmap(addition->pages, addition->size, PROT_READ | PROT_WRITE,
                                          MAP_SHARED | MAP_FIXED, descriptor, start) != MAP_FAILED
                                   : memprof_make_writable(addition->pages, addition->size)));
}

static bool extend(struct addition *addition)
{
    /* What the tables of the shortest run take. One write of it costs less than one for each. */
    enum { FIRST_SPARE = 68 << 10 };
    const off64_t unit = addition->kind == LIVE ? (off64_t)memprof_whole_pages(1) : FRAME,
                  frames = FRAME * ((addition->frame != NULL) + (role == GUEST));
    /* Past this limit a write raises SIGXFSZ. */
    struct rlimit64 limit = {RLIM64_INFINITY, RLIM64_INFINITY};
    getrlimit64(RLIMIT_FSIZE, &limit);
    unsigned long used = space->frames_used;
    off64_t end;
    do {
        addition->offset = ((off64_t)used * FRAME + frames + unit - 1) & -unit;
        end = addition->offset + (off64_t)addition->size;
        errno = EFBIG;
        if ((uint64_t)end > limit.rlim_cur || (uint64_t)end / FRAME > ULONG_MAX)
            return false;
    } while (
        !atomic_compare_exchange_weak(&space->frames_used, &used, (unsigned long)(end / FRAME)));
    if (used == 0 && FIRST_SPARE <= limit.rlim_cur && write_zeros(0, FIRST_SPARE))
        spare_end = FIRST_SPARE;
    off64_t first = (off64_t)used * FRAME;
    if (fill(addition, first))
        return true;
    int error = errno;
    spare_end = 0;
    if (has_forked || space->guests || space->pages_written || ftruncate64(descriptor, first) != 0)
        write_zeros(first, end);
    atomic_compare_exchange_strong(&space->frames_used,
                                   &(unsigned long){(unsigned long)(end / FRAME)}, used);
    errno = error;
    return false;
}

/* A guest says that it runs by a lock on the byte of its number. That is lost
   whenever it closes the file, so it keeps its descriptor. */
static bool join_parents_file(void)
{
    int error = errno;
    /* The witness must not keep the parent's lock. */
    bool is_open =
        has_forked && reopen() &&
        (!is_space_in_file() || mmap(witness, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                                     descriptor, 0) != MAP_FAILED);
    errno = error;
    if (!is_open)
        return false;
    guest_number = ++space->guests;
    role = GUEST;
    if (!is_space_in_file())
        drop_witness();
    memprof_file_pin(false);
    close_descriptor();
    if (!reopen())
        return false;
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)guest_number, .l_len = 1};
    fcntl(descriptor, F_SETLK, &lock);
    return write_guest_frame(0, 0, MEMPROF_GUESTS_SIGN);
}

/* Tells the parent's capture, whose first page the child still has, that it lacks a child. */
static bool give_up_parents_file(void)
{
    int error = errno;
    if (witness && is_mapped) {
        struct memprof_chunk *frame = witness;
        struct memprof_process_header *parent = (struct memprof_process_header *)(frame + 1);
        frame->payload_checksum = 0;
        parent->header.flags &= (uint8_t)~MEMPROF_SEALED;
        __atomic_fetch_add(&parent->children_lost, 1, __ATOMIC_RELAXED);
        drop_witness();
    }
    errno = error;
    return false;
}

/* An older capture stays until this one has its header. */
static bool begin(struct addition *addition)
{
    /* Under another root, the name would mean a place where nobody looks. */
    if (is_jailed && join_parents_file())
        return extend(addition);
    if (!create())
        return errno != EMFILE && (join_parents_file() ? extend(addition) : give_up_parents_file());
    if (!extend(addition)) {
        discard();
        return false;
    }
    if (witness && is_mapped)
        move_space_into_file();
    memprof_capture_name_claim();
    return true;
}

static bool add(struct addition *addition)
{
    return addition->kind == REWRITE ? write_at(addition->pages, addition->size, addition->offset)
                                     : extend(addition);
}

static void attempt(struct addition *addition)
{
    bool done = role == UNMADE ? begin(addition) : reopen() && add(addition);
    addition->error = done ? 0 : errno;
}

static int attempt_in_worker(void *addition)
{
    close(0);
    close(1);
    attempt(addition);
    close_descriptor();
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

static int64_t submit(struct addition addition)
{
    if (role == NO_FILE)
        return -1;
    attempt(&addition);
    if (addition.error == EMFILE)
        attempt_without_descriptors(&addition);
    if (addition.error)
        complain(addition.error);
    return addition.error ? -1 : addition.offset;
}

int64_t memprof_file_append(void *pages, size_t size, size_t filled,
                            const struct memprof_chunk *frame)
{
    return submit((struct addition){pages, size, filled, frame, .kind = LIVE});
}

bool memprof_file_write(const struct memprof_chunk *first, const struct memprof_chunk *end)
{
    size_t size = (size_t)(end - first) * FRAME;
    return submit((struct addition){(void *)first, size, size, .kind = FINAL}) >= 0;
}

bool memprof_file_rewrite(const void *bytes, size_t size, int64_t offset)
{
    return submit((struct addition){(void *)bytes, size, .kind = REWRITE, .offset = offset}) >= 0;
}

void *memprof_file_map(size_t *size)
{
    uint64_t used = (uint64_t)space->frames_used * FRAME;
    *size = (size_t)used;
    if (role != OWN_FILE || !is_mapped || space->guests > 0 || *size != used || !reopen())
        return NULL;
    void *bytes = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}
