// SPDX-License-Identifier: MIT
/* Runs a command under perfgate, and cleans up after it. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "diff/runner.h"
#include "util/installed.h"
#include "util/output.h"

#define MOST_OUTPUT (16 << 10)
#define BLANKS " \t"
#define SHELL_SIGNS "|&;<>()$`\\\"'*?[]#~!{}\n"

static const int endings[] = { SIGHUP, SIGINT, SIGTERM };
static volatile sig_atomic_t child, ending;
static char *folder;
static FILE *output;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	remove(path);
	return 0;
}

static void remove_folder(void)
{
	nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void note_ending(int number)
{
	ending = number;
	if (child > 0)
		kill(child, number);
}

static void end_if_told(void)
{
	if (!ending)
		return;
	runner_progress(NULL);
	remove_folder();
	signal(ending, SIG_DFL);
	raise(ending);
}

const char *runner_begin(void)
{
	const char *outer = secure_getenv("TMPDIR") ?: P_tmpdir;

	output = temporary_file();
	folder = formatted("%s/perfgate-XXXXXX", outer);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (signal(endings[i], note_ending) == SIG_IGN)
			signal(endings[i], SIG_IGN);
	}
	/* If it were ignored, the exit status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	if (!mkdtemp(folder))
		die("cannot make a folder in '%s': %s. Set TMPDIR to another", outer,
		    strerror(errno));
	atexit(remove_folder);
	return folder;
}

void runner_end(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (signal(endings[i], SIG_DFL) == SIG_IGN)
			signal(endings[i], SIG_IGN);
	}
	end_if_told();
	runner_progress(NULL);
	remove_folder();
	fclose(output);
}

/* With no shell in between, --function and --from-main mean the program itself. */
static void add_command(struct words *words, const char *command)
{
	const char *first = command + strspn(command, BLANKS);
	char *copy;

	words_add(words, "--");
	if (strpbrk(command, SHELL_SIGNS) || memchr(first, '=', strcspn(first, BLANKS))) {
		words_add_until(words, (char *[]){ "/bin/sh", "-c", (char *)command, NULL }, NULL);
		return;
	}
	copy = formatted("%s", command);
	for (char *word = strtok(copy, BLANKS); word; word = strtok(NULL, BLANKS))
		words_add(words, word);
	free(copy);
}

/* Returns its wait status. */
static int run_to_end(char **argv)
{
	posix_spawn_file_actions_t actions;
	int error, status;
	pid_t pid;

	if (ftruncate(fileno(output), 0) || lseek(fileno(output), 0, SEEK_SET))
		die("cannot empty a temporary file: %s", strerror(errno));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(output), STDERR_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	error = posix_spawn(&pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		die("cannot run '%s': %s", argv[0], strerror(error));
	child = pid;
	if (ending)
		kill(pid, ending);
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		die("cannot wait for a run: %s", strerror(errno));
	child = 0;
	return status;
}

char *runner_run(const struct words *arguments, const char *command, const char *file)
{
	char *self = installed_resolve("/proc/self/exe");
	struct words words = { 0 };
	int status;

	end_if_told();
	words_add(&words, self);
	words_add_until(&words, arguments->list, NULL);
	add_command(&words, command);
	status = run_to_end(words.list);
	words_free(&words);
	free(self);
	if (status || ending)
		unlink(file);
	end_if_told();
	if (WIFSIGNALED(status))
		return formatted("was killed: %s", strsignal(WTERMSIG(status)));
	return status ? formatted("failed with status %d", WEXITSTATUS(status)) : NULL;
}

void runner_show_output(void)
{
	off_t size = lseek(fileno(output), 0, SEEK_END);
	char text[MOST_OUTPUT];
	ssize_t got = pread(fileno(output), text, sizeof(text),
			    size > MOST_OUTPUT ? size - MOST_OUTPUT : 0);

	runner_progress(NULL);
	if (got <= 0)
		return;
	fputs(size > MOST_OUTPUT ? "..." : "", stderr);
	fwrite(text, 1, got, stderr);
	fputs(text[got - 1] == '\n' ? "" : "\n", stderr);
}

void runner_progress(const char *line)
{
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "\r%s\033[K", line ?: "");
	else if (line)
		say("%s", line);
	fflush(stderr);
}
