#include "cli/command.h"

int main(int argc SV_UNUSED, char **argv)
{
    return sv_command_main(NULL, argv);
}
