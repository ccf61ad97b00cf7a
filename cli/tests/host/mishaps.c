/* Foreign functions that go wrong. Each takes and answers a long. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

long peek(long address) { return *(volatile long *)address; }

long divide(long divisor) { return 1000 / divisor; }

long trap(long unused) { __builtin_trap(); }

long read_past_a_file(long unused) {
    return peek((long)mmap(0, 8, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0));
}

long recurse(long depth) {
    volatile long kept = depth;
    return recurse(depth + 1) + kept;
}

/* The second `free` aborts while it holds the allocator's lock. */
long free_twice(long size) {
    void *volatile block = malloc(size), *volatile above = malloc(size);
    free(block);
    free(block);
    return (long)above;
}

static void *peek_when_signalled(void *address) {
    getchar();
    return (void *)peek((long)address);
}

/* Waits for a character of input first. */
long peek_on_a_thread(long address) {
    pthread_t thread;
    return pthread_create(&thread, 0, peek_when_signalled, (void *)address);
}

long doze(long milliseconds) { return usleep(1000 * milliseconds) + poll(0, 0, milliseconds); }

/* With this library preloaded, the wall clock moves as it does over a suspend. */
static _Atomic long slept;

long suspend(long seconds) { return slept += seconds; }

int clock_gettime(clockid_t clock, struct timespec *time) {
    int status = ((int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, "clock_gettime"))(clock, time);
    time->tv_sec += clock == CLOCK_REALTIME ? slept : 0;
    return status;
}
