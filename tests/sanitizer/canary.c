/* Commits the fault named by its argument in a child with no descriptors, as a daemon might. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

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

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    if (fork() == 0) {
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
            close(fd);
        commit(argv[1]);
        return EXIT_SUCCESS;
    }
    return wait(NULL) < 0;
}
