// SPDX-License-Identifier: MIT
/*
 * Process 1 of a guest: serves the host's requests over virtio-serial. channel.py is the other end.
 * Small chores are requests of their own because starting a program is slow under emulation.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <poll.h>
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_JOBS 256
#define CHUNK 32768

/* A request's data is a row of strings, each ended by a NUL. */
enum type {
	SPAWN, /* arg: uid, tty. data: directory, argc, arguments, environment. Gives the pid. */
	INPUT, /* arg: job. data: bytes for its stdin, or none to close that. */
	KILL, /* arg: pid, signal. */
	READ, /* data: path. The contents come as STDOUT. */
	WRITE, /* arg: mode. data: path, bytes. */
	LOAD, /* data: path, parameters. */
	UNLOAD, /* data: name. */
	SWEEP, /* Ends every other process. */
	SCRATCH, /* data: path. Mounts an empty file system there, in place of the last. */
	LOG, /* The kernel's new log records come as STDOUT. */

	REPLY, /* arg: result or negative errno. Ends every request. */
	STDOUT, /* data: bytes, or none at the end of the stream. */
	STDERR,
	EXIT, /* arg: wait status. */
};

struct header {
	uint32_t type;
	uint32_t id; /* Of the request. A job keeps the id of its SPAWN. */
	int32_t arg[2];
	uint32_t size;
};

struct job {
	uint32_t id;
	pid_t pid; /* 0 once it has exited. */
	char *input; /* What its stdin has not taken yet. */
	size_t input_size;
	bool input_ends;
};

static struct job jobs[MAX_JOBS];
/* The port, SIGCHLD, then each job's three standard streams. */
static struct pollfd polled[2 + 3 * MAX_JOBS];
static int jobs_used, port, kmsg;

static struct pollfd *streams(const struct job *job)
{
	return &polled[2 + 3 * (job - jobs)];
}

static void *resize(void *memory, size_t size)
{
	memory = realloc(memory, size);
	if (!memory)
		err(1, "realloc");
	return memory;
}

static int write_all(int fd, const char *data, size_t size)
{
	while (size) {
		ssize_t done = write(fd, data, size);

		if (done < 0)
			return -1;
		data += done;
		size -= done;
	}
	return 0;
}

static void receive(void *data, size_t size)
{
	for (size_t have = 0; have < size;) {
		ssize_t done = read(port, (char *)data + have, size - have);

		if (done <= 0)
			err(1, "reading from the host");
		have += done;
	}
}

static void send_value(enum type type, uint32_t id, int value)
{
	struct header header = { .type = type, .id = id, .arg = { value } };

	if (write_all(port, (char *)&header, sizeof(header)))
		err(1, "writing to the host");
}

/* Passes one read of @fd on to the host, and returns what the read did. */
static ssize_t forward(int fd, enum type type, uint32_t id)
{
	static struct {
		struct header header;
		char data[CHUNK];
	} message;
	ssize_t size = read(fd, message.data, CHUNK);

	message.header = (struct header){ .type = type, .id = id, .size = size };
	if (size > 0 && write_all(port, (char *)&message, sizeof(struct header) + size))
		err(1, "writing to the host");
	return size;
}

static void close_stream(struct pollfd *stream)
{
	close(stream->fd);
	stream->fd = -1;
	stream->revents = 0;
}

static char *next_string(char *string)
{
	return string + strlen(string) + 1;
}

