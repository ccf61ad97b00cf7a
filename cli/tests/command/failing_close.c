/* Preloaded, this makes files behave as on a server that reports a full quota only when they are closed. */
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int close(int descriptor) {
    int was_written = (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY;
    int result = syscall(SYS_close, descriptor);
    if (!was_written) return result;
    errno = EDQUOT;
    return -1;
}
