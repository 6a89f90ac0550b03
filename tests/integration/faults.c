/* Preloaded into millwatchd by the tests. The first eight bytes of the file $FAULTS are a step of the wall clock in
 * seconds; the next eight are flags. The tests change both while the service runs. */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { DISK_STALLS = 1, LOOP_HANGS = 2, TRAINER_CRASHES = 4, TRAINER_HANGS = 8, TRAINER_SWELLS = 16 };

static struct { _Atomic int64_t clock_step, flags; } * faults;

static int swelling;

static void wait_while(int64_t flag) {
    while (faults && faults->flags & flag)
        usleep(5000);
}

/* glibc passes main's arguments to constructors. */
__attribute__((constructor)) static void start(int argc, char **argv) {
    const int file = open(getenv("FAULTS"), O_RDONLY | O_CLOEXEC);
    faults = mmap(NULL, sizeof *faults, PROT_READ, MAP_SHARED, file, 0);
    close(file);
    if (argc < 2 || strcmp(argv[1], "--trainer") != 0)
        return;
    if (faults->flags & TRAINER_CRASHES) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    swelling = (faults->flags & TRAINER_SWELLS) != 0;
}

/* The trainer calls this as it turns to its job, with its limits in force. */
off_t lseek(int fd, off_t offset, int whence) {
    if (fd == STDIN_FILENO)
        wait_while(TRAINER_HANGS);
    for (size_t size = 1 << 26, taken = 0; swelling && fd == STDIN_FILENO && size >= 4096 && taken < 1UL << 32;) {
        if (mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
            size /= 2;
        else
            taken += size;
    }
    return syscall(SYS_lseek, fd, offset, whence);
}

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    if (gettid() == getpid())
        wait_while(LOOP_HANGS);
    const int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (faults && clock_id == CLOCK_REALTIME)
        tp->tv_sec += faults->clock_step;
    return result;
}

int fsync(int fd) {
    wait_while(DISK_STALLS);
    return (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fildes) {
    return fsync(fildes);
}