static void run_child(const struct header *request, char *data, int ends[3][2])
{
	char **argv = resize(NULL, request->size * sizeof(*argv));
	char *string = next_string(data);
	long argc = strtol(string, NULL, 10);
	uid_t uid = request->arg[0];
	sigset_t none;

	for (long i = 0; i < argc; i++) {
		string = next_string(string);
		argv[i] = string;
	}
	argv[argc] = NULL;
	clearenv();
	while ((string = next_string(string)) < data + request->size)
		putenv(string);

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	setpgid(0, 0);
	for (int fd = 0; fd < 3; fd++) {
		dup2(ends[fd][fd != STDIN_FILENO], fd);
		/* Or the user could not open /dev/stdout. */
		if (fchown(fd, uid, uid))
			err(126, "fchown");
	}
	closefrom(3);
	if (setgroups(0, NULL) || setgid(uid) || setuid(uid))
		err(126, "cannot become user %u", uid);
	if (chdir(data))
		err(126, "cannot enter %s", data);
	execvp(argv[0], argv);
	err(127, "cannot run %s", argv[0]);
}

static bool job_is_over(const struct job *job)
{
	return !job->pid && streams(job)[1].fd < 0 && streams(job)[2].fd < 0;
}

static void drop_input(struct job *job)
{
	close_stream(streams(job));
	free(job->input);
	job->input = NULL;
	job->input_size = 0;
}

static int open_terminal(int ends[2])
{
	struct winsize size = { .ws_row = 24, .ws_col = 80 };
	struct termios raw = { .c_cflag = B38400 | CREAD };

	cfmakeraw(&raw);
	return openpty(&ends[0], &ends[1], NULL, &raw, &size);
}

static int spawn(const struct header *request, char *data)
{
	struct job *job = jobs;
	int ends[3][2];

	while (job < jobs + jobs_used && !job_is_over(job))
		job++;
	if (job == jobs + MAX_JOBS) {
		errno = EAGAIN;
		return -1;
	}
	if (job == jobs + jobs_used)
		jobs_used++;
	else
		drop_input(job);

	if (pipe(ends[0]) || pipe(ends[1]) ||
	    (request->arg[1] ? open_terminal(ends[2]) : pipe(ends[2])))
		err(1, "making a job's streams");
	*job = (struct job){ .id = request->id, .pid = fork() };
	if (job->pid < 0)
		err(1, "fork");
	if (!job->pid)
		run_child(request, data, ends);
	/* The host may signal the group before the child has run. */
	setpgid(job->pid, job->pid);

	close(ends[0][0]);
	fcntl(ends[0][1], F_SETFL, O_NONBLOCK);
	streams(job)[0] = (struct pollfd){ .fd = ends[0][1] };
	for (int fd = 1; fd < 3; fd++) {
		close(ends[fd][1]);
		streams(job)[fd] = (struct pollfd){ .fd = ends[fd][0], .events = POLLIN };
	}
	return job->pid;
}

static void queue_input(uint32_t id, const char *data, size_t size)
{
	for (struct job *job = jobs; job < jobs + jobs_used; job++) {
		if (job->id != id || streams(job)->fd < 0)
			continue;
		job->input = resize(job->input, job->input_size + size + 1);
		memcpy(job->input + job->input_size, data, size);
		job->input_size += size;
		job->input_ends |= !size;
		streams(job)->events = POLLOUT;
	}
}

static void feed_input(struct job *job)
{
	struct pollfd *stream = streams(job);
	ssize_t done = write(stream->fd, job->input, job->input_size);

	if (done > 0) {
		job->input_size -= done;
		memmove(job->input, job->input + done, job->input_size);
	}
	if ((stream->revents & POLLERR) || (!job->input_size && job->input_ends))
		drop_input(job);
	else if (!job->input_size)
		stream->events = 0;
}

static void serve_streams(struct job *job)
{
	if (streams(job)->revents)
		feed_input(job);
	for (int fd = 1; fd < 3; fd++) {
		struct pollfd *stream = &streams(job)[fd];
		enum type type = fd == STDOUT_FILENO ? STDOUT : STDERR;

		if (stream->revents && forward(stream->fd, type, job->id) <= 0) {
			send_value(type, job->id, 0);
			close_stream(stream);
		}
	}
}

