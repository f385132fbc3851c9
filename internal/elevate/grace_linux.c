// Waits in a sandbox's place. The first move of a process between cgroups in a while waits for an
// RCU grace period, 10 to 20 ms, and one soon after it does not. So from a run's first moment
// until its first sandbox, a thread moves its process to the cgroup that it is in already.
//
// It is C because that wait is as long as the Go runtime's start and all else before the sandbox.
#define _GNU_SOURCE
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

// A grace period is a few ticks of the kernel's clock.
enum { AGAIN_US = 4000, MOST_ROUNDS = 100 };

static atomic_int over;

void end_grace(void)
{
	over = 1;
}

// own_group finds the list of our cgroup's processes, unless that is the root of cgroup v2, which we may be about to leave.
static int own_group(char *procs, size_t size)
{
	FILE *groups = fopen("/proc/self/cgroup", "re");
	char line[PATH_MAX], *group;
	int found = 0;
	while (groups && !found && fgets(line, sizeof line, groups)) {
		line[strcspn(line, "\n")] = 0;
		if ((group = strstr(line, ":pids:")))
			found = snprintf(procs, size, "/sys/fs/cgroup/pids%s/cgroup.procs", group + 6) < (int)size;
		else if (!strncmp(line, "0::/", 4) && line[4])
			found = snprintf(procs, size, "/sys/fs/cgroup%s/cgroup.procs", line + 3) < (int)size;
	}
	if (groups)
		fclose(groups);
	return found;
}

// rejoin looks for us in the list first: in a container the path may be another group's.
static int rejoin(const char *procs)
{
	FILE *list = fopen(procs, "r+e");
	if (!list)
		return 0;
	int self = getpid(), pid = 0;
	while (pid != self && fscanf(list, "%d", &pid) == 1)
		;
	int moved = pid == self && dprintf(fileno(list), "%d", self) > 0;
	fclose(list);
	return moved;
}

static void *keep_rejoining(void *unused)
{
	struct utsname kernel;
	int major = 0, minor = 0;
	if (uname(&kernel) == 0)
		sscanf(kernel.release, "%d.%d", &major, &minor);
	// Before Linux 6.8 nobody can read /proc/self/cgroup during the wait, as a Go runtime does at its start.
	if (major * 100 + minor < 608) {
		usleep(AGAIN_US);
		if (over)
			return NULL;
	}
	char procs[PATH_MAX];
	if (own_group(procs, sizeof procs))
		for (int round = 0; round < MOST_ROUNDS && rejoin(procs) && !over; round++)
			usleep(AGAIN_US);
	return NULL;
}

void begin_grace(int once)
{
	sigset_t all, before;
	pthread_t thread;
	over = once;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&thread, NULL, keep_rejoining, NULL) == 0)
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	// Every processor may be busy starting, and the thread would then wait until we are done.
	sched_yield();
}
