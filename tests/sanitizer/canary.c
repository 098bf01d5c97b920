/* Commits the fault named by its argument in a child with no descriptors, as a daemon might. With
 * none, it lists the faults that its build must catch, in the words of their reports. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef SV_THREAD_SANITIZED
#include <fcntl.h>
#include <pthread.h>

#include "gate/server/confine.h"

#define FAULTS "data race"

static volatile int number;
static int counted;

/* A relaxed flag puts the two writes one after the other without ordering them. */
static void *count(void *unused)
{
    number++;
    __atomic_store_n(&counted, 1, __ATOMIC_RELAXED);
    return unused;
}

/* It is confined as a view's server is, which can make no file and start no symbolizer. */
static void commit(const char *fault)
{
    sv_error err;
    pthread_t other;
    if (strcmp(fault, FAULTS) != 0 || sv_confine_server(open("/proc", O_PATH), &err) < 0 ||
        pthread_create(&other, NULL, count, NULL) != 0)
        return;
    while (!__atomic_load_n(&counted, __ATOMIC_RELAXED))
        sched_yield();
    number++;
    pthread_join(other, NULL);
}
#else
#define FAULTS "heap-buffer-overflow\nsigned integer overflow\nmemory leaks"

static char *volatile memory;
static volatile int number = INT_MAX;

static void commit(const char *fault)
{
    /* Several, since a stale pointer on the stack can hide one leak. */
    for (int i = 0; i < 8; i++)
        memory = malloc(strlen(fault));
    if (strstr(fault, "heap"))
        memory[strlen(fault)] = 0;
    if (strstr(fault, "integer"))
        number++;
}
#endif

int main(int argc, char **argv)
{
    if (argc != 2)
        return puts(FAULTS) < 0;
    if (fork() == 0) {
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
            close(fd);
        commit(argv[1]);
        return EXIT_SUCCESS;
    }
    return wait(NULL) < 0;
}