static bool reap(int flags)
{
	int status;
	pid_t pid = waitpid(-1, &status, flags | __WALL);

	for (struct job *job = jobs; pid > 0 && job < jobs + jobs_used; job++) {
		if (job->pid == pid) {
			send_value(EXIT, job->id, status);
			job->pid = 0;
		}
	}
	return pid > 0;
}

/* Serves the requests that begin by opening a file. */
static int use_file(const struct header *request, char *path)
{
	int flags = request->type == WRITE ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY;
	int fd = open(path, flags, request->arg[0]);
	char *rest = next_string(path);
	long result;

	if (fd < 0)
		return -1;
	if (request->type == WRITE) {
		result = write_all(fd, rest, path + request->size - rest);
	} else if (request->type == LOAD) {
		result = syscall(SYS_finit_module, fd, rest, 0);
	} else {
		do
			result = forward(fd, STDOUT, request->id);
		while (result > 0);
	}
	close(fd);
	return (int)result;
}

static int perform(const struct header *request, char *data)
{
	switch (request->type) {
	case SPAWN:
		umask(022);
		return spawn(request, data);
	case INPUT:
		queue_input(request->arg[0], data, request->size);
		return 0;
	case KILL:
		return kill(request->arg[0], request->arg[1]);
	case READ:
	case WRITE:
	case LOAD:
		umask(0);
		return use_file(request, data);
	case UNLOAD:
		return (int)syscall(SYS_delete_module, data, O_NONBLOCK);
	case SWEEP:
		do
			kill(-1, SIGKILL);
		while (reap(0));
		return 0;
	case SCRATCH:
		umount2(data, MNT_DETACH);
		return mount("tmpfs", data, "tmpfs", 0, "mode=0777");
	case LOG:
		/* EPIPE says that older records were overwritten. */
		while (forward(kmsg, STDOUT, request->id) > 0 || errno == EPIPE)
			errno = 0;
		return 0;
	default:
		errx(1, "unknown request %u", request->type);
	}
}

static void serve_request(void)
{
	struct header request;
	char *data;
	int result;

	receive(&request, sizeof(request));
	data = resize(NULL, request.size + 1);
	receive(data, request.size);
	result = perform(&request, data);
	send_value(REPLY, request.id, result < 0 ? -errno : result);
	free(data);
}

/* The port appears some time after its driver is loaded. */
static int open_port(void)
{
	glob_t found;
	int fd = -1;

	while (fd < 0) {
		if (!glob("/dev/vport*", 0, NULL, &found))
			fd = open(found.gl_pathv[0], O_RDWR);
		globfree(&found);
		usleep(10000);
	}
	return fd;
}

/* The emulator can lose a CPU's timer. This makes that a boot that hangs, which is tried again. */
static void sleep_on_each_cpu(void)
{
	cpu_set_t all, one;

	sched_getaffinity(0, sizeof(all), &all);
	for (int cpu = 0; cpu < CPU_COUNT(&all); cpu++) {
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		sched_setaffinity(0, sizeof(one), &one);
		usleep(1000);
	}
	sched_setaffinity(0, sizeof(all), &all);
}

int main(void)
{
	struct signalfd_siginfo info;
	sigset_t children;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	setsid();
	sleep_on_each_cpu();

	port = open_port();
	kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	if (kmsg < 0 || lseek(kmsg, 0, SEEK_END) < 0)
		err(1, "/dev/kmsg");
	polled[0] = (struct pollfd){ .fd = port, .events = POLLIN };
	polled[1] = (struct pollfd){ .fd = signalfd(-1, &children, 0), .events = POLLIN };
	send_value(REPLY, 0, 0);

	for (;;) {
		if (poll(polled, 2 + 3 * jobs_used, -1) < 0)
			continue;
		for (struct job *job = jobs; job < jobs + jobs_used; job++)
			serve_streams(job);
		if (polled[1].revents && read(polled[1].fd, &info, sizeof(info)) > 0) {
			while (reap(WNOHANG))
				;
		}
		if (polled[0].revents & POLLIN)
			serve_request();
	}
}
