/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The first process of a test kernel. Runs /app by default and with MEMPROF_SAMPLE=cpu, and
   prints the first run's capture as numbers: how many zeros, then the byte after them. */
#include <stdio.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void run(char *setting)
{
    if (fork() == 0)
        _exit(execve("/app", (char *[]){"app", NULL}, (char *[]){setting, NULL}));
    wait(NULL);
}

int main(void)
{
    mkdir("/proc", 0);
    mount("proc", "/proc", "proc", 0, NULL);
    run("MEMPROF_OUTPUT=/default.cap");
    run("MEMPROF_SAMPLE=cpu");
    FILE *capture = fopen("/default.cap", "rb");
    printf("capture:");
    long zeros = 0;
    for (int byte; capture && (byte = getc(capture)) != EOF; zeros = byte ? 0 : zeros + 1)
        if (byte)
            printf(" %ld %d", zeros, byte);
    printf(" %ld\n", zeros);
    fclose(stdout);
    sleep(1);
    return reboot(RB_POWER_OFF);
}
